"""Decides what is being called, and calls it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.join import Scope, join_all
from analyzer.evaluate.domain.objects import constructed, is_informative
from analyzer.evaluate.domain.values import (
    CHOICE,
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Applied,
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
    Partial,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    arguments,
    depending,
    derived,
    each_option,
    object_source,
    plain,
    sequence,
)
from analyzer.evaluate.python import attributes, classes, collections, fields, invocation, paths, standard, strings
from analyzer.evaluate.summaries import specialisation

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_PROTOCOLS = (External("typing.Protocol"), External("typing_extensions.Protocol"))
SUPPRESSING: Unknown = Unknown("a context that swallows exceptions")


def call(run: Run, callee: Value, given: Arguments) -> Value:
    if type(callee) is Func:
        return invocation.call_function(run, callee, given)[0]
    if type(callee) is Member:
        return _call_member(run, callee, given)
    if type(callee) is External:
        return _call_external(run, callee, given)
    if type(callee) is Class:
        return _construct(run, callee, given)
    if type(callee) is Union:
        run.steps += len(callee.options)
        return join_all([call(run, each, given) for each in callee.options if each != NONE])
    if type(callee) is Handle:
        return run.world.hooks.call(run, callee, given) or standard.call_handle(run, callee, given)
    if type(callee) is Param:
        return _call_parameter(run, callee, given)
    if type(callee) is Partial:
        return call(run, callee.callee, _appended(callee.arguments, given))
    if type(callee) is Instance and (callee.cls.member("__call__") or callee.cls.foreign_bases):
        return call(run, attributes.attribute(run, callee, "__call__", "call"), given)
    if type(callee) is Applied:
        return call(run, callee.head, given)
    if type(callee) is Setting and callee.options:
        return each_option(callee, lambda each: call(run, each, given))
    return _guess_call(run, callee, given) or _unexplained(callee, given)


def _guess_call(run: Run, callee: Value, given: Arguments) -> Value | None:
    result = run.world.hooks.guess_call(run, callee, "__call__", given)
    if result is None:
        run.world.hooks.unfollowed(run, callee, given)
    return result


def call_method(run: Run, callee: Value, given: Arguments) -> invocation.CallResult:
    """As `call`, for `receiver.name(...)`: the method may also assign attributes of its receiver."""
    if type(callee) is Func:
        return invocation.call_function(run, callee, given)
    if type(callee) is Member and callee.name == "__init__" and type(callee.receiver) is Instance:
        return NONE, _initialise_base(run, callee.receiver, given)
    return call(run, callee, given), None


def _appended(first: Arguments, second: Arguments) -> Arguments:
    return arguments(
        first.positional + second.positional,
        dict(first.keywords + second.keywords),
        second.more_positional or first.more_positional,
        second.more_keywords or first.more_keywords,
    )


def _unexplained(callee: Value, given: Arguments) -> Value:
    """The result of calling unknown code. Given just a function, that is taken for a decorator that returns it."""
    if len(given.positional) == 1 and type(given.positional[0]) is Func:
        return given.positional[0]
    return callee if type(callee) is Unknown else derived(callee)


def _call_parameter(run: Run, callee: Param, given: Arguments) -> Value:
    if callee.fallback is None:
        run.demand.callbacks |= callee.source
        run.demand.carried |= given.deps
        return _guess_call(run, callee, given) or derived(callee)
    flows_before = len(run.effects)
    result = call(run, callee.fallback, given)
    if len(run.effects) > flows_before and type(callee.fallback) is Member:
        # With what a subclass sets, the same call may touch something else.
        run.demand.objects |= callee.deps
    if type(result) is Handle or type(result) is Instance:
        run.demand.objects |= callee.deps if type(result) is not Instance or result.arguments else 0
        return result
    # An object whose class a parameter picked from a table is one of several until a caller says which.
    is_vague = type(result) is Union and callee.name != CHOICE and not specialisation.is_useful(run, result)
    return result if is_vague else depending(result, callee.deps, callee.name)


def _call_external(run: Run, callee: External, given: Arguments) -> Value:
    name = callee.name
    builtin = standard.FUNCTIONS.get(run.world.idioms.equivalents.get(name, name))
    if builtin is not None and (result := builtin(run, given)):
        return result
    package = name.partition(".")[0]
    if package == "builtins":
        return RUN_TIME
    result = run.world.hooks.call(run, callee, given)
    if result is not None:
        return result
    holder, _, method = name.rpartition(".")
    result = standard.call_runner(run, method, given)
    if result is not None:
        return result
    if package in sys.stdlib_module_names:
        return _unexplained(RUN_TIME, given)
    run.world.unresolved_calls.note_package(run, name)
    result = run.world.hooks.guess_call(run, External(holder), method, given)
    if result is None:
        run.world.hooks.unfollowed(run, callee, given)
        if len(given.values()) > 1:
            run.world.unresolved_calls.note_arguments(run, given)
    reason = f"it comes from `{name}`, which is in none of the scanned repositories"
    return result or (Unknown(reason, name) if method[:1].isupper() else _unexplained(Unknown(reason, name), given))


def _call_member(run: Run, callee: Member, given: Arguments) -> Value:
    receiver, name = callee.receiver, callee.name
    kind = type(receiver)
    if type(receiver) is Seq and name == "getvalue":
        return strings.buffered(run, receiver)
    if kind is Seq or kind is Map:
        return collections.call_method(run, receiver, name, given)
    if kind is Const or kind is Text or kind is Setting:
        result = (
            strings.call_method(run, receiver, name, given)
            or paths.call_method(run, receiver, name, given)
            or (collections.call_on_setting(run, receiver, name, given) if type(receiver) is Setting else None)
        )
        return result or run.world.hooks.guess_call(run, receiver, name, given) or derived(receiver)
    if type(receiver) is Handle and receiver.kind.startswith(standard.KIND_PREFIX):
        return standard.call_method(run, receiver, name, given)
    if name == "__init__" and type(receiver) is Instance:
        _initialise_base(run, receiver, given)
        return NONE
    result = run.world.hooks.call(run, callee, given)
    if result is not None:
        run.is_repeatable &= type(result) is Handle
        return result
    if type(receiver) is Class and name == "__subclasses__":
        return sequence([Class(each) for each in receiver.info.subclasses], exact=False)
    if source := object_source(receiver):
        run.demand.objects |= source
        run.demand.carried |= given.deps
    result = run.world.hooks.guess_call(run, receiver, name, given) or standard.call_runner(run, name, given)
    if result is not None:
        run.is_repeatable &= type(result) is Handle
        return result
    if type(receiver) is Instance and receiver.cls.member(name) and (result := _call_stub(run, receiver, name, given)):
        return result
    if type(receiver) is Instance and name in run.world.idioms.copiers:
        return receiver
    if name in strings.PRESERVING and kind in (Param, Member):
        return derived(receiver)
    if name == "strftime" and (text := strings.dated(given)):
        return text
    if name == "__new__" and type(made := given.get(0)) is Class:
        return Instance(made.info, deps=made.deps)
    run.world.hooks.unfollowed(run, callee, given)
    if kind is not Handle:
        run.world.unresolved_calls.note_call(run, callee, given)
    return _unknown_result(callee, given)


def _call_stub(run: Run, receiver: Instance, name: str, given: Arguments) -> Value | None:
    """Calls a protocol's method. The callers are asked for the object; failing that, each fitting class is tried."""
    if receiver.deps and receiver in run.scope.values():
        run.demand.objects |= receiver.deps
        run.demand.carried |= given.deps
        return Param(name, None, receiver.deps, deps=receiver.deps)
    if not any(base in _PROTOCOLS for base in receiver.cls.bases):
        return None
    fitting = run.world.hierarchy.implementations(receiver.cls) if run.world.modules_done else []
    if len(fitting) > limits.PROTOCOL_IMPLEMENTATIONS:
        methods = [method.function for cls in fitting if type(method := cls.member(name)) is Func]
        run.world.limit_log.note_skipped("PROTOCOL_IMPLEMENTATIONS", run.site, methods)
        return None
    fitting = [cls for cls in fitting if not run.function or cls is not run.function.owner]
    results = [call(run, attributes.attribute(run, Instance(cls), name, "maybe"), given) for cls in fitting]
    return join_all(results) if results else None


def _unknown_result(callee: Member, given: Arguments) -> Value:
    if callee.deps and type(callee.receiver) not in (Instance, Func):
        # A template's `format` or a dictionary's `get` passes its arguments into the result.
        deps = callee.deps | (given.deps if callee.name in ("format", "get", "replace", "join") else 0)
        return Param(
            callee.receiver.name if type(callee.receiver) is Param else "", None, object_source(callee), deps=deps
        )
    holder = callee.receiver
    while type(holder) is Member:
        holder = holder.receiver
    if type(holder) is not Unknown:
        return RUN_TIME
    return Unknown(holder.reason, holder.origin.partition(".")[0], limit=holder.limit)


def _initialise_base(run: Run, instance: Instance, given: Arguments) -> Scope | None:
    """Calls the constructor of a library's base class, and gives the handle that it makes as an attribute."""
    for library in run.world.hierarchy.claimants(instance.cls):
        library.initialised_base(run, instance, given)
    made = (run.world.hooks.call(run, base, given) for base in fields.library_bases(instance.cls))
    base = (
        None
        if run.world.hierarchy.claimants(instance.cls)
        else next((each for each in made if type(each) is Handle), None)
    )
    if base is None and fields.library_bases(instance.cls) and not run.world.is_claimed(instance.cls):
        run.world.hooks.unfollowed(run, Member(instance, "__init__"), given)
    return {fields.BASE: base} if base else None


def _construct(run: Run, callee: Class, given: Arguments) -> Value:
    cls = callee.info
    for library in run.world.hierarchy.claimants(cls):
        result = library.call(run, callee, given)
        if result is not None:
            run.is_repeatable = False
            return result
    if cls.is_enum:
        return _enum_member(cls, given.get(0) or RUN_TIME)
    if callee.deps and cls.subclasses:
        # `cls(...)` may make any subclass.
        return Instance(cls, deps=callee.deps | given.deps)
    instance = constructed(cls, given)
    run.world.constructions.note(instance)
    constructor = cls.member("__init__")
    if type(constructor) is Func:
        run.world.graph.use(run, constructor.function.id, "call")
        invocation.call_function(run, Func(constructor.function, (), instance, deps=given.deps), given, for_value=False)
    elif given.values() and fields.library_bases(cls) and not run.world.is_claimed(cls):
        run.world.hooks.unfollowed(run, Member(instance, "__init__"), given)
    return instance


def _enum_member(cls: ClassInfo, wanted: Value) -> Value:
    matching = [member for member in classes.enum_members(cls) if plain(member) == plain(wanted)]
    return matching[0] if matching else Instance(cls, deps=wanted.deps)


def enter(run: Run, manager: Value) -> Value:
    """What `with manager as x` binds."""
    if type(manager) is Union or (type(manager) is Param and manager.fallback is not None):
        return each_option(manager, lambda each: enter(run, each))
    if type(manager) is Seq:
        # A generator function under `contextmanager`.
        return collections.element(run, manager)
    if type(manager) is Handle:
        return run.world.hooks.enter(run, manager) or manager
    if type(manager) is Instance:
        for name in ("__enter__", "__aenter__"):
            if manager.cls.member(name) is not None:
                leave = name.replace("enter", "exit")
                if manager.cls.member(leave) is not None:
                    call(run, attributes.attribute(run, manager, leave, "call"), arguments([RUN_TIME] * 3))
                entered = call(run, attributes.attribute(run, manager, name, "call"), NO_ARGUMENTS)
                return entered if is_informative(entered) else derived(entered)
    return manager
