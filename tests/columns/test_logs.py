"""Columns in logged SQL, and what `dfg diff` makes of them."""

import json

import pytest

from analyzer.diff.columns import ColumnEvidence
from analyzer.diff.evidence import Evidence
from analyzer.flows.resource import Resource
from analyzer.flows.tsv import parse_flows, read_flows
from tests.helpers import dfg, scan, write_files

APP = {
    "requirements.txt": "",
    "schema.sql": """
        CREATE TABLE users (id int, email text, tax_id text, age int);
        CREATE TABLE teams (code text, lead int);
        CREATE TABLE notes (body text);
        CREATE SEQUENCE invoice_numbers;
        """,
    "app.py": """
        import psycopg2
        cursor = psycopg2.connect("").cursor()
        def mail(): cursor.execute("SELECT email FROM users WHERE id = 1")
        def ages(): cursor.execute("SELECT age FROM users")
        def notes(): cursor.execute("SELECT body FROM notes")
        """,
}


def log(*entries):
    line = "2026-03-01 10:00:00 UTC [7] user=u,db=d,app={} LOG:  duration: 1.0 ms  statement: {}\n"
    return "".join(line.format(*entry) for entry in entries)


def ingested(*statements, options=()):
    result = dfg("ingest", "--columns", *options, stdin=log(*(("app", each) for each in statements)))
    file = parse_flows(result.stdout)
    return {f"{flow.operation} {flow.resource.removeprefix('db:')}" for flow in (*file.flows, *file.columns)}


@pytest.fixture
def static(tmp_path):
    path = tmp_path / "static.tsv"
    scan("--columns", write_files(tmp_path / "app", APP), "-o", path)
    return path


def test_a_statement_gives_its_columns_and_none_of_its_values():
    assert ingested("UPDATE users SET email = 'a@example.com' WHERE id = 7", "SELECT * FROM notes") == {
        *("UPDATE users", "UPDATE users#email", "SELECT users#id", "SELECT notes", "SELECT notes#*")
    }


@pytest.mark.parametrize(
    "statement",
    [
        'SELECT "users"."id", "users"."email", "users"."age" FROM "users" WHERE "users"."id" = 1',
        "SELECT users.id AS users_id, users.email AS users_email, users.age AS users_age FROM users WHERE users.id = 1",
        'SELECT "id","email","age" FROM "users" WHERE "id"=1',
    ],
)
def test_the_columns_of_a_whole_row_are_only_loaded(statement):
    assert ingested(statement) == {"SELECT users", "SELECT users#id", "LOAD users#email", "LOAD users#age"}


def test_a_word_in_double_quotes_is_not_kept_unless_the_server_is_known():
    document = {"@timestamp": "2026-03-01T10:00:00Z", "query": 'SELECT id FROM users WHERE md5("hunter2") = age'}
    result = dfg("ingest", "--columns", "--field", "statement=query", stdin=json.dumps(document))
    assert "db:users#age" in result.stdout
    assert "hunter2" not in result.stdout


def test_a_scan_tells_which_table_has_a_column(static):
    statement = "SELECT code FROM teams t JOIN users u ON t.lead = u.id"
    assert "SELECT teams#?" in ingested(statement)
    assert {each for each in ingested(statement, options=("--scan", static)) if "#" in each} == {
        *("SELECT teams#code", "SELECT teams#lead", "SELECT users#id")
    }


def test_a_sequence_is_no_table():
    assert ingested("SELECT * FROM users_id_seq", "SELECT last_value FROM order_seq", "SELECT 1 FROM dna_seq") == {
        "SELECT dna_seq"
    }


def test_a_diff_shows_who_uses_a_column_outside_the_scanned_code(static, tmp_path):
    entries = log(
        ("app", "SELECT email FROM users WHERE id = 1"),
        ("app", 'SELECT "users"."id", "users"."age" FROM "users"'),
        ("app", "SELECT tax_id FROM users"),
        ("app", "SELECT * FROM invoice_numbers"),
        ("metabase", "SELECT lead FROM teams"),
    )
    dfg("ingest", "--columns", "--complete", "-o", tmp_path / "day.tsv", stdin=entries)
    dfg("aggregate", tmp_path / "day.tsv", "-o", tmp_path / "history.tsv")
    file = parse_flows(dfg("diff", static, tmp_path / "history.tsv", "--format", "tsv").stdout)
    assert {flow.resource.removeprefix("db:"): flow.details.verdict for flow in file.columns} == {
        "users#email": "confirmed",
        "users#id": "confirmed",
        "users#age": "no-evidence",
        "notes#body": "dead",
        "users#tax_id": "undocumented",
        "teams#lead": "undocumented",
    }
    assert "db:invoice_numbers" not in {flow.resource for flow in file.flows}


def test_an_outside_caller_may_use_a_column_that_it_names_loads_or_takes_with_all_others(static):
    entries = log(
        ("app", "SELECT email FROM users"),
        ("export", "SELECT * FROM users"),
        ("crm", "SELECT users.id, users.email FROM users"),
        ("mailer", "SELECT lower(email) FROM users"),
        ("census", "SELECT avg(age) FROM users"),
    )
    scanned, runtime = read_flows(static), parse_flows(dfg("ingest", "--columns", stdin=entries).stdout)
    evidence = ColumnEvidence(scanned, runtime, Evidence(scanned, runtime))
    callers = {flow.code for flow in evidence.unexplained(Resource("db:users#email"))}
    assert callers == {"app:export", "app:crm", "app:mailer"}
