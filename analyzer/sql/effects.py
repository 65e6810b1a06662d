"""Collects what one statement does, whichever reader finds it."""

from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec.structs import replace

from analyzer.flows.columns import Match
from analyzer.flows.resource import UNKNOWN_COLUMN
from analyzer.flows.schema.changes import Action, Kind
from analyzer.flows.schema.qualified import DEFAULT_SCHEMAS
from analyzer.sql.dialects import Dialect
from analyzer.sql.model import ColumnAccess, Definition, TableAccess
from analyzer.sql.names import Name, bucket_of, node_of, object_name
from analyzer.sql.splitter import UNKNOWN


def column_definition(action: Action, table: str, name: str, renamed_to: str = "") -> Definition:
    """A column whose name has a placeholder in it is one that cannot be told."""
    if UNKNOWN in name + renamed_to:
        return Definition("create", f"{table}#{UNKNOWN_COLUMN}", "column")
    return Definition(action, f"{table}#{name}", "column", renamed_to and f"{table}#{renamed_to}")


class Effects:
    """A statement's accesses and definitions, in order and without repeats.

    `temporary` holds the temporary tables of the text so far, which give no flows; the statement may change it.
    `procedural` is true inside a routine or block. `search_path` holds the schemas that the text has chosen for
    unqualified names. Where a table may also be a file, a `str` is its path or URL. Columns are looked for only
    `with_columns`.
    """

    def __init__(
        self,
        dialect: Dialect,
        temporary: set[Name],
        procedural: bool,
        search_path: Name = (),
        with_columns: bool = False,
    ) -> None:
        self.with_columns = with_columns
        self.columns: dict[ColumnAccess, None] = {}
        self.dialect = dialect
        self.temporary = temporary
        self.procedural = procedural
        self.search_path = search_path
        self.accesses: dict[TableAccess, None] = {}
        self.definitions: list[Definition] = []
        self.may_update: tuple[str, ...] = ()

    def qualified(self, name: Name, *, creates: bool = False) -> Name:
        """The name with its schema, if the search path settles that. A new table goes into the path's first schema."""
        path = self.search_path
        if len(name) != 1 or not (len(path) == 1 or (path and creates)) or "__dfg" in path[0] + name[0]:
            return name
        return name if path[0] in DEFAULT_SCHEMAS else (path[0], *name)

    def node(self, name: Name, *, creates: bool = False) -> str | None:
        if not name or name in self.temporary or (self.dialect.name == "sqlite" and name[:-1] == ("temp",)):
            return None
        return node_of(name) and node_of(self.qualified(name, creates=creates))

    def read(self, name: Name | str) -> None:
        if isinstance(name, str):
            self.transfer([name], "SELECT", writes=False)
        elif node := self.node(name):
            self.accesses[TableAccess(node, False, "SELECT")] = None

    def forget_read(self, name: Name) -> None:
        self.accesses.pop(TableAccess(self.node(name) or "", False, "SELECT"), None)

    def write(self, name: Name | str, operation: str) -> None:
        if isinstance(name, str):
            self.transfer([name], operation, writes=True)
        elif node := self.node(name):
            self.accesses[TableAccess(node, True, operation)] = None

    def read_column(self, scopes: Iterable[Sequence[str]], name: str, match: Match = "named") -> None:
        """`scopes` has the nodes of the tables that could hold it, the nearest query's first."""
        self._add_column(ColumnAccess(_distinct(scopes), name, False, "SELECT", match))

    def write_column(self, tables: Sequence[str], name: str, operation: str) -> None:
        self._add_column(ColumnAccess(_distinct([tables]), name, True, operation))

    def _add_column(self, access: ColumnAccess) -> None:
        if access.scopes and access.name:
            self.columns[replace(access, name=UNKNOWN_COLUMN) if UNKNOWN in access.name else access] = None

    def transfer(self, texts: Iterable[str], operation: str, *, writes: bool) -> None:
        """Records each bucket whose URL is among `texts`."""
        for text in texts:
            if bucket := bucket_of(text):
                self.accesses[TableAccess(bucket[0], writes, operation, bucket[1])] = None

    def select_into(self, name: Name, *, temporary: bool) -> None:
        """Records the table that `SELECT ... INTO name` makes, unless the name is a variable there."""
        into_variable = self.procedural and self.dialect.name != "tsql"
        if into_variable or not self.dialect.selects_into_tables or name == (UNKNOWN,):
            return
        if temporary:
            self.make_temporary(name)
        self.write(name, "CREATE")
        self.define("create", name, "table")

    def define(self, action: Literal["create", "drop"], name: Name, kind: Kind) -> None:
        # A trigger belongs to its table, and takes no schema from the search path.
        if node := node_of(name) if kind == "trigger" and name else self.node(name, creates=action == "create"):
            self.definitions.append(Definition(action, node, kind))

    def rename(self, old: Name, new: Name, kind: Kind) -> None:
        if new and (node := self.node(old)):
            self.definitions.append(Definition("rename", node, kind, f"db:{object_name(new)}"))

    def rename_in_schema(self, old: Name, new: Name, kind: Kind) -> None:
        """`ALTER TABLE s.a RENAME TO b` gives `s.b`."""
        self.rename(old, self.qualified(old)[:-1] + new if len(new) == 1 else new, kind)

    def make_temporary(self, name: Name) -> None:
        if not any(UNKNOWN in part for part in name):
            self.temporary.add(name)


def _distinct(scopes: Iterable[Sequence[str]]) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(dict.fromkeys(tables)) for tables in scopes if tables)
