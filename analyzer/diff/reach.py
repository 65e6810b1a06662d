"""Which logs would have shown a static flow, had it run."""

from collections import defaultdict
from functools import cache

from analyzer.diff.matching import Match, Matcher, pooled
from analyzer.diff.owners import is_nameless
from analyzer.diff.sightings import Sighting, scanned_kind
from analyzer.diff.sites import StaticSite
from analyzer.flows.coverage import Coverage
from analyzer.queries.stores import Stores

Target = tuple[str, str, bool]
"""A repository (for an access log, a host), a kind of resource and a direction."""

_ANYONE, _SERVED = "", "served"


class Reach:
    def __init__(self, logs: list[Coverage], matcher: Matcher, matches: list[Match], stores: Stores) -> None:
        self._matcher, self._stores = matcher, stores
        self._repos: dict[str, set[str]] = defaultdict(set)
        self._hosts: dict[str, set[str]] = defaultdict(set)
        self._served: set[str] = set()
        self._seen = self._logged_kinds(matches)
        for match in pooled(matches):
            self._learn(match)
        self._logs: dict[Target, list[Coverage]] = defaultdict(list)
        for log in logs:
            for target in self._targets(log):
                self._logs[target].append(log)
        self.logs = cache(self._logs_of)

    def target(self, site: StaticSite) -> tuple[Target, ...]:
        """What a log must cover to show this flow; any one will do."""
        kind = site.flow.kind
        own = (site.repo, kind, site.writes)
        if kind == "http":
            served = (site.flow.resource.host, _SERVED, site.writes)
            return (served,) if site.serves else (own, served)
        return self._of_repository(*own)

    def logs_of(self, repo: str, kind: str, writes: bool) -> list[Coverage]:
        return self.logs(self._of_repository(repo, kind, writes))

    def _of_repository(self, repo: str, kind: str, writes: bool) -> tuple[Target, ...]:
        # A repository none of whose resources is in the log may talk to another server.
        own = (repo, kind, writes)
        return (own, (_ANYONE, kind, writes)) if (repo, kind) in self._seen else (own,)

    def _logs_of(self, targets: tuple[Target, ...]) -> list[Coverage]:
        return [log for target in targets for log in self._logs.get(target, ())]

    def _logged_kinds(self, matches: list[Match]) -> set[tuple[str, str]]:
        """Each repository and kind of which the log has any resource, whoever touched it.

        A table that several repositories each have under one name does not tell whose database was logged.
        """
        catalogue = self._matcher.catalogue
        logged = {match.sightings[0].resource for match in matches}
        tiers = (tier for name in logged for tier in catalogue.tiers(name) or catalogue.unqualified(name))
        names = {name for tier in tiers for name in tier if len(self._stores.homes(name)) == 1}
        return {(site.repo, site.flow.kind) for name in names for site in catalogue.sites[name]}

    def _learn(self, match: Match) -> None:
        repos = {site.repo for site in match.sites}
        for seen in (seen for seen in match.sightings if not seen.by_framework):
            if seen.kind == "http" and not seen.frames:
                self._hosts[seen.owner] |= {seen.resource.host, *self._matcher.servers_of(seen)} - {"*"}
            if self._is_served(seen, match):
                self._served.add(seen.owner)
                self._hosts[seen.owner].update(route.flow.resource.host for route in match.routes if seen.frames)
            elif len(repos) == 1 and not self._matcher.owners.identified(seen.owner):
                self._repos[seen.owner] |= repos
            if is_nameless(seen.owner) and not seen.frames and not seen.exact_symbol:
                self._repos[seen.owner].add(_ANYONE)

    def _is_served(self, seen: Sighting, match: Match) -> bool:
        """Whether a server logged the request, which then has all callers' requests, and not the client."""
        if seen.kind != "http":
            return False
        callers = self._matcher.owners.identified(seen.owner)
        if callers:
            return not match.sites and any(route.repo in callers for route in match.routes)
        return not seen.frames

    def _targets(self, log: Coverage) -> set[Target]:
        targets: set[Target] = set()
        for scope in log.covers:
            kind, hosts = scanned_kind(scope.kind), self._hosts.get(scope.owner, ())
            repos = self._matcher.owners.identified(scope.owner) or self._repos.get(scope.owner, set())
            if kind == "http" and (log.format == "access" or scope.owner in self._served):
                targets.update((host, _SERVED, scope.writes) for host in hosts)
            else:
                targets.update((repo, kind, scope.writes) for repo in repos)
        return targets
