"""Uses of columns, and how the schema tells which column of which table each one means.

Code and schema may lie in different repositories, so an analysis only notes a name and the tables that could hold it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import Schema
from analyzer.flows.schema.columns import Column
from analyzer.flows.schema.qualified import last_part, qualifier

Match = Literal["named", "supplied", "word", "alias", "shared", "implied"]
"""How sure it is that a name is a column's.

- `named`: it is one, even if the schema lacks it.
- `supplied`: a caller passed it for a column. If the schema lacks it, the column cannot be told.
- `word`: it is one if the schema has it. Where the schema is not known, the column cannot be told.
- `alias`: it is one if the schema has it, and else something that the statement itself names.
- `shared`: there is no name. A natural join reads the columns that the first scope shares with the second.
- `implied`: it is one, but the code takes it without naming it, as a form with all of a model's fields does.
"""

Scopes = tuple[tuple[Resource, ...], ...]
"""The tables that could hold a column: those of the innermost query, then those of each query around it."""

WITHOUT_COLUMNS = ("DELETE", "TRUNCATE", "REFRESH")
"""The operations that change a table and write no column."""

LOAD = "LOAD"
"""The operation of a logged column that is only fetched with the rest of its row, as an ORM does."""

_TRIGGERS_OF = "db:triggers of "


def triggers_of(routine: str) -> Resource:
    """Stands in a scope for each table with a trigger that calls the routine."""
    return Resource(_TRIGGERS_OF + last_part(routine))


def with_triggers_resolved(use: "ColumnUse", schema: Schema) -> "list[ColumnUse] | None":
    """The use on each of those tables, or None if it is of no such kind."""
    if not use.scopes[0][0].startswith(_TRIGGERS_OF):
        return None
    tables = schema.triggered.get(use.scopes[0][0].removeprefix(_TRIGGERS_OF), ())
    # One function may serve several tables, and use a column only for those that have it.
    return [replace(use, scopes=((table,),), match=use.match if len(tables) == 1 else "word") for table in tables]


class ColumnUse(Struct, frozen=True, array_like=True):
    """Names that one line reads or writes."""

    flow: Flow
    """The place, direction and details. Its resource does not count."""
    scopes: Scopes
    names: tuple[str, ...]
    """In lower case. May hold `ALL_COLUMNS` and `UNKNOWN_COLUMN`."""
    match: Match = "named"
    waits_in: str = ""
    """The helper that holds it, if nothing in its repository calls that. It is dropped if another repository does."""


class LooseAttribute(Struct, frozen=True, order=True, array_like=True):
    """An attribute of an object of unknown type. If a column has its name, it is a lead."""

    location: Location
    name: str
    holder: str = ""
    """The name of what it is read from: `order` in `self.order.total`."""
    function: str = ""
    writes: bool = False
    is_typed: bool = False
    """It is in a template, and the object's type is known after all, so the search of that file passes over it."""


def untold_uses(flows: Iterable[Flow]) -> list[ColumnUse]:
    """For flows of tables of which no more is known, a use of columns that cannot be told."""
    return [
        ColumnUse(flow.updated(also=(), settings=()), ((flow.resource,),), (UNKNOWN_COLUMN,))
        for flow in flows
        if flow.kind == "db" and flow.operation not in WITHOUT_COLUMNS
    ]


class Resolver:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._namesakes: dict[str, list[Resource]] = defaultdict(list)
        for table in schema.columns:
            self._namesakes[last_part(table)].append(table)

    def flows(self, use: ColumnUse) -> Iterator[Flow]:
        """A flow for each column. There is none for a table without a name, whose own flow already says that."""
        for name in use.names:
            flow = use.flow.updated(all_columns=True) if name == ALL_COLUMNS or use.match == "implied" else use.flow
            for column in self.columns(use.scopes, name, use.match, flow.repo):
                if not is_unknown(column.table):
                    yield replace(flow, resource=column)

    def columns(self, scopes: Scopes, name: str, match: Match, repo: str = "") -> list[Resource]:
        if match == "shared":
            return self._shared(scopes)
        if name == ALL_COLUMNS:
            return [table.with_column(each) for table in scopes[0] for each in self._all(table, repo)]
        if name == UNKNOWN_COLUMN:
            return _untold(scopes[0])
        passed: list[Resource] = []
        for tables in scopes:
            if holders := [table for table in tables if (each := self._known(table).get(name)) and each.exists]:
                return [*(table.with_column(name) for table in holders), *_untold(passed if match != "alias" else ())]
            passed += filter(self._is_open, tables)
        for tables in scopes:
            if former := [table for table in tables if name in self._known(table)]:
                return [table.with_column(name) for table in former]
        return [] if match == "alias" else self._not_in_schema(scopes, name, match)

    def _not_in_schema(self, scopes: Scopes, name: str, match: Match) -> list[Resource]:
        open_tables = [found for tables in scopes if (found := list(filter(self._is_open, tables)))]
        if match == "word":
            return _untold(open_tables[0] if open_tables else ())
        tables = open_tables[0] if open_tables else scopes[0]
        is_certain = len(tables) == 1 and (bool(open_tables) or match in ("named", "implied"))
        return [tables[0].with_column(name)] if is_certain else _untold(tables)

    def _shared(self, scopes: Scopes) -> list[Resource]:
        left, right = ({name for table in tables for name in self._all(table)} for tables in scopes)
        tables = [*scopes[0], *scopes[1]]
        names = sorted(left & right - {UNKNOWN_COLUMN})
        found = [table.with_column(name) for table in tables for name in names if name in self._known(table)]
        return [*found, *_untold(tables if UNKNOWN_COLUMN in left | right else ())]

    def _all(self, table: Resource, repo: str = "") -> list[str]:
        """Where two repositories each have a table of one name, each means its own."""
        existing = {name: each for name, each in self._known(table).items() if each.exists}
        if len(owners := self._schema.owners(table)) > 1 and repo in owners:
            existing = {
                name: each
                for name, each in existing.items()
                if any(change.repo == repo for change in (*each.defined, *each.mapped))
            }
        return list(existing) if not self._is_open(table) else list({**existing, UNKNOWN_COLUMN: None})

    def _known(self, table: Resource) -> dict[str, Column]:
        return self._schema.columns.get(self._in_schema(table), {})

    def _is_open(self, table: Resource) -> bool:
        return not self._schema.lists_all_columns(self._in_schema(table))

    def _in_schema(self, table: Resource) -> Resource:
        """A query may name `orders` where the schema has `sales.orders`, or the other way round."""
        if table in self._schema.columns:
            return table
        others = self._namesakes.get(last_part(table), [])
        fitting = [each for each in others if not qualifier(each) or not qualifier(table) or "${" in each + table]
        return fitting[0] if len(fitting) == 1 else table


def _untold(tables: Sequence[Resource]) -> list[Resource]:
    return [table.with_column(UNKNOWN_COLUMN) for table in tables]
