"""Django's cache, as far as it touches the database: its table backend, and the callable that `get_or_set` runs."""

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Func,
    Map,
    Member,
    Value,
    literal,
    options,
    possibilities,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.django.orm import DjangoOrm

CACHE = "rule.django_cache"
"""The cache, as its rules know it. They give the flows on its keys."""

_LOCAL = (".LocMemCache", ".DummyCache", ".FileBasedCache")
_READS = frozenset({"get", "get_many", "has_key"})
_DELETES = frozenset({"delete", "delete_many", "clear"})
_STORES = frozenset({"set", "set_many", "add", "get_or_set", "touch", "incr", "decr"})


def call_cache(orm: DjangoOrm, frame: Frame, method: str, arguments: Arguments) -> Value | None:
    """Gives a result if no cache is a server, so that the rules add no flow on a key."""
    name = method if method == "add" else method.removeprefix("a")
    default = arguments.get(1, "default")
    if name == "get_or_set" and isinstance(default, Func | Member):
        frame.call(default, NO_ARGUMENTS)
    settings = [each for each in possibilities(orm.project.setting("CACHES") or NONE) if type(each) is Map]
    backends = [_table_of(configured) for caches in settings for _, configured in caches.entries]
    tables = [orm.catalog.of_table(table) for table in dict.fromkeys(backends) if table]
    may = "depends on the cache" if len(set(backends)) > 1 else ""
    if name in _READS | _STORES:
        orm.touch(frame, tables, "SELECT", "cache", may=may)
    if name in _STORES | _DELETES:
        orm.touch(frame, tables, "UPSERT" if name in _STORES else "DELETE", "cache", may=may)
    return RUN_TIME if (backends and all(backends)) or _has_no_server(orm) else None


def _has_no_server(orm: DjangoOrm) -> bool:
    """Whether the settings name only tables and local caches. What they leave open may be a server."""
    caches = [
        configured
        for each in possibilities(orm.project.setting("CACHES") or NONE)
        for configured in ([value for _, value in each.entries] if type(each) is Map else [each])
    ]
    backends = [
        literal(backend) or ""
        for each in caches
        for backend in options((each.get("BACKEND") if type(each) is Map else None) or NONE)
    ]
    is_local = bool(backends) and all(each.endswith((*_LOCAL, ".DatabaseCache")) for each in backends)
    return is_local and orm.project.sets_deployed_caches


def _table_of(configured: Value) -> Value | None:
    if type(configured) is Map and _is_table_backend(strings(configured.get("BACKEND"))):
        return configured.get("LOCATION")
    return None


def _is_table_backend(backends: list[str]) -> bool:
    return bool(backends) and all(each.endswith(".DatabaseCache") for each in backends)
