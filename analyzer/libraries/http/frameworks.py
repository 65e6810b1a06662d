"""How each web framework's calls make routers and patterns."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    TRUE,
    Arguments,
    Class,
    Const,
    Handle,
    Map,
    Seq,
    Value,
    arguments,
    handle,
    literal,
    possibilities,
    sequence,
)
from analyzer.evaluate.library import Frame, World
from analyzer.libraries.http.patterns import PATTERN, ROUTER, VIEWSET, Registry, as_router, is_router, pattern, place
from analyzer.libraries.http.urls import VERBS, from_regex
from analyzer.libraries.http.views import is_falcon_resource
from analyzer.libraries.settings.flask_config import APPLICATION

DECORATOR = "http.decorator"

_POWERTOOLS = "aws_lambda_powertools"
_NESTED = "rest_framework_nested"
_EXTENDED = "rest_framework_extensions"
_APPLICATIONS = {"flask": "Flask", "quart": "Quart", "apiflask": "APIFlask", "flask_openapi3": "OpenAPI"}
_ROUTERS = {
    "flask": "Blueprint",
    "quart": "Blueprint",
    "apiflask": "APIBlueprint",
    "flask_openapi3": "APIBlueprint",
    "flask_smorest": "Api Blueprint",
    "flask_restful": "Api",
    "flask_restx": "Api Namespace",
    "flask_restplus": "Api Namespace",
    "fastapi": "FastAPI APIRouter",
    "starlette": "Starlette Router",
    "aiohttp": "Application RouteTableDef",
    "ninja": "NinjaAPI Router",
    "rest_framework": "BaseRouter DefaultRouter SimpleRouter",
    _NESTED: "DefaultRouter SimpleRouter NestedDefaultRouter NestedSimpleRouter NestedMixin",
    _EXTENDED: "ExtendedDefaultRouter ExtendedSimpleRouter",
    "falcon": "App API",
    "sanic": "Sanic Blueprint",
    "bottle": "Bottle",
    "chalice": "Chalice Blueprint",
    _POWERTOOLS: "APIGatewayRestResolver APIGatewayHttpResolver ALBResolver LambdaFunctionUrlResolver Router",
}
_PARTS = frozenset(
    {"Blueprint", "APIBlueprint", "Namespace", "APIRouter", "Router", "RouteTableDef"}
    | {"BaseRouter", "DefaultRouter", "SimpleRouter"}
)
"""Routers that serve nothing until an application includes them."""
PACKAGES = frozenset(_ROUTERS)
_CLASSES = frozenset(
    (package, name) for table in (_APPLICATIONS, _ROUTERS) for package, names in table.items() for name in names.split()
)


_REST_ROUTER = re.compile(r"\.routers\.\w*(?:Default|Simple)Router$")
"""Another package's variant of REST framework's routers."""


def router_kind(dotted: str) -> str:
    """The kind of handle that a class gives, from whichever of its package's modules it is imported."""
    package, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    if (package, name) not in _CLASSES:
        return ROUTER if _REST_ROUTER.search(dotted) else ""
    return APPLICATION if _APPLICATIONS.get(package) == name else ROUTER


@dataclass
class Call:
    """A call on a router, or of a framework's function."""

    world: World
    frame: Frame
    registry: Registry
    router: Value
    given: Arguments

    def add(self, path: Value | None, target: Value | None, **more: Value | None) -> Value:
        self.registry.add(self.frame, self.router, pattern(self.frame, path, target, **{"name": self.name, **more}))
        return NONE

    def decorator(self, path: Value | None, methods: Value | None) -> Value:
        started = pattern(self.frame, path, None, methods=methods, name=self.name)
        return handle(DECORATOR, {"router": self.router, "pattern": started})

    @property
    def name(self) -> Value | None:
        """The name that the call gives its route."""
        given = self.given.get(None, "name", "endpoint", "url_name")
        return given if literal(given) else None

    @property
    def framework(self) -> Value | None:
        return self.router.get("framework") if type(self.router) is Handle else None


def construct(call: Call, dotted: str, templates: Value | None = None) -> Value:
    """`templates` are the `routes` of a custom REST framework router."""
    given, name = call.given, dotted.rpartition(".")[2]
    prefix = given.get(None, "prefix", "url_prefix")
    if name == "Namespace":
        prefix = given.get(2, "path") or concat(["/", given.get(0, "name") or EMPTY])
    parent = as_router(call.frame, given.get(0, "parent_router") or NONE) if name.startswith("Nested") else None
    if type(parent) is Handle:
        # A nested router serves its view sets under the path of one object of its parent.
        prefix = concat([parent.get("prefix") or EMPTY, "/", _plain(given.get(1, "parent_prefix")), "/*/"])
    fields = {"framework": Const(dotted.partition(".")[0]), "prefix": prefix or EMPTY, **place(call.frame)}
    if slash := given.get(None, "trailing_slash") or (parent.get("slash") if type(parent) is Handle else None):
        fields["slash"] = slash
    if templates:
        fields["templates"] = templates
    if name in _PARTS:
        fields["part"] = TRUE
    call.router = router = handle(router_kind(dotted) or ROUTER, fields)
    if name == "Api":
        _init_app(call)
    if routes := given.get(0 if dotted.startswith("starlette") and name == "Router" else None, "routes"):
        call.registry.add(call.frame, router, routes)
    return router


def _plain(regex: Value | None) -> Value:
    text = literal(regex)
    return Const(from_regex(text)) if text else regex or EMPTY


def _init_app(call: Call) -> Value:
    parent = call.given.get(0, "app")
    if parent is not None and is_router(parent):
        call.registry.add(call.frame, parent, pattern(call.frame, None, call.router))
    return NONE


def _path(given: Arguments, position: int = 0) -> Value | None:
    return given.find(position, "path", "rule", "uri")


def _route(call: Call) -> Value:
    given = call.given
    if call.framework == Const("aiohttp"):
        return call.decorator(_path(given, 1), given.get(0, "method"))
    position = 1 if call.framework in (Const("starlette"), Const("bottle"), Const(_POWERTOOLS)) else None
    return call.decorator(_path(given), given.get(position, "methods", "method"))


def _verb(verb: str) -> Callable[[Call], Value]:
    return lambda call: call.decorator(_path(call.given), Const(verb))


def _add_verb(verb: str) -> Callable[[Call], Value]:
    return lambda call: call.add(_path(call.given), call.given.get(1, "handler"), methods=Const(verb))


def _add_route(call: Call) -> Value:
    given = call.given
    if call.framework == Const("aiohttp"):
        return call.add(_path(given, 1), given.get(2, "handler"), methods=given.get(0, "method"))
    if call.framework == Const("falcon") or is_falcon_resource(given.get(1, "resource")):
        suffix = given.get(None, "suffix") or EMPTY
        return call.add(given.find(0, "uri_template"), given.get(1, "resource"), responders=suffix)
    path, view = (1, 0) if call.framework == Const("sanic") else (0, 1)
    return call.add(_path(given, path), given.get(view, "endpoint", "route"), methods=given.get(2, "methods"))


def _add_url_rule(call: Call) -> Value:
    given = call.given
    return call.add(
        _path(given), given.get(2, "view_func"), methods=given.get(None, "methods"), name=given.get(1, "endpoint")
    )


def _add_resource(call: Call) -> Value:
    resource, *paths = call.given.positional or [NONE]
    for path in filter(None, [*paths, call.given.more_positional]):
        call.add(path, resource)
    return NONE


def _register_blueprint(call: Call) -> Value:
    prefix = call.given.get(1, "url_prefix", "path")
    given = prefix is not None and prefix != NONE
    return call.add(prefix if given else None, call.given.get(0, "blueprint", "ns"), replaces=TRUE if given else None)


def _namespace(call: Call) -> Value:
    parent = call.router
    namespace = construct(call, "flask_restx.Namespace")
    call.registry.add(call.frame, parent, pattern(call.frame, None, namespace))
    return namespace


def _mount(call: Call) -> Value:
    return call.add(call.given.get(0, "path", "prefix"), call.given.get(1, "app", "router", "subapp"), mounts=TRUE)


def _register_viewset(call: Call) -> Value | None:
    viewset = call.given.get(1, "viewset")
    if viewset is None or type(call.router) is not Handle or call.router.kind != ROUTER:
        return None
    slash, templates = call.router.get("slash") or TRUE, call.router.get("templates") or NONE
    target = handle(VIEWSET, {"class": viewset, "slash": slash, "templates": templates})
    default = viewset.info.name.removesuffix("ViewSet").lower() if type(viewset) is Class else ""
    base = literal(call.given.get(2, "basename", "base_name")) or default
    prefix = call.given.get(0, "prefix")
    call.add(prefix, target, regex=TRUE, name=Const(f"{base}-*"))
    if call.framework != Const(_EXTENDED):
        return NONE
    # The result registers further view sets, under the path of one object of this one.
    below = handle(ROUTER, {**dict(call.router.fields), "prefix": concat([_plain(prefix), "/*/"]), **place(call.frame)})
    call.registry.add(call.frame, call.router, pattern(call.frame, None, below))
    return below


def _add_handlers(call: Call, handlers: Value | None) -> Value:
    """Tornado's and webapp2's lists, whose items are patterns or tuples of a regular expression and a class."""
    for each in possibilities(handlers or NONE):
        if (
            type(each) is Seq
            and len(each.items) > 1
            and type(each.items[1]) is Class
            and type(each.items[0]) is not Seq
        ):
            call.registry.add(call.frame, call.router, pattern(call.frame, *each.items[:2], regex=TRUE))
        elif type(each) is Seq:
            for item in each.items:
                _add_handlers(call, item)
        elif type(each) is Handle:
            call.registry.add(call.frame, call.router, each)
        else:
            call.frame.needs_text(each)
    return call.router


def _application_of_handlers(call: Call) -> Value:
    call.router = handle(ROUTER, {"framework": Const("tornado"), **place(call.frame)})
    return _add_handlers(call, call.given.get(0, "handlers", "routes"))


def _handler_pattern(call: Call) -> Value:
    given = call.given
    return pattern(call.frame, given.get(0, "pattern"), given.get(1, "handler"), regex=TRUE, name=call.name)


METHODS: dict[str, Callable[[Call], Value | None]] = {
    **{verb.lower(): _verb(verb) for verb in VERBS},
    **{f"add_{verb.lower()}": _add_verb(verb) for verb in VERBS},
    "route": _route,
    "api_route": _route,
    "view": lambda call: call.decorator(_path(call.given), None),
    "websocket": _verb("GET"),
    "api_operation": lambda call: call.decorator(_path(call.given, 1), call.given.get(0, "methods")),
    "add_url_rule": _add_url_rule,
    "add_route": _add_route,
    "add_api_route": _add_route,
    "add_view": lambda call: call.add(_path(call.given), call.given.get(1, "handler")),
    "add_resource": _add_resource,
    "add_sink": lambda call: call.add(
        call.given.get(1, "prefix"), call.given.get(0, "sink"), methods=Const("*"), regex=TRUE
    ),
    "extend": lambda call: call.add(None, call.given.get(0), mounts=TRUE),
    "add_routes": lambda call: call.add(None, call.given.get(0, "routes"), mounts=TRUE),
    "register_blueprint": _register_blueprint,
    "register_api": _register_blueprint,
    "blueprint": _register_blueprint,
    "add_namespace": _register_blueprint,
    "namespace": _namespace,
    "init_app": _init_app,
    "include_router": lambda call: call.add(call.given.get(1, "prefix"), call.given.get(0, "router"), mounts=TRUE),
    "mount": _mount,
    "add_router": _mount,
    "add_subapp": _mount,
    "register": _register_viewset,
    "add_handlers": lambda call: _add_handlers(call, call.given.get(1, "host_handlers")),
}
UNMISTAKABLE = frozenset({"route", "add_url_rule", "add_api_route", "register_blueprint", "include_router"})
"""Methods that only a router has."""


def _django_path(regex: Value | None) -> Callable[[Call], Value]:
    def make(call: Call) -> Value:
        path, view = call.given.get(0, "route", "regex"), call.given.get(1, "view")
        return pattern(call.frame, path, view, regex=regex, django=TRUE, name=call.given.get(3, "name"))

    return make


def _django_patterns(call: Call) -> Value:
    """`patterns("shop.views", ...)`, up to Django 1.9. An item may be a tuple, and a view a name under the prefix."""
    prefix = literal(call.given.get(0))

    def entry(item: Value) -> Value:
        if type(item) is Seq and item.exact:
            item = _django_path(TRUE)(replace(call, given=arguments(item.items)))
        if prefix and type(item) is Handle and item.kind == PATTERN and (view := literal(item.get("target"))):
            return handle(PATTERN, {**dict(item.fields), "target": Const(f"{prefix}.{view}")})
        return item

    return sequence(map(entry, filter(None, [*call.given.positional[1:], call.given.more_positional])))


def _include(call: Call) -> Value:
    return pattern(call.frame, None, call.given.get(0, "arg"), mounts=TRUE, django=TRUE)


def _starlette_route(call: Call) -> Value:
    given = call.given
    return pattern(
        call.frame, _path(given), given.get(1, "endpoint"), methods=given.get(None, "methods"), name=call.name
    )


def _starlette_mount(call: Call) -> Value:
    target = call.given.get(1, "app") or call.given.get(2, "routes")
    return pattern(call.frame, _path(call.given), target, mounts=TRUE)


def _aiohttp_route(methods: Value | None) -> Callable[[Call], Value]:
    return lambda call: pattern(
        call.frame, _path(call.given), call.given.get(1, "handler"), methods=methods, name=call.name
    )


def _dispatcher(call: Call) -> Value:
    """Werkzeug's `DispatcherMiddleware(app, {"/api": other})`."""
    mounts = call.given.get(1, "mounts")
    for prefix, application in mounts.entries if type(mounts) is Map else ():
        call.add(prefix, application, mounts=TRUE)
    return call.given.get(0, "app") or NONE


FUNCTIONS: dict[str, Callable[[Call], Value]] = {
    "werkzeug.middleware.dispatcher.DispatcherMiddleware": _dispatcher,
    "werkzeug.wsgi.DispatcherMiddleware": _dispatcher,
    "django.urls.path": _django_path(None),
    "django.urls.conf.path": _django_path(None),
    "django.urls.re_path": _django_path(TRUE),
    "django.urls.conf.re_path": _django_path(TRUE),
    "django.conf.urls.url": _django_path(TRUE),
    "django.conf.urls.re_path": _django_path(TRUE),
    "django.urls.include": _include,
    "django.urls.conf.include": _include,
    "django.conf.urls.include": _include,
    "django.conf.urls.patterns": _django_patterns,
    "django.conf.urls.defaults.url": _django_path(TRUE),
    "django.conf.urls.defaults.include": _include,
    "django.conf.urls.defaults.patterns": _django_patterns,
    "django.conf.urls.i18n.i18n_patterns": lambda call: sequence(call.given.values()),
    "rest_framework.urlpatterns.format_suffix_patterns": lambda call: call.given.get(0, "urlpatterns") or NONE,
    "tornado.web.Application": _application_of_handlers,
    "webapp2.WSGIApplication": _application_of_handlers,
    "tornado.web.url": _handler_pattern,
    "tornado.web.URLSpec": _handler_pattern,
    "tornado.routing.URLSpec": _handler_pattern,
    "starlette.routing.Route": _starlette_route,
    "fastapi.routing.APIRoute": _starlette_route,
    "starlette.routing.Mount": _starlette_mount,
    "aiohttp.web.view": _aiohttp_route(None),
    **{f"aiohttp.web.{verb.lower()}": _aiohttp_route(Const(verb)) for verb in VERBS},
}
