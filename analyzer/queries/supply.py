"""Who supplies a resource and who depends on it: a reader needs a writer, a sender a consumer, a call a route."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from analyzer.flows.ends import only_deletes
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import KINDS
from analyzer.flows.leads import Access
from analyzer.flows.names import as_glob, is_vague, link, names_of, same_method
from analyzer.queries.prefixes import may_share_objects
from analyzer.queries.uses import Group, Uses, is_seed

_ENQUEUES = re.compile(r"[LR]PUSHX?|XADD|S?PUBLISH")
_DEQUEUES = re.compile(r"B?[LR]M?POP\w*|B?LMOVE|XREAD\w*|[PS]?SUBSCRIBE")
_PEEKS = re.compile(r"[LX](?:REV)?RANGE")
_SEARCHES = re.compile(r"SCAN|KEYS|P?SUBSCRIBE")


def is_message(flow: Flow) -> bool:
    """Whether the flow sends or takes a message, rather than keeping data. In Redis, the command tells."""
    if flow.kind == "redis":
        return any(each.fullmatch(flow.operation.upper()) for each in (_ENQUEUES, _DEQUEUES))
    return flow.kind in KINDS and KINDS[flow.kind].carries_messages


def answers(route: str, call: str) -> bool:
    """Whether a route with the one method takes a call with the other."""
    return same_method(route, call) or (route, call) == ("GET", "HEAD")


@dataclass(frozen=True)
class Dependency:
    """Each flow that `depends` needs one that `provides`."""

    kind: Literal["last-writer", "last-consumer", "route-removed"]
    depends: Callable[[Flow], bool]
    provides: Callable[[Flow], bool]
    provider: str
    """What messages call the one that provides."""
    use: str
    """What the dependant does to the resource: it is "still read"."""
    access: Access
    """The same, as doubts call it."""

    @property
    def last(self) -> str:
        return self.provider if self.kind == "route-removed" else f"last {self.provider}"


WRITER = Dependency(
    "last-writer",
    depends=lambda flow: not flow.writes and flow.kind != "http",
    provides=lambda flow: flow.writes and flow.kind != "http" and not only_deletes(flow),
    provider="writer",
    use="read",
    access="read",
)
CONSUMER = Dependency(
    "last-consumer",
    depends=lambda flow: flow.writes and is_message(flow) and not only_deletes(flow),
    provides=lambda flow: not flow.writes and (is_message(flow) or bool(_PEEKS.fullmatch(flow.operation))),
    provider="consumer",
    use="sent to",
    access="write",
)
ROUTE = Dependency(
    "route-removed",
    depends=lambda flow: flow.kind == "http" and not flow.details.serves,
    provides=lambda flow: flow.details.serves,
    provider="route",
    use="called",
    access="any",
)
STORE_DEPENDENCIES = (WRITER, CONSUMER)


def could_access(flow: Flow, access: Access) -> bool:
    """Whether the flow could be a reader or a writer, as asked. SQL whose text is unknown could be either."""
    if access == "any" or flow.operation == "SQL":
        return True
    return WRITER.provides(flow) if access == "write" else not flow.writes


class MatchStrength(IntEnum):
    """How well one flow supplies another, from not at all to fully."""

    NONE = 0
    GUESS = 1
    SEED = 2
    """It only loads sample or starting data."""
    MAY = 3
    UPDATE = 4
    """It changes rows, but adds none."""
    ELSEWHERE = 5
    """It names another connection, which may be another database."""
    PATTERN = 6
    EXACT = 7


@dataclass(frozen=True, slots=True)
class Supply:
    """The best provider that a dependant has."""

    strength: MatchStrength = MatchStrength.NONE
    provider: Group | None = None


def providers(uses: Uses, dependant: Flow, dependency: Dependency) -> Iterator[Group]:
    for group in uses.of(uses.stores.subject_of(dependant)):
        if dependency.provides(group.first) and takes(dependant, group.first):
            yield group


def still_providing(groups: Iterable[Group], lost: Iterable[Flow]) -> list[Group]:
    """A materialised view's definition fills it only once, so it does not stand in for a `REFRESH` that goes."""
    is_stale = any(flow.operation == "REFRESH" for flow in lost)
    return [group for group in groups if not (is_stale and group.first.details.view)]


def dependants(uses: Uses, provider: Flow, dependency: Dependency) -> Iterator[Group]:
    for group in uses.of(uses.stores.subject_of(provider)):
        if dependency.depends(group.first) and takes(group.first, provider):
            yield group


def takes(dependant: Flow, provider: Flow) -> bool:
    """Whether a provider of the dependant's resource serves this use: methods for a route, keys for a bucket."""
    if provider.kind == "http":
        return answers(provider.operation, dependant.operation)
    return may_share_objects(dependant, provider)


def abandoned(left: Uses, removed: Sequence[Flow]) -> Iterator[tuple[Dependency, list[Flow]]]:
    """Of the removed flows of one resource, the providers that leave none of their sort behind."""
    for dependency in (WRITER, CONSUMER, ROUTE):
        groups = left.grouped(filter(dependency.provides, removed))
        lost = [flow for group in groups if not any(providers(left, group.first, dependency)) for flow in group.flows]
        if lost:
            yield dependency, lost


def supply(uses: Uses, dependant: Flow, dependency: Dependency) -> Supply:
    return best_supply(dependant, providers(uses, dependant, dependency))


def best_supply(dependant: Flow, groups: Iterable[Group]) -> Supply:
    found = (Supply(_strength(dependant, group), group) for group in groups)
    return max(found, key=lambda each: each.strength, default=Supply())


def _strength(dependant: Flow, group: Group) -> MatchStrength:
    provider = group.first
    exact = not set(map(as_glob, names_of(dependant))).isdisjoint(map(as_glob, names_of(provider)))
    # `user:*` and `user:*:cart` fit each other, yet are nearly always two keys.
    two_keys = provider.kind == "redis" and "*" in dependant.resource and "*" in provider.resource and not exact
    if link(dependant, provider) != "certain" or (two_keys and not _SEARCHES.fullmatch(dependant.operation)):
        return MatchStrength.GUESS
    if provider.writes and is_seed(provider) and not provider.details.rule.startswith("dbt."):
        return MatchStrength.SEED
    if group.caveat or provider.details.may or _PEEKS.fullmatch(provider.operation):
        return MatchStrength.MAY
    if provider.kind in ("db", "mongo") and provider.operation == "UPDATE":
        return MatchStrength.UPDATE
    if provider.details.connection != dependant.details.connection:
        return MatchStrength.ELSEWHERE
    return MatchStrength.EXACT if exact else MatchStrength.PATTERN


_WEAK_BEFORE = {
    MatchStrength.GUESS: "the link between them is only a guess",
    MatchStrength.SEED: "what goes only loads sample or starting data",
    MatchStrength.MAY: "what goes only may happen",
}
_WEAK_AFTER = {
    MatchStrength.GUESS: "{} may be the same resource, but that is a guess",
    MatchStrength.SEED: "what is left only loads sample or starting data: {}",
    MatchStrength.MAY: "{} may still serve it",
    MatchStrength.UPDATE: "what is left updates rows, but adds none: {}",
    MatchStrength.ELSEWHERE: "what is left uses another connection, which may be another database: {}",
    MatchStrength.PATTERN: "{} has a name with a wildcard that fits",
}


@dataclass(frozen=True, slots=True)
class Loss:
    """A dependant is supplied less well than it was."""

    doubt: str
    """Why that may not break it. Empty if it surely does."""


def loss(dependant: Group, had: Supply, has: Supply) -> Loss | None:
    """What a change does to a dependant, given its best provider before and after. None if it is still supplied."""
    if has.strength >= had.strength:
        return None
    if had.strength in _WEAK_BEFORE:
        return Loss(_WEAK_BEFORE[had.strength])
    if has.provider and not _is_another_resource(has):
        left = has.provider.first
        return Loss(has.provider.caveat or _WEAK_AFTER[has.strength].format(f"{left.resource} at {left.place}"))
    return Loss(doubt_about_use(dependant))


def doubt_about_use(dependant: Group) -> str:
    """Why a use may never happen, so that nothing would break. Empty if it surely does."""
    may = dependant.first.details.may
    return dependant.caveat or (may and f"the use only may happen: {may}")


def _is_another_resource(left: Supply) -> bool:
    """Whether a guessed match is a longer Redis key, or a setting of the same name with another known value."""
    if left.strength != MatchStrength.GUESS or left.provider is None:
        return False
    flow = left.provider.first
    return flow.kind == "redis" or not (is_vague(flow.resource) or flow.details.guess)
