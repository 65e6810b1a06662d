"""The sentences and keys that every format of a report shares."""

import hashlib
from collections.abc import Iterator

from analyzer.check.documented import portable
from analyzer.check.findings import CheckReport, Finding
from analyzer.flows.flow import Flow
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.figures import traffic_of
from analyzer.flows.wording import counted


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


def involved(report: CheckReport, finding: Finding) -> Iterator[tuple[str, Flow, str]]:
    """Each piece of code that a finding names: its part in it, its flow, and what more there is to say."""
    for flow in finding.lost:
        yield "was", flow, _action(flow)
    role = "adds" if finding.kind in ("policy", "undocumented") else "breaks"
    for flow in finding.broken:
        seen = f"; {volume(report.traffic[flow])}" if report.traffic is not None else ""
        yield role, flow, _action(flow) + seen
    for flow in finding.logged:
        yield "logged", flow, f"{flow.operation}, by code that was not scanned; {volume(traffic_of(flow))}"


def remarks(report: CheckReport, finding: Finding) -> Iterator[tuple[str, str]]:
    if report.traffic is not None and finding.resource:
        yield "traffic", volume(finding.traffic)
    if finding.accepted:
        yield "accepted", finding.accepted
    elif finding.doubt:
        yield "note", finding.doubt
    if finding.help and not finding.accepted:
        yield "help", finding.help


def paragraph(report: CheckReport, finding: Finding) -> str:
    """A finding in plain lines, for where only one text can be shown."""
    places = (f"{role}: {flow.place} ({more})" for role, flow, more in involved(report, finding))
    return "\n".join([finding.message, *places, *map(": ".join, remarks(report, finding))])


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


def _action(flow: Flow) -> str:
    within = flow.details.view or flow.details.function
    doubt = " (a guess)" if flow.details.guess else " (may)" if flow.details.may else ""
    return flow.operation + (f" in {within}" if within and within != "<module>" else "") + doubt
