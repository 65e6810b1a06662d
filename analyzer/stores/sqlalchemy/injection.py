"""Objects that a web framework hands to the code: FastAPI's dependencies, Pyramid's context, Flask-Login's user."""

from functools import cached_property

from analyzer.evaluate.definitions import Function
from analyzer.evaluate.library import Frame, Library, World
from analyzer.evaluate.values import (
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
from analyzer.stores.sqlalchemy.handles import of_kind
from analyzer.stores.sqlalchemy.models import decorator_words, words_in
from analyzer.syntax import nodes

_DEPENDENCY = "fastapi.dependency"
_DECLARES = frozenset({"Depends", "Security"})
_CURRENT_USER = frozenset({"flask_login.current_user", "flask_login.utils.current_user"})
_PER_REQUEST = Unknown("it comes with the request")


class Injection(Library):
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
        if type(receiver) is External and receiver.name in _CURRENT_USER and self._user:
            return frame.attribute(self._user, name)
        return None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        if dependency := self._dependency(function, parameter):
            provided = [each for each in options(self._provided(frame, dependency)) if type(each) is not Unknown]
            return union(provided) if set(provided) - {NONE} else None
        return self._context(function, parameter, deps) if function.node.decorators or function.owner else None

    def _dependency(self, function: Function, parameter: nodes.Parameter) -> Handle | None:
        declared = [parameter.annotation] if "fastapi" in self._packages else []
        if type(parameter.default) is nodes.Call and not _DECLARES.isdisjoint(words_in(parameter.default)):
            declared.append(parameter.default)
        for expression in filter(None, declared):
            value = self.world.frame(function.module, function.node.line).evaluate(expression)
            for part in value.parameters if type(value) is Applied else (value,):
                if found := of_kind(part, _DEPENDENCY):
                    return found
        return None

    def _provided(self, frame: Frame, dependency: Handle) -> Value:
        """What the provider returns or yields. Its flows stay its own, so it is called from a frame apart."""
        provider = dependency.need("provider")
        if provider in self._resolving:
            return _PER_REQUEST
        self._resolving.add(provider)
        try:
            apart = self.world.frame(frame.module, frame.line)
            function = _function_of(provider)
            value = apart.call(provider, self._injected(apart, function) if function else arguments())
            return apart.element(value) if function and function.node.is_generator else value
        finally:
            self._resolving.discard(provider)

    def _injected(self, frame: Frame, function: Function) -> Arguments:
        found = {each.name: self._dependency(function, each) for each in function.node.parameters}
        given = {name: self._provided(frame, dependency) for name, dependency in found.items() if dependency}
        return arguments((), given, more_keywords=_PER_REQUEST)

    def _context(self, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        """`@view_config(context=Project)` on a view, or `@view_defaults` on its class, types `(context, request)`."""
        is_constructor = function.name == "__init__" and function.owner is not None
        taken = function.node.parameters[is_constructor:]
        if len(taken) != 2 or taken[0] is not parameter or taken[1].name != "request":
            return None
        decorated = function.owner.node if is_constructor and function.owner else function.node
        declared = [
            self.world.frame(function.module, decorator.line).evaluate(keyword.value)
            for decorator in decorated.decorators
            if type(decorator.value) is nodes.Call and next(words_in(decorator.value), "").startswith("view_")
            for keyword in decorator.value.keywords
            if keyword.name == "context"
        ]
        instances = [Instance(each.info, deps=deps) for each in declared if type(each) is Class]
        return union(instances) if instances else None

    @cached_property
    def _packages(self) -> set[str]:
        modules = [module.node for module in self.world.modules() if module.node]
        return {each.module.partition(".")[0] for node in modules for each in node.imports}

    @cached_property
    def _user(self) -> Value | None:
        """What the `user_loader` returns."""
        self.world.classes()
        self.__dict__["_user"] = None
        loaded = [
            self.world.frame(module, function.node.line).call(Func(function), arguments([_PER_REQUEST]))
            for module in self.world.modules()
            for function in module.functions
            if function.node.decorators and "user_loader" in decorator_words(function.node)
        ]
        users = [Instance(each.cls) for value in loaded for each in options(value) if type(each) is Instance]
        return union(users) if users else None


def _function_of(provider: Value) -> Function | None:
    if type(provider) is Class:
        provider = provider.info.member("__init__") or provider
    elif type(provider) is Instance:
        provider = provider.cls.member("__call__") or provider
    return provider.function if type(provider) is Func else None
