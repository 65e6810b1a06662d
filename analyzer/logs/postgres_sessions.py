"""Turns the entries of a PostgreSQL log, in any of its three forms, into executions."""

import re
from dataclasses import dataclass

from analyzer.logs.caller import app_of
from analyzer.logs.postgres_gaps import Gaps
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import Event, Recorder
from analyzer.logs.statements import read_statement

_MESSAGE = re.compile(
    r"(?:duration: (\d{1,12}\.\d{1,9}) ms(?:  |\s*\Z))?"
    r"(?:(statement|execute fetch from|execute|parse|bind)(?: [^:\n]*)?: ?)?"
)
_AUTHORIZED = re.compile(r"connection authorized: user=(\S+)(?:.*? application_name=(.*?)(?: SSL enabled| GSS \(|$))?")
_BEFORE_EXECUTION = re.compile(r"portal (?:\S+ )?(?:with )?parameter \$|^(?:PARSE|BIND)$", re.MULTILINE)


@dataclass(slots=True)
class Entry:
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


class Sessions:
    """`log_statement` prints a statement before it runs, so it waits here until its session shows how it ended."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._running: Recent[str, tuple[Event, str, str]] = Recent(2000, lambda run: self._count(*run))
        self._callers: Recent[str, tuple[str, str]] = Recent()
        self._gaps = Gaps()

    def read(self, entry: Entry) -> None:
        if entry.severity == "LOG":
            self._read_log(entry)
        elif entry.severity in ("ERROR", "FATAL", "PANIC"):
            self._read_error(entry)

    def finish(self) -> None:
        self._running.clear()
        self._recorder.partial = self._gaps.reason() or self._recorder.partial

    def _read_log(self, entry: Entry) -> None:
        match = _MESSAGE.match(entry.message)
        assert match
        duration, step = match.groups()
        if not step:
            self._read_other(entry, duration if match.end() == len(entry.message) else None)
            return
        self._running.drop(entry.session)
        sql, caller = entry.message[match.end() :], entry.app or self._caller(entry)
        typical = self._gaps.read_step(step, sql, float(duration) if duration else None, caller, entry.session)
        if step not in ("statement", "execute"):
            return
        self._gaps.read_setting(sql, is_sql=True)
        session = entry.session
        if entry.detail.startswith("prepare: "):
            session = session or entry.detail
            self._recorder.remember(
                *read_statement(entry.detail[9:], "postgres", self._recorder.options.columns), session
            )
        event = Event(self._recorder.time(entry.time), caller, typical=typical)
        if duration:
            event.duration = float(duration)
            self._count(event, sql, session)
            return
        # Where the prefix names no session, an error is tied to its statement by the text alone.
        key = entry.session or sql.strip()
        self._running.drop(key)
        self._running.put(key, (event, sql, session))

    def _read_other(self, entry: Entry, duration: str | None) -> None:
        if duration and (run := self._running.get(entry.session)):
            run[0].duration = float(duration)
            self._running.drop(entry.session)
        elif duration:
            self._gaps.read_bare_duration()
        elif entry.message.startswith("parameter "):
            if self._gaps.read_setting(entry.message, is_sql=False):
                self._recorder.complete_from = self._recorder.time(entry.time)
        elif entry.session and (authorized := _AUTHORIZED.match(entry.message)):
            self._running.drop(entry.session)
            self._callers.put(entry.session, (app_of(authorized[2] or ""), app_of(authorized[1])))
        elif entry.message.startswith("disconnection: "):
            self._running.drop(entry.session)
            self._callers.drop(entry.session)

    def _read_error(self, entry: Entry) -> None:
        self._recorder.failed += entry.severity == "ERROR" or bool(entry.statement)
        key = entry.session or entry.statement.strip()
        if run := self._running.get(key):
            if _ends(entry, run[1]):
                run[0].failed = True
            self._running.drop(key)
        # A statement that fails has no duration, so this may be its only trace.
        if entry.statement:
            event = Event(self._recorder.time(entry.time), entry.app or self._caller(entry), failed=True)
            self._count(event, entry.statement, entry.session)

    def _caller(self, entry: Entry) -> str:
        app, user = self._callers.get(entry.session) or ("", "")
        return app or user or entry.user

    def _count(self, event: Event, sql: str, session: str) -> None:
        self._recorder.add_sql(event, sql, "postgres", session)


def _ends(error: Entry, sql: str) -> bool:
    """Whether the error is this statement's, rather than that of a later one that failed before it was logged."""
    if _BEFORE_EXECUTION.search(error.context):
        return False
    if error.statement:
        return error.statement.strip() == sql.strip()
    return error.severity == "ERROR" and not error.message.startswith("syntax error")
