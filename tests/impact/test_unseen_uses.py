"""Uses of a feature that no flow of its own shows."""

import json

import pytest

from tests.helpers import dfg, write_files

CALLER = 'import requests\nrequests.get("http://geo:8000/near")\n'


def impact(folder, files, *arguments):
    write_files(folder, files)
    return json.loads(dfg("impact", folder / "geo", folder / "shop", "--format", "json", *arguments).stdout)


@pytest.mark.parametrize(
    ("service", "caller", "places"),
    [
        ('import acme\napp = acme.App()\n@app.rpc("near")\ndef near(): pass\n', "", ["geo:app.py:3"]),
        ("import acme\nclass Near(acme.RequestHandler):\n    def get(self): pass\n", "", ["geo:app.py:3"]),
        ("import acme\nacme.serve()\n", CALLER, ["shop:page.py:2"]),
        ("import acme\n@acme.retry\ndef near(): pass\n", "", []),
    ],
)
def test_a_service_on_an_unknown_framework(tmp_path, service, caller, places):
    report = impact(tmp_path, {"geo/app.py": service, "shop/page.py": caller}, "--remove", "geo")
    assert [each["place"] for each in report["blind_spots"]] == places
    assert report["verdict"] == ("unproven" if places else "safe")


def test_the_logs_show_a_table_through_its_views(tmp_path):
    views = "CREATE VIEW near AS SELECT * FROM places;\nCREATE VIEW nearest AS SELECT * FROM near;"
    files = {"geo/views.sql": views, "shop/a.py": "", "log.tsv": "db:nearest\tSELECT\tapp:geo\t1\tcount: 7\n"}
    report = impact(tmp_path, files, "--remove", "db:places", "--runtime", tmp_path / "log.tsv")
    assert report["breaks"][0]["traffic"]["count"] == 7


@pytest.mark.parametrize(
    ("target", "path", "text"),
    [
        ("desk/management", "nightly.py", 'def run(): call_command("remind")'),
        ("desk/management", "crontab", "\n0 3 * * * python manage.py remind --all"),
        ("tools/sweep.py", "bin/nightly.sh", "# python sweep.py\npython3 -u ./tools/sweep.py"),
        ("tools/sweep.py", "Makefile", 'all:\n\tpython -c "from tools.sweep import sweep; sweep()"'),
    ],
)
def test_code_that_a_command_line_starts(system, target, path, text):
    command = "from django.core.management.base import BaseCommand\nclass Command(BaseCommand): pass"
    files = {"desk/management/commands/remind.py": command, "tools/sweep.py": "def sweep(): pass"}
    system.add("library", files | {path: text if path.endswith(".py") else text.encode()})
    assert system.report(f"library:{target}").places("broken_code") == {f"library:{path}:2"}


@pytest.mark.parametrize(
    ("line", "use"),
    [('gate = login_required(login_url="fine_list")', "refers to"), ('MENU = ["fine_list"]', "may use")],
)
def test_a_route_name_outside_reverse(system, line, use):
    urls = 'from django.urls import path\ndef fines(request): pass\nurlpatterns = [path("", fines, name="fine_list")]'
    system.add("library", {"fines/urls.py": urls, "menu.py": line})
    assert [(each["place"], each["use"]) for each in system.report("library:fines")["broken_code"]] == [
        ("library:menu.py:2", use)
    ]


@pytest.mark.parametrize(
    ("line", "stays"),
    [
        ("steps = inspect.getmembers(jobs, inspect.isfunction)", True),
        ("environment.globals['jobs'] = jobs", True),
        ("timeit.timeit('sweep()')", True),
        ("setup(entry_points={'console_scripts': ['tidy = jobs:sweep']})", True),
        ("print(jobs.LIMIT, getattr(jobs, 'LIMIT'), 'sweep')  # sweep()", False),
    ],
)
def test_a_function_that_may_be_found_at_run_time(system, line, stays):
    files = {"jobs.py": "LIMIT = 1\ndef sweep(): pass", "old.py": "import jobs\njobs.sweep()"}
    system.add("library", files | {"run.py": f"import inspect, jobs, timeit\n{line}"})
    assert system.report("library:old.py").names("removable_code") == (set() if stays else {"sweep"})


def test_an_sql_file_that_other_code_opens(system):
    system.add("library", {"fines/top.sql": "SELECT id FROM books;", "stats.py": 'db.execute(open("top.sql").read())'})
    assert system.report("library:fines").places("broken_code") == {"library:stats.py:2"}


def test_a_table_that_only_the_feature_creates(system):
    system.add("library", {"migrations/001.sql": "CREATE TABLE shelves (id int);"})
    system.add("reports", {"daily.py": 'db.execute("SELECT * FROM shelves")'})
    report = system.report("library")
    assert (report["verdict"], report.places("blind_spots")) == ("unproven", {"library:migrations/001.sql:1"})
