"""Calls a scanned function: by its summary where the arguments add nothing, else by evaluating it again with them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer.evaluate import annotations as types
from analyzer.evaluate import binding, lifting
from analyzer.evaluate.binding import Bound
from analyzer.evaluate.effects import Effect
from analyzer.evaluate.rebase import Rebase
from analyzer.evaluate.summary import Summary
from analyzer.evaluate.text import as_hole
from analyzer.evaluate.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    ModuleRef,
    Param,
    Partial,
    Seq,
    Setting,
    Union,
    Unknown,
    Value,
    derived,
)

if TYPE_CHECKING:
    from analyzer.evaluate.frame import Run

_TOO_DEEP = Unknown("the calls that pass it along are recursive, or nested too deeply to follow")


def call_function(run: Run, func: Func, given: Arguments, for_value: bool = True) -> Value:
    world, function = run.world, func.function
    run.stored = None
    decorating = function in world.decorating
    if decorating and not any(type(value) in (Handle, Instance) for value in given.values()):
        # A wrapper passing its own arguments on says nothing about them.
        return RUN_TIME
    summary = world.summaries.of(run, func)
    if summary is None:
        returns = function.node.returns
        return (returns and types.typed(world, function.module, returns, 0)) or RUN_TIME
    if not summary.needed | (summary.shaping if for_value else 0):
        return summary.value
    if not decorating and (function.nested or run.symbol != function.id):
        world.called.add(function)
    bound, defaulted = binding.bind(run, function, func.receiver, given)
    if summary.needed and not run.specialised:
        world.note_imprecise(run, func, summary, bound)
    if _is_worth_running(run, summary, bound, for_value):
        outcome = world.summaries.specialise(run, func, summary, bound)
        if outcome is not None:
            for effect, moves in lifting.lifted(run, func, summary, outcome, bound, defaulted):
                run.effects[replace(effect, line=run.line, home=run.site if moves else effect.home)] = None
            run.needs.include(outcome.needs)
            run.tested |= outcome.tested if summary.shaping else 0
            run.stored = {name: outcome.fields[name] for name in summary.varying if name in outcome.fields} or None
            return outcome.value
        bound = tuple(value if _is_opaque(value) else derived(_TOO_DEEP, value) for value in bound)
    return _apply_summary(run, summary, bound, for_value)


def _apply_summary(run: Run, summary: Summary, bound: Bound, for_value: bool) -> Value:
    rebase = Rebase(bound, summary.offset)
    if summary.needed:
        for index, value in enumerate(bound):
            if value.deps:
                run.needs.inherit(summary.needs, 1 << (summary.offset + index), value.deps)
        for effect in summary.pending:
            run.record(_passed_on(run, effect), _renamed(rebase, summary, effect.access.name, bound))
    if not for_value:
        return NONE
    if summary.varying:
        run.stored = {name: rebase(summary.fields[name]) for name in summary.varying}
    if summary.value in summary.parameters and type(summary.value) is Param:
        return bound[summary.parameters.index(summary.value)]
    return rebase(summary.value)


def _passed_on(run: Run, effect: Effect) -> Effect:
    return replace(effect, line=run.line, home=run.site if lifting.is_blank(effect) else effect.home)


def _renamed(rebase: Rebase, summary: Summary, name: Value, bound: Bound) -> Value:
    if name in summary.parameters:
        return as_hole(bound[summary.parameters.index(name)])
    return rebase(name)


def _is_worth_running(run: Run, summary: Summary, bound: Bound, for_value: bool) -> bool:
    needs = summary.needs
    any_value = needs.text | (summary.computing if for_value else 0)
    choosing = summary.choosing if for_value else 0
    bit = 1 << summary.offset
    for value, declared in zip(bound, summary.parameters, strict=True):
        if any_value & bit:
            if _says_more(value, declared):
                return True
        elif choosing & bit and (type(value) in (Const, Class) or (type(value) is Instance and value.arguments)):
            return True
        if needs.any & bit and _has_needed_object(run, value, declared, summary, bit):
            return True
        bit <<= 1
    return False


def _is_opaque(value: Value) -> bool:
    if type(value) is Param:
        return value.fallback is None
    return type(value) is Unknown or type(value) is Member or type(value) is External


def _says_more(value: Value, declared: Value) -> bool:
    if type(value) is Instance:
        is_declared = type(declared) is Instance and declared.cls is value.cls
        return value.arguments is not None or bool(value.fields) or not is_declared
    if type(value) is Class and type(declared) is Class:
        return declared.info is not value.info or not value.deps
    if type(value) is Union:
        return any(_says_more(each, declared) for each in value.options)
    if type(value) is Seq and not value.exact:
        inner = declared.items[0] if type(declared) is Seq and declared.items else declared
        return any(_says_more(each, inner) for each in value.items)
    if type(value) is Map and not value.exact:
        return any(not _is_opaque(key) or not _is_opaque(item) for key, item in value.entries)
    return not _is_opaque(value) or (type(value) is Member and type(value.receiver) is Handle)


def _has_needed_object(run: Run, value: Value, declared: Value, summary: Summary, bit: int) -> bool:
    needs, kind = summary.needs, type(value)
    if type(value) is Instance or type(value) is Class:
        cls = value.cls if type(value) is Instance else value.info
        wanted = (needs.objects | needs.callbacks) & bit or (needs.records & bit and run.world.claimants(cls))
        return bool(wanted) and _says_more(value, declared)
    if kind is Handle or kind is ModuleRef:
        return True
    if type(value) is Func:
        if needs.functions & bit:
            return True
        inner = run.world.summaries.of(run, value) if needs.callbacks & bit else None
        return inner is not None and bool(inner.needed)
    if kind is Member or kind is Partial or kind is External:
        return bool(needs.callbacks & bit) or (kind is External and bool(needs.objects & bit))
    if type(value) is Union or type(value) is Setting:
        held = value.options
    elif type(value) is Seq:
        held = value.items
    elif type(value) is Map:
        held = tuple(item for _, item in value.entries)
    else:
        held = (value.fallback,) if type(value) is Param and value.fallback else ()
    inner_declared = declared.items[0] if type(declared) is Seq and declared.items else declared
    return any(_has_needed_object(run, each, inner_declared, summary, bit) for each in held)
