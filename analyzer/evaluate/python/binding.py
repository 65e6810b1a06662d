"""Matches a call's arguments to a function's parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    Instance,
    Map,
    Param,
    Seq,
    Union,
    Value,
    many,
    mapping,
    object_source,
    open_ended,
    sequence,
    union,
)
from analyzer.evaluate.python import annotations as types
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

Bound = tuple[Value, ...]
"""One value for each parameter."""


def symbolic(run: Run, function: Function, offset: int) -> Bound:
    """Parameters that stand for any caller's arguments."""
    values: list[Value] = []
    for index, parameter in enumerate(function.node.parameters):
        bit = 1 << (offset + index)
        if index == 0 and function.owner and function.binding != "function" and parameter.kind == "positional":
            takes_class = function.binding in ("classmethod", "classproperty")
            values.append(Class(function.owner, deps=bit) if takes_class else Instance(function.owner, deps=bit))
            continue
        value = _declared(run, function, parameter, bit) or _untyped(run, function, parameter, bit)
        if parameter.kind == "*":
            value = many(value)
        elif parameter.kind == "**":
            value = mapping([(Param(parameter.name, deps=bit), value)], exact=False)
        values.append(value)
    return tuple(values)


def _untyped(run: Run, function: Function, parameter: nodes.Parameter, bit: int) -> Param:
    if parameter.annotation is not None and (
        listed := types.literals(run.world, function.module, parameter.annotation)
    ):
        return Param(parameter.name, listed, deps=bit)
    is_data = parameter.annotation is not None and types.is_data(run.world, function.module, parameter.annotation)
    return Param(parameter.name, None, 0 if is_data else bit, parameter.kind in ("positional", "keyword"), deps=bit)


def _declared(run: Run, function: Function, parameter: nodes.Parameter, bit: int) -> Value | None:
    written = parameter.annotation
    annotated = types.typed(run.world, function.module, written, bit) if written else None
    if (
        annotated is None
        or type(parameter.default) is nodes.Call
        or types.has_extras(run.world, function.module, written)
    ):
        passed = run.world.hooks.parameter(run, function, parameter, bit)
        if passed is not None and (annotated is None or types.is_informative(passed)):
            return passed
    return annotated


def bind(run: Run, function: Function, receiver: Value | None, given: Arguments) -> tuple[Bound, int]:
    """The values, and a bit for each that is a default."""
    positional = given.positional if receiver is None else (receiver, *given.positional)
    keywords = dict(given.keywords)
    values: list[Value] = []
    defaulted = 0
    for index, parameter in enumerate(function.node.parameters):
        kind = parameter.kind
        if kind == "positional" and index < len(positional):
            value = positional[index]
        elif kind == "*":
            more = given.more_positional
            value = sequence(positional[index:]) if more is None else open_ended(positional[index:], more)
        elif kind == "**":
            value = _remaining_keywords(keywords, given.more_keywords)
        elif parameter.name in keywords:
            value = keywords.pop(parameter.name)
        else:
            spread = given.find(len(positional) if kind == "positional" else None)
            if parameter.default is None:
                value = spread or RUN_TIME
            else:
                default = default_of(run, function, parameter.default)
                value = default if spread is None else union((default, spread))
                defaulted |= (spread is None) << index
        values.append(value)
    return tuple(values), defaulted


def _remaining_keywords(keywords: dict[str, Value], more: Value | None) -> Map:
    entries: list[tuple[Value, Value]] = [(Const(name), value) for name, value in keywords.items()]
    return mapping(entries) if more is None else mapping([*entries, (RUN_TIME, more)], exact=False)


def default_of(run: Run, function: Function, default: nodes.Expr) -> Value:
    if type(default) is nodes.Literal:
        return Const(default.value)
    known = run.world.defaults
    if default not in known:
        known[default] = RUN_TIME
        scratch = run.world.scratch(function.module)
        scratch.symbol, scratch.line = function.id, function.node.line
        if function.owner is not None:
            scratch.scope.update(function.owner.members)
        known[default] = scratch.evaluate(default)
    return known[default]


def with_declared_types(bound: Bound, declared: Bound) -> Bound:
    """An argument about which nothing is known still has its parameter's annotated type."""
    return tuple([_or_declared(value, symbol) for value, symbol in zip(bound, declared, strict=True)])


def _or_declared(value: Value, declared: Value) -> Value:
    if type(declared) is Param or value == NONE or type(value) in (Seq, Map) or types.is_informative(value):
        return value
    typed = erase_parameters(declared, object_source(value))
    return union((typed, value)) if type(declared) is Union else typed
