"""The request: its user, and the objects that middleware attaches to it."""

from analyzer.evaluate.domain.values import Arguments, Handle, Instance, Value, handle, options, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part

REQUEST = "django.request"
TYPES = frozenset({"HttpRequest", "WSGIRequest", "ASGIRequest", "Request"})
_STANDARD = frozenset(
    {"GET", "POST", "FILES", "META", "COOKIES", "method", "path", "path_info", "body", "headers", "session", "data"}
    | {"query_params", "build_absolute_uri", "get_full_path", "get_host", "is_secure", "resolver_match", "auser"}
)


def request(deps: int = 0) -> Handle:
    return handle(REQUEST, deps=deps, typed=True)


class Requests(Part):
    kinds = (REQUEST,)

    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._attached: dict[str, dict[Value, None]] = {}
        self._searched: set[str] = set()

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if name == "user":
            return self._orm.row(self._orm.catalog.user(frame.module))
        if name in _STANDARD:
            return None
        if name not in self._searched:
            self._searched.add(name)
            self._orm.world.run_mentions(f"request.{name} = ")
        return union(self._attached[name]) if name in self._attached else None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        return self.attribute(frame, receiver, "user") if name == "auser" else None

    def attach(self, name: str, value: Value) -> None:
        for each in options(value):
            if model := self._orm.catalog.of_row(each):
                self._attached.setdefault(name, {})[self._orm.row(model)] = None
            elif type(each) is Instance:
                self._attached.setdefault(name, {})[Instance(each.cls)] = None
