"""PostgreSQL's stderr, csvlog and jsonlog."""

import csv
import re
from collections.abc import Iterator

from analyzer import limits
from analyzer.logs.caller import app_of
from analyzer.logs.json_stream import read_documents, text_at
from analyzer.logs.log_file import LogFile
from analyzer.logs.postgres_gaps import Filtering
from analyzer.logs.postgres_prefix import prefix_reader
from analyzer.logs.postgres_sessions import Entry, Unsettled, read_entries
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
FOLLOW_ONS = frozenset({"DETAIL", "HINT", "QUERY", "CONTEXT", "LOCATION", "STATEMENT", "BACKTRACE"})
_CSV_COLUMNS = 22
_STARTS_KEPT = 10_000


def as_printed(line: str, continues: bool) -> str:
    """A line out of an envelope, with the tab that starts a message's further lines. Some envelopes lose it."""
    if line.startswith("\t") or not (continues or line.startswith(" ")):
        return line
    return (
        line if not line.startswith(" " * 8) and _LINE.search(line, 0, limits.POSTGRES_PREFIX_LENGTH) else f"\t{line}"
    )


def _read(entries: Iterator[Entry], source: LogFile, recorder: Recorder) -> Unsettled:
    csv.field_size_limit(limits.LOG_RECORD_BYTES)
    return read_entries(entries, recorder, follows=source.before.follows, has_echoes="echoes" in source.before.seen)


def read_stderr(source: LogFile, recorder: Recorder) -> Unsettled:
    return _read(_stderr_entries(source, recorder), source, recorder)


def _stderr_entries(source: LogFile, recorder: Recorder) -> Iterator[Entry]:
    """This loop is much of the time of an ingest. Most lines start as an earlier one did, but for the time."""
    read_prefix, filtering = prefix_reader(recorder.options.log_line_prefix), Filtering()
    starts: dict[str, tuple[str, str, str, str, str]] = {}
    entry = None
    for number, message in source.indented_records():
        start, separator, text = message.partition(":  ")
        after_time = start[23:] if start[19:20] == "." else start[19:]
        known = starts.get(after_time)
        if known and separator and start[13] == ":" and text[5:6] != ":" and ":  " not in text:
            severity, zone, session, app, user = known
            time = start[:19] + zone
        elif found := _split(message, number, source):
            prefix, severity, text = found
            time, session, app, user = read_prefix(prefix)
            may_repeat = not filtering.read(prefix, session) and start == prefix + severity
            if may_repeat and time[13:14] == ":" and start.startswith(time[:19]):
                if len(starts) >= _STARTS_KEPT:
                    starts.clear()
                starts[after_time] = severity, time[19:], session, app, user
        else:
            continue
        if "\n" in text:
            text = text.replace("\n\t", "\n")
        if severity not in FOLLOW_ONS:
            if entry:
                yield entry
            if not (time and session):
                origin = source.origin(number)
                time, session = time or origin.time, session or origin.process
            entry = Entry(severity, text, time, session, app, user)
        elif entry and severity == "DETAIL":
            entry.detail = text
        elif entry and severity == "STATEMENT" and session and entry.session and session != entry.session:
            # A collector has put another session's line between an error and its statement.
            yield Entry("ERROR", "", time, session, app, user, statement=text)
        elif entry and severity == "STATEMENT":
            entry.statement = text
        elif entry and severity == "CONTEXT":
            entry.context = text
    recorder.partial = recorder.partial or filtering.reason()
    if entry:
        yield entry


def _split(message: str, number: int, source: LogFile) -> tuple[str, str, str] | None:
    """The prefix, the severity and the text."""
    line, newline, rest = message.partition("\n")
    match = None if line.startswith("\t") else _LINE.search(line, 0, limits.POSTGRES_PREFIX_LENGTH)
    if not match:
        if line.strip() and not line.startswith("\t"):
            source.skip(number, "not a PostgreSQL log line")
        return None
    if line.find(":  ", match.end()) > 0 and (second := _after_a_cut(line, match.end())):
        source.skip(number, "cut short")
        line, match = second
    return line[: match.start()], match[1], line[match.end() :] + newline + rest


def _after_a_cut(line: str, start: int) -> tuple[str, re.Match[str]] | None:
    """The message that was written straight after a half-written one. Inside a string literal it is only text."""
    second = _TIMED_START.search(line, start)
    if not second or line.count("'", start, second.start()) % 2:
        return None
    rest = line[second.start() :]
    match = _LINE.search(rest)
    return (rest, match) if match else None


def read_csvlog(source: LogFile, recorder: Recorder) -> Unsettled:
    return _read(_csv_entries(source), source, recorder)


def _csv_entries(source: LogFile) -> Iterator[Entry]:
    for line, record in source.records(_CSV_RECORD.match):
        row = _csv_row(record, line, source)
        if len(row) >= _CSV_COLUMNS:
            app = app_of(row[22]) if len(row) > _CSV_COLUMNS else ""
            yield Entry(row[11], row[13], row[0], row[5], app, app_of(row[1]), row[14], row[19], f"{row[18]}\n{row[7]}")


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


def read_jsonlog(source: LogFile, recorder: Recorder) -> Unsettled:
    return _read(_json_entries(source), source, recorder)


def _json_entries(source: LogFile) -> Iterator[Entry]:
    for line, record in read_documents(source, lambda document: "error_severity" in document):
        yield Entry(
            severity=text_at(record, "error_severity"),
            message=text_at(record, "message", "event_message"),
            time=text_at(record, "timestamp") or source.origin(line).time,
            session=text_at(record, "session_id", "pid"),
            app=app_of(text_at(record, "application_name")),
            user=app_of(text_at(record, "user")),
            detail=text_at(record, "detail"),
            statement=text_at(record, "statement"),
            context=f"{text_at(record, 'context')}\n{text_at(record, 'ps')}",
        )
