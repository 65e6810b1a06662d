"""The answer, as data. Its JSON has the same fields; every `place` is `repo:path:line`."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.queries.doubt import NO_DOUBTS, Doubt, DoubtList
from analyzer.queries.supply import CONSUMER, ROUTE, WRITER

Live = Literal["live", "not seen", "no evidence"]
Verdict = Literal["safe", "breaks", "unproven"]
Claim = Literal["", "removable", "uncalled", "unneeded"]
"""What could not be proven: that it can go, that nothing calls the route, or that nothing needs the feature's part."""


class Seen(Struct, frozen=True):
    """What the logs say. "not seen" means that a log covers it and does not have it."""

    status: Live
    count: int = 0
    last_seen: datetime | None = None


class ChainLink(Struct, frozen=True):
    what: str
    place: str


class Use(Struct):
    """One access to a resource."""

    flow: Flow
    function: str
    doubt: str = ""
    entries: list[ChainLink] = []
    """The routes, tasks and commands that lead to it."""
    traffic: Seen | None = None

    @property
    def resource(self) -> Resource:
        return self.flow.resource

    @property
    def operation(self) -> str:
        return self.flow.operation

    @property
    def writes(self) -> bool:
        return self.flow.writes

    @property
    def place(self) -> str:
        return self.flow.place


class Assessment(Struct):
    resource: Resource
    reason: str
    doubt: str = ""
    """Why the verdict may be wrong."""
    notes: list[str] = []
    also: list[Resource] = []
    defined: list[str] = []
    mapped_by: list[ChainLink] = []
    """For a column, the fields of the models that stay."""
    feature: list[Use] = []
    """The accesses that go; or, if `through_shared_code`, those that the feature makes."""
    through_shared_code: bool = False
    """The feature reaches it only through code that stays."""
    others: list[Use] = []
    """The accesses that break, or that keep it."""
    unscanned: list[Use] = []
    """Logged accesses that no scanned code explains."""
    chain: list[ChainLink] = []
    """If it is downstream of a break: the way from there to here."""
    traffic: Seen | None = None
    claim: Claim = ""
    doubts: DoubtList = NO_DOUBTS
    """What may use it besides the flows that are listed."""

    @property
    def is_needed_outside(self) -> bool:
        """Whether the logs show unscanned code that needs what goes: the feature's flows, or else the resource."""
        lost = [use.flow for use in self.feature]
        return any(
            not lost or (each.depends(use.flow) and any(map(each.provides, lost)))
            for use in self.unscanned
            for each in (WRITER, CONSUMER, ROUTE)
        )


class Target(Struct):
    """A resource that was named as a target."""

    resource: Resource
    readers: list[Use]
    writers: list[Use]


class BrokenCode(Struct):
    place: str
    function: str
    use: str
    """`imports`, `calls`, `refers to` or `may use`."""
    targets: list[ChainLink]
    entries: list[ChainLink] = []
    downstream: list[Assessment] = []


class Code(Struct):
    """A function or class outside the targets, which the feature reaches."""

    name: str
    kind: str
    place: str
    doubt: str = ""
    imported_at: list[str] = []
    """If it can go: the imports that must go with it."""
    whole_file: bool = False
    """Nothing else is left in its file."""
    kept_by: ChainLink | None = None


class Contact(Struct):
    repository: str
    about: str
    people: list[str]
    source: Literal["CODEOWNERS", "recent committers"]
    paths: list[str]


class Task(Struct):
    action: str
    items: list[ChainLink] = []


class ImpactReport(Struct):
    targets: list[str]
    target_code: list[str]
    """The targets that are not resources."""
    verdict: Verdict = "unproven"
    answer: str = ""
    """The verdict as a sentence."""
    breaks: list[Assessment] = []
    broken_code: list[BrokenCode] = []
    removable: list[Assessment] = []
    unproven: list[Assessment] = []
    """Those that no scanned flow keeps or that none would miss, but that something else may use."""
    removable_columns: list[Assessment] = []
    """The columns that only the feature uses, in tables that stay."""
    unproven_columns: list[Assessment] = []
    """The same, where something else may use them. They can be left in place, so the verdict does not rest on them."""
    removable_code: list[Code] = []
    unread_writers: list[Use] = []
    """Writers that stay, though nobody will read their data any more."""
    still_used: list[Assessment] = []
    kept_code: list[Code] = []
    routes: list[Assessment] = []
    """Those that go and that no scanned code calls. A browser or another company may."""
    no_longer_called: list[Assessment] = []
    """Endpoints outside the scan that only the feature calls."""
    target_resources: list[Target] = []
    blind_spots: list[Doubt] = []
    contacts: list[Contact] = []
    checklist: list[Task] = []
    repositories: list[str] = []
    logs: str = ""
    """The time that they cover; empty without logs."""

    @property
    def direct_breaks(self) -> list[Assessment]:
        return [entry for entry in self.breaks if not entry.chain]

    @property
    def downstream(self) -> list[Assessment]:
        """A shared resource stays, even if it is downstream of a break."""
        return [entry for entry in (*self.breaks, *self.still_used) if entry.chain]
