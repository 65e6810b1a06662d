"""Terraform's values, and those of its functions that put names and maps together."""

import json
import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

from analyzer import limits
from analyzer.program.documents import parse

Value = Any
"""Plain data, or `UNKNOWN`. In a string, `*` is text that is not known."""


class _Unknown:
    def __str__(self) -> str:
        return "*"


UNKNOWN = _Unknown()


def text_of(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, str | int | float) else "*"


def joined(separator: str, values: Sequence[Value]) -> Value:
    texts = [text_of(each) for each in values]
    fits = sum(map(len, texts)) + len(separator) * len(texts) <= limits.DOCUMENT_LENGTH
    return separator.join(texts) if fits else UNKNOWN


def _format(pattern: str, *values: Value) -> Value:
    remaining = iter(values)
    pieces = re.split(r"(%[-\d.]*[a-z%])", pattern)
    return joined("", ["%" if p == "%%" else next(remaining, UNKNOWN) if at % 2 else p for at, p in enumerate(pieces)])


def _flatten(items: list[Value]) -> list[Value]:
    return [each for item in items for each in (item if isinstance(item, list) else [item])]


def _first_given(*values: Value) -> Value:
    """An unknown one is passed over, since the fallback is the only name that the code gives."""
    return next((each for each in values if each not in (None, "", UNKNOWN)), UNKNOWN)


def _limited(items: list[Value]) -> Value:
    return items if len(items) <= limits.DOCUMENT_VALUES else UNKNOWN


_FUNCTIONS: dict[str, Callable[..., Value]] = {
    "format": _format,
    "join": joined,
    "split": lambda separator, text: text.split(separator),
    "lower": str.lower,
    "upper": str.upper,
    "trimspace": str.strip,
    "trimprefix": str.removeprefix,
    "trimsuffix": str.removesuffix,
    "replace": lambda text, old, new: UNKNOWN if re.fullmatch("/.+/", old) else joined(new, text.split(old)),
    "basename": posixpath.basename,
    "merge": lambda *maps: {key: value for each in maps if isinstance(each, dict) for key, value in each.items()},
    "concat": lambda *lists: _limited([item for each in lists if isinstance(each, list) for item in each]),
    "flatten": lambda items: _limited(_flatten(_flatten(items))),
    "compact": lambda items: [each for each in items if each],
    "lookup": lambda mapping, key, default=UNKNOWN: UNKNOWN if key is UNKNOWN else mapping.get(key, default),
    "element": lambda items, at: items[at % len(items)],
    "one": lambda items: items[0],
    "keys": lambda mapping: sorted(mapping.keys()),
    "values": lambda mapping: [mapping[key] for key in sorted(mapping.keys())],
    "zipmap": lambda keys, values: dict(zip(keys, values, strict=True)),
    "length": len,
    "contains": lambda items, item: UNKNOWN if item is UNKNOWN else item in items,
    "try": _first_given,
    "coalesce": _first_given,
    "tostring": text_of,
    "jsondecode": json.loads,
    "yamldecode": lambda text: parse(text, "yaml")[0],
    # Encoded data stays data, which is how container definitions are read.
    **dict.fromkeys(("jsonencode", "toset", "tolist", "tomap", "abspath", "distinct"), lambda value: value),
}


def call(name: str, arguments: Sequence[Value]) -> Value:
    try:
        return _FUNCTIONS[name](*arguments)
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
        return UNKNOWN
