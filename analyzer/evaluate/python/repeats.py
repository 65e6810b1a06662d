"""Remembers what a statement's expression gave, for the next specialised run that reaches it with the same variables.

Such a run evaluates a whole function for the sake of a few arguments, and most statements do not read those.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec import Struct

from analyzer import limits
from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.effects import Effect
from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet
from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.python import expressions, fields
from analyzer.evaluate.summaries.summary import Outcome
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_READ_EVERY_VARIABLE = ("locals", "vars")
_NO_DEMAND = Demand()


class _Evaluation(Struct, gc=False):
    """An expression's value, and all that evaluating it added to the run."""

    value: Value
    line: int
    effects: dict[Effect, None]
    demand: Demand | None
    tested: ParamSet
    steps: int
    callees: list[Outcome]


class _Expression(Struct, gc=False):
    variables: list[str]
    evaluations: dict[tuple[object, ...], _Evaluation]


class RepeatedExpressions:
    def __init__(self) -> None:
        self._expressions: dict[nodes.Expr, _Expression | None] = {}

    def forget(self) -> None:
        for expression in self._expressions.values():
            if expression is not None:
                expression.evaluations.clear()

    def evaluate(self, run: Run, node: nodes.Expr) -> Value:
        try:
            expression = self._expressions[node]
        except KeyError:
            variables = _variables(node, run.receiver or "self")
            expression = self._expressions[node] = None if variables is None else _Expression(variables, {})
        if expression is None or run.function is None or run.has_taken(limits.STEPS_PER_FUNCTION):
            return expressions.EVALUATORS[type(node)](run, node)
        key = (run.unrolled, *map(run.scope.get, expression.variables))
        known = expression.evaluations.get(key)
        if known is None:
            return _evaluate(run, node, expression, key)
        run.line = known.line
        run.steps += known.steps
        run.tested |= known.tested
        if known.demand is not None:
            run.demand.include(known.demand)
        if known.effects:
            run.effects.update(known.effects)
        for outcome in known.callees:
            run.charge(outcome)
        return known.value


def _evaluate(run: Run, node: nodes.Expr, expression: _Expression, key: tuple[object, ...]) -> Value:
    effects, demand, tested, truncated, is_shared = run.effects, run.demand, run.tested, run.truncated, run.is_shared
    scope, steps, callees, appended = run.scope.copy(), run.steps, len(run.callees), len(run.appended)
    run.effects, run.demand, run.tested, run.truncated, run.is_shared = {}, Demand(), NO_PARAMETERS, False, True
    run.is_repeatable = True
    try:
        value = expressions.EVALUATORS[type(node)](run, node)
        only_adds = run.is_shared and not run.truncated and len(run.appended) == appended and run.scope == scope
        if only_adds and run.is_repeatable:
            added = None if run.demand == _NO_DEMAND else run.demand
            expression.evaluations[key] = _Evaluation(
                value, run.line, run.effects, added, run.tested, run.steps - steps, run.callees[callees:]
            )
        return value
    finally:
        if run.effects:
            effects.update(run.effects)
        if run.demand != _NO_DEMAND:
            demand.include(run.demand)
        run.effects, run.demand = effects, demand
        run.tested |= tested
        run.truncated |= truncated
        run.is_shared &= is_shared


def _variables(expression: nodes.Expr, receiver: str) -> list[str] | None:
    """The keys of the scope that an expression reads. None if it does more than read, or is too small to remember."""
    found: dict[str, None] = {}
    is_large = False
    waiting: list[nodes.Node] = [expression]
    while waiting:
        node = waiting.pop()
        if type(node) is nodes.Name:
            if node.id in _READ_EVERY_VARIABLE:
                return None
            found.update(dict.fromkeys([receiver, "." + fields.BASE] if node.id == "super" else [node.id]))
            continue
        if type(node) in (nodes.Lambda, nodes.Walrus, nodes.Yield):
            return None
        if type(node) is nodes.Attribute:
            holder = node.value.func if type(node.value) is nodes.Call else node.value
            if type(holder) is nodes.Name and holder.id in (receiver, "super"):
                found["." + node.attr] = None
        is_large |= type(node) is nodes.Call or type(node) is nodes.Attribute or type(node) is nodes.Comprehension
        waiting += children(node)
    return list(found) if is_large else None
