"""Tells which columns an attribute or a lookup path of a model means."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Unknown, Value, class_behind
from analyzer.flows.columns import Match
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN
from analyzer.libraries.orm.core.columns.dialect import Dialect
from analyzer.libraries.orm.core.fields import FieldCatalog
from analyzer.libraries.orm.core.model import Column, Model, Relation
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_DISPLAY = re.compile(r"get_(?:next_by_|previous_by_)(\w+)|get_(\w+)_display")
_STEP = re.compile(r"__|\.")


class Meant(NamedTuple):
    """A column that a name means."""

    table: Value
    column: str
    match: Match = "named"
    is_join: bool = False
    """It is only read, to find related rows, even where the name is written to."""


class Names:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.catalog = dialect.orm.catalog
        self.relations = dialect.orm.relations
        self.computed: set[str] = set()
        """The names that queries add to their rows. One may have taken the place of a dropped column."""
        self._columns: dict[Model, dict[str, tuple[Model, Column]]] = {}
        self._below: dict[ClassInfo, list[Model]] = {}

    def rule(self, name: str) -> str:
        return f"{self.catalog.orm}.{name}"

    def models_of(self, value: Value) -> list[Model]:
        """The models that a class, a row or an alias may be. A base or a mixin stands for those built on it."""
        if model := self.dialect.stands_for(value):
            return self.real(model)
        cls = class_behind(value)
        return self._models_below(cls) if cls else []

    def real(self, model: Model) -> list[Model]:
        """The models for which a stand-in or an abstract model stands."""
        if model.choices:
            return [each for choice in model.choices for each in self.real(choice)]
        if model.abstract and model.cls:
            return self._models_below(model.cls)
        if model.guess or (model.cls is None and not model.fields and model.table in self._by_table):
            return [self._by_table[model.table]] if model.table in self._by_table else []
        return [] if model.abstract else [model]

    @cached_property
    def _by_table(self) -> dict[Value, Model]:
        return {model.table: model for model in self.catalog.installed() if not model.stored_in}

    def _models_below(self, cls: ClassInfo) -> list[Model]:
        if cls not in self._below:
            found = map(self.catalog.model, cls.descendants())
            self._below[cls] = [model for model in found if model and not model.abstract]
        return self._below[cls]

    def columns(self, model: Model) -> dict[str, tuple[Model, Column]]:
        """Each attribute that gives a column, with the model in whose table that is."""
        if model not in self._columns:
            found = self._columns[model] = {}
            for holder in model.ancestry:
                for column in self.catalog.columns(holder):
                    is_key = column.primary_key and isinstance(self.catalog, FieldCatalog)
                    for name in filter(None, (column.attribute, column.key_attribute, "pk" if is_key else "")):
                        found.setdefault(name, (holder.concrete, column))
        return self._columns[model]

    def relation(self, model: Model, name: str) -> Relation | None:
        return self.relations.get(model, name) or self.relations.step(model, name)

    def has(self, model: Model, name: str) -> bool:
        return name in self.columns(model) or self.relation(model, name) is not None

    def attribute(self, model: Model, name: str, *, or_former: bool = True) -> list[Meant]:
        """With `or_former`, a name that the model lacks means the column that its table has, or had, by that name."""
        if found := self.columns(model).get(name):
            return [_meant(*found)]
        if relation := self.relation(model, name):
            return list(self._keys(relation))
        if model.cls and (column := _of_unscanned_type(model.cls, name)):
            return [Meant(model.table, column, "alias")]
        if model.cls and (model.cls.member(name) is not None or any(name in v.assigners for v in model.cls.mro)):
            return []
        if derived := _DISPLAY.fullmatch(name):
            return self.attribute(model, derived[1] or derived[2], or_former=or_former)
        children = self._models_below(model.cls) if model.cls else []
        if of_children := [_meant(*found) for each in children if (found := self.columns(each).get(name))]:
            return of_children
        if not or_former or name in self.computed or name.startswith("__"):
            return []
        mapped = {column.name for _, column in self.columns(model).values()}
        spellings = (name, f"{name}_id") if isinstance(self.catalog, FieldCatalog) else (name,)
        return [Meant(table, each, "alias") for table in model.tables for each in spellings if each not in mapped]

    def path(self, model: Model, path: str, *, or_former: bool = True) -> Iterator[Meant]:
        """The columns of `-customer__name__in` or `customer.name`: the keys on the way, and the field at its end."""
        models = [model]
        for part in _STEP.split(path.lstrip("-+^=@$")):
            if part == "*":
                yield from (each for one in models for each in self.untold(one))
            elif part.isidentifier():
                yield from (each for one in models for each in self.attribute(one, part, or_former=or_former))
            steps = filter(None, (self.relation(each, part) for each in models))
            models = [each for step in steps for each in self.real(step.target)]

    def every(self, model: Model, but: frozenset[str] = frozenset()) -> list[Meant]:
        """The columns that code takes without naming them, as a form with `fields = "__all__"` does."""
        held = self.columns(model).values()
        if not held:
            return [Meant(model.table, ALL_COLUMNS)]
        return [_meant(holder, each)._replace(match="implied") for holder, each in held if each.attribute not in but]

    def untold(self, model: Model) -> list[Meant]:
        return [Meant(table, UNKNOWN_COLUMN) for table in model.tables]

    def _keys(self, relation: Relation) -> Iterator[Meant]:
        """The foreign keys that a relation is followed by."""
        owner, target = relation.owner, relation.target
        if relation.through:
            sides, holders = [*owner.tables, *target.tables], self.real(relation.through)
        elif relation.key_in == "owner":
            sides, holders = target.tables, [owner]
        else:
            sides, holders = owner.tables, self.real(target)
        keys = dict.fromkeys(
            found for each in holders for found in self.columns(each).values() if found[1].references in sides
        )
        chosen = list(keys) if relation.through else [each for each in keys if _is_key_of(relation, *each)] or keys
        match: Match = "named" if len(chosen) == 1 or relation.through else "implied"
        for holder, column in chosen:
            yield _meant(holder, column)._replace(match=match, is_join=relation.key_in != "owner")


def _meant(holder: Model, column: Column) -> Meant:
    return Meant(holder.table, column.name.strip('"`'))


def _of_unscanned_type(cls: ClassInfo, name: str) -> str:
    """The column of a member that an unscanned package makes, going by how it is written: `lib.Column("title")`."""
    member = cls.member(name)
    if type(member) is not Unknown or not member.origin:
        return ""
    for statement in (each for owner in cls.mro for each in owner.node.body):
        if type(statement) is nodes.Assign and next(words_in(statement.targets[0]), "") == name:
            call, callee = statement.value, next(words_in(statement.value), "").lower()
            if type(call) is not nodes.Call or not callee.endswith(("column", "field")):
                return ""
            said = [each.value for each in call.keywords if each.name in ("name", "db_column", "column_name")]
            said += call.args[:1] if callee.endswith("column") else []
            return next((str(each.value) for each in said if type(each) is nodes.Literal), name)
    return ""


def _is_key_of(relation: Relation, holder: Model, column: Column) -> bool:
    """Picks among several foreign keys between the same two tables."""
    if relation.key_in == "owner":
        return column.attribute.removesuffix("_id") == relation.name
    field = holder.fields.get(column.attribute)
    return field is not None and field.related_name == ("" if relation.name.endswith("_set") else relation.name)
