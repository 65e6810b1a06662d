"""Routes of a framework that is not described, or of an application whose type is not known.

They are told by their shape: a path that stands beside its handler in a call, a decorator or a table.

    api.add_resource(Orders, "/orders")
    @rest.get("/orders")
    ROUTES = {"/orders": {"GET": list_orders}}
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    EMPTY,
    NO_ARGUMENTS,
    TRUE,
    Class,
    Const,
    Func,
    Instance,
    Map,
    Seq,
    Value,
    class_behind,
    literal,
    possibilities,
    sequence,
)
from analyzer.evaluate.library import World
from analyzer.flows.endpoints import INHERITED_RULE
from analyzer.libraries.http.frameworks import Call
from analyzer.libraries.http.patterns import ROOT, Registry, flattened
from analyzer.libraries.http.sending import request
from analyzer.libraries.http.urls import VERBS
from analyzer.libraries.http.views import handlers_of, innermost
from analyzer.syntax import nodes
from analyzer.syntax.reading import imported_packages, last_word

_ADDS = re.compile(r"(?:route|resource|endpoint|view|url|rule|handler)s?$|^register$", re.IGNORECASE)
_DECORATES = re.compile(
    rf"(?:\w+_)?(?:{'|'.join(VERBS)}|route|expose|endpoint|http|api|rest|handles|url|resource)", re.IGNORECASE
)
_TABLE = re.compile(r"(?:^|_)(?:routes?|urls|url_?map|handlers|endpoints)(?:_|$)", re.IGNORECASE)
_PATH = re.compile(r"\^?/\S*")
_PREFIXES = ("route_base", "route_prefix", "url_prefix", "base_path")


@lru_cache(maxsize=4096)
def may_add_route(method: str) -> bool:
    return bool(_ADDS.search(method))


def add_by_call(call: Call, method: str) -> bool:
    """A plain function is a handler only if a verb is given too, or the call's name says that it adds a route."""
    given = call.given.values()
    paths, verbs = list(filter(_is_path, given)), _verbs(given)
    if not paths:
        return False
    handler = next(filter(_answers_verbs, given), None)
    if handler is None and (verbs or "route" in method.lower()):
        handler = next((each for each in given if type(innermost(each)) is Func), None)
    if handler is None and method == "Rule":
        handler = _named(call, literal(call.given.get(None, "endpoint")))
    for path in paths if handler else ():
        _add(call, path, handler, verbs)
    return handler is not None


def _named(call: Call, endpoint: str | None) -> Value | None:
    """Werkzeug leaves it to the application to find the code for an endpoint, which it does by name: `on_orders`."""
    function = call.frame.function
    owner = function.owner if function else call.frame.cls
    for each in (owner.methods if owner else call.frame.module.functions) if endpoint else ():
        if endpoint in (each.name, each.name.partition("_")[2]):
            return Func(each)
    return None


def add_declared(world: World, registry: Registry) -> None:
    """Adds the routes in decorators and tables whose handlers no known router holds."""
    held = {_definition(each) for each in registry.targets()}
    for module in world.modules():
        decorated: list[Function | ClassInfo] = [*module.functions, *module.classes]
        for each in decorated:
            if each.node.decorators and each not in held:
                _add_decorated(world, registry, each)
        for name, table in list(module.names.items()):
            if type(table) in (Seq, Map) and _TABLE.search(name):
                for path, handler, verbs in _rows(module, table):
                    if (code := _definition(handler)) and code not in held:
                        call = Call(world, world.frame(code.module, code.node.line), registry, ROOT, NO_ARGUMENTS)
                        _add(call, path, handler, verbs)


def _add_decorated(world: World, registry: Registry, code: Function | ClassInfo) -> None:
    module = code.module
    for decorator in code.node.decorators:
        written = decorator.value
        if type(written) is not nodes.Call or not _DECORATES.fullmatch(name := last_word(written.func)):
            continue
        if module.node and "litestar" in imported_packages(module.node):
            # Its handlers serve nothing until a router lists them.
            return
        given = [world.scratch(module).evaluate(each) for each in (*written.args, *(k.value for k in written.keywords))]
        verbs = _verbs([Const(name.rpartition("_")[2]), *given])
        frame = world.frame(module, decorator.line)
        keywords = dict(zip((each.name for each in written.keywords), given[len(written.args) :], strict=True))
        call = Call(world, frame, registry, ROOT, NO_ARGUMENTS)
        if isinstance(code, ClassInfo) and (collection := keywords.get("collection_path")):
            # Cornice's `@resource(collection_path="/orders", path="/orders/{id}")`.
            for verb, (start, at) in product(VERBS, (("collection_", collection), ("", keywords.get("path")))):
                if at and type(method := code.member(start + verb.lower())) is Func:
                    _add(call, at, method, [verb])
        elif isinstance(code, Function) and declares_request(code.node):
            if name.upper() in VERBS and given and literal(given[0]):
                request(frame, INHERITED_RULE, Const(name), concat(["/", given[0]]))
        elif path := next(filter(_is_path, given), None):
            if isinstance(code, Function):
                _add(call, concat([_prefix(code.owner), path]), Func(code), verbs, decorates=TRUE)
            elif handlers_of(code):
                _add(call, path, Class(code), verbs)


def declares_request(function: nodes.FunctionDef) -> bool:
    """A method with no body, under a verb's decorator, is a request that a client sends, as in Uplink."""
    return not function.body and [each.name for each in function.parameters[:1]] == ["self"]


def _prefix(owner: ClassInfo | None) -> Value:
    """What the class of a handler says its paths start with. `resource_name` is Flask-AppBuilder's."""
    if owner is None:
        return EMPTY
    given = next(filter(None, (literal(owner.member(name)) for name in _PREFIXES)), "")
    resource = literal(owner.member("resource_name"))
    return Const(f"/{given}" if given else f"/api/v1/{resource}" if resource else "")


def _rows(module: ModuleInfo, table: Value) -> Iterator[tuple[Value, Value, list[str]]]:
    """Each path with a handler and its verbs. What follows a path, up to the next one, belongs to it."""
    cells = _cells(table)
    starts = [at for at, cell in enumerate(cells) if _is_path(cell)]
    if not starts:
        yield from (row for cell in cells if type(cell) in (Seq, Map) for row in _rows(module, cell))
    for start, end in zip(starts, [*starts[1:], len(cells)], strict=False):
        for handler, verbs in _handlers(module, cells[start:end] if len(starts) > 1 else cells):
            yield cells[start], handler, verbs


def _cells(table: Value) -> Sequence[Value]:
    if type(table) is Map:
        return [cell for entry in table.entries for cell in entry]
    return table.items if type(table) is Seq else ()


def _handlers(module: ModuleInfo, cells: Sequence[Value]) -> Iterator[tuple[Value, list[str]]]:
    for cell in cells:
        # web.py names a class of the same module.
        named = module.names.get(literal(cell) or "")
        if _answers_verbs(found := named if type(named) is Class else cell) or type(innermost(found)) is Func:
            yield found, _verbs(cells)
            return
        for key, handler in cell.entries if type(cell) is Map else ():
            if (verbs := _verbs([key])) and type(innermost(handler)) is Func:
                yield handler, verbs


def _add(call: Call, path: Value, handler: Value | None, verbs: list[str], **more: Value) -> None:
    is_regex = any(isinstance(part, str) and re.search(r"[(^$]", part) for part in parts_of(path))
    handler = Class(handler.cls) if type(handler) is Instance else handler
    methods = sequence(map(Const, verbs)) if verbs else None if type(handler) is Class else Const("*")
    call.add(path, handler, methods=methods, regex=TRUE if is_regex else None, **more)


def _is_path(value: Value) -> bool:
    starts = [parts_of(each)[0] for each in possibilities(value)]
    return all(isinstance(start, str) and _PATH.fullmatch(start) for start in starts)


def _verbs(values: Iterable[Value]) -> list[str]:
    """The verbs among some values, each of which may list several: `["GET", "PUT"]` or `"GET,PUT"`."""
    words = (word for value in values for each in flattened(value) for word in (literal(each) or "").split(","))
    return [verb for word in words if (verb := word.strip().upper()) in VERBS]


def _answers_verbs(value: Value) -> bool:
    cls = class_behind(value)
    return cls is not None and bool(handlers_of(cls))


def _definition(handler: Value) -> Function | ClassInfo | None:
    code = innermost(handler)
    return code.function if type(code) is Func else class_behind(code)
