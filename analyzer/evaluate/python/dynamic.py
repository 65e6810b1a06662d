"""Marks the code that a computed name may reach, so that it does not look unused."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import ModuleRef, Value, class_behind
from analyzer.flows.graph import Exposure

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


def note_lookup(run: Run, receiver: Value, name: Value) -> None:
    """`getattr(self, f"on_{kind}")` may reach every method that fits."""
    if type(receiver) is ModuleRef:
        candidates = [each for each in receiver.info.functions if each.owner is None]
    elif cls := class_behind(receiver):
        candidates = [method for each in (*cls.mro, *run.world.hierarchy.descendants(cls)) for method in each.methods]
    else:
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
