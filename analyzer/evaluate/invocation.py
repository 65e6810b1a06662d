"""Calls a scanned function: by its summary where the arguments add nothing, else by evaluating it again with them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer.evaluate import annotations as types
from analyzer.evaluate import binding, lifting
from analyzer.evaluate.binding import Bound
from analyzer.evaluate.effects import Effect, knowledge, named
from analyzer.evaluate.objects import adds_nothing, is_opaque, is_telling
from analyzer.evaluate.rebase import Rebase, held_objects
from analyzer.evaluate.summary import Summary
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
    Text,
    Union,
    Unknown,
    Value,
    deps_of,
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
    if is_worth_running(run, summary, bound, for_value):
        bound = essentials(summary, bound, for_value)
        outcome = world.summaries.specialise(run, func, summary, bound)
        if outcome is not None:
            for effect, gained in lifting.lifted(run, func, summary, outcome, bound, defaulted):
                run.effects.update(dict.fromkeys(lifting.passed_on(effect, run.site, gained)))
            run.needs.include(outcome.needs)
            run.needs.carried |= outcome.tested
            run.tested |= outcome.tested if summary.choosing | summary.needs.guards else 0
            run.stored = {name: outcome.fields[name] for name in summary.varying if name in outcome.fields} or None
            return outcome.value
        bound = tuple(value if is_opaque(value) else derived(_TOO_DEEP, value) for value in bound)
    return _apply_summary(run, summary, bound, defaulted, for_value)


def essentials(summary: Summary, bound: Bound, for_value: bool) -> Bound:
    """The arguments without what cannot matter, so that more calls share one run."""
    kept = (summary.needed | summary.needs.carried | (summary.shaping if for_value else 0)) >> summary.offset
    return tuple(
        [
            value if kept >> index & 1 else Instance(value.cls) if type(value) is Instance and not index else RUN_TIME
            for index, value in enumerate(bound)
        ]
    )


def _apply_summary(run: Run, summary: Summary, bound: Bound, defaulted: int, for_value: bool) -> Value:
    rebase = Rebase(summary.parameters, binding.with_declared_types(bound, summary.parameters), summary.offset)
    deciding = summary.needs.guards | (summary.choosing if for_value else 0)
    for index, value in enumerate(bound) if summary.needed | deciding else ():
        if value.deps and _is_traceable(run, value):
            bit = 1 << (summary.offset + index)
            run.needs.inherit(summary.needs, bit, value.deps, held_objects(value))
            run.tested |= value.deps if deciding & bit else 0
    for effect in summary.pending:
        _pass_on(run, effect, rebase, by_default=not effect.deps >> summary.offset & ~defaulted)
    if not for_value:
        return NONE
    if summary.varying:
        run.stored = {name: rebase(summary.fields[name]) for name in summary.varying}
    return rebase(summary.value)


def _is_traceable(run: Run, value: Value) -> bool:
    """Asking callers how every typed object was built would reach the whole program; its constructions are tried instead."""
    return type(value) is not Instance or value.arguments is not None or value is run.scope.get(run.receiver)


def _pass_on(run: Run, effect: Effect, rebase: Rebase, by_default: bool) -> None:
    access = effect.access
    details = tuple((key, rebase(value)) for key, value in access.details)
    passed = replace(effect, access=replace(access, details=details))
    run.needs.carried |= deps_of(value for _, value in details)
    had_fallback = not knowledge(access.name) and not lifting.is_blank(effect)
    for each in named(passed, rebase(access.name)):
        gained = each.printed != effect.printed and not by_default and not had_fallback
        run.effects.update(dict.fromkeys(lifting.passed_on(each, run.site, gained)))


def is_worth_running(run: Run, summary: Summary, bound: Bound, for_value: bool) -> bool:
    needs = summary.needs
    any_value = needs.text | summary.deriving | (summary.computing if for_value else 0)
    deciding = needs.guards | (summary.choosing if for_value else 0)
    any_object = needs.objects | needs.records | needs.callbacks | needs.functions
    bit = 1 << summary.offset
    for value, declared in zip(bound, summary.parameters, strict=True):
        if (any_value & bit or (needs.names & bit and not _is_text(value))) and _says_more(value, declared):
            return True
        if deciding & bit and (type(value) in (Const, Class) or (type(value) is Instance and is_telling(value))):
            return True
        if any_object & bit and _has_needed_object(run, value, declared, summary, bit):
            return True
        bit <<= 1
    return False


def _is_text(value: Value) -> bool:
    if type(value) is Union:
        return all(_is_text(each) or is_opaque(each) for each in value.options)
    return type(value) is Text or type(value) is Setting or (type(value) is Const and type(value.value) is str)


def _says_more(value: Value, declared: Value) -> bool:
    if type(value) is Instance:
        if type(declared) is not Instance or declared.cls is not value.cls:
            return True
        return bool(value.fields) or (
            value.arguments is not None and (bool(value.cls.subclasses) or not adds_nothing(value))
        )
    if type(value) is Class and type(declared) is Class:
        return declared.info is not value.info or not value.deps
    if type(value) is Union:
        return any(_says_more(each, declared) for each in value.options)
    if type(value) is Seq and not value.exact:
        inner = declared.items[0] if type(declared) is Seq and declared.items else declared
        return any(_says_more(each, inner) for each in value.items)
    if type(value) is Map and not value.exact:
        return any(not is_opaque(key) or not is_opaque(item) for key, item in value.entries)
    return not is_opaque(value) or (type(value) is Member and type(value.receiver) is Handle)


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
