"""Stored routines and sequences that the change drops or renames while code still calls them."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.findings import DROP, HOW_TO_DROP, WHERE_TO_LOOK, Finding, Place
from analyzer.check.pairing import in_reading_order
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange, replay_schema
from analyzer.flows.schema.qualified import last_part
from analyzer.flows.tsv import FlowFile
from analyzer.queries.doubt import Doubt, DoubtList
from analyzer.scan.annotate import is_migration

_DEFINES = re.compile(r"^\s*from\s+\S+\s+import\b|\b(?:CREATE|DROP)\s", re.IGNORECASE)


def find_dropped_routines(change: Change) -> Iterator[Finding]:
    """A call shows by the flows that the routine's body gave it at the base, or else by its text."""
    now = _steps(change.after, change.repo)
    dropped = {name: steps for name, steps in now.items() if steps[-1].action != "create"}
    then = _steps(change.before, change.repo) if dropped else {}
    calls = [flow for flow in change.gone if flow.details.rule == "sql.routine" and change.edits.is_untouched(flow)]
    for name, steps in dropped.items():
        if name in then and then[name][-1].action != "create":
            continue
        drop = steps[-1]
        body = {flow.location for flow in change.before.flows if flow.details.view == name.name}
        callers = {flow.location: flow for flow in calls if not body.isdisjoint(flow.helpers)}
        is_only_one = drop.kind == "sequence" or sum(step.action == "create" for step in steps) == 1
        doubt = "" if is_only_one else "a routine of this name with other parameters may be left"
        what = f"the {drop.kind} {name.name} is {'renamed' if drop.renamed_to else 'dropped'}"
        place = Place(drop.path, max(drop.line, 1))
        if callers:
            broken = in_reading_order(callers.values())
            yield Finding("table-dropped", name, f"{what}, but is still called", place, broken, [], doubt, HOW_TO_DROP)
        elif named := list(_calls_in_text(change, drop)):
            message, doubts = f"{what}, but may still be used", DoubtList(named)
            yield Finding("unproven", name, message, place, [], [], doubt, WHERE_TO_LOOK, DROP, doubts=doubts)


def _calls_in_text(change: Change, drop: SchemaChange) -> Iterator[Doubt]:
    """In the checked repository. A sequence gives no flow, and nor does a routine that touches no table."""
    name = rf"""(?:\w+\.)?"?{re.escape(last_part(drop.resource))}\b"""
    call = rf"\b(?:(?:SELECT|CALL|FROM|PERFORM)\s+{name}\"?\s*\(|EXEC(?:UTE)?\s+{name}|callproc\(\W{{1,2}}{name})"
    take = rf"\b(?:(?:nextval|currval|Sequence)\(\W{{1,3}}{name}|NEXT VALUE FOR {name}|{name}\.nextval)"
    defining = {each.path for each in change.after.schema if each.repo == change.repo and each.origin == "migration"}
    for place, text in change.text.find(re.compile(take if drop.kind == "sequence" else call, re.IGNORECASE)):
        if place.path not in defining and not is_migration(place.path) and not _DEFINES.search(text):
            yield Doubt("mention", place, drop.resource, "this line names it")


def _steps(file: FlowFile, repo: str) -> dict[Resource, list[SchemaChange]]:
    found: dict[Resource, list[SchemaChange]] = {}
    for step in replay_schema(each for each in file.schema if each.repo == repo and each.kind != "column").steps:
        if step.kind in ("routine", "sequence"):
            found.setdefault(step.resource, []).append(step)
            if step.renamed_to:
                found[step.renamed_to] = [replace(step, action="create")]
    return found
