"""Where every reader reports what it finds in one log."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from urllib.parse import urlsplit

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.columns import Resolver
from analyzer.flows.coverage import Attempt, Coverage, CoverageKey, as_utc
from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import CodeNode
from analyzer.flows.names import is_unknown
from analyzer.flows.nodes import owner_of
from analyzer.flows.resource import ALL_COLUMNS, Resource
from analyzer.flows.runtime import Tally
from analyzer.flows.schema import Schema
from analyzer.logs.caller import NOWHERE, Place
from analyzer.logs.clock import read_time
from analyzer.logs.recent import Recent
from analyzer.logs.statements import LoggedAccess, Shape, read_statement
from analyzer.logs.vocabulary import Vocabulary
from analyzer.sql.model import ColumnAccess

HTTP_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"})
_RARE_METHODS = frozenset(
    {"OPTIONS", "TRACE", "QUERY", "PROPFIND", "PROPPATCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK"}
)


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


@dataclass(slots=True)
class Event:
    """The circumstances of an access."""

    time: datetime | None = None
    app: str = ""
    place: Place = NOWHERE
    duration: float | None = None
    """In milliseconds."""
    count: int = 1
    failed: bool = False
    """It moved no data, so it is no access. But its code ran."""
    typical: bool = True
    """False for a statement that may be in the log only because it was slow."""


class Recorder:
    """The accesses of one log, and what was left out of them."""

    def __init__(self, name: str, options: Options, vocabulary: Vocabulary) -> None:
        self.name = name
        self.options = options
        self.format = options.format
        self.tally = Tally()
        self.records = 0
        self.recognised = False
        """Whether the log proved its format by a header, and so may hold no record."""
        self.accesses = 0
        self.failed = 0
        self.skipped: Counter[str] = Counter()
        self.first_skipped: dict[str, int] = {}
        self.partial = ""
        self.complete_from: datetime | None = None
        """When full logging was turned on, if that was after the log began."""
        self.repeats = False
        """Whether an earlier log of this run holds some or all of it."""
        self.attempts: dict[Attempt, datetime | None] = {}
        """Each with its last time."""
        self.masker = vocabulary.masker
        self._vocabulary = vocabulary
        self._prepared: Recent[tuple[str, str], tuple[tuple[LoggedAccess, ...], Place]] = Recent()
        self._temporaries: Recent[tuple[str, str], bool] = Recent()
        self._logged_in_full: set[tuple[str, bool]] = set()
        """The code nodes whose reads, or writes, of tables the server logs as a matter of course."""
        self._saw_slow = False
        self._resolver = Resolver(options.schema)
        self._columns: Recent[ColumnAccess, list[Resource]] = Recent()

    def skip(self, line: int, reason: str) -> None:
        """The reason is printed, so it never quotes the log."""
        self.skipped[reason] += 1
        self.first_skipped.setdefault(reason, line)

    def time(self, text: str) -> datetime | None:
        return read_time(text, self.options.timezone) if text else None

    def add(self, event: Event, operation: str, resource: str, writes: bool, queue: str = "", also: str = "") -> None:
        code = self._code(event)
        if event.failed:
            self._add_attempt(Attempt(owner_of(code), operation, Resource(resource), writes), event.time)
            return
        self.accesses += event.count
        flow = _flow(code, event.place, operation, resource, writes, queue, also)
        self.tally.add(flow, event.time, event.duration, event.count)

    def _code(self, event: Event) -> str:
        place, options = event.place, self.options
        if options.repo and place.path:
            return f"{options.repo}:{place.path}"
        return f"app:{place.app or event.app or options.app or '?'}"

    def _add_attempt(self, attempt: Attempt, time: datetime | None) -> None:
        if attempt not in self.attempts and len(self.attempts) >= limits.LOG_ATTEMPTS:
            self.partial = self.partial or "too many distinct failures"
            return
        time = time and as_utc(time)
        last = self.attempts.get(attempt, time)
        self.attempts[attempt] = max(last, time) if last and time else None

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
        if event.place is NOWHERE or not (event.place.path or place is NOWHERE):
            event.place = place
        if (shape.prepares or shape.temporaries) and not event.failed:
            self.remember(shape, place, session)
        self.add_accesses(event, shape.accesses, session, ddl=shape.defines)
        if shape.executes:
            self.add_accesses(event, self.executed(shape, event, session), session)

    def executed(self, shape: Shape, event: Event, session: str) -> tuple[LoggedAccess, ...]:
        """The accesses of the prepared statements that it executes."""
        found: tuple[LoggedAccess, ...] = ()
        for name in shape.executes:
            if prepared := self._prepared.get((session, name)):
                found += prepared[0]
                event.place = prepared[1] if event.place is NOWHERE else event.place
            elif not event.failed:
                self.skip(0, "EXECUTE of a statement prepared outside the log")
        return found

    def is_temporary(self, name: str, session: str) -> bool:
        return bool(self._temporaries.get((session, name)))

    def remember(self, shape: Shape, place: Place, session: str) -> None:
        for name, accesses in shape.prepares:
            self._prepared.put((session, name), (accesses, place))
        for table in shape.temporaries:
            self._temporaries.put((session, table), True)

    def add_accesses(
        self, event: Event, accesses: tuple[LoggedAccess, ...], session: str = "", *, ddl: bool = False
    ) -> None:
        used: set[tuple[str, Resource, bool]] = set()
        for resource, writes, operation, column, spelled in accesses:
            if column is not None:
                used.update((operation, each, writes) for each in self._columns_of(column))
            elif self._is_table(resource, session):
                self.add(event, operation, resource, writes, also=spelled)
        for operation, name, writes in () if event.failed else used:
            if self._is_table(name.table, session):
                flow = _flow(self._code(event), event.place, operation, name, writes, "")
                self.tally.add(flow, event.time, event.duration, event.count)
        self._saw_slow |= not event.typical
        if accesses and event.typical and not (ddl or event.failed):
            # A log of changes shows the reads inside them, and no others.
            self._logged_in_full.add((self._code(event), any(access.writes for access in accesses)))

    def _is_table(self, name: str, session: str) -> bool:
        return not self._temporaries.get((session, name)) and name not in self.options.schema.sequences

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

    def coverage(self) -> list[Coverage]:
        """What the log holds in full, then what it only confirms. One of the two may be missing."""
        complete = self.options.complete
        reason = self.partial or ("some lines were skipped" if self.skipped else "")
        if complete is not None:
            reason = "" if complete else reason or "said to be partial"
        whole = self.tally.coverage(self.format, reason)
        if whole.partial or complete:
            return [whole]
        in_full = {CoverageKey(owner_of(code), "db", writes) for code, writes in self._logged_in_full}
        held = tuple(scope for scope in whole.covers if scope.kind != "db" or scope in in_full)
        rest = tuple(scope for scope in whole.covers if scope.kind == "db" and scope not in in_full)
        reason = "slow queries only" if self._saw_slow else "changes only" if held else "DDL only"
        first = whole.first
        if first and whole.last and self.complete_from:
            first = min(max(first, as_utc(self.complete_from)), whole.last)
        logs = [replace(whole, first=first, covers=held), replace(whole, covers=rest, partial=reason)]
        return [log for log in logs if log.covers] or [whole]


@lru_cache(maxsize=1 << 14)
def _flow(code: str, place: Place, operation: str, resource: str, writes: bool, queue: str, also: str = "") -> Flow:
    """Cached, since a log repeats the same few flows."""
    details = Details(
        function=place.function,
        controller=place.controller,
        queues=(queue,) if queue else (),
        also=(Resource(also),) if also else (),
    )
    return Flow(CodeNode(code), place.line, operation, Resource(resource), writes, details, place.caller)
