"""The envelopes that put each message in a document: Docker's, the journal's, CloudWatch's and others."""

import base64
import csv
import gzip
import io
import json
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from analyzer import limits
from analyzer.logs.envelopes.line import Line
from analyzer.logs.envelopes.prefixes import service_of_stream
from analyzer.logs.json_stream import Document, lookup, objects_at, text_at

PACKED = "H4sI"
"""How gzip starts in base64."""

_JSONLOG_KEYS = {
    "log_time": "timestamp",
    "user_name": "user",
    "process_id": "pid",
    "query": "statement",
    "command_tag": "ps",
}
"""CloudNativePG names fields as csvlog does. These have other names in jsonlog."""
_BATCHES = ("logEvents", "events", "entries", "records")
_AUDIT_KEYS = "audit_type statement_id substatement_id class command object_type object_name statement".split()
_CLOUD_AUDIT_KEYS = "auditType statementId substatementId auditClass command objectType object statement".split()


class Wrapper(NamedTuple):
    name: str
    fits: Callable[[Document], object]
    read: Callable[[Document], Line | None]
    """None for a document with no message of a log. Raises ValueError, with the reason, if the message is lost."""


def events_in(document: Document) -> Iterator[Document]:
    """The document, or those of the batch that it is."""
    if hits := objects_at(document, "hits.hits") if "hits" in document else ():
        yield from (event for hit in hits for event in events_in(hit))
    elif isinstance(found := document.get("_source") or (len(document) < 5 and document.get("result")), dict):
        # Elasticsearch and Splunk put a search's result round the document.
        yield found
    elif packed := _packed_batches(document):
        yield from (event for text in packed for event in _events_of_batch(_unpacked(text)))
    elif (len(document) < 8 or "logEvents" in document) and objects_at(document, *_BATCHES):
        yield from _events_of_batch(document)
    elif "resourceLogs" in document:
        yield from _otlp_records(document)
    elif isinstance(rows := document.get("results"), list) and rows and all(isinstance(row, list) for row in rows):
        # CloudWatch Logs Insights gives each row as a list of fields.
        yield from ({text_at(cell, "field"): lookup(cell, "value") for cell in row} for row in rows)
    else:
        yield document


def _otlp_records(export: Document) -> Iterator[Document]:
    for logs in objects_at(export, "resourceLogs"):
        attributes = objects_at(logs, "resource.attributes")
        named = {text_at(each, "key"): text_at(each, "value.stringValue") for each in attributes}
        source = {"container": named.get("service.name"), "pod": named.get("k8s.pod.name") or named.get("host.name")}
        for record in (each for scope in objects_at(logs, "scopeLogs") for each in objects_at(scope, "logRecords")):
            time = text_at(record, "timeUnixNano", "observedTimeUnixNano")[:13]
            yield source | {"message": text_at(record, "body.stringValue"), "time": time}


def _events_of_batch(batch: Document) -> Iterator[Document]:
    source = {"logStreamName": batch.get("logStream", ""), "logGroup": batch.get("logGroup", "")}
    return ({**source, **event} for event in objects_at(batch, *_BATCHES))


def _packed_batches(document: Document) -> list[str]:
    """The batches of a CloudWatch subscription, as Lambda, Kinesis and Firehose hand them on: gzip in base64."""
    if document.keys().isdisjoint(("awslogs", "Records", "records", "Data", "data", "kinesis")):
        return []
    records = objects_at(document, "Records", "records") or [document]
    texts = (text_at(each, "awslogs.data", "kinesis.data", "Data", "data") for each in records)
    return [text for text in texts if text.startswith(PACKED)]


def _unpacked(text: str) -> Document:
    try:
        with gzip.open(io.BytesIO(base64.b64decode(text))) as stream:
            batch = json.loads(stream.read(limits.LOG_RECORD_BYTES))
    except (OSError, EOFError, ValueError, RecursionError, zlib.error):
        batch = None
    return batch if isinstance(batch, dict) else {"logEvents": [{"message": None}]}


def wrapper_of(documents: Sequence[Document]) -> Wrapper | None:
    wrapper = next((each for document in documents for each in _WRAPPERS if each.fits(document)), None)
    # Collectors that take the line break off every line leave no sign of a split one, but for a flag.
    if wrapper and wrapper.read is _docker and not any(text_at(each, "log").endswith("\n") for each in documents):
        return wrapper._replace(read=lambda document: _docker(document, ends_lines=False))
    return wrapper


def _docker(document: Document, *, ends_lines: bool = True) -> Line | None:
    text = document.get("log")
    if not isinstance(text, str):
        return None
    container = text_at(document, "kubernetes.container_name", "container_name", "attrs.name", "attrs.tag").lstrip("/")
    source = text_at(document, "kubernetes.pod_name", "container_id"), container, text_at(document, "stream", "source")
    is_flagged = text_at(document, "logtag", "_p") == "P" or text_at(document, "partial_last") == "false"
    time = text_at(document, "time", "@timestamp", "date")
    return Line(text, time, " ".join(source), container, "", is_flagged or (ends_lines and not text.endswith("\n")))


def _journal(document: Document) -> Line | None:
    text: Any = document.get("MESSAGE", "")
    if text is None:
        raise ValueError("journalctl left a long message out; give it --all")
    try:
        # A message with control characters is a list of its bytes.
        text = bytes(text).decode(errors="replace") if isinstance(text, list) else str(text)
    except (TypeError, ValueError):
        text = "\n".join(map(str, text))
    service = text_at(document, "CONTAINER_NAME", "SYSLOG_IDENTIFIER", "_COMM")
    source = text_at(document, "_HOSTNAME"), text_at(document, "CONTAINER_ID", "_SYSTEMD_UNIT"), service
    is_split = text_at(document, "CONTAINER_PARTIAL_MESSAGE") == "true" or document.get("_LINE_BREAK") == "line-max"
    time, process = text_at(document, "__REALTIME_TIMESTAMP"), text_at(document, "SYSLOG_PID", "_PID")
    return Line(text, time, " ".join(source), service, process, is_split, by_syslog=True)


def _is_cloudwatch(document: Document) -> object:
    if "@message" in document:
        return all(key.startswith("@") for key in document) and "@fields" not in document
    is_plain = document.keys() <= {"id", "timestamp", "message"} and text_at(document, "timestamp").isdigit()
    return "message" in document and (is_plain or document.keys() & {"logStreamName", "ingestionTime", "eventId"})


def _cloudwatch(document: Document) -> Line | None:
    if "message" not in document and "@message" not in document:
        return None
    message = document.get("message", document.get("@message"))
    if message is None:
        raise ValueError("a batch of events is cut short or damaged")
    stream, group = text_at(document, "logStreamName", "@logStream"), text_at(document, "logGroup", "@log")
    service = service_of_stream(stream) or group.rpartition("/")[2]
    text = message if isinstance(message, str) else json.dumps(message)
    return Line(text, text_at(document, "timestamp", "@timestamp"), f"{group} {stream}", service)


def _is_cloud_logging(document: Document) -> object:
    return "textPayload" in document or (
        document.keys() & {"jsonPayload", "protoPayload", "httpRequest"} and document.keys() & {"logName", "insertId"}
    )


def _cloud_logging(document: Document) -> Line | None:
    time, labels = text_at(document, "timestamp"), lookup(document, "resource.labels")
    named = ("container_name", "service_name", "function_name", "module_id", "database_id")
    service = text_at(document, *(f"resource.labels.{name}" for name in named)).rpartition(":")[2]
    source = f"{text_at(document, 'logName')} {sorted(labels.items()) if isinstance(labels, dict) else service}"
    payload, audit = document.get("jsonPayload"), lookup(document, "protoPayload.request")
    if isinstance(text := document.get("textPayload"), str):
        return Line(text, time, source, service, entry_id=text_at(document, "insertId"))
    if isinstance(audit, dict) and "auditClass" in audit:
        if text_at(audit, "chunkCount") not in ("", "1"):
            return _audit_chunk(audit, time, source, service)
        record = {"timestamp": time, "user": audit.get("user"), "pid": audit.get("databaseSessionId")}
        return Line(_as_jsonlog(record, audit, _CLOUD_AUDIT_KEYS), time, f"{source} audit", service)
    if isinstance(request := document.get("httpRequest"), dict):
        fields = {
            "http.request.method": "requestMethod",
            "url.full": "requestUrl",
            "http.response.status_code": "status",
        }
        return Line(
            json.dumps({key: request.get(name) for key, name in fields.items()}), time, f"{source} http", service
        )
    if not isinstance(payload, dict):
        return None
    # An agent that finds only a line of text puts it under `message`.
    is_text = isinstance(payload.get("message"), str) and len(payload) == 1
    return Line(payload["message"] if is_text else json.dumps(payload), time, f"{source} {is_text}", service)


def _audit_chunk(audit: Document, time: str, source: str, service: str) -> Line:
    """Cloud SQL splits a long statement over several entries. Each gives its part of the line that pgAudit printed."""
    session, index = text_at(audit, "databaseSessionId"), text_at(audit, "chunkIndex")
    fields = ",".join(text_at(audit, key) for key in _CLOUD_AUDIT_KEYS[:-1])
    start = f'[{session}] user={text_at(audit, "user")} LOG:  AUDIT: {fields},"' if index == "1" else ""
    is_last = index == text_at(audit, "chunkCount")
    text = start + text_at(audit, "statement").replace('"', '""') + '",' * is_last
    return Line(text, time, f"{source} {session}", service, is_unfinished=not is_last)


def _cloudnativepg(document: Document) -> Line | None:
    record = document.get("record")
    if not isinstance(record, dict) or "error_severity" not in record:
        return None
    renamed = {_JSONLOG_KEYS.get(str(key), str(key)): value for key, value in record.items()}
    text = _as_jsonlog(renamed, audit, _AUDIT_KEYS) if isinstance(audit := renamed.pop("audit", None), dict) else ""
    pod = text_at(document, "logging_pod")
    return Line(text or json.dumps(renamed), text_at(document, "ts"), pod, pod.rpartition("-")[0])


def _as_jsonlog(record: Document, audit: Document, keys: list[str]) -> str:
    """A pgAudit record that was taken apart, as the server printed it."""
    row = io.StringIO()
    csv.writer(row).writerow([*(text_at(audit, key) for key in keys), ""])
    return json.dumps({**record, "error_severity": "LOG", "message": f"AUDIT: {row.getvalue()}"})


def _azure(document: Document) -> Line | None:
    """Azure's server gives the severity as a field, and may leave it and the prefix out of the message."""
    line, severity = _shipped(document), text_at(document, "properties.errorLevel")
    if line and severity and f"{severity}:  " not in line.text:
        line.text = f"[{text_at(document, 'properties.processId')}] {severity}:  {line.text}"
    return line


def _shipped(document: Document) -> Line | None:
    if not (text := text_at(document, "message", "MESSAGE", "line", "properties.message", "LogFileData", "_raw")):
        return None
    service = text_at(
        document, "container_name", "container.name", "kubernetes.container_name", "kubernetes.container.name"
    ) or text_at(document, "labels.container", "labels.app", "containerName", "container")
    pod = text_at(document, "kubernetes.pod_name", "kubernetes.pod.name", "labels.pod", "podName", "pod")
    machine = pod or text_at(document, "host.name", "host")
    file = text_at(document, "log.file.path", "file", "labels.filename", "resourceId")
    return Line(
        text, text_at(document, "@timestamp", "timestamp", "time", "_time"), f"{machine} {service} {file}", service
    )


SHIPPER = Wrapper("JSON", _shipped, _shipped)
"""Filebeat, Vector, Loki, Azure Monitor and others. Only the message tells theirs from an application's documents."""

_WRAPPERS = (
    Wrapper("syslog", lambda each: each.keys() == {"frame"}, lambda each: Line(text_at(each, "frame"))),
    Wrapper(
        "CloudNativePG", lambda each: "logging_pod" in each or lookup(each, "record.error_severity"), _cloudnativepg
    ),
    Wrapper("journal", lambda each: "MESSAGE" in each and each.keys() & {"__REALTIME_TIMESTAMP", "_PID"}, _journal),
    Wrapper("Cloud Logging", _is_cloud_logging, _cloud_logging),
    Wrapper("Docker", lambda each: isinstance(each.get("log"), str) and "error_severity" not in each, _docker),
    Wrapper("Azure", lambda each: lookup(each, "properties.errorLevel"), _azure),
    Wrapper("stern", lambda each: each.keys() >= {"message", "podName", "containerName"}, _shipped),
    Wrapper("CloudWatch", _is_cloudwatch, _cloudwatch),
)
