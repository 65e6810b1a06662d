"""What reading SQL gives. Importing this module does not load sqlglot."""

import re
from collections.abc import Container

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.columns import WITHOUT_COLUMNS, Match
from analyzer.flows.resource import UNKNOWN_COLUMN
from analyzer.flows.schema.changes import Action, Kind, Relation

HOLE = re.compile(r"__dfg(\d+)__")
"""Matches a marker made by `hole`; the group is its index."""

MAY_UPDATE = "the UPDATE joins it, and does not say which table has the column that it sets"
"""Why each table of `Statement.may_update` only may be written."""


def hole(index: int) -> str:
    """A marker for text that the caller does not know. In a table's name it comes back unchanged."""
    return f"__dfg{index}__"


class TableAccess(Struct, frozen=True):
    """One read or write of a table (`db:orders`) or bucket (`s3:invoices`, with `key`)."""

    resource: str
    writes: bool
    operation: str
    key: str = ""


class ColumnAccess(Struct, frozen=True):
    """One read or write of a column. `scopes` and `match` are as in `ColumnUse`, with nodes for tables."""

    scopes: tuple[tuple[str, ...], ...]
    name: str
    writes: bool
    operation: str
    match: Match = "named"


class Definition(Struct, frozen=True):
    """One change to the schema. The fields are those of `SchemaChange`, and names are nodes (`db:orders`)."""

    action: Action
    resource: str
    kind: Kind
    renamed_to: str = ""
    relation: Relation = ""
    target: str = ""
    routine: str = ""
    name: str = ""
    columns: tuple[str, ...] = ()
    on_delete: str = ""
    cascade: bool = False


class Statement(Struct, frozen=True):
    """A statement that accesses, defines or calls something.

    `line` counts from 1 in the text read. `within` names the view, trigger or routine whose definition holds the
    statement: its node without `db:`. `columns` is None where they were not looked for.
    """

    line: int
    accesses: tuple[TableAccess, ...] = ()
    definitions: tuple[Definition, ...] = ()
    within: str = ""
    columns: tuple[ColumnAccess, ...] | None = None
    calls: tuple[str, ...] = ()
    """The names that it calls, other than those of SQL's own functions."""
    may_update: tuple[str, ...] = ()
    """The other tables of a MySQL `UPDATE` that sets a column without saying whose it is."""
    returned: tuple[str, ...] = ()
    """The tables that it changes, and whose rows it hands back with `RETURNING` or `OUTPUT`."""

    @property
    def does_more_than_call(self) -> bool:
        return bool(self.accesses or self.definitions or self.columns)

    def without(self, tables: Container[str | None]) -> "Statement":
        """Without its accesses to some nodes that have turned out to be no tables. Any name may be theirs."""
        accesses = tuple(each for each in self.accesses if each.resource not in tables)
        if not self.columns:
            return replace(self, accesses=accesses)
        columns = []
        for each in self.columns:
            kept = (tuple(table for table in scope if table not in tables) for scope in each.scopes)
            scopes = tuple(filter(None, kept))
            if scopes == each.scopes:
                columns.append(each)
            elif scopes and each.match != "shared":
                columns.append(replace(each, scopes=scopes, match="alias" if each.match == "alias" else "word"))
        return replace(self, accesses=accesses, columns=tuple(columns))

    def column_accesses(self) -> tuple[ColumnAccess, ...]:
        """Its `columns`. Where they were not looked for, each access has columns that cannot be told."""
        if self.columns is not None:
            return self.columns
        return tuple(
            ColumnAccess(((each.resource,),), UNKNOWN_COLUMN, each.writes, each.operation)
            for each in self.accesses
            if each.resource.startswith("db:") and each.operation not in WITHOUT_COLUMNS
        )
