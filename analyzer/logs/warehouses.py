"""The query histories of Snowflake, BigQuery and Athena."""

import re
from collections.abc import Iterator
from datetime import datetime

from analyzer.logs.caller import app_of
from analyzer.logs.clock import exact_time
from analyzer.logs.exports import header_with, nested, oldest_first, read_rows
from analyzer.logs.json_stream import Document, lookup, objects_at, text_at
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Event, Recorder
from analyzer.logs.statements import LoggedAccess, read_statement, renamed
from analyzer.sql.names import node_of

SNOWFLAKE_HEADER = header_with("query[_ ]text|sql[_ ]text")
BIGQUERY_HEADER = header_with(
    "job[_ ]id|creation[_ ]time|user[_ ]email|statement[_ ]type", "query|referenced[_ ]tables[\\w.]*"
)
ATHENA_HEADER = header_with("(?:query[_ ]?)?execution[_ ]?id", "query")

SNOWFLAKE_KEY = r"QUERY_TEXT|query_text"
BIGQUERY_KEY = r"referenced_tables|jobReference|total_slot_ms|total_bytes_billed|statement_type|creation_time"
ATHENA_KEY = r"QueryExecution(?:s|Ids?)?|QueryExecutionContext"

EXPORTED = "an export may be filtered"
"""It is made by a query with its own WHERE and LIMIT, and by a role that may not see everybody's statements."""

_SNOWFLAKE_TEXT_LENGTH = 100_000
_IDENTIFIER = re.compile(
    r"""\b(FROM|JOIN|INTO|UPDATE|TABLE|USING)\s+(?:IDENTIFIER|TABLE)\s*\(\s*'([\w$."]+)'\s*\)""", re.I
)
_SCRIPT = re.compile(r"\s*(?:DECLARE\b|BEGIN\s+(?!TRANSACTION|WORK|NAME)\w|EXECUTE\s+IMMEDIATE\b)", re.IGNORECASE)
_BUCKET = r"(?:(?P<s3>s3)://|(?P<gcs>gcs|gs)://|(?P<blob>azure)://[\w.-]+/)(?P<name>[a-z0-9._-]+)"
_COPIED = re.compile(
    rf"""\s*(?:COPY|UNLOAD|EXPORT|LOAD)\b(?:[^'"]++|'[^']*+'|"[^"]*+")*?['"]{_BUCKET}""", re.IGNORECASE
)
_URIS = {"load.sourceUris": False, "extract.destinationUris": True}
_STARTED = ("start_time", "started", "end_time")
_SUBMITTED = ("status.SubmissionDateTime", "status.submissiondatetime", "submissiondatetime", "start_time")
_CREATED = ("creation_time", "start_time", "end_time", "statistics.creationTime")
_RECORDS = ("status", "statistics", "queryexecutioncontext", "error_result", "session_info")
_NULLS = frozenset({"null", "none", "nan", "\\n"})
_NUMBER = re.compile(r"(\d{1,3}(?:[,. \u00a0\u202f]\d{3}){1,4}|\d{1,15})(?:\.0+)?")


def read_snowflake(source: LogFile, recorder: Recorder) -> None:
    for line, row, time in _executions(source, recorder, SNOWFLAKE_HEADER, ("query_text", "sql_text"), _STARTED):
        sql = _text(row, "query_text", "sql_text")
        # Each statement of a batch or a script has a row of its own.
        if _text(row, "query_type").upper() == "MULTI_STATEMENT" or _SCRIPT.match(sql):
            continue
        if len(sql) >= _SNOWFLAKE_TEXT_LENGTH:
            recorder.skip(line, "Snowflake kept only the start of the statement")
            sql = sql.rpartition(" ")[0]
        status = _text(row, "execution_status", "status").lower()
        failed = status not in ("success", "succeeded") if status else bool(_text(row, "error_code"))
        app = app_of(*(_text(row, name).lower() for name in ("user_name", "user", "role_name")))
        event = Event(time, app, duration=_number(row, "total_elapsed_time"), failed=failed)
        home = _text(row, "database_name").lower(), _text(row, "schema_name").lower()
        _add(recorder, event, _IDENTIFIER.sub(r"\1 \2", sql), "snowflake", home, _text(row, "session_id"))


def read_athena(source: LogFile, recorder: Recorder) -> None:
    for _, row, time in _executions(
        source, recorder, ATHENA_HEADER, ("query", "queryexecution", "queryexecutions"), _SUBMITTED
    ):
        failed = _text(row, "status.State", "status.state", "state", "status").upper() not in ("SUCCEEDED", "")
        app = app_of(_text(row, "workgroup", "work_group").replace("primary", ""))
        duration = _number(row, "statistics.TotalExecutionTimeInMillis", "statistics.totalexecutiontimeinmillis")
        database = _text(row, "queryexecutioncontext.Database", "queryexecutioncontext.database", "database")
        sql = re.sub(r'(?i)["`]?\bAwsDataCatalog["`]?\.', "", _text(row, "query"))
        _add(recorder, Event(time, app, duration=duration, failed=failed), sql, "athena", (database.lower(),), app)


def read_bigquery(source: LogFile, recorder: Recorder) -> None:
    """Takes rows of `INFORMATION_SCHEMA.JOBS`, and the job objects that `bq` prints."""
    keys = ("query", "referenced_tables", "destination_table", "configuration")
    for line, row, time in _executions(source, recorder, BIGQUERY_HEADER, keys, _CREATED):
        # The view has a child job for each statement of a script.
        if _text(row, "statement_type").upper() == "SCRIPT" or lookup(row, "configuration.dryRun"):
            continue
        error = lookup(row, "error_result") or lookup(row, "status.errorResult")
        failed = bool(_text(error, "reason", "message") or _text(row, "error_result.reason"))
        failed |= _text(row, "state", "status.state").upper() not in ("DONE", "")
        began, ended = (exact_time(_text(row, f"{each}_time", f"statistics.{each}Time")) for each in ("start", "end"))
        duration = (ended - began).total_seconds() * 1000 if began and ended else None
        # A service account names a program. Any other address is a person's.
        account, _, domain = _text(row, "user_email").partition("@")
        app = app_of(account) if domain.endswith(".gserviceaccount.com") else ""
        _add_job(recorder, Event(time, app, duration=duration, failed=failed), row, line)


def _add_job(recorder: Recorder, event: Event, row: Document, line: int) -> None:
    reads = _tables(row, "referenced_tables", "statistics.query.referencedTables")
    reads += _tables(row, "configuration.copy.sourceTables", "configuration.copy.sourceTable")
    reads += _tables(row, "configuration.extract.sourceTable")
    targets = (f"configuration.{job}.destinationTable" for job in ("query", "load", "copy"))
    writes = _tables(row, "destination_table", *targets)
    if sql := _text(row, "query", "configuration.query.query"):
        project = _text(row, "project_id", "jobreference.projectId").lower()
        dataset = _text(row, "configuration.query.defaultDataset.datasetId").lower()
        session = _text(row, "session_info.session_id", "parent_job_id", "job_id")
        found = _add(recorder, event, sql, "bigquery", (project, dataset), session, (*reads, *writes))
        # The text names views where `referenced_tables` has the tables behind them, and is there for a cached result.
        if any(each.writes for each in found) or not re.match(
            r"\W*(?:SELECT|WITH|FROM)\b", _without_comments(sql), re.I
        ):
            return
        reads = []
    else:
        recorder.failed += event.failed
        if not (reads or writes) and _text(row, "job_type").upper() in ("QUERY", ""):
            recorder.skip(line, "the job has neither its query nor its tables")
    statement = _text(row, "statement_type").upper()
    changes = statement in ("INSERT", "UPDATE", "DELETE", "MERGE")
    job = _text(row, "job_type", "configuration.jobType").upper()
    operation = statement if changes else job if job in ("LOAD", "COPY") else "INSERT"
    accesses = [LoggedAccess(name, False, "SELECT") for name in reads if not (changes and name in writes)]
    for path, is_written in _URIS.items():
        found_urls = re.finditer(_BUCKET, str(lookup(row, f"configuration.{path}") or ""))
        accesses += (LoggedAccess(name, is_written, "COPY") for name in dict.fromkeys(map(_bucket, found_urls)))
    recorder.add_accesses(event, (*accesses, *(LoggedAccess(name, True, operation) for name in writes)))


def _without_comments(sql: str) -> str:
    return re.sub(r"\A(?:\s++|/\*.*?\*/|(?:--|#)[^\n]*+)*+", "", sql, flags=re.DOTALL)


def _tables(row: Document, *paths: str) -> list[str]:
    """The nodes of the tables at the paths. A dataset that starts with `_` holds results and scripts' tables."""
    nodes = []
    for path in paths:
        value = nested(lookup(row, path))
        value = value.get(path, value) if isinstance(value, dict) else value
        flat = {part: row.get(f"{path}.{part}") for part in ("project_id", "dataset_id", "table_id")}
        for table in value if isinstance(value, list) else [value or flat]:
            parts = [_text(table, f"{part}_id", f"{part}Id").lower() for part in ("project", "dataset", "table")]
            if all(parts) and not parts[1].startswith("_") and not parts[2].startswith("information_schema."):
                nodes.append(node_of((parts[0], parts[1], parts[2].partition("$")[0])))
    return list(dict.fromkeys(filter(None, nodes)))


def _executions(
    source: LogFile, recorder: Recorder, header: str, keys: tuple[str, ...], times: tuple[str, ...]
) -> Iterator[tuple[int, Document, datetime | None]]:
    """Each row that has one of the keys, with its line and its time."""
    recorder.partial = EXPORTED
    found = read_rows(source, header, lambda row: any(key in row for key in keys))
    rows = ((line, each) for line, row in found for each in _unpacked(row))
    for line, row in oldest_first(rows, lambda pair: exact_time(_text(pair[1], *times))):
        text = _text(row, *times)
        # A spreadsheet's number for a day would pass for a moment in 1970.
        time = None if re.fullmatch(r"\d{1,5}(?:\.\d+)?", text) else recorder.time(text)
        if text and not time:
            recorder.skip(line, "the time is not like 2026-03-31 12:00:00, so the flow has no date")
        recorder.records += 1
        yield line, row, time


def _unpacked(row: Document) -> list[Document]:
    """The executions inside what `aws athena` prints, and the records that a CSV holds as JSON."""
    if "queryexecution" in row or "queryexecutions" in row:
        inside = [row.get("queryexecution"), *objects_at(row, "queryexecutions")]
        return [{name.lower(): value for name, value in each.items()} for each in inside if isinstance(each, dict)]
    return [{**row, **{name: nested(row[name]) for name in _RECORDS if name in row}}]


def _add(
    recorder: Recorder,
    event: Event,
    sql: str,
    dialect: str,
    home: tuple[str, ...],
    session: str,
    known: tuple[str, ...] = (),
) -> tuple[LoggedAccess, ...]:
    """Counts a statement under its tables' full names: those among `known`, or else in the schema `home`."""

    def full_name(node: str) -> str:
        name = node.removeprefix("db:")
        if name == node or name == "?" or recorder.is_temporary(node, session):
            return node
        fitting = {each for each in known if each.endswith(f".{name}")}
        if len(fitting) == 1:
            return fitting.pop()
        missing = home[: max(len(home) - name.count("."), 0)]
        return node_of((*missing, *name.split("."))) or "" if all(missing) else node

    recorder.failed += event.failed
    shape, event.place = read_statement(sql, dialect, recorder.options.columns)
    if not event.failed:
        recorder.remember(shape, event.place, session)
    accesses = renamed(shape.accesses + recorder.executed(shape, event, session), full_name)
    if copied := _COPIED.match(sql):
        accesses += (LoggedAccess(_bucket(copied), not any(each.writes for each in accesses), "COPY"),)
    recorder.add_accesses(event, accesses, session, ddl=shape.defines)
    return accesses


def _bucket(url: re.Match[str]) -> str:
    return next(f"{kind}:{url['name'].lower()}" for kind in ("s3", "gcs", "blob") if url[kind])


def _text(row: object, *paths: str) -> str:
    texts = (text_at(row, path).strip() for path in paths)
    return next((text for text in texts if text and text[:5].lower() not in _NULLS), "")


def _number(row: Document, *paths: str) -> float | None:
    """A whole number, which a spreadsheet may have grouped in thousands."""
    found = _NUMBER.fullmatch(_text(row, *paths))
    return float(re.sub(r"\D", "", found[1])) if found else None
