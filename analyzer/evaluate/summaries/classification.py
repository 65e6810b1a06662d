"""Sorts what a run with symbolic parameters found into what holds for every caller and what depends on them."""

from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.effects import with_choices_made, within_limit
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.parameters import parameters_from
from analyzer.evaluate.domain.substitution import computed_deps
from analyzer.evaluate.domain.values import Bound, Class, Instance, Seq, Union, Value, deps_of, literal
from analyzer.evaluate.summaries.summary import GLOBAL, Outcome, Summary


def summarised(outcome: Outcome, parameters: Bound, offset: int) -> Summary:
    own = parameters_from(offset)
    demand = Demand()
    demand.include(outcome.demand)
    varying = [
        name
        for name, value in outcome.fields.items()
        if value.deps & parameters_from(offset + 1) and not name.startswith(GLOBAL)
    ]
    summary = Summary(outcome, parameters, offset, outcome.value, demand, outcome.fields, varying)
    effects = within_limit([each for each in outcome.effects if not each.is_of_columns], offset)
    effects += within_limit([each for each in outcome.effects if each.is_of_columns], offset)
    for effect in (each for found in effects for each in with_choices_made(found)):
        if effect.deps & own:
            summary.pending.append(effect)
            summary.waiting.setdefault(effect.key, []).append(effect)
            if effect.is_of_columns:
                # Any list or dictionary of names can be substituted. An object has to be looked into.
                demand.columns |= effect.deps
                objects = deps_of(each for each in parameters if type(each) in (Instance, Class))
                summary.name_computed_from |= effect.deps & objects
            else:
                demand.names |= effect.deps
                summary.name_computed_from |= computed_deps(effect.access.name, parameters)
        else:
            summary.settled.append(effect)
            summary.known.add((effect.key, effect.printed))
            if effect.is_guessed_table:
                summary.guessed.add((effect.key, effect.printed))
            if effect.closed:
                summary.closed.add(effect.key)
    near = [each for each in summary.pending if each.calls_without_gain < 2 and not each.is_of_columns]
    if len({(each.access.operation, each.access.kind, each.printed) for each in near}) > 1:
        demand.guards = outcome.tested
    summary.needed = demand.any & own
    results = [outcome.value, *[outcome.fields[name] for name in varying]]
    summary.result_contains = deps_of(results) & own
    for result in results:
        summary.result_computed_from |= computed_deps(result, parameters) & own
    if outcome.tested and _has_alternatives(outcome.value):
        summary.result_chosen_by = outcome.tested & own
    for field in results[1:] if outcome.tested else ():
        if type(field) is Union and any(map(literal, field.options)):
            # `if url is None: url = DEFAULT`, before `self.url = url`.
            summary.result_chosen_by |= outcome.tested & field.deps & own
    summary.in_result = summary.result_contains | summary.result_chosen_by
    return summary


def _has_alternatives(value: Value) -> bool:
    if type(value) is Seq:
        return any(map(_has_alternatives, value.items))
    return type(value) is Union and sum(map(is_informative, value.options)) > 1
