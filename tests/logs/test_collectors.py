"""Logs as less usual collectors, settings and copies leave them."""

import gzip
import io
import json
import tarfile

import pytest

from analyzer.flows.tsv import parse_flows
from tests.helpers import dfg
from tests.logs.envelopes import ENVELOPES, MILLISECONDS, TIME
from tests.logs.samples import SQL, TEXT_SAMPLES, access_line, counts, ingest, json_lines, postgres_lines, router_line
from tests.logs.test_envelopes import lines_of

LOG = postgres_lines("SELECT *\nFROM books", "DELETE FROM loans")
MESSAGES = [postgres_lines(each).rstrip() for each in ("SELECT *\nFROM books", "DELETE FROM loans")]
EVENTS = [{"id": "1", "timestamp": MILLISECONDS, "message": each} for each in MESSAGES]
BATCH = dict.fromkeys(["messageType", "owner", "policyLevel", "accountId", "logGroup", "logStream", "filters"], "a")
PLANS = [
    f"LOG:  duration: 1.0 ms  plan:\n\tQuery Text: {each}\n\tResult  (cost=0.00..0.01)\n"
    for each in ("TABLE books", "DELETE FROM loans")
]
AUDITS = (
    "{0}:  AUDIT: SESSION,1,1,READ,SELECT,TABLE,public.books,{1}\n"
    "{0}:  AUDIT: SESSION,2,1,WRITE,DELETE,TABLE,public.loans,{2}\n"
)
MYSQL = f"{TIME}.1Z\t   12 Query\tSELECT *\nFROM books\n{TIME}.2Z\t   12 Query\tDELETE FROM loans\n"
CHUNK = {"auditType": "SESSION", "auditClass": "WRITE", "statementId": 1, "substatementId": 1, "chunkCount": 2}
UNSAID = "<previously logged>,<previously logged>"


def each_line(prefix, log):
    return "".join(f"{prefix}{line}\n" for line in lines_of(log))


def tarred(files):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return stream.getvalue()


LOGS = {
    "tabs turned into spaces": LOG.expandtabs(4),
    "plans with spaces": "".join(PLANS).expandtabs(8),
    "MySQL with spaces": MYSQL.expandtabs(8),
    "a prefix with bars": LOG.replace("2026-", "desk | 2026-"),
    "plans as notices": "".join(PLANS).replace("LOG", "NOTICE"),
    "audit as warnings": AUDITS.format("WARNING", "TABLE books,<none>", "DELETE FROM loans,<none>"),
    "audit without statements": AUDITS.format("LOG", UNSAID, UNSAID),
    "audit with each statement once": AUDITS.format("LOG", "DELETE FROM loans USING books,<none>", UNSAID).replace(
        ",2,", ",1,"
    ),
    "packed twice": gzip.compress(gzip.compress(json.dumps(BATCH | {"logEvents": EVENTS}).encode())),
    "a tar archive": tarred({"a/one": MYSQL.replace("loans", ""), "a/.index": "x", "two": MESSAGES[1] + "\n"}),
    "messages alone": json.dumps(MESSAGES, indent=4),
    "Insights with the group": "@timestamp,@message,@log\n" + "".join(f'{TIME},"{each}",1:db\n' for each in MESSAGES),
    "rows that end in a return": "@timestamp,@message\r" + "".join(f'{TIME},"{each}"\r' for each in MESSAGES),
    "a header in words": "Log Name,Text Payload,Timestamp\n" + "".join(f'a,"{each}",{TIME}\n' for each in MESSAGES),
    "a journal export from Windows": "".join(
        f"__CURSOR=s\r\n_PID=7\r\nMESSAGE={each}\r\n\r\n" for each in lines_of(LOG)
    ),
    "a console's columns": "a[0].b,textPayload,timestamp\n" + "".join(f',"{each}",{TIME}\n' for each in MESSAGES),
    "tail on a whole second": f"{TIME}+00:00 db.0 " + MYSQL.replace(f"\n{TIME}", f"\n{TIME}+00:00 db.0 {TIME}"),
    "Filebeat": json_lines(*({"@timestamp": TIME, "message": each, "log": {"offset": 1}} for each in lines_of(LOG))),
    "Loki": json_lines(*({"labels": {"app": "db"}, "line": each} for each in lines_of(LOG))),
    "Azure": json_lines({"records": [{"time": TIME, "properties": {"message": each}} for each in MESSAGES]}),
    "RDS": json.dumps({"LogFileData": LOG, "Marker": "1:2"}, indent=4),
    "Fluentd": each_line(f"{TIME}Z\tdocker.db\t", json_lines(*({"log": each} for each in lines_of(MYSQL)))),
    "compose up": "[+] Running 1/1\n ✔ Container a-db-1  Created  0.1s\n" + each_line("\x1b[2K\rdb-1  | ", MYSQL),
    "spaces run together": LOG.replace(":  ", ": ").replace("ms  ", "ms ").replace("\t", ""),
    "fly": each_line(f"{TIME}Z app[e286564] ams [info]", LOG),
    "logcli": each_line(f'{TIME}Z {{app="db", pod="db-0"}} ', LOG),
    "Splunk": json_lines(*({"result": {"_raw": each, "_time": TIME}} for each in MESSAGES)),
    "hits": json.dumps({"hits": {"hits": [{"_id": "1", "_source": {"message": each}} for each in MESSAGES]}}),
    "hits of Docker's lines": json_lines(*({"_source": {"log": each + "\n"}} for each in lines_of(LOG))),
    "OTLP logs": json.dumps(
        {"resourceLogs": [{"scopeLogs": [{"logRecords": [{"body": {"stringValue": each}} for each in MESSAGES]}]}]}
    ),
    "Azure with no prefix": json_lines(
        *({"properties": {"errorLevel": "LOG", "message": each.partition("LOG:  ")[2]}} for each in MESSAGES)
    ),
    "Cloud SQL's audit in chunks": json_lines(
        *(
            {"insertId": "a", "protoPayload": {"request": CHUNK | {"chunkIndex": index, "statement": text}}}
            for index, text in ((1, 'DELETE FROM "loans" USI'), (2, "NG\nbooks"))
        )
    ),
    "podman": each_line("[db] | ", MYSQL),
    "frames": "".join(f"{len(each)} {each}" for each in lines_of(each_line(f"<134>1 {TIME}Z a b 7 - - ", MYSQL))),
    "journalctl json-seq": each_line(
        "\x1e", ENVELOPES["journalctl json"]([("db", each) for each in lines_of(LOG)], None)
    ),
    "journalctl verbose": "".join(
        "Sun 2026-03-01 10:00:00.000001 UTC [s=1a;i=2]\n    _PID=7\n    MESSAGE="
        + each.replace("\n", "\n" + " " * 12)
        + "\n"
        for each in MESSAGES
    ),
}


@pytest.mark.parametrize("name", LOGS)
def test_both_statements_count_once(name):
    result = ingest(LOGS[name])
    assert counts(result) == SQL
    assert "warning" not in result.stderr


@pytest.mark.parametrize(
    "prefix",
    [
        "Mar  1 10:00:00 web1 ",
        "Mar  1 10:00:00 web1 shop-access ",
        "Mar  1 10:00:00 d.01-ab app[web.1] ",
        "Mar  1 2026 10:00:00 web1 shop[8]: ",
        "Sun Mar  1 10:00:00 2026 daemon.info shop[8]: ",
        "Mar  1 10:00:00 <local7.info> web1 shop: ",
        "Mar  1 10:00:00 web1 shop[8]: [ID 748848 local0.info] ",
        "märz 01 10:00:00 web1 shop[8]: ",
        "[  123.456789 <    0.000123 >] web1 shop[8]: ",
    ],
)
def test_other_syslog_daemons(prefix):
    assert counts(ingest(prefix + access_line("GET /cart"))) == {"read http:*/cart": 1}
    assert counts(ingest(each_line(prefix, MYSQL))) == SQL


def test_the_start_of_an_unknown_prefix_is_no_host():
    assert counts(ingest(f"Sun, 1 Mar 10:00:00 web1 {access_line('GET /cart')}".replace(",", "", 1))) == {
        "read http:*/cart": 1
    }


def test_a_repeated_message_counts_each_time():
    line = access_line("GET /cart").rstrip()
    log = each_line("Mar  1 10:00:00 web1 nginx: ", f"{line}\nmessage repeated 2 times: [ {line}]\n")
    assert counts(ingest(log)) == {"read http:*/cart": 3}


@pytest.mark.parametrize("name", ["postgres-csv", "postgres-json"])
def test_a_container_that_starts_plain_and_goes_on_in_another_format(name):
    start = "LOG:  redirecting log output to logging collector process\nHINT:  Future log output will appear in x.\n"
    log, expected = TEXT_SAMPLES[name]
    assert counts(ingest(each_line("db-1  | ", start) + each_line("db-1  | ", log))) == expected


def test_an_operators_own_lines_may_come_first():
    record = {"error_severity": "LOG", "message": "statement: DELETE FROM loans"}
    log = json_lines(*[{"msg": "Starting"}] * 40, {"logging_pod": "db-1", "record": record})
    assert counts(ingest(log)) == {"write db:loans": 1}


def test_an_applications_sql_keeps_its_documents_from_being_an_envelope():
    log = json_lines(*[{"message": access_line("GET /cart")}] * 3, {"message": "DELETE FROM loans WHERE id = 1"})
    assert counts(ingest(log)) == {"write db:loans": 1}


def test_a_routers_line_may_lack_its_time_or_name_a_socket():
    line = router_line("GET", "/cart")
    result = ingest(line.replace("service=18ms ", "") + f"sock=client {line}")
    assert counts(result) == {"read http:api.example.org/cart": 2}


def test_audit_without_statements_only_confirms():
    assert all(each.partial for each in parse_flows(ingest(LOGS["audit without statements"]).stdout).coverage)


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("2026-03-01 10:00:00 UTC [7] LOG:  checkpoint starting: time\n", "set log_min_duration_statement = 0"),
        ("20260301 10:00:00,db1,desk,10.0.0.3,8,1,QUERY,library,'SELECT 1',0\n", "audit log"),
        ("2026-03-01 10:00:00.000 UTC [1] LOG stats: 1 xacts/s\n", "PgBouncer"),
        (tarred({"a": LOG * 900})[:-90], "cut short"),
    ],
    ids=["no statement", "audit", "pooler", "tar"],
)
def test_what_cannot_be_read_is_named(log, cause):
    result = dfg("ingest", "-", stdin=log)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_a_caller_with_control_characters_can_be_read_back():
    result = ingest(json_lines({"sql": "DELETE FROM loans", "app": "a\t|\tb"}))
    assert [scope.owner for scope in parse_flows(result.stdout).coverage[0].covers] == ["app:a | b"]


def test_chunks_are_joined_in_the_order_of_their_numbers():
    chunks = "[7-1] LOG:  statement: DELETE\n[7-3] \tUSING books\n[7-2] \tFROM loans\n[6-2] \t, lost\n"
    result = ingest(each_line(f"{TIME}+00:00 app[postgres.8]: [postgresql-teal-1] ", chunks))
    assert counts(result) == SQL
    assert "input:4: skipped 1: the start of the message is missing" in result.stderr


def test_non_breaking_spaces_are_spaces():
    assert ingest(LOG.replace(" ", "\xa0")).rows == ingest(LOG).rows


@pytest.mark.parametrize(
    ("start", "step", "partial"),
    [("", 1, ""), ("", 3, "lines were filtered out"), ("old/postgresql.log.1:", 1, "lines were filtered out")],
)
def test_a_log_whose_lines_were_picked_only_confirms(start, step, partial):
    lines = (
        f"{start}2026-03-01 10:00:00 UTC [{process}]: [{number}-1] user=desk LOG:  statement: SELECT id FROM loans\n"
        for number in range(1, 40, step)
        for process in (71, 72)
    )
    assert [each.partial for each in parse_flows(ingest("".join(lines)).stdout).coverage] == [partial]


@pytest.mark.parametrize(
    "fields", [{"request": "GET /cart HTTP/1.1"}, {"request_method": "GET", "request_uri": "/cart"}]
)
def test_nginx_as_json(fields):
    assert counts(ingest(json_lines(fields | {"status": 200}))) == {"read http:*/cart": 1}


@pytest.mark.parametrize("prefix", ["app=desk,pid=4 ", "time=2026-03-01 10:00:00 UTC app=desk "])
def test_a_prefix_of_settings_is_not_dockers(prefix):
    assert ingest(f"{prefix}LOG:  statement: DELETE FROM loans\n").rows[0][0] == "app:desk"


def test_a_development_servers_log():
    [row] = ingest('172.18.0.1 - - [01/Mar/2026 10:00:00] "GET /cart HTTP/1.1" 200 -\n').rows
    assert row[0] == "http:*/cart"
    assert "first: 2026-03-01T10:00:00Z" in row[4]
