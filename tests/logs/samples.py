"""One small log in each format, and the helpers that write and read them."""

import io
import json
from collections import Counter

import dpkt

from tests.helpers import dfg

SECRET = "ada.secret@example.org"
_WORDS = "apple river garden window paper table music travel history science poetry drama crime comedy nature art"
MANY_WORDS = [f"{one}-{other}" for one in _WORDS.split() for other in _WORDS.split()]


def ingest(log, *options):
    result = dfg("ingest", "-", *options, stdin=log)
    assert result.exit_code == 0, result.stderr
    assert "secret" not in (result.stdout + result.stderr).lower()
    return result


def counts(result):
    """`{"read db:orders": 2}`"""
    found = Counter()
    for source, _, target, _, metadata in result.rows:
        access = f"write {target}" if source.startswith("app:") else f"read {source}"
        found[access] += int(metadata.split(",")[0].removeprefix("count: "))
    return dict(found)


def callers(result):
    return {node for row in result.rows for node in (row[0], row[2]) if node.startswith("app:")}


def json_lines(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents)


def postgres_lines(*statements):
    lines = (statement.replace("\n", "\n\t") for statement in statements)
    return "".join(f"2026-03-01 10:00:00.123 UTC [41] desk@library LOG:  statement: {line}\n" for line in lines)


def access_line(request, status=200, start="10.0.0.1 - -", agent="kiosk/2.0"):
    return f'{start} [01/Mar/2026:10:00:00 +0100] "{request} HTTP/1.1" {status} 12 "-" "{agent}"\n'


def elb_line(request, status=200):
    return (
        f"https 2026-03-01T10:00:00.186641Z app/front/50dc 192.0.2.1:2817 10.0.0.1:80 0.001 0.048 0.000 {status} "
        f'{status} 0 57 "{request} HTTP/1.1" "kiosk/2.0" ECDHE TLSv1.2 - "Root=1-58" "api.example.org" "-"\n'
    )


def router_line(method, path):
    return (
        f'at=info method={method} path="{path}" host=api.example.org request_id=8601b555 fwd="192.0.2.1" dyno=web.1 '
        "connect=1ms service=18ms status=200 bytes=13 protocol=https\n"
    )


def s3_line(operation, status=200, bucket="scans"):
    return (
        f"79a5 {bucket} [01/Mar/2026:10:00:00 +0000] 192.0.2.3 arn:aws:sts::1:assumed-role/desk/{SECRET} 3E57 "
        f'{operation} secret.pdf "GET /secret.pdf?x="y" HTTP/1.1" {status} - 113 - 7 - "-" "Boto3" -\n'
    )


def trail_record(service, name, parameters, **more):
    return {
        "eventTime": "2026-03-01T10:00:00Z",
        "userIdentity": {"arn": f"arn:aws:sts::1:assumed-role/desk/{SECRET}"},
        "eventSource": f"{service}.amazonaws.com",
        "eventName": name,
        "requestParameters": parameters,
    } | more


def span(attributes, kind=3, **more):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": "1772359200000000000", "endTimeUnixNano": "1772359200002000000"}
    return {"name": "span", "kind": kind, "attributes": pairs} | times | more


def traces(*spans):
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "desk"}}]}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}


def run_event(state, inputs=(), outputs=(), run="0195", time="2026-03-01T10:00:00Z"):
    inputs, outputs = ([{"namespace": each[0], "name": each[1]} for each in side] for side in (inputs, outputs))
    job = {"namespace": "airflow", "name": "nightly.load"}
    event = {"eventType": state, "eventTime": time, "run": {"runId": run}, "job": job}
    return event | {"inputs": inputs, "outputs": outputs, "producer": "https://example.org/scheduler"}


def monitor_lines(*commands):
    def quoted(word):
        data = word if isinstance(word, bytes) else word.encode()
        return '"' + "".join(chr(b) if 32 <= b < 127 and b not in b'"\\' else f"\\x{b:02x}" for b in data) + '"'

    return "".join(f"1772359200.000001 [0 10.0.0.7:5000] {' '.join(map(quoted, words))}\n" for words in commands)


def resp(*words):
    return f"*{len(words)}\r\n".encode() + b"".join(f"${len(word)}\r\n{word}\r\n".encode() for word in words)


def conversation(*turns, port=6379, size=1400, start=2**32 - 20):
    """The TCP segments of a connection whose client and server speak in turn."""
    ports, sent = (50000, port), [start + 1, 7001]
    segments = [dpkt.tcp.TCP(sport=50000, dport=port, seq=start, flags=dpkt.tcp.TH_SYN)]
    for turn, data in enumerate(turns):
        side = turn % 2
        for offset in range(0, len(data), size):
            segment = dpkt.tcp.TCP(sport=ports[side], dport=ports[1 - side], flags=dpkt.tcp.TH_ACK)
            segment.seq, segment.ack, segment.data = sent[side] % 2**32, sent[1 - side] % 2**32, data[offset:][:size]
            sent[side] += len(segment.data)
            segments.append(segment)
    return segments


def capture(segments, link=1, ipv6=False, writer=dpkt.pcap.Writer):
    ether_type = b"\x86\xdd" if ipv6 else b"\x08\x00"
    header = {1: bytes(12) + ether_type, 0: b"\2\0\0\0", 101: b"", 113: bytes(14) + ether_type}
    header[276] = ether_type + bytes(18)
    file = io.BytesIO()
    packets = writer(file, linktype=link)
    for segment in segments:
        data = bytes(segment)
        ip = dpkt.ip.IP(src=bytes(4), dst=bytes(4), p=6, data=data)
        ip = dpkt.ip6.IP6(src=bytes(16), dst=bytes(16), nxt=6, plen=len(data), data=data) if ipv6 else ip
        packets.writepkt(header.get(link, b"") + bytes(ip), 1772359200.5)
    return file.getvalue()


READ = f"SELECT * FROM books\nWHERE owner = '{SECRET}'"
WRITE = f"INSERT INTO loans VALUES (7, '{SECRET}')"
SQL = {"read db:books": 1, "write db:loans": 1}
KEYS = {"read redis:book:*": 1, "write redis:loans": 1}
OBJECTS = {"read s3:scans": 1, "write s3:scans": 1}

_CSV = '2026-03-01 10:00:00.1 UTC,"desk","library",41,"[local]",69a40e20.29,1,"idle",,3/1,0,LOG,00000,"{}",,,,,,,,,""\n'
_SLOW = (
    "# Time: 2026-03-01T10:00:00.123456Z\n# User@Host: desk[desk] @ localhost []  Id:     8\n"
    "# Query_time: 0.250000  Lock_time: 0.000001 Rows_sent: 1  Rows_examined: 1\nSET timestamp=1772359200;\n{};\n"
)
_TEXTS = {
    "postgres": (postgres_lines(READ, WRITE), SQL),
    "postgres-csv": ("".join(_CSV.format(f"statement: {sql}") for sql in (READ, WRITE)), SQL),
    "postgres-json": (
        json_lines(*({"pid": 41, "error_severity": "LOG", "message": f"statement: {sql}"} for sql in (READ, WRITE))),
        SQL,
    ),
    "pg-stat-statements": (f'query,calls\n"{READ}",1\n"{WRITE}",1\n', SQL),
    "mysql-general": ("".join(f"2026-03-01T10:00:00.123456Z\t    8 Query\t{sql}\n" for sql in (READ, WRITE)), SQL),
    "mysql-slow": (_SLOW.format(READ) + _SLOW.format(WRITE), SQL),
    "elk": (json_lines(*({"_source": {"db": {"statement": sql}}} for sql in (READ, WRITE))), SQL),
    "otlp": (json_lines(*(traces(span({"db.statement": sql})) for sql in (READ, WRITE))), SQL),
    "snowflake": (f'QUERY_TEXT,USER_NAME\n"{READ}",DESK\n"{WRITE}",DESK\n', SQL),
    "bigquery": (json_lines(*({"statement_type": sql[:6], "query": sql} for sql in (READ, WRITE))), SQL),
    "athena": (json_lines(*({"QueryExecutionId": "a", "Query": sql} for sql in (READ, WRITE))), SQL),
    "openlineage": (json_lines(run_event("COMPLETE", [("db", "books")], [("db", "loans")])), SQL),
    "redis-monitor": (monitor_lines(["GET", "book:17"], ["LPUSH", "loans", SECRET]), KEYS),
    "access": (
        access_line(f"GET /books/17?q={SECRET}") + access_line("POST /loans"),
        {"read http:*/books/*": 1, "write http:*/loans": 1},
    ),
    "elb": (
        elb_line(f"GET https://api.example.org:443/books/17?q={SECRET}")
        + elb_line("POST https://api.example.org:443/loans"),
        {"read http:api.example.org/books/*": 1, "write http:api.example.org/loans": 1},
    ),
    "heroku-router": (
        router_line("GET", f"/books/17?q={SECRET}") + router_line("POST", "/loans"),
        {"read http:api.example.org/books/*": 1, "write http:api.example.org/loans": 1},
    ),
    "s3-access": (s3_line("REST.GET.OBJECT") + s3_line("REST.PUT.OBJECT"), OBJECTS),
    "cloudtrail": (
        json_lines(
            {"Records": [trail_record("s3", f"{verb}Object", {"bucketName": "scans"}) for verb in ("Get", "Put")]}
        ),
        OBJECTS,
    ),
}
TEXT_SAMPLES = {name: (text.encode(), expected) for name, (text, expected) in _TEXTS.items()}
SAMPLES = TEXT_SAMPLES | {
    "redis-pcap": (
        capture(conversation(resp("GET", "book:17"), b"$-1\r\n", resp("LPUSH", "loans", SECRET), b":1\r\n")),
        KEYS,
    )
}
