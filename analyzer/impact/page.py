"""The report as an interactive page: a finding for each resource and broken file, and the flows behind them."""

from collections import defaultdict
from collections.abc import Iterator

from analyzer.flows.flow import Flow
from analyzer.flows.scan_result import Repository
from analyzer.flows.tsv import FlowFile
from analyzer.impact.report import Assessment, BrokenCode, ImpactReport
from analyzer.impact.summary import title
from analyzer.queries.program import in_reading_order
from analyzer.views.contents import REMOVED, Contents, Report
from analyzer.views.findings import Finding, Places
from analyzer.views.html import as_html


def as_page(report: ImpactReport) -> str:
    judged = list(_judged(report))
    flows = list(dict.fromkeys(flow for _, entry in judged for flow in _flows(entry)))
    file = FlowFile(flows, [Repository(name, columns=True) for name in report.repositories])
    findings = [*_broken_files(report), *(_finding(status, entry) for status, entry in judged)]
    places = [
        Places.of("Code that can go", ((each.place, each.name) for each in report.removable_code)),
        Places.of("Blind spots", ((each.place, each.reason) for each in report.blind_spots)),
    ]
    head = Report("".join(title(report)), report.answer, report.targets, places)
    return as_html(Contents(file, findings, report=head))


def _judged(report: ImpactReport) -> Iterator[tuple[str, Assessment]]:
    after_broken_code = [entry for each in report.broken_code for entry in each.downstream]
    for status, entries in {
        "breaks": report.direct_breaks,
        "downstream": report.downstream + after_broken_code,
        "unproven": report.unproven + report.unproven_columns,
        "can go": report.removable + report.removable_columns + [entry for entry in report.routes if not entry.doubts],
        "stays": [entry for entry in report.still_used if not entry.chain] + report.no_longer_called,
    }.items():
        yield from ((status, entry) for entry in entries)


def _flows(entry: Assessment) -> Iterator[Flow]:
    for use in entry.feature:
        yield use.flow.updated(other=(*use.flow.details.other, REMOVED))
    yield from (use.flow for use in (*entry.others, *entry.unscanned))


def _finding(status: str, entry: Assessment) -> Finding:
    places = [
        Places.of("Still used at", ((use.place, use.operation) for use in entry.others)),
        Places.of("In the logs", ((use.place, use.operation) for use in entry.unscanned)),
        Places.of("Reached through", ((step.place, step.what) for step in entry.chain)),
        Places.of("Mapped by", ((field.place, field.what) for field in entry.mapped_by)),
        Places.of_doubts(entry.doubts),
        Places.of("Defined at", ((place, "") for place in entry.defined)),
    ]
    reason = "; ".join(filter(None, (entry.reason, entry.doubt and f"uncertain: {entry.doubt}", *entry.notes)))
    cause = in_reading_order(entry.chain[-1].place)[0] if entry.chain else ""
    return Finding(entry.resource, status, reason, places, cause)


def _broken_files(report: ImpactReport) -> Iterator[Finding]:
    by_file: dict[str, list[BrokenCode]] = defaultdict(list)
    for each in report.broken_code:
        by_file[in_reading_order(each.place)[0]].append(each)
    for file, lines in by_file.items():
        uses = ((each.place, f"{each.use} {', '.join(target.what for target in each.targets)}") for each in lines)
        yield Finding(file, "breaks", "it still uses code that goes", [Places.of("At", uses)])
