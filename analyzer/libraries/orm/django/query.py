"""A manager or queryset, and how it travels through the program as a handle."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import TRUE, Class, Const, Handle, Value, handle, literal, sequence
from analyzer.libraries.orm.django.catalog import Catalog
from analyzer.libraries.orm.django.model import Model
from analyzer.libraries.orm.django.reading import strings

QUERY = "django.query"

_FLAGS = ("is_manager", "plain_values", "empty", "open_ended")


@dataclass(frozen=True, slots=True)
class Query:
    model: Model
    deps: int = 0
    """Of the model, where callers may say which it is."""
    joins: frozenset[Model] = frozenset()
    """The other tables that any use of it reads."""
    eager: frozenset[Model] = frozenset()
    """Those read only along with whole rows, by `select_related` and `prefetch_related`."""
    loaded: frozenset[str] = frozenset()
    """The paths given to `select_related`."""
    outer: frozenset[str] = frozenset()
    """The paths given to `OuterRef`, which the query around this one joins."""
    manager: ClassInfo | None = None
    """The application's own classes, whose methods it has."""
    queryset: ClassInfo | None = None
    through: Model | None = None
    relation: str = ""
    """The kind of relation, for a related manager."""
    recorded_in: str = ""
    """The function that already has edges for its tables."""
    is_manager: bool = False
    plain_values: bool = False
    empty: bool = False
    open_ended: bool = False
    """Its class comes from a package that was not scanned, and so has methods that we don't know."""

    @property
    def tables(self) -> list[Model]:
        others = sorted(self.joins | self.eager, key=lambda model: model.key)
        return [] if self.empty else [*self.model.lineage, *others]

    def loading(self, models: Iterable[Model]) -> Query:
        return replace(self, eager=self.eager.union(models).difference(self.model.lineage))

    def without_rows(self) -> Query:
        """As a subquery, a count or a list of values, which load nothing along."""
        return replace(self, eager=frozenset()) if self.eager else self

    def joining(self, models: list[Model]) -> Query:
        return replace(self, joins=self.joins.union(models).difference(self.model.lineage)) if models else self

    def as_queryset(self) -> Query:
        return replace(self, is_manager=False, manager=None, through=None, relation="") if self.is_manager else self

    def as_handle(self) -> Handle:
        fields: dict[str, Value] = {
            "model": Const(self.model.key),
            "joins": sequence(map(Const, sorted(model.key for model in self.joins)), exact=False),
            "eager": sequence(map(Const, sorted(model.key for model in self.eager)), exact=False),
            "loaded": sequence(map(Const, sorted(self.loaded)), exact=False),
            "outer": sequence(map(Const, sorted(self.outer)), exact=False),
        }
        fields |= {name: Class(cls) for name, cls in (("manager", self.manager), ("queryset", self.queryset)) if cls}
        texts = {
            "through": self.through.key if self.through else "",
            "relation": self.relation,
            "recorded_in": self.recorded_in,
        }
        fields |= {name: Const(text) for name, text in texts.items() if text}
        fields |= {flag: TRUE for flag in _FLAGS if getattr(self, flag)}
        return handle(QUERY, fields, self.deps if self.model.abstract else 0, typed=True)


def read_query(catalog: Catalog, value: Handle) -> Query:
    fields = dict(value.fields)
    manager, queryset = fields.get("manager"), fields.get("queryset")
    return Query(
        catalog.by_key(fields["model"]),
        value.deps,
        frozenset(catalog.by_key(Const(key)) for key in strings(fields["joins"])),
        frozenset(catalog.by_key(Const(key)) for key in strings(fields["eager"])),
        frozenset(strings(fields["loaded"])),
        frozenset(strings(fields["outer"])),
        manager.info if type(manager) is Class else None,
        queryset.info if type(queryset) is Class else None,
        catalog.by_key(fields["through"]) if "through" in fields else None,
        literal(fields.get("relation")) or "",
        literal(fields.get("recorded_in")) or "",
        *(flag in fields for flag in _FLAGS),
    )
