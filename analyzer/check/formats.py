"""A check's report as a document, and as GitHub annotations."""

from collections.abc import Iterator
from functools import partial

import msgspec

from analyzer.check.findings import CheckReport, Finding
from analyzer.check.phrases import changes, diagnostic, fingerprint, notes, summary
from analyzer.check.sarif import as_sarif
from analyzer.documents.blocks import Block, Document, Name, Note, Table
from analyzer.documents.objects import flow_object
from analyzer.documents.render import render
from analyzer.documents.text import as_message
from analyzer.flows.flow import Flow
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.figures import traffic_of
from analyzer.flows.wording import one_line

_ANNOTATIONS = {"error": "error", "warning": "warning", "accepted": "notice"}


def format_check(report: CheckReport, form: str) -> Iterator[str]:
    if form == "github":
        return _as_github(report)
    return as_sarif(report) if form == "sarif" else render(_document(report), form)


def _document(report: CheckReport) -> Document:
    outcome = "passed" if report.passed else "failed"
    title, last = f"Data flow check {outcome}", f"{outcome}: {summary(report)}"
    return Document(partial(_blocks, report), partial(_data, report), title, last)


def _blocks(report: CheckReport) -> Iterator[Block]:
    rows = [(sign, Name(flow.operation), Name(names), Name(flow.place)) for sign, flow, names in changes(report)]
    if rows:
        yield Table(("", "Operation", "Resource", "Where"), rows, indented=False, folded_as="Flows added and removed")
    yield from (diagnostic(report, finding) for finding in report.findings)
    yield from map(Note, notes(report))
    if not report.passed:
        yield Note("to let an intended break through, add `[[accept]]` with `resource` and `reason` to dfg.toml")


def _as_github(report: CheckReport) -> Iterator[str]:
    """Workflow commands and nothing else, so that no name in the code can start one."""
    for finding in report.findings:
        place = {"file": report.folder + finding.changed.path, "line": str(finding.changed.line)}
        title = {"title": f"dfg check: {finding.kind}"}
        yield _command(_ANNOTATIONS[finding.level], place | title, as_message(diagnostic(report, finding)))
    flows = (f"{sign} {flow.operation} {names}  {flow.place}" for sign, flow, names in changes(report))
    yield _command("notice", {"title": "dfg check"}, "\n".join([summary(report), *notes(report), *flows]))


def _command(name: str, properties: dict[str, str], message: str) -> str:
    def escaped(text: str, special: str) -> str:
        return text.translate({ord(character): f"%{ord(character):02X}" for character in "%\r\n" + special})

    listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in properties.items())
    return one_line(f"::{name} {listed}::{escaped(message, '')}") + "\n"


def _data(report: CheckReport) -> dict[str, object]:
    return {
        "repository": report.repository,
        "base": report.base,
        "passed": report.passed,
        "findings": [_finding_object(report, each) for each in report.at_level("error")],
        "warnings": [_finding_object(report, each) for each in report.at_level("warning")],
        "accepted": [_finding_object(report, each) for each in report.at_level("accepted")],
        "cleared": [
            {"resource": each.resource, "message": each.message, "changed": _changed_object(report, each)}
            for each in report.cleared
        ],
        "added": list(map(flow_object, report.added)),
        "removed": list(map(flow_object, report.removed)),
        "unread": [each.as_object() for each in report.unread],
        "notes": report.notes,
    }


def _finding_object(report: CheckReport, finding: Finding) -> dict[str, object]:
    def with_traffic(flow: Flow, traffic: Traffic | None) -> dict[str, object]:
        return flow_object(flow) | {"traffic": _traffic_object(traffic)}

    return {
        "kind": finding.kind,
        "level": finding.level,
        "resource": finding.resource,
        "message": finding.message,
        "changed": _changed_object(report, finding),
        "was": list(map(flow_object, finding.lost)),
        "breaks": [with_traffic(flow, (report.traffic or {}).get(flow)) for flow in finding.broken],
        "logged": [with_traffic(flow, traffic_of(flow)) | {"code": flow.place} for flow in finding.logged],
        **finding.doubts.as_fields(),
        "traffic": _traffic_object(finding.traffic),
        "doubt": finding.doubt,
        "reason": finding.accepted,
        "help": finding.help,
        "fingerprint": fingerprint(report, finding),
    }


def _changed_object(report: CheckReport, finding: Finding) -> dict[str, object]:
    return {"place": f"{report.repository}:{finding.changed}", **msgspec.structs.asdict(finding.changed)}


def _traffic_object(traffic: Traffic | None) -> dict[str, object] | None:
    return None if traffic is None else {"count": traffic.count, "first": traffic.first, "last": traffic.last}
