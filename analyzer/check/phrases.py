"""The sentences and keys that every format of a report shares."""

import hashlib
from collections.abc import Iterator

from analyzer.check.documented import portable
from analyzer.check.findings import CheckReport, Finding
from analyzer.flows.diagnostic import Diagnostic, Related
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.figures import traffic_of
from analyzer.flows.wording import counted
from analyzer.queries.columns import MAP

_DOUBTS_SHOWN = 5


def summary(report: CheckReport) -> str:
    counts = [counted(len(report.at_level("error")), "error"), counted(len(report.at_level("warning")), "warning")]
    if accepted := report.at_level("accepted"):
        counts.append(f"{len(accepted):,} accepted")
    flows = f"{counted(len(report.added), 'flow')} added, {len(report.removed):,} removed"
    return f"{', '.join(counts)}; {flows} " + (f"since {report.base[:10]}" if report.base else "in the first commit")


def fingerprint(report: CheckReport, finding: Finding) -> str:
    """The same for the same break, wherever its lines are and whatever the checkout is called."""
    parts = (finding.kind, portable(finding.resource, report.repository), finding.detail)
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def diagnostic(report: CheckReport, finding: Finding) -> Diagnostic:
    remarks = [f"traffic: {volume(finding.traffic)}"] if report.traffic is not None and finding.resource else []
    if more := len(finding.doubts) - len(finding.doubts.to_show(_DOUBTS_SHOWN)):
        remarks.append(f"{counted(more, 'more place')} may use it")
    if finding.accepted or finding.doubt:
        remarks.append(f"accepted: {finding.accepted}" if finding.accepted else finding.doubt)
    changed = finding.changed
    return Diagnostic(
        finding.kind,
        finding.level,
        Location(report.repository, changed.path, changed.line),
        finding.message,
        tuple(remarks),
        "" if finding.accepted else finding.help,
        "the file is deleted" * changed.deleted,
        tuple(_related(report, finding)),
    )


def _related(report: CheckReport, finding: Finding) -> Iterator[Related]:
    yield from (Related("was", flow.place, _action(flow)) for flow in finding.lost)
    role = "adds" if finding.kind in ("policy", "undocumented") else "breaks"
    for flow in finding.broken:
        seen = f"; {volume(report.traffic[flow])}" if report.traffic is not None else ""
        yield Related(role, flow.place, _action(flow, with_arguments=finding.kind == "task-arguments") + seen)
    for flow in finding.logged:
        text = f"{flow.operation}, by code that was not scanned; {volume(traffic_of(flow))}"
        yield Related("logged", flow.place, text)
    doubts = dict.fromkeys((each.place, each.reason) for each in finding.doubts.to_show(_DOUBTS_SHOWN))
    yield from (Related("doubt", place, reason) for place, reason in doubts)


def notes(report: CheckReport) -> list[str]:
    """The destructive changes that were cleared, then the remarks about the whole check."""
    cleared = (f"cleared: {each.message} ({report.repository}:{each.changed})" for each in report.cleared)
    return [*cleared, *report.notes]


def changes(report: CheckReport) -> Iterator[tuple[str, Flow, str]]:
    """Each flow added or removed, with its sign and all its names."""
    for sign, flows in (("+", report.added), ("-", report.removed)):
        for flow in flows:
            also = flow.details.also if flow.kind != "http" else ()
            yield sign, flow, f"{flow.resource} (also {', '.join(also)})" if also else flow.resource


def volume(traffic: Traffic | None) -> str:
    if traffic is None:
        return "not in the logs"
    count = f"{counted(traffic.count, 'time')} in the logs" if traffic.count else "in the logs"
    return f"{count}, last on {traffic.last:%Y-%m-%d}" if traffic.last else count


def _action(flow: Flow, *, with_arguments: bool = False) -> str:
    if flow.operation == MAP:
        return f"mapped by {flow.details.function}"
    within = flow.details.view or flow.details.function
    doubt = " (a guess)" if flow.details.guess else " (may)" if flow.details.may else ""
    passed = f", as {' or '.join(flow.details.passes)}" if flow.details.passes and with_arguments else ""
    whole = " of all columns" * flow.details.all_columns
    return flow.operation + whole + (f" in {within}" if within and within != "<module>" else "") + passed + doubt
