"""A flow's traffic, to and from the text of its row."""

import math
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache

from msgspec.structs import replace

from analyzer.errors import InputError
from analyzer.flows.coverage import format_time, parse_time
from analyzer.flows.flow import Figures, Flow
from analyzer.flows.traffic import Span, Traffic
from analyzer.flows.tsv.cells import LIST_SEPARATOR, label_of


def figures_of(traffic: Traffic, stated_median: str = "") -> Figures:
    """`stated_median` is the text to keep if the traffic has too few durations for a median of its own."""
    median = traffic.median
    return Figures(
        count=str(traffic.count or ""),
        median=stated_median if median is None else f"{_number(median)} ms",
        first=format_time(traffic.first) if traffic.first else "",
        last=format_time(traffic.last) if traffic.last else "",
        days=_format_counts((_format_span(span), count) for span, count in sorted(traffic.spans.items())),
        shares=_format_counts(
            (f"{day}/{log}", count)
            for day, logs in sorted((traffic.shares or {}).items())
            for log, count in sorted(logs.items())
        ),
        times=_format_counts((_number(time), count) for time, count in sorted(traffic.times.items())),
    )


def traffic_of(flow: Flow) -> Traffic:
    """The flow's figures as numbers and dates. Raises InputError where one cannot be read."""
    return _read(flow, _parse_traffic)


def shared_traffic_of(flow: Flow) -> Traffic:
    """The same, without the logs' shares, for a caller that will not change it: flows with equal figures share one."""
    return _read(flow, _shared_traffic)


def _read(flow: Flow, parse: Callable[[Figures], Traffic]) -> Traffic:
    try:
        return parse(flow.figures)
    except ValueError as error:
        raise InputError(f"row `{flow.source}  {label_of(flow)}  {flow.target}`: {error}") from None


def _parse_traffic(figures: Figures) -> Traffic:
    traffic = Traffic(_parse_count(figures.count) if figures.count else 0)
    if text := figures.first:
        traffic.first = parse_time(text)
    if text := figures.last:
        traffic.last = parse_time(text)
    if text := figures.times:
        traffic.times = {_parse_duration(time): count for time, count in _parse_counts(text)}
    if text := figures.days:
        traffic.spans = {_parse_span(span): count for span, count in _parse_counts(text)}
        traffic.count = max(traffic.count, sum(traffic.spans.values()))
        traffic.first = traffic.first or parse_time(min(traffic.spans)[0].isoformat())
        traffic.last = traffic.last or parse_time(max(end for _, end in traffic.spans).isoformat())
    elif traffic.last and traffic.count:
        traffic.spans = {((traffic.first or traffic.last).date(), traffic.last.date()): traffic.count}
    if text := figures.shares:
        traffic.shares = {}
        for share, count in _parse_counts(text):
            day, _, log = share.partition("/")
            traffic.shares.setdefault(date.fromisoformat(day), {})[log] = count
    return traffic


@lru_cache(maxsize=1 << 14)
def _shared_traffic(figures: Figures) -> Traffic:
    return _parse_traffic(replace(figures, shares=""))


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
