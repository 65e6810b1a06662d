"""The methods that an application adds to every session or query, by subclassing `Session` or `Query`."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import External, Func, Handle, Value
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core.reading import last_name
from analyzer.libraries.orm.sqlalchemy.classes import PACKAGES

_KINDS = {
    **dict.fromkeys(("Session", "AsyncSession", "SignallingSession"), "session"),
    **dict.fromkeys(("Query", "BaseQuery", "AppenderQuery"), "query"),
}
_OF_QUERIES = frozenset(
    {"all", "count", "delete", "filter", "filter_by", "first", "first_or_404", "get", "get_or_404", "join", "limit"}
    | {"one", "one_or_none", "options", "order_by", "paginate", "scalar", "update", "where", "exists", "distinct"}
)


class AddedMethods:
    """A subclass is named far from its uses, as in `sessionmaker(class_=...)`, so methods are found by name alone."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._members: dict[tuple[str, str], list[Value]] = {}

    def collect(self) -> None:
        for cls in self._world.classes():
            for kind in _kinds_of(cls):
                for name, member in cls.members.items():
                    self._members.setdefault((kind, name), []).append(member)

    def of_session(self, name: str, session: Handle) -> Func | str | None:
        """A method bound to the session, or the name of the standard method that it is another name for."""
        member = self._only("session", name)
        return last_name(member.name) if type(member) is External else _bound(member, session)

    def of_query(self, name: str, query: Handle) -> Func | None:
        return None if name in _OF_QUERIES else _bound(self._only("query", name), query)

    def _only(self, kind: str, name: str) -> Value | None:
        found = self._members.get((kind, name), ())
        return found[0] if len(found) == 1 else None


def is_query_subclass(cls: ClassInfo) -> bool:
    return "query" in _kinds_of(cls)


def _kinds_of(cls: ClassInfo) -> set[str]:
    names = (last_name(base) for base in cls.external_bases if base.startswith(PACKAGES))
    return {_KINDS[name] for name in names if name in _KINDS}


def _bound(member: Value | None, receiver: Handle) -> Func | None:
    if type(member) is not Func or member.function.binding != "method":
        return None
    return Func(member.function, member.captured, receiver, deps=receiver.deps)
