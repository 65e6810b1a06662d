"""Tortoise's querysets, and the methods of a model that start one."""

from collections.abc import Iterable

from msgspec.structs import replace

from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Value, mapping, sequence
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.catalog import own_option
from analyzer.libraries.orm.active.queries import RULE, ActiveQuery, Parts, Queries
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import flattened, strings

_FILTERS = frozenset({"filter", "exclude", "get", "get_or_none", "exists", "get_or_create", "update_or_create"})
_TAKES_PATHS = frozenset({"order_by", "group_by", "values", "values_list", "only", "earliest", "latest"})
_LOADS = frozenset({"select_related", "prefetch_related"})
_SINGLE = frozenset({"get", "get_or_none", "first", "last", "earliest", "latest"})
_PLAIN_VALUES = frozenset({"values", "values_list"})
_NO_ROWS = frozenset({"count", "exists", "contains", "explain"})
_COUNT = "COUNT"
"""The operation of a query that loads no rows, and so has no ordering."""
_WRITES = {"update": "UPDATE", "delete": "DELETE", "bulk_update": "UPDATE", "bulk_create": "INSERT", "create": "INSERT"}
_CREATES_IF_ABSENT = {"get_or_create": ["INSERT"], "update_or_create": ["INSERT", "UPDATE"]}
OF_MODELS = (
    _FILTERS | _SINGLE | {"all", "annotate", "select_for_update", "in_bulk", "create", "bulk_create", "bulk_update"}
)
METHODS = OF_MODELS | _TAKES_PATHS | _LOADS | _NO_ROWS | {*_WRITES, "limit", "offset", "distinct", "using_db", "union"}
METHODS |= {"force_index", "use_index", "add", "remove", "clear", "sql", "as_query"}


class Querysets:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._orm = queries.orm

    def call(self, frame: Frame, query: ActiveQuery, name: str, given: Arguments) -> Value:
        if query.relation and query.through and name in ("add", "remove", "clear"):
            if name == "add":
                self._orm.touch(frame, [query.through], "SELECT", "relation")
            (self._orm.link if name == "add" else self._orm.unlink)(frame, query.relation, "relation")
            return RUN_TIME
        after = self._refined(frame, query, name, given)
        if name in _WRITES:
            self._queries.write(frame, after, _WRITES[name])
            return self._queries.row(after) if name == "create" else self._pending(after, _WRITES[name])
        if name in _NO_ROWS:
            self._queries.run(frame, after.without_rows())
            return self._pending(after, _COUNT)
        if name in _CREATES_IF_ABSENT:
            for operation in _CREATES_IF_ABSENT[name]:
                self._orm.touch(frame, [query.model], operation, RULE, query.deps)
            return sequence([self.run(frame, after), RUN_TIME])
        if name == "in_bulk":
            return mapping([(RUN_TIME, self.run(frame, after))], exact=False)
        return RUN_TIME if name == "sql" else self._queries.build(frame, query, after)

    def run(self, frame: Frame, query: ActiveQuery) -> Value:
        """Records loading rows, with the joins of the model's default ordering."""
        if query.operation != "SELECT":
            return self._queries.run(frame, replace(query, operation="SELECT") if query.operation == _COUNT else query)
        ordering = strings(own_option(query.model.cls, "ordering")) if query.model.cls else []
        return self._queries.run(frame, self._queries.narrowed(query, Parts([], ordering)))

    def _pending(self, query: ActiveQuery, operation: str) -> Value:
        """A statement that gives no rows, which a caller may be the one to await."""
        statement = replace(query.without_rows(), operation=operation, single=True, plain_values=True)
        return self._queries.as_handle(statement)

    def related(self, frame: Frame, model: Model, values: Iterable[Value]) -> list[Model]:
        """The tables of the related rows that some paths and `Prefetch` objects name."""
        wanted = list(flattened(values))
        for value in wanted:
            frame.needs_text(value)
        parts = self._queries.parts(frame, wanted)
        paths = [*parts.lookups, *(path for value in wanted for path in strings(value))]
        loaded = [each for path in paths for each in self._queries.relations.loaded(model, path)]
        return [*loaded, *parts.models]

    def _refined(self, frame: Frame, query: ActiveQuery, name: str, given: Arguments) -> ActiveQuery:
        if name in _LOADS:
            return query.loading(self.related(frame, query.model, given.values()))
        lookups = []
        if name in _FILTERS:
            lookups = [key for key, _ in given.keywords]
            for value in filter(None, (*given.positional, given.more_positional)):
                frame.needs_type(value)
        elif name in _TAKES_PATHS:
            lookups = [path for value in given.values() for path in strings(value)]
        after = self._queries.narrowed(query, self._queries.parts(frame, given.values()), lookups)
        if name in _PLAIN_VALUES:
            return replace(after.without_rows(), plain_values=True)
        return replace(after, single=after.single or name in _SINGLE)
