"""The scanned code as a graph that can be walked both ways."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from analyzer.flows.entries import links_followed
from analyzer.flows.flow import Flow
from analyzer.flows.scan_result import Link, ScanResult, Symbol

MODULE = "<module>"


def file_of(symbol: str) -> str:
    """`repo:path`"""
    return symbol.rpartition("::")[0]


def name_of(symbol: str) -> str:
    return symbol.rpartition("::")[2]


def short_name(symbol: str) -> str:
    """Without its class."""
    return name_of(symbol).rpartition(".")[2]


def module_in(file: str) -> str:
    return f"{file}::{MODULE}"


def place_of(link: Link) -> str:
    return f"{file_of(link.caller)}:{link.line}"


def in_reading_order(place: str) -> tuple[str, int]:
    file, _, line = place.rpartition(":")
    return (file, int(line)) if line.isdecimal() else (place, 0)


class Program:
    def __init__(self, scan_result: ScanResult) -> None:
        self._graph = scan_result.graph
        self.symbols = {symbol.id: symbol for symbol in scan_result.graph.symbols}
        self.flows: dict[str, list[Flow]] = defaultdict(list)
        """Those that still run, by symbol."""
        self.uses: dict[str, list[Link]] = defaultdict(list)
        self.users: dict[str, list[Link]] = defaultdict(list)
        for flow in scan_result.flows:
            if flow.oriented:
                self._add_flow(flow)
        files = {flow.code for flow in scan_result.flows if flow.oriented} | set(map(file_of, self.symbols))
        self.unread = {f"{each.repo}:{each.path}" for each in scan_result.unread}
        for file in sorted(files | self.unread | {f"{each.repo}:{each.path}" for each in scan_result.schema}):
            self.add_file(file)
        self.add_links(scan_result.graph.links)

    def _add_flow(self, flow: Flow) -> None:
        """SQL files and stored scans have flows, but no symbols."""
        symbol = symbol_of(flow)
        if not flow.ran_once:
            self.flows[symbol].append(flow)
        if symbol not in self.symbols and name_of(symbol) != MODULE:
            self.symbols[symbol] = Symbol(symbol, "function", flow.line, flow.line)

    def add_file(self, file: str) -> None:
        self.symbols.setdefault(module_in(file), Symbol(module_in(file), "module", 1, 1))

    def add_links(self, links: Iterable[Link]) -> None:
        for link in links:
            if link.callee in self.symbols and link.caller != link.callee:
                self.uses[link.caller].append(link)
                self.users[link.callee].append(link)

    @property
    def has_calls(self) -> bool:
        return bool(self._graph.symbols)

    @cached_property
    def files(self) -> dict[str, list[Symbol]]:
        """The functions and classes of each scanned file, from the top."""
        files: dict[str, list[Symbol]] = {}
        for symbol in sorted(self.symbols.values(), key=lambda symbol: symbol.first):
            defined = files.setdefault(file_of(symbol.id), [])
            if symbol.kind != "module":
                defined.append(symbol)
        return files

    @cached_property
    def members(self) -> dict[str, list[str]]:
        members = defaultdict(list)
        for symbol in self.symbols:
            if owner := self.class_of(symbol):
                members[owner].append(symbol)
        return members

    @cached_property
    def dependencies(self) -> set[tuple[str, str]]:
        """Pairs of a repository and one whose code it uses."""
        return {(link.caller.partition(":")[0], link.callee.partition(":")[0]) for link in self._graph.links}

    def class_of(self, symbol: str) -> str:
        """Empty unless it is defined in a class."""
        owner = symbol.rpartition(".")[0]
        return owner if "." in name_of(symbol) and owner in self.symbols else ""

    def symbol_at(self, file: str, line: int) -> str:
        defined = self.files.get(file, [])
        above = bisect_right(defined, line, key=lambda symbol: symbol.first)
        symbol = defined[above - 1].id if above else ""
        while symbol and self.symbols[symbol].last < line:
            symbol = self.class_of(symbol)
        return symbol or module_in(file)

    def place(self, symbol: str) -> str:
        return f"{file_of(symbol)}:{self.symbols[symbol].first}"

    @cached_property
    def callers(self) -> dict[str, list[Link]]:
        """By callee, the links along which a route, task or command leads to it."""
        callers = defaultdict(list)
        for links in links_followed(self._graph).values():
            for link in links:
                callers[link.callee].append(link)
        return callers


def symbol_of(flow: Flow) -> str:
    return f"{flow.code}::{flow.get('function') or MODULE}"
