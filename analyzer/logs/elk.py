"""Log documents from Elasticsearch: hits, or just their `_source`."""

import re

from analyzer.logs.access import REQUEST
from analyzer.logs.caller import app_of, place_of
from analyzer.logs.json_stream import Document, lookup, objects_at, read_documents, text_at
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import LOWEST_THRESHOLD_MS, Event, Options, Recorder
from analyzer.sql.reader import looks_like_sql

FIELDS = {
    "statement": (
        *("db.statement", "db.query.text", "span.db.statement", "postgresql.log.query", "mysql.slowlog.query"),
        *("sql", "@context.sql", "@fields.sql"),
    ),
    "message": ("message", "@message", "msg"),
    "time": ("@timestamp", "timestamp", "time", "time_iso8601", "time_local"),
    "app": ("service.name", "appname", "application", "app", "user.name"),
    "file": ("log.origin.file.name", "code.file.path", "code.filepath"),
    "line": ("log.origin.file.line", "code.line.number", "code.lineno"),
    "function": ("log.origin.function", "code.function.name", "code.function", "@context.method"),
    "outcome": ("event.outcome",),
    "level": ("log.level", "severity", "level", "levelname"),
    "error": ("error.type", "error.message", "@exception.class", "@exception.message"),
    "duration": (),
    "method": ("http.request.method", "request_method"),
    "url": ("url.full", "url.original", "url.path", "request_uri"),
    "host": ("url.domain", "http_host", "server_name"),
    "status": ("http.response.status_code", "status"),
}
"""Where each fact is looked for, ECS first, and for a request then nginx's variables. `--field` replaces an entry."""

_MILLISECONDS_PER_UNIT = {"event.duration": 1e-6, "span.duration.us": 1e-3, "@context.elapsed": 1e3}
_PARTIAL_SOURCES = {"mysql.slowlog.query": "slow queries only", "span.db.statement": "traces may be sampled"}
_FAILED = frozenset({"failure", "failed", "false", "error", "err", "fatal", "critical", "crit", "alert", "emergency"})
_DJANGO_LINE = re.compile(r"\(\d+\.\d+\) (.*?); args=", re.DOTALL)
_LABEL = re.compile(r"(?:SQL:?|[Ss]ql:|[Qq]uery:)\s+")


class Documents:
    """Reads documents into a recorder."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._fields = FIELDS | {role: (path,) for role, path in recorder.options.fields.items()}

    def read(self, hit: Document, received: str = "") -> None:
        """`received` is the time on its envelope."""
        document = hit.get("_source") or hit.get("fields") if "_id" in hit or "_source" in hit else hit
        if lookup(document, "postgresql.log.query_step") in ("parse", "bind"):
            return
        sql = _sql_in(self._text(document, "statement"), self._text(document, "message"))
        method, url, status = (self._text(document, role) for role in ("method", "url", "status"))
        if not (method and url) and (request := REQUEST.fullmatch(text_at(document, "request"))):
            method, url = request.groups()
        if not sql and not (method and url and re.fullmatch(r"\d{3}", status)):
            return
        self._recorder.records += 1
        place = place_of(*(self._text(document, role) for role in ("file", "line", "function")))
        time = self._recorder.time(self._text(document, "time") or received)
        event = Event(time, app_of(self._text(document, "app")), place, self._duration(document))
        if not sql:
            self._recorder.add_request(event, method.upper(), url, self._text(document, "host"), int(status))
            return
        event.failed = self._failed(document)
        self._recorder.failed += event.failed
        if lookup(document, "postgresql.log.query") and event.duration is not None:
            event.by_duration = True
            if event.duration < LOWEST_THRESHOLD_MS:
                self._recorder.fast.add(event.app)
        for path, reason in _PARTIAL_SOURCES.items():
            if lookup(document, path):
                self._recorder.partial = reason
        self._recorder.add_sql(event, sql, "", event.app)

    def _text(self, document: object, role: str) -> str:
        return text_at(document, *self._fields[role])

    def _failed(self, document: object) -> bool:
        if outcome := self._text(document, "outcome").lower().replace("unknown", ""):
            return outcome in _FAILED
        has_error = any(lookup(document, path) for path in self._fields["error"])
        return has_error or self._text(document, "level").lower() in _FAILED

    def _duration(self, document: object) -> float | None:
        for path, factor in (dict.fromkeys(self._fields["duration"], 1.0) or _MILLISECONDS_PER_UNIT).items():
            if re.fullmatch(r"\d{1,18}(?:\.\d+)?(?:e-\d+)?", text := text_at(document, path)):
                return float(text) * factor
        return None


def _sql_in(statement: str, message: str) -> str:
    text = statement or message
    if django := _DJANGO_LINE.match(text):
        return django[1]
    if label := _LABEL.match(text):
        text = text[label.end() :]
        # After a label, a keyword in capitals is enough; `SQL update from the vendor arrived` is prose.
        if re.match(r"[A-Z]{4,}\s|/\*|--", text):
            return text
    return text if statement or looks_like_sql(text) else ""


def holds_a_record(document: Document, options: Options) -> bool:
    """Whether the document, as it stands, has SQL or a URL where this reader looks for them."""
    fields = FIELDS | {role: (path,) for role, path in options.fields.items()}
    statement, message, url = (text_at(document, *fields[role]) for role in ("statement", "message", "url"))
    return bool(url or _sql_in(statement, message))


def read_export(source: LogFile, recorder: Recorder) -> None:
    documents = Documents(recorder)
    for line, document in read_documents(source, bool):
        for hit in objects_at(document, "hits.hits") or [document]:
            documents.read(hit, source.origin(line).time)
