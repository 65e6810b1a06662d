"""PostgreSQL's stderr, csvlog and jsonlog."""

import csv
import re
from collections.abc import Iterator

from analyzer import limits
from analyzer.logs.caller import app_of
from analyzer.logs.json_stream import read_documents, text_at
from analyzer.logs.log_file import TOO_LONG, LogFile
from analyzer.logs.postgres_prefix import prefix_reader
from analyzer.logs.postgres_sessions import Entry, Sessions
from analyzer.logs.recorder import Recorder

SEVERITY = (
    r"(LOG|ERROR|FATAL|PANIC|WARNING|NOTICE|INFO|DEBUG|DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT|BACKTRACE):  "
)
CSV_RECORD = (
    r'"?\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[^,;\t\n]{0,16}([,;\t])'
    r'(?: ?(?:"[^"\n]+"|[^",;\t\n]*)\1){4} ?"?[0-9a-f]+\.[0-9a-f]+"?\1'
)

_LINE = re.compile(SEVERITY + r"(?:[0-9][0-9A-Z]{4}: |[FHPX][0-9A-Z]{4}: )?")
_TIMED_START = re.compile(rf"\d{{4}}-\d\d-\d\d \d\d:\d\d:\d\d[^']{{0,300}}?{SEVERITY}")
_CSV_RECORD = re.compile(CSV_RECORD)
_SYSLOG_PART = re.compile(r"[^\t]{0,200}?\[\d+\]: \[\d+-(?!1\])\d+\] ")
_FOLLOW_ONS = frozenset({"DETAIL", "HINT", "QUERY", "CONTEXT", "LOCATION", "STATEMENT", "BACKTRACE"})
_CSV_COLUMNS = 22


def read_stderr(source: LogFile, recorder: Recorder) -> None:
    sessions = Sessions(recorder)
    read_prefix = prefix_reader(recorder.options.log_line_prefix)
    entry = None
    for prefix, severity, text in _messages(source):
        if severity not in _FOLLOW_ONS:
            if entry:
                sessions.read(entry)
            recorder.records += 1
            entry = Entry(severity, text, *read_prefix(prefix))
        elif entry and severity == "DETAIL":
            entry.detail = text
        elif entry and severity == "STATEMENT":
            entry.statement = text
        elif entry and severity == "CONTEXT":
            entry.context = text
    if entry:
        sessions.read(entry)
    sessions.finish()


def _messages(source: LogFile) -> Iterator[tuple[str, str, str]]:
    """The prefix, severity and text of each message. The server starts a message's further lines with a tab."""
    prefix = severity = ""
    parts: list[str] = []
    size = number = 0
    line = "\n"
    for number, line in source.lines():
        if line[0] == "\t":
            more = line[1:]
        elif match := _LINE.search(line, 0, limits.POSTGRES_PREFIX_LENGTH):
            if parts:
                yield prefix, severity, "".join(parts)
            if line.find(":  ", match.end()) > 0 and (rest := _after_a_cut(line, match.end())):
                source.skip(number, "cut short")
                line, match = rest
            prefix, severity, parts, size = line[: match.start()], match[1], [line[match.end() :]], len(line)
            continue
        elif part := _SYSLOG_PART.match(line):
            more = line[part.end() :].replace("#011", "\t").removeprefix("\t")
        else:
            if not line.isspace():
                source.skip(number, "not a PostgreSQL log line")
                if parts:
                    yield prefix, severity, "".join(parts)
                parts = []
            continue
        if parts:
            parts.append(more)
            size += len(more)
            if size > limits.LOG_RECORD_BYTES:
                source.skip(number, TOO_LONG)
                parts = []
    if parts and source.is_whole(number, line):
        yield prefix, severity, "".join(parts)


def _after_a_cut(line: str, start: int) -> tuple[str, re.Match[str]] | None:
    """The message that was written straight after a half-written one. Inside a string literal it is only text."""
    second = _TIMED_START.search(line, start)
    if not second or line.count("'", start, second.start()) % 2:
        return None
    rest = line[second.start() :]
    match = _LINE.search(rest)
    return (rest, match) if match else None


def read_csvlog(source: LogFile, recorder: Recorder) -> None:
    csv.field_size_limit(limits.LOG_RECORD_BYTES)
    sessions = Sessions(recorder)
    for line, record in source.records(_CSV_RECORD.match):
        row = _csv_row(record, line, source)
        if len(row) < _CSV_COLUMNS:
            continue
        recorder.records += 1
        app = app_of(row[22]) if len(row) > _CSV_COLUMNS else ""
        context = f"{row[18]}\n{row[7]}"
        sessions.read(Entry(row[11], row[13], row[0], row[5], app, app_of(row[1]), row[14], row[19], context))
    sessions.finish()


def _csv_row(record: str, line: int, source: LogFile) -> list[str]:
    """Each record is parsed alone, so that an unclosed quote cannot swallow the next. Text after it is damage."""
    lines = iter(re.findall(r"[^\n]+\n?|\n", record))
    start = _CSV_RECORD.match(record)
    try:
        row = next(csv.reader(lines, delimiter=start[1] if start else ",", skipinitialspace=True, strict=True), [])
    except csv.Error:
        source.skip(line, "cut short or not CSV")
        return []
    if (any(row) and len(row) < _CSV_COLUMNS) or any(rest.strip(",;\t \r\n") for rest in lines):
        source.skip(line, "cut short or not CSV")
    return row


def read_jsonlog(source: LogFile, recorder: Recorder) -> None:
    sessions = Sessions(recorder)
    for _, record in read_documents(source, lambda document: "error_severity" in document):
        recorder.records += 1
        entry = Entry(
            severity=text_at(record, "error_severity"),
            message=text_at(record, "message"),
            time=text_at(record, "timestamp"),
            session=text_at(record, "session_id", "pid"),
            app=app_of(text_at(record, "application_name")),
            user=app_of(text_at(record, "user")),
            detail=text_at(record, "detail"),
            statement=text_at(record, "statement"),
            context=f"{text_at(record, 'context')}\n{text_at(record, 'ps')}",
        )
        sessions.read(entry)
    sessions.finish()
