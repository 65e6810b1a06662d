"""Joins what two branches computed, keeping the result small."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import takewhile

from analyzer import limits
from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    RUN_TIME,
    Const,
    Instance,
    Map,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    deps_of,
    literal,
    mapping,
    open_ended,
    sequence,
    union,
)

Scope = dict[str, Value]


def join(left: Value, right: Value) -> Value:
    if left is right or left == right:
        return left
    if type(left) is Unknown and type(right) is Unknown:
        return right if right.limit else left
    if type(left) is Seq and type(right) is Seq:
        return _join_sequences(left, right)
    if type(left) is Map and type(right) is Map:
        return _join_mappings(left, right)
    if type(left) is Instance and type(right) is Instance and _are_one_object(left, right):
        fields = join_scopes([dict(left.fields), dict(right.fields)])
        return Instance(left.cls, left.arguments, tuple(fields.items()), deps=left.deps | right.deps)
    for setting, other in ((left, right), (right, left)):
        if type(setting) is Setting and type(other) is Const and all(each in (NONE, EMPTY) for each in setting.options):
            return with_defaults(setting, [other])
    if type(left) is Text or type(right) is Text:
        return _join_texts(left, right)
    return union((left, right))


def with_defaults(setting: Setting, defaults: Sequence[Value]) -> Value:
    held = tuple(each for each in dict.fromkeys([*setting.options, *defaults]) if each != NONE)
    return Setting(setting.name, held, setting.scope, deps=deps_of(held))


def join_all(values: Iterable[Value]) -> Value:
    held = list(values)
    if len(held) == 1:
        return held[0]
    if held and type(held[0]) in (Seq, Map) and (together := _rows_together(held)):
        return together
    if len(held) > limits.JOINED_VALUES:
        return union(held)
    return reduce(join, held) if held else RUN_TIME


def aligned(column: Sequence[Value], source: object) -> Value:
    """Joins one column of several rows. Strings keep their order, so `("a", "x")` or `("b", "y")` never gives `ay`."""
    if all(map(literal, column)) and len(set(column)) > 1:
        return Union(tuple(column), hash(source))
    return join_all(column)


def _rows_together(rows: list[Value]) -> Value | None:
    """Tuples of one length, or dictionaries with the same keys, as one whose columns are aligned."""
    source = tuple(rows)
    tuples = [row.items for row in rows if type(row) is Seq and row.exact]
    if len(tuples) == len(rows) and len(set(map(len, tuples))) == 1:
        return sequence(aligned(column, source) for column in zip(*tuples, strict=True))
    tables = [dict(row.entries) for row in rows if type(row) is Map and row.exact]
    if len(tables) == len(rows) and all(each.keys() == tables[0].keys() for each in tables):
        return mapping((key, aligned([each[key] for each in tables], source)) for key in tables[0])
    return None


def _are_one_object(left: Instance, right: Instance) -> bool:
    """Whether they differ only in what was set on them since."""
    return left.cls is right.cls and not left.cls.is_enum and left.arguments == right.arguments


def _join_sequences(left: Seq, right: Seq) -> Value:
    if left.exact and right.exact and len(left.items) == len(right.items):
        return sequence([aligned(pair, (left, right)) for pair in zip(left.items, right.items, strict=True)])
    longer, shorter = (left, right) if len(left.items) >= len(right.items) else (right, left)
    shared = [one for one, _ in takewhile(lambda pair: pair[0] == pair[1], zip(left.start, right.start, strict=False))]
    return open_ended(shared, longer.items[len(shared) :] + shorter.items[len(shared) :])


def _join_mappings(left: Map, right: Map) -> Value:
    entries = dict(left.entries)
    for key, value in right.entries:
        entries[key] = join(entries[key], value) if key in entries else value
    exact = left.exact and right.exact and len(entries) == len(left.entries) == len(right.entries)
    return mapping(entries.items(), exact)


def _join_texts(left: Value, right: Value) -> Value:
    """Shares the common start, so that n branches that each append a piece give n holes and not 2**n strings."""
    one, other = parts_of(left), parts_of(right)
    shared = 0
    while shared < min(len(one), len(other)) and one[shared] == other[shared]:
        shared += 1
    start, one, other = list(one[:shared]), one[shared:], other[shared:]
    if not any(type(part) is Union for part in start):
        return union((left, right))
    if one and other and isinstance(one[0], str) and isinstance(other[0], str):
        stem = min(one[0], other[0], key=len)
        if one[0].startswith(stem) and other[0].startswith(stem):
            start.append(stem)
            one, other = (one[0][len(stem) :], *one[1:]), (other[0][len(stem) :], *other[1:])
    return concat([*start, union((concat(one), concat(other)))])


def join_scopes(scopes: Sequence[Scope], fork: int = 0) -> Scope:
    """Merges into the first. A name that only some branches bind keeps their value."""
    merged = scopes[0]
    chosen: dict[str, Value] = {}
    for scope in scopes[1:]:
        for name, value in scope.items():
            known = merged.get(name)
            if known is not value:
                if fork and type(known) is Const and type(known.value) is str:
                    chosen.setdefault(name, known)
                merged[name] = value if known is None else join(known, value)
    if len(chosen) > 1:
        for name, first in chosen.items():
            column = (first, *[scope.get(name, RUN_TIME) for scope in scopes[1:]])
            if all(map(literal, column)):
                merged[name] = Union(column, fork)
    return merged
