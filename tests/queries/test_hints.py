"""A flow of unknown name doubts a table or a task only if that name could get to it."""

import pytest

from analyzer import limits
from tests.check.scenes import CELERY, FLASK, REDIS, SQL, code, runs
from tests.queries.test_hidden_ends import BUSY, listed, proven, unused
from tests.queries.test_unproven import doubts

EXPORT = code(SQL, 'def export(source):\n    db.execute(f"SELECT * FROM {source.next()}")')
RESTORE = code(SQL, 'def restore(source):\n    db.execute(f"INSERT INTO {source.next()} VALUES (1)")')
TABLES = {
    "busy.py": BUSY,
    "export.py": EXPORT,
    "log.py": runs("INSERT INTO visits VALUES (1)"),
    "audit.py": runs("INSERT INTO audit_log SELECT 1 FROM rates"),
}
MODELS = """
    from django.db import models
    class Cart(models.Model):
        title = models.TextField()
    class Rate(models.Model):
        title = models.TextField()
        is_current = models.BooleanField()
    class Visit(models.Model):
        cart = models.OneToOneField(Cart, models.DO_NOTHING)
    """
USES = (
    "from store.models import Cart, Rate, Visit\n"
    "def run():\n    Visit.objects.create()\n    list(Rate.objects.all())\n"
    + "    list(Cart.objects.all())\n    Cart.objects.create()\n" * 10
    + "def latest(source):\n    return list(source.kind().objects.all())\n"
)
DJANGO = {"manage.py": "", "store/__init__.py": "", "store/models.py": MODELS, "store/uses.py": USES}


def test_a_flow_that_no_name_can_reach_is_listed_once(tmp_path):
    found = unused(tmp_path, TABLES | {"restore.py": RESTORE, "schema.sql": "CREATE TABLE rates (id int);"})
    assert proven(found, "written_never_read") == ["db:audit_log", "db:visits"]
    assert proven(found, "read_never_written") == ["db:rates"]
    assert [each["place"] for each in found["blind_spots"]] == ["shop:export.py:4", "shop:restore.py:4"]


def test_a_table_that_nothing_defines_may_be_loaded_under_an_unknown_name(tmp_path):
    found = unused(tmp_path, TABLES | {"restore.py": RESTORE})
    assert doubts(found["unproven"], "db:rates") == [("unnamed", "shop:restore.py:4")]
    assert proven(found, "written_never_read") == ["db:audit_log", "db:visits"]


@pytest.mark.parametrize(
    ("files", "table", "place"),
    [
        ({"plan.py": 'def plan():\n    return ["visits", "carts"]'}, "db:visits", "shop:plan.py:2"),
        ({"plan.yml": "nightly:\n  - visits"}, "db:visits", "shop:plan.yml:2"),
        ({"plan.py": 'def table_of(kind):\n    return f"{kind}_log"'}, "db:audit_log", "shop:plan.py:2"),
        ({"plan.py": 'def plan(kind):\n    table = "audit_" + kind'}, "db:audit_log", "shop:plan.py:2"),
    ],
    ids=["string", "configuration", "end", "start"],
)
def test_a_hint_counts_only_with_a_flow_of_unknown_name(tmp_path, files, table, place):
    found = unused(tmp_path, TABLES | files)
    assert doubts(found["unproven"], table) == [("unnamed", place), ("unnamed", "shop:export.py:4")]
    assert len(found["unproven"]) == 1
    assert unused(tmp_path, {"export.py": None})["unproven"] == []


@pytest.mark.parametrize(
    "text",
    [
        code(SQL, "def run(saved):\n    db.execute(saved.query)"),
        FLASK + code(SQL, '@app.get("/<kind>")\ndef show(kind):\n    db.execute(f"SELECT * FROM {kind}")'),
    ],
    ids=["stored", "request"],
)
def test_a_name_from_outside_the_code_needs_no_hint(tmp_path, text):
    found = unused(tmp_path, TABLES | {"export.py": text})
    assert [kind for kind, _ in doubts(found["unproven"], "db:visits")] == ["unnamed"]


def test_an_orm_needs_the_model_and_not_the_tables_name(tmp_path):
    found = unused(tmp_path, DJANGO | {"store/words.py": 'def label():\n    return "visit"'})
    assert proven(found, "written_never_read") == ["db:store_visit"]
    assert proven(found, "read_never_written") == ["db:store_rate"]


@pytest.mark.parametrize(
    ("text", "table", "kind"),
    [
        ('def kinds():\n    return ["Visit"]', "visit", "unnamed"),
        ("def load(apps, name):\n    return list(apps.get_model(name).objects.all())", "visit", "unnamed"),
        ('TRACKING_MODEL = "store.Visit"', "visit", "mention"),
        ("def show(request):\n    return request.basket.visit", "visit", "mention"),
        ('def show(rows):\n    return rows.values("visit")', "visit", "mention"),
        ("def retire(rate):\n    rate.title = ''", "rate", "mention"),
        ("def retire(row):\n    row.is_current = False", "rate", "mention"),
    ],
    ids=["name", "lookup", "label", "relation", "join", "named object", "own field"],
)
def test_what_could_hide_the_other_end_of_a_model(tmp_path, text, table, kind):
    found = unused(tmp_path, DJANGO | {"store/other.py": text})
    assert doubts(found["unproven"], f"db:store_{table}")[0][0] == kind
    assert len(found["unproven"]) == 1


def test_a_fixture_may_write_a_table(tmp_path):
    found = unused(tmp_path, DJANGO | {"store/data/rates.json": '[\n{"model": "store.rate", "pk": 1}]'})
    assert doubts(found["unproven"], "db:store_rate") == [("mention", "shop:store/data/rates.json:2")]


def test_a_task_whose_function_is_handed_on_may_be_sent(tmp_path):
    tasks = code(CELERY, "@app.task\ndef remind():\n    pass\n@app.task\ndef idle():\n    pass")
    found = unused(tmp_path, {"jobs.py": tasks, "web.py": "import jobs\nACTIONS = [jobs.remind]"})
    assert doubts(found["unproven"], "task:jobs.remind") == [("mention", "shop:web.py:2")]
    assert proven(found, "read_never_written") == ["task:jobs.idle"]


def test_a_function_that_reached_a_limit_doubts_what_it_names(tmp_path):
    load = '    def take(self, name):\n        db.execute(f"SELECT * FROM {name}")\n'
    stores = "class Store:\n    def take(self, name):\n        pass\n"
    stores += "".join(f"class Store{n}(Store):\n{load}" for n in range(limits.OVERRIDES + 1))
    start = 'from stores import Store\ndef start(keeper: Store):\n    keeper.take("visits")'
    busy = {"more.py": BUSY, "export.py": ""}
    found = unused(tmp_path, TABLES | busy | {"stores.py": code(SQL, stores), "start.py": start})
    spot = next(each for each in found["unproven"] if each["resource"] == "db:visits")["blind_spots"][0]
    assert (spot["kind"], spot["place"]) == ("escape", "shop:start.py:3")
    assert "reached the limit" in spot["reason"]
    assert proven(found, "written_never_read") == ["db:audit_log"]


def test_an_import_under_another_name_hides_the_uses(tmp_path):
    tasks = code(CELERY, "@app.task\ndef remind():\n    pass")
    web = "from installed.jobs import remind as later\nfrom installed.models import Visit as Hit"
    found = unused(tmp_path, DJANGO | {"jobs.py": tasks, "web.py": web})
    assert doubts(found["unproven"], "task:jobs.remind") == [("mention", "shop:web.py:1")]
    assert doubts(found["unproven"], "db:store_visit") == [("mention", "shop:web.py:2")]


def test_what_is_no_hint(tmp_path):
    text = """
    def logged(cls):
        return cls
    @logged
    class Visits:
        pass
    def show(row):
        print("visits")
        draw(f"{row}_log")
        return {"visits": row["visits"] + row.get("visits")}
    """
    assert unused(tmp_path, TABLES | {"show.py": text, ".github/labels.yml": "- visits"})["unproven"] == []


def test_keys_that_share_no_fixed_text_do_not_doubt_each_other(tmp_path):
    body = 'def run():\n    r.set(f"cart:items:{input()}", 1)\n    r.set(f"shop:{input()}", 1)\n'
    found = unused(tmp_path, {"a.py": code(REDIS, body + '    r.get(f"{input()}:lock")')})
    assert proven(found, "written_never_read") == ["redis:cart:items:*"]
    assert [kind for kind, _ in doubts(found["unproven"], "redis:shop:*")] == ["wildcard"]


def test_a_partition_of_a_table_in_use_is_not_listed(tmp_path):
    schema = "CREATE TABLE carts (a int) PARTITION BY LIST (a);\nCREATE TABLE carts_1 PARTITION OF carts DEFAULT;"
    assert listed(unused(tmp_path, {"schema.sql": schema, "busy.py": BUSY})) == []


def test_a_far_off_string_does_not_doubt_a_table_that_has_no_flow(tmp_path):
    files = TABLES | {"schema.sql": "CREATE TABLE groups (id int);", "options.py": 'section = "groups"'}
    assert proven(unused(tmp_path, files), "never_touched") == ["db:groups"]
    found = unused(tmp_path, {"export.py": EXPORT + '\nNIGHTLY = ["groups"]'})
    assert [each["resource"] for each in found["unproven"]] == ["db:groups"]


def test_browsers_may_read_a_bucket(tmp_path):
    put = 'import boto3\nboto3.client("s3").put_object(Bucket="{}", Key="k"{})'
    files = {
        "logos.py": put.format("logos", ', ACL="public-read"'),
        "photos.py": put.format("photos", ""),
        "templates/page.html": '<img src="https://photos.s3.amazonaws.com/{{ key }}">',
        "backups.py": put.format("backups", ""),
    }
    found = unused(tmp_path, files)
    assert doubts(found["unproven"], "s3:logos") == [("mention", "shop:logos.py:2")]
    assert doubts(found["unproven"], "s3:photos") == [("mention", "shop:templates/page.html:1")]
    assert proven(found, "outside") == ["s3:backups"]


def test_a_model_of_the_same_name_in_another_application_is_no_mention(tmp_path):
    files = {
        "blog/__init__.py": "",
        "blog/models.py": "from django.db import models\nclass Rate(models.Model):\n    pass",
        "blog/views.py": "from .models import Rate\nKINDS = [Rate]",
        "web.py": "from blog.models import Rate\nKINDS = [Rate]",
    }
    found = unused(tmp_path, DJANGO | files)
    assert proven(found, "read_never_written") == ["db:store_rate"]
    assert [each["resource"] for each in found["unproven"]] == ["db:blog_rate"]


SCORES = """
    from sqlalchemy import Column, ForeignKey, Integer, orm
    Base = orm.declarative_base()
    session = orm.Session()
    class Game(Base):
        __tablename__ = "games"
        id = Column(Integer, primary_key=True)
    class ScoreChess(Base):
        __tablename__ = "chess_scores"
        id = Column(Integer, primary_key=True)
    class Ticket(Base):
        __tablename__ = "tickets"
        id = Column(Integer, primary_key=True)
        code = Column(Integer, unique=True)
    class Vote(Base):
        __tablename__ = "votes"
        id = Column(Integer, primary_key=True)
    def play():
        session.add(ScoreChess())
        session.add(Ticket())
        session.add(Game())
        return session.query(Game).all(), session.query(Vote).all()
    """


@pytest.mark.parametrize(
    ("line", "doubted"),
    [
        ('print(f"Score{mode} is not known")', []),
        ('return getattr(mode.module, "Score{}".format(mode.name))', ["db:chess_scores"]),
        ('return globals()[mode.kind + "Chess"]', ["db:chess_scores"]),
        ("vote = Vote(id=1)", ["db:votes"]),
        ("from store import db; return db.Ticket.find()", ["db:tickets"]),
        ("try: mode.commit()\n    except IntegrityError: return False", ["db:tickets"]),
    ],
)
def test_uses_of_a_model_that_give_no_flow(tmp_path, line, doubted):
    found = unused(tmp_path, {"models.py": SCORES, "use.py": f"from models import Vote\ndef use(mode):\n    {line}\n"})
    assert sorted(listed(found)) == ["db:chess_scores", "db:tickets", "db:votes"]
    assert proven(found, "unproven") == doubted


@pytest.mark.parametrize(("package", "claim"), [("tornado_redis", "unproven"), ("tornado_mail", "read_never_written")])
def test_an_unknown_client_of_the_store_may_be_the_writer(tmp_path, package, claim):
    other = f"import {package}\ndef answer(request):\n    {package}.Client().set(request.key, 1)\n"
    found = unused(tmp_path, {"ask.py": code(REDIS, 'def ask():\n    return r.get("answer")'), "answer.py": other})
    assert proven(found, claim) == ["redis:answer"]


def test_a_function_of_its_name_may_run_a_task(tmp_path):
    files = {
        "jobs/__init__.py": "from .mail import *\nfrom .purge import *\n",
        "jobs/mail.py": "def greet(): ...\n",
        "jobs/purge.py": "def purge(): ...\n",
        "web.py": "from rq import Queue\n"
        + "".join(f'Queue().enqueue("jobs.{each}")\n' for each in ("greet", "purge", "gone")),
    }
    assert proven(unused(tmp_path, files), "written_never_read") == ["task:jobs.gone"]


def test_a_table_that_a_script_empties_and_drops_is_gone(tmp_path):
    steps = runs("INSERT INTO carts SELECT id FROM baskets; DROP TABLE baskets")
    assert listed(unused(tmp_path, {"busy.py": BUSY, "upgrade.py": steps})) == []
    assert listed(unused(tmp_path, {"show.py": runs("SELECT id FROM baskets")})) == ["db:baskets"]


def test_the_transactions_of_versioned_models_are_the_packages(tmp_path):
    models = SCORES.replace('__tablename__ = "games"', '__tablename__ = "games"\n        __versioned__ = {}')
    found = unused(tmp_path, {"models.py": models, "start.py": "import sqlalchemy_continuum\n"})
    assert "db:games_version" in listed(found) and "db:transaction" not in listed(found)


def test_a_class_of_its_name_may_run_a_task(tmp_path):
    job = 'from toil import Job\nclass Export(Job):\n    name = "jobs.export.csv"\n'
    sends = 'def ask():\n    app.send_task("jobs.export.csv")\n    app.send_task("jobs.export.pdf")\n'
    others = "@app.task\ndef tidy(): ...\ndef start():\n    tidy.delay()\n"
    found = unused(tmp_path, {"manage.py": "", "jobs/csv_files.py": job, "jobs/tasks.py": code(CELERY, sends + others)})
    assert proven(found, "written_never_read") == ["task:jobs.export.pdf"]
    assert proven(found, "unproven") == ["task:jobs.export.csv"]


def test_a_query_among_the_options_of_a_class_may_be_written_through(tmp_path):
    api = "from store.models import Rate\nclass Rates:\n    class Meta:\n        queryset = Rate.objects.all()\n"
    assert "db:store_rate" in proven(unused(tmp_path, DJANGO), "read_never_written")
    assert doubts(unused(tmp_path, {"store/api.py": api})["unproven"], "db:store_rate") == [
        ("escape", "shop:store/api.py:4")
    ]


@pytest.mark.parametrize(
    ("options", "claim"),
    [("", "unproven"), ('only=["tickets"]', "unproven"), ('exclude=["tickets"]', "read_never_written")],
)
def test_a_form_of_a_model_fills_its_link_tables(tmp_path, options, claim):
    link = """
        from sqlalchemy import Column, ForeignKey, Table
        from wtforms_sqlalchemy.orm import model_form
        from models import Base, session, orm
        class Team(Base):
            __tablename__ = "teams"
            id = Column(ForeignKey("games.id"), primary_key=True)
            tickets = orm.relationship("Ticket", secondary=u"entries")
        Table("entries", Base.metadata, Column("a", ForeignKey("teams.id")), Column("b", ForeignKey("tickets.id")))
        def show():
            session.add(Team())
            return session.query(Team).one().tickets
        TeamForm = model_form(Team, {})
    """
    assert "db:entries" in proven(unused(tmp_path, {"models.py": SCORES, "teams.py": link.format(options)}), claim)


def test_a_prefix_of_a_bucket_may_be_read_by_url(tmp_path):
    save = 'import boto3\nboto3.client("s3").put_object(Bucket="media", Key="avatars/" + input(){})\n'
    load = 'import boto3\ns3 = boto3.client("s3")\ns3.get_object(Bucket="media", Key="files/a")\n'
    load += 's3.put_object(Bucket="media", Key="files/a")\n'
    for options, claim in {"": "written_never_read", ', ACL="public-read"': "unproven"}.items():
        found = unused(tmp_path, {"save.py": save.format(options), "load.py": load})
        assert proven(found, claim) == ["s3:media/avatars/"]


def test_a_renamed_table_that_only_an_old_routine_names_is_gone(tmp_path):
    routine = "CREATE FUNCTION total() RETURNS int AS $$ SELECT count(*) FROM baskets $$ LANGUAGE sql;"
    files = {
        "migrations/1.sql": f"CREATE TABLE baskets (id int);\n{routine}",
        "migrations/2.sql": "ALTER TABLE baskets RENAME TO carts;",
    }
    assert listed(unused(tmp_path, files | {"busy.py": BUSY})) == []


@pytest.mark.parametrize(("folder", "is_listed"), [("vendor/stars", False), ("vendor", True)])
def test_a_table_of_a_vendored_package_is_the_packages(tmp_path, folder, is_listed):
    model = 'from django.db import models\nclass Star(models.Model):\n    class Meta:\n        db_table = "stars"\n'
    use = f"from {folder.replace('/', '.')}.models import Star\nlist(Star.objects.all())\n"
    found = unused(tmp_path, {"manage.py": use, f"{folder}/models.py": model})
    assert ("db:stars" in listed(found)) == is_listed


def test_an_unmanaged_model_may_exist_for_its_permissions(tmp_path):
    model = """
        from django.db import models
        class Role(models.Model):
            class Meta:
                managed = False
                permissions = [("audit", "Can audit")]
    """
    files = {"manage.py": "", "store/models.py": model, "migrations/1.sql": "CREATE TABLE store_role (id int);"}
    assert doubts(unused(tmp_path, files)["unproven"], "db:store_role") == [("escape", "shop:store/models.py:5")]


def test_a_link_table_of_a_relation_that_is_mapped_outside_its_class(tmp_path):
    mapping = """
        from sqlalchemy import Column, Integer, MetaData, Table, orm
        from desk import Desk, Lamp, desks
        links = Table("desk_lamps", MetaData(), Column("desk", Integer))
        spare = Table("spare", MetaData(), Column("desk", Integer))
        orm.mapper(Desk, desks, properties={"_Desk__lamps": orm.relationship(Lamp, secondary=links)})
    """
    found = unused(tmp_path, {"mapping.py": mapping})
    assert (proven(found, "unproven"), proven(found, "never_touched")) == (["db:desk_lamps"], ["db:spare"])


def test_an_unknown_model_in_an_application_whose_label_has_a_prefix(tmp_path):
    files = {
        "migrations/1.sql": "CREATE TABLE city_notes_remark (id int); CREATE TABLE city_polls_remark (id int);",
        "notes/models.py": "from civic.base import Content\nclass Remark(Content): ...\n",
        "manage.py": "",
    }
    found = unused(tmp_path, files)
    assert proven(found, "unproven") == ["db:city_notes_remark"]
    assert proven(found, "never_touched") == ["db:city_polls_remark"]


def test_the_tables_of_a_feature_that_became_a_plugin(tmp_path):
    files = {
        "migrations/1.sql": "CREATE TABLE reviews (id int); CREATE TABLE stars (id int);",
        "migrations/2.sql": "CREATE TABLE coupons (id int);",
        "pyproject.toml": '[project]\ndependencies = ["shop-plugin-reviews>=2"]\n',
    }
    found = unused(tmp_path, files)
    assert (proven(found, "unproven"), proven(found, "never_touched")) == (["db:reviews", "db:stars"], ["db:coupons"])
