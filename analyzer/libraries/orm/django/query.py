"""A manager or queryset."""

from __future__ import annotations

from functools import lru_cache

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import TRUE, Class, Handle, Value
from analyzer.libraries.orm.core import query as core
from analyzer.libraries.orm.core.reading import strings
from analyzer.libraries.orm.core.relations import Relations

QUERY = "django.query"


class Query(core.Query, frozen=True):
    outer: frozenset[str] = frozenset()
    """The paths given to `OuterRef`, which the query around this one joins."""
    manager: ClassInfo | None = None
    queryset: ClassInfo | None = None
    """The application's own manager and queryset classes, whose methods it has."""
    filtered_by: frozenset[str] = frozenset()
    """The lookups that a package's manager adds to each of its queries."""
    is_manager: bool = False
    open_ended: bool = False
    """Its class comes from a package that was not scanned, so it may have methods that are not known here."""
    reordered: bool = False
    """It has an `order_by`, which replaces the model's `Meta.ordering`."""
    without_parents: bool = False
    """It is on a child model and uses only the child's own columns, so that counting it joins no parent."""

    def as_queryset(self) -> Query:
        return (
            replace(self, is_manager=False, manager=None, relation=None, filtered_by=frozenset())
            if self.is_manager
            else self
        )

    def continuing(self, before: Query) -> Query:
        """The query with the tables of the one that it was made from."""
        if self.model in before.model.concrete.parents:
            # A child inherits its parent's managers, whose methods were evaluated for the parent.
            return replace(self, model=before.model, without_parents=False).continuing(before)
        if before.model.concrete is not self.model.concrete or before.empty:
            return self
        joined = replace(self.joining(list(before.joins)), outer=self.outer | before.outer)
        if self.plain_values:
            return joined
        return replace(joined.loading(before.eager), loaded=self.loaded | before.loaded)

    def as_handle(self) -> Handle:
        return _handle_of(self)


@lru_cache(maxsize=8192)
def _handle_of(query: Query) -> Handle:
    fields: dict[str, Value] = {"outer": core.string_set(query.outer)}
    if query.filtered_by:
        fields["filtered_by"] = core.string_set(query.filtered_by)
    fields |= {name: Class(cls) for name, cls in (("manager", query.manager), ("queryset", query.queryset)) if cls}
    fields |= {
        flag: TRUE for flag in ("is_manager", "open_ended", "reordered", "without_parents") if getattr(query, flag)
    }
    return query.to_handle(QUERY, fields)


def read_query(relations: Relations, value: Handle) -> Query:
    return _query_of(relations, value, len(relations.catalog.classes))


@lru_cache(maxsize=8192)
def _query_of(relations: Relations, value: Handle, models_known: int) -> Query:
    """`models_known` is only a part of the cache's key: a new model may change what a name or a relation means."""
    fields = dict(value.fields)
    manager, queryset = fields.get("manager"), fields.get("queryset")
    return Query.from_handle(
        relations,
        value,
        outer=frozenset(strings(fields["outer"])),
        manager=manager.info if type(manager) is Class else None,
        queryset=queryset.info if type(queryset) is Class else None,
        filtered_by=frozenset(strings(fields.get("filtered_by"))),
        is_manager="is_manager" in fields,
        open_ended="open_ended" in fields,
        reordered="reordered" in fields,
        without_parents="without_parents" in fields,
    )
