"""Writers and routes that are still written after a change, but no longer do their job."""

import pytest

from tests.check.scenes import CELERY, EMPTIED, FLASK, READER, SQL, WRITER, Scene, code, runs

UPDATE = runs("UPDATE orders SET a = 1")
SEED = "INSERT INTO orders VALUES (1);"
LOST = ["last-writer db:orders a.py:4 -> reports:daily.py:4"]
SAVED = """
    from django.db import models
    class Order(models.Model):
        class Meta:
            db_table = "orders"
    def pay():
        Order.objects.get().save()
"""


@pytest.mark.parametrize(
    "left",
    [
        {"b.py": UPDATE},
        {"db/seeds.sql": SEED},
        {"seed_db.py": code(SQL, f'db.execute("{SEED}")')},
        {"initdb.d/02.sql": SEED},
    ],
    ids=["an update", "a seed file", "a seed script", "a container's first rows"],
)
def test_a_writer_that_adds_no_real_rows_is_not_enough(tmp_path, left):
    assert Scene(tmp_path, {"a.py": WRITER} | left, reports={"daily.py": READER}).check({"a.py": None}).errors == LOST


@pytest.mark.parametrize(
    ("left", "added"),
    [
        ({"b.py": SAVED}, {}),
        ({"fixtures/matches.py": WRITER}, {}),
        ({"b.py": UPDATE, "import.rb": f'db.exec("{SEED}")'}, {}),
        ({"b.py": UPDATE}, {"migrations/002.sql": SEED}),
    ],
    ids=["a save", "a package named like seeds", "another language", "a migration adds the only row"],
)
def test_it_is_a_warning_where_rows_may_still_come(tmp_path, left, added):
    verdict = Scene(tmp_path, {"a.py": WRITER} | left, reports={"daily.py": READER}).check({"a.py": None} | added)
    assert verdict.only_warns("last-writer")


def test_an_update_of_documents_may_be_an_upsert(tmp_path):
    orders = "import pymongo\npymongo.MongoClient().shop.orders."
    shop = {"a.py": orders + "insert_one({})", "b.py": orders + "update_one({}, {})", "c.py": orders + "find({})"}
    assert Scene(tmp_path, shop).check({"a.py": None}).only_warns("last-writer")


BOUND = """
    from flask_sqlalchemy import SQLAlchemy
    db = SQLAlchemy()
    class Event(db.Model):
        __tablename__ = "events"
    class Audit(db.Model):
        __bind_key__ = "audit"
        __tablename__ = "events"
"""
HOOK = (
    "from airflow.providers.postgres.hooks.postgres import PostgresHook\nhook = PostgresHook(postgres_conn_id={!r})\n"
)
INSERT, SELECT = "hook.run('INSERT INTO events VALUES (1)')", "hook.get_records('SELECT id FROM events')"


@pytest.mark.parametrize(
    "files",
    [
        [
            "from models import *\n" + each
            for each in ("db.session.add(Audit())", "db.session.add(Event())", "Audit.query.all()")
        ],
        [HOOK.format("audit") + INSERT, HOOK.format("shop") + INSERT, HOOK.format("audit") + SELECT],
    ],
    ids=["bind keys", "connection ids"],
)
def test_a_writer_on_another_connection_may_not_serve_the_reader(tmp_path, files):
    shop = dict(zip(("own.py", "other.py", "reader.py"), files, strict=True)) | {"models.py": BOUND}
    scene = Scene(tmp_path, shop)
    assert scene.check({"other.py": None}).quiet
    verdict = scene.check({"own.py": None, "other.py": shop["other.py"]})
    # Two of Airflow's connections may be two logins to one database.
    assert verdict.only_warns("last-writer") if "Hook" in files[0] else verdict.errors
    assert scene.check({"other.py": None}).errors


SERVICE = "import dao\ndef place():\n    dao.save()\n"
VIEW = "import service\ndef post():\n    service.place()\n    return 1\n"


def test_a_writer_that_loses_its_last_caller(tmp_path):
    shop = {"dao.py": WRITER, "service.py": SERVICE, "web.py": VIEW, "cli.py": VIEW}
    scene = Scene(tmp_path, shop | {"tests/test_dao.py": VIEW, "README.md": "Call place"}, reports={"daily.py": READER})
    assert scene.check({"cli.py": None}).quiet
    verdict = scene.check({"web.py": VIEW.replace("service.place()", "# service.place()")})
    assert verdict.errors == ["last-writer db:orders web.py:3 -> reports:daily.py:4"]


@pytest.mark.parametrize(
    ("other", "call"),
    [
        ({"crontab": "0 1 * * * python -c 'import service; service.place()'"}, "pass"),
        ({}, "getattr(__import__(input()), input())()"),
    ],
)
def test_it_may_still_be_called_by_name(tmp_path, other, call):
    scene = Scene(tmp_path, {"dao.py": WRITER, "service.py": SERVICE, "web.py": VIEW} | other, x={"daily.py": READER})
    verdict = scene.check({"web.py": VIEW.replace("service.place()", call)})
    assert verdict.only_warns("last-writer")
    assert "nothing calls it any more" in verdict.json["warnings"][0]["doubt"]


def test_a_method_of_a_model_loses_its_last_caller(tmp_path):
    models = SAVED.replace(
        "    def pay():\n        Order.objects.get().save()", "        def repeat(self): Order.objects.create()"
    )
    view = "from models import Order\ndef post():\n    Order.objects.get().repeat()\n"
    scene = Scene(tmp_path, {"models.py": models, "web.py": view}, reports={"daily.py": READER})
    assert scene.check({"web.py": view.replace(".repeat()", "")}).only_warns("last-writer")


def test_a_task_that_is_no_longer_sent_writes_nothing(tmp_path):
    task = code(CELERY, "import dao\n@app.task\ndef store():\n    dao.save()")
    shop = {"dao.py": WRITER, "jobs.py": task, "web.py": "import jobs\ndef post():\n    jobs.store.delay()\n"}
    verdict = Scene(tmp_path, shop, reports={"daily.py": READER}).check({"web.py": None})
    assert not verdict.errors
    assert [each.split()[1] for each in verdict.warnings] == ["db:orders", "task:jobs.store"]


CALLER = {"page.py": 'import requests\nrequests.get("http://shop/invoices")\n'}
PART = "import flask\npart = flask.Blueprint('api', 'api')\n@part.get('/invoices')\ndef show():\n    pass\n"
URLS = "from django.urls import include, path\nurlpatterns = [\n"
SWITCHED_OFF = {
    "a module of views": (
        {"core.py": FLASK, "views.py": "from core import app\n@app.get('/invoices')\ndef show():\n    pass\n"},
        "from core import app\n",
        "import views\n",
    ),
    "a function that registers": (
        {"api.py": PART + "def init_app(app):\n    app.register_blueprint(part)\n"},
        FLASK + "import api\n",
        "api.init_app(app)\n",
    ),
    "a URL module with no prefix": (
        {
            "bills/views.py": "def show(request):\n    pass\n",
            "bills/urls.py": f"from . import views\n{URLS}    path('invoices', views.show),\n]\n",
        },
        f"{URLS}]\n",
        "urlpatterns += [path('', include('bills.urls'))]\n",
    ),
}


@pytest.mark.parametrize(("files", "start", "line"), SWITCHED_OFF.values(), ids=SWITCHED_OFF)
def test_routes_that_are_switched_off(tmp_path, files, start, line):
    verdict = Scene(tmp_path, files | {"main.py": start + line}, web=CALLER).check({"main.py": start})
    assert [each.split()[:2] for each in verdict.errors] == [["route-removed", "http:shop/invoices"]]


def test_a_router_may_now_be_included_in_another_way(tmp_path):
    start = FLASK + "import api, acme\n"
    scene = Scene(tmp_path, {"api.py": PART, "main.py": start + "app.register_blueprint(api.part)\n"}, web=CALLER)
    assert scene.check({"main.py": start + "acme.install(app, api.part)\n"}).only_warns("route-removed")
    assert scene.check({"main.py": start + "acme.discover(app)\n"}).only_warns("route-removed")


def test_an_application_needs_no_importer(tmp_path):
    shop = {"api.py": FLASK + "@app.get('/invoices')\ndef show():\n    pass\n", "manage.py": "import api\n"}
    assert Scene(tmp_path, shop, web=CALLER).check({"manage.py": ""}).quiet


TRACKER = code(SQL, 'class Tracker:\n    def __call__(self): db.execute("INSERT INTO orders VALUES (1)")')


@pytest.mark.parametrize(
    ("path", "writer", "starter", "line"),
    [
        ("load.py", WRITER + "if __name__ == '__main__': save()", "crontab", "0 3 * * * python load.py"),
        ("desk/track.py", TRACKER, "settings.py", 'MIDDLEWARE = ["desk.track.Tracker"]'),
        ("sql/load.sql", "INSERT INTO orders SELECT id FROM raw;", "nightly.sh", "psql -f sql/load.sql"),
    ],
)
def test_a_writer_that_only_a_line_of_text_started(tmp_path, path, writer, starter, line):
    scene = Scene(tmp_path, {path: writer, starter: f"X=1\n{line}\n"}, reports={"a.py": READER})
    [warning] = scene.check({starter: "X=1\n"}).warnings
    assert warning == f"last-writer db:orders {starter}:1 -> reports:a.py:4"
    assert scene.check({"jobs.yaml": f"run: {line}"}).quiet


@pytest.mark.parametrize(("values", "warns"), [("(1, 'it''s'), (2, NULL)", True), ("(:id, :name)", False)])
def test_an_sql_file_of_fixed_rows_is_no_writer(tmp_path, values, warns):
    files = {"a.py": WRITER, "db/orders.sql": f"INSERT INTO orders (id, name)\nVALUES {values};"}
    verdict = Scene(tmp_path, files, reports={"a.py": READER}).check(EMPTIED)
    assert verdict.only_warns("last-writer") if warns else verdict.quiet


def test_an_uncalled_writer_with_an_unknown_decorator(tmp_path):
    dao = "import acme\n" + WRITER.replace("def save", "@acme.measured\ndef save")
    scene = Scene(tmp_path, {"dao.py": dao, "service.py": SERVICE}, reports={"a.py": READER})
    assert scene.check({"service.py": "def place(): pass"}).only_warns("last-writer")


def test_a_signal_handler_that_is_no_longer_imported(tmp_path):
    imports = "from django.db.models.signals import post_save\nfrom django.dispatch import receiver\n"
    handler = imports + WRITER.replace("def save", "@receiver(post_save)\ndef save")
    scene = Scene(tmp_path, {"signals.py": handler, "apps.py": "import signals"}, reports={"a.py": READER})
    assert scene.check({"apps.py": "x = 1"}).only_warns("last-writer")


def test_a_task_whose_module_is_no_longer_included(tmp_path):
    worker = 'import celery\napp = celery.Celery(include=["jobs.mail"])'
    shop = {"worker.py": worker, "jobs/mail.py": 'from worker import app\n@app.task(name="greet")\ndef greet(): pass'}
    scene = Scene(tmp_path, shop, portal={"a.py": code(CELERY, 'app.send_task("greet")')})
    assert scene.check({"worker.py": worker.replace('"jobs.mail"', "")}).only_warns("last-consumer")
    assert scene.check({"config.py": 'imports = ["jobs.mail"]'}).quiet
