"""Leads that libraries record. Each travels as a flow, so that callers and settings fill in its name."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache, partial

from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Access, Frame, Respell, doubts
from analyzer.flows import leads
from analyzer.flows.flow import Flow
from analyzer.flows.graph import CallGraph, name_of
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import CALLED_DIRECTLY, Lead
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import Resource

_STRONG, _WEAK, _GUESSED = "lead.strong", "lead.weak", "lead.guessed"
RETURNED = "lead.returned"
"""The rule of a lead for a write that returns rows. The write on its line does not account for it."""
_ACCESSES: dict[str, leads.Access] = {"read": "read", "write": "write"}


def touch_lead(
    frame: Frame,
    kind: str,
    name: Value,
    reason: str,
    respell: Respell | None,
    access: leads.Access = "any",
    *,
    strong: bool = False,
    guessed: bool = False,
) -> None:
    """A `guessed` name counts only if the repository has such a resource. `dfg gaps` lists the `strong` leads."""
    rule = _GUESSED if guessed else _STRONG if strong else _WEAK
    frame.touch(Access(kind, name, access, access == "write", rule, doubts(reason, ""), respell, is_lead=True))


def is_lead(flow: Flow) -> bool:
    return flow.details.rule in (_STRONG, _WEAK, _GUESSED, RETURNED)


def leads_among(recorded: Iterable[Flow], flows: Collection[Flow], defined: Iterable[Resource]) -> Iterator[Lead]:
    """One lead for each resource in a function, leaving out what a flow on the same line accounts for."""
    explained = {(flow.location, flow.resource) for flow in flows}
    known = {*defined, *(flow.resource for flow in flows)}
    fitting = cache(partial(_fitting, known=known))
    seen = set()
    others = (flow for flow in recorded if flow.details.rule != RETURNED)
    for each in sorted(others, key=lambda flow: (flow.details.rule != _STRONG, flow.location, flow.details.may)):
        strong = each.details.rule == _STRONG
        named = fitting(each.resource) if each.details.rule == _GUESSED else [each.resource]
        for resource in named if strong or not is_unknown(each.resource) else ():
            key = each.symbol, resource, each.operation
            if key not in seen and (each.location, resource) not in explained:
                seen.add(key)
                access = _ACCESSES.get(each.operation, "any")
                yield Lead(resource, "escape", each.location, each.details.may, each.details.function, access, strong)


def _fitting(guess: Resource, known: Collection[Resource]) -> list[Resource]:
    """The guess itself, in any schema; and the keys that it is the prefix of."""
    if kind_called(guess.kind).names_hold_ids:
        return sorted(each for each in known if each == guess or each.startswith(guess.rstrip(":") + ":"))
    qualified = f".{guess.name}"
    return sorted([each for each in known if each == guess or (each.endswith(qualified) and each.kind == "db")])


def direct_calls(flows: Collection[Flow], graph: CallGraph) -> Iterator[Lead]:
    """Calls of a task's function: the task is in use, though nothing may send it."""
    tasks = {flow.symbol: flow.resource for flow in flows if flow.kind == "task" and not flow.writes}
    sent = {(flow.symbol, flow.resource) for flow in flows if flow.kind == "task" and flow.writes}
    for link in graph.links if tasks else ():
        # With some queues, calling a task sends it.
        if link.kind == "call" and link.callee in tasks and (link.caller, tasks[link.callee]) not in sent:
            yield Lead(tasks[link.callee], "escape", link.location, CALLED_DIRECTLY, name_of(link.caller), "write")
