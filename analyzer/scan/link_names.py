"""Settles each flow's name once all repositories are known: aliases, databases, and the values that settings share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting, is_unknown, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.scan.masked import masked_resource

Service = tuple[str, str]
"""A repository, and the folder of one of its services if it has several."""


def service_of(flow: Flow) -> Service:
    return flow.repo, flow.details.scope


class Renamer:
    """Renames resources by the `aliases` and each repository's `database` in `dfg.toml`."""

    def __init__(self, aliases: Mapping[str, str], databases: Mapping[str, str]) -> None:
        self._aliases = {_as_printed(Resource(other)): _as_printed(Resource(name)) for other, name in aliases.items()}
        self._databases = {repo: database.lower() for repo, database in databases.items()}
        prefixes = ((other[:-1], name[:-1]) for other, name in self._aliases.items() if other[-1] == name[-1] == "*")
        self._prefixes = sorted((each for each in prefixes if each[0].startswith("db:")), reverse=True)
        """The aliases of whole schemas, the longer of two first."""
        self.joined: Mapping[Resource, Resource] = {}
        """The tables that `link_tables.py` found to be others, under the names that `dfg.toml` gives them."""

    def name(self, repo: str, name: Resource) -> Resource:
        if name.column and name not in self._aliases:
            return self.name(repo, name.table).with_column(name.column)
        configured = self._configured(repo, name)
        return self.joined.get(configured, configured)

    def _configured(self, repo: str, name: Resource) -> Resource:
        if name.column and name not in self._aliases:
            return self._configured(repo, name.table).with_column(name.column)
        qualified = self._qualified(repo, name)
        if self._alias(qualified):
            return self._canonical(qualified)
        return self._qualified(repo, self._canonical(name))

    def flow(self, flow: Flow) -> Flow:
        if not self._aliases and not self._databases:
            return flow
        written = [self._qualified(flow.repo, name) for name in names_of(flow)]
        names = [self._configured(flow.repo, name) for name in names_of(flow)]
        if view := flow.details.view:
            flow = flow.updated(view=self._configured(flow.repo, Resource.of("db", view)).name)
        # If any of the flow's names has an alias, that becomes its name. The old ones stay in `also`, to match logs.
        aliased = (name for name, before in zip(names, written, strict=True) if name != before)
        return flow.renamed(next(aliased, names[0]), [*names, *written])

    def _canonical(self, name: Resource) -> Resource:
        chain = [name]
        while len(chain) <= len(self._aliases) and (following := self._alias(chain[-1])):
            if following in chain:
                return min(chain[chain.index(following) :])
            chain.append(following)
        return chain[-1]

    def _alias(self, name: Resource) -> Resource | None:
        if name in self._aliases or is_unknown(name):
            return self._aliases.get(name)
        for old, new in self._prefixes:
            table = name.removeprefix(old)
            # `db:*` means only the tables without a schema, and `db:raw.*` only those directly in `raw`.
            if table != name and "." not in table:
                return Resource(new + table)
        return None

    def _qualified(self, repo: str, name: Resource) -> Resource:
        database = self._databases.get(repo)
        if not database or name.kind != "db" or is_unknown(name):
            return name
        parts = name.name.split(".")
        named = len(parts) > 2 or (len(parts) == 2 and parts[0] in self._databases.values())
        return name if named else Resource.of("db", f"{database}.{name.name}", name.column)


def _as_printed(name: Resource) -> Resource:
    return Resource(name.lower()) if name.kind == "db" and not has_setting(name) else masked_resource(name)


def choose_shared(flows: Sequence[Flow]) -> list[Flow]:
    """Renames each flow that a setting gives several names, so that services which share a resource meet.

    The name that most services have wins. A tie goes to the one that they put nearest production.
    """
    ranks: dict[Resource, dict[Service, int]] = defaultdict(dict)
    for flow in flows:
        service = service_of(flow)
        for rank, name in enumerate(names_of(flow)):
            ranks[name][service] = min(rank, ranks[name].get(service, rank))
    merit = {
        name: (-len({repo for repo, _ in held}), -len(held), sum(held.values()), name)
        for name, held in ranks.items()
        if len(held) > 1 and not has_setting(name) and not is_vague(name)
    }
    return [_under_best_name(flow, merit) if flow.details.settings else flow for flow in flows]


def _under_best_name(flow: Flow, merit: Mapping[Resource, tuple[int, int, int, Resource]]) -> Flow:
    names = names_of(flow)
    best = min((name for name in names if name in merit), key=merit.__getitem__, default=flow.resource)
    return flow if best == flow.resource else flow.renamed(best, names)


def mark_guesses(flows: Sequence[Flow]) -> list[Flow]:
    """Marks a flow as a guess if its name is only a setting, and another service has a setting of that name."""
    users: dict[str, set[Service]] = defaultdict(set)
    for flow in flows:
        for name in names_of(flow):
            if has_setting(name) and is_vague(name):
                users[name].add(service_of(flow))
    why = "other services use a setting of this name, and may mean another resource by it"
    return [
        flow.updated(guess=why) if len(users.get(flow.resource, ())) > 1 and not flow.details.guess else flow
        for flow in flows
    ]
