from contextlib import suppress

import psycopg
import pytest

from analyzer.flows.tsv import parse_flows
from tests.logs.samples import SAMPLES, SECRET, callers, counts, ingest, postgres_lines
from tests.servers import postgres_server

FORGED = f"{SECRET}\n2026-03-01 10:00:00 UTC [1] LOG:  statement: DELETE FROM forged\r\n"
EXPECTED = {"write db:books": 9, "read db:books": 6, "write db:loans": 2, "read db:loans": 1}


def workload(dsn):
    with (
        psycopg.connect(dsn, autocommit=True, application_name="desk") as one,
        psycopg.connect(dsn, autocommit=True, application_name="desk") as other,
    ):
        one.execute("CREATE TABLE books (id int PRIMARY KEY, note text); CREATE TABLE loans (id int)")
        one.execute("CREATE FUNCTION wipe() RETURNS void AS $$ DELETE FROM loans; $$ LANGUAGE sql")
        for number in (0, 1, 2, 3, 4, 5, 6, 6, "not a number"):
            with suppress(psycopg.Error):
                one.execute("INSERT INTO books VALUES (%s, %s)", (number, FORGED))
        one.execute(f"INSERT INTO books\n\tVALUES (10, '{FORGED}'), (11, $x$ ' FROM secret $x$)")
        one.execute("SELECT * FROM books WHERE note = E'it\\'s FROM secret' FOR UPDATE")
        with suppress(psycopg.Error):
            one.execute("SELECT FROM books WHERE ORDER")
        one.execute("PREPARE p AS SELECT * FROM books")
        other.execute("PREPARE p AS DELETE FROM loans")
        for connection in (one, other, one):
            connection.execute("EXECUTE p")
        one.execute("EXPLAIN SELECT * FROM loans")
        one.execute("CREATE TEMP TABLE scratch AS SELECT * FROM books")
        one.execute("DELETE FROM scratch")
        with one.transaction(force_rollback=True), one.cursor("shelf") as cursor:
            cursor.execute("SELECT * FROM books")
            cursor.fetchone()
            cursor.fetchall()
            one.execute("TRUNCATE loans; UPDATE books SET note = '' FROM loans")
        with suppress(psycopg.Error):
            other.execute("SELECT 1 / (id - id) FROM books")
        other.execute("SELECT count(*) FROM books")


@pytest.mark.parametrize(
    "settings",
    [
        {"log_min_duration_statement": 0, "log_line_prefix": "%t:%r:%u@%d:[%p]: app=%a "},
        {"log_statement": "all", "log_duration": "on", "log_connections": "on", "log_line_prefix": "%n %c %l %x "},
        {
            "log_statement": "all",
            "log_min_duration_statement": 0,
            "log_error_verbosity": "verbose",
            "log_timezone": "Asia/Kathmandu",
            "log_line_prefix": "%m [%p]: [%l-1] user=%u,db=%d,app=%a,client=%h",
        },
        {"log_statement": "all", "log_line_prefix": "%a "},
    ],
)
def test_a_real_server_under_other_settings(tmp_path, settings):
    with postgres_server(tmp_path, log_destination="stderr,csvlog,jsonlog", **settings) as dsn:
        workload(dsn)
    for suffix in ("log", "csv", "json"):
        result = ingest((tmp_path / f"postgres.{suffix}").read_bytes())
        assert counts(result) == EXPECTED, suffix
        assert callers(result) == {"app:desk"}
        assert "0 skipped" in result.stderr


@pytest.mark.parametrize(
    ("prefix", "options", "caller", "time"),
    [
        ("", [], "?", None),
        ("2026-03-01 10:00:00 CET [7] desk@library ", [], "desk", "09:00"),
        ("2026-03-01 10:00:00.120 -03:10.0.0.1(5000):desk@library:[71]:", [], "desk", "13:00"),
        ("2026-03-01 10:00:00 CST 71 library desk ", ["--log-line-prefix", "%t %p %d %u "], "desk", "16:00"),
        ("2026-03-01 10:00:00 CST [71] desk library ", ["--timezone", "Asia/Shanghai"], "desk", "02:00"),
        (f"1772359200.120 user={SECRET},db=library ", [], "?", "10:00"),
        ("<71|3/12|00000|idle> ", ["--app", "desk"], "desk", None),
    ],
)
def test_prefixes(prefix, options, caller, time):
    result = ingest(f"{prefix}LOG:  statement: DELETE FROM loans\n", *options)
    assert callers(result) == {f"app:{caller}"}
    [coverage] = parse_flows(result.stdout).coverage
    assert (coverage.first and f"{coverage.first:%H:%M}") == time


def test_an_error_belongs_to_its_own_session():
    log = (
        "[11] LOG:  statement: DELETE FROM loans\n[12] LOG:  statement: DELETE FROM books\n"
        "[11] ERROR:  deadlock detected\n"
    )
    assert counts(ingest(log)) == {"write db:books": 1}


def test_syslog_splits_a_statement_over_lines():
    start = "Mar  1 10:00:00 db postgres[71]: [5-"
    log = f"{start}1] desk@library LOG:  statement: SELECT *\n{start}2] #011FROM books\n"
    assert counts(ingest(log)) == {"read db:books": 1}


def test_execute_without_its_prepare():
    log = "LOG:  statement: EXECUTE p\nDETAIL:  prepare: PREPARE p AS DELETE FROM loans\nLOG:  statement: EXECUTE q\n"
    result = ingest(log)
    assert counts(result) == {"write db:loans": 1}
    assert "prepared outside the log" in result.stderr


@pytest.mark.parametrize(
    ("comment", "label"),
    [
        ("/* Loans::close */", "Loans::close (DELETE)"),
        (f"/* App\\Loans::close {SECRET} */", "App\\Loans::close (DELETE)"),
        ("/*controller='close',file='desk%2Fviews.py%3A12',route='%2Fsecret'*/", "desk/views.py:12 (DELETE)"),
        (f"/*controller='close',user='{SECRET}'*/", "close (DELETE)"),
        (f"/*controller='{SECRET}',file='{SECRET}'*/ -- a secret", "DELETE"),
        ("WHERE note = '/* Secret::name */'", "DELETE"),
    ],
)
def test_the_caller_in_a_comment(comment, label):
    assert ingest(postgres_lines(f"DELETE FROM loans {comment}")).rows[0][1] == label


def test_a_repository_makes_a_path_a_code_node():
    log = postgres_lines("DELETE FROM loans /*file='desk/views.py'*/")
    assert ingest(log, "--repo", "library").edges == {"library:desk/views.py -> db:loans"}


def test_a_log_of_changes_covers_no_reads():
    full, partial = parse_flows(ingest(postgres_lines("INSERT INTO loans SELECT * FROM books")).stdout).coverage
    assert ([scope.writes for scope in full.covers], full.partial, partial.partial) == ([True], "", "changes only")


@pytest.mark.parametrize(("duration", "partial"), [("0.412", ""), ("250.412", "slow queries only")])
def test_a_log_of_slow_statements_is_partial(duration, partial):
    result = ingest(f"LOG:  duration: {duration} ms  statement: SELECT * FROM books\n")
    assert parse_flows(result.stdout).coverage[0].partial == partial


@pytest.mark.parametrize(
    "export",
    [
        'userid,query,calls,total_time\n10,"SELECT a, b FROM books",1200,3.5\n10,EXECUTE p,4,1\n',
        'Statements in March\n\nCalls;Query\n1.200;"SELECT a, b FROM books"\n;\n',
        "query\tcalls\nPREPARE p AS SELECT * FROM books\t1200\nDELETE FROM loans\t0\n",
    ],
)
def test_pg_stat_statements_exports(export):
    assert counts(ingest(export)) == {"read db:books": 1200}


def test_a_half_written_line_does_not_spoil_the_next():
    quoted = postgres_lines("DELETE FROM forged").strip()
    log = postgres_lines("SELECT * FROM books")[:-3] + postgres_lines("DELETE FROM loans")
    result = ingest(log + postgres_lines(f"DELETE FROM loans WHERE note = '{quoted}' AND id = 1").rstrip())
    assert counts(result) == {"write db:loans": 2}
    assert "1 skipped" in result.stderr


@pytest.mark.parametrize("separator", [b";", b"\t", b", "])
def test_csvlog_saved_by_a_spreadsheet(separator):
    log, expected = SAMPLES["postgres-csv"]
    assert counts(ingest(log.replace(b"(7, ", b"(").replace(b",", separator))) == expected


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"log_statement": "mod", "auto_explain.log_format": "json"},
        {"log_statement": "all", "auto_explain.log_format": "yaml"},
        {"log_min_duration_statement": 0, "auto_explain.log_format": "xml"},
    ],
)
def test_auto_explain_on_a_real_server(tmp_path, settings):
    settings = settings | {"shared_preload_libraries": "auto_explain", "auto_explain.log_min_duration": 0}
    with postgres_server(tmp_path, **settings) as dsn, psycopg.connect(dsn, autocommit=True) as connection:
        connection.execute("CREATE TABLE books (id int, note text); CREATE TABLE loans (id int)")
        for number in range(3):
            connection.execute('SELECT *\nFROM "books" WHERE id < %s AND note = %s', (number, SECRET))
            connection.execute("SELECT * FROM books")
            connection.execute("INSERT INTO loans VALUES (%s)", (number,))
        connection.execute("PREPARE p AS DELETE FROM loans")
        connection.execute("EXECUTE p")
    result = ingest((tmp_path / "postgres.log").read_bytes())
    assert counts(result) == {"read db:books": 6, "write db:loans": 4}
    assert "0 skipped" in result.stderr


def audit(number, sql, part=1, kind="SESSION"):
    return f'AUDIT: {kind},{number},{part},READ,SELECT,,,"{sql}",{SECRET}'


@pytest.mark.parametrize(
    ("messages", "reads"),
    [
        ([audit(1, "SELECT a,\n\tb FROM books"), audit(2, "SELECT a,\n\tb FROM books")], 2),
        ([audit(1, "SELECT * FROM books", kind="OBJECT"), audit(1, "SELECT * FROM books")], 1),
        (["statement: SELECT * FROM books;", audit(1, "SELECT * FROM books"), audit(2, "SELECT * FROM books")], 2),
        (
            [
                audit(1, "TABLE books"),
                "duration: 0.1 ms  bind p: TABLE books",
                "duration: 0.1 ms  execute p: TABLE books",
            ],
            1,
        ),
        (["statement: TABLE books; SELECT 1 FROM books", audit(1, "TABLE books"), audit(2, "SELECT 1 FROM books")], 2),
        (["statement: SELECT f() FROM books", audit(1, "TABLE books", 2), audit(1, "SELECT f() FROM books")], 2),
        (
            [audit(1, "DECLARE c CURSOR FOR SELECT FROM books"), audit(1, "DECLARE c CURSOR FOR SELECT FROM books", 2)],
            1,
        ),
        ([audit(number, "SELECT ';' FROM books; SELECT 2") for number in (1, 2, 3, 4)], 2),
    ],
)
def test_pgaudit_counts_an_execution_once(messages, reads):
    assert counts(ingest("".join(f"[41] LOG:  {each}\n" for each in messages))) == {"read db:books": reads}


def test_a_log_of_audited_objects_only_confirms():
    result = ingest(f"[41] LOG:  {audit(1, 'SELECT * FROM books', kind='OBJECT')}\n")
    assert [each.partial for each in parse_flows(result.stdout).coverage] == ["audited objects only"]
