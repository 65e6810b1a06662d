"""Follows a break onwards: to the resources that only affected code writes, to their readers, and so on."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from analyzer.flows.flow import Flow
from analyzer.flows.graph import name_of
from analyzer.flows.resource import Resource
from analyzer.impact.reach import Reach
from analyzer.impact.report import Assessment, ChainLink
from analyzer.impact.resources import Judge
from analyzer.impact.usage import Usage
from analyzer.queries.prefixes import prefixes_of
from analyzer.queries.program import Program, place_of
from analyzer.queries.stores import Subject
from analyzer.queries.supply import ROUTE, WRITER, dependants, providers
from analyzer.queries.uses import is_named

_STEPS_KEPT = 12


@dataclass(frozen=True, slots=True)
class Chain:
    steps: tuple[ChainLink, ...]
    doubt: str = ""

    def then(self, what: str, place: str, doubt: str = "") -> "Chain":
        """The chain with one more step. A long chain drops steps from its middle."""
        steps = self.steps
        if len(steps) >= _STEPS_KEPT:
            steps = (*steps[:2], ChainLink("and so on", ""), *steps[4:])
        return Chain((*steps, ChainLink(what, place)), self.doubt or doubt)


def use_of(flow: Flow) -> str:
    verbs = {"http": ("calls", "calls"), "task": ("runs", "sends")}.get(flow.kind, ("reads", "writes"))
    who = f"view {flow.details.view}" if flow.details.view else flow.details.function or flow.path
    return f"{who} {'serves' if flow.details.serves else verbs[flow.writes]} {flow.resource}"


class Downstream:
    """Code is affected if it uses something broken, calls code that does, or is called by affected code alone."""

    def __init__(self, program: Program, reach: Reach, usage: Usage, judge: Judge, generic: Container[Flow]) -> None:
        """`generic` are the flows of base classes, whose callers for one table are not known."""
        self._generic = generic
        self._program, self._reach, self._usage, self._judge = program, reach, usage, judge
        self._listed = {entry.resource for entry, _ in judge.broken}
        self._failing: set[str] = set()
        self._affected: set[str] = set()
        self._healthy_callers: dict[str, set[str]] = {}
        self._healthy_providers: dict[tuple[Subject, str], set[Flow]] = {}
        self._callees: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for callee, links in program.callers.items():
            for link in links:
                self._callees[link.caller].append((callee, place_of(link)))

    def of_flows(self, flows: Iterable[Flow], chain: Chain) -> list[Assessment]:
        return self._follow([(flow, chain) for flow in flows], [])

    def of_code(self, symbol: str, chain: Chain) -> list[Assessment]:
        return self._follow([], list(self._writes_around(symbol, chain)))

    def _follow(self, users: list[tuple[Flow, Chain]], writes: list[tuple[Flow, Chain]]) -> list[Assessment]:
        found = []
        while users or writes:
            for flow, chain in users:
                writes += self._writes_after(flow, chain.then(use_of(flow), flow.place))
            users = []
            for flow, chain in writes:
                if (readers := self._left_without(flow)) is not None:
                    chain = chain.then(use_of(flow), flow.place)
                    found.append(self._entry(flow, readers, chain))
                    users += [(reader, chain) for reader in readers if not reader.details.may]
            writes = []
        return found

    def _writes_after(self, flow: Flow, chain: Chain) -> Iterator[tuple[Flow, Chain]]:
        symbol = flow.symbol
        if view := flow.details.view:
            yield from ((row, chain) for row in self._usage.definitions.rows.get(Resource.of("db", view), ()))
        elif symbol in self._reach.holds and flow not in self._generic:
            # A helper fails only for the callers that hand it this table.
            for start in sorted(self._program.handed_flows.get(flow, (symbol,))):
                yield from self._writes_around(start, chain)

    def _writes_around(self, start: str, chain: Chain) -> Iterator[tuple[Flow, Chain]]:
        waiting = [(start, chain)]
        failing = []
        for symbol, chain in waiting:
            if symbol in self._failing or symbol in self._reach.gone:
                continue
            self._failing.add(symbol)
            failing.append((symbol, chain))
            for link in self._program.callers.get(symbol, ()):
                if self._program.symbols[link.caller].kind == "function" and link.caller not in self._failing:
                    waiting.append((link.caller, chain.then(_call(link.caller, symbol), place_of(link))))
        for symbol, chain in failing:
            if symbol in self._affected:
                continue
            self._affected.add(symbol)
            yield from ((flow, chain) for flow in self._program.flows.get(symbol, ()) if not flow.details.view)
            for callee, place in self._callees.get(symbol, ()):
                if self._loses_last_caller(callee, symbol):
                    failing.append((callee, chain.then(_call(symbol, callee), place)))

    def _loses_last_caller(self, callee: str, caller: str) -> bool:
        symbol = self._program.symbols.get(callee)
        if symbol is None or symbol.entries or callee in self._reach.gone:
            return False
        if callee not in self._healthy_callers:
            callers = {link.caller for link in self._program.callers[callee]}
            self._healthy_callers[callee] = {each for each in callers if each not in self._reach.gone}
        self._healthy_callers[callee].discard(caller)
        return not self._healthy_callers[callee]

    def _left_without(self, flow: Flow) -> list[Flow] | None:
        """Marks a provider as affected. If it was the resource's last unaffected one, returns those who need it."""
        left, need = self._usage.left, ROUTE if flow.kind == "http" else WRITER
        if not need.provides(flow) or not is_named(flow.resource) or flow.resource in self._listed:
            return None
        key = (
            replace(left.stores.subject_of(flow), also=()),
            flow.operation if need is ROUTE else " ".join(sorted(prefixes_of(flow))),
        )
        if key not in self._healthy_providers:
            self._healthy_providers[key] = {
                flow,
                *(each for group in providers(left, flow, need) for each in group.flows),
            }
        healthy = self._healthy_providers[key]
        if flow not in healthy:
            return None
        healthy.remove(flow)
        if healthy:
            return None
        users = [each for group in dependants(left, flow, need) for each in group.flows]
        return users if users or need is WRITER else None

    def _entry(self, flow: Flow, readers: list[Flow], chain: Chain) -> Assessment:
        whose = {"http": "its handler", "task": "all that sends it"}.get(flow.kind, "all that writes it")
        entry = self._judge.entry(self._usage.left.stores.subject_of(flow), f"{whose} depends on something that breaks")
        entry.chain, entry.doubt, entry.others = list(chain.steps), chain.doubt, self._usage.describe(readers)
        entry.traffic = self._usage.traffic(flow.resource, entry.others)
        return entry


def _call(caller: str, callee: str) -> str:
    return f"{name_of(caller)} calls {name_of(callee)}"
