"""Counts accesses into runtime rows, and reads those rows' figures back. Every figure merges exactly."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from functools import lru_cache
from itertools import accumulate

from msgspec import Struct

from analyzer import limits
from analyzer.errors import InputError
from analyzer.flows.coverage import Coverage, as_utc, format_time, parse_time, scopes_of
from analyzer.flows.flow import LIST_SEPARATOR, Flow, Metadata

FIGURES = frozenset({"count", "median time", "first", "last", "days", "times"})
"""The metadata keys that `Traffic` reads and writes."""

_TIMED_SHARE = 0.9

Span = tuple[date, date]


class Traffic(Struct):
    """How often, when and how fast. A count of 0 means that the rows gave none."""

    count: int = 0
    first: datetime | None = None
    last: datetime | None = None
    spans: dict[Span, int] = {}
    """Counts by UTC day, `(day, day)`; a longer span holds a count that came with only its first and last time."""
    times: dict[float, int] = {}
    """Counts by duration in milliseconds, to two significant digits."""

    @property
    def days(self) -> dict[date, int]:
        """The counts whose day is known, in order."""
        return {start: count for (start, end), count in sorted(self.spans.items()) if start == end}

    @property
    def median(self) -> float | None:
        """In milliseconds; None unless nearly every access was timed."""
        timed = sum(self.times.values())
        if not timed or timed < _TIMED_SHARE * self.count:
            return None
        durations = sorted(self.times)
        totals = list(zip(durations, accumulate(self.times[duration] for duration in durations), strict=True))
        lower = next(duration for duration, total in totals if 2 * total >= timed)
        return (lower + next(duration for duration, total in totals if 2 * total > timed)) / 2

    def merge(self, other: "Traffic") -> None:
        self.count += other.count
        if other.first and (not self.first or other.first < self.first):
            self.first = other.first
        if other.last and (not self.last or other.last > self.last):
            self.last = other.last
        for span, count in other.spans.items():
            self.spans[span] = self.spans.get(span, 0) + count
        for duration, count in other.times.items():
            self.times[duration] = self.times.get(duration, 0) + count

    def since(self, day: date) -> "Traffic | None":
        """Without what is known to be older than the day; None if that is everything."""
        kept = {span: count for span, count in self.spans.items() if span[1] >= day}
        count = self.count - sum(self.spans.values()) + sum(kept.values())
        if self.last and self.last.date() < day:
            return Traffic(count) if count else None
        if len(kept) == len(self.spans):
            return self
        # Durations are not kept by day, so those of the remaining days cannot be told apart.
        first = as_utc(datetime.combine(min(kept)[0], datetime.min.time())) if kept else None
        return Traffic(count, first, self.last, kept)

    def as_metadata(self) -> Metadata:
        median = self.median
        figures = (
            ("count", str(self.count or "")),
            ("median time", "" if median is None else f"{_number(median)} ms"),
            ("first", format_time(self.first) if self.first else ""),
            ("last", format_time(self.last) if self.last else ""),
            ("days", _format_counts((_format_span(span), count) for span, count in sorted(self.spans.items()))),
            ("times", _format_counts((_number(time), count) for time, count in sorted(self.times.items()))),
        )
        return tuple(pair for pair in figures if pair[1])


def traffic_of(flow: Flow) -> Traffic:
    """The figures in a row's metadata. Raises InputError where one cannot be read."""
    try:
        return _parse_traffic({key.lower(): value for key, value in flow.metadata})
    except ValueError as error:
        raise InputError(f"row `{flow.source}  {flow.label}  {flow.target}`: {error}") from None


def _parse_traffic(fields: dict[str, str]) -> Traffic:
    traffic = Traffic(_parse_count(fields["count"]) if "count" in fields else 0)
    if text := fields.get("first"):
        traffic.first = parse_time(text)
    if text := fields.get("last"):
        traffic.last = parse_time(text)
    if text := fields.get("times"):
        traffic.times = {_parse_duration(time): count for time, count in _parse_counts(text)}
    if text := fields.get("days"):
        traffic.spans = {_parse_span(span): count for span, count in _parse_counts(text)}
        traffic.count = max(traffic.count, sum(traffic.spans.values()))
        traffic.first = traffic.first or parse_time(min(traffic.spans)[0].isoformat())
        traffic.last = traffic.last or parse_time(max(end for _, end in traffic.spans).isoformat())
    elif traffic.last and traffic.count:
        traffic.spans = {((traffic.first or traffic.last).date(), traffic.last.date()): traffic.count}
    return traffic


@lru_cache(maxsize=4096)
def _parse_count(text: str) -> int:
    head, *groups = text.replace(",", " ").replace("_", " ").split() or [""]
    if not (head + "".join(groups)).isdecimal() or any(len(group) != 3 for group in groups):
        raise ValueError(f"the count `{text[:40]}` is not a whole number")
    return int(head + "".join(groups))


def _parse_duration(text: str) -> float:
    if not 0 <= float(text) < math.inf:
        raise ValueError(f"`{text[:40]}` is not a duration")
    return float(text)


def _parse_counts(text: str) -> list[tuple[str, int]]:
    pairs = (item.partition("=") for item in text.split(LIST_SEPARATOR))
    return [(key, _parse_count(count)) for key, _, count in pairs]


def _format_counts(counts: Iterable[tuple[str, int]]) -> str:
    return LIST_SEPARATOR.join([f"{key}={count}" for key, count in counts])


@lru_cache(maxsize=4096)
def _parse_span(text: str) -> Span:
    start, _, end = text.partition("..")
    return date.fromisoformat(start), date.fromisoformat(end or start)


@lru_cache(maxsize=4096)
def _format_span(span: Span) -> str:
    return span[0].isoformat() if span[0] == span[1] else f"{span[0]}..{span[1]}"


def _number(value: float) -> str:
    return f"{value:f}".rstrip("0").rstrip(".")


def weighted_rows(edges: Iterable[tuple[Flow, Traffic]]) -> list[Flow]:
    """Sorted rows, each with its figures before its other metadata, and its count over the highest as its weight."""
    edges = list(edges)
    highest = max((traffic.count for _, traffic in edges), default=0)
    return sorted(
        Flow(
            flow.code,
            flow.label,
            flow.resource,
            flow.writes,
            traffic.count / highest if traffic.count else flow.weight,
            traffic.as_metadata() + flow.metadata,
            flow.oriented,
        )
        for flow, traffic in edges
    )


class Tally:
    """Memory follows the number of distinct edges, never that of accesses, and stops growing at `max_rows`."""

    def __init__(self, max_rows: int = limits.LOG_FLOWS) -> None:
        self._edges: dict[tuple[str, str, str, bool, Metadata], Traffic] = {}
        self._max_rows = max_rows
        self.overflowed = 0
        """Accesses counted under `app:?` and `kind:?` because there was no room for their edge."""

    def add(
        self,
        code: str,
        label: str,
        resource: str,
        writes: bool,
        time: datetime | None = None,
        duration: float | None = None,
        count: int = 1,
        details: Metadata = (),
    ) -> None:
        """`duration` is in milliseconds, and is that of each of the `count` accesses: never pass a mean.

        `details` (`function`, `stack`, `queue`) follow the figures in the row; other details make another row.
        """
        key = (code, label, resource, writes, details)
        traffic = self._edges.get(key)
        if traffic is None:
            if len(self._edges) >= self._max_rows:
                self.overflowed += count
                key = ("app:?", "WRITE" if writes else "READ", resource.partition(":")[0] + ":?", writes, ())
            traffic = self._edges.setdefault(key, Traffic())
        traffic.count += count
        if time is not None:
            time = as_utc(time)
            if traffic.last is None or time > traffic.last:
                traffic.last = time
            if traffic.first is None or time < traffic.first:
                traffic.first = time
            day = time.date()
            traffic.spans[day, day] = traffic.spans.get((day, day), 0) + count
        if duration is not None and 0 <= duration < math.inf:
            rounded = float(f"{duration:.1e}") if duration >= 0.001 else 0.0
            traffic.times[rounded] = traffic.times.get(rounded, 0) + count

    def merge(self, other: "Tally") -> None:
        """Adds what another log, or another process, counted."""
        self.overflowed += other.overflowed
        for key, traffic in other._edges.items():
            self._edges.setdefault(key, Traffic()).merge(traffic)

    def rows(self) -> list[Flow]:
        return weighted_rows((Flow(*key[:4], metadata=key[4]), traffic) for key, traffic in self._edges.items())

    def coverage(self, format: str, partial: str = "") -> Coverage:
        """The window and the scopes that the accesses show. Take it from one log's tally, before merging."""
        first = min((traffic.first for traffic in self._edges.values() if traffic.first), default=None)
        last = max((traffic.last for traffic in self._edges.values() if traffic.last), default=None)
        scopes = scopes_of(Flow(*key[:4]) for key in self._edges)
        return Coverage(format, first, last, scopes, partial or ("too many distinct edges" if self.overflowed else ""))
