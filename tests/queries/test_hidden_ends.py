"""`dfg unused` does not call a reader or a writer absent where the code shows a sign of one."""

import pytest

from tests.check.scenes import CELERY, REDIS, SQL, code, runs
from tests.helpers import write_files
from tests.queries.test_unproven import doubts, report

# So many named flows that one of unknown name is rare.
BUSY = code(SQL, "def run():\n" + '    db.execute("INSERT INTO carts SELECT 1 FROM carts")\n' * 30)


def unused(folder, files):
    write_files(folder / "shop", files)
    return report("unused", folder / "shop")


def proven(found, claim):
    return [each["resource"] for each in found[claim]]


def listed(found):
    claims = ("never_touched", "written_never_read", "read_never_written", "unproven", "outside")
    return [name for claim in claims for name in proven(found, claim)]


def statements(*texts):
    return code(SQL, "def upgrade():\n" + "".join(f'    db.execute("{text}")\n' for text in texts))


@pytest.mark.parametrize(
    "steps",
    [
        [
            "CREATE TABLE spare (id int)",
            "INSERT INTO spare SELECT id FROM carts",
            "DROP TABLE carts",
            "ALTER TABLE spare RENAME TO carts",
        ],
        [
            "ALTER TABLE carts RENAME TO spare",
            "CREATE TABLE carts (id int)",
            "INSERT INTO carts SELECT id FROM spare",
            "DROP TABLE spare",
        ],
    ],
    ids=["the copy is renamed", "the original is renamed"],
)
def test_the_spare_copy_of_a_rebuilt_table_is_not_listed(tmp_path, steps):
    found = unused(tmp_path, {"store.py": statements(*steps), "busy.py": BUSY})
    assert listed(found) == []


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


def test_a_write_whose_result_is_used_may_be_the_reader(tmp_path):
    body = """
    def take():
        return db.execute("DELETE FROM tickets WHERE id = 1 RETURNING body").fetchone()
    def number():
        return db.execute("INSERT INTO labels VALUES (1) ON CONFLICT (a) DO UPDATE SET a = 1 RETURNING id").fetchone()
    def is_valid():
        cursor = db.cursor()
        cursor.execute("UPDATE passes SET uses = 1 WHERE id = 1")
        found = cursor.rowcount > 0
        cursor.execute("UPDATE tallies SET n = 1 WHERE id = 1")
        return found
    def change(sql):
        return db.execute(sql).rowcount
    def redeem():
        return change("DELETE FROM vouchers WHERE id = 1")
    def log():
        return db.execute("INSERT INTO visits VALUES (1) RETURNING id").fetchone()
    def next_number():
        return db.execute("INSERT INTO numbers DEFAULT VALUES").lastrowid
    def add(sql):
        return db.execute(sql).lastrowid
    def click():
        add("INSERT INTO clicks VALUES (1)")
    """
    files = {
        "store.py": code(SQL, body),
        "schema.sql": "CREATE TABLE idle (id int); CREATE TABLE tickets (id int); CREATE TABLE vouchers (id int);",
        "migrations/001_tidy.py": runs("DELETE FROM idle RETURNING id"),
    }
    found = unused(tmp_path, files)
    for table, line in {"tickets": 4, "labels": 6, "passes": 9, "vouchers": 16, "visits": 18, "numbers": 20}.items():
        assert doubts(found["unproven"], f"db:{table}") == [("escape", f"shop:store.py:{line}")]
    assert proven(found, "written_never_read") == ["db:clicks", "db:tallies"]
    assert proven(found, "never_touched") == ["db:idle"]


def test_the_statements_of_a_rebuild_keep_their_order_at_a_caller(tmp_path):
    body = """
    def run(sql):
        db.execute(sql)
    def rebuild(finish):
        run("ALTER TABLE carts RENAME TO spare")
        run("CREATE TABLE carts (id int)")
        run("DROP TABLE spare")
        run(finish)
    def start():
        rebuild("CREATE TABLE idle (id int)")
    """
    found = unused(tmp_path, {"store.py": code(SQL, body)})
    assert proven(found, "never_touched") == ["db:carts", "db:idle"]
    assert found["unproven"] == []


def test_one_file_of_migrations_is_not_live_code(tmp_path):
    history = "CREATE TABLE old (id int);\nINSERT INTO old VALUES (1);\nDROP TABLE old;\nCREATE TABLE idle (id int);"
    runner = code(SQL, 'def migrate():\n    db.executescript(open("sql/migrations.sql").read())')
    found = unused(tmp_path, {"sql/migrations.sql": history, "migrate.py": runner})
    assert proven(found, "never_touched") == ["db:idle"]
    assert found["written_never_read"] == found["unproven"] == []


@pytest.mark.parametrize(
    ("backend", "keys"),
    [
        ('"django.core.cache.backends.locmem.LocMemCache"', []),
        ('"django.core.cache.backends.dummy.DummyCache"', []),
        ('"django.core.cache.backends.filebased.FileBasedCache"', []),
        ('"django.core.cache.backends.redis.RedisCache"', ["redis:banner"]),
        ('os.environ.get("CACHE", "django.core.cache.backends.locmem.LocMemCache")', ["redis:banner"]),
    ],
)
def test_a_local_django_cache_has_no_redis_keys(tmp_path, backend, keys):
    files = {
        "settings.py": f'import os\nINSTALLED_APPS = []\nCACHES = {{"default": {{"BACKEND": {backend}}}}}\n',
        "views.py": 'from django.core.cache import cache\ndef show():\n    cache.set("banner", 1)\n',
    }
    assert proven(unused(tmp_path, files), "written_never_read") == keys


def test_a_local_cache_in_development_says_nothing_of_production(tmp_path):
    local = 'from .base import *\nCACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}\n'
    files = {
        "settings/base.py": "INSTALLED_APPS = []\n",
        "settings/local.py": local,
        "views.py": 'from django.core.cache import cache\ndef show():\n    cache.set("banner", 1)\n',
    }
    assert proven(unused(tmp_path, files), "written_never_read") == ["redis:banner"]


def test_a_key_that_is_only_deleted_is_not_called_written(tmp_path):
    found = unused(tmp_path, {"a.py": code(REDIS, 'def reset():\n    r.delete("stale")\n    r.set("fresh", 1)')})
    assert proven(found, "written_never_read") == ["redis:fresh"]
    assert found["never_touched"] == found["read_never_written"] == found["unproven"] == []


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
        "sites/models.py": "from django.db import models\nclass Banner(models.Model): ...\n",
        "sites/migrations/0001_initial.py": code("from django.db import migrations, models\n\n", migration),
    }
    found = unused(tmp_path, files)
    assert listed(found) == proven(found, "never_touched") == ["db:sites_banner"]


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


def test_a_trigger_that_writes_elsewhere_reads_what_is_written(tmp_path):
    schema = """
    CREATE TABLE payments (id int);
    CREATE TABLE visits (id int);
    CREATE FUNCTION book() RETURNS trigger AS $$ BEGIN UPDATE carts SET a = NEW.id; END $$ LANGUAGE plpgsql;
    CREATE FUNCTION stamp() RETURNS trigger AS $$ BEGIN NEW.at = now(); RETURN NEW; END $$ LANGUAGE plpgsql;
    CREATE TRIGGER booked AFTER INSERT ON payments FOR EACH ROW EXECUTE PROCEDURE book();
    CREATE TRIGGER stamped BEFORE INSERT ON visits FOR EACH ROW EXECUTE PROCEDURE stamp();
    """
    store = statements("INSERT INTO payments VALUES (1)", "INSERT INTO visits VALUES (1)")
    found = unused(tmp_path, {"schema.sql": schema, "store.py": store, "busy.py": BUSY})
    assert doubts(found["unproven"], "db:payments") == [("schema", "shop:schema.sql:5")]
    assert proven(found, "written_never_read") == ["db:visits"]


def test_a_write_to_a_view_may_write_its_table(tmp_path):
    schema = "CREATE TABLE rates (id int);\nCREATE VIEW tariffs AS SELECT * FROM rates;"
    found = unused(tmp_path, {"schema.sql": schema, "store.py": statements("INSERT INTO tariffs VALUES (1)")})
    assert doubts(found["unproven"], "db:rates") == [("schema", "shop:store.py:4")]


def test_a_table_that_nothing_defines_may_be_a_subquery_or_a_name_that_is_never_made(tmp_path):
    body = """
    def start():
        return "WITH recent AS (VALUES (1)) "
    def load(parts):
        db.execute(parts.first() + " SELECT 1 FROM carts JOIN recent USING (id) JOIN old_orders USING (id)")
        for kind in ("cart", "order"):
            db.execute("SELECT 1 FROM " + kind + "_notes")
    """
    schema = "CREATE TABLE carts (id int);\nCREATE TABLE cart_notes (id int);"
    found = unused(tmp_path, {"schema.sql": schema, "store.py": code(SQL, body), "busy.py": BUSY})
    assert doubts(found["unproven"], "db:recent") == [("mention", "shop:store.py:4")]
    assert doubts(found["unproven"], "db:order_notes") == [("escape", "shop:store.py:8")]
    assert proven(found, "read_never_written") == ["db:cart_notes"]
    assert proven(found, "outside") == ["db:old_orders"]


def test_a_packages_table_is_not_listed(tmp_path):
    files = {"schema.sql": "CREATE TABLE apscheduler_jobs (id int);", "a.py": runs("SELECT 1 FROM auth_user")}
    assert listed(unused(tmp_path, files)) == []


def test_a_command_for_another_type_is_not_about_the_key(tmp_path):
    body = 'def run():\n    r.rpush("inbox", 1)\n    r.set("banner", 1)\n    r.get(input())'
    found = unused(tmp_path, {"a.py": code(REDIS, body)})
    assert proven(found, "outside") == ["redis:inbox"]
    assert [kind for kind, _ in doubts(found["unproven"], "redis:banner")] == ["unnamed"]


def test_a_task_of_another_package_may_be_run_there(tmp_path):
    body = '@app.task\ndef start():\n    app.send_task("mailer.deliver")\n    app.send_task("jobs.gone")'
    found = unused(tmp_path, {"jobs.py": code(CELERY, body)})
    assert [kind for kind, _ in doubts(found["outside"], "task:mailer.deliver")] == ["outside"]
    assert proven(found, "written_never_read") == ["task:jobs.gone"]


def test_an_index_that_alter_table_renames_is_no_table(tmp_path):
    found = unused(tmp_path, {"migrations/001.sql": "ALTER TABLE cart_pkey RENAME TO basket_pkey;"})
    assert listed(found) == []


def test_a_view_that_is_built_under_a_spare_name_lives_on_under_its_own(tmp_path):
    build = "CREATE VIEW spare AS SELECT id FROM {};\nDROP VIEW IF EXISTS {};\nALTER VIEW spare RENAME TO {};"
    files = {
        "migrations/001.sql": "".join(f"CREATE TABLE {name} (id int);" for name in ("rates", "carts", "visits")),
        "migrations/002.sql": build.format("rates", "tariffs", "tariffs"),
        "migrations/003.sql": build.format("carts", "totals", "totals"),
        "migrations/004.sql": build.format("visits", "traffic", "traffic"),
        "migrations/005.sql": "DROP VIEW traffic;",
        "show.py": runs("SELECT id FROM tariffs"),
    }
    found = unused(tmp_path, files)
    assert proven(found, "never_touched") == ["db:visits"]
    assert proven(found, "outside") == ["db:totals"]
    assert proven(found, "read_never_written") == ["db:carts", "db:rates"]


def test_a_package_may_keep_a_table_that_has_no_model(tmp_path):
    migration = """
    class Migration(migrations.Migration):
        operations = [migrations.CreateModel("HistoricalPage", [("id", models.AutoField())])]
    """
    files = {
        "manage.py": "",
        "pages/migrations/0001_initial.py": code("from django.db import migrations, models\n\n", migration),
        "jobs.py": "import drudge\ndrudge.start()\n" + runs("SELECT 1 FROM drudge_jobs"),
    }
    found = unused(tmp_path, files)
    for table in ("db:pages_historicalpage", "db:drudge_jobs"):
        assert [kind for kind, _ in doubts(found["unproven"], table)] == ["escape"]


def test_the_count_of_an_insert_tells_whether_the_row_was_there(tmp_path):
    body = 'def is_new():\n    return db.execute("INSERT INTO seen VALUES (1) ON CONFLICT DO NOTHING").rowcount'
    assert doubts(unused(tmp_path, {"a.py": code(SQL, body)})["unproven"], "db:seen") == [("escape", "shop:a.py:4")]


def test_the_count_of_a_redis_write_that_is_passed_on_may_be_the_reader(tmp_path):
    body = """
    def redeem():
        r.set("voucher", 1)
        return bool(r.delete("voucher"))
    def is_new(name):
        return r.sadd("seen", name)
    def forget(key):
        return r.delete(key)
    def tidy():
        r.set("idle", 1)
        forget("idle")
    """
    found = unused(tmp_path, {"a.py": code(REDIS, body)})
    assert doubts(found["unproven"], "redis:voucher") == [("escape", "shop:a.py:5")]
    assert doubts(found["unproven"], "redis:seen") == [("escape", "shop:a.py:7")]
    assert proven(found, "outside") == ["redis:idle"]


@pytest.mark.parametrize(
    ("path", "function", "ran_once"),
    [
        ("db/0002_split.py", "upgrade", True),
        ("upgrades/0002_split.py", "main", True),
        ("schema/updates/v12.py", "run", True),
        ("scripts/migrate_v2.py", "main", True),
        ("steps/02_load.py", "main", False),
        ("api/v2.py", "upgrade", False),
        ("scripts/migrate_s3.py", "migrate", False),
    ],
)
def test_a_versioned_script_in_any_folder_is_a_migration(tmp_path, path, function, ran_once):
    script = code(SQL, f'def {function}():\n    db.execute("SELECT id FROM old_carts")')
    found = unused(tmp_path, {"schema.sql": "CREATE TABLE old_carts (id int);", path: script})
    assert proven(found, "never_touched" if ran_once else "read_never_written") == ["db:old_carts"]
