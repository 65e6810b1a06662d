"""Settles each flow's name once all repositories are known: aliases, databases, and the values that settings share."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from analyzer.flows.flow import LIST_SEPARATOR, Flow
from analyzer.flows.names import has_setting, is_unknown, is_vague, names_of

Service = tuple[str, str]
"""A repository, and the folder of one of its services if it has several."""


def service_of(flow: Flow) -> Service:
    return flow.repo, flow.get("scope")


def annotated(flow: Flow, **changes: str) -> Flow:
    """The flow with metadata set or, given an empty value, removed."""
    kept = [(key, changes.pop(key, value)) for key, value in flow.metadata]
    return replace(flow, metadata=tuple(pair for pair in (*kept, *changes.items()) if pair[1]))


def renamed(flow: Flow, name: str, others: Iterable[str]) -> Flow:
    also = LIST_SEPARATOR.join(other for other in dict.fromkeys(others) if other != name)
    return annotated(replace(flow, resource=name), also=also)


class Renamer:
    """Applies what `dfg.toml` says of names."""

    def __init__(self, aliases: Mapping[str, str], databases: Mapping[str, str]) -> None:
        self._aliases = {_as_printed(other): _as_printed(name) for other, name in aliases.items()}
        self._databases = {repo: database.lower() for repo, database in databases.items()}

    def name(self, repo: str, name: str) -> str:
        qualified = self._qualified(repo, name)
        if qualified in self._aliases:
            return self._canonical(qualified)
        return self._qualified(repo, self._canonical(name))

    def flow(self, flow: Flow) -> Flow:
        if not self._aliases and not self._databases:
            return flow
        written = [self._qualified(flow.repo, name) for name in names_of(flow)]
        names = [self.name(flow.repo, name) for name in names_of(flow)]
        if view := flow.get("view"):
            flow = annotated(flow, view=self.name(flow.repo, f"db:{view}").removeprefix("db:"))
        # An alias of any of a setting's values names the flow. Logs still use the other names.
        aliased = (name for name, before in zip(names, written, strict=True) if name != before)
        return renamed(flow, next(aliased, names[0]), [*names, *written])

    def _canonical(self, name: str) -> str:
        chain = [name]
        while (following := self._aliases.get(chain[-1])) is not None:
            if following in chain:
                return min(chain[chain.index(following) :])
            chain.append(following)
        return chain[-1]

    def _qualified(self, repo: str, name: str) -> str:
        database = self._databases.get(repo)
        if not database or not name.startswith("db:") or is_unknown(name):
            return name
        parts = name.removeprefix("db:").split(".")
        named = len(parts) > 2 or (len(parts) == 2 and parts[0] in self._databases.values())
        return name if named else f"db:{database}.{'.'.join(parts)}"


def _as_printed(name: str) -> str:
    return name.lower() if name.startswith("db:") and not has_setting(name) else name


def choose_shared(flows: Sequence[Flow]) -> list[Flow]:
    """Of a setting's values, the one that most services have; of those, the one that they put nearest production."""
    ranks: dict[str, dict[Service, int]] = defaultdict(dict)
    for flow in flows:
        service = service_of(flow)
        for rank, name in enumerate(names_of(flow)):
            ranks[name][service] = min(rank, ranks[name].get(service, rank))
    merit = {
        name: (-len({repo for repo, _ in held}), -len(held), sum(held.values()), name)
        for name, held in ranks.items()
        if len(held) > 1 and not has_setting(name) and not is_vague(name)
    }
    return [_under_best_name(flow, merit) if flow.get("setting") else flow for flow in flows]


def _under_best_name(flow: Flow, merit: Mapping[str, tuple[int, int, int, str]]) -> Flow:
    names = names_of(flow)
    best = min((name for name in names if name in merit), key=merit.__getitem__, default=flow.resource)
    return flow if best == flow.resource else renamed(flow, best, names)


def mark_guesses(flows: Sequence[Flow]) -> list[Flow]:
    """Says so where nothing but a setting's name joins two services."""
    users: dict[str, set[Service]] = defaultdict(set)
    for flow in flows:
        for name in names_of(flow):
            if has_setting(name) and is_vague(name):
                users[name].add(service_of(flow))
    why = "other services use a setting of this name, and may mean another resource by it"
    return [
        annotated(flow, guess=why) if len(users.get(flow.resource, ())) > 1 and not flow.get("guess") else flow
        for flow in flows
    ]
