"""Decides which flows of a call belong to the caller: those whose names its arguments supplied."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.effects import Anchor, Effect, EffectKey, Site, known_characters, named, parts_of
from analyzer.evaluate.domain.parameters import ParamSet, first_free_position, parameter_at
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.text import spellings
from analyzer.evaluate.domain.values import (
    NONE,
    Bound,
    Class,
    Const,
    Func,
    Handle,
    Instance,
    Map,
    Param,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    deps_of,
    handle,
    mapping,
    options,
    past_limit,
    union,
)
from analyzer.evaluate.summaries.caller import Caller
from analyzer.evaluate.summaries.summary import Outcome, Summary

_PASSED_TOO_FAR = past_limit("CALLS_WITHOUT_NAME", "it is passed down through too many calls")


def is_blank(effect: Effect) -> bool:
    """Whether nothing of the name is known."""
    return not known_characters(effect.access.name) and not has_fallback(effect)


def has_fallback(effect: Effect) -> bool:
    return any(type(part) is Param and part.fallback for part in parts_of(effect.access.name))


def says_more(effect: Effect, before: Effect) -> bool:
    """Whether a caller added to a name. Where the name is a bare parameter, a `?` is also listed at the caller."""
    if type(before.access.name) is Param and before.access.name.exact and is_blank(effect):
        return True
    if effect.access.kind == "http" and type(before.access.name) is Setting and before.deps and not effect.deps:
        # It picked one URL from a setting that holds a table of them, which prints the same either way.
        return len(spellings(effect.access.name, settings=True)) < len(
            spellings(before.access.name, settings=True, fallbacks=True)
        )
    return effect.printed != before.printed or has_fallback(effect) > has_fallback(before)


def passed_on(effect: Effect, site: Site, gained: bool) -> Iterator[Effect]:
    """Turns a callee's flow into its caller's. After too many callers that add nothing, its name is final."""
    # A flow is never listed in an installed package, so it moves to the first line outside.
    gained |= effect.home.module.is_installed and not site.module.is_installed
    calls_without_gain = 0 if gained or not effect.deps else effect.calls_without_gain + 1
    passed = replace(
        effect,
        line=site.line,
        home=site if gained else effect.home,
        calls_without_gain=calls_without_gain,
    )
    name = effect.access.name
    is_named = known_characters(name) > 0
    most = limits.CALLS_WITHOUT_GAIN if is_named and not effect.is_of_columns else limits.CALLS_WITHOUT_NAME
    if calls_without_gain > most:
        settled = erase_parameters(name) if is_named or has_fallback(effect) else _PASSED_TOO_FAR
        return named(replace(passed, closed=True, calls_without_gain=0), settled)
    return iter((passed,))


def propagated(
    caller: Caller, func: Func, summary: Summary, outcome: Outcome, bound: Bound, defaulted: ParamSet
) -> list[tuple[Effect, bool]]:
    """The flows that the function's own summary lacks, each with whether the arguments added to its name."""
    if not outcome.effects:
        return []
    if defaulted not in outcome.propagated:
        outcome.propagated[defaulted] = _propagate(caller, func, summary, outcome, bound, defaulted)
    return outcome.propagated[defaulted]


def _propagate(
    caller: Caller, func: Func, summary: Summary, outcome: Outcome, bound: Bound, defaulted: ParamSet
) -> list[tuple[Effect, bool]]:
    new_effects = [effect for effect in outcome.effects if _is_new(summary, effect)]
    names: dict[tuple[Site, EffectKey, bool], set[str]] = defaultdict(set)
    for effect in new_effects:
        names[effect.home, effect.key, effect.is_uncertain].add(effect.printed)
    without_names: dict[tuple[EffectKey, str], Effect] | None = None
    result = [(each, False) for each in _confirmed(summary, outcome)]
    for effect in new_effects:
        if effect.access.stays:
            result.append((effect, False))
            continue
        waiting = summary.waiting.get(effect.key)
        if waiting is not None:
            naming = deps_of(each.access.name for each in waiting) & ~(defaulted << summary.offset)
            passed = [index for index in range(len(bound)) if naming & summary.parameter(index)]
            gained = bool(passed) and all(says_more(effect, each) for each in waiting)
            named_by_object = bool(passed) and all(
                _is_object(bound[i], i == 0 and func.receiver is not None) for i in passed
            )
        else:
            # The summary lacks this flow: the arguments revealed it. Evaluating without their text tells whether
            # they also supplied its name.
            if without_names is None:
                without_names = {
                    (each.key, each.printed): each for each in _without_names(caller, func, summary, outcome, bound)
                }
            counterpart = without_names.get((effect.key, effect.printed))
            named_by_object = counterpart is not None and not counterpart.deps
            gained = counterpart is None or named_by_object
        if named_by_object and effect.access.stage == "runs" and not effect.access.writes and _passes_query(bound):
            # A read stays on the line that runs the query, even if a caller built it.
            gained = named_by_object = False
        if named_by_object and (effect.deps or not is_blank(effect)):
            held = frozenset() if effect.deps else frozenset(names[effect.home, effect.key, effect.is_uncertain])
            others = [anchor for anchor in effect.anchors if anchor.site != effect.home]
            effect = replace(effect, anchors=(*others, Anchor(effect.home, held))[: limits.ANCHORS])
        result.append((effect, gained))
    return result


def _confirmed(summary: Summary, outcome: Outcome) -> Iterator[Effect]:
    """The flows that the function only guesses by itself, and that these arguments make certain."""
    for effect in outcome.effects if summary.guessed else ():
        if (effect.key, effect.printed) in summary.guessed and not effect.is_guessed_table and not effect.deps:
            yield replace(effect, access=replace(effect.access, stays=True))


def _passes_query(bound: Bound) -> bool:
    return any(type(each) is Handle and each.typed for value in bound for each in options(value))


def _is_new(summary: Summary, effect: Effect) -> bool:
    key = effect.key
    if (key, effect.printed) in summary.known:
        return bool(effect.deps) and key in summary.waiting
    return key in summary.waiting or key not in summary.closed


def _is_object(value: Value, is_receiver: bool) -> bool:
    """Whether an argument names a resource by its type or its construction, and not by text given in the call."""
    if type(value) is Union:
        return all(each == NONE or type(each) is Unknown or _is_object(each, is_receiver) for each in value.options)
    if type(value) is Seq:
        return bool(value.items) and all(_is_object(each, False) for each in value.items)
    if type(value) is Handle:
        return value.typed
    return (type(value) is Instance and not value.cls.is_enum) or (is_receiver and type(value) is Class)


def _without_names(caller: Caller, func: Func, summary: Summary, outcome: Outcome, bound: Bound) -> list[Effect]:
    hole = Param("name", deps=parameter_at(first_free_position(deps_of(bound) | func.deps)))
    first = 1 if func.receiver is not None and type(bound[0]) is Class else 0
    erased = (*bound[:first], *[_with_names_erased(value, hole, classes=True) for value in bound[first:]])
    other = outcome if erased == bound else caller.specialise(func, summary, erased)
    return other.effects if isinstance(other, Outcome) else []


def _with_names_erased(value: Value, hole: Value, classes: bool) -> Value:
    if type(value) is Const:
        return hole if type(value.value) is str else value
    if type(value) in (Text, Setting) or (classes and type(value) is Class):
        return hole
    if type(value) is Instance and value.cls.is_enum:
        return hole
    if type(value) is Union:
        return union([_with_names_erased(each, hole, classes) for each in value.options])
    if type(value) is Seq:
        items = tuple([_with_names_erased(each, hole, classes) for each in value.items])
        return replace(value, items=items, deps=deps_of(items))
    if type(value) is Map:
        return mapping([(key, _with_names_erased(item, hole, classes)) for key, item in value.entries], value.exact)
    if type(value) is Handle and not value.typed:
        return handle(
            value.kind, {name: _with_names_erased(held, hole, False) for name, held in value.fields}, value.deps
        )
    return value
