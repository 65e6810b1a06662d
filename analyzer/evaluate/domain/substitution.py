"""Restates a value that depends on one function's parameters in terms of another's."""

from collections.abc import Callable, Sequence

from analyzer.evaluate.domain.objects import constructed
from analyzer.evaluate.domain.parameters import FIRST_PARAMETER, NO_PARAMETERS, ParamSet, parameters_before
from analyzer.evaluate.domain.text import as_hole, concat
from analyzer.evaluate.domain.values import (
    CHOICE,
    RUN_TIME,
    Arguments,
    Class,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Partial,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    deps_of,
    object_source,
    options,
    union,
)


def held_objects(value: Value) -> ParamSet:
    """The parameters that could reveal more of the objects in a value, whether or not their types are known."""
    if type(value) is Seq or type(value) is Union:
        found = 0
        for each in value.items if type(value) is Seq else options(value):
            found |= held_objects(each)
        return found
    return value.deps if type(value) in (Instance, Class, Handle) else object_source(value)


def computed_deps(value: Value, parameters: Sequence[Value]) -> ParamSet:
    """The parameters that a value is computed from. Those that it merely contains can be substituted."""
    if not value.deps or value in parameters:
        return 0
    held: Sequence[str | Value]
    if type(value) is Text:
        held = value.parts
    elif type(value) is Seq:
        held = value.items
    elif type(value) is Union:
        held = value.options
    elif type(value) is Map:
        held = [each for entry in value.entries for each in entry]
    elif type(value) is Func:
        held = [each for _, each in value.captured] + [each for each in (value.receiver, value.wrapped) if each]
    elif type(value) is Instance and value.arguments is not None and not value.fields:
        held = value.arguments.values()
    else:
        return value.deps
    deps = 0
    for each in held:
        if not isinstance(each, str) and each.deps & ~deps:
            deps |= computed_deps(each, parameters)
    return deps


class Substitution:
    """Puts a call's arguments in place of the callee's parameters. Those before `offset` are captured, and stay."""

    def __init__(
        self, parameters: Sequence[Value], arguments: Sequence[Value], offset: int, lost: Value = RUN_TIME
    ) -> None:
        self._lost = lost
        self._arguments = arguments
        self._offset = offset
        self._outer = parameters_before(offset)
        self._done: dict[Value, Value] = dict(zip(parameters, arguments, strict=True))

    def deps(self, deps: ParamSet) -> ParamSet:
        return deps & self._outer | deps_of(self.sources(deps))

    def captured(self, deps: ParamSet) -> ParamSet:
        """Those of the parameters that belong to the functions around the callee."""
        return deps & self._outer

    def source(self, source: ParamSet) -> ParamSet:
        found = source & self._outer
        for argument in self.sources(source):
            found |= held_objects(argument)
        return found

    def sources(self, deps: ParamSet) -> list[Value]:
        """The arguments that are given for these parameters."""
        own = deps >> self._offset
        return [argument for index, argument in enumerate(self._arguments) if own >> index & 1]

    def unknown(self, param: Param) -> Value:
        holes = map(as_hole, self.sources(param.deps))
        return next((hole for hole in holes if type(hole) is Unknown and hole != RUN_TIME), self._lost)

    def __call__(self, value: Value) -> Value:
        if not value.deps >> self._offset:
            return value
        done = self._done.get(value)
        if done is None:
            done = self._done[value] = self._rebuild(value, self.deps(value.deps))
        return done

    def _rebuild(self, value: Value, deps: ParamSet) -> Value:
        if type(value) is Param:
            fallback = self._optional(value.fallback)
            name = "name" if value.name == CHOICE else value.name
            return (
                Param(name, fallback, self.source(value.source), deps=deps) if deps else fallback or self.unknown(value)
            )
        if type(value) is Instance:
            given = value.arguments and constructed(value.cls, self._restate(value.arguments)).arguments
            return Instance(value.cls, given, self._fields(value.fields), deps=deps)
        if type(value) is Text:
            return concat([part if isinstance(part, str) else self(part) for part in value.parts])
        if type(value) is Union:
            return union([self(option) for option in value.options])
        if type(value) is Seq:
            return Seq(tuple([self(item) for item in value.items]), value.exact, value.fixed, deps=deps)
        if type(value) is Map:
            return Map(tuple([(self(key), self(item)) for key, item in value.entries]), value.exact, deps=deps)
        if type(value) is Member:
            receiver = self(value.receiver)
            return Member(receiver, value.name, deps=deps)
        if type(value) is Handle:
            return Handle(value.kind, self._fields(value.fields), value.typed, deps=deps)
        if type(value) is Func:
            receiver_or_none, wrapped = self._optional(value.receiver), self._optional(value.wrapped)
            return Func(value.function, self._fields(value.captured), receiver_or_none, wrapped, deps=deps)
        if type(value) is Class:
            return Class(value.info, deps=deps)
        if type(value) is Setting:
            return Setting(value.name, tuple([self(option) for option in value.options]), value.scope, deps=deps)
        if type(value) is Partial:
            return Partial(self(value.callee), self._restate(value.arguments), deps=deps)
        return self._restate(value) if type(value) is Arguments else RUN_TIME

    def _optional(self, value: Value | None) -> Value | None:
        return None if value is None else self(value)

    def _fields(self, fields: tuple[tuple[str, Value], ...]) -> tuple[tuple[str, Value], ...]:
        return tuple([(name, self(value)) for name, value in fields]) if fields else ()

    def _restate(self, given: Arguments) -> Arguments:
        if not given.deps >> self._offset:
            return given
        return Arguments(
            tuple([self(value) for value in given.positional]),
            self._fields(given.keywords),
            self._optional(given.more_positional),
            self._optional(given.more_keywords),
            deps=self.deps(given.deps),
        )


class _Erasure(Substitution):
    def __init__(self, deps: ParamSet, offset: int, unknown: Callable[[Param], Value]) -> None:
        super().__init__((), (), offset)
        self._deps = deps
        self._unknown = unknown

    def deps(self, deps: ParamSet) -> ParamSet:
        return deps & self._outer | self._deps

    def source(self, source: ParamSet) -> ParamSet:
        return self.deps(source) if source >> self._offset else source

    def unknown(self, param: Param) -> Value:
        return self._unknown(param)


def _unsupplied(param: Param) -> Value:
    return (
        Unknown(f"it depends on `{param.name}`, which no scanned code gives a known value", parameter=param.name)
        if param.name.isidentifier()
        else RUN_TIME
    )


def erase_parameters(value: Value, deps: ParamSet = NO_PARAMETERS, offset: int = 0) -> Value:
    """The value with its parameters made unknown or, given `deps`, made to depend on those instead."""
    if not value.deps >> offset or (value.deps == deps == FIRST_PARAMETER and type(value) is Instance):
        return value
    return _Erasure(deps, offset, _unsupplied)(value)
