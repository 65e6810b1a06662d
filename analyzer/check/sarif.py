"""A report as SARIF 2.1.0, with every field that GitHub's code scanning requires."""

import json
import re
from collections.abc import Iterator
from importlib.metadata import version
from urllib.parse import quote

from analyzer import limits
from analyzer.check.findings import MEANINGS, CheckReport, Finding, Kind
from analyzer.check.line_hash import line_hash, source_lines
from analyzer.check.phrases import diagnostic, fingerprint, notes
from analyzer.documents.text import as_message
from analyzer.flows.flow import Flow

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_ROOT = "%SRCROOT%"

# For each kind of finding: why it matters, and what to do.
_EXPLANATIONS: dict[Kind, tuple[str, str]] = {
    "last-writer": (
        "The code that reads it will get stale data, or none.",
        "Keep a writer until the readers have changed, or remove them too.",
    ),
    "last-consumer": (
        "What is sent to it will pile up or be lost.",
        "Keep a consumer until the senders have changed, or remove them too.",
    ),
    "route-removed": ("The calls to it will fail.", "Keep the route until its callers have changed."),
    "table-dropped": (
        "The statements that name it will fail.",
        "Change the code that uses the table first, and drop or rename it in a later release.",
    ),
    "column-dropped": (
        "The statements that name it will fail, and so will every load of a model that maps it.",
        "Take the column out of the code and the models first, and drop or rename it in a later release.",
    ),
    "task-arguments": (
        "The task will fail each time that it is sent with these arguments.",
        "Let the task take both the old arguments and the new, until its senders have changed.",
    ),
    "unproven": (
        "A mention, a foreign key, a flow of unknown name or code outside the scan may still use it.",
        "Look at each place that the message lists, and change those that use it first.",
    ),
    "policy": (
        "A policy in dfg.toml says which code may read or write this resource.",
        "Leave the access to the code that may, or change the policy.",
    ),
    "undocumented": (
        "The committed list of flows no longer says all that the code does.",
        "Run the same command with --update, and commit the list.",
    ),
    "repointed": (
        "No scanned code writes what it now reads, or consumes what it now sends.",
        "Check the spelling, change the other end first, or add its repository with --with.",
    ),
    "unnamed": (
        "The check cannot say what this code reads or writes, so it may miss a break.",
        "Use a name that the source or its settings give, or scan the code that supplies it.",
    ),
    "unreadable": (
        "It counts as it was at the base, so its changes were not checked.",
        "Fix the cause that the message gives, and check again.",
    ),
}
_TO_ACCEPT = "If the change is intended, add `[[accept]]` with `resource` and `reason` to dfg.toml."

_Object = dict[str, object]


def as_sarif(report: CheckReport) -> Iterator[str]:
    # GitHub ignores `suppressions` and opens an alert for every result, so an accepted finding is only a notification.
    accepted = (as_message(diagnostic(report, finding)) for finding in report.at_level("accepted"))
    notifications = [{"level": "note", "message": _message(note)} for note in (*notes(report), *accepted)]
    run = {
        "tool": {"driver": {"name": "dfg-scan", "version": version("dfg-scan"), "rules": list(map(_rule, MEANINGS))}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "utf16CodeUnits",
        "results": [_result(report, finding) for finding in report.findings if not finding.accepted],
    }
    yield json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(kind: Kind) -> _Object:
    consequence, remedy = _EXPLANATIONS[kind]
    return {
        "id": kind,
        "shortDescription": {"text": MEANINGS[kind]},
        "fullDescription": {"text": f"{MEANINGS[kind]}. {consequence}"},
        "help": {"text": remedy if kind == "unreadable" else f"{remedy} {_TO_ACCEPT}"},
    }


def _result(report: CheckReport, finding: Finding) -> _Object:
    lines = source_lines(report.files[finding.changed.path])
    line = min(max(finding.changed.line, 1), len(lines))
    related = finding.broken[: limits.SARIF_RELATED_LOCATIONS]
    return {
        "ruleId": finding.kind,
        "ruleIndex": list(MEANINGS).index(finding.kind),
        "level": finding.level,
        "message": _message(as_message(diagnostic(report, finding))),
        "locations": [_location(report.folder + finding.changed.path, _ROOT, line, lines[line - 1])],
        "relatedLocations": [_related(report, flow) | {"id": at} for at, flow in enumerate(related, 1)],
        "partialFingerprints": {
            "primaryLocationLineHash": line_hash(lines, line),
            "dfgFinding/v1": fingerprint(report, finding),
        },
    }


def _related(report: CheckReport, flow: Flow) -> _Object:
    """Code in another repository is given from the folder that holds them all."""
    own = flow.repo == report.repository
    path, base = (report.folder + flow.path, _ROOT) if own else (f"{flow.repo}/{flow.path}", "REPOSITORIES")
    return _location(path, base, max(flow.line, 1)) | {"message": _message(f"{flow.operation} at {flow.place}")}


def _location(path: str, base: str, line: int, text: str = "") -> _Object:
    """The whole line; or its start, where its text is not at hand, as for a flow of a stored scan."""
    width = len(text.removeprefix("\ufeff").encode("utf-16-le")) // 2
    region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": width + 1}
    return {"physicalLocation": {"artifactLocation": {"uri": quote(path), "uriBaseId": base}, "region": region}}


def _message(text: str) -> _Object:
    """Square brackets would make a link, and braces a placeholder."""
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", re.sub(r"\{\d+\}", r"{\g<0>}", text))}
