"""Which classes are peewee's models, and their tables, fields and relations."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import Arguments, Class, Const, External, Handle, Member, Value, arguments
from analyzer.libraries.orm.active.catalog import ActiveCatalog, ActiveRelations, on_delete, own_option
from analyzer.libraries.orm.core.model import Column, Field, Model, Place, Relation, place_of
from analyzer.libraries.orm.core.reading import first_string, given, is_false, is_true, strings

BASE = Handle("peewee.base")
"""`db.Model`, of a database or of `FlaskDB`."""
COMPOSITE_KEY = "peewee.composite_key"
DEFERRED_THROUGH = Handle("peewee.deferred_through")
NOT_LOADED = "not loaded"
"""The trait of a key with `lazy_load=False`, whose attribute is just the key."""

_WORD_STARTS = (re.compile(r"(.)_*([A-Z][a-z]+)"), re.compile(r"([a-z0-9])_*([A-Z])"))
_AUTOMATIC_KEYS = frozenset({"AutoField", "BigAutoField", "IdentityField", "PrimaryKeyField", "AutoIncrementField"})


class Catalog(ActiveCatalog):
    packages = ("peewee", "playhouse", "peewee_async", "peewee_migrate", "peewee_moves", "peewee_aio")
    table_options = ("table_name", "db_table")

    def _is_model_base(self, base: Value) -> bool:
        return base == BASE or (type(base) is External and self.is_ours(base.name) and base.name.endswith("Model"))

    def _inherited_option(self, cls: ClassInfo, name: str) -> Value | None:
        return next(filter(None, (own_option(each, name) for each in cls.mro)), None)

    def _default_table(self, cls: ClassInfo) -> Value:
        if naming := self._inherited_option(cls, "table_function"):
            return self.world.frame(cls.module, cls.node.line).call(naming, arguments([Class(cls)]))
        name = cls.name
        for start in _WORD_STARTS if is_false(self._inherited_option(cls, "legacy_table_names")) else ():
            name = start.sub(r"\1_\2", name)
        return Const(name.lower())

    def _schema(self, cls: ClassInfo) -> Value | None:
        return self._inherited_option(cls, "schema")

    def _field_owners(self, cls: ClassInfo) -> Iterable[ClassInfo]:
        return filter(self.is_registered, reversed(cls.mro))

    def _read_field(self, class_name: str, declared: Arguments) -> Field:
        field = Field(
            "column",
            db_column=given(declared.get(None, "column_name", "db_column")),
            null=is_true(declared.get(None, "null")),
            primary_key=class_name in _AUTOMATIC_KEYS or is_true(declared.get(None, "primary_key")),
            unique=is_true(declared.get(None, "unique")),
        )
        target = declared.get(0, "model", "rel_model", "rel_model_name")
        traits = on_delete(first_string(declared.get(3, "on_delete")))
        if class_name == "ManyToManyField":
            backref, through = first_string(declared.get(1, "backref")), given(declared.get(2, "through_model"))
            return Field("many", target, related_name=backref, through=through, traits=traits)
        if "ForeignKey" not in class_name:
            return field
        backref = first_string(declared.get(2, "backref", "related_name"))
        traits |= {NOT_LOADED} if is_false(declared.get(None, "lazy_load")) else set()
        return replace(field, kind="key", target=target, related_name=backref, traits=traits)

    def _describe(self, model: Model, cls: ClassInfo) -> None:
        super()._describe(model, cls)
        key = self._inherited_option(cls, "primary_key")
        for name in strings(key.get("fields")) if type(key) is Handle else ():
            if name in model.fields:
                model.fields[name] = replace(model.fields[name], primary_key=True)

    def _has_primary_key(self, model: Model) -> bool:
        is_switched_off = model.cls is not None and is_false(self._inherited_option(model.cls, "primary_key"))
        return is_switched_off or super()._has_primary_key(model)

    def _column(self, model: Model, name: str, field: Field, place: Place | None) -> Column:
        """A key's column gets `_id` unless its name ends so, and its value is an attribute named as the column is."""
        column = super()._column(model, name, field, place)
        if field.kind != "key":
            return column
        stored = name if field.db_column is None and name.endswith("_id") else column.name
        return replace(column, name=stored, key_attribute=f"{stored}_id" if stored == name else stored)

    def link_table(self, owner: Model, name: str, field: Field) -> Model:
        target = self.target(owner, name, field)
        if field.through == DEFERRED_THROUGH:
            return self._only_link(owner, target)
        if field.through is not None:
            return self.resolve(field.through)
        table = concat([self.bare_table(owner), "_", self.bare_table(target), "_through"])
        keys = {
            each.name.lower(): Field("key", self.as_value(each), traits=field.traits, place=field.place)
            for each in (owner, target)
        }
        return self.link_between(f"{owner.key}.{name}", self.in_schema(owner.cls, table), keys)

    def _only_link(self, *sides: Model) -> Model:
        """The model that `DeferredThroughModel.set_model` is given later: the one with a key to each side."""

        def targets(model: Model) -> list[Model]:
            return [self.target(model, name, field) for name, field in model.fields.items() if field.kind == "key"]

        found = [model for model in self.installed() if all(side in targets(model) for side in sides)]
        return found[0] if len(found) == 1 else self.unknown("cannot tell which model the deferred link is")

    def definitions(self) -> Iterator[tuple[Model, Place]]:
        installed = set(self.installed())
        return (each for each in super().definitions() if each[0].cls is None or each[0] in installed)

    def created_by_scripts(self) -> Iterator[tuple[Model, Place]]:
        """The models under peewee-migrate's `@migrator.create_model`."""
        for model in self.scanned():
            names = [each.name for each in model.cls.decorators if type(each) is Member] if model.cls else []
            if model.cls and {"create_model", "create_table"} & set(names):
                yield model, place_of(model.cls)


class Relations(ActiveRelations):
    catalog: Catalog

    def _reverse_names(self, owner: Model, field: Field) -> tuple[str, str]:
        name = field.related_name or owner.name.lower() + ("s" if field.kind == "many" else "_set")
        return "" if name in ("+", "!") else name, ""

    def _index(self, declared: list[Relation], reverse: list[Relation]) -> None:
        # Of two backrefs with one name, the one that is defined later replaces the other.
        super()._index(declared, reverse[::-1])

    def dependents(self, model: Model, delete_nullable: bool) -> Iterator[tuple[Model, str]]:
        """What `delete_instance(recursive=True)` does to other tables."""
        deleted = [model]
        for current in deleted:
            for relation in self.of(current):
                other = relation.through if relation.clears_link else None
                other = relation.target if relation.key_in == "target" else other
                if other is None or other is current or other.abstract:
                    continue
                keys = [
                    each for name, each in other.fields.items() if self.catalog.target(other, name, each) is current
                ]
                is_kept = not delete_nullable and all(key.null for key in keys if key.kind == "key")
                yield other, "UPDATE" if is_kept else "DELETE"
                if current is not model:
                    yield current, "SELECT"
                if not is_kept and other not in deleted:
                    deleted.append(other)
