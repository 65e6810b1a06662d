"""Which columns a repository is searched for, and what its analysis already says about them."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from analyzer.flows.columns import LooseAttribute
from analyzer.flows.flow import Flow
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema.columns import Columns
from analyzer.mentions.resources import Sought


class SoughtColumn(Struct, frozen=True, order=True, array_like=True):
    resource: Resource
    attributes: tuple[str, ...]
    """What a row of its model calls it, or would have called it. Empty if its table has no model within reach."""
    is_mapped: bool


class SoughtColumns(Struct, frozen=True, array_like=True):
    columns: list[SoughtColumn] = []
    explained: list[tuple[str, int, Resource]] = []
    """The path, the line and the column of each flow."""
    attributes: list[LooseAttribute] = []


def sought_columns(
    repo: str, sought: Sequence[Sought], schema: Columns, flows: Iterable[Flow], attributes: Iterable[LooseAttribute]
) -> SoughtColumns:
    """The columns, dropped ones too, of the tables that the repository is searched for."""
    reach = {each.resource: each.reach for each in sought}
    columns = []
    for table in reach.keys() & schema.keys():
        has_model = reach[table] == "own" and any(each.mapped for each in schema[table].values())
        for name, column in schema[table].items():
            names = {change.name.rpartition(".")[2] for change in column.mapped} | {name}
            names |= set() if column.mapped else {name.removesuffix("_id")}
            if name != UNKNOWN_COLUMN:
                columns.append(
                    SoughtColumn(column.resource, tuple(sorted(names)) if has_model else (), bool(column.mapped))
                )
    if not columns:
        return SoughtColumns()
    wanted = {name for column in columns for name in column.attributes}
    places = {
        (place.path, place.line, flow.resource)
        for flow in flows
        for place in (flow.location, *flow.helpers)
        if place.repo == repo and not flow.details.all_columns
    }
    return SoughtColumns(sorted(columns), sorted(places), [each for each in attributes if each.name in wanted])
