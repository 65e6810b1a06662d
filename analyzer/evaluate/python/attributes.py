"""Reading and setting attributes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.join import aligned
from analyzer.evaluate.domain.objects import is_informative
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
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
    ModuleRef,
    Param,
    Partial,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    arguments,
    class_behind,
    depending,
    derived,
    each_option,
    literal,
    mapping,
    object_source,
    options,
    past_limit,
    plain,
    sequence,
    union,
)
from analyzer.evaluate.python import calls, classes, dynamic, fields, paths, targets
from analyzer.evaluate.python.call_graph import Use

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_TOO_MANY = past_limit("OVERRIDES", "too many subclasses give it a value of their own")
_DICT_METHODS = frozenset(dir(dict))
_STR_METHODS = frozenset(dir(str))


def attribute(run: Run, receiver: Value, name: str, use: Use = "reference") -> Value:
    if name in run.world.hooks.watched and type(receiver) in (Member, Param, Unknown):
        watched = run.world.hooks.attribute(run, receiver, name)
        if watched is not None:
            return watched
    if type(receiver) is Instance:
        return _of_object(run, receiver, receiver.cls, name, use)
    if type(receiver) is Member or type(receiver) is Unknown or (type(receiver) is Param and not receiver.fallback):
        if receiver.deps:
            run.demand.records |= object_source(receiver)
        run.world.graph.unresolved(run, name)
        return Member(_shortened(receiver), name, deps=receiver.deps)
    if type(receiver) is External or type(receiver) is Handle:
        if type(receiver) is External:
            run.world.hooks.note_external(receiver.name)
        found = run.world.hooks.attribute(run, receiver, name)
        if found is not None:
            return found
        if type(receiver) is External:
            return External(f"{receiver.name}.{name}")
        return Member(receiver, name, deps=receiver.deps)
    if type(receiver) is ModuleRef:
        if name == "__dict__":
            return dynamic.globals_of(receiver)
        member, symbol = run.world.imports.module_attribute(receiver.info, name)
        if symbol:
            run.world.graph.use(run, symbol, use)
        return member
    if type(receiver) is Class:
        return _of_object(run, receiver, receiver.info, name, use)
    if type(receiver) is Union:
        return _of_union(run, receiver, name, use)
    if type(receiver) is Param and type(receiver.fallback) is Union:
        return depending(_of_union(run, receiver.fallback, name, use), receiver.deps, receiver.name)
    if type(receiver) is Param or (type(receiver) is Setting and _holds_objects(receiver)):
        return each_option(receiver, lambda each: each if each == NONE else attribute(run, each, name, use))
    return _of_plain_value(run, receiver, name, use)


def _of_union(run: Run, receiver: Union, name: str, use: Use) -> Value:
    run.steps += len(receiver.options)
    column = [attribute(run, each, name, use) for each in receiver.options if each != NONE]
    return aligned(column, receiver) if all(map(literal, column)) else union(column)


def _shortened(receiver: Value) -> Value:
    link = receiver
    for _ in range(limits.ATTRIBUTE_CHAIN - 1):
        if type(link) is not Member:
            return receiver
        link = link.receiver
    if type(link) is Member and type(receiver) is Member:
        return Member(derived(link.receiver), receiver.name, deps=receiver.deps)
    return receiver


def _holds_objects(setting: Setting) -> bool:
    return any(type(each) in (Instance, Class, Handle, ModuleRef) for each in setting.options)


def _of_plain_value(run: Run, receiver: Value, name: str, use: Use) -> Value:
    if type(receiver) is Func:
        return _of_function(run, receiver, name)
    if type(receiver) is Applied:
        return sequence(receiver.parameters) if name == "__args__" else attribute(run, receiver.head, name, use)
    if type(receiver) is Map and name not in _DICT_METHODS and (found := receiver.get(name)):
        return found
    if type(receiver) in (Const, Text) and use != "call" and (part := paths.part_of(receiver, name)):
        return part
    if type(receiver) is Seq and (entity := _entity_named(run, receiver, name)):
        return entity
    if type(receiver) is Partial and name == "func":
        return receiver.callee
    if receiver == NONE:
        # An attribute of `None` would be an error, so unseen code must have assigned something else.
        run.world.graph.unresolved(run, name)
        return Member(RUN_TIME, name)
    return Member(receiver, name, deps=receiver.deps)


def _entity_named(run: Run, row: Seq, name: str) -> Value | None:
    """`row.Order`: the tuples that a query gives name each model's object after its class."""
    entities = (each for each in row.items if type(each) is Instance and each.cls.name == name)
    return next((each for each in entities if run.is_claimed(each.cls)), None) if name[0].isupper() else None


def _of_function(run: Run, func: Func, name: str) -> Value:
    if func.wrapped is not None and name in ("__name__", "__qualname__", "__module__"):
        return attribute(run, func.wrapped, name)
    function = func.function
    known = {"__name__": function.name, "__qualname__": function.qualified_name, "__module__": function.module.name}
    if name in known:
        return Const(known[name])
    return func if name in ("__wrapped__", "__func__") else Member(func, name, deps=func.deps)


def _of_object(run: Run, receiver: Value, cls: ClassInfo, name: str, use: Use) -> Value:
    for library in run.world.hierarchy.claimants(cls):
        found = library.attribute(run, receiver, name)
        if found is not None:
            return found
    return defined_attribute(run, receiver, name, use) or _undefined(run, receiver, cls, name, use)


def defined_attribute(run: Run, receiver: Value, name: str, use: Use = "reference") -> Value | None:
    if type(receiver) is Instance:
        cls, exact = receiver.cls, receiver.arguments is not None
        for held, assigned in receiver.fields:
            if held == name:
                return assigned
    elif type(receiver) is Class:
        cls, exact = receiver.info, not receiver.deps
    else:
        return None
    slot = run.world.slots.of(cls, name)
    if type(slot.member) is Func and slot.member.function.owner is not None and not slot.initialiser:
        return _method(run, receiver, slot.member, () if exact else slot.overriders, use)
    if type(slot.member) is Func and type(receiver) is Instance and not slot.initialiser and _takes_self(slot.member):
        # A function from elsewhere, as in `find_all = paginated("find")`, is bound like a method.
        return Partial(slot.member, arguments([receiver]), deps=receiver.deps)
    if type(slot.member) is Partial and type(method := slot.member.callee) is Func and method.function.owner:
        return replace(slot.member, callee=_method(run, receiver, method, (), use), deps=receiver.deps)
    # An annotation alone hides nothing that a library's base class provides.
    is_only_declared = slot.annotation and slot.member is None and not slot.initialiser and not slot.setters
    base = fields.library_base(run, receiver) if is_only_declared and type(receiver) is Instance else None
    if base is not None and (provided := run.world.hooks.attribute(run, base, name)):
        return provided
    value = fields.read(run, receiver, slot) or _special(receiver, cls, name)
    if type(value) is Instance and value is slot.member and value.cls.member("__get__"):
        value = _described(run, receiver, cls, value) or value
    value = value and run.world.registries.filled(cls, name, value)
    if type(value) is Class and value.info.qualified_name.endswith(f".{name}"):
        run.world.graph.use(run, value.info.id, use)
    if exact or not slot.overriders or type(value) is Instance:
        return value
    return _overridden(run, receiver, slot.overriders, name, value, use)


def _described(run: Run, receiver: Value, cls: ClassInfo, descriptor: Instance) -> Value | None:
    """What a descriptor's `__get__` gives, if that says anything. A library's model has its own account of fields."""
    if run.world.hierarchy.claimants(cls) or fields.library_bases(descriptor.cls):
        return None
    given = arguments([receiver if type(receiver) is Instance else NONE, Class(cls)])
    found = calls.call(run, attribute(run, descriptor, "__get__", "call"), given)
    return found if is_informative(found) else None


def _takes_self(func: Func) -> bool:
    return [each.name for each in func.function.node.parameters[:1]] == ["self"]


def _overridden(
    run: Run, receiver: Value, overriders: tuple[ClassInfo, ...], name: str, own: Value | None, use: Use
) -> Value | None:
    """An attribute that subclasses may define otherwise."""
    methods = [member for cls in overriders if type(member := cls.members.get(name)) is Func]
    for method in methods:
        run.world.graph.use(run, method.function.id, "maybe")
    # Only a method without arguments, a getter, says something about the object itself.
    deps = 0 if any(len(method.function.node.parameters) > 1 for method in methods) else receiver.deps
    if methods and own is not None and receiver.deps and not deps:
        run.demand.carried |= receiver.deps
        return own
    if deps and (own is not None or not methods):
        default = own if own and is_informative(own) else None
        return depending(default, deps, name) if default else Param(name, None, deps, deps=deps)
    if len(overriders) > limits.OVERRIDES:
        run.world.limit_log.note_skipped("OVERRIDES", run.site, [method.function for method in methods])
        has_names = any(literal(cls.members.get(name)) for cls in overriders)
        return union([own or _TOO_MANY, _TOO_MANY]) if has_names else own
    found = [defined_attribute(run, _as_subclass(receiver, cls), name, "maybe") for cls in overriders]
    return depending(union([each for each in (own, *found) if each is not None]), deps, name)


def _as_subclass(receiver: Value, cls: ClassInfo) -> Value:
    return Instance(cls, deps=receiver.deps) if type(receiver) is Instance else Class(cls, deps=receiver.deps)


def _method(run: Run, receiver: Value, method: Func, overriders: tuple[ClassInfo, ...], use: Use) -> Value:
    function = method.function
    is_property = function.binding in ("property", "classproperty")
    run.world.graph.use(run, function.id, "call" if is_property and use != "maybe" else use)
    if function.is_stub and type(receiver) is Instance and receiver.arguments is None:
        # A protocol's implementations do not inherit from it.
        run.world.graph.unresolved(run, function.name)
        implemented = _overridden(run, receiver, overriders, function.name, None, use) if overriders else None
        if implemented is not None:
            return implemented
        if not is_property:
            return Member(receiver, function.name, deps=receiver.deps)
    own = bind(run, receiver, method)
    return (_overridden(run, receiver, overriders, function.name, own, use) if overriders else None) or own


def bind(run: Run, receiver: Value, method: Func) -> Value:
    function = method.function
    if function.node.decorators and type(decorated := run.world.decorators.applied_to(function)) is Handle:
        return decorated
    binding = function.binding
    if binding == "function" or (type(receiver) is Class and binding in ("method", "property")):
        return method
    if binding in ("classmethod", "classproperty") and type(receiver) is Instance:
        receiver = class_of(receiver)
    bound = Func(function, (), receiver, deps=receiver.deps)
    return calls.call(run, bound, arguments()) if binding in ("property", "classproperty") else bound


def class_of(instance: Instance) -> Class:
    return Class(instance.cls, deps=instance.deps if instance.arguments is None else 0)


def _special(receiver: Value, cls: ClassInfo, name: str) -> Value | None:
    if name == "__class__" and type(receiver) is Instance:
        return class_of(receiver)
    if type(receiver) is Class and name in ("__name__", "__qualname__", "__module__"):
        own = Const(cls.module.name if name == "__module__" else cls.name)
        return depending(own, receiver.deps, name) if cls.subclasses else own
    if cls.is_enum and name in ("name", "value") and type(receiver) is Instance:
        each = [dict(member.fields)[name] for member in classes.enum_members(cls)]
        return depending(union(each), receiver.deps, "name")
    if name == "__orig_bases__" and cls.subclasses and receiver.deps:
        return Param(name, deps=receiver.deps)
    if name == "__orig_bases__" and cls.type_arguments:
        return sequence([Applied(cls.bases[0], tuple(cls.type_arguments.values()))])
    if cls.is_enum and name == "__members__":
        return mapping((member.fields[0][1], member) for member in classes.enum_members(cls))
    return None


def _undefined(run: Run, receiver: Value, cls: ClassInfo, name: str, use: Use) -> Value:
    if type(receiver) is Instance:
        if cls.is_enum and name in _STR_METHODS and plain(receiver) is not receiver:
            return attribute(run, plain(receiver), name, use)
        if name == "__dict__" and not run.world.hierarchy.claimants(cls):
            names = [*fields.record_fields(cls), *(each for ancestor in cls.mro for each in ancestor.assigners)]
            return mapping([(Const(each), attribute(run, receiver, each)) for each in dict.fromkeys(names)], False)
        base = fields.library_base(run, receiver)
        if base is not None:
            return attribute(run, base, name, use)
        fallback = cls.member("__getattr__")
        if type(fallback) is Func and not name.startswith("__"):
            proxied = calls.call(run, bind(run, receiver, fallback), arguments([Const(name)]))
            if any(type(each) not in (Unknown, Param) for each in options(proxied)):
                return proxied
    _ask_if_mixin(run, receiver, cls)
    run.world.graph.unresolved(run, name)
    return Member(receiver, name, deps=receiver.deps)


def _ask_if_mixin(run: Run, receiver: Value, cls: ClassInfo) -> None:
    """Asks the callers for the object if a subclass is a library's model, where the attribute may be a column."""
    if receiver.deps and cls.subclasses and run.world.hierarchy.has_claimed_descendant(cls):
        run.demand.records |= receiver.deps
        run.demand.objects |= receiver.deps


def inherited(run: Run, name: str) -> Value:
    """`super().name`."""
    owner = run.function.owner if run.function else None
    receiver = run.scope.get(run.receiver or "self")
    cls = class_behind(receiver) if receiver else None
    if owner is None or receiver is None or cls is None:
        return Member(RUN_TIME, name)
    order = cls.mro if owner in cls.mro else owner.mro
    for ancestor in order[order.index(owner) + 1 :]:
        member = ancestor.members.get(name)
        if type(member) is Func:
            run.world.graph.use(run, member.function.id, "call")
            return bind(run, receiver, member)
    if name != "__init__" and type(receiver) is Instance and not run.world.hierarchy.claimants(cls):
        base = run.scope.get("." + fields.BASE) or fields.library_base(run, receiver)
        if base is not None:
            return attribute(run, base, name, "call")
    is_override = run.function is not None and run.function.name == name and not name.startswith("__")
    if run.function and is_override and owner.subclasses and run.world.hierarchy.has_claimed_descendant(owner):
        # The library that defines the method calls it too, for any subclass.
        run.world.unresolved_calls.note_escape(run.function)
    return Member(receiver, name, deps=receiver.deps)


def set_attribute(run: Run, receiver: Value, name: str, value: Value) -> Value:
    """Returns the receiver as it is afterwards."""
    if type(receiver) is Union:
        return union([set_attribute(run, each, name, value) for each in receiver.options])
    if type(receiver) is Param and receiver.fallback is not None:
        return each_option(receiver, lambda each: set_attribute(run, each, name, value))
    defining = (
        run.function is None
        or run.function.binding == "classproperty"
        or run.world.hierarchy.is_being_decorated(class_behind(receiver))
    )
    if type(receiver) is Class and defining and not value.deps and not receiver.deps:
        receiver.info.members[name] = value
        receiver.info.lines.setdefault(name, receiver.info.node.line)
    elif not value.deps and is_informative(value) and (holder := class_behind(receiver)):
        run.world.slots.note_outside_assignment(holder, name, value)
    elif type(receiver) is ModuleRef:
        run.world.imports.note_assignment(receiver.info, name, erase_parameters(value))
    claimants = run.world.hierarchy.claimants(receiver.cls) if type(receiver) is Instance else ()
    is_watched = name in run.world.hooks.watched and type(receiver) in (Member, Param, Unknown, External)
    if (
        is_watched
        or type(receiver) is Handle
        or (type(receiver) is External and (name.isupper() or type(value) is Func))
    ):
        run.demand.records |= object_source(receiver)
        return run.world.hooks.set_attribute(run, receiver, name, value) or receiver
    for library in claimants:
        changed = library.set_attribute(run, receiver, name, value)
        if changed is not None:
            return changed
    if type(receiver) is Instance:
        _ask_if_mixin(run, receiver, receiver.cls)
        return receiver if claimants or receiver.cls.is_enum else targets.with_fields(receiver, [(name, value)])
    if type(receiver) in (Member, Param, Unknown):
        run.world.hooks.set_attribute(run, receiver, name, value)
    if type(receiver) not in (Seq, Map):
        run.demand.records |= object_source(receiver)
        run.demand.objects |= object_source(receiver) if literal(value) else 0
    return receiver
