"""Pyramid's routes, which meet their views by name, and Cornice's services."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import (
    NONE,
    Arguments,
    Class,
    Const,
    External,
    Func,
    Handle,
    Member,
    Value,
    handle,
    literal,
)
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.http.routes import serve
from analyzer.libraries.http.urls import ANY_VERB, VERBS, route_path
from analyzer.libraries.http.views import innermost, verbs_in
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

_SERVICE = "cornice.service"
_DECORATOR = "cornice.decorator"
_OPTIONS = ("route_name", "request_method")


class PyramidRoutes(Library):
    subjects = ("cornice", _SERVICE, _DECORATOR, ".add_route", ".add_view")

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._routes: dict[str, dict[tuple[str, Value | None], None]] = defaultdict(dict)
        """The path and methods of the routes of each name."""
        self._views: dict[tuple[Value, str, Value | None], None] = {}
        """Each view with its route's name and its methods."""

    def knows(self, package: str) -> bool:
        return package == "cornice"

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name in ("cornice.Service", "cornice.service.Service"):
            path = arguments.get(1, "path")
            return handle(_SERVICE, {"path": path}) if path else None
        if type(callee) is Member and type(service := callee.receiver) is Handle and service.kind == _SERVICE:
            is_verb = callee.name.upper() in VERBS
            return handle(_DECORATOR, {"path": service.need("path"), "verb": Const(callee.name)}) if is_verb else None
        if type(callee) is Handle and callee.kind == _DECORATOR and (view := arguments.get(0)):
            if text := literal(callee.get("path")):
                self._routes[text][text, None] = None
                self._views[view, text, callee.need("verb")] = None
            return view
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        if method == "add_route" and (name := literal(arguments.get(0, "name"))) and "/" not in name:
            if (path := literal(arguments.get(1, "pattern"))) is not None and name not in VERBS:
                self._routes[name][path, arguments.get(None, "request_method")] = None
        elif method == "add_view" and (name := literal(arguments.get(None, "route_name"))):
            view = arguments.get(0, "view") or NONE
            view = self.world.resolve(dotted, frame.module) if (dotted := literal(view)) else view
            self._views[view, name, arguments.get(None, "request_method")] = None
        return None

    def finish(self) -> None:
        decorated = (
            [view for module in self.world.modules() for view in self._decorated(module)] if self._routes else []
        )
        for view, name, methods in [*self._views, *decorated]:
            code = innermost(view)
            if type(code) is Func:
                site = code.function.module, code.function.node.line
            elif type(code) is Class:
                site = code.info.module, code.info.node.line
            else:
                continue
            for path, allowed in self._routes.get(name, ()) if site[0].tree is self.world.tree else ():
                for verb in verbs_in(methods) or verbs_in(allowed) or [ANY_VERB]:
                    serve(self.world, site, verb, route_path(re.sub(r"\*\w+$", "*", path)), code, "http.route")

    def _decorated(self, module: ModuleInfo) -> Iterator[tuple[Value, str, Value | None]]:
        """The functions and classes under `@view_config` or a wrapper of it, with what `@view_defaults` adds."""
        views: list[tuple[Value, nodes.FunctionDef | nodes.ClassDef, ClassInfo | None]] = [
            *((Func(function), function.node, function.owner) for function in module.functions),
            *((Class(cls), cls.node, cls) for cls in module.classes),
        ]
        for view, node, owner in views:
            for given in self._options(module, node, defaults=False):
                around = (self._options(cls.module, cls.node, defaults=True) for cls in (owner.mro if owner else ()))
                merged = next(chain.from_iterable(around), {}) | given
                if name := literal(merged.get("route_name")):
                    yield view, name, merged.get("request_method")

    def _options(
        self, module: ModuleInfo, node: nodes.FunctionDef | nodes.ClassDef, *, defaults: bool
    ) -> Iterator[dict[str, Value]]:
        for call in (each.value for each in node.decorators):
            if type(call) is not nodes.Call or last_word(call.func).endswith("defaults") != defaults:
                continue
            if last_word(call.func) == "view_config" or any(each.name in _OPTIONS for each in call.keywords):
                frame = self.world.scratch(module)
                yield {each.name: frame.evaluate(each.value) for each in call.keywords if each.name in _OPTIONS}
