"""The filters and tests of Jinja and dbt that can bear on a name. The others give an unknown value."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce

from analyzer.templates.abstract.operations import FAILURES, attribute, compare, item, percent
from analyzer.templates.abstract.values import (
    GAP,
    UNDEFINED,
    Object,
    Unknown,
    Value,
    argument,
    is_known,
    joined,
    text_of,
    unknown_from,
)

_STRING_METHODS = {"trim": "strip"} | {name: name for name in ("lower", "upper", "title", "capitalize", "replace")}
_UNCHANGED = frozenset("safe sqlsafe identifier indent as_native as_text as_number".split())
_ON_COLLECTIONS: dict[str, Callable[[Value], Value]] = {
    "list": list,
    "length": len,
    "count": len,
    "first": lambda items: next(iter(items), UNDEFINED),
    "last": lambda items: list(items)[-1],
    "reverse": lambda items: items[::-1],
    "sort": list,
    "unique": lambda items: list(dict.fromkeys(items)),
    "items": lambda mapping: list(mapping.items()),
    "dictsort": lambda mapping: list(mapping.items()),
}
_TYPES: dict[str, tuple[type, ...]] = {
    "none": (type(None),),
    "undefined": (type(UNDEFINED),),
    "string": (str,),
    "number": (int, float),
    "integer": (int,),
    "boolean": (bool,),
    "mapping": (dict,),
    "sequence": (str, list, tuple, dict),
    "iterable": (str, list, tuple, dict),
}
_COMPARING = {"==": "eq", "equalto": "eq", "sameas": "eq", "!=": "ne"} | {name: name for name in ("eq", "ne", "in")}


def filtered(name: str, value: Value, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    try:
        return _filtered(name, value, args, kwargs)
    except FAILURES:
        return unknown_from(name, value, *args)


def _filtered(name: str, value: Value, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    if name in ("default", "d"):
        # The default is the only name that the template gives for an unknown value.
        is_missing = value is UNDEFINED or (isinstance(value, Unknown) and value.text == GAP)
        if is_missing or (argument(args, kwargs, 1, "boolean") and not value):
            return argument(args, kwargs, 0, "default_value")
        return value
    if name in _UNCHANGED:
        return value
    if isinstance(value, Unknown) and (value.text == GAP or name not in _STRING_METHODS):
        return unknown_from(name, value, *args)
    if name in _STRING_METHODS:
        return attribute(text_of(value), _STRING_METHODS[name]).call(args, {})
    if name == "string":
        return text_of(value)
    if name == "format":
        return percent(text_of(value), kwargs or args)
    if name == "attr":
        return attribute(value, args[0])
    if name == "as_bool" and is_known(value):
        return text_of(value).strip().lower() == "true"
    if name == "int" and not isinstance(value, Object):
        return int(value)
    if not is_known(value) or not isinstance(value, str | list | tuple | dict):
        return unknown_from(name, value, *args)
    return _of_collection(name, value, args, kwargs)


def _of_collection(name: str, items: Value, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    if name in _ON_COLLECTIONS:
        return _ON_COLLECTIONS[name](items)
    if "attribute" in kwargs:
        items = [_at(each, kwargs["attribute"]) for each in items]
    if name == "join":
        return joined(text_of(argument(args, kwargs, 0, "d")), [text_of(each) for each in items])
    if name == "map":
        return [filtered(args[0], each, args[1:], {}) for each in items] if args else items
    if name in ("select", "reject", "selectattr", "rejectattr"):
        test = args[1:] if name.endswith("attr") else args

        def stays(each: Value) -> bool:
            subject = _at(each, args[0]) if name.endswith("attr") else each
            verdict = tested(test[0], subject, test[1:]) if test else subject
            return isinstance(verdict, Unknown) or bool(verdict) == name.startswith("select")

        return [each for each in items if stays(each)]
    return unknown_from(name, items, *args)


def _at(value: Value, path: Value) -> Value:
    return reduce(item, path.split(".") if isinstance(path, str) else [path], value)


def tested(name: str, value: Value, args: Sequence[Value]) -> Value:
    """`value is name(args)`: True, False or unknown."""
    if isinstance(value, Unknown):
        return unknown_from(name, value, *args)
    if name in _TYPES:
        return isinstance(value, _TYPES[name])
    if name == "defined":
        return value is not UNDEFINED
    if name in ("true", "false"):
        return value is (name == "true")
    return (
        compare(_COMPARING[name], value, args[0]) if name in _COMPARING and args else unknown_from(name, value, *args)
    )
