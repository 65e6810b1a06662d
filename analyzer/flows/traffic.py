"""How often, when and how fast a flow ran. Every figure merges exactly."""

from collections.abc import Callable, Collection
from datetime import date, datetime
from itertools import accumulate

from msgspec import Struct

from analyzer import limits
from analyzer.flows.coverage import as_utc

_TIMED_SHARE = 0.9

Span = tuple[date, date]
Days = Span | None
"""The first and the last day of a log; None if it has no dates."""
Shares = dict[date, dict[str, int]]


class Overlap(Struct, frozen=True):
    """What two tallies have both counted."""

    days: Collection[Days] = ()
    """Those of each log that both have, in whole or in part."""
    outgrown: Collection[str] = ()
    """The logs of which a longer version has been counted."""


NO_OVERLAP = Overlap()


class Traffic(Struct, gc=False):
    """How often, when and how fast. A count of 0 means that the rows gave none."""

    count: int = 0
    first: datetime | None = None
    last: datetime | None = None
    spans: dict[Span, int] = {}
    """Counts by UTC day, `(day, day)`; a longer span holds a count that came with only its first and last time."""
    times: dict[float, int] = {}
    """Counts by duration in milliseconds, to two significant digits."""
    shares: Shares | None = None
    """For the latest days, what each log has added to the day's count, by `Input.name`."""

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
        if other.shares:
            shares = dict(self.shares or {})
            for day, added in other.shares.items():
                own = shares.get(day, {})
                shares[day] = own | {log: own.get(log, 0) + count for log, count in added.items()}
            self.shares = _latest(shares)

    def credit(self, log_of: Callable[[date], str]) -> None:
        """Gives each day's whole count to its log, where `log_of` names one."""
        whole = {day: {log: count} for day, count in self.days.items() if (log := log_of(day))}
        self.shares = _latest(whole | (self.shares or {}))

    def whole_shares(self) -> Shares:
        """Those of the days on which they add up to the count."""
        shares = (self.shares or {}).items()
        return {day: logs for day, logs in shares if logs and sum(logs.values()) == self.spans.get((day, day))}

    def merge_once(self, other: "Traffic", overlap: Overlap) -> None:
        """Merges traffic that counts some of the same logs.

        On their days, each log's share counts once. Where the shares are not known, the higher count stands.
        """
        if not overlap.days:
            self.merge(other)
            return
        days = [each for each in overlap.days if each]
        twice = {
            span: min(count, self.spans.get(span, 0))
            for span, count in other.spans.items()
            if any(first <= span[1] and span[0] <= last for first, last in days)
        }
        mine, theirs = self.whole_shares(), other.whole_shares()
        shares = {day: logs for day, logs in (mine | theirs).items() if not twice.get((day, day))}
        for day in mine.keys() & theirs.keys():
            both = sorted((*mine[day].items(), *theirs[day].items()))
            shares[day] = {log: count for log, count in both if log not in overlap.outgrown}
            counts = self.spans[day, day], other.spans[day, day]
            twice[day, day] = min(*counts, sum(counts) - sum(shares[day].values()))
        undated = min(each.count - sum(each.spans.values()) for each in (self, other))
        repeated = sum(twice.values()) + undated
        # Durations are not kept by day, so those of the repeated accesses cannot be taken out.
        times = dict(max(self.times, other.times, key=lambda each: sum(each.values())))
        self.merge(other)
        self.shares = _latest(shares)
        if repeated:
            self.count, self.times = self.count - repeated, times
            for span, count in twice.items():
                self.spans[span] -= count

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
        return Traffic(count, first, self.last, kept, shares=self.shares and dict(self.shares))


def _latest(shares: Shares) -> Shares:
    days = sorted(shares)[-limits.SHARE_DAYS :]
    return {day: shares[day] if len(shares[day]) <= limits.SHARE_LOGS else {} for day in days}
