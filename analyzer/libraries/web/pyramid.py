"""Objects that Pyramid hands to views: their context, and the services of `pyramid_services`."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Class,
    Instance,
    Value,
    arguments,
    literal,
    options,
    union,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_REGISTERS = "register_service_factory"


class Pyramid(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._factories: dict[str, tuple[ModuleInfo, int, Value]] = {}
        self._implementers: dict[str, list[ClassInfo]] = {}

    def claims(self, cls: ClassInfo) -> bool:
        for call in _decorator_calls(cls.node, "implementer"):
            for interface in call.args:
                self._implementers.setdefault(next(words_in(interface), ""), []).append(cls)
        return False

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if method == _REGISTERS:
            if (name := literal(arguments.get(None, "name"))) and (factory := arguments.get(0, "service_factory")):
                self._factories[name] = frame.module, frame.line, factory
        elif method == "find_service":
            classes = self._services(arguments.get(0, "iface"), literal(arguments.get(None, "name")))
            return union(map(Instance, classes)) if classes else None
        return None

    def parameter(self, frame: Frame, function: Function, parameter: nodes.Parameter, deps: int) -> Value | None:
        """`@view_config(context=Project)` on a view, or `@view_defaults` on its class, types `(context, request)`."""
        is_constructor = function.name == "__init__" and function.owner is not None
        taken = function.node.parameters[is_constructor:]
        if len(taken) != 2 or taken[0] is not parameter or taken[1].name != "request":
            return None
        decorated = function.owner.node if is_constructor and function.owner else function.node
        declared = [
            self.world.frame(function.module, call.line).evaluate(keyword.value)
            for call in _decorator_calls(decorated, "view_")
            for keyword in call.keywords
            if keyword.name == "context"
        ]
        instances = [Instance(each.info, deps=deps) for each in declared if type(each) is Class]
        return union(instances) if instances else None

    def _services(self, interface: Value | None, name: str | None) -> list[ClassInfo]:
        if type(interface) is Class:
            return self._implementers.get(interface.info.name, [interface.info])
        self.world.run_mentions(_REGISTERS)
        if name not in self._factories:
            return []
        module, line, factory = self._factories[name]
        if dotted := literal(factory):
            package = module.name if module.path.endswith("__init__.py") else module.name.rpartition(".")[0]
            factory = self.world.resolve(package * dotted.startswith(".") + dotted.replace(":", "."), module)
        made = self.world.frame(module, line).call(factory, arguments([RUN_TIME, RUN_TIME]))
        return [each.cls for each in options(made) if type(each) is Instance]


def _decorator_calls(node: nodes.ClassDef | nodes.FunctionDef, prefix: str) -> list[nodes.Call]:
    calls = [each.value for each in node.decorators if type(each.value) is nodes.Call]
    return [call for call in calls if next(words_in(call), "").startswith(prefix)]
