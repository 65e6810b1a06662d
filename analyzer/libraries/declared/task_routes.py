"""Celery's `task_routes`, wherever it is set: on `app.conf`, in a call, in a dictionary or in a settings module."""

import re
from collections.abc import Iterator

from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import RUN_TIME, Const, Handle, Map, Seq, Value, literal, possibilities
from analyzer.evaluate.library import Access, World
from analyzer.flows.bindings import BINDING, ROUTE, SEPARATOR
from analyzer.libraries.declared.functions import widened_regex
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

_OPTION = re.compile(r"(?:\w+_)?(?:task_routes|TASK_ROUTES|CELERY_ROUTES)")
_CHOICE = re.compile(r"\((?:\?:)?([\w|]+)\)(?![*+?])")


def note_task_routes(world: World) -> None:
    for module in world.modules():
        source = world.tree.read(module.path) or b""
        if module.node is None or (b"task_routes" not in source and b"_ROUTES" not in source):
            continue
        for line, expression in _settings(module.node, 1):
            frame = world.frame(module, line)
            for order, (tasks, queue) in enumerate(_routes(frame.evaluate(expression))):
                name = concat([f"task:{order}{SEPARATOR}task:", tasks])
                frame.touch(Access(BINDING, name, ROUTE, False, "celery.route", (("queue", queue),)))


def _settings(parent: nodes.Node, line: int) -> Iterator[tuple[int, nodes.Expr]]:
    for node in children(parent):
        line = getattr(node, "line", line)
        named: list[tuple[object, nodes.Expr | None]] = []
        if type(node) is nodes.Assign:
            named = [(_last_word(target), node.value) for target in node.targets]
        elif type(node) is nodes.Keyword:
            named = [(node.name, node.value)]
        elif type(node) is nodes.Dict:
            named = list(zip(map(_last_word, node.keys), node.values, strict=True))
        yield from ((line, value) for name, value in named if value and _OPTION.fullmatch(str(name)))
        yield from _settings(node, line)


def _last_word(expression: nodes.Expr | None) -> object:
    match expression:
        case nodes.Name(id=word) | nodes.Attribute(attr=word) | nodes.Literal(value=word):
            return word
        case nodes.Subscript(index=nodes.Literal(value=word)):
            return word
    return None


def _routes(routers: Value) -> Iterator[tuple[Value, Value]]:
    """A router is a dictionary or a list of pairs, and there may be a list of routers. A function is not followed."""
    for router in possibilities(routers):
        pairs = list(router.entries) if type(router) is Map else []
        if type(router) is Seq and len(router.items) == 2 and type(router.items[0]) in (Const, Handle):
            pairs = [(router.items[0], router.items[1])]
        elif type(router) is Seq:
            yield from (route for each in router.items for route in _routes(each))
        for tasks, route in pairs:
            if queue := route.get("queue") if type(route) is Map else route:
                yield from ((each, queue) for each in _patterns(tasks))


def _patterns(tasks: Value) -> list[Value]:
    """A name or glob as it is. A regular expression fits the start of a name, and gives a glob for each choice."""
    regex = literal(tasks.get("pattern")) if type(tasks) is Handle else None
    if regex is None:
        return [tasks]
    choice = _CHOICE.search(regex)
    texts = [regex.replace(choice[0], each, 1) for each in choice[1].split("|")] if choice else [regex]
    return [concat([widened_regex(Const(each)).items[0], "" if each.endswith("$") else RUN_TIME]) for each in texts]
