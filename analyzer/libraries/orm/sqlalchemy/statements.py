"""Building, refining and running `Query` objects and Core statements."""

import re
from functools import lru_cache

from analyzer.evaluate.domain.text import concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    Arguments,
    Class,
    Func,
    Handle,
    Instance,
    Param,
    Seq,
    Value,
    arguments,
    sequence,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.reading import flattened, is_false, leaves
from analyzer.libraries.orm.sqlalchemy import results
from analyzer.libraries.orm.sqlalchemy.eager import EVERY_RELATIONSHIP, EagerLoads
from analyzer.libraries.orm.sqlalchemy.emit import touch_statement
from analyzer.libraries.orm.sqlalchemy.expressions import Expressions
from analyzer.libraries.orm.sqlalchemy.handles import (
    EXPRESSION,
    LOADED,
    LOOPED,
    MENTIONED,
    QUERY,
    REACHED,
    ROW,
    SKIPPED,
    SOURCE,
    SQL,
    STATEMENT,
    STORED,
    TARGET,
    WRITES,
    Field,
    build,
    in_role,
    unknown_table,
)
from analyzer.libraries.orm.sqlalchemy.migrations import Migrations
from analyzer.libraries.orm.sqlalchemy.models import Catalog

_RUNS = results.ONE_ROW | results.ALL_ROWS | results.ONE_SCALAR | {"paginate", "count", "value", "values"}
_NO_ENTITIES = frozenset({"count", "value", "values"})
_JOINS = frozenset({"join", "outerjoin"})
_SOURCES = frozenset({"select_from", "join_from", "outerjoin_from", "select_entity_from", "using"})
_RESELECTS = frozenset({"with_entities", "with_only_columns", "returning", "from_self"})
_EMBEDS = frozenset({"subquery", "cte", "alias", "scalar_subquery", "as_scalar", "label", "lateral"})
_TAKES_CLAUSES = frozenset({"filter", "where", "having", "union", "union_all", "from_select"})
_NO_STATEMENT = frozenset({"get_children", "get_execution_options"})
_SUBQUERY = re.compile(r"\bselect\b.+\bfrom\b|^\W*(?:insert|update|delete)\s", re.IGNORECASE | re.DOTALL)


class Statements:
    def __init__(
        self, orm: Orm, catalog: Catalog, expressions: Expressions, migrations: Migrations, eager: EagerLoads
    ) -> None:
        self._eager = eager
        self._catalog = catalog
        self._orm = orm
        self._expressions = expressions
        self._migrations = migrations

    def select(self, frame: Frame, kind: str, given: Arguments) -> Handle:
        return self.built(frame, kind, self._expressions.selection(frame, given))

    def change(self, frame: Frame, operation: str, table: Value, given: Arguments) -> Handle:
        """`insert`, `update` or `delete` of a table."""
        fields: list[Field] = [(operation, self._expressions.target(frame, table))]
        fields += [field for field in self._expressions.parts([table]) if field[0] == LOOPED]
        if operation == "INSERT" and (model := self._catalog.model_of(table)):
            fields += [(operation, each) for each in model.tables]
        return self.built(frame, STATEMENT, fields + self._expressions.parts(given.values()))

    def built(self, frame: Frame, kind: str, fields: list[Field]) -> Handle:
        statement = build(kind, fields)
        # A statement kept in a constant belongs to the function that runs it.
        if frame.function is not None:
            touch_statement(frame, statement, "builds")
            self._note_loaded(statement)
        return statement

    def run(self, frame: Frame, statement: Handle, loads_rows: bool = True) -> Value:
        """Records the flows of running a statement, and returns one of its rows as a tuple."""
        touch_statement(frame, statement, "runs")
        for fragment in in_role(statement, SQL):
            if _has_subquery(fragment):
                self._migrations.run_sql(frame, fragment, "sqlalchemy.text")
        if loads_rows and not any(role in WRITES for role, _ in statement.fields):
            self._note_loaded(statement)
            self._load_eagerly(frame, statement)
        return statement.get(ROW) or STORED

    def _load_eagerly(self, frame: Frame, statement: Handle) -> None:
        skipped = in_role(statement, SKIPPED)
        known = [table for role in (SOURCE, MENTIONED, LOADED) for table in in_role(statement, role)]
        for entity in flattened([*in_role(statement, ROW), *in_role(statement, REACHED)]):
            models = filter(None, map(self._catalog.model_of, leaves(entity)))
            deps = entity.deps if type(entity) is Param else 0
            self._eager.touch(frame, models, skipped=skipped, known=known, deps=deps)

    def _note_loaded(self, statement: Handle) -> None:
        self._orm.note_queried(filter(None, map(self._catalog.model_of, flattened(in_role(statement, ROW)))))

    def call(self, frame: Frame, statement: Handle, method: str, given: Arguments) -> Value:
        if statement.kind == QUERY:
            if custom := self._custom_method(statement, method):
                return frame.call(custom, given)
            if method in ("update", "delete"):
                return self._change_rows(frame, statement, method.upper(), given)
            if method in _RUNS:
                more = self._expressions.parts(given.positional)
                row = self.run(frame, build(QUERY, [*statement.fields, *more]), method not in _NO_ENTITIES)
                return results.fetch(results.result_of(results.unwrapped(row)), method, given)
        elif method == "execute":
            return results.result_of(self.run(frame, statement))
        if method in _EMBEDS:
            return build(EXPRESSION, self._expressions.parts([statement]))
        if method == "compile":
            return statement
        if method in _NO_STATEMENT:
            return STORED
        kind = STATEMENT if method == "exists" else statement.kind
        return self.built(frame, kind, self._refined(frame, statement, method, given))

    def _refined(self, frame: Frame, statement: Handle, method: str, given: Arguments) -> list[Field]:
        expressions = self._expressions
        fields, values = list(statement.fields), given.values()
        if method in _JOINS:
            target = given.get(0, "target") or given.more_positional or STORED
            named = expressions.along(statement, given.positional, SOURCE)
            followed = [field for each in flattened(values) for field in expressions.followed(each, SOURCE)]
            return fields + named + followed + expressions.sources(frame, [target]) + expressions.parts(values)
        if method in _SOURCES:
            joined = expressions.sources(frame, given.positional[: 2 if method.endswith("join_from") else None])
            written = [(SQL, concat(["SELECT * FROM ", text])) for role, text in joined if role == SQL]
            return fields + joined + written + expressions.parts(values)
        if method == "with_parent":
            return fields + expressions.towards_parent(given)
        if method == "from_statement":
            return [field for field in fields if field[0] == ROW] + expressions.clauses(frame, values)
        if method in _RESELECTS and values:
            row = [field for field in expressions.selection(frame, given) if field[0] == ROW]
            return (
                [field for field in fields if field[0] not in (ROW, LOADED, REACHED)] + row + expressions.parts(values)
            )
        if method == "exists":
            return [field for field in fields if field[0] not in (ROW, REACHED)] + expressions.parts(values)
        if method in ("add_entity", "add_columns", "add_column"):
            return [_widened(field, expressions.row(values)) for field in fields] + expressions.parts(values)
        if method == "enable_eagerloads" and is_false(given.get(0, "value")):
            return [*fields, (SKIPPED, EVERY_RELATIONSHIP)]
        if method == "options":
            return fields + expressions.options(frame, statement, values)
        return fields + (expressions.clauses(frame, values) if method in _TAKES_CLAUSES else expressions.parts(values))

    def _change_rows(self, frame: Frame, query: Handle, operation: str, given: Arguments) -> Value:
        target = query.get(TARGET) or next(iter(in_role(query, SOURCE)), None) or unknown_table(query)
        # The parents' tables of a joined subclass are not part of the statement.
        own = [table for row in flattened(in_role(query, ROW)[:1]) for table in self._catalog.tables_of(row)[1:]]
        kept = [field for field in query.fields if field[0] != LOADED and not (field[0] == SOURCE and field[1] in own)]
        changes = [(operation, table) for table in flattened([target])]
        self.run(frame, build(QUERY, [*kept, *changes, *self._expressions.parts(given.values())]))
        return STORED

    def _custom_method(self, query: Handle, method: str) -> Func | None:
        """A method of the model's `query_class`."""
        row = results.unwrapped(query.get(ROW) or STORED)
        if type(row) is not Instance:
            return None
        custom = row.cls.member("query_class")
        member = custom.info.member(method) if type(custom) is Class else None
        return Func(member.function, member.captured, query, deps=query.deps) if type(member) is Func else None

    def query_on(self, frame: Frame, model: Value) -> Handle:
        return self.select(frame, QUERY, arguments([model]))

    def refined_by(self, frame: Frame, query: Handle, given: list[Value]) -> Handle:
        """A query with whatever conditions, joined models and loader options are among some values."""
        return build(query.kind, [*query.fields, *self._expressions.parts(given)])

    def unknown_query(self, receiver: Value, mentioned: list[Field]) -> Handle:
        """A query that is known only by what is being added to it."""
        tables = [table for role, table in mentioned if role == MENTIONED]
        unknown = unknown_table(receiver)
        source = [] if tables else [(SOURCE, unknown)]
        row = sequence([unknown])
        return build(QUERY, [(ROW, row), (TARGET, unknown), *source])


def _widened(field: Field, more: Seq) -> Field:
    """The field with further entities and columns, if it is the row."""
    role, row = field
    return (role, sequence([*row.items, *more.items], row.exact)) if role == ROW and type(row) is Seq else field


@lru_cache(maxsize=256)
def _has_subquery(fragment: Value) -> bool:
    return any(_SUBQUERY.search(pattern(spelling)) for spelling in spellings(fragment))
