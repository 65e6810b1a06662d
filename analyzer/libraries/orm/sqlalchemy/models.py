"""Which classes are mapped, to which tables, and what each of their attributes is."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    TRUE,
    Applied,
    Class,
    Const,
    Func,
    Handle,
    Map,
    Seq,
    Unknown,
    Value,
    arguments,
    literal,
)
from analyzer.evaluate.library import World
from analyzer.libraries.orm.core import catalog as core
from analyzer.libraries.orm.core.catalog import key_of
from analyzer.libraries.orm.core.model import Column, Model, Place, place_of
from analyzer.libraries.orm.core.naming_hooks import metaclass_methods, named_by
from analyzer.libraries.orm.core.reading import last_name, qualified, variable_name
from analyzer.libraries.orm.sqlalchemy.classes import (
    UNION_BASE,
    adopt_custom_base,
    base_handle,
    declares_query,
    is_abstract,
    is_declarative,
    is_declared_attr,
    is_sqlmodel,
    is_unscanned,
    library_bases,
    snake_case,
    table_from_mixin,
)
from analyzer.libraries.orm.sqlalchemy.columns import (
    DEFERRED,
    IN_TABLE,
    PRIMARY_KEY,
    REFERENCES,
    REQUIRED,
    attribute_name,
    read_column,
)
from analyzer.libraries.orm.sqlalchemy.declarations import default_schema
from analyzer.libraries.orm.sqlalchemy.handles import (
    BASE,
    COLUMN,
    COMPUTED_FROM,
    MENTIONED,
    PROXY,
    RELATIONSHIP,
    WRAPPER,
    Field,
    build,
    in_role,
    of_kind,
    unknown_table,
)
from analyzer.libraries.orm.sqlalchemy.migrations import is_revision
from analyzer.libraries.orm.sqlalchemy.naming import Naming, may_be_named_out_of_sight
from analyzer.libraries.orm.sqlalchemy.usage import Usage
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_MAPPED_TYPES = frozenset({"Mapped", "WriteOnlyMapped", "DynamicMapped"})
_ATTRIBUTE_KINDS = frozenset({COLUMN, RELATIONSHIP, PROXY})


@dataclass(eq=False, repr=False, kw_only=True)
class MappedClass(Model):
    cls: ClassInfo = field(kw_only=True)
    bare_table: Value
    """The name of its table without the schema."""
    properties: dict[str, Handle] = field(default_factory=dict)
    """The attributes that come from a `Table` or a mapper's arguments, and not from the class body."""
    reflected: bool = False
    """Whether its columns are read from the database at run time, so that any attribute may be one."""


class Catalog(core.Catalog[MappedClass]):
    """Its registered classes are the models, their bases, and the mixins that declare columns."""

    def __init__(self, world: World) -> None:
        super().__init__(world, "sqlalchemy")
        self._tables: dict[Value, list[Handle]] = {}
        """The columns and constraints of each `Table`."""
        self._table_definitions: dict[tuple[Model, Place], None] = {}
        self._imperative: dict[ClassInfo, MappedClass] = {}
        self._models: dict[ClassInfo, MappedClass | None] = {}
        self._declared: dict[tuple[ClassInfo, str], Value] = {}
        self._computed_from: dict[Model, list[Value]] = {}
        self.usage = Usage(world)
        self._naming = Naming(world)
        self._declared_attrs_run = 0
        self._mappers_sought = False

    def _belongs(self, cls: ClassInfo) -> bool:
        adopt_custom_base(cls)
        return (
            is_declarative(cls)
            or any(each.name in self.usage.imperatively_mapped for each in cls.mro)
            or any(type(member) is Handle and member.kind in _ATTRIBUTE_KINDS for member in cls.members.values())
            or any(map(is_declared_attr, cls.methods))
            or ("query" in cls.annotations and declares_query(cls))
        )

    def run_declared_attrs(self) -> None:
        """Calls every `declared_attr` that has not been called yet, since one may define further models."""
        while self._declared_attrs_run < len(self.classes):
            self._declared_attrs_run += 1
            if model := self.model(self.classes[self._declared_attrs_run - 1]):
                for name in self.attribute_names(model):
                    self.attribute(model.cls, name)

    def scanned(self) -> list[MappedClass]:
        self.run_declared_attrs()
        return super().scanned()

    def model(self, cls: ClassInfo) -> MappedClass | None:
        if cls not in self._registered:
            return None
        if cls not in self._models and is_declarative(cls):
            # While its table's name is being computed, a class counts as not mapped.
            self._models[cls] = None
            self._models[cls] = self._declare(cls)
        return self._models.get(cls) or self._mapped_imperatively(cls)

    def has_base(self, base: Value) -> bool:
        """Whether some model inherits from a class of a package that was not scanned."""
        return any(base in cls.foreign_bases for cls in self.classes)

    def named_after(self, value: Value) -> MappedClass | None:
        """The one model that an untyped parameter or attribute is named after."""
        found = self.called(variable_name(value).replace("_", ""))
        return found[0] if len(found) == 1 and not found[0].cls.subclasses else None

    def add_table(self, name: Value, parts: list[Handle], place: Place | None) -> None:
        """Notes the columns and constraints of a `Table`. With a `place`, the call also defines the table."""
        self._tables[name] = parts
        if place:
            self._table_definitions[self.of_table(name), place] = None

    def definitions(self) -> Iterator[tuple[Model, Place]]:
        self.run_declared_attrs()
        yield from self._table_definitions
        yield from ((model, place) for model, place in super().definitions() if not _is_migration(place.module))

    def declaring(self, model: Model, attribute: str) -> Model | None:
        """The topmost model that has the attribute, even when it comes from a mixin."""
        found = self.attribute(model.cls, attribute) if model.cls else None
        if found is None:
            return None
        return next((each for each in reversed(model.ancestry) if each.cls and found[0] in each.cls.mro), model)

    def columns(self, model: Model) -> list[Column]:
        constraints = self._tables.get(model.table, [])
        if not isinstance(model, MappedClass):
            return [
                read_column(attribute_name(each), each, constraints) for each in constraints if IN_TABLE in each.fields
            ]
        constraints = [*constraints, *self._constraints(model.cls)]
        annotated = [name for owner in reversed(model.cls.mro) for name in owner.annotations]
        found = []
        for name in dict.fromkeys([*annotated, *self.attribute_names(model)]):
            owner, declared = self.attribute(model.cls, name) or (model.cls, Handle(COLUMN))
            if IN_TABLE in declared.fields and self.declaring(model, name) is model:
                place = None if name in model.properties else place_of(owner, name)
                whole = build(COLUMN, [*declared.fields, *self._in_annotation(owner, name)])
                found.append(read_column(name, whole, constraints, place))
        return found

    def _in_annotation(self, owner: ClassInfo, name: str) -> list[Field]:
        """What `Mapped[Key]` says of a column, where `Key` is `Annotated[int, mapped_column(...)]`."""
        aliases = [self.world.lookup(owner.module, word) for word in words_in(owner.annotations.get(name))]
        parts = [part for alias in aliases if type(alias) is Applied for part in alias.parameters]
        return [field for part in parts if (column := of_kind(part, COLUMN)) for field in column.fields]

    def tables_of(self, value: Value) -> list[Value]:
        if type(value) is Handle and (tables := in_role(value, MENTIONED)):
            return tables
        model = self.model_of(value)
        return model.tables if model else self._united_tables(value) or [unknown_table(value)]

    def is_selectable(self, value: Value) -> bool:
        return type(value) is Class and bool(self.model(value.info) or self._united_tables(value))

    def polymorphic_tables(self, model: Model) -> list[Value]:
        """The subclasses' tables that the mappers' arguments have every query of the model read."""
        if model.cls is None or not model.cls.subclasses:
            return []
        if self._mapper_option(model.cls, "with_polymorphic") == Const("*") or "ConcreteBase" in library_bases(
            model.cls.bases
        ):
            return self._tables_below(model.cls)
        loaded = (each for each in model.cls.descendants() if self._mapper_option(each, "polymorphic_load"))
        return [each.table for each in map(self.model, loaded) if each]

    def _mapper_option(self, cls: ClassInfo, name: str) -> Value | None:
        given = self._directive(cls, "__mapper_args__")
        return given.get(name) if type(given) is Map else None

    def _united_tables(self, value: Value) -> list[Value]:
        """For an `AbstractConcreteBase`, the tables of its subclasses, from whose union it selects."""
        is_union = type(value) is Class and not value.deps and UNION_BASE in library_bases(value.info.bases)
        return self._tables_below(value.info) if is_union and type(value) is Class else []

    def _tables_below(self, cls: ClassInfo) -> list[Value]:
        self.run_declared_attrs()
        return [model.table for model in map(self.model, cls.descendants()) if model]

    def map_imperatively(self, cls: ClassInfo, table: Value | None, properties: Value | None) -> None:
        parent = self._parent(cls)
        model = self._on_table(cls, table, parent) if table and table != NONE else self._inherited(cls, parent)
        if model is not None:
            for key, value in properties.entries if type(properties) is Map else ():
                model.properties[literal(key) or ""] = of_kind(value, RELATIONSHIP) or Handle(COLUMN)
            self._imperative[cls] = model

    def attribute(self, cls: ClassInfo, name: str) -> tuple[ClassInfo, Handle] | None:
        """The column, relationship or proxy of that name, and the class that declares it."""
        model = self.model(cls)
        for each in mapped_ancestry(model) if model else ():
            if found := each.properties.get(name):
                return each.cls, found
        for owner in cls.mro:
            if name in owner.members or name in owner.annotations:
                declared = self._mapped_attribute(cls, owner, name)
                return (owner, declared) if declared else None
        return None

    def attribute_names(self, model: MappedClass) -> list[str]:
        own = [name for owner in model.cls.mro for name in owner.members if not name.startswith("__")]
        return list(dict.fromkeys([*own, *(name for each in mapped_ancestry(model) for name in each.properties)]))

    def referenced_tables(self, model: MappedClass) -> set[str]:
        """The tables that its foreign keys point to, in lower case and without their schemas."""
        found = [self.attribute(model.cls, name) for name in self.attribute_names(model)]
        parts = [each[1] for each in found if each] + self._constraints(model.cls)
        return {last_name(literal(table) or "").lower() for part in parts for table in in_role(part, REFERENCES)}

    def computed_from(self, model: Model) -> list[Value]:
        """The tables that its `column_property` subqueries read whenever a row is loaded."""
        if model not in self._computed_from and isinstance(model, MappedClass):
            found = filter(None, (self.attribute(model.cls, name) for name in self.attribute_names(model)))
            loaded = [column for _, column in found if DEFERRED not in column.fields]
            self._computed_from[model] = [table for column in loaded for table in in_role(column, COMPUTED_FROM)]
        return self._computed_from.get(model, [])

    def has_optional_key(self, child: Model, parent: Model) -> bool:
        """Whether a foreign key from one model to another may be NULL."""
        names = {last_name(literal(table) or "").lower() for table in parent.tables}
        for column in self.columns(child):
            found = self.attribute(child.cls, column.attribute) if child.cls else None
            if found and not column.primary_key and last_name(literal(column.references) or "").lower() in names:
                said = found[1].get(REQUIRED[0])
                if said != TRUE and (said or _admits_none(found[0].annotations.get(column.attribute))):
                    return True
        return False

    def _mapped_attribute(self, cls: ClassInfo, owner: ClassInfo, name: str) -> Handle | None:
        member = self._member(cls, owner, name)
        if type(member) is Handle and member.kind in _ATTRIBUTE_KINDS:
            return member
        if type(member) is Func or name.startswith("__"):
            return None
        annotation = set(words_in(owner.annotations.get(name)))
        if member is None and any(model.name == word for word in annotation for model in self.called(word)):
            # A backref, annotated for the sake of type checkers.
            return None
        is_field = is_sqlmodel(cls) and annotation and "ClassVar" not in annotation and not name.startswith("_")
        if is_field or "Mapped" in annotation:
            return build(COLUMN, [IN_TABLE])
        return Handle(COLUMN) if _may_be_column(name, member) or annotation & _MAPPED_TYPES else None

    def _member(self, cls: ClassInfo, owner: ClassInfo, name: str) -> Value | None:
        """What `owner` assigns, with a `declared_attr` called for `cls`."""
        member = owner.members.get(name)
        if type(member) is not Func or not is_declared_attr(member.function):
            return member
        if not cls.node.bases and cls.bases and "type" in member.function.node.free:
            # In a class made by `type(...)`, one that calls `type` again could go on making classes without end.
            return NONE
        if (cls, name) not in self._declared:
            self._declared[cls, name] = NONE
            frame = self.world.frame(cls.module, cls.node.line)
            self._declared[cls, name] = frame.call(member, arguments([Class(cls)]))
        return self._declared[cls, name]

    def _declare(self, cls: ClassInfo) -> MappedClass | None:
        if is_abstract(cls):
            return None
        parent = self._parent(cls)
        if (table := self._directive(cls, "__table__")) is not None:
            return self._on_table(cls, table, parent)
        name = self._directive(cls, "__tablename__") or (None if parent else table_from_mixin(cls))
        base = base_handle(cls)
        hooks = metaclass_methods(cls, base and base.get("metaclass"))
        if name != NONE and (name or (hooks and self._has_own_key(cls, [cls] if parent else cls.mro))):
            name = named_by(self.world, cls, hooks, name)
            name = name and self._naming.completed(name, cls)
        if base and base.get("flask"):
            if parent and not self._has_own_key(cls, [cls]):
                return self._inherited(cls, parent)
            name = name or (self._naming.plural(cls.name) if WRAPPER in base.fields else Const(snake_case(cls.name)))
        elif is_sqlmodel(cls):
            name = name or Const(cls.name.lower())
        elif name is None and parent is None and may_be_named_out_of_sight(cls):
            name = self._naming.spelled_out(cls.name) or self._naming.created(cls)
        if name is None or name == NONE:
            return self._inherited(cls, parent)
        is_concrete = self._mapper_option(cls, "concrete") == TRUE
        model = _mapped(cls, qualified(name, self._schema(cls)), name, None if is_concrete else parent)
        model.defines_table = True
        if self._is_reflected(cls):
            model.reflected = model.partial = True
        return model

    def _is_reflected(self, cls: ClassInfo) -> bool:
        if any(
            type(each) is Map and (each.get("autoload") or each.get("autoload_with"))
            for each in self._table_arguments(cls)
        ):
            return True
        base = base_handle(cls)
        return "DeferredReflection" in library_bases(cls.foreign_bases) or bool(base and base.get("reflected"))

    def _parent(self, cls: ClassInfo) -> MappedClass | None:
        return next(filter(None, map(self.model, cls.mro[1:])), None)

    def _inherited(self, cls: ClassInfo, parent: MappedClass | None) -> MappedClass | None:
        """The model of a class that is stored in its parent's table."""
        if parent is None:
            return None
        model = _mapped(cls, parent.table, parent.bare_table, parent)
        model.stored_in, model.reflected = parent.concrete, parent.reflected
        return model

    def _on_table(self, cls: ClassInfo, table: Value, parent: MappedClass | None) -> MappedClass:
        full_name = (table.get(MENTIONED) if type(table) is Handle else None) or unknown_table(table)
        model = _mapped(cls, full_name, (table.get("name") if type(table) is Handle else None) or full_name, parent)
        model.properties = {attribute_name(column): column for column in self._tables.get(full_name, [])}
        model.reflected = model.partial = not model.properties
        return model

    def _directive(self, cls: ClassInfo, name: str) -> Value | None:
        """The value of `__tablename__` or the like. It is inherited from a mapped parent only as a `declared_attr`."""
        for owner in cls.mro:
            if name in owner.members:
                if owner is not cls and type(owner.members[name]) is not Func and self.model(owner):
                    return None
                return self._member(cls, owner, name)
        return None

    def _table_arguments(self, cls: ClassInfo) -> tuple[Value, ...]:
        given = self._directive(cls, "__table_args__")
        return () if given is None else given.items if type(given) is Seq else (given,)

    def _constraints(self, cls: ClassInfo) -> list[Handle]:
        return [part for each in self._table_arguments(cls) if (part := of_kind(each, COLUMN))]

    def _has_own_key(self, cls: ClassInfo, owners: list[ClassInfo]) -> bool:
        members = (self._member(cls, owner, name) for owner in owners for name in owner.members)
        columns = [part for member in members if (part := of_kind(member, COLUMN))]
        return any(PRIMARY_KEY in part.fields for part in columns + self._constraints(cls))

    def _schema(self, cls: ClassInfo) -> Value | None:
        for each in self._table_arguments(cls):
            if type(each) is Map and (schema := each.get("schema")):
                return schema
        return default_schema(cls.member("metadata") or base_handle(cls))

    def _mapped_imperatively(self, cls: ClassInfo) -> MappedClass | None:
        if cls.name in self.usage.imperatively_mapped and cls not in self._imperative and not self._mappers_sought:
            self._mappers_sought = True
            self.world.run_mentions("map_imperatively")
            self.world.run_mentions("mapper")
        return self._imperative.get(cls)

    @property
    def is_used(self) -> bool:
        return bool(self.usage.importers or self.classes)


def _admits_none(annotation: nodes.Expr | None) -> bool:
    """Whether a column's annotation leaves it nullable: `Mapped[int | None]` does, and so does having none."""
    inner = annotation.index if type(annotation) is nodes.Subscript else annotation
    return (
        annotation is None or type(inner) is nodes.BinOp or not {"Optional", "Union"}.isdisjoint(words_in(annotation))
    )


def _may_be_column(name: str, member: Value | None) -> bool:
    """Whether a member comes from a package that was not scanned, which may be a library of column types."""
    is_named_as_column = not name.isupper() and not name.startswith("__") and name != "query"
    return type(member) is Unknown and bool(member.origin) and is_named_as_column


def _mapped(cls: ClassInfo, table: Value, bare_table: Value, parent: MappedClass | None) -> MappedClass:
    partial = any(is_unscanned(base) and not of_kind(base, BASE) for base in cls.foreign_bases)
    partial = partial or any(_may_be_column(*member) for each in cls.mro for member in each.members.items())
    parents = parent.ancestry if parent else []
    return MappedClass(key_of(cls), cls.name, table, cls=cls, parents=parents, partial=partial, bare_table=bare_table)


def mapped_ancestry(model: MappedClass) -> list[MappedClass]:
    return [each for each in model.ancestry if isinstance(each, MappedClass)]


def _is_migration(module: ModuleInfo) -> bool:
    """A model in an Alembic revision, or in a script of SQLAlchemy-Migrate, shows a table as it once was."""
    upgrades = (each.node for each in module.functions if each.qualified_name == "upgrade")
    return is_revision(module) or any(each.name == "migrate_engine" for node in upgrades for each in node.parameters)
