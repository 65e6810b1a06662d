"""Routers of scanned classes that inherit from a framework's. Each is told from the others by where it is made."""

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.values import Const, Func, Instance, Value, arguments, handle
from analyzer.libraries.http.frameworks import Call, construct, router_kind
from analyzer.libraries.http.patterns import ROUTER
from analyzer.syntax import nodes

_FIELD = "<router>"
_ROUTER_NAMES = ("Router", "Blueprint", "Namespace", "Api", "App", "falcon.API", "NestedMixin")


def router_base(cls: ClassInfo) -> str:
    names = cls.external_bases
    return next((name for name in names if name.endswith(_ROUTER_NAMES) and router_kind(name)), "")


def router_of(instance: Instance) -> Value | None:
    base = router_base(instance.cls)
    if not base:
        return None
    return dict(instance.fields).get(_FIELD) or handle(
        ROUTER, {"framework": Const(base.partition(".")[0])}, instance.deps
    )


def instantiate(call: Call, cls: ClassInfo) -> Value:
    given, constructor = call.given, cls.member("__init__")
    if type(constructor) is Func:
        node = constructor.function.node
        named = dict(zip((each.name for each in node.parameters[1:]), given.positional, strict=False))
        call.given = arguments(given.positional, named | dict(given.keywords) | _fixed_keywords(node))
    router = construct(call, router_base(cls), cls.member("routes"))
    instance = Instance(cls, given, ((_FIELD, router),), deps=given.deps)
    if type(constructor) is Func:
        call.frame.call(Func(constructor.function, (), instance, deps=given.deps), given)
    return instance


def _fixed_keywords(constructor: nodes.FunctionDef) -> dict[str, Value]:
    """The literals of `super().__init__(prefix="/admin")`."""
    calls = (each.value for each in constructor.body if type(each) is nodes.Evaluate)
    return {
        keyword.name: Const(keyword.value.value)
        for call in calls
        if type(call) is nodes.Call and type(call.func) is nodes.Attribute and call.func.attr == "__init__"
        for keyword in call.keywords
        if keyword.name and type(keyword.value) is nodes.Literal
    }
