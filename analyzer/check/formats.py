"""A report as text, JSON, Markdown or GitHub annotations."""

from collections.abc import Callable, Iterator
from itertools import islice

import msgspec

from analyzer.check.findings import CheckReport, Finding
from analyzer.check.phrases import changes, fingerprint, involved, paragraph, remarks, summary
from analyzer.check.sarif import as_sarif
from analyzer.flows.codec import to_json
from analyzer.flows.flow import Flow
from analyzer.flows.markdown import code_cell, text_cell
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.figures import traffic_of
from analyzer.flows.wording import one_line

# A pull request comment holds 65,536 characters.
_FLOWS_IN_A_COMMENT = 150
_ANNOTATIONS = {"error": "error", "warning": "warning", "accepted": "notice"}


def as_text(report: CheckReport) -> Iterator[str]:
    return (one_line(line) + "\n" for line in _text_lines(report))


def _text_lines(report: CheckReport) -> Iterator[str]:
    for sign, flow, names in changes(report):
        yield f"{sign} {flow.operation} {names}  {flow.place}"
    if report.added or report.removed:
        yield ""
    for finding in report.findings:
        yield f"{finding.level}[{finding.kind}]: {finding.message}"
        yield f"  --> {report.repository}:{finding.changed}{' (the file is deleted)' * finding.changed.deleted}"
        for role, flow, more in involved(report, finding):
            yield f"  {role + ':':7} {flow.place}  {more}"
        for label, text in remarks(report, finding):
            yield f"  {label + ':':7} {text}"
        yield ""
    for note in _notes(report):
        yield f"note: {note}"
    yield f"{'passed' if report.passed else 'failed'}: {summary(report)}"


def _notes(report: CheckReport) -> list[str]:
    if report.passed:
        return report.notes
    return [*report.notes, "to let an intended break through, add [[accept]] with `resource` and `reason` to dfg.toml"]


def as_markdown(report: CheckReport) -> Iterator[str]:
    yield f"## Data flow check {'passed' if report.passed else 'failed'}\n\n{summary(report)}.\n"
    for finding in report.findings:
        yield f"\n### {finding.level.capitalize()}: {text_cell(finding.message)}\n\n"
        yield "| | Where | What |\n| --- | --- | --- |\n"
        what = finding.kind + "; the file is deleted" * finding.changed.deleted
        yield f"| changed | {code_cell(f'{report.repository}:{finding.changed}')} | {what} |\n"
        for role, flow, more in involved(report, finding):
            yield f"| {role} | {code_cell(flow.place)} | {text_cell(more)} |\n"
        for label, text in remarks(report, finding):
            yield f"\n**{label.capitalize()}:** {text_cell(text)}\n"
    if total := len(report.added) + len(report.removed):
        yield "\n<details><summary>Flows added and removed</summary>\n\n"
        yield "| | Operation | Resource | Where |\n| --- | --- | --- | --- |\n"
        for sign, flow, names in islice(changes(report), _FLOWS_IN_A_COMMENT):
            cells = " | ".join(map(code_cell, (flow.operation, names, flow.place)))
            yield f"| {'added' if sign == '+' else 'removed'} | {cells} |\n"
        if total > _FLOWS_IN_A_COMMENT:
            yield f"\nAnd {total - _FLOWS_IN_A_COMMENT:,} more, which the text and JSON formats list.\n"
        yield "\n</details>\n"
    for note in _notes(report):
        yield f"\n> Note: {text_cell(note)}\n"


def as_github(report: CheckReport) -> Iterator[str]:
    """Workflow commands and nothing else, so that no name in the code can start one."""
    for finding in report.findings:
        place = {"file": report.folder + finding.changed.path, "line": str(finding.changed.line)}
        title = {"title": f"dfg check: {finding.kind}"}
        yield _command(_ANNOTATIONS[finding.level], place | title, paragraph(report, finding))
    flows = (f"{sign} {flow.operation} {names}  {flow.place}" for sign, flow, names in changes(report))
    yield _command("notice", {"title": "dfg check"}, "\n".join([summary(report), *report.notes, *flows]))


def _command(name: str, properties: dict[str, str], message: str) -> str:
    def escaped(text: str, special: str) -> str:
        return text.translate({ord(character): f"%{ord(character):02X}" for character in "%\r\n" + special})

    listed = ",".join(f"{key}={escaped(value, ':,')}" for key, value in properties.items())
    return one_line(f"::{name} {listed}::{escaped(message, '')}") + "\n"


def as_json(report: CheckReport) -> Iterator[str]:
    document = {
        "repository": report.repository,
        "base": report.base,
        "passed": report.passed,
        "findings": [_finding_object(report, each) for each in report.at_level("error")],
        "warnings": [_finding_object(report, each) for each in report.at_level("warning")],
        "accepted": [_finding_object(report, each) for each in report.at_level("accepted")],
        "added": list(map(_flow_object, report.added)),
        "removed": list(map(_flow_object, report.removed)),
        "unread": [each.as_object() for each in report.unread],
        "notes": report.notes,
    }
    yield to_json(document, indent=True) + "\n"


def _finding_object(report: CheckReport, finding: Finding) -> dict[str, object]:
    traffic = report.traffic or {}
    return {
        "kind": finding.kind,
        "level": finding.level,
        "resource": finding.resource,
        "message": finding.message,
        "changed": {"place": f"{report.repository}:{finding.changed}", **msgspec.structs.asdict(finding.changed)},
        "was": list(map(_flow_object, finding.lost)),
        "breaks": [_flow_object(flow) | {"traffic": _traffic_object(traffic.get(flow))} for flow in finding.broken],
        "logged": [
            {"code": flow.place, "operation": flow.operation, "traffic": _traffic_object(traffic_of(flow))}
            for flow in finding.logged
        ],
        "traffic": _traffic_object(finding.traffic),
        "doubt": finding.doubt,
        "reason": finding.accepted,
        "help": finding.help,
        "fingerprint": fingerprint(report, finding),
    }


def _flow_object(flow: Flow) -> dict[str, object]:
    return {
        "resource": flow.resource,
        "also": flow.details.also,
        "operation": flow.operation,
        "writes": flow.writes,
        "place": flow.place,
        "repository": flow.repo,
        "path": flow.path,
        "line": flow.line,
        "function": flow.details.function,
    }


def _traffic_object(traffic: Traffic | None) -> dict[str, object] | None:
    return None if traffic is None else {"count": traffic.count, "first": traffic.first, "last": traffic.last}


FORMATS: dict[str, Callable[[CheckReport], Iterator[str]]] = {
    "text": as_text,
    "json": as_json,
    "markdown": as_markdown,
    "github": as_github,
    "sarif": as_sarif,
}
