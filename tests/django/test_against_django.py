"""The scan of a project of our own against what Django does with it on SQLite."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import dfg, scan
from tests.orm_columns import only, scanned_columns, source_line

HERE = Path(__file__).parent
QUERIES = re.findall(r"^(?:async )?def ([a-z]\w+)", (HERE / "project/queries.py").read_text(), re.MULTILINE)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return shutil.copytree(HERE / "project", tmp_path_factory.mktemp("django") / "project")


@pytest.fixture(scope="module")
def observed(project):
    """Also leaves the migrations that Django writes for the models in the project."""
    done = subprocess.run(
        [sys.executable, "-B", HERE / "run_project.py", *QUERIES],
        cwd=project,
        env=os.environ | {"DJANGO_SETTINGS_MODULE": "settings"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def rows(project):
    return scan(project).rows


@pytest.mark.parametrize("function", QUERIES)
def test_a_function_touches_the_tables_that_django_does(function, observed, rows):
    certain, possible = set(), set()
    for source, _, target, _, metadata in rows:
        if re.search(rf"function: {function}(,|$)", metadata):
            access = f"read {source}" if source.startswith("db:") else f"write {target}"
            (possible if "may: " in metadata else certain).add(access)
    assert certain | possible == set(observed["touched"][function])


def tables_listed(folder):
    report = json.loads(dfg("unused", "--format", "json", folder).stdout)
    claims = [each for listed in report.values() if isinstance(listed, list) for each in listed]
    return {each["resource"].removeprefix("db:") for each in claims if "resource" in each}


def own_tables(observed, *, leaving_out=()):
    # `dfg unused` takes the links from a user to its groups and permissions for Django's own.
    others = ("auth", "django_", "people_member_groups", "people_member_user_permissions", *leaving_out)
    return {table.lower() for table in observed["tables"] if not table.startswith(others)}


def test_migrations_leave_the_tables_that_django_makes(project, observed, tmp_path):
    ignored = shutil.ignore_patterns("queries.py", "models", "models.py")
    assert tables_listed(shutil.copytree(project, tmp_path / "migrations_alone", ignore=ignored)) == own_tables(
        observed
    )


def test_models_define_the_tables_that_django_makes(project, observed, tmp_path):
    copy = shutil.copytree(
        project, tmp_path / "models_alone", ignore=shutil.ignore_patterns("queries.py", "migrations")
    )
    touched = {name.removeprefix("db:") for row in scan(copy).rows for name in (row[0], row[2]) if name[:3] == "db:"}
    assert tables_listed(copy) | touched == own_tables(observed, leaving_out=("archive", "journal", "totals"))


@pytest.fixture(scope="module")
def columns(project, tmp_path_factory):
    return scanned_columns(project, tmp_path_factory.mktemp("columns"))


def test_models_have_the_columns_that_django_gives_them(observed, columns):
    own = {table: found for table, found in observed["columns"].items() if not table.startswith(("auth", "django_"))}
    assert only(columns, "attribute", "key_attribute", "primary_key", "references") == own


@pytest.mark.parametrize(
    ("table", "column", "start"),
    [
        ("store_review", "Stars", "rating = "),
        ("store_review", "written_by", "author = "),
        ("store_review", "created", "created = "),
        ("store_review", "id", "class Review("),
        ("store_product_tags", "tag_id", "tags = "),
    ],
)
def test_a_column_is_placed_where_it_is_declared(project, columns, table, column, start):
    assert source_line(project, columns[table][column]).startswith(start)
