"""Where every reader reports what it finds in one log, or in one piece of it."""

from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import Struct

from analyzer import limits
from analyzer.flows.columns import Resolver
from analyzer.flows.coverage import Attempt
from analyzer.flows.flow import Details, Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.location import CodeNode
from analyzer.flows.names import is_unknown
from analyzer.flows.nodes import owner_of
from analyzer.flows.resource import ALL_COLUMNS, Resource
from analyzer.flows.runtime import count_into
from analyzer.flows.schema import Schema
from analyzer.flows.traffic import Traffic
from analyzer.logs.caller import NOWHERE, Place
from analyzer.logs.clock import read_time
from analyzer.logs.recent import Recent
from analyzer.logs.statements import NOTHING, LoggedAccess, Shape, read_statement, without_database
from analyzer.logs.totals import Totals
from analyzer.logs.vocabulary import Vocabulary
from analyzer.masking.scanned import mask_topic
from analyzer.sql.model import ColumnAccess

HTTP_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"})
_RARE_METHODS = frozenset(
    {"OPTIONS", "TRACE", "QUERY", "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK"}
)
_STATEMENTS_KEPT = 20_000
LOWEST_THRESHOLD_MS = 1
"""`log_min_duration_statement` is in whole milliseconds, so a faster statement shows that there is no threshold."""


@dataclass(frozen=True)
class Options:
    """What a log may leave unsaid."""

    format: str = ""
    host: str = ""
    app: str = ""
    repo: str = ""
    timezone: tzinfo = UTC
    log_line_prefix: str = ""
    fields: Mapping[str, str] = field(default_factory=dict)
    complete: bool | None = None
    """Whether the log holds every access; None leaves that to its reader."""
    scanned: tuple[str, ...] = ()
    """The keys and paths that a scan names, whose words are not masked."""
    columns: bool = False
    """Whether to take columns from SQL too."""
    schema: Schema = field(default_factory=Schema)
    """A scan's. It tells sequences from tables, and which of a statement's tables has a column."""


class Event(Struct, gc=False):
    """The circumstances of an access."""

    time: datetime | None = None
    app: str = ""
    place: Place = NOWHERE
    duration: float | None = None
    """In milliseconds."""
    count: int = 1
    failed: bool = False
    """It moved no data, so it is no access. But its code ran."""
    user: str = ""
    """The caller, if neither the event nor its session names one."""
    database: str = ""
    """MySQL's default database, if the event names it."""
    by_duration: bool = False
    """The statement may be in the log only because it was slow."""
    selected: str = ""
    """Why the statement is in the log, if others like it may not be."""


class Session(Struct):
    """What a database connection has said of itself, and made for itself."""

    caller: str = ""
    database: str = ""
    prepared: dict[str, tuple[tuple[LoggedAccess, ...], Place]] = {}
    temporaries: dict[str, None] = {}


_NO_SESSION = Session()


class Handover(NamedTuple):
    """What a piece of a log leaves to the recorder of the whole, which knows the sessions of earlier pieces."""

    postponed: list[tuple[Event, Shape, str]]
    fast: set[tuple[str, str]]
    """The session and the user of each fast statement whose caller is not known."""
    sessions: dict[str, Session | None]
    """Those that began, or changed, in the piece. None for one that has ended."""


class Recorder(Totals):
    """The accesses of one log, and what was left out of them."""

    def __init__(self, options: Options, vocabulary: Vocabulary, *, follows: bool = False) -> None:
        """`follows` says that this is a later piece of a log, in which a session may have a past that it cannot see."""
        super().__init__(options.format)
        self.options = options
        self.masker = vocabulary.masker
        self._vocabulary = vocabulary
        self._sessions: Recent[str, Session] = Recent()
        self._begun_here: dict[str, None] | None = {} if follows else None
        self._no_session_has_a_caller = not follows
        self._postponed: list[tuple[Event, Shape, str]] = []
        self._fast_sessions: set[tuple[str, str]] = set()
        self._counted: dict[tuple[object, ...], tuple[list[Traffic], int]] = {}
        """The traffic of each statement's flows, and how many accesses it is."""
        self._resolver = Resolver(options.schema)
        self._columns: Recent[ColumnAccess, list[Resource]] = Recent()

    def time(self, text: str) -> datetime | None:
        return read_time(text, self.options.timezone) if text else None

    def add(self, event: Event, operation: str, resource: str, writes: bool, queue: str = "", also: str = "") -> None:
        code = self._code(event)
        if event.failed:
            self.add_attempt(Attempt(owner_of(code), operation, logged_resource(resource), writes), event.time)
            return
        self.accesses += event.count
        flow = _flow(code, event.place, operation, resource, writes, queue, also)
        self.tally.add(flow, event.time, event.duration, event.count)

    def _code(self, event: Event) -> str:
        place, options = event.place, self.options
        if options.repo and place.path:
            return f"{options.repo}:{place.path}"
        return f"app:{place.app or event.app or options.app or '?'}"

    def _add_masked(self, event: Event, operation: str, resource: str, writes: bool) -> None:
        # What scanners try would make a site's few real paths look like so many ids.
        self.add(event, operation, resource if event.failed else self._vocabulary.generalise(resource), writes)

    def add_key(self, event: Event, command: str, key: str, writes: bool) -> None:
        self._add_masked(event, command, "redis:?" if key in ("", "?") else f"redis:{self.masker.key(key)}", writes)

    def add_task(self, event: Event, task: str, queue: str, *, sends: bool) -> None:
        self.add(event, "SEND" if sends else "RUN", f"task:{task}", sends, queue)

    def add_request(self, event: Event, method: str, url: str, host: str, status: int) -> None:
        """`url` is a path or a whole URL. A redirect or a preflight moves no data; a status of 0 is not known."""
        self.failed += status >= 400 and not event.failed
        if method not in HTTP_METHODS and method not in _RARE_METHODS:
            return
        event.failed |= method not in HTTP_METHODS or not (200 <= status < 300 or status in (0, 304))
        try:
            parts = urlsplit(url if "://" in url[:10] else f"//{host}/{url.removeprefix('/')}")
            name = self.masker.url(parts.hostname or self.options.host or "*", parts.path) if url else "?"
        except ValueError:
            name = "?"
        self._add_masked(event, method, f"http:{name}", method not in ("GET", "HEAD"))

    def add_sql(self, event: Event, sql: str, dialect: str, session: str = "") -> None:
        shape, place = read_statement(sql, dialect, self.options.columns)
        if shape is NOTHING:
            return
        if shape.is_cut and not event.failed:
            self.partial = self.partial or "a statement is cut short"
        if event.place is NOWHERE or not (event.place.path or place is NOWHERE):
            event.place = place
        self.add_shape(event, shape, session)

    def add_shape(self, event: Event, shape: Shape, session: str) -> None:
        """Counts a statement in the light of what its session did before."""
        if shape is NOTHING:
            return
        if self._begun_here is not None and session not in self._begun_here:
            self._postponed.append((event, shape, session))
            return
        if (shape.prepares or shape.temporaries or shape.database) and not event.failed:
            self.remember(shape, event.place, session)
        known = self._sessions.get(session) or _NO_SESSION
        event.app = event.app or known.caller or event.user
        accesses, database = shape.accesses, event.database or known.database
        for name, table in shape.handlers:
            accesses += known.prepared[name][0] if name in known.prepared else table
        if database:
            accesses = without_database(accesses, database)
        if known.temporaries or event.failed:
            self.add_accesses(event, accesses, session, ddl=shape.defines)
        else:
            self.add_repeatable(event, accesses, shape.defines)
        if shape.executes:
            self.add_accesses(event, self.executed(shape, event, session), session)

    def add_repeatable(self, event: Event, accesses: tuple[LoggedAccess, ...], ddl: bool) -> None:
        """A log repeats a few statements from a few callers, so the flows of each are looked up only once."""
        key = accesses, event.app, event.place, event.by_duration, event.selected, ddl
        if found := self._counted.get(key):
            self.accesses += found[1] * event.count
            count_into(found[0], event.time, event.duration, event.count)
            return
        before = self.accesses
        flows = self._add_to_flows(event, accesses, (), ddl)
        if len(self._counted) < _STATEMENTS_KEPT and not self.tally.overflowed:
            self._counted[key] = [self.tally.edges[flow] for flow in flows], (self.accesses - before) // event.count

    def note_fast(self, app: str, user: str, session: str) -> None:
        """Notes that the caller's statements are logged however quick they are."""
        if app or self._no_session_has_a_caller:
            self.fast.add(app or user)
        elif self._begun_here is not None and session not in self._begun_here:
            self._fast_sessions.add((session, user))
        else:
            self.fast.add((self._sessions.get(session) or _NO_SESSION).caller or user)

    def begin_session(self, session: str, caller: str, database: str = "") -> None:
        self.end_session(session)
        self._sessions.put(session, Session(caller, database))
        self._no_session_has_a_caller = False

    def end_session(self, session: str) -> None:
        self._sessions.drop(session)
        if self._begun_here is not None:
            self._begun_here[session] = None

    def remember(self, shape: Shape, place: Place, session: str) -> None:
        known = self._sessions.get(session) or self._sessions.put(session, Session())
        known.database = shape.database or known.database
        known.prepared.update((name, (accesses, place)) for name, accesses in shape.prepares)
        known.temporaries.update(dict.fromkeys(shape.temporaries))
        for names in (known.prepared, known.temporaries):
            while len(names) > limits.SESSION_NAMES:
                del names[next(iter(names))]

    def executed(self, shape: Shape, event: Event, session: str) -> tuple[LoggedAccess, ...]:
        """The accesses of the prepared statements that it executes."""
        found: tuple[LoggedAccess, ...] = ()
        for name in shape.executes:
            if prepared := (self._sessions.get(session) or _NO_SESSION).prepared.get(name):
                found += prepared[0]
                event.place = prepared[1] if event.place == NOWHERE else event.place
            elif not event.failed:
                self.skip(0, "EXECUTE of a statement prepared outside the log")
        return found

    def is_temporary(self, name: str, session: str) -> bool:
        return name in (self._sessions.get(session) or _NO_SESSION).temporaries

    def add_accesses(
        self, event: Event, accesses: tuple[LoggedAccess, ...], session: str = "", *, ddl: bool = False
    ) -> None:
        self._add_to_flows(event, accesses, (self._sessions.get(session) or _NO_SESSION).temporaries, ddl)

    def _add_to_flows(
        self, event: Event, accesses: tuple[LoggedAccess, ...], temporaries: Container[str], ddl: bool
    ) -> list[Flow]:
        """Gives the flows that it has counted."""
        code, sequences = self._code(event), self.options.schema.sequences
        flows: list[Flow] = []
        used: dict[tuple[str, Resource, bool], None] = {}
        for resource, writes, operation, column, spelled in accesses:
            if column is not None:
                used.update(((operation, each, writes), None) for each in self._columns_of(column))
            elif resource not in temporaries and resource not in sequences:
                self.add(event, operation, resource, writes, "", spelled)
                flows.append(_flow(code, event.place, operation, resource, writes, "", spelled))
        if event.failed or not accesses:
            return []
        for operation, name, writes in used:
            if name.table not in temporaries and name.table not in sequences:
                flows.append(_flow(code, event.place, operation, name, writes, "", ""))
                self.tally.add(flows[-1], event.time, event.duration, event.count)
        if event.selected:
            self.selected.add(event.selected)
        elif not ddl:
            # A log of changes shows the reads inside them, and no others.
            self.logged.add((code, any(each.writes for each in accesses), event.app if event.by_duration else None))
        return flows

    def _columns_of(self, access: ColumnAccess) -> list[Resource]:
        """A `*` stays one, since the log's database may have other columns than the scan knows."""
        found = self._columns.get(access)
        if found is None:
            scopes = tuple(tuple(map(Resource, tables)) for tables in access.scopes)
            if access.name == ALL_COLUMNS:
                found = [table.with_column(ALL_COLUMNS) for table in scopes[0]]
            else:
                found = self._resolver.columns(scopes, access.name, access.match)
            found = self._columns.put(access, [each for each in found if not is_unknown(each.table)])
        return found

    def totals(self) -> Totals:
        self.folds = self._vocabulary.folds()
        return Totals(**{each.name: getattr(self, each.name) for each in fields(Totals)})

    def handover(self) -> Handover:
        changed = dict(self._sessions.items())
        return Handover(self._postponed, self._fast_sessions, {**(self._begun_here or {}), **changed})

    def take_over(self, totals: Totals, handover: Handover) -> None:
        """Adds the next piece of the log."""
        for session, user in sorted(handover.fast):
            self.note_fast("", user, session)
        for postponed in handover.postponed:
            self.add_shape(*postponed)
        for session, known in handover.sessions.items():
            self._sessions.drop(session)
            if known is not None:
                self._sessions.put(session, known)
                self._no_session_has_a_caller = False
        self.add_figures(totals)
        self._vocabulary.fold(totals.folds)
        for flow, traffic in totals.tally.edges.items():
            self.tally.add_traffic(self._vocabulary.generalised(flow), traffic)


@lru_cache(maxsize=1 << 14)
def _flow(code: str, place: Place, operation: str, resource: str, writes: bool, queue: str, also: str) -> Flow:
    """Cached, since a log repeats the same few flows."""
    details = _details(place.function, place.controller, queue, also)
    return Flow(CodeNode(code), place.line, operation, logged_resource(resource), writes, details, place.caller)


def logged_resource(text: str) -> Resource:
    """A token in a topic's or queue's name becomes `*`, since each client may have a queue of its own."""
    resource = Resource(text)
    return Resource(mask_topic(text, _star)) if kind_called(resource.kind).carries_messages else resource


def _star(_: object) -> str:
    return "*"


@lru_cache(maxsize=1024)
def _details(function: str, controller: str, queue: str, also: str) -> Details:
    """Shared between flows, so that a worker sends each once."""
    queues, others = (queue,) if queue else (), (Resource(also),) if also else ()
    return Details(function=function, controller=controller, queues=queues, also=others)
