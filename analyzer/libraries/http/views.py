"""Which methods a view answers, and which code answers each."""

from collections.abc import Iterator
from functools import partial

from msgspec import Struct

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import (
    FALSE,
    TRUE,
    Class,
    Func,
    Handle,
    Instance,
    Map,
    Partial,
    Seq,
    Value,
    literal,
)
from analyzer.evaluate.library import World
from analyzer.libraries.http.patterns import flattened
from analyzer.libraries.http.router_templates import ACTIONS, STANDARD, is_template, path_after_prefix
from analyzer.libraries.http.urls import ANY_VERB, VERBS, from_regex
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

_RESTRICTING = {"require_GET": ["GET"], "require_POST": ["POST"], "require_safe": ["GET"]}
_LISTING = ("require_http_methods", "api_view")
_WORDS = {
    "List": ["list"],
    "Create": ["create"],
    "Retrieve": ["retrieve"],
    "Update": ["update", "partial_update"],
    "Destroy": ["destroy"],
}
_EXTRA_ACTIONS = ("action", "detail_route", "list_route")
_FORM_VIEWS = ("Form", "Create", "Update", "Delete", "Login", "Logout", "Password")
_HANDLER_NAMES = ("{lower}", "{upper}", "on_{lower}", "on_{upper}", "render_{upper}", "do_{upper}")
_BARE_VIEWS = ("View", "APIView", "GenericAPIView")


class Answer(Struct, frozen=True):
    verb: str
    code: Value
    """A function, or the class that inherits one from its framework."""
    path: str = ""
    """What a view set adds to its prefix."""


def verbs_in(methods: Value | None) -> list[str]:
    found = [literal(each) for each in flattened(methods)] if methods else []
    return list(dict.fromkeys(ANY_VERB if verb == "*" else verb.upper() for verb in found if verb))


def innermost(view: Value) -> Value:
    """The function under a view's decorators."""
    while True:
        if type(view) is Partial:
            inner: Value | None = view.callee
        elif type(view) is Func and view.function.nested:
            held = [value for _, value in view.captured if type(value) in (Func, Handle)]
            inner = view.wrapped or (held[0] if len(held) == 1 and not view.function.node.decorators else None)
        else:
            inner = None
        if inner is None:
            return view
        view = inner


def django_verbs(world: World, function: Function) -> list[str]:
    """A view that does not restrict its methods answers them all."""
    for decorator in function.node.decorators:
        call = decorator.value if type(decorator.value) is nodes.Call else None
        name = last_word(call.func if call else decorator.value)
        if name in _RESTRICTING:
            return _RESTRICTING[name]
        if call and name in _LISTING:
            listed = [*call.args, *(keyword.value for keyword in call.keywords)]
            frame = world.frame(function.module, decorator.line)
            return (verbs_in(frame.evaluate(listed[0])) or [ANY_VERB]) if listed else ["GET"]
    return [ANY_VERB]


def class_answers(cls: ClassInfo, actions: Value | None) -> list[Answer]:
    if type(actions) is Map:
        pairs = ((literal(verb), literal(name)) for verb, name in actions.entries)
        return [Answer(verb.upper(), _code(cls, name)) for verb, name in pairs if verb and name]
    answers = {verb: _code(cls, name) for verb, name in _inherited_verbs(cls)}
    answers |= {verb: _code(cls, name) for verb, name in handlers_of(cls).items()}
    if not answers:
        dispatcher = next((name for name in ("dispatch", "dispatch_request") if cls.member(name)), "")
        answers = dict.fromkeys(verbs_in(cls.member("methods")) or [ANY_VERB], _code(cls, dispatcher))
    return _allowed(cls, [Answer(verb, code) for verb, code in answers.items()])


def handlers_of(cls: ClassInfo) -> dict[str, str]:
    """The name of the method for each verb: `get` in most frameworks, or else `GET`, `on_get` or `render_GET`."""
    for spelling in _HANDLER_NAMES:
        names = {verb: spelling.format(lower=verb.lower(), upper=verb) for verb in VERBS}
        if found := {verb: name for verb, name in names.items() if type(cls.member(name)) is Func}:
            return found
    return {}


def is_falcon_resource(value: Value | None) -> bool:
    return type(value) is Instance and bool(responder_answers(value.cls, ""))


def responder_answers(cls: ClassInfo, suffix: str) -> list[Answer]:
    """Falcon's `on_get`, or `on_get_collection` for a route with that suffix."""
    names = {verb: "_".join(filter(None, ["on", verb.lower(), suffix])) for verb in VERBS}
    return [Answer(verb, member) for verb, name in names.items() if type(member := cls.member(name)) is Func]


def viewset_answers(world: World, cls: ClassInfo, registered: Handle) -> list[Answer]:
    """What a router serves of a view set: by its own templates, and by the standard ones unless it has only its own."""
    slash = "" if registered.get("slash") == FALSE else "/"
    lookup = "/".join("*" * (1 + from_regex(literal(cls.member("lookup_value_regex")) or "").count("/")))
    inherited = set(_inherited_actions(cls)) or _actions_of_unknown_base(cls)
    methods = {function.name: function for each in reversed(cls.mro) for function in each.methods}
    extras = [extra for function in methods.values() for extra in _extra_actions(world, function)]
    routes = registered.need("templates")
    listed = list(flattened(routes))
    templates = [each for each in listed if type(each) is Handle and is_template(each)]
    extras += [each for function in methods.values() for each in _mapped_actions(function, extras)]
    is_replaced = type(routes) is Seq and routes.exact and 0 < len(templates) == len(listed)
    answers = []
    for template in templates if is_replaced else [*STANDARD, *templates]:
        path = partial(path_after_prefix, template, lookup=lookup, slash=slash)
        if type(actions := template.get("mapping")) is Map:
            answers += [
                Answer(verb.upper(), _code(cls, name), path())
                for verb, name in ((literal(verb), literal(name)) for verb, name in actions.entries)
                if verb and name and (name in inherited or type(cls.member(name)) is Func)
            ]
        answers += [
            Answer(extra.verb, extra.code, path(action=extra.path))
            for detail, extra in extras
            if detail == template.get("detail")
        ]
    return _allowed(cls, list(dict.fromkeys(answers)))


def _extra_actions(world: World, function: Function) -> Iterator[tuple[Value, Answer]]:
    """Whether each is on one object, and its answer with only the action's own part of the path."""
    for decorator in function.node.decorators:
        if type(call := decorator.value) is nodes.Call and last_word(call.func) in _EXTRA_ACTIONS:
            frame = world.frame(function.module, decorator.line)
            written = dict(zip(("methods", "detail", "url_path"), call.args, strict=False))
            written |= {keyword.name: keyword.value for keyword in call.keywords if keyword.name}
            given = {name: frame.evaluate(value) for name, value in written.items()}
            detail = TRUE if last_word(call.func) == "detail_route" or given.get("detail") == TRUE else FALSE
            path = from_regex(literal(given.get("url_path")) or function.name)
            for verb in verbs_in(given.get("methods")) or ["GET"]:
                yield detail, Answer(verb, Func(function), path)


def _mapped_actions(function: Function, extras: list[tuple[Value, Answer]]) -> Iterator[tuple[Value, Answer]]:
    """`@lock.mapping.delete` answers another verb at the path of the action `lock`."""
    for decorator in function.node.decorators:
        match decorator.value:
            case nodes.Attribute(nodes.Attribute(action, "mapping"), verb):
                for detail, extra in extras:
                    if type(extra.code) is Func and extra.code.function.name == last_word(action):
                        yield detail, Answer(verb.upper(), Func(function), extra.path)


def _allowed(cls: ClassInfo, answers: list[Answer]) -> list[Answer]:
    allowed = verbs_in(cls.member("http_method_names"))
    return [answer for answer in answers if not allowed or answer.verb in (*allowed, ANY_VERB)]


def _code(cls: ClassInfo, name: str) -> Value:
    """The method, or else the class, if it inherits that from a framework or an installed package."""
    member = cls.member(name)
    return member if type(member) is Func and not member.function.module.is_installed else Class(cls)


def _bases(cls: ClassInfo, package: str) -> list[str]:
    names = cls.external_bases
    return [name.rpartition(".")[2] for name in names if name.startswith(package)]


def _inherited_actions(cls: ClassInfo, suffixes: tuple[str, ...] = ("ModelMixin", "ViewSet")) -> Iterator[str]:
    for base in _bases(cls, "rest_framework."):
        if base.endswith(suffixes):
            words = {"ModelViewSet": "".join(_WORDS), "ReadOnlyModelViewSet": "ListRetrieve"}.get(base, base)
            yield from (action for word, actions in _WORDS.items() if word in words for action in actions)


def _actions_of_unknown_base(cls: ClassInfo) -> set[str]:
    """A view set of a package that was not scanned may have any action, unless its name says that it only reads."""
    names = [name for name in cls.external_bases if name.endswith("ViewSet") and not name.startswith("rest_framework.")]
    if not names:
        return set()
    return {"list", "retrieve"} if all("ReadOnly" in name for name in names) else set(ACTIONS)


def _inherited_verbs(cls: ClassInfo) -> Iterator[tuple[str, str]]:
    for action in _inherited_actions(cls, ("APIView",)):
        yield ACTIONS[action][0], action
    for base in _bases(cls, "django."):
        if base.endswith("View") and base not in _BARE_VIEWS:
            yield "GET", "get"
            if any(word in base for word in _FORM_VIEWS):
                yield "POST", "post"
