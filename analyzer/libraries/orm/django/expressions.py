"""`Q`, `F`, aggregates and subqueries: each is the lookups that it holds and the tables that it reads by itself."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    Arguments,
    Const,
    Handle,
    Instance,
    Param,
    Seq,
    Text,
    Value,
    handle,
    literal,
    sequence,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import last_name, leaves, strings
from analyzer.libraries.orm.django.catalog import NOT_A_MODEL
from analyzer.libraries.orm.django.managers import Managers
from analyzer.libraries.orm.django.relations import Relations

EXPRESSION = "django.expression"
PACKAGES = (
    "django.db.models.",
    "django.contrib.postgres.aggregates.",
    "django.contrib.postgres.expressions.",
    "django.contrib.postgres.search.",
    "django.contrib.gis.db.models.",
)

NO_EXPRESSION = frozenset({"Model", "TextChoices", "IntegerChoices", "Choices", "SET"})
_TAKE_TEXT = frozenset({"Value", "SearchQuery"})
_TAKE_CONDITIONS = frozenset({"Q", "When"})
_NAME_FIELDS = frozenset({"then", "default", "expression", "order_by", "ordering", "partition_by", "lookup"})


@dataclass
class Lookups:
    paths: dict[str, None] = field(default_factory=dict)
    tables: dict[Model, None] = field(default_factory=dict)
    outer: dict[str, None] = field(default_factory=dict)
    stored: dict[str, None] = field(default_factory=dict)
    """For each `Prefetch` with a `to_attr`, its path and that attribute, with a space between them."""

    def as_handle(self) -> Handle:
        keys = sorted(model.key for model in self.tables)
        listed = {
            "paths": sorted(self.paths),
            "tables": keys,
            "outer": sorted(self.outer),
            "stored": sorted(self.stored),
        }
        return handle(
            EXPRESSION, {name: sequence(map(Const, texts), exact=False) for name, texts in listed.items()}, typed=True
        )


def ask_for_lookups(frame: Frame, arguments: Arguments) -> None:
    """Has the callers fill in the conditions and paths that a function passes on from its parameters."""
    for value in (*arguments.positional, arguments.more_positional, arguments.more_keywords) if arguments.deps else ():
        if value is not None and type(value) in (Param, Text):
            frame.needs_text(value)


class Expressions:
    def __init__(self, managers: Managers, relations: Relations) -> None:
        self._relations = relations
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
            if attribute := literal(arguments.get(2, "to_attr")):
                found.paths.pop(attribute, None)
                found.stored = {f"{path} {attribute}": None for path in strings(arguments.get(0, "lookup"))}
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

    def prefetched(self, model: Model, lookups: Arguments) -> list[Model]:
        """The tables that `prefetch_related` reads."""
        found = self.in_columns(lookups)
        relations = self._relations
        paths = {path: path for path in found.paths}
        for path, _, attribute in (each.partition(" ") for each in found.stored):
            for last in list(relations.walk(model, path.split("__"), attributes=True))[path.count("__") :]:
                relations.note_prefetched(last, attribute)
            # A later lookup may go on from the attribute.
            start = "__".join([*path.split("__")[:-1], attribute, ""])
            paths |= {each: f"{path}__{each.removeprefix(start)}" for each in found.paths if each.startswith(start)}
        steps = [each for path in paths.values() for each in relations.walk(model, path.split("__"), attributes=True)]
        tables = [table for each in steps for table in each.models]
        sorted_by = [table for each in steps if each.many for table in relations.default_joins(each.target)]
        return [*tables, *(() if found.tables else sorted_by), *found.tables]

    def _collect(self, found: Lookups, values: Iterable[Value | None], names: bool) -> Lookups:
        for value in values:
            for leaf in leaves(value):
                if type(leaf) is Const:
                    if names and (path := literal(leaf)):
                        found.paths[path] = None
                elif type(leaf) is Text:
                    # f"customer__{column}" joins the customer's table, and so does f"{direction}customer__name".
                    texts = (pattern(each).lstrip("*") for each in spellings(leaf) if names)
                    found.paths |= dict.fromkeys(each for each in texts if "__" in each)
                elif type(leaf) is Instance and leaf.arguments and (base := _expression_base(leaf.cls)):
                    self._collect(found, [self.construct(base, leaf.arguments)], names)
                elif type(leaf) is Handle and leaf.kind == EXPRESSION:
                    found.paths |= dict.fromkeys(strings(leaf.get("paths")))
                    found.outer |= dict.fromkeys(strings(leaf.get("outer")))
                    found.stored |= dict.fromkeys(strings(leaf.get("stored")))
                    found.tables |= dict.fromkeys(map(self._managers.catalog.by_key, leaves(leaf.get("tables"))))
                elif query := self._managers.query_of(leaf):
                    found.paths |= dict.fromkeys(query.outer)
                    found.tables |= {model: None for model in query.without_rows().tables if not model.abstract}
        return found


def _expression_base(cls: ClassInfo) -> str:
    """The name of Django's expression class that one of the application's is built on, as on `Func` or `Subquery`."""
    names = (last_name(base) for base in cls.external_bases if base.startswith(PACKAGES))
    return next((each for each in names if each not in NO_EXPRESSION and not each.endswith(NOT_A_MODEL)), "")
