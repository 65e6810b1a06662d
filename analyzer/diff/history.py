"""Graphs in, one graph out, whose edges carry their counts by day. The order of the graphs never matters."""

from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import replace

from analyzer import limits
from analyzer.diff.windows import declared_scopes, implied_coverage, logs_since, merge_logs
from analyzer.flows.coverage import Attempt, Coverage, as_utc, latest_attempts
from analyzer.flows.flow import EarlierPlace, Figures, Flow, written_order
from analyzer.flows.inputs import Counted, Fingerprint, drop_plain_shares, sole_logs
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.nodes import ANONYMOUS, ANY_FILE, owner_of, split_node
from analyzer.flows.runtime import weighted_rows
from analyzer.flows.traffic import NO_OVERLAP, Overlap, Traffic
from analyzer.flows.tsv import FlowFile, format_flows
from analyzer.flows.tsv.cells import Pair, from_items, itemised, label_of
from analyzer.flows.tsv.figures import traffic_of

EdgeKey = Callable[[Flow], Hashable]
"""Two rows are one edge when their keys are equal."""

_NEVER = as_utc(datetime.min)
_MATCHED_ON = ("built", "callers")
"""Never cut short: a flow whose line was dropped would look dead."""


def by_line(flow: Flow) -> Hashable:
    return (
        flow.code,
        flow.caller,
        flow.line,
        flow.operation,
        flow.resource,
        flow.writes,
        flow.details.stack,
        flow.details.test,
    )


def by_file(flow: Flow) -> Hashable:
    """The default: an edge keeps its history when its line moves."""
    stack = tuple((frame.repo, frame.path) for frame in flow.details.stack)
    return flow.code, flow.caller, flow.operation, flow.resource, flow.writes, stack, flow.details.test


def by_repo(flow: Flow) -> Hashable:
    return owner_of(flow.code) if flow.oriented else flow.code, flow.operation, flow.resource, flow.writes


KEYS: dict[str, EdgeKey] = {"line": by_line, "file": by_file, "repo": by_repo}


def earlier_places(flow: Flow, since: date | None = None) -> dict[Location, date | None]:
    """The other lines of a merged flow, each with the last day that it was seen, if known."""
    return {each.location: each.last_seen for each in flow.details.places if _is_recent(each.last_seen, since)}


def _is_recent(day: date | None, since: date | None) -> bool:
    return day is None or since is None or day >= since


def _own_places(flow: Flow) -> tuple[Location, ...]:
    stack = flow.details.stack
    return (Location(*split_node(flow.caller), flow.line), *stack) if flow.line else stack


class _Edge(Struct):
    latest: Flow
    """The row that names the edge."""
    traffic: Traffic
    weight: float
    places: dict[Location, date | None]
    details: frozenset[Pair]
    merged: bool = False
    common_code: str = ""
    """Set once the rows differ in their code node."""

    @classmethod
    def of(cls, flow: Flow, traffic: Traffic) -> "_Edge":
        day = traffic.last.date() if traffic.last else None
        places = earlier_places(flow) | dict.fromkeys(_own_places(flow), day)
        details = itemised(replace(flow.details, stack=(), places=()))
        return cls(flow, traffic, flow.weight, places, details)

    def merge(self, other: "_Edge", overlap: Overlap) -> None:
        if (self.common_code or self.latest.code) != other.latest.code:
            owner = owner_of(self.common_code or self.latest.code)
            one_repo = owner == owner_of(other.latest.code) and ":" not in owner
            self.common_code = f"{owner}:{ANY_FILE}" if one_repo else ANONYMOUS
        self.latest = max(self, other, key=_Edge._recency).latest
        self.traffic.merge_once(other.traffic, overlap)
        self.weight = max(self.weight, other.weight)
        for place, day in other.places.items():
            known = self.places.get(place, day)
            self.places[place] = max(day, known) if day and known else None
        self.details |= other.details
        self.merged = True

    def _recency(self) -> tuple[datetime, str, list[str], str]:
        flow = self.latest
        return self.traffic.last or _NEVER, label_of(flow), list(map(str, flow.details.stack)), flow.resource

    def row(self, since: date | None) -> Flow:
        flow = self.latest
        if self.common_code or flow.path == ANY_FILE:
            code = CodeNode(self.common_code or flow.code)
            return Flow(code, 0, flow.operation, flow.resource, flow.writes, weight=self.weight, oriented=flow.oriented)
        own = _own_places(flow)
        others = sorted((at for at, day in self.places.items() if at not in own and _is_recent(day, since)), key=str)
        places = tuple(EarlierPlace(at, self.places[at]) for at in others)
        # A median that came without its histogram is true only of its own row.
        median = "" if self.merged or flow.figures.times else flow.figures.median
        details = from_items(self.details, limits.HISTORY_VALUES, _MATCHED_ON)
        late = (*["median"] * bool(median), "stack", "places", *written_order(details))
        details = replace(details, stack=flow.details.stack, places=places, late=late)
        return replace(flow, details=details, figures=Figures(median=median), weight=self.weight)


class History:
    """Memory follows the number of edges and days, not the number of graphs."""

    def __init__(self, key: EdgeKey = by_file) -> None:
        self._key = key
        self._edges: dict[Hashable, _Edge] = {}
        self._logs: list[Coverage] = []
        self._attempts: list[Attempt] = []
        self._counted = Counted()

    def add(self, graph: FlowFile, since: date | None = None) -> bool:
        """Returns whether some or all of the graph had been added before. That part is not counted again."""
        self._logs = merge_logs([*self._logs, *graph.coverage])
        self._attempts = latest_attempts([*self._attempts, *graph.attempts], since)
        overlap, sole_log = self._counted.add(graph.inputs), sole_logs(graph.inputs)
        edges = {} if overlap.days else self._edges
        for flow in (*graph.flows, *graph.columns):
            whole = traffic_of(flow)
            whole.credit(sole_log)
            traffic = whole.since(since) if since else whole
            if traffic is not None:
                edge = _Edge.of(flow, traffic)
                edge.merged = traffic is not whole
                _put(edges, self._key(flow), edge)
        for key, edge in edges.items() if overlap.days else ():
            _put(self._edges, key, edge, overlap)
        return bool(overlap.days)

    def graph(self, since: date | None = None) -> FlowFile:
        """`since` is needed here as well as in `add` because, on a stream, the day moves on."""
        rows = []
        for edge in self._edges.values():
            traffic = edge.traffic.since(since) if since else edge.traffic
            if traffic is not None:
                rows.append((edge.row(since), replace(traffic)))
        inputs = self._counted.since(since)
        drop_plain_shares((traffic for _, traffic in rows), inputs)
        return FlowFile(
            weighted_rows(rows),
            coverage=logs_since(self._logs, since),
            attempts=latest_attempts(self._attempts, since),
            inputs=inputs,
        )


def _put(edges: dict[Hashable, _Edge], key: Hashable, edge: _Edge, overlap: Overlap = NO_OVERLAP) -> None:
    known = edges.setdefault(key, edge)
    if known is not edge:
        known.merge(edge, overlap)


def completed(graph: FlowFile) -> FlowFile:
    """With what a file need not say: what its rows cover and, if it names no log, that it is an input itself."""
    coverage = graph.coverage + implied_coverage(graph.flows, declared_scopes(graph.coverage))
    if graph.inputs or not graph.flows:
        return replace(graph, coverage=coverage)
    fingerprint = Fingerprint()
    for line in format_flows(graph):
        fingerprint.update(line.encode(errors="backslashreplace"))
    times = [time for each in map(traffic_of, graph.flows) for time in (each.first, each.last) if time]
    whole = fingerprint.input(min(times, default=None), max(times, default=None))
    return replace(graph, coverage=coverage, inputs=[replace(whole, lines=0, marks=())])


def aggregate(graphs: Iterable[FlowFile], key: EdgeKey = by_file, since: date | None = None) -> FlowFile:
    """Merges runtime graphs, forgetting what is older than `since`. Each log counts once."""
    history = History(key)
    for graph in graphs:
        history.add(completed(graph), since)
    return history.graph(since)
