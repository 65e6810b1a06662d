"""Mapped instances: what saving, deleting, reading and changing them does."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Class,
    Const,
    Func,
    Handle,
    Instance,
    Param,
    Text,
    Value,
    depending,
    derived,
    literal,
    many,
    options,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.sqlalchemy.emit import touch
from analyzer.libraries.orm.sqlalchemy.expressions import flattened
from analyzer.libraries.orm.sqlalchemy.handles import (
    COLLECTION,
    COLUMN,
    PROXY,
    QUERY,
    ROW,
    SOURCE,
    STATEMENT,
    STORED,
    TARGET,
    Field,
    build,
    unknown_table,
)
from analyzer.libraries.orm.sqlalchemy.models import Catalog, Model, decorator_words
from analyzer.libraries.orm.sqlalchemy.relations import Relation, Relations, relation_fields
from analyzer.libraries.orm.sqlalchemy.statements import Statements

ADDS = frozenset({"append", "add", "extend", "add_all", "insert", "update"})
REMOVES = frozenset({"remove", "discard", "pop", "clear", "difference_update"})
_UNSAVED: Field = ("unsaved", Const(True))
_CASCADE = "cascade"


def is_constructed(value: Value) -> bool:
    return type(value) is Instance and value.arguments is not None


class UnitOfWork:
    def __init__(self, catalog: Catalog, relations: Relations, statements: Statements) -> None:
        self._catalog = catalog
        self._relations = relations
        self._statements = statements
        self._constructed: set[tuple[Function | None, ClassInfo]] = set()

    def apply(self, frame: Frame, operation: str, subject: Value, may: str = "") -> None:
        """One operation on the rows of an instance or a class."""
        for each in flattened([subject]):
            if type(each) is Param and each.fallback is not None:
                tables = [table for one in possibilities(each) for table in self._catalog.tables_of(one)]
                touch(frame, Param("model", union(tables), deps=each.deps), operation, "session", may=may)
            elif model := self._catalog.namesake(each):
                table = depending(model.table, each.deps, "model")
                touch(frame, table, operation, "session", may=may, guess="the model that the variable is named after")
            elif type(each) not in (Const, Text):
                for table in self._catalog.tables_of(each):
                    touch(frame, table, operation, "session", may=may)
                self._ask_for_subclass(frame, each)

    def construct(self, frame: Frame, model: Model, given: Arguments) -> None:
        """What a constructor is given for relationships is saved along with the instance."""
        self._constructed.add((frame.function, model.cls))
        for name, value in given.keywords:
            if type(value) is not Const and (relation := self._relations.get(model, name)):
                self._assign(frame, relation, value, unsaved=True)

    def add(self, frame: Frame, subject: Value) -> None:
        for each in flattened([subject]):
            is_loaded = type(each) is Instance and each.arguments is None and not each.deps
            self.apply(frame, "UPDATE" if is_loaded else "INSERT", each)

    def delete(self, frame: Frame, subject: Value) -> None:
        self.apply(frame, "DELETE", subject)
        for model in filter(None, map(self._catalog.model_of, flattened([subject]))):
            self._delete_related(frame, model, {model})

    def read(self, frame: Frame, instance: Instance, name: str) -> Value | None:
        """The value of a mapped attribute."""
        model = self._catalog.model(instance.cls)
        declared = self._catalog.attribute(instance.cls, name)
        if declared and declared[1].kind == PROXY:
            return self._through_proxy(frame, instance, declared[1])
        if declared and declared[1].kind == COLUMN:
            given = dict((instance.arguments.keywords if instance.arguments else ()) + instance.fields)
            return given.get(name, STORED)
        if model is None:
            frame.needs_type(instance)
            return derived(instance) if declared else None
        relation = self._relations.get(model, name) if declared or instance.cls.member(name) is None else None
        return self._follow(frame, instance, relation, relation_fields(model, name)) if relation else None

    def write(self, frame: Frame, instance: Instance, name: str, value: Value) -> bool:
        """Whether the attribute is mapped. `*` is any attribute."""
        model = self._catalog.model(instance.cls)
        declared = self._catalog.attribute(instance.cls, name)
        unsaved = self._is_unsaved(frame, instance)
        if model and (relation := self._relations.get(model, name)):
            self._assign(frame, relation, value, unsaved)
        elif declared and declared[1].kind == PROXY:
            if not unsaved:
                self._write_through_proxy(frame, instance, declared[1])
        elif declared or name == "*" or (model and model.reflected and instance.cls.member(name) is None):
            if not unsaved:
                self._update(frame, instance, model, declared[0] if declared else instance.cls)
        else:
            return any(self.write(frame, instance, column, STORED) for column in _set_by_property(instance.cls, name))
        return True

    def change(self, frame: Frame, subject: Value) -> None:
        """Sets attributes whose names are not known."""
        frame.needs_type(subject)
        for each in options(subject):
            if type(each) is Instance and self._catalog.concerns(each.cls):
                self.write(frame, each, "*", STORED)

    def change_collection(self, frame: Frame, collection: Handle, method: str, given: Arguments) -> Value:
        relation = self._relations.behind(collection)
        if relation is None:
            return STORED
        unsaved = _UNSAVED in collection.fields
        if method in ADDS:
            self._link(frame, relation, sequence(given.values()), unsaved)
        elif not unsaved:
            self._unlink(frame, relation)
        return relation.row if method == "pop" else NONE

    def _update(self, frame: Frame, instance: Instance, model: Model | None, holder: ClassInfo) -> None:
        if model is None:
            if instance.deps:
                touch(frame, unknown_table(instance), "UPDATE", "attribute")
            return
        owner = next((each for each in reversed(model.ancestry()) if holder in each.cls.mro), model)
        touch(frame, owner.table, "UPDATE", "attribute")

    def _ask_for_subclass(self, frame: Frame, subject: Value) -> None:
        model = self._catalog.model_of(subject)
        if model and subject.deps and model.cls.subclasses:
            frame.needs_type(subject)

    def _follow(self, frame: Frame, instance: Instance, relation: Relation, origin: list[Field]) -> Value:
        unsaved = self._is_unsaved(frame, instance)
        fields: list[Field] = [*origin, *([_UNSAVED] if unsaved else [])]
        if relation.loading == "dynamic":
            return build(QUERY, fields + _selection(relation))
        if relation.loading == "select" and not unsaved:
            for table in relation.tables:
                # As for a query that is only built, the function's first is enough.
                touch(frame, table, "SELECT", "relationship", may="lazy load", stage="builds")
        return build(COLLECTION, [*fields, (ROW, relation.row)]) if relation.many else relation.row

    def statement_on(self, frame: Frame, collection: Handle, method: str) -> Value | None:
        """`select()`, `insert()`, `update()` or `delete()` of a write-only collection."""
        relation = self._relations.behind(collection)
        if relation is None or relation.loading != "write_only":
            return None
        fields = _selection(relation) if method == "select" else [(method.upper(), relation.target_tables[0])]
        return self._statements.built(frame, STATEMENT, fields)

    def proxied(self, cls: ClassInfo, proxy: Handle) -> tuple[str, str, Relation | None]:
        """The two attributes that an association proxy joins, and the relationship that the first one is."""
        first, second = (literal(each) or "" for each in flattened([proxy.need("path")]))
        model = self._catalog.model(cls)
        return first, second, self._relations.get(model, first) if model else None

    def _through_proxy(self, frame: Frame, instance: Instance, proxy: Handle) -> Value:
        first, second, relation = self.proxied(instance.cls, proxy)
        if relation is None:
            return STORED
        reached = frame.attribute(instance, first)
        final = frame.attribute(relation.row, second)
        if type(reached) is not Handle:
            return final
        return build(COLLECTION, [*[field for field in reached.fields if field[0] != ROW], (ROW, final)])

    def _write_through_proxy(self, frame: Frame, instance: Instance, proxy: Handle) -> None:
        if relation := self.proxied(instance.cls, proxy)[2]:
            touch(frame, relation.target_tables[0], "UPDATE", "attribute")

    def _assign(self, frame: Frame, relation: Relation, value: Value, unsaved: bool) -> None:
        if relation.has("viewonly"):
            return
        if relation.direction == "to one":
            if not unsaved:
                touch(frame, relation.owner.table, "UPDATE", "attribute")
            self._save_new(frame, value)
        elif any(each != NONE for each in flattened([value])):
            self._link(frame, relation, value, unsaved)
        elif not unsaved:
            self._unlink(frame, relation)

    def _link(self, frame: Frame, relation: Relation, members: Value, unsaved: bool) -> None:
        if relation.has("viewonly"):
            return
        may = _CASCADE if unsaved else ""
        if relation.secondary:
            touch(frame, relation.secondary, "INSERT", "collection", may=may)
            self._save_new(frame, members)
            return
        given = list(flattened([members]))
        is_moved = all(type(each) is Instance and not is_constructed(each) and not each.deps for each in given)
        for table in relation.target_tables:
            touch(frame, table, "UPDATE" if is_moved else "INSERT", "collection", may=may)

    def _unlink(self, frame: Frame, relation: Relation) -> None:
        if relation.has("viewonly"):
            return
        if relation.secondary:
            touch(frame, relation.secondary, "DELETE", "collection")
        else:
            operation = "DELETE" if relation.cascades("delete-orphan") else "UPDATE"
            touch(frame, relation.target_tables[0], operation, "collection")

    def _save_new(self, frame: Frame, members: Value) -> None:
        for member in flattened([members]):
            if self._is_new(frame, member):
                self.apply(frame, "INSERT", member, _CASCADE)

    def _is_new(self, frame: Frame, value: Value) -> bool:
        """What another function constructed, it may well have saved."""
        return type(value) is Instance and is_constructed(value) and (frame.function, value.cls) in self._constructed

    def _is_unsaved(self, frame: Frame, instance: Instance) -> bool:
        """Just constructed, or the `self` of a constructor or validator."""
        function = frame.function
        if self._is_new(frame, instance):
            return True
        if function is None or function.owner not in instance.cls.mro:
            return False
        return function.name in ("__init__", "__post_init__") or "validates" in decorator_words(function.node)

    def _delete_related(self, frame: Frame, model: Model, seen: set[Model]) -> None:
        for relation in self._relations.all(model):
            # With `passive_deletes`, the rest is left to the database.
            if relation.has("viewonly") or relation.has("passive_deletes"):
                continue
            if relation.secondary:
                touch(frame, relation.secondary, "DELETE", "relationship", may=_CASCADE)
            if relation.cascades("delete") and relation.target and relation.target not in seen:
                seen.add(relation.target)
                self.apply(frame, "DELETE", Class(relation.target.cls), _CASCADE)
                self._delete_related(frame, relation.target, seen)


def _selection(relation: Relation) -> list[Field]:
    sources: list[Field] = [(SOURCE, table) for table in relation.tables]
    return [(ROW, sequence([relation.row])), (TARGET, relation.target_tables[0]), *sources]


def _set_by_property(cls: ClassInfo, name: str) -> list[str]:
    """The attributes that a property's setter assigns, other than properties."""
    if type(cls.member(name)) is not Func:
        return []
    setters = [each for owner in cls.mro for each in owner.methods if {name, "setter"} <= decorator_words(each.node)]
    return [field for setter in setters for field in setter.node.fields if type(cls.member(field)) is not Func]


def members_of(collection: Handle, method: str) -> Value:
    """What a method that changes nothing gives."""
    row = collection.need(ROW)
    if method in ("copy", "values", "union", "difference", "intersection"):
        return many(row)
    if method == "items":
        return many(sequence([STORED, row]))
    return row if method == "get" else STORED
