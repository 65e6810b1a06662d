import json

import pytest

from tests.logs.samples import SECRET, counts, ingest, json_lines, span, traces


@pytest.mark.parametrize(
    ("attributes", "kind", "expected"),
    [
        ({"db.system.name": "mysql", "db.query.text": 'DELETE FROM loans WHERE a = "secret"'}, 3, "write db:loans"),
        ({"db.system": "postgresql", "db.operation": "SELECT", "db.sql.table": "Books"}, 3, "read db:books"),
        ({"db.system": "redis", "db.statement": "GET ?\nDEL book:17"}, 3, "read redis:?, write redis:book:*"),
        ({"db.system": "mongodb", "db.statement": "find {secret}", "db.mongodb.collection": "a"}, 3, "read mongo:a"),
        ({"db.system": "elasticsearch", "db.operation": "index", "db.collection.name": "a"}, 3, "write es:a"),
        ({"messaging.system": "kafka", "messaging.destination.name": "holds"}, 4, "write kafka:holds"),
        ({"messaging.system": "pulsar", "messaging.destination": "persistent://a/b/holds"}, 5, "read pulsar:holds"),
        ({"messaging.system": "rabbitmq", "messaging.rabbitmq.routing_key": "holds"}, 4, "write amqp:holds"),
        ({"messaging.system": "kafka", "messaging.operation.type": "settle"}, 5, ""),
        ({"celery.task_name": "desk.remind", "celery.action": "run"}, 5, "read task:desk.remind"),
        ({"rpc.system": "aws-api", "rpc.service": "S3", "rpc.method": "PutObject"}, 3, "write s3:?"),
        ({"rpc.system": "aws-api", "rpc.method": "S3/GetObject", "aws.s3.bucket": "scans"}, 3, "read s3:scans"),
        ({"rpc.system": "aws-api", "rpc.service": "SQS", "rpc.method": "DeleteMessage"}, 3, ""),
        ({"http.method": "GET", "http.url": f"https://a.example/b/1?{SECRET}"}, 3, "read http:a.example/b/*"),
        (
            {"http.request.method": "PUT", "url.full": "http://u:secret@a.example/b"},
            "SPAN_KIND_CLIENT",
            "write http:a.example/b",
        ),
        ({"http.request.method": "GET", "url.path": "/served"}, 2, ""),
    ],
)
def test_spans(attributes, kind, expected):
    assert ", ".join(sorted(counts(ingest(json.dumps(traces(span(attributes, kind)), indent=1))))) == expected


def test_code_attributes_name_the_caller():
    code = {"code.file.path": "desk/loans.py", "code.line.number": "12", "code.function.name": "close"}
    [row] = ingest(json_lines(traces(span({"db.statement": "DELETE FROM loans"} | code)))).rows
    assert row[:3] == ["app:desk", "desk/loans.py:12 (DELETE)", "db:loans"]
    assert row[4].startswith("count: 1, median time: 2 ms, first: 2026-03-01T10:00:00Z")
    assert row[4].endswith("function: close")


def test_one_access_with_several_spans_counts_once():
    query, topic = {"db.statement": "DELETE FROM loans"}, {"messaging.system": "kafka", "messaging.destination": "a"}
    spans = [span(query, spanId="2", parentSpanId="1"), span(query, spanId="1")]
    spans += [span(topic | {"messaging.operation": step}, 5) for step in ("receive", "process")]
    spans += [span(query, status={"code": code, "message": SECRET}) for code in (2, "STATUS_CODE_ERROR")]
    assert counts(ingest(json_lines(traces(*spans)))) == {"write db:loans": 1, "read kafka:a": 1}
