"""S3 server access logs and CloudTrail."""

import json
import re
from collections.abc import Iterator

from analyzer.logs.access import BRACKETED_TIME
from analyzer.logs.aws_calls import copied_bucket, data_call, short_name
from analyzer.logs.caller import app_of
from analyzer.logs.json_stream import Document, lookup, objects_at, read_documents, text_at
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Event, Recorder

S3_LINE = rf"\S+ ([\w.-]+) {BRACKETED_TIME} \S+ (\S+) \S+ ([A-Z0-9]+\.[A-Z_.0-9]+) "

_S3_LINE = re.compile(rf'{S3_LINE}\S+ (?:".{{0,8192}}?"|-) (\d{{3}}|-) \S+ \S+ \S+ (\d{{1,12}}|-) ')
_S3_OPERATIONS = {
    name: (operation, writes)
    for operation, writes, names in (
        ("GET", False, "GET.OBJECT GET.OBJECT_ATTRIBUTES POST.SELECT COPY.OBJECT_GET COPY.PART_GET"),
        ("HEAD", False, "HEAD.OBJECT"),
        ("LIST", False, "GET.BUCKET GET.BUCKETVERSIONS"),
        ("PUT", True, "PUT.OBJECT POST.OBJECT POST.UPLOADS PUT.PART POST.UPLOAD"),
        ("COPY", True, "COPY.OBJECT COPY.PART"),
        ("GET", False, "GET.OBJECT_TAGGING"),
        ("PUT", True, "PUT.OBJECT_TAGGING"),
        ("DELETE", True, "DELETE.OBJECT POST.MULTI_OBJECT_DELETE"),
    )
    for name in names.split()
}
_NAME_PARAMETERS = {
    "s3": ("bucketName",),
    "sqs": ("queueUrl",),
    "sns": ("topicArn", "targetArn"),
    "kinesis": ("streamName", "streamARN"),
    "dynamodb": ("tableName",),
}
_PARTIQL = frozenset({"ExecuteStatement", "BatchExecuteStatement", "ExecuteTransaction"})


def read_s3_log(source: LogFile, recorder: Recorder) -> None:
    recorder.partial = "only the buckets that are set to log"
    for number, line in source.lines():
        match = _S3_LINE.match(line)
        if not match:
            if not line.isspace():
                source.skip(number, "not an S3 access log line")
            continue
        recorder.records += 1
        bucket, time, requester, name, status, duration = match.groups()
        # The keys of a batch delete come as BATCH lines, beside the one line of its request.
        origin, _, action = name.partition(".")
        recorder.failed += status[0] in "45"
        if origin in ("REST", "WEBSITE") and action in _S3_OPERATIONS:
            event = Event(recorder.time(time), _principal(requester), failed=status[0] != "2" and status != "304")
            event.duration = None if duration == "-" else float(duration)
            operation, writes = _S3_OPERATIONS[action]
            recorder.add(event, operation, f"s3:{bucket}", writes)


def _principal(arn: str) -> str:
    """The role or user. A session's name differs every time, and is often a person's address."""
    kind, *names = arn.rpartition(":")[2].split("/")
    if not names:
        return app_of(kind) if "." in kind else ""
    return app_of(names[0] if kind == "assumed-role" else names[-1])


def read_cloudtrail(source: LogFile, recorder: Recorder) -> None:
    recorder.partial = "only the resources that the trail selects"
    for _, document in read_documents(source, lambda document: "eventSource" in _unwrap(document)):
        record = _unwrap(document)
        recorder.records += 1
        failed = text_at(record, "errorCode") not in ("", "NotModified")
        recorder.failed += failed
        identity = lookup(record, "userIdentity")
        app = _principal(text_at(identity, "arn")) or app_of(text_at(identity, "userName", "invokedBy"))
        event = Event(recorder.time(text_at(record, "eventTime")), app, failed=failed)
        for operation, resource, writes in dict.fromkeys(_accesses(record)):
            recorder.add(event, operation, resource, writes)


def _unwrap(document: Document) -> Document:
    """The record inside an EventBridge event or a `lookup-events` result."""
    inner = document.get("detail") or document.get("CloudTrailEvent")
    try:
        inner = json.loads(inner) if isinstance(inner, str) else inner
    except (ValueError, RecursionError):
        return document
    return inner if isinstance(inner, dict) else document


def _accesses(record: Document) -> Iterator[tuple[str, str, bool]]:
    service, name = text_at(record, "eventSource").partition(".")[0], text_at(record, "eventName")
    call = data_call(service, name) if service in _NAME_PARAMETERS else None
    if service == "dynamodb" and name in _PARTIQL:
        call = ("QUERY", False) if record.get("readOnly") else ("WRITE", True)
    # S3 logs each key of a DeleteObjects request again, as a child of it.
    if call is None or lookup(record, "additionalEventData.parentRequestID"):
        return
    parameters = record.get("requestParameters")
    if source := text_at(parameters, "x-amz-copy-source"):
        yield "GET", f"s3:{copied_bucket(source) or '?'}", False
    items = objects_at(parameters, "requestItems", "transactItems")
    for item in items:
        if table := text_at(item, "tableName"):
            only_checks = text_at(item, "operation") == "ConditionCheck"
            yield call[0], f"dynamodb:{short_name(table)}", call[1] and not only_checks
    if not any(text_at(item, "tableName") for item in items):
        for reference in _references(record, service):
            yield call[0], f"{service}:{short_name(reference) or '?'}", call[1]


def _references(record: Document, service: str) -> list[str]:
    named = text_at(record.get("requestParameters"), *_NAME_PARAMETERS[service])
    arns = [text_at(resource, "ARN") for resource in objects_at(record, "resources")]
    references = [named] if named else [arn for arn in arns if f":{service}:" in arn]
    if service == "sns":
        # A message sent straight to a phone or a device passes through no topic.
        return [arn for arn in references if ":endpoint/" not in arn]
    return references or [""]
