import json

from tests.diff.rows import code
from tests.helpers import dfg, write_files


def change(path, action, table, more=""):
    place = f"repo: shop, path: {path}, line: 1, origin: migration"
    return f"# dfg-schema {place}, action: {action}, resource: db:{table}{more}\n"


TABLES = ("idle", "seeded", "dropped", "before", "lazy", "events_1", "audit")
SCAN = "".join(
    [
        "# dfg-repository name: shop, searched: yes\n# dfg-repository name: billing, searched: yes\n",
        *(change("m/2.sql", "create", table) for table in TABLES),
        change("m/10.sql", "drop", "dropped"),
        change("m/10.sql", "rename", "before", ", renamed_to: db:after"),
        "# dfg-unread repo: shop, path: old.py, reason: Python 2\n",
        code("shop:m/3.sql:1", "INSERT", "db:seeded", "migration: yes"),
        code("shop:m/3.sql:2", "INSERT", "db:dropped", "migration: yes"),
        code("shop:a.py:1", "INSERT", "db:audit"),
        code("shop:m/4.sql:1", "INSERT", "db:lazy", "migration: yes, view: on_change"),
        code("shop:a.py:2", "INSERT", "db:lazy"),
        code("shop:a.py:3", "SELECT", "db:lazy", "may: lazy load"),
        code("shop:a.py:4", "SELECT", "db:events_*"),
        code("shop:a.py:5", "INSERT", "db:events_1"),
        code("shop:a.py:8", "SELECT", "db:pruned"),
        code("shop:a.py:9", "DELETE", "db:pruned"),
        code("shop:a.py:7", "PUT", "s3:live", "also: s3:dev"),
        code("billing:b.py:1", "GET", "s3:dev"),
        code("billing:b.py:2", "RUN", "task:remind"),
        code("billing:b.py:3", "GET", "http:billing/invoices", "serves: yes"),
    ]
)


def test_lists_each_kind_of_unused_resource():
    report = json.loads(dfg("unused", "-", "--format", "json", stdin=SCAN).stdout)
    statuses = ("never_touched", "written_never_read", "read_never_written")
    assert [[entry["resource"] for entry in report[status]] for status in statuses] == [
        ["db:after", "db:idle", "db:seeded"],
        ["db:audit"],
        ["db:pruned", "task:remind"],
    ]
    assert report["read_never_written"][0]["blind_spots"] == []


def test_blind_spots_stand_beside_the_answer():
    text = dfg("unused", "-", stdin=SCAN + code("shop:a.py:6", "SELECT", "db:?", "reason: from a request")).stdout
    assert "  db:audit: written, never read\n    defined at shop:m/2.sql:1\n    written at shop:a.py:1\n" in text
    assert "    written at shop:a.py:1\n    unless shop:a.py:6: SELECT db:?" in text
    assert "could not read shop:old.py: Python 2" in text


def test_triggers_and_routines_are_no_tables(tmp_path):
    script = """
        CREATE TABLE orders (id int);
        CREATE FUNCTION stamp() RETURNS trigger AS $$ BEGIN RETURN NEW; END $$ LANGUAGE plpgsql;
        CREATE TRIGGER orders BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION stamp();
        DROP TRIGGER orders ON orders;
    """
    program = 'import sqlite3\nsqlite3.connect("a").execute("CREATE TRIGGER t AFTER DELETE ON x BEGIN SELECT 1; END")\n'
    shop = write_files(tmp_path / "shop", {"schema.sql": script, "setup_db.py": program})
    report = json.loads(dfg("unused", shop, "--format", "json").stdout)
    assert [each["resource"] for each in report["never_touched"]] == ["db:orders"]
