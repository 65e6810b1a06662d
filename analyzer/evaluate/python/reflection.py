"""The builtins that look up attributes, variables, types and modules at run time."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from msgspec.structs import replace

from analyzer.evaluate.domain.join import join
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    FALSE,
    NONE,
    RUN_TIME,
    TRUE,
    Arguments,
    Class,
    Const,
    Defined,
    External,
    Func,
    Handle,
    Imported,
    Instance,
    Map,
    Member,
    ModuleRef,
    Param,
    Seq,
    Setting,
    Text,
    Value,
    arguments,
    derived,
    each_option,
    literal,
    mapping,
    options,
    possibilities,
    union,
)
from analyzer.evaluate.python import (
    attributes,
    classes,
    dynamic,
    strings,
)
from analyzer.evaluate.python.function_table import Builtin, entries

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


def _locals(run: Run, given: Arguments) -> Value:
    if run.function is None and run.cls is None:
        dynamic.note_lookup(run, ModuleRef(run.module), RUN_TIME)
    return mapping((Const(name), held) for name, held in run.scope.items() if type(held) not in (Imported, Defined))


def _globals(run: Run, given: Arguments) -> Value:
    return dynamic.globals_of(ModuleRef(run.module))


def _eval(run: Run, given: Arguments) -> Value:
    """Nothing is evaluated, but the text may start with the name of any global that fits."""
    for spelling in spellings(given.get(0) or RUN_TIME):
        if start := re.match(r"[\w*]+", pattern(spelling)):
            dynamic.note_lookup(run, ModuleRef(run.module), Const(start[0]))
    return RUN_TIME


def call_getattr(run: Run, given: Arguments) -> Value | None:
    if len(given.positional) < 2:
        return None
    receiver, wanted, *default = given.positional
    names = [literal(each) for each in possibilities(wanted)]
    if None in names or wanted.deps:
        dynamic.note_lookup(run, receiver, wanted)
        rest = derived(wanted, receiver, *(default if wanted.deps else ()))
        if type(receiver) is Class and run.is_claimed(receiver.info) and not any(names):
            # A model's attribute with an unknown name is still one of its columns.
            column = run.world.hooks.attribute(run, receiver, "*")
            run.needs_text(wanted if column else NONE)
            return column or rest
        if not any(type(each) is Instance and run.is_claimed(each.cls) for each in options(receiver)):
            return _of_client(run, receiver, wanted) or _of_parameter(run, receiver, wanted, rest)
        # Which attribute of a row is read decides which table is.
        run.needs_text(wanted)
        return union([*(attributes.attribute(run, receiver, name) for name in names if name and not wanted.deps), rest])
    found = union([attributes.attribute(run, receiver, name) for name in names if name])
    if not default:
        return found
    if type(found) is Setting:
        return found if found.options else Setting(found.name, (default[0],), found.scope, deps=default[0].deps)
    if type(found) is Member and type(receiver) in (Instance, Class, ModuleRef) and not receiver.deps:
        return default[0]
    return found if type(found) in (Const, Text, Func) else join(found, default[0])


def _of_client(run: Run, receiver: Value, name: Value) -> Value | None:
    """The method that `getattr(client, verb)` picks, if a library knows the client."""
    clients = (each for each in options(receiver) if type(each) in (Handle, External))
    methods = [method for each in clients if (method := run.world.hooks.computed_attribute(run, each, name))]
    return union(methods) if methods else None


def _of_parameter(run: Run, receiver: Value, name: Value, unknown: Value) -> Value:
    """Where callers give both the object and the name, calling the result asks them for both."""
    if type(receiver) is not Param or type(unknown) is not Param or not name.deps:
        return unknown
    run.demand.carried |= name.deps
    return replace(unknown, source=unknown.source | receiver.source)


def _hasattr(run: Run, given: Arguments) -> Value:
    """Asking for an attribute reads it, and reading a relation of a library's object is a query."""
    name = literal(given.get(1))
    for each in options(given.get(0) or RUN_TIME) if name else ():
        if name and (type(each) is Handle or (type(each) is Instance and run.is_claimed(each.cls))):
            attributes.attribute(run, each, name)
    cls = given.get(0)
    # A constant of a class stands in the scanned code. Other attributes may come from a package's base class.
    if name and name.isupper() and type(cls) is Class and not cls.deps and cls.info.member(name) is None:
        return FALSE
    return RUN_TIME


def _setattr(run: Run, given: Arguments) -> Value:
    if len(given.positional) == 3:
        receiver, name, value = given.positional
        if type(name) is Param and name.exact:
            # Which attribute of a row is set decides which table is written.
            if type(receiver) is Instance and run.is_claimed(receiver.cls):
                run.needs_text(name)
            run.demand.carried |= name.deps
        attributes.set_attribute(run, receiver, literal(name) or "*", value)
    return NONE


def _isinstance(run: Run, given: Arguments) -> Value:
    if len(given.positional) != 2:
        return RUN_TIME
    value, wanted = given.positional
    run.tested |= value.deps
    kinds = wanted.items if type(wanted) is Seq else options(wanted)
    answers = {_is_a(value, kind) for kind in kinds}
    return TRUE if True in answers else RUN_TIME if None in answers else FALSE


def _is_a(value: Value, kind: Value) -> bool | None:
    is_string = type(value) is Text or (type(value) is Const and type(value.value) is str)
    if type(kind) is Class:
        if type(value) is Instance:
            return True if kind.info in value.cls.mro else False if value.arguments is not None else None
        return False if is_string or type(value) is Seq else None
    if kind == External("builtins.str"):
        return True if is_string else False if type(value) in (Seq, Map) else None
    if kind in (External("builtins.list"), External("builtins.tuple"), External("builtins.set")):
        return False if is_string or type(value) is Map else None
    could_be_text = type(kind) is not External or re.search(
        r"(?i)str|text|unicode|bytes|path|abc|typing|object", kind.name
    )
    return False if is_string and not could_be_text else None


def _type(run: Run, given: Arguments) -> Value | None:
    if len(given.positional) == 3:
        return classes.make(run, *given.positional)
    if len(given.positional) != 1:
        return None
    return each_option(given.positional[0], lambda v: attributes.class_of(v) if type(v) is Instance else derived(v))


def _import(run: Run, given: Arguments) -> Value:
    def load(name: Value) -> Value:
        dotted = literal(name)
        if dotted is None:
            dynamic.note_import(run, name)
            return derived(name)
        found = run.world.resolve(
            (literal(given.get(1, "package")) or "") * dotted.startswith(".") + dotted, run.module
        )
        run.world.link(run, found)
        return found

    return each_option(given.get(0) or RUN_TIME, load)


def _locate(run: Run, given: Arguments) -> Value:
    """What a name such as `package.module:Class` or `package.module.Class` leads to."""
    name = given.get(0) or RUN_TIME
    run.needs_text(name)
    return _import(
        run, arguments([strings.call_method(run, name, "replace", arguments([Const(":"), Const(".")])) or name])
    )


FUNCTIONS: dict[str, Builtin] = {
    **entries("importlib.import_module builtins.__import__", _import),
    **entries("pkgutil.resolve_name pydoc.locate", _locate),
    "builtins.getattr": call_getattr,
    "builtins.globals": _globals,
    "builtins.eval": _eval,
    "builtins.exec": _eval,
    "builtins.hasattr": _hasattr,
    "builtins.isinstance": _isinstance,
    "builtins.locals": _locals,
    "builtins.vars": lambda run, given: attributes.attribute(run, given.get(0) or RUN_TIME, "__dict__"),
    "builtins.setattr": _setattr,
    "builtins.type": _type,
}
