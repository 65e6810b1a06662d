"""Collects every flow once all functions have run.

A flow that no caller named is tried on each object that the code constructs (a trial), then with the parameters'
defaults, and is else listed in place, with `*` or `?`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain

from msgspec.structs import astuple, replace

from analyzer import limits
from analyzer.evaluate.domain.definitions import Function, ModuleInfo, symbol_at
from analyzer.evaluate.domain.effects import Effect, EffectKey, Site, known_characters, named, parts_of
from analyzer.evaluate.domain.parameters import FIRST_PARAMETER, parameter_at
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
    Bound,
    Const,
    Func,
    Instance,
    Param,
    Unknown,
    Value,
    class_behind,
    past_limit,
)
from analyzer.evaluate.python.frame import Run
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.evaluate.results import client_calls, named_objects
from analyzer.evaluate.summaries import propagation, specialisation
from analyzer.evaluate.summaries.specialisation import Benefit
from analyzer.evaluate.summaries.summary import Outcome, Summary
from analyzer.flows.endpoints import SPELLED_OUT
from analyzer.syntax import nodes

_PATH_WORD = re.compile(r"(?<!:/)/[A-Za-z]|^[a-z][\w-]*/")
_REST_OF_PATH = re.compile("url|uri|path|endpoint|route|resource|action|suffix")
_BY_NAME = ("guess", Const("the object's type is unknown, but only one scanned method has this name"))
_BY_CLIENT = ("guess", Const("the object's type is unknown, but only one imported client has this method"))
_BY_VARIABLE = ("guess", Const("the object that the variable is named after"))
_ANY_OBJECT = ("may", Const("depends on which object of the class it is called on"))


@dataclass(slots=True)
class FinalEffects:
    effects: list[tuple[Site, Effect]] = field(default_factory=list)
    """Each with the line of this repository's code that led to it."""
    trials: list[Effect] = field(default_factory=list)
    """What methods would do on each object of their class. They count only where all objects agree."""
    unexplained: list[tuple[Site, Effect]] = field(default_factory=list)
    """The trials of methods that a call on an unknown object may reach."""
    uncalled: list[tuple[Function, Effect]] = field(default_factory=list)
    spelled_out: list[Effect] = field(default_factory=list)
    """The requests of each function that writes out a path, and leaves its host or its ids to its callers."""


def finalise(world: Interpreter) -> FinalEffects:
    found = FinalEffects()
    retried = _retry_type_only_calls(world, found)
    own = [function for module in world.evaluation_order for function in module.functions]
    with_unresolved_calls = _guess_unresolved_calls(world, own, found)
    for site, effect in client_calls.guessed(world, own):
        found.effects += [(site, _marked(v, _BY_CLIENT)) for v in _final(effect) if known_characters(v.access.name)]
    for function in own:
        summary = world.summaries.roots.get(function)
        if summary is None:
            continue
        _keep(found, function.module, summary.settled, retried)
        found.spelled_out += _spelled_out(summary)
        if summary.needed:
            with world.guard(function.module, function.node.line):
                _without_callers(world, function, summary, found, function in with_unresolved_calls)
    # A trial may have found the callers of a function that looked uncalled.
    found.uncalled = [(f, each) for f, each in found.uncalled if not _is_called(world, f)]
    scanned = set(world.modules())
    for function, effects in list(world.summaries.uncalled_closures.items()):
        if function not in world.call_log.called and function.module in scanned:
            _keep(found, function.module, effects, retried)
    for run in world.outer_runs:
        if run.module in scanned:
            _keep(found, run.module, list(run.effects), retried)
    # Only now, since a guess must not count as a method's caller.
    for site, effect in named_objects.guessed(world, own):
        found.effects += [(site, _marked(v, _BY_VARIABLE)) for v in _final(effect) if known_characters(v.access.name)]
    found.effects += _not_found_elsewhere(world, found)
    found.effects = [(site, each) for site, each in found.effects if not world.call_log.is_listed_at_closure_call(each)]
    return found


def _spelled_out(summary: Summary) -> Iterator[Effect]:
    for effect in summary.pending:
        if effect.access.kind == "http" and effect.home.line == effect.line and _PATH_WORD.search(effect.printed):
            last = parts_of(effect.access.name)[-1]
            if not (type(last) is Param and _REST_OF_PATH.search(last.name)):
                yield from (_marked(each, ("guess", Const(SPELLED_OUT))) for each in _final(effect))


def _not_found_elsewhere(world: Interpreter, found: FinalEffects) -> list[tuple[Site, Effect]]:
    """The flows that only a trial found. A line with many names is a generic base class's, and is left out."""
    known = {(each.origin, each.access.writes, each.printed) for _, each in found.effects}
    missing: dict[Site, dict[str, Effect]] = defaultdict(dict)
    columns = []
    for site, each in found.unexplained:
        if (each.origin, each.access.writes, each.printed) in known:
            continue
        if each.is_of_columns:
            columns.append((site, each))
        else:
            missing[site].setdefault(each.printed, each)
    for site in [site for site, names in missing.items() if len(names) > limits.UNEXPLAINED_NAMES]:
        world.limit_log.note("UNEXPLAINED_NAMES", site)
    candidates = [*((site, each) for site, few in missing.items() for each in few.values()), *columns]
    return [(site, each) for site, each in candidates if len(missing.get(site, ())) <= limits.UNEXPLAINED_NAMES]


def _keep(found: FinalEffects, module: ModuleInfo, effects: list[Effect], retried: set[tuple[Site, Site]]) -> None:
    for effect in effects:
        site = Site(module, effect.line)
        if (site, effect.origin) not in retried or (known_characters(effect.access.name) and "*" not in effect.printed):
            found.effects += [(site, each) for each in _final(effect)]


def _final(effect: Effect) -> Iterator[Effect]:
    return named(effect, erase_parameters(effect.access.name)) if effect.deps else iter((effect,))


def _trial(run: Run, func: Func, summary: Summary, bound: Bound) -> list[tuple[Effect, bool]]:
    bound = specialisation.relevant_arguments(summary, bound, for_value=False)
    outcome = run.world.summaries.specialise(run, func, summary, bound)
    if not isinstance(outcome, Outcome):
        return []
    propagated = propagation.propagated(run, func, summary, outcome, bound, 0)
    return [
        (each, gained)
        for effect, gained in propagated
        if known_characters(effect.access.name)
        for each in _final(effect)
    ]


def _trials(
    world: Interpreter, func: Func, summary: Summary, bound: Bound, index: int, least: Benefit
) -> list[list[tuple[Effect, bool]]]:
    """Tries each object that an argument may be."""
    results: list[list[tuple[Effect, bool]]] = []
    run = world.scratch(func.function.module)
    for count, candidate in enumerate(world.constructions.candidates(bound[index])):
        is_too_many = count >= limits.TRIED_OBJECTS
        if is_too_many or run.has_taken(limits.STEPS_PER_TRIED_METHOD):
            if any(results):
                limit = "TRIED_OBJECTS" if is_too_many else "STEPS_PER_TRIED_METHOD"
                world.note_limit(limit, func.function.module, func.function.node.line)
            break
        cls = class_behind(candidate) if func.receiver is not None and not index else None
        if cls and func.function.is_hidden_in(cls):
            continue
        tried = (*bound[:index], candidate, *bound[index + 1 :])
        if specialisation.benefit_of(run, summary, tried, for_value=False) >= least:
            results.append(_trial(run, func, summary, tried))
    return results


def _retry_type_only_calls(world: Interpreter, found: FinalEffects) -> set[tuple[Site, Site]]:
    retried = set()
    scanned = set(world.modules())
    called = {function.id for function in world.call_log.called} - world.graph.entries.keys()
    for site, func, bound, index in world.call_log.type_only_calls():
        summary = world.summaries.of(world.scratch(site.module), func) if site.module in scanned else None
        if summary is None:
            continue
        with world.guard(site.module, site.line):
            tried = _with_disagreements_marked(_trials(world, func, summary, bound, index, Benefit.FLOW))
            told = _told_by_type(world, func, summary, bound) if tried and not bound[index].deps else set()
            for effect, gained in tried:
                # The objects disagree, and this function's callers pass one, so the flow is listed at those callers.
                if _ANY_OBJECT in effect.access.details and bound[index].deps and symbol_at(*astuple(site)) in called:
                    continue
                if not effect.is_of_columns:
                    retried.add((site, effect.origin))
                if (effect.origin, effect.access.writes, effect.printed) not in told:
                    found.effects.append((site, replace(effect, home=site) if gained else effect))
    return retried


def _told_by_type(world: Interpreter, func: Func, summary: Summary, bound: Bound) -> set[tuple[Site, bool, str]]:
    """The writes that a call names in full as it stands.

    Another object could only change their operation: saving a new row inserts it, where a loaded one is updated.
    """
    run = world.scratch(func.function.module)
    if specialisation.benefit_of(run, summary, bound, for_value=False) < Benefit.FLOW:
        return set()
    effects = (each for each, _ in _trial(run, func, summary, bound) if each.access.writes and not each.is_uncertain)
    return {(each.origin, True, each.printed) for each in effects if "*" not in each.printed}


def _with_disagreements_marked(results: list[list[tuple[Effect, bool]]]) -> list[tuple[Effect, bool]]:
    """All the flows of several trials; where the trials disagree, each only may happen."""
    names = {frozenset((each.key, each.printed) for each, _ in result) for result in results if result}
    flows = [pair for result in results for pair in result]
    if len(names) <= 1:
        return flows
    agreed = frozenset.intersection(*names)
    return [
        (each if (each.key, each.printed) in agreed else _marked(each, _ANY_OBJECT), gained) for each, gained in flows
    ]


def _marked(effect: Effect, detail: tuple[str, Value]) -> Effect:
    return replace(effect, access=replace(effect.access, details=(*effect.access.details, detail)))


def _is_called(world: Interpreter, function: Function) -> bool:
    """Whether the calls that were followed are, as far as can be told, all that there are."""
    return (
        function in world.call_log.called
        and all(each.is_called_as_written for each in world.graph.entries.get(function.id, ()))
        and not world.unresolved_calls.has_escaped(function)
    )


def _guess_unresolved_calls(world: Interpreter, own: list[Function], found: FinalEffects) -> set[Function]:
    """Follows `x.purge_table("a")` on an unknown `x` if only one method has that name, and it has several words.

    Returns every method that an unresolved call fits.
    """
    namesakes = Counter(function.name for function in own if function.owner)
    callers = world.graph.callers()
    reached = set()
    for function in own:
        summary = world.summaries.roots.get(function)
        if summary is None or not (summary.pending or summary.demand.phrases) or function.owner is None:
            continue
        for site, given in world.unresolved_calls.calls_like(function, callers.get(function.id, ())):
            reached.add(function)
            if namesakes[function.name] == 1 and "_" in function.name.strip("_") and site.module.tree is world.tree:
                run = world.scratch(site.module)
                run.line = site.line
                with world.guard(site.module, site.line):
                    run.call(run.attribute(Instance(function.owner), function.name), given)
                guessed = [each for effect in run.effects if effect.home == site for each in _final(effect)]
                found.effects += [(site, _marked(v, _BY_NAME)) for v in guessed if known_characters(v.access.name)]
    return reached


def _without_callers(
    world: Interpreter, function: Function, summary: Summary, found: FinalEffects, has_unresolved_calls: bool
) -> None:
    is_called = _is_called(world, function)
    named_keys: set[EffectKey] = set()
    for effect in _named_by_objects(world, function, summary, is_called):
        named_keys.add(effect.key)
        if is_called:
            found.trials.append(effect)
            found.unexplained += (
                [(Site(function.module, effect.line), _marked(effect, _ANY_OBJECT))] if has_unresolved_calls else []
            )
        else:
            found.effects.append((Site(function.module, effect.line), effect))
    if is_called:
        return
    waiting = [effect for effect in summary.pending if effect.key not in named_keys]
    by_default = _with_defaults(world, function, summary) if waiting or _has_default_object(function, summary) else []
    named_keys = {effect.key for effect in by_default}
    rest = [each for effect in waiting if effect.key not in named_keys for each in _unnamed(world, function, effect)]
    found.uncalled += [(function, effect) for effect in by_default + rest]


def _unnamed(world: Interpreter, function: Function, effect: Effect) -> Iterator[Effect]:
    """A flow that no caller named. If a limit skipped a call whose arguments might have, its reason says so."""
    limit = world.limit_log.limit_that_skipped(function)
    if not limit or not propagation.is_blank(effect) or effect.deps == FIRST_PARAMETER:
        return _final(effect)
    # The log already has the place of that call, so this unknown is not marked with the limit.
    return named(effect, Unknown(past_limit(limit, "a call that may name it was not followed").reason))


def _named_by_objects(world: Interpreter, function: Function, summary: Summary, only_self: bool) -> list[Effect]:
    wanted = summary.demand.text | summary.demand.names | summary.demand.objects | summary.demand.callbacks
    func = Func(function, (), summary.parameters[0] if function.binding != "function" and summary.parameters else None)
    indices = [index for index in range(1 if only_self else len(summary.parameters)) if wanted & parameter_at(index)]
    tried = [
        _trials(world, func, summary, summary.parameters, i, Benefit.FLOW if i or not func.receiver else Benefit.DETAIL)
        for i in indices
    ]
    is_certain = only_self or (indices == [0] and _runs_for_each_subclass(world, function))
    found = [
        pair for results in tried for pair in (chain(*results) if is_certain else _with_disagreements_marked(results))
    ]
    return [effect for effect, gained in found if gained or _stays_in_callee(function, effect)]


def _stays_in_callee(function: Function, effect: Effect) -> bool:
    """A read stays on the line that runs its query, and a request in the callback that spells out its URL."""
    if effect.access.kind == "http":
        return effect.home != Site(function.module, effect.line)
    return effect.access.stage == "runs" and not effect.access.writes


def _runs_for_each_subclass(world: Interpreter, method: Function) -> bool:
    """Whether the classes built on a method's class are started from outside, as routed views are, and each runs it."""
    heirs = world.hierarchy.descendants(method.owner) if method.owner else ()
    started = {each for each in heirs if each.id in world.graph.entries}
    return bool(started) and (
        world.unresolved_calls.has_escaped(method)
        or all(method.name not in each.members and (each.subclasses or each in started) for each in heirs)
    )


def _has_default_object(function: Function, summary: Summary) -> bool:
    """Whether it calls methods on a parameter that has a default, as `def job(store=redis_client)` may."""
    defaults = enumerate(each.default for each in function.node.parameters)
    given = (index for index, default in defaults if default and type(default) is not nodes.Literal)
    return any(summary.demand.objects & parameter_at(index) for index in given)


def _with_defaults(world: Interpreter, function: Function, summary: Summary) -> list[Effect]:
    run = world.scratch(function.module)
    defaults = [world.functions.default(function, v.default) if v.default else NONE for v in function.node.parameters]
    bound = tuple(
        symbol if default == NONE else default for default, symbol in zip(defaults, summary.parameters, strict=True)
    )
    if bound == summary.parameters:
        return []
    return [effect for effect, _ in _trial(run, Func(function), summary, bound)]
