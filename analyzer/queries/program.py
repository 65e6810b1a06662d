"""The scanned code as a graph that can be walked both ways."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE, Link, Symbol, file_of, links_followed, name_of, symbol_in
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.scan_result import ScanResult


def place_of(link: Link) -> str:
    return f"{file_of(link.caller)}:{link.line}"


def in_reading_order(place: str) -> tuple[CodeNode, int]:
    """The file and the line of a place in the report."""
    location = Location.parse(place)
    return location.file, location.line


class Program:
    def __init__(self, scan_result: ScanResult) -> None:
        self._graph = scan_result.graph
        self.symbols = {symbol.id: symbol for symbol in scan_result.graph.symbols}
        self.flows: dict[str, list[Flow]] = defaultdict(list)
        """The flows that can still run, by symbol."""
        self.uses: dict[str, list[Link]] = defaultdict(list)
        self.users: dict[str, list[Link]] = defaultdict(list)
        for flow in scan_result.flows:
            if flow.oriented:
                self._add_flow(flow)
        files = {flow.code for flow in scan_result.flows if flow.oriented} | set(map(file_of, self.symbols))
        self.unread = {each.file for each in scan_result.unread}
        files.update(each.file for each in scan_result.schema)
        self.analysed = files | self.unread
        """The Python and SQL files. The others are known only because they mention something."""
        for file in sorted(self.analysed | {each.location.file for each in scan_result.leads}):
            self.add_file(file)
        self.add_links(scan_result.graph.links)

    def _add_flow(self, flow: Flow) -> None:
        """SQL files and stored scans have flows, but no symbols."""
        symbol = flow.symbol
        if not flow.ran_once:
            self.flows[symbol].append(flow)
        if symbol not in self.symbols and name_of(symbol) != MODULE:
            self.symbols[symbol] = Symbol(symbol, "function", flow.line, flow.line)

    def add_file(self, file: str) -> None:
        self.symbols.setdefault(symbol_in(file), Symbol(symbol_in(file), "module", 1, 1))

    def add_links(self, links: Iterable[Link]) -> None:
        for link in links:
            if link.callee in self.symbols and link.caller != link.callee:
                self.uses[link.caller].append(link)
                self.users[link.callee].append(link)

    @property
    def has_calls(self) -> bool:
        return bool(self._graph.symbols)

    @cached_property
    def files(self) -> dict[CodeNode, list[Symbol]]:
        """The functions and classes of each scanned file, from the top."""
        files: dict[CodeNode, list[Symbol]] = {}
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
        return {(file_of(link.caller).repo, file_of(link.callee).repo) for link in self._graph.links}

    @cached_property
    def handed_flows(self) -> dict[Flow, set[str]]:
        """The flows that a helper has only for some of its callers, with those callers."""
        callers: dict[Flow, set[str]] = defaultdict(set)
        for each in self._graph.handed_tables:
            for flow in self.flows.get(each.helper, ()):
                if flow.kind == "db" and flow.resource.name.rpartition(".")[2] == each.table:
                    callers[flow].update(each.callers)
        return callers

    def class_of(self, symbol: str) -> str:
        """Empty unless it is defined in a class."""
        owner = symbol.rpartition(".")[0]
        return owner if "." in name_of(symbol) and owner in self.symbols else ""

    def symbol_at(self, file: CodeNode, line: int) -> str:
        defined = self.files.get(file, [])
        above = bisect_right(defined, line, key=lambda symbol: symbol.first)
        symbol = defined[above - 1].id if above else ""
        while symbol and self.symbols[symbol].last < line:
            symbol = self.class_of(symbol)
        return symbol or symbol_in(file)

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
