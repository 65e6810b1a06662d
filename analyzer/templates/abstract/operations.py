"""Operators, attributes and methods on plain data. What is not listed here, or would fail, is unknown."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count

from analyzer.templates.abstract.values import (
    GAP,
    UNDEFINED,
    Object,
    Unknown,
    Value,
    check_size,
    function,
    is_known,
    joined,
    text_of,
    unknown_from,
)

FAILURES = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)
"""What an operation on the wrong data raises."""

_ARITHMETIC: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_COMPARISONS: dict[str, Callable[[Value, Value], Value]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "lteq": operator.le,
    "gt": operator.gt,
    "gteq": operator.ge,
    "in": lambda item, items: item in items,
    "notin": lambda item, items: item not in items,
}
_RESHAPING = frozenset("lower upper title capitalize strip lstrip rstrip removeprefix removesuffix".split())
"""Methods of a string whose result is right even if part of the string is unknown."""
_METHODS = {
    str: _RESHAPING | {*"split rsplit splitlines partition rpartition startswith endswith find count isdigit".split()},
    list: {*"append extend insert pop remove index count copy reverse sort".split()},
    tuple: {"index", "count"},
    dict: {*"get items keys values update pop setdefault copy".split()},
}
_FIELD = re.compile(r"\{\{|\}\}|\{(\w*)([^{}]*)\}")
_PERCENT = re.compile(r"%(?:\((\w+)\))?([-\d.]*[a-z%])")
_LARGEST_NUMBER = 2**64


def binary(sign: str, left: Value, right: Value) -> Value:
    if sign == "%" and isinstance(left, str):
        return percent(left, right if isinstance(right, tuple | dict) else (right,))
    if sign == "+" and (isinstance(left, str) or isinstance(right, str)):
        return joined("", [text_of(left), text_of(right)])
    if sign == "+" and {type(left), type(right)} in ({list}, {list, Unknown}):
        items = [item for side in (left, right) for item in (side if isinstance(side, list) else [side])]
        check_size(len(items))
        return items
    if sign == "*" and isinstance(left, str | list) and isinstance(right, int):
        check_size(len(left) * right)
        return left * right
    are_numbers = all(isinstance(side, int | float) and abs(side) < _LARGEST_NUMBER for side in (left, right))
    if sign in _ARITHMETIC and are_numbers and (right or sign in "+-*"):
        return _ARITHMETIC[sign](left, right)
    return unknown_from(sign, left, right)


def compare(sign: str, left: Value, right: Value) -> Value:
    """True, False or unknown. An unknown `a != b` is the negation of `a == b`, so that both are decided alike."""
    members = right if sign in ("in", "notin") and isinstance(right, list | tuple) else ()
    if is_known(left) and is_known(right) and all(map(is_known, members)):
        try:
            return _COMPARISONS[sign](left, right)
        except FAILURES:
            pass
    if sign in ("eq", "ne") and {type(left), type(right)} == {str, type(None)}:
        return sign == "ne"
    opposite = {"ne": "eq", "notin": "in"}.get(sign)
    return negated(unknown_from(opposite, left, right)) if opposite else unknown_from(sign, left, right)


def negated(value: Unknown) -> Unknown:
    return Unknown(value.key[1:] if value.key.startswith("!") else f"!{value.key}")


def attribute(owner: Value, name: str) -> Value:
    if isinstance(owner, Object):
        return owner.attribute(name)
    if isinstance(owner, Unknown):
        return Unknown(f"{owner.key}.{name}"[:400])
    if isinstance(owner, str) and name in ("format", "join", "replace"):
        return function(name, lambda args, kwargs: _building(owner, name, args, kwargs))
    if any(isinstance(owner, kind) and name in names for kind, names in _METHODS.items()):
        return function(name, lambda args, kwargs: _method(owner, name, args, kwargs))
    return owner.get(name, UNDEFINED) if isinstance(owner, dict) else unknown_from(name, owner)


def item(owner: Value, key: Value) -> Value:
    if not is_known(key) or (not is_known(owner) and not isinstance(key, str)):
        return unknown_from("item", owner, key)
    if isinstance(owner, dict | list | tuple | str):
        try:
            return owner[key]
        except FAILURES:
            return UNDEFINED if isinstance(owner, dict) else unknown_from("item", owner, key)
    return attribute(owner, key) if isinstance(key, str) else unknown_from("item", owner, key)


def _method(owner: Value, name: str, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    stores = name in ("append", "insert", "extend")
    if not (is_known(owner) or name in _RESHAPING) or not (stores or all(map(is_known, args[:1]))):
        return unknown_from(name, owner, *args)
    if name == "extend" and args and not isinstance(args[0], list | tuple):
        args = [[args[0]]]
    try:
        result = getattr(owner, name)(*args, **kwargs)
    except FAILURES:
        return unknown_from(name, owner, *args)
    check_size(len(owner))
    return list(result) if name in ("items", "keys", "values") else result


def _building(text: str, name: str, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    """The methods whose result may be much longer than their arguments."""
    if name == "format":
        return _formatted(text, args, kwargs)
    if name == "join" and args and isinstance(args[0], list | tuple | dict):
        return joined(text, [text_of(each) for each in args[0]])
    if name == "replace" and len(args) > 1 and isinstance(args[0], str) and is_known(args[0]):
        most = args[2] if len(args) > 2 and isinstance(args[2], int) else -1
        return joined(text_of(args[1]), text.split(args[0], most)) if args[0] else text
    return unknown_from(name, text, *args)


def _formatted(text: str, args: Sequence[Value], kwargs: Mapping[str, Value]) -> str:
    positions = count()
    given = {str(at): each for at, each in enumerate(args)} | dict(kwargs)

    def fill(field: re.Match[str]) -> str:
        if field[1] is None:
            return field[0][0]
        value = given.get(field[1] or str(next(positions)), GAP)
        return GAP if field[2] else text_of(value)

    return _filled(_FIELD, fill, text)


def percent(text: str, values: Sequence[Value] | Mapping[str, Value]) -> str:
    """`text % values`"""
    remaining = iter(values)

    def fill(field: re.Match[str]) -> str:
        if field[2] == "%":
            return "%"
        value = values.get(field[1], GAP) if isinstance(values, Mapping) else next(remaining, GAP)
        return text_of(value) if field[2] in ("s", "d") else GAP

    return _filled(_PERCENT, fill, text)


def _filled(pattern: re.Pattern[str], fill: Callable[[re.Match[str]], str], text: str) -> str:
    pieces, position = [], 0
    for found in pattern.finditer(text):
        pieces += [text[position : found.start()], fill(found)]
        position = found.end()
    return joined("", [*pieces, text[position:]])
