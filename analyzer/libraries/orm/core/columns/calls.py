"""The columns that a call's arguments name. The ORMs mostly agree on what their methods are called."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    Arguments,
    Class,
    Const,
    Handle,
    Instance,
    Map,
    Seq,
    Text,
    Value,
    literal,
    possibilities,
)
from analyzer.libraries.orm.core.columns.names import Meant, Names
from analyzer.libraries.orm.core.columns.recorder import READ, Recorder, Spot
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, given, leaves, strings
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, words_in

_FINDS_OR_CREATES = frozenset({"get_or_create", "update_or_create", "create_or_get"})
_CONDITIONS = _FINDS_OR_CREATES | {"filter", "exclude", "filter_by", "get", "get_or_none", "exists", "complex_filter"}
_SHORTCUTS = frozenset({"get_object_or_404", "get_list_or_404"})
_TAKES_PATHS = frozenset(
    {"order_by", "group_by", "values", "values_list", "only", "defer", "distinct", "latest", "earliest"}
    | {"select_related", "prefetch_related", "fetch_related", "dates", "datetimes"}
)
_COMPUTES = frozenset({"annotate", "alias", "aggregate", "values"})
_TAKES_SQL = frozenset({"where", "having", "options", "with_entities", "extra", "join", "outerjoin", "order_by"})
_WRITES = {
    **dict.fromkeys(("create", "insert", "insert_many", "replace", "replace_many", "bulk_insert_mappings"), "INSERT"),
    **dict.fromkeys(("update", "update_from_dict", "sqlmodel_update", "bulk_update_mappings"), "UPDATE"),
    **dict.fromkeys(("create_user", "create_superuser"), "INSERT"),
    **dict.fromkeys(("on_conflict_do_update", "on_duplicate_key_update", "on_conflict"), "UPDATE"),
}
_LISTS_FIELDS: dict[str, tuple[str, int | None, tuple[str, ...]]] = {
    "save": ("UPDATE", None, ("update_fields", "only")),
    "bulk_update": ("UPDATE", 1, ("fields",)),
    "bulk_create": ("UPDATE", None, ("update_fields",)),
    "refresh_from_db": (READ, None, ("fields",)),
    "in_bulk": (READ, None, ("field_name",)),
}
"""For each method, what it does to the fields that one argument lists, and that argument's position and names."""
_BY_NAME = {"getattr": READ, "hasattr": READ, "setattr": "UPDATE", "field_for": READ, "flag_modified": "UPDATE"}
_RUNS = frozenset({"execute", "scalars", "select"})
EXPRESSIONS = frozenset({"Q", "F", "OuterRef"})
METHODS = frozenset(
    {*_CONDITIONS, *_SHORTCUTS, *_TAKES_PATHS, *_COMPUTES, *_TAKES_SQL, *_WRITES, *_LISTS_FIELDS, *_BY_NAME}
    | {*_RUNS, "get_field"}
)
_OPTIONS = frozenset({"defaults", "create_defaults", "using_db", "synchronize_session", "set_", "preserve", "update"})
_OPTIONS |= {"index_elements", "index_where", "constraint", "where", "conflict_target", "action", "fields", "rows"}
_SQL_FRAGMENTS = frozenset({"text", "SQL", "RawSQL", "literal_column", "column", "desc", "asc", "load_only", "defer"})
_SQL_WORD = re.compile(r"'[^']*'|:\w+|%\(\w+\)|(?:(\w+)\.)?([^\W\d]\w*+)(?!\s*[(.])")
_UNTOLD = "*"


class Call(NamedTuple):
    module: ModuleInfo
    function: Function | None
    node: nodes.Call
    method: str
    """Empty for the construction of a class."""
    receiver: Value
    """What the method is called on. For a function or a class, that itself."""
    arguments: Arguments
    result: Value

    @property
    def start(self) -> Spot:
        return Spot(self.module, self.node.line)


def method_of(node: nodes.Call) -> str:
    """The name that is called, without the prefix of an async twin: `get` for `aget` and `aio_get`."""
    name = node.func.attr if type(node.func) is nodes.Attribute else next(words_in(node.func), "")
    return next((each for each in (name, name.removeprefix("aio_"), name.removeprefix("a")) if each in METHODS), name)


def written_attributes(call: Call) -> Iterator[tuple[nodes.Attribute, str]]:
    """The columns that a write names as `User.email`, in a dictionary's keys or a list, each with the operation."""
    is_values = call.method == "values" and type(call.receiver) is Handle
    operation = _WRITES.get(call.method) or (_operation(call.receiver) if is_values else "")
    if operation or call.method in ("save", "bulk_update"):
        listed = [each.value for each in call.node.keywords if each.name in ("only", "fields", "preserve")]
        found = [key for each in _arguments(call.node) if type(each) is nodes.Dict for key in each.keys]
        found += [item for each in listed if type(each) is nodes.Sequence for item in each.items]
        yield from ((each, operation or "UPDATE") for each in found if type(each) is nodes.Attribute)


class Calls:
    def __init__(self, names: Names, recorder: Recorder) -> None:
        self._names = names
        self._dialect = names.dialect
        self._recorder = recorder
        self.explained: set[tuple[ModuleInfo, str]] = set()
        """The lookups of each module for which a query gave the model."""

    def read(self, call: Call, has_unknown_lookups: bool) -> None:
        """`has_unknown_lookups` says that the function builds a `Q` or an `F` whose names are not known."""
        method, given_first = call.method, call.arguments.get(0)
        if not method:
            self._construct(call)
        elif method in _BY_NAME and given_first and (wanted := call.arguments.get(1)):
            for model in self._rows(given_first):
                self._use(call, model, _texts(wanted), _BY_NAME[method], "attribute")
        elif method in _RUNS or method.endswith("_mappings"):
            self._run(call)
        elif method == "get_field" and type(call.receiver) is Handle:
            for model in self._names.real(self._names.catalog.by_key(call.receiver.get("model"))):
                self._use(call, model, strings(given_first), READ, "attribute")
        else:
            for model in self.subjects(call):
                self._query(call, model, has_unknown_lookups)

    def _rows(self, value: Value) -> list[Model]:
        return [model for each in possibilities(value) for model in self._names.models_of(each)]

    def _queried(self, value: Value) -> list[Model]:
        return [model for each in self._dialect.queried(value) for model in self._names.real(each)]

    def subjects(self, call: Call) -> list[Model]:
        """The models that a call is about. If its receiver is of unknown type, its result may tell."""
        subject = (call.arguments.get(0) if call.method in _SHORTCUTS else None) or call.receiver
        found = []
        for each in possibilities(subject):
            queried = self._queried(each)
            if not self._dialect.has_lookups and len(queried) > 1:
                keywords = [name for name, _ in call.arguments.keywords]
                queried = [v for v in queried if all(self._names.has(v, name) for name in keywords)][:1] or queried[:1]
            found += queried or self._names.models_of(each)
        if call.method == "save":
            return found or self._rows(call.result)
        is_known = all(type(each) in (Class, Instance) for each in possibilities(subject))
        return found or (
            [] if is_known else [v for each in possibilities(call.result) for v in self._queried(each)][:1]
        )

    def _construct(self, call: Call) -> None:
        for model in self._rows(call.receiver):
            # A constructor of its own may take any arguments.
            is_plain = not defines(model.cls, "__init__")
            self._use(call, model, _keywords(call.arguments, ()), "INSERT", "constructor", or_former=is_plain)

    def _query(self, call: Call, model: Model, has_unknown_lookups: bool) -> None:
        method, arguments = call.method, call.arguments
        if method in _LISTS_FIELDS:
            operation, position, names = _LISTS_FIELDS[method]
            self._use(call, model, _texts(given(arguments.get(position, *names))), operation, "query")
            if method == "save" and not self._rows(call.receiver):
                # A serializer's `save` takes more values for its row.
                self._use(call, model, _keywords(arguments, ["commit"]), "UPDATE", "serializer", or_former=False)
            self._use(call, model, strings(arguments.get(None, "unique_fields", "on_conflict")), READ, "query")
            return
        # Whatever a model's own `get` or `update` takes, only the names of fields mean anything here.
        is_own = type(call.receiver) in (Class, Instance) and defines(model.cls, method)
        options = {each for each in _OPTIONS if not self._names.has(model, each)}
        keywords = _keywords(arguments, options)
        lookups = [path for each in arguments.values() for v in leaves(each) for path in self._dialect.lookups_in(v)]
        self.explained.update((call.module, path) for path in lookups)
        if has_unknown_lookups and any(type(v) is Handle for each in arguments.positional for v in leaves(each)):
            lookups.append(_UNTOLD)
        if method in _CONDITIONS or method in _SHORTCUTS:
            conditions = arguments.positional[method in _SHORTCUTS :] if self._dialect.has_lookups else ()
            lookups += keywords + [name for each in conditions if not is_own for name in _conditions(each)]
        if method in _TAKES_PATHS and not is_own:
            lookups += self._paths(call, model)
        self._use(call, model, lookups, READ, "query", or_former=not is_own)
        self._fragments(call, model)
        if operation := _WRITES.get(method) or (_operation(call.receiver) if method == "values" else ""):
            rows = [*arguments.positional, arguments.get(None, "set_", "update", "rows")]
            if arguments.get(None, "fields") is not None or is_own:
                rows = []
            self._use(call, model, [*keywords, *_keys_of(rows)], operation, "query", or_former=not is_own)
            self._use(call, model, strings(arguments.get(None, "index_elements")), READ, "query")
        if method in _FINDS_OR_CREATES:
            defaults = list(_keys_of([arguments.get(None, "defaults"), arguments.get(None, "create_defaults")]))
            exact = [each for each in keywords if "__" not in each]
            self._use(call, model, [*exact, *defaults], "INSERT", "query", or_former=not is_own)

    def _paths(self, call: Call, model: Model) -> list[str]:
        arguments = call.arguments
        listed = arguments.positional[:1] if call.method.startswith("date") else arguments.positional
        if not self._dialect.has_lookups:
            return [] if call.method == "values" else [path for each in listed for path in strings(each)]
        paths = [path for each in (*listed, arguments.more_positional) for path in _texts(each)]
        if call.method in ("values", "values_list"):
            renamed = [value for name, value in arguments.keywords if name not in ("flat", "named")]
            paths += [path for each in renamed for path in strings(each)]
            if not paths and not listed and not renamed:
                self._recorder.add(call.start, self._names.every(model), READ, self._names.rule("query"))
        return paths

    def _fragments(self, call: Call, model: Model) -> None:
        """The words of a piece of SQL in a query, such as `text("price > 0")`, that are columns of its table."""
        own = (literal(model.table) or "").rpartition(".")[2]
        for argument in _arguments(call.node):
            for text in _fragments(argument, is_sql=call.method == "extra"):
                words = [word for table, word in _SQL_WORD.findall(text) if word and table in ("", own)]
                if "select" not in map(str.lower, words):
                    found = [Meant(model.table, each, "alias") for each in words if each not in self._names.computed]
                    self._recorder.add(call.start, found, READ, self._names.rule("text"))

    def _run(self, call: Call) -> None:
        """`select(table)`, and a statement or a model that is given with rows: `execute(insert(User), rows)`."""
        subjects = [call.receiver, *call.arguments.positional] if call.method == "select" else []
        for table in filter(None, (self._dialect.table(each) for value in subjects for each in leaves(value))):
            for model in self._names.real(table):
                self._recorder.add(call.start, self._names.every(model), READ, self._names.rule("query"))
        first, rows = call.arguments.get(0), call.arguments.get(1, "mappings", "params", "parameters")
        for each in possibilities(first) if first and rows else ():
            if operation := _WRITES.get(call.method) or _operation(each):
                for model in (self._queried(each) or self._names.models_of(each))[:1]:
                    self._use(call, model, _keys_of([rows]), operation, "query")

    def _use(
        self, call: Call, model: Model, paths: Iterable[str], operation: str, rule: str, or_former: bool = True
    ) -> None:
        above = range(call.node.line - 1, call.function.node.line, -1) if call.function else ()
        for path in paths:
            if found := list(self._names.path(model, path, or_former=or_former)):
                spot = call.start if path == _UNTOLD else self._recorder.where(call.start, path, above)
                self._recorder.add(spot, found, operation, self._names.rule(rule))


def computed_names(call: Call) -> list[str]:
    """The attributes that a query adds to its rows: `total` in `annotate(total=Sum("price"))`."""
    is_computing = call.method in _COMPUTES and not _operation(call.receiver)
    return [name for name, _ in call.arguments.keywords] if is_computing else []


def _arguments(node: nodes.Call) -> list[nodes.Expr]:
    return [*node.args, *(each.value for each in node.keywords)]


def _operation(statement: Value) -> str:
    """Whether a statement inserts or updates."""
    roles = [role for role, _ in statement.fields] if type(statement) is Handle else []
    return next((each for each in ("INSERT", "UPDATE") if each in roles), "")


def _keywords(arguments: Arguments, options: Iterable[str]) -> list[str]:
    names = [name for name, _ in arguments.keywords if name not in options]
    return names if arguments.more_keywords is None else [*names, _UNTOLD]


def _texts(value: Value | None) -> Iterator[str]:
    """The names in a string or a list. An expression's are read apart, and of any other value they can't be told."""
    for each in leaves(value):
        if text := literal(each):
            yield text
        elif type(each) is Text and isinstance(each.parts[0], str) and "__" in each.parts[0]:
            yield f"{each.parts[0].rpartition('__')[0]}__{_UNTOLD}"
        elif type(each) not in (Const, Handle, Instance):
            yield _UNTOLD


def _conditions(value: Value) -> Sequence[str]:
    """A positional argument of a filter that is no known expression may test any column."""
    return [_UNTOLD for each in possibilities(value) if type(each) not in (Const, Handle, Instance, Seq, Map)]


def _keys_of(rows: Iterable[Value | None]) -> Iterator[str]:
    """The keys of dictionaries, or of the dictionaries in lists."""
    for each in (option for row in rows if row is not None for option in possibilities(row)):
        if type(each) is Seq:
            yield from _keys_of(each.items)
        elif type(each) is Map:
            yield from (name for key, _ in each.entries for name in _texts(key))
            yield from [] if each.exact or each.entries else [_UNTOLD]
        elif type(each) not in (Const, Class, Handle):
            yield _UNTOLD


def _fragments(node: nodes.Node, is_sql: bool) -> Iterator[str]:
    if type(node) is nodes.Literal:
        yield from [node.value] if is_sql and isinstance(node.value, str) else []
    elif type(node) is nodes.Call and next(words_in(node.func), "") in _SQL_FRAGMENTS:
        for each in node.args[:1] if next(words_in(node.func)) != "load_only" else node.args:
            yield from _fragments(each, is_sql=True)
    else:
        for child in children(node):
            yield from _fragments(child, is_sql)
