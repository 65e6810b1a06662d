"""The flows that go and those that stay, by resource."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from analyzer.diff.evidence import Evidence
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE, symbol_in
from analyzer.flows.location import Location
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.cells import reading_order, row_order
from analyzer.flows.tsv.figures import traffic_of
from analyzer.flows.views import Definitions
from analyzer.impact.reach import Reach
from analyzer.impact.report import ChainLink, Seen, Use
from analyzer.queries.program import Program
from analyzer.queries.stores import Stores
from analyzer.queries.uses import Uses
from analyzer.sources.kinds import is_source


class Usage:
    def __init__(self, program: Program, reach: Reach, stores: Stores, evidence: Evidence | None) -> None:
        self._program, self._reach, self._evidence = program, reach, evidence
        self.going: dict[Resource, list[Flow]] = defaultdict(list)
        """By resource."""
        self._gone: set[Flow] = set()
        staying = []
        for symbol, flows in program.flows.items():
            if symbol in reach.gone:
                for flow in flows:
                    self.going[flow.resource].append(flow)
            else:
                staying += flows
        self.left = Uses(staying, stores, self._doubt_about_code)
        self.shared: dict[Resource, list[Flow]] = defaultdict(list)
        """By resource, the flows that stay and that the feature causes too."""
        shared = list(reach.shared())
        running = reach.gone.union(shared)
        for flow in (flow for symbol in shared for flow in program.flows.get(symbol, ())):
            # What a shared method only may touch is mostly there for the other subclasses.
            is_for_others = flow.details.may and program.class_of(flow.symbol)
            if not is_for_others and not running.isdisjoint(program.handed_flows.get(flow, running)):
                self.shared[flow.resource].append(flow)
        self.remove(self._subscriptions())
        self.remove(flow for flow, callers in program.handed_flows.items() if callers <= reach.gone)

    def _subscriptions(self) -> Iterator[Flow]:
        """The flows, in code that stays, that subscribe a handler that goes."""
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
                self.left.remove(flow)

    def goes(self, location: Location) -> bool:
        """Whether a line is in code that goes."""
        return self._program.symbol_at(location.file, location.line) in self._reach.gone

    def takes_along(self, column: Flow) -> bool:
        """Whether the flow of a column goes: with its code, with the code that renders its template, or with a view."""
        if column.symbol in self._reach.gone or (column.location, column.resource.table) in self._gone_lines:
            return True
        renderers = [] if is_source(column.path) else column.helpers
        return bool(renderers) and all(map(self.goes, renderers))

    @cached_property
    def _gone_lines(self) -> set[tuple[Location, Resource]]:
        return {(flow.location, flow.resource) for flow in self._gone}

    def is_dead(self, flow: Flow) -> bool:
        """Whether a log that would have shown the flow does not have it."""
        return self._evidence is not None and self._evidence.verdict(flow) == "dead"

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions([flow for flows in self._program.flows.values() for flow in flows])

    def _doubt_about_code(self, flow: Flow) -> str:
        hold = self._reach.holds.get(flow.symbol)
        return f"{flow.place} may be unused: {hold.doubt.what} ({hold.doubt.place})" if hold and hold.doubt else ""

    def describe(self, flows: Iterable[Flow], *, with_entries: bool = True, with_traffic: bool = True) -> list[Use]:
        """The flows as the report shows them: the certain ones first, then in reading order."""
        uses = [self._use(flow, with_entries, with_traffic) for flow in sorted(set(flows), key=reading_order)]
        return sorted(uses, key=lambda use: bool(use.doubt))

    def entries(self, flow: Flow) -> list[Entry]:
        """The entries that lead to a flow: by the call graph or, in a stored scan, the few that the flow carries."""
        if self._program.has_calls:
            return [entry for entry, _ in self._reach.entries(flow.symbol)]
        return list(flow.details.entries)

    def _use(self, flow: Flow, with_entries: bool, with_traffic: bool) -> Use:
        function = f"view {flow.details.view}" if flow.details.view else flow.details.function or MODULE
        use = Use(flow, function, self._doubt(flow))
        if with_entries and self._program.has_calls and flow.symbol in self._program.symbols:
            use.entries = self._reach.entry_steps(flow.symbol)
        elif with_entries:
            use.entries = [ChainLink(str(entry), "") for entry in flow.details.entries]
        if self._evidence and with_traffic:
            use.traffic = seen(self._evidence.traffic(flow), self.is_dead(flow))
        return use

    def _doubt(self, flow: Flow) -> str:
        if held := self._doubt_about_code(flow):
            return held
        if flow.symbol in self._reach.by_name and flow.symbol in self._reach.gone:
            return "the feature calls a method of this name, on an object whose type is not known"
        if flow.details.guess:
            return f"a guess: {flow.details.guess}"
        return flow.details.may and f"only may happen: {flow.details.may}"

    def traffic(self, name: Resource, uses: Iterable[Use]) -> Seen | None:
        if self._evidence is None:
            return None
        covered = [use.traffic is not None and use.traffic.status == "not seen" for use in uses]
        return seen(self._evidence.resource_traffic(name), bool(covered) and all(covered))

    def unscanned(self, names: Iterable[Resource]) -> list[Use]:
        evidence = self._evidence
        logged = {flow for name in names for flow in evidence.unexplained(name)} if evidence else ()
        return [
            Use(flow, "", traffic=seen(traffic_of(flow), False))
            for flow in sorted(logged, key=row_order)
            if symbol_in(flow.code) not in self._reach.gone
        ]


def seen(traffic: Traffic | None, covered: bool) -> Seen:
    return Seen("live", traffic.count, traffic.last) if traffic else Seen("not seen" if covered else "no evidence")
