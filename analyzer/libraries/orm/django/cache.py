"""Django's cache, as far as it touches the database: its table backend, and the callable that `get_or_set` runs."""

from analyzer.evaluate.domain.values import NO_ARGUMENTS, NONE, Arguments, Func, Map, Member, Value, possibilities
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import first_string
from analyzer.libraries.orm.django.orm import DjangoOrm

CACHE = "rule.django_cache"
"""The cache, as its rules know it. They give the flows on its keys."""

_READS = frozenset({"get", "get_many", "has_key"})
_DELETES = frozenset({"delete", "delete_many", "clear"})
_STORES = frozenset({"set", "set_many", "add", "get_or_set", "touch", "incr", "decr"})


def call_cache(orm: DjangoOrm, frame: Frame, method: str, arguments: Arguments) -> None:
    name = method if method == "add" else method.removeprefix("a")
    default = arguments.get(1, "default")
    if name == "get_or_set" and isinstance(default, Func | Member):
        frame.call(default, NO_ARGUMENTS)
    caches = next((each for each in possibilities(orm.project.setting("CACHES") or NONE) if type(each) is Map), None)
    for _, configured in caches.entries if caches else ():
        if caches and (table := _table_of(configured)):
            tables = [orm.catalog.of_table(table)]
            may = "depends on the cache" if len(caches.entries) > 1 else ""
            if name in _READS | _STORES:
                orm.touch(frame, tables, "SELECT", "cache", may=may)
            if name in _STORES | _DELETES:
                orm.touch(frame, tables, "UPSERT" if name in _STORES else "DELETE", "cache", may=may)


def _table_of(configured: Value) -> Value | None:
    if type(configured) is Map and first_string(configured.get("BACKEND")).endswith(".DatabaseCache"):
        return configured.get("LOCATION")
    return None
