"""`Q`, `F`, aggregates and subqueries: each is the lookups that it holds and the tables that it reads by itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from analyzer.evaluate.domain.values import Arguments, Const, Handle, Seq, Text, Value, handle, literal, sequence
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import leaves, strings
from analyzer.libraries.orm.django.managers import Managers

EXPRESSION = "django.expression"
PACKAGES = (
    "django.db.models.",
    "django.contrib.postgres.aggregates.",
    "django.contrib.postgres.expressions.",
    "django.contrib.postgres.search.",
    "django.contrib.gis.db.models.",
)

_TAKE_TEXT = frozenset({"Value", "SearchQuery"})
_TAKE_CONDITIONS = frozenset({"Q", "When"})
_NAME_FIELDS = frozenset({"then", "default", "expression", "order_by", "ordering", "partition_by", "lookup"})


@dataclass
class Lookups:
    paths: dict[str, None] = field(default_factory=dict)
    tables: dict[Model, None] = field(default_factory=dict)
    outer: dict[str, None] = field(default_factory=dict)

    def as_handle(self) -> Handle:
        keys = sorted(model.key for model in self.tables)
        listed = {"paths": sorted(self.paths), "tables": keys, "outer": sorted(self.outer)}
        return handle(
            EXPRESSION, {name: sequence(map(Const, texts), exact=False) for name, texts in listed.items()}, typed=True
        )


class Expressions:
    def __init__(self, managers: Managers) -> None:
        self._managers = managers

    def construct(self, name: str, arguments: Arguments) -> Handle:
        if name in _TAKE_TEXT:
            return Lookups().as_handle()
        if name == "OuterRef":
            return Lookups(outer=dict.fromkeys(each for each in strings(arguments.get(0)) if "__" in each)).as_handle()
        found = self.in_conditions(arguments) if name in _TAKE_CONDITIONS else self.in_columns(arguments)
        if name == "Prefetch":
            # Unlike a subquery, its queryset loads whole rows.
            queries = filter(None, map(self._managers.query_of, leaves(arguments.get(1, "queryset"))))
            found.tables |= {model: None for query in queries for model in query.eager if not model.abstract}
        self._collect(found, (value for key, value in arguments.keywords if key in _NAME_FIELDS), names=True)
        return found.as_handle()

    def combine(self, operands: Iterable[Value]) -> Handle:
        return self._collect(Lookups(), operands, names=False).as_handle()

    def in_conditions(self, arguments: Arguments) -> Lookups:
        """For `filter(a__b=...)`: the keywords are lookups, and strings are data."""
        found = Lookups(dict.fromkeys(key for key, _ in arguments.keywords))
        pairs = [each.items[0] for each in arguments.positional if type(each) is Seq and each.exact and each.items]
        return self._collect(self._collect(found, pairs, names=True), arguments.values(), names=False)

    def in_columns(self, arguments: Arguments) -> Lookups:
        """For `order_by("a__b")` and `annotate(n=...)`: positional strings are lookups."""
        found = self._collect(Lookups(), arguments.values(), names=False)
        return self._collect(found, (*arguments.positional, arguments.more_positional), names=True)

    def _collect(self, found: Lookups, values: Iterable[Value | None], names: bool) -> Lookups:
        for value in values:
            for leaf in leaves(value):
                if type(leaf) is Const:
                    if names and (path := literal(leaf)):
                        found.paths[path] = None
                elif type(leaf) is Text:
                    # f"customer__{column}" joins the customer's table, whatever the column.
                    if names and isinstance(start := leaf.parts[0], str) and "__" in start:
                        found.paths[f"{start}*"] = None
                elif type(leaf) is Handle and leaf.kind == EXPRESSION:
                    found.paths |= dict.fromkeys(strings(leaf.get("paths")))
                    found.outer |= dict.fromkeys(strings(leaf.get("outer")))
                    found.tables |= dict.fromkeys(map(self._managers.catalog.by_key, leaves(leaf.get("tables"))))
                elif query := self._managers.query_of(leaf):
                    found.paths |= dict.fromkeys(query.outer)
                    found.tables |= {model: None for model in query.without_rows().tables if not model.abstract}
        return found
