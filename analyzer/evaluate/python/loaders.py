"""Classes that a project's own loader finds by name: `OrderForm = get_class("shop.forms", "OrderForm")`."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.values import Class, External, Member, Unknown, Value, options, sequence, union
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_LOADER = re.compile(r"_?(?:get|load|import)_\w*(?:class|model|form|serializer)(?:e?s)?")


def loaded(run: Run, target: nodes.Expr, call: nodes.Call, value: Value) -> Value:
    """The value of such a call or, if the loader was too dynamic to follow, the scanned classes of that name."""
    function = call.func.id if type(call.func) is nodes.Name else ""
    if not _LOADER.fullmatch(function) or not call.args:
        return value
    *places, last = call.args
    within = [each.value for each in places if type(each) is nodes.Literal and isinstance(each.value, str)]
    if type(target) is nodes.Sequence and type(last) is nodes.Sequence and len(target.items) == len(last.items):
        pairs = zip(target.items, last.items, strict=True)
        found = [_classes(run, *pair, within) for pair in pairs] if not _has_class(value) else []
        return sequence(map(union, found)) if found and all(found) else value
    is_lost = all(type(each) in (Unknown, External, Member) for each in options(value))
    return union(classes) if is_lost and (classes := _classes(run, target, last, within)) else value


def _has_class(value: Value) -> bool:
    items = (item for each in options(value) for item in getattr(each, "items", ()))
    return any(type(each) is Class for item in items for each in options(item))


def _classes(run: Run, target: nodes.Expr, name: nodes.Expr, within: list[str]) -> list[Value]:
    """The classes named by both a variable and the string that loads it, in the modules that `within` hints at."""
    if type(target) is not nodes.Name or type(name) is not nodes.Literal or name.value != target.id:
        return []
    modules = [
        module
        for module in run.world.modules()
        if module.node and all(f".{each}." in f".{module.name}." for each in within)
        if any(type(each) is nodes.ClassDef and each.name == target.id for each in module.node.body)
    ]
    found = (run.world.lookup(module, target.id) for module in modules if within or len(modules) == 1)
    return [each for each in found if type(each) is Class]
