"""Turns the entries of a PostgreSQL log, in any of its three forms, into executions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from analyzer.logs.caller import app_of
from analyzer.logs.postgres_echoes import STATEMENT, Echo, Execution, Executions, read_audit, read_plan
from analyzer.logs.postgres_gaps import NO_FAILED_STATEMENTS, Gaps
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import LOWEST_THRESHOLD_MS, Event, Recorder
from analyzer.logs.statements import Shape, read_statement

_MESSAGE = re.compile(
    r"(?:duration: (\d{1,12}\.\d{1,9}) ms(?:  |\s*\Z))?"
    r"(?:(statement|execute fetch from|execute|parse|bind)(?: [^:\n]*)?: ?)?"
)
_ECHO = re.compile(r"AUDIT: (?:SESSION|OBJECT),|duration: [\d.]+ ms  plan:")
_AUTHORIZED = re.compile(r"connection authorized: user=(\S+)(?:.*? application_name=(.*?)(?: SSL enabled| GSS \(|$))?")
_BEFORE_EXECUTION = re.compile(r"portal (?:\S+ )?(?:with )?parameter \$|^(?:PARSE|BIND)$", re.MULTILINE)
_OF_A_STATEMENT = re.compile(
    r"at character \d|syntax error|does not exist|permission denied for|violates|deadlock|canceling statement"
    r"|could not serialize|invalid input|value too long|out of range|division by zero"
)
"""Errors that a client's statement causes. Those of the server's own workers have no statement to show."""
_NAME_IN_ERROR = re.compile(r'permission denied for (?:materialized )?\w+ "?(\w+)|(\w+)" does not exist')
_TRANSACTION_CONTROL = frozenset({"BEGIN", "COMMIT", "ROLLBACK"})
"""A third of many a log, and nothing to count."""
_ERRORS = frozenset({"ERROR", "FATAL", "PANIC"})


class Entry(Struct, gc=False):
    """One message with the fields that belong to it."""

    severity: str
    message: str
    time: str
    session: str
    app: str
    user: str
    detail: str = ""
    statement: str = ""
    context: str = ""


class _Run(NamedTuple):
    """A statement that has been printed, and may still fail."""

    event: Event
    sql: str
    session: str
    is_echo: bool = False


class Unsettled(NamedTuple):
    """What a piece of a log cannot settle without the pieces before it, and what it leaves open for those after it."""

    early: list[Entry | str]
    """Entries that may tell how an earlier statement ended. A session's name says that it went on to the next."""
    running: list[tuple[str, _Run]]
    latest: list[tuple[str, Execution]]
    gaps: Gaps


def read_entries(entries: Iterable[Entry], recorder: Recorder, *, follows: bool, has_echoes: bool) -> Unsettled:
    """Reads one piece. `follows` says that it is not the first.

    A session's entries are left to the reader of the whole log until one ends whatever the session was doing. Where
    pgAudit or auto_explain repeat statements, or the prefix names no session, no entry is sure to, so all are left.
    """
    sessions = Sessions(recorder, Gaps(follows=follows), has_echoes=has_echoes)
    early: list[Entry | str] = []
    met: set[str] = set()
    for entry in entries:
        recorder.records += 1
        if follows and entry.session not in met:
            if has_echoes or not entry.session or not _starts_anew(entry):
                early.append(entry)
                continue
            met.add(entry.session)
            early.append(entry.session)
        sessions.read(entry)
    return sessions.unsettled(early)


def _starts_anew(entry: Entry) -> bool:
    step = _MESSAGE.match(entry.message)
    return entry.severity == "LOG" and bool(
        (step and step[2]) or _AUTHORIZED.match(entry.message) or entry.message.startswith("disconnection: ")
    )


class Sessions:
    """`log_statement` prints a statement before it runs, so it waits here until its session shows how it ended."""

    def __init__(self, recorder: Recorder, gaps: Gaps, *, has_echoes: bool = True) -> None:
        self._has_echoes = has_echoes
        self._recorder = recorder
        self._running: Recent[str, _Run] = Recent(2000, self._count)
        self._executions = Executions()
        self._gaps = gaps

    def unsettled(self, early: list[Entry | str]) -> Unsettled:
        return Unsettled(early, self._running.items(), self._executions.handover(), self._gaps)

    def settle(self, piece: Unsettled) -> None:
        """Takes the start of the next piece. It comes before the recorder takes the piece's counts."""
        for each in piece.early:
            if isinstance(each, str):
                self._running.drop(each)
            else:
                self.read(each)

    def resume(self, piece: Unsettled) -> None:
        """Takes the end of that piece."""
        self._gaps.add(piece.gaps)
        for key, run in piece.running:
            self._running.put(key, run)
        for key, execution in piece.latest:
            self._executions.latest.put(key, execution)

    def finish(self) -> None:
        self._running.clear()
        self._recorder.partial = self._gaps.reason() or self._recorder.partial

    def read(self, entry: Entry) -> None:
        if entry.severity != "LOG":
            if entry.severity in _ERRORS:
                self._read_error(entry)
            # Both extensions have a setting for the level at which they print.
            if entry.severity in _ERRORS or not _ECHO.match(entry.message):
                return
        match = _MESSAGE.match(entry.message)
        assert match
        printed, step = match.groups()
        duration = float(printed) if printed else None
        text = entry.message[match.end() :]
        if not step:
            self._read_other(entry, duration, text)
            return
        self._gaps.read_step(step, text, duration, entry.session)
        if duration is not None and duration < LOWEST_THRESHOLD_MS:
            self._recorder.note_fast(entry.app, entry.user, entry.session)
        if step in ("statement", "execute"):
            self._read_statement(entry, duration, text)
        elif (run := self._running.get(entry.session)) and not run.is_echo:
            self._running.drop(entry.session)

    def _read_statement(self, entry: Entry, duration: float | None, sql: str) -> None:
        recorder, session = self._recorder, entry.session
        recorder.has_statements = True
        # Where the prefix names no session, an error is tied to its statement by the text alone.
        key = session or sql.strip()
        if not self._has_echoes:
            self._executions.statements[session] = sql
        elif not (self._executions.is_new(session, Echo(STATEMENT, sql)) or self._running.take(key)):
            return
        self._running.drop(key)
        if sql in _TRANSACTION_CONTROL and duration is not None:
            return
        if "log_" in sql:
            self._gaps.read_setting(sql, is_sql=True)
        if entry.detail and entry.detail.startswith("prepare: "):
            session = session or entry.detail
            shape, place = read_statement(entry.detail[9:], "postgres", recorder.options.columns)
            recorder.add_shape(Event(place=place), Shape(prepares=shape.prepares), session)
        event = Event(recorder.time(entry.time), entry.app, duration=duration, user=entry.user)
        if duration is None:
            self._running.put(key, _Run(event, sql, session))
        else:
            event.by_duration = True
            recorder.add_sql(event, sql, "postgres", session)

    def _read_other(self, entry: Entry, duration: float | None, text: str) -> None:
        if duration is not None and not text:
            if run := self._running.get(entry.session):
                run.event.duration = duration
                self._running.drop(entry.session)
            else:
                self._gaps.read_bare_duration()
        elif text.startswith(("AUDIT: ", "plan:")):
            try:
                echo = read_audit(text) if text[0] == "A" else read_plan(text[5:], entry.context)
            except ValueError:
                self._recorder.skip(0, "a record of pgAudit or auto_explain is cut short")
            else:
                if echo:
                    self._read_echo(entry, duration, echo)
        elif text.startswith("parameter "):
            if self._gaps.read_setting(text, is_sql=False):
                self._recorder.complete_from = self._recorder.time(entry.time)
        elif entry.session and (authorized := _AUTHORIZED.match(text)):
            self._running.drop(entry.session)
            self._recorder.begin_session(entry.session, app_of(authorized[2] or "", authorized[1]))
        elif entry.session and text.startswith("disconnection: "):
            self._running.drop(entry.session)
            self._recorder.end_session(entry.session)

    def _read_echo(self, entry: Entry, duration: float | None, echo: Echo) -> None:
        executions, session = self._executions, entry.session
        self._recorder.has_statements = True
        if not (executions.is_new(session, echo) if echo.has_text else not executions.has_audit(session)):
            return
        time = self._recorder.time(entry.time)
        event = Event(time, entry.app, duration=duration, user=entry.user, selected=echo.selected)
        run = _Run(event, echo.sql, entry.session, is_echo=True)
        if echo.is_nested or not echo.has_text:
            self._count(run)
        else:
            key = entry.session or echo.text.strip()
            self._running.drop(key)
            self._running.put(key, run)

    def _read_error(self, entry: Entry) -> None:
        self._recorder.failed += entry.severity == "ERROR" or bool(entry.statement)
        key = entry.session or entry.statement.strip()
        is_shown = bool(entry.statement)
        if run := self._running.get(key):
            run.event.failed = run.event.duration is None and _ends(entry, run.sql)
            is_shown |= run.event.failed
            self._running.drop(key)
        if not is_shown and entry.severity == "ERROR" and _OF_A_STATEMENT.search(entry.message):
            self._recorder.partial = self._recorder.partial or NO_FAILED_STATEMENTS
        # A statement that fails has no duration, so this may be its only trace.
        if entry.statement:
            self._recorder.has_statements = True
            event = Event(self._recorder.time(entry.time), entry.app, failed=True, user=entry.user)
            self._recorder.add_sql(event, entry.statement, "postgres", entry.session)

    def _count(self, run: _Run) -> None:
        self._recorder.add_sql(run.event, run.sql, "postgres", run.session)


def _ends(error: Entry, sql: str) -> bool:
    """Whether the error is this statement's, rather than that of a later one that failed before it was logged."""
    if _BEFORE_EXECUTION.search(error.context):
        return False
    if error.statement:
        return error.statement.strip("; \t\r\n") == sql.strip("; \t\r\n")
    named = _NAME_IN_ERROR.search(error.message)
    if named and (named[1] or named[2]).lower() not in sql.lower():
        return False
    return error.severity == "ERROR" and not error.message.startswith("syntax error")
