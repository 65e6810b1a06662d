"""Lists the places where a limit cost the scan a name, or may have cost it a flow."""

from collections.abc import Iterable

from analyzer.evaluate.domain.definitions import Function, symbol_at
from analyzer.evaluate.domain.text import spellings
from analyzer.evaluate.domain.values import Unknown
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.evaluate.results.placement import Placed
from analyzer.flows.graph import name_of
from analyzer.flows.scan_result import LimitReached


def limits_reached(world: Interpreter, placed: Iterable[Placed]) -> list[LimitReached]:
    """One record for each limit and function, at the first line."""

    def waits_for_callers(function: Function) -> bool:
        summary = world.summaries.roots.get(function)
        return summary is not None and bool(summary.pending)

    sites = [each for each in world.limit_log.costly(waits_for_callers) if not each[1].module.is_installed]
    for each in placed:
        for spelling in spellings(each.effect.access.name, settings=True):
            sites += [(part.limit, each.site) for part in spelling if type(part) is Unknown and part.limit]
    first: dict[tuple[str, str], LimitReached] = {}
    for limit, site in sorted(sites, key=lambda each: each[1].line):
        module, symbol = site.module, symbol_at(site.module, site.line)
        record = LimitReached(module.tree.name, module.path, site.line, name_of(symbol), limit)
        first.setdefault((limit, symbol), record)
    return sorted(first.values())
