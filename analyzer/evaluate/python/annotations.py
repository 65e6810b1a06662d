"""What a type annotation says about a value."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Applied,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Seq,
    Setting,
    Text,
    Union,
    Value,
    literal,
    many,
    mapping,
    object_source,
    options,
    sequence,
    union,
)
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.interpreter import Interpreter

_STANDARD = ("typing.", "typing_extensions.", "collections.", "builtins.", "contextlib.", "asyncio.", "concurrent.")
_FIRST_PARAMETER = frozenset(
    "annotated final classvar required notrequired awaitable future task contextmanager asynccontextmanager "
    "abstractcontextmanager abstractasynccontextmanager".split()
)
_COLLECTIONS = frozenset(
    "list set frozenset sequence mutablesequence iterable iterator collection deque abstractset mutableset generator "
    "asynciterable asynciterator asyncgenerator".split()
)
_MAPPINGS = frozenset({"dict", "mapping", "mutablemapping", "defaultdict", "ordereddict"})
_NUMBERS = frozenset({"int", "float", "bool"})
_SCALARS = _NUMBERS | {"str", "bytes", "anystr"}
_DATA = _COLLECTIONS | _MAPPINGS | {"tuple", "optional", "union"}
_ANY_PARAMETER = Param("", deps=1)


@dataclass(slots=True)
class Reading:
    """One annotation, evaluated."""

    written: Value = RUN_TIME
    values: dict[int, Value | None] = field(default_factory=dict)
    """A value of the type, for each set of parameter bits that it has been asked with."""
    is_data: bool = False


def _read(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr) -> Reading:
    reading = world.annotations.get(annotation)
    if reading is None:
        reading = world.annotations[annotation] = Reading()
        reading.written = world.scratch(module).evaluate(annotation)
        reading.is_data = _is_data(reading.written)
        reading.values = {1: _of_type(world, reading.written)}
    return reading


def typed(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr, deps: int) -> Value | None:
    values = _read(world, module, annotation).values
    if deps not in values:
        general = values.get(1)
        values[deps] = general and erase_parameters(general, deps)
    return values[deps]


def is_data(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr) -> bool:
    """Whether the type admits only strings, numbers and containers, in which objects are not looked for."""
    return _read(world, module, annotation).is_data


def literals(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr) -> Value | None:
    """The strings of `Literal["a", "b"]`."""
    written = _read(world, module, annotation).written
    listed = written.parameters if type(written) is Applied and _standard_name(written.head) == "literal" else ()
    return union(listed) if listed and all(map(literal, listed)) else None


def has_extras(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr | None) -> bool:
    """Whether it is `Annotated[...]`, whose extras may tell a framework what to pass."""
    written = _read(world, module, annotation).written if annotation else None
    return type(written) is Applied and _standard_name(written.head) == "annotated"


def _is_data(annotation: Value, inside: bool = False) -> bool:
    if type(annotation) is Union:
        return all(_is_data(each, inside) for each in annotation.options)
    if type(annotation) is Applied:
        name = _standard_name(annotation.head)
        is_table = name in _MAPPINGS
        return name == "literal" or (name in _DATA and all(_is_data(v, is_table) for v in annotation.parameters))
    name = _standard_name(annotation)
    return type(annotation) is Const or annotation == RUN_TIME or name in _SCALARS or (inside and name == "any")


def _standard_name(value: Value) -> str:
    return value.name.rpartition(".")[2].lower() if type(value) is External and value.name.startswith(_STANDARD) else ""


def is_scalar(annotation: nodes.Expr | None) -> bool:
    """Whether the type can hold neither a name nor an object."""
    if type(annotation) is nodes.Name:
        return annotation.id in _NUMBERS
    return type(annotation) is nodes.Literal and annotation.value is None


def refined(world: Interpreter, module: ModuleInfo, value: Value, annotation: nodes.Expr | None) -> Value:
    """The value where it says something, else its annotation."""
    if annotation is None or is_informative(value):
        return value
    return typed(world, module, annotation, object_source(value)) or value


def is_informative(value: Value) -> bool:
    if type(value) is Union:
        return any(map(is_informative, value.options))
    if type(value) is Seq:
        return any(map(is_informative, value.items))
    if type(value) is Map:
        return any(is_informative(item) for _, item in value.entries)
    if type(value) is Const:
        return type(value.value) is str
    if type(value) is Param:
        return value.fallback is not None
    return type(value) in (Instance, Handle, Class, Func, Text, Setting)


def _of_type(world: Interpreter, annotation: Value) -> Value | None:
    """A value of a type, depending on parameter bit 1."""
    if type(annotation) is Class:
        return Instance(annotation.info, deps=1)
    if type(annotation) is Union:
        return _any_of(world, annotation.options)
    if type(annotation) is External:
        return _of_library_type(world, annotation.name, ())
    if type(annotation) is not Applied:
        return None
    if type(annotation.head) is not External:
        return _of_type(world, annotation.head)
    if annotation.head.name.startswith(_STANDARD):
        return _of_generic(world, annotation.head.name.rpartition(".")[2].lower(), annotation.parameters)
    return _of_library_type(world, annotation.head.name, annotation.parameters)


def _any_of(world: Interpreter, types: tuple[Value, ...]) -> Value | None:
    known = [value for each in types if (value := _of_type(world, each)) is not None]
    if not known:
        return None
    # `Table | str` may just as well be the string.
    return union([*known, _ANY_PARAMETER] if External("builtins.str") in types else known)


def _of_library_type(world: Interpreter, name: str, parameters: tuple[Value, ...]) -> Value | None:
    if name.startswith(_STANDARD):
        return None
    return world.hooks.annotated(name, [_of_type(world, each) for each in parameters], 1)


def _of_generic(world: Interpreter, name: str, parameters: tuple[Value, ...]) -> Value | None:
    if name in ("optional", "union"):
        return _any_of(world, parameters)
    inner = [_of_type(world, each) for each in parameters]
    if not any(inner):
        return None
    if name in _FIRST_PARAMETER:
        return inner[0]
    if name == "coroutine":
        return inner[-1]
    if name == "type" and inner[0] is not None:
        classes = [Class(each.cls, deps=1) for each in options(inner[0]) if type(each) is Instance]
        return union(classes) if classes else None
    held = [each or _ANY_PARAMETER for each in inner]
    if name in _COLLECTIONS or (name == "tuple" and _is_variadic(parameters)):
        return many(held[0])
    if name == "tuple":
        return sequence(held)
    return mapping([(held[0], held[-1])], exact=False) if name in _MAPPINGS else None


def _is_variadic(parameters: tuple[Value, ...]) -> bool:
    return len(parameters) == 2 and type(parameters[1]) not in (External, Class, Applied, Union, Member, Handle)
