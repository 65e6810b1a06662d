"""What a template's expression may be: plain data, or one of the classes here."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from analyzer import limits

Value = Any

GAP = "\ue000"
"""Stands in a string for text that is not known."""
MARKS = re.compile("([\ue000-\uf8ff])")
"""Matches `GAP` and each `mark`."""


def mark(number: int) -> str:
    """A character for unknown text that the caller wants to recognise in the output. Numbers start at 1."""
    return chr(ord(GAP) + number) if ord(GAP) + number <= 0xF8FF else GAP


@dataclass(frozen=True)
class Unknown:
    """Conditions on unknown values with equal keys are decided alike within a run."""

    key: str
    text: str = GAP

    def __str__(self) -> str:
        return self.text


class Undefined:
    """A key that a known mapping lacks, or an argument that was not given."""

    def __bool__(self) -> bool:
        return False

    def __str__(self) -> str:
        return ""


UNDEFINED = Undefined()


@dataclass(eq=False)
class Object:
    """Something with attributes. Those that it does not list are unknown."""

    key: str
    attributes: dict[str, Value] = field(default_factory=dict)
    text: str = GAP
    call: "Builtin | None" = None

    def attribute(self, name: str) -> Value:
        return self.attributes.get(name, Unknown(f"{self.key}.{name}"))

    def __str__(self) -> str:
        return self.text


Builtin = Callable[[Sequence[Value], Mapping[str, Value]], Value]


def function(name: str, call: Builtin) -> Object:
    """One of our own functions, as a value that a template can call."""
    return Object(name, call=call)


class TooComplex(Exception):
    """A template used up its steps, or built too large a value."""


def is_known(value: Value) -> bool:
    return not (isinstance(value, Unknown) or (isinstance(value, str) and MARKS.search(value)))


def text_of(value: Value) -> str:
    """As Jinja prints it. Of collections, only a flat one is spelled out."""
    if not isinstance(value, list | tuple | dict):
        return str(value)
    if isinstance(value, dict) or any(isinstance(item, list | tuple | dict) for item in value):
        return GAP
    items = joined(", ", [f"'{item}'" if isinstance(item, str) else str(item) for item in value])
    return f"[{items}]" if isinstance(value, list) else f"({items})"


def joined(separator: str, texts: Sequence[str]) -> str:
    check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def check_size(size: int) -> None:
    if size > limits.TEMPLATE_LENGTH:
        raise TooComplex


def unknown_from(operation: str, *operands: Value) -> Unknown:
    """The result of an operation that cannot be worked out."""
    keys = (each.key if isinstance(each, Unknown | Object) else text_of(each)[:80] for each in operands)
    return Unknown(f"{operation}({','.join(keys)})"[:400])


def argument(args: Sequence[Value], kwargs: Mapping[str, Value], position: int, *names: str) -> Value:
    """An argument given by position or by name; `UNDEFINED` if it is missing."""
    if position < len(args):
        return args[position]
    return next((kwargs[name] for name in names if name in kwargs), UNDEFINED)
