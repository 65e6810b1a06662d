"""Ariadne's resolvers: the first parameter is the object whose field is asked for."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Instance, Value, literal
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in


class Resolvers(Library):
    def __init__(self, world: World, catalogs: Sequence[Catalog[Model]]) -> None:
        super().__init__(world)
        self._catalogs = catalogs

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        if parameter is not function.node.parameters[0]:
            return None
        name = self._object_type(function)
        models = [model for catalog in self._catalogs for model in catalog.called(name) if model.name == name]
        classes = [model.cls for model in models if model.cls and not model.abstract]
        return Instance(classes[0]) if len(classes) == 1 else None

    def _object_type(self, function: Function) -> str:
        """`Order`, for a function under `@order.field(...)` in a module that has `order = ObjectType("Order")`."""
        words = [list(words_in(each.value)) for each in function.node.decorators]
        variables = {each[1] for each in words if len(each) == 2 and each[0] == "field"}
        for statement in function.module.node.body if variables and function.module.node else ():
            if type(statement) is nodes.Assign and type(call := statement.value) is nodes.Call and call.args:
                is_assigned = any(type(each) is nodes.Name and each.id in variables for each in statement.targets)
                if is_assigned and next(words_in(call), "").endswith("ObjectType"):
                    return literal(self.world.frame(function.module, call.line).evaluate(call.args[0])) or ""
        return ""
