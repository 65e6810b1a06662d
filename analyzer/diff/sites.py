"""The static flows, indexed by the names and the paths that a log may give them."""

import re
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache

from msgspec import Struct

from analyzer import limits
from analyzer.diff.hidden import Hidden
from analyzer.diff.sightings import Sighting, with_slashes
from analyzer.flows.drivers import UNTRACED
from analyzer.flows.flow import ORMS, Flow
from analyzer.flows.groups import grouped
from analyzer.flows.kinds import kind_called
from analyzer.flows.location import CodeNode
from analyzer.flows.names import NameIndex, as_glob, covers, has_setting, is_pattern, is_vague, names_of, same_method
from analyzer.flows.resource import Resource
from analyzer.flows.views import Definitions

Names = tuple[Resource, ...]

_MAX_SEGMENTS = 30
_DECLARED = ("django.admin", "django.view", "django.form", "django.serializer", "django.filter", "sqlalchemy.admin")
_FOLLOWS_RELATIONS = frozenset({"django.relation", "sqlalchemy.relationship"})
_TRACED = {
    "db": ("dbapi.", "psycopg", "django.", "sqlalchemy.", "pandas."),
    "redis": ("redis.",),
    "task": ("celery.task", "celery.send", "celery.signature"),
    "http": ("requests.", "httpx"),
    "s3": ("s3.",),
    "sqs": ("sqs.",),
    "sns": ("sns.",),
    "dynamodb": ("dynamodb.",),
    "eventbridge": ("eventbridge.put",),
}
"""The rules whose libraries `dfg trace` watches."""
_UNWATCHED = frozenset({"dbapi.wrapper", "sns.subscribe"})
"""Rules among those whose calls it may not see, or not by name."""
_CACHE_PREFIX = re.compile(r"^redis:[^:]*:(?:\*|\d+):")


class StaticSite(Struct, eq=False, gc=False):
    """A static flow."""

    flow: Flow
    repo: str
    operation: str
    writes: bool
    """As a log would show it: a route's own row points the other way."""
    serves: bool
    direct: bool
    """False for a migration, which ran once, and a view's query: they explain only what a log places in them."""
    via: tuple[tuple[CodeNode, int], ...]
    """The code node and the line of each helper through which it reaches the driver."""

    @property
    def line(self) -> int:
        return self.flow.line

    @property
    def by_orm(self) -> bool:
        return self.library in ORMS and self.flow.kind == "db"

    @property
    def declared(self) -> bool:
        """Whether a framework may make the access when this code is not on the stack, as for a chain's next task."""
        return self.flow.details.rule.startswith(_DECLARED) or (self.flow.kind == "task" and self.writes)

    @property
    def library(self) -> str:
        """The first word of its rule."""
        return self.flow.details.rule.partition(".")[0]

    @property
    def untraced(self) -> str:
        """Why `dfg trace` may miss it; empty if it would not."""
        details = self.flow.details
        if drivers := UNTRACED.intersection(details.drivers):
            return f"it may go through {min(drivers)}, which a trace does not watch"
        watched = details.rule.startswith(_TRACED.get(self.flow.kind, ())) and details.rule not in _UNWATCHED
        return "" if watched or not details.rule else f"a trace does not see flows of the rule {details.rule}"

    @property
    def from_setting(self) -> bool:
        return has_setting(self.flow.resource) or bool(self.flow.details.settings)

    def may_use_loaded_rows(self, running: Collection[str]) -> bool:
        """Whether it can run with no query of its own. `running` are the functions around a query of its table."""
        details = self.flow.details
        return details.rule in _FOLLOWS_RELATIONS or bool(details.via) or details.function in running

    def could_do(self, writes: bool, operation: str) -> bool:
        """Operations part flows only where both are plain: a logged DELETE is not the code's INSERT."""
        kind = self.flow.kind
        if kind == "http" and operation.isalpha() and operation not in ("READ", "WRITE"):
            return same_method(self.operation, "GET" if operation == "HEAD" and self.serves else operation) or (
                self.operation == operation
            )
        pair = {operation, self.operation}
        if kind == "redis" and self.operation.startswith(("EVAL", "FCALL")):
            # MONITOR shows the commands inside a script, which the scan may not know.
            return True
        differ = writes and len(pair) == 2 and pair <= kind_called(kind).distinct_writes
        return writes == self.writes and (not differ or (self.by_orm and pair == {"INSERT", "UPDATE"}))


def site_of(flow: Flow, definitions: Definitions) -> StaticSite:
    serves = flow.details.serves
    via = tuple((helper.file, helper.line) for helper in map(with_slashes, flow.helpers))
    operation = sys.intern(flow.operation.upper())
    writes = flow.writes != serves
    if serves and operation not in ("ANY", "*", "?"):
        writes = operation not in ("GET", "HEAD")
    direct = not flow.ran_once and not definitions.read_by_view(flow)
    return StaticSite(flow, flow.repo, operation, writes, serves, direct, via)


class Files:
    """The scanned files that a logged path may be: it may be absolute, or just a base name."""

    def __init__(self, codes: Iterable[CodeNode]) -> None:
        self._by_path: dict[str, list[CodeNode]] = defaultdict(list)
        self._by_ending: dict[str, list[CodeNode]] = defaultdict(list)
        for code in sorted(set(codes)):
            path = code.path
            self._by_path[path].append(code)
            for ending in _endings(path)[1:]:
                self._by_ending[ending].append(code)
        self.find = lru_cache(maxsize=1 << 14)(self._find)

    def _find(self, path: str, repos: frozenset[str] | None) -> list[CodeNode]:
        """Code nodes, in `repos` if given."""
        absolute = path.startswith("/") or path[1:3] == ":/"
        for ending in _endings(path):
            whole = self._within(self._by_path.get(ending, []), repos)
            # `/app/orders/api.py` may be `src/orders/api.py`, but `v1/orders/api.py` is not `v2/orders/api.py`.
            partial = ending == path or (absolute and ("/" in ending or path.count("/") <= 2))
            parts = self._within(self._by_ending.get(ending, []), repos) if partial else []
            folder = path.removesuffix(ending).rstrip("/").rpartition("/")[2]
            if folder and not absolute and "/" not in ending:
                whole = [code for code in whole if code.repo == folder]
            if found := (whole + parts if "/" not in path and repos is None else whole or parts):
                return [code for code in found if code.repo == folder] or found
        return []

    @staticmethod
    def _within(codes: list[CodeNode], repos: frozenset[str] | None) -> list[CodeNode]:
        return [code for code in codes if repos is None or code.repo in repos]


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


class Catalogue:
    """The static names that a logged name may be."""

    def __init__(self, sites: Iterable[StaticSite]) -> None:
        self.sites = grouped((name, site) for site in sites for name in names_of(site.flow))
        routes = [name for name, each in self.sites.items() if name.kind == "http" and any(s.serves for s in each)]
        self.servers = frozenset(route.host for route in routes)
        named = [name for name in self.sites if not is_vague(name)]
        self._index = NameIndex((name, name) for name in named)
        self._routes = NameIndex((name.on_any_host, name) for name in routes)
        self._qualified: dict[Resource, list[Resource]] = defaultdict(list)
        for name in named:
            for shorter in _unqualified(name):
                self._qualified[shorter].append(name)
        self._hidden = Hidden(self.sites, routes)
        self._known_tiers: dict[Resource, list[Names] | None] = {}
        """None for a name that fits only itself, as most do."""

    def tiers(self, logged: Resource) -> list[Names]:
        """Best fit first."""
        if logged not in self._known_tiers:
            tiers = self._tiers(logged)
            self._known_tiers[logged] = None if tiers == [(logged,)] else tiers
        known = self._known_tiers[logged]
        return [(logged,)] if known is None else known

    def _tiers(self, logged: Resource) -> list[Names]:
        tiers = _rank(logged, self._index.matching_names(logged))
        # A log gives a table's name as the statement spelled it, which may be without its schema.
        if logged in self._qualified and logged not in self.sites:
            tiers.append(tuple(self._qualified[logged]))
        return tiers + self._cached(logged)

    def _cached(self, logged: Resource) -> list[Names]:
        """Django's cache puts `prefix:version:` before the key that the code gives it."""
        key = Resource(_CACHE_PREFIX.sub("redis:", logged))
        names = self._index.matching_names(key) if key != logged else []
        return _rank(
            key, [n for n in names if any(site.flow.details.rule.startswith("cache.") for site in self.sites[n])]
        )

    def hidden(self, seen: Sighting) -> Names:
        """The names that a logged one may be, since a part of it was masked."""
        if "*" not in seen.resource:
            return ()
        spellings = dict.fromkeys((seen.resource, Resource(_CACHE_PREFIX.sub("redis:", seen.resource))))
        return tuple(name for each in spellings for name in self._hidden.behind(each, seen.flow.details.folded))

    def unqualified(self, logged: Resource) -> list[Names]:
        """What `db:shop.orders` would be if `shop` were the connection's own database or schema."""
        return [tier for shorter in _unqualified(logged) for tier in self.tiers(shorter)]

    def routes(self, logged: Resource) -> list[Names]:
        """The scanned routes with this path, whatever the host. A router takes the most literal one."""
        path = logged.on_any_host
        tiers = []
        for tier in _rank(path, self._routes.matching_names(path)):
            for stars in sorted({name.count("*") for name in tier}):
                paths = (name for name in tier if name.count("*") == stars)
                tiers.append(tuple(dict.fromkeys(route for name in paths for route in self._routes.items(name))))
        return tiers

    def behind_a_prefix(self, logged: Resource) -> Names:
        """The routes that a proxy would reach by taking off the start of the path, as `/api`."""
        host, *path = logged.split("/") if logged.kind == "http" else ("",)
        cuts = range(1, min(len(path), limits.BASE_URL_SEGMENTS + 1))
        rests = (Resource("/".join([host, *path[cut:]])).on_any_host for cut in cuts if "*" not in path[cut])
        routes = (name for rest in rests for name in self._routes.matching(rest))
        return tuple(name for name in routes if not name.url_path.startswith("/*") and name.url_path != "/")

    def resembling(self, logged: Resource) -> Names:
        """The names that fit only loosely: a `*` or a base URL may stand for several segments of a path."""
        if logged.kind != "http":
            return tuple(name for tier in self.unqualified(logged) for name in tier)
        host, *path = logged.split("/")[:_MAX_SEGMENTS]
        cuts = range(1, len(path))
        starts = [Resource("/".join([host, *path[:cut]])) for cut in cuts]
        longer = [name for start in starts for name in self._index.matching(start) if as_glob(name).endswith("*")]
        routes = [name for start in starts for name in self._routes.matching(start.on_any_host) if name[-1] == "*"]
        ends = (name for cut in cuts for name in self._index.matching(Resource("/".join([host, *path[cut:]]))))
        return (*longer, *routes, *(name for name in ends if is_pattern(name.host)))


def _unqualified(name: Resource) -> list[Resource]:
    parts = name.name.split(".") if name.kind == "db" else []
    return [Resource.of("db", ".".join(parts[start:]), name.column) for start in range(1, len(parts))]


def _rank(logged: Resource, names: list[Resource]) -> list[Names]:
    """A logged `*` was one id, so it fits a literal of one segment at most; a static `*` may be several."""
    depth = _depth(logged)
    close: list[Resource] = []
    loose: list[Resource] = []
    literal: list[Resource] = []
    for name in names:
        if covers(name, logged):
            (close if _depth(name) == depth else loose).append(name)
        elif _depth(name) == depth:
            if _masks_ids(logged, name):
                close.append(name)
            elif logged.kind != "http":
                literal.append(name)
    return [tuple(tier) for tier in (close, loose, literal) if tier]


def _depth(name: str) -> int:
    glob = as_glob(name)
    return glob.count(":") + glob.count("/")


def _masks_ids(logged: Resource, name: str) -> bool:
    segments = zip(*(as_glob(text).replace("/", ":").split(":") for text in (logged, name)), strict=True)
    return all(seen == written or any(map(str.isdigit, written)) for seen, written in segments)
