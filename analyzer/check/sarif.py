"""A report as SARIF 2.1.0."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from analyzer.check.findings import MEANINGS, Finding, Report
from analyzer.check.phrases import fingerprint, paragraph
from analyzer.flows.edge import Flow

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"

_Object = dict[str, object]


def as_sarif(report: Report) -> Iterator[str]:
    rules = [{"id": kind, "shortDescription": {"text": meaning}} for kind, meaning in MEANINGS.items()]
    notes = [{"level": "note", "message": _message(note)} for note in report.notes]
    run = {
        "tool": {"driver": {"name": "dfg-scan", "version": version("dfg-scan"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": [_result(report, finding) for finding in report.findings],
    }
    yield json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _result(report: Report, finding: Finding) -> _Object:
    changed = finding.changed
    result: _Object = {
        "ruleId": finding.kind,
        "ruleIndex": list(MEANINGS).index(finding.kind),
        "level": "note" if finding.accepted else finding.level,
        "message": _message(paragraph(report, finding)),
        "locations": [_location(report.folder + changed.path, changed.line, _ROOT)],
        "relatedLocations": [_related(report, flow) | {"id": at} for at, flow in enumerate(finding.broken, 1)],
        "partialFingerprints": {"dfgFinding/v1": fingerprint(report, finding)},
    }
    if finding.accepted:
        result["suppressions"] = [{"kind": "external", "status": "accepted", "justification": finding.accepted}]
    return result


def _related(report: Report, flow: Flow) -> _Object:
    """Code in another repository is given from the folder that holds them all."""
    own = flow.repo == report.repository
    path, base = (report.folder + flow.path, _ROOT) if own else (f"{flow.repo}/{flow.path}", "REPOSITORIES")
    return _location(path, flow.line, base) | {"message": _message(f"{flow.operation} at {flow.place}")}


def _location(path: str, line: int, base: str) -> _Object:
    artifact = {"uri": quote(path), "uriBaseId": base}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": max(line, 1)}}}


def _message(text: str) -> _Object:
    """Square brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", re.sub(r"\{\d+\}", r"{\g<0>}", text))}
