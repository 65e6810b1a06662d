"""Finds the reads that a cache certainly serves: a second `order.customer`, or a second loop over one queryset."""

from collections.abc import Iterable
from functools import cached_property

from analyzer.evaluate.library import Frame, World
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, last_word, walk

_Path = tuple[str, ...]
ROWS = "<rows>"
"""Stands for an attribute, where code loads all the rows of a variable."""
_LOAD_ALL = frozenset({"list", "len", "tuple", "set", "sorted"})
_ASK_LOADED_ROWS = frozenset({"count", "exists"})
_ENDS = (nodes.Return, nodes.Raise, nodes.Jump)


class RepeatedReads:
    def __init__(self, world: World) -> None:
        self._world = world
        self._found: dict[nodes.FunctionDef, dict[tuple[int, str], set[_Path]]] = {}

    def owners(self, frame: Frame, attribute: str) -> set[_Path]:
        """What the line in hand reads an attribute from, if every way to the line has read it from each of them."""
        if frame.function is None:
            return set()
        node = frame.function.node
        if node not in self._found:
            self._found[node] = _Reads(node).repeated()
        owners = self._found[node].get((frame.line, attribute), set())
        # A property may give another row each time.
        return owners if all(self._methods.isdisjoint(each[1:]) for each in owners if each[1:]) else set()

    @cached_property
    def _methods(self) -> set[str]:
        return {method.name for cls in self._world.classes() for method in cls.methods}


class _Reads:
    """Walks a function in the order that it runs. `known` holds the paths that have certainly been read."""

    def __init__(self, function: nodes.FunctionDef) -> None:
        self._first: set[tuple[int, str]] = set()
        self._again: dict[tuple[int, str], set[_Path]] = {}
        self._visit_all(function.body, set())

    def repeated(self) -> dict[tuple[int, str], set[_Path]]:
        return {place: owners for place, owners in self._again.items() if place not in self._first}

    def _read(self, owner: nodes.Expr, attribute: str, line: int, known: set[_Path]) -> None:
        path = _path(owner)
        if (*path, ROWS if attribute in _ASK_LOADED_ROWS else attribute) in known:
            self._again.setdefault((line, attribute), set()).add(path)
            return
        self._first.add((line, attribute))
        if path:
            known.add((*path, attribute))

    def _visit_all(self, found: Iterable[nodes.Node], known: set[_Path]) -> None:
        for node in found:
            self._visit(node, known)

    def _visit(self, node: nodes.Node, known: set[_Path]) -> None:
        if type(node) is nodes.Attribute:
            self._visit(node.value, known)
            self._read(node.value, node.attr, node.line, known)
        elif type(node) is nodes.Call:
            self._visit_all((node.func, *node.args, *node.keywords), known)
            if type(node.func) is nodes.Name and node.func.id in _LOAD_ALL and node.args:
                self._read(node.args[0], ROWS, node.line, known)
            _forget(known, [node])
        elif type(node) is nodes.Assign:
            self._visit_all(filter(None, [node.value]), known)
            self._visit_all(node.targets, set(known))
            _forget(known, [node])
        elif type(node) is nodes.If:
            self._if(node, known)
        elif type(node) is nodes.BoolOp:
            self._visit(node.operands[0], known)
            self._perhaps(known, node.operands[1:])
        elif type(node) is nodes.IfExp:
            self._visit(node.test, known)
            self._perhaps(known, [node.body], [node.orelse])
        elif type(node) is nodes.For:
            self._visit(node.iterable, known)
            self._read(node.iterable, ROWS, node.line, known)
            _forget(known, [node])
            self._perhaps(known, node.body, node.orelse)
        elif type(node) is nodes.Comprehension:
            first, *others = node.clauses
            self._visit(first.iterable, known)
            self._read(first.iterable, ROWS, node.line, known)
            _forget(known, node.clauses)
            self._perhaps(known, [*first.conditions, *others, *filter(None, [node.key]), node.element])
            _forget(known, node.clauses)
        elif type(node) is nodes.While:
            self._perhaps(known, [node.test, *node.body], node.orelse)
        elif type(node) is nodes.With:
            # A context manager may swallow an exception, and so skip the rest of the body.
            self._perhaps(known, [*node.items, *node.body])
        elif type(node) is nodes.Try:
            self._perhaps(known, [*node.body, *node.orelse], *([each] for each in node.handlers), node.finalbody)
        elif type(node) is nodes.Match:
            self._visit(node.subject, known)
            self._perhaps(known, *([each] for each in node.cases))
        elif type(node) is nodes.Opaque:
            self._perhaps(known, *([each] for each in node.children))
        elif type(node) not in (nodes.Name, nodes.Literal, nodes.FunctionDef, nodes.ClassDef):
            self._visit_all(children(node), known)
            _forget(known, [node])

    def _perhaps(self, known: set[_Path], *blocks: Iterable[nodes.Node]) -> None:
        """Visits blocks that may run in part, not at all, or many times."""
        listed = [list(block) for block in blocks]
        if known:
            _forget(known, walk(node for block in listed for node in block))
        for block in listed:
            self._visit_all(block, set(known))

    def _if(self, node: nodes.If, known: set[_Path]) -> None:
        ends = []
        for branch in node.branches:
            is_and = type(branch.test) is nodes.BoolOp and branch.test.op == "and"
            first, *others = children(branch.test) if is_and else [branch.test]
            self._visit(first, known)
            inside = set(known)
            self._visit_all([*others, *branch.body], inside)
            _forget(known, walk(others))
            ends.append((branch.body, inside))
        self._visit_all(node.orelse, known)
        going_on = [end for body, end in (*ends, (node.orelse, known)) if not body or type(body[-1]) not in _ENDS]
        held = set.intersection(*going_on) if going_on else set()
        known.clear()
        known.update(held)


def _forget(known: set[_Path], found: Iterable[nodes.Node]) -> None:
    """Drops the paths through a name that some nodes bind, set or reload."""
    for node in found if known else ():
        if names := _changed_by(node):
            known -= {path for path in known if not names.isdisjoint(path)}


def _changed_by(node: nodes.Node) -> set[str]:
    match node:
        case nodes.Call(nodes.Attribute(owner, method)) if "refresh" in method or "reload" in method:
            return {last_word(owner)}
        case nodes.Call(nodes.Name("setattr" | "delattr"), [owner, *_]):
            return {last_word(owner)}
        case nodes.Assign(targets) | nodes.Delete(targets):
            return {name for each in targets for name in _bound(each)}
        case nodes.AugAssign(target) | nodes.For(target) | nodes.Clause(target) | nodes.WithItem(_, target):
            return _bound(target)
        case nodes.Walrus(name) | nodes.Handler(_, str(name)):
            return {name}
        case nodes.Case(_, captures):
            return set(captures)
    return set()


def _bound(target: nodes.Node | None) -> set[str]:
    """Setting `customer_id` also changes `customer`."""
    if isinstance(target, nodes.Sequence | nodes.Starred):
        return {name for each in children(target) for name in _bound(each)}
    name = last_word(target)
    return {name, name.removesuffix("_id")} if type(target) is nodes.Attribute else {name}


def _path(node: nodes.Expr) -> _Path:
    if type(node) is nodes.Attribute:
        return (*start, node.attr) if (start := _path(node.value)) else ()
    return (node.id,) if type(node) is nodes.Name else ()
