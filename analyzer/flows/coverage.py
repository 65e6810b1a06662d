"""The time and the kinds of access that a log covers. A flow can be called dead only if a log covers it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.names import is_unknown
from analyzer.flows.nodes import owner_of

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
