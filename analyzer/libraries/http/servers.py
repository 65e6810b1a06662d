"""Notes the routers and routes that the code declares, to be walked when all are known."""

from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    TRUE,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Member,
    Unknown,
    Value,
    handle,
    literal,
    sequence,
)
from analyzer.evaluate.library import Access, Frame, Library, World
from analyzer.libraries.http import declared_routes, route_shapes, router_templates, subclasses
from analyzer.libraries.http.frameworks import (
    DECORATOR,
    FUNCTIONS,
    METHODS,
    PACKAGES,
    UNMISTAKABLE,
    Call,
    construct,
    router_kind,
)
from analyzer.libraries.http.patterns import PATTERN, ROOT, VIEW, Registry, is_router, site_of
from analyzer.libraries.http.routes import Routes
from analyzer.libraries.http.urls import VERBS
from analyzer.libraries.http.views import is_falcon_resource
from analyzer.syntax import nodes
from analyzer.syntax.reading import walk

_URL_PACKAGES = ("django.urls", "django.conf.urls", "rest_framework")
_ADDS_HANDLER = ("add_route", "add_handler")
_VERB_METHODS = frozenset(map(str.lower, VERBS))
_ADDS_VERB = frozenset(f"add_{verb.lower()}" for verb in VERBS)


class Servers(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._registry = Registry()
        self._decorated: dict[ModuleInfo, dict[int, nodes.FunctionDef]] = {}
        """For some modules, the function under the decorator on each line."""

    def knows(self, package: str) -> bool:
        return package in PACKAGES or package == "litestar"

    def claims(self, cls: ClassInfo) -> bool:
        for decorator in cls.decorators:
            if type(decorator) is Handle and decorator.kind == DECORATOR:
                self._decorate(self.world.frame(cls.module, cls.node.line), decorator, Class(cls))
        return bool(subclasses.router_base(cls))

    def annotated(self, name: str, parameters: Sequence[Value | None], deps: int) -> Value | None:
        kind = router_kind(name)
        return handle(kind, {"framework": Const(name.partition(".")[0])}, deps) if kind else None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        if type(receiver) is Instance and (router := subclasses.router_of(receiver)):
            return None if frame.plain_attribute(receiver, name) else frame.attribute(router, name)
        if name in ("router", "registry", "urls", "routes") and is_router(receiver):
            return receiver if name in ("router", "registry") else sequence([receiver])
        return None

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External:
            if callee.name in FUNCTIONS:
                return FUNCTIONS[callee.name](Call(self.world, frame, self._registry, ROOT, arguments))
            if callee.name in declared_routes.FUNCTIONS:
                return declared_routes.FUNCTIONS[callee.name](Call(self.world, frame, self._registry, ROOT, arguments))
            if callee.name in router_templates.CONSTRUCTORS:
                return router_templates.CONSTRUCTORS[callee.name](arguments)
            if router_kind(callee.name):
                return construct(Call(self.world, frame, self._registry, ROOT, arguments), callee.name)
            return handle(VIEW) if callee.name.endswith(".as_view") else None
        if type(callee) is Member:
            if callee.name == "as_view" and type(callee.receiver) is Class:
                return handle(VIEW, {"class": callee.receiver, "actions": arguments.get(0, "actions") or NONE})
            if callee.name in METHODS:
                router = callee.receiver
                router = (subclasses.router_of(router) if type(router) is Instance else None) or router
                if type(router) is Handle and router.get("framework") == Const("tastypie"):
                    return declared_routes.register_resource(Call(self.world, frame, self._registry, router, arguments))
                if is_router(router):
                    return METHODS[callee.name](Call(self.world, frame, self._registry, router, arguments))
        elif type(callee) is Class and subclasses.router_base(callee.info):
            return subclasses.instantiate(Call(self.world, frame, self._registry, ROOT, arguments), callee.info)
        elif type(callee) is Handle and callee.kind == DECORATOR and arguments.positional:
            return self._decorate(frame, callee, arguments.positional[0])
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if type(view := arguments.get(0)) is Handle and view.kind == VIEW and type(receiver) in (External, Unknown):
            # A decorator from a package that was not scanned, as in `csrf_exempt(Orders.as_view())`.
            return view
        if receiver == External("litestar"):
            return None
        if method in _VERB_METHODS and (decorated := self._decorated_here(frame, arguments)):
            if route_shapes.declares_request(decorated):
                return RUN_TIME
            frame.needs_type(receiver)
            return METHODS[method](Call(self.world, frame, self._registry, ROOT, arguments))
        if type(receiver) is External and method.endswith(("Router", "Blueprint")):
            is_unknown = not self.world.knows(receiver.name.partition(".")[0])
            if is_unknown and (literal(arguments.get(None, "prefix", "url_prefix")) or "").startswith("/"):
                return construct(Call(self.world, frame, self._registry, ROOT, arguments), f"{receiver.name}.{method}")
        if method == "connect":
            return declared_routes.connect(Call(self.world, frame, self._registry, ROOT, arguments))
        if method == "resource" and arguments.get(None, "controller"):
            return declared_routes.resource(Call(self.world, frame, self._registry, ROOT, arguments))
        is_falcon = method == "add_route" and is_falcon_resource(arguments.get(1))
        is_aiohttp = method in _ADDS_VERB and type(arguments.get(1, "handler")) is Func
        if method not in UNMISTAKABLE and not is_falcon and not is_aiohttp:
            return NONE if self._add_by_shape(frame, receiver, method, arguments) else None
        first = arguments.get(0, "rule", "path", "router", "blueprint")
        if first is None or not (is_router(first) or (literal(first) or "").startswith("/")):
            return None
        frame.needs_type(receiver)
        return METHODS[method](Call(self.world, frame, self._registry, ROOT, arguments))

    def _decorated_here(self, frame: Frame, given: Arguments) -> nodes.FunctionDef | None:
        """The function that a call with a path decorates, as `@app.get("/orders")` does whatever `app` is."""
        if not (literal(given.get(0, "path", "rule")) or "").startswith("/") or frame.module.node is None:
            return None
        if frame.module not in self._decorated:
            functions = (each for each in walk(frame.module.node.body) if type(each) is nodes.FunctionDef)
            self._decorated[frame.module] = {each.line: node for node in functions for each in node.decorators}
        return self._decorated[frame.module].get(frame.line)

    def called_library(self, frame: Frame, function: Function, arguments: Arguments, found: Sequence[Access]) -> None:
        if function.name in _ADDS_HANDLER:
            self._add_by_shape(frame, NONE, function.name, arguments)

    def _add_by_shape(self, frame: Frame, receiver: Value, method: str, given: Arguments) -> bool:
        if not route_shapes.may_add_route(method):
            return False
        is_added = route_shapes.add_by_call(Call(self.world, frame, self._registry, ROOT, given), method)
        if is_added:
            frame.needs_type(receiver)
        return is_added

    def _decorate(self, frame: Frame, decorator: Handle, view: Value) -> Value:
        started = decorator.need("pattern")
        if type(started) is Handle:
            entry = handle(PATTERN, {**dict(started.fields), "target": view, "decorates": TRUE})
            self._registry.add(frame, decorator.need("router"), entry, site_of(started))
        return view

    def finish(self) -> None:
        route_shapes.add_declared(self.world, self._registry)
        modules = [each for each in self.world.modules() if self._holds_urls(each)]
        Routes(self.world, self._registry.settled()).emit(modules)

    def _holds_urls(self, module: ModuleInfo) -> bool:
        imports = module.node.imports if module.node else ()
        candidate = module.path.endswith("urls.py") or any(each.module.startswith(_URL_PACKAGES) for each in imports)
        return candidate and "urlpatterns" in module.names
