"""Joins a notebook's cells into one module."""

from collections.abc import Callable, Sequence

from msgspec.structs import astuple

from analyzer.syntax import nodes
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.notebooks.cells import Cell
from analyzer.syntax.notebooks.magics import RUN, as_python


def lower_cells(cells: Sequence[Cell], lower: Callable[[bytes], nodes.Module]) -> nodes.Module:
    """Each cell is lowered by itself, so one that is broken costs only its own flows."""
    whole = nodes.Module([], [], cells[-1].numbers[-1] if cells else 1, [cell.numbers[0] for cell in cells])
    for position, cell in enumerate(cells, 1):
        code = "\n".join(as_python(cell))
        if not code.strip():
            continue
        try:
            # The first line overrules any `coding` comment: the text has been decoded already.
            module = lower(f"# coding: utf-8\n{code}".encode(errors="replace"))
        except Unreadable as error:
            whole.unread.append(
                (f"{error.reason} in cell {position}; the other cells were read", _line(cell, error.line))
            )
            continue
        _renumber(module, cell)
        whole.body += module.body
        whole.imports += module.imports
    return whole


def _line(cell: Cell, lowered: int) -> int:
    return cell.numbers[min(max(lowered - 2, 0), len(cell.numbers) - 1)]


def _renumber(module: nodes.Module, cell: Cell) -> None:
    waiting: list[object] = [module]
    seen: set[nodes.Node] = set()
    for each in waiting:
        if isinstance(each, list):
            waiting += each
        elif isinstance(each, nodes.Node) and each not in seen:
            seen.add(each)
            waiting += astuple(each)
            for name in {"line", "last"}.intersection(each.__struct_fields__):
                setattr(each, name, _line(cell, getattr(each, name)))
            if isinstance(each, nodes.Import) and each.module.startswith(RUN):
                each.module = bytes.fromhex(each.module.removeprefix(RUN)).decode()
