import json

import pytest

from tests.logs.samples import SECRET, access_line, callers, counts, ingest, json_lines, s3_line, trail_record


@pytest.mark.parametrize(
    ("line", "edge"),
    [
        (access_line("GET /books"), "http:given.example/books -> app:kiosk"),
        ('::1 - desk [01/Mar/2026:10:00:00 -0700] "PUT / HTTP/1.0" 204 -\n', "app:desk -> http:given.example/"),
        (access_line("GET /books", start="a.example:443 10.0.0.1 - -"), "http:a.example/books -> app:kiosk"),
        (access_line("GET /books", start="client.example - -"), "http:given.example/books -> app:kiosk"),
        (access_line("HEAD http://u:secret@b.example:81/books", 304), "http:b.example/books -> app:kiosk"),
        (access_line("GET /", start=f"::1 - {SECRET}", agent="curl/8.1"), "http:given.example/ -> app:curl"),
        (access_line("GET /", agent=r"Mozilla/5.0 \"secret\""), "http:given.example/ -> app:browser"),
    ],
)
def test_access_formats(line, edge):
    assert ingest(line, "--host", "given.example").edges == {edge}


def test_only_requests_that_moved_data_count():
    log = "".join(access_line("GET /books", status) for status in (200, 206, 301, 304, 404, 500))
    assert counts(ingest(log + access_line("OPTIONS /books"))) == {"read http:*/books": 3}


def test_s3_access_log():
    names = "REST.COPY.OBJECT_GET WEBSITE.GET.OBJECT REST.GET.BUCKET REST.GET.ACL S3.EXPIRE.OBJECT BATCH.DELETE.OBJECT"
    log = "".join(map(s3_line, names.split())) + s3_line("REST.COPY.OBJECT", bucket="old")
    result = ingest(log + s3_line("REST.PUT.OBJECT", 403))
    assert counts(result) == {"read s3:scans": 3, "write s3:old": 1}
    assert callers(result) == {"app:desk"}


RECORDS = [
    trail_record("s3", "CopyObject", {"bucketName": "old", "x-amz-copy-source": "/scans/secret.pdf"}),
    trail_record("s3", "GetObject", {"bucketName": "locked"}, errorCode="AccessDenied"),
    trail_record("s3", "GetBucketAcl", {"bucketName": "locked"}),
    trail_record("sqs", "SendMessageBatch", {"queueUrl": "https://sqs.eu-west-1.amazonaws.com/1/holds.fifo"}),
    trail_record("sns", "Publish", {"phoneNumber": "secret"}),
    trail_record("kinesis", "GetRecords", None, resources=[{"ARN": "arn:aws:kinesis:eu-west-1:1:stream/visits"}]),
    trail_record(
        "dynamodb",
        "TransactWriteItems",
        {"requestItems": [{"operation": "ConditionCheck", "tableName": "Members"}, {"tableName": "Fines"}]},
    ),
]
TRAIL = dict.fromkeys(["read s3:scans", "write s3:old", "write sqs:holds.fifo", "read kinesis:visits"], 1)
TRAIL |= {"read dynamodb:Members": 1, "write dynamodb:Fines": 1}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps({"Records": RECORDS}, indent=2, sort_keys=True),
        json.dumps({"Records": RECORDS[:2]}) + json.dumps({"Records": RECORDS[2:]}),
        json.dumps({"Events": [{"CloudTrailEvent": json.dumps(record)} for record in RECORDS]}),
        json_lines(*({"detail": record} for record in RECORDS)),
    ],
)
def test_cloudtrail_however_it_is_wrapped(text):
    result = ingest(text)
    assert counts(result) == TRAIL
    assert "0 skipped" in result.stderr


def test_a_garbled_record_inside_a_long_line_costs_only_itself():
    result = ingest(json.dumps({"Records": RECORDS * 400}).replace('"GetBucketAcl"', "#", 1))
    assert counts(result) == dict.fromkeys(TRAIL, 400)
    assert "1 skipped" in result.stderr
