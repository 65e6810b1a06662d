"""Columns and relations for an ORM that declares both as fields of the class: `customer = ForeignKey(Customer)`."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import replace

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Unknown, Value, literal
from analyzer.evaluate.library import World
from analyzer.flows.resource import UNKNOWN_COLUMN
from analyzer.libraries.orm.core.catalog import Catalog, key_of
from analyzer.libraries.orm.core.model import Column, Field, Model, Place, Relation, place_of
from analyzer.libraries.orm.core.reading import first_string, given
from analyzer.libraries.orm.core.relations import Relations

_KEYS = ("key", "one")
_KEY_SUFFIX = "_id"
# What may follow a relation in a lookup and still be answered by the foreign key alone.
_ON_THE_KEY = frozenset({"pk", "exact", "in", "isnull", "gt", "gte", "lt", "lte"})


def no_table(name: str) -> Unknown:
    return Unknown(f"no scanned model inherits from the abstract `{name}`")


class FieldCatalog(Catalog[Model]):
    """Every registered class is a model, though it may be abstract."""

    def __init__(self, world: World, orm: str) -> None:
        super().__init__(world, orm)
        self._models: dict[ClassInfo, Model] = {}

    @abstractmethod
    def _describe(self, model: Model, cls: ClassInfo) -> None:
        """Sets a new model's table, parents and flags, and calls `_add_fields`."""

    @abstractmethod
    def _field(self, member: Value) -> Field | None:
        """The field that a member of a class body is, if it is one."""

    @abstractmethod
    def resolve(self, value: Value, app: str = "") -> Model:
        """The model that a value is or names, in a place where only a model is valid."""

    @abstractmethod
    def link_table(self, owner: Model, name: str, field: Field) -> Model:
        """The table between the two sides of a many-to-many field."""

    def model(self, cls: ClassInfo) -> Model | None:
        return self._models.get(cls) or (self.of_class(cls) if cls in self._registered else None)

    def of_class(self, cls: ClassInfo) -> Model:
        """The model of a registered class."""
        if cls not in self._models:
            model = self._models[cls] = Model(key_of(cls), cls.name, no_table(cls.name), cls)
            self._by_key[model.key] = model
            self._describe(model, cls)
        return self._models[cls]

    def _add_fields(self, model: Model, cls: ClassInfo, copied_from: Iterable[Model]) -> None:
        """Gives a model the fields of some bases, farthest first, and then its own. Assigning `None` removes one."""
        in_parents = {name for parent in model.parents for name in parent.fields}
        for base in copied_from:
            model.fields |= {name: field for name, field in base.fields.items() if name not in in_parents}
        for name, member in cls.members.items():
            if field := self._field(member):
                model.fields[name] = replace(field, place=place_of(cls, name))
            elif given(member) is None:
                model.fields.pop(name, None)

    def declaring(self, model: Model, attribute: str) -> Model | None:
        found = model.with_field(attribute)
        if found is None and attribute.endswith(_KEY_SUFFIX):
            return model.with_field(attribute.removesuffix(_KEY_SUFFIX))
        return found

    def target(self, owner: Model, name: str, field: Field) -> Model:
        """The model that a field points to."""
        if field.kind == "generic key":
            return self.unknown("a generic foreign key may point to any model")
        if field.target is None:
            return self.unknown(f"the model that `{owner.name}.{name}` points to is not known")
        return owner if literal(field.target) == "self" else self.resolve(field.target, owner.app)

    def columns(self, model: Model) -> list[Column]:
        """A model with no primary key gets the column `id`, unless a base that was not scanned may declare one."""
        own_line = place_of(model.cls) if model.cls else None
        found = [
            self._column(model, name, field, field.place or own_line)
            for name, field in model.fields.items()
            if field.kind == "column" or field.kind in _KEYS
        ]
        if model.abstract or model.stored_in or model.partial or self._has_primary_key(model):
            return found
        return [Column("id", "id", own_line, primary_key=True), *found]

    def _has_primary_key(self, model: Model) -> bool:
        return any(field.primary_key for field in model.fields.values())

    def _column(self, model: Model, name: str, field: Field, place: Place | None) -> Column:
        key_attribute = name + _KEY_SUFFIX if field.kind in _KEYS else ""
        chosen = field.db_column and (first_string(field.db_column) or UNKNOWN_COLUMN)
        references = self.table(self.target(model, name, field)) if key_attribute else None
        return Column(name, chosen or key_attribute or name, place, field.primary_key, references, key_attribute)

    def definitions(self) -> Iterator[tuple[Model, Place]]:
        for model, place in super().definitions():
            yield model, place
            for name, field in model.fields.items():
                if model.cls and field.kind == "many" and field.through is None:
                    yield self.link_table(model, name, field), place_of(model.cls, name)


class FieldRelations(Relations):
    catalog: FieldCatalog

    @abstractmethod
    def _reverse_names(self, owner: Model, field: Field) -> tuple[str, str]:
        """The attribute and the lookup name that a field adds to its target. Either may be empty."""

    def _names(self, model: Model) -> list[str]:
        return [name for name, field in model.fields.items() if field.kind != "column"]

    def _declare(self, model: Model, name: str) -> Relation | None:
        field = model.fields.get(name)
        if field is None or field.kind == "column":
            return None
        target = self.catalog.target(model, name, field)
        if field.kind == "many":
            link = self.catalog.link_table(model, name, field)
            # A link model that the application defines has foreign keys, which say what a delete does to it.
            return Relation(model, name, target, "link", True, link, loading="query", clears_link=link.cls is None)
        if field.kind == "generic many":
            return Relation(
                model, name, target, "target", True, loading="query", on_delete="DELETE", deletes_orphans=True
            )
        return Relation(model, name, target, "owner", False, loading="none" if field.parent_link else "lazy")

    def _reverse_of(self, relation: Relation) -> Relation | None:
        field = relation.owner.fields[relation.name]
        name, query_name = self._reverse_names(relation.owner, field)
        back = replace(
            relation, owner=relation.target.concrete, name=name, target=relation.owner, query_name=query_name
        )
        if field.kind == "many":
            return back
        if field.kind == "generic many":
            return replace(back, key_in="owner", on_delete="", deletes_orphans=False)
        many = field.kind != "one"
        return replace(back, key_in="target", many=many, loading="query" if many else "lazy", on_delete=field.on_delete)

    def joined(self, model: Model, lookup: str) -> list[Model]:
        """The tables that a lookup such as `order__customer__name` joins.

        The last table is left out if only its key is needed: `customer__id` reads the column `customer_id`.
        """
        found: list[Model] = []
        last: Relation | None = None
        for part in lookup.lstrip("-").split("__"):
            holder = model.with_field(part)
            relation = self.step(model, part)
            if last and relation is None and (part == _primary_key(model) or (part in _ON_THE_KEY and not holder)):
                break
            if last and holder and holder is not model.concrete:
                found.append(holder)
            if relation is None:
                return found
            found += [each.concrete for each in (relation.through, relation.target) if each]
            model, last = relation.target, relation
        return found[:-1] if last and (last.through or (last.key_in == "owner" and not last.many)) else found


def _primary_key(model: Model) -> str:
    fields = (each for holder in model.with_parents for each in holder.fields.items())
    return next((name for name, field in fields if field.primary_key and not field.parent_link), "id")
