"""OpenTelemetry traces as OTLP/JSON, under the old attribute names and the new."""

import re
from collections.abc import Iterator
from typing import Any

from analyzer.logs.aws_calls import copied_bucket, data_call, short_name
from analyzer.logs.caller import app_of, place_of
from analyzer.logs.json_stream import Document, objects_at, read_documents, text_at
from analyzer.logs.log_file import LogFile
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import Event, Recorder
from analyzer.logs.redis_commands import key_accesses
from analyzer.logs.redis_tasks import is_bookkeeping
from analyzer.masking.logged import mask_name, route_as_path

_SCOPES = ("scopeSpans", "scope_spans", "instrumentationLibrarySpans")
_KINDS = {"2": "SERVER", "3": "CLIENT", "4": "PRODUCER", "5": "CONSUMER"}
_DIALECTS = {"postgresql": "postgres", "mysql": "mysql", "mariadb": "mysql"}
_NOT_SQL = frozenset({"memcached", "couchdb", "neo4j", "geode", "hbase", "influxdb"})
_STATEMENT = ("db.query.text", "db.statement")
_OPERATION = ("db.operation.name", "db.operation")
_DESTINATION = ("messaging.destination.name", "messaging.destination", "messaging.source.name")
_ROUTING_KEY = ("messaging.rabbitmq.destination.routing_key", "messaging.rabbitmq.routing_key")
_BROKERS = {
    **{name: name for name in ("kafka", "pulsar", "nats")},
    **{f"aws{mark}{name}": name for name in ("sqs", "sns", "kinesis") for mark in "._"},
    "amazonsqs": "sqs",
    "rabbitmq": "amqp",
    "gcp_pubsub": "pubsub",
}
_AWS_NAMES = {
    "s3": ("aws.s3.bucket", "aws.bucket.name"),
    "sqs": ("aws.sqs.queue.url", "aws.queue_url", "aws.queue.url", *_DESTINATION),
    "sns": ("aws.sns.topic.arn", *_DESTINATION),
    "kinesis": ("aws.kinesis.stream_name", "aws.kinesis.stream.name", "aws.stream.name"),
    "dynamodb": ("aws.dynamodb.table_names", "aws.table.name"),
}
_READING = re.compile(r"select|find(?!andmodify)|aggregate|count|distinct|m?get(?!more)|m?search|exists|scroll", re.I)
_WRITING = re.compile(r"insert|update|delete|findandmodify|replace|merge|truncate|(?:index|create|bulk)$", re.I)


def read_traces(source: LogFile, recorder: Recorder) -> None:
    recorder.partial = "traces may be sampled"
    spans = _Spans(recorder)
    for _, resource in read_documents(source, lambda document: any(key in document for key in _SCOPES)):
        app = app_of(text_at(_attributes(resource.get("resource")), "service.name"))
        for scope in objects_at(resource, *_SCOPES):
            for span in objects_at(scope, "spans"):
                recorder.records += 1
                spans.read(span, app)


def _attributes(owner: object) -> dict[str, Any]:
    return {text_at(pair, "key"): _value(pair.get("value")) for pair in objects_at(owner, "attributes")}


def _value(value: object) -> object:
    items = objects_at(value, "arrayValue.values", "array_value.values")
    if items:
        return [text_at(item, "stringValue", "string_value") for item in items]
    return next(iter(value.values()), None) if isinstance(value, dict) else None


class _Spans:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._steps: Recent[tuple[str, str, bool], str] = Recent()
        self._statements: Recent[tuple[str, str], int] = Recent()

    def read(self, span: Document, app: str) -> None:
        kind = text_at(span, "kind").removeprefix("SPAN_KIND_")
        kind = _KINDS.get(kind, kind)
        attributes = _attributes(span)
        event = self._event(span, attributes, app)
        event.failed = text_at(span, "status.code") in ("2", "STATUS_CODE_ERROR")
        self._recorder.failed += event.failed
        database = text_at(attributes, "db.system.name", "db.system").lower()
        if task := text_at(attributes, "celery.task_name"):
            sends = text_at(attributes, "celery.action") == "apply_async" or kind == "PRODUCER"
            self._recorder.add_task(event, task, mask_name(text_at(attributes, *_DESTINATION)), sends=sends)
        elif text_at(attributes, "rpc.system", "rpc.system.name") == "aws-api" or database.endswith("dynamodb"):
            self._aws(event, attributes)
        elif database or text_at(attributes, *_STATEMENT):
            if event.failed or not self._repeats_a_relative(span, attributes):
                self._database(event, database, attributes, text_at(span, "name"))
        elif broker := _BROKERS.get(text_at(attributes, "messaging.system").lower()):
            self._message(event, broker, kind, attributes)
        elif kind == "CLIENT":
            self._request(event, attributes)

    def _event(self, span: Document, attributes: Document, app: str) -> Event:
        start = text_at(span, "startTimeUnixNano", "start_time_unix_nano")
        end = text_at(span, "endTimeUnixNano", "end_time_unix_nano")
        timed = re.fullmatch(r"\d{1,20} \d{1,20}", f"{start} {end}")
        function = text_at(attributes, "code.namespace"), text_at(attributes, "code.function")
        place = place_of(
            text_at(attributes, "code.file.path", "code.filepath"),
            text_at(attributes, "code.line.number", "code.lineno"),
            text_at(attributes, "code.function.name") or ".".join(filter(None, function)),
        )
        app = app or app_of(text_at(attributes, "db.user"))
        return Event(self._recorder.time(start), app, place, (int(end) - int(start)) / 1e6 if timed else None)

    def _repeats_a_relative(self, span: Document, attributes: Document) -> bool:
        """An ORM's span and its driver's, one inside the other, are one execution."""
        statement = text_at(attributes, *_STATEMENT)
        own, parent = text_at(span, "spanId", "span_id"), text_at(span, "parentSpanId", "parent_span_id")
        if not (statement and own):
            return False
        mark = hash(statement)
        repeats = mark in (self._statements.get(("child of", own)), self._statements.get(("span", parent)))
        self._statements.put(("span", own), mark)
        self._statements.put(("child of", parent), mark)
        return repeats

    def _aws(self, event: Event, attributes: Document) -> None:
        service, _, method = text_at(attributes, "rpc.method", *_OPERATION).rpartition("/")
        service = (text_at(attributes, "rpc.service") or service or "dynamodb").lower()
        service = service.removeprefix("amazon").removesuffix("v2")
        call = data_call(service, method) if service in _AWS_NAMES else None
        if call is None or (service == "sns" and "phone_number" in text_at(attributes, *_DESTINATION)):
            return
        if source := text_at(attributes, "aws.s3.copy_source"):
            self._recorder.add(event, "GET", f"s3:{copied_bucket(source) or '?'}", False)
        names = next(filter(None, map(attributes.get, _AWS_NAMES[service])), "")
        for name in names if isinstance(names, list) else [names]:
            self._recorder.add(event, call[0], f"{service}:{short_name(str(name)) or '?'}", call[1])

    def _database(self, event: Event, system: str, attributes: Document, span_name: str) -> None:
        statement, operation = text_at(attributes, *_STATEMENT), text_at(attributes, *_OPERATION)
        table = text_at(attributes, "db.collection.name", "db.sql.table", "db.cassandra.table")
        if system in ("redis", "valkey"):
            for command, key, writes in _redis_accesses(statement or operation or span_name):
                self._recorder.add_key(event, command, key, writes)
        elif system == "mongodb":
            collection = table or text_at(attributes, "db.mongodb.collection")
            self._named(event, operation or statement.partition(" ")[0], "mongo", collection)
        elif system in ("elasticsearch", "opensearch"):
            paths = ("db.operation.parameter.index", "db.elasticsearch.path_parts.index", "elasticsearch.target")
            for index in (table or text_at(attributes, *paths)).split(","):
                self._named(event, operation or span_name, "es", index)
        elif statement and system not in _NOT_SQL:
            self._recorder.add_sql(event, statement, _DIALECTS.get(system, ""), event.app)
        elif system not in _NOT_SQL:
            self._named(event, operation or span_name.partition(" ")[0], "db", table.lower().removeprefix("public."))

    def _named(self, event: Event, operation: str, kind: str, name: str) -> None:
        if match := _READING.match(operation) or _WRITING.match(operation):
            self._recorder.add(event, match[0].upper(), f"{kind}:{name or '?'}", match.re is _WRITING)

    def _message(self, event: Event, broker: str, kind: str, attributes: Document) -> None:
        step = text_at(attributes, "messaging.operation.type", "messaging.operation", "messaging.operation.name")
        sends = step in ("send", "publish", "create") or kind == "PRODUCER"
        if step in ("settle", "ack", "nack", "commit") or not (sends or kind == "CONSUMER" or step == "receive"):
            return
        name = text_at(attributes, "messaging.destination.template", *_DESTINATION)
        if broker == "amqp":
            name = text_at(attributes, *_ROUTING_KEY) if name in ("", "<default>", "amq.default") else name
            name = name.partition(":")[0]
        resource = f"{broker}:{mask_name(re.sub(r'{[^}]*}', '*', short_name(name))) or '?'}"
        # One message may have a span for each step (receive, then process): count the step that comes first.
        key = (event.app, resource, sends)
        if event.failed or (self._steps.get(key) or self._steps.put(key, step or kind)) == (step or kind):
            self._recorder.add(event, "SEND" if sends else "RECEIVE", resource, sends)

    def _request(self, event: Event, attributes: Document) -> None:
        method = text_at(attributes, "http.request.method", "http.method").upper()
        status = text_at(attributes, "http.response.status_code", "http.status_code")
        host = text_at(attributes, "server.address", "http.host", "net.peer.name")
        url = text_at(attributes, "url.full", "http.url", "url.path", "http.target")
        if host and (template := text_at(attributes, "url.template")).startswith("/"):
            url = route_as_path(template)
        self._recorder.add_request(event, method, url, host, int(status) if re.fullmatch(r"\d{3}", status) else 0)


def _redis_accesses(statement: str) -> Iterator[tuple[str, str, bool]]:
    """A pipeline has a command on each line, and instrumentation prints `?` for what it hides."""
    for line in statement.splitlines():
        command, *arguments = line.split() or [""]
        # Values are printed unquoted, so the line may be the inside of one.
        if command.isupper() or "\n" not in statement:
            for key, writes in key_accesses(command.upper(), arguments or ["?"]):
                if not is_bookkeeping(key):
                    yield command.upper(), key, writes
