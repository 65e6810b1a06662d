"""Strings with holes: building them, and listing the strings that they may be."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from math import prod

from analyzer import limits
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    RUN_TIME,
    TEXT,
    Const,
    External,
    Handle,
    Member,
    Param,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    past_limit,
    plain,
)

Piece = str | Value
Spelling = tuple[Piece, ...]
"""One string that a value may be. Its holes are only `Param`, `Setting` and `Unknown`."""

TOO_LONG = past_limit("STRING_LENGTH", "the string is too long to follow")
_TOO_MANY_PARTS = past_limit("STRING_PARTS", "the string has too many parts to follow")
_TOO_DEEP = past_limit("STRING_DEPTH", "the string is nested too deeply to follow")
_TOO_MANY = past_limit("SPELLINGS", "it may be too many different strings")


def concat(pieces: Iterable[Piece]) -> Value:
    parts: list[Piece] = []
    deps = 0
    for piece in pieces:
        if isinstance(piece, str):
            given: Iterable[Piece] = (piece,)
        elif type(piece) is Const:
            # `None` or a flag in a name is nearly always a default that unseen code replaces, so it becomes a hole.
            given = (RUN_TIME if piece.value is None or isinstance(piece.value, bool) else str(piece.value),)
        elif type(piece) is Union and _is_nested(piece, limits.STRING_DEPTH):
            given = (_TOO_DEEP,)
        else:
            deps |= piece.deps
            given = piece.parts if type(piece) is Text else (piece,)
        for part in given:
            if not isinstance(part, str):
                parts.append(part)
            elif parts and isinstance(previous := parts[-1], str):
                if len(previous) + len(part) > limits.STRING_LENGTH:
                    return TOO_LONG
                parts[-1] = previous + part
            elif part:
                parts.append(part)
    if len(parts) == 1:
        return Const(parts[0]) if isinstance(parts[0], str) else parts[0]
    if len(parts) > limits.STRING_PARTS:
        return _TOO_MANY_PARTS
    return Text(tuple(parts), deps=deps) if parts else EMPTY


@lru_cache(maxsize=4096)
def _is_nested(value: Union, depth: int) -> bool:
    """Each level may double the work of all that walks a string, as when a loop appends to one of several values."""
    for option in value.options:
        if type(option) is Text:
            for part in option.parts:
                if type(part) is Union and (depth <= 1 or _is_nested(part, depth - 1)):
                    return True
    return False


def spellings(value: Value, *, settings: bool = False, fallbacks: bool = False) -> list[Spelling]:
    """The strings that a value may be; none for `None`. Optionally with settings and fallbacks opened up too."""
    if type(value) is Param and not fallbacks:
        return [(value,)]
    if type(value) is Const and type(value.value) is str:
        return [(value.value,)]
    return list(dict.fromkeys(_Speller(settings, fallbacks).spell(value)))


class _Speller:
    def __init__(self, settings: bool, fallbacks: bool) -> None:
        self._settings = settings
        self._fallbacks = fallbacks
        self._done: dict[Value, list[Spelling]] = {}

    def spell(self, value: Value) -> list[Spelling]:
        if type(value) is Const:
            return [] if value.value is None else [(RUN_TIME if isinstance(value.value, bool) else str(value.value),)]
        if value not in self._done:
            self._done[value] = self._spell(value)
        return self._done[value]

    def _spell(self, value: Value) -> list[Spelling]:
        if type(value) is Text:
            return self._combine(value.parts)
        if type(value) is Union:
            return self._any_of(value.options)
        if type(value) is Setting:
            known = self._any_of(value.options) if self._settings else []
            # If its only value is empty, the setting itself is a spelling too: the real value is set elsewhere.
            return known if any(map(any, known)) else [*known, (value,)]
        if type(value) is Param and self._fallbacks and value.fallback is not None:
            return self.spell(value.fallback)
        if type(value) is Handle and (text := value.get(TEXT)):
            return self.spell(text)
        if plain(value) is not value:
            return self.spell(plain(value))
        return [(as_hole(value),)]

    def _any_of(self, options: Iterable[Value]) -> list[Spelling]:
        found = dict.fromkeys(each for option in options if option != NONE for each in self.spell(option))
        return list(found) if len(found) <= limits.SPELLINGS else [*list(found)[: limits.SPELLINGS], (_TOO_MANY,)]

    def _combine(self, parts: Spelling) -> list[Spelling]:
        forked = next((part for part in parts if type(part) is Union and part.fork), None)
        forks = {part.fork for part in parts if type(part) is Union and part.fork}
        if (
            forked is not None
            and len(forks) <= limits.CORRELATED_BRANCHES
            and sum(_share_fork(forked, part) for part in parts) > 1
        ):
            return self._any_of(
                concat(
                    [
                        part.options[turn] if type(part) is Union and _share_fork(forked, part) else part
                        for part in parts
                    ]
                )
                for turn in range(len(forked.options))
            )
        # A hole that stands twice takes the same value in both places.
        holes = {part: self.spell(part) or [(RUN_TIME,)] for part in parts if not isinstance(part, str)}
        found = []
        for pick in combinations([len(choices) for choices in holes.values()], limits.STRING_COMBINATIONS):
            chosen = {hole: choices[index] for (hole, choices), index in zip(holes.items(), pick, strict=True)}
            found.append(
                _merged(each for part in parts for each in ((part,) if isinstance(part, str) else chosen[part]))
            )
        return found


def combinations(widths: Sequence[int], limit: int) -> list[tuple[int, ...]]:
    """Each way to pick one index below every width. Past the limit, just enough ways to use every index once."""
    if prod(widths) <= limit:
        return list(product(*map(range, widths)))
    return [tuple(min(turn, width - 1) for width in widths) for turn in range(max(widths))]


def _share_fork(union: Union, other: Piece) -> bool:
    return type(other) is Union and other.fork == union.fork and len(other.options) == len(union.options)


def _merged(pieces: Iterable[Piece]) -> Spelling:
    parts: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and parts and isinstance(previous := parts[-1], str):
            parts[-1] = previous + piece
        elif piece != "":
            parts.append(piece)
    return tuple(parts)


def as_hole(value: Value) -> Value:
    """What stands in a name for a value that is no string."""
    if type(value) in (Param, Setting, Unknown):
        return value
    if value.deps:
        return Param(value.name if type(value) is Member else "", deps=value.deps)
    if type(value) is External:
        return Unknown(f"`{value.name}` is in none of the scanned repositories", value.name)
    if type(value) is Member:
        return as_hole(value.receiver)
    return RUN_TIME


def pattern(spelling: Spelling) -> str:
    """A spelling as it is printed: `*` for what is known only at run time, `${NAME}` for a setting."""
    printed = "".join(
        part if isinstance(part, str) else f"${{{part.name}}}" if type(part) is Setting else "*" for part in spelling
    )
    return re.sub(r"\*{2,}", "*", printed) if "**" in printed else printed
