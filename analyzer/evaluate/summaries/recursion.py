"""Tells which calls of a recursive function that builds up a query are worth following.

Such a function passes a new query at each level and on each branch, and finds nothing new with it. So its calls are
compared by their outlines: the strings, classes, functions and kinds of query that their arguments hold.
"""

from collections.abc import Iterator

from analyzer.evaluate.domain.objects import is_opaque
from analyzer.evaluate.domain.values import Bound, Const, Handle, Instance, Map, Seq, Union, Value

Outline = tuple[frozenset[object], ...]


def outline(bound: Bound) -> Outline | None:
    """None for a call that passes no query."""
    parts = tuple([frozenset(_parts(value)) for value in bound])
    return parts if any(type(each) is tuple for held in parts for each in held) else None


def adds_nothing(called: Outline, running: Outline) -> bool:
    """Whether a call has only what one in progress has. Any query stands for any other, as the subqueries of one."""
    return all(
        all(type(each) is tuple or each in before for each in now) for now, before in zip(called, running, strict=True)
    )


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
