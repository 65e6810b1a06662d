"""Reading attributes of mapped classes, of their instances, and of the handles."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    ITEMS,
    NO_ARGUMENTS,
    NONE,
    TRUE,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Seq,
    Unknown,
    Value,
    arguments,
    derived,
    handle,
    literal,
    many,
    sequence,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.library import DRIVER_CONNECTION
from analyzer.libraries.orm.core.model import Relation
from analyzer.libraries.orm.core.reading import flattened
from analyzer.libraries.orm.sqlalchemy.classes import is_root
from analyzer.libraries.orm.sqlalchemy.declarations import default_schema, table_handle
from analyzer.libraries.orm.sqlalchemy.expressions import Expressions
from analyzer.libraries.orm.sqlalchemy.handles import (
    ALIAS,
    BASE,
    CLASSES,
    COLUMN,
    COMPUTED_FROM,
    EXPRESSION,
    EXTENSION,
    FOREIGN_KEY,
    MAPPER,
    MENTIONED,
    METADATA,
    NESTED,
    OVERRIDE,
    PROXY,
    QUERY,
    QUERY_PROPERTY,
    REGISTRY,
    RELATION,
    RELATIONSHIPS,
    RESULT,
    ROW,
    SESSION,
    STATEMENT,
    TABLE,
    TABLES,
    UNSCANNED_MODEL,
    WRAPPER,
    Field,
    build,
    in_role,
    mapper_of,
    of_kind,
    unknown_table,
)
from analyzer.libraries.orm.sqlalchemy.metadata import ROOT, Metadata, key_attribute
from analyzer.libraries.orm.sqlalchemy.migrations import is_revision
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.relations import Relations, relation_fields
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork
from analyzer.syntax import nodes
from analyzer.syntax.reading import decorator_words

AWAITABLE = "sqlalchemy.awaitable"
_AUTOMAPPED = "sqlalchemy.automapped"
EXTENSION_METHODS = frozenset({"get_or_404", "first_or_404", "one_or_404", "paginate", "get_engine", "Table", "begin"})
_OF_EVERY_MODEL = frozenset({"query", "metadata", "registry", "_decl_class_registry"})
_STORING = frozenset({"create", "save", "update", "delete", "get", "get_by", "get_or_create"})
_COLUMN_SETS = frozenset({"c", "columns", "selected_columns", "exported_columns", "primary_key"})
_SESSION_PARTS = frozenset({"bind", "connection", "engine", "session", "sync_session", "sync_engine", "no_autoflush"})


class Attributes:
    def __init__(
        self,
        catalog: Catalog,
        relations: Relations,
        expressions: Expressions,
        statements: Statements,
        work: UnitOfWork,
        metadata: Metadata,
    ) -> None:
        self._metadata = metadata
        self._catalog = catalog
        self._relations = relations
        self._expressions = expressions
        self._statements = statements
        self._work = work
        self._on_base: dict[str, Value] = {}

    def add_to_base(self, name: str, value: Value) -> None:
        """Notes `Base.save = save` or `Base.q = session.query_property()`, which every model inherits."""
        if type(value) is Func or of_kind(value, QUERY_PROPERTY):
            self._on_base[name] = value

    def _from_base(self, frame: Frame, receiver: Class | Instance, cls: ClassInfo, name: str) -> Value | None:
        """A method that was assigned to the base, or what a descriptor such as `query_property` gives."""
        member = cls.member(name)
        added, owner = member or self._on_base.get(name), Class(cls, deps=receiver.deps)
        if of_kind(added, QUERY_PROPERTY):
            return self._statements.query_on(frame, owner)
        if type(added) is Instance and type(receiver) is Class and added.cls.member("__get__"):
            return frame.call(frame.attribute(added, "__get__"), arguments([NONE, owner]))
        if member is not None or type(added) is not Func:
            return None
        takes_class = any(each.name == "cls" for each in added.function.node.parameters[:1])
        return Func(added.function, added.captured, owner if takes_class else receiver, deps=receiver.deps)

    def of_class(self, frame: Frame, cls: Class, name: str) -> Value | None:
        if added := self._from_base(frame, cls, cls.info, name):
            return added
        if name == "*":
            return self._expressions.combine([cls]) if self._catalog.is_selectable(cls) else None
        if name.startswith("__") or name in _OF_EVERY_MODEL:
            return self._special(frame, cls, name)
        if generated := self._generated_model(cls.info, name):
            return generated
        if method := _hybrid_method(cls.info, name):
            return Func(method, receiver=cls, deps=cls.deps)
        model = self._catalog.model(cls.info)
        declared = self._catalog.attribute(cls.info, name)
        is_column = (declared and (declared[1].kind == COLUMN or model is None)) or _hybrid(cls.info, name)
        if not declared and not is_column and cls.info.member(name) is not None:
            return self._override(frame, cls, cls.info, name)
        tables = [(MENTIONED, table) for table in self._catalog.tables_of(cls)]
        if is_column:
            own = tables if cls.deps or self._catalog.is_selectable(cls) else []
            computed = [(NESTED, table) for table in in_role(declared[1], COMPUTED_FROM)] if declared else []
            return build(EXPRESSION, [*own, *computed, *self._in_hybrid(frame, cls, name)])
        if model is None:
            self._catalog.run_declared_attrs()
            return build(EXPRESSION, tables) if self._catalog.is_selectable(cls) else None
        if declared and declared[1].kind == PROXY:
            # Every condition on a proxy is a subquery on the relationship that it starts with.
            relation = self._work.proxied(cls.info, declared[1])[2]
            return build(EXPRESSION, [*tables, *((NESTED, each) for each in (relation.tables if relation else ()))])
        if declared or self._relations.get(model, name):
            return build(RELATION, [*relation_fields(model, name), *tables])
        return build(EXPRESSION, tables) if model.reflected else None

    def _in_hybrid(self, frame: Frame, cls: Class, name: str) -> list[Field]:
        """The tables in the SQL that a hybrid property's `expression` builds."""
        methods = (method for owner in cls.info.mro for method in owner.methods) if _hybrid(cls.info, name) else ()
        found = next((each for each in methods if {name, "expression"} <= decorator_words(each.node)), None)
        built = frame.call(Func(found, receiver=cls, deps=cls.deps), NO_ARGUMENTS) if found else None
        return self._expressions.parts([built]) if built else []

    def of_instance(self, frame: Frame, instance: Instance, name: str) -> Value | None:
        if added := self._from_base(frame, instance, instance.cls, name):
            return added
        is_self = frame.function is not None and frame.function.owner in instance.cls.mro
        if name.startswith("__") or (name == "query" and is_self):
            return self._special(frame, Class(instance.cls, deps=instance.deps), name)
        if name == "awaitable_attrs":
            return handle(AWAITABLE, {ROW: instance})
        if getter := _hybrid(instance.cls, name):
            return frame.call(Func(getter, receiver=instance, deps=instance.deps), NO_ARGUMENTS)
        if _hybrid_method(instance.cls, name):
            own = next(each for owner in instance.cls.mro for each in owner.methods if each.name == name)
            return Func(own, receiver=instance, deps=instance.deps)
        found = self._override(frame, instance, instance.cls, name) or self._generated_model(instance.cls, name)
        return found or self._work.read(frame, instance, name)

    def _override(self, frame: Frame, receiver: Value, cls: ClassInfo, name: str) -> Value | None:
        """A model's override of its base's `create`, `save` or the like. A call of it also gives the base's flows."""
        if name not in _STORING or not self._catalog.model(cls):
            return None
        methods = [(owner, each.function) for owner in cls.mro if type(each := owner.members.get(name)) is Func]
        if len(methods) < 2 or not self._catalog.model(methods[0][0]) or self._catalog.model(methods[-1][0]):
            return None
        own, shared = methods[0][1], methods[-1][1]
        binding = "classmethod" if type(receiver) is Class else "method"
        if not own.binding == shared.binding == binding or type(own.node.body[-1]) is nodes.Raise:
            return None
        method = frame.plain_attribute(receiver, name)
        inherited = Func(shared, receiver=receiver, deps=receiver.deps)
        return handle(OVERRIDE, {"own": method, "inherited": inherited}) if method else None

    def _generated_model(self, cls: ClassInfo, name: str) -> Value | None:
        """A class that a `declared_attr` made and left on the model."""
        if not name[:1].isupper():
            return None
        self._catalog.run_declared_attrs()
        member = cls.member(name)
        return member if type(member) is Class and self._catalog.model(member.info) else None

    def of_handle(self, frame: Frame, receiver: Handle, name: str) -> Value | None:
        kind = receiver.kind
        if name == "query" and UNSCANNED_MODEL in receiver.fields:
            return self._statements.query_on(frame, receiver)
        if kind in (EXPRESSION, COLUMN):
            return None if name == "select" else receiver
        if kind in (STATEMENT, QUERY):
            return self._of_statement(receiver, name)
        if kind == TABLE:
            if name in ("name", "fullname"):
                return receiver.need("name" if name == "name" else MENTIONED)
            if name == "foreign_keys":
                return self._metadata.keys_of(receiver.need(MENTIONED))
            if name == "metadata":
                return Handle(METADATA)
            return self._expressions.combine([receiver]) if name in _COLUMN_SETS else None
        if kind == FOREIGN_KEY:
            return key_attribute(receiver, name)
        if (kind, name) == (METADATA, "sorted_tables"):
            return self._metadata.tables(receiver)
        if kind == ALIAS:
            found = frame.attribute(receiver.need("model"), name)
            return of_kind(found, RELATION) or self._expressions.combine([receiver])
        if kind == SESSION.kind:
            return SESSION if name in _SESSION_PARTS else DRIVER_CONNECTION if name == "dbapi_connection" else None
        if kind == RESULT:
            return many(receiver.need(ROW)) if name == "items" else None
        if kind == AWAITABLE:
            return frame.attribute(receiver.need(ROW), name)
        if kind == MAPPER:
            return self._of_mapper(frame, receiver, name)
        if kind == RELATIONSHIPS:
            return receiver.get(name) or relationship_named(receiver, Const(name))
        if (kind, name) == (REGISTRY, "mappers"):
            classes = self.registered(frame)
            return sequence(map(mapper_of, classes.items), classes.exact)
        return _of_declaration(receiver, name)

    def _of_mapper(self, frame: Frame, mapper: Handle, name: str) -> Value | None:
        cls = mapper.need("class")
        if name != "relationships":
            found = {"class_": cls, "entity": cls, "mapper": mapper}.get(name)
            return found or (frame.attribute(cls, "__table__") if "table" in name else None)
        model = self._catalog.model_of(cls)
        if model is None:
            frame.needs_type(cls)
            return derived(cls)
        described = [_described(each, each.target.cls) for each in self._relations.of(model) if each.target.cls]
        return handle(RELATIONSHIPS, {ITEMS: sequence(described)}, typed=True)

    def registered(self, frame: Frame) -> Seq:
        """The classes of the registry. Code walks them to find one by name, so they count only if a name is given."""
        parameters = frame.function.node.parameters if frame.function else []
        given = [frame.evaluate(nodes.Name(each.name)) for each in parameters]
        wanted = {text.lower() for each in given if (text := literal(each))}
        found = [cls for cls in (self._live_models() if wanted else ()) if wanted & self._names_of(cls)]
        return sequence(map(Class, found)) if found else many(derived(*given))

    def _names_of(self, cls: ClassInfo) -> set[str]:
        model = self._catalog.model(cls)
        tables = (literal(model.table), literal(model.bare_table)) if model else ()
        return {name.lower() for name in (cls.name, *tables) if name}

    def registered_as(self, name: Value) -> Value:
        found = [Class(cls) for cls in self._live_models() if cls.name == literal(name)]
        return union(found) if found else derived(name)

    def _live_models(self) -> list[ClassInfo]:
        """The models outside migrations, whose copies of models are in a registry of their own."""
        return [model.cls for model in self._catalog.scanned() if not is_revision(model.cls.module)]

    def _of_statement(self, statement: Handle, name: str) -> Value | None:
        if name in _COLUMN_SETS:
            return self._expressions.combine([statement])
        if name in ("excluded", "inserted", "whereclause"):
            return Handle(EXPRESSION)
        if name in ("statement", "selectable"):
            return build(STATEMENT, statement.fields)
        return SESSION if name == "session" else None

    def _special(self, frame: Frame, cls: Class, name: str) -> Value | None:
        member = cls.info.member(name)
        if name == "query":
            # A base may assign a placeholder, for the sake of type checkers.
            is_free = member is None or member == NONE or type(member) is Unknown
            is_free = is_free and self._catalog.attribute(cls.info, name) is None
            return self._statements.query_on(frame, cls) if is_free else None
        if name == "metadata":
            metadata = member or _metadata_of(next(iter(cls.info.foreign_bases), None))
            root = next((each for each in cls.info.mro if is_root(each)), None)
            return (
                build(METADATA, [*metadata.fields, (ROOT, Class(root))])
                if root and type(metadata) is Handle
                else metadata
            )
        if name == "registry":
            return member or Handle(REGISTRY)
        if name == "_decl_class_registry":
            return Handle(CLASSES)
        if name == "__mapper__":
            return mapper_of(cls)
        if name not in ("__table__", "__tablename__"):
            return None
        model = self._catalog.model(cls.info)
        if model is None:
            return table_handle(unknown_table(cls)) if name == "__table__" else unknown_table(cls) if cls.deps else None
        return (
            handle(TABLE, {MENTIONED: model.table, "name": model.bare_table})
            if name == "__table__"
            else model.bare_table
        )


def _described(relation: Relation, target: ClassInfo) -> Handle:
    """A relationship as its mapper lists it."""
    mapper = mapper_of(Class(target))
    fields = {"key": Const(relation.name), "uselist": Const(relation.many), "viewonly": Const(relation.read_only)}
    return handle(RELATIONSHIPS, {**fields, "mapper": mapper, "entity": mapper}, typed=True)


def relationship_named(listed: Handle, name: Value) -> Value | None:
    return next((each for each in _listed(listed) if each.get("key") == name), None)


def view_of_relationships(listed: Handle, method: str) -> Value | None:
    """`keys()`, `values()` or `items()` of a mapper's relationships."""
    pairs = [(each.need("key"), each) for each in _listed(listed)]
    if method == "items":
        return sequence(map(sequence, pairs))
    return sequence(pair[method == "values"] for pair in pairs) if method in ("keys", "values") else None


def _listed(listed: Handle) -> list[Handle]:
    return [each for each in flattened([listed.get(ITEMS) or NONE]) if type(each) is Handle]


def _metadata_of(holder: Value | None) -> Handle:
    schema = default_schema(holder)
    return handle(METADATA, {"schema": schema} if schema else None)


def _of_declaration(receiver: Handle, name: str) -> Value | None:
    kind = receiver.kind
    if kind in (BASE, REGISTRY, EXTENSION) and name == "metadata":
        return _metadata_of(receiver)
    if (kind, name) == (METADATA, "tables"):
        return build(TABLES, receiver.fields)
    if (kind, name) == (BASE, "classes"):
        return Handle(_AUTOMAPPED)
    if kind == _AUTOMAPPED:
        return build(EXPRESSION, [(MENTIONED, Const(name)), UNSCANNED_MODEL])
    if kind in (BASE, REGISTRY) and name in ("_class_registry", "_decl_class_registry"):
        return Handle(CLASSES)
    if (kind, name) == (BASE, "registry"):
        return build(REGISTRY, receiver.fields)
    if kind != EXTENSION or name in EXTENSION_METHODS:
        return None
    if WRAPPER in receiver.fields and name in ("s", "query", "add", "delete", "flush", "commit"):
        return SESSION if name == "s" else None
    if name == "Model":
        return build(BASE, [*receiver.fields, ("flask", TRUE)])
    # Applications add further sessions to the extension. Its other attributes are SQLAlchemy's own names.
    if "session" in name.lower() or name == "engine":
        return SESSION
    return many(SESSION) if name == "engines" else External(f"sqlalchemy.{name}")


def _hybrid(cls: ClassInfo, name: str) -> Function | None:
    """The getter of a hybrid property."""
    if type(cls.member(name)) is not Func:
        return None
    getters = (method for owner in cls.mro for method in owner.methods if method.name == name)
    getter = next(getters, None)
    return getter if getter and "hybrid_property" in decorator_words(getter.node) else None


def _hybrid_method(cls: ClassInfo, name: str) -> Function | None:
    """The function that builds a hybrid method's SQL: its `expression`, or else the method itself."""
    member = cls.member(name)
    if type(member) is not Func or not member.function.node.decorators:
        return None
    decorated = [(each, decorator_words(each.node)) for owner in cls.mro for each in owner.methods]
    own = next((each for each, words in decorated if each.name == name and "hybrid_method" in words), None)
    return own and next((each for each, words in decorated if {name, "expression"} <= words), own)
