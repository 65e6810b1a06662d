"""Matches a call's arguments to a function's parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet, parameter_at
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Bound,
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


def symbolic(run: Run, function: Function, offset: int) -> Bound:
    """Parameters that stand for any caller's arguments."""
    values: list[Value] = []
    for index, parameter in enumerate(function.node.parameters):
        deps = parameter_at(offset + index)
        if index == 0 and function.owner and function.binding != "function" and parameter.kind == "positional":
            takes_class = function.binding in ("classmethod", "classproperty")
            values.append(Class(function.owner, deps=deps) if takes_class else Instance(function.owner, deps=deps))
            continue
        value = _declared(run, function, parameter, deps) or _untyped(run, function, parameter, deps)
        if parameter.kind == "*":
            value = many(value)
        elif parameter.kind == "**" and not _has_named_entries(value):
            value = mapping([(Param(parameter.name, deps=deps), value)], exact=False)
        values.append(value)
    return tuple(values)


def _has_named_entries(value: Value) -> bool:
    """Whether a library gave the whole of `**kwargs`, and not the type of each value in it."""
    return type(value) is Map and any(type(key) is Const for key, _ in value.entries)


def _untyped(run: Run, function: Function, parameter: nodes.Parameter, deps: ParamSet) -> Param:
    if parameter.annotation is not None and (
        listed := types.literals(run.world, function.module, parameter.annotation)
    ):
        return Param(parameter.name, listed, deps=deps)
    is_data = parameter.annotation is not None and types.is_data(run.world, function.module, parameter.annotation)
    return Param(parameter.name, None, 0 if is_data else deps, parameter.kind in ("positional", "keyword"), deps=deps)


def _declared(run: Run, function: Function, parameter: nodes.Parameter, deps: ParamSet) -> Value | None:
    written = parameter.annotation
    annotated = types.typed(run.world, function.module, written, deps) if written else None
    if type(annotated) is Class and any(base.endswith(".Protocol") for base in annotated.info.external_bases):
        # The class that a caller passes, or the default, need not inherit from the protocol.
        annotated = None
    if (
        annotated is None
        or type(parameter.default) is nodes.Call
        or types.has_extras(run.world, function.module, written)
    ):
        passed = run.world.hooks.parameter(run, function, parameter, deps)
        if passed is not None and (annotated is None or is_informative(passed)):
            return passed
    return annotated


def bind(run: Run, function: Function, receiver: Value | None, given: Arguments) -> tuple[Bound, ParamSet]:
    """The values, and the parameters that got their defaults."""
    positional = given.positional if receiver is None else (receiver, *given.positional)
    keywords = dict(given.keywords)
    values: list[Value] = []
    defaulted = NO_PARAMETERS
    for index, parameter in enumerate(function.node.parameters):
        kind = parameter.kind
        if kind == "positional" and index < len(positional):
            value = positional[index]
        elif kind == "*":
            more = given.more_positional
            value = sequence(positional[index:]) if more is None else open_ended(positional[index:], [more])
        elif kind == "**":
            value = _remaining_keywords(keywords, given.more_keywords)
        elif parameter.name in keywords:
            value = keywords.pop(parameter.name)
        else:
            spread = given.find(len(positional) if kind == "positional" else None)
            if parameter.default is None:
                value = spread or RUN_TIME
            else:
                default = run.world.functions.default(function, parameter.default)
                value = default if spread is None else union((default, spread))
                defaulted |= parameter_at(index) if spread is None else NO_PARAMETERS
        values.append(value)
    return tuple(values), defaulted


def _remaining_keywords(keywords: dict[str, Value], more: Value | None) -> Map:
    entries: list[tuple[Value, Value]] = [(Const(name), value) for name, value in keywords.items()]
    return mapping(entries) if more is None else mapping([*entries, (RUN_TIME, more)], exact=False)


def with_declared_types(bound: Bound, declared: Bound) -> Bound:
    """An argument about which nothing is known still has its parameter's annotated type."""
    return tuple([_or_declared(value, symbol) for value, symbol in zip(bound, declared, strict=True)])


def _or_declared(value: Value, declared: Value) -> Value:
    if type(declared) is Param or value == NONE or type(value) in (Seq, Map) or is_informative(value):
        return value
    typed = erase_parameters(declared, object_source(value))
    return union((typed, value)) if type(declared) is Union else typed
