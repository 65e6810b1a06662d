import json
import random
from collections import Counter

import pytest

from analyzer.flows.tsv import parse_flows
from analyzer.logs import pieces, reading
from tests.helpers import dfg
from tests.logs.envelopes import ENVELOPES, ONE_SOURCE, TIME, interleaved
from tests.logs.samples import SQL, TEXT_SAMPLES, access_line, callers, counts, ingest, json_lines, postgres_lines
from tests.logs.test_command import damage


def lines_of(log):
    return (log if isinstance(log, str) else log.decode()).split("\n")[:-1]


def flows(result):
    return sorted((row[0], row[1], row[2], row[4].split(",")[0]) for row in result.rows)


@pytest.mark.parametrize("envelope", ENVELOPES | ONE_SOURCE)
def test_each_format_gives_the_same_flows_in_each_envelope(envelope):
    chance = random.Random(envelope)
    for name, (log, _) in TEXT_SAMPLES.items():
        wrapped = (ENVELOPES | ONE_SOURCE)[envelope]([("db", line) for line in lines_of(log)], chance)
        result = ingest(wrapped, "--app", "desk")
        assert flows(result) == flows(ingest(log, "--app", "desk")), name
        assert f"{name} in " in result.stderr
        assert "0 skipped" in result.stderr, name


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_sources_are_read_apart(envelope, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 500)
    monkeypatch.setattr(reading, "_BATCH_BYTES", 700)
    chance = random.Random(envelope)
    names = ["postgres", "postgres", "mysql-general", "mysql-slow", "access", "redis-monitor", "postgres-csv"]
    sources = {f"s{number}x": lines_of(TEXT_SAMPLES[name][0] * 9) for number, name in enumerate(names)}
    sources["chatty"] = ["Starting up", "  ready: SELECT * FROM secret"] * 5
    result = ingest(ENVELOPES[envelope](interleaved(sources, chance), chance))
    assert counts(result) == sum((Counter(TEXT_SAMPLES[name][1]) for name in names * 9), Counter())
    assert "passed over lines of no known format from chatty" in result.stderr
    assert "warning" not in result.stderr


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_the_envelope_gives_the_time_and_the_caller_that_a_line_lacks(envelope):
    undated = ("Compose 1", "Compose 2", "kubectl", "stern", "stern with namespaces", "stern json", "awslogs")
    time = None if envelope in undated else "03-01 10:00"
    result = ingest(ENVELOPES[envelope]([("ledger", "LOG:  statement: DELETE FROM loans")], random.Random(0)))
    [coverage] = parse_flows(result.stdout).coverage
    assert (coverage.first and f"{coverage.first:%m-%d %H:%M}") == time
    assert callers(result) == {"app:ledger"}


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_damage_never_gives_a_traceback(envelope):
    chance = random.Random(envelope)
    log = ENVELOPES[envelope]([("db", line) for line in lines_of(TEXT_SAMPLES["postgres"][0])], chance)
    for _ in range(25):
        damaged = damage(log if isinstance(log, bytes) else log.encode(), chance)
        assert dfg("ingest", "-", stdin=damaged).exit_code in (0, 2)


@pytest.mark.parametrize(
    "start",
    ["Mar  1 10:00:00 db postgres[{}]: ", TIME + "+00:00 app[postgres.{}]: [TEAL] ", "<134>1 - db postgres {} - - "],
)
def test_the_chunks_of_two_backends_are_joined(start):
    chunks = [
        (71, f"[5-1] LOG:  statement: SELECT '{'x' * 860}' FROM bo"),
        (72, "[9-1] LOG:  statement: DELETE -- all"),
        (71, "[5-2] oks"),
        (72, "[9-2] #011FROM loans"),
        (71, "[5-3]  JOIN shelves ON true"),
        (72, "[10-1] ERROR:  deadlock detected"),
        (71, "[6-1] LOG:  statement: INSERT INTO loans VALUES (1)"),
        (72, "[10-2] STATEMENT:  DELETE -- all"),
        (72, "[10-3] #011FROM loans"),
    ]
    result = ingest("".join(f"{start.format(process)}{text}\n" for process, text in chunks))
    assert counts(result) == SQL | {"read db:shelves": 1}
    assert "1 failed, 0 skipped" in result.stderr


def test_herokus_own_prefix_names_the_application():
    prefix = ' sql_error_code = 00000 time_ms = "2026-03-01 10:00:00.1 UTC" pid="7" user="u9" application_name="desk" '
    log = f"{TIME}+00:00 app[postgres.12]: [DATABASE] [5-1] {prefix}LOG:  statement: DELETE FROM loans\n"
    assert callers(ingest(log)) == {"app:desk"}


@pytest.mark.parametrize(
    "log",
    [
        json_lines({"textPayload": "LOG:  statement: SELECT *\nFROM books"}),
        f"{TIME}.000Z LOG:  statement: SELECT *\n\tFROM books\n",
        f"Mar 01 10:00:00 db pg[7]: LOG:  statement: SELECT *\n{' ' * 34}FROM books\n",
        "Mar  1 10:00:00 db postgres[7]: [4] LOG:  statement: SELECT *#012#011FROM books\n",
        "EVENTS\t1772359200000\tLOG:  statement: SELECT *\n\tFROM books\t1772359200000\n",
        json_lines({"textPayload": f"{TIME}.1Z\tdesk[desk] @  [10.0.0.1] 14 1709 Query\tSELECT *\nFROM books"}),
        f"{TIME}.000Z # Time: {TIME}Z\n# User@Host: a[a] @ []\n# Query_time: 1.0\nSELECT *\nFROM books;\n",
    ],
)
def test_one_message_of_several_lines(log):
    result = ingest(log)
    assert counts(result) == {"read db:books": 1}
    assert "0 skipped" in result.stderr


def test_cloudnativepg():
    def line(**record):
        record |= {"log_time": "2026-03-01 10:00:00.120 UTC", "process_id": "41", "user_name": "desk"}
        return {"logger": "postgres", "logging_pod": "db-1", "record": {"error_severity": "LOG"} | record}

    audit = {
        "audit_type": "SESSION",
        "statement_id": "1",
        "substatement_id": "1",
        "statement": "SELECT a, b\nFROM books",
    }
    log = json_lines(
        {"msg": "Starting", "logging_pod": "db-1"},
        line(audit=audit),
        line(message="statement: DELETE FROM fines"),
        line(error_severity="ERROR", message="deadlock detected", query="DELETE FROM fines"),
        line(message="statement: DELETE FROM loans"),
    )
    for text in (log, ENVELOPES["kubectl with times"]([("postgres", each) for each in lines_of(log)], None)):
        result = ingest(text)
        assert (counts(result), callers(result)) == (SQL, {"app:desk"})
        assert "1 failed, 0 skipped" in result.stderr


def test_cloud_loggings_own_records():
    audit = {"auditClass": "READ", "auditType": "SESSION", "substatementId": 1, "statement": "SELECT * FROM books"}
    request = {"requestMethod": "POST", "requestUrl": "https://api.example.org/loans?secret", "status": 201}
    entries = [
        {"protoPayload": {"request": audit}},
        {"httpRequest": request},
        {"jsonPayload": {"sql": "DELETE FROM loans"}},
    ]
    result = ingest(json.dumps([{"insertId": "a", "timestamp": f"{TIME}Z"} | each for each in entries]))
    assert counts(result) == SQL | {"write http:api.example.org/loans": 1}


@pytest.mark.parametrize(
    ("first", "further", "ids", "later"),
    [
        ("SELECT * FROM books", "JOIN loans USING (id)", "abc", False),
        ("SELECT id,", "due FROM books, loans", "aaa", False),
        ("", "SELECT * FROM books, loans", "bac", False),
        ("SELECT id", "FROM books, loans", "aaa", True),
    ],
)
@pytest.mark.parametrize("direction", [1, -1])
def test_cloud_loggings_entries_of_one_time(first, further, ids, later, direction):
    start = "2026-03-01 10:00:00.000 UTC [7] desk@library LOG:  statement: "
    texts = [start + first, f"\t{further}", f"{start}SELECT * FROM fines"]
    entries = [
        {"insertId": id, "timestamp": "2026-03-01T10:00:00Z", "textPayload": text}
        for id, text in zip(ids, texts, strict=True)
    ]
    newest = [{"timestamp": "2026-03-01T10:00:01Z", "textPayload": f"{start}COMMIT"}] * later
    result = ingest(json.dumps(newest + entries[::direction]))
    assert counts(result) == {"read db:books": 1, "read db:loans": 1, "read db:fines": 1}


def test_a_message_after_a_time_is_no_syslog_tag():
    lines = ["PostgreSQL init: done", *lines_of(TEXT_SAMPLES["postgres"][0])]
    result = ingest("".join(f"{TIME}.123456789Z {line}\n" for line in lines))
    assert counts(result) == SQL
    assert "postgres in timestamp" in result.stderr


def test_a_month_is_no_host():
    assert counts(ingest(f"Dec 30 10:00:00 web1 nginx[8]: {access_line('GET /cart')}")) == {"read http:*/cart": 1}


def test_an_applications_own_document_is_no_envelope():
    event = {"timestamp": 1772359200000, "message": "DELETE FROM loans WHERE id = 1", "logStreamName": "a"}
    assert counts(ingest(json_lines(event))) == {"write db:loans": 1}


def test_a_warning_names_the_line_of_the_file():
    lines = [("web", "hello")] * 3 + [("db", each) for each in (*lines_of(postgres_lines("DELETE FROM loans")), "oops")]
    result = ingest(ENVELOPES["Compose 2"](lines, None) + "no prefix\n")
    assert "standard input:5: skipped 1: not a PostgreSQL" in result.stderr
    assert "standard input:6: skipped 1: not in the Compose envelope" in result.stderr
    assert parse_flows(result.stdout).coverage[0].partial


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("web-1  | Starting up\n", "inside its Compose envelope is no log format"),
        (f"db-1  | {TIME}.1Z 0 [System] [MY-010931] [Server] ready\n", "turn on general_log"),
        ("2026-03-01 10:00:00 CET [7] ANWEISUNG:  SELECT 1\n", "lc_messages"),
        (postgres_lines("DELETE FROM loans").encode("utf-16"), "UTF-16"),
        ("mysqld, Version: 8.0.36 (MySQL). started with:\nTcp port: 3306\n", "is the server set to log"),
        ("mysqld, Version: 8.0.36 (MySQL). started with:\nTcp port: 3306\n?? 5 Query\n", "not a MySQL log entry"),
        ('{"QueryExecutionIds": ["a"]}', "batch-get-query-execution"),
    ],
)
def test_a_log_with_no_record_is_an_error_that_names_the_cause(log, cause):
    result = dfg("ingest", "-", stdin=log)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
