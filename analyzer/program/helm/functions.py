"""The functions of Helm's templates that put names, lists and maps together. Any other gives unknown text."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any

from analyzer import limits

Value = Any
"""Plain data. The scalars of a values file are all text."""

UNKNOWN = "dfgunknown"
"""Stands for text that is not known. It is a plain word, so that the output stays YAML."""


class TooComplex(Exception):
    pass


def text_of(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else UNKNOWN if isinstance(value, list | dict) else str(value)


def is_true(value: Value) -> bool:
    return bool(value) and value not in ("false", "False", "FALSE", "0")


def joined(separator: str, values: Sequence[Value]) -> str:
    texts = [text_of(each) for each in values]
    if sum(map(len, texts)) + len(separator) * len(texts) > limits.DOCUMENT_LENGTH:
        raise TooComplex
    return separator.join(texts)


def merged(base: Value, over: Value) -> Value:
    """As Helm lays one values file over another."""
    if not (isinstance(base, dict) and isinstance(over, dict)):
        return over
    return base | {key: merged(base.get(key), value) for key, value in over.items()}


def _printf(pattern: str, *values: Value) -> str:
    remaining = iter(values)
    pieces = re.split(r"(%[-\d.]*[a-z])", pattern)
    return joined("", [next(remaining, UNKNOWN) if at % 2 else piece for at, piece in enumerate(pieces)])


def _quoted(value: Value) -> str:
    return json.dumps(text_of(value), ensure_ascii=False)


def _to_yaml(value: Value, depth: int = 0) -> str:
    """One line for each key or item, so that a template can add its own beside them."""
    if depth > limits.DOCUMENT_NESTING:
        raise TooComplex
    if isinstance(value, dict):
        items = [f"{_quoted(key)}: {_to_yaml(each, depth + 1)}" for key, each in value.items()]
        return joined("\n", items) if items and not depth else f"{{{joined(', ', items)}}}"
    if isinstance(value, list):
        items = [_to_yaml(each, depth + 1) for each in value]
        return joined("\n", [f"- {each}" for each in items]) if items and not depth else f"[{joined(', ', items)}]"
    return _quoted(value)


def _indent(width: Value, text: Value) -> str:
    margin = " " * min(int(width), limits.SETTING_LENGTH)
    return margin + joined(f"\n{margin}", text_of(text).split("\n"))


def _index(value: Value, *keys: Value) -> Value:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else value[int(key)]
    return value


def _merge(*maps: Value) -> Value:
    return merged(_merge(*maps[1:]), maps[0] or {}) if maps else {}


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "quote": _quoted,
    "squote": _quoted,
    "default": lambda default, value=None: value if is_true(value) else default,
    "required": lambda message, value: value or UNKNOWN,
    "coalesce": lambda *values: next(filter(is_true, values), None),
    "ternary": lambda one, other, condition: one if is_true(condition) else other,
    "printf": _printf,
    "print": lambda *values: joined("", values),
    "join": joined,
    "toString": text_of,
    "toYaml": lambda value: _to_yaml(value),
    "toJson": lambda value: _to_yaml(value, 1),
    "indent": _indent,
    "nindent": lambda width, text: "\n" + _indent(width, text),
    "lower": str.lower,
    "upper": str.upper,
    "snakecase": lambda text: re.sub(r"(?<=[a-z0-9])(?=[A-Z])|[- ]", "_", text).lower(),
    "trim": str.strip,
    "trunc": lambda length, text: text if UNKNOWN in text else text[: int(length)],
    "trimPrefix": lambda prefix, text: text.removeprefix(prefix),
    "trimSuffix": lambda suffix, text: text.removesuffix(suffix),
    "replace": lambda old, new, text: joined(new, text.split(old)),
    "contains": lambda part, text: part in text,
    "eq": lambda value, *others: text_of(value) in map(text_of, others),
    "ne": lambda value, other: text_of(value) != text_of(other),
    "not": lambda value: not is_true(value),
    "empty": lambda value: not is_true(value),
    "and": lambda *values: next((each for each in values if not is_true(each)), values[-1]),
    "or": lambda *values: next(filter(is_true, values), values[-1]),
    "kindIs": lambda kind, value: isinstance(value, {"map": dict, "slice": list, "string": str}[kind]),
    "typeIs": lambda kind, value: isinstance(value, {"string": str}[kind]),
    "hasKey": lambda mapping, key: key in mapping,
    "index": _index,
    "get": _index,
    "list": lambda *values: list(values),
    "dict": lambda *values: dict(zip(values[::2], values[1::2], strict=False)),
    "merge": _merge,
    "mergeOverwrite": lambda *maps: _merge(*reversed(maps)),
    "deepCopy": lambda value: value,
    "int": lambda value: value,
    "set": lambda mapping, key, value: mapping | {key: value},
    "fail": lambda message: "",
}


def call(name: str, arguments: Sequence[Value]) -> Value:
    try:
        return _FUNCTIONS[name](*arguments)
    except (TypeError, ValueError, LookupError, AttributeError):
        return UNKNOWN
