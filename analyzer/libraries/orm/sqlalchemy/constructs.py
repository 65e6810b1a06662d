"""The functions and classes that code imports from SQLAlchemy, SQLModel and Alembic."""

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Class,
    Func,
    Handle,
    Param,
    Value,
    arguments,
    class_behind,
    derived,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.created_tables import led_by_setting
from analyzer.libraries.orm.core.emit import touch_table
from analyzer.libraries.orm.core.model import Place
from analyzer.libraries.orm.core.reading import flattened, is_true
from analyzer.libraries.orm.sqlalchemy.classes import BASE_DECORATORS
from analyzer.libraries.orm.sqlalchemy.columns import COLUMN_DECLARATIONS, DEFERRED
from analyzer.libraries.orm.sqlalchemy.declarations import DECLARATIONS, default_schema, table_handle
from analyzer.libraries.orm.sqlalchemy.expressions import EAGER_OPTIONS, OTHER_OPTIONS, Expressions
from analyzer.libraries.orm.sqlalchemy.handles import (
    BAKERY,
    COLUMN,
    COMPUTED_FROM,
    EXPRESSION,
    MENTIONED,
    MUTABLE,
    NESTED,
    QUERY,
    RELATION,
    SESSION,
    SOURCE,
    SQL,
    STATEMENT,
    STORED,
    build,
    mapper_of,
    of_kind,
)
from analyzer.libraries.orm.sqlalchemy.metadata import REFLECTED
from analyzer.libraries.orm.sqlalchemy.migrations import Migrations, is_revision
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.sessions import Sessions
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork
from analyzer.libraries.sql_calls import touch_routine

SESSION_TYPES = frozenset(
    {"Session", "AsyncSession", "sessionmaker", "async_sessionmaker", "scoped_session", "async_scoped_session"}
    | {"Engine", "AsyncEngine", "Connection", "AsyncConnection", "Connectable", "Database", "SignallingSession"}
)
_OPENS_SESSION = SESSION_TYPES | (
    {"create_engine", "create_async_engine", "engine_from_config", "async_engine_from_config", "create_session"}
    | {"object_session", "async_object_session"}
)
_CHANGES = frozenset({"insert", "update", "delete", "Insert", "Update", "Delete"})
_COMPOUNDS = frozenset({"union", "union_all", "intersect", "intersect_all", "except_", "except_all"})
_NOT_EXPRESSIONS = (".event.", ".events.", ".exc.", ".hybrid.", ".compiler.", "sqlalchemy.util.", ".engine.", ".pool.")
_DECORATORS = frozenset({"validates", "reconstructor", "declared_attr", "directive"})


class Constructs:
    def __init__(
        self,
        catalog: Catalog,
        expressions: Expressions,
        statements: Statements,
        sessions: Sessions,
        work: UnitOfWork,
        migrations: Migrations,
    ) -> None:
        self._catalog = catalog
        self._expressions = expressions
        self._statements = statements
        self._sessions = sessions
        self._work = work
        self._migrations = migrations

    def call(self, frame: Frame, dotted: str, given: Arguments) -> Value | None:
        name = dotted.rpartition(".")[2]
        if ".func." in dotted:
            if frame.function is not None:
                touch_routine(frame, dotted.partition(".func.")[2], "sqlalchemy.statement")
            return build(EXPRESSION, self._expressions.clauses(frame, given.values()))
        if name in BASE_DECORATORS:
            return DECLARATIONS["declarative_base"](given)
        if name in COLUMN_DECLARATIONS:
            return COLUMN_DECLARATIONS[name](frame, given)
        if name in DECLARATIONS:
            made = DECLARATIONS[name](given)
            is_local = name == "MetaData" and frame.function is not None
            return build(made.kind, [*made.fields, REFLECTED]) if is_local else made
        if name in _OPENS_SESSION or dotted.endswith("Session.object_session"):
            return SESSION
        found = self._schema_part(frame, name, given) or self._statement(frame, name, given)
        if found or name in _DECORATORS or any(part in dotted for part in _NOT_EXPRESSIONS):
            return found
        return self._expression(frame, name, given)

    def operation(self, frame: Frame, name: str, given: Arguments, batch: Handle | None = None) -> Value | None:
        """A function of `alembic.op`, or a method of a batch."""
        if result := self._migrations.operate(frame, name, given, batch):
            return result
        if name == "execute":
            return self._sessions.call(frame, name, arguments([given.get(0, "sqltext") or NONE]))
        if name == "bulk_insert":
            table = self._expressions.target(frame, given.get(0, "table") or STORED)
            touch_table(frame, table, "INSERT", "sqlalchemy.alembic")
            return NONE
        return SESSION if name == "get_bind" else None

    def _schema_part(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name == "Table":
            return self._table(frame, given)
        if name in ("table", "TableClause"):
            return table_handle(given.find(0, "name") or STORED, given.get(None, "schema"))
        if name in ("mapper", "map_imperatively") and type(cls := given.get(0, "class_")) is Class:
            self._catalog.map_imperatively(cls.info, given.get(1, "local_table"), given.get(2, "properties"))
            return cls
        if name == "column_property":
            return self._column_property(frame, given)
        return None

    def _column_property(self, frame: Frame, given: Arguments) -> Handle:
        parts = self._expressions.parts(given.values())
        tables = [table for role, table in parts if role == NESTED]
        for table in tables:
            touch_table(frame, table, "SELECT", "sqlalchemy.column_property", may="read when the model is loaded")
        # A subquery also reads the tables that only its conditions mention.
        tables += [table for role, table in parts if role == MENTIONED and tables]
        deferred = [DEFERRED] if is_true(given.get(None, "deferred")) else []
        computed = build(COLUMN, [*((COMPUTED_FROM, table) for table in tables), *deferred])
        return of_kind(given.get(0, "column"), COLUMN) or computed

    def _table(self, frame: Frame, given: Arguments) -> Handle:
        schema = given.get(None, "schema") or default_schema(given.get(1, "metadata"))
        table = table_handle(led_by_setting(given.find(0, "name") or STORED), schema)
        name = table.need(MENTIONED)
        if name.deps:
            frame.needs_text(name)
        columns = [column for each in flattened(given.values()) if (column := of_kind(each, COLUMN))]
        # A reflected table, or one without columns, is defined somewhere else.
        if columns and not given.get(None, "autoload_with", "autoload"):
            place = None if is_revision(frame.module) else Place(frame.module, frame.line)
            self._catalog.add_table(name, columns, place)
        return table

    def _statement(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        if name in ("select", "Select", "Query"):
            return self._statements.select(frame, QUERY if name == "Query" else STATEMENT, given)
        if name in _CHANGES:
            table, rest = given.find(0, "table") or STORED, arguments(given.values()[1:])
            return self._statements.change(frame, name.upper(), table, rest)
        if name in _COMPOUNDS or name == "exists":
            return self._statements.built(frame, STATEMENT, self._expressions.clauses(frame, given.values()))
        if name == "bakery":
            return Handle(BAKERY)
        if name == "lambda_stmt":
            return frame.call(given.get(0, "lmb") or STORED, arguments())
        return None

    def _expression(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        expressions = self._expressions
        if name in ("text", "DDL", "literal_column"):
            return build(EXPRESSION, [(SQL, given.find(0, "text", "statement") or STORED)])
        if name == "DropSchema":
            return build(EXPRESSION, [(SQL, concat(["DROP SCHEMA ", given.get(0, "name") or STORED]))])
        if name in EAGER_OPTIONS or name in OTHER_OPTIONS or name in ("selectin_polymorphic", "with_expression"):
            return expressions.option(frame, (), name, given)
        if name == "with_parent" and (relation := of_kind(given.get(1, "prop"), RELATION)):
            return expressions.compare_relation(relation, name, given)
        if name == "as_mutable":
            return Handle(MUTABLE)
        if name == "aliased":
            return expressions.alias(frame, given)
        if name == "with_polymorphic":
            return expressions.polymorphic(given)
        if name in ("join", "outerjoin"):
            joined = expressions.sources(frame, given.positional[:2]) + expressions.parts(given.values())
            return build(EXPRESSION, [(MENTIONED if role == SOURCE else role, table) for role, table in joined])
        if name in ("inspect", "class_mapper", "object_mapper"):
            subject = given.get(0) or NONE
            if (cls := class_behind(subject)) and self._catalog.is_registered(cls):
                return mapper_of(Class(cls, deps=subject.deps))
            return mapper_of(subject) if type(subject) is Param else None
        if name == "flag_modified":
            self._work.change(frame, given.get(0, "instance") or STORED)
            return NONE
        if name == "col":
            return given.get(0, "column_expression") or derived()
        if any(type(each) is Func for each in given.values()):
            return None
        return expressions.combine(given.values())
