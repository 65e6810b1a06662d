"""Finds the querysets that a function builds only to write through: `rows = Job.objects.filter(...); rows.update(...)`.

Any other queryset counts as read where it is built, since it may be run where we cannot see, as in a template.
"""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import astuple

from analyzer.syntax import nodes

_WRITES = ("update", "delete", "create", "bulk_create", "bulk_update")
_ENDS_UNREAD = frozenset({*_WRITES, *(f"a{name}" for name in _WRITES), "_raw_delete", "none"})


def write_only_lines(body: list[nodes.Stmt]) -> frozenset[int]:
    """The lines on which a chain of calls starts whose result is only ever written through."""
    uses = _Uses()
    for statement in body:
        uses.visit(statement)
    return uses.quiet_lines()


class _Uses:
    def __init__(self) -> None:
        self._line = 0
        self._quiet: set[int] = set()
        self._assigned: list[tuple[str, int]] = []
        self._uses: dict[str, list[tuple[int, str | bool]]] = defaultdict(list)
        """For each variable, where it is used and how: to write, for anything else, or to make another variable."""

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

    def _chain(self, call: nodes.Call, fate: str | bool) -> None:
        link: nodes.Node = call
        while isinstance(link, nodes.Call | nodes.Attribute):
            if isinstance(link, nodes.Attribute):
                fate = link.attr in _ENDS_UNREAD or fate
                link = link.value
                continue
            for argument in (*link.args, *link.keywords):
                self.visit(argument)
            link = link.func
        if fate is True:
            self._quiet.add(call.line)
        if type(link) is nodes.Name:
            self._uses[link.id].append((call.line, fate))
        else:
            self.visit(link)

    def quiet_lines(self) -> frozenset[int]:
        quiet = {line for name, line in self._assigned if self._fates(name, line, set()) == {True}}
        return frozenset(self._quiet | quiet)

    def _fates(self, name: str, after: int, seen: set[str]) -> set[bool]:
        seen.add(name)
        found: set[bool] = set()
        for line, fate in self._uses.get(name, ()):
            if line > after and isinstance(fate, bool):
                found.add(fate)
            elif line > after and isinstance(fate, str) and fate not in seen:
                found |= self._fates(fate, line, seen) or {False}
        return found


def children(node: nodes.Node) -> Iterator[nodes.Node]:
    for part in astuple(node):
        for child in part if type(part) is list else (part,):
            if isinstance(child, nodes.Node):
                yield child
