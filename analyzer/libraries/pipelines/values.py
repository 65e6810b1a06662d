"""Small questions about values and modules that every orchestrator asks."""

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import NONE, Map, Seq, Value, literal, possibilities
from analyzer.syntax.reading import imported_packages


def printed(value: Value | None) -> str:
    """A name as an entry shows it, with `*` for what is not known. Empty if there is none."""
    return next(map(pattern, spellings(value or NONE, settings=True, fallbacks=True)), "")


def entries_of(value: Value | None) -> dict[str, Value]:
    """A dictionary's entries that have a known key."""
    maps = (each for each in possibilities(value or NONE) if type(each) is Map)
    return {name: item for each in maps for key, item in each.entries if (name := literal(key))}


def items_of(value: Value | None) -> list[Value]:
    """A list's items, or the value alone."""
    found = (each.items if type(each) is Seq else (each,) for each in possibilities(value or NONE))
    return [item for items in found for item in items if item != NONE]


def imports(module: ModuleInfo, *packages: str) -> bool:
    return module.node is not None and not imported_packages(module.node).isdisjoint(packages)
