"""Real dbt builds the fixture on DuckDB, and the scan must agree with it. The scan never sees dbt's output."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.helpers import scan
from tests.servers import program

FIXTURES = Path(__file__).parents[2] / "fixtures"
QUERY = "import duckdb, json, sys; print(json.dumps(duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()))"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The tables in the warehouse, and dbt's manifest."""
    dbt = Path(program("dbt")).resolve()
    project = shutil.copytree(FIXTURES / "analytics", tmp_path_factory.mktemp("dbt") / "analytics")
    environment = {"PATH": os.environ["PATH"], "HOME": str(project), "DO_NOT_TRACK": "1"}

    def run(*command):
        done = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def query(database, sql):
        return json.loads(run(dbt.with_name("python"), "-c", QUERY, database, sql))

    shop = (FIXTURES / "repos/shop/migrations/0001_tables.sql").read_text()
    plain = re.sub(r" REFERENCES \w+", "", shop.replace("serial PRIMARY KEY", "int"))
    query("raw.duckdb", f"CREATE SCHEMA shop; USE shop; {plain}")
    run(dbt, "build", "--target", "prod", "--no-send-anonymous-usage-stats")
    tables = query("warehouse.duckdb", "SELECT table_schema || '.' || table_name FROM information_schema.tables")
    return {f"db:{name}" for [name] in tables}, json.loads((project / "target/manifest.json").read_text())


@pytest.fixture(scope="module")
def rows():
    """Without the model that only the `dev` target builds."""
    found = scan(FIXTURES / "analytics", "--jobs", 1, "--strict").rows
    return [row for row in found if "order_sample" not in row[1]]


def test_the_scan_writes_the_tables_that_dbt_builds(built, rows):
    tables, _ = built
    assert len(tables) == 7
    assert {row[2] for row in rows if row[2].startswith("db:")} == tables


def test_the_scan_reads_what_dbt_says_each_file_depends_on(built, rows):
    _, manifest = built
    nodes = manifest["nodes"] | manifest["sources"] | manifest["exposures"]

    def tables_under(node):
        for parent in (nodes[key] for key in node.get("depends_on", {}).get("nodes", ())):
            yield from [name_of(parent)] if parent["relation_name"] else tables_under(parent)

    def name_of(node):
        return "db:" + node["relation_name"].replace('"', "").removeprefix("warehouse.")

    expected = {(node["original_file_path"], table) for node in nodes.values() for table in tables_under(node)}
    # An incremental model reads itself, which is no dependency.
    expected.add(("models/marts/sales.sql", "db:marts.fct_sales"))
    assert {(row[2].removeprefix("analytics:"), row[0]) for row in rows if row[0].startswith("db:")} == expected
