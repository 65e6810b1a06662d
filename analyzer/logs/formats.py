"""The log formats, and how each is recognised."""

import re
from collections.abc import Callable
from typing import NamedTuple

from analyzer.logs import (
    access,
    aws,
    elk,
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
from analyzer.logs.recorder import Recorder
from analyzer.logs.tcp import PCAP_MAGICS, PCAPNG_MAGIC


class Format(NamedTuple):
    read: Callable[[LogFile, Recorder], None]
    line: str = ""
    """A pattern for the start of a line."""
    key: str = ""
    """A pattern for a key, if the format is JSON."""


FORMATS = {
    "postgres-csv": Format(postgres.read_csvlog, postgres.CSV_RECORD),
    "postgres-json": Format(postgres.read_jsonlog, key="error_severity"),
    "pg-stat-statements": Format(pg_stat_statements.read_export, pg_stat_statements.HEADER),
    "openlineage": Format(openlineage.read_events, key=openlineage.KEY),
    "snowflake": Format(warehouses.read_snowflake, warehouses.SNOWFLAKE_HEADER, warehouses.SNOWFLAKE_KEY),
    "bigquery": Format(warehouses.read_bigquery, warehouses.BIGQUERY_HEADER, warehouses.BIGQUERY_KEY),
    "athena": Format(warehouses.read_athena, warehouses.ATHENA_HEADER, warehouses.ATHENA_KEY),
    "mysql-general": Format(mysql.read_general, mysql.GENERAL_ENTRY),
    "mysql-slow": Format(mysql.read_slow, mysql.SLOW_ENTRY),
    "redis-monitor": Format(redis_monitor.read_monitor, redis_monitor.LINE),
    "redis-pcap": Format(redis_capture.read_capture),
    "s3-access": Format(aws.read_s3_log, aws.S3_LINE),
    "access": Format(access.read_access_log, access.LINE),
    "postgres": Format(postgres.read_stderr, rf"(?!\t).{{0,400}}?{postgres.SEVERITY}"),
    "otlp": Format(otlp.read_traces, key="resource_?[sS]pans|scope_?[sS]pans"),
    "cloudtrail": Format(aws.read_cloudtrail, key="eventSource|CloudTrailEvent"),
    "elk": Format(elk.read_export),
}

_JSON_LINE = re.compile(r'\{\s*"')
_LINE_START = 4096


def recognise(head: bytes) -> str:
    """The format of the first line that has one, since later lines may only quote another. Empty if none has."""
    if head.startswith((*PCAP_MAGICS, PCAPNG_MAGIC)):
        return "redis-pcap"
    text = head.decode("utf-8-sig", "replace")
    if is_json(head):
        return _json_format(text)
    patterns = {name: re.compile(format.line) for name, format in FORMATS.items() if format.line}
    for line in text.split("\n" if "\n" in text else "\r"):
        if _JSON_LINE.match(line):
            return _json_format(text)
        for name, pattern in patterns.items():
            if pattern.match(line, 0, _LINE_START):
                return name
    return "mysql-general" if re.match(mysql.BANNER, text) else ""


def _json_format(text: str) -> str:
    """An application's own log may have a key of an export by chance, so a field that holds SQL for ELK comes first."""
    if re.search(r'"_source"\s*:', text):
        return "elk"
    keys = (name for name, format in FORMATS.items() if format.key and re.search(rf'"(?:{format.key})"\s*:', text))
    name = next(keys, "elk")
    is_export = name in ("snowflake", "bigquery", "athena")
    return "elk" if is_export and re.search(r'"(?:@timestamp|db\.statement|sql)"\s*:', text) else name
