"""Calls that are handed rows or a model, and take the names of fields from somewhere else: a form, a key, a format."""

import re
from collections.abc import Iterable

from analyzer.evaluate.domain.values import Class, Instance, Value, class_behind, literal, possibilities
from analyzer.libraries.orm.core.columns.calls import Call
from analyzer.libraries.orm.core.columns.declarations import Declarations
from analyzer.libraries.orm.core.columns.names import Names
from analyzer.libraries.orm.core.columns.recorder import READ, Recorder
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import defines, leaves, strings
from analyzer.syntax import nodes
from analyzer.syntax.reading import attributes_of, words_in

_SORTS = frozenset({"sort", "sorted", "min", "max", "groupby"})
_DUMPS = frozenset({"model_to_dict", "vars", "asdict", "model_dump", "dict"})
_VALIDATES = frozenset({"model_validate", "from_orm"})
_FACTORIES = frozenset({"modelform_factory", "modelformset_factory", "inlineformset_factory", "register"})
_BINDS = {"dump": READ, "dumps": READ, "populate_obj": "UPDATE"}
METHODS = frozenset({*_SORTS, *_DUMPS, *_VALIDATES, *_FACTORIES, *_BINDS, "format", "refresh"})
_FORMAT_FIELD = re.compile(r"(?<!\{)\{(\w*)\.([\w.]+)")


class HandedRows:
    def __init__(self, names: Names, recorder: Recorder, declarations: Declarations) -> None:
        self._names = names
        self._recorder = recorder
        self._declarations = declarations

    def read(self, call: Call) -> None:
        method, arguments = call.method, call.arguments
        if not method or method in _BINDS:
            self._bind(call)
        elif method in _SORTS:
            key = next((each.value for each in call.node.keywords if each.name == "key"), None)
            rows = call.receiver if method == "sort" else arguments.get(0)
            self._use(call, rows, _read_by_key(key), "attribute")
        elif method == "format":
            for index, (name, path) in enumerate(_FORMAT_FIELD.findall(literal(call.receiver) or "")):
                position = int(name[:9]) if name.isdecimal() else None if name else index
                self._use(call, arguments.get(position, name), [path], "attribute")
        elif method == "refresh":
            self._use(call, arguments.get(0), strings(arguments.get(1, "attribute_names")), "query")
        elif method in _FACTORIES:
            listed = [value for name, value in arguments.keywords if name.endswith(("fields", "_display", "_filter"))]
            model = arguments.get(int(method.startswith("inline")), "model")
            self._use(call, model, [path for each in listed for path in strings(each)], "form")
        elif method in _VALIDATES and type(call.receiver) is Class:
            self._validate(call, call.receiver)
        elif method in _DUMPS:
            self._dump(call)

    def _models(self, value: Value | None) -> list[Model]:
        """Those of a model, a row, a list of rows or a query."""
        names, held = self._names, list(leaves(value))
        queried = [model for each in held for one in names.dialect.queried(each)[:1] for model in names.real(one)]
        return list(dict.fromkeys(queried or (model for each in held for model in names.models_of(each))))

    def _bind(self, call: Call) -> None:
        """A form, serializer or admin view that does not name its model, but is given it or a row of it."""
        given = call.arguments.get(0, "obj", "instance", "model")
        for cls in filter(None, map(class_behind, possibilities(call.receiver))):
            for model in self._models(given) if cls.foreign_bases else ():
                self._declarations.of_bound(cls, model, _BINDS.get(call.method, READ))

    def _validate(self, call: Call, schema: Class) -> None:
        """`Schema.model_validate(row)` reads what the schema declares. A model's own fills a new row from anything."""
        for model in self._names.models_of(schema):
            self._recorder.add(call.start, self._names.untold(model), "INSERT", self._names.rule("constructor"))
        declared = [name for owner in schema.info.mro for name in owner.annotations]
        for model in self._models(call.arguments.get(0)):
            found = [each for name in declared for each in self._names.attribute(model, name, or_former=False)]
            self._recorder.add(call.start, found, READ, self._names.rule("serializer"))

    def _dump(self, call: Call) -> None:
        is_method = call.method in ("model_dump", "dict")
        row = call.receiver if is_method else call.arguments.get(0)
        if is_method and type(row) is not Instance:
            return
        if listed := strings(call.arguments.get(None, "fields", "include")):
            self._use(call, row, listed, "serializer")
            return
        left_out = frozenset(strings(call.arguments.get(None, "exclude")))
        for model in self._models(row):
            if not defines(model.cls, call.method):
                self._recorder.add(call.start, self._names.every(model, left_out), READ, self._names.rule("serializer"))

    def _use(self, call: Call, rows: Value | None, paths: Iterable[str], rule: str) -> None:
        for path in paths:
            for model in self._models(rows):
                spot = self._recorder.where(call.start, path)
                self._recorder.add(spot, self._names.path(model, path), READ, self._names.rule(rule))


def _read_by_key(key: nodes.Expr | None) -> list[str]:
    """The attributes that `attrgetter("price")` or `lambda seat: seat.price` reads."""
    if type(key) is nodes.Call and next(words_in(key.func), "") == "attrgetter":
        return [each.value for each in key.args if type(each) is nodes.Literal and isinstance(each.value, str)]
    if type(key) is nodes.Lambda and key.function.parameters:
        return list(attributes_of(key.function.parameters[0].name, key.function))
    return []
