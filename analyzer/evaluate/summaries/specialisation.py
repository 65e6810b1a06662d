"""Decides whether to specialise a call: to evaluate the callee again, with these arguments in place of its parameters.

That is most of a scan's work, so it is done only where the arguments can tell more than the summary does.

    def purge(table): db.execute("DELETE FROM " + table)    # purge("a"): the text is substituted into the summary
    def run(job): job.start()                               # run(Export()): evaluated again, to find `Export.start`
"""

import re
from enum import IntEnum

from analyzer import limits
from analyzer.evaluate.domain.objects import adds_nothing, has_known_contents, is_opaque
from analyzer.evaluate.domain.parameters import ParamSet
from analyzer.evaluate.domain.values import (
    CHOICE,
    NONE,
    RUN_TIME,
    Bound,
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
from analyzer.evaluate.summaries.caller import Caller
from analyzer.evaluate.summaries.summary import Summary

_PHRASE = re.compile(r"\S[\s(]+\S|://")


class Benefit(IntEnum):
    """What evaluating a call with its arguments may yield, from least to most."""

    NONE = 0
    RESULT = 1
    """The result may become more precise."""
    DETAIL = 2
    """An object is of the class that the function expects, but more is known about the data in it."""
    POSSIBLE_FLOW = 3
    """The arguments reveal a class, a function or text, but nothing points to a flow."""
    FLOW = 4
    """The arguments may name a flow, or hold a library's object."""


def is_worth_running(summary: Summary, benefit: Benefit) -> bool:
    """Whether the benefit justifies the work. This never depends on how other calls of the function turned out.

    The less a call promises, the less it may cost: a long function is not evaluated again just to tell more about the
    objects that it is given or returns.
    """
    if benefit is Benefit.NONE:
        return False
    is_short = summary.outcome.own_steps <= limits.SHORT_FUNCTION_STEPS
    return benefit >= Benefit.POSSIBLE_FLOW or is_short or _may_be_name(summary.value)


def _may_be_name(value: Value) -> bool:
    return _is_text(value) or type(value) in (Param, Class, Handle) or any(map(_may_be_name, _held(value)))


def benefit_of(caller: Caller, summary: Summary, bound: Bound, for_value: bool) -> Benefit:
    demand = summary.demand
    naming = demand.text | summary.name_computed_from
    result_computed_from, result_chosen_by = (
        (summary.result_computed_from, summary.result_chosen_by) if for_value else (0, 0)
    )
    any_object = demand.objects | demand.records | demand.callbacks | demand.functions
    relevant = summary.needed | demand.registered | demand.guards | result_computed_from | result_chosen_by
    best = Benefit.NONE
    for index, value in enumerate(bound):
        parameter = 1 << summary.offset + index
        if not relevant & parameter or type(value) is Unknown or (type(value) is Param and value.fallback is None):
            continue
        declared = summary.parameters[index]
        if demand.registered & parameter and caller.is_at_import:
            return Benefit.FLOW
        if demand.phrases & parameter and _holds_phrase(value):
            return Benefit.FLOW
        if (
            naming & parameter or (demand.names & parameter and not _can_be_substituted(summary, value))
        ) and _says_more(value, declared):
            if demand.names & parameter or type(value) is not Instance:
                return Benefit.FLOW
            best = Benefit.POSSIBLE_FLOW
        if demand.guards & parameter and type(value) is Map and value.exact and _chooses_verb(summary):
            return Benefit.FLOW
        if (demand.guards | result_chosen_by) & parameter and _can_decide_branch(value):
            if demand.guards & parameter:
                return Benefit.FLOW
            best = best or Benefit.RESULT
        if (
            not best
            and result_computed_from & parameter
            and (_says_more(value, declared) or _picks_entry(summary, value))
            and _shapes_result(caller, summary, value, parameter)
        ):
            best = Benefit.POSSIBLE_FLOW if _is_text(value) else Benefit.RESULT
        if any_object & parameter:
            best = max(best, _benefit_of_object(caller, value, declared, summary, parameter))
            if best is Benefit.FLOW:
                break
    forwards_callback = (
        best is Benefit.POSSIBLE_FLOW and demand.callbacks and _passes_callback_with_pending_flows(caller, bound)
    )
    return Benefit.FLOW if forwards_callback else best


def _passes_callback_with_pending_flows(caller: Caller, bound: Bound) -> bool:
    """Whether a function among the arguments has flows to name. Each layer that forwards it must then be evaluated."""
    passed = [each for value in bound for each in (value.items if type(value) is Seq else (value,))]
    callbacks = [inner for each in passed if type(each) is Func and (inner := caller.summary_of(each))]
    if any(each.pending for each in callbacks):
        return True
    has_statement = any(type(each) is Text or " " in (literal(each) or "") for each in passed)
    return has_statement and any((each.demand.text | each.demand.phrases) & each.own for each in callbacks)


def relevant_arguments(summary: Summary, bound: Bound, for_value: bool) -> Bound:
    """The arguments with those that cannot matter made unknown, so that more calls share one run."""
    kept = summary.needed | summary.demand.carried | summary.outcome.tested | (summary.in_result if for_value else 0)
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


def _can_be_substituted(summary: Summary, value: Value) -> bool:
    """Whether a value is text that fits the pending names. What `respell` rejects goes to the library again."""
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


def _chooses_verb(summary: Summary) -> bool:
    """Whether it sends requests with several verbs, as a wrapper does that posts only if it is given a body."""
    return len({each.access.operation for each in summary.pending if each.access.kind == "http"}) > 1


def _can_decide_branch(value: Value) -> bool:
    return type(value) is Const or type(value) is Class or (type(value) is Instance and has_known_contents(value))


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


def _picks_entry(summary: Summary, value: Value) -> bool:
    """Whether a package's class, of which only the name is known, may be the key that picks the result."""
    return type(value) is External and type(summary.value) is Param and summary.value.name == CHOICE


def _element_of(declared: Value) -> Value:
    return declared.items[0] if type(declared) is Seq and declared.items else declared


def _shapes_result(caller: Caller, summary: Summary, value: Value, parameter: ParamSet) -> bool:
    """Whether an argument can make the result more precise. A callback can only by what it returns."""
    if type(value) is not Func or not summary.demand.callbacks & parameter:
        return True
    inner = caller.summary_of(value)
    return inner is not None and (is_useful(caller, inner.value) or inner.value in inner.parameters)


def _held(value: Value) -> tuple[Value, ...]:
    if type(value) is Union or type(value) is Setting:
        return value.options
    if type(value) is Seq:
        return value.items
    if type(value) is Map:
        return tuple([item for _, item in value.entries])
    return (value.fallback,) if type(value) is Param and value.fallback else ()


def is_useful(caller: Caller, value: Value) -> bool:
    """Whether a result could name a resource or lead to one."""
    if type(value) is Instance:
        return caller.is_claimed(value.cls) or (has_known_contents(value) and _has_behaviour(value))
    if type(value) is Const:
        return type(value.value) is str
    return type(value) in (Text, Setting, Handle, Class) or any(is_useful(caller, each) for each in _held(value))


def _has_behaviour(instance: Instance) -> bool:
    return instance.cls.member("__init__") is not None or not any(cls.methods for cls in instance.cls.mro)


def _benefit_of_object(caller: Caller, value: Value, declared: Value, summary: Summary, parameter: ParamSet) -> Benefit:
    demand, kind = summary.demand, type(value)
    if cls := class_behind(value):
        is_model = caller.is_claimed(cls)
        if not (is_model or (demand.objects | demand.callbacks) & parameter) or not _says_more(value, declared):
            return Benefit.NONE
        if is_model or _holds_handle(value):
            return Benefit.FLOW
        is_as_declared = any(class_behind(each) is cls for each in options(declared))
        return (
            Benefit.DETAIL
            if is_as_declared and not (demand.callbacks & parameter or _holds_code(value))
            else Benefit.POSSIBLE_FLOW
        )
    if type(value) is Func:
        inner = caller.summary_of(value) if demand.callbacks & parameter else None
        if demand.functions & parameter or (inner is not None and inner.pending):
            return Benefit.FLOW
        return Benefit.POSSIBLE_FLOW if inner is not None and inner.needed else Benefit.NONE
    if kind is Handle:
        return Benefit.FLOW
    if kind is Member or kind is Partial:
        return Benefit.FLOW if demand.callbacks & parameter else Benefit.NONE
    if kind is ModuleRef or (kind is External and (demand.objects | demand.callbacks) & parameter):
        return Benefit.POSSIBLE_FLOW
    best = Benefit.NONE
    for each in _held(value):
        if type(each) is not Const:
            best = max(best, _benefit_of_object(caller, each, _element_of(declared), summary, parameter))
    return best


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
