"""Finds the reads of a relation that certainly query: the first from a row that the function has just fetched."""

from collections import defaultdict
from collections.abc import Callable

from analyzer.evaluate.library import Frame
from analyzer.syntax import nodes
from analyzer.syntax.reading import children

Fetches = Callable[[nodes.Expr, bool], bool]
"""Whether an expression gives a row, or with `True` several, straight from the database and without related rows."""


class FreshRows:
    def __init__(self, fetches: Fetches) -> None:
        self._fetches = fetches
        self._reads: dict[nodes.FunctionDef, frozenset[tuple[int, str]]] = {}

    def is_first_read(self, frame: Frame, attribute: str) -> bool:
        if frame.function is None:
            return False
        node = frame.function.node
        if node not in self._reads:
            self._reads[node] = _Uses(node, self._fetches).first_reads()
        return (frame.line, attribute) in self._reads[node]


class _Uses:
    def __init__(self, function: nodes.FunctionDef, fetches: Fetches) -> None:
        self._fetches = fetches
        self._bound: dict[str, list[bool]] = defaultdict(list, {each.name: [False] for each in function.parameters})
        """For each time that a variable is bound, whether it is to a row straight from the database."""
        self._read: dict[tuple[int, str], set[str]] = defaultdict(set)
        """The variables from which an attribute is read on a line. Anything but a variable is the empty string."""
        self._passed: dict[str, int] = {}
        """The first line on which a row is handed to other code, which may load its relations."""
        self._line = function.line
        for statement in function.body:
            self._visit(statement)

    def _visit(self, node: nodes.Node) -> None:
        self._line = getattr(node, "line", self._line)
        rest = list(children(node))
        match node:
            case nodes.Assign([nodes.Name(name)], value) if value is not None:
                self._bound[name].append(self._fetches(value, False))
                rest = [value]
            case nodes.For(nodes.Name(name), rows) | nodes.Clause(nodes.Name(name), rows):
                self._bound[name].append(self._fetches(rows, True))
                rest = rest[1:]
            case nodes.Call(nodes.Attribute(nodes.Name(name))) | nodes.Name(name):
                self._passed.setdefault(name, self._line)
            case nodes.Attribute(nodes.Name(name), attribute):
                self._read[node.line, attribute].add(name)
                rest = []
            case nodes.Attribute(_, attribute):
                self._read[node.line, attribute].add("")
        for child in rest:
            self._visit(child)

    def first_reads(self) -> frozenset[tuple[int, str]]:
        first: dict[tuple[str, str], int] = {}
        for (line, attribute), names in sorted(self._read.items()):
            for name in names:
                first.setdefault((name, attribute), line)
        return frozenset(
            (line, attribute)
            for (name, attribute), line in first.items()
            if self._bound.get(name) == [True] and self._read[line, attribute] == {name}
            if line < self._passed.get(name, line + 1)
        )
