"""Puts the columns that a template reads on the template's own lines."""

from collections.abc import Iterable

from msgspec.structs import replace

from analyzer.flows.columns import ColumnUse
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location


def in_templates(uses: Iterable[tuple[tuple[str, int], ColumnUse]]) -> list[ColumnUse]:
    """Each use is at a call that renders, and comes with its path and line in the template.

    The moved flow goes `via` all the calls that render it, and has the entries that lead to any of them.
    """
    renders: dict[tuple[object, ...], list[tuple[tuple[str, int], ColumnUse]]] = {}
    for place, use in uses:
        for name in use.names:
            renders.setdefault((place, use.scopes, name, use.match), []).append((place, replace(use, names=(name,))))
    return [_moved(found[0][0], [use for _, use in found]) for found in renders.values()]


def _moved(place: tuple[str, int], uses: list[ColumnUse]) -> ColumnUse:
    flows = sorted((use.flow for use in uses), key=lambda flow: flow.location)
    first = flows[0]
    calls = {
        entry: lines for flow in flows for entry, lines in zip(flow.details.entries, flow.details.calls, strict=False)
    }
    moved = Flow.at(Location(first.repo, *place), first.operation, first.resource, first.writes, first.details)
    via = tuple(dict.fromkeys(Location("", flow.path, flow.line) for flow in flows))
    return replace(uses[0], flow=moved.updated(function="", via=via, entries=tuple(calls), calls=tuple(calls.values())))
