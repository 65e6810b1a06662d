"""What reading SQL gives. Importing this module does not load sqlglot."""

import re

from msgspec import Struct

from analyzer.flows.schema.changes import Action, Kind, Relation

HOLE = re.compile(r"__dfg(\d+)__")
"""Matches a marker made by `hole`; the group is its index."""


def hole(index: int) -> str:
    """A marker for text that the caller does not know. In a table's name it comes back unchanged."""
    return f"__dfg{index}__"


class TableAccess(Struct, frozen=True):
    """One read or write of a table (`db:orders`) or bucket (`s3:invoices`, with `key`)."""

    resource: str
    writes: bool
    operation: str
    key: str = ""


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
    """A statement that accesses or defines something.

    `line` counts from 1 in the text read. `within` names the view, trigger or routine whose definition holds the
    statement: its node without `db:`.
    """

    line: int
    accesses: tuple[TableAccess, ...] = ()
    definitions: tuple[Definition, ...] = ()
    within: str = ""
