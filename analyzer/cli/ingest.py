"""`dfg ingest`."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, tzinfo
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

import click

from analyzer.cli.output import output_option, tell, warn, write_output
from analyzer.errors import InputError
from analyzer.flows.wording import one_line

if TYPE_CHECKING:
    from analyzer.logs.ingest import Summary
    from analyzer.logs.unpacking import Source

_NAMED = 10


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
@click.option("-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes; by default one a core.")
@click.option("--scheduler", metavar="ADDRESS", help="Read on the workers of this Dask scheduler.")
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
    jobs: int | None,
    scheduler: str | None,
    output: str | None,
) -> None:
    """Turn logs into runtime rows for `dfg diff`.

    Reads files, folders, standard input (`-`), s3:// and gs:// URLs, and a live Elasticsearch or OpenSearch (a URL,
    with --index). A log may be packed, and may be in the envelope of syslog, a container or a cloud.

    \b
    Formats: postgres, postgres-csv, postgres-json, pg-stat-statements,
    mysql-general, mysql-slow, elk, otlp, redis-monitor, redis-pcap,
    access (nginx, Apache, varnishncsa), elb, heroku-router, s3-access,
    cloudtrail, snowflake, bigquery, athena, openlineage.
    """
    from analyzer.flows.schema import replay_schema
    from analyzer.flows.tsv import FlowFile, format_flows, read_flows
    from analyzer.logs.ingest import Ingest
    from analyzer.logs.recorder import Options
    from analyzer.logs.search_server import address_of, read_hits
    from analyzer.logs.unpacking import find_sources
    from analyzer.logs.vocabulary import scanned_names
    from analyzer.logs.workers import start_workers

    if not logs and sys.stdin.isatty():
        raise click.UsageError("name a log, or pipe one in")
    if bool(index) != any(map(_is_url, logs)) or (query and not index):
        raise click.UsageError("a URL needs --index, and --index and --query need a URL")
    if jobs and scheduler:
        raise click.UsageError("--jobs is for this machine; a cluster uses all its workers")
    if not all(field.partition("=")[2] for field in fields):
        raise click.UsageError("write --field as ROLE=PATH, such as statement=query.text")
    roles = dict(field.split("=", 1) for field in fields)
    host = host.split("://")[-1].strip("/").lower()
    zone, stored = _zone(timezone), read_flows(scan) if scan else FlowFile()
    known = scanned_names(stored.flows), columns, replay_schema(stored.schema)
    ingest = Ingest(Options(format_name.lower(), host, app, repo, zone, log_line_prefix, roles, complete, *known))
    sources = find_sources([log for log in logs or ("-",) if not _is_url(log)], output)
    try:
        with start_workers(jobs, scheduler) as workers, _progress(sources) as on_read:
            ingest.read_sources(sources, workers, on_read)
        for address in map(address_of, filter(_is_url, logs)):
            ingest.read_hits(address, read_hits(address, index, query), filtered=bool(query))
    finally:
        for summary in ingest.summaries:
            _summarise(summary)
    write_output(format_flows(ingest.result()), output)


def _is_url(log: str) -> bool:
    return log.startswith(("http://", "https://"))


def _zone(name: str) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (KeyError, ValueError, OSError):
        raise InputError(f"unknown time zone `{name}`; use a name such as Europe/Warsaw") from None


@contextmanager
def _progress(sources: "list[Source]") -> Iterator[Callable[[int], None]]:
    """A bar on a terminal, unless a pipe leaves the length unknown."""
    sizes = [source.size for source in sources if source.size is not None]
    if not os.isatty(2) or len(sizes) < len(sources) or not sum(sizes):
        yield lambda _: None
        return
    total = sum(sizes)
    with click.progressbar(length=total, label="Reading", file=sys.stderr, update_min_steps=total // 200) as bar:
        yield bar.update
        bar.update(total)


def _summarise(log: "Summary") -> None:
    if not log.formats:
        warn(f"{log.name}: empty")
    for each in log.formats:
        format = f"{each.format} in {log.envelope}" if log.envelope else each.format
        figures = f"{each.records:,} records, {each.accesses:,} accesses, {each.failed:,} failed"
        partial = f"; only confirms ({each.partial})" if each.partial else ""
        tell(f"{log.name}: {format}, {figures}, {each.skipped.total():,} skipped{partial}")
        for reason, count in each.skipped.items():
            line = each.first_skipped[reason]
            warn(f"{log.name}{f':{line}' if line else ''}: skipped {count:,}: {reason}")
        if each.tally.overflowed:
            warn(f"{log.name}: too many distinct rows; {each.tally.overflowed:,} accesses are counted under `?`")
        if not each.accesses and each.format.startswith("postgres"):
            warn(
                f"{log.name}: no statement touches a table; is log_min_duration_statement = 0, and lc_messages English?"
            )
    if log.passed_over:
        names = [name or "a source with no name" for name in log.passed_over]
        more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
        tell(one_line(f"{log.name}: passed over lines of no known format from {', '.join(names[:_NAMED])}{more}"))
    if log.repeats:
        warn(f"{log.name}: repeats another of these logs; what they share counts once")
