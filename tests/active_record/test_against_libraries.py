"""The scan of each fixture against what peewee or Tortoise does with it on SQLite."""

import json
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.helpers import scan, write_files
from tests.orm_columns import only, scanned_columns

HERE = Path(__file__).parent


@pytest.fixture(scope="module", params=["peewee_app.py", "tortoise_app.py"])
def fixture(request, tmp_path_factory):
    source = HERE / "fixtures" / request.param
    done = subprocess.run([sys.executable, HERE / "record.py", source], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    root = write_files(tmp_path_factory.mktemp("fixture") / "shop", {"app.py": source.read_bytes()})
    return json.loads(done.stdout), root


def summary(tables):
    """SQLite reports a read for the WHERE of a write too, so a written table's reads are left out."""
    return {"write": set(tables["write"]), "read": set(tables["read"]) - set(tables["write"])}


def test_each_function_touches_the_tables_that_sqlite_saw(fixture):
    recorded, root = fixture
    scanned = defaultdict(lambda: {"read": set(), "write": set()})
    for source, _, target, _, metadata in scan(root).rows:
        function = metadata.removeprefix("function: ").partition(",")[0]
        access, table = ("write", target) if target.startswith("db:") else ("read", source)
        scanned[function][access].add(table)
    cases = recorded["cases"]
    assert len(cases) > 30
    assert {name: summary(scanned[name]) for name in cases} == {name: summary(cases[name]) for name in cases}


def test_tables_columns_and_keys_are_those_that_the_orm_creates(fixture, tmp_path):
    recorded, root = fixture
    assert only(scanned_columns(root, tmp_path), "primary_key", "references", "on_delete") == recorded["columns"]
