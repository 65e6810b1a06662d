"""When two resource names mean the same thing, and when they only might."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, reduce
from typing import Generic, Literal, TypeVar

from analyzer.flows.flow import Flow
from analyzer.flows.groups import grouped
from analyzer.flows.resource import Resource

T = TypeVar("T")

_HOLE = re.compile(r"(?:\$\{[^}]*\}|\*)+")
_LAST_CHARACTER = chr(0x10FFFF)


def names_of(flow: Flow) -> list[Resource]:
    """The flow's resource, then what it is `also` called."""
    return [flow.resource, *flow.details.also]


def is_unknown(name: str) -> bool:
    """`db:?`"""
    return name.partition(":")[2] == "?"


def has_setting(name: str) -> bool:
    return "${" in name


def is_pattern(name: str) -> bool:
    """Whether a part of the name is `*` or `${SETTING}`."""
    return "*" in name or "${" in name


def is_vague(name: str) -> bool:
    """Whether the name could be any resource of its kind: `db:?`, `redis:*`, `redis:*:*`, `s3:${BUCKET}`."""
    return is_unknown(name) or (is_pattern(name) and not _HOLE.sub("", name.partition(":")[2]).strip(":/._- "))


def as_glob(name: str) -> str:
    """The name with `*` in place of each `${SETTING}` and of `?`. An endpoint loses its final slash."""
    if is_unknown(name):
        return name[:-1] + "*"
    glob = _HOLE.sub("*", name) if is_pattern(name) else name
    return glob.rstrip("/") if name.startswith("http:") else glob


def covers(pattern: str, name: str) -> bool:
    """Whether all that `name` stands for fits `pattern`. In an endpoint, `*` stays within a segment of the path."""
    pattern, name = as_glob(pattern), as_glob(name)
    if not pattern.startswith("http:"):
        return _fits(pattern, name)
    wanted, found = pattern.split("/"), name.split("/")
    return len(wanted) == len(found) and all(map(_fits, wanted, found))


def same_name(one: str, other: str) -> bool:
    """Whether the names are equal, or one is a pattern that covers the other.

    `db:?` matches no name, not even itself. A name that is only a setting, `db:${A}`, matches only itself.
    """
    if is_vague(one) or is_vague(other):
        return one == other and has_setting(one)
    return one == other or covers(one, other) or covers(other, one)


def could_be(one: str, other: str) -> bool:
    """Whether some resource fits both names, taking `?` and settings as anything: the test for a blind spot."""
    left, right = as_glob(one), as_glob(other)
    if "*" not in left or "*" not in right:
        return _fits(left, right) or _fits(right, left)
    (head, tail), (other_head, other_tail) = _ends(left), _ends(right)
    heads_agree = head.startswith(other_head) or other_head.startswith(head)
    return heads_agree and (tail.endswith(other_tail) or other_tail.endswith(tail))


def link(one: Flow, other: Flow) -> Literal["certain", "guess"] | None:
    """Whether two static flows meet at one resource. For endpoints the method is part of the match."""
    if one.kind == "http" and not same_method(one.operation, other.operation):
        return None
    pairs = [(left, right) for left in names_of(one) for right in names_of(other) if same_name(left, right)]
    if not pairs:
        return None
    one_service = one.repo == other.repo and one.details.scope == other.details.scope
    on_settings_alone = all(is_vague(left) for left, _ in pairs)
    # A name that is only a setting means one resource within a service, even if the linker has marked it as a guess.
    doubtful = not one_service if on_settings_alone else bool(one.details.guess or other.details.guess)
    return "guess" if doubtful else "certain"


def same_method(one: str, other: str) -> bool:
    """Whether two HTTP methods match. `ANY`, `*` and `?` match every method."""
    return one.upper() == other.upper() or not {one, other}.isdisjoint(("ANY", "*", "?"))


def whole_word(word: str) -> re.Pattern[str]:
    """Finds a part of a name in source text, in any letter case. `_` separates words."""
    return re.compile(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", re.IGNORECASE)


def _fits(glob: str, text: str) -> bool:
    # Piece by piece rather than by regular expression, which could backtrack for ever.
    if "*" not in glob:
        return glob == text
    head, *middle, tail = _pieces(glob)
    at, end = len(head), len(text) - len(tail)
    if at > end or not text.startswith(head) or not text.endswith(tail):
        return False
    for piece in middle:
        at = text.find(piece, at, end)
        if at < 0:
            return False
        at += len(piece)
    return True


@lru_cache(maxsize=4096)
def _pieces(glob: str) -> list[str]:
    return glob.split("*")


def _ends(glob: str) -> tuple[str, str]:
    return glob.partition("*")[0], glob.rpartition("*")[2]


class _Affixes:
    """Finds the globs whose literal start agrees with a given one's."""

    def __init__(self, globs: Iterable[str]) -> None:
        self._sorted = sorted(globs)
        self._by_head: dict[str, list[str]] = defaultdict(list)
        for glob in self._sorted:
            if "*" in glob:
                self._by_head[glob.partition("*")[0]].append(glob)
        self._lengths = sorted({len(head) for head in self._by_head})

    def agreeing(self, glob: str) -> tuple[int, Iterator[str]]:
        """How many there are, and (lazily) the globs."""
        head, star, _ = glob.partition("*")
        heads = (head[:length] for length in self._lengths if length < len(head) + (not star))
        groups = [group for shorter in heads if (group := self._by_head.get(shorter))]
        start = bisect_left(self._sorted, head)
        end = bisect_left(self._sorted, head + (_LAST_CHARACTER if star else "\0"), start)
        return end - start + sum(map(len, groups)), self._each(groups, start, end)

    def _each(self, groups: list[list[str]], start: int, end: int) -> Iterator[str]:
        for group in groups:
            yield from group
        yield from self._sorted[start:end]


class _Segments:
    """An index of endpoints by path segment. They mostly start and end alike, so `_Affixes` would narrow little."""

    def __init__(self) -> None:
        self.names: list[Resource] = []
        self._literal: dict[str, _Segments] = {}
        self._open: dict[str, _Segments] = {}

    def child(self, segment: str) -> "_Segments":
        return (self._open if "*" in segment else self._literal).setdefault(segment, _Segments())

    def find(self, glob: str) -> list[Resource]:
        level = [self]
        for segment in glob.split("/"):
            level = [child for node in level for child in node._agreeing(segment)]
        return sorted(name for node in level for name in node.names)

    def _agreeing(self, segment: str) -> "list[_Segments]":
        if "*" in segment:
            return [*self._open.values(), *self._literal.values()]
        return [*self._open.values(), *filter(None, [self._literal.get(segment)])]


class NameIndex(Generic[T]):
    """Items by resource name. A look-up tries only the names that start, or end, as the wanted one does."""

    def __init__(self, entries: Iterable[tuple[Resource, T]]) -> None:
        self._items = grouped(entries)
        self._names = grouped((as_glob(name), name) for name in self._items)
        self._endpoints = _Segments()
        for glob, names in self._names.items():
            if glob.startswith("http:"):
                reduce(_Segments.child, glob.split("/"), self._endpoints).names = names
        self._starts = _Affixes(self._names)

    @cached_property
    def _ends(self) -> _Affixes:
        return _Affixes(glob[::-1] for glob in self._names)

    def items(self, name: Resource) -> list[T]:
        """The items under exactly this name."""
        return self._items.get(name, [])

    def matching(self, name: Resource) -> list[T]:
        """The items under any name that is the `same_name`. An item comes once for each of its names that is."""
        return [item for found in self.matching_names(name) for item in self._items[found]]

    def matching_names(self, name: Resource) -> list[Resource]:
        if is_vague(name):
            candidates = [name]
        else:
            candidates = self._endpoints.find(as_glob(name)) if name.startswith("http:") else self._candidates(name)
        return [found for found in candidates if found in self._items and same_name(name, found)]

    def possible(self, name: Resource) -> list[T]:
        """The items under any name that `could_be` this one, matches included."""
        return [item for found in self._candidates(name) if could_be(name, found) for item in self._items[found]]

    def _candidates(self, name: Resource) -> list[Resource]:
        glob = as_glob(name)
        by_start, starts = self._starts.agreeing(glob)
        if by_start > 8:
            by_end, ends = self._ends.agreeing(glob[::-1])
            starts = (end[::-1] for end in ends) if by_end < by_start else starts
        return sorted(found for candidate in starts for found in self._names[candidate])
