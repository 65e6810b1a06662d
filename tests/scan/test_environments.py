"""Installed packages are read as source, and their flows are listed in the application."""

import json

import pytest

from analyzer import api
from tests.helpers import commit, dfg, git_repository, write_files

SITE = "lib/python3.12/site-packages"
STORE = {
    "kit/__init__.py": "from .store import Archive, purge, rows, status\n",
    "kit/names.py": 'JOURNAL = "journal"\n',
    "kit/store.py": """
        import sqlite3

        from . import names

        db = sqlite3.connect("kit.db")
        db.execute("SELECT 1 FROM read_on_import")


        def rows(table):
            return db.execute(f"SELECT * FROM {table}")


        def status():
            return rows(names.JOURNAL)


        def purge(everything):
            if everything:
                db.execute("DELETE FROM all_things")
            else:
                db.execute("DELETE FROM old_things")


        def never_called():
            return rows("private")


        class Archive:
            table = "unset"

            def load(self):
                return rows(self.table)
        """,
}
CALLER = {"report.py": 'from kit import rows\n\n\ndef late():\n    return rows("parcels")\n'}


def environment(root, packages=STORE):
    return write_files(root, {"pyvenv.cfg": "", **{f"{SITE}/{path}": text for path, text in packages.items()}})


def scan(tmp_path, files, packages=STORE):
    return dfg("scan", write_files(tmp_path / "app", files), "--python", environment(tmp_path / "env", packages))


def test_the_flow_is_in_the_application_and_leads_through_the_package(tmp_path):
    result = scan(tmp_path, CALLER)
    [row] = result.rows
    assert row[:3] == ["db:parcels", "report.py:5 (SELECT)", "app:report.py"]
    assert "via: <installed>:kit/store.py:10" in row[4]
    assert "used the environment `env`, and read kit in it" in result.stderr
    assert str(tmp_path) not in result.stdout + result.stderr


def test_a_name_that_the_package_chooses_is_listed_at_the_call(tmp_path):
    source = """
        import kit.store


        def check():
            kit.store.status()
            kit.purge(False)


        def main():
            check()
        """
    found = {(row[1], row[0] if "db:" in row[0] else row[2]) for row in scan(tmp_path, {"a.py": source}).rows}
    assert found == {("a.py:5 (SELECT)", "db:journal"), ("a.py:6 (DELETE)", "db:old_things")}


def test_a_base_class_of_a_package_takes_the_subclass_s_name(tmp_path):
    source = 'from kit import Archive\n\nclass Old(Archive):\n    table = "old_orders"\n\nOld().load()\n'
    result = scan(tmp_path, {"a.py": source})
    assert [(row[0], row[2]) for row in result.rows] == [("db:old_orders", "app:a.py")]


@pytest.mark.parametrize("form", ["", "/bin/python", f"/{SITE}"])
def test_an_environment_may_be_named_by_its_python_which_is_never_run(tmp_path, form):
    env = environment(tmp_path / "env", {**STORE, "start.pth": f"import os; os.mkdir({str(tmp_path / 'ran')!r})\n"})
    write_files(env, {"bin/python": f"#!/bin/sh\nmkdir {tmp_path}/ran\n"})
    (env / "bin/python").chmod(0o755)
    assert dfg("scan", write_files(tmp_path / "app", CALLER), "--python", f"{env}{form}").tables == {"parcels"}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("folder", [".venv", "env", "backend/venv"])
def test_a_repository_s_own_virtualenv_is_used(tmp_path, folder):
    app = git_repository(tmp_path / "app", {**CALLER, "backend/requirements.txt": "", ".gitignore": f"/{folder}\n"})
    environment(app / folder)
    assert dfg("scan", app).tables == dfg("scan", app, "--ref", "HEAD").tables == {"parcels"}


def test_a_repository_s_virtualenv_does_not_lead_out_of_itself(tmp_path):
    outside = write_files(tmp_path / "outside", STORE)
    app = write_files(tmp_path / "app", CALLER)
    env = environment(app / ".venv", {"kit.pth": f"{outside}\n"})
    (env / SITE / "kit").symlink_to(outside / "kit")
    assert dfg("scan", app).tables == set()
    (env / SITE / "kit").unlink()
    assert dfg("scan", app, "--python", env).tables == {"parcels"}


@pytest.mark.parametrize(("file", "path"), [("repos/dfg.toml", "../env"), ("repos/app/dfg.toml", "../../env")])
def test_dfg_toml_names_an_environment(tmp_path, file, path):
    write_files(tmp_path / "repos/app", CALLER)
    write_files(tmp_path, {file: f'python = "{path}"\n'})
    assert "`python` in dfg.toml names no Python environment" in dfg("scan", tmp_path / "repos").stderr
    environment(tmp_path / "env")
    assert dfg("scan", tmp_path / "repos").tables == {"parcels"}


def test_a_path_that_is_no_environment_is_refused(tmp_path):
    result = dfg("scan", write_files(tmp_path / "app", CALLER), "--python", tmp_path / "app")
    assert (result.exit_code, "not a Python environment" in result.stderr) == (2, True)


def test_the_api_takes_an_environment(tmp_path):
    result = api.scan(write_files(tmp_path / "app", CALLER), options=api.Options(python=environment(tmp_path / "env")))
    assert [flow.resource for flow in result.flows] == ["db:parcels"]


def test_the_cache_follows_the_environment(tmp_path):
    app = write_files(tmp_path / "app", CALLER)
    assert dfg("scan", app).tables == set()
    env = environment(app / ".venv", {"kit/__init__.py": "def rows(table):\n    pass\n"})
    assert dfg("scan", app).tables == set()
    environment(env)
    assert dfg("scan", app).tables == {"parcels"}
    environment(env, {"kit/store.py": STORE["kit/store.py"].replace("FROM {table}", "FROM v2_{table}")})
    assert dfg("scan", app).tables == {"v2_parcels"}


def test_described_and_irrelevant_packages_are_not_parsed(tmp_path):
    packages = {"boto3/__init__.py": "import urllib3\ndef client(:\n", "colours/__init__.py": "def red(:\n"}
    source = 'import boto3, colours\n\nboto3.client("s3").put_object(Bucket="art", Key=colours.red())\n'
    result = scan(tmp_path, {"a.py": source}, packages)
    assert [row[2] for row in result.rows] == ["s3:art"]
    assert "could not" not in result.stderr


def test_a_package_file_that_cannot_be_parsed_is_reported(tmp_path):
    result = scan(tmp_path, CALLER, {"kit.py": "import sqlite3\ndef rows(:\n"})
    assert "could not read <installed>:kit.py" in result.stderr


def test_a_package_leads_to_data_through_another_and_settings_are_the_application_s(tmp_path):
    packages = {
        **STORE,
        "acme/reports/__init__.py": "import kit\n\ndef fetch(table):\n    return kit.rows(table)\n",
        "knobs.py": "import os\n\ndef knob(name):\n    return os.environ[name]\n",
    }
    source = 'from acme.reports import fetch\nfrom knobs import knob\n\nfetch(knob("SALES"))\n'
    assert scan(tmp_path, {"a.py": source, "dfg.toml": 'settings.SALES = "sales"'}, packages).tables == {"sales"}


def test_a_package_s_models_name_their_tables(tmp_path):
    packages = {
        "audit/models.py": 'from django.db.models import Model\nclass Entry(Model):\n    class Meta: db_table = "log"',
        "notes/__init__.py": "",
        "notes/apps.py": 'from django.apps import AppConfig\n\nclass C(AppConfig): name, label = "notes", "memo"\n',
        "notes/models.py": """
            from django.db import models

            class Stamped(models.Model):
                class Meta:
                    abstract = True

            class Note(models.Model):
                pass

            class Draft(models.Model):
                class Meta:
                    db_table = "scribbles"
            """,
    }
    files = {
        "settings.py": 'INSTALLED_APPS = ["notes", "audit", "shop"]\n',
        "shop/__init__.py": "",
        "shop/models.py": """
            from django.db import models
            from notes.models import Note, Stamped

            class Order(Stamped):
                draft = models.ForeignKey("memo.Draft", models.CASCADE)
                entry = models.ForeignKey("audit.Entry", models.CASCADE)

            def count():
                return Note.objects.count(), list(Order.objects.select_related("draft", "entry"))
            """,
    }
    assert scan(tmp_path, files, packages).tables == {"memo_note", "shop_order", "scribbles", "log"}


def test_check_sees_a_flow_through_a_package(tmp_path):
    app = git_repository(tmp_path / "app", {**CALLER, "migrations/1.sql": "CREATE TABLE parcels (id int);\n"})
    commit(app, {"migrations/2.sql": "DROP TABLE parcels;\n"})
    options = ["check", app, "--base", "HEAD^", "--format", "json"]
    report = json.loads(dfg(*options, "--python", environment(tmp_path / "env")).stdout)
    assert [each["resource"] for each in report["findings"]] == ["db:parcels"]
    assert not report["passed"]


def test_a_view_that_inherits_its_handler_from_a_package_is_served_at_its_class(tmp_path):
    base = "import django.db\nfrom django.views import View\n\nclass Search(View):\n    def get(self, request): pass\n"
    files = {
        "views.py": "from finder import Search\n\nclass People(Search):\n    pass\n",
        "urls.py": 'from django.urls import path\nimport views\nurlpatterns = [path("people", views.People.as_view())]',
    }
    assert [row[1:3] for row in scan(tmp_path, files, {"finder.py": base}).rows] == [
        ["views.py:3 (GET)", "http:app/people"]
    ]


def test_a_large_module_of_an_api_client_is_read_for_the_requests_that_it_spells_out(tmp_path):
    padding = "# documentation\n" * 10_000
    packages = {
        "sdk/__init__.py": "from sdk.pets import Pets\n",
        "sdk/pets.py": f"from sdk import wire\n{padding}class Pets:\n    def all(self):\n        wire.get('/pets')\n",
        "sdk/wire.py": "import requests\ndef get(path):\n    requests.get('https://pets.example.com' + path)\n",
    }
    app = write_files(tmp_path / "app", {"a.py": "import sdk\nsdk.Pets().all()\n"})
    [row] = dfg("scan", app, "--python", environment(tmp_path / "env", packages)).rows
    assert row[:2] == ["http:pets.example.com/pets", "a.py:2 (GET)"]


def test_a_client_that_cannot_be_followed_to_its_request_still_counts(tmp_path):
    client = "import requests\nclass ApiClient:\n    def get(self, url):\n        return self.strategies.pick()(url)\n"
    app = write_files(tmp_path / "app", {"a.py": "import kit\nkit.ApiClient().get('https://a.example/x')\n"})
    env = environment(tmp_path / "env", {"kit.py": client})
    assert [row[0] for row in dfg("scan", app, "--python", env).rows] == ["http:a.example/x"]


def test_a_package_s_default_name_gives_way_to_the_caller_s(tmp_path):
    store = """
        import sqlite3

        class Shelf:
            def __init__(self, table=None):
                self.table = table or "unset"

        def rows(shelf: Shelf):
            sqlite3.connect("kit.db").execute(f"SELECT * FROM {shelf.table}")
        """
    result = scan(tmp_path, {"a.py": "import kit\nkit.rows(kit.Shelf('parcels'))\n"}, {"kit.py": store})
    assert result.tables == {"parcels"}


def test_a_package_s_migrations_name_the_table_of_a_model_that_it_makes_at_run_time(tmp_path):
    migration = "from django.db import migrations\nclass Migration(migrations.Migration):\n    operations = [%s]\n"
    packages = {
        "audit/__init__.py": "",
        "audit/models.py": "from django.db import models\nglobals().update(build_models())\n",
        "audit/migrations/0001_first.py": migration % "migrations.CreateModel('Note', [], options={'db_table': 'old'})",
        "audit/migrations/0002_rename.py": migration % "migrations.RenameModel('Note', 'Entry')",
        "audit/migrations/0003_table.py": migration % "migrations.AlterModelTable(name='entry', table='trail')",
    }
    files = {
        "settings.py": "INSTALLED_APPS = ['audit']\n",
        "a.py": "from django.apps import apps\ndef n():\n    return apps.get_model('audit', 'Entry').objects.count()\n",
    }
    assert scan(tmp_path, files, packages).tables == {"trail"}


def test_a_call_on_an_untyped_object_that_fits_one_imported_client_is_followed_as_a_guess(tmp_path):
    client = """
        import requests

        class Bays:
            def list(self):
                return requests.get("https://stock.example.com/bays")

        class StockClient:
            def __init__(self):
                self.bays = Bays()

            def count_crates(self):
                return requests.get("https://stock.example.com/crates")

            def close(self):
                return requests.post("https://stock.example.com/logout")
    """
    job = """
        import plugins
        from kit import StockClient

        plugins.provide(stock=StockClient())

        def run(stock, file):
            stock.bays.list()
            stock.count_crates()
            file.close()
    """
    rows = scan(tmp_path, {"job.py": job}, {"kit/__init__.py": client}).rows
    assert [row[0] for row in rows] == ["http:stock.example.com/bays", "http:stock.example.com/crates"]
    assert all("only one imported client has this method" in row[4] for row in rows)
