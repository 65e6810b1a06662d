"""What a check finds, as values that the formats put into words."""

from typing import Literal

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.traffic import Traffic
from analyzer.queries.doubt import NO_DOUBTS, DoubtList

Kind = Literal[
    "last-writer",
    "last-consumer",
    "route-removed",
    "table-dropped",
    "column-dropped",
    "task-arguments",
    "unproven",
    "policy",
    "undocumented",
    "repointed",
    "unnamed",
    "unreadable",
]
Level = Literal["error", "warning", "accepted"]

DROP = "drop"
"""The `detail` of an `unproven` finding about a table or column that is dropped or renamed."""
DROPS: tuple[Kind, ...] = ("table-dropped", "column-dropped")
HOW_TO_DROP = "ship the change to the code that uses it first, and this one after"
WHERE_TO_LOOK = "look at these places; if none of them uses it, add `[[accept]]` to dfg.toml"

MEANINGS: dict[Kind, str] = {
    "last-writer": "The last writer of something that is still read is gone",
    "last-consumer": "The last consumer of a task or queue that is still sent to is gone",
    "route-removed": "A route that is still called is gone",
    "table-dropped": "A table that code still uses is dropped or renamed",
    "column-dropped": "A column that code still uses or maps is dropped or renamed",
    "task-arguments": "A task no longer takes the arguments that a sender passes",
    "unproven": "Something is dropped or removed, and the scan cannot prove that nothing uses it",
    "policy": "A policy forbids a new flow",
    "undocumented": "A new flow is missing from the documented list",
    "repointed": "Code now uses a name that has nothing at its other end",
    "unnamed": "The name of a flow can no longer be told",
    "unreadable": "A changed file could not be read",
}


class Place(Struct, frozen=True, order=True):
    """A line of the checked repository: in the working tree or, for a deleted file, at the base."""

    path: str
    line: int
    deleted: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}"


class Finding(Struct, frozen=True):
    kind: Kind
    resource: Resource
    message: str
    changed: Place
    broken: list[Flow] = []
    """The code that stops working, as it is now."""
    lost: list[Flow] = []
    """The flows whose removal causes it, as they were at the base."""
    doubt: str = ""
    """Why it is only a warning."""
    help: str = ""
    detail: str = ""
    """Distinguishes findings of one kind and resource, without line numbers. Part of the fingerprint."""
    accepted: str = ""
    """The reason that `dfg.toml` gives."""
    traffic: Traffic | None = None
    logged: list[Flow] = []
    """Uses in the logs that no scanned code explains."""
    doubts: DoubtList = NO_DOUBTS
    """For `unproven`, the places that may still use the resource."""

    @property
    def level(self) -> Level:
        return "accepted" if self.accepted else "warning" if self.doubt else "error"


class CheckReport(Struct, frozen=True):
    repository: str
    folder: str
    """Where the repository lies in its checkout: empty, or with a final slash."""
    base: str
    findings: list[Finding]
    added: list[Flow]
    removed: list[Flow]
    unread: list[Unread]
    notes: list[str]
    traffic: dict[Flow, Traffic | None] | None = None
    """Of each broken flow, if logs were given."""
    files: dict[str, bytes] = {}
    """The content of each file that holds a finding's changed line."""
    cleared: list[Finding] = []
    """The drops and renames that nothing stands against."""

    def at_level(self, level: Level) -> list[Finding]:
        return [finding for finding in self.findings if finding.level == level]

    @property
    def passed(self) -> bool:
        return not self.at_level("error")
