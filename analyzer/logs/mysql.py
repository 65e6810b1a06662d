"""The general and slow query logs of MySQL and MariaDB."""

import re

from analyzer.logs.caller import app_of
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Event, Recorder
from analyzer.logs.statements import Shape, read_statement
from analyzer.logs.totals import SLOW_ONLY

_TAB = r"(?:\t| {8})"
"""journalctl prints a tab as eight spaces."""
_COMMON = r"Query|Execute|Prepare|Connect|Quit|Init DB|Close stmt|Reset stmt|Ping"
"""These commands are known even where copying has turned the tabs round them into spaces."""
GENERAL_ENTRY = (
    r"(?:(\d{6} [ \d]\d:\d\d:\d\d)[\t ]|(\d{4}-\d\d-\d\dT[\d:.]{8,15}(?:Z|[+-]\d\d:\d\d)?)\t?|\t\t"
    # An envelope may have changed or dropped the tabs that stand for the time.
    rf"|(?= *\d+ (?:{_COMMON})(?:[\t ]|\r?$)))"
    # Cloud SQL adds the user, the client and the server's id.
    r" *(?:([^\s\[]*)\[[^\]\n]*\] @ [^\[\n]*\[[^\]\n]*\] *(?=\d+ \d))?(\d{1,20})(?: \d+)?"
    rf" ({_COMMON}|[A-Z][A-Za-z_]{{2,20}}(?: [A-Za-z]{{1,12}}){{0,2}}(?={_TAB}|\r?$))(?:\t| +|\r?$)"
)
SLOW_ENTRY = r"# (?:Time: \d|User@Host: )"
BANNER = r"\S.{0,300}, Version: .{0,300}started with:|Tcp port: \d|TCP Port: \d|Time\s+Id\s+Command\s+Argument"

_GENERAL = re.compile(GENERAL_ENTRY)
_BANNER = re.compile(BANNER)
_SLOW_HEADER = re.compile(r"(?:#[^\n]*\n)*+(?:use ([^\n]*);\r?\n(?=SET ))?(?:SET [\w=,]*?timestamp=([\d.]+);\r?\n)?")
_DATABASE = re.compile(r" on (\S*?)(?: using |\s*$)")
_SLOW_SCHEMA = re.compile(r"\bSchema: (\S*)")
_SLOW_USER = re.compile(r"# User@Host: ([^\[\s]*)")
_SLOW_TIME = re.compile(r"# Time: ([^\r\n]+)")
_SLOW_SESSION = re.compile(r"(?:Thread_id|\bId): +(\d+)")
_SLOW_DURATION = re.compile(r"Query_time: (\d{1,12}(?:\.\d+)?)")
_SLOW_FAILURE = re.compile(r"\b(?:Last_errno|Errno): [1-9]")
_TURNED_OFF = re.compile(
    r"""\s*SET\b.{0,40}?\b(?:general_log\s*:?=\s*['"]?(?:OFF|0|FALSE|DEFAULT)|sql_log_off\s*:?=\s*['"]?(?:ON|1|TRUE)"""
    r"""|log_output\s*:?=\s*['"]?(?:NONE|TABLE)(?!\s*,))\b""",
    re.IGNORECASE,
)


def read_general(source: LogFile, recorder: Recorder) -> None:
    time = ""
    for line, record in source.records(re.compile(f"{GENERAL_ENTRY}|{BANNER}").match):
        entry = _GENERAL.match(record)
        if not entry:
            _pass_over(record, line, recorder)
            continue
        recorder.records += 1
        # MariaDB and MySQL 5.6 print the time only when it changes.
        time = entry[1] or entry[2] or time
        session, command, argument = entry[4], entry[5], record[entry.end() :]
        if command in ("Connect", "Change user") and not argument.startswith("Access denied"):
            database = _DATABASE.search(argument)
            recorder.begin_session(session, app_of(argument.partition("@")[0]), database[1].lower() if database else "")
        elif command == "Init DB" and argument.strip():
            recorder.add_shape(Event(), Shape(database=argument.strip().lower()), session)
        elif command == "Quit":
            recorder.end_session(session)
        elif command in ("Query", "Execute") and source.is_whole(line, record):
            if "log" in argument[:80].lower() and _TURNED_OFF.match(argument):
                recorder.partial = "logging was turned off"
            event = Event(recorder.time(time or source.origin(line).time), user=app_of(entry[3] or ""))
            _add_statement(event, argument, session, recorder)


def read_slow(source: LogFile, recorder: Recorder) -> None:
    recorder.partial = SLOW_ONLY
    # The server prints `use` only where the database is not that of the entry before.
    time, database = "", source.before.setting
    for line, record in source.records(re.compile(f"{SLOW_ENTRY}|{BANNER}").match):
        if stamp := _SLOW_TIME.match(record):
            time = stamp[1]
        header = _SLOW_HEADER.match(record)
        assert header
        fields, sql = header[0], record[header.end() :]
        database = header[1] or database
        duration = _SLOW_DURATION.search(fields)
        if not duration:
            _pass_over(record[stamp.end() :] if stamp else record, line, recorder)
            continue
        recorder.records += 1
        failed = bool(_SLOW_FAILURE.search(fields))
        recorder.failed += failed
        if ";" not in sql and "# administrator command" not in fields:
            recorder.skip(line, "cut short")
        else:
            user, session = _SLOW_USER.search(fields), _SLOW_SESSION.search(fields)
            event = Event(
                recorder.time(header[2] or time or source.origin(line).time),
                app_of(user[1] if user else ""),
                failed=failed,
            )
            schema = _SLOW_SCHEMA.search(fields)
            event.database = (schema[1] if schema else database).strip("`").lower()
            event.duration = float(duration[1]) * 1000
            _add_statement(event, sql, session[1] if session else "", recorder)


def _add_statement(event: Event, sql: str, session: str, recorder: Recorder) -> None:
    """Both logs print the text that an EXECUTE runs as an entry of its own, so its name is not looked up."""
    shape, event.place = read_statement(sql, "mysql", recorder.options.columns)
    recorder.add_shape(event, shape._replace(executes=()) if shape.executes else shape, session)


def _pass_over(record: str, line: int, recorder: Recorder) -> None:
    if _BANNER.match(record):
        recorder.recognised = True
        line, record = line + 1, record.partition("\n")[2]
    if record.strip():
        recorder.skip(line, "not a MySQL log entry")
