"""What `dfg.toml` states of the code: settings, names for `?` flows, and added flows."""

import pytest

from tests.helpers import dfg, scan, write_files

CODE = """
    import sqlite3

    import boto3


    class Exporter:
        def upload(self):
            boto3.client("s3").put_object(Bucket=input(), Key="a")
            boto3.client("s3").get_object(Bucket=input(), Key="a")


    def rebuild():
        sqlite3.connect("x").execute(input())
    """


def scanned(tmp_path, config, code=CODE):
    return scan(write_files(tmp_path / "app", {"jobs.py": code, "dfg.toml": config}))


def test_a_name_replaces_the_unknown_flow_of_its_kind_and_direction(tmp_path):
    config = """
        [[names]]
        function = "jobs.py::Exporter.upload"
        writes = "s3:reports"

        [[names]]
        function = "rebuild"
        reads = ["DB:public.Orders"]
        writes = ["db:totals"]
        """
    result = scanned(tmp_path, config)
    assert {tuple(row[:3]) for row in result.rows} == {
        ("app:jobs.py", "jobs.py:8 (PUT)", "s3:reports"),
        ("s3:?", "jobs.py:9 (GET)", "app:jobs.py"),
        ("db:orders", "jobs.py:13 (SQL)", "app:jobs.py"),
        ("app:jobs.py", "jobs.py:13 (SQL)", "db:totals"),
    }
    assert "warning" not in result.stderr


def test_an_added_flow_sits_at_its_function_and_leaves_the_unknown_one(tmp_path):
    result = scanned(
        tmp_path, '[[flows]]\nfunction = "app:jobs.py::rebuild"\nwrites = "db:totals"\noperation = "insert"'
    )
    [added] = [row for row in result.rows if "rule: dfg.toml" in row[4]]
    assert added[:3] == ["app:jobs.py", "jobs.py:12 (INSERT)", "db:totals"]
    assert result.tables == {"totals", "?"}


@pytest.mark.parametrize("command", ["scan", "gaps", "unused"])
def test_what_matches_nothing_gets_one_warning(tmp_path, command):
    config = """
        settings = { BUCKT = "a", TABLE = "b" }
        flows = [{ function = "gone", reads = "db:a" }]
        names = [{ function = "rebuild", reads = "kafka:a" }]
        """
    code = CODE + "\n    import os\n    os.environ['TABLE']\n"
    stderr = dfg(command, write_files(tmp_path / "app", {"jobs.py": code, "dfg.toml": config})).stderr
    assert [line for line in stderr.splitlines() if "matches nothing" in line] == [
        "warning: the [[flows]] entry that gives db:a to `gone` in dfg.toml matches nothing in app",
        "warning: the [[names]] entry that gives kafka:a to `rebuild` in dfg.toml matches nothing in app",
        "warning: the setting `BUCKT` in dfg.toml matches nothing in app",
    ]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("", "needs `reads` or `writes`"),
        ('reads = "orders"', "needs a kind and a name"),
        ('reads = "db:a\\tb"', "needs a kind and a name"),
        ('read = "db:a"', "did you mean `reads`?"),
    ],
)
def test_a_faulty_entry_is_refused(tmp_path, entry, message):
    result = dfg("scan", write_files(tmp_path, {"a.py": "", "dfg.toml": f'[[flows]]\nfunction = "f"\n{entry}'}))
    assert (result.exit_code, message in result.stderr) == (2, True)


@pytest.mark.parametrize(
    ("read", "table"),
    [
        ('config("SALES_TABLE")', "sales"),
        ("config.sales_table", "sales"),
        ("config.sales.table", "sales"),
        ('config["SALES_TABLE"]', "sales"),
        ('config.get("sales", "table")', "sales"),
        ("knobs.SALES_TABLE", "sales"),
        ("given.SALES_TABLE", "sales"),
        ('given["sales_table"]', "?"),
    ],
)
def test_a_supplied_setting_is_read_through_an_unknown_library(tmp_path, read, table):
    code = f"""
        import knobs, sqlite3

        config = knobs.load()

        def total(given):
            sqlite3.connect("x").execute("SELECT 1 FROM " + {read})
        """
    assert scanned(tmp_path, 'settings.SALES_TABLE = "sales"', code).tables == {table}
