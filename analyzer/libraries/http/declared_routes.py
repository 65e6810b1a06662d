"""Frameworks whose routes are read from what a class or decorator declares: Litestar, Tastypie and Routes."""

import re
from collections.abc import Callable, Iterator

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    TRUE,
    Class,
    Const,
    Func,
    Handle,
    Instance,
    Map,
    Value,
    class_behind,
    handle,
    literal,
    sequence,
)
from analyzer.libraries.http.frameworks import Call
from analyzer.libraries.http.patterns import ROUTER, flattened, is_router, place
from analyzer.libraries.http.urls import VERBS
from analyzer.libraries.http.views import innermost, verbs_in
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

_TASTYPIE_VERBS = ("get", "post", "put", "patch", "delete")
_OLD_PLACEHOLDER = re.compile(r"(?<![^/.])[:*](?:\w+|\(\w+\))")
_RESOURCE_ACTIONS: tuple[tuple[str, Value, str], ...] = (
    ("index", Const("GET"), ""),
    ("create", Const("POST"), ""),
    ("show", Const("GET"), "/*"),
    ("update", Const("PUT"), "/*"),
    ("delete", Const("DELETE"), "/*"),
)


def _router(call: Call, framework: str, prefix: Value | None, **more: Value) -> Handle:
    router = handle(ROUTER, {"framework": Const(framework), "prefix": prefix or EMPTY, **place(call.frame), **more})
    call.router = router
    return router


def _litestar(call: Call, prefix: Value | None, handlers: Value | None, **more: Value) -> Value:
    router = _router(call, "litestar", prefix, **more)
    for each in flattened(handlers or NONE):
        if is_router(each):
            call.add(None, each, mounts=TRUE)
        elif type(function := innermost(each)) is Func:
            _add_handler(call, EMPTY, function.function)
        elif type(each) is Class:
            for method in (method for cls in each.info.mro for method in cls.methods):
                _add_handler(call, each.info.member("path") or EMPTY, method)
    return router


def _add_handler(call: Call, prefix: Value, function: Function) -> None:
    for decorator in (each.value for each in function.node.decorators):
        name = last_word(decorator.func) if type(decorator) is nodes.Call else ""
        if type(decorator) is nodes.Call and (name.upper() in VERBS or name == "route"):
            written = {each.name: each.value for each in decorator.keywords} | dict(
                zip(["path"], decorator.args, strict=False)
            )
            path, methods = (
                call.world.scratch(function.module).evaluate(written[key]) if key in written else None
                for key in ("path", "http_method")
            )
            for each in flattened(path or EMPTY):
                call.add(
                    concat([prefix, "/", each]) if each != EMPTY else prefix,
                    Func(function),
                    methods=methods or Const(name),
                )


def register_resource(call: Call) -> Value | None:
    """Tastypie's `api.register(Entries())`, which serves a list and each of its objects."""
    cls = class_behind(call.given.get(0, "resource") or NONE)
    if cls is None:
        return None
    name = _meta(cls, "resource_name") or Const(cls.name.replace("Resource", "").lower())
    for part, path in (("list", "/"), ("detail", "/*/")):
        allowed = _meta(cls, f"{part}_allowed_methods") or _meta(cls, "allowed_methods")
        verbs = verbs_in(allowed or sequence(map(Const, _TASTYPIE_VERBS)))
        call.add(concat([name, path]), Class(cls), methods=sequence(map(Const, verbs)), every_method=TRUE)
    return NONE


def _meta(cls: ClassInfo, name: str) -> Value | None:
    meta = cls.member("Meta")
    return meta.info.member(name) if type(meta) is Class else None


def connect(call: Call) -> Value | None:
    """Routes' `mapper.connect("/images/{id}", controller=Resource(Images()), action="show")`."""
    given = call.given
    path = next((each for each in given.positional if (literal(each) or "").startswith("/")), None)
    action, controller = literal(given.get(None, "action")), given.get(None, "controller")
    if path is None or action is None or controller is None:
        return None
    conditions = given.get(None, "conditions")
    methods = (conditions.get("method") if type(conditions) is Map else None) or Const("*")
    for method in _actions(controller, action):
        call.add(Const(_OLD_PLACEHOLDER.sub("*", literal(path) or "")), method, methods=methods)
    return NONE


def resource(call: Call) -> Value | None:
    """Routes' `mapper.resource("image", "images", controller=...)`, which serves the usual actions and those listed."""
    given = call.given
    collection, controller = literal(given.get(1, "collection_name")), given.get(None, "controller")
    if collection is None or controller is None:
        return None
    parent = given.get(None, "parent_resource")
    under = literal(parent.get("collection_name")) if type(parent) is Map else None
    prefix = literal(given.get(None, "path_prefix")) or (f"{under}/*" if under else "")
    actions = list(_RESOURCE_ACTIONS)
    for keyword, start in (("collection", "/"), ("member", "/*/")):
        listed = given.get(None, keyword)
        for name, verb in listed.entries if type(listed) is Map else ():
            actions.append((literal(name) or "", verb, f"{start}{literal(name)}"))
    for action, verb, path in actions:
        for method in _actions(controller, action):
            call.add(Const(f"/{_OLD_PLACEHOLDER.sub('*', prefix)}/{collection}{path}"), method, methods=verb)
    return NONE


def _actions(controller: Value, action: str) -> Iterator[Func]:
    """The method of a controller, or of the one that a WSGI wrapper was given."""
    for each in flattened(controller):
        if type(each) is Instance and type(method := each.cls.member(action)) is Func:
            yield method
        elif type(each) is Instance and each.arguments and each.arguments.positional:
            yield from _actions(each.arguments.positional[0], action)


FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    **dict.fromkeys(
        ("litestar.Litestar", "litestar.app.Litestar"),
        lambda call: _litestar(call, call.given.get(None, "path"), call.given.get(0, "route_handlers")),
    ),
    **dict.fromkeys(
        ("litestar.Router", "litestar.router.Router"),
        lambda call: _litestar(call, call.given.get(0, "path"), call.given.get(None, "route_handlers"), part=TRUE),
    ),
    **dict.fromkeys(
        ("tastypie.api.Api", "tastypie.api.NamespacedApi"),
        lambda call: _router(call, "tastypie", call.given.get(0, "api_name") or Const("v1"), part=TRUE),
    ),
}
