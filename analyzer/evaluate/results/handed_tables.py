"""Finds the helpers that use a table only because a caller hands them a query or a model of it."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import symbol_at
from analyzer.evaluate.results.finalise import FinalEffects
from analyzer.flows.graph import HandedTable


def handed_tables(found: FinalEffects) -> list[HandedTable]:
    """Such a flow is placed in the helper, so the flow alone does not say whose table it is."""
    callers: dict[tuple[str, str], set[str]] = defaultdict(set)
    unplaced = (*found.trials, *(effect for _, effect in found.uncalled))
    for site, effect in (*found.effects, *((None, effect) for effect in unplaced)):
        if effect.access.kind == "db":
            for place in (effect.home, *(anchor.site for anchor in effect.anchors)):
                helper = symbol_at(place.module, place.line)
                caller = symbol_at(site.module, site.line) if site else helper
                callers[helper, effect.printed.rpartition(".")[2].lower()].add(caller)
    return [
        HandedTable(helper, table, tuple(sorted(givers)))
        for (helper, table), givers in sorted(callers.items())
        if helper not in givers
    ]
