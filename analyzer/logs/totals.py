"""What was counted in one log, or in a piece of it. Totals hold no literal of the log, and add up exactly."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.coverage import Attempt, Coverage, CoverageKey, as_utc
from analyzer.flows.nodes import owner_of
from analyzer.flows.runtime import Tally

SLOW_ONLY = "slow queries only"
SKIPPED = "some lines were skipped"
_LONGEST_PAUSE = timedelta(days=5)
"""Between two days with accesses. A long weekend fits; a longer silence is taken as a gap in the log."""


@dataclass
class Totals:
    format: str = ""
    tally: Tally = field(default_factory=Tally)
    folds: list[tuple[str, ...]] = field(default_factory=list)
    """The places in keys and paths where too many different words stood."""
    records: int = 0
    recognised: bool = False
    """Whether the log proved its format by a header, and so may hold no record."""
    has_statements: bool = False
    """Whether a PostgreSQL log has any, among the messages that a server prints anyway."""
    accesses: int = 0
    failed: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    first_skipped: dict[str, int] = field(default_factory=dict)
    partial: str = ""
    complete_from: datetime | None = None
    """When full logging was turned on, if that was after the log began."""
    attempts: dict[Attempt, datetime | None] = field(default_factory=dict)
    """Each with its last time."""
    logged: set[tuple[str, bool, str | None]] = field(default_factory=set)
    """The code nodes whose reads, or writes, of tables the server logs as a matter of course.

    Where a statement was logged with its duration, the caller comes third: that counts only if the caller is `fast`.
    """
    fast: set[str] = field(default_factory=set)
    """The callers with a statement so quick that no threshold can have let it through. Settings differ by role."""
    selected: set[str] = field(default_factory=set)
    """The reasons for which single statements were logged, where others like them may not have been."""

    def skip(self, line: int, reason: str, count: int = 1) -> None:
        """The reason is printed, so it never quotes the log."""
        self.skipped[reason] += count
        self.first_skipped.setdefault(reason, line)

    def add_attempt(self, attempt: Attempt, time: datetime | None) -> None:
        if attempt not in self.attempts and len(self.attempts) >= limits.LOG_ATTEMPTS:
            self.partial = self.partial or "too many distinct failures"
            return
        time = time and as_utc(time)
        last = self.attempts.get(attempt, time)
        self.attempts[attempt] = max(last, time) if last and time else None

    def add_figures(self, later: "Totals") -> None:
        """Adds all but the flows, whose names need the vocabulary."""
        self.records += later.records
        self.recognised |= later.recognised
        self.has_statements |= later.has_statements
        self.accesses += later.accesses
        self.failed += later.failed
        self.tally.overflowed += later.tally.overflowed
        for reason, count in later.skipped.items():
            self.skip(later.first_skipped[reason], reason, count)
        self.partial = later.partial or self.partial
        self.complete_from = later.complete_from or self.complete_from
        for attempt, last in later.attempts.items():
            self.add_attempt(attempt, last)
        self.logged |= later.logged
        self.fast |= later.fast
        self.selected |= later.selected

    def coverage(self, complete: bool | None) -> list[Coverage]:
        """What the log holds in full, then what it only confirms. Either may be missing."""
        reason = self.partial or (SKIPPED if self.skipped else "")
        if complete is not None:
            reason = "" if complete else reason or "said to be partial"
        whole = self.tally.coverage(self.format, reason)
        if whole.partial or complete:
            return [whole]
        typical = {each for each in self.logged if each[2] is None or each[2] in self.fast}
        in_full = {CoverageKey(owner_of(code), "db", writes) for code, writes, _ in typical}
        held = tuple(scope for scope in whole.covers if scope.kind != "db" or scope in in_full)
        rest = tuple(scope for scope in whole.covers if scope.kind == "db" and scope not in in_full)
        reason = min(self.selected, default="changes only" if held else "DDL only")
        reason = SLOW_ONLY if typical != self.logged else reason
        first = whole.first
        if first and whole.last and self.complete_from:
            first = min(max(first, as_utc(self.complete_from)), whole.last)
        logs = [replace(whole, first=first, covers=held), replace(whole, covers=rest, partial=reason)]
        logs = [log for log in logs if log.covers] or [whole]
        return [part for log in logs for part in ([log] if log.partial else self._without_gaps(log))]

    def _without_gaps(self, log: Coverage) -> list[Coverage]:
        """One record for each stretch of days with accesses."""
        if not (log.first and log.last):
            return [log]
        parts, start, reached = [], log.first, log.first.date()
        for first, last in sorted({span for traffic in self.tally.edges.values() for span in traffic.spans}):
            if first - reached > _LONGEST_PAUSE:
                parts.append(replace(log, first=start, last=datetime.combine(reached, time(23, 59, 59), UTC)))
                start = datetime.combine(first, time.min, UTC)
            reached = max(reached, last)
        return [*parts, replace(log, first=start)]
