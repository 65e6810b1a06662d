"""The routes, tasks and commands that lead to each function."""

from collections import defaultdict

from analyzer.flows.scan_result import CallGraph, Link

CallLines = tuple[int, ...]
"""The lines of the calls from an entry down to a function."""

_MAX_ENTRIES = 5


def entries_reaching(graph: CallGraph) -> dict[str, dict[str, CallLines]]:
    """For each symbol, the first few entries that lead to it by calls or references, and by which."""
    onward = links_followed(graph)
    reached: dict[str, dict[str, CallLines]] = defaultdict(dict)
    frontier: list[tuple[str, CallLines, str]]
    frontier = [(entry, (), symbol.id) for symbol in graph.symbols for entry in symbol.entries]
    while frontier:
        following = []
        for entry, lines, symbol in sorted(frontier):
            found = reached[symbol]
            if len(found) < _MAX_ENTRIES and entry not in found:
                found[entry] = lines
                following += [(entry, (*lines, link.line), link.callee) for link in onward.get(symbol, ())]
        frontier = following
    return {symbol: dict(sorted(found.items())) for symbol, found in reached.items()}


def links_followed(graph: CallGraph) -> dict[str, list[Link]]:
    """By caller, the links along which an entry leads on."""
    kinds = {symbol.id: symbol.kind for symbol in graph.symbols}
    onward: dict[str, list[Link]] = defaultdict(list)
    starts = {symbol.id for symbol in graph.symbols if symbol.entries}
    for link in graph.links:
        is_function = kinds.get(link.callee, "function") == "function" and not link.callee.endswith("::<module>")
        from_entry_class = link.caller in starts and kinds[link.caller] == "class"
        if is_function and (
            link.kind == "call" or from_entry_class or (link.kind == "reference" and link.callee not in starts)
        ):
            onward[link.caller].append(link)
    return onward
