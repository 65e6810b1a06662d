"""Notes the attributes and calls that the interpreter meets, and in the end turns the notes into flows of columns."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import Function, ModuleInfo, symbol_at
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Class,
    Func,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Unknown,
    Value,
    literal,
    possibilities,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.flows.columns import LooseAttribute
from analyzer.flows.graph import name_of
from analyzer.flows.location import Location
from analyzer.flows.resource import UNKNOWN_COLUMN
from analyzer.libraries.orm.core.columns import calls, handed_rows
from analyzer.libraries.orm.core.columns.calls import Call, Calls
from analyzer.libraries.orm.core.columns.declarations import Declarations, fields_read_from_rows
from analyzer.libraries.orm.core.columns.dialect import Dialect
from analyzer.libraries.orm.core.columns.forwarding import as_written, forwarded, rest_parameter
from analyzer.libraries.orm.core.columns.handed_rows import HandedRows
from analyzer.libraries.orm.core.columns.names import Meant, Names
from analyzer.libraries.orm.core.columns.recorder import READ, Recorder, Spot
from analyzer.libraries.orm.core.columns.templates import TemplateColumns
from analyzer.libraries.orm.core.reading import strings
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk, words_in

_METHODS = calls.METHODS | calls.EXPRESSIONS | handed_rows.METHODS
_COLUMN_SETS = ("c", "columns")
_MAY_GIVE_ROWS = ("django", "rest_framework", "sql", "flask", "fastapi", "peewee", "playhouse", "tortoise")
"""The packages whose results of unknown type may be rows. Those of any other package are taken for its own objects."""


class _Seen(NamedTuple):
    module: ModuleInfo
    node: nodes.Attribute
    writes: bool


class OrmColumns(Library):
    def __init__(self, world: World, dialects: Sequence[Dialect]) -> None:
        super().__init__(world)
        self._dialects = dialects
        self._catalogs = [each.orm.catalog for each in dialects]
        self._kinds = tuple(f"{each.orm}." for each in self._catalogs)
        self._scanned = set(world.modules())
        self._is_on = False
        self._receivers: dict[_Seen, dict[Value, None]] = defaultdict(dict)
        """What each attribute was read from or set on: a class, an ORM's handle, `RUN_TIME`, or `NONE` for the rest."""
        self._calls: dict[Call, None] = {}
        self._callers: dict[Function, dict[Call, None]] = defaultdict(dict)
        """The calls of each function that has `**kwargs`."""

    def start(self) -> None:
        self._is_on = any(each.is_used for each in self._catalogs)

    def _is_watching(self, frame: Frame) -> bool:
        # Models may come from another repository, so that this one imports no ORM.
        self._is_on = self._is_on or any(each.classes for each in self._catalogs)
        return self._is_on and frame.module in self._scanned

    def saw_attribute(self, frame: Frame, node: nodes.Attribute, receiver: Value, writes: bool) -> None:
        if self._is_watching(frame):
            receivers = self._receivers[_Seen(frame.module, node, writes)]
            for each in possibilities(receiver):
                if each != NONE:
                    receivers[self._type_of(each)] = None

    def _type_of(self, value: Value) -> Value:
        if type(value) is Instance:
            return Class(value.cls)
        if type(value) is Class or (type(value) is Handle and value.kind.startswith(self._kinds)):
            return value
        if type(value) not in (Member, Param, Unknown):
            return NONE
        while type(value) is Member:
            value = value.receiver
        is_foreign = type(value) is Unknown and value.origin and not value.origin.startswith(_MAY_GIVE_ROWS)
        return NONE if is_foreign else RUN_TIME

    def saw_call(
        self, frame: Frame, node: nodes.Call, receiver: Value, callee: Value, arguments: Arguments, result: Value
    ) -> None:
        if not self._is_watching(frame):
            return
        method = calls.method_of(node)
        if frame.outermost is not frame and (type(callee) is Func or method in ("filter", "exclude", "get")):
            arguments = as_written(frame.function, node, arguments)
        if classes := [each for each in possibilities(callee) if type(each) is Class]:
            for each in classes if node.keywords or (node.args and classes[0].info.foreign_bases) else ():
                self._calls[Call(frame.module, frame.function, node, "", each, arguments, NONE)] = None
        elif method in _METHODS and type(receiver) is not Map:
            self._calls[Call(frame.module, frame.function, node, method, receiver, arguments, result)] = None
        elif method.startswith("get_") and type(node.func) is nodes.Attribute and type(callee) is Member:
            self.saw_attribute(frame, node.func, receiver, writes=False)
        if type(callee) is Func and node.keywords and rest_parameter(callee.function):
            self._callers[callee.function][Call(frame.module, frame.function, node, "", receiver, arguments, NONE)] = (
                None
            )

    def finish(self) -> None:
        orms = [Names(each) for each in self._dialects if each.orm.catalog.classes or each.orm.catalog.is_used]
        recorder, seen = Recorder(self.world), list(self._calls)
        computed = {name for call in seen for name in calls.computed_names(call)}
        for names in orms:
            names.computed = computed
            declarations = Declarations(self.world, names, recorder)
            declarations.read()
            self._read_items(names, recorder)
            handed = HandedRows(names, recorder, declarations)
            for call in seen:
                handed.read(call)
        self._read_calls(orms, recorder, seen)
        written = {node: operation for call in seen for node, operation in calls.written_attributes(call)}
        self._read_attributes(orms, recorder, written)
        templates = TemplateColumns(self.world, orms, recorder)
        for rendering, chains in [each for dialect in self._dialects for each in dialect.orm.renderings.items()]:
            if rendering.module in self._scanned:
                templates.read(rendering, chains)
        for cls in list(self.world.classes()) if orms else ():
            for name in fields_read_from_rows(cls) if cls.annotations and cls.module in self._scanned else ():
                self._note_untyped(Spot(cls.module, cls.lines.get(name, cls.node.line)), name, cls.name)
        recorder.flush()

    def _read_calls(self, orms: Sequence[Names], recorder: Recorder, seen: Sequence[Call]) -> None:
        expressions = [call for call in seen if call.method in calls.EXPRESSIONS]
        vague: set[Function | None] = {call.function for call in expressions if _has_unknown_names(call)} - {None}
        readers = [Calls(names, recorder) for names in orms]
        queries = [call for call in seen if not call.method or call.method in calls.METHODS]
        callers = {function: list(found) for function, found in self._callers.items()}
        for reader in readers:
            for call in (*queries, *forwarded(queries, callers, reader.subjects)):
                reader.read(call, call.function in vague)
        for call in queries:
            subject = call.arguments.get(0) if call.method in ("getattr", "setattr") else None
            if subject and all(self._type_of(each) is RUN_TIME for each in possibilities(subject)):
                for name in strings(call.arguments.get(1)):
                    holder = next(words_in(call.node.args[0]), "") if call.node.args else ""
                    self._note_untyped(Spot(call.module, call.node.line), name, holder, call.method == "setattr")
        explained = {each for reader in readers for each in reader.explained}
        for call in expressions:
            for path in (*(name for name, _ in call.arguments.keywords), *strings(call.arguments.get(0))):
                parts = path.split("__") if (call.module, path) not in explained else []
                for holder, name in zip(["", *parts], parts, strict=False):
                    self._note_untyped(recorder.where(Spot(call.module, call.node.line), path), name, holder)

    def _read_attributes(self, orms: Sequence[Names], recorder: Recorder, written: dict[nodes.Attribute, str]) -> None:
        tables = {seen.node: list(held) for seen, held in self._receivers.items() if seen.node.attr in _COLUMN_SETS}
        for (module, node, writes), receivers in list(self._receivers.items()):
            spot, operation = Spot(module, node.line), written.get(node, "UPDATE" if writes else READ)
            of_table = tables.get(node.value, []) if type(node.value) is nodes.Attribute else []
            is_typed = any(each is not RUN_TIME and not _is_unknown_row(orms, each) for each in receivers)
            for names in orms:
                rule = names.rule("attribute")
                recorder.add(spot, _of_tables(names, of_table, node.attr), operation, rule)
                for receiver in list(receivers):
                    models = names.models_of(receiver) if receiver is not RUN_TIME and receiver is not NONE else []
                    may = "depends on the subclass" if len(models) > 1 else ""
                    for model in models:
                        if node.attr == "__dict__":
                            recorder.add(spot, names.untold(model), READ, rule, may)
                        else:
                            found = names.attribute(model, node.attr, or_former=len(models) == 1)
                            recorder.add(spot, found, operation, rule, may)
            if orms and not is_typed:
                self._note_untyped(spot, node.attr, _holder(node.value), writes)

    def _read_items(self, names: Names, recorder: Recorder) -> None:
        """The columns of `table.c["name"]`."""
        tables = {
            seen: list(held)
            for seen, held in self._receivers.items()
            if seen.node.attr in _COLUMN_SETS and any(map(names.dialect.table, held))
        }
        for module in dict.fromkeys(seen.module for seen in tables):
            for node in walk([module.node] if module.node else []):
                if type(node) is nodes.Subscript and type(node.value) is nodes.Attribute:
                    name = str(node.index.value) if type(node.index) is nodes.Literal else UNKNOWN_COLUMN
                    found = _of_tables(names, tables.get(_Seen(module, node.value, False), []), name)
                    recorder.add(Spot(module, node.line), found, READ, names.rule("attribute"))

    def _note_untyped(self, spot: Spot, name: str, holder: str, writes: bool = False) -> None:
        place = Location(self.world.tree.name, spot.module.path, spot.line)
        function = name_of(symbol_at(spot.module, spot.line))
        self.world.note_attribute(LooseAttribute(place, name, holder, function, writes))


def _of_tables(names: Names, receivers: Sequence[Value], name: str) -> Iterator[Meant]:
    """The column of `table.c.name`. Its table may also have a model, which calls the column something else."""
    for table in filter(None, map(names.dialect.table, receivers)):
        known = names.columns(table).get(name)
        yield Meant(table.table, known[1].name if known else name)


def _is_unknown_row(orms: Sequence[Names], value: Value) -> bool:
    """Whether a handle is a row of a model that is not known."""
    if type(value) is not Handle:
        return False
    return any((model := names.catalog.of_row(value)) and not names.real(model) for names in orms)


def _has_unknown_names(expression: Call) -> bool:
    arguments = expression.arguments
    if expression.method == "Q":
        return arguments.more_keywords is not None
    return any(literal(each) is None for first in arguments.positional[:1] for each in possibilities(first))


def _holder(node: nodes.Expr) -> str:
    """The last name in an expression: `order` in `self.order`, `get_order` in `get_order(key)`."""
    return next(words_in(node), "")
