"""What SQLAlchemy's values mean for columns."""

from collections.abc import Sequence

from analyzer.evaluate.domain.values import Handle, Value, literal
from analyzer.libraries.orm.core.columns.dialect import Dialect
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import leaves
from analyzer.libraries.orm.sqlalchemy.handles import (
    ALIAS,
    MENTIONED,
    QUERY,
    ROW,
    SOURCE,
    STATEMENT,
    TABLE,
    in_role,
    of_kind,
)


class SQLAlchemyDialect(Dialect):
    has_lookups = False

    def queried(self, value: Value) -> Sequence[Model]:
        if table := self.table(value):
            return [table]
        if type(value) is not Handle or value.kind not in (QUERY, STATEMENT):
            return []
        catalog = self.orm.catalog
        if written := [*in_role(value, "INSERT"), *in_role(value, "UPDATE"), *in_role(value, "DELETE")]:
            return [catalog.of_table(written[0])]
        rows = [model for row in in_role(value, ROW) for model in map(catalog.model_of, leaves(row)) if model]
        # `filter_by` goes by the table that was joined last.
        tables = [each for each in reversed(in_role(value, SOURCE)) if literal(each)]
        own = [table for model in rows for table in model.tables]
        return [*(catalog.of_table(each) for each in tables if each not in own), *rows]

    def stands_for(self, value: Value) -> Model | None:
        alias = of_kind(value, ALIAS)
        return self.orm.catalog.model_of(alias.get("model") if alias else value)

    def table(self, value: Value) -> Model | None:
        table = of_kind(value, TABLE)
        name = table.get(MENTIONED) if table else None
        return self.orm.catalog.of_table(name) if name and not name.deps else None
