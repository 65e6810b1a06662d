"""Objects that a web framework hands to the code: FastAPI's dependencies and Flask-Login's user."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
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
from analyzer.libraries.orm.sqlalchemy.handles import of_kind
from analyzer.libraries.orm.sqlalchemy.models import Catalog, decorator_words, words_in
from analyzer.syntax import nodes

_DEPENDENCY = "fastapi.dependency"
_DECLARES = frozenset({"Depends", "Security"})
_USER = External("flask_login.current_user")
_USER_MIXIN = External("flask_login.UserMixin")
_PER_REQUEST = Unknown("it comes with the request")


class Injection(Library):
    def __init__(self, world: World, catalog: Catalog) -> None:
        super().__init__(world)
        self._catalog = catalog
        self._user: Value | None = None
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
        if name == "current_user" and type(receiver) is External and receiver.name.startswith("flask_login"):
            return self._current_user()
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

    def _current_user(self) -> Value | None:
        """What the `user_loader` returns, else the model that has Flask-Login's mixin."""
        if self._user is None and _USER not in self._resolving:
            self._resolving.add(_USER)
            try:
                found = self._loaded_users() or [cls for cls in self._catalog.classes if _USER_MIXIN in cls.bases]
            finally:
                self._resolving.discard(_USER)
            users = [Instance(cls) for cls in found if self._catalog.model(cls)]
            self._user = union(users) if users else None
        return self._user

    def _loaded_users(self) -> list[ClassInfo]:
        loaded = [
            self.world.frame(module, function.node.line).call(Func(function), arguments([_PER_REQUEST]))
            for module in self.world.modules()
            for function in module.functions
            if function.node.decorators and "user_loader" in decorator_words(function.node)
        ]
        return [each.cls for value in loaded for each in options(value) if type(each) is Instance]


def _function_of(provider: Value) -> Function | None:
    if type(provider) is Class:
        provider = provider.info.member("__init__") or provider
    elif type(provider) is Instance:
        provider = provider.cls.member("__call__") or provider
    return provider.function if type(provider) is Func else None
