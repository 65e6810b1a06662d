"""The functions that a template may call."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from analyzer.evaluate.text import as_hole, concat, spellings
from analyzer.evaluate.values import (
    NONE,
    RUN_TIME,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Partial,
    Seq,
    Setting,
    Text,
    Value,
    each_option,
    possibilities,
    sequence,
)
from analyzer.stores.declared.lua import script_keys

if TYPE_CHECKING:
    from analyzer.stores.declared.scope import Scope

_REGEX_RUN = re.compile(r"(?:\\[dDwWsS]|\[[^\]]*\]|\([^()]*\))(?:[*+?]|\{[\d,]*\})?|(?<!\\)\.(?:[*+?]|\{[\d,]*\})")


def call(name: str, scope: Scope, operands: Sequence[Value | None]) -> Value | None:
    first = operands[0]
    if first is None:
        return None
    if name == "values":
        return sequence([each for option in possibilities(first) for each in _values(option)], exact=False)
    if name == "dotted":
        return each_option(first, lambda option: _dotted(scope, option))
    if name == "regex":
        return each_option(first, _regex)
    if name == "joined":
        return concat(first.items) if type(first) is Seq else as_hole(first)
    if name in ("first", "after"):
        return _cut(first, operands[1], keep_start=name == "first")
    if name == "django_setting":
        settings = scope.frame.attribute(External("django.conf"), "settings")
        return scope.frame.attribute(settings, str(first.value)) if type(first) is Const else None
    return script_keys(scope, first, operands[1] or NONE, operands[2] or NONE, writes=name == "script_writes")


def _cut(items: Value, count: Value | None, *, keep_start: bool) -> Value:
    if type(items) is not Seq or not items.exact or type(count) is not Const or type(count.value) is not int:
        return items
    return sequence(items.items[: count.value] if keep_start else items.items[count.value :])


def _values(value: Value) -> list[Value]:
    if type(value) is Map:
        return [each for _, each in value.entries]
    return [] if value == NONE else [as_hole(value)]


def _dotted(scope: Scope, value: Value) -> Value:
    """`package.module.name` of a function or class, which is how queues name a job. Text is already that."""
    if type(value) is Handle:
        inner = value.get("function") or value.get("self")
        return _dotted(scope, inner) if inner is not None else as_hole(value)
    if type(value) is Partial:
        return _dotted(scope, value.callee)
    if type(value) is External:
        return Const(value.name)
    if type(value) is Instance or type(value) is Class:
        info = value.cls if type(value) is Instance else value.info  # type: ignore[attr-defined]
        return Const(f"{info.module.name}.{info.name}")
    if type(value) is not Func:
        return value if type(value) in (Const, Text, Setting) else as_hole(value)
    if value.wrapped is not None:
        return each_option(value.wrapped, lambda option: _dotted(scope, option))
    return concat([scope.frame.attribute(value, "__module__"), ".", scope.frame.attribute(value, "__name__")])


def _regex(value: Value) -> Value:
    """The names that a regular expression fits, with `*` for what varies."""
    pieces: list[str | Value] = []
    for piece in next(iter(spellings(value)), ()):
        if not isinstance(piece, str):
            pieces.append(piece)
            continue
        for at, plain in enumerate(_REGEX_RUN.split(piece.removeprefix("^").removesuffix("$"))):
            pieces += [RUN_TIME, plain.replace("\\", "")] if at else [plain.replace("\\", "")]
    return concat(pieces) if pieces else value
