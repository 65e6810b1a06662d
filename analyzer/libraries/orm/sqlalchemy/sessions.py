"""Sessions, connections and engines, whether their type is known or shows only in how they are used."""

import re

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    Arguments,
    Class,
    Const,
    External,
    Handle,
    Instance,
    Member,
    Param,
    Text,
    Unknown,
    Value,
    arguments,
    derived,
    options,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.emit import touch_table
from analyzer.libraries.orm.core.guesses import guess_of, guessing
from analyzer.libraries.orm.core.library import DRIVER_CONNECTION
from analyzer.libraries.orm.core.reading import flattened
from analyzer.libraries.orm.core.untyped_rows import is_untyped
from analyzer.libraries.orm.sqlalchemy import results
from analyzer.libraries.orm.sqlalchemy.classes import library_bases
from analyzer.libraries.orm.sqlalchemy.expressions import is_ours
from analyzer.libraries.orm.sqlalchemy.handles import (
    EXPRESSION,
    MAPPER,
    NESTED,
    QUERY,
    QUERY_PROPERTY,
    SESSION,
    SQL,
    STATEMENT,
    STORED,
    in_role,
    of_kind,
)
from analyzer.libraries.orm.sqlalchemy.migrations import Migrations
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.libraries.orm.sqlalchemy.statements import Statements
from analyzer.libraries.orm.sqlalchemy.unit_of_work import UnitOfWork, is_constructed
from analyzer.libraries.orm.sqlalchemy.variables import MappedVariables

_SAME = frozenset(
    {"begin", "begin_nested", "connect", "execution_options", "get_bind", "get_engine", "transaction"}
    | {"session_factory", "registry", "using_bind", "contextual_connect"}
)
_FIRST_COLUMN = {
    "scalars": "unique",
    "stream_scalars": "unique",
    "paginate": "paginate",
    "scalar": "one",
    "first_or_404": "one",
    "one_or_404": "one",
}
"""The session methods that take the first column, each with the method of a result that it then acts as."""
_WHOLE_ROWS = frozenset(
    {"execute", "exec", "stream", "exec_driver_sql"}
    | {"execute_many", "fetch_all", "fetch_one", "fetch_val", "iterate"}  # the `databases` package
)
_RUNS = _WHOLE_ROWS | _FIRST_COLUMN.keys()
_GETS = frozenset({"get", "get_one", "get_or_404"})
_SAVES_MANY = frozenset({"add_all", "bulk_save_objects", "merge_all", "delete_all"})
_TAKES_INSTANCE = _SAVES_MANY | {"add", "merge", "delete", "refresh"}
_MAPPINGS = {"bulk_insert_mappings": "INSERT", "bulk_update_mappings": "UPDATE"}
_FLUSHES = frozenset({"flush", "commit"})
METHODS = _FLUSHES | _RUNS | _GETS | _TAKES_INSTANCE | _MAPPINGS.keys() | {"query"}

_LIKE_A_SESSION = re.compile(r"sess|db|database|conn|uow|(?:^|_)(?:s|tx|txn|trans|transaction|orm)$", re.IGNORECASE)
_LIKE_A_SET = re.compile(r"(?:s|set|seen|ed|cache|queue|batch|pending|result)$", re.IGNORECASE)
_NAMED_A_SESSION = re.compile(r"_*(?:db|(?:db|sql|sa|orm|async)?_?session)", re.IGNORECASE)


class Sessions:
    def __init__(
        self,
        catalog: Catalog,
        statements: Statements,
        work: UnitOfWork,
        migrations: Migrations,
        variables: MappedVariables,
    ) -> None:
        self._variables = variables
        self._catalog = catalog
        self._statements = statements
        self._work = work
        self._migrations = migrations

    def call(self, frame: Frame, method: str, given: Arguments) -> Value | None:
        if method == "query":
            return self._statements.select(frame, QUERY, given)
        if method in _SAME:
            return SESSION
        if method in ("raw_connection", "cursor"):
            return DRIVER_CONNECTION
        if method == "query_property":
            return Handle(QUERY_PROPERTY)
        if method in _FLUSHES:
            self._work.flush(frame)
        subject = _subject(given)
        if subject is None:
            return None
        if method in _RUNS:
            return self._execute(frame, method, subject)
        if method in _GETS:
            query = self._statements.query_on(frame, subject)
            if chosen := given.get(None, "options"):
                refined = self._statements.call(frame, query, "options", arguments([chosen]))
                query = refined if type(refined) is Handle else query
            return results.first_column(self._statements.run(frame, query))
        if method in _MAPPINGS:
            mapper = of_kind(subject, MAPPER)
            self._work.apply(frame, _MAPPINGS[method], mapper.need("class") if mapper else subject)
            return NONE
        if method in _TAKES_INSTANCE:
            row = frame.element(subject) if method in _SAVES_MANY else subject
            if is_untyped(row) and not self._catalog.named_after(row) and self._guess_row(frame, method, row):
                return row if method == "merge" else NONE
            with guessing(frame, guess_of(row)):
                return self._flush(frame, method, row, given)
        if method == "run_sync":
            return frame.call(subject, arguments([SESSION, *given.positional[1:]], dict(given.keywords)))
        return None

    def guess(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> Value | None:
        """A call on a value of unknown type, if only a session would take these arguments."""
        if method in _FLUSHES:
            self._work.flush(frame)
        subject = _subject(given)
        if subject is None:
            return None
        name = name_of(receiver)
        if type(receiver) is Unknown and self._catalog.classes:
            # A variable that holds what another package's context manager or factory gives.
            name = next(filter(_NAMED_A_SESSION.fullmatch, [self._variables.receiver_name(frame, method)]), "")
        if self._is_unmistakable(frame, name, method, subject, given):
            return self.call(frame, method, given)
        if subject.deps and method != "get":
            frame.needs_type(subject)
        return None

    def _is_unmistakable(self, frame: Frame, name: str, method: str, subject: Value, given: Arguments) -> bool:
        if method in _RUNS:
            return any(map(is_ours, options(subject)))
        if method == "query":
            return any(is_ours(each) or self._is_model(each, Class) for each in flattened(given.values())) or (
                _is_opaque(subject) and self._is_named_session(name)
            )
        if method not in _TAKES_INSTANCE:
            has_key = len(given.values()) > 1
            return has_key and any(self._is_model(each, Class) for each in options(subject))
        members = [each for each in flattened([subject]) if self._is_model(each, Instance) or of_kind(each, EXPRESSION)]
        if method in _SAVES_MANY:
            return bool(members) or type(subject) is Handle or self._is_named_session(name)
        if members:
            # The receiver's name decides, since sets also have `add(user)` and caches `delete(user)`.
            is_new = method == "add" and all(map(is_constructed, members)) and not _LIKE_A_SET.search(name)
            return is_new or not name or bool(_LIKE_A_SESSION.search(name))
        is_alone = len(given.values()) == 1 and _is_opaque(subject)
        # An HTTP client's `session` has `delete` too.
        takes_row = method != "delete" or "db" in name.lower() or self._variables.given_to(frame, method)
        return bool(is_alone and self._is_named_session(name) and takes_row)

    def _is_model(self, value: Value, shape: type[Class] | type[Instance]) -> bool:
        if type(value) is Param and value.fallback is not None:
            return any(self._is_model(each, shape) for each in options(value.fallback))
        if type(value) is not shape:
            return False
        return self._catalog.is_registered(value.info if isinstance(value, Class) else value.cls)

    def _is_named_session(self, name: str) -> bool:
        return bool(_NAMED_A_SESSION.fullmatch(name)) and self._catalog.is_used

    def _guess_row(self, frame: Frame, method: str, row: Value) -> bool:
        """Records a method on an untyped variable whose use tells its model. Callers that pass a row overrule that."""
        model, why = self._variables.given_to(frame, method) or (None, "")
        if model is None or model.cls is None:
            return False
        with guessing(frame, why):
            self._flush(frame, method, Param("model", Instance(model.cls), deps=row.deps), NO_ARGUMENTS)
        return True

    def _flush(self, frame: Frame, method: str, subject: Value, given: Arguments) -> Value:
        if method.startswith("delete"):
            self._work.delete(frame, subject)
        elif method == "refresh":
            self._work.reload(frame, subject, given.get(1, "attribute_names"))
        elif method.startswith("merge"):
            self._work.reload(frame, subject, may="merge looks for the row first")
            self._work.apply(frame, "MERGE", subject)
            return union(Instance(each.cls) if type(each) is Instance else each for each in options(subject))
        else:
            self._work.add(frame, subject)
        return NONE

    def _execute(self, frame: Frame, method: str, statement: Value) -> Value:
        row = union([self._run(frame, each) for each in options(statement) if each != NONE])
        if method in _FIRST_COLUMN:
            return results.fetch(results.result_of(results.first_column(row)), _FIRST_COLUMN[method], NO_ARGUMENTS)
        if method.startswith("fetch") or method == "iterate":
            return STORED
        return results.result_of(results.unwrapped(row) if method == "exec" else row)

    def _run(self, frame: Frame, statement: Value) -> Value:
        if type(statement) is Instance and statement.arguments:
            # The application's own kind of statement, such as an upsert, takes its table first.
            for operation in library_bases(statement.cls.foreign_bases) & {"Insert", "Update", "Delete"}:
                table = statement.arguments.get(0, "table") or STORED
                return self._statements.run(
                    frame, self._statements.change(frame, operation.upper(), table, NO_ARGUMENTS)
                )
        if type(statement) is not Handle or not is_ours(statement):
            if statement.deps:
                frame.needs_type(statement)
            self._migrations.run_sql(frame, statement, "sqlalchemy.execute")
            return derived(statement) if statement.deps else STORED
        if statement.kind in (STATEMENT, QUERY):
            return self._statements.run(frame, statement)
        for text in in_role(statement, SQL):
            self._migrations.run_sql(frame, text, "sqlalchemy.text")
        for table in in_role(statement, NESTED):
            touch_table(frame, table, "SELECT", "sqlalchemy.query", stage="runs")
        return STORED


def _subject(given: Arguments) -> Value | None:
    names = ("statement", "query", "select", "clause", "entity", "instance", "instances", "objects", "mapper")
    return given.get(0, *names) or given.more_positional


def name_of(receiver: Value) -> str:
    if type(receiver) is External:
        return receiver.name.rpartition(".")[2]
    return receiver.name if type(receiver) is Member or type(receiver) is Param else ""


def _is_opaque(value: Value) -> bool:
    """Whether a value could be a model: it is no string and no library's object."""
    return not any(type(each) in (Const, Text, Handle) and each != NONE for each in flattened([value]))
