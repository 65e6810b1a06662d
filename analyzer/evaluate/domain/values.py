"""Abstract values: what an expression may be, as far as can be known without running it. All are immutable."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from analyzer import limits
from analyzer.evaluate.domain.base import External as External
from analyzer.evaluate.domain.base import Value as Value
from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.parameters import NO_PARAMETERS, ParamSet
from analyzer.syntax import nodes

CHOICE = "<choice>"
"""The name of a `Param` that the running function itself picked from a dictionary, by a key from its callers."""
TYPE_VARIABLE = "python.typevar"
"""The kind of the handle that `TypeVar` makes."""
ITEMS = "<items>"
"""The field of a handle that stands for a tuple: what unpacking it gives."""
TEXT = "<text>"
"""The field of a handle that stands for a string, as a URL object does: what `str()` makes of it."""


Bound = tuple[Value, ...]
"""The arguments of a call: one value for each parameter."""


class Unknown(Value, frozen=True):
    reason: str
    origin: str = ""
    """The dotted name, in a package that was not scanned, that it came from."""
    parameter: str = ""
    """The parameter that it stands for, if no scanned caller gives that a known value."""
    limit: str = ""
    """The name of the limit that made it unknown, if one did."""
    is_repetition: bool = False
    """Whether it only stands for more of the pieces before it, as after joining a list of unknown length."""


class Const(Value, frozen=True):
    value: str | int | bool | None


class Text(Value, frozen=True):
    """A string of literal pieces and holes. Build it with `text.concat`."""

    parts: tuple[str | Value, ...]


class Seq(Value, frozen=True):
    """A list, tuple, set or iterator. When not `exact`, the items are what it may hold, in any number."""

    items: tuple[Value, ...]
    exact: bool = True
    fixed: int = 0
    """How many items of an inexact sequence certainly come first, as in `(a, b, *rest)`."""

    @property
    def start(self) -> tuple[Value, ...]:
        """The items whose places are certain."""
        return self.items if self.exact else self.items[: self.fixed]

    @property
    def rest(self) -> tuple[Value, ...]:
        return () if self.exact else self.items[self.fixed :]


class Map(Value, frozen=True):
    """A dictionary. When not `exact`, it may lack these entries or hold others."""

    entries: tuple[tuple[Value, Value], ...]
    exact: bool = True

    def get(self, key: str) -> Value | None:
        for each, value in self.entries:
            if type(each) is Const and each.value == key:
                return value
        return None


class Setting(Value, frozen=True):
    """A setting or environment variable. Printed as its first known option, or as `${name}`."""

    name: str
    options: tuple[Value, ...] = ()
    """Its values, the one nearest production first. An option may be another setting."""
    scope: str = ""


class Param(Value, frozen=True):
    """A parameter of the running function, or something computed from one."""

    name: str
    fallback: Value | None = None
    """What it may be when no caller says more: every value of a dictionary that a parameter indexes."""
    source: ParamSet = NO_PARAMETERS
    """The parameters through which it could be an object, and not just data."""
    exact: bool = False
    """Whether it is the parameter itself."""


class Union(Value, frozen=True):
    """One of several values. Build it with `union`. A `Library` hook never gets one as its receiver or callee."""

    options: tuple[Value, ...]
    fork: int = 0
    """Identifies the branching that made it. The nth options of unions with the same fork belong together."""


class Handle(Value, frozen=True):
    """A library's object. Its kind and fields mean something only to the `Library` that made it."""

    kind: str
    fields: tuple[tuple[str, Value], ...] = ()
    typed: bool = False
    """Whether it only says what type of thing it is, as an `Instance` does: its fields are no names."""

    def get(self, name: str) -> Value | None:
        for each, value in self.fields:
            if each == name:
                return value
        return None

    def need(self, name: str) -> Value:
        """A field. If the handle is known only by its annotation, a `Param` that the callers may fill."""
        found = self.get(name)
        if found is not None:
            return found
        return Param(name, deps=self.deps) if self.deps else Unknown(f"the `{name}` of this object is not known here")


class Member(Value, frozen=True):
    """An attribute that scanned code does not define, usually a method about to be called."""

    receiver: Value
    name: str


class Arguments(Value, frozen=True):
    positional: tuple[Value, ...] = ()
    keywords: tuple[tuple[str, Value], ...] = ()
    more_positional: Value | None = None
    """Stands for any of the arguments in a `*args` whose length is unknown."""
    more_keywords: Value | None = None
    """Stands for any of the arguments in a `**kwargs` whose keys are unknown."""

    def get(self, position: int | None, *names: str) -> Value | None:
        """An argument that is certainly passed, by position or under any of the names."""
        if position is not None and position < len(self.positional):
            return self.positional[position]
        for name, value in self.keywords:
            if name in names:
                return value
        return None

    def find(self, position: int | None, *names: str) -> Value | None:
        """As `get`, else what an unknown `*args` or `**kwargs` may hold in its place."""
        found = self.get(position, *names)
        if found is not None or (self.more_keywords is None and self.more_positional is None):
            return found
        rest = [self.more_keywords] if position is None else [self.more_positional, self.more_keywords]
        given = [value for value in rest if value is not None]
        return union(given) if given else None

    def values(self) -> list[Value]:
        found = list(self.positional)
        for _, value in self.keywords:
            found.append(value)
        if self.more_positional is not None:
            found.append(self.more_positional)
        if self.more_keywords is not None:
            found.append(self.more_keywords)
        return found


class Func(Value, frozen=True):
    function: Function
    captured: tuple[tuple[str, Value], ...] = ()
    receiver: Value | None = None
    wrapped: Value | None = None
    """What `functools.wraps` made it pose as."""


class Partial(Value, frozen=True):
    callee: Value
    arguments: Arguments


class Class(Value, frozen=True):
    """With `deps`, it is `cls` or an annotated parameter, and so may be a subclass."""

    info: ClassInfo


class Instance(Value, frozen=True):
    """Without `arguments`, only the type is known, and it may be a subclass's instance."""

    cls: ClassInfo
    arguments: Arguments | None = None
    fields: tuple[tuple[str, Value], ...] = ()
    """Attributes set since it was constructed."""


class ModuleRef(Value, frozen=True):
    info: ModuleInfo


class Applied(Value, frozen=True):
    """A generic type with its parameters: `list[User]`, `Repository[User]`."""

    head: Value
    parameters: tuple[Value, ...]


class Imported(Value, frozen=True):
    """A name bound by an import that has not been followed yet. Reading the name follows it."""

    importer: ModuleInfo
    node: nodes.Import


class Defined(Value, frozen=True):
    """A name bound by `def`. Reading the name applies the decorators, or captures the variables around it."""

    function: Function


def past_limit(limit: str, cause: str) -> Unknown:
    """What stands for a value that a limit kept us from knowing. `limit` names a constant of `analyzer.limits`."""
    return Unknown(f"{cause} (limit {limit} = {getattr(limits, limit):,})", limit=limit)


NONE = Const(None)
TRUE = Const(True)
FALSE = Const(False)
EMPTY = Const("")
RUN_TIME = Unknown("computed at run time")
_TOO_MANY = past_limit("ALTERNATIVES", "it has too many possible values")
_TOO_MANY_CLASSES = past_limit("VAGUE_CLASSES", "it comes from an object of one of too many classes")
NO_ARGUMENTS = Arguments()


def deps_of(values: Iterable[Value]) -> ParamSet:
    deps = 0
    for value in values:
        deps |= value.deps
    return deps


def sequence(items: Iterable[Value], exact: bool = True) -> Seq:
    held = tuple(items) if exact else tuple(dict.fromkeys(items))
    if exact and len(held) > limits.COLLECTION_ITEMS:
        return sequence(held, exact=False)
    if not exact and len(held) > limits.VAGUE_OBJECTS:
        held = _fewer_objects(held)
    return Seq(held, exact, deps=deps_of(held))


def open_ended(first: Sequence[Value], rest: Iterable[Value]) -> Seq:
    """A sequence that starts with `first`, and may go on with any of `rest`."""
    held = (*first, *sequence(rest, exact=False).items)
    return Seq(held, False, len(first), deps=deps_of(held))


def many(item: Value) -> Seq:
    """A collection of any number of such items."""
    return Seq((item,), False, deps=item.deps)


def mapping(entries: Iterable[tuple[Value, Value]], exact: bool = True) -> Map:
    held = tuple(entries)
    deps = 0
    for key, value in held:
        deps |= key.deps | value.deps
    return Map(held, exact, deps=deps)


def as_map(entries: Mapping[str, Value]) -> Map:
    """A dictionary that has at least these entries."""
    return mapping([(Const(name), value) for name, value in entries.items()], exact=False)


def handle(
    kind: str, fields: Mapping[str, Value] | None = None, deps: ParamSet = NO_PARAMETERS, typed: bool = False
) -> Handle:
    held = fields or {}
    return Handle(kind, tuple(held.items()), typed, deps=deps | deps_of(held.values()))


def arguments(
    positional: Iterable[Value] = (),
    keywords: Mapping[str, Value] | None = None,
    more_positional: Value | None = None,
    more_keywords: Value | None = None,
) -> Arguments:
    held = tuple(positional)
    deps = deps_of(held)
    if keywords:
        deps |= deps_of(keywords.values())
    if more_positional is not None:
        deps |= more_positional.deps
    if more_keywords is not None:
        deps |= more_keywords.deps
    return Arguments(held, tuple(keywords.items()) if keywords else (), more_positional, more_keywords, deps=deps)


def union(values: Iterable[Value]) -> Value:
    """Any one of the values. Unknowns fold into one, and so do parameters."""
    found: dict[Value, None] = {}
    unknown: Value | None = None
    param: Param | None = None
    handles = 0
    for value in values:
        for option in value.options if type(value) is Union else (value,):
            if type(option) is Unknown:
                unknown = option if unknown is None or option.limit else unknown
            elif type(option) is Param and option.fallback is None:
                param = option if param is None or param == option else _either(param, option)
            else:
                handles += type(option) is Handle
                found[option] = None
    held = tuple(_pool_handles(found) if handles > 1 else found)
    if param is not None:
        held += (param,)
    if unknown is not None:
        held += (unknown,)
    if len(held) > limits.VAGUE_OBJECTS:
        held = _fewer_objects(held)
    if len(held) <= 1:
        return held[0] if held else RUN_TIME
    return Union(held, deps=deps_of(held)) if len(held) <= limits.ALTERNATIVES else _TOO_MANY


def _fewer_objects(values: tuple[Value, ...]) -> tuple[Value, ...]:
    """Reduces objects that were given no text to their classes, or to an unknown if there are too many classes."""
    vague = dict.fromkeys(each for each in values if type(each) is Instance and not _was_given_text(each))
    if len(vague) <= limits.VAGUE_OBJECTS:
        return values
    types = {Instance(each.cls): None for each in vague}
    return (
        *[each for each in values if each not in vague],
        *(types if len(types) <= limits.VAGUE_CLASSES else [_TOO_MANY_CLASSES]),
    )


def _was_given_text(instance: Instance) -> bool:
    given = instance.arguments.values() if instance.arguments else ()
    return instance.cls.is_enum or any(literal(each) or type(each) in (Text, Setting, Handle) for each in given)


def _either(one: Param, other: Param) -> Param:
    return Param(one.name, None, one.source | other.source, deps=one.deps | other.deps)


def _pool_handles(values: Iterable[Value]) -> Iterable[Value]:
    """Merges handles that differ only in their inexact sequences. Otherwise n optional filters make 2**n queries."""
    pooled: dict[object, Value] = {}
    for value in values:
        if type(value) is not Handle:
            pooled[value] = value
            continue
        shape = value.kind, *[name if type(v) is Seq and not v.exact else (name, v) for name, v in value.fields]
        known = pooled.setdefault(shape, value)
        if known is not value and type(known) is Handle:
            fields = tuple(
                (name, sequence(one.items + other.items, exact=False))
                if one != other and type(one) is Seq and type(other) is Seq
                else (name, one)
                for (name, one), (_, other) in zip(known.fields, value.fields, strict=True)
            )
            pooled[shape] = Handle(value.kind, fields, value.typed, deps=known.deps | value.deps)
    return pooled.values()


def options(value: Value) -> tuple[Value, ...]:
    """The members of a union, or the value alone."""
    return value.options if type(value) is Union else (value,)


def possibilities(value: Value) -> list[Value]:
    """As `options`, also looking through settings and fallbacks."""
    if type(value) is Union or (type(value) is Setting and value.options):
        return [each for option in value.options for each in possibilities(option)]
    if type(value) is Param and value.fallback is not None:
        return possibilities(value.fallback)
    return [value]


def each_option(value: Value, change: Callable[[Value], Value]) -> Value:
    """Applies a function to every possibility, keeping the union, setting or fallback around them."""
    if type(value) is Union:
        return union([each_option(option, change) for option in value.options])
    if type(value) is Setting and value.options:
        changed = tuple(option if option == NONE else each_option(option, change) for option in value.options)
        return Setting(value.name, changed, value.scope, deps=deps_of(changed))
    if type(value) is Param and value.fallback is not None:
        return depending(each_option(value.fallback, change), value.deps, value.name)
    return change(value)


def depending(fallback: Value, deps: ParamSet, name: str) -> Value:
    """A value that is `fallback` unless the callers, through the parameters in `deps`, tell more."""
    if not deps:
        return fallback
    if type(fallback) is Param:
        return Param(name, fallback.fallback, fallback.source, deps=deps | fallback.deps)
    deps |= fallback.deps
    if type(fallback) is Union and any(map(_only_depends, fallback.options)):
        # Nested, they would double with each branch that refines the value.
        fallback = union([_only_depends(each) or each for each in fallback.options])
    return Param(name, None if type(fallback) is Unknown else fallback, deps=deps)


def _only_depends(value: Value) -> Value | None:
    """The fallback of a value that `depending` made of library objects."""
    held = value.fallback if type(value) is Param else None
    return held if held and any(type(each) is Handle for each in options(held)) else None


def derived(*sources: Value) -> Value:
    """The unknown result of an operation on these values. It depends on every parameter that they depend on."""
    deps, name, unknown = 0, "", RUN_TIME
    for each in reversed(sources):
        deps |= each.deps
        if type(each) is Param:
            name = each.name
        elif type(each) is Unknown:
            unknown = each
    return Param(name, None, object_source(sources[0]), deps=deps) if deps else unknown


def object_source(value: Value) -> ParamSet:
    """The parameters that could reveal an object that a value of unknown type is, or holds."""
    if not value.deps:
        return 0
    if type(value) is Param:
        return value.source
    if type(value) is Member:
        return object_source(value.receiver)
    source = 0
    if type(value) is Map:
        for _, each in value.entries:
            source |= object_source(each)
    for each in value.items if type(value) is Seq else value.options if type(value) is Union else ():
        source |= object_source(each)
    return source


def class_behind(value: Value) -> ClassInfo | None:
    """The class of an instance, or the class itself."""
    return value.cls if type(value) is Instance else value.info if type(value) is Class else None


def defined_at(code: Value) -> tuple[ModuleInfo, int] | None:
    """The module and line of a function or a class."""
    if type(code) is Func:
        return code.function.module, code.function.node.line
    return (code.info.module, code.info.node.line) if type(code) is Class else None


def plain(value: Value) -> Value:
    """An enum member's value; anything else as it is."""
    if type(value) is Instance and value.cls.is_enum and value.fields:
        return value.fields[-1][1]
    return value


def literal(value: Value | None) -> str | None:
    """The string that a value certainly is."""
    if type(value) is Instance:
        value = plain(value)
    return value.value if type(value) is Const and type(value.value) is str else None
