"""What an object's attribute holds: whatever its constructor, its other methods and its class body assign."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct, field

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.effects import known_characters
from analyzer.evaluate.domain.join import join_all
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.parameters import FIRST_PARAMETER, NO_PARAMETERS, ParamSet
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Applied,
    Class,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Param,
    Seq,
    Text,
    Union,
    Value,
    depending,
    past_limit,
)
from analyzer.evaluate.python import annotations as types
from analyzer.evaluate.python import binding, classes
from analyzer.evaluate.python.registries import OWN_ITEMS
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run
    from analyzer.evaluate.python.interpreter import Interpreter

BASE = "<base>"
"""The pseudo-attribute that holds what a library's base class made of `super().__init__(...)`."""

_ASSIGNED_TOO_OFTEN = past_limit("ASSIGNMENTS", "it is assigned in too many places")
_NO_ITEMS = Map((), exact=False)
_PLAIN_BASES = ("builtins.", "abc.", "typing.Generic", "typing.Protocol", "enum.")


class Slot(Struct, gc=False):
    """Everything that a class and its relatives say about one attribute name."""

    cls: ClassInfo
    name: str
    member: Value | None
    annotation: tuple[ModuleInfo, nodes.Expr] | None
    initialiser: Function | None
    """The nearest `__init__` that assigns it."""
    setters: list[Function]
    overriders: tuple[ClassInfo, ...]
    constant: Value | None = None
    """Its value, once that is known not to depend on the object."""
    values: dict[Value, Value | None] = field(default_factory=dict)
    """Otherwise, its value for each object that has been asked."""


class Slots:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self._slots: dict[tuple[ClassInfo, str], Slot] = {}
        self._outside: dict[str, dict[tuple[ClassInfo, Value], None]] = defaultdict(dict)

    def of(self, cls: ClassInfo, name: str) -> Slot:
        found = self._slots.get((cls, name))
        if found is None:
            found = Slot(cls, name, None, None, None, [], ())
            for each in cls.mro:
                if found.member is None and name in each.members:
                    found.member = each.members[name]
                if found.annotation is None and name in each.annotations:
                    found.annotation = each.module, each.annotations[name]
                for function in each.assigners.get(name, ()) if each.assigners else ():
                    if function.name == "__init__":
                        found.initialiser = found.initialiser or function
                    elif function.name != "__init_subclass__":
                        found.setters.append(function)
            if cls.subclasses:
                below = self._world.hierarchy.descendants(cls)
                found.overriders = tuple([each for each in below if name in each.members or name in each.assigners])
            if self._world.modules_done:
                self._slots[cls, name] = found
        return found

    def note_outside_assignment(self, cls: ClassInfo, name: str, value: Value) -> None:
        """An assignment from outside the class, such as `database.client = connect()`."""
        self._outside[name][cls, value] = None

    def assigned_outside(self, slot: Slot) -> list[Value]:
        """An attribute that starts as None is often a connection that start-up code fills in."""
        if self._world.modules_done:
            self._world.run_around(slot.name, self._world.mentions.of_assignment)
        found = [value for cls, value in self._outside.get(slot.name, ()) if cls in slot.cls.mro]
        return _within_limit([value for value in found if type(value) in (Handle, Instance, Union)])


class _Assigned(Struct, gc=False):
    """What one place assigns to an attribute."""

    value: Value | None
    varies: bool = False
    """Whether it depends on the object."""
    is_final: bool = True
    """False if it was read from a method that is still running."""


def read(run: Run, receiver: Value, slot: Slot) -> Value | None:
    if slot.constant is not None and type(receiver) is Instance:
        return slot.constant
    if receiver in slot.values:
        return slot.values[receiver]
    was_truncated, run.truncated = run.truncated, False
    setters = [setter for setter in slot.setters if _can_set(setter, receiver)]
    assigned = [_assigned_by(run, receiver, setter, slot.name) for setter in setters[: limits.ASSIGNMENTS]]
    if len(setters) > limits.ASSIGNMENTS:
        assigned.append(_Assigned(_ASSIGNED_TOO_OFTEN))
    if type(receiver) is Instance and slot.initialiser is not None:
        first = _initialised(run, receiver, slot.initialiser, slot.name)
    elif type(receiver) is Instance and (given := _given_to_record(run, receiver, slot)):
        first = _Assigned(given, varies=True)
    else:
        first = _Assigned(slot.member)
    if not slot.setters and (first.value == NONE or (first.value is None and _may_be_set_outside(receiver, slot))):
        assigned = [_Assigned(value) for value in run.world.slots.assigned_outside(slot)]
    assigned.insert(0, first)
    found = [each.value for each in assigned if each.value is not None]
    value = as_fillable(join_all(found)) if found else None
    varies = any(each.varies for each in assigned)
    if slot.annotation is not None and (value is None or not is_informative(value)):
        declared = _declared(run, slot, receiver.deps if value is None or varies else 0)
        value, varies = declared or value, varies or value is None
    if value is None and slot.initialiser and type(receiver) is Instance:
        value = RUN_TIME
    if not run.truncated and all(each.is_final for each in assigned):
        if slot.initialiser and not varies and type(receiver) is Instance:
            slot.constant = value
        else:
            slot.values[receiver] = value
    run.truncated |= was_truncated
    return value


def _may_be_set_outside(receiver: Value, slot: Slot) -> bool:
    return type(receiver) is Instance and not library_bases(slot.cls) and not slot.overriders and not slot.annotation


def _within_limit(assigned: list[Value]) -> list[Value]:
    return assigned if len(assigned) <= limits.ASSIGNMENTS else [*assigned[: limits.ASSIGNMENTS], _ASSIGNED_TOO_OFTEN]


def _can_set(setter: Function, receiver: Value) -> bool:
    return type(receiver) is Instance or setter.binding in ("classmethod", "classproperty")


def as_fillable(value: Value) -> Value:
    """Makes an empty list or dictionary inexact: one kept in an attribute or a global is filled elsewhere."""
    if type(value) is Seq and not value.items:
        return Seq((), exact=False)
    return Map((), exact=False) if type(value) is Map and not value.entries else value


def _declared(run: Run, slot: Slot, deps: ParamSet) -> Value | None:
    if slot.annotation is None:
        return None
    module, annotation = slot.annotation
    written = annotation.index if type(annotation) is nodes.Subscript else annotation
    if type(written) is nodes.Name and type(bound := slot.cls.type_arguments.get(written.id)) is Class:
        head = run.world.scratch(module).evaluate(annotation)
        if type(head) is not Applied:
            return Instance(bound.info)
        if type(head.head) is External and head.head.name.lower().endswith(".type"):
            return bound
    return types.typed(run.world, module, annotation, deps)


def _initialised(run: Run, instance: Instance, assigner: Function, name: str) -> _Assigned:
    summaries = run.world.summaries
    value, is_final = summaries.field(run, assigner, name)
    if value is None or not value.deps:
        return _Assigned(value, False, is_final)
    if assigner.owner is not instance.cls and (source := _copied_from(assigner, name)):
        # An inherited constructor copies what this subclass has set, which may be the same for all of its objects.
        origin = run.world.slots.of(instance.cls, source).initialiser
        copied = summaries.field(run, origin, source) if origin else None
        if copied and copied.value is not None and not copied.value.deps:
            return _Assigned(copied.value, True, is_final and copied.is_final)
        if origin and instance.arguments is not None and not _copied_from(origin, source):
            held = _initialised(run, instance, origin, source)
            return _Assigned(held.value, True, is_final and held.is_final)
    constructor = instance.cls.member("__init__")
    if type(constructor) is Func and instance.arguments is not None:
        receiver = Instance(instance.cls, instance.arguments, deps=instance.deps)
        bound, _ = binding.bind(run, constructor.function, receiver, instance.arguments)
        precise = summaries.field(run, constructor.function, name, bound)
        is_final &= precise.is_final
        if precise.value is not None:
            return _Assigned(precise.value, True, is_final)
    elif type(constructor) is Func and constructor.function is not assigner:
        own = summaries.field(run, constructor.function, name)
        value, is_final = own.value or value, is_final and own.is_final
        assigner = constructor.function if own.value else assigner
    if value.deps & FIRST_PARAMETER and assigner.owner is not instance.cls and type(value) in (Text, Union, Param):
        # An inherited constructor makes the value of class attributes, which this subclass may override.
        is_open = value.deps != FIRST_PARAMETER and instance.deps
        if not (is_open and (type(value) is Union or known_characters(value))):
            declared = (each.annotation for each in assigner.node.parameters[1:])
            unknown = [(each and types.typed(run.world, assigner.module, each, 0)) or RUN_TIME for each in declared]
            precise = summaries.field(run, assigner, name, (Instance(instance.cls, deps=instance.deps), *unknown))
            if precise.value is not None and not is_open:
                return _Assigned(precise.value, True, is_final and precise.is_final)
            if type(precise.value) is Text:
                # The callers may still say what the other parameters were.
                return _Assigned(depending(precise.value, instance.deps, name), True, is_final and precise.is_final)
    return _Assigned(erase_parameters(value, instance.deps), True, is_final)


@lru_cache(maxsize=8192)
def _copied_from(constructor: Function, name: str) -> str:
    """The `other` of `self.name = self.other`, where the constructor does not set that one itself."""
    for statement in constructor.node.body:
        match statement:
            case nodes.Assign(
                [nodes.Attribute(nodes.Name("self"), target)], nodes.Attribute(nodes.Name("self"), source)
            ):
                if target == name and source not in constructor.node.fields:
                    return source
    return ""


def _assigned_by(run: Run, receiver: Value, setter: Function, name: str) -> _Assigned:
    summaries = run.world.summaries
    value, is_final = summaries.field(run, setter, name)
    if value is None or not value.deps:
        return _Assigned(value, False, is_final)
    is_from_self = value.deps == FIRST_PARAMETER
    if not is_from_self and type(value) is not Instance and (supplied := summaries.supplied(setter, name)):
        return _Assigned(join_all(_within_limit(supplied)), False, is_final)
    if is_from_self and type(receiver) is Instance and receiver.arguments is not None:
        precise = summaries.field(run, setter, name, (receiver, *[RUN_TIME] * (len(setter.node.parameters) - 1)))
        return _Assigned(precise.value or erase_parameters(value), True, is_final and precise.is_final)
    deps = receiver.deps if value.deps & FIRST_PARAMETER else NO_PARAMETERS
    return _Assigned(erase_parameters(value, deps), True, is_final)


def _given_to_record(run: Run, instance: Instance, slot: Slot) -> Value | None:
    """A field of a dataclass or the like, whose constructor is generated."""
    cls, given = instance.cls, instance.arguments
    if cls.is_enum:
        return None
    if given is not None:
        names = record_fields(cls) if cls.member("__init__") is None else []
        found = given.get(names.index(slot.name) if slot.name in names else None, slot.name)
        # attrs leaves the underscore of a private field out of the constructor's parameter.
        found = found or (given.get(None, slot.name[1:]) if slot.name in names and slot.name[0] == "_" else None)
        if found is None and slot.name in names and slot.member is None:
            return given.find(len(names), slot.name)
        return found
    if slot.annotation is None or not instance.deps or not _is_record(cls):
        return None
    default = slot.member if slot.member is not None and is_informative(slot.member) else None
    is_data = types.is_data(run.world, *slot.annotation)
    held = Param(slot.name, default, 0 if is_data else instance.deps, deps=instance.deps)
    return _declared(run, slot, instance.deps) or held


def record_fields(cls: ClassInfo) -> list[str]:
    return list(dict.fromkeys(name for each in reversed(cls.mro) for name in each.annotations))


def _is_record(cls: ClassInfo) -> bool:
    return any(each.decorators for each in cls.mro) or bool(library_bases(cls))


def library_bases(cls: ClassInfo) -> list[Value]:
    return [
        base
        for base in cls.foreign_bases
        if not (type(base) is External and base.name.startswith(_PLAIN_BASES)) and not classes.type_variable_name(base)
    ]


def library_base(run: Run, instance: Instance) -> Value | None:
    """The handle for the library's base class of an instance, from which it inherits what it does not define."""
    if (registered := run.world.registries.filled(instance.cls, OWN_ITEMS, _NO_ITEMS)) is not _NO_ITEMS:
        return registered
    bases = library_bases(instance.cls)
    if not bases or run.world.hierarchy.claimants(instance.cls):
        return None
    constructor = instance.cls.member("__init__")
    if type(constructor) is Func:
        made = _initialised(run, instance, constructor.function, BASE).value
        if type(made) is Handle:
            return made
    for base in bases:
        made = None
        if instance.arguments is not None and constructor is None:
            made = run.world.hooks.call(run.world.scratch(instance.cls.module), base, instance.arguments)
        if type(made) is not Handle and type(base) is External:
            made = run.world.hooks.annotated(base.name, (), instance.deps)
        if type(made) is Handle:
            return made
    return None
