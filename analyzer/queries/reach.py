"""What reaches a piece of code: the entries that lead to it."""

from collections.abc import Container

from analyzer import limits
from analyzer.flows.entries import Entry
from analyzer.flows.graph import name_of
from analyzer.queries.program import Program


def entries_of(program: Program, symbol: str) -> tuple[Entry, ...]:
    """How the outside world starts this very symbol. If only an unknown decorator has it, that presumably does."""
    found = program.symbols[symbol]
    if found.exposed and not found.entries and found.kind == "function" and symbol not in program.users:
        return (Entry("decorated", name_of(symbol)),)
    return found.entries


def entries_leading_to(program: Program, start: str, avoided: Container[str] = ()) -> list[tuple[Entry, str]]:
    """The entries that lead to a symbol, each with its place, nearest first. No path runs through `avoided`."""
    found: list[tuple[Entry, str]] = []
    waiting, seen = [start], {start}
    for symbol in waiting:
        found += ((entry, program.place(symbol)) for entry in entries_of(program, symbol))
        if len(found) >= limits.IMPACT_ENTRIES:
            break
        for link in program.callers.get(symbol, ())[: limits.IMPACT_CALLERS - len(seen)]:
            if link.caller not in seen and link.caller not in avoided:
                seen.add(link.caller)
                waiting.append(link.caller)
    return found
