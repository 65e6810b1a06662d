"""Which flows need which: a reader needs a writer, and a sender a consumer."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.names import as_glob, link, names_of

_TAKES_AWAY = re.compile(r"DELETE|TRUNCATE|PURGE|UNLINK|PERSIST|[HX]?DEL|[HP]?EXPIRE\w*|[LSZ]REM\w*|[LX]TRIM")
_ENQUEUES = re.compile(r"[LR]PUSHX?|XADD|S?PUBLISH")
_DEQUEUES = re.compile(r"B?[LR]M?POP\w*|B?LMOVE|XREAD\w*|[PS]?SUBSCRIBE")
_PEEKS = re.compile(r"[LX](?:REV)?RANGE")
_SEARCHES = re.compile(r"SCAN|KEYS|P?SUBSCRIBE")


class MatchStrength(IntEnum):
    """How surely one flow serves another."""

    NONE = 0
    GUESS = 1
    DELETER = 2
    MAY = 3
    PATTERN = 4
    EXACT = 5


@dataclass(frozen=True)
class Dependency:
    """Flows that `depend` need one that `provides`."""

    kind: Literal["last-writer", "last-consumer"]
    depends: Callable[[Flow], bool]
    provides: Callable[[Flow], bool]
    provider: str
    use: str


def takes_away(flow: Flow) -> bool:
    """Whether the flow is a write that only deletes."""
    return flow.writes and bool(_TAKES_AWAY.fullmatch(flow.operation))


def _is_queue(flow: Flow, *operations: re.Pattern[str]) -> bool:
    """Whether the resource carries messages. A Redis key does if the command is one of these."""
    in_redis = flow.kind == "redis" and any(each.fullmatch(flow.operation) for each in operations)
    return in_redis or kind_called(flow.kind).carries_messages


DEPENDENCIES = (
    Dependency("last-writer", lambda flow: not flow.writes, lambda flow: flow.writes, "writer", "read"),
    Dependency(
        "last-consumer",
        lambda flow: flow.writes and _is_queue(flow, _ENQUEUES) and not takes_away(flow),
        lambda flow: not flow.writes and _is_queue(flow, _DEQUEUES, _PEEKS),
        "consumer",
        "sent to",
    ),
)


def best_match(dependant: Flow, providers: Iterable[Flow]) -> MatchStrength:
    return max((match_strength(dependant, provider) for provider in providers), default=MatchStrength.NONE)


def match_strength(dependant: Flow, provider: Flow) -> MatchStrength:
    exact = not set(map(as_glob, names_of(dependant))).isdisjoint(map(as_glob, names_of(provider)))
    # `user:*` and `user:*:cart` fit each other, yet are nearly always two keys.
    two_keys = provider.kind == "redis" and "*" in dependant.resource and "*" in provider.resource and not exact
    if link(dependant, provider) != "certain" or (two_keys and not _SEARCHES.fullmatch(dependant.operation)):
        return MatchStrength.GUESS
    if takes_away(provider):
        return MatchStrength.DELETER
    if provider.details.may or _PEEKS.fullmatch(provider.operation):
        return MatchStrength.MAY
    return MatchStrength.EXACT if exact else MatchStrength.PATTERN
