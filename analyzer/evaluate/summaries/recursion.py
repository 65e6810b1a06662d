"""Tells which calls of a recursive function are worth following.

One that builds up a query passes a new query at each level and on each branch, and finds nothing new with it. So its
calls are compared by their outlines: the strings, classes, functions and kinds of query that their arguments hold.
"""

from collections.abc import Iterator

from analyzer.evaluate.domain.objects import is_opaque
from analyzer.evaluate.domain.values import Bound, Const, Handle, Instance, Map, Seq, Union, Unknown, Value

Outline = tuple[frozenset[object], ...]

RECURSIVE = Unknown("the calls that pass it along are recursive")
RETRY = Unknown("the function calls itself again with the same arguments")
"""Such a call has no flows but those of the one in progress."""


def refusal(called: Bound, running: list[Bound]) -> Unknown | None:
    """Why a call is not followed, given the arguments of the same function's calls in progress."""
    if any(all(map(_is_same, called, each)) for each in running):
        return RETRY
    if any(
        all(is_opaque(now) or _is_same(now, old) for now, old in zip(called, each, strict=True)) for each in running
    ):
        return RECURSIVE
    now = outline(called)
    return RECURSIVE if now and any(_adds_nothing(now, each) for each in map(outline, running) if each) else None


def outline(bound: Bound) -> Outline | None:
    """None for a call that passes no query."""
    parts = tuple([frozenset(_parts(value)) for value in bound])
    return parts if any(type(each) is tuple for held in parts for each in held) else None


def _adds_nothing(called: Outline, running: Outline) -> bool:
    """Whether a call has only what one in progress has. Any query stands for any other, as the subqueries of one."""
    return all(
        all(type(each) is tuple or each in before for each in now) for now, before in zip(called, running, strict=True)
    )


def _is_same(now: Value, before: Value) -> bool:
    """Equal, or a dictionary that has only gained or changed options such as headers."""
    if type(now) is not Map or type(before) is not Map:
        return now == before
    given = dict(before.entries)
    changed = [value for key, value in now.entries if value != given.get(key)]
    return given.keys() <= dict(now.entries).keys() and all(type(each) is Map or is_opaque(each) for each in changed)


def _parts(value: Value) -> Iterator[object]:
    """A query is a tuple here: its kind and its first field, which says what it is a query of."""
    if type(value) is Handle and value.typed:
        yield value.kind, value.fields[:1]
    elif isinstance(value, Union | Seq):
        for each in value.options if isinstance(value, Union) else value.items:
            yield from _parts(each)
    elif type(value) is Map:
        for key, each in value.entries:
            yield from _parts(key)
            yield from _parts(each)
    elif type(value) is Instance:
        yield value.cls
        for each in (*(value.arguments.values() if value.arguments else ()), *(each for _, each in value.fields)):
            yield from _parts(each)
    elif not is_opaque(value) and not (type(value) is Const and value.value is None):
        yield value
