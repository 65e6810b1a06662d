"""Graphs in, one graph out, whose edges carry their counts by day. The order of the graphs never matters."""

import re
from collections.abc import Callable, Hashable, Iterable
from datetime import date, datetime

from msgspec import Struct

from analyzer import limits
from analyzer.diff.windows import declared_scopes, implied_coverage, logs_since, merge_logs
from analyzer.flows.coverage import Coverage, as_utc
from analyzer.flows.flow import LIST_SEPARATOR, Flow, Metadata
from analyzer.flows.nodes import ANONYMOUS, ANY_FILE, owner_of
from analyzer.flows.runtime import FIGURES, Traffic, traffic_of, weighted_rows
from analyzer.flows.tsv import FlowFile

EdgeKey = Callable[[Flow], Hashable]
"""Two rows are one edge when their keys are equal."""

_LINE = re.compile(r":\d+$")
_NEVER = as_utc(datetime.min)
_MATCHED_ON = ("built", "callers")
"""Never cut short: a flow whose line was dropped would look dead."""


def by_line(flow: Flow) -> Hashable:
    return flow.code, flow.label, flow.resource, flow.writes, flow.get("stack"), flow.get("test")


def by_file(flow: Flow) -> Hashable:
    """The default: an edge keeps its history when its line moves."""
    stack = tuple(_LINE.sub("", frame) for frame in flow.get_all("stack"))
    return flow.code, flow.caller, flow.operation, flow.resource, flow.writes, stack, flow.get("test")


def by_repo(flow: Flow) -> Hashable:
    return owner_of(flow.code) if flow.oriented else flow.code, flow.operation, flow.resource, flow.writes


KEYS: dict[str, EdgeKey] = {"line": by_line, "file": by_file, "repo": by_repo}


def earlier_places(flow: Flow, since: date | None = None) -> dict[str, str]:
    """The other `path:line`s of a merged row, each with the last day that it was seen, if known."""
    pairs = (item.rpartition("=")[::2] for item in flow.get_all("places"))
    return {place: day for place, day in pairs if place and not (since and day and day < since.isoformat())}


def _own_places(flow: Flow) -> list[str]:
    return [f"{flow.caller}:{flow.line}", *flow.get_all("stack")] if flow.line else flow.get_all("stack")


class _Edge(Struct):
    latest: Flow
    """The row that names the edge."""
    traffic: Traffic
    weight: float
    places: dict[str, str]
    details: set[tuple[str, str]]
    merged: bool = False
    common_code: str = ""
    """Set once the rows differ in their code node."""

    @classmethod
    def of(cls, flow: Flow, traffic: Traffic) -> "_Edge":
        day = traffic.last.date().isoformat() if traffic.last else ""
        places = earlier_places(flow) | dict.fromkeys(_own_places(flow), day)
        details = {
            (key, item)
            for key, value in flow.metadata
            if key.lower() not in FIGURES and key not in ("stack", "places")
            for item in (value.split(LIST_SEPARATOR) if key else [value])
        }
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
            self.places[place] = max(day, known) if day and known else ""
        self.details |= other.details
        self.merged = True

    def _recency(self) -> tuple[datetime, str, str, str]:
        return self.traffic.last or _NEVER, self.latest.label, self.latest.get("stack"), self.latest.resource

    def row(self, since: date | None) -> Flow:
        flow = self.latest
        if self.common_code or flow.path == ANY_FILE:
            code = self.common_code or flow.code
            return Flow(code, flow.operation, flow.resource, flow.writes, self.weight, (), flow.oriented)
        own, oldest = _own_places(flow), since.isoformat() if since else ""
        places = (f"{at}={day}" for at, day in sorted(self.places.items()) if at not in own and (day or "~") >= oldest)
        # A median that came without its histogram is true only of its own row.
        median = "" if self.merged or flow.get("times") else flow.get("median time")
        kept = (("median time", median), ("stack", flow.get("stack")), ("places", LIST_SEPARATOR.join(places)))
        metadata = tuple(pair for pair in kept if pair[1]) + self._details()
        return Flow(flow.code, flow.label, flow.resource, flow.writes, self.weight, metadata, flow.oriented)

    def _details(self) -> Metadata:
        values: dict[str, list[str]] = {}
        for key, value in sorted(self.details):
            values.setdefault(key, []).append(value)
        free_text = tuple(("", text) for text in values.pop("", [])[: limits.HISTORY_VALUES])
        kept = ((key, each if key in _MATCHED_ON else each[: limits.HISTORY_VALUES]) for key, each in values.items())
        return tuple((key, LIST_SEPARATOR.join(each)) for key, each in kept) + free_text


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
