"""The call graph: which functions, classes and modules use which, and the entries that lead to each."""

from collections import defaultdict
from functools import lru_cache
from typing import Literal

from msgspec import Struct

from analyzer import limits
from analyzer.flows.entries import CallLines, Entry
from analyzer.flows.location import CodeNode, Location

MODULE = "<module>"
"""The name of the symbol for a module's own body."""


def symbol_in(file: str, name: str = MODULE) -> str:
    """The id of a symbol of the file `repo:path`."""
    return f"{file}::{name}"


def file_of(symbol: str) -> CodeNode:
    return _shared_file(symbol.rpartition("::")[0])


_shared_file = lru_cache(maxsize=1 << 14)(CodeNode)


def name_of(symbol: str) -> str:
    """The qualified name within its file."""
    return symbol.rpartition("::")[2]


def short_name(symbol: str) -> str:
    """The name without its class."""
    return name_of(symbol).rpartition(".")[2]


class Exposure(Struct, frozen=True, array_like=True):
    """A way in which code that we cannot see may get hold of a symbol."""

    through: Literal["decorator", "base class", "import"]
    name: str
    """The decorator, the base class, or the file that imports modules by a computed name."""

    def __str__(self) -> str:
        return {
            "decorator": f"decorated with `{self.name}`",
            "base class": f"a subclass of `{self.name}`, which may keep a list of them",
            "import": f"imported by name in {self.name}",
        }[self.through]


class Symbol(Struct, frozen=True, array_like=True):
    """A function, a class body or a module body (`<module>`). Nested functions belong to the outermost one."""

    id: str
    """`repo:path::qualified.name`; the part after `::` is a flow's `function`."""
    kind: Literal["function", "class", "module"]
    first: int
    last: int
    entries: tuple[Entry, ...] = ()
    exposed: Exposure | None = None
    """Why code that we cannot see may call it, if it may."""
    route_names: tuple[str, ...] = ()
    """The names by which `reverse()` and the like ask for its URL, with their namespace. One may end in `*`."""


class Link(Struct, frozen=True, order=True, array_like=True):
    """One symbol using another."""

    caller: str
    callee: str
    line: int
    kind: Literal["call", "reference", "import", "maybe"]
    """`maybe`: an override of the method called, or a method of that name on a receiver of unknown type."""

    @property
    def location(self) -> Location:
        file = file_of(self.caller)
        return Location(file.repo, file.path, self.line)


class HandedTable(Struct, frozen=True, order=True, array_like=True):
    """A table that a helper uses only because its callers hand it a query or a model of that table."""

    helper: str
    table: str
    """Without its schema or database, which linking may still add."""
    callers: tuple[str, ...]


class CallGraph(Struct, frozen=True):
    symbols: list[Symbol] = []
    links: list[Link] = []
    handed_tables: list[HandedTable] = []


def entries_reaching(graph: CallGraph) -> dict[str, dict[Entry, CallLines]]:
    """For each symbol, the nearest few entries that lead to it by calls or references, with the lines on the way."""
    onward = links_followed(graph)
    reached: dict[str, dict[Entry, CallLines]] = defaultdict(dict)
    frontier: list[tuple[Entry, CallLines, str]]
    frontier = [(entry, (), symbol.id) for symbol in graph.symbols for entry in symbol.entries]
    while frontier:
        following = []
        for entry, lines, symbol in sorted(frontier):
            found = reached[symbol]
            if len(found) < limits.FLOW_ENTRIES and entry not in found:
                found[entry] = lines
                following += [(entry, (*lines, link.line), link.callee) for link in onward.get(symbol, ())]
        frontier = following
    return {symbol: dict(sorted(found.items())) for symbol, found in reached.items()}


def links_followed(graph: CallGraph) -> dict[str, list[Link]]:
    """For each caller, the links that count as running the callee when the caller runs."""
    kinds = {symbol.id: symbol.kind for symbol in graph.symbols}
    onward: dict[str, list[Link]] = defaultdict(list)
    starts = {symbol.id for symbol in graph.symbols if symbol.entries}
    for link in graph.links:
        is_function = kinds.get(link.callee, "function") == "function" and name_of(link.callee) != MODULE
        from_entry_class = link.caller in starts and kinds[link.caller] == "class"
        if is_function and (
            link.kind == "call" or from_entry_class or (link.kind == "reference" and link.callee not in starts)
        ):
            onward[link.caller].append(link)
    return onward
