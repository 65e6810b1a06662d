"""A flow: data moving between a piece of code and a resource."""

from collections.abc import Iterable
from datetime import date
from functools import lru_cache
from itertools import compress, pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from analyzer.flows.entries import CallLines, Entry
from analyzer.flows.graph import MODULE, symbol_in
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.resource import Resource

ALTERNATIVES = " | "
"""Joins the values of a text field that has several, such as the functions of merged flows."""


ORMS = frozenset({"django", "sqlalchemy", "peewee", "tortoise"})


class EarlierPlace(Struct, frozen=True, array_like=True, gc=False):
    """A line whose flow was merged into another."""

    location: Location
    last_seen: date | None = None


class Details(Struct, frozen=True, kw_only=True, omit_defaults=True, cache_hash=True, gc=False):
    """All that is known of a flow beyond its two ends. Equal details are shared between flows.

    The fields stand in the order in which they are written. A new one also needs a line in `tsv/cells.py`, unless it is
    plain text.
    """

    # Added by `dfg diff`.
    verdict: str = ""
    matched_by: str = ""
    probably: str = ""
    why: str = ""

    function: str = ""
    """The qualified name of the function that holds the line."""
    cell: str = ""
    """The number of the notebook's cell that holds the line, from 1."""

    # From a log or a trace.
    controller: str = ""
    """The view in which the request began. The access may be in any code that it calls."""
    stack: tuple[Location, ...] = ()
    """The application's frames, innermost first."""
    places: tuple[EarlierPlace, ...] = ()
    built: tuple[Location, ...] = ()
    """The lines that put a lazy query together, or changed a flushed object."""
    callers: tuple[str, ...] = ()
    """The functions of all the lines in `stack` and `built`."""
    framework: bool = False
    """No application code was running."""
    test: bool = False
    """Test code ran the application's query."""
    folded: bool = False
    """A `*` in the name stands where the log had too many different words to list, and so may be any word."""

    # From a scan.
    rule: str = ""
    keys: tuple[str, ...] = ()
    """The object keys in a bucket, or the routing keys on an exchange."""
    queues: tuple[str, ...] = ()
    takes: tuple[str, ...] = ()
    """For the function that runs a task, its `Signature`."""
    passes: tuple[str, ...] = ()
    """For the sender of a task, each `Call` that it may make."""
    all_columns: bool = False
    """The column is not named, but is one of all that the table has, as in `SELECT *`."""
    view: str = ""
    """The view, trigger or routine whose live definition holds the flow."""
    serves: bool = False
    """This is a route's own flow, which points the other way from a call to it."""
    unregistered: bool = False
    """No application is seen to include this route's router."""
    hosts: tuple[str, ...] = ()
    """The names under which its repository's other services reach a route. The linker uses and removes them."""
    may: str = ""
    """Why the flow only may happen. For people to read: logic asks only whether there is a reason."""
    guess: str = ""
    """Why the name or the link is uncertain. Likewise."""
    settings: tuple[str, ...] = ()
    """The settings that gave the name."""
    also: tuple[Resource, ...] = ()
    """The resource's names in other environments; for a linked HTTP call, the URL as the code spells it."""
    scope: str = ""
    """The service's folder, where a repository holds several."""
    via: tuple[Location, ...] = ()
    """The line in a helper that reaches the driver. `Flow.helpers` fills in the repository."""
    reason: str = ""
    """Why the name is `?`, or why an HTTP call is linked to no route."""
    help: str = ""
    migration: bool = False
    drivers: tuple[str, ...] = ()
    """The SQL drivers or URL schemes that it may go through, where its repository's engine does not tell."""
    connection: str = ""
    """The name that the code gives to its database connection, unless that is the default one."""
    schedule: str = ""
    """When it runs by itself, where no entry tells: a cron line, `every 60s` or `unknown`."""
    entries: tuple[Entry, ...] = ()
    """The nearest few entries that lead here. Only the call graph has them all."""
    calls: tuple[CallLines, ...] = ()
    """The calls from each of `entries` down to here. Entries in other repositories come last, and have none."""

    other: tuple[tuple[str, str], ...] = ()
    """Keys that we don't know, with their values. Free text has the empty key."""
    late: tuple[str, ...] = ()
    """The fields that are written after the rest and in this order, so that a row is written as it was read."""

    @property
    def functions(self) -> list[str]:
        """A flow that was merged from several may have several."""
        return self.function.split(ALTERNATIVES) if self.function else []

    def updated(self, **changes: Any) -> "Details":
        """With fields set, or cleared by an empty value. Those that were empty are written last."""
        late = _late_after(written_order(self), tuple(changes), tuple(map(bool, changes.values())))
        return replace(self, late=late, **changes)


class Figures(Struct, frozen=True, gc=False):
    """How often and when a log saw a flow, as its row spells that. `traffic_of` gives the numbers and dates.

    They stay text until needed. That takes less memory, and a file with figures that we cannot read can be drawn.
    """

    count: str = ""
    median: str = ""
    first: str = ""
    last: str = ""
    days: str = ""
    times: str = ""
    shares: str = ""


NO_DETAILS, NO_FIGURES = Details(), Figures()


class Flow(Struct, frozen=True, array_like=True, gc=False):
    """One access, found by a scan or seen in a log. To sort flows, use `row_order` or `reading_order`."""

    code: CodeNode
    line: int
    """0 if it is not known."""
    operation: str
    resource: Resource
    writes: bool
    details: Details = NO_DETAILS
    caller: str = ""
    """What the line is a line of: the file's path or, in a log, whatever path or function it names. May be empty."""
    figures: Figures = NO_FIGURES
    weight: float = 1.0
    oriented: bool = True
    """False when another tool's row does not say which end is code; `code` is then simply its source."""

    @classmethod
    def at(
        cls, location: Location, operation: str, resource: Resource, writes: bool, details: Details = NO_DETAILS
    ) -> "Flow":
        """A flow of a scan."""
        return cls(location.file, location.line, operation, resource, writes, details, location.path)

    @property
    def source(self) -> str:
        return self.code if self.writes else self.resource

    @property
    def target(self) -> str:
        return self.resource if self.writes else self.code

    @property
    def kind(self) -> str:
        return self.resource.kind

    @property
    def repo(self) -> str:
        return self.code.repo

    @property
    def path(self) -> str:
        return self.code.path

    @property
    def location(self) -> Location:
        code = self.code
        return Location(code.repo, code.path, self.line) if code.path else Location("", str(code), self.line)

    @property
    def place(self) -> str:
        """The location as text."""
        return f"{self.code}:{self.line}" if self.line else str(self.code)

    @property
    def symbol(self) -> str:
        """The id, in the call graph, of the function or module that holds it."""
        return symbol_in(self.code, self.details.function or MODULE)

    @property
    def helpers(self) -> list[Location]:
        """The lines through which it reaches the driver, each with its repository."""
        return [each if each.repo else replace(each, repo=self.repo) for each in self.details.via]

    @property
    def ran_once(self) -> bool:
        """From a migration, and not part of a live view, trigger or routine."""
        return self.details.migration and not self.details.view

    @property
    def by_orm(self) -> bool:
        """Whether a model, rather than SQL text, names the table."""
        library, _, how = self.details.rule.partition(".")
        return self.kind == "db" and library in ORMS and how not in ("text", "execute") and self.operation != "SQL"

    def updated(self, **changes: Any) -> "Flow":
        """With fields of its details set or cleared."""
        return replace(self, details=self.details.updated(**changes))

    def renamed(self, name: Resource, others: Iterable[Resource]) -> "Flow":
        """Under another name, and `also` under the others."""
        also = tuple(other for other in dict.fromkeys(others) if other != name)
        return replace(self, resource=name, details=self.details.updated(also=also))


FIGURE_FIELDS = Figures.__struct_fields__
_DETAIL_FIELDS = Details.__struct_fields__[:-2]
_USUAL_ORDER = (_DETAIL_FIELDS[0], *FIGURE_FIELDS, *_DETAIL_FIELDS[1:], "other")
_RANK = {name: rank for rank, name in enumerate(_USUAL_ORDER)}


def written_order(details: Details, figures: Figures = NO_FIGURES) -> tuple[str, ...]:
    """The names of the fields that are set, in written order. `other` comes once for each of its pairs."""
    names = tuple(compress(_DETAIL_FIELDS, astuple(details)))
    if figures is not NO_FIGURES:
        names += tuple(compress(FIGURE_FIELDS, astuple(figures)))
    return _arranged(names, len(details.other), details.late)


@lru_cache(maxsize=1024)
def _arranged(names: tuple[str, ...], others: int, late: tuple[str, ...]) -> tuple[str, ...]:
    usual = sorted((name for name in names if name not in late), key=_RANK.__getitem__)
    usual += ["other"] * (others - late.count("other"))
    return (*usual, *(name for name in late if name in names or name == "other"))


@lru_cache(maxsize=1024)
def _late_after(written: tuple[str, ...], changed: tuple[str, ...], are_set: tuple[bool, ...]) -> tuple[str, ...]:
    is_set = dict(zip(changed, are_set, strict=True))
    names = (*written, *(name for name in changed if name not in written))
    return out_of_order(tuple(name for name in names if is_set.get(name, True)))


@lru_cache(maxsize=1024)
def out_of_order(names: tuple[str, ...]) -> tuple[str, ...]:
    """The value of `Details.late` that writes fields in this order: all from the first that departs from the usual."""
    return next((names[at:] for at, (one, two) in enumerate(pairwise(names), 1) if _RANK[one] > _RANK[two]), ())
