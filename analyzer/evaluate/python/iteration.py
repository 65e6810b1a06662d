"""The builtins and `itertools` functions that go through the items of a collection."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.join import join_all
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Const,
    Handle,
    Seq,
    Value,
    arguments,
    many,
    options,
    sequence,
    union,
)
from analyzer.evaluate.python import (
    calls,
    collections,
    functional,
)
from analyzer.evaluate.python.function_table import Builtin, entries

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


def as_arguments(run: Run, listed: Value, keywords: dict[str, Value] | None = None) -> Arguments:
    items, exact = collections.items_of(run, listed)
    return arguments(items, keywords) if exact else arguments((), keywords, union(items))


def call_map(run: Run, given: Arguments, spread: bool = False) -> Value | None:
    if len(given.positional) < 2:
        return None
    function, *iterables = given.positional
    if len(iterables) == 1 and not spread:
        items, exact = collections.mapped_turns(run, iterables[0])
        return sequence([calls.call(run, function, arguments([each])) for each in items], exact)
    rows, exact = collections.turns(run, iterables[0] if spread else _zip(run, arguments(iterables)))
    return sequence([calls.call(run, function, as_arguments(run, row)) for row in rows], exact)


def _zip(run: Run, given: Arguments) -> Value:
    if not given.positional and (row := given.more_positional) is not None:
        # `zip(*rows)` turns rows into columns.
        items, exact = collections.items_of(run, row)
        return sequence(map(many, items), exact)
    columns = [collections.items_of(run, each) for each in given.positional]
    if columns and all(exact for _, exact in columns):
        return sequence(sequence(row) for row in zip(*(items for items, _ in columns), strict=False))
    return many(sequence(join_all(items) for items, _ in columns)) if columns else RUN_TIME


def _range(run: Run, given: Arguments) -> Value:
    bounds = [each.value for each in given.positional if type(each) is Const and type(each.value) is int]
    if len(bounds) != len(given.positional) or not 0 < len(bounds) < 3 or max(map(abs, bounds)) > limits.RANGE_END:
        return RUN_TIME
    numbers = range(*bounds)
    return many(union(map(Const, numbers))) if 0 < len(numbers) <= limits.RANGE_LENGTH else RUN_TIME


def _enumerate(run: Run, given: Arguments) -> Value:
    items, exact = collections.items_of(run, given.get(0) or RUN_TIME)
    is_counted = exact and len(given.values()) == 1
    return sequence([sequence([Const(i) if is_counted else RUN_TIME, each]) for i, each in enumerate(items)], exact)


def _collect(run: Run, given: Arguments) -> Value:
    functional.call_on_items(run, given.get(None, "key"), given.get(0))
    return sequence(*collections.items_of(run, given.positional[0])) if given.positional else Seq(())


def _collect_some(position: int) -> Builtin:
    return lambda run, given: sequence(collections.items_of(run, given.get(position) or RUN_TIME)[0], exact=False)


def _filter(run: Run, given: Arguments) -> Value | None:
    functional.call_on_items(run, given.get(0), given.get(1))
    return _collect_some(1)(run, given)


def _chain(run: Run, given: Arguments) -> Value:
    parts = [collections.items_of(run, each) for each in given.values()]
    return sequence([each for items, _ in parts for each in items], all(exact for _, exact in parts))


def _pick(run: Run, given: Arguments) -> Value:
    functional.call_on_items(run, given.get(None, "key"), given.get(0))
    if len(given.positional) > 1:
        return join_all(given.positional)
    return collections.element(run, given.get(0) or RUN_TIME)


def _next(run: Run, given: Arguments) -> Value:
    return join_all([collections.element(run, given.get(0) or RUN_TIME), *given.positional[1:]])


def _measure(run: Run, given: Arguments) -> Value:
    for value in given.positional:
        for each in options(value):
            if type(each) is Handle:
                collections.element(run, each)
    return RUN_TIME


FUNCTIONS: dict[str, Builtin] = {
    **entries("builtins.list builtins.tuple builtins.set builtins.frozenset builtins.sorted builtins.iter", _collect),
    **entries("builtins.reversed builtins.aiter collections.deque asyncio.as_completed", _collect),
    **entries("builtins.len builtins.bool builtins.any builtins.all builtins.sum", _measure),
    **entries("builtins.min builtins.max random.choice", _pick),
    **entries("builtins.next builtins.anext", _next),
    **entries("itertools.filterfalse itertools.takewhile itertools.dropwhile builtins.filter", _filter),
    **entries("itertools.islice itertools.cycle random.sample", _collect_some(0)),
    **entries("heapq.nlargest heapq.nsmallest", _collect_some(1)),
    "builtins.enumerate": _enumerate,
    "builtins.range": _range,
    "builtins.map": call_map,
    "builtins.zip": _zip,
    "itertools.batched": lambda run, given: many(many(collections.element(run, given.get(0) or RUN_TIME))),
    "itertools.chain": _chain,
    "itertools.chain.from_iterable": lambda run, given: _chain(run, as_arguments(run, given.get(0) or RUN_TIME)),
    "itertools.product": lambda run, given: many(sequence(collections.element(run, v) for v in given.positional)),
}
