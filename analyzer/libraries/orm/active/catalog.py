"""Models that each have a table of their own, with copies of their bases' fields."""

import re
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import (
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Unknown,
    Value,
    arguments,
    class_behind,
    handle,
    literal,
    options,
    union,
)
from analyzer.evaluate.library import World
from analyzer.libraries.orm.active.scripts import Scripts
from analyzer.libraries.orm.core.catalog import key_of
from analyzer.libraries.orm.core.created_tables import CreatedTables
from analyzer.libraries.orm.core.fields import FieldCatalog, FieldRelations
from analyzer.libraries.orm.core.model import Column, Field, Model, Place
from analyzer.libraries.orm.core.naming_hooks import NOT_FOLLOWED, metaclass_methods, named_by
from analyzer.libraries.orm.core.reading import given, last_name, qualified, variable_name
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

DECLARATION = "<declaration>"
"""The attribute under which an instance of the application's own field class gives its base's handle."""
_ON_DELETE = "on delete "
_NAMED_AS_BASE = re.compile(r"Base|Abstract|Mixin")
_USED_DIRECTLY = re.compile(
    rb"\b(\w+)\.(?:select|create|get|filter|all|insert)\w*\("
    rb"|= *[\w.]*(?:Key|ToOne|ToMany)\w*\(\s*(?:\w+=)?[\"']?(?:\w+\.)*(\w+)"
)
_PLAIN_BASES = ("builtins", "typing", "abc", "flask_login", "flask_security")


def on_delete(action: str) -> frozenset[str]:
    """The trait of a key that says what the database does when the row it points to is deleted."""
    return frozenset({_ON_DELETE + action.lower().replace("_", " ")} if action else ())


def own_option(cls: ClassInfo, *names: str) -> Value | None:
    """An option in the `Meta` of the class's own body."""
    meta = cls.members.get("Meta")
    return next(filter(None, (given(meta.info.member(name)) for name in names)), None) if type(meta) is Class else None


class ActiveCatalog(FieldCatalog):
    packages: tuple[str, ...]
    """The top-level packages of the ORM."""
    table_options: tuple[str, ...]
    """The options of `Meta` that name the table."""

    def __init__(self, world: World, orm: str, scripts: Scripts) -> None:
        super().__init__(world, orm)
        self.scripts = scripts
        self.field_kind = f"{orm}.field"
        self._created = CreatedTables(world)
        self._names: dict[ClassInfo, Value] = {}

    @abstractmethod
    def _is_model_base(self, base: Value) -> bool: ...

    @abstractmethod
    def _default_table(self, cls: ClassInfo) -> Value: ...

    @abstractmethod
    def _schema(self, cls: ClassInfo) -> Value | None: ...

    @abstractmethod
    def _field_owners(self, cls: ClassInfo) -> Iterable[ClassInfo]:
        """The classes whose fields a model has, farthest first."""

    @abstractmethod
    def _read_field(self, class_name: str, given: Arguments) -> Field: ...

    def is_ours(self, dotted: str) -> bool:
        return dotted.partition(".")[0] in self.packages

    @cached_property
    def is_used(self) -> bool:
        trees = filter(None, (module.node for module in self.world.modules()))
        return any(self.is_ours(each.module) for tree in trees for each in tree.imports if not each.level)

    def _belongs(self, cls: ClassInfo) -> bool:
        bases = [each for base in cls.foreign_bases for each in options(base) if not _is_plain(each)]
        # A class with the ORM's fields gets its base from some package that builds on the ORM.
        members = (member for each in cls.mro for member in each.members.values()) if bases and self.is_used else ()
        return any(map(self._is_model_base, bases)) or any(
            type(each) is Handle and each.kind == self.field_kind for each in members
        )

    def declare_field(self, class_name: str, given: Arguments) -> Handle:
        positional = {str(position): value for position, value in enumerate(given.positional)}
        return handle(self.field_kind, {"class": Const(class_name), **positional, **dict(given.keywords)})

    def _field(self, member: Value) -> Field | None:
        for each in options(member):
            if type(each) is Instance and any(map(self.is_ours, each.cls.external_bases)):
                each = self.world.frame(each.cls.module, each.cls.node.line).attribute(each, DECLARATION)
            if type(each) is Handle and each.kind == self.field_kind:
                positional = [value for name, value in each.fields if name.isdigit()]
                return self._read_field(literal(each.get("class")) or "", arguments(positional, dict(each.fields)))
            if type(each) is Unknown and each.origin.endswith("Field"):
                return Field("column")
        return None

    def field_of(self, member: Value) -> Field | None:
        return self._field(member)

    def column_name(self, name: str, field: Field | None) -> str:
        """The column of a field that a migration declares. A many-to-many field has none."""
        if field is None:
            return name
        return (
            "" if field.kind == "many" else self._column(self.unknown(), name, replace(field, target=None), None).name
        )

    def _describe(self, model: Model, cls: ClassInfo) -> None:
        for owner in self._field_owners(cls):
            self._add_fields(model, owner, ())
        chosen = own_option(cls, *self.table_options)
        model.abstract = self._is_abstract(cls) or (chosen is None and self._is_only_a_base(model, cls))
        if not model.abstract:
            model.table = self.in_schema(cls, self._name(model, cls))
        model.defines_table = not model.abstract and not self.scripts.holds(cls.module)
        model.partial = not all(self._is_model_base(base) or _is_plain(base) for base in cls.foreign_bases)

    def _name(self, model: Model, cls: ClassInfo) -> Value:
        if cls not in self._names:
            chosen = own_option(cls, *self.table_options)
            members = [*(each.members.get("__init_subclass__") for each in cls.mro[1:]), *cls.decorators]
            hooks = [*metaclass_methods(cls), *(each.function for each in members if type(each) is Func)]
            name = named_by(self.world, cls, hooks, chosen, chosen or self._default_table(cls)) or NOT_FOLLOWED
            name = self._created.one_name(name)
            if not name.deps and any("*" in pattern(each) for each in spellings(name)):
                columns = [self.column_name(*each) for each in model.fields.items()]
                name = self._created.only_fitting(name, cls.name, {"id", *filter(None, columns)}) or name
            self._names[cls] = name
        return self._names[cls]

    def rename(self, model: Model, name: Value, for_good: bool) -> None:
        """Gives a model another table. If a function does that, queries may run before it or after."""
        if model.cls and not model.abstract:
            table = self.in_schema(model.cls, erase_parameters(name))
            model.table = table if for_good else union([model.table, table])

    def _is_abstract(self, cls: ClassInfo) -> bool:
        return False

    def _is_only_a_base(self, model: Model, cls: ClassInfo) -> bool:
        """Whether a class that is not marked as abstract exists just to be inherited from, and so has no table."""
        if cls.name not in self._base_names:
            return not model.fields and bool(_NAMED_AS_BASE.search(cls.name))
        return not model.fields or cls.name not in self._used_directly

    @cached_property
    def _base_names(self) -> set[str]:
        """Read from the syntax, since a base is described before its subclasses are defined."""
        bodies = (module.node.body for module in self.world.modules() if module.node)
        classes = (each for body in bodies for each in body if type(each) is nodes.ClassDef)
        return {name for each in classes for base in each.bases if (name := next(words_in(base), "")) != each.name}

    @cached_property
    def _used_directly(self) -> set[str]:
        sources = (self.world.tree.read(module.path) or b"" for module in self.world.modules())
        return {b"".join(names).decode() for text in sources for names in _USED_DIRECTLY.findall(text)}

    def in_schema(self, cls: ClassInfo | None, table: Value) -> Value:
        return qualified(table, self._schema(cls) if cls else None)

    def bare_table(self, model: Model) -> Value:
        """Its table without the schema."""
        if model.cls is None or model.abstract:
            return self.table(model)
        return self._name(model, model.cls)

    def installed(self) -> list[Model]:
        """Leaves out the copies in migrations, and what a factory function declares before it is called."""
        return [each for each in super().installed() if each.defines_table and not _has_gaps(each)]

    def subject(self, value: Value) -> Model | None:
        """The model of a class, an instance or a handle. A plain mixin stands for the models that inherit from it."""
        if found := self.of_value(value) or self.of_row(value):
            return found
        cls = class_behind(value)
        if cls is None or not self.classes or not any(map(self.is_registered, cls.descendants())):
            return None
        mixin = self.stand_in(key_of(cls), Unknown(f"no scanned model inherits from `{cls.name}`"), abstract=True)
        mixin.cls = cls
        return mixin

    def resolve(self, value: Value, app: str = "") -> Model:
        name = last_name(literal(value) or (value.name if type(value) is External else ""))
        found = [each for each in self.called(name) if each.defines_table] if name else []
        if len(found) > 1 and (parts := (literal(value) or "").split(".")[:-1]):
            found = [each for each in found if each.cls and parts[0] in each.cls.module.name.split(".")] or found
        return self.of_value(value) or (self.one_of(found) if found else self.unknown(f"no scanned model is `{name}`"))

    def named_after(self, value: Value) -> Model | None:
        """The one model that an untyped parameter or attribute is named after."""
        found = [each for each in self.called(variable_name(value).replace("_", "")) if each.defines_table]
        return found[0] if len(found) == 1 else None

    def link_between(self, key: str, table: Value, sides: dict[str, Field]) -> Model:
        link = self.stand_in(key, table)
        link.fields = sides
        return link

    def _column(self, model: Model, name: str, field: Field, place: Place | None) -> Column:
        action = next((each.removeprefix(_ON_DELETE) for each in field.traits if each.startswith(_ON_DELETE)), "")
        return replace(super()._column(model, name, field, place), on_delete=action)


class ActiveRelations(FieldRelations):
    catalog: ActiveCatalog

    def joined(self, model: Model, lookup: str) -> list[Model]:
        """The tables that a lookup such as `order__customer__name` joins.

        One that ends at a relation, as `order__customer` and `customer__in` do, compares keys alone.
        """
        parts = lookup.lstrip("-").split("__")
        path = list(self.walk(model, parts, attributes=True))
        found = [each for relation in path for each in (relation.through, relation.target) if each]
        if not path or path[-1].key_in == "target":
            return found
        beyond = next(iter(parts[len(path) :]), "")
        return found if beyond in ("id", "pk") or self.catalog.declaring(path[-1].target, beyond) else found[:-1]

    def loaded(self, model: Model, path: str) -> list[Model]:
        """The tables that are read to load the rows at the end of a path."""
        return [each for relation in self.walk(model, path.split("__"), attributes=True) for each in relation.models]


def _is_plain(base: Value) -> bool:
    return type(base) is External and base.name.partition(".")[0] in _PLAIN_BASES


def _has_gaps(model: Model) -> bool:
    return bool(model.cls and model.cls.scope) and literal(model.table) is None
