"""The flows that go and those that stay, by resource."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from analyzer.diff.evidence import Evidence
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE, symbol_in
from analyzer.flows.names import NameIndex, has_setting, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.cells import reading_order, row_order
from analyzer.flows.tsv.figures import traffic_of
from analyzer.flows.views import Definitions
from analyzer.impact.program import Program
from analyzer.impact.reach import Reach
from analyzer.impact.report import ChainLink, Guess, Seen, Use


@dataclass(frozen=True, slots=True, eq=False)
class Alike:
    """Flows that serve and need the same, so that the first can stand for all."""

    flows: list[Flow]
    doubtful: bool
    """Their code stays only because something may call it."""

    @property
    def first(self) -> Flow:
        return self.flows[0]


def is_named(name: str) -> bool:
    return has_setting(name) or not is_vague(name)


class Usage:
    def __init__(self, program: Program, reach: Reach, evidence: Evidence | None) -> None:
        self._program, self._reach, self._evidence = program, reach, evidence
        self.going: dict[Resource, list[Flow]] = defaultdict(list)
        """By resource."""
        self.staying: dict[Resource, list[Flow]] = defaultdict(list)
        """By each of their names."""
        self._gone: set[Flow] = set()
        self._alike: dict[Resource, list[Alike]] = {}
        for symbol, flows in program.flows.items():
            for flow in flows:
                if symbol in reach.gone:
                    self.going[flow.resource].append(flow)
                else:
                    for name in names_of(flow):
                        self.staying[name].append(flow)
        self.shared: dict[Resource, list[Flow]] = defaultdict(list)
        """By resource, the flows that stay and that the feature causes too."""
        for flow in (flow for symbol in reach.shared() for flow in program.flows.get(symbol, ())):
            self.shared[flow.resource].append(flow)
        self._names = NameIndex((name, name) for name in self.staying)
        self.remove(self._subscriptions())

    def _subscriptions(self) -> Iterator[Flow]:
        """A line that stays may subscribe a handler that goes."""
        for symbol in sorted(self._reach.gone):
            entries = self._program.symbols[symbol].entries
            names = {name for entry in entries if (name := entry.consumed)}
            for link in self._program.users.get(symbol, ()) if names else ():
                if link.kind == "reference" and link.caller not in self._reach.gone:
                    yield from self._subscribing(link.caller, link.line, names)

    def _subscribing(self, symbol: str, line: int, names: set[Resource]) -> Iterable[Flow]:
        """For each name, the nearest statement on or above the line."""
        reads = [flow for flow in self._program.flows.get(symbol, ()) if not flow.writes and flow.line <= line]
        reads.sort(key=lambda flow: flow.line)
        return {flow.resource: flow for flow in reads if names.intersection(names_of(flow))}.values()

    def remove(self, flows: Iterable[Flow]) -> None:
        """Takes away flows whose code stays."""
        for flow in flows:
            if flow not in self._gone and flow.symbol not in self._reach.gone:
                self._gone.add(flow)
                self.going[flow.resource].append(flow)
                for name in names_of(flow):
                    self._alike.pop(name, None)

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions([flow for flows in self._program.flows.values() for flow in flows])

    def left(self, names: Iterable[Resource]) -> list[Alike]:
        """What stays under any name that is the same. A scan has led each HTTP call to its one route already."""
        found = (
            match for name in names for match in ([name] if name.kind == "http" else self._names.matching_names(name))
        )
        groups = (group for name in dict.fromkeys(found) for group in self._under(name))
        return list({group.first: group for group in groups}.values())

    def _under(self, name: Resource) -> list[Alike]:
        if name not in self._alike:
            flows = self.staying.get(name, [])
            self._alike[name] = self.grouped(flow for flow in flows if not self._gone or flow not in self._gone)
        return self._alike[name]

    def grouped(self, flows: Iterable[Flow]) -> list[Alike]:
        groups: dict[tuple[object, ...], Alike] = {}
        for flow in flows:
            doubtful = self._doubt_about_code(flow) is not None
            service = (flow.repo, flow.details.scope) if any(map(has_setting, names_of(flow))) else None
            details = flow.details
            marks = details.also, details.may, details.guess, details.serves, details.view
            key = (flow.resource, flow.writes, flow.operation, doubtful, service, *marks)
            groups.setdefault(key, Alike([], doubtful)).flows.append(flow)
        return list(groups.values())

    def _doubt_about_code(self, flow: Flow) -> ChainLink | None:
        hold = self._reach.holds.get(flow.symbol)
        return hold.doubt if hold else None

    def describe(self, flows: Iterable[Flow], *, with_entries: bool = True) -> list[Use]:
        """The certain first, then in reading order."""
        uses = [self._use(flow, with_entries) for flow in sorted(set(flows), key=reading_order)]
        return sorted(uses, key=lambda use: bool(use.doubt))

    def entries(self, flow: Flow) -> list[Entry]:
        """The entries that lead to a flow: by the call graph or, in a stored scan, the few that the flow carries."""
        if self._program.has_calls:
            return [entry for entry, _ in self._reach.entries(flow.symbol)]
        return list(flow.details.entries)

    def _use(self, flow: Flow, with_entries: bool) -> Use:
        function = f"view {flow.details.view}" if flow.details.view else flow.details.function or MODULE
        use = Use(flow.resource, flow.operation, flow.writes, flow.place, function, self._doubt(flow))
        if with_entries and self._program.has_calls:
            use.entries = self._reach.entry_steps(flow.symbol)
        elif with_entries:
            use.entries = [ChainLink(str(entry), "") for entry in flow.details.entries]
        if self._evidence:
            use.traffic = _seen(self._evidence.traffic(flow), self._evidence.verdict(flow) == "dead")
        return use

    def _doubt(self, flow: Flow) -> str:
        if held := self._doubt_about_code(flow):
            return f"may be unused: {held.what} ({held.place})"
        if flow.symbol in self._reach.by_name and flow.symbol in self._reach.gone:
            return "the feature calls a method of this name, on an object whose type is not known"
        if flow.details.guess:
            return Guess(f"a guess: {flow.details.guess}")
        return flow.details.may and f"only may happen: {flow.details.may}"

    def traffic(self, name: Resource, uses: Iterable[Use]) -> Seen | None:
        if self._evidence is None:
            return None
        covered = [use.traffic is not None and use.traffic.status == "not seen" for use in uses]
        return _seen(self._evidence.resource_traffic(name), bool(covered) and all(covered))

    def unscanned(self, names: Iterable[Resource]) -> list[Use]:
        evidence = self._evidence
        logged = {flow for name in names for flow in evidence.unexplained(name)} if evidence else ()
        return [
            Use(flow.resource, flow.operation, flow.writes, flow.place, "", traffic=_seen(traffic_of(flow), False))
            for flow in sorted(logged, key=row_order)
            if symbol_in(flow.code) not in self._reach.gone
        ]


def _seen(traffic: Traffic | None, covered: bool) -> Seen:
    return Seen("live", traffic.count, traffic.last) if traffic else Seen("not seen" if covered else "no evidence")
