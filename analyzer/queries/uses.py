"""Who uses a resource: the flows that still run, indexed by name."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

from analyzer.flows.flow import Flow
from analyzer.flows.names import NameIndex, has_setting, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.queries.prefixes import prefixes_of
from analyzer.queries.stores import Stores, Subject

_SEED = re.compile(
    r"(?:^|[/_.-])(?:seed(?:s|ers?)?|fixtures?|one[_-]?offs?|(?:sample|demo|dev|test|dummy|fake|mock|initial)[_-]?data)(?:[/_.-]|$)"
    r"|^(?:examples?|benchmarks?|demos?|dev)/"
    r"|(?:^|/)(?:scripts?|tools|bin|commands)/(?:backfill|bootstrap)"
    r"|(?:^|[/_.-])(?:populate|load|create|generate|make)[_-]?(?:demo|dummy|fake|sample|test_)"
    r"|(?:^|[/_.-])(?:initdb|examples?|samples?|demo|dummy|mocks?|populate|backfill|bootstrap)(?:[/_.-].*)?\.sql$|(?:^|/)data\.sql$",
    re.IGNORECASE,
)
_SEEDING_FUNCTION = re.compile(r"seed(?:_(?:db|database|data|all))?")


def is_named(name: str) -> bool:
    """Whether a name stands for one resource. `s3:${BUCKET}` does; `db:?` and `redis:*` do not."""
    return has_setting(name) or not is_vague(name)


def is_live(flow: Flow) -> bool:
    """Whether it can still run. A migration has run already."""
    return flow.oriented and not flow.ran_once


def is_seed(flow: Flow) -> bool:
    """Whether the name of its file or function says that it loads sample or starting data."""
    return _is_seed(flow.path, flow.details.function)


@lru_cache(maxsize=1 << 14)
def _is_seed(path: str, function: str) -> bool:
    return bool(_SEED.search(path) or _SEEDING_FUNCTION.fullmatch(function))


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    """Flows that differ only in their place, so that the first can be judged for all. A busy table has only a few."""

    flows: list[Flow]
    caveat: str
    """Why their code may never run, if it may not."""

    @property
    def first(self) -> Flow:
        return self.flows[0]


class Uses:
    def __init__(self, flows: Iterable[Flow], stores: Stores, caveat: Callable[[Flow], str] = lambda _: "") -> None:
        """`caveat` tells why a flow's code may never run."""
        self.stores, self._caveat = stores, caveat
        self._flows: dict[Resource, list[Flow]] = defaultdict(list)
        for flow in filter(is_live, flows):
            for name in names_of(flow):
                self._flows[name].append(flow)
        self._index = NameIndex((name, name) for name in self._flows)
        self._groups: dict[Resource, list[Group]] = {}
        self._removed: set[Flow] = set()

    @property
    def names(self) -> Iterable[Resource]:
        return self._flows.keys()

    def remove(self, flow: Flow) -> None:
        self._removed.add(flow)
        for name in names_of(flow):
            self._groups.pop(name, None)

    def named(self, name: Resource) -> list[Group]:
        """The uses under exactly this name."""
        if name not in self._groups:
            flows = self._flows.get(name, ())
            self._groups[name] = self.grouped(flow for flow in flows if not self._removed or flow not in self._removed)
        return self._groups[name]

    def of(self, subject: Subject) -> list[Group]:
        """The uses of a resource under any of its names, or under a wildcard that fits one.

        An endpoint is matched exactly, since the scan has already given each call the name of its route.
        """
        names = (
            found for name in subject.names for found in ([name] if name.kind == "http" else self._index.matching(name))
        )
        groups = {group.first: group for name in dict.fromkeys(names) for group in self.named(name)}
        return [group for group in groups.values() if self.stores.is_seen_from(subject, group.first.repo)]

    def flows_of(self, subject: Subject) -> list[Flow]:
        return [flow for group in self.of(subject) for flow in group.flows]

    def overlapping(self, name: Resource) -> list[Resource]:
        """The names in use that could be this one, taking `?` and settings as anything."""
        return self._index.possible(name)

    def grouped(self, flows: Iterable[Flow]) -> list[Group]:
        groups: dict[tuple[object, ...], Group] = {}
        for flow in flows:
            details, caveat = flow.details, self._caveat(flow)
            service = (flow.repo, details.scope) if any(map(has_setting, names_of(flow))) else None
            marks = (details.also, details.may, details.guess, details.serves, details.view, is_seed(flow))
            home = self.stores.home(flow.resource, flow.repo)
            key = (
                flow.resource,
                flow.writes,
                flow.operation,
                bool(caveat),
                service,
                (home, details.connection),
                marks,
                prefixes_of(flow),
            )
            if key not in groups:
                groups[key] = Group([], caveat)
            groups[key].flows.append(flow)
        return list(groups.values())
