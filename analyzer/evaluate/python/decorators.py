"""What a decorated function is: itself, unless a decorator made it a library's object, such as a task."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import Arguments, Func, Handle, Instance, Value, arguments, options
from analyzer.evaluate.python import calls, classes
from analyzer.evaluate.python.call_graph import symbols_of
from analyzer.flows.graph import Exposure
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run
    from analyzer.evaluate.python.interpreter import Interpreter

Injection = tuple[dict[int, Value], dict[str, Value]]

_WITHOUT_EFFECT = frozenset(
    "staticmethod classmethod property cached_property setter deleter getter abstractmethod overload override final "
    "contextmanager asynccontextmanager lru_cache cache no_type_check".split()
)


def active(node: nodes.FunctionDef) -> list[nodes.Decorator]:
    """The decorators that may do more than bind or cache, innermost first."""
    return [each for each in reversed(node.decorators) if classes.decorator_name(each) not in _WITHOUT_EFFECT]


class Decorators:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self._running: set[Function] = set()
        self._results: dict[Function, Value] = {}
        self._injected: dict[Function, Injection] = {}

    def is_running(self, function: Function) -> bool:
        """Whether the function's own decorators are being applied."""
        return function in self._running

    def applied_to(self, function: Function) -> Value:
        """What the name of a top-level function or method is bound to."""
        if function not in self._results:
            self._results[function] = Func(function)
            if active(function.node):
                world, owner = self._world, function.owner
                run = world.outer_run(function.module, {})
                run.line, run.symbol = function.first_line, function.id
                if owner is not None:
                    written_above = (name for name, line in owner.lines.items() if line < function.first_line)
                    run.scope.update(owner.scope)
                    run.scope.update((name, owner.members[name]) for name in written_above if name in owner.members)
                with world.guard(function.module, function.first_line), world.summaries.apart():
                    self._results[function] = self._apply(run, Func(function))
        return self._results[function]

    def applied_to_closure(self, run: Run, func: Func) -> Value:
        """A nested function is decorated each time it is read, since what it captures may have changed."""
        if not func.function.node.decorators or func.function in self._running:
            return func
        return self._apply(run, func)

    def _apply(self, run: Run, func: Func) -> Value:
        function = func.function
        result: Value = func
        line = run.line
        self._running.add(function)
        for decorator in active(function.node):
            run.line = decorator.line
            applied = run.evaluate(decorator.value)
            run.line = decorator.line
            made = calls.call(run, applied, arguments([result]))
            if not function.nested and not _only_wraps(made, func):
                self._world.graph.expose(function.id, Exposure("decorator", classes.decorator_name(decorator)))
            kept = [each for each in options(made) if _replaces(each, func)]
            result = kept[0] if kept else result
        self._running.discard(function)
        run.line = line
        return result

    def note_injection(self, run: Run, function: Function, given: Arguments) -> None:
        """Remembers the arguments that a wrapper adds to those it passes on, such as a cursor."""
        own = {parameter.name for parameter in run.function.node.parameters} if run.function else set()
        passed_on = [value for name in own if (value := run.scope.get(name))]
        positional = {index: erase_parameters(v) for index, v in enumerate(given.positional) if v not in passed_on}
        keywords = {name: erase_parameters(value) for name, value in given.keywords if value not in passed_on}
        if given.more_positional is not None and (positional or keywords):
            self._injected[function] = positional, keywords

    def with_injected(self, func: Func, given: Arguments) -> Arguments:
        """The arguments of a call, with those that the function's decorators add."""
        if func.function not in self._injected:
            return given
        added, keywords = self._injected[func.function]
        positional = list(given.positional)
        for index, value in added.items():
            positional.insert(max(0, index - (func.receiver is not None)), value)
        return arguments(positional, keywords | dict(given.keywords), given.more_positional, given.more_keywords)


def _only_wraps(made: Value, func: Func) -> bool:
    """A decorator that returns a closure around the function presumably registers it nowhere."""
    if type(made) is Instance:
        return made.cls.member("__get__") is not None
    return type(made) is Func and made.function.nested and func.function.id in symbols_of(made)


def _replaces(made: Value, func: Func) -> bool:
    if type(made) is Instance:
        return func.function.owner is None and made.arguments is not None and made.cls.member("__get__") is None
    return type(made) is Handle or (type(made) is Func and made.function is func.function)
