"""Graphs in, one graph out, whose edges carry their counts by day. The order of the graphs never matters."""

from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import replace

from analyzer import limits
from analyzer.diff.windows import declared_scopes, implied_coverage, logs_since, merge_logs
from analyzer.flows.coverage import Coverage, as_utc
from analyzer.flows.flow import EarlierPlace, Figures, Flow, written_order
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.nodes import ANONYMOUS, ANY_FILE, owner_of, split_node
from analyzer.flows.runtime import weighted_rows
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv import FlowFile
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

    def merge(self, other: "_Edge") -> None:
        if (self.common_code or self.latest.code) != other.latest.code:
            owner = owner_of(self.common_code or self.latest.code)
            shared = owner == owner_of(other.latest.code) and ":" not in owner
            self.common_code = f"{owner}:{ANY_FILE}" if shared else ANONYMOUS
        self.latest = max(self, other, key=_Edge._recency).latest
        self.traffic.merge(other.traffic)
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

    def add(self, flows: Iterable[Flow], logs: Iterable[Coverage], since: date | None = None) -> None:
        self._logs = merge_logs([*self._logs, *logs])
        for flow in flows:
            whole = traffic_of(flow)
            traffic = whole.since(since) if since else whole
            if traffic is not None:
                edge = _Edge.of(flow, traffic)
                edge.merged = traffic is not whole
                known = self._edges.setdefault(self._key(flow), edge)
                if known is not edge:
                    known.merge(edge)

    def graph(self, since: date | None = None) -> FlowFile:
        """`since` is needed here as well as in `add` because, on a stream, the day moves on."""
        rows = []
        for edge in self._edges.values():
            traffic = edge.traffic.since(since) if since else edge.traffic
            if traffic is not None:
                rows.append((edge.row(since), traffic))
        return FlowFile(weighted_rows(rows), coverage=logs_since(self._logs, since))


def aggregate(graphs: Iterable[FlowFile], key: EdgeKey = by_file, since: date | None = None) -> FlowFile:
    """Merges runtime graphs, forgetting what is older than `since`. Rows with no dates are kept."""
    history = History(key)
    for graph in graphs:
        implied = implied_coverage(graph.flows, declared_scopes(graph.coverage))
        history.add(graph.flows, graph.coverage + implied, since)
    return history.graph(since)
