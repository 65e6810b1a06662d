"""The request: its user, and the rows that middleware attaches to it."""

from analyzer.evaluate.library import Frame
from analyzer.evaluate.values import Arguments, Handle, Value, handle, options, union
from analyzer.stores.django.orm import Orm
from analyzer.stores.django.part import Part

REQUEST = "django.request"
TYPES = frozenset({"HttpRequest", "WSGIRequest", "ASGIRequest", "Request"})


def request(deps: int = 0) -> Handle:
    return handle(REQUEST, deps=deps)


class Requests(Part):
    kinds = (REQUEST,)

    def __init__(self, orm: Orm) -> None:
        self._orm = orm
        self._attached: dict[str, dict[Value, None]] = {}
        self._searched: set[str] = set()

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name == "user":
            return self._orm.row(self._orm.catalog.user())
        if name in _STANDARD:
            return None
        if name not in self._searched:
            self._searched.add(name)
            self._orm.world.run_mentions(f"request.{name} = ")
        return union(self._attached[name]) if name in self._attached else None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        return self.attribute(frame, receiver, "user") if name == "auser" else None

    def attach(self, name: str, value: Value) -> None:
        for model in filter(None, map(self._orm.catalog.of_row, options(value))):
            self._attached.setdefault(name, {})[self._orm.row(model)] = None


_STANDARD = frozenset(
    {"GET", "POST", "FILES", "META", "COOKIES", "method", "path", "path_info", "body", "headers", "session", "data"}
    | {"query_params", "build_absolute_uri", "get_full_path", "get_host", "is_secure", "resolver_match", "auser"}
)
