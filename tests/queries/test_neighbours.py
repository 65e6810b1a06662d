"""A missing reader or writer is proven only where the scan sees both ends of the resources beside it."""

import pytest

from tests.check.scenes import CELERY, REDIS, S3, SQL, code, runs
from tests.helpers import dfg, write_files
from tests.queries.test_hidden_ends import listed, proven, unused
from tests.queries.test_unproven import doubts, report
from tests.queries.test_unseen_code import MODELS

OWN = {
    "migrations/001.sql": "CREATE TABLE carts (id int); CREATE TABLE rates (id int);",
    "carts.py": runs("INSERT INTO carts SELECT id FROM carts"),
}


def tables(count, prefix="wiki"):
    return "".join(f"CREATE TABLE {prefix}_{number} (id int);\n" for number in range(count))


def uses(count):
    statements = (f'    db.execute("INSERT INTO wiki_{n} SELECT id FROM wiki_{n}")\n' for n in range(count))
    return code(SQL, "def run():\n" + "".join(statements))


def test_a_table_that_no_scanned_code_creates_or_writes_is_an_input(tmp_path):
    found = unused(tmp_path, OWN | {"a.py": runs("SELECT id FROM rates JOIN staff USING (id)")})
    assert proven(found, "read_never_written") == ["db:rates"]
    assert doubts(found["outside"], "db:staff") == [("outside", "shop:a.py:4")]
    text = dfg("unused", tmp_path / "shop").stdout
    assert "no scanned code creates or writes it, so another program does\n    db:staff at shop:a.py:4" in text


def test_a_read_of_a_dropped_table_is_no_input(tmp_path):
    files = {"migrations/002.sql": "DROP TABLE rates;", "a.py": runs("SELECT id FROM rates")}
    assert proven(unused(tmp_path, OWN | files), "read_never_written") == ["db:rates"]


def test_an_input_cannot_go_with_its_reader(tmp_path):
    shop = write_files(tmp_path / "shop", OWN | {"a.py": runs("SELECT id FROM staff")})
    found = report("impact", shop, "--remove", "shop:a.py")
    assert (found["removable"], doubts(found["unproven"], "db:staff")) == ([], [("outside", "shop:a.py:4")])


def test_a_table_that_a_migration_fills_and_code_reads_is_in_use(tmp_path):
    files = {"migrations/002.sql": "INSERT INTO rates VALUES (1);", "a.py": runs("SELECT id FROM rates")}
    assert listed(unused(tmp_path, OWN | files)) == []


def test_the_dump_of_another_programs_schema_holds_no_unused_tables(tmp_path):
    found = unused(tmp_path, OWN | {"docker/wiki.sql": tables(6) + "INSERT INTO wiki_0 VALUES (1);"})
    assert proven(found, "outside") == [f"db:wiki_{number}" for number in range(6)]
    assert proven(found, "never_touched") == ["db:rates"]


@pytest.mark.parametrize(("used", "claim"), [(2, "unproven"), (6, "never_touched")])
def test_where_most_tables_seem_unused_the_scan_has_missed_their_users(tmp_path, used, claim):
    found = unused(tmp_path, {"migrations/001.sql": tables(12), "a.py": uses(used)})
    assert len(found[claim]) == 12 - used == len(listed(found))


@pytest.mark.parametrize(("sent", "claim"), [(0, "outside"), (1, "unproven"), (2, "read_never_written")])
def test_many_tasks_that_nothing_sends_are_sent_from_elsewhere(tmp_path, sent, claim):
    tasks = "".join(f"@app.task\ndef job_{number}(): pass\n" for number in range(4))
    sends = "".join(f"def start_{number}(): job_{number}.delay()\n" for number in range(sent))
    assert len(unused(tmp_path, {"jobs.py": code(CELERY, tasks + sends)})[claim]) == 4 - sent


@pytest.mark.parametrize(("count", "claim"), [(2, "written_never_read"), (3, "outside")])
def test_a_few_outputs_with_fixed_names_are_the_repositorys_own(tmp_path, count, claim):
    send = 'boto3.client("sqs").send_message(QueueUrl="https://sqs.eu-west-1.amazonaws.com/1/out{}", MessageBody="")\n'
    found = unused(tmp_path, {"send.py": "import boto3\n" + "".join(map(send.format, range(count)))})
    assert proven(found, claim) == [f"sqs:out{number}" for number in range(count)]


def test_an_object_whose_url_is_taken_may_be_read_by_it(tmp_path):
    save = """
        from azure.storage.blob import BlobServiceClient
        def save(data):
            blob = BlobServiceClient("").get_blob_client("avatars", "a")
            blob.upload_blob(data)
            return blob.url
    """
    found = unused(tmp_path, {"save.py": save})
    assert ("mention", "shop:save.py:5") in doubts(found["unproven"], "blob:avatars")


def test_a_bucket_from_a_setting_is_proven_unread_only_in_a_system_that_reads_others(tmp_path):
    put = 'import os\ndef save():\n    s3.put_object(Bucket=os.getenv("OUT", "backups"), Key="a")\n'
    put += '    s3.put_object(Bucket="photos", Key="a")'
    reader = {"show.py": code(S3, 'def show():\n    s3.get_object(Bucket="photos", Key="a")')}
    assert proven(unused(tmp_path, {"save.py": code(S3, put)} | reader), "outside") == ["s3:backups"]
    site = write_files(tmp_path / "site", reader)
    assert proven(report("unused", tmp_path / "shop", site), "written_never_read") == ["s3:backups"]


def test_a_write_does_not_explain_a_read_beside_it_that_gave_no_flow(tmp_path):
    body = 'def step(job):\n    at = job.redis.get("last_offset")\n    r.set("last_offset", at)'
    found = unused(tmp_path, {"a.py": code(REDIS, body), "b.py": "class Memo:\n    def get(self, key): ...\n"})
    assert "redis:last_offset" not in proven(found, "written_never_read")


def test_a_table_that_only_a_cascade_reaches_is_never_touched_but_needed_by_its_model(tmp_path):
    models = """
    class Order(models.Model): ...
    class Note(models.Model):
        order = models.ForeignKey(Order, on_delete=models.CASCADE)
    def renew():
        Order.objects.get(pk=1).delete()
        Order.objects.create()
    """
    found = unused(tmp_path, OWN | {"store/models.py": code("from django.db import models\n\n", models)})
    assert [(each["resource"], each["claim"]) for each in found["unproven"]] == [("db:store_note", "never_touched")]
    assert doubts(found["unproven"], "db:store_note") == [("schema", "shop:store/models.py:7")]


@pytest.mark.parametrize(
    ("name", "count", "step", "is_migration"),
    [
        ("db/updates/2024-01-{}-carts.sql", 3, "ALTER TABLE carts ADD n{} int;", True),
        ("tools/sql-migrate-{}.sql", 3, "ALTER TABLE carts ADD n{} int;", True),
        ("db/{}.sql", 8, "ALTER TABLE carts ADD n{} int;", True),
        ("db/{}.sql", 3, "ALTER TABLE carts ADD n{} int;", False),
        ("updates/{}_refresh.sql", 8, "UPDATE carts SET id = {};", False),
        ("build/{}.sql", 8, "TRUNCATE carts; ALTER TABLE carts ADD n{} int;", False),
    ],
)
def test_numbered_scripts_that_alter_tables_are_migrations_in_any_folder(tmp_path, name, count, step, is_migration):
    files = {name.format(number): step.format(number) + "\nSELECT id FROM rates;" for number in range(count)}
    found = unused(tmp_path, OWN | files)
    assert proven(found, "never_touched" if is_migration else "read_never_written") == ["db:rates"]


def test_a_task_that_is_sent_by_a_name_from_another_import_root_is_in_use(tmp_path):
    files = {
        "src/apps/billing/jobs.py": code(CELERY, "@app.task\ndef charge(): pass"),
        "src/apps/billing/__init__.py": "",
        "src/apps/__init__.py": "",
        "start.py": code(CELERY, 'def start():\n    app.send_task("billing.jobs.charge")'),
    }
    assert listed(unused(tmp_path, files)) == []


@pytest.mark.parametrize(("read", "claim"), [("Order Seat", "read_never_written"), ("Order Seat Row", "outside")])
def test_several_models_that_are_only_read_map_another_programs_tables(tmp_path, read, claim):
    row = 'class Row(Base):\n    __tablename__ = "rows"\n    id = Column(Integer, primary_key=True)\n'
    show = "".join(f"\n    Session().query({model}).all()" for model in read.split())
    files = {"models.py": f"{MODELS}{row}from sqlalchemy.orm import Session\ndef show():{show}"}
    assert len(unused(tmp_path, files)[claim]) == len(read.split())


@pytest.mark.parametrize(("sources", "claim"), [("staff, teams", "written_never_read"), ("a, b, c", "outside")])
def test_a_table_beside_another_programs_is_an_output(tmp_path, sources, claim):
    assert "db:feed" in proven(unused(tmp_path, {"a.py": runs(f"INSERT INTO feed SELECT 1 FROM {sources}")}), claim)


def test_what_is_only_cleaned_up_may_not_exist(tmp_path):
    files = {
        "a.py": runs("TRUNCATE TABLE old_carts"),
        "b.py": code(REDIS, 'def clear():\n    for key in r.scan_iter("page:*"):\n        r.delete(key)'),
        "migrations/002.sql": "INSERT INTO carts SELECT id FROM imported_carts;",
    }
    assert listed(unused(tmp_path, OWN | files)) == ["db:rates"]


def test_a_task_that_is_called_directly_is_in_use(tmp_path):
    body = "@app.task\ndef expire(): pass\n@app.task\ndef idle(): pass\ndef tidy(): expire()"
    assert listed(unused(tmp_path, {"jobs.py": code(CELERY, body)})) == ["task:jobs.idle"]


def test_code_that_shares_tables_with_another_program_may_share_keys(tmp_path):
    files = {"a.py": runs("SELECT 1 FROM a, b, c"), "b.py": code(REDIS, 'r.get("partner")')}
    assert doubts(unused(tmp_path, files)["unproven"], "redis:partner") == [("unseen", "shop:b.py:3")]


def test_where_most_keys_lack_a_writer_the_scan_has_missed_it(tmp_path):
    reads = "".join(f'r.get("key{number}")\n' for number in range(7))
    assert len(unused(tmp_path, {"a.py": code(REDIS, reads + 'r.set("key0", 1)')})["unproven"]) == 6


def test_a_view_that_a_lone_repository_does_not_read_is_for_another_program(tmp_path):
    found = unused(tmp_path, OWN | {"views.sql": "CREATE VIEW daily AS SELECT id FROM carts;"})
    assert proven(found, "outside") == ["db:daily"]


@pytest.mark.parametrize(
    ("change", "claim"), [("UPDATE staff SET a = 1", "outside"), ("INSERT INTO staff VALUES (1)", "written_never_read")]
)
def test_a_table_that_a_partial_schema_leaves_out(tmp_path, change, claim):
    uses = runs(f"INSERT INTO photos SELECT id FROM staff; {change}")
    found = unused(tmp_path, {"schema.sql": "CREATE TABLE notes (id int);", "a.py": uses})
    assert proven(found, claim) == ["db:photos"]


@pytest.mark.parametrize(("other", "claim"), [("phinxlog", "unproven"), ("alembic_version", "never_touched")])
def test_a_dump_of_the_database_of_a_program_in_another_language(tmp_path, other, claim):
    found = unused(tmp_path, {"dump.sql": f"CREATE TABLE {other} (id int);\nCREATE TABLE loans (id int);"})
    assert proven(found, claim) == ["db:loans"]
