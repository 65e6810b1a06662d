"""`dfg ingest`."""

import io
import sys
from collections.abc import Iterator
from datetime import UTC, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, cast
from zoneinfo import ZoneInfo

import click

from analyzer.cli.output import output_option, tell, warn, write_output
from analyzer.errors import InputError

if TYPE_CHECKING:
    from analyzer.logs.ingest import Ingest
    from analyzer.logs.recorder import Recorder


@click.command("ingest", short_help="Turn logs into runtime rows.")
@click.argument("logs", nargs=-1, metavar="[FILE|FOLDER|URL]...")
@click.option("--format", "format_name", default="", metavar="NAME", help="The format, if it is not recognised.")
@click.option("--host", default="", help="The host that an access log belongs to, where it names none.")
@click.option("--app", default="", metavar="NAME", help="The caller, where the log names none.")
@click.option("--repo", default="", metavar="NAME", help="The repository that the log's file paths are in.")
@click.option("--timezone", default="", metavar="ZONE", help="The zone of times that have none.  [default: UTC]")
@click.option(
    "--log-line-prefix", default="", metavar="TEXT", help="PostgreSQL's setting, if its fields are unlabelled."
)
@click.option("--field", "fields", multiple=True, metavar="ROLE=PATH", help="Where ELK documents keep a fact.")
@click.option("--index", default="", metavar="PATTERN", help="The indices to read from a URL.")
@click.option("--query", default="", metavar="LUCENE", help="Read only the documents that match, from a URL.")
@click.option(
    "--complete/--partial", default=None, help="Whether the logs hold every access. Partial ones only confirm."
)
@click.option(
    "--scan", metavar="TSV", help="A scan. The words of its keys and paths are never masked, and its schema is used."
)
@click.option("--columns", is_flag=True, help="Add a flow for each column that logged SQL names.")
@output_option
def command(
    logs: tuple[str, ...],
    format_name: str,
    host: str,
    app: str,
    repo: str,
    timezone: str,
    log_line_prefix: str,
    fields: tuple[str, ...],
    index: str,
    query: str,
    complete: bool | None,
    scan: str | None,
    columns: bool,
    output: str | None,
) -> None:
    """Turn logs into runtime rows for `dfg diff`.

    Reads files, gzip, folders, standard input (`-`) and a live Elasticsearch or OpenSearch (a URL, with --index).

    \b
    Formats: postgres, postgres-csv, postgres-json, pg-stat-statements,
    mysql-general, mysql-slow, elk, otlp, redis-monitor, redis-pcap,
    access (nginx, Apache, varnishncsa), s3-access, cloudtrail,
    snowflake, bigquery, athena, openlineage.
    """
    from analyzer.flows.schema import replay_schema
    from analyzer.flows.tsv import FlowFile, format_flows, read_flows
    from analyzer.logs.ingest import Ingest
    from analyzer.logs.recorder import Options
    from analyzer.logs.vocabulary import scanned_names

    if not logs and sys.stdin.isatty():
        raise click.UsageError("name a log, or pipe one in")
    if bool(index) != any(map(_is_url, logs)) or (query and not index):
        raise click.UsageError("a URL needs --index, and --index and --query need a URL")
    if not all(field.partition("=")[2] for field in fields):
        raise click.UsageError("write --field as ROLE=PATH, such as statement=query.text")
    roles = dict(field.split("=", 1) for field in fields)
    host = host.split("://")[-1].strip("/").lower()
    zone, stored = _zone(timezone), read_flows(scan) if scan else FlowFile()
    known = scanned_names(stored.flows), columns, replay_schema(stored.schema)
    ingest = Ingest(Options(format_name.lower(), host, app, repo, zone, log_line_prefix, roles, complete, *known))
    for log in _expand(logs or ("-",), output):
        _summarise(_read(ingest, log, index, query))
    write_output(format_flows(ingest.result()), output)


def _is_url(log: str) -> bool:
    return log.startswith(("http://", "https://"))


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise InputError(f"unknown time zone `{name}`; use a name such as Europe/Warsaw") from None


def _expand(logs: tuple[str, ...], output: str | None) -> Iterator[str]:
    """Each log once, however often it is named."""
    target = Path(output).resolve() if output and output != "-" else None
    seen = set()
    for log in logs:
        if log == "-" or _is_url(log):
            yield log
            continue
        if Path(log).resolve() == target:
            raise InputError(f"{log}: the output would replace this log")
        inside = (path for path in Path(log).rglob("[!.]*") if path.is_file())
        for path in sorted(inside) if Path(log).is_dir() else [Path(log)]:
            if path.resolve() not in seen and path.resolve() != target:
                seen.add(path.resolve())
                yield str(path)


def _read(ingest: "Ingest", log: str, index: str, query: str) -> "Recorder":
    from analyzer.logs.search_server import address_of, read_hits

    if _is_url(log):
        address = address_of(log)
        return ingest.read_hits(address, read_hits(address, index, query), filtered=bool(query))
    if log == "-":
        return ingest.read_stream("standard input", cast(io.BufferedIOBase, sys.stdin.buffer))
    with open(log, "rb") as stream:
        return ingest.read_stream(log, stream)


def _summarise(log: "Recorder") -> None:
    if not log.format:
        warn(f"{log.name}: empty")
        return
    figures = (
        f"{log.records:,} records, {log.accesses:,} accesses, {log.failed:,} failed, {log.skipped.total():,} skipped"
    )
    partial = log.coverage()[0].partial
    tell(f"{log.name}: {log.format}, {figures}" + (f"; only confirms ({partial})" if partial else ""))
    if log.repeats:
        warn(f"{log.name}: repeats another of these logs; what they share counts once")
    for reason, count in log.skipped.items():
        line = log.first_skipped[reason]
        warn(f"{log.name}{f':{line}' if line else ''}: skipped {count:,}: {reason}")
    if log.tally.overflowed:
        warn(f"{log.name}: too many distinct rows; {log.tally.overflowed:,} accesses are counted under `?`")
    if not log.accesses and log.format.startswith("postgres"):
        warn(f"{log.name}: no statement touches a table; is log_min_duration_statement = 0, and lc_messages English?")
