"""The log formats: how each is recognised, and where it may be cut into pieces."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

from analyzer.logs import (
    access,
    aws,
    elk,
    load_balancers,
    mysql,
    openlineage,
    otlp,
    pg_stat_statements,
    postgres,
    redis_capture,
    redis_monitor,
    warehouses,
)
from analyzer.logs.json_stream import is_json
from analyzer.logs.log_file import LogFile
from analyzer.logs.postgres_sessions import Unsettled
from analyzer.logs.recorder import Recorder
from analyzer.logs.tcp import PCAP_MAGICS, PCAPNG_MAGIC


class Format(NamedTuple):
    read: Callable[[LogFile, Recorder], Unsettled | None]
    line: str = ""
    """A pattern for the start of a line."""
    key: str = ""
    """A pattern for a key, if the format is JSON."""
    cut: bytes = b""
    """A pattern that ends where a piece may start. Without one, a log is read by one process."""
    signs: Mapping[str, tuple[bytes, ...]] = {}
    """Patterns, in lower case, for what makes a piece depend on the earlier ones. A false alarm costs only time."""
    setting: bytes = b""
    """A pattern for a line that holds until the next of its kind."""
    advice: str = ""
    """What to tell the user if the log has no record."""


def _before(pattern: str) -> bytes:
    return rf"\n(?={pattern})".encode()


_ANY_LINE = rb"\n"
_JSON_LINES = rb'\}\r?\n(?=\{")'
_OWN_NAMES = (rb"prepare", rb"temp(?:orary)?[\s\\/-]")
_POSTGRES = {"sessions": (rb"connection authorized", *_OWN_NAMES), "echoes": (rb"audit: ", rb"ms  plan:")}

FORMATS = {
    "postgres-csv": Format(
        postgres.read_csvlog, postgres.CSV_RECORD, cut=_before(postgres.CSV_RECORD), signs=_POSTGRES
    ),
    "postgres-json": Format(postgres.read_jsonlog, key="error_severity", cut=_JSON_LINES, signs=_POSTGRES),
    "pg-stat-statements": Format(
        pg_stat_statements.read_export,
        pg_stat_statements.HEADER,
        advice="no rows under a header with `query` and `calls`",
    ),
    "openlineage": Format(
        openlineage.read_events,
        key=openlineage.KEY,
        advice="no event tells of a run; those that describe a job, or that dfg rendered, are no evidence",
    ),
    "snowflake": Format(
        warehouses.read_snowflake,
        warehouses.SNOWFLAKE_HEADER,
        warehouses.SNOWFLAKE_KEY,
        advice="no rows with a QUERY_TEXT column",
    ),
    "bigquery": Format(
        warehouses.read_bigquery,
        warehouses.BIGQUERY_HEADER,
        warehouses.BIGQUERY_KEY,
        advice="no rows with a `query` or `referenced_tables` column",
    ),
    "athena": Format(
        warehouses.read_athena,
        warehouses.ATHENA_HEADER,
        warehouses.ATHENA_KEY,
        advice="no execution with its `Query`; give the ids to `aws athena batch-get-query-execution`",
    ),
    "mysql-general": Format(
        mysql.read_general,
        mysql.GENERAL_ENTRY,
        cut=_before(rf"(?=\d{{4}}[\d-])(?m:{mysql.GENERAL_ENTRY})"),
        signs={"sessions": (b"",)},
    ),
    "mysql-slow": Format(
        mysql.read_slow,
        mysql.SLOW_ENTRY,
        cut=_before(r"# Time: \d"),
        signs={"sessions": _OWN_NAMES},
        setting=rb"\nuse ([^\n]*);\r?\nSET ",
    ),
    "redis-monitor": Format(redis_monitor.read_monitor, redis_monitor.LINE),
    "redis-pcap": Format(
        redis_capture.read_capture, advice="the capture holds no Redis commands (is the connection encrypted?)"
    ),
    "s3-access": Format(aws.read_s3_log, aws.S3_LINE, cut=_ANY_LINE),
    "elb": Format(load_balancers.read_elb_log, load_balancers.ELB_LINE, cut=_ANY_LINE),
    "heroku-router": Format(load_balancers.read_router_log, load_balancers.ROUTER_LINE, cut=_ANY_LINE),
    "access": Format(access.read_access_log, access.LINE, cut=_ANY_LINE),
    "postgres": Format(
        postgres.read_stderr,
        rf"(?!\t).{{0,600}}?{postgres.SEVERITY}",
        cut=_before(r"(?!\t)(?:(?!:  ).){0,600}?(?:LOG|ERROR):  "),
        signs=_POSTGRES,
    ),
    "otlp": Format(otlp.read_traces, key="resource_?[sS]pans|scope_?[sS]pans"),
    "cloudtrail": Format(aws.read_cloudtrail, key="eventSource|CloudTrailEvent", cut=_JSON_LINES),
    "elk": Format(
        elk.read_export,
        cut=_JSON_LINES,
        signs={"sessions": _OWN_NAMES},
        advice="no document holds SQL or a request; name its field with --field statement=PATH",
    ),
}

_EXPORTS = ("snowflake", "bigquery", "athena")
UNDER_A_HEADER = ("pg-stat-statements", *_EXPORTS)
"""A prefix on their header may pass for a column."""
AFTER_ANY_PREFIX = ("access", "postgres")
"""Their lines may start with anything, so they fit a line that is still in its envelope."""

_JSON_LINE = re.compile(r'\{\s*"')
_REDIRECTED = re.compile(r"LOG:  redirecting log output.{0,80}\n(?:.{0,600}HINT:  .*\n)?(.*)")
_LINE_START = 4096


def recognise(head: bytes, *, has_fields: bool = False) -> str:
    """The format of the first line that has one, since later lines may only quote another. Empty if none has.

    `has_fields` says that the user has named the fields of ELK documents.
    """
    if head.startswith((*PCAP_MAGICS, PCAPNG_MAGIC)):
        return "redis-pcap"
    text = head.decode("utf-8-sig", "replace").replace("\xa0", " ")
    if is_json(head):
        return _json_format(text, has_fields)
    for line in text.split("\n" if "\n" in text else "\r"):
        if _JSON_LINE.match(line):
            return _json_format(text, has_fields)
        if name := format_of_line(line):
            return (name == "postgres" and _after_redirection(text)) or name
    return "mysql-general" if re.match(mysql.BANNER, text) else ""


def _after_redirection(text: str) -> str:
    """In a container, the server's first lines are plain, and its collector may then print csvlog or jsonlog."""
    found = _REDIRECTED.search(text)
    line = found[1] if found else ""
    if re.match(postgres.CSV_RECORD, line):
        return "postgres-csv"
    return "postgres-json" if _JSON_LINE.match(line) and '"error_severity"' in line else ""


def format_of_line(line: str) -> str:
    return next((name for name, pattern in _line_patterns() if pattern.match(line, 0, _LINE_START)), "")


@cache
def _line_patterns() -> list[tuple[str, re.Pattern[str]]]:
    return [(name, re.compile(format.line)) for name, format in FORMATS.items() if format.line]


def _json_format(text: str, has_fields: bool) -> str:
    """An application's own log may have a key of an export by chance, so a field that holds SQL for ELK comes first."""
    if re.search(r'"_source"\s*:', text):
        return "elk"
    keys = (name for name, format in FORMATS.items() if format.key and re.search(rf'"(?:{format.key})"\s*:', text))
    name = next(keys, "elk")
    is_elk = has_fields or re.search(r'"(?:@timestamp|db\.statement|sql)"\s*:', text)
    return "elk" if name in _EXPORTS and is_elk else name
