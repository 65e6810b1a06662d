"""peewee's queries: `Model.select()` and the others, their methods, and the functions that run them."""

from msgspec.structs import replace

from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Const, Value, arguments, many, options, sequence, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.queries import RULE, ActiveQuery, Queries
from analyzer.libraries.orm.core.reading import flattened, is_true

_WRITES = {
    **dict.fromkeys(("insert", "insert_many", "insert_from", "replace", "replace_many"), "INSERT"),
    "update": "UPDATE",
    "delete": "DELETE",
}
_AT_ONCE = {
    "create": "INSERT",
    "bulk_create": "INSERT",
    "bulk_update": "UPDATE",
    "set_by_id": "UPDATE",
    "delete_by_id": "DELETE",
    "truncate_table": "TRUNCATE",
    "rebuild": "INSERT",
    "optimize": "INSERT",
}
_SELECTS = frozenset({"select", "filter", "search", "search_bm25", "search_bm25f", "search_lucene", "web_query"})
_GETS = frozenset({"get", "get_or_none", "get_by_id"})
_GETS_OR_CREATES = frozenset({"get_or_create", "create_or_get"})
OF_MODELS = frozenset({*_WRITES, *_AT_ONCE, *_SELECTS, *_GETS, *_GETS_OR_CREATES})

_ONE_ROW = frozenset({"get", "get_or_none", "first", "peek"})
_ALL_ROWS = frozenset({"execute", "iterator", "prefetch", "list", "iterate"})
_NO_ROWS = frozenset({"count", "exists", "scalar", "scalars", "get_page_count"})
RUNS = _ONE_ROW | _ALL_ROWS | _NO_ROWS
_PLAIN_VALUES = frozenset({"dicts", "tuples", "namedtuples"})
_SOURCES = frozenset({"join", "join_from", "left_outer_join", "from_", "union", "union_all"})
_CONDITIONS = frozenset({"where", "orwhere", "having"})


def synchronous(name: str, known: frozenset[str]) -> str:
    """The method that `aget`, or peewee-async's `aio_get`, does the same as."""
    return next((each for each in (name, name.removeprefix("aio_"), name.removeprefix("a")) if each in known), name)


class PeeweeQueries:
    def __init__(self, queries: Queries) -> None:
        self._queries = queries
        self._orm = queries.orm

    def start(self, frame: Frame, query: ActiveQuery, name: str, given: Arguments) -> Value:
        """One of a model's class methods, given the query for all its rows."""
        if name in _SELECTS:
            return self.call(frame, query, name, given)
        narrowed = self._narrowed(frame, query, "filter" if name in _GETS | _GETS_OR_CREATES else name, given)
        if name in _WRITES:
            return self._change(frame, replace(narrowed, operation=_WRITES[name]))
        if name in _AT_ONCE:
            self._queries.write(frame, narrowed, _AT_ONCE[name])
            return self._queries.row(query) if name == "create" else RUN_TIME
        row = self._queries.run(frame, narrowed)
        if name in _GETS:
            return row
        self._queries.write(frame, query, "INSERT")
        return sequence([row, RUN_TIME])

    def call(self, frame: Frame, query: ActiveQuery, name: str, given: Arguments) -> Value:
        name = synchronous(name, RUNS)
        if query.relation and query.through and name in ("add", "remove", "clear"):
            if name == "add":
                self._orm.link(frame, query.relation, "relation")
            if name != "add" or is_true(given.get(1, "clear_existing")):
                self._orm.unlink(frame, query.relation, "relation")
            return RUN_TIME
        if name == "sql":
            return RUN_TIME
        narrowed = self._narrowed(frame, query, name, given)
        if name in RUNS:
            return self._run(frame, narrowed, name, given)
        if narrowed.operation != "SELECT":
            added = sorted(narrowed.joins - query.joins, key=lambda model: model.key)
            self._orm.touch(frame, added, "SELECT", RULE)
            return self._queries.as_handle(narrowed)
        is_plain = name in _PLAIN_VALUES or (narrowed.plain_values and name not in ("objects", "models"))
        return self._queries.build(frame, query, replace(narrowed, plain_values=is_plain))

    def run_given(self, frame: Frame, name: str, given: Arguments) -> Value | None:
        """A call such as `prefetch(users, tweets)` or `database.count(query)`, whose first argument it runs."""
        results = []
        for subject in options(given.get(0, "query", "sq", "query_or_model") or RUN_TIME):
            model = self._queries.catalog.of_value(subject)
            if query := ActiveQuery(model, subject.deps) if model else self._queries.of(subject):
                rest = after_first(given)
                results.append(self._run(frame, self._narrowed(frame, query, "filter", rest), name, rest))
            elif subject.deps:
                frame.needs_type(subject)
        if not results and name == "prefetch":
            # Whatever the first query is on, the others are run.
            self._orm.touch(frame, self._queries.parts(frame, given.positional[1:]).models, "SELECT", RULE)
        return union(results) if results else None

    def _change(self, frame: Frame, query: ActiveQuery) -> Value:
        """A write is recorded where it is built, and again in any other function that executes it."""
        self._queries.write(frame, query, query.operation)
        return self._queries.as_handle(replace(query, recorded_in=_here(frame)))

    def _run(self, frame: Frame, query: ActiveQuery, name: str, given: Arguments) -> Value:
        if query.operation == "SELECT" or query.recorded_in != _here(frame):
            self._queries.run(frame, query)
        row = self._queries.row(query)
        takes_several = name in ("first", "peek") and given.get(None, "n") not in (None, Const(1))
        return many(row) if name in _ALL_ROWS or takes_several else row if name in _ONE_ROW else RUN_TIME

    def _narrowed(self, frame: Frame, query: ActiveQuery, name: str, given: Arguments) -> ActiveQuery:
        asked = given.positional[:1] if name in _SOURCES else given.values() if name in _CONDITIONS else ()
        for value in flattened(asked):
            if value.deps:
                frame.needs_type(value)
        lookups = [key for key, _ in given.keywords] if name == "filter" else []
        return self._queries.narrowed(query, self._queries.parts(frame, given.values()), lookups)


def after_first(given: Arguments) -> Arguments:
    """The arguments after the first."""
    return arguments(given.positional[1:], dict(given.keywords), given.more_positional, given.more_keywords)


def _here(frame: Frame) -> str:
    return frame.module.symbol_id(frame.function.qualified_name if frame.function else "")
