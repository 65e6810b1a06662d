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

Injection = tuple[dict[int, Value], dict[str, Value]]

_INERT = frozenset(
    "staticmethod classmethod property cached_property setter deleter getter abstractmethod overload override final "
    "contextmanager asynccontextmanager lru_cache cache no_type_check".split()
)


def active(node: nodes.FunctionDef) -> list[nodes.Decorator]:
    """The decorators that may do more than bind or cache, innermost first."""
    return [each for each in reversed(node.decorators) if classes.decorator_name(each) not in _INERT]


def decorate(run: Run, func: Func) -> Value:
    function, world = func.function, run.world
    result: Value = func
    line = run.line
    world.decorating.add(function)
    for decorator in active(function.node):
        run.line = decorator.line
        applied = run.evaluate(decorator.value)
        run.line = decorator.line
        made = calls.call(run, applied, arguments([result]))
        if not function.nested and not _only_wraps(made, func):
            world.graph.exposed.setdefault(function.id, Exposure("decorator", classes.decorator_name(decorator)))
        kept = [each for each in options(made) if _replaces(each, func)]
        result = kept[0] if kept else result
    world.decorating.discard(function)
    run.line = line
    return result


def _only_wraps(made: Value, func: Func) -> bool:
    """A decorator that returns a closure around the function presumably registers it nowhere."""
    if type(made) is Instance:
        return made.cls.member("__get__") is not None
    return type(made) is Func and made.function.nested and func.function.id in symbols_of(made)


def _replaces(made: Value, func: Func) -> bool:
    if type(made) is Instance:
        return func.function.owner is None and made.arguments is not None and made.cls.member("__get__") is None
    return type(made) is Handle or (type(made) is Func and made.function is func.function)


def decorate_closure(run: Run, func: Func) -> Value:
    """A nested function is decorated each time it is read, since what it captures may have changed."""
    function = func.function
    if not function.node.decorators or function in run.world.decorating:
        return func
    return decorate(run, func)


def note_injection(run: Run, function: Function, given: Arguments) -> None:
    """Remembers the arguments that a wrapper adds to those it passes on, such as a cursor."""
    own = {parameter.name for parameter in run.function.node.parameters} if run.function else set()
    passed_on = [value for name in own if (value := run.scope.get(name))]
    positional = {index: erase_parameters(v) for index, v in enumerate(given.positional) if v not in passed_on}
    keywords = {name: erase_parameters(value) for name, value in given.keywords if value not in passed_on}
    if given.more_positional is not None and (positional or keywords):
        run.world.injected[function] = positional, keywords


def with_injected(injection: Injection, func: Func, given: Arguments) -> Arguments:
    added, keywords = injection
    positional = list(given.positional)
    for index, value in added.items():
        positional.insert(max(0, index - (func.receiver is not None)), value)
    return arguments(positional, keywords | dict(given.keywords), given.more_positional, given.more_keywords)
