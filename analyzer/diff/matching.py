"""Pairs each runtime row with the static flows that explain it."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Literal

from msgspec import Struct

from analyzer.diff.candidates import Candidates, Place
from analyzer.diff.owners import Owners, is_nameless
from analyzer.diff.sightings import Sighting
from analyzer.diff.sites import Catalogue, Files, Names, StaticSite
from analyzer.flows.names import is_vague
from analyzer.flows.nodes import ANONYMOUS, owner_name
from analyzer.flows.tsv import FlowFile

Precision = Literal["line", "file", "caller", "application", "route", "view", "framework", "resource"]

_Access = tuple[bool | str, ...]
"""Whether it writes, its operation, and then the names that it may have."""

_FEW = 12
_PLAIN_PATHS = frozenset({"", "health", "healthz", "healthcheck", "ping", "status", "_status", "ready", "metrics"})


class Match(Struct, eq=False, gc=False):
    """Runtime rows that say the same of the code, and the flows that explain them. With no sites, nothing does."""

    sightings: Sequence[Sighting]
    sites: Sequence[StaticSite] = ()
    precision: Precision = "resource"
    routes: Sequence[StaticSite] = ()
    """The scanned routes that served them."""


def pooled(matches: list[Match]) -> Iterator[Match]:
    """Joins those that share one list of sites, as the many clients of one table do. A tuple is never shared."""
    pools: dict[tuple[int, Precision], list[Match]] = defaultdict(list)
    for match in filter(_may_share, matches):
        pools[id(match.sites), match.precision].append(match)
    for match in matches:
        if not _may_share(match):
            yield match
        elif pool := pools.pop((id(match.sites), match.precision), None):
            yield Match([seen for each in pool for seen in each.sightings], match.sites, match.precision)


def _may_share(match: Match) -> bool:
    return type(match.sites) is list and not match.routes


class Matcher:
    def __init__(self, static: FlowFile, sites: list[StaticSite], sightings: list[Sighting]) -> None:
        self.catalogue = Catalogue(sites)
        codes = [code for site in sites for code in (site.flow.code, *(code for code, _ in site.via))]
        self.files = Files(codes + [file.file for file in static.unread])
        self.owners = Owners(static.repositories, sites, self.files, sightings)
        self._kept: dict[_Access, Candidates] = {}
        self._expected: dict[_Access, list[Sighting]] = {}
        """While rows are matched, one row of each group that may be this access."""
        self._sightings = sightings
        self._hosts = self._vote_hosts()

    def matches(self) -> list[Match]:
        """One for each group of rows, so that many clients of one table cost no more than one."""
        groups = self._groups()
        for seen, *_ in groups:
            for names in self._tiers(seen):
                self._expected.setdefault((seen.flow.writes, seen.operation, *names), []).append(seen)
        matches = [self._match(rows, self.places(rows[0]), self._tiers(rows[0])) for rows in groups]
        self._expected.clear()
        self._kept.clear()
        return matches

    def _groups(self) -> list[tuple[Sighting, ...]]:
        groups: dict[Hashable, list[Sighting]] = defaultdict(list)
        shared: dict[Hashable, Hashable] = {}
        for seen in self._sightings:
            owner = ANONYMOUS if is_nameless(seen.owner) else seen.owner
            caller = (self.owners.identified(seen.owner) or owner, seen.frames, seen.built, seen.symbol)
            details = (
                seen.exact_symbol,
                seen.one_stack,
                seen.by_framework,
                seen.flow.details.callers,
                seen.flow.details.function,
                seen.flow.details.folded,
                seen.flow.kind,
                seen.flow.writes,
                seen.operation,
            )
            groups[seen.resource, *caller, shared.setdefault(details, details)].append(seen)
        return list(map(tuple, groups.values()))

    def places(self, seen: Sighting) -> list[Place]:
        """The scanned files that its frames may be, innermost first, then those where its query was built.

        A frame may lie in another's library.
        """
        repos = self.owners.repos(seen.owner)
        places = []
        for frame in seen.frames + seen.built:
            if frame.repo in self.owners.scanned:
                codes = self.files.find(frame.path, frozenset({frame.repo}))
            else:
                path = frame.file
                codes = self.files.find(path, repos)
                if not codes and "/" in path and (path[0] == "/" or ":" in seen.owner or len(seen.frames) > 1):
                    codes = self.files.find(path, None)
            places += [(code, frame.line) for code in codes]
        return places

    def _tiers(self, seen: Sighting) -> list[Names]:
        if is_vague(seen.resource):
            return []
        tiers = self.catalogue.tiers(seen.resource)
        if seen.frames and (hidden := self.catalogue.hidden(seen)):
            tiers = [*tiers, hidden]
        if seen.kind == "http":
            return [*tiers, tuple(dict.fromkeys(site.flow.resource for site in self.routes(seen)))]
        if seen.kind == "db" and (seen.flow.kind.lower() != "db" or seen.frames):
            return tiers + self.catalogue.unqualified(seen.resource)
        return tiers

    def candidates(self, names: Names, writes: bool, operation: str) -> Candidates:
        """Most names have a few flows. Their candidates are made each time, since all would not fit in memory."""
        access: _Access = (writes, operation, *names)
        if access in self._kept:
            return self._kept[access]
        sites = dict.fromkeys(site for name in names for site in self.catalogue.sites[name])
        found = Candidates(site for site in sites if not site.serves and site.could_do(writes, operation))
        expected = self._expected.get(access, ())
        for seen in expected:
            found.expect(self.places(seen))
        if len(sites) + len(expected) > _FEW:
            self._kept[access] = found
        return found

    def _match(self, rows: Sequence[Sighting], places: list[Place], tiers: list[Names]) -> Match:
        seen = rows[0]
        routes = tuple(self.routes(seen))
        for names in tiers:
            sites, precision = self.narrow(self.candidates(names, seen.flow.writes, seen.operation), seen, places)
            if sites:
                return Match(rows, tuple(dict.fromkeys(sites)) if places else sites, precision, routes)
        # One call may issue other statements than the one it is known for.
        for names in tiers if places and seen.kind != "http" else ():
            # A lock's script reads the key that the lock writes.
            for writes in (seen.flow.writes, True) if seen.operation == "EVAL" else (seen.flow.writes,):
                if sites := self.candidates(names, writes, "").on_line(places):
                    return Match(rows, tuple(sites), "line")
        return Match(rows, routes=routes)

    def narrow(self, candidates: Candidates, seen: Sighting, places: list[Place]) -> tuple[list[StaticSite], Precision]:
        repos = self.owners.repos(seen.owner)
        if seen.by_framework:
            return [site for site in candidates.sites if site.declared], "framework"
        if seen.frames:
            if callers := seen.flow.details.callers:
                sites = candidates.traced(places, callers, merged=not seen.one_stack)
            else:
                find = candidates.on_stack if seen.one_stack else candidates.at
                sites = find(places, seen.flow.details.functions or list(seen.symbol[-1:]))
            return sites, "line" if any((site.flow.code, site.line) in places for site in sites) else "file"
        if seen.symbol and (sites := candidates.called(seen.symbol, repos if ":" in seen.owner else repos or None)):
            return sites, "caller"
        if seen.exact_symbol:
            return [], "caller"
        if self.owners.identified(seen.owner):
            sites = candidates.within(repos) or candidates.within(self.owners.libraries(seen.owner))
            return sites or candidates.through(self.owners.identified(seen.owner)), "application"
        # An application may be named after its script or its class.
        name = owner_name(seen.owner)
        if not is_nameless(seen.owner) and (sites := candidates.called((name.replace("-", "_"),), None)):
            return sites, "caller"
        return candidates.within(repos), "resource"

    def routes(self, seen: Sighting) -> list[StaticSite]:
        """An access log's host is rarely a repository's name, so a path that several serve goes by the other paths."""
        if seen.kind != "http" or not self.catalogue.servers:
            return []
        servers = self.servers_of(seen)
        return [] if not servers and self._calls_outside(seen) else self._serving(seen, servers)

    def _calls_outside(self, seen: Sighting) -> bool:
        """Code that spells out this host is calling another company, even if the path happens to be one of ours."""
        host = seen.resource.host
        hosts = {name.host for names in self.catalogue.tiers(seen.resource) for name in names}
        return seen.owner != ANONYMOUS and host in hosts - self.catalogue.servers - {"*"}

    def servers_of(self, seen: Sighting) -> frozenset[str]:
        """The repositories behind its host, as far as is known."""
        host = seen.resource.host
        if host in self.catalogue.servers:
            return frozenset({host})
        return self._hosts.get(host) or self.owners.mentioned(host) & self.catalogue.servers

    def _serving(self, seen: Sighting, servers: frozenset[str]) -> list[StaticSite]:
        for names in self.catalogue.routes(seen.resource):
            routes = [site for name in names for site in self.catalogue.sites[name] if site.serves]
            routes = [site for site in routes if site.could_do(seen.flow.writes, seen.operation)]
            if routes := [site for site in routes if not servers or site.flow.resource.host in servers]:
                named = self.owners.mentioned(seen.resource.host)
                return [site for site in routes if site.repo in named] or routes
        return []

    def _vote_hosts(self) -> dict[str, frozenset[str]]:
        votes: dict[str, set[str]] = defaultdict(set)
        for seen in self._sightings if self.catalogue.servers else ():
            if seen.kind != "http" or self._calls_outside(seen):
                continue
            servers = {site.flow.resource.host for site in self._serving(seen, frozenset())}
            plain = seen.resource.partition("/")[2].strip("/") in _PLAIN_PATHS
            if len(servers) == 1 and (not plain or len(self.catalogue.servers) == 1):
                votes[seen.resource.host] |= servers
        return {host: frozenset(servers) for host, servers in votes.items()}
