"""The answer, as data. Every `place` is `repo:path:line`."""

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.impact.report import ChainLink, Seen
from analyzer.queries.doubt import NO_DOUBTS, DoubtList


class NamePart(Struct, frozen=True):
    """A piece of a resource's name, and where it came from."""

    text: str
    origin: str
    place: str = ""


class Why(Struct):
    """How a flow came about."""

    calls: list[ChainLink]
    """From the nearest entry down to the driver."""
    name: list[NamePart]


class User(Struct):
    flow: Flow
    entries: list[ChainLink] = []
    """The routes, tasks and commands that reach it, the nearest first."""
    traffic: Seen | None = None
    why: Why | None = None


class Answer(Struct):
    """The users of one resource. Those of a route are its handlers and its callers."""

    resource: Resource
    home: str = ""
    """Where several repositories have their own table of this name, the one that is meant."""
    defined: list[str] = []
    dropped: str = ""
    """The place of the statement that dropped or renamed it."""
    mapped_by: list[ChainLink] = []
    """For a column, the fields of models."""
    writers: list[User] = []
    readers: list[User] = []
    migrations: list[Flow] = []
    doubts: DoubtList = NO_DOUBTS
    """What else may use it."""
    traffic: Seen | None = None
    unscanned: list[User] = []
    """Logged accesses that no scanned code explains."""


class WhoReport(Struct):
    name: str
    """As it was asked."""
    answers: list[Answer]
    repositories: list[str]
    names: list[Resource]
    """All that could have been asked for."""
    notes: list[str] = []
    logs: str = ""
    """The time that they cover; empty without logs."""
