"""Whether a call's arguments can tell anything that the callee's summary does not. This is where the time goes."""

from __future__ import annotations

import re
from enum import IntEnum
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.objects import adds_nothing, is_opaque, is_telling
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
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
    class_behind,
    literal,
    options,
)
from analyzer.evaluate.python.binding import Bound
from analyzer.evaluate.summaries.summary import Summary

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


_PHRASE = re.compile(r"\S[\s(]+\S|://")


class Benefit(IntEnum):
    NONE = 0
    RESULT = 1
    """They may make the result more precise."""
    DETAIL = 2
    """An object is of the class that the function expects, but more is known about the data in it."""
    CHANCE = 3
    """The arguments reveal a class, a function or text, but nothing points to a flow."""
    FLOW = 4


def is_worth_running(summary: Summary, benefit: Benefit) -> bool:
    """Depends on this call alone, never on how other calls of the function turned out.

    The less a call promises, the less it may cost: a long function is not evaluated again just to tell more about the
    objects that it is given or returns.
    """
    if benefit is Benefit.NONE:
        return False
    is_short = summary.outcome.own_steps <= limits.SHORT_FUNCTION_STEPS
    return benefit >= Benefit.CHANCE or is_short or _may_be_name(summary.value)


def _may_be_name(value: Value) -> bool:
    return _is_text(value) or type(value) in (Param, Class, Handle) or any(map(_may_be_name, _held(value)))


def benefit_of(run: Run, summary: Summary, bound: Bound, for_value: bool) -> Benefit:
    demand = summary.demand
    naming = demand.text | summary.deriving
    computing, choosing = (summary.computing, summary.choosing) if for_value else (0, 0)
    any_object = demand.objects | demand.records | demand.callbacks | demand.functions
    relevant = summary.needed | demand.guards | computing | choosing
    best = Benefit.NONE
    for index, (value, declared) in enumerate(zip(bound, summary.parameters, strict=True), summary.offset):
        bit = 1 << index
        if not relevant & bit or type(value) is Unknown or (type(value) is Param and value.fallback is None):
            continue
        if demand.phrases & bit and _holds_phrase(value):
            return Benefit.FLOW
        if (naming & bit or (demand.names & bit and not _fits_as_it_is(summary, value))) and _says_more(
            value, declared
        ):
            if demand.names & bit or type(value) is not Instance:
                return Benefit.FLOW
            best = Benefit.CHANCE
        if (demand.guards | choosing) & bit and _decides(value):
            if demand.guards & bit:
                return Benefit.FLOW
            best = best or Benefit.RESULT
        if not best and computing & bit and _says_more(value, declared) and _shapes_result(run, summary, value, bit):
            best = Benefit.CHANCE if _is_text(value) else Benefit.RESULT
        if any_object & bit:
            best = max(best, _benefit_of_object(run, value, declared, summary, bit))
            if best is Benefit.FLOW:
                break
    is_plumbing = best is Benefit.CHANCE and demand.callbacks and _passes_waiting_function(run, bound)
    return Benefit.FLOW if is_plumbing else best


def _passes_waiting_function(run: Run, bound: Bound) -> bool:
    """Plumbing hands a callback through many layers, none of which may be skipped if it has flows to name."""
    passed = [each for value in bound for each in (value.items if type(value) is Seq else (value,))]
    callbacks = [inner for each in passed if type(each) is Func and (inner := run.world.summaries.of(run, each))]
    if any(each.pending for each in callbacks):
        return True
    has_statement = any(type(each) is Text or " " in (literal(each) or "") for each in passed)
    return has_statement and any((each.demand.text | each.demand.phrases) >> each.offset for each in callbacks)


def essentials(summary: Summary, bound: Bound, for_value: bool) -> Bound:
    """The arguments without what cannot matter, so that more calls share one run."""
    kept = summary.needed | summary.demand.carried | summary.outcome.tested | (summary.shaping if for_value else 0)
    kept >>= summary.offset
    return tuple(
        [
            value if kept >> index & 1 else Instance(value.cls) if type(value) is Instance and not index else RUN_TIME
            for index, value in enumerate(bound)
        ]
    )


def _is_text(value: Value) -> bool:
    if type(value) is Union:
        return all(_is_text(each) or is_opaque(each) for each in value.options)
    return type(value) is Text or type(value) is Setting or (type(value) is Const and type(value.value) is str)


def _fits_as_it_is(summary: Summary, value: Value) -> bool:
    """Whether text can be put into the waiting names. A library has to see what it would not take for a name."""
    if type(value) is Const and type(value.value) is str:
        respells = {effect.access.respell for effect in summary.pending if type(effect.access.name) is Param}
        return all(respell(value.value)[0] for respell in respells if respell)
    return _is_text(value)


def _holds_phrase(value: Value) -> bool:
    if type(value) is Const:
        return type(value.value) is str and _PHRASE.search(value.value) is not None
    if type(value) is Text:
        return any(_PHRASE.search(part) if isinstance(part, str) else _holds_phrase(part) for part in value.parts)
    if type(value) is Instance and value.arguments is not None:
        return any(type(each) is not Instance and _holds_phrase(each) for each in value.arguments.values())
    return (type(value) is Handle and not value.typed) or any(map(_holds_phrase, _held(value)))


def _decides(value: Value) -> bool:
    return type(value) is Const or type(value) is Class or (type(value) is Instance and is_telling(value))


def _says_more(value: Value, declared: Value) -> bool:
    if type(value) is Instance:
        if type(declared) is not Instance or declared.cls is not value.cls or value.fields:
            return True
        return value.arguments is not None and (bool(value.cls.subclasses) or not adds_nothing(value))
    if type(value) is Class and type(declared) is Class:
        return declared.info is not value.info or not value.deps
    if type(value) is Union:
        return any(_says_more(each, declared) for each in value.options if each != NONE)
    if type(value) is Seq and not value.exact:
        return any(_says_more(each, _element_of(declared)) for each in value.items)
    if type(value) is Map and not value.exact:
        return any(not is_opaque(key) or not is_opaque(item) for key, item in value.entries)
    return not is_opaque(value) or (type(value) is Member and type(value.receiver) is Handle)


def _element_of(declared: Value) -> Value:
    return declared.items[0] if type(declared) is Seq and declared.items else declared


def _shapes_result(run: Run, summary: Summary, value: Value, bit: int) -> bool:
    """A callback shapes the result only by what it returns."""
    if type(value) is not Func or not summary.demand.callbacks & bit:
        return True
    inner = run.world.summaries.of(run, value)
    return inner is not None and (is_useful(run, inner.value) or inner.value in inner.parameters)


def _held(value: Value) -> tuple[Value, ...]:
    if type(value) is Union or type(value) is Setting:
        return value.options
    if type(value) is Seq:
        return value.items
    if type(value) is Map:
        return tuple([item for _, item in value.entries])
    return (value.fallback,) if type(value) is Param and value.fallback else ()


def is_useful(run: Run, value: Value) -> bool:
    """Whether a result could name a resource or lead to one."""
    if type(value) is Instance:
        return bool(run.world.claimants(value.cls)) or (is_telling(value) and _has_behaviour(value))
    if type(value) is Const:
        return type(value.value) is str
    return type(value) in (Text, Setting, Handle, Class) or any(is_useful(run, each) for each in _held(value))


def _has_behaviour(instance: Instance) -> bool:
    return instance.cls.member("__init__") is not None or not any(cls.methods for cls in instance.cls.mro)


def _benefit_of_object(run: Run, value: Value, declared: Value, summary: Summary, bit: int) -> Benefit:
    demand, kind = summary.demand, type(value)
    if cls := class_behind(value):
        is_model = bool(run.world.claimants(cls))
        if not (is_model or (demand.objects | demand.callbacks) & bit) or not _says_more(value, declared):
            return Benefit.NONE
        if is_model or _holds_handle(value):
            return Benefit.FLOW
        is_as_declared = any(class_behind(each) is cls for each in options(declared))
        return (
            Benefit.DETAIL if is_as_declared and not (demand.callbacks & bit or _holds_code(value)) else Benefit.CHANCE
        )
    if type(value) is Func:
        inner = run.world.summaries.of(run, value) if demand.callbacks & bit else None
        if demand.functions & bit or (inner is not None and inner.pending):
            return Benefit.FLOW
        return Benefit.CHANCE if inner is not None and inner.needed else Benefit.NONE
    if kind is Handle:
        return Benefit.FLOW
    if kind is Member or kind is Partial:
        return Benefit.FLOW if demand.callbacks & bit else Benefit.NONE
    if kind is ModuleRef or (kind is External and (demand.objects | demand.callbacks) & bit):
        return Benefit.CHANCE
    held = _held(value)
    found = (_benefit_of_object(run, each, _element_of(declared), summary, bit) for each in held)
    return max(found, default=Benefit.NONE)


def _holds_code(value: Value) -> bool:
    """Whether an object was given a function, a class, or a constructed object that is more than a record."""
    if type(value) is not Instance:
        return True
    given = [*(value.arguments.values() if value.arguments else ()), *(each for _, each in value.fields)]
    return any(_is_code(each) for held in given for each in (held, *_held(held)))


def _is_code(value: Value) -> bool:
    if type(value) is not Instance:
        return type(value) in (Func, Class, Partial, ModuleRef)
    if value.arguments is None or value.cls.is_enum:
        return False
    is_record = value.cls.member("__init__") is None and any(cls.annotations for cls in value.cls.mro)
    return not is_record or _holds_code(value)


def _holds_handle(value: Value) -> bool:
    if type(value) is not Instance:
        return type(value) is Handle
    given = value.arguments.values() if value.arguments else []
    return any(map(_holds_handle, [*given, *(each for _, each in value.fields)]))
