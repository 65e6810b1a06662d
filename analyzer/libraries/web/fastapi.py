"""FastAPI's dependencies: a parameter declared with `Depends(provider)` holds what the provider returns or yields."""

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import (
    NONE,
    Applied,
    Arguments,
    Class,
    External,
    Func,
    Handle,
    Instance,
    Unknown,
    Value,
    arguments,
    handle,
    options,
    union,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_DEPENDENCY = "fastapi.dependency"
_DECLARES = frozenset({"Depends", "Security"})
_PER_REQUEST = Unknown("it comes with the request")


class FastApiDependencies(Library):
    subjects = ("fastapi", _DEPENDENCY)

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._resolving: set[Value] = set()

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name.startswith("fastapi."):
            provider = arguments.get(0, "dependency")
            if provider and callee.name.rpartition(".")[2] in _DECLARES:
                self.world.link(frame, provider)
                return handle(_DEPENDENCY, {"provider": provider})
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Handle and receiver.kind == _DEPENDENCY:
            return frame.attribute(self._provided(frame, receiver), name)
        return None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        if dependency := self._dependency(function, parameter):
            provided = [each for each in options(self._provided(frame, dependency)) if type(each) is not Unknown]
            return union(provided) if set(provided) - {NONE} else None
        return None

    def _dependency(self, function: Function, parameter: nodes.Parameter) -> Handle | None:
        declared = [parameter.annotation]
        if type(parameter.default) is nodes.Call and not _DECLARES.isdisjoint(words_in(parameter.default)):
            declared.append(parameter.default)
        for expression in filter(None, declared):
            value = self.world.frame(function.module, function.node.line).evaluate(expression)
            for part in value.parameters if type(value) is Applied else (value,):
                if type(part) is Handle and part.kind == _DEPENDENCY:
                    return part
        return None

    def _provided(self, frame: Frame, dependency: Handle) -> Value:
        """What the provider returns or yields. It is called in a separate frame, so that its flows stay in it."""
        provider = dependency.need("provider")
        if provider in self._resolving:
            return _PER_REQUEST
        self._resolving.add(provider)
        try:
            separate = self.world.frame(frame.module, frame.line)
            function = _function_of(provider)
            value = separate.call(provider, self._injected(separate, function) if function else arguments())
            return separate.element(value) if function and function.node.is_generator else value
        finally:
            self._resolving.discard(provider)

    def _injected(self, frame: Frame, function: Function) -> Arguments:
        found = {each.name: self._dependency(function, each) for each in function.node.parameters}
        given = {name: self._provided(frame, dependency) for name, dependency in found.items() if dependency}
        return arguments((), given, more_keywords=_PER_REQUEST)


def _function_of(provider: Value) -> Function | None:
    if type(provider) is Class:
        provider = provider.info.member("__init__") or provider
    elif type(provider) is Instance:
        provider = provider.cls.member("__call__") or provider
    return provider.function if type(provider) is Func else None
