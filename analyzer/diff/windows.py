"""The time that logs cover."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, datetime, time, timedelta

from msgspec import Struct
from msgspec.structs import replace

from analyzer.errors import InputError
from analyzer.flows.coverage import Coverage, CoverageKey, as_utc, scope_of
from analyzer.flows.flow import Flow
from analyzer.flows.names import is_unknown
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.figures import traffic_of

Interval = tuple[datetime, datetime]


class Window(Struct, frozen=True):
    first: datetime
    last: datetime
    days: int
    """The days between them that some log covers."""

    def __str__(self) -> str:
        if self.days == 1:
            return f"{self.first:%Y-%m-%d %H:%M} to {self.last:%H:%M} UTC"
        return f"{self.first:%Y-%m-%d} to {self.last:%Y-%m-%d} ({self.days} days)"


def window_of(logs: Iterable[Coverage]) -> Window | None:
    intervals = _join((log.first, log.last) for log in logs if log.first and log.last)
    if not intervals:
        return None
    days = sum((last.date() - first.date()).days + 1 for first, last in intervals)
    return Window(intervals[0][0], intervals[-1][1], days)


def longest_stretch(logs: Iterable[Coverage]) -> Window | None:
    """The longest time in which no day lacks a log."""
    intervals = _join((log.first, log.last) for log in logs if log.first and log.last)
    stretches = (Window(first, last, (last.date() - first.date()).days + 1) for first, last in intervals)
    return max(stretches, key=lambda each: each.last - each.first, default=None)


def refuse_scan(file: FlowFile, name: str) -> None:
    if file.repositories and not file.coverage and not any(flow.figures.count for flow in file.flows):
        raise InputError(f"{name} is a scan, not a runtime TSV: `dfg ingest` and `dfg trace` write those")


def declared_scopes(logs: Iterable[Coverage]) -> set[CoverageKey]:
    """With both directions: a log of writes has the reads inside them as rows, and says that it covers none."""
    return {replace(scope, writes=writes) for log in logs for scope in log.covers for writes in (False, True)}


def implied_coverage(flows: Iterable[Flow], declared: Collection[CoverageKey]) -> list[Coverage]:
    """Rows that no `#` line accounts for are taken as one complete log of what they show."""
    scopes, seen = set(), Traffic()
    for flow in flows:
        if flow.oriented and not is_unknown(flow.resource) and (scope := scope_of(flow)) not in declared:
            scopes.add(scope)
            seen.merge(traffic_of(flow))
    return [Coverage("rows", seen.first or seen.last, seen.last, tuple(sorted(scopes)))] if scopes else []


def logs_since(logs: Iterable[Coverage], day: date | None) -> list[Coverage]:
    """The logs that reach the day, cut to start there. One with no dates is kept."""
    if day is None:
        return list(logs)
    start = as_utc(datetime.combine(day, time.min))
    recent = (log for log in logs if not log.last or log.last >= start)
    return [replace(log, first=max(log.first, start)) if log.first else log for log in recent]


def merge_logs(logs: Iterable[Coverage]) -> list[Coverage]:
    """The same coverage in few records, whatever the order: logs of neighbouring days join, and gaps stay gaps."""
    intervals: dict[tuple[str, str, CoverageKey], list[Interval]] = defaultdict(list)
    scopes: dict[tuple[str, str, Interval | None], set[CoverageKey]] = defaultdict(set)
    for log in logs:
        for scope in log.covers:
            if log.first and log.last:
                intervals[log.format, log.partial, scope].append((log.first, log.last))
            else:
                scopes[log.format, log.partial, None].add(scope)
    for (format, partial, scope), each in intervals.items():
        for interval in _join(each):
            scopes[format, partial, interval].add(scope)
    return [
        Coverage(format, span and span[0], span and span[1], tuple(sorted(covers)), partial)
        for (format, partial, span), covers in sorted(scopes.items(), key=lambda item: (*item[0][:2], item[0][2] or ()))
    ]


def _join(intervals: Iterable[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for first, last in sorted(intervals):
        if joined and first.date() - joined[-1][1].date() <= timedelta(days=1):
            joined[-1] = (joined[-1][0], max(last, joined[-1][1]))
        else:
            joined.append((first, last))
    return joined
