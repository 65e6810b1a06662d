"""Collects what one statement does."""

from collections.abc import Sequence
from typing import Literal

from analyzer.sql.dialects import Dialect
from analyzer.sql.model import Definition, Kind, TableAccess
from analyzer.sql.names import bucket_of, node_of, object_name
from analyzer.sql.splitter import UNKNOWN
from analyzer.sql.terms import STRING, Term


class Effects:
    """A statement's accesses and definitions, in order and without repeats.

    `temporary` holds the names that are no nodes in this text, and is shared by its statements. `procedural` is true
    inside a routine or block.
    """

    def __init__(self, dialect: Dialect, temporary: set[tuple[str, ...]], procedural: bool) -> None:
        self.dialect = dialect
        self.temporary = temporary
        self.procedural = procedural
        self.accesses: dict[TableAccess, None] = {}
        self.definitions: list[Definition] = []

    def node(self, name: Term) -> str | None:
        parts = name.parts
        if not parts or parts in self.temporary or (self.dialect.name == "sqlite" and parts[:-1] == ("temp",)):
            return None
        return node_of(parts)

    def read(self, name: Term) -> None:
        if name.word == STRING:
            self.transfer([name], "SELECT", writes=False)
        elif node := self.node(name):
            self.accesses[TableAccess(node, False, "SELECT")] = None

    def forget_read(self, name: Term) -> None:
        self.accesses.pop(TableAccess(self.node(name) or "", False, "SELECT"), None)

    def write(self, name: Term, operation: str) -> None:
        if name.word == STRING:
            self.transfer([name], operation, writes=True)
        elif node := self.node(name):
            self.accesses[TableAccess(node, True, operation)] = None

    def transfer(self, terms: Sequence[Term], operation: str, *, writes: bool) -> None:
        """Records each bucket whose URL is among `terms`, or directly inside one of them."""
        for term in terms:
            for candidate in term.inner or (term,):
                if bucket := bucket_of(candidate.text):
                    self.accesses[TableAccess(bucket[0], writes, operation, bucket[1])] = None

    def define(self, action: Literal["create", "drop"], name: Term, kind: Kind) -> None:
        if node := self.node(name):
            self.definitions.append(Definition(action, node, kind))

    def rename(self, old: Term, new: tuple[str, ...], kind: Kind) -> None:
        if new and (node := self.node(old)):
            self.definitions.append(Definition("rename", node, kind, f"db:{object_name(new)}"))

    def make_temporary(self, name: Term) -> None:
        if not any(UNKNOWN in part for part in name.parts):
            self.temporary.add(name.parts)
