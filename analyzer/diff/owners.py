"""Which scanned repository a log's application, user or repository name stands for."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache

from analyzer.diff.sightings import Sighting
from analyzer.diff.sites import Files, StaticSite
from analyzer.flows.nodes import ANONYMOUS, owner_name
from analyzer.flows.scan_result import Repository

# Names that say nothing of whose code it is: default users, runtimes, drivers, roles and stages.
_PLAIN = re.compile(
    r"\d+|app|application|user|root|admin|default|unknown|localhost|service|main|db|rw|ro|postgres|mysql|python\d*"
    r"|psycopg\d*|django|flask|celery|gunicorn|uvicorn|uwsgi|pytest|web|www|api|worker|client|prod|production"
)
_TOOLS = re.compile(r"psql|pg_?dump|pgadmin|mysqldump|dbeaver|datagrip|tableplus|metabase|grafana|tableau|looker|jdbc")
_ADDRESS = re.compile(r"\[?[0-9a-f]*:[0-9a-f:.]*\]?(?::\d+)?")


def _words(name: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", name.lower()))


@lru_cache(maxsize=1 << 16)
def is_nameless(owner: str) -> bool:
    """Whether the log's name for a caller could be anyone's: none, an address, a default user."""
    name = owner_name(owner)
    return ":" in owner and (bool(_ADDRESS.fullmatch(name)) or all(map(_PLAIN.fullmatch, _words(name))))


class Owners:
    def __init__(
        self, repositories: Iterable[Repository], sites: list[StaticSite], files: Files, sightings: list[Sighting]
    ) -> None:
        self._files = files
        self._aliases: dict[tuple[str, ...], set[str]] = defaultdict(set)
        self._libraries: dict[str, set[str]] = defaultdict(set)
        for site in sites:
            self._libraries[site.repo].update(code.repo for code, _ in site.via)
        self.scanned = {repo.name for repo in repositories}.union(self._libraries, *self._libraries.values())
        remotes = {(repo.remote.removesuffix(".git").rpartition("/")[2], repo.name) for repo in repositories}
        services = {(site.flow.details.scope.rpartition("/")[2], site.repo) for site in sites}
        for alias, repo in (*((name, name) for name in self.scanned), *remotes, *services):
            if words := _words(alias):
                self._aliases[words].add(repo)
        self.named = cache(self._named)
        self.mentioned = cache(self._mentioned)
        self._kinds: dict[str, set[str]] = defaultdict(set)
        for sighting in sightings:
            self._kinds[sighting.owner].add(sighting.kind)
        self._by_paths = self._vote(sightings)
        self._logged: dict[str, set[str]] = defaultdict(set)
        for owner, kinds in self._kinds.items():
            for kind in kinds:
                self._logged[kind] |= self.identified(owner)
        self.repos = cache(self._repos)

    def _repos(self, owner: str) -> frozenset[str] | None:
        """The repositories whose code it may be; None for any."""
        if known := self.identified(owner):
            return known
        if is_nameless(owner):
            return None
        if ":" not in owner or _TOOLS.search(owner.lower()):
            return frozenset()
        # An application that we cannot place is not one of those that the same kind of log calls by another name.
        return frozenset(self.scanned.difference(*(self._logged[kind] for kind in self._kinds[owner])))

    def identified(self, owner: str) -> frozenset[str]:
        return self.named(owner) or self._by_paths.get(owner, frozenset())

    def libraries(self, owner: str) -> frozenset[str]:
        """The repositories whose code its own is known to call, and which so run under its name."""
        return frozenset(library for repo in self.identified(owner) for library in self._libraries.get(repo, ()))

    def is_stranger(self, owner: str) -> bool:
        """Whether it is surely not scanned code."""
        return not self.identified(owner) and (":" not in owner or bool(_TOOLS.search(owner.lower())))

    def _named(self, owner: str) -> frozenset[str]:
        name = owner_name(owner)
        if name in self.scanned:
            return frozenset({name})
        words = _words(name)
        if words in self._aliases or ":" not in owner:
            return frozenset(self._aliases.get(words, ()))
        if owner == ANONYMOUS or _TOOLS.search(name.lower()):
            return frozenset()
        return self.mentioned(name) or self._abbreviated(words)

    def _mentioned(self, name: str) -> frozenset[str]:
        """`billing-worker` and `billing.example.com` mention `billing`. The longest, least plain mention wins."""
        words = _words(name)[:20]
        runs = {words[start:end] for end in range(len(words) + 1) for start in range(end)} & self._aliases.keys()
        rank = {run: (not all(map(_PLAIN.fullmatch, run)), len(run)) for run in runs}
        return frozenset(repo for run in runs if rank[run] == max(rank.values()) for repo in self._aliases[run])

    def _abbreviated(self, words: tuple[str, ...]) -> frozenset[str]:
        """`billing-worker` for `acme-billing`, when no other repository has that word."""
        telling = {word for word in words if not _PLAIN.fullmatch(word)}
        repos = {repo for alias, each in self._aliases.items() if telling and telling <= set(alias) for repo in each}
        return frozenset(repos if len(repos) == 1 else ())

    def _vote(self, sightings: list[Sighting]) -> dict[str, frozenset[str]]:
        """An owner whose name tells nothing is known by its files, if they are a repository's."""
        paths: dict[str, set[str]] = defaultdict(set)
        for sighting in sightings:
            if sighting.frames and not self.named(sighting.owner) and not is_nameless(sighting.owner):
                paths[sighting.owner].add(sighting.frames[0].file)
        unnamed = frozenset(self.scanned.difference(*map(self.named, self._kinds)))
        found = {}
        for owner, each in paths.items():
            within = None if ":" in owner else unnamed
            holders = [{code.repo for code in self._files.find(path, within)} for path in each]
            votes = Counter(repo for repos in holders for repo in repos)
            if votes and 4 * sum(map(bool, holders)) >= len(holders):
                best = {repo for repo, count in votes.items() if count == max(votes.values())}
                found[owner] = frozenset(best.union(*(repos for repos in holders if len(repos) == 1)))
        return found
