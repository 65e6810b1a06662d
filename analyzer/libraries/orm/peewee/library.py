"""The hooks through which the interpreter asks about peewee."""

import re
from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Const,
    Func,
    Handle,
    Member,
    Unknown,
    Value,
    arguments,
    handle,
    literal,
    many,
    options,
    sequence,
)
from analyzer.evaluate.library import SLICE, Frame, Library, World
from analyzer.flows.ends import CASCADE
from analyzer.libraries.orm.active.library import ActiveLibrary
from analyzer.libraries.orm.active.queries import RULE, ActiveQuery, Parts
from analyzer.libraries.orm.active.scripts import Scripts
from analyzer.libraries.orm.core.admin import AdminViews
from analyzer.libraries.orm.core.emit import LAZY_LOAD
from analyzer.libraries.orm.core.guesses import passes_guess
from analyzer.libraries.orm.core.library import DRIVER_CONNECTION, if_imported
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import is_false, is_true, last_name, qualified
from analyzer.libraries.orm.peewee.migrations import MIGRATOR, PAST_MODELS, Migrations, is_script
from analyzer.libraries.orm.peewee.models import BASE, COMPOSITE_KEY, DEFERRED_THROUGH, NOT_LOADED, Catalog, Relations
from analyzer.libraries.orm.peewee.queries import OF_MODELS, RUNS, PeeweeQueries, after_first, synchronous
from analyzer.libraries.orm.peewee.shortcuts import serialised
from analyzer.syntax import nodes
from analyzer.syntax.reading import decorator_words

_DATABASE_TYPE = re.compile(r"\w*Database|\w*Proxy|FlaskDB|Manager|connect")
_OF_ROWS = frozenset({"save", "delete_instance", "fetch"})
_METHODS = OF_MODELS | _OF_ROWS | {"alias", "bind", "raw", "create_table", "drop_table"}
_EXPRESSIONS = frozenset(
    {"Case", "Cast", "Value", "Tuple", "Expression", "NodeList", "EnclosedNodeList", "Window", "ValuesList"}
    | {"Select", "Load", "Match", "Desc", "Asc"}
)
_RUNNERS = {"prefetch": "prefetch", "aio_prefetch": "prefetch", "execute": "execute", "get_object_or_404": "get"}
"""Functions that run the query they are given, each with the method of a query that does the same."""
_SET_OPERATORS = frozenset({"|", "+", "&", "-"})
_OF_MANAGERS = {"update": "save", "delete": "delete_instance"}
"""The methods of peewee-async's `Manager` that take an instance."""


class Peewee(ActiveLibrary):
    methods = frozenset(prefix + name for name in _METHODS for prefix in ("", "a", "aio_"))
    row_methods = frozenset({"save", "delete_instance"})
    relation_methods = frozenset({"where", "order_by", "select", "join", "add", "remove", "clear", "exists"})
    database = Handle("peewee.database")
    has_lookups = False
    catalog: Catalog
    relations: Relations

    def __init__(self, world: World) -> None:
        catalog = Catalog(world, "peewee", Scripts(world, is_script))
        super().__init__(Relations(catalog), frozenset({"add", "remove", "clear"}))
        self._queries = PeeweeQueries(self.queries)
        self._migrations = Migrations(catalog)

    def add_ons(self) -> list[Library]:
        views = AdminViews(self.world, self.catalog, "flask_admin.contrib.peewee")
        return if_imported(self.world, (views, {"flask_admin"}))

    def _call_function(self, frame: Frame, dotted: str, given: Arguments) -> Value | None:
        name = last_name(dotted)
        if ".fn." in dotted or name in _EXPRESSIONS:
            return self._expression(frame, given.values())
        if name.endswith("Field") or name == "DeferredForeignKey":
            frame.needs_text(given)
            return self.catalog.declare_field(name, given)
        if _DATABASE_TYPE.fullmatch(name):
            return self.database
        if name.endswith("Migrator") or dotted.endswith("Migrator.from_database"):
            return MIGRATOR
        if name in _RUNNERS:
            return self._queries.run_given(frame, _RUNNERS[name], given)
        return self._call_other(frame, name, given)

    def _call_other(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        first = given.get(0) or RUN_TIME
        match name:
            case "CompositeKey":
                return handle(COMPOSITE_KEY, {"fields": sequence(given.positional)})
            case "DeferredThroughModel":
                return DEFERRED_THROUGH
            case "Table":
                frame.needs_text(table := qualified(given.get(0, "name") or RUN_TIME, given.get(3, "schema")))
                return self.catalog.as_value(
                    self.catalog.unknown() if table.deps else self.catalog.of_table(table), table.deps
                )
            case "DQ":
                return self.queries.expression(Parts([], [key for key, _ in given.keywords]))
            case "SQL":
                self._subquery(frame, given.get(0, "sql"))
                return self._expression(frame, ())
            case "object_list":
                return self._queries.run_given(frame, "count", after_first(given))
            case "PaginatedQuery":
                return frame.call(frame.attribute(first, "select"), NO_ARGUMENTS) if type(first) is Class else first
            case "insert_where":
                return frame.call(frame.attribute(first, "insert"), after_first(given))
            case "chunked":
                return many(many(frame.element(first)))
            case "dict_to_model":
                return frame.call(first, NO_ARGUMENTS)
            case "update_model_from_dict" | "ServerSide" | "ServerSideQuery":
                return first
            case "model_to_dict":
                self._serialise(frame, given.get(0, "model") or RUN_TIME, given)
                return RUN_TIME
        return None

    def _serialise(self, frame: Frame, row: Value, given: Arguments) -> None:
        frame.needs_type(row)
        for model in filter(None, map(self.catalog.of_row, options(row))):
            for relation in serialised(self.relations, model, given):
                self.orm.touch(frame, relation.models, "SELECT", "relation", may=LAZY_LOAD)

    def _expression(self, frame: Frame, values: Sequence[Value]) -> Handle:
        return self.queries.expression(self.queries.parts(frame, values))

    def _call_model(self, frame: Frame, receiver: Value, model: Model, name: str, given: Arguments) -> Value | None:
        name = synchronous(name, _METHODS)
        if name in OF_MODELS:
            return self._queries.start(frame, ActiveQuery(model, receiver.deps), name, given)
        if name in ("alias", "bind"):
            return self.catalog.as_value(model, receiver.deps)
        if name == "raw":
            self.catalog.scripts.run_sql(frame, given.find(0, "sql") or RUN_TIME, "peewee.execute")
            return self.queries.as_handle(ActiveQuery(model, receiver.deps, empty=True))
        if name == "save":
            self._save(frame, receiver, model, given.get(0, "force_insert"))
        elif name == "delete_instance":
            self._delete(frame, receiver, model, given)
        elif name == "fetch":
            field = given.get(0, "field")
            key = literal(field.get("name")) if type(field) is Handle else None
            return frame.attribute(receiver, key) if key else None
        else:
            return self._migrations.call(frame, name, arguments([receiver]))
        return RUN_TIME

    def _delete(self, frame: Frame, row: Value, model: Model, given: Arguments) -> None:
        self.orm.touch(frame, [model], "DELETE", "instance", row.deps)
        recursive = given.get(0, "recursive")
        if recursive is not None and not is_false(recursive):
            may = "" if type(recursive) is Const else CASCADE
            for other, operation in self.relations.dependents(model, is_true(given.get(1, "delete_nullable"))):
                self.orm.touch(frame, [other], operation, "instance", may=may)

    def _call_handle(self, frame: Frame, receiver: Handle, name: str, given: Arguments) -> Value | None:
        if query := self.queries.of(receiver):
            return self._queries.call(frame, query, name, given)
        if receiver == MIGRATOR:
            return self._migrations.call(frame, name, given)
        if receiver == self.database:
            return self._call_database(frame, name, given)
        if not self.queries.is_expression(receiver):
            return None
        if name == "get_through_model":
            return self._of_handle(frame, receiver, "through_model")
        parts = self.queries.parts(frame, [receiver, *given.values()])
        if name in RUNS:
            self.orm.touch(frame, dict.fromkeys(parts.models), "SELECT", RULE)
            return RUN_TIME
        return self.queries.expression(parts)

    def _call_database(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        name = synchronous(name, RUNS | {"execute_sql", "create_tables", "drop_tables"})
        first = given.get(0) or NONE
        if name in ("cursor", "connection"):
            return DRIVER_CONNECTION
        if name == "run":
            return frame.call(first, after_first(given))
        if name in RUNS:
            return self._queries.run_given(frame, name, given)
        if name in OF_MODELS:
            return frame.call(Member(first, _OF_MANAGERS.get(name, name), deps=first.deps), after_first(given))
        if name == "get_related" and (related := literal(given.get(1, "related_name"))):
            return frame.attribute(first, related)
        return (
            self._migrations.call(frame, name, given)
            if name in ("execute_sql", "create_tables", "drop_tables")
            else None
        )

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if not self.catalog.classes:
            return None
        if found := super().guess_call(frame, receiver, method, arguments):
            return found
        first = arguments.get(0) or NONE
        if method in RUNS and self.queries.of(first):
            return self._queries.run_given(frame, method, arguments)
        if method == "delete_instance":
            return self._call_model(frame, receiver, self.catalog.unknown(), method, arguments)
        if method == "join" and (model := self.catalog.of_value(first)):
            # Whatever the query is on, it reads this table too.
            self.orm.touch(frame, [model], "SELECT", RULE, first.deps)
        return None

    def _of_model(self, frame: Frame, receiver: Value, model: Model, name: str) -> Value | None:
        if (
            (model.cls is None and name != "c")
            or name == "id"
            or self.catalog.declaring(model, name)
            or (model.cls and model.cls.member(name) is None and self.relations.get(model, name))
        ):
            return self.queries.expression(Parts([], []), owner=Const(model.key), name=Const(name))
        if model.cls is None:
            return self._expression(frame, ())
        hybrid = _hybrid(model, name)
        if hybrid is None:
            return None
        on_class = Func(hybrid, receiver=receiver, deps=receiver.deps)
        return on_class if len(hybrid.node.parameters) > 1 else frame.call(on_class, NO_ARGUMENTS)

    def _follow(self, frame: Frame, row: Value, relation: Relation) -> Value:
        if relation.many:
            query = self.queries.along(relation)
            return self.queries.build(frame, query, query)
        if NOT_LOADED in relation.owner.fields[relation.name].traits:
            return RUN_TIME
        return self._related_row(frame, row, relation)

    def _of_handle(self, frame: Frame, receiver: Handle, name: str) -> Value | None:
        if receiver == self.database:
            return BASE if name == "Model" else receiver if name in ("database", "obj") else None
        if receiver == MIGRATOR:
            return PAST_MODELS if name == "orm" else self.database if name == "database" else None
        if receiver == PAST_MODELS:
            return self.item(frame, receiver, Const(name.lower()))
        if receiver.kind == self.queries.kind:
            return self._expression(frame, ()) if name == "c" else None
        if not self.queries.is_expression(receiver):
            return None
        field = literal(receiver.get("name"))
        relation = self.relations.get(self.catalog.by_key(receiver.get("owner")), field) if field else None
        if relation and (model := {"through_model": relation.through, "rel_model": relation.target}.get(name)):
            return self.catalog.as_value(model)
        return Const(field) if field and name == "name" else None

    @passes_guess
    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        model = self.catalog.of_row(receiver)
        if model and (relation := self.relations.get(model, name)) and relation.through:
            self.orm.unlink(frame, relation, "relation")
            self.orm.link(frame, relation, "relation")
        return super().set_attribute(frame, receiver, name, value)

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        if receiver == PAST_MODELS:
            return self.catalog.as_value(self.catalog.of_table(key) if literal(key) else self.catalog.unknown())
        if type(receiver) is Class and type(key) is Class:
            return None
        if query := self.queries.of(receiver):
            # A query keeps its rows, so only a function's first use of it is a flow.
            self.orm.touch(frame, query.tables, "SELECT", RULE, query.deps, stage="builds")
        row = self.queries.row(query) if query else self.element(frame, receiver)
        if row is None:
            return receiver if self.queries.is_expression(receiver) else None
        return many(row) if type(key) is Unknown and key.reason == SLICE else row

    @passes_guess
    def element(self, frame: Frame, collection: Value) -> Value | None:
        model = self.catalog.of_value(collection)
        query = ActiveQuery(model, collection.deps) if model else self.queries.of(collection)
        return self.queries.run(frame, query) if query else None

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        query = self.queries.of(operands[0])
        if query and operator in _SET_OPERATORS:
            return self._queries.call(frame, query, "union", arguments(operands[1:]))
        is_ours = any(self.queries.is_expression(each) or self.queries.of(each) for each in operands)
        return self._expression(frame, operands) if is_ours else None

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        if not self.catalog.is_ours(name):
            return None
        if name.endswith("Migrator"):
            return MIGRATOR
        return self.database if _DATABASE_TYPE.fullmatch(last_name(name)) else None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        if parameter.name in ("migrator", "database", "db") and self.catalog.scripts.holds(function.module):
            return MIGRATOR if parameter.name == "migrator" else self.database
        return super().parameter(frame, function, parameter, deps)

    def finish(self) -> None:
        self._migrations.finish()
        super().finish()


def _hybrid(model: Model, name: str) -> Function | None:
    """The function that builds a hybrid attribute's SQL: its `expression`, or else the attribute itself."""
    found = [each for owner in (model.cls.mro if model.cls else ()) for each in owner.methods if each.name == name]
    if not found or not any(word.startswith("hybrid_") for word in decorator_words(found[0].node)):
        return None
    return next((each for each in found if "expression" in decorator_words(each.node)), found[0])
