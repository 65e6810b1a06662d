from tests.helpers import dfg, reading, scan, write_files

FILES = {
    "named.py": reading("orders"),
    "broken.py": "x = 1\ndef (\n",
    "export.py": """
        import boto3
        import tenancy

        def export():
            boto3.client("s3").put_object(Bucket=tenancy.lookup(), Key="a.csv", SSECustomerKey="hunter2")
    """,
}


def test_the_summary_counts_files_and_flows(tmp_path):
    lines = scan(write_files(tmp_path / "shop", {**FILES, "test_a.py": ""})).stderr.splitlines()
    assert lines[:3] == [
        "1 repository: shop",
        "2 files read, 1 skipped, 1 could not be read",
        "2 flows (db 1, s3 1), 1 unnamed (`dfg gaps` says why)",
    ]


def test_gaps_gives_place_reason_and_remedy(tmp_path):
    result = dfg("gaps", write_files(tmp_path / "shop", FILES))
    unnamed, packages, unread, total = result.stdout.split("\n\n")
    title, place, reason, remedy = unnamed.splitlines()
    assert result.exit_code == 0
    assert title == "warning[unknown-name]: cannot tell which bucket this code writes"
    assert place == "  --> shop:export.py:5 (PUT in `export`)"
    assert reason.startswith("note: ") and "tenancy" in reason
    assert remedy.startswith("help: ") and remedy.endswith("listed as `s3:?`")
    assert "  tenancy (1 call)" in packages
    assert "--> shop:broken.py:2" in unread
    assert total == "1 of 2 flows unnamed, 0 HTTP calls unlinked, 1 file not read\n"
    assert "hunter2" not in result.stdout


def test_gaps_reads_a_stored_scan(tmp_path):
    shop = write_files(tmp_path / "shop", FILES)
    scan(shop, "-o", tmp_path / "static.tsv")
    stored = dfg("gaps", tmp_path / "static.tsv", "--strict")
    assert stored.exit_code == 1
    direct = dfg("gaps", shop).stdout.split("\n\n")
    assert stored.stdout.split("\n\n") == [part for part in direct if "unscanned-package" not in part]
    assert dfg("gaps", shop, tmp_path / "static.tsv").exit_code == 2


def test_gaps_lists_a_call_that_reaches_no_route():
    rows = (
        "http:${API}/health\ta.py:3 (GET)\tshop:a.py\t1\tvia: client.py:9, reason: the path is too plain to tell\n"
        "http:billing/invoices\ta.py:4 (GET)\tshop:a.py\t1\n"
    )
    assert dfg("gaps", "-", stdin=rows).stdout.splitlines()[:4] == [
        "warning[unlinked-call]: cannot tell which route serves `http:${API}/health`",
        "  --> shop:a.py:3 (GET)",
        "note: it reaches the library at shop:client.py:9",
        "note: the path is too plain to tell",
    ]


def test_packages_are_ranked_by_what_they_are_handed(tmp_path):
    code = """
        import bases, bus, colours, fetcher, reports, warehouse
        from django.db import models

        class Order(models.Model): pass
        class Job(bases.Task): pass

        bus.Client().push(queue="secret-orders")
        fetcher.download("https://files.example.com/a")
        fetcher.download("https://files.example.com/b")
        warehouse.load("SELECT id FROM orders WHERE id = 1")
        reports.register(Order)
        """
    files = {"a.py": code, "b.py": "import colours\n" + "colours.paint('red')\n" * 9}
    files["c.py"] = "".join(f"import tool{number}\ntool{number}.run()\n" for number in range(12))
    shop = write_files(tmp_path / "shop", files)
    [short] = [part for part in dfg("gaps", shop).stdout.split("\n\n") if "unscanned-package" in part]
    lines = [line.strip() for line in short.splitlines()]
    names = [line.split()[0] for line in lines if line.endswith(("call)", "calls)"))]
    assert names[:6] == ["warehouse", "fetcher", "bus", "reports", "bases", "colours"]
    assert "- is handed a URL at shop:a.py:8, shop:a.py:9" in lines
    assert "and 3 more (--all lists them)" in lines
    assert "secret" not in short
    assert all(f"tool{number} (1 call)" in dfg("gaps", shop, "--all").stdout for number in range(12))


def test_the_bucket_of_dagsters_default_pickles_is_no_flow_but_is_listed(tmp_path):
    code = (
        "import dagster as dg\nfrom dagster_aws.s3 import S3PickleIOManager\n"
        "@dg.asset\ndef ore():\n    return 1\n"
        "dg.Definitions(resources={'io_manager': S3PickleIOManager(s3_bucket='steps')})\n"
    )
    folder = write_files(tmp_path, {"assets.py": code})
    assert not scan(folder).rows
    assert "s3:steps" in dfg("gaps", folder).stdout
