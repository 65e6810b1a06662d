"""Registries: dictionaries and lists that decorators fill with functions or classes when modules are imported.

    HANDLERS = {}

    def handles(kind):
        def register(function):
            HANDLERS[kind] = function
            return function
        return register

Values are immutable, so the entries are kept here, and added each time the global or attribute is read.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Class,
    Func,
    Imported,
    Instance,
    Map,
    ModuleRef,
    Param,
    Seq,
    Value,
    class_behind,
    deps_of,
    many,
    mapping,
    sequence,
)
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_Owner = ModuleInfo | ClassInfo
OWN_ITEMS = "<items>"
"""Stands for the attribute in which an object of a subclass of `dict` holds its items."""
_NAMED_AS_CODE = re.compile(r"(?:^|_)(?:f|fn|func|function|handler|callback|cls|klass|class_?)$")


class Registries:
    def __init__(self) -> None:
        self._entries: dict[str, dict[_Owner, dict[tuple[Value, Value], None]]] = defaultdict(dict)

    def note_store(self, run: Run, holder: nodes.Expr, key: Value | None, value: Value) -> None:
        """Called for `holder[key] = value` and, with no key, for `holder.append(value)`."""
        if run.function is None or not (code := _code_in(run, value)):
            return
        if type(value) is Func and value.wrapped:
            value = value.wrapped
        # `HANDLERS[kind].append(function)` stores a list under that key.
        while (outer := _container_of(holder)) is not None:
            value = many(value) if key is None else mapping([(key, value)], exact=False)
            holder, key = outer[0], run.evaluate(outer[1])
        place = _place(run, holder)
        if place is None:
            return
        if awaited := deps_of(code):
            run.demand.registered |= awaited
        elif run.is_at_import:
            owner, name = place
            entries = self._entries[name].setdefault(owner, {})
            if len(entries) < limits.COLLECTION_ITEMS:
                entries[erase_parameters(key or RUN_TIME), erase_parameters(value) if value.deps else value] = None
            else:
                run.world.limit_log.note("COLLECTION_ITEMS", run.outermost.site)

    def filled(self, owner: _Owner, name: str, container: Value) -> Value:
        """A global's or attribute's value, with what was registered in it. All objects of a class share entries."""
        if name not in self._entries or (type(container) is not Map and type(container) is not Seq):
            return container
        owners = owner.mro if type(owner) is ClassInfo else [owner]
        entries = [entry for each in owners for entry in self._entries[name].get(each, ())]
        if not entries:
            return container
        if type(container) is Seq:
            return sequence([*container.items, *(value for _, value in entries)], exact=False)
        keys, written = {key for key, _ in entries}, container.entries if type(container) is Map else ()
        return mapping([*(entry for entry in written if entry[0] not in keys), *entries], exact=False)


def _code_in(run: Run, value: Value, depth: int = 2) -> list[Value]:
    """The function or class that a value is, or those in a small record. A parameter may stand for one."""
    if type(value) is Func and value.wrapped:
        return _code_in(run, value.wrapped)
    if type(value) is Func or type(value) is Class:
        return [value]
    if type(value) is Seq:
        parts: Iterable[Value] = value.items
    elif type(value) is Map:
        parts = (each for _, each in value.entries)
    elif type(value) is Instance and value.arguments:
        parts = value.arguments.values()
    else:
        return [value] if _may_be_code(run, value) else []
    return [code for each in parts for code in _code_in(run, each, depth - 1)] if depth else []


def _container_of(holder: nodes.Expr) -> tuple[nodes.Expr, nodes.Expr] | None:
    """The table and the key of `table[key]` or `table.setdefault(key, [])`."""
    match holder:
        case nodes.Subscript():
            return holder.value, holder.index
        case nodes.Call(nodes.Attribute(table, "setdefault"), [key, *_]):
            return table, key
    return None


def _may_be_code(run: Run, value: Value) -> bool:
    """Whether a parameter is returned as it came, as a decorator's is, or is named like a function or class."""
    if type(value) is not Param or not value.exact or run.function is None:
        return False
    returned = [each.value for each in run.function.node.body[-1:] if type(each) is nodes.Return]
    is_returned = any(type(each) is nodes.Name and each.id == value.name for each in returned)
    return (is_returned and len(run.function.node.parameters) <= 2) or bool(_NAMED_AS_CODE.search(value.name))


def _place(run: Run, holder: nodes.Expr) -> tuple[_Owner, str] | None:
    """The module or class that holds a container, and its name there. None for a local variable."""
    if type(holder) is nodes.Attribute and type(holder.value) is nodes.Name:
        owner = run.evaluate(holder.value)
        found = owner.info if type(owner) is ModuleRef else class_behind(owner)
        if type(found) is ClassInfo:
            found = next(
                (cls for cls in found.mro if holder.attr in cls.members or holder.attr in cls.assigners), found
            )
        return (found, holder.attr) if found else None
    if type(holder) is nodes.Name and holder.id == "self" and run.function and run.function.owner:
        return run.function.owner, OWN_ITEMS
    if type(holder) is nodes.Name and (default := _default_of(run.function, holder.id)):
        # `def handles(kind, table=HANDLERS)`
        holder = default
    if type(holder) is not nodes.Name or holder.id in run.scope or holder.id not in run.module.names:
        return None
    held = run.module.names[holder.id]
    if type(held) is Imported and held.node.name:
        source = run.world.imports.source_of(held.importer, held.node)
        return (source, held.node.name) if source else None
    return run.module, holder.id


def _default_of(function: Function | None, name: str) -> nodes.Name | None:
    """The global that a parameter of this function, or of one around it, has as its default."""
    while function is not None:
        for each in function.node.parameters:
            if each.name == name:
                return each.default if type(each.default) is nodes.Name else None
        function = function.outer
    return None
