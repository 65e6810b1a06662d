"""`dfg unused` proves nothing against a use by a package, or by a file that the scan left out."""

import pytest

from tests.check.scenes import CELERY, REDIS, S3, code, runs
from tests.helpers import git, git_repository
from tests.queries.test_hidden_ends import BUSY, proven, unused
from tests.queries.test_unproven import doubts, report

MODELS = """
from sqlalchemy import Column, Integer
from sqlalchemy.orm import declarative_base
Base = declarative_base()
class Order(Base):
    __tablename__ = "orders"
    id = Column(Integer, primary_key=True)
class Seat(Base):
    __tablename__ = "seats"
    id = Column(Integer, primary_key=True)
"""


@pytest.mark.parametrize("reader", ["", runs("SELECT id FROM orders_audit_log")], ids=["untouched", "only read"])
def test_a_package_that_is_given_a_model_may_keep_a_table_for_it(tmp_path, reader):
    files = {
        "models.py": MODELS,
        "setup_db.py": "import chronicle\nfrom models import Order\nchronicle.track(Order)\n",
        "migrations/001.sql": "CREATE TABLE orders_audit_log (id int); CREATE TABLE seats_audit_log (id int);",
        "show.py": reader,
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:orders_audit_log") == [("escape", "shop:setup_db.py:3")]
    assert "db:seats_audit_log" in proven(found, "never_touched")


def test_a_packages_base_class_may_bring_a_link_table(tmp_path):
    team = """
from gatehouse import TeamBase
class Team(TeamBase, Base):
    __tablename__ = "teams"
"""
    link = "CREATE TABLE {0}_{1} (a int REFERENCES {0} (id), b int REFERENCES {1} (id));"
    files = {
        "models.py": MODELS + team,
        "migrations/001.sql": link.format("seats", "teams") + link.format("orders", "seats"),
        "busy.py": BUSY,
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:seats_teams") == [("escape", "shop:models.py:12")]
    assert "db:orders_seats" in proven(found, "never_touched")


def django_migration(operation, after=None):
    return f"""
from django.db import migrations, models
class Migration(migrations.Migration):
    dependencies = {[("hall", after)] if after else []}
    operations = [migrations.{operation}]
"""


@pytest.mark.parametrize("models", ["class Row(models.Model):\n    print 'loaded'\n", "from venues.models import *\n"])
def test_a_model_that_djangos_migrations_keep_exists_though_the_scan_missed_it(tmp_path, models):
    files = {
        "manage.py": "",
        "hall/models.py": models,
        "hall/migrations/0001_initial.py": django_migration('CreateModel("Row", [])'),
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:hall_row") == [("escape", "shop:hall/migrations/0001_initial.py:4")]


@pytest.mark.parametrize("after", ["0002_seats", "0003_missing"])
def test_a_table_whose_model_a_migration_forgets_is_unused(tmp_path, after):
    forget = 'SeparateDatabaseAndState(state_operations=[migrations.DeleteModel("Seat")])'
    files = {
        "manage.py": "",
        "hall/migrations/0001_initial.py": django_migration("RunSQL('')"),
        "hall/migrations/0002_seats.py": django_migration('CreateModel("Seat", [])', "0001_initial"),
        "hall/migrations/0004_forget.py": django_migration(forget, after),
    }
    assert proven(unused(tmp_path, files), "never_touched") == ["db:hall_seat"]


@pytest.mark.parametrize("is_queried", [True, False])
def test_a_query_of_a_model_may_load_the_table_of_its_subclass(tmp_path, is_queried):
    gifts = """
class Gift(Order):
    __tablename__ = "gifts"
    id = Column(Integer, ForeignKey("orders.id"), primary_key=True)
def give(session: Session):
    session.add(Gift())
"""
    listing = "def show(session: Session):\n    return session.query(Order).all()\n" * is_queried
    imports = "from sqlalchemy import ForeignKey\nfrom sqlalchemy.orm import Session"
    found = unused(tmp_path, {"models.py": imports + MODELS + gifts + listing})
    assert ("db:gifts" in proven(found, "written_never_read")) != is_queried
    assert ("db:gifts" in proven(found, "unproven")) == is_queried


@pytest.mark.parametrize(("task", "is_proven"), [("getattr(jobs, input())", False), ("jobs.greet", True)])
def test_a_task_that_is_looked_up_by_name_may_be_any(tmp_path, task, is_proven):
    tasks = code(CELERY, "@app.task\ndef greet(): pass\n@app.task\ndef sweep(): pass\ndef start(): greet.delay()")
    found = unused(tmp_path, {"jobs.py": tasks, "admin.py": f"import jobs\ndef run():\n    {task}.delay()\n"})
    assert ("task:jobs.sweep" in proven(found, "read_never_written")) == is_proven


@pytest.mark.parametrize(("count", "claim"), [(12, "unproven"), (2, "never_touched")])
def test_a_program_in_another_language_need_not_spell_its_tables(tmp_path, count, claim):
    files = {f"store/part{n}.go": "package store\n" for n in range(count)}
    found = unused(tmp_path, {**files, "schema.sql": "CREATE TABLE order_items (id int);"})
    assert proven(found, claim) == ["db:order_items"]


def test_a_table_that_is_written_but_that_no_migration_creates_is_another_programs(tmp_path):
    files = {
        "models.py": MODELS,
        "migrations/001.sql": "".join(f"CREATE TABLE {name} (id int);" for name in ("orders", "seats", "clicks")),
        "export.py": runs("INSERT INTO catalogue VALUES (1); INSERT INTO clicks VALUES (1)"),
    }
    found = unused(tmp_path, files)
    assert proven(found, "outside") == ["db:catalogue"]
    assert proven(found, "written_never_read") == ["db:clicks"]


def test_a_model_in_a_script_of_sqlalchemy_migrate_defines_no_table(tmp_path):
    script = MODELS.replace('"seats"', '"benches"') + "def upgrade(migrate_engine):\n    Seat.__table__.drop()\n"
    found = unused(tmp_path, {"models.py": MODELS, "db/versions/002_drop_benches.py": script})
    assert proven(found, "never_touched") == ["db:orders", "db:seats"]


def test_an_unknown_client_may_write_what_it_queries(tmp_path):
    body = """
    def copy():
        bill = Bill.query("select * from bill where Id = 1")[0]
        bill.save()
    """
    files = {
        "books.py": code("from ledgerly import Bill\n\n", body),
        "a.py": runs("SELECT id FROM rates"),
        "b.py": BUSY,
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:bill") == [("escape", "shop:books.py:4")]
    assert proven(found, "read_never_written") == ["db:rates"]


def test_a_task_queue_fills_its_own_keys(tmp_path):
    watch = 'def watch():\n    return r.llen("mail"), r.hgetall("rq:workers"), r.get("banner")'
    tasks = code(CELERY, "@app.task\ndef greet(): pass\ndef start(): greet.delay()")
    found = unused(tmp_path, {"watch.py": code(REDIS, watch), "jobs.py": tasks})
    for key in ("redis:mail", "redis:rq:workers"):
        assert doubts(found["unproven"], key) == [("escape", "shop:watch.py:4")]
    assert proven(found, "outside") == ["redis:banner"]


def test_a_list_is_no_task_queue_where_no_task_is_sent(tmp_path):
    found = unused(tmp_path, {"watch.py": code(REDIS, 'def watch():\n    return r.llen("mail")')})
    assert proven(found, "read_never_written") == ["redis:mail"]


@pytest.mark.parametrize("read", ['shelf.connect()["notes"].all()', 'lake = shelf.connect(); lake["notes"].all()'])
def test_an_unknown_library_is_asked_for_a_table_by_key(tmp_path, read):
    files = {
        "a.py": runs("INSERT INTO notes VALUES (1); INSERT INTO visits VALUES (1)"),
        "b.py": f'import shelf\ndef show(row):\n    {read}\n    return row["visits"]\n',
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:notes") == [("mention", "shop:b.py:3")]
    assert proven(found, "written_never_read") == ["db:visits"]


def test_a_plain_word_counts_in_a_file_that_could_not_be_read(tmp_path):
    files = {
        "a.py": code(REDIS, 'def save():\n    r.set("tally", 1)\n    r.set("idle", 1)'),
        "b.py": runs("INSERT INTO scores_daily VALUES (1)"),
        "broken.py": 'def show(:\n    pass)\nr.get("tally")\nrun("SELECT 1 FROM scores_%s" % span)\nprint("idle")\n',
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "redis:tally") == [("unread", "shop:broken.py:3")]
    assert doubts(found["unproven"], "db:scores_daily") == [("unread", "shop:broken.py:4")]
    assert proven(found, "written_never_read") == ["redis:idle"]


def test_a_route_counts_in_a_test_folder_that_holds_no_test(tmp_path):
    def route(table):
        return f'from web import pages, db\n@pages.get("/")\ndef show():\n    db.execute("SELECT id FROM {table}")\n'

    files = {
        "schema.sql": "CREATE TABLE samples (id int); CREATE TABLE idle (id int);",
        "lab/tests/results.py": route("samples"),
        "tests/server.py": route("idle"),
        "tests/test_server.py": "def test_it(): pass",
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:samples") == [("mention", "shop:lab/tests/results.py:4")]
    assert proven(found, "never_touched") == ["db:idle"]


def test_an_ignored_file_counts_unless_git_shows_it_to_be_untracked(tmp_path):
    files = {
        ".gitignore": "lib/\ntarget/\nbuild/\n",
        "schema.sql": "CREATE TABLE orders (id int); CREATE TABLE idle (id int);",
        "app/lib/report.py": runs("SELECT id FROM orders"),
        "build/lib/old.py": runs("SELECT id FROM idle"),
        "target/compiled.sql": "SELECT id FROM idle",
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "db:orders") == [("mention", "shop:app/lib/report.py:4")]
    assert proven(found, "never_touched") == ["db:idle"]
    assert proven(report("unused", git_repository(tmp_path / "shop", {})), "never_touched") == ["db:idle", "db:orders"]


def test_an_association_proxy_writes_the_table_of_its_relation(tmp_path):
    models = """
    from sqlalchemy import ForeignKey, select
    from sqlalchemy.orm import relationship
    from sqlalchemy.ext.associationproxy import association_proxy
    class Label(Base):
        __tablename__ = "labels"
        post_id = Column(ForeignKey("posts.id"), primary_key=True)
    class Post(Base):
        __tablename__ = "posts"
        id = Column(Integer, primary_key=True)
        label_rows = relationship("Label")
        words = association_proxy("label_rows", "word")
    """
    found = unused(tmp_path, {"models.py": code(MODELS, models), "a.py": runs("SELECT word FROM labels")})
    assert ("mention", "shop:models.py:20") in doubts(found["unproven"], "db:labels")


@pytest.mark.parametrize(
    ("url", "is_doubted"),
    [
        ('f"https://{name}.s3.amazonaws.com/a"', True),
        ('"https://s3.eu-west-1.amazonaws.com/%s/a" % name', True),
        ('f"https://logos.s3.amazonaws.com/{name}"', False),
    ],
)
@pytest.mark.parametrize(("bucket", "name"), [('"exports"', "s3:exports"), ('os.environ["OUT"]', "s3:${OUT}")])
def test_a_url_whose_bucket_is_a_variable_may_read_any(tmp_path, url, is_doubted, bucket, name):
    writer = code(S3, f'def save():\n    s3.put_object(Bucket={bucket}, Key="a")')
    found = unused(tmp_path, {"a.py": writer, "b.py": f"def link(name):\n    return {url}\n"})
    otherwise = "outside" if "$" in name else "written_never_read"
    assert proven(found, "unproven" if is_doubted else otherwise) == [name]


@pytest.mark.parametrize(("folder", "claim"), [("shared", "unproven"), ("theme", "read_never_written")])
def test_an_imported_submodule_that_is_absent_may_hold_the_writer(tmp_path, folder, claim):
    files = {"a.py": runs("SELECT id FROM users"), "b.py": "from shared.users import ban\n"}
    shop = git_repository(tmp_path / "shop", files)
    git(shop, "update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},{folder}")
    assert proven(report("unused", shop), claim) == ["db:users"]


def test_the_start_of_a_key_with_a_variable_may_be_the_key(tmp_path):
    writer = 'def tell(user):\n    r.publish(f"news:user:{user}", 1)\n    r.publish(f"audit:user:{user}", 1)'
    reader = 'def follow(hub, topic):\n    hub.follow(["news:" + topic])\n    print("audit:" + topic)\n'
    found = unused(tmp_path, {"a.py": code(REDIS, writer), "b.py": reader})
    assert doubts(found["unproven"], "redis:news:user:*") == [("mention", "shop:b.py:2")]
    assert proven(found, "outside") == ["redis:audit:user:*"]


def test_file_fields_may_write_the_bucket_of_a_django_storage(tmp_path):
    body = """
    class Uploads(S3Boto3Storage):
        bucket_name = "uploads"
    def is_taken(name):
        return Uploads().exists(name)
    """
    found = unused(tmp_path, {"a.py": code("from storages.backends.s3boto3 import S3Boto3Storage\n\n", body)})
    assert doubts(found["unproven"], "s3:uploads") == [("escape", "shop:a.py:6")]


def test_an_undefined_view_may_read_the_table_that_it_is_named_after(tmp_path):
    writer = runs("INSERT INTO prices_input VALUES (1); INSERT INTO visits VALUES (1)")
    found = unused(tmp_path, {"a.py": writer, "b.py": runs("SELECT id FROM prices_view")})
    assert doubts(found["unproven"], "db:prices_input") == [("schema", "shop:b.py:4")]
    assert proven(found, "written_never_read") == ["db:visits"]


def test_a_table_that_is_renamed_to_a_variable_may_be_read_under_that_name(tmp_path):
    rebuild = runs("INSERT INTO spare VALUES (1); ALTER TABLE spare RENAME TO {name}").replace('("INS', '(f"INS')
    found = unused(tmp_path, {"a.py": rebuild.replace("run()", "run(name)"), "b.py": BUSY})
    assert ("mention", "shop:a.py:4") in doubts(found["unproven"], "db:spare")
