"""Collects the uses of columns, each on the line where its name is written, and makes their flows."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import World
from analyzer.flows.columns import Match
from analyzer.libraries.orm.core.columns.names import Meant
from analyzer.libraries.orm.core.emit import touch_columns

READ = "SELECT"

_NOT_CODE = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|#.*""")
_WRITTEN = re.compile(r"""#.*|["'][-+^=@$]?([\w.]+)["']|(?<![\w.])(\w+)\s*=(?!=)""")
_GOES_ON = re.compile(r"\s*(?:\.\w|#)")


class Spot(NamedTuple):
    module: ModuleInfo
    line: int
    template: tuple[str, int] | None = None
    """If the line renders a template, the path and line in that."""


class _Group(NamedTuple):
    spot: Spot
    table: Value
    operation: str
    rule: str
    match: Match
    may: str


def _names(line: str, name: str) -> bool:
    """Whether a line has the name as a string or a keyword."""
    return name in line and any(name in found for found in _WRITTEN.findall(line))


class Recorder:
    def __init__(self, world: World) -> None:
        self._world = world
        self._groups: dict[_Group, dict[str, None]] = defaultdict(dict)
        self._lines: dict[ModuleInfo, list[str]] = {}
        self._ends: dict[Spot, int] = {}

    def add(self, spot: Spot, columns: Iterable[Meant], operation: str, rule: str, may: str = "") -> None:
        for each in columns:
            group = _Group(spot, each.table, READ if each.is_join else operation, rule, each.match, may)
            self._groups[group][each.column] = None

    def flush(self) -> None:
        for (spot, table, operation, rule, match, may), names in self._groups.items():
            frame = self._world.frame(spot.module, spot.line)
            touch_columns(frame, table, names, operation, rule, may=may, match=match, template=spot.template)

    def where(self, statement: Spot, name: str, elsewhere: Iterable[int] = ()) -> Spot:
        """The line on which a keyword or a string is written, since the syntax tree has only the statement's.

        A name that is not in the statement is sought on the lines `elsewhere`, which may hold a `Q` or a list.
        """
        lines, name = self._lines_of(statement.module), name.lstrip("-+^=@$")
        within = range(statement.line, self.end(statement) + 1)
        found = (line for line in chain(within, elsewhere) if line <= len(lines) and _names(lines[line - 1], name))
        return Spot(statement.module, next(found, statement.line))

    def end(self, start: Spot) -> int:
        """The last line of the expression that starts on a line."""
        if start not in self._ends:
            lines, depth, last = self._lines_of(start.module), 0, start.line - 1
            for last in range(start.line, len(lines) + 1):
                code = _NOT_CODE.sub("", lines[last - 1])
                depth += sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))
                goes_on = code.rstrip().endswith("\\") or (last < len(lines) and _GOES_ON.match(lines[last]))
                if depth <= 0 and not goes_on:
                    break
            self._ends[start] = min(last, len(lines))
        return self._ends[start]

    def _lines_of(self, module: ModuleInfo) -> list[str]:
        if module not in self._lines:
            source = module.tree.read(module.path) or b""
            self._lines[module] = [line.decode(errors="replace") for line in source.splitlines()]
        return self._lines[module]
