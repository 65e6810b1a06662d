"""Leads for writes whose result tells the code what was stored: `RETURNING`, and the count of rows or keys changed."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.library import Access, Frame, doubts
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.names import is_unknown
from analyzer.libraries.declared.results import drops_result, is_passed_on
from analyzer.libraries.leads import RETURNED
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

_COUNTS_ROWS = frozenset({"UPDATE", "DELETE", "UPSERT", "MERGE", "INSERT"})
"""An INSERT that ignores conflicts tells by its count whether the row was there."""
_RETURNING = re.compile(r"\breturning\b", re.IGNORECASE)
_NEW_ID = ("lastrowid", "inserted_primary_key")
_REASON = "the result of this write tells the code what the table holds"
_COUNTS_KEYS = {
    "DEL": ("delete", "unlink"),
    **{each.upper(): (each,) for each in ("sadd", "srem", "zadd", "zrem", "pfadd", "hdel", "lrem", "setbit", "expire")},
}
"""Redis commands that count what they changed, with their methods. A count that is tested or kept gives a flow."""


def touch_returned(frame: Frame, access: Access, sql: str) -> None:
    """Records a lead if the statement returns rows. Even a plain INSERT then makes its table a source of ids."""
    if access.writes and access.kind == "db" and _RETURNING.search(sql):
        frame.touch(replace(access, writes=False, rule=RETURNED, details=doubts(_REASON, ""), is_lead=True))


def results_read(recorded: Iterable[Flow], flows: Iterable[Flow], modules: Iterable[ModuleInfo]) -> Iterator[Lead]:
    """A lead for each live write that returns rows, or whose function asks for its result."""
    returned = {(each.location, each.resource) for each in recorded if each.details.rule == RETURNED}
    by_file = {(module.tree.name, module.path): module for module in modules}
    result_attributes = cache(_result_attributes)

    def is_asked_for(flow: Flow) -> bool:
        for place in (flow.location, *flow.details.via):
            module = by_file.get((place.repo or flow.repo, place.path))
            holder = _holder(module, place.line) if module else None
            for each in result_attributes(holder) if holder else ():
                # A shared helper returns the new id of any row, whether or not its caller wants that.
                is_new_id = each.attr in _NEW_ID and flow.operation == "INSERT" and place == flow.location
                # A query builder's `returning()` comes before the write, and the rest after it.
                if each.attr == "returning" or ((is_new_id or each.attr == "rowcount") and each.line >= place.line):
                    return True
        return False

    def is_count_passed_on(flow: Flow) -> bool:
        is_passed = False
        for place in (flow.location, *flow.details.via):
            module = by_file.get((place.repo or flow.repo, place.path))
            if module and module.node and (holder := _holder(module, place.line)):
                if any(is_passed_on(holder, place.line, method) for method in _COUNTS_KEYS[flow.operation]):
                    is_passed = True
                elif drops_result(module.node, place.line):
                    return False
        return is_passed

    for flow in flows:
        if flow.kind not in ("db", "redis") or not flow.writes or flow.ran_once or is_unknown(flow.resource):
            continue
        if flow.kind == "redis":
            if flow.operation in _COUNTS_KEYS and is_count_passed_on(flow):
                reason = "the result of this write tells the code what the key held"
                yield Lead(flow.resource, "escape", flow.location, reason, flow.details.function, "read")
        elif (flow.location, flow.resource) in returned or (flow.operation in _COUNTS_ROWS and is_asked_for(flow)):
            yield Lead(flow.resource, "escape", flow.location, _REASON, flow.details.function, "read")


def _holder(module: ModuleInfo, line: int) -> nodes.FunctionDef | nodes.Module | None:
    """The innermost function that holds a line, or else the module."""
    around = [each.node for each in module.functions if each.node.line <= line <= each.node.last]
    return max(around, key=lambda node: node.line) if around else module.node


def _result_attributes(holder: nodes.Node) -> list[nodes.Attribute]:
    below = list(children(holder))
    for node in below:
        if type(node) is not nodes.FunctionDef:
            below += children(node)
    wanted = ("rowcount", "returning", *_NEW_ID)
    return [node for node in below if type(node) is nodes.Attribute and node.attr in wanted]
