"""Marks the code that a computed name may reach, so that it does not look unused."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import Handle, Imported, ModuleRef, Value, class_behind, handle
from analyzer.flows.graph import Exposure

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

GLOBALS = "python.globals"
_TELLING = re.compile(r"[^\W_]{2}")


def globals_of(module: ModuleRef) -> Handle:
    """What `globals()` or `vars(module)` gives."""
    return handle(GLOBALS, {"module": module})


def note_lookup(run: Run, receiver: Value, name: Value) -> None:
    """`getattr(self, f"on_{kind}")` may reach every method that fits."""
    if type(receiver) is ModuleRef:
        fits = _matcher(name)
        defined: list[Function | ClassInfo] = [*receiver.info.functions, *receiver.info.classes]
        for each in defined:
            if each.qualified_name == each.name and fits(each.name):
                run.world.graph.use(run, each.id, "maybe")
        # What the module imports is among its globals too.
        for imported, value in list(receiver.info.names.items()):
            if type(value) is Imported and fits(imported) and (symbol := run.world.imports.follow(value)[1]):
                run.world.graph.use(run, symbol, "maybe")
        return
    if cls := class_behind(receiver):
        candidates = [method for each in (*cls.mro, *run.world.hierarchy.descendants(cls)) for method in each.methods]
    else:
        for fitting in filter(_TELLING.search, map(pattern, spellings(name))):
            run.world.graph.unresolved(run, fitting)
        return
    fits = _matcher(name)
    for function in candidates:
        if fits(function.name):
            run.world.graph.use(run, function.id, "maybe")


def note_import(run: Run, name: Value) -> None:
    """Whatever an import of a partly known name may load can be used in ways that we cannot see."""
    if any(re.search(r"\w", pattern(each)) for each in spellings(name)):
        fits = _matcher(name)
        for module in run.world.modules():
            if fits(module.name):
                run.world.graph.expose(module.id, Exposure("import", posixpath.basename(run.module.path)))


def _matcher(name: Value) -> Callable[[str], bool]:
    patterns = [pattern(each) for each in spellings(name)]
    return lambda text: any(fnmatchcase(text, each) for each in patterns)
