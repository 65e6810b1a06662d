"""The static flows, indexed by the names and the paths that a log may give them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from analyzer.diff.sightings import parse_frame
from analyzer.flows.flow import Flow
from analyzer.flows.names import NameIndex, as_glob, covers, has_setting, is_pattern, is_vague, names_of, same_method
from analyzer.flows.nodes import split_node
from analyzer.flows.views import Definitions

Names = tuple[str, ...]

_MAX_SEGMENTS = 30
_DISTINCT_WRITES = {"db": {"INSERT", "UPDATE", "DELETE", "TRUNCATE"}, "s3": {"PUT", "DELETE"}, "gcs": {"PUT", "DELETE"}}
_DECLARED = ("django.admin", "django.view", "django.form", "django.serializer", "django.filter", "sqlalchemy.admin")
_TRACED = {
    "db": ("dbapi.", "psycopg", "django.", "sqlalchemy.", "pandas."),
    "redis": ("redis.",),
    "task": ("celery.task", "celery.send", "celery.signature"),
    "http": ("requests.", "httpx"),
    "s3": ("s3.",),
    "sqs": ("sqs.",),
    "sns": ("sns.",),
    "dynamodb": ("dynamodb.",),
}
"""The rules whose libraries `dfg trace` watches."""
_CACHE_PREFIX = re.compile(r"^redis:[^:]*:(?:\*|\d+):")


class StaticSite(Struct, eq=False):
    """A static flow."""

    flow: Flow
    repo: str
    line: int
    operation: str
    writes: bool
    """As a log would show it: a route's own row points the other way."""
    serves: bool
    direct: bool
    """False for a migration, which ran once, and a view's query: they explain only what a log places in them."""
    via: list[tuple[str, int]]
    """The code node and the line of each helper through which it reaches the driver."""

    @property
    def by_orm(self) -> bool:
        return self.flow.get("rule").startswith(("django.", "sqlalchemy.")) and self.flow.kind == "db"

    @property
    def declared(self) -> bool:
        """Whether a framework may make the access when this code is not on the stack, as for a chain's next task."""
        return self.flow.get("rule").startswith(_DECLARED) or (self.flow.kind == "task" and self.writes)

    @property
    def traceable(self) -> bool:
        rule = self.flow.get("rule")
        return not rule or rule.startswith(_TRACED.get(self.flow.kind, ()))

    @property
    def from_setting(self) -> bool:
        return has_setting(self.flow.resource) or bool(self.flow.get("setting"))

    def could_do(self, writes: bool, operation: str) -> bool:
        """Operations part flows only where both are plain: a logged DELETE is not the code's INSERT."""
        kind = self.flow.kind
        if kind == "http" and operation.isalpha() and operation not in ("READ", "WRITE"):
            return same_method(self.operation, "GET" if operation == "HEAD" and self.serves else operation) or (
                self.operation == operation
            )
        pair = {operation, self.operation}
        differ = writes and len(pair) == 2 and pair <= _DISTINCT_WRITES.get(kind, set())
        return writes == self.writes and (not differ or (self.by_orm and pair == {"INSERT", "UPDATE"}))


def site_of(flow: Flow, definitions: Definitions) -> StaticSite:
    serves = flow.get("serves") == "yes"
    frames = map(parse_frame, flow.get_all("via"))
    via = [(frame.path if split_node(frame.path)[0] else f"{flow.repo}:{frame.path}", frame.line) for frame in frames]
    operation = flow.operation.upper()
    writes = flow.writes != serves
    if serves and operation not in ("ANY", "*", "?"):
        writes = operation not in ("GET", "HEAD")
    direct = not flow.ran_once and not definitions.read_by_view(flow)
    return StaticSite(flow, flow.repo, flow.line, operation, writes, serves, direct, via)


def host_of(endpoint: str) -> str:
    return endpoint.removeprefix("http:").partition("/")[0]


def _without_host(endpoint: str) -> str:
    return "http:host/" + endpoint.partition("/")[2]


class Files:
    """The scanned files that a logged path may be: it may be absolute, or just a base name."""

    def __init__(self, codes: Iterable[str]) -> None:
        self._by_path: dict[str, list[str]] = defaultdict(list)
        self._by_ending: dict[str, list[str]] = defaultdict(list)
        for code in sorted(set(codes)):
            path = code.partition(":")[2]
            self._by_path[path].append(code)
            for ending in _endings(path)[1:]:
                self._by_ending[ending].append(code)
        self.find = cache(self._find)

    def _find(self, path: str, repos: frozenset[str] | None) -> list[str]:
        """Code nodes, in `repos` if given."""
        absolute = path.startswith("/") or path[1:3] == ":/"
        for ending in _endings(path):
            whole = self._within(self._by_path.get(ending, []), repos)
            # `/app/orders/api.py` may be `src/orders/api.py`, but `v1/orders/api.py` is not `v2/orders/api.py`.
            partial = ending == path or (absolute and ("/" in ending or path.count("/") <= 2))
            parts = self._within(self._by_ending.get(ending, []), repos) if partial else []
            folder = path.removesuffix(ending).rstrip("/").rpartition("/")[2]
            if folder and not absolute and "/" not in ending:
                whole = [code for code in whole if code.startswith(folder + ":")]
            if found := (whole + parts if "/" not in path and repos is None else whole or parts):
                return [code for code in found if code.startswith(folder + ":")] or found
        return []

    @staticmethod
    def _within(codes: list[str], repos: frozenset[str] | None) -> list[str]:
        return [code for code in codes if repos is None or code.partition(":")[0] in repos]


def _endings(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


class Catalogue:
    """The static names that a logged name may be."""

    def __init__(self, sites: Iterable[StaticSite]) -> None:
        self.sites: dict[str, list[StaticSite]] = defaultdict(list)
        for site in sites:
            for name in names_of(site.flow):
                self.sites[name].append(site)
        routes = [name for name, each in self.sites.items() if name.startswith("http:") and any(s.serves for s in each)]
        self.servers = frozenset(map(host_of, routes))
        named = [name for name in self.sites if not is_vague(name)]
        self._index = NameIndex((name, name) for name in named)
        self._routes = NameIndex((_without_host(name), name) for name in routes)
        self._qualified: dict[str, list[str]] = defaultdict(list)
        for name in named:
            for shorter in _unqualified(name):
                self._qualified[shorter].append(name)
        self.tiers = cache(self._tiers)

    def _tiers(self, logged: str) -> list[Names]:
        """Best fit first."""
        tiers = _rank(logged, self._index.matching_names(logged))
        # A log gives a table's name as the statement spelled it, which may be without its schema.
        if logged in self._qualified and logged not in self.sites:
            tiers.append(tuple(self._qualified[logged]))
        return tiers + self._cached(logged)

    def _cached(self, logged: str) -> list[Names]:
        """Django's cache puts `prefix:version:` before the key that the code gives it."""
        key, found = _CACHE_PREFIX.subn("redis:", logged)
        names = self._index.matching_names(key) if found else []
        return _rank(
            key, [n for n in names if any(site.flow.get("rule").startswith("cache.") for site in self.sites[n])]
        )

    def unqualified(self, logged: str) -> list[Names]:
        """What `db:shop.orders` would be if `shop` were the connection's own database or schema."""
        return [tier for shorter in _unqualified(logged) for tier in self.tiers(shorter)]

    def routes(self, logged: str) -> list[Names]:
        """The scanned routes with this path, whatever the host. A router takes the most literal one."""
        path = _without_host(logged)
        tiers = []
        for tier in _rank(path, self._routes.matching_names(path)):
            for stars in sorted({name.count("*") for name in tier}):
                paths = (name for name in tier if name.count("*") == stars)
                tiers.append(tuple(dict.fromkeys(route for name in paths for route in self._routes.items(name))))
        return tiers

    def resembling(self, logged: str) -> Names:
        """The names that fit only loosely: a `*` or a base URL may stand for several segments of a path."""
        if not logged.startswith("http:"):
            return tuple(name for tier in self.unqualified(logged) for name in tier)
        host, *path = logged.split("/")[:_MAX_SEGMENTS]
        cuts = range(1, len(path))
        starts = ["/".join([host, *path[:cut]]) for cut in cuts]
        longer = [name for start in starts for name in self._index.matching(start) if as_glob(name).endswith("*")]
        routes = [name for start in starts for name in self._routes.matching(_without_host(start)) if name[-1] == "*"]
        ends = (name for cut in cuts for name in self._index.matching("/".join([host, *path[cut:]])))
        return (*longer, *routes, *(name for name in ends if is_pattern(host_of(name))))


def _unqualified(name: str) -> list[str]:
    parts = name.removeprefix("db:").split(".") if name.startswith("db:") else []
    return ["db:" + ".".join(parts[start:]) for start in range(1, len(parts))]


def _rank(logged: str, names: list[str]) -> list[Names]:
    """A logged `*` was one id, so it fits a literal of one segment at most; a static `*` may be several."""
    depth = _depth(logged)
    close: list[str] = []
    loose: list[str] = []
    literal: list[str] = []
    for name in names:
        if covers(name, logged):
            (close if _depth(name) == depth else loose).append(name)
        elif _depth(name) == depth:
            if _masks_ids(logged, name):
                close.append(name)
            elif not logged.startswith("http:"):
                literal.append(name)
    return [tuple(tier) for tier in (close, loose, literal) if tier]


def _depth(name: str) -> int:
    glob = as_glob(name)
    return glob.count(":") + glob.count("/")


def _masks_ids(logged: str, name: str) -> bool:
    segments = zip(*(as_glob(text).replace("/", ":").split(":") for text in (logged, name)), strict=True)
    return all(seen == written or any(map(str.isdigit, written)) for seen, written in segments)
