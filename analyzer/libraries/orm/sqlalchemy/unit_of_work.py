"""Mapped instances: what saving, deleting, reading and changing them does."""

import re
from collections import defaultdict
from collections.abc import Iterable

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Const,
    Func,
    Handle,
    Instance,
    Param,
    Text,
    Value,
    arguments,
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
from analyzer.flows.ends import CASCADE
from analyzer.libraries.leads import touch_lead
from analyzer.libraries.orm.core.emit import LAZY_LOAD, NAMED_AFTER, touch_table
from analyzer.libraries.orm.core.fresh_rows import FreshRows
from analyzer.libraries.orm.core.guesses import guess_of, guessing
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import flattened, strings
from analyzer.libraries.orm.sqlalchemy.classes import may_be_inherited_column
from analyzer.libraries.orm.sqlalchemy.columns import DEFERRED, TRACKED
from analyzer.libraries.orm.sqlalchemy.eager import EagerLoads
from analyzer.libraries.orm.sqlalchemy.handles import (
    COLLECTION,
    COLUMN,
    MUTABLE,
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
from analyzer.libraries.orm.sqlalchemy.inheritance import subclass_with, subclasses
from analyzer.libraries.orm.sqlalchemy.models import Catalog, MappedClass
from analyzer.libraries.orm.sqlalchemy.new_rows import Factories
from analyzer.libraries.orm.sqlalchemy.relations import Relations, related_row, relation_fields
from analyzer.libraries.orm.sqlalchemy.results import fetches
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.sql_calls import table_name
from analyzer.syntax import nodes
from analyzer.syntax.reading import decorator_words

ADDS = frozenset({"append", "add", "extend", "add_all", "insert", "update"})
REMOVES = frozenset({"remove", "discard", "pop", "clear", "difference_update"})
_UNSAVED: Field = ("unsaved", Const(True))
_PROXIED: Field = ("proxied", Const(True))
"""Marks an association proxy's collection, which makes a related row of each value that is added."""
_FROM_ANOTHER_PACKAGE = "a base from another package may declare this column"
_OF_A_SUBCLASS = "depends on the subclass"
_UPDATES = re.compile(r"(?!.*(?:create|insert|add))(?:\w*_)?(?:update|edit|modify|patch)(?:_\w*)?")
"""The names of functions that are given stored rows."""
_SESSION_RULE = "sqlalchemy.session"


def is_constructed(value: Value) -> bool:
    return type(value) is Instance and value.arguments is not None


class UnitOfWork:
    def __init__(self, orm: Orm, catalog: Catalog, relations: Relations, statements: Statements) -> None:
        self._orm = orm
        self._catalog = catalog
        self._relations = relations
        self._statements = statements
        self._eager = EagerLoads(relations)
        self._constructed: set[tuple[Function | None, ClassInfo]] = set()
        """The classes of which each function has made an instance that is not in the database yet."""
        self._factories = Factories(orm.world)
        self._fresh = FreshRows(fetches)
        self._added: dict[Function | None, set[Instance]] = defaultdict(set)
        """The new instances that each function has put in the session since its last flush."""

    def apply(self, frame: Frame, operation: str, subject: Value, may: str = "") -> None:
        """Records one operation on the tables of an instance or a class."""
        for each in flattened([self._as_choice(subject)]):
            if type(each) is Param and each.fallback is not None:
                tables = [table for one in possibilities(each) for table in self._catalog.tables_of(one)]
                touch_table(frame, Param("model", union(tables), deps=each.deps), operation, _SESSION_RULE, may=may)
            elif model := self._catalog.named_after(each):
                table = depending(model.table, each.deps, "model")
                touch_table(frame, table, operation, _SESSION_RULE, may=may, guess=NAMED_AFTER)
            elif type(each) not in (Const, Text):
                for table in self._catalog.tables_of(each):
                    touch_table(frame, table, operation, _SESSION_RULE, may=may)
                self._ask_for_subclass(frame, each)

    def _as_choice(self, subject: Value) -> Value:
        """A parameter that is annotated with several models, as one that each caller says the model of."""
        rows = [each for each in options(subject) if type(each) is Instance and each.deps and each.arguments is None]
        is_choice = len(rows) > 1 and len(rows) == len(options(subject)) and len({each.deps for each in rows}) == 1
        return Param("model", subject, deps=subject.deps) if is_choice else subject

    def construct(self, frame: Frame, model: MappedClass, given: Arguments) -> None:
        """Records the related rows that a constructor is given, which are saved along with the instance."""
        self._constructed.add((frame.function, model.cls))
        self._added[frame.function] = {each for each in self._added[frame.function] if each.cls is not model.cls}
        self._factories.note(frame, model.cls)
        for name, value in given.keywords:
            if type(value) is not Const and (relation := self._relations.get(model, name)):
                self._assign(frame, relation, value, unsaved=True)
        if given.more_keywords is not None:
            self._may_fill_links(frame, model)

    def _may_fill_links(self, frame: Frame, model: Model) -> None:
        """Attributes whose names are not known may be relationships, whose link tables then get rows."""
        for relation in self._relations.of(model):
            if relation.through and not relation.read_only:
                reason = f"attributes of `{model.name}` are set by names that are not known"
                touch_lead(frame, "db", relation.through.table, reason, table_name, "write")

    def add(self, frame: Frame, subject: Value) -> None:
        is_updating = frame.function is not None and _UPDATES.fullmatch(frame.function.name)
        for each in flattened([self._as_choice(subject)]):
            is_loaded = not is_constructed(each) and (is_updating or (type(each) is Instance and not each.deps))
            if is_loaded and self._has_only_new_links(frame, each):
                continue
            self.apply(frame, "UPDATE" if is_loaded else "INSERT", each)
            if type(each) is Instance and self._is_new(frame, each):
                self._added[frame.function].add(each)
            if is_constructed(each) and (model := self._catalog.model_of(each)):
                attached = [] if self._is_new(frame, each) else self._factories.attached_by_callees(frame, model)
                for relation in (*self._filled_by_constructor(model), *attached):
                    self._orm.link(frame, relation, "session", may=CASCADE, new_rows=True)

    def _has_only_new_links(self, frame: Frame, row: Value) -> bool:
        """Whether all that changed on a loaded row is relationships whose keys are in other tables."""
        model = self._catalog.model_of(row)
        linked = {each.name for each in self._relations.of(model) if each.key_in != "owner"} if model else set()
        if model is None or not linked or row.deps or frame.function is None:
            return False
        if frame.function.owner and model.cls and frame.function.owner in model.cls.mro:
            # The row's own `save`: its caller makes the changes.
            frame.depends_on_caller()
            frame = frame.outermost if len(frame.inner_lines) == 1 else frame
        changed = self._factories.changed_before_saving(frame.function, frame.line) if frame.function else []
        return bool(changed) and linked.issuperset(changed)

    def _filled_by_constructor(self, model: MappedClass) -> list[Relation]:
        """The relationships into which the model's own `__init__` puts rows, which are saved along with it."""
        names = self._factories.filled_by_constructor(model.cls)
        proxies = [found[1] for name in names if (found := self._catalog.attribute(model.cls, name))]
        names += [self.proxied(model.cls, each)[0] for each in proxies if each.kind == PROXY]
        relations = filter(None, (self._relations.get(model, name) for name in names))
        return [each for each in relations if each.key_in != "owner"]

    def flush(self, frame: Frame) -> None:
        """From here on, what the function has added is stored: it loads its relationships, and changes update it."""
        self._constructed -= {(frame.function, each.cls) for each in self._added.pop(frame.function, ())}

    def delete(self, frame: Frame, subject: Value) -> None:
        self.apply(frame, "DELETE", subject)
        for model in filter(None, map(self._catalog.model_of, flattened([subject]))):
            self._cascade(frame, model)
            for below in subclasses(self._catalog, model):
                if below.stored_in is None:
                    self._orm.touch(frame, [below], "DELETE", "session", may=_OF_A_SUBCLASS)

    def _cascade(self, frame: Frame, model: Model) -> None:
        self._orm.cascade(frame, model, "session")
        for relation in self._relations.loaded_to_delete(model):
            self._orm.touch(frame, relation.models, "SELECT", "session", may=CASCADE, stage="")
            self._eager.touch_beyond(frame, relation, CASCADE, "")

    def reload(self, frame: Frame, subject: Value, names: Value | None = None, may: str = "") -> None:
        """Records `refresh`, or the look-up of `merge`. With `names`, only those attributes are loaded."""
        self.apply(frame, "SELECT", subject, may)
        self.flush(frame)
        for model in filter(None, map(self._catalog.model_of, flattened([subject]))):
            if names is None:
                self._eager.touch(frame, [model], known=model.tables, may=may)
            for relation in filter(None, (self._relations.get(model, name) for name in strings(names))):
                self._orm.touch(frame, relation.models, "SELECT", "session")
                self._eager.touch_beyond(frame, relation, may)

    def read(self, frame: Frame, instance: Instance, name: str) -> Value | None:
        """The value of a mapped attribute."""
        model = self._catalog.model(instance.cls)
        declared = self._catalog.attribute(instance.cls, name)
        if declared and declared[1].kind == PROXY:
            return self._through_proxy(frame, instance, declared[1])
        if declared and declared[1].kind == COLUMN:
            given = dict((instance.arguments.keywords if instance.arguments else ()) + instance.fields)
            if DEFERRED in declared[1].fields and model and not self._is_unsaved(frame, instance):
                self._eager.touch_deferred(frame, self._catalog.declaring(model, name) or model, declared[1])
            if TRACKED in declared[1].fields and not self._is_unsaved(frame, instance):
                return build(MUTABLE, [(ROW, instance), ("key", Const(name))])
            return given.get(name, STORED)
        if model is None:
            frame.needs_type(instance)
            return derived(instance) if declared else None
        relation = self._relations.get(model, name) if declared or instance.cls.member(name) is None else None
        if relation is None:
            below = None if declared or is_constructed(instance) else subclass_with(self._catalog, model, name)
            return self.read(frame, Instance(below.cls), name) if below else None
        return self._follow(frame, instance, relation, relation_fields(model, name))

    def write(self, frame: Frame, instance: Instance, name: str, value: Value) -> bool:
        """Records setting an attribute, or any attribute for `*`. Returns whether it is a mapped one."""
        model = self._catalog.model(instance.cls)
        declared = self._catalog.attribute(instance.cls, name)
        unsaved = self._is_unsaved(frame, instance) or self._factories.made(frame, instance.cls)
        if model and name == "*":
            self._may_fill_links(frame, model)
        if model and (relation := self._relations.get(model, name)):
            if relation.key_in != "owner" and not unsaved and (relation.many or not relation.through):
                # The rows that it held are loaded, to find those that are replaced.
                self._lazy_load(frame, relation)
            self._assign(frame, relation, value, unsaved)
        elif declared and declared[1].kind == PROXY:
            if not unsaved:
                self._write_through_proxy(frame, instance, declared[1])
        elif declared or name == "*" or (model and model.reflected and instance.cls.member(name) is None):
            if not unsaved:
                self._update(frame, instance, model, name)
        elif model and not unsaved and (below := subclass_with(self._catalog, model, name)):
            return self.write(frame, Instance(below.cls), name, value)
        elif model and not unsaved and may_be_inherited_column(instance.cls, name) and not self._has_key(model):
            with guessing(frame, _FROM_ANOTHER_PACKAGE):
                self._update(frame, instance, model, name)
        else:
            return any(self.write(frame, instance, column, STORED) for column in _set_by_property(instance.cls, name))
        return True

    def change(self, frame: Frame, subject: Value, among: Iterable[str] = ()) -> None:
        """Sets attributes whose names are not known, `among` them the given ones."""
        frame.needs_type(subject)
        for each in options(subject):
            if type(each) is Instance and self._catalog.is_registered(each.cls):
                model = self._catalog.model(each.cls)
                for name in ("*", *(name for name in among if model and self._relations.get(model, name))):
                    with guessing(frame, guess_of(each)):
                        self.write(frame, each, name, STORED)

    def change_in_place(self, frame: Frame, value: Handle) -> None:
        """Records a change to the value of a column whose type is mutable."""
        row, name = value.get(ROW), literal(value.get("key"))
        if type(row) is Instance and name:
            self.write(frame, row, name, STORED)

    def change_collection(self, frame: Frame, collection: Handle, method: str, given: Arguments) -> Value:
        relation = self._relations.behind(collection)
        if relation is None:
            return STORED
        unsaved = _UNSAVED in collection.fields
        if method in ADDS:
            self._link(frame, relation, sequence(given.values()), unsaved)
            if _PROXIED in collection.fields and relation.through:
                self._orm.touch(frame, relation.target.with_parents, "INSERT", "collection", may=CASCADE)
        elif not unsaved:
            self._unlink(frame, relation)
        return related_row(relation) if method == "pop" else NONE

    def _unlink(self, frame: Frame, relation: Relation) -> None:
        self._orm.unlink(frame, relation, "collection")
        if relation.deletes_orphans and not relation.through and not relation.read_only:
            self._cascade(frame, relation.target)

    def _update(self, frame: Frame, instance: Instance, model: Model | None, name: str) -> None:
        if model:
            self._orm.update(frame, model, [name], "attribute")
        elif instance.deps:
            touch_table(frame, unknown_table(instance), "UPDATE", "sqlalchemy.attribute")

    def _has_key(self, model: Model) -> bool:
        """Whether scanned code declares its primary key. If not, a base from elsewhere does declare columns."""
        return any(column.primary_key for each in model.ancestry for column in self._catalog.columns(each))

    def _ask_for_subclass(self, frame: Frame, subject: Value) -> None:
        model = self._catalog.model_of(subject)
        if model and subject.deps and model.cls.subclasses:
            frame.needs_type(subject)

    def _follow(self, frame: Frame, instance: Instance, relation: Relation, origin: list[Field]) -> Value:
        unsaved = self._is_unsaved(frame, instance)
        fields: list[Field] = [*origin, *([_UNSAVED] if unsaved else [])]
        if relation.loading == "query":
            return build(QUERY, fields + _selection(relation))
        if not unsaved:
            self._lazy_load(frame, relation)
        return build(COLLECTION, [*fields, (ROW, related_row(relation))]) if relation.many else related_row(relation)

    def _lazy_load(self, frame: Frame, relation: Relation) -> None:
        # A row that a key points to may be in the session already, and then needs no query.
        if (
            relation.loading == "lazy"
            and relation.key_in != "owner"
            and self._fresh.is_first_read(frame, relation.name)
        ):
            self._orm.touch(frame, relation.models, "SELECT", "relationship", stage="builds")
        else:
            self._orm.lazy_load(frame, relation, "relationship", first_only=True)
        if relation.loading == "lazy":
            self._eager.touch_beyond(frame, relation, LAZY_LOAD, "builds")

    def statement_on(self, frame: Frame, collection: Handle, method: str) -> Value | None:
        """`select()`, `insert()`, `update()` or `delete()` of a write-only collection."""
        relation = self._relations.behind(collection)
        if relation is None or relation.loading != "write only":
            return None
        fields = _selection(relation) if method == "select" else [(method.upper(), relation.target.table)]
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
        final = frame.attribute(related_row(relation), second)
        if type(reached) is not Handle:
            return final
        return build(COLLECTION, [*[field for field in reached.fields if field[0] != ROW], (ROW, final), _PROXIED])

    def _write_through_proxy(self, frame: Frame, instance: Instance, proxy: Handle) -> None:
        _, second, relation = self.proxied(instance.cls, proxy)
        if relation and relation.many and type(held := self._through_proxy(frame, instance, proxy)) is Handle:
            self.change_collection(frame, held, "extend", arguments([STORED]))
        elif relation:
            self._orm.update(frame, relation.target, [second], "attribute")

    def _assign(self, frame: Frame, relation: Relation, value: Value, unsaved: bool) -> None:
        if relation.read_only:
            return
        if relation.key_in == "owner":
            if not unsaved:
                self._orm.update(frame, relation.owner, [relation.name], "attribute")
            self._save_new(frame, value)
            if value != NONE and (partner := self._relations.partner(relation)):
                self._change_partner(frame, partner, value, unsaved)
        elif any(each != NONE for each in flattened([value])):
            self._link(frame, relation, value, unsaved)
            if relation.through and not unsaved and relation.loading != "none":
                self._orm.touch(frame, [relation.through], "DELETE", "collection", may="links that are replaced")
        elif not unsaved:
            self._unlink(frame, relation)

    def _change_partner(self, frame: Frame, partner: Relation, other: Value, unsaved: bool) -> None:
        """Setting one side of a relationship also changes its `partner` on the other row."""
        if not partner.many and not is_constructed(other):
            self._lazy_load(frame, partner)
        if is_constructed(other):
            self._factories.note_attached(frame, partner)
        if unsaved and frame.function and self._factories.drops_new_row(frame.function, partner.target.name):
            # Before SQLAlchemy 2, this puts the new row in the session, and code that does nothing else relies on it.
            self._orm.touch(frame, partner.target.with_parents, "INSERT", "collection", may=CASCADE)
            self._factories.note_attached(frame, partner)

    def _link(self, frame: Frame, relation: Relation, members: Value, unsaved: bool) -> None:
        if relation.read_only:
            return
        were_loaded = (
            type(each) is Instance and not is_constructed(each) and not each.deps for each in flattened([members])
        )
        self._orm.link(frame, relation, "collection", may=CASCADE if unsaved else "", new_rows=not all(were_loaded))
        if unsaved or any(map(is_constructed, flattened([members]))):
            self._factories.note_attached(frame, relation)
        if relation.through:
            self._save_new(frame, members)

    def _save_new(self, frame: Frame, members: Value) -> None:
        for member in flattened([members]):
            if self._is_new(frame, member) and member not in self._added[frame.function]:
                self.apply(frame, "INSERT", member, CASCADE)

    def _is_new(self, frame: Frame, value: Value) -> bool:
        """Whether this very function constructed the instance. Another function may have saved its own already."""
        return type(value) is Instance and is_constructed(value) and (frame.function, value.cls) in self._constructed

    def _is_unsaved(self, frame: Frame, instance: Instance) -> bool:
        """Whether an instance is new, or is the `self` of a constructor or validator."""
        function = frame.function
        if self._is_new(frame, instance):
            return True
        if function is None or function.owner not in instance.cls.mro or not function.node.parameters:
            return False
        is_early = function.name in ("__init__", "__post_init__") or "validates" in decorator_words(function.node)
        return is_early and (
            is_constructed(instance) or frame.evaluate(nodes.Name(function.node.parameters[0].name)) == instance
        )


def _selection(relation: Relation) -> list[Field]:
    sources: list[Field] = [(SOURCE, table) for table in relation.tables]
    return [(ROW, sequence([related_row(relation)])), (TARGET, relation.target.table), *sources]


def _set_by_property(cls: ClassInfo, name: str) -> list[str]:
    """The attributes that a property's setter assigns, other than properties."""
    if type(cls.member(name)) is not Func:
        return []
    setters = [each for owner in cls.mro for each in owner.methods if {name, "setter"} <= decorator_words(each.node)]
    return [field for setter in setters for field in setter.node.fields if type(cls.member(field)) is not Func]


def members_of(collection: Handle, method: str) -> Value:
    """The result of a collection's method that changes nothing."""
    row = collection.need(ROW)
    if method in ("copy", "values", "union", "difference", "intersection"):
        return many(row)
    if method == "items":
        return many(sequence([STORED, row]))
    return row if method == "get" else STORED
