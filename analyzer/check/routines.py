"""Stored routines that the change drops while code still calls them."""

from collections.abc import Iterator

from analyzer.check.change import Change
from analyzer.check.findings import HOW_TO_DROP, Finding, Place
from analyzer.check.pairing import in_reading_order
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange, replay_schema
from analyzer.flows.tsv import FlowFile


def find_dropped_routines(change: Change) -> Iterator[Finding]:
    """A call shows by the flows that the routine's body gave it at the base."""
    calls = [flow for flow in change.gone if flow.details.rule == "sql.routine" and change.edits.is_untouched(flow)]
    for name, steps in _steps(change.after, change.repo).items() if calls else ():
        body = {flow.location for flow in change.before.flows if flow.details.view == name.name}
        callers = {flow.location: flow for flow in calls if not body.isdisjoint(flow.helpers)}
        if callers and steps[-1].action == "drop":
            is_only_one = sum(step.action == "create" for step in steps) == 1
            yield Finding(
                "table-dropped",
                name,
                f"the routine {name.name} is dropped, but is still called",
                Place(steps[-1].path, max(steps[-1].line, 1)),
                in_reading_order(callers.values()),
                doubt="" if is_only_one else "a routine of this name with other parameters may be left",
                help=HOW_TO_DROP,
            )


def _steps(file: FlowFile, repo: str) -> dict[Resource, list[SchemaChange]]:
    found: dict[Resource, list[SchemaChange]] = {}
    for step in replay_schema(each for each in file.schema if each.repo == repo and each.kind != "column").steps:
        if step.kind == "routine":
            found.setdefault(step.resource, []).append(step)
    return found
