"""A lazy query on a model, and the handle that carries it from where it is built to where it is run."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from msgspec import Struct
from msgspec.structs import replace

from analyzer.evaluate.domain.values import TRUE, Const, Handle, Seq, Value, handle, literal, sequence
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.core.relations import Relations


def string_set(texts: Iterable[str]) -> Seq:
    """A set of strings as a handle's field. Where two branches meet, their handles merge such fields."""
    return sequence(map(Const, sorted(texts)), exact=False)


class Query(Struct, frozen=True, cache_hash=True):
    """Holds the tables of a query and none of its conditions. An ORM may add fields in a subclass."""

    model: Model
    deps: int = 0
    """The parameters through which callers may say which model it is."""
    joins: frozenset[Model] = frozenset()
    """The other tables that any use of it reads."""
    eager: frozenset[Model] = frozenset()
    """The other tables that are read only when whole rows are loaded, and not by a count or a subquery."""
    loaded: frozenset[str] = frozenset()
    """The paths, such as `order__customer`, of the related rows that come with each row."""
    relation: Relation | None = None
    """The relation whose rows it is, as long as rows can be added to it and removed."""
    recorded_in: str = ""
    """The function that already has flows for its tables."""
    plain_values: bool = False
    """It gives tuples or dictionaries, not instances."""
    empty: bool = False
    """It gives no rows and never reaches the database."""

    @property
    def through(self) -> Model | None:
        return self.relation.through if self.relation else None

    @property
    def tables(self) -> list[Model]:
        others = sorted(self.joins | self.eager, key=lambda model: model.key)
        return [] if self.empty else [*self.model.with_parents, *others]

    def joining(self, models: list[Model]) -> Self:
        return replace(self, joins=self.joins.union(models).difference(self.model.with_parents)) if models else self

    def loading(self, models: Iterable[Model]) -> Self:
        return replace(self, eager=self.eager.union(models).difference(self.model.with_parents))

    def without_rows(self) -> Self:
        """The query as a subquery, a count or a list of values, none of which loads related rows."""
        return replace(self, eager=frozenset()) if self.eager else self

    def to_handle(self, kind: str, own_fields: Mapping[str, Value]) -> Handle:
        fields: dict[str, Value] = {
            "model": Const(self.model.key),
            "joins": string_set(model.key for model in self.joins),
            "eager": string_set(model.key for model in self.eager),
            "loaded": string_set(self.loaded),
            **own_fields,
        }
        if self.relation:
            fields |= {"owner": Const(self.relation.owner.key), "relation": Const(self.relation.name)}
        if self.recorded_in:
            fields["recorded_in"] = Const(self.recorded_in)
        if self.plain_values:
            fields["plain_values"] = TRUE
        if self.empty:
            fields["empty"] = TRUE
        return handle(kind, fields, self.deps if self.model.abstract else 0, typed=True)

    @classmethod
    def from_handle(cls, relations: Relations, value: Handle, **own_fields: Any) -> Self:
        fields, by_key = dict(value.fields), relations.catalog.by_key
        relation = literal(fields.get("relation"))
        return cls(
            by_key(fields["model"]),
            value.deps,
            frozenset(by_key(Const(key)) for key in strings(fields["joins"])),
            frozenset(by_key(Const(key)) for key in strings(fields["eager"])),
            frozenset(strings(fields["loaded"])),
            relations.get(by_key(fields["owner"]), relation) if relation else None,
            literal(fields.get("recorded_in")) or "",
            "plain_values" in fields,
            "empty" in fields,
            **own_fields,
        )
