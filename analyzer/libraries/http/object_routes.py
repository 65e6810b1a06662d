"""Pecan's and CherryPy's routes, which follow a tree of controllers: `/v1/orders` is `root.v1.orders`."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from analyzer import limits
from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Func, Instance, Map, class_behind, literal, options
from analyzer.evaluate.library import Library, World
from analyzer.libraries.http.routes import serve
from analyzer.libraries.http.urls import ANY_VERB, VERBS, route_path
from analyzer.libraries.http.views import verbs_in
from analyzer.syntax import nodes
from analyzer.syntax.reading import decorator_words, last_word, literal_text, walk

_ID = re.compile(r"(?:^|_)(?:id|ident|uuid)$")
_PACKAGES = ("pecan", "cherrypy")


class _Child(NamedTuple):
    path: str
    cls: ClassInfo
    ids: int | None
    """How many ids `_lookup` takes from the path before it. None for an attribute, whose methods get those ids."""


class ObjectRoutes(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._children: dict[ClassInfo, list[_Child]] = {}
        self._paths: Counter[ClassInfo] = Counter()

    def finish(self) -> None:
        modules = self.world.modules()
        imports = (each.module for module in modules if module.node for each in module.node.imports)
        if not any(name.startswith(_PACKAGES) for name in imports):
            return
        controllers = [cls for module in modules for cls in module.classes if _is_controller(cls)]
        holders = [
            cls for module in modules for cls in module.classes if "Root" in cls.name or "Controller" in cls.name
        ]
        self._children = {cls: list(self._below(cls)) for cls in dict.fromkeys([*controllers, *holders])}
        held = {child.cls for children in self._children.values() for child in children}
        for cls in self._children:
            if cls not in held and not cls.subclasses:
                self._serve(cls, "", 0, ())

    def _serve(self, cls: ClassInfo, prefix: str, passed: int, above: tuple[ClassInfo, ...]) -> None:
        """`passed` counts the ids in the prefix, which come first among the arguments of each method."""
        self._paths[cls] += 1
        if self._paths[cls] > limits.ROUTER_PREFIXES:
            self.world.note_limit("ROUTER_PREFIXES", cls.module, cls.node.line)
            return
        for verb, path, method in _rest_answers(cls, passed) if _is_rest(cls) else _exposed(cls):
            if method.module.tree is self.world.tree:
                site = method.module, method.node.line
                serve(self.world, site, verb, route_path(prefix + path), Func(method), "http.route")
        own = _item_ids(cls, passed)
        for child in self._children.get(cls, ()):
            if child.cls is not cls and child.cls not in above:
                ids = own if child.ids is None else child.ids
                inherited = passed + own if child.ids is None else 0
                self._serve(child.cls, f"{prefix}{'/*' * ids}{child.path}", inherited, (*above, cls))

    def _below(self, cls: ClassInfo) -> Iterator[_Child]:
        frame = self.world.scratch(cls.module)
        lookup = _method(cls, "_lookup")
        for name in dict.fromkeys(name for each in cls.mro for name in (*each.members, *each.assigners)):
            value = None if type(cls.member(name)) is Func else frame.plain_attribute(Instance(cls), name)
            if type(value) is Instance and not name.startswith("_"):
                yield _Child(f"/{name}", value.cls, None)
            elif type(value) is Map and lookup:
                # A table in which `_lookup` finds the next segment, after the id of an item if the class has items.
                for key, held in value.entries:
                    if (segment := literal(key)) and (child := class_behind(held)):
                        yield _Child(f"/{segment}", child, _item_ids(cls, 0))
        for returned in walk(lookup.node.body) if lookup else ():
            if lookup and type(returned) is nodes.Return and type(pair := returned.value) is nodes.Sequence:
                made = [self.world.scratch(lookup.module).evaluate(each) for each in pair.items[:1]]
                for each in (option for value in made for option in options(value) if type(option) is Instance):
                    yield _Child("", each.cls, _required(lookup))


def _is_rest(cls: ClassInfo) -> bool:
    return any(name.startswith("pecan.") and name.endswith(".RestController") for name in cls.external_bases)


def _is_controller(cls: ClassInfo) -> bool:
    return _is_rest(cls) or any(_exposed(cls))


def _method(cls: ClassInfo, *names: str) -> Function | None:
    return next((member.function for name in names if type(member := cls.member(name)) is Func), None)


def _required(method: Function | None) -> int:
    parameters = method.node.parameters[1:] if method else []
    return sum(each.kind == "positional" and each.default is None for each in parameters)


def _item_ids(cls: ClassInfo, passed: int) -> int:
    """How many segments name one item of a `RestController`."""
    return max(0, _required(_method(cls, "get_one", "get")) - passed) if _is_rest(cls) else 0


def _rest_answers(cls: ClassInfo, passed: int) -> Iterator[tuple[str, str, Function]]:
    item = _item_ids(cls, passed)

    def ids(method: Function, most: int | None = None) -> str:
        count = max(0, _required(method) - passed)
        return "/*" * (count if most is None else min(count, most))

    for name in ("get_all", "get_one", "get", "head", "delete"):
        if method := _method(cls, name):
            yield name.partition("_")[0].upper(), "" if name == "get_all" else ids(method), method
    # The arguments of these come from the body, except for the ids.
    for name in ("post", "put", "patch"):
        if method := _method(cls, name):
            named = sum(1 for _ in takewhile(_ID.search, (each.name for each in method.node.parameters[1 + passed :])))
            yield name.upper(), ids(method, named if name == "post" or not item else item), method
    actions = cls.member("_custom_actions")
    for key, verbs in actions.entries if type(actions) is Map else ():
        for verb in verbs_in(verbs):
            if (name := literal(key) or "") and (method := _method(cls, f"{verb.lower()}_{name}", name)):
                yield verb, f"{ids(method, None if verb == 'GET' else item)}/{name}", method


def _exposed(cls: ClassInfo) -> Iterator[tuple[str, str, Function]]:
    is_dispatched = cls.member("exposed") is not None or "expose" in decorator_words(cls.node)
    for method in {each.name: each for owner in reversed(cls.mro) for each in owner.methods}.values():
        if method.name in VERBS and is_dispatched:
            yield method.name, "/*" * _required(method) if method.name in ("GET", "DELETE") else "", method
        for decorator in (each.value for each in method.node.decorators if not method.name.startswith("_")):
            call = decorator if type(decorator) is nodes.Call else None
            func = call.func if call else decorator
            keywords = {each.name: each.value for each in call.keywords} if call else {}
            if "expose" in last_word(func):
                # A generic method answers GET, and its `when` methods the other verbs.
                yield "GET" if "generic" in keywords else ANY_VERB, _segment(method.name), method
            elif type(func) is nodes.Attribute and func.attr == "when":
                verb = literal_text(keywords.get("method")).upper() or ANY_VERB
                yield verb, _segment(last_word(func.value)), method


def _segment(name: str) -> str:
    """CherryPy's `default` answers the paths that no other method does."""
    return {"index": "", "default": "/*"}.get(name, f"/{name}")
