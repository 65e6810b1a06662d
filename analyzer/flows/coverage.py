"""The time and the kinds of access that a log covers. A flow can be called dead only if a log covers it."""

from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import lru_cache

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.flow import Flow
from analyzer.flows.names import is_unknown
from analyzer.flows.nodes import owner_of
from analyzer.flows.resource import Resource

SAMPLED = "statements are sampled"
TRACE = "trace"
"""The format of what `dfg trace` records."""


class CoverageKey(Struct, frozen=True, order=True):
    """One owner's reads, or writes, of one kind of resource."""

    owner: str
    """A repository, `app:<application>`, or `app:?` for any caller."""
    kind: str
    writes: bool


class Coverage(Struct, frozen=True):
    """What one log covers."""

    format: str
    first: datetime | None = None
    last: datetime | None = None
    covers: tuple[CoverageKey, ...] = ()
    partial: str = ""
    """Why the log leaves accesses out (`slow queries only`), if it does. Such a log calls nothing dead."""


class Attempt(Struct, frozen=True, order=True):
    """An access that moved no data, such as a failed statement or a redirected request. Its code ran all the same."""

    owner: str
    operation: str
    resource: Resource
    writes: bool
    last: datetime | None = None


def latest_attempts(attempts: Iterable[Attempt], since: date | None = None) -> list[Attempt]:
    """Each once, as last seen. One with no date is never forgotten."""
    latest: dict[Attempt, datetime | None] = {}
    for attempt in attempts:
        key = replace(attempt, last=None)
        known = latest.get(key, attempt.last)
        latest[key] = max(known, attempt.last) if known and attempt.last else None
    recent = sorted(key for key, last in latest.items() if not (since and last and last.date() < since))
    return [replace(key, last=latest[key]) for key in recent]


def scope_of(flow: Flow) -> CoverageKey:
    return CoverageKey(owner_of(flow.code), flow.kind, flow.writes)


def scopes_of(flows: Iterable[Flow]) -> tuple[CoverageKey, ...]:
    """The kinds of access that a log must record, since it holds these flows. A flow named `?` does not count."""
    return tuple(sorted({scope_of(flow) for flow in flows if flow.oriented and not is_unknown(flow.resource)}))


def as_utc(time: datetime) -> datetime:
    """A time with no zone is taken as UTC."""
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def format_time(time: datetime) -> str:
    return as_utc(time).replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


@lru_cache(maxsize=4096)
def parse_time(text: str) -> datetime:
    """An ISO 8601 date or time. Raises ValueError."""
    try:
        return as_utc(datetime.fromisoformat(text.upper().removesuffix(" UTC").replace("/", "-")))
    except (ValueError, OverflowError):
        raise ValueError(f"`{text[:40]}` is not a date like 2026-03-31 or 2026-03-31T12:00:00Z") from None


def still_sampled(logs: list[Coverage]) -> list[Coverage]:
    """A server says once that it samples, and goes on doing so in the later logs of the same callers."""
    began: dict[str, datetime] = {}
    for log in logs:
        for scope in log.covers if log.partial == SAMPLED else ():
            if log.first:
                began[scope.owner] = min(log.first, began.get(scope.owner, log.first))

    def follows(log: Coverage) -> bool:
        starts = (began[scope.owner] for scope in log.covers if scope.owner in began)
        return log.format.startswith("postgres") and any(log.last and log.last >= start for start in starts)

    return [replace(log, partial=SAMPLED) if not log.partial and follows(log) else log for log in logs]
