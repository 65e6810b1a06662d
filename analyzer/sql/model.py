"""What reading SQL gives. Importing this module does not load sqlglot."""

import re
from typing import Literal

from msgspec import Struct

HOLE = re.compile(r"__dfg(\d+)__")
"""Matches a marker made by `hole`; the group is its index."""

Kind = Literal["table", "view", "trigger", "routine"]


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
    """One change to the schema. `resource` and `renamed_to` are nodes (`db:orders`), whatever the kind."""

    action: Literal["create", "drop", "rename"]
    resource: str
    kind: Kind
    renamed_to: str = ""


class Statement(Struct, frozen=True):
    """A statement that accesses or defines something.

    `line` counts from 1 in the text read. `within` names the view, trigger or routine whose definition holds the
    statement: its node without `db:`.
    """

    line: int
    accesses: tuple[TableAccess, ...] = ()
    definitions: tuple[Definition, ...] = ()
    within: str = ""
