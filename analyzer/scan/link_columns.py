"""Gives the uses of columns their flows, once the schemas of all repositories are known."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from analyzer.flows.columns import ColumnUse, Resolver, with_triggers_resolved
from analyzer.flows.flow import Flow
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.schema import Schema
from analyzer.flows.tsv.cells import row_order
from analyzer.scan.link_names import Renamer


def link_columns(uses: Iterable[ColumnUse], tables: Sequence[Flow], schema: Schema, renamer: Renamer) -> list[Flow]:
    """`tables` are the linked flows. A column's table gets the name that they give it."""
    chosen = {(flow.repo, name): flow.resource for flow in tables if flow.details.settings for name in names_of(flow)}

    def final(repo: str, table: Resource) -> Resource:
        name = renamer.name(repo, table)
        return chosen.get((repo, name), name)

    resolver = Resolver(schema)
    best: dict[tuple[object, ...], Flow] = {}
    for use in uses:
        flow = use.flow
        scopes = tuple(tuple(final(flow.repo, table) for table in scope) for scope in use.scopes)
        if view := flow.details.view:
            flow = flow.updated(view=renamer.name(flow.repo, Resource.of("db", view)).name)
        linked = with_triggers_resolved(replace(use, flow=flow), schema)
        if linked is None:
            linked = [replace(use, flow=flow, scopes=scopes)]
        for each in (each for one in linked for each in resolver.flows(one)):
            key = each.code, each.line, each.resource, each.writes, each.operation
            known = best.setdefault(key, each)
            if known is not each:
                best[key] = min(known, each, key=_vagueness)
    flows = [flow for flow in best.values() if not schema.is_sequence(flow.resource.table)]
    return sorted(_without_echoes(flows), key=row_order)


def _vagueness(flow: Flow) -> tuple[object, ...]:
    details = flow.details
    return details.all_columns, bool(details.guess), bool(details.may), bool(details.via), row_order(flow)


def _without_echoes(flows: list[Flow]) -> list[Flow]:
    """A caller that adds a clause to a helper's statement does not also use the columns that the helper names."""
    own = {(flow.location, flow.resource, flow.writes, flow.details.all_columns) for flow in flows}
    return [
        flow
        for flow in flows
        if not any((helper, flow.resource, flow.writes, flow.details.all_columns) in own for helper in flow.helpers)
    ]
