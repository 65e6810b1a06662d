"""Keeps constructed objects small. They share parts, so comparing them as trees would take exponential time."""

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import (
    Arguments,
    External,
    Func,
    Instance,
    Member,
    Param,
    Seq,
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
            [_slim(each) for each in given.positional],
            {name: _slim(each) for name, each in given.keywords},
            given.more_positional,
            given.more_keywords,
        )
    return Instance(cls, given, deps=given.deps)


def _slim(value: Value) -> Value:
    """Leaves only the type of an object whose construction says nothing, or that holds too many others."""
    if type(value) is Instance:
        is_kept = not adds_nothing(value) and _size(value, limits.NESTED_OBJECTS) <= limits.NESTED_OBJECTS
        return value if is_kept else Instance(value.cls, deps=value.deps)
    if type(value) is Func and value.receiver is not None:
        return Func(value.function, value.captured, _slim(value.receiver), value.wrapped, deps=value.deps)
    if type(value) is Union:
        return union(map(_slim, value.options))
    return sequence(map(_slim, value.items), value.exact) if type(value) is Seq else value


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


def is_opaque(value: Value) -> bool:
    if type(value) is Param:
        return value.fallback is None
    return type(value) is Unknown or type(value) is Member or type(value) is External


def is_telling(instance: Instance) -> bool:
    """Whether an object was given anything but unknowns and objects known only by their type."""
    if instance.fields:
        return True
    given = instance.arguments.values() if instance.arguments else ()
    return not all(is_opaque(each) or (type(each) is Instance and each.arguments is None) for each in given)


def adds_nothing(instance: Instance) -> bool:
    """Whether a constructed object is just what its class's own methods take `self` to be."""
    constructor = instance.cls.member("__init__")
    if instance.arguments is None or type(constructor) is not Func or is_telling(instance):
        return False
    # An untyped parameter learns its type from the argument, and a default may be a name.
    parameters = constructor.function.node.parameters[1:]
    return all(each.annotation is not None and each.default is None for each in parameters)
