"""Which code goes with a feature, and which breaks."""

import random

import pytest

from tests.helpers import write_files

FEATURE = "import dao\ndef run():\n    dao.load()"
LOAD = 'def load():\n    return db.execute("SELECT * FROM notes")\n'


def test_code_that_only_the_feature_reaches_goes(shop):
    report = shop.report("shop:shop/reviews")
    assert report.names("removable_code") == {"clicks", "save_draft", "save_review"}
    assert report.entry("kept_code", "user")["kept_by"] == {
        "what": "called by account (from route GET /account)",
        "place": "shop:shop/web.py:10",
    }
    assert {(each["place"], each["use"]) for each in report["broken_code"]} == {
        ("shop:shop/web.py:4", "imports"),
        ("shop:shop/web.py:6", "refers to"),
    }


KEEPERS = {
    "a route": {"dao.py": 'from flask import Flask\napp = Flask("a")\n@app.get("/notes")\n' + LOAD},
    "a task": {"dao.py": "from celery import shared_task\n@shared_task\n" + LOAD},
    "a command": {"dao.py": "import click\n@click.command()\n" + LOAD},
    "a signal handler": {
        "dao.py": "from django.dispatch import receiver\nfrom django.core.signals import request_started\n"
        "@receiver(request_started)\n" + LOAD.replace("load()", "load(**given)")
    },
    "an unknown decorator": {"dao.py": "import hooks\n@hooks.on_start\n" + LOAD},
    "a registry": {"dao.py": "ALL = []\ndef listed(f):\n    ALL.append(f)\n    return f\n@listed\n" + LOAD},
    "a table of functions": {"rest.py": 'import dao\nACTIONS = {"load": dao.load}'},
    "a callback": {"rest.py": "import atexit\nfrom dao import load\ndef start():\n    atexit.register(load)"},
    "a default": {"rest.py": "from dao import load\ndef start(loader=load): pass"},
    "a lambda": {"rest.py": "from dao import load\ndef start():\n    return lambda: load()"},
    "a function that nothing calls": {"rest.py": "import dao\ndef idle():\n    dao.load()"},
    "getattr": {"rest.py": 'import dao\ndef start():\n    getattr(dao, f"lo{input()}")()'},
    "a dotted string": {"settings.py": 'HOOKS = ["dao.load"]'},
    "a console script": {"pyproject.toml": '[project.scripts]\nload = "dao:load"'},
}


@pytest.mark.parametrize("keeper", KEEPERS)
def test_code_that_anything_else_may_reach_stays(system, keeper):
    system.add("a", {"feature.py": FEATURE, "dao.py": LOAD} | KEEPERS[keeper])
    report = system.report("a:feature.py")
    assert "db:notes" in report.names("still_used")
    assert "load" in report.names("kept_code")


NO_KEEPERS = {
    "a mere import": {"rest.py": "from dao import load\n__all__ = ['load']"},
    "a wrapper": {"dao.py": "from django.db import transaction\n@transaction.atomic\n" + LOAD},
    "a cycle": {"dao.py": LOAD.replace("return", "again();") + "def again():\n    load()"},
    "a test": {"tests/test_dao.py": "import dao\ndef test_it():\n    dao.load()"},
    "another language": {"page.js": "dao.load(notes)"},
    "a namesake": {"rest.py": "def load(): pass\ndef start():\n    load()"},
}


@pytest.mark.parametrize("user", NO_KEEPERS)
def test_what_keeps_nothing(system, user):
    system.add("a", {"feature.py": FEATURE, "dao.py": LOAD} | NO_KEEPERS[user])
    report = system.report("a:feature.py")
    assert report.names("removable") == {"db:notes"}
    assert report.entry("removable_code", "load")["imported_at"] == ["a:rest.py:2"] * (user == "a mere import")


def test_a_librarys_other_users_keep_its_code(system):
    store = LOAD + 'def own():\n    cache.get("own")'
    system.add("lib", {"pyproject.toml": "", "kit/__init__.py": "", "kit/store.py": store})
    system.add("a", {"main.py": "from kit import store\ndef run():\n    store.load()\n    store.own()"})
    system.add("b", {"main.py": "from kit.store import load\ndef run():\n    load()"})
    report = system.report("a")
    assert (report.names("removable"), report.names("still_used")) == ({"redis:own"}, {"db:notes"})
    assert "library" in report.entry("removable_code", "own")["doubt"]


STORE = """
class Store:
    def fetch(self):
        return db.execute("SELECT * FROM notes")
    def idle(self):
        return db.execute("SELECT * FROM spare")
class Other:
    def fetch(self): pass
"""


def test_a_method_of_a_shared_object_goes_alone(system):
    feature = "from dao import store\ndef run():\n    store.fetch()"
    system.add("a", {"dao.py": STORE + "store = Store()", "feature.py": feature})
    report = system.report("a:feature.py")
    assert (report.names("removable_code"), report.names("removable")) == ({"Store.fetch"}, {"db:notes"})


def test_a_methods_name_keeps_it_only_while_its_class_stays(system):
    feature = "from dao import Store\ndef run():\n    Store().fetch()"
    rest = "def use(thing):\n    thing.fetch()\n"
    root = system.add("a", {"dao.py": STORE, "feature.py": feature, "rest.py": rest})
    report = system.report("a:feature.py")
    assert (report.names("removable_code"), report.names("removable")) == ({"Store"}, {"db:notes", "db:spare"})

    (root / "make.py").write_text("from dao import Store\ndef make():\n    return Store()\n")
    report = system.report("a:feature.py")
    assert not report["removable"] and not report["removable_code"]
    assert report.entry("still_used", "db:notes")["doubt"]
    assert report.entry("kept_code", "Store.fetch")["kept_by"]["place"] == "a:rest.py:3"


@pytest.mark.parametrize(
    "user",
    [
        {"templates/page.html": "<p>\n{{ store.fetch() }}"},
        {"rest.py": "from flask import current_app\ndef run():\n    current_app.extensions['store'].fetch()"},
        {"rest.py": "import dao\ndef run(source=dao.store.fetch): pass"},
        {"rest.py": "from operator import methodcaller\nRUN = methodcaller('fetch')"},
        {"dao.py": "import frame\n" + STORE.replace("Store:", "Store(frame.Plugin):") + "store = Store()"},
    ],
    ids=["a template", "a framework's object", "a default", "a string", "a base class"],
)
def test_methods_that_unscanned_code_may_call_stay(system, user):
    feature = "from dao import store\ndef run():\n    store.fetch()"
    system.add("a", {"dao.py": STORE + "store = Store()", "feature.py": feature} | user)
    assert system.report("a:feature.py").entry("kept_code", "Store.fetch")["doubt"]


def test_a_common_method_name_counts_only_on_an_object_that_may_be_ours(system):
    dao = STORE.replace("fetch", "get") + "store = Store()"
    feature = "from dao import store\ndef run():\n    store.get()"
    rest = "from flask import g, request\ndef run():\n    request.args.get('a')  # not g.store.get()\n"
    root = system.add("a", {"dao.py": dao, "feature.py": feature, "rest.py": rest})
    assert system.report("a:feature.py").names("removable") == {"db:notes"}
    write_files(root, {"rest.py": rest.replace("request.args", "g.store")})
    assert system.report("a:feature.py").names("still_used") == {"db:notes"}
    assert system.report("a:dao.py::Store.get").places("broken_code") == {"a:feature.py:4", "a:rest.py:3"}


@pytest.mark.parametrize("seed", range(4))
def test_exactly_what_no_other_function_leads_to_goes(system, seed):
    chance = random.Random(seed)
    calls = {number: chance.sample(range(60), chance.choice([0, 1, 1, 2])) for number in range(60)}
    used = chance.sample(range(60), 15)

    def reached(starts):
        found = list(starts)
        for number in found:
            found += set(calls[number]).difference(found)
        return set(found)

    def function(name, callees):
        return f"def {name}():\n" + "".join(f"    f{callee}()\n" for callee in callees)

    dao = (function(f"f{n}", callees) + f'    db.execute("SELECT * FROM t{n}")\n' for n, callees in calls.items())
    system.add("a", {"dao.py": "".join(dao), "feature.py": "from dao import *\n" + function("run", used)})
    kept = reached(calls.keys() - reached(used))
    report = system.report("a:feature.py")
    assert report.names("removable") == {f"db:t{number}" for number in calls.keys() - kept}
    assert report.names("still_used") == {f"db:t{number}" for number in reached(used) & kept}


def test_an_override_that_a_library_calls_stays(system):
    base = "class Job:\n    def start(self):\n        self.work()\n    def work(self): pass"
    jobs = 'from kit import Job\nclass Sync(Job):\n    def work(self):\n        cache.get("k")\nsync = Sync()\n'
    system.add("lib", {"pyproject.toml": "", "kit/__init__.py": base})
    feature = "from jobs import sync\ndef run():\n    sync.work()"
    system.add("a", {"jobs.py": jobs + "def main():\n    sync.start()", "feature.py": feature})
    assert system.report("a:feature.py").names("still_used") == {"redis:k"}


def test_a_type_and_a_used_tables_model_stay(system):
    models = """
        from sqlalchemy.orm import DeclarativeBase
        class Base(DeclarativeBase): pass
        class Note(Base):
            __tablename__ = "notes"
        class Draft(Base):
            __tablename__ = "drafts"
        class Shape: pass
        """
    feature = """
        from sqlalchemy import select
        from models import Draft, Note, Shape
        def run(session):
            session.execute(select(Note)), session.execute(select(Draft)), Shape()
        """
    rest = "from models import Shape\ndef draw(shape: Shape | None): pass\n" + LOAD
    system.add("a", {"models.py": models, "feature.py": feature, "rest.py": rest})
    assert system.report("a:feature.py").names("removable_code") == {"Draft"}

    (system.root / "a/admin.py").write_text("import panel, models\npanel.show(models.Draft)\n")
    report = system.report("a:feature.py")
    assert {spot["place"] for spot in report.entry("unproven", "db:drafts")["blind_spots"]} == {"a:admin.py:2"}
    assert not report["removable_code"]


def test_every_way_to_use_the_feature_breaks(system):
    rest = """
        from feature import load
        from feature.work import run
        APPS = ["feature.work"]
        def nightly():
            run()
            cache.set("total", 1)
        """
    files = {"feature/__init__.py": "from dao import load", "feature/work.py": "def run(): pass", "dao.py": LOAD}
    system.add("a", files | {"rest.py": rest, "Procfile": "worker: python -m feature.work\n"})
    report = system.report("a:feature")
    assert report.places("broken_code") == {"a:Procfile:1", *(f"a:rest.py:{line}" for line in (2, 3, 4, 6))}
    (call,) = (each for each in report["broken_code"] if each["use"] == "calls")
    assert [entry["resource"] for entry in call["downstream"]] == ["redis:total"]


def test_a_link_to_a_view_that_goes_breaks(shop):
    links = {"templates/menu.html": "<p>\n{{ url_for('reviews.post_review') }} {{ url_for('account') }}"}
    write_files(shop.root / "shop", links)
    assert {place for place in shop.report("shop:shop/reviews").places("broken_code") if "menu" in place} == {
        "shop:templates/menu.html:2"
    }


def test_a_dotted_name_means_the_nearest_function_of_that_name(system):
    service = {"src/main.py": "def handler(): pass", "run.yaml": "start: main.handler"}
    system.add("a", {f"{name}/{path}": text for name in ("orders", "users") for path, text in service.items()})
    assert system.report("a:orders/src").places("broken_code") == {"a:orders/run.yaml:1"}


def test_a_base_class_does_not_lead_to_its_other_subclasses(system):
    files = {
        "base.py": """
            class Page:
                def show(self):
                    db.execute("SELECT * FROM menus")
                    return self.rows()
                def rows(self): return []
        """,
        **{
            f"{table}.py": f"""
                from base import Page
                class Listing(Page):
                    def rows(self): return db.execute("SELECT * FROM {table}")
                def view(): return Listing().show()
            """
            for table in ("fines", "loans")
        },
    }
    system.add("library", files)
    report = system.report("library:fines.py")
    assert (report.names("removable"), report.names("still_used")) == ({"db:fines"}, {"db:menus"})
