"""The `routes` of a REST framework router: templates for the paths that it gives each view set."""

from collections.abc import Callable

from analyzer.evaluate.domain.values import FALSE, NONE, TRUE, Arguments, Const, Handle, Value, handle, literal, mapping
from analyzer.libraries.http.urls import from_regex

TEMPLATE = "http.route_template"
# Django REST framework's actions: the verb of each, and whether its path names one object.
ACTIONS = {
    "list": ("GET", False),
    "create": ("POST", False),
    "retrieve": ("GET", True),
    "update": ("PUT", True),
    "partial_update": ("PATCH", True),
    "destroy": ("DELETE", True),
}


def _standard(start: str, *, detail: bool) -> list[Handle]:
    actions = mapping((Const(verb), Const(name)) for name, (verb, on_one) in ACTIONS.items() if on_one == detail)
    return [
        handle(TEMPLATE, {"url": Const(start + "{trailing_slash}"), "mapping": actions}),
        handle(TEMPLATE, {"url": Const(start + "/{url_path}{trailing_slash}"), "detail": TRUE if detail else FALSE}),
    ]


STANDARD = (*_standard("{prefix}", detail=False), *_standard("{prefix}/{lookup}", detail=True))


def _fixed(given: Arguments) -> Value:
    return handle(TEMPLATE, {"url": given.get(0, "url") or NONE, "mapping": given.get(1, "mapping") or NONE})


def _dynamic(detail: Value | None) -> Callable[[Arguments], Value]:
    """The template for extra actions: those on one object if `detail` is true, else those on the list."""
    return lambda given: handle(
        TEMPLATE, {"url": given.get(0, "url") or NONE, "detail": detail or given.get(2, "detail") or FALSE}
    )


CONSTRUCTORS: dict[str, Callable[[Arguments], Value]] = {
    "rest_framework.routers.Route": _fixed,
    "rest_framework.routers.DynamicRoute": _dynamic(None),
    "rest_framework.routers.DynamicDetailRoute": _dynamic(TRUE),
    "rest_framework.routers.DynamicListRoute": _dynamic(FALSE),
}


def is_template(value: Value) -> bool:
    return type(value) is Handle and value.kind == TEMPLATE and "{prefix}" in (literal(value.get("url")) or "")


def path_after_prefix(template: Handle, *, lookup: str, slash: str, action: str = "") -> str:
    written = (literal(template.get("url")) or "").partition("{prefix}")[2]
    path = from_regex(written)
    for name, text in {"lookup": lookup, "trailing_slash": slash, "url_path": action, "methodname": action}.items():
        path = path.replace(f"{{{name}}}", text)
    return path
