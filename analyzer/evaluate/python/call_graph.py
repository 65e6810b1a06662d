"""Who uses whom. A use is noted where a name or attribute is looked up, so handing a callback along adds none."""

from __future__ import annotations

import fnmatch
from collections import defaultdict
from typing import TYPE_CHECKING, Literal

from analyzer import limits
from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.values import Class, Func, Handle, Instance, Partial, Value, possibilities
from analyzer.flows.entries import Entry
from analyzer.flows.graph import Exposure, Link

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

Use = Literal["call", "reference", "import", "maybe"]


class Graph:
    def __init__(self) -> None:
        self._uses: dict[tuple[str, str, Use], int] = {}
        self._unresolved: dict[tuple[str, str], int] = {}
        self.entries: dict[str, dict[Entry, None]] = defaultdict(dict)
        self.started_lines: dict[tuple[ModuleInfo, int, int], set[Entry]] = defaultdict(set)
        self.nested_uses: set[Link] = set()
        """Every use made in a nested function. `links` has only the first of each in the outermost one."""
        self.route_names: dict[str, set[str]] = defaultdict(set)
        self.exposed: dict[str, Exposure] = {}

    def use(self, run: Run, symbol: str, use: Use) -> None:
        self._uses.setdefault((run.symbol, symbol, use), run.line)
        if run.function is not None and run.function.nested:
            self.nested_uses.add(Link(run.symbol, symbol, run.line, use))

    def add(self, caller: str, callee: str, use: Use, line: int) -> None:
        self._uses.setdefault((caller, callee, use), line)

    def unresolved(self, run: Run, attribute: str) -> None:
        """Notes an attribute of something whose type is unknown: it may be any method of that name or pattern."""
        if not run.specialised:
            self._unresolved.setdefault((run.symbol, attribute), run.line)

    def callers(self) -> dict[str, list[str]]:
        """The symbols that certainly call each symbol."""
        found = defaultdict(list)
        for caller, callee, use in self._uses:
            if use == "call":
                found[callee].append(caller)
        return found

    def mark_entry(self, target: Value, entry: Entry) -> None:
        for symbol in symbols_of(target):
            self.entries[symbol][entry] = None

    def expose(self, symbol: str, exposure: Exposure) -> None:
        """Notes that code which we cannot see may use a symbol."""
        self.exposed.setdefault(symbol, exposure)

    def links(self, functions: list[Function]) -> list[Link]:
        methods: dict[str, list[str]] = defaultdict(list)
        for function in functions:
            if function.owner is not None and not function.nested:
                methods[function.name].append(function.id)
        uses = dict(self._uses)
        for (caller, name), line in self._unresolved.items():
            fitting = fnmatch.filter(methods, name) if "*" in name else [name]
            for method in (each for fit in fitting for each in methods.get(fit, ())):
                if (caller, method, "call") not in uses:
                    uses.setdefault((caller, method, "maybe"), line)
        return [
            Link(caller, callee, line, use)
            for (caller, callee, use), line in uses.items()
            if caller and caller != callee
        ]


def symbols_of(target: Value, depth: int = 0) -> list[str]:
    """The symbols that a function or class stands for: for a decorator's wrapper, the function that it wraps."""
    found: list[str] = []
    for value in possibilities(target) if depth < limits.WRAPPER_NESTING else ():
        if type(value) is Func:
            inner = [value.wrapped] if value.wrapped else [v for _, v in value.captured if type(v) is Func]
            wrapped = [symbol for each in inner if each for symbol in symbols_of(each, depth + 1)]
            found += wrapped or ([] if value.wrapped else [value.function.id])
        elif type(value) is Class:
            found.append(value.info.id)
        elif type(value) is Instance:
            found.append(value.cls.id)
        elif type(value) is Partial:
            found += symbols_of(value.callee, depth + 1)
        elif type(value) is Handle:
            found += [symbol for _, v in value.fields if type(v) is Func for symbol in symbols_of(v, depth + 1)]
    return found
