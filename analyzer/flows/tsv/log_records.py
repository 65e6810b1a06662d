"""The `# dfg-attempt` and `# dfg-input` lines of a runtime file."""

from datetime import date

from analyzer.flows.coverage import Attempt, format_time, parse_time
from analyzer.flows.inputs import Input
from analyzer.flows.resource import Resource


def attempt_fields(attempt: Attempt) -> dict[str, object]:
    return {
        "by": attempt.owner,
        "operation": attempt.operation,
        "writes" if attempt.writes else "reads": attempt.resource,
        "last": attempt.last and format_time(attempt.last),
    }


def parse_attempt(fields: dict[str, str]) -> Attempt:
    resource = fields.get("writes") or fields.get("reads")
    if not resource or "by" not in fields:
        raise ValueError("an attempt needs `by`, and `reads` or `writes`")
    last = parse_time(fields["last"]) if "last" in fields else None
    return Attempt(fields["by"], fields.get("operation", ""), Resource(resource), "writes" in fields, last)


def input_fields(each: Input) -> dict[str, object]:
    marks = " ".join(each.marks)
    return {"digest": each.digest, "first": each.first, "last": each.last, "lines": each.lines, "marks": marks}


def parse_input(fields: dict[str, str]) -> Input:
    if "digest" not in fields:
        raise ValueError("an input needs its `digest`")
    first, last = (date.fromisoformat(fields[key]) if key in fields else None for key in ("first", "last"))
    return Input(fields["digest"], first, last, int(fields.get("lines", 0)), tuple(fields.get("marks", "").split()))
