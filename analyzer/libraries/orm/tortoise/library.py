"""The hooks through which the interpreter asks about Tortoise."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    TRUE,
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
    many,
    mapping,
    possibilities,
    union,
)
from analyzer.evaluate.library import SLICE, Frame, World
from analyzer.libraries.orm.active.library import ActiveLibrary
from analyzer.libraries.orm.active.queries import ActiveQuery
from analyzer.libraries.orm.active.scripts import Scripts
from analyzer.libraries.orm.core.emit import LAZY_LOAD
from analyzer.libraries.orm.core.guesses import guess_of, guessing, passes_guess
from analyzer.libraries.orm.core.library import DRIVER_CONNECTION
from analyzer.libraries.orm.core.model import Model, Relation
from analyzer.libraries.orm.core.reading import first_string, last_name, strings
from analyzer.libraries.orm.tortoise import querysets
from analyzer.libraries.orm.tortoise.migrations import CONNECTION, PARAMETERS, Migrations, declare_operation, is_script
from analyzer.libraries.orm.tortoise.models import Catalog, Relations
from analyzer.libraries.orm.tortoise.schemas import LOADERS, SCHEMA, Schemas
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk, words_in

_MANAGER = Handle("tortoise.manager")
_APPS = Handle("tortoise.apps")
_OF_ROWS = frozenset({"save", "delete", "fetch_related", "refresh_from_db", "update_from_dict", "clone"})
_OPENS_CONNECTION = ("connections.get", "get_connection", "in_transaction")
_RUNS_SQL = frozenset({"execute_query", "execute_query_dict", "execute_insert", "execute_many", "execute_script"})
_EXPRESSION_MODULES = (".expressions.", ".functions.", ".query_utils.", ".queryset.Q", ".queryset.Prefetch", ".search.")
_TAKES_NO_PATH = frozenset({"Q", "When", "Case", "Value", "Subquery", "RawSQL"})


class Tortoise(ActiveLibrary):
    methods = querysets.OF_MODELS | _OF_ROWS | {"raw", "fetch_for_list", "construct"}
    row_methods = frozenset({"save", "delete", "fetch_related", "refresh_from_db"})
    relation_methods = frozenset({"all", "filter", "order_by", "limit", "add", "remove", "clear", "create"})
    database = CONNECTION
    has_lookups = True
    catalog: Catalog

    def __init__(self, world: World) -> None:
        catalog = Catalog(world, "tortoise", Scripts(world, is_script))
        super().__init__(Relations(catalog), frozenset({"update", "delete"}))
        self._querysets = querysets.Querysets(self.queries)
        self._queryset_classes: list[ClassInfo] = []
        self._schemas = Schemas(self.queries)
        self._awaited: dict[Function, set[tuple[int, str]]] = {}

    def claims(self, cls: ClassInfo) -> bool:
        if _extends(cls, ".QuerySet"):
            self._queryset_classes.append(cls)
        return super().claims(cls) or _schema_of(cls) is not None

    @passes_guess
    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is Member and callee.name in LOADERS and type(callee.receiver) is Class:
            schema = _schema_of(callee.receiver.info)
            return self._schemas.load(frame, schema, arguments) if schema else None
        return super().call(frame, callee, arguments)

    def _call_function(self, frame: Frame, dotted: str, given: Arguments) -> Value | None:
        name = last_name(dotted)
        if name in PARAMETERS and ".migrations." in dotted:
            return declare_operation(name, given, frame.line)
        if name.endswith(("Field", "FieldInstance")):
            frame.needs_text(given)
            return self.catalog.declare_field(name, given)
        if dotted.endswith(_OPENS_CONNECTION):
            return CONNECTION
        if name in ("pydantic_model_creator", "pydantic_queryset_creator"):
            return self._schemas.create(given)
        if name == "Manager":
            return _MANAGER
        if name == "QuerySet":
            subject = given.get(0, "model") or RUN_TIME
            model = self.catalog.of_value(subject)
            return self._querysets.call(frame, ActiveQuery(model, subject.deps), "all", NO_ARGUMENTS) if model else None
        return self._expression(frame, name, given) if any(part in dotted for part in _EXPRESSION_MODULES) else None

    def _expression(self, frame: Frame, name: str, given: Arguments) -> Value:
        """`Q(author__name=...)`, `F("author__age")`, `Count("books")`, `Subquery(...)`, `Prefetch("books", ...)`."""
        parts = self.queries.parts(frame, given.values())
        if name in ("Q", "When"):
            parts.lookups.extend(key for key, _ in given.keywords)
        elif name == "RawSQL":
            self._subquery(frame, given.get(0, "sql"))
        elif name not in _TAKES_NO_PATH:
            # A function of a relation joins the related table, as if its key were named.
            suffix = "" if name in ("F", "Prefetch") else "__pk"
            parts.lookups.extend(path + suffix for path in strings(given.get(0, "field", "name", "relation")))
        return self.queries.expression(parts)

    def _call_model(self, frame: Frame, receiver: Value, model: Model, name: str, given: Arguments) -> Value | None:
        query = ActiveQuery(model, receiver.deps)
        if name in querysets.OF_MODELS:
            return self._querysets.call(frame, query, name, given)
        if name == "raw":
            self.catalog.scripts.run_sql(frame, given.find(0, "sql") or RUN_TIME, "tortoise.execute")
            return many(self.queries.row(query))
        if name in ("clone", "construct"):
            return self.orm.row(model, receiver.deps, new=True)
        if name == "update_from_dict":
            return receiver
        if name == "save":
            self._save(frame, receiver, model, given.get(2, "force_create"))
        elif name in ("fetch_related", "fetch_for_list"):
            paths = given.values()[1:] if name == "fetch_for_list" else given.values()
            self.orm.touch(frame, self._querysets.related(frame, model, paths), "SELECT", "relation")
        else:
            self.orm.touch(frame, [model], "DELETE" if name == "delete" else "SELECT", "instance", receiver.deps)
        return RUN_TIME

    def _call_handle(self, frame: Frame, receiver: Handle, name: str, given: Arguments) -> Value | None:
        if query := self.queries.of(receiver):
            if name == "raw":
                return self._call_model(frame, receiver, query.model, name, given)
            if name in querysets.METHODS:
                return self._querysets.call(frame, query, name, given)
            return self._call_added(frame, receiver, query.model, name, given)
        if receiver == CONNECTION and name.removesuffix("_with_affected") in _RUNS_SQL:
            self.catalog.scripts.run_sql(frame, given.find(0, "query") or RUN_TIME, "tortoise.execute")
            return RUN_TIME
        if receiver == CONNECTION:
            return DRIVER_CONNECTION if name == "acquire_connection" else None
        if receiver == _APPS and name == "get_model":
            label = ".".join(map(first_string, given.values()))
            found = self.catalog.resolve(Const(label))
            return self.catalog.as_value(found)
        return self._schemas.load(frame, receiver, given) if receiver.kind == SCHEMA and name in LOADERS else None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if type(receiver) is Instance and receiver.deps and _extends(receiver.cls, ".QuerySet", ".Manager"):
            # The callers have the query that `self` is.
            frame.needs_type(Param("self", source=receiver.deps, deps=receiver.deps))
        if method in ("paginate", "apaginate") and (page := self._paginate(frame, arguments)):
            return page
        if method in LOADERS and self.catalog.classes:
            return self._schemas.load(frame, self._schemas.create(NO_ARGUMENTS), arguments)
        return super().guess_call(frame, receiver, method, arguments)

    def _paginate(self, frame: Frame, given: Arguments) -> Value | None:
        """FastAPI Pagination takes a queryset or a model, and `True` to load all relations."""
        subject, wanted = given.get(0, "query") or RUN_TIME, given.get(2, "prefetch_related") or NONE
        frame.needs_type(subject)
        rows = []
        for each in possibilities(subject):
            model = self.catalog.of_value(each)
            if query := ActiveQuery(model, each.deps) if model else self.queries.of(each):
                paths = [Const(one.name) for one in self.relations.of(query.model)] if wanted == TRUE else [wanted]
                related = self._querysets.related(frame, query.model, paths)
                rows.append(self._querysets.run(frame, query.loading(related)))
        return mapping([(Const("items"), many(union(rows)))], exact=False) if rows else None

    def _of_model(self, frame: Frame, receiver: Value, model: Model, name: str) -> Value | None:
        member = model.cls.member(name) if model.cls else None
        is_custom = type(member) is Instance and _extends(member.cls, ".Manager")
        return self.queries.as_handle(ActiveQuery(model, receiver.deps)) if member == _MANAGER or is_custom else None

    def _call_added(self, frame: Frame, receiver: Handle, model: Model, name: str, given: Arguments) -> Value | None:
        """A method that the model's own manager, or a subclass of `QuerySet`, adds."""
        if name == "get_queryset":
            return receiver
        members = [held for cls in (model.cls.mro if model.cls else ()) for held in cls.members.values()]
        managers = [each.cls for each in members if type(each) is Instance and _extends(each.cls, ".Manager")]
        for cls in (*managers, *self._queryset_classes):
            if type(method := cls.member(name)) is Func:
                return frame.call(Func(method.function, receiver=receiver, deps=receiver.deps), given)
        return None

    def _follow(self, frame: Frame, row: Value, relation: Relation) -> Value:
        """Reading the attribute runs no query: awaiting it does."""
        if relation.many:
            return self.queries.as_handle(self.queries.along(relation))
        return self.orm.row(relation.target)

    def _of_handle(self, frame: Frame, receiver: Handle, name: str) -> Value | None:
        query = self.queries.of(receiver)
        if query and name == "related_objects":
            return many(self.queries.row(query))
        # A query for one row that something else has awaited, as `asyncio.gather` does, is that row.
        return (
            frame.attribute(self.queries.row(query), name)
            if query and query.single and name not in querysets.METHODS
            else None
        )

    @passes_guess
    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if (
            name in ("values", "values_list", "prefetch_related", "select_related", "only")
            and type(receiver) is Instance
        ):
            # Until it is awaited, a relation to one row is a queryset.
            model = self.catalog.of_row(receiver)
            if model and receiver.cls.member(name) is None:
                return Member(self.queries.as_handle(ActiveQuery(model, receiver.deps, single=True)), name)
        if name == "apps" and type(receiver) is External and receiver.name == "tortoise.Tortoise":
            return _APPS
        found = super().attribute(frame, receiver, name)
        is_typed = type(receiver) not in (Member, Param, Unknown)
        if type(found) is Instance and self._is_awaited(frame, "getattr" if is_typed else name):
            # The interpreter asks about awaiting only where it knows the row, and the code spells the attribute out.
            with guessing(frame, guess_of(found)):
                self.orm.touch(frame, filter(None, [self.catalog.of_row(found)]), "SELECT", "relation", may=LAZY_LOAD)
        return found

    def _is_awaited(self, frame: Frame, word: str) -> bool:
        """Whether the line in hand awaits an attribute, or a call, of this name."""
        function = frame.function
        if function is not None and function not in self._awaited:
            found = (each for each in walk(function.node.body) if isinstance(each, nodes.Attribute | nodes.Call))
            self._awaited[function] = {(each.line, next(words_in(each), "")) for each in found if each.awaited}
        return function is not None and (frame.line, word) in self._awaited[function]

    @passes_guess
    def awaited(self, frame: Frame, value: Value) -> Value | None:
        if type(value) is Member:
            model = self.catalog.of_row(value.receiver)
            relation = self.relations.get(model, value.name) if model else None
            return self._related_row(frame, value.receiver, relation) if relation and not relation.many else None
        query = self.queries.of(value)
        if query is None:
            return None
        row = self._querysets.run(frame, query)
        return row if query.single else many(row)

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        if receiver == _APPS:
            # By the application's label, and then by the model's name.
            frame.needs_text(key)
            named = self.catalog.resolve(key) if first_string(key)[:1].isupper() else None
            return self.catalog.as_value(named) if named else _APPS if first_string(key) else None
        if type(key) is not Class and (model := self.catalog.of_value(receiver)):
            return self._querysets.run(frame, ActiveQuery(model, receiver.deps))
        query = self.queries.of(receiver)
        if query and type(key) is Unknown and key.reason == SLICE:
            return receiver
        return self.queries.row(query) if query else None

    @passes_guess
    def element(self, frame: Frame, collection: Value) -> Value | None:
        """A plain loop runs no query: it goes over rows that are already loaded."""
        query = self.queries.of(collection)
        return self.queries.row(query) if query else None

    def operate(self, frame: Frame, operator: str, operands: Sequence[Value]) -> Value | None:
        is_ours = any(map(self.queries.is_expression, operands))
        return self.queries.expression(self.queries.parts(frame, operands)) if is_ours else None

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        if not self.catalog.is_ours(name):
            return None
        if name.endswith(("Client", "TransactionWrapper")):
            return CONNECTION
        model = self.catalog.of_row(next(iter(parameters), None))
        if model and last_name(name) in ("QuerySet", "QuerySetSingle"):
            return self.queries.as_handle(ActiveQuery(model, deps, single=name.endswith("Single")))
        return None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        if parameter.name in ("apps", "db") and self.catalog.scripts.holds(function.module):
            return _APPS if parameter.name == "apps" else CONNECTION
        return super().parameter(frame, function, parameter, deps)

    def finish(self) -> None:
        Migrations(self.catalog).finish()
        super().finish()


def _schema_of(cls: ClassInfo) -> Handle | None:
    return next((base for base in cls.foreign_bases if type(base) is Handle and base.kind == SCHEMA), None)


def _extends(cls: ClassInfo, *endings: str) -> bool:
    return any(base.startswith("tortoise.") and base.endswith(endings) for base in cls.external_bases)
