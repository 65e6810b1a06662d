"""Calls that could not be followed, kept so that the scanned functions they may reach do not look uncalled."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.effects import Site
from analyzer.evaluate.domain.values import Arguments, Func, Member, Param, Unknown, Value

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set, int) for name in dir(kind))


class UnresolvedCalls:
    def __init__(self) -> None:
        self._escaped: set[Function] = set()
        self._into_packages: set[tuple[str, Site]] = set()
        self._calls: dict[str, list[tuple[Site, str, Arguments]]] = defaultdict(list)
        self.through_attribute: dict[str, list[tuple[Site, str, str, Arguments]]] = defaultdict(list)
        """For `x.orders.list()`, under `orders`: the place, the symbol that holds it, the method and its arguments."""
        self.through_variable: dict[str, list[tuple[Site, str, str, Arguments]]] = defaultdict(list)
        """The same for `order_repo.list()`, if the name has several words."""

    def has_escaped(self, function: Function) -> bool:
        """Whether a function was handed to unknown code, which may call it with anything."""
        return function in self._escaped

    def note_escape(self, function: Function) -> None:
        self._escaped.add(function)

    def note_package(self, run: Run, dotted: str) -> None:
        """A call into a package that was not scanned."""
        if run.module.tree is run.world.tree:
            self._into_packages.add((dotted, run.site))

    def lines_by_package(self, package_of: Callable[[str], str]) -> Counter[str]:
        lines = {(package_of(dotted), site) for dotted, site in self._into_packages}
        return Counter(package for package, _ in lines if package)

    def note_arguments(self, run: Run, given: Arguments) -> None:
        for value in given.values():
            if type(value) is Func and not run.world.decorators.is_running(value.function):
                self._escaped.add(value.function)

    def note_call(self, run: Run, callee: Member, given: Arguments) -> None:
        """A method call on a receiver of unknown type."""
        method = callee.name
        if not run.specialised and type(callee.receiver) is Member and run.module.tree is run.world.tree:
            self.through_attribute[callee.receiver.name].append((run.site, run.symbol, method, given))
        elif not run.specialised and run.module.tree is run.world.tree and "_" in (name := _name_of(callee.receiver)):
            self.through_variable[name].append((run.site, run.symbol, method, given))
        if not run.specialised and method not in BUILTIN_METHODS:
            self._calls[method].append((run.site, run.symbol, given))
            self.note_arguments(run, given)

    def calls_like(self, function: Function, explained: Iterable[str]) -> Iterator[tuple[Site, Arguments]]:
        """The calls that fit a method's name and parameters, but for those in the given symbols."""
        skipped = set(explained)
        for site, symbol, given in self._calls.get(function.name, ()) if function.owner else ():
            if symbol not in skipped and _fits(function, given):
                yield site, given


def _name_of(value: Value) -> str:
    return value.name if type(value) is Param else value.parameter if type(value) is Unknown else ""


def _fits(method: Function, given: Arguments) -> bool:
    parameters = method.node.parameters[method.binding != "function" :]
    kinds = {each.kind for each in parameters}
    names = [each.name for each in parameters]
    if "*" not in kinds and len(given.positional) > sum(each.kind == "positional" for each in parameters):
        return False
    if "**" not in kinds and any(name not in names for name, _ in given.keywords):
        return False
    required = (at for at, each in enumerate(parameters) if each.default is None and each.kind == "positional")
    return all(given.find(at, names[at]) for at in required)
