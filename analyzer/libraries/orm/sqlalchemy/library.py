"""Hands each of the interpreter's hooks to the part that knows about it."""

import re
from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Param,
    Unknown,
    Value,
    arguments,
    derived,
    literal,
    many,
    sequence,
    union,
)
from analyzer.evaluate.idioms import Idioms
from analyzer.evaluate.library import SLICE, Frame, Library, World
from analyzer.libraries.orm.core.admin import AdminViews
from analyzer.libraries.orm.core.emit import NAMED_AFTER
from analyzer.libraries.orm.core.guesses import marked, passes_guess
from analyzer.libraries.orm.core.leads import doubt_tables
from analyzer.libraries.orm.core.library import OrmLibrary, if_imported
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import flattened
from analyzer.libraries.orm.core.untyped_rows import is_untyped
from analyzer.libraries.orm.sqlalchemy import forms, handles, repositories, results
from analyzer.libraries.orm.sqlalchemy.attributes import Attributes, relationship_named, view_of_relationships
from analyzer.libraries.orm.sqlalchemy.binders import Binders
from analyzer.libraries.orm.sqlalchemy.classes import PACKAGES, is_root, is_sqlmodel, snake_case
from analyzer.libraries.orm.sqlalchemy.column_dialect import SQLAlchemyDialect
from analyzer.libraries.orm.sqlalchemy.constructs import SESSION_TYPES, Constructs
from analyzer.libraries.orm.sqlalchemy.continuum import Continuum
from analyzer.libraries.orm.sqlalchemy.crud import Crud
from analyzer.libraries.orm.sqlalchemy.declarations import table_handle
from analyzer.libraries.orm.sqlalchemy.eager import EagerLoads
from analyzer.libraries.orm.sqlalchemy.events import Listeners
from analyzer.libraries.orm.sqlalchemy.expressions import Expressions, is_ours
from analyzer.libraries.orm.sqlalchemy.handles import ROW, SESSION, STORED, build
from analyzer.libraries.orm.sqlalchemy.helpers import Helpers
from analyzer.libraries.orm.sqlalchemy.metadata import Metadata, key_method
from analyzer.libraries.orm.sqlalchemy.migrations import Migrations, is_revision
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.naming import inflected
from analyzer.libraries.orm.sqlalchemy.relations import Relations
from analyzer.libraries.orm.sqlalchemy.sessions import METHODS, Sessions, name_of
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.orm.sqlalchemy.subclasses import AddedMethods, is_query_subclass
from analyzer.libraries.orm.sqlalchemy.unit_of_work import ADDS, REMOVES, UnitOfWork, members_of
from analyzer.libraries.orm.sqlalchemy.variables import MappedVariables
from analyzer.syntax import nodes

_PREFIXES = tuple(f"{package}." for package in (*PACKAGES, "databases"))
_REFINERS = frozenset(
    {"filter", "where", "join", "outerjoin", "order_by", "group_by", "having", "options", "with_entities"}
    | {"select_from", "add_columns", "add_entity"}
)
_OF_MODEL_QUERIES = frozenset({"filter_by", "filter", "order_by", "all", "first", "get_or_404", "paginate"})
_OF_RELATIONSHIPS = _OF_MODEL_QUERIES | {"append", "extend", "remove"}
_SNAKE_CASE = frozenset(
    {"inflection.underscore", "humps.decamelize", "humps.depascalize", "stringcase.snakecase"}
    | {"pydantic.alias_generators.to_snake", "flask_sqlalchemy.model.camel_to_snake_case"}
)
_PLURAL = frozenset({"inflection.pluralize", "inflection.tableize"})
_REFERENCING = frozenset(f"sqlalchemy_utils{module}.get_referencing_foreign_keys" for module in ("", ".functions"))
_COMPANIONS = _SNAKE_CASE | _PLURAL | _REFERENCING | {"pandas.read_sql", "pandas.read_sql_query"}
_WRAPPED = frozenset({"relationship", "backref", "mapped_column", "association_proxy"})
"""Other packages offer their own versions of these under the same names."""
_OF_THE_EXTENSION = frozenset(
    {"Model", "Column", "Table", "ForeignKey", "relationship", "backref", "session", "engine", "select", "text", "func"}
    | {"get_or_404", "first_or_404", "one_or_404", "paginate", "insert", "update", "delete", "and_", "or_"}
)
_WRAPPERS = ("sqlalchemy_wrapper", "sqla_wrapper")
_OF_WRAPPED_SESSION = frozenset({"all", "first", "create", "first_or_create", "create_or_first"})
"""The methods that SQLA-wrapper adds to its session. Each takes a model."""
_PAGINATOR = re.compile(r"paginat|_page$", re.IGNORECASE)
_NAMES_SESSION = re.compile(r"(?:session|db)$", re.IGNORECASE)
_NAMES_METADATA = re.compile(r"(?:\w*_)?meta(?:_?data)?(?:_obj)?", re.IGNORECASE)
_RUNNABLE = (handles.STATEMENT, handles.QUERY)
_CHANGES = frozenset({"insert", "update", "delete"})


class SQLAlchemy(OrmLibrary):
    idioms = Idioms(
        bindings={"declared_attr": "classproperty", "directive": "classproperty"},
        accessors=frozenset({"expression", "comparator"}),
    )

    def __init__(self, world: World) -> None:
        self._catalog = catalog = Catalog(world)
        self._relations = relations = Relations(catalog)
        super().__init__(Orm(relations))
        migrations = Migrations(world)
        self._expressions = expressions = Expressions(catalog, relations)
        self._statements = statements = Statements(self.orm, catalog, expressions, migrations, EagerLoads(relations))
        self._metadata = metadata = Metadata(catalog)
        self._work = work = UnitOfWork(self.orm, catalog, relations, statements)
        self._variables = MappedVariables(self.orm, work)
        self._sessions = sessions = Sessions(catalog, statements, work, migrations, self._variables)
        self._constructs = Constructs(catalog, expressions, statements, sessions, work, migrations)
        self._attributes = Attributes(catalog, relations, expressions, statements, work, metadata)
        self._crud = Crud(statements, work)
        self._helpers = Helpers(catalog, statements, work, self._crud)
        self._listeners = Listeners(catalog)
        self._added = AddedMethods(world)

    def modules_ran(self) -> None:
        self._relations.forget()
        if self._catalog.classes:
            self._added.collect()
        self._variables.watch()

    def add_ons(self) -> list[Library]:
        return if_imported(
            self.world,
            (AdminViews(self.world, self._catalog, "flask_admin.contrib.sqla"), {"flask_admin", "sqladmin"}),
            (Continuum(self._catalog), {"sqlalchemy_continuum"}),
            (repositories.Repositories(self._catalog, self._crud, self._work), repositories.PACKAGES),
            (Binders(self.world, self._work), {"marshmallow_sqlalchemy", "flask_marshmallow"}),
            (forms.Forms(self._relations, self._work), forms.PACKAGES),
        )

    def finish(self) -> None:
        """A query of a model returns rows of its subclasses too, which load their own columns when those are read."""
        super().finish()
        for child in self._catalog.scanned():
            parent = next((each for each in child.with_parents[1:] if each in self.orm.queried), None)
            if parent and not child.stored_in and child.cls.module.tree is self.world.tree:
                reason = f"a query of {parent.name} may return a {child.name}, whose own columns are in this table"
                doubt_tables(self.world.frame(child.cls.module, child.cls.node.line), [child], reason, "read")

    def column_dialect(self) -> SQLAlchemyDialect:
        return SQLAlchemyDialect(self.orm)

    def knows(self, package: str) -> bool:
        return package in (*PACKAGES, "alembic", "databases", "alchemical")

    @passes_guess
    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Member:
            return self._call_method(frame, callee.receiver, callee.name, arguments)
        if type(callee) is External:
            if callee.name in _COMPANIONS:
                return self._call_companion(frame, callee.name, arguments)
            if callee.name.startswith(_PREFIXES):
                if callee.name.endswith(".listen"):
                    self._listeners.listen(arguments)
                return self._constructs.call(frame, callee.name, arguments)
            owner, _, name = callee.name.rpartition(".")
            if name in ("Alchemical", "SQLAlchemy"):
                made = self._constructs.call(frame, "flask_sqlalchemy.SQLAlchemy", arguments)
                wraps = owner.partition(".")[0] in _WRAPPERS
                return build(made.kind, [*made.fields, handles.WRAPPER]) if wraps and type(made) is Handle else made
            if name in _WRAPPED and frame.function is None and self._catalog.is_used:
                return self._constructs.call(frame, f"sqlalchemy.{name}", arguments)
            if owner == "alembic.op":
                return self._constructs.operation(frame, name, arguments)
            if self._catalog.classes and (found := self._helpers.function(frame, callee.name, arguments)):
                return found
            return self._paginate(frame, arguments) if _PAGINATOR.search(name) else None
        if type(callee) is Class and (model := self._catalog.model(callee.info)):
            self._work.construct(frame, model, arguments)
        if type(callee) is Handle and callee.kind in (handles.EXPRESSION, handles.COLUMN):
            return self._expressions.combine([callee, *arguments.values()])
        if type(callee) is Handle and callee.kind == handles.OVERRIDE:
            frame.call(callee.need("inherited"), arguments)
            return frame.call(callee.need("own"), arguments)
        if (base := handles.of_kind(callee, handles.BASE)) and type(custom := arguments.get(0)) is Class:
            # `as_declarative()(Base)`. Written as a decorator, it makes the class itself the base.
            return custom if is_root(custom.info) else build(handles.BASE, [*base.fields, ("cls", custom)])
        if handles.of_kind(callee, handles.BAKERY):
            return frame.call(arguments.get(0, "initial_fn") or STORED, Arguments((SESSION,)))
        # Calling a session's factory, or a baked query with a session.
        return callee if callee == SESSION or handles.of_kind(callee, handles.QUERY) else None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if method in METHODS and (found := self._sessions.guess(frame, receiver, method, arguments)):
            return found
        if self._catalog.classes and (found := self._guess_extension(frame, receiver, method, arguments)):
            return found
        if type(receiver) is Member and method in _OF_RELATIONSHIPS and (related := self._related(frame, receiver)):
            return frame.call(frame.attribute(related, method), arguments)
        if method not in _REFINERS and method not in _OF_MODEL_QUERIES:
            return None
        mentioned = self._expressions.parts(arguments.values())
        is_query = method in _OF_MODEL_QUERIES and name_of(receiver) == "query" and type(receiver) is not Param
        is_query = is_query and (method == "filter_by" or self._catalog.is_used)
        if not is_query and not (method in _REFINERS and mentioned):
            return None
        return self._statements.call(frame, self._statements.unknown_query(receiver, mentioned), method, arguments)

    def _guess_extension(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
        """A method that the application or another package adds to sessions and queries."""
        if type(receiver) is Instance and receiver.deps and is_query_subclass(receiver.cls):
            # The callers have the query that `self` is.
            frame.needs_type(Param("self", source=receiver.deps, deps=receiver.deps))
        added = self._call_added(frame, method, given) if _NAMES_SESSION.search(name_of(receiver)) else None
        return added or self._helpers.refined(frame, method, given)

    def _call_added(self, frame: Frame, method: str, given: Arguments) -> Value | None:
        """A method that the application's own session class adds."""
        added = None if method in METHODS else self._added.of_session(method, SESSION)
        if isinstance(added, str):
            return self._sessions.call(frame, added, given)
        return added and frame.call(added, given)

    def _related(self, frame: Frame, member: Member) -> Value | None:
        """The value of `user.roles`, if an untyped `user` is named after a model that has that relationship."""
        model = self._catalog.named_after(member.receiver)
        relation = self._relations.get(model, member.name) if model else None
        if model is None or relation is None or not relation.many:
            return None
        frame.needs_type(member.receiver)
        return frame.attribute(marked(Instance(model.cls), NAMED_AFTER), member.name)

    @passes_guess
    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Handle:
            return self._attributes.of_handle(frame, receiver, name) if is_ours(receiver) else None
        if type(receiver) is Instance and self._catalog.is_registered(receiver.cls):
            return self._attributes.of_instance(frame, receiver, name)
        if type(receiver) is Class and self._catalog.is_registered(receiver.info):
            return self._attributes.of_class(frame, receiver, name)
        if type(receiver) is External and name == "metadata" and self._catalog.has_base(receiver):
            return Handle(handles.METADATA)
        if type(receiver) is External and receiver.name.endswith(".db") and name in _OF_THE_EXTENSION:
            # A shared package may hold Flask-SQLAlchemy's extension for several applications.
            return frame.attribute(Handle(handles.EXTENSION), name) if self._catalog.usage.has_db_columns else None
        return self._variables.read(frame, receiver, name) if type(receiver) in (Member, Param, Unknown) else None

    @passes_guess
    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        if type(receiver) is Instance and self._catalog.is_registered(receiver.cls):
            return receiver if self._work.write(frame, receiver, name, value) else None
        if handles.of_kind(receiver, handles.BASE):
            self._attributes.add_to_base(name, value)
        elif is_untyped(receiver):
            self._variables.write(frame, receiver, name, value)
        return receiver if is_ours(receiver) else None

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        if type(receiver) is Member and receiver.name == "tables" and literal(key) and self._catalog.is_used:
            holder = name_of(receiver.receiver)
            return table_handle(key) if not holder or _NAMES_METADATA.fullmatch(holder) else None
        if type(receiver) is not Handle or not is_ours(receiver):
            return None
        if receiver.kind == handles.TABLES:
            return table_handle(key)
        if receiver.kind == handles.RELATIONSHIPS:
            return relationship_named(receiver, key)
        if receiver.kind == handles.CLASSES:
            return self._attributes.registered_as(key)
        if receiver.kind in (handles.EXPRESSION, handles.COLUMN):
            return receiver
        row = self.element(frame, receiver)
        return many(row) if row and type(key) is Unknown and key.reason == SLICE else row

    def set_item(self, frame: Frame, receiver: Value, key: Value, value: Value | None) -> Value | None:
        if type(receiver) is Handle and receiver.kind == handles.MUTABLE:
            self._work.change_in_place(frame, receiver)
            return receiver
        if type(receiver) is not Handle or receiver.kind != handles.COLLECTION:
            return None
        self._work.change_collection(frame, receiver, "append" if value else "remove", arguments([value or NONE]))
        return receiver

    @passes_guess
    def element(self, frame: Frame, collection: Value) -> Value | None:
        if type(collection) is not Handle:
            return None
        if collection.kind == handles.QUERY:
            return results.unwrapped(self._statements.run(frame, collection))
        if collection.kind == handles.TABLES:
            return frame.element(self._metadata.view(collection, "keys"))
        if collection.kind in (handles.RESULT, handles.COLLECTION):
            return collection.need(ROW)
        return collection if collection.kind == handles.EXPRESSION else None

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        ours = [each for each in operands if type(each) is Handle and is_ours(each)]
        if not ours or operator in ("is", "is not", "in", "not in", "not"):
            return None
        first = ours[0]
        if first.kind == handles.COLLECTION:
            return sequence([frame.element(each) for each in operands], exact=False)
        if first.kind == handles.RELATION and NONE in operands:
            return self._expressions.compare_with_none(first)
        if first.kind in _RUNNABLE and type(operands[-1]) is Func:
            return frame.call(operands[-1], arguments([first]))
        return self._expressions.combine(operands)

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        if not name.startswith(_PREFIXES):
            return None
        short = name.rpartition(".")[2]
        if short in SESSION_TYPES:
            return SESSION
        if short == "SQLAlchemy":
            return Handle(handles.EXTENSION)
        if short == "Table" and deps:
            return table_handle(Param("table", deps=deps))
        row = next(iter(parameters), None)
        return results.result_of(row) if short == "ScalarResult" and row else None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        return self._listeners.argument(function, parameter)

    def _paginate(self, frame: Frame, given: Arguments) -> Value | None:
        """Another package's paginator runs the statement that it is given."""
        found = [each for each in flattened(given.values()) if type(each) is Handle and each.kind in _RUNNABLE]
        rows = [results.unwrapped(self._statements.run(frame, each)) for each in found]
        return results.result_of(union(rows)) if rows else None

    def _call_companion(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        subject = given.get(0, "sql") or NONE
        if name in _REFERENCING:
            frame.needs_type(subject)
            return self._metadata.keys_towards(self._catalog.tables_of(subject))
        if name in _SNAKE_CASE:
            return Const(snake_case(text)) if (text := literal(subject)) else derived(subject)
        if name in _PLURAL:
            return inflected(subject, in_snake_case=name.endswith("tableize"))
        return self._sessions.call(frame, "fetch_all", arguments([subject])) if is_ours(subject) else None

    def _call_method(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
        if type(receiver) is Handle:
            return self._call_handle(frame, receiver, method, given) if is_ours(receiver) else None
        if column := self._expressions.inherited_column(receiver):
            return self._expressions.combine([column, *given.values()])
        if method in ("model_validate", "from_orm", "parse_obj") and type(receiver) is Class:
            return (
                frame.call(receiver, NO_ARGUMENTS)
                if is_sqlmodel(receiver.info) and self._catalog.model(receiver.info)
                else None
            )
        if (method == "select" or method in _CHANGES) and type(receiver) is Class and not given.values():
            # A base from another package may offer `Book.select()` for `select(Book)`.
            is_model = self._catalog.model(receiver.info)
            return self._constructs.call(frame, f"sqlalchemy.{method}", arguments([receiver])) if is_model else None
        if method == "_get_current_object" and self._catalog.model_of(receiver):
            return receiver
        if method == "sqlmodel_update" and type(receiver) is Instance:
            return self.set_attribute(frame, receiver, "*", STORED)
        if method == "__setattr__" and type(receiver) is Instance and len(given.positional) == 2:
            return self.set_attribute(frame, receiver, literal(given.positional[0]) or "*", given.positional[1])
        if type(receiver) is Class or type(receiver) is Instance:
            return self._helpers.inherited(frame, receiver, method, given)
        return None

    def _call_handle(self, frame: Frame, receiver: Handle, method: str, given: Arguments) -> Value | None:
        kind = receiver.kind
        if kind == SESSION.kind and (found := self._call_added(frame, method, given)):
            return found
        if kind == SESSION.kind and method in _OF_WRAPPED_SESSION and self._catalog.is_selectable(given.get(0) or NONE):
            usual = "find_or_create" if "_or_" in method else method
            return self._crud.call(frame, given.get(0) or NONE, usual, NO_ARGUMENTS)
        if kind == handles.QUERY and (added := self._added.of_query(method, receiver)):
            return frame.call(added, given)
        if kind == SESSION.kind or (kind == handles.EXTENSION and method != "Table"):
            return self._sessions.call(frame, method, given)
        if kind == handles.MUTABLE:
            if method in ADDS | REMOVES | {"setdefault", "popitem"}:
                self._work.change_in_place(frame, receiver)
            return STORED
        if kind == handles.COLLECTION:
            if method in _CHANGES | {"select"} and (found := self._work.statement_on(frame, receiver, method)):
                return found
            if method in ADDS or method in REMOVES:
                return self._work.change_collection(frame, receiver, method, given)
            return members_of(receiver, method)
        if kind == handles.QUERY and method in ("append", "add", "extend", "remove"):
            return self._work.change_collection(frame, receiver, method, given)
        if kind in (handles.QUERY, handles.STATEMENT):
            return self._statements.call(frame, receiver, method, given)
        if kind == handles.BATCH:
            return self._constructs.operation(frame, method, given, receiver)
        if kind == handles.RESULT:
            return results.fetch(receiver, method, given)
        if kind == handles.FOREIGN_KEY:
            return key_method(receiver, method, given)
        if kind == handles.RELATION:
            return self._expressions.compare_relation(receiver, method, given)
        if kind == handles.OPTION:
            return self._expressions.option(frame, receiver.fields, method, given)
        if kind in (handles.TABLE, handles.EXPRESSION):
            return self._call_table(frame, receiver, method, given)
        return self._call_declaration(frame, receiver, method, given)

    def _call_table(self, frame: Frame, table: Handle, method: str, given: Arguments) -> Value:
        if method in _CHANGES:
            return self._statements.change(frame, method.upper(), table, given)
        if method in ("select", "count"):
            selected = self._statements.select(frame, handles.STATEMENT, arguments([table]))
            return self._statements.call(frame, selected, "where", given)
        if method == "drop" and table.kind == handles.TABLE and is_revision(frame.module):
            return self._constructs.operation(frame, "drop_table", arguments([table.need(handles.MENTIONED)])) or NONE
        if method in ("alias", "to_metadata", "tometadata"):
            return table
        return self._expressions.combine([table, *given.values()])

    def _call_declaration(self, frame: Frame, receiver: Handle, method: str, given: Arguments) -> Value | None:
        if method == "Table":
            metadata = [] if any(handles.of_kind(each, handles.METADATA) for each in given.positional) else [receiver]
            rest = [*given.positional[:1], *metadata, *given.positional[1:]]
            return self._constructs.call(frame, "sqlalchemy.Table", arguments(rest, dict(given.keywords)))
        if method == "map_imperatively":
            return self._constructs.call(frame, "sqlalchemy.mapper", given)
        if method == "generate_base":
            return build(handles.BASE, receiver.fields)
        if receiver.kind == handles.RELATIONSHIPS and method != "get":
            return view_of_relationships(receiver, method)
        if receiver.kind == handles.TABLES and method in ("keys", "values", "items"):
            return self._metadata.view(receiver, method)
        if (receiver.kind, method) == (handles.CLASSES, "values"):
            return self._attributes.registered(frame)
        return self.item(frame, receiver, given.get(0) or STORED) if method == "get" else None
