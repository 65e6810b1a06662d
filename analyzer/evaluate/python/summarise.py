"""Runs functions, once with symbolic parameters and again for each new set of arguments, and remembers the results."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.effects import Effect, known_characters
from analyzer.evaluate.domain.join import Scope, join, join_all
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.parameters import first_free_position, parameters_before
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Bound,
    Const,
    Defined,
    Func,
    Instance,
    Seq,
    Text,
    Union,
    Unknown,
    Value,
    deps_of,
    past_limit,
    sequence,
)
from analyzer.evaluate.python import annotations as types
from analyzer.evaluate.python import binding, collections, names, statements
from analyzer.evaluate.summaries import recursion
from analyzer.evaluate.summaries.classification import summarised
from analyzer.evaluate.summaries.summary import GLOBAL, Outcome, Summary

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run
    from analyzer.evaluate.python.interpreter import Interpreter

_TOO_RECURSIVE = past_limit("RECURSION_DEPTH", "the calls that pass it along are recursive")
_TOO_DEEP = past_limit("CALL_DEPTH", "the calls that pass it along are nested too deeply to follow")
_TOO_DEEP_FOR_IMPORTS = past_limit("IMPORT_TIME_CALL_DEPTH", "a module computes it through calls that nest too deeply")
_TOO_MUCH_WORK = past_limit("STEPS_PER_FUNCTION", "the function that passes it along takes too many steps to follow")
_TOO_LONG_IN_CYCLES = past_limit("STEPS_IN_CYCLES", "the calls that pass it along are recursive")
_NOWHERE = sys.maxsize
_Captured = tuple[tuple[str, Value], ...]


class Field(NamedTuple):
    value: Value | None
    is_final: bool = True
    """False if the method is still running, and so may yet assign something else."""


class _Cycles:
    """The outcomes that depend on the stack, since a call below them was refused. They last for one outermost call."""

    def __init__(self) -> None:
        self.outcomes: dict[object, tuple[Outcome, int]] = {}
        """Each with the lowest place on the stack that it depends on."""
        self.functions: set[Function] = set()
        self.steps = 0
        self.set_aside = 0
        """How many stacks of the call wait while a method is run for what it assigns."""


class Summaries:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self.roots: dict[Function, Summary] = {}
        self._closures: dict[tuple[Function, _Captured], Summary] = {}
        self._outcomes: dict[tuple[Function, _Captured, Bound], Outcome] = {}
        self._running: dict[object, Run] = {}
        self._stack: list[Function] = []
        """The specialised runs and closures above the innermost top-level function."""
        self._cycles = _Cycles()
        self._refused_at = _NOWHERE
        """The lowest place on the stack that has caused a call to be refused, as too deep or as recursive."""
        self._assigning: list[Function] = []
        """The methods that are being run to learn an attribute of an object."""
        self._root_depth = 0
        """How many long functions are being summarised, each for the one before."""
        self._root: Function | None = None
        self._cycle_callers: dict[tuple[Function, str], dict[Function, None]] = defaultdict(dict)
        """Who asked a function that was still running for its result, or for one of its fields."""
        self._callers: dict[Function, dict[Function, None]] = defaultdict(dict)
        """Who used each summary that may yet change."""
        self._supplied: dict[tuple[Function, str], dict[Value, None]] = defaultdict(dict)
        self.uncalled_closures: dict[Function, list[Effect]] = {}
        """Flows of nested functions that wait for a caller."""

    def forget(self) -> None:
        self._world.repeated.forget()
        for memo in (self.roots, self._closures, self._outcomes, self._cycle_callers, self.uncalled_closures):
            memo.clear()

    def of(self, run: Run, func: Func) -> Summary | None:
        """A function's summary, made on demand. None while it is being made, or past a limit."""
        function = func.function
        if function.nested:
            return self._of_closure(run, func)
        summary = self.roots.get(function)
        if summary is None and function in self._running:
            self._note_cycle(run, function)
            return None
        if self._root is not None and (summary is None or summary.outcome.truncated):
            self._callers[function][self._root] = None
        if summary is None and self._is_too_deep_for_imports():
            # Summaries made while module bodies run are thrown away later, so only a few are made.
            return None
        return summary or self.summarise(function)

    def _is_too_deep_for_imports(self) -> bool:
        return not self._world.modules_done and self._root_depth >= limits.IMPORT_TIME_CALL_DEPTH

    def result_without_summary(self, run: Run, function: Function) -> Unknown:
        """Stands for the result of a function for which `of` gave None, and names the limit if one was the cause."""
        if function.nested:
            return self._refusal(run, function) or RUN_TIME
        return _TOO_DEEP_FOR_IMPORTS if function not in self._running and self._is_too_deep_for_imports() else RUN_TIME

    def _note_cycle(self, run: Run, function: Function, field: str = "") -> None:
        run.truncated = True
        if self._root is not None:
            self._cycle_callers[function, field][self._root] = None

    def summarise(self, function: Function) -> Summary:
        with self.apart(function):
            summary = self.roots[function] = self._summarise(Func(function), function, None)
        return summary

    @contextmanager
    def apart(self, root: Function | None = None) -> Iterator[None]:
        """Sets the calls in progress aside, for work whose result is kept whoever asked for it first."""
        outer = self._stack, self._root, self._root_depth, self._cycles, self._refused_at
        self._stack, self._root, self._cycles = [], root, _Cycles()
        self._root_depth = self._root_depth + _is_long(root) if root else 0
        try:
            yield
        finally:
            self._stack, self._root, self._root_depth, self._cycles, self._refused_at = outer

    def resolve_cycles(self) -> None:
        """Summarises again the callers of a function that was in progress, if it has flows or a useful result."""
        stale: dict[Function, None] = {}
        for (function, field), callers in list(self._cycle_callers.items()):
            summary = self.roots.get(function)
            if summary and _was_missed(function, summary, field):
                stale.update(callers)
        self._closures = {key: each for key, each in self._closures.items() if not each.outcome.truncated}
        for key in [key for key, each in self._outcomes.items() if each.truncated]:
            del self._outcomes[key]
        for _ in range(limits.CYCLE_ROUNDS):
            changed = [function for function in stale if self._changes(function)]
            stale = {caller: None for function in changed for caller in self._callers[function]}
            outdated = {*changed, *stale}
            self._world.repeated.forget()
            for key in [key for key in self._outcomes if key[0] in outdated]:
                del self._outcomes[key]
        for function in stale:
            self._world.note_limit("CYCLE_ROUNDS", function.module, function.node.line)

    def _changes(self, function: Function) -> bool:
        """Runs a function again, and says whether it now has flows for its callers that it lacked."""
        before = (
            {(each.origin, each.printed) for each in self.roots[function].pending} if function in self.roots else set()
        )
        return any((each.origin, each.printed) not in before for each in self.summarise(function).pending)

    def _of_closure(self, run: Run, func: Func, fresh: bool = False) -> Summary | None:
        key = func.function, func.captured
        summary = self._closures.get(key)
        if summary is not None and not (fresh and summary.outcome.specialised):
            run.charge(summary.outcome)
            return summary
        if key in self._running or (not fresh and self._refusal(run, func.function)):
            run.truncated = True
            return None
        self._stack.append(func.function)
        try:
            summary = self._closures[key] = self._summarise(func, key, run if run.specialised else None)
        finally:
            self._leave()
        run.charge(summary.outcome)
        return summary

    def _refusal(self, run: Run, function: Function) -> Unknown | None:
        """The limit that forbids evaluating a function for this run, if one does."""
        if run.function is not None and run.has_taken(limits.STEPS_PER_FUNCTION):
            return _TOO_MUCH_WORK
        if len(self._stack) >= limits.CALL_DEPTH:
            self._refused_at = 0
            return _TOO_DEEP
        if self._stack.count(function) >= limits.RECURSION_DEPTH:
            self._refuse_recursion(function)
            return _TOO_RECURSIVE
        return None

    def _refuse_recursion(self, function: Function) -> None:
        self._refused_at = min(self._refused_at, self._stack.index(function) if function in self._stack else 0)

    def _repetition(self, func: Func, bound: Bound) -> Unknown | None:
        """The refusal for a call that is in progress, but for the queries, unknowns and options that it passes."""
        callee = func.function, func.captured
        if func.function in self._stack:
            refusal = recursion.refusal(bound, [k[2] for k in self._running if type(k) is tuple and k[:-1] == callee])
        else:
            refusal = recursion.RECURSIVE if (*callee, bound) in self._running else None
        if refusal:
            self._refuse_recursion(func.function)
        return refusal

    def _leave(self) -> None:
        self._stack.pop()
        self._end_call()

    def _end_call(self) -> None:
        if self._cycles.outcomes and not self._stack and not self._cycles.set_aside:
            self._cycles = _Cycles()

    def include_closure(self, run: Run, func: Func) -> None:
        """Adds the flows of a nested function to the run that defines it, whoever ends up calling it."""
        run.had_effect = True
        summary = self._of_closure(run, func, fresh=not run.specialised)
        if summary is None:
            return
        run.truncated |= summary.outcome.truncated
        captured = parameters_before(summary.offset)
        run.demand.include(summary.demand, captured)
        run.tested |= summary.outcome.tested & captured
        is_returned = any(type(each) is Func and each.function is func.function for each in run.returns)
        for effect in summary.settled:
            run.effects[replace(effect, closure=effect.closure or func.function) if is_returned else effect] = None
        if func.function in self._world.call_log.called:
            return
        for effect in summary.pending:
            name = erase_parameters(effect.access.name, 0, summary.offset)
            if name.deps or (run.specialised and known_characters(name)):
                run.record(effect, name)
            elif not run.specialised:
                self.uncalled_closures.setdefault(func.function, []).append(effect)

    def specialise(self, run: Run, func: Func, summary: Summary, bound: Bound) -> Outcome | Unknown:
        """Evaluates a function with a caller's arguments. The `Unknown` says why that was refused."""
        function = func.function
        key = function, func.captured, bound
        if refusal := self._repetition(func, bound) or self._refusal(run, function):
            run.truncated = True
            return refusal
        outcome = self._outcomes.get(key)
        if outcome is None and function in self._cycles.functions:
            outcome, refused_at = self._cycles.outcomes.get(_outlined(key), (None, _NOWHERE))
            self._refused_at = min(self._refused_at, refused_at)
            if outcome is None and self._cycles.steps >= limits.STEPS_IN_CYCLES:
                run.truncated, self._refused_at = True, 0
                return _TOO_LONG_IN_CYCLES
        if outcome is None:
            self._stack.append(function)
            refused_before, self._refused_at = self._refused_at, _NOWHERE
            try:
                inner = self._world.start_run(function.module, function, {})
                inner.specialised, inner.caller = True, run
                outcome = self._execute(inner, func, binding.with_declared_types(bound, summary.parameters), key)
            finally:
                self._leave()
            if self._refused_at < len(self._stack):
                self._cycles.outcomes[_outlined(key)] = outcome, self._refused_at
                self._cycles.functions.add(function)
                self._cycles.steps += outcome.own_steps + len(outcome.effects)
            elif inner.is_shared:
                self._outcomes[key] = outcome
            self._refused_at = min(self._refused_at, refused_before)
            for name in summary.varying if function.name != "__init__" else ():
                if name in outcome.fields and not outcome.fields[name].deps:
                    self._supplied[function, name][outcome.fields[name]] = None
        run.truncated |= outcome.truncated
        run.charge(outcome)
        return outcome

    def field(self, run: Run, function: Function, name: str, bound: Bound | None = None) -> Field:
        """What a method assigns to an attribute of `self`, with these arguments or with any."""
        key = function if bound is None else (function, (), bound)
        running = self._running.get(key)
        if running is not None and (bound is not None or function not in self.roots):
            so_far = running.scope.get(name.removeprefix(GLOBAL) if name.startswith(GLOBAL) else "." + name)
            if so_far is None and function is not run.function:
                self._note_cycle(run, function, name)
            return Field(so_far, is_final=so_far is not None and function.name == "__init__")
        summary = self.of(run, Func(function))
        if summary is None or bound is None:
            return Field(summary.fields.get(name) if summary else None)
        value = summary.fields.get(name)
        if value in summary.parameters and is_informative(given := bound[summary.parameters.index(value)]):
            return Field(given)
        outcome = self._for_object(run, function, summary, bound)
        return Field(outcome.fields.get(name) if isinstance(outcome, Outcome) else None)

    def _for_object(self, run: Run, function: Function, summary: Summary, bound: Bound) -> Outcome | Unknown:
        """Runs a method for what it assigns. That is a fact about the object, however deep the call that asks."""
        if function in self._assigning or len(self._assigning) >= limits.CALL_DEPTH:
            return self.specialise(run, Func(function), summary, bound)
        outer = self._stack, self._refused_at
        self._stack = []
        self._assigning.append(function)
        self._cycles.set_aside += 1
        try:
            return self.specialise(run, Func(function), summary, bound)
        finally:
            self._assigning.pop()
            self._cycles.set_aside -= 1
            self._stack, self._refused_at = outer
            self._end_call()

    def supplied(self, setter: Function, name: str) -> list[Value]:
        """What the callers of a method such as `init_app(app)` make it assign to an attribute."""
        self._world.run_around(setter.name, self._world.mentions.of_method_call)
        return list(self._supplied.get((setter, name), ()))

    def _summarise(self, func: Func, key: object, caller: Run | None) -> Summary:
        """Runs a function with symbolic parameters. `caller` is the specialised run that made this closure, if any."""
        function, specialised = func.function, caller is not None
        offset = first_free_position(deps_of(value for _, value in func.captured))
        run = self._world.start_run(function.module, function, {})
        run.specialised, run.caller, run.line = specialised, caller, function.node.line
        self._running[key] = run
        with self._world.guard(function.module, function.node.line):
            parameters = binding.symbolic(run, function, offset)
            return summarised(self._execute(run, func, parameters, key), parameters, offset)
        self._running.pop(key, None)
        unknown = (RUN_TIME,) * len(function.node.parameters)
        return summarised(Outcome(RUN_TIME, list(run.effects), Demand(), 0, {}, specialised, False), unknown, offset)

    def _execute(self, run: Run, func: Func, values: Bound, key: object) -> Outcome:
        function, node = func.function, func.function.node
        scope = run.scope
        if function.owner is not None and function.owner.scope:
            scope.update(function.owner.scope)
        scope.update(func.captured)
        run.arguments = values
        for parameter, value in zip(node.parameters, values, strict=True):
            scope[parameter.name] = value
        if function.binding != "function" and node.parameters:
            run.receiver = node.parameters[0].name
        self._running[key] = run
        try:
            if statements.run_block(run, node.body):
                run.returns.append(NONE)
                run.exits.append(run.scope)
            if run.skipped:
                statements.run_skipped(run)
            for nested in list(run.closures):
                self._finish_closure(run, nested)
        finally:
            del self._running[key]
        keeps = node.fields or node.declared_global or function.name == "__init__"
        fields = _assigned(run.exits, node.declared_global) if keeps else {}
        outcome = Outcome(
            self._result(run, function),
            list(run.effects),
            run.demand,
            run.tested,
            fields,
            run.specialised,
            run.truncated,
            run.steps,
            run.callees,
            run.steps + run.most_callee_steps,
            run.appended,
        )
        for name, before in func.captured if run.exits else ():
            if (after := run.exits[-1][name]) is not before and type(after) in (Const, Text, Seq):
                outcome.rebound[name] = after
        return outcome

    def _finish_closure(self, run: Run, nested: Function) -> None:
        """Evaluates a nested function with the variables as they are in the end, as Python would."""
        last = (scope for scope in reversed(run.exits) if scope.get(nested.name) == Defined(nested))
        run.scope = next(last, run.closures[nested])
        func = names.closure(run, nested)
        self.include_closure(run, func)
        run.world.decorators.applied_to_closure(run, func)

    def _result(self, run: Run, function: Function) -> Value:
        node = function.node
        if types.is_scalar(node.returns):
            return RUN_TIME
        value = sequence(run.yields, exact=False) if node.is_generator else join_all(run.returns)
        if node.is_generator and any(map(is_informative, run.returns)):
            # A generator that returns something is a coroutine.
            value = join_all(run.returns)
        return types.refined(self._world, function.module, collections.bounded(value), node.returns)


def _is_long(function: Function) -> bool:
    return function.node.last - function.node.line >= limits.IMPORT_TIME_SHORT_LINES


def _outlined(call: tuple[Function, _Captured, Bound]) -> object:
    return call[0], call[1], recursion.outline(call[2]) or call[2]


def _assigned(exits: list[Scope], declared_global: list[str]) -> Scope:
    fields: Scope = {}
    for scope in exits:
        for key, value in scope.items():
            if key[0] == "." or key in declared_global:
                name = key[1:] if key[0] == "." else GLOBAL + key
                fields[name] = join(fields[name], value) if name in fields else value
    return fields


def _was_missed(function: Function, summary: Summary, field: str) -> bool:
    if field:
        return field in summary.fields and is_informative(summary.fields[field])
    if summary.pending or summary.demand.text or summary.demand.phrases or summary.demand.callbacks:
        return True
    if function.node.returns is not None and type(summary.value) in (Instance, Union, Seq):
        return False
    return is_informative(summary.value)
