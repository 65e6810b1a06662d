"""Counts a log's accesses into flows. Every figure merges exactly."""

import math
from collections.abc import Iterable
from datetime import datetime
from functools import lru_cache

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.coverage import Coverage, as_utc, scopes_of
from analyzer.flows.flow import Flow
from analyzer.flows.location import CodeNode
from analyzer.flows.nodes import ANONYMOUS
from analyzer.flows.resource import Resource
from analyzer.flows.traffic import NO_OVERLAP, Overlap, Span, Traffic
from analyzer.flows.tsv.cells import row_order
from analyzer.flows.tsv.figures import figures_of


def weighted_rows(edges: Iterable[tuple[Flow, Traffic]]) -> list[Flow]:
    """The flows in row order, each with the figures of its traffic, and its count over the highest as its weight."""
    edges = list(edges)
    highest = max((traffic.count for _, traffic in edges), default=0)
    counted = (
        replace(
            flow,
            figures=figures_of(traffic, flow.figures.median),
            weight=traffic.count / highest if traffic.count else flow.weight,
        )
        for flow, traffic in edges
    )
    return sorted(counted, key=row_order)


def count_into(flows: Iterable[Traffic], time: datetime | None, duration: float | None, count: int) -> None:
    """Adds the same accesses to the traffic of several flows."""
    moment, day = _in_utc(time) if time else (None, None)
    rounded = None if duration is None else _rounded(duration)
    for traffic in flows:
        traffic.count += count
        if moment and day:
            if traffic.last is None or moment > traffic.last:
                traffic.last = moment
            if traffic.first is None or moment < traffic.first:
                traffic.first = moment
            traffic.spans[day] = traffic.spans.get(day, 0) + count
        if rounded is not None:
            traffic.times[rounded] = traffic.times.get(rounded, 0) + count


@lru_cache(maxsize=1024)
def _in_utc(time: datetime) -> tuple[datetime, Span]:
    moment = as_utc(time)
    return moment, (moment.date(), moment.date())


@lru_cache(maxsize=8192)
def _rounded(duration: float) -> float | None:
    """To two significant digits; None for what is no duration."""
    if not 0 <= duration < math.inf:
        return None
    return float(f"{duration:.1e}") if duration >= 0.001 else 0.0


class Tally:
    """The traffic of each distinct flow. Memory grows with the flows, not the accesses, and only up to `max_rows`."""

    def __init__(self, max_rows: int = limits.LOG_FLOWS) -> None:
        self.edges: dict[Flow, Traffic] = {}
        self._max_rows = max_rows
        self.overflowed = 0
        """Accesses counted under `app:?` and `kind:?` because there was no room for their edge."""

    def add(self, flow: Flow, time: datetime | None = None, duration: float | None = None, count: int = 1) -> None:
        """Counts accesses of a flow that has no figures yet.

        `duration` is in milliseconds, and is that of each of the `count` accesses: never pass a mean.
        """
        count_into((self.edges.get(flow) or self._new_traffic(flow, count),), time, duration, count)

    def add_traffic(self, flow: Flow, traffic: Traffic) -> None:
        """Adds what was counted in another piece of the same log."""
        (self.edges.get(flow) or self._new_traffic(flow, traffic.count)).merge(traffic)

    def _new_traffic(self, flow: Flow, count: int) -> Traffic:
        if len(self.edges) >= self._max_rows:
            self.overflowed += count
            operation = "WRITE" if flow.writes else "READ"
            flow = Flow(CodeNode(ANONYMOUS), 0, operation, Resource.unknown(flow.kind), flow.writes)
        return self.edges.setdefault(flow, Traffic())

    def merge(self, other: "Tally", overlap: Overlap = NO_OVERLAP) -> None:
        """Adds what another log, or another process, counted."""
        self.overflowed += other.overflowed
        for flow, traffic in other.edges.items():
            self.edges.setdefault(flow, Traffic()).merge_once(traffic, overlap)

    def rows(self) -> list[Flow]:
        return weighted_rows(self.edges.items())

    def coverage(self, format: str, partial: str = "") -> Coverage:
        """The window and the scopes that the accesses show. Take it from one log's tally, before merging."""
        first = min((traffic.first for traffic in self.edges.values() if traffic.first), default=None)
        last = max((traffic.last for traffic in self.edges.values() if traffic.last), default=None)
        scopes = scopes_of(flow for flow in self.edges if not flow.resource.column)
        return Coverage(format, first, last, scopes, partial or ("too many distinct edges" if self.overflowed else ""))
