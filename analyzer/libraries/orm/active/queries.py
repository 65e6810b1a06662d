"""Lazy queries and the expressions in them, as handles."""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from analyzer.evaluate.domain.values import RUN_TIME, TRUE, Class, Const, Handle, Value, handle, literal
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.catalog import ActiveRelations
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.query import Query, string_set
from analyzer.libraries.orm.core.reading import flattened, strings

RULE = "query"


class ActiveQuery(Query, frozen=True):
    operation: str = "SELECT"
    single: bool = False
    """It gives one row, not a list."""


@dataclass(frozen=True, slots=True)
class Parts:
    """What some conditions, values and subqueries bring into a query."""

    models: list[Model]
    lookups: list[str]
    """Paths such as `order__customer`, which start at the model of the query that they end up in."""


class Queries:
    def __init__(self, orm: Orm, relations: ActiveRelations) -> None:
        self.orm = orm
        self.relations = relations
        self.catalog = relations.catalog
        self.kind, self.expression_kind = f"{self.catalog.orm}.query", f"{self.catalog.orm}.expression"

    def of(self, value: Value | None) -> ActiveQuery | None:
        if type(value) is not Handle or value.kind != self.kind:
            return None
        operation = literal(value.get("operation")) or "SELECT"
        return ActiveQuery.from_handle(self.relations, value, operation=operation, single=bool(value.get("single")))

    def as_handle(self, query: ActiveQuery) -> Handle:
        own: dict[str, Value] = {"operation": Const(query.operation), **({"single": TRUE} if query.single else {})}
        return query.to_handle(self.kind, own)

    def along(self, relation: Relation) -> ActiveQuery:
        """The query for the rows at the other end of a relation."""
        return ActiveQuery(relation.target, relation=relation).joining([relation.through] if relation.through else [])

    def expression(self, parts: Parts, **fields: Value) -> Handle:
        held = {"models": string_set(each.key for each in parts.models), "lookups": string_set(parts.lookups)}
        return handle(self.expression_kind, {**held, **fields}, typed=True)

    def is_expression(self, value: Value) -> bool:
        return type(value) is Handle and value.kind == self.expression_kind

    def parts(self, frame: Frame, values: Iterable[Value]) -> Parts:
        """A model or subquery that only the callers can name is asked of them."""
        found = Parts([], [])
        for value in flattened(values):
            if query := self.of(value):
                found.models.extend(query.without_rows().tables)
            elif type(value) is Handle and self.is_expression(value):
                found.models.extend(self.catalog.by_key(Const(key)) for key in strings(value.get("models")))
                found.lookups.extend(strings(value.get("lookups")))
            elif model := self.catalog.of_value(value):
                found.models.append(model)
            if value.deps and (type(value) is Class or query):
                frame.needs_type(value)
        return Parts([each for each in found.models if not each.abstract], found.lookups)

    def narrowed(self, query: ActiveQuery, parts: Parts, lookups: Iterable[str] = ()) -> ActiveQuery:
        joined = [each for path in (*parts.lookups, *lookups) for each in self.relations.joined(query.model, path)]
        return replace(query.joining([*parts.models, *joined]), relation=None)

    def build(self, frame: Frame, before: ActiveQuery, after: ActiveQuery) -> Handle:
        return self.as_handle(self.orm.build(frame, before, after, RULE))

    def run(self, frame: Frame, query: ActiveQuery, may: str = "") -> Value:
        """Records running a query, and returns one of its rows."""
        if query.operation == "SELECT":
            self.orm.run(frame, query, RULE, may)
        else:
            self.write(frame, query, query.operation)
        return self.row(query)

    def write(self, frame: Frame, query: ActiveQuery, operation: str) -> None:
        """Records changing the rows of a query, which reads the other tables in its conditions."""
        self.orm.touch(frame, [query.model], operation, RULE, query.deps)
        self.orm.touch(frame, sorted(query.joins, key=lambda model: model.key), "SELECT", RULE)

    def row(self, query: ActiveQuery) -> Value:
        return RUN_TIME if query.plain_values else self.orm.row(query.model, query.deps)
