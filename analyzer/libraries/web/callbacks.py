"""The functions that an application registers with a decorator, and what they give back to the framework."""

from collections.abc import Collection

from analyzer.evaluate.domain.values import Arguments, Func, Unknown, Value, options
from analyzer.evaluate.library import World
from analyzer.syntax.reading import decorator_words

FROM_THE_REQUEST = Arguments(more_positional=Unknown("it comes with the request"))


def results_of(world: World, decorators: Collection[str]) -> list[Value]:
    """Everything that the functions under one of the decorators may return."""
    return [
        each
        for module in world.modules()
        for function in module.functions
        if function.node.decorators and not decorator_words(function.node).isdisjoint(decorators)
        for each in options(world.scratch(module).call(Func(function), FROM_THE_REQUEST))
    ]
