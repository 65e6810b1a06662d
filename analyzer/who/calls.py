"""The calls that lead from an entry to a flow, and on from there to the driver."""

from collections.abc import Callable, Iterable
from functools import cache

from analyzer import limits
from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE, Link, name_of
from analyzer.flows.location import Location
from analyzer.impact.report import ChainLink
from analyzer.queries.program import Program, place_of
from analyzer.queries.reach import entries_leading_to, entries_of

_VERBS = {"call": "calls", "reference": "refers to", "maybe": "may call"}


class Calls:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._entries = cache(lambda symbol: entries_leading_to(program, symbol))
        self._from_entry = cache(self._find_from_entry)

    def entries(self, flow: Flow) -> list[ChainLink]:
        """By the call graph or, in a stored scan, the few that the flow carries."""
        found = {str(entry): place for start in self._starts(flow) for entry, place in self._entries(start)}
        for entry in flow.details.entries:
            found.setdefault(str(entry), "")
        return [ChainLink(what, place) for what, place in found.items()]

    def path(self, flow: Flow) -> list[ChainLink]:
        starts = self._starts(flow)
        steps = next(filter(None, map(self._from_entry, starts)), None) or _stored_path(flow)
        action = f"{flow.operation} {flow.resource}"
        rule = f", by the rule {flow.details.rule}" * bool(flow.details.rule)
        if _is_in_template(flow):
            renders = ChainLink("renders the template", str(flow.helpers[0]))
            return [*steps, renders, ChainLink(f"the template has {action}{rule}", flow.place)]
        who = flow.details.view or _called(flow.symbol)
        if not flow.helpers:
            return [*steps, ChainLink(f"{who}: {action}{rule}", flow.place)]
        driver = flow.helpers[0]
        down = self._to_driver(flow, driver)
        runner = _called(down[-1].callee) if down else "a helper"
        named = ChainLink(f"{who} names {flow.resource}", flow.place)
        return [*steps, named, *map(_step, down), ChainLink(f"{runner}: {action}{rule}", str(driver))]

    def _starts(self, flow: Flow) -> list[str]:
        """The function that holds the flow or, for a template, those that render it."""
        program = self._program
        if not program.has_calls:
            return []
        symbols = [program.symbol_at(each.file, each.line) for each in flow.helpers if _is_in_template(flow)]
        return [symbol for symbol in symbols or [flow.symbol] if symbol in program.symbols]

    def _find_from_entry(self, start: str) -> list[ChainLink]:
        program = self._program
        links = _shortest(
            start,
            lambda symbol: ((link, link.caller) for link in program.callers.get(symbol, ())),
            lambda symbol: bool(entries_of(program, symbol)),
        )
        if links is None:
            return []
        first = links[-1].caller if links else start
        return [ChainLink(str(entries_of(program, first)[0]), program.place(first)), *map(_step, reversed(links))]

    def _to_driver(self, flow: Flow, driver: Location) -> list[Link]:
        """Empty if no call on the flow's own line leads there."""
        program, start = self._program, flow.symbol
        goal = program.symbol_at(driver.file, driver.line)

        def onward(symbol: str) -> Iterable[tuple[Link, str]]:
            links = (link for link in program.uses.get(symbol, ()) if link.kind != "import")
            kept = (link for link in links if symbol != start or link.line == flow.line)
            return ((link, link.callee) for link in sorted(kept, key=lambda link: link.kind))

        return _shortest(start, onward, goal.__eq__) or []


def _shortest(
    start: str, onward: Callable[[str], Iterable[tuple[Link, str]]], is_goal: Callable[[str], bool]
) -> list[Link] | None:
    """The links from `start` to the nearest goal."""
    came_by: dict[str, tuple[Link, str] | None] = {start: None}
    waiting = [start]
    for symbol in waiting:
        if is_goal(symbol):
            links, last = [], came_by[symbol]
            while last:
                links.append(last[0])
                last = came_by[last[1]]
            return links[::-1]
        for link, other in onward(symbol):
            if other not in came_by and len(came_by) < limits.IMPACT_CALLERS:
                came_by[other] = link, symbol
                waiting.append(other)
    return None


def _stored_path(flow: Flow) -> list[ChainLink]:
    """A flow carries the lines of the calls from its nearest entries, but not their files."""
    if not flow.details.entries:
        return []
    lines = ", ".join(map(str, next(iter(flow.details.calls), ())))
    return [ChainLink(str(flow.details.entries[0]), ""), *([ChainLink(f"calls on lines {lines}", "")] if lines else ())]


def _is_in_template(flow: Flow) -> bool:
    return bool(flow.resource.column and flow.helpers and not flow.details.function)


def _step(link: Link) -> ChainLink:
    return ChainLink(f"{_called(link.caller)} {_VERBS[link.kind]} {_called(link.callee)}", place_of(link))


def _called(symbol: str) -> str:
    return "the file" if name_of(symbol) == MODULE else name_of(symbol)
