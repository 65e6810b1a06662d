"""Views that return rows, and leave it to the framework to serialise them by a schema that a decorator names."""

from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Func, Map, Value, class_behind
from analyzer.evaluate.library import Library, World
from analyzer.libraries.web.callbacks import FROM_THE_REQUEST
from analyzer.libraries.web.marshalling import read_fields
from analyzer.libraries.web.serializers import Serializers, schemas_in
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_ROUTES = frozenset({"get", "post", "put", "patch", "delete", "api_route"})
_NAME_A_SCHEMA = frozenset({"marshal_with", "marshal_list_with", "response", "output"})
"""Flask-RESTful's, Flask-RESTX's, flask-apispec's, flask-smorest's, APIFairy's and APIFlask's decorators."""


class Responses(Library):
    def __init__(self, world: World, serializers: Serializers) -> None:
        super().__init__(world)
        self._serializers = serializers

    def finish(self) -> None:
        for module in self.world.modules() if self._serializers.has_models else ():
            for function in module.functions:
                for decorator, schema in self._schemas(function):
                    self._serialise(function, decorator, schema)

    def _schemas(self, function: Function) -> Iterator[tuple[str, Value]]:
        for call in (each.value for each in function.node.decorators if type(each.value) is nodes.Call):
            name, written = next(words_in(call), ""), []
            if name in _ROUTES:
                written = [each.value for each in call.keywords if each.name == "response_model"]
                written = written or list(filter(None, [function.node.returns]))
            elif name in _NAME_A_SCHEMA:
                written = call.args[:2]
            for expression in written:
                yield from ((name, v) for v in schemas_in(self.world.scratch(function.module).evaluate(expression)))

    def _serialise(self, function: Function, decorator: str, schema: Value) -> None:
        cls = class_behind(schema)
        # Flask-RESTX's `response` only documents its fields.
        is_fields = type(schema) is Map and decorator.startswith("marshal")
        if not is_fields and not (cls and cls.foreign_bases):
            return
        returned = self.world.scratch(function.module).call(Func(function), FROM_THE_REQUEST)
        frame = self.world.frame(function.module, function.node.line)
        if is_fields:
            read_fields(frame, schema, returned)
        else:
            self._serializers.read(frame, schema, returned)
