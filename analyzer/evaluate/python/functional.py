"""`functools.reduce`, `operator` and the grouping idioms, as far as they carry a library's rows and conditions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.join import join
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Partial,
    Text,
    Value,
    arguments,
    literal,
    many,
    options,
    sequence,
)
from analyzer.evaluate.python import attributes, calls, collections, operators
from analyzer.evaluate.python.function_table import Builtin
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_BINARY = {"or_": "|", "and_": "&", "add": "+", "ior": "|", "iand": "&", "__or__": "|", "__and__": "&"}
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_GET_ATTRIBUTES = External("operator.attrgetter.__call__")


def _is_row(run: Run, value: Value) -> bool:
    return any(type(each) is Instance and run.is_claimed(each.cls) for each in options(value))


def _has_handle(*values: Value) -> bool:
    return any(type(each) is Handle for value in values for each in options(value))


def is_clients_method(value: Value) -> bool:
    return type(value) is Member and type(value.receiver) is Handle


def call_on_items(run: Run, function: Value | None, collection: Value | None) -> None:
    """Calls the `key` of `sorted`, or the test of `filter`, if it is a client's method or the items are rows."""
    if function is None or collection is None:
        return
    is_of_client = is_clients_method(function)
    if is_of_client or type(function) in (Func, Partial):
        for item in collections.items_of(run, collection)[0]:
            if is_of_client or _is_row(run, item):
                calls.call(run, function, arguments([item]))


def add_to_group(run: Run, holder: nodes.Expr, row: Value) -> None:
    """Keeps the row of `groups[key].append(row)` or `groups.setdefault(key, []).append(row)` in the dictionary."""
    called = holder.func if type(holder) is nodes.Call else None
    if type(holder) is nodes.Subscript:
        groups = holder.value
    elif type(called) is nodes.Attribute and called.attr == "setdefault":
        groups = called.value
    else:
        return
    if type(groups) is nodes.Name and type(held := run.scope.get(groups.id)) is Map and _is_row(run, row):
        run.scope[groups.id] = collections.with_entry(held, RUN_TIME, many(row)) or held


def _reduce(run: Run, given: Arguments) -> Value | None:
    """Joins conditions or texts, or refines a query. The number of steps makes no difference to its tables."""
    if len(given.positional) < 2:
        return None
    function, iterable, *initial = given.positional
    items, exact = collections.turns(run, iterable)
    is_text = exact and any(type(each) is Text or literal(each) for each in items)
    if not is_text and not _has_handle(*initial, *items):
        run.needs_type(iterable)
        if not initial and run.function and any(each.kind == "*" for each in run.function.node.parameters):
            # A helper such as `url_join(*parts)`.
            run.needs_text(iterable)
        return None
    first, *rest = [*initial, *items]
    result = first
    for item in rest:
        result = calls.call(run, function, arguments([result, item]))
    return result if exact else join(result, first)


def _operator(symbol: str, apply: Callable[[Run, str, Value, Value], Value]) -> Builtin:
    def call(run: Run, given: Arguments) -> Value | None:
        operands = given.positional
        return apply(run, symbol, operands[0], operands[1]) if len(operands) == 2 and _has_handle(*operands) else None

    return call


def _binary(run: Run, symbol: str, left: Value, right: Value) -> Value:
    return operators.binary(run, symbol, [left, right])


def _compare(run: Run, symbol: str, left: Value, right: Value) -> Value:
    return operators.compare(run, symbol, left, right)


def _get_attributes(run: Run, given: Arguments) -> Value | None:
    """A call of what `attrgetter` made: the dotted paths come first, and the object last."""
    paths = [path for each in given.positional[:-1] if (path := literal(each))]
    if not paths or len(paths) + 1 != len(given.positional):
        return None
    found = []
    for path in paths:
        value = given.positional[-1]
        for name in path.split("."):
            value = attributes.attribute(run, value, name)
        found.append(value)
    return found[0] if len(found) == 1 else sequence(found)


def _groupby(run: Run, given: Arguments) -> Value:
    rows = given.get(0, "iterable") or RUN_TIME
    call_on_items(run, given.get(1, "key"), rows)
    return many(sequence([RUN_TIME, many(collections.element(run, rows))]))


FUNCTIONS: dict[str, Builtin] = {
    **{f"operator.{name}": _operator(symbol, _binary) for name, symbol in _BINARY.items()},
    **{f"operator.{name}": _operator(symbol, _compare) for name, symbol in _COMPARISONS.items()},
    "functools.reduce": _reduce,
    "itertools.groupby": _groupby,
    "operator.attrgetter": lambda run, given: Partial(_GET_ATTRIBUTES, given, deps=given.deps),
    _GET_ATTRIBUTES.name: _get_attributes,
}
