"""Calls a scanned function: by its summary where the arguments add nothing, else by evaluating it again with them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer.evaluate.domain import columns
from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.effects import Effect, Site, known_characters, named
from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet
from analyzer.evaluate.domain.substitution import Substitution, erase_parameters, held_objects
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Bound,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Seq,
    Union,
    Value,
    deps_of,
    sequence,
)
from analyzer.evaluate.python import annotations as types
from analyzer.evaluate.python import binding, generics
from analyzer.evaluate.summaries import propagation, recursion, specialisation
from analyzer.evaluate.summaries.summary import Outcome, Summary
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


CallResult = tuple[Value, Scope | None]
"""What a call returns, and the attributes that it assigns on its receiver."""


def call_function(run: Run, func: Func, given: Arguments, for_value: bool = True) -> CallResult:
    result = _call(run, func, given, for_value)
    if func.function.owner and func.function.owner.type_variables:
        result = generics.refined(run, func, result[0], func.function.node.returns), result[1]
    if func.function.module.tree is not run.module.tree and run.module.tree is run.world.tree:
        summary = run.world.summaries.roots.get(func.function)
        effects = [*(each for each in run.effects if each.line == run.line), *(summary.settled if summary else ())]
        run.world.hooks.called_library(run, func.function, given, [each.access for each in effects])
    return result


def _call(run: Run, func: Func, given: Arguments, for_value: bool) -> CallResult:
    world, function = run.world, func.function
    decorating = world.decorators.is_running(function)
    if decorating:
        world.decorators.note_injection(run, function, given)
    elif function.node.decorators:
        given = world.decorators.with_injected(func, given)
    if decorating and not any(type(value) in (Handle, Instance) for value in given.values()):
        # A wrapper passing its own arguments on says nothing about them.
        returned = [each.value for each in function.node.body[-1:] if type(each) is nodes.Return]
        is_text = any(type(each) in (nodes.Literal, nodes.FString) for each in returned)
        summary = world.summaries.of(run, func) if is_text else None
        return erase_parameters(summary.value) if summary else RUN_TIME, None
    if function.module.is_installed and not run.module.is_installed:
        # Only some of what a package does is followed. A flow on the same line settles the doubt.
        world.hooks.unfollowed(run, External(f"{function.module.name}.{function.qualified_name}"), given)
    summary = world.summaries.of(run, func)
    run.had_effect |= summary is None or bool(
        summary.needed or summary.varying or summary.outcome.appended or function.nested or function.module.is_installed
    )
    if summary is None:
        returns = function.node.returns
        declared = returns and types.typed(world, function.module, returns, 0)
        return declared or world.summaries.result_without_summary(run, function), None
    if summary.outcome.appended or (summary.outcome.rebound and function.outer is run.function):
        _change_variables(run, summary, binding.bind(run, function, func.receiver, given)[0])
    if function.nested and summary.settled and run.symbol != function.id:
        _use_closure(run, func, summary)
    if summary.settled and function.module.is_installed:
        _adopt_flows(run, func, summary, given)
    elif summary.settled and function.module.tree is not world.tree:
        _adopt_requests(run, summary)
    registered = summary.demand.registered & summary.own
    run.had_effect |= bool(registered)
    if not summary.needed | registered | (summary.in_result if for_value else 0):
        if summary.demand.carried & summary.own:
            run.demand.carried |= given.deps
        return summary.value, None
    if not decorating and (function.nested or run.symbol != function.id) and not _extends_hook(run, function):
        world.call_log.note_called(function)
    bound, defaulted = binding.bind(run, function, func.receiver, given)
    if function.owner and function.owner.type_variables:
        bound = generics.with_typed_arguments(run, func, bound)
    if summary.needed and not run.specialised and not run.is_scratch:
        _note_type_only_arguments(run, func, summary, bound)
    benefit = specialisation.benefit_of(run, summary, bound, for_value)
    if specialisation.is_worth_running(summary, benefit):
        if not (registered and run.is_at_import):
            bound = specialisation.relevant_arguments(summary, bound, for_value)
        outcome = world.summaries.specialise(run, func, summary, bound)
        if isinstance(outcome, Outcome):
            propagated = propagation.propagated(run, func, summary, outcome, bound, defaulted)
            site = run.site
            for effect, gained in propagated:
                for each in propagation.passed_on(effect, site, gained):
                    run.effects[each] = None
            run.demand.include(outcome.demand)
            run.tested |= outcome.tested if summary.result_chosen_by | summary.demand.guards else 0
            if not summary.varying:
                return outcome.value, None
            return outcome.value, {name: outcome.fields[name] for name in summary.varying if name in outcome.fields}
        if outcome is recursion.RETRY:
            summary = replace(summary, pending=[])
        elif outcome.limit and benefit >= specialisation.Benefit.POSSIBLE_FLOW:
            world.limit_log.note(outcome.limit, _own_site(run))
            world.hooks.unfollowed(run, func, given)
        return _apply_summary(run, summary, bound, defaulted, for_value, outcome)
    return _apply_summary(run, summary, bound, defaulted, for_value, RUN_TIME)


def _extends_hook(run: Run, method: Function) -> bool:
    """Whether this is an override calling a method that a framework also calls, on the subclasses that inherit it."""
    caller, owner = run.function, method.owner
    if caller is None or owner is None or caller.name != method.name or method.name.startswith("__"):
        return False
    heirs = run.world.hierarchy.descendants(owner)
    return caller.owner in heirs and any(
        run.is_claimed(each) and not each.subclasses and each.member(method.name) == owner.members.get(method.name)
        for each in heirs
    )


def _adopt_flows(run: Run, func: Func, summary: Summary, given: Arguments) -> None:
    """Gives the caller the flows that an installed function names itself, less those that its arguments rule out."""
    effects = summary.settled
    if any(each.key in summary.waiting for each in effects):
        # One line has a name of its own and one from its arguments, as with `topic or "default"`. These decide which.
        bound = specialisation.relevant_arguments(
            summary, binding.bind(run, func.function, func.receiver, given)[0], False
        )
        if isinstance(outcome := run.world.summaries.specialise(run, func, summary, bound), Outcome):
            names = {(each.key, each.printed) for each in outcome.effects}
            effects = [each for each in effects if each.key not in summary.waiting or (each.key, each.printed) in names]
    if tested := summary.outcome.tested & summary.own:
        bound, _ = binding.bind(run, func.function, func.receiver, given)
        deciding = tuple(
            value if type(value) is Const and tested & summary.parameter(index) else summary.parameters[index]
            for index, value in enumerate(bound)
        )
        if deciding != summary.parameters:
            outcome = run.world.summaries.specialise(run, func, summary, deciding)
            reached = {each.key for each in outcome.effects} if isinstance(outcome, Outcome) else None
            effects = [each for each in effects if reached is None or each.key in reached]
    for effect in effects:
        run.effects.update(dict.fromkeys(propagation.passed_on(effect, run.site, gained=False)))


def _adopt_requests(run: Run, summary: Summary) -> None:
    """A request through another repository's API client is also the caller's: that is the service which sends it."""
    is_own = run.module.tree is run.world.tree
    for effect in summary.settled:
        if effect.access.kind == "http" and known_characters(effect.access.name):
            run.effects.update(dict.fromkeys(propagation.passed_on(effect, run.site, gained=is_own)))


def _note_type_only_arguments(run: Run, func: Func, summary: Summary, bound: Bound) -> None:
    """Marks the call to be tried, in the end, with each object of the class that the code constructs."""
    demand = summary.demand
    for index, value in enumerate(bound):
        if type(value) is Instance and not _is_traceable(run, value):
            wanted = demand.text | demand.objects | demand.callbacks | (NO_PARAMETERS if value.deps else demand.names)
            if wanted & summary.parameter(index):
                run.world.call_log.note_type_only((run.site, func, bound, index))


def _own_site(run: Run) -> Site:
    """The line in hand or, inside another repository's library, the line of this repository that called it."""
    while run.module.tree is not run.world.tree and run.caller is not None:
        run = run.caller
    return run.site


def _change_variables(run: Run, summary: Summary, bound: Bound) -> None:
    """Gives the caller what the callee adds to its lists or, as a closure, to its variables: clauses, most often."""
    substitution = Substitution(summary.parameters, bound, summary.offset)
    run.scope.update((name, substitution(value)) for name, value in summary.outcome.rebound.items())
    added = [(substitution(parameter), substitution(item)) for parameter, item in summary.outcome.appended]
    for name, held in run.scope.items():
        if type(held) is Seq and (items := [item for passed, item in added if passed is held]):
            run.scope[name] = sequence([*held.items, *items], exact=False)


def _use_closure(run: Run, func: Func, summary: Summary) -> None:
    """Lists the flow of `send = make_sender("orders")` where `send` is called, as is done for an object's method."""
    around = run.world.summaries.roots.get(func.function.outer) if func.function.outer else None
    given = {each.key for each in around.pending if each.closure is func.function} if around else ()
    for effect in summary.settled:
        if effect.key in given:
            run.world.call_log.note_closure_call(func.function, effect.printed)
            run.effects.update(
                dict.fromkeys(propagation.passed_on(replace(effect, closure=None), run.site, gained=True))
            )


def _apply_summary(
    run: Run, summary: Summary, bound: Bound, defaulted: ParamSet, for_value: bool, unknown: Value
) -> CallResult:
    """Substitutes the arguments into the summary. What the callee computes from a known argument becomes `unknown`."""
    deciding = summary.demand.guards | (summary.result_chosen_by if for_value else 0)
    passed_on = summary.demand.carried | summary.demand.registered
    for index, value in enumerate(bound) if summary.needed | passed_on | deciding else ():
        if value.deps and _is_traceable(run, value):
            parameter = summary.parameter(index)
            run.demand.inherit(summary.demand, parameter, value.deps, held_objects(value))
            run.tested |= value.deps if deciding & parameter else 0
    if not summary.pending and not (for_value and summary.result_contains):
        return summary.value, None
    substitution = Substitution(
        summary.parameters, binding.with_declared_types(bound, summary.parameters), summary.offset, unknown
    )
    for effect in summary.pending:
        by_default = not effect.deps & summary.own & ~(defaulted << summary.offset)
        if effect.is_of_columns:
            for name in columns.substituted(effect.access.name, substitution, summary.parameters):
                _pass_on(run, effect, name, substitution, by_default or effect.access.stays)
        else:
            _pass_on(run, effect, substitution(effect.access.name), substitution, by_default)
    if not for_value:
        return NONE, None
    stored = {name: substitution(summary.fields[name]) for name in summary.varying}
    if unknown is not RUN_TIME and _is_decided(summary, bound):
        # A limit kept the call from running, so it is not known which of the objects its flags choose.
        stored = {name: unknown if type(value) is Union else value for name, value in stored.items()}
    result = substitution(summary.value)
    if type(result) is Instance and result.arguments is not None:
        run.world.constructions.note(result)
    return result, stored


def _is_decided(summary: Summary, bound: Bound) -> bool:
    """Whether a constant among the arguments decides one of the callee's branches."""
    return any(type(each) is Const and summary.outcome.tested & summary.parameter(at) for at, each in enumerate(bound))


def _is_traceable(run: Run, value: Value) -> bool:
    """Whether the callers are asked about a value. They are not for an object known by its annotation alone.

    That question would spread through the whole program, so such a call is tried on the class's constructions instead.
    """
    return type(value) is not Instance or value.arguments is not None or value is run.scope.get(run.receiver)


def _pass_on(run: Run, effect: Effect, name: Value, substitution: Substitution, by_default: bool) -> None:
    access = effect.access
    passed = effect
    if access.details:
        details = tuple([(key, substitution(value)) for key, value in access.details])
        passed = replace(effect, access=replace(access, details=details))
        run.demand.carried |= deps_of([value for _, value in details])
    had_fallback = not known_characters(access.name) and not propagation.is_blank(effect)
    for each in named(passed, name):
        gained = propagation.says_more(each, effect) and not by_default and not had_fallback
        run.effects.update(dict.fromkeys(propagation.passed_on(each, run.site, gained)))
