"""Where every reader reports what it finds in one log."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from urllib.parse import urlsplit

from analyzer.flows.coverage import Coverage
from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import CodeNode
from analyzer.flows.resource import Resource
from analyzer.flows.runtime import Tally
from analyzer.logs.caller import NOWHERE, Place
from analyzer.logs.clock import read_time
from analyzer.logs.masking import mask_key, mask_path
from analyzer.logs.recent import Recent
from analyzer.logs.statements import LoggedAccess, Shape, read_statement
from analyzer.logs.vocabulary import Vocabulary

HTTP_METHODS = frozenset({"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"})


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


@dataclass(slots=True)
class Event:
    """The circumstances of an access."""

    time: datetime | None = None
    app: str = ""
    place: Place = NOWHERE
    duration: float | None = None
    """In milliseconds."""
    count: int = 1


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
        self._vocabulary = vocabulary
        self._prepared: Recent[tuple[str, str], tuple[tuple[LoggedAccess, ...], Place]] = Recent()
        self._temporaries: Recent[tuple[str, str], bool] = Recent()
        self._saw_query = False

    def skip(self, line: int, reason: str) -> None:
        """The reason is printed, so it never quotes the log."""
        self.skipped[reason] += 1
        self.first_skipped.setdefault(reason, line)

    def time(self, text: str) -> datetime | None:
        return read_time(text, self.options.timezone) if text else None

    def add(self, event: Event, operation: str, resource: str, writes: bool, queue: str = "") -> None:
        place, options = event.place, self.options
        if options.repo and place.path:
            code = f"{options.repo}:{place.path}"
        else:
            code = f"app:{place.app or event.app or options.app or '?'}"
        self.accesses += event.count
        self.tally.add(_flow(code, place, operation, resource, writes, queue), event.time, event.duration, event.count)

    def add_key(self, event: Event, command: str, key: str, writes: bool) -> None:
        resource = "redis:?" if key in ("", "?") else self._vocabulary.generalise(f"redis:{mask_key(key)}")
        self.add(event, command, resource, writes)

    def add_task(self, event: Event, task: str, queue: str, *, sends: bool) -> None:
        self.add(event, "SEND" if sends else "RUN", f"task:{task}", sends, queue)

    def add_request(self, event: Event, method: str, url: str, host: str, status: int) -> None:
        """`url` is a path or a whole URL. A redirect or a preflight moves no data; a status of 0 is not known."""
        self.failed += status >= 400
        if method not in HTTP_METHODS or not (200 <= status < 300 or status in (0, 304)):
            return
        try:
            parts = urlsplit(url if "://" in url[:10] else f"//{host}/{url.removeprefix('/')}")
            name = (parts.hostname or self.options.host or "*") + (mask_path(parts.path) or "/") if url else "?"
        except ValueError:
            name = "?"
        self.add(event, method, self._vocabulary.generalise(f"http:{name}"), method not in ("GET", "HEAD"))

    def add_sql(self, event: Event, sql: str, dialect: str, session: str = "") -> None:
        """A successful execution."""
        shape, place = read_statement(sql, dialect)
        if event.place is NOWHERE or not (event.place.path or place is NOWHERE):
            event.place = place
        if shape.prepares or shape.temporaries:
            self.remember(shape, place, session)
        self.add_accesses(event, shape.accesses, session)
        for name in shape.executes:
            prepared = self._prepared.get((session, name))
            if prepared is None:
                self.skip(0, "EXECUTE of a statement prepared outside the log")
                continue
            if event.place is NOWHERE:
                event.place = prepared[1]
            self.add_accesses(event, prepared[0], session)

    def remember(self, shape: Shape, place: Place, session: str) -> None:
        for name, accesses in shape.prepares:
            self._prepared.put((session, name), (accesses, place))
        for table in shape.temporaries:
            self._temporaries.put((session, table), True)

    def add_accesses(self, event: Event, accesses: tuple[LoggedAccess, ...], session: str = "") -> None:
        for resource, writes, operation in accesses:
            if not self._temporaries.get((session, resource)):
                self.add(event, operation, resource, writes)
        if accesses and not self._saw_query:
            self._saw_query = not any(access.writes for access in accesses)

    def coverage(self) -> Coverage:
        complete = self.options.complete
        partial = self.partial if complete is None else "" if complete else self.partial or "said to be partial"
        whole = self.tally.coverage(self.format, partial)
        # A log of changes shows the reads inside them, and no others.
        scopes = tuple(scope for scope in whole.covers if self._saw_query or scope.writes or scope.kind != "db")
        return Coverage(whole.format, whole.first, whole.last, scopes, whole.partial)


@lru_cache(maxsize=1 << 14)
def _flow(code: str, place: Place, operation: str, resource: str, writes: bool, queue: str) -> Flow:
    """Cached, since a log repeats the same few flows."""
    details = Details(function=place.function, controller=place.controller, queues=(queue,) if queue else ())
    return Flow(CodeNode(code), place.line, operation, Resource(resource), writes, details, place.caller)
