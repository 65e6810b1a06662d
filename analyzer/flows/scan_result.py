"""Everything that a scan learns: flows, the schema and the call graph."""

from typing import Literal

from msgspec import Struct

from analyzer.flows.flow import Flow

NO_ANALYSIS = "the analysis of its repository"
"""Starts the reason of each file in a repository whose analysis did not finish."""


class Repository(Struct, frozen=True):
    name: str
    remote: str = ""
    """Without credentials."""
    commit: str = ""
    engine: str = ""
    """The database servers that it talks to, as a list: `MySQL | SQLite`."""


class Unread(Struct, frozen=True, order=True):
    """A file whose flows are missing from the scan."""

    repo: str
    path: str
    reason: str
    line: int = 0
    transient: bool = False
    """Whether time, memory or a killed worker was the cause, so that another run might read the file."""


class SchemaChange(Struct, frozen=True, order=True, array_like=True):
    """A model, migration or DDL statement that creates, drops or renames a resource."""

    repo: str
    path: str
    line: int
    action: Literal["create", "drop", "rename"]
    resource: str
    origin: Literal["model", "migration", "ddl"]
    renamed_to: str = ""
    sequence: int = 0
    """Orders migrations whose paths do not, as Alembic's revisions."""
    kind: Literal["table", "view", "trigger", "routine"] = "table"
    """Triggers and routines are no resources: their changes stay inside the analysis, which needs their history."""


class Symbol(Struct, frozen=True, order=True, array_like=True):
    """A function, a class body or a module body (`<module>`). Nested functions belong to the outermost one."""

    id: str
    """`repo:path::qualified.name`; the part after `::` is a flow's `function` metadata."""
    kind: Literal["function", "class", "module"]
    first: int
    last: int
    entries: tuple[str, ...] = ()
    """How the outside world starts it: `route GET /users/*`, `task send-email`, `command prune`, `signal post_save`."""
    exposed: str = ""
    """Why code that we cannot see may call it (an unknown decorator, a framework's base class), if it may."""


class Link(Struct, frozen=True, order=True, array_like=True):
    """One symbol using another."""

    caller: str
    callee: str
    line: int
    kind: Literal["call", "reference", "import", "maybe"]
    """`maybe`: an override of the method called, or a method of that name on a receiver of unknown type."""


class CallGraph(Struct, frozen=True):
    symbols: list[Symbol] = []
    links: list[Link] = []


class ScanResult(Struct, frozen=True):
    """The result of a scan."""

    repositories: list[Repository]
    flows: list[Flow]
    unread: list[Unread]
    schema: list[SchemaChange]
    graph: CallGraph
    """Empty unless asked for."""
    unscanned_packages: dict[str, int] = {}
    """Imported packages that no repository holds and no rule knows, with the number of calls into each."""
    notes: list[str] = []
    """What the summary should point out, such as a table that two repositories define."""
    files_read: int = 0
    files_skipped: int = 0
