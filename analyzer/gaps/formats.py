"""The gaps as diagnostics. None quotes a source line: it may hold a secret, and this output is pasted into tickets."""

from collections.abc import Iterator, Mapping
from functools import partial

from analyzer.documents.blocks import Document
from analyzer.documents.render import render
from analyzer.flows.diagnostic import Diagnostic, Related
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Lead
from analyzer.flows.scan_result import Unread
from analyzer.flows.wording import counted
from analyzer.gaps.report import GapsReport

_PACKAGES_LISTED = 15


def format_gaps(report: GapsReport) -> Iterator[str]:
    summary = (
        f"{len(report.unnamed):,} of {counted(report.flow_count, 'flow')} unnamed, "
        f"{counted(len(report.unlinked), 'HTTP call')} unlinked, {counted(len(report.unread), 'file')} not read"
    )
    return render(Document(partial(_diagnostics, report), summary=summary), "text")


def _diagnostics(report: GapsReport) -> Iterator[Diagnostic]:
    yield from map(_unnamed, report.unnamed)
    yield from map(_unlinked, report.unlinked)
    yield from (reached.diagnostic() for reached in report.limits_reached)
    if report.escapes:
        yield _escapes(report.escapes)
    if report.unscanned_packages:
        yield _unscanned(report.unscanned_packages)
    yield from map(_unread, report.unread)


def _unnamed(flow: Flow) -> Diagnostic:
    verb = "calls" if flow.kind == "http" else "writes" if flow.writes else "reads"
    message = f"cannot tell which {kind_called(flow.kind).noun} this code {verb}"
    remedy = flow.details.help or "pass the name from a constant or a setting, or scan the repository that supplies it"
    return _about(flow, "unknown-name", message, f"{remedy}; until then this flow is listed as `{flow.resource}`")


def _unlinked(flow: Flow) -> Diagnostic:
    remedy = flow.details.help or "scan the service too, and give its host under [hosts] in dfg.toml"
    return _about(flow, "unlinked-call", f"cannot tell which route serves `{flow.resource}`", remedy)


def _about(flow: Flow, code: str, message: str, remedy: str) -> Diagnostic:
    notes = (*(f"it reaches the library at {helper}" for helper in flow.helpers), flow.details.reason)
    label = flow.operation + (f" in `{flow.details.function}`" if flow.details.function else "")
    return Diagnostic(code, "warning", flow.location, message, tuple(filter(None, notes)), remedy, label)


def _escapes(leads: list[Lead]) -> Diagnostic:
    ordered = sorted(leads, key=lambda lead: (lead.location, lead.resource))
    return Diagnostic(
        "escape",
        "note",
        None,
        "code that the scan did not follow may use these resources",
        help="scan the repository that holds that code too, or describe it in a rule file (--rules)",
        related=tuple(Related("", "", f"{lead.resource} at {lead.location}: {lead.reason}") for lead in ordered),
    )


def _unscanned(packages: Mapping[str, int]) -> Diagnostic:
    lines = [f"{package} ({counted(calls, 'call')})" for package, calls in packages.items()]
    if len(lines) > _PACKAGES_LISTED:
        lines[_PACKAGES_LISTED:] = [f"and {len(lines) - _PACKAGES_LISTED:,} more"]
    return Diagnostic(
        "unscanned-package",
        "note",
        None,
        "the code calls into packages that no repository holds and no rule describes",
        help="if one of them moves data, scan its repository too, or describe it in a rule file (--rules)",
        related=tuple(Related("", "", line) for line in lines),
    )


def _unread(file: Unread) -> Diagnostic:
    remedy = "repair the file or, if it moves no data, list it under `skip` in dfg.toml"
    message = "flows of this file are missing from the scan"
    return Diagnostic("unread-file", "warning", file.location, message, (file.reason,), remedy)
