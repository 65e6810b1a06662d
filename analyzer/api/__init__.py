"""The commands as functions. Each returns its answer as data, prints nothing and leaves the calling process as it was.

See `docs/api.md`. Each function imports what it needs when it is called, so that a command loads only its own code.
"""

from __future__ import annotations

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import TYPE_CHECKING

from analyzer.api.inputs import Input, find_sources, finished_scan, report_warnings, repository_paths, scan_options
from analyzer.api.options import Options, Paths, StrPath, as_strings
from analyzer.errors import IncompleteScan, InputError
from analyzer.flows.graph import CallGraph
from analyzer.flows.scan_result import ScanResult
from analyzer.flows.tsv import FlowFile, input_name

if TYPE_CHECKING:
    from analyzer.check.findings import CheckReport
    from analyzer.diff.report import DiffReport
    from analyzer.gaps.packages import UnscannedPackage
    from analyzer.gaps.report import GapsReport
    from analyzer.impact.report import ImpactReport
    from analyzer.sources.source import Source
    from analyzer.unused.report import UnusedReport
    from analyzer.who.report import WhoReport

__all__ = ["IncompleteScan", "InputError", "Options", "check", "diff", "gaps", "impact", "scan", "unused", "who"]

_DEFAULTS = Options()


def scan(*paths: StrPath, call_graph: bool = False, columns: bool = False, options: Options = _DEFAULTS) -> ScanResult:
    """Finds the flows in repositories, folders of repositories, single files or git URLs.

    The result's `graph` is empty unless `call_graph` is set, and its `columns` unless `columns` is.
    """
    from analyzer.scan import run

    if not paths:
        raise InputError("give at least one repository")
    named = as_strings(paths)
    sources = find_sources(named, options)
    settings = scan_options(named, options, with_graph=call_graph, with_columns=columns)
    result = run.scan(sources, settings, options.on_progress)
    report_warnings(result.notes, options)
    options.on_unread(result.unread)
    return result


def gaps(*inputs: Input, options: Options = _DEFAULTS) -> GapsReport:
    """Lists what a scan could not name, link or read."""
    from analyzer.gaps.report import find_gaps

    return find_gaps(*_load(inputs, options))


def unused(*inputs: Input, columns: bool = False, options: Options = _DEFAULTS) -> UnusedReport:
    """Lists the resources that are never touched, only written or only read; with `columns`, unread columns too."""
    from analyzer.unused.report import find_unused

    return find_unused(_load(inputs, options, columns=columns)[0], columns=columns)


def diff(static: Input, *runtime: StrPath, since: date | None = None) -> DiffReport:
    """Compares a scan, or its TSV, with runtime TSVs. With `since`, it judges by the logs from that day on."""
    from analyzer.diff.report import build_report
    from analyzer.diff.runtime_files import read_runtime

    logs = as_strings(runtime)
    if not logs:
        raise InputError("give at least one runtime TSV")
    if static == "-" and "-" in logs:
        raise InputError("standard input (`-`) can be read only once")
    scanned, _ = finished_scan([static])
    is_log = scanned.flows and not scanned.repositories and all(flow.figures.count for flow in scanned.flows)
    if is_log and not isinstance(static, ScanResult):
        raise InputError(f"{input_name(static)} is a runtime TSV; the scan comes first: dfg diff STATIC RUNTIME")
    first_day = since.date() if isinstance(since, datetime) else since
    return build_report(scanned, read_runtime(*logs), first_day, datetime.now(UTC).date())


def check(
    repo: StrPath | None = None,
    *,
    base: str,
    others: Paths = (),
    documented: StrPath | None = None,
    runtime: Paths = (),
    options: Options = _DEFAULTS,
) -> CheckReport:
    """Finds the flows that a change breaks, by comparing the working tree of `repo` with its merge base with `base`.

    `repo` is by default the checkout that holds the current folder. `others` is the rest of the system: repositories,
    folders of them, or TSVs of scans.
    """
    from analyzer.api.comparison import Comparison

    comparison = Comparison(repo, base, others=others, documented=documented, runtime=runtime, options=options)
    report = comparison.report()
    options.on_unread(comparison.unread)
    return report


def impact(
    *inputs: Input, remove: str | Sequence[str], runtime: Paths = (), options: Options = _DEFAULTS
) -> ImpactReport:
    """Reports what removing the targets would break, and what can go with them.

    A target is a repository, `repo:path`, `repo:path::function` or a resource such as `db:orders`. Calls are followed
    only if `inputs` are repositories, and not finished scans.
    """
    from analyzer.diff.runtime_files import read_runtime
    from analyzer.impact.assess import assess

    if not (targets := as_strings(remove)):
        raise InputError("give at least one target to remove")
    logs = read_runtime(*as_strings(runtime)) if runtime else None
    result, by_name = _with_code(inputs, options)
    return assess(result, by_name, targets, logs)


def who(name: str, *inputs: Input, runtime: Paths = (), why: bool = False, options: Options = _DEFAULTS) -> WhoReport:
    """Lists the writers and readers of what `name` means, with the entries that reach them and the doubts.

    `inputs` is by default the current folder. With `why`, each flow has its calls and the origins of its name.
    """
    from analyzer.diff.runtime_files import read_runtime
    from analyzer.who.answers import find_users

    logs = read_runtime(*as_strings(runtime)) if runtime else None
    return find_users(*_with_code(inputs or ["."], options), name, logs, why=why)


def _with_code(inputs: Sequence[Input], options: Options) -> tuple[ScanResult, dict[str, Source]]:
    """A scan with its columns and call graph, and its repositories by name. A finished scan has only its flows."""
    from analyzer.scan import run

    if paths := repository_paths(inputs):
        sources, settings = (
            find_sources(paths, options),
            scan_options(paths, options, with_graph=True, with_columns=True),
        )
        result = run.scan(sources, settings, options.on_progress)
        report_warnings(result.notes, options)
        by_name = {run.repository_name(source, settings): source for source in sources}
    else:
        stored, _ = finished_scan(inputs)
        result = ScanResult(
            stored.repositories,
            stored.flows,
            stored.unread,
            stored.schema,
            CallGraph(),
            leads=stored.leads,
            limits_reached=stored.limits_reached,
            columns=stored.columns,
        )
        by_name = {}
    options.on_unread(result.unread)
    return result, by_name


def _load(
    inputs: Sequence[Input], options: Options, *, columns: bool = False
) -> tuple[FlowFile, list[UnscannedPackage]]:
    """A scan's flows and its unscanned packages, from repositories or from finished scans."""
    if paths := repository_paths(inputs):
        return finished_scan([scan(*paths, columns=columns, options=options)])
    scanned, packages = finished_scan(inputs)
    options.on_unread(scanned.unread)
    return scanned, packages
