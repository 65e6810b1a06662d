"""Tells whether two logs are one, whatever their names and compression, so that each is counted once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime
from functools import cache
from hashlib import sha256

from msgspec import Struct

from analyzer.flows.traffic import Days, Overlap, Traffic

_DIGITS, _MARK_DIGITS, _NAME_DIGITS = 20, 10, 8


class Input(Struct, frozen=True):
    """A log, or a file of rows, whose accesses have been counted."""

    digest: str
    first: date | None = None
    last: date | None = None
    lines: int = 0
    marks: tuple[str, ...] = ()
    """The digests of its first 1, 2, 4, 8... lines, by which it is known again after it has grown."""

    @property
    def name(self) -> str:
        """The start of its digest, by which a flow's shares name it."""
        return self.digest[:_NAME_DIGITS]

    @property
    def days(self) -> Days:
        return (self.first, self.last) if self.first and self.last else None


class Fingerprint:
    """Makes an `Input` of the bytes that pass through it."""

    def __init__(self) -> None:
        self._hash = sha256()
        self._lines = 0
        self._marks: list[str] = []

    def update(self, data: bytes) -> None:
        lines, start = self._lines + data.count(b"\n"), 0
        while lines >= (mark := 1 << len(self._marks)):
            end = start
            for _ in range(mark - self._lines):
                end = data.index(b"\n", end) + 1
            self._hash.update(data[start:end])
            self._marks.append(self._hash.hexdigest()[:_MARK_DIGITS])
            self._lines, start = mark, end
        self._hash.update(data[start:])
        self._lines = lines

    def input(self, first: datetime | None, last: datetime | None) -> Input:
        """Takes the times of its first and last access. Without times in them, equal first lines prove nothing."""
        digest = self._hash.hexdigest()[:_DIGITS]
        return (
            Input(digest, first.date(), last.date(), self._lines, tuple(self._marks))
            if first and last
            else Input(digest)
        )


class Counted:
    """The inputs that have been counted."""

    def __init__(self) -> None:
        self._inputs: dict[str, Input] = {}
        self._by_first_line: dict[str, list[Input]] = defaultdict(list)
        self._outgrown: set[str] = set()

    def add(self, inputs: Iterable[Input]) -> Overlap:
        """Gives what the inputs share with those that were added before."""
        inputs = list(inputs)
        shared = [each.days for each in map(self._shared, inputs) if each]
        for each in inputs:
            if self._inputs.setdefault(each.digest, each) is each and each.marks:
                self._outgrown.update(shorter.name for shorter in self._earlier_versions(each))
                self._by_first_line[each.marks[0]].append(each)
        return Overlap(shared, self._outgrown)

    def _shared(self, new: Input) -> Input | None:
        """The input itself if it is known, or the shorter of two that are one log at different times."""
        if new.digest in self._inputs:
            return new
        return max(self._earlier_versions(new), key=lambda each: each.lines, default=None)

    def _earlier_versions(self, new: Input) -> Iterator[Input]:
        """Of the input and each known one that is the same log at another time, the shorter."""
        for known in self._by_first_line.get(new.marks[0], ()) if new.marks else ():
            shorter, longer = sorted((known, new), key=lambda each: each.lines)
            if shorter.lines < longer.lines and shorter.marks == longer.marks[: len(shorter.marks)]:
                yield shorter

    def since(self, day: date | None) -> list[Input]:
        kept = (each for each in self._inputs.values() if not (day and each.last and each.last < day))
        return sorted(kept, key=lambda each: (each.first or date.min, each.digest))


def sole_logs(inputs: Iterable[Input]) -> Callable[[date], str]:
    """Gives the name of the only log that covers a day, or nothing. A row need not say whose such a day's count is."""
    dated = [(*each.days, each.name) for each in inputs if each.days]

    @cache
    def sole_log(day: date) -> str:
        names = {name for first, last, name in dated if first <= day <= last}
        return names.pop() if len(names) == 1 else ""

    return sole_log


def drop_plain_shares(traffics: Iterable[Traffic], inputs: Iterable[Input]) -> None:
    """Leaves only the shares that a file must spell out."""
    sole_log = sole_logs(inputs)
    for traffic in traffics:
        traffic.shares = {day: logs for day, logs in traffic.whole_shares().items() if not sole_log(day)}
