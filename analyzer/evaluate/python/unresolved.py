"""Calls that could not be followed. They may still reach scanned code, and that must not pass in silence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.effects import Site
from analyzer.evaluate.domain.values import Arguments, Func

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_BUILTIN_METHODS = frozenset(name for kind in (str, bytes, list, dict, set, int) for name in dir(kind))


class UnresolvedCalls:
    def __init__(self) -> None:
        self.escaped: set[Function] = set()
        """Functions handed to unknown code, which may call them with anything."""
        self._calls: dict[str, list[tuple[Site, str, Arguments]]] = defaultdict(list)

    def note_arguments(self, run: Run, given: Arguments) -> None:
        for value in given.values():
            if type(value) is Func and value.function not in run.world.decorating:
                self.escaped.add(value.function)

    def note_call(self, run: Run, method: str, given: Arguments) -> None:
        """A method call on a receiver of unknown type."""
        if not run.specialised and method not in _BUILTIN_METHODS:
            self._calls[method].append((run.site, run.symbol, given))
            self.note_arguments(run, given)

    def calls_like(self, function: Function, explained: Iterable[str]) -> Iterator[tuple[Site, Arguments]]:
        """The calls that fit a method's name and parameters, but for those in the given symbols."""
        skipped = set(explained)
        for site, symbol, given in self._calls.get(function.name, ()) if function.owner else ():
            if symbol not in skipped and _fits(function, given):
                yield site, given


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
