"""The three reports give the same answer to "could anything still use this?"."""

import json

import pytest

from tests.check.scenes import FLASK, SQL, Scene, code, runs
from tests.helpers import dfg, write_files

CREATE = "CREATE TABLE price_lists (id int PRIMARY KEY);\n"
DROP = {"migrations/009.sql": "DROP TABLE price_lists;\n"}
ANY_TABLE = code(SQL, 'def load():\n    db.execute(f"SELECT * FROM {input()}")')
ORDERS = "CREATE TABLE orders (list_id int REFERENCES price_lists (id));\n"


def report(*arguments):
    result = dfg(*arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def doubts(entries, resource="db:price_lists"):
    found = [each for each in entries if each["resource"] == resource]
    return [(spot["kind"], spot["place"]) for each in found for spot in each["blind_spots"]]


def scene_with(folder, files, **others):
    return Scene(folder, {"migrations/001.sql": CREATE} | files, **others)


@pytest.mark.parametrize(
    ("files", "doubt", "level"),
    [
        ({"bi/weekly.rb": 'db.exec("SELECT 1 FROM price_lists")'}, ("mention", "shop:bi/weekly.rb:1"), "findings"),
        ({"cron.py": 'print "x"\nrun("SELECT 1 FROM price_lists")'}, ("unread", "shop:cron.py:2"), "findings"),
        (
            {"migrations/002.sql": ORDERS, "a.py": runs("INSERT INTO orders VALUES (1)")},
            ("schema", "shop:migrations/002.sql:1"),
            "findings",
        ),
        (
            {
                "migrations/002.sql": ORDERS + "CREATE TABLE lines (id int REFERENCES orders (id));",
                "a.py": runs("SELECT 1 FROM lines"),
            },
            ("schema", "shop:migrations/002.sql:1"),
            "findings",
        ),
        ({"a.py": runs("SELECT 1 FROM sales.price_lists")}, ("namesake", "shop:a.py:4"), "findings"),
        ({"a.py": runs("SELECT 1 FROM mart.sales.price_lists")}, ("namesake", "shop:a.py:4"), "findings"),
        ({"a.py": ANY_TABLE}, ("unnamed", "shop:a.py:4"), "warnings"),
    ],
    ids=["mention", "unread", "foreign key", "through another", "two parts", "three parts", "unnamed"],
)
def test_a_doubt_leaves_the_claim_unproven_in_every_report(tmp_path, files, doubt, level):
    scene = scene_with(tmp_path, files)
    for scan in (scene.system, scene.stored()):
        unused = report("unused", scan)
        assert doubts(unused["unproven"]) == [doubt]
        assert "db:price_lists" not in [each["resource"] for each in unused["never_touched"]]
        impact = report("impact", scan, "--remove", "db:price_lists")
        assert (impact["verdict"], impact["removable"], doubts(impact["unproven"])) == ("unproven", [], [doubt])
        assert impact["answer"].startswith("Unproven")
    verdict = scene.check(DROP).json
    assert [each["kind"] for each in verdict[level] if each["resource"]] == ["unproven"]
    assert doubts(verdict[level]) == [doubt]
    assert doubt[1] in scene.run().stdout


@pytest.mark.parametrize(
    ("files", "others"),
    [
        ({}, {}),
        ({"migrations/002.sql": ORDERS}, {}),
        (
            {
                "migrations/002.sql": "CREATE TABLE old.price_lists (id int);",
                "a.py": runs("SELECT 1 FROM old.price_lists"),
            },
            {},
        ),
        ({}, {"blog": {"migrations/001.sql": "CREATE TABLE posts (id int);", "a.py": ANY_TABLE}}),
        ({"db.py": "import psycopg2"}, {"notes": {"a.py": ANY_TABLE}}),
    ],
    ids=["nothing", "key of an unused table", "both are created", "its own schema", "another engine"],
)
def test_what_is_not_about_the_table_leaves_it_proven(tmp_path, files, others):
    scene = scene_with(tmp_path, files, **others)
    assert "db:price_lists" in [each["resource"] for each in report("unused", scene.system)["never_touched"]]
    impact = report("impact", scene.system, "--remove", "db:price_lists")
    assert (impact["verdict"], impact["answer"][:4]) == ("safe", "Safe")
    verdict = scene.check(DROP)
    assert verdict.quiet
    assert [each["resource"] for each in verdict.json["cleared"]] == ["db:price_lists"]
    assert "cleared: db:price_lists is dropped, and nothing uses it (shop:migrations/009.sql:1)" in scene.run().stdout


@pytest.mark.parametrize(
    "other",
    [
        {"a.py": ANY_TABLE},
        {"migrations/001.sql": "CREATE TABLE posts (id int);", "a.py": ANY_TABLE, "b.py": runs("SELECT 1 FROM carts")},
    ],
    ids=["no schema of its own", "names another of its tables"],
)
def test_an_unnamed_flow_counts_in_a_repository_that_can_reach_the_store(tmp_path, other):
    scene = scene_with(tmp_path, {"migrations/002.sql": "CREATE TABLE carts (id int);"}, stats=other)
    assert doubts(report("unused", scene.system)["unproven"]) == [("unnamed", "stats:a.py:4")]


def test_an_unnamed_flow_counts_only_in_its_direction(tmp_path):
    scene = scene_with(tmp_path, {"a.py": ANY_TABLE, "b.py": runs("SELECT 1 FROM price_lists")})
    assert [each["resource"] for each in report("unused", scene.system)["read_never_written"]] == ["db:price_lists"]


def test_a_rare_unnamed_flow_is_listed_once_unless_a_request_leads_to_it(tmp_path):
    named = code(SQL, "def run():\n" + '    db.execute("UPDATE carts SET a = (SELECT 1 FROM carts)")\n' * 30)
    scene = scene_with(tmp_path, {"named.py": named, "copy.py": ANY_TABLE})
    unused = report("unused", scene.system)
    assert [each["resource"] for each in unused["never_touched"]] == ["db:price_lists"]
    assert [each["place"] for each in unused["blind_spots"]] == ["shop:copy.py:4"]
    assert scene.check(DROP).only_warns("unproven")
    route = code(FLASK, 'import dump\n@app.get("/any")\ndef show():\n    dump.load()')
    write_files(scene.shop, {"migrations/009.sql": None, "copy.py": None, "dump.py": ANY_TABLE, "web.py": route})
    assert doubts(report("unused", scene.system)["unproven"]) == [("unnamed", "shop:dump.py:4")]


def test_a_foreign_key_may_go_first_or_follow_a_rename(tmp_path):
    scene = scene_with(tmp_path, {"migrations/002.sql": ORDERS, "a.py": runs("INSERT INTO orders VALUES (1)")})
    assert scene.check({"migrations/009.sql": "ALTER TABLE orders DROP COLUMN list_id;\nDROP TABLE price_lists;"}).quiet
    assert scene.check({"migrations/009.sql": "ALTER TABLE price_lists RENAME TO tariffs;"}).quiet
    assert scene.check({"migrations/009.sql": "DROP TABLE price_lists CASCADE;"}).errors


def test_an_unproven_drop_can_be_accepted(tmp_path):
    scene = scene_with(tmp_path, {"weekly.rb": 'db.exec("SELECT 1 FROM price_lists")'})
    for kind in ("unproven", "table-dropped"):
        accept = f'[[accept]]\nresource = "db:price_lists"\nfinding = "{kind}"\nreason = "The script is retired."'
        assert scene.check(DROP | {"dfg.toml": accept}).accepted == ["unproven db:price_lists migrations/009.sql:1 ->"]


def test_a_mention_in_the_removed_code_is_no_doubt(tmp_path):
    files = {"prices/load.py": runs("INSERT INTO price_lists VALUES (1)"), "bi.rb": 'q("SELECT 1 FROM price_lists")'}
    scene = scene_with(tmp_path, files)
    assert report("impact", scene.system, "--remove", "shop:prices")["verdict"] == "unproven"
    assert report("impact", scene.system, "--remove", "shop:prices", "shop:bi.rb")["verdict"] == "safe"
    assert scene.check({"prices/load.py": None}).only_warns("unproven")
    assert scene.check({"bi.rb": None}).quiet


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (code(FLASK, '@app.get("/rates")\ndef rates():\n    pass'), "http:shop/rates"),
        ('import kafka\nkafka.KafkaProducer().send("sold")', "kafka:sold"),
        ('import kafka\nlist(kafka.KafkaConsumer("sold"))', "kafka:sold"),
    ],
    ids=["route", "producer", "consumer"],
)
def test_a_removal_whose_other_end_was_not_scanned(tmp_path, text, name):
    scene = Scene(tmp_path, {"a.py": text, "b.py": ""})
    impact = report("impact", scene.system, "--remove", "shop")
    assert (impact["verdict"], [kind for kind, _ in doubts(impact["unproven"], name)]) == ("unproven", ["outside"])
    assert scene.check({"a.py": None}).only_warns("unproven")


def test_a_log_settles_whether_a_route_is_called(tmp_path):
    files = {name: code(FLASK, f'@app.get("/{name[0]}")\ndef show():\n    pass') for name in ("a.py", "b.py")}
    scene = Scene(tmp_path, files)
    span = "first: 2030-01-01T00:00:00Z, last: 2030-04-01T00:00:00Z"
    log = write_files(tmp_path, {"log.tsv": f"http:shop/b\tGET\tapp:?\t1\tcount: 90, {span}\n"}) / "log.tsv"
    verdicts = [
        report("impact", scene.system, "--remove", f"shop:{name}", "--runtime", log)["verdict"] for name in files
    ]
    assert verdicts == ["safe", "breaks"]
    assert scene.check({"a.py": None}, "--runtime", log).quiet
    assert scene.check({"b.py": None}, "--runtime", log).only_warns("unproven")


def test_a_stored_scan_without_the_search_says_so(tmp_path):
    stored = scene_with(tmp_path, {}).stored()
    stored.write_text(stored.read_text().replace(", searched: yes", ""))
    assert "lacks the search" in report("unused", stored)["blind_spots"][0]["reason"]
    assert report("impact", stored, "--remove", "db:price_lists")["verdict"] == "unproven"


def test_a_frameworks_own_table_is_never_proven_unused(tmp_path):
    join = "from django.contrib.auth.models import Group\ndef add():\n    Group.objects.create()"
    scene = Scene(tmp_path, {"a.py": join, "b.py": runs("SELECT 1 FROM alembic_version")})
    assert not any(report("unused", scene.system).values())
    for table in ("db:alembic_version", "db:auth_group"):
        impact = report("impact", scene.system, "--remove", "shop")
        assert [kind for kind, _ in doubts(impact["unproven"], table)] == ["escape"]


def test_a_message_may_come_from_another_broker(tmp_path):
    take, give = 'import kafka\nlist(kafka.KafkaConsumer("sold"))', 'import redis\nredis.Redis().publish("sold", 1)'
    scene = Scene(tmp_path, {"take.py": take, "give.py": give})
    assert doubts(report("unused", scene.system)["unproven"], "kafka:sold") == [("namesake", "shop:give.py:2")]


def test_a_bucket_that_is_only_read_here_is_someone_elses(tmp_path):
    scene = Scene(tmp_path, {"a.py": 'import boto3\nboto3.client("s3").get_object(Bucket="scans", Key="k")'})
    impact = report("impact", scene.system, "--remove", "shop:a.py")
    assert doubts(impact["unproven"], "s3:scans") == [("outside", "shop:a.py:2")]
