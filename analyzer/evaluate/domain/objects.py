"""Keeps constructed objects small. They share parts, so comparing them as trees would take exponential time."""

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    Arguments,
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
    Unknown,
    Value,
    arguments,
    sequence,
    union,
)


def constructed(cls: ClassInfo, given: Arguments) -> Instance:
    if any(type(each) in (Instance, Func, Union, Seq) for each in given.values()):
        given = arguments(
            [_simplified(each) for each in given.positional],
            {name: _simplified(each) for name, each in given.keywords},
            given.more_positional,
            given.more_keywords,
        )
    return Instance(cls, given, deps=given.deps)


def _simplified(value: Value) -> Value:
    """Leaves only the type of an object whose construction says nothing, or that holds too many others."""
    if type(value) is Instance:
        is_kept = not adds_nothing(value) and _size(value, limits.NESTED_OBJECTS) <= limits.NESTED_OBJECTS
        return value if is_kept else Instance(value.cls, deps=value.deps)
    if type(value) is Func and value.receiver is not None:
        return Func(value.function, value.captured, _simplified(value.receiver), value.wrapped, deps=value.deps)
    if type(value) is Union:
        return union(map(_simplified, value.options))
    return sequence(map(_simplified, value.items), value.exact) if type(value) is Seq else value


def _size(value: Value, limit: int) -> int:
    if type(value) is Instance:
        held = [*(value.arguments.values() if value.arguments else ()), *(each for _, each in value.fields)]
    elif type(value) is Func:
        held = [*(each for _, each in value.captured), *([value.receiver] if value.receiver else ())]
    elif type(value) is Union:
        held = list(value.options)
    else:
        return 0
    size = 1
    for each in held:
        if size > limit:
            break
        size += _size(each, limit - size)
    return size


def is_informative(value: Value) -> bool:
    """Whether a value is, or holds, a string, object, class or function that is at least partly known."""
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


def is_opaque(value: Value) -> bool:
    if type(value) is Param:
        return value.fallback is None
    return type(value) is Unknown or type(value) is Member or type(value) is External


def has_known_contents(instance: Instance) -> bool:
    """Whether an object was given anything but unknowns and objects known only by their type."""
    if instance.fields:
        return True
    given = instance.arguments.values() if instance.arguments else ()
    return not all(is_opaque(each) or (type(each) is Instance and each.arguments is None) for each in given)


def adds_nothing(instance: Instance) -> bool:
    """Whether knowing how an object was constructed tells no more than knowing its class."""
    constructor = instance.cls.member("__init__")
    if instance.arguments is None or type(constructor) is not Func or has_known_contents(instance):
        return False
    # An untyped parameter learns its type from the argument, and a default may be a name.
    parameters = constructor.function.node.parameters[1:]
    return all(each.annotation is not None and each.default is None for each in parameters)
