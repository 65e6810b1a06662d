"""Statements that may use a table in a way that their flows do not show."""

import json

import pytest

from tests.helpers import dfg, write_files

JOINED = "UPDATE halls h JOIN seats s ON s.hall = h.id SET {} = 1"


def claims(folder, files):
    report = json.loads(dfg("unused", write_files(folder / "shop", files), "--format", "json").stdout)
    return {key: [each["resource"] for each in report[key]] for key in ("written_never_read", "read_never_written")}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("UPDATE jobs SET taken = true RETURNING id", []),
        ("DELETE FROM jobs OUTPUT deleted.id", []),
        ("INSERT INTO jobs (id) VALUES (1) RETURNING id", []),
        ("UPDATE jobs SET note = 'returning'", ["db:jobs"]),
    ],
)
def test_a_write_that_returns_rows_may_be_the_reader(tmp_path, statement, expected):
    assert claims(tmp_path, {"queries/claim.sql": statement})["written_never_read"] == expected


@pytest.mark.parametrize(("column", "expected"), [("sold", []), ("h.sold", ["db:seats"])])
@pytest.mark.parametrize(
    "file", [("sell.sql", "{}"), ("sell.py", 'import pymysql\npymysql.connect().cursor().execute("{}")')]
)
def test_an_update_of_joined_tables_may_set_a_column_of_either(tmp_path, file, column, expected):
    assert claims(tmp_path, {file[0]: file[1].format(JOINED.format(column))})["read_never_written"] == expected


def test_a_generated_column_needs_its_source(tmp_path):
    files = {
        "schema.sql": "CREATE TABLE seats (net int, note text, gross int GENERATED ALWAYS AS (net * 2) STORED)",
        "use.sql": "SELECT gross FROM seats; INSERT INTO seats (net, note) VALUES (1, '')",
    }
    report = json.loads(dfg("unused", write_files(tmp_path, files), "--columns", "--format", "json").stdout)
    assert [each["resource"] for each in report["written_never_read"]] == ["db:seats#note"]


def test_two_django_projects_that_share_nothing_have_their_own_users(tmp_path):
    start = "from django.db import migrations\nclass Migration(migrations.Migration):\n    operations = "
    for repo, use in (("blog", "User.objects.create()"), ("wiki", "list(User.objects.all())")):
        files = {
            "manage.py": f"from django.contrib.auth.models import User\n{use}",
            f"{repo}/migrations/0001_initial.py": start + '[migrations.CreateModel("Page", [])]',
        }
        write_files(tmp_path / repo, files)
    report = json.loads(dfg("impact", tmp_path, "--remove", "blog", "--format", "json").stdout)
    assert not report["breaks"]
