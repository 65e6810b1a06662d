"""`dfg unused` does not call a reader or a writer absent where the code shows a sign of one."""

import pytest

from tests.check.scenes import CELERY, REDIS, SQL, code, runs
from tests.helpers import write_files
from tests.queries.test_unproven import doubts, report

# So many named flows that one of unknown name is rare.
BUSY = code(SQL, "def run():\n" + '    db.execute("UPDATE carts SET a = (SELECT 1 FROM carts)")\n' * 30)


def unused(folder, files):
    write_files(folder / "shop", files)
    return report("unused", folder / "shop")


def proven(found, claim):
    return [each["resource"] for each in found[claim]]


def statements(*texts):
    return code(SQL, "def upgrade():\n" + "".join(f'    db.execute("{text}")\n' for text in texts))


@pytest.mark.parametrize(
    ("steps", "line"),
    [
        (
            [
                "CREATE TABLE spare (id int)",
                "INSERT INTO spare SELECT id FROM carts",
                "DROP TABLE carts",
                "ALTER TABLE spare RENAME TO carts",
            ],
            7,
        ),
        (
            [
                "ALTER TABLE carts RENAME TO spare",
                "CREATE TABLE carts (id int)",
                "INSERT INTO carts SELECT id FROM spare",
                "DROP TABLE spare",
            ],
            4,
        ),
    ],
    ids=["the copy is renamed", "the original is renamed"],
)
def test_a_rename_carries_rows_while_a_table_is_rebuilt(tmp_path, steps, line):
    found = unused(tmp_path, {"store.py": statements(*steps), "busy.py": BUSY})
    assert doubts(found["unproven"], "db:spare") == [("schema", f"shop:store.py:{line}")]


@pytest.mark.parametrize("start", ["CREATE TEMP TABLE", "create temporary table if not exists"])
def test_a_temporary_table_is_written_by_its_creation(tmp_path, start):
    body = f"""
    def merge(run):
        fill = "{start} old_carts AS SELECT * FROM carts"
        db.execute(fill)
        db.execute("SELECT id FROM old_carts")
    """
    found = unused(tmp_path, {"store.py": code(SQL, body), "busy.py": BUSY})
    assert doubts(found["unproven"], "db:old_carts") == [("mention", "shop:store.py:4")]


def test_a_rare_unnamed_write_doubts_only_what_its_file_alone_reads(tmp_path):
    body = """
    def dump():
        db.execute("SELECT * FROM coupons")
    def restore():
        db.execute(f"INSERT INTO {input()} VALUES (1)")
    """
    found = unused(tmp_path, {"backup.py": code(SQL, body), "busy.py": BUSY, "a.py": runs("SELECT 1 FROM rates")})
    assert doubts(found["unproven"], "db:coupons") == [("unnamed", "shop:backup.py:6")]
    assert proven(found, "read_never_written") == ["db:rates"]


def test_a_rare_unknown_statement_may_read_a_view(tmp_path):
    files = {
        "migrations/001.sql": "CREATE TABLE carts (a int);\nCREATE VIEW totals AS SELECT a FROM carts;",
        "console.py": code(SQL, "def ask():\n    db.execute(input())"),
        "busy.py": BUSY,
        "a.py": runs("INSERT INTO visits VALUES (1)"),
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:totals") == [("unnamed", "shop:console.py:4")]
    assert proven(found, "written_never_read") == ["db:visits"]


def test_a_schedule_in_the_database_may_send_a_task(tmp_path):
    tasks = {"jobs.py": code(CELERY, "@app.task\ndef remind():\n    pass")}
    command = "celery beat --scheduler django_celery_beat.schedulers:DatabaseScheduler\n"
    assert proven(unused(tmp_path, tasks | {"start.sh": f"# {command}"}), "read_never_written") == ["task:jobs.remind"]
    found = unused(tmp_path, {"start.sh": command})
    assert doubts(found["unproven"], "task:jobs.remind") == [("escape", "shop:start.sh:1")]


def test_django_uses_its_own_table_though_the_project_holds_the_migration(tmp_path):
    migration = """
    class Migration(migrations.Migration):
        operations = [
            migrations.CreateModel("Site", [("id", models.AutoField())], options={"db_table": "django_site"}),
            migrations.CreateModel("Banner", [("id", models.AutoField())]),
        ]
    """
    files = {
        "manage.py": "",
        "sites/migrations/0001_initial.py": code("from django.db import migrations, models\n\n", migration),
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:django_site") == [("escape", "shop:sites/migrations/0001_initial.py:5")]
    assert proven(found, "never_touched") == ["db:sites_banner"]


def test_a_call_that_may_be_a_wrappers_or_the_clients_leaves_its_key_unproven(tmp_path):
    body = """
    class Memo:
        def set(self, key, value):
            pass
    class Shelf:
        def set(self, key, value):
            pass
    def tune(job):
        r.get("speed_limit")
        r.get("speed_floor")
        job.redis_client.set("speed_limit", 0)
    """
    found = unused(tmp_path, {"tuning.py": code(REDIS, body)})
    assert doubts(found["unproven"], "redis:speed_limit") == [("escape", "shop:tuning.py:12")]
    assert proven(found, "read_never_written") == ["redis:speed_floor"]
