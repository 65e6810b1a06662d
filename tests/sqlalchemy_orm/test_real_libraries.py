"""The scan of each fixture against what the real library does with it on SQLite."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import pytest

from tests.helpers import scan, write_files
from tests.orm_columns import only, scanned_columns, source_line

HERE = Path(__file__).parent


@pytest.fixture(scope="module", params=sorted(each.name for each in (HERE / "fixtures").glob("*.py")))
def fixture(request, tmp_path_factory):
    source = HERE / "fixtures" / request.param
    done = subprocess.run([sys.executable, HERE / "record.py", source], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    root = write_files(tmp_path_factory.mktemp("fixture") / "shop", {"app.py": source.read_bytes()})
    return scan(root), json.loads(done.stdout), root


def test_each_function_touches_the_tables_that_sqlite_saw(fixture):
    result, recorded, _ = fixture
    scanned = defaultdict(lambda: {"read": set(), "write": set()})
    for source, _, target, _, metadata in result.rows:
        function = dict(pair.split(": ", 1) for pair in metadata.split(", "))["function"]
        access, table = ("write", target) if target.startswith("db:") else ("read", source)
        scanned[function][access].add(table)

    # SQLite reports a read for the WHERE of a write too, so a written table's reads are left out on both sides.
    def summary(tables):
        return {"write": set(tables["write"]), "read": set(tables["read"]) - set(tables["write"])}

    cases = recorded["cases"]
    assert len(cases) > 5
    assert {name: summary(scanned[name]) for name in cases} == {name: summary(cases[name]) for name in cases}


def test_the_schema_is_the_one_in_the_metadata(fixture):
    scanned, recorded, _ = fixture
    assert set(re.findall(r"action: create, resource: (\S+),", scanned.stdout)) == set(recorded["tables"])


def test_tables_have_the_columns_in_the_metadata_each_placed_where_it_is_declared(fixture, tmp_path):
    _, recorded, root = fixture
    scanned = scanned_columns(root, tmp_path)
    assert only(scanned, "attribute", "primary_key", "references", "on_delete") == recorded["columns"]
    for columns in scanned.values():
        for name, column in columns.items():
            declaration = rf'^(def )?{column["attribute"]}\b|Column\("{name}"'
            assert re.search(declaration, source_line(root, column)), name
