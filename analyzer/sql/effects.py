"""Collects what one statement does, whichever reader finds it."""

from collections.abc import Iterable
from typing import Literal

from analyzer.sql.dialects import Dialect
from analyzer.sql.model import Definition, Kind, TableAccess
from analyzer.sql.names import Name, bucket_of, node_of, object_name
from analyzer.sql.splitter import UNKNOWN


class Effects:
    """A statement's accesses and definitions, in order and without repeats.

    `temporary` holds the temporary tables of the text so far, which give no flows; the statement may change it.
    `procedural` is true inside a routine or block. Where a table may also be a file, a `str` is its path or URL.
    """

    def __init__(self, dialect: Dialect, temporary: set[Name], procedural: bool) -> None:
        self.dialect = dialect
        self.temporary = temporary
        self.procedural = procedural
        self.accesses: dict[TableAccess, None] = {}
        self.definitions: list[Definition] = []

    def node(self, name: Name) -> str | None:
        if not name or name in self.temporary or (self.dialect.name == "sqlite" and name[:-1] == ("temp",)):
            return None
        return node_of(name)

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
        if node := self.node(name):
            self.definitions.append(Definition(action, node, kind))

    def rename(self, old: Name, new: Name, kind: Kind) -> None:
        if new and (node := self.node(old)):
            self.definitions.append(Definition("rename", node, kind, f"db:{object_name(new)}"))

    def rename_in_schema(self, old: Name, new: Name, kind: Kind) -> None:
        """`ALTER TABLE s.a RENAME TO b` gives `s.b`."""
        self.rename(old, old[:-1] + new if len(new) == 1 else new, kind)

    def make_temporary(self, name: Name) -> None:
        if not any(UNKNOWN in part for part in name):
            self.temporary.add(name)
