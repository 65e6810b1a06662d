"""Finds the queries that a function builds only to write through: `rows = Job.filter(...); rows.update(...)`."""

from collections import defaultdict

from analyzer.evaluate.library import Frame
from analyzer.syntax import nodes
from analyzer.syntax.reading import children


class WriteOnlyLines:
    """The lines that start a chain of calls whose result is only ever used by one of `write_methods`."""

    def __init__(self, write_methods: frozenset[str]) -> None:
        self._write_methods = write_methods
        self._lines: dict[nodes.Node, frozenset[int]] = {}

    def holds(self, frame: Frame) -> bool:
        """Whether the line being evaluated is one."""
        node = frame.function.node if frame.function else frame.module.node
        if node is None:
            return False
        if node not in self._lines:
            uses = _Uses(self._write_methods)
            for statement in node.body:
                if frame.function or not isinstance(statement, nodes.FunctionDef | nodes.ClassDef):
                    uses.visit(statement)
            self._lines[node] = uses.write_only_lines()
        return frame.line in self._lines[node]


class _Uses:
    def __init__(self, write_methods: frozenset[str]) -> None:
        self._write_methods = write_methods
        self._line = 0
        self._write_only: set[int] = set()
        self._assigned: list[tuple[str, int]] = []
        self._uses: dict[str, list[tuple[int, str | bool]]] = defaultdict(list)
        """Each variable's uses by line: True for a write, the variable that the result goes to, or else False."""

    def visit(self, node: nodes.Node) -> None:
        self._line = getattr(node, "line", self._line)
        if type(node) is nodes.Name:
            self._uses[node.id].append((self._line, False))
        elif type(node) is nodes.Assign and len(node.targets) == 1 and type(target := node.targets[0]) is nodes.Name:
            if type(node.value) is nodes.Call:
                self._assigned.append((target.id, node.value.line))
                self._chain(node.value, target.id)
            elif node.value is not None:
                self.visit(node.value)
        elif type(node) is nodes.Call:
            self._chain(node, False)
        else:
            for child in children(node):
                self.visit(child)

    def _chain(self, call: nodes.Call, use: str | bool) -> None:
        link: nodes.Node = call
        while isinstance(link, nodes.Call | nodes.Attribute):
            if isinstance(link, nodes.Attribute):
                use = link.attr in self._write_methods or use
                link = link.value
                continue
            for argument in (*link.args, *link.keywords):
                self.visit(argument)
            link = link.func
        if use is True:
            self._write_only.add(call.line)
        if type(link) is nodes.Name:
            self._uses[link.id].append((call.line, use))
        else:
            self.visit(link)

    def write_only_lines(self) -> frozenset[int]:
        assigned = {line for name, line in self._assigned if self._outcomes(name, line, set()) == {True}}
        return frozenset(self._write_only | assigned)

    def _outcomes(self, name: str, after: int, seen: set[str]) -> set[bool]:
        seen.add(name)
        found: set[bool] = set()
        for line, use in self._uses.get(name, ()):
            if line > after and isinstance(use, bool):
                found.add(use)
            elif line > after and isinstance(use, str) and use not in seen:
                found |= self._outcomes(use, line, seen) or {False}
        return found
