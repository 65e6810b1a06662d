"""What a type annotation says about a value."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.parameters import FIRST_PARAMETER, ParamSet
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
    Member,
    Param,
    Union,
    Value,
    arguments,
    literal,
    many,
    mapping,
    object_source,
    options,
    sequence,
    union,
)
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

if TYPE_CHECKING:
    from analyzer.evaluate.python.interpreter import Interpreter

_STANDARD = ("typing.", "typing_extensions.", "collections.", "builtins.", "contextlib.", "asyncio.", "concurrent.")
_TRANSPARENT = frozenset(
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
_ANY_PARAMETER = Param("", deps=FIRST_PARAMETER)


@dataclass(slots=True)
class Annotation:
    """One annotation, evaluated."""

    written: Value = RUN_TIME
    values: dict[ParamSet, Value | None] = field(default_factory=dict)
    """A value of the type, for each set of parameters that it has been asked with."""
    is_data: bool = False


class Annotations:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self._evaluated: dict[nodes.Expr, Annotation] = {}
        self._by_type: dict[Value, Annotation] = {}

    def of(self, module: ModuleInfo, node: nodes.Expr) -> Annotation:
        annotation = self._evaluated.get(node)
        if annotation is None:
            self._evaluated[node] = Annotation()
            written = self._world.scratch(module).evaluate(node)
            annotation = self._by_type.get(written) if self._world.modules_done else None
            if annotation is None:
                annotation = Annotation(written, {FIRST_PARAMETER: _of_type(self._world, written)}, _is_data(written))
            self._evaluated[node] = self._by_type[written] = annotation
        return annotation

    def forget(self) -> None:
        self._evaluated.clear()
        self._by_type.clear()


def typed(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr, deps: ParamSet) -> Value | None:
    values = world.annotations.of(module, annotation).values
    if deps not in values:
        general = values.get(FIRST_PARAMETER)
        values[deps] = general and erase_parameters(general, deps)
    return values[deps]


def typed_with(
    world: Interpreter, module: ModuleInfo, annotation: nodes.Expr, variables: dict[str, Value], deps: ParamSet
) -> Value | None:
    """As `typed`, where some type variables stand for classes."""
    run = world.scratch(module)
    run.scope = variables
    general = _of_type(world, run.evaluate(annotation))
    return general and erase_parameters(general, deps)


def is_data(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr) -> bool:
    """Whether the type admits only strings, numbers and containers, in which objects are not looked for."""
    return world.annotations.of(module, annotation).is_data


def literals(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr) -> Value | None:
    """The strings of `Literal["a", "b"]`."""
    written = world.annotations.of(module, annotation).written
    listed = written.parameters if type(written) is Applied and _standard_name(written.head) == "literal" else ()
    return union(listed) if listed and all(map(literal, listed)) else None


def has_extras(world: Interpreter, module: ModuleInfo, annotation: nodes.Expr | None) -> bool:
    """Whether it is `Annotated[...]`, whose extras may tell a framework what to pass."""
    written = world.annotations.of(module, annotation).written if annotation else None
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


def _of_type(world: Interpreter, annotation: Value) -> Value | None:
    """A value of a type, which depends on the first parameter. `typed` puts others in its place."""
    if type(annotation) is Class:
        return Instance(annotation.info, deps=FIRST_PARAMETER)
    if type(annotation) is Union:
        return _any_of(world, annotation.options)
    if type(annotation) is External:
        return _of_library_type(world, annotation.name, ())
    if type(annotation) is not Applied:
        return None
    if type(annotation.head) is not External:
        return _for_models(world, annotation) or _of_type(world, annotation.head)
    if annotation.head.name.startswith(_STANDARD):
        return _of_generic(world, annotation.head.name.rpartition(".")[2].lower(), annotation.parameters)
    return _of_library_type(world, annotation.head.name, annotation.parameters)


def _for_models(world: Interpreter, annotation: Applied) -> Value | None:
    """`Repository[User]`: its one subclass for that model, or else an object whose constructor is given the model."""
    generic = annotation.head.info if type(annotation.head) is Class else None
    given = zip(generic.type_variables if generic else (), annotation.parameters, strict=False)
    models = {name: each for name, each in given if type(each) is Class and world.is_claimed(each.info)}
    if generic is None or not models:
        return None
    below = [each for each in generic.descendants() if all(v in each.type_arguments.values() for v in models.values())]
    if below:
        is_family = all(below[0] in each.mro for each in below)
        return Instance(below[0], deps=FIRST_PARAMETER) if is_family else None
    constructor = generic.member("__init__")
    keywords: dict[str, Value] = {}
    for parameter in constructor.function.node.parameters if type(constructor) is Func else ():
        match list(words_in(parameter.annotation)):
            case ["type" | "Type", *_, variable] if variable in models:
                keywords[parameter.name] = models[variable]
    return Instance(generic, arguments((), keywords)) if keywords else None


def _any_of(world: Interpreter, types: tuple[Value, ...]) -> Value | None:
    known = [value for each in types if (value := _of_type(world, each)) is not None]
    if not known:
        return None
    # `Table | str` may just as well be the string.
    return union([*known, _ANY_PARAMETER] if External("builtins.str") in types else known)


def _of_library_type(world: Interpreter, name: str, parameters: tuple[Value, ...]) -> Value | None:
    if name.startswith(_STANDARD):
        return None
    return world.hooks.annotated(name, [_of_type(world, each) for each in parameters], FIRST_PARAMETER)


def _of_generic(world: Interpreter, name: str, parameters: tuple[Value, ...]) -> Value | None:
    if name in ("optional", "union"):
        return _any_of(world, parameters)
    inner = [_of_type(world, each) for each in parameters]
    if not any(inner):
        return None
    if name in _TRANSPARENT:
        return inner[0]
    if name == "coroutine":
        return inner[-1]
    if name == "type" and inner[0] is not None:
        classes = [Class(each.cls, deps=FIRST_PARAMETER) for each in options(inner[0]) if type(each) is Instance]
        return union(classes) if classes else None
    held = [each or _ANY_PARAMETER for each in inner]
    if name in _COLLECTIONS or (name == "tuple" and _is_variadic(parameters)):
        return many(held[0])
    if name == "tuple":
        return sequence(held)
    return mapping([(held[0], held[-1])], exact=False) if name in _MAPPINGS else None


def _is_variadic(parameters: tuple[Value, ...]) -> bool:
    return len(parameters) == 2 and type(parameters[1]) not in (External, Class, Applied, Union, Member, Handle)
