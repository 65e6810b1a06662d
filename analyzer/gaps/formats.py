"""The gaps as diagnostics. None quotes a source line: it may hold a secret, and this output is pasted into tickets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from analyzer.documents.blocks import Document
from analyzer.documents.render import render
from analyzer.flows.diagnostic import Diagnostic, Related
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Lead
from analyzer.flows.packages import SignKind
from analyzer.flows.scan_result import Unread
from analyzer.flows.wording import counted
from analyzer.gaps.packages import UnscannedPackage
from analyzer.gaps.report import GapsReport

_PACKAGES_LISTED = 15
_PLACES_LISTED = 2
_SIGNS: dict[SignKind, str] = {
    "sql": "is handed SQL",
    "url": "is handed a URL",
    "name": "is handed a name like a topic's, queue's or table's",
    "client": "is handed a client or connection",
    "model": "is handed a model or query",
    "base": "is a base class",
}


def format_gaps(report: GapsReport, *, everything: bool = False) -> Iterator[str]:
    summary = (
        f"{len(report.unnamed):,} of {counted(report.flow_count, 'flow')} unnamed, "
        f"{counted(len(report.unlinked), 'HTTP call')} unlinked, {counted(len(report.unread), 'file')} not read"
    )
    return render(Document(partial(_diagnostics, report, everything), summary=summary), "text")


def _diagnostics(report: GapsReport, everything: bool) -> Iterator[Diagnostic]:
    yield from map(_unnamed, report.unnamed)
    yield from _unlinked_by_host(report.unlinked)
    yield from (reached.diagnostic() for reached in report.limits_reached)
    if report.escapes:
        yield _escapes(report.escapes)
    if report.unscanned_packages:
        yield _unscanned(report.unscanned_packages, everything)
    yield from map(_unread, report.unread)


def _unnamed(flow: Flow) -> Diagnostic:
    verb = "calls" if flow.kind == "http" else "writes" if flow.writes else "reads"
    message = f"cannot tell which {kind_called(flow.kind).noun} this code {verb}"
    remedy = flow.details.help or "pass the name from a constant or a setting, or scan the repository that supplies it"
    return _about(flow, "unknown-name", message, f"{remedy}; until then this flow is listed as `{flow.resource}`")


def _unlinked_by_host(calls: Sequence[Flow]) -> Iterator[Diagnostic]:
    """Calls with one host, reason and remedy are one thing to settle, so they share a diagnostic."""
    groups = defaultdict(list)
    for call in calls:
        groups[call.resource.host, call.details.reason, call.details.help].append(call)
    for (host, reason, _), group in groups.items():
        first = _unlinked(group[0])
        if len(group) == 1:
            yield first
            continue
        message = f"cannot tell which routes serve {counted(len(group), 'call')} to `{host}`"
        places = (f"{call.operation} {call.resource.url_path or '/'} at {call.location}" for call in group)
        related = tuple(Related("", "", place) for place in places)
        yield Diagnostic(first.code, "warning", None, message, (reason,), first.help, related=related)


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


def _unscanned(packages: Sequence[UnscannedPackage], everything: bool) -> Diagnostic:
    listed = packages if everything else packages[:_PACKAGES_LISTED]
    lines = [line for package in listed for line in _package_lines(package, everything)]
    if len(listed) < len(packages):
        lines.append(f"and {len(packages) - len(listed):,} more (--all lists them)")
    return Diagnostic(
        "unscanned-package",
        "note",
        None,
        "the code uses packages that were not read and that no rule describes; the likeliest to hide flows come first",
        help="if one of them moves data, give the environment that holds it (--python), scan its repository too, "
        "or describe it in a rule file (--rules)",
        related=tuple(Related("", "", line) for line in lines),
    )


def _package_lines(package: UnscannedPackage, everything: bool) -> Iterator[str]:
    yield f"{package.name} ({counted(package.calls, 'call')})"
    for kind, signs in groupby(package.signs, key=lambda sign: sign.kind):
        places = [str(sign.location) for sign in signs]
        shown = places if everything else places[:_PLACES_LISTED]
        more = f" and {len(places) - len(shown):,} more" if len(shown) < len(places) else ""
        yield f"- {_SIGNS[kind]} at {', '.join(shown)}{more}"


def _unread(file: Unread) -> Diagnostic:
    remedy = "repair the file or, if it moves no data, list it under `skip` in dfg.toml"
    message = "flows of this file are missing from the scan"
    return Diagnostic("unread-file", "warning", file.location, message, (file.reason,), remedy)
