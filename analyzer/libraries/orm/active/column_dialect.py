"""What the values of peewee and Tortoise mean for columns."""

from collections.abc import Sequence

from analyzer.evaluate.domain.values import Handle, Value
from analyzer.libraries.orm.active.queries import Queries
from analyzer.libraries.orm.core.columns.dialect import Dialect
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import strings


class ActiveDialect(Dialect):
    def __init__(self, queries: Queries, has_lookups: bool) -> None:
        super().__init__(queries.orm)
        self._queries = queries
        self.has_lookups = has_lookups

    def queried(self, value: Value) -> Sequence[Model]:
        query = self._queries.of(value)
        return [query.model] if query else []

    def stands_for(self, value: Value) -> Model | None:
        # A query for one row is that row once something has awaited it.
        query = self._queries.of(value)
        return query.model if query and query.single and not query.plain_values else super().stands_for(value)

    def table(self, value: Value) -> Model | None:
        model = self.orm.catalog.of_value(value)
        return model if model and model.cls is None and not model.abstract else None

    def lookups_in(self, value: Value) -> Sequence[str]:
        return strings(value.get("lookups")) if type(value) is Handle and self._queries.is_expression(value) else []
