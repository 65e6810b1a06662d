"""Why a logged access may have no static flow, and which static flows it casts doubt on."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable
from functools import cache, lru_cache

from analyzer.diff.candidates import Candidates
from analyzer.diff.matching import Match, Matcher
from analyzer.diff.owners import is_nameless
from analyzer.diff.sightings import Sighting
from analyzer.diff.sites import StaticSite
from analyzer.flows.names import is_unknown, is_vague
from analyzer.flows.nodes import ANONYMOUS, owner_name
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread

_LANGUAGES = {"php": "PHP", "pl": "Perl", "pm": "Perl", "rb": "Ruby", "js": "JavaScript", "ts": "TypeScript"}
_MAX_SUSPECTS = 200


class Causes:
    def __init__(
        self, matcher: Matcher, sites: list[StaticSite], unread: list[Unread], confirmed: Container[StaticSite]
    ) -> None:
        self._matcher = matcher
        self._unread = {file.file: file for file in unread}
        self._by_kind: dict[tuple[str, bool], list[StaticSite]] = defaultdict(list)
        for site in sites:
            if not site.serves:
                self._by_kind[site.flow.kind, site.writes].append(site)
        self._confirmed = confirmed
        self._alike = cache(self._candidates)
        self._doubted: dict[tuple[object, ...], set[object]] = defaultdict(set)
        self.doubts: dict[StaticSite, str] = {}
        """Flows that a logged access may be, with the reason: they cannot be called dead."""
        self.suggestions: dict[StaticSite, tuple[float, str]] = {}
        """For a name from a setting, or a `?`: the logged name that it probably is, and how alike the two are."""

    def _candidates(self, kind: str, writes: bool, unnamed_only: bool) -> Candidates:
        sites = self._by_kind.get((kind, writes), [])
        if unnamed_only:
            sites = [s for s in sites if s not in self._confirmed and (s.from_setting or is_vague(s.flow.resource))]
        return Candidates(sites)

    def has_code_for(self, seen: Sighting) -> bool:
        return (seen.kind, seen.flow.writes) in self._by_kind

    def note_unnamed(self, seen: Sighting) -> None:
        """A logged `?` is probably the flow at its place."""
        if seen.frames or seen.symbol:
            alike = self._alike(seen.kind, seen.flow.writes, False)
            sites, precision = self._matcher.narrow(alike, seen, self._matcher.places(seen))
            if precision in ("line", "file", "caller"):
                self.doubt(sites, "the log has an access from here, but not what it touched")

    def note_masked(self, seen: Sighting) -> bool:
        """Doubts the flows whose name masking may have hidden. Returns whether there are any."""
        names = self._matcher.catalogue.hidden(seen)
        sites = self._able(seen, names) if names else []
        self.doubt(sites, f"the log's {seen.resource} is masked, and may be this (`--scan` keeps the scan's words)")
        return bool(sites)

    def note_attempt(self, seen: Sighting) -> None:
        """Doubts the flows that may have made an access which moved no data."""
        catalogue, name = self._matcher.catalogue, seen.resource
        tiers = () if is_vague(name) else catalogue.tiers(name)
        names = (*(each for tier in tiers for each in tier), *catalogue.resembling(name), *catalogue.hidden(seen))
        sites = self._able(seen, names) + self._matcher.routes(seen)
        outcome = "fails or is redirected" if seen.kind == "http" else "fails"
        self.doubt(sites, f"the log has {seen.operation} {name}, which {outcome}: its code still runs")

    def _able(self, seen: Sighting, names: Iterable[Resource]) -> list[StaticSite]:
        """The flows of these names that its caller may have run, and the routes that may have served it."""
        owners = self._matcher.owners
        repos = owners.identified(seen.owner) | owners.libraries(seen.owner)
        return [
            site
            for name in names
            for site in self._matcher.catalogue.sites[name]
            if site.could_do(seen.flow.writes, seen.operation) and (site.serves or not repos or site.repo in repos)
        ]

    def note_lazy(self, seen: Sighting) -> None:
        """An ORM runs a query, or saves an object, away from the lines that the scan gives it."""
        owners, writes = self._matcher.owners, seen.flow.writes
        if seen.kind != "db" or is_vague(seen.resource) or owners.is_stranger(seen.owner) or self._foreign(seen):
            return
        repos, traced = owners.repos(seen.owner), frozenset(seen.flow.details.callers)
        for names in self._matcher.catalogue.tiers(seen.resource):
            if not self._is_new(names, "lazy", writes, seen.operation, repos, traced, seen.by_framework):
                continue
            reads = [site for site in self._matcher.candidates(names, False, "").within(repos) if site.by_orm]
            if traced or seen.by_framework:
                # A trace knows where a query was built, but not who goes over its rows once they are loaded.
                cached = [site for site in reads if site.may_use_loaded_rows(traced)] if not writes else []
                self.doubt(cached, f"it may use the rows that were loaded at {seen.flow.place}")
                continue
            if seen.operation != "INSERT":
                self.doubt(reads, f"a query built here may be the {seen.operation} that the log has from elsewhere")
            if writes:
                saves = self._matcher.candidates(names, True, seen.operation).within(repos)
                flushed = [site for site in saves if site.library == "sqlalchemy"]
                self.doubt(flushed, f"a change made here may be the {seen.operation} that the log has from elsewhere")

    def note_explained(self, match: Match) -> None:
        """Flows that could have made the access too, though others fit it better."""
        seen = match.sightings[0]
        if seen.kind == "http":
            if not match.sites and not self._matcher.owners.identified(seen.owner):
                routes = tuple(route.flow.resource for route in match.routes)
                self._doubt_same_name(seen, self._matcher.candidates(routes, seen.flow.writes, seen.operation))
            return
        repos = self._matcher.owners.repos(seen.owner)
        for rank, names in enumerate(self._matcher.catalogue.tiers(seen.resource)):
            if not self._is_new(names, seen.flow.writes, seen.operation, repos, bool(seen.frames)):
                continue
            sites = self._matcher.candidates(names, seen.flow.writes, seen.operation).within(repos)
            if rank and not seen.frames:
                self.doubt(sites, f"the logged {seen.flow.resource} fits this name too")
            self._doubt_sql_files(sites)
            if seen.flow.details.stack:
                self._doubt_declared(seen, sites)

    def explain(self, seen: Sighting) -> str:
        """The likely cause of an access that no flow explains."""
        if seen.by_framework and seen.owner != ANONYMOUS:
            return f"{owner_name(seen.owner)} does this itself, with no application code on the stack"
        similar = self._note_similar(seen)
        return self._foreign(seen) or self._unnamed_here(seen, similar) or similar or self._elsewhere(seen)

    def _foreign(self, seen: Sighting) -> str:
        owners = self._matcher.owners
        extension = seen.frames[0].path.rpartition(".")[2].lower() if seen.frames else "py"
        if extension not in ("py", "sql"):
            return f"the caller is {_LANGUAGES.get(extension, f'a .{extension} file')}, a language that is not scanned"
        if any("\\" in text for text in (seen.flow.code, seen.flow.caller, seen.flow.operation)) and not seen.frames:
            return "the caller looks like PHP, a language that is not scanned"
        for code, _ in self._matcher.places(seen):
            if code in self._unread:
                return f"{code} could not be read: {self._unread[code].reason}"
        return f"{owner_name(seen.owner)} was not scanned" if owners.is_stranger(seen.owner) else ""

    def _unnamed_here(self, seen: Sighting, similar: str) -> str:
        unnamed = self._alike(seen.kind, seen.flow.writes, True)
        sites, precision = self._matcher.narrow(unnamed, seen, self._matcher.places(seen))
        if not sites or (similar and not seen.frames):
            return ""
        likeness = {site: _likeness(site, seen.resource) for site in sites[:_MAX_SUSPECTS]}
        best = max(likeness, key=likeness.__getitem__)
        placed = precision in ("line", "file", "caller")
        if not placed and len(sites) > 1 and not likeness[best]:
            return f"perhaps one of {len(sites):,} flows whose name the scan could not tell (`dfg gaps` lists them)"
        for site in likeness if placed else [best]:
            suggestion = (likeness[site] + placed, seen.flow.resource)
            self.suggestions[site] = max(suggestion, self.suggestions.get(site, suggestion))
        what = "whose name the scan could not tell" if is_unknown(best.flow.resource) else "named at run time"
        return f"{'probably' if placed else 'perhaps'} the {best.flow.resource} at {best.flow.place}, {what}"

    def _note_similar(self, seen: Sighting) -> str:
        """Doubts the flows that are this access if a name, an application or a lazy query misleads."""
        matcher, writes = self._matcher, seen.flow.writes
        repos = matcher.owners.repos(seen.owner)
        for names in matcher.catalogue.tiers(seen.resource):
            if self._is_new(names, writes, seen.operation, seen.owner, bool(seen.frames)):
                self._doubt_same_name(seen, matcher.candidates(names, writes, seen.operation))
        servers = matcher.servers_of(seen) if seen.kind == "http" else None
        alike = [
            site
            for name in (
                *matcher.catalogue.resembling(seen.resource),
                *matcher.catalogue.behind_a_prefix(seen.resource),
            )
            for site in matcher.catalogue.sites[name][:_MAX_SUSPECTS]
            if site.could_do(writes, seen.operation)
            and (name.host in (servers or ()) if site.serves else repos is None or site.repo in repos)
        ]
        self.doubt(alike, f"the log has {seen.flow.resource}, which may be the same")
        return f"perhaps the {alike[0].flow.resource} at {alike[0].flow.place}" if alike else ""

    def _doubt_same_name(self, seen: Sighting, candidates: Candidates) -> None:
        owners = self._matcher.owners
        if owners.is_stranger(seen.owner) or self._foreign(seen):
            return
        sites = candidates.within(owners.repos(seen.owner))
        self._doubt_sql_files(sites)
        if not seen.frames and not seen.exact_symbol and not owners.identified(seen.owner):
            self.doubt(candidates.within(None), f"{seen.owner} makes this access, and may be this code")
        if seen.flow.details.stack:
            self._doubt_declared(seen, sites)
        if seen.flow.details.stack and not seen.flow.writes and not seen.built:
            lazy = [site for site in sites if site.by_orm]
            self.doubt(lazy, f"a query built here may be the one that ran at {seen.flow.place}")

    def _doubt_declared(self, seen: Sighting, sites: list[StaticSite]) -> None:
        declared = [site for site in sites if site.declared and site.flow.kind == "db"]
        self.doubt(declared, f"a framework may have made the access at {seen.flow.place} on behalf of this")

    def _doubt_sql_files(self, sites: list[StaticSite]) -> None:
        scripts = [site for site in sites if site.flow.code.lower().endswith(".sql")]
        self.doubt(scripts, "the log has this access, and names the code that ran it, not the SQL file")

    def _elsewhere(self, seen: Sighting) -> str:
        owners = self._matcher.owners
        if seen.by_framework:
            return "no application code was on the stack"
        if seen.kind == "http" and not seen.frames:
            return "no scanned route or call has this method and path"
        if not owners.identified(seen.owner) and not is_nameless(seen.owner):
            return f"{owner_name(seen.owner)} is not a repository that was scanned"
        if seen.exact_symbol and not seen.frames:
            return f"no scanned code called {'.'.join(seen.symbol)} does this"
        for names in self._matcher.catalogue.tiers(seen.resource):
            candidates = self._matcher.candidates(names, seen.flow.writes, seen.operation)
            if candidates.sites:
                other = candidates.sites[0].flow
                return (
                    f"the scan has this access only elsewhere, as in {'the migration ' * other.ran_once}{other.place}"
                )
        if seen.frames and not self._matcher.places(seen):
            return f"the scan has no flow in {seen.frames[0].file}: it is new, moved, skipped or not scanned"
        return ""

    def _is_new(self, names: tuple[Resource, ...], *manner: object) -> bool:
        """Each set of flows is doubted once, however many rows touch it."""
        key = names[0] if len(names) == 1 else names
        new = key not in self._doubted[manner]
        self._doubted[manner].add(key)
        return new

    def doubt(self, sites: Iterable[StaticSite], reason: str) -> None:
        for site in sites:
            self.doubts.setdefault(site, reason)


def _likeness(site: StaticSite, logged: Resource) -> float:
    ours, theirs = _trigrams(" ".join((site.flow.resource.name, *site.flow.details.settings))), _trigrams(logged.name)
    return len(ours & theirs) / max(len(theirs), 1)


@lru_cache(maxsize=4096)
def _trigrams(name: str) -> frozenset[str]:
    words = re.findall(r"[^\W_]+", name.lower())
    return frozenset(word[at : at + 3] for word in words for at in range(len(word) - 2))
