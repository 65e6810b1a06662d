"""Which classes are mapped, to which tables, and what each of their attributes is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NONE,
    TRUE,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Seq,
    Text,
    Unknown,
    Value,
    arguments,
    literal,
    options,
)
from analyzer.evaluate.library import World
from analyzer.libraries.orm.sqlalchemy.declarations import PRIMARY_KEY, REFERENCES, default_schema, qualified
from analyzer.libraries.orm.sqlalchemy.handles import (
    BASE,
    COLUMN,
    MENTIONED,
    PROXY,
    RELATIONSHIP,
    in_role,
    of_kind,
    unknown_table,
)
from analyzer.syntax import nodes

PACKAGES = ("sqlalchemy", "sqlmodel", "flask_sqlalchemy")

_ROOTS = frozenset({"DeclarativeBase", "DeclarativeBaseNoMeta"})
_UNION_BASE = "AbstractConcreteBase"
_MAPPING_DECORATORS = frozenset({"mapped", "mapped_as_dataclass"})
_BASE_DECORATORS = frozenset({"as_declarative", "as_declarative_base"})
_MAPPED_TYPES = frozenset({"Mapped", "WriteOnlyMapped", "DynamicMapped"})
_ATTRIBUTE_KINDS = frozenset({COLUMN, RELATIONSHIP, PROXY})
_IMPERATIVE_CALL = re.compile(rb"\b(?:map_imperatively|mapper)\(\s*(?:class_\s*=\s*)?(?:\w+\.)*(\w+)\s*,")
_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=.)(?=[A-Z][a-z])")


def words_in(expression: nodes.Expr | None) -> Iterator[str]:
    """The names in an annotation or a decorator, outermost first; of `a.b`, `b` comes before `a`."""
    match expression:
        case nodes.Name():
            yield expression.id
        case nodes.Attribute():
            yield expression.attr
            yield from words_in(expression.value)
        case nodes.Call():
            yield from words_in(expression.func)
        case nodes.Subscript():
            yield from words_in(expression.value)
            yield from words_in(expression.index)
        case nodes.Sequence(items=parts) | nodes.BinOp(operands=parts):
            for part in parts:
                yield from words_in(part)


def snake_case(name: str) -> str:
    """As Flask-SQLAlchemy names a table."""
    return _WORD_START.sub("_", name).lower().lstrip("_")


def decorator_words(node: nodes.ClassDef | nodes.FunctionDef) -> set[str]:
    return {word for decorator in node.decorators for word in words_in(decorator.value)}


def _library_bases(bases: list[Value]) -> set[str]:
    return {
        base.name.rpartition(".")[2]
        for base in bases
        if type(base) is External and base.name.startswith(("sqlalchemy.", "sqlmodel."))
    }


def _base_handle(cls: ClassInfo) -> Handle | None:
    return next((base for each in cls.foreign_bases for one in options(each) if (base := of_kind(one, BASE))), None)


def _adopt_custom_base(cls: ClassInfo) -> None:
    """A base made by `declarative_base(cls=X)` or `SQLAlchemy(model_class=X)` inherits from X."""
    base = _base_handle(cls)
    custom = base.get("cls") if base else None
    if type(custom) is Class and custom.info not in cls.mro:
        cls.mro += [each for each in custom.info.mro if each not in cls.mro]
        custom.info.subclasses.append(cls)


def _is_unscanned(base: Value) -> bool:
    return type(base) is not External or not base.name.startswith((*PACKAGES, "builtins.", "typing.", "abc."))


def is_sqlmodel(cls: ClassInfo) -> bool:
    return "SQLModel" in _library_bases(cls.foreign_bases)


@dataclass(eq=False)
class Model:
    cls: ClassInfo
    table: Value
    """With its schema. Under single-table inheritance, the parent's."""
    name: Value
    """Without its schema."""
    parent: Model | None = None
    properties: dict[str, Value] = field(default_factory=dict)
    """Attributes that come from a `Table` or a mapper's arguments, not from the class body."""
    reflected: bool = False
    defines: bool = False
    """Whether the class itself defines the table."""

    def ancestry(self) -> list[Model]:
        return [self, *self.parent.ancestry()] if self.parent else [self]

    @cached_property
    def tables(self) -> list[Value]:
        """Those that hold one of its rows, its own first."""
        return list(dict.fromkeys(model.table for model in self.ancestry()))


class Catalog:
    """Everything is worked out on first use, since models refer to classes that are defined later."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.classes: list[ClassInfo] = []
        self.table_columns: dict[Value, list[Handle]] = {}
        self._imperative: dict[ClassInfo, Model] = {}
        self._models: dict[ClassInfo, Model | None] = {}
        self._declared: dict[tuple[ClassInfo, str], Value] = {}
        self._admitted: set[ClassInfo] = set()
        self._settled = 0
        self._mappers_sought = False

    def admit(self, cls: ClassInfo) -> bool:
        """Takes in a newly defined class if it is a model, a base of models, or a mixin with columns."""
        _adopt_custom_base(cls)
        if (
            self._is_declarative(cls)
            or any(each.name in self._imperatively_named for each in cls.mro)
            or any(type(member) is Handle and member.kind in _ATTRIBUTE_KINDS for member in cls.members.values())
            or any(map(_is_declared_attr, cls.methods))
            or ("query" in cls.annotations and _declares_query(cls))
        ):
            self.classes.append(cls)
            self._admitted.add(cls)
        return cls in self._admitted

    def concerns(self, cls: ClassInfo) -> bool:
        return cls in self._admitted

    def settle(self) -> None:
        """Calls every `declared_attr`, since one may define further models."""
        while self._settled < len(self.classes):
            self._settled += 1
            if model := self.model(self.classes[self._settled - 1]):
                for name in self.attribute_names(model):
                    self.attribute(model.cls, name)

    def model(self, cls: ClassInfo) -> Model | None:
        if cls not in self._admitted:
            return None
        if cls not in self._models and self._is_declarative(cls):
            # While its name is computed, a class is not mapped yet.
            self._models[cls] = None
            self._models[cls] = self._declare(cls)
        return self._models.get(cls) or self._mapped_imperatively(cls)

    def model_of(self, value: Value | None) -> Model | None:
        """Of a class or an instance."""
        if type(value) is Class:
            return self.model(value.info)
        return self.model(value.cls) if type(value) is Instance else None

    def namesake(self, value: Value) -> Model | None:
        """The one model that an untyped parameter or attribute is named after."""
        if type(value) is not Member and not (type(value) is Param and value.exact):
            return None
        name = value.name.replace("_", "").lower()
        found = [model for cls in self.classes if cls.name.lower() == name and (model := self.model(cls))]
        return found[0] if len(found) == 1 and not found[0].cls.subclasses else None

    def tables_of(self, value: Value) -> list[Value]:
        if type(value) is Handle and (tables := in_role(value, MENTIONED)):
            return tables
        model = self.model_of(value)
        return model.tables if model else self._united_tables(value) or [unknown_table(value)]

    def is_selectable(self, value: Value) -> bool:
        return type(value) is Class and bool(self.model(value.info) or self._united_tables(value))

    def polymorphic_tables(self, model: Model) -> list[Value]:
        """The subclasses' tables, where the mapper's arguments have every query of the model read them."""
        given = self._directive(model.cls, "__mapper_args__")
        is_all = type(given) is Map and given.get("with_polymorphic") == Const("*")
        return self._tables_below(model.cls) if is_all or "ConcreteBase" in _library_bases(model.cls.bases) else []

    def _united_tables(self, value: Value) -> list[Value]:
        """An `AbstractConcreteBase` selects from the union of its subclasses."""
        is_union = type(value) is Class and not value.deps and _UNION_BASE in _library_bases(value.info.bases)
        return self._tables_below(value.info) if is_union and type(value) is Class else []

    def _tables_below(self, cls: ClassInfo) -> list[Value]:
        self.settle()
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
        for each in model.ancestry() if model else ():
            if found := each.properties.get(name):
                return each.cls, found if type(found) is Handle else Handle(COLUMN)
        for owner in cls.mro:
            if name in owner.members or name in owner.annotations:
                declared = self._mapped_attribute(cls, owner, name)
                return (owner, declared) if declared else None
        return None

    def attribute_names(self, model: Model) -> list[str]:
        own = [name for owner in model.cls.mro for name in owner.members if not name.startswith("__")]
        return list(dict.fromkeys([*own, *(name for each in model.ancestry() for name in each.properties)]))

    def referenced_tables(self, model: Model) -> set[Value]:
        """Bare names of the tables that its foreign keys point to."""
        found = [self.attribute(model.cls, name) for name in self.attribute_names(model)]
        parts = [each[1] for each in found if each] + self._constraints(model.cls)
        return {table for part in parts for table in in_role(part, REFERENCES)}

    def _mapped_attribute(self, cls: ClassInfo, owner: ClassInfo, name: str) -> Handle | None:
        member = self._member(cls, owner, name)
        if type(member) is Handle and member.kind in _ATTRIBUTE_KINDS:
            return member
        if type(member) is Func or name.startswith("__"):
            return None
        annotation = set(words_in(owner.annotations.get(name)))
        is_field = is_sqlmodel(cls) and annotation and "ClassVar" not in annotation and not name.startswith("_")
        # Made by a helper that was not scanned, or by a library of column types.
        is_opaque = type(member) is Unknown and bool(member.origin) and not name.isupper()
        return Handle(COLUMN) if is_field or is_opaque or annotation & _MAPPED_TYPES else None

    def _member(self, cls: ClassInfo, owner: ClassInfo, name: str) -> Value | None:
        """What `owner` assigns, with a `declared_attr` called for `cls`."""
        member = owner.members.get(name)
        if type(member) is not Func or not _is_declared_attr(member.function):
            return member
        if not cls.node.bases and cls.bases and "type" in member.function.node.free:
            # A generated class that generated more of them might never stop.
            return NONE
        if (cls, name) not in self._declared:
            self._declared[cls, name] = NONE
            frame = self.world.frame(cls.module, cls.node.line)
            self._declared[cls, name] = frame.call(member, arguments([Class(cls)]))
        return self._declared[cls, name]

    def _is_declarative(self, cls: ClassInfo) -> bool:
        if any("DeclarativeMeta" in _library_bases(list(each.keywords.values())) for each in cls.mro if each.keywords):
            return True
        if cls.foreign_bases:
            if _base_handle(cls) or _library_bases(cls.foreign_bases) & (_ROOTS | {"SQLModel"}):
                return True
            # The base comes from a package that was not scanned.
            if any(map(_is_unscanned, cls.foreign_bases)) and type(cls.member("__tablename__")) in (Const, Text):
                return True
        return any(
            each.node.decorators and decorator_words(each.node) & (_MAPPING_DECORATORS | _BASE_DECORATORS)
            for each in cls.mro
        )

    def _declare(self, cls: ClassInfo) -> Model | None:
        if _is_abstract(cls):
            return None
        parent = self._parent(cls)
        if (table := self._directive(cls, "__table__")) is not None:
            return self._on_table(cls, table, parent)
        name = self._directive(cls, "__tablename__")
        base = _base_handle(cls)
        if base and base.get("flask"):
            if parent and not self._has_own_key(cls):
                return self._inherited(cls, parent)
            name = name or Const(snake_case(cls.name))
        elif is_sqlmodel(cls):
            name = name or Const(cls.name.lower())
        if name is None or name == NONE:
            return self._inherited(cls, parent)
        mapper_arguments = self._directive(cls, "__mapper_args__")
        is_concrete = type(mapper_arguments) is Map and mapper_arguments.get("concrete") == TRUE
        return Model(cls, qualified(name, self._schema(cls)), name, None if is_concrete else parent, defines=True)

    def _parent(self, cls: ClassInfo) -> Model | None:
        return next(filter(None, map(self.model, cls.mro[1:])), None)

    def _inherited(self, cls: ClassInfo, parent: Model | None) -> Model | None:
        return Model(cls, parent.table, parent.name, parent, reflected=parent.reflected) if parent else None

    def _on_table(self, cls: ClassInfo, table: Value, parent: Model | None) -> Model:
        full_name = (table.get(MENTIONED) if type(table) is Handle else None) or unknown_table(table)
        name = (table.get("name") if type(table) is Handle else None) or full_name
        columns = self.table_columns.get(full_name, [])
        properties: dict[str, Value] = {literal(column.get("name")) or "": column for column in columns}
        return Model(cls, full_name, name, parent, properties, reflected=not columns)

    def _directive(self, cls: ClassInfo, name: str) -> Value | None:
        """A name such as `__tablename__`: a mapped parent passes it on only as a `declared_attr`."""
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

    def _has_own_key(self, cls: ClassInfo) -> bool:
        columns = [part for name in cls.members if (part := of_kind(self._member(cls, cls, name), COLUMN))]
        return any(PRIMARY_KEY in part.fields for part in columns + self._constraints(cls))

    def _schema(self, cls: ClassInfo) -> Value | None:
        for each in self._table_arguments(cls):
            if type(each) is Map and (schema := each.get("schema")):
                return schema
        return default_schema(cls.member("metadata") or _base_handle(cls))

    def _mapped_imperatively(self, cls: ClassInfo) -> Model | None:
        if cls.name in self._imperatively_named and cls not in self._imperative and not self._mappers_sought:
            self._mappers_sought = True
            self.world.run_mentions("map_imperatively")
            self.world.run_mentions("mapper")
        return self._imperative.get(cls)

    @cached_property
    def _imperatively_named(self) -> set[str]:
        """A class must be claimed when it is defined, which is before the call that maps it is evaluated."""
        sources = [self.world.tree.read(path) or b"" for path in self._importers]
        return {name.decode() for text in sources if b"map" in text for name in _IMPERATIVE_CALL.findall(text)}

    @property
    def is_used(self) -> bool:
        """Whether this repository imports SQLAlchemy at all."""
        return bool(self._importers)

    @cached_property
    def _importers(self) -> list[str]:
        return [
            module.path
            for module in self.world.modules()
            if module.node and any(each.module.startswith(PACKAGES) for each in module.node.imports)
        ]


def _is_declared_attr(function: Function) -> bool:
    return "declared_attr" in decorator_words(function.node)


def _declares_query(cls: ClassInfo) -> bool:
    """A base or mixin that annotates the `query` that its class methods use."""
    imports = cls.module.node.imports if cls.module.node else []
    is_shared = any(each.binding == "classmethod" for each in cls.methods) and "query" not in cls.members
    is_plain = not cls.node.decorators and not any(map(_is_unscanned, cls.foreign_bases))
    return is_shared and is_plain and any(each.module.startswith(PACKAGES) for each in imports)


def _is_abstract(cls: ClassInfo) -> bool:
    if is_sqlmodel(cls):
        return cls.keywords.get("table") != TRUE
    is_root = _library_bases(cls.bases) & (_ROOTS | {_UNION_BASE}) or decorator_words(cls.node) & _BASE_DECORATORS
    return bool(is_root) or cls.members.get("__abstract__") == TRUE
