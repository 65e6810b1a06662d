"""The code of a notebook, without its prose and its outputs."""

import re

from analyzer.mentions.document import Document
from analyzer.mentions.languages import PYTHON, language_of
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.notebooks.cells import cells_of

_MAGIC_CELL = re.compile(r"(?:^(?:#|--|//) MAGIC\b.*\n?)+", re.MULTILINE)
_MAGIC = re.compile(r"^\S+ MAGIC ?", re.MULTILINE)


def notebook(path: str, text: str) -> Document:
    """Its lines are numbered as in the file. A notebook that cannot be decoded is searched whole, as JSON."""
    try:
        cells = cells_of(text.encode(errors="replace"))
    except Unreadable:
        cells = None
    if cells is None:
        return Document(path, text, language_of("notebook.json"))
    code = [cell for cell in cells if cell.language]
    lines, numbers = [line for cell in code for line in cell.lines], [each for cell in code for each in cell.numbers]
    return Document(path, "\n".join(lines), PYTHON, numbers)


def without_magic_comments(text: str) -> str:
    """A Databricks source keeps its cells of other languages in comments. All but prose is code."""

    def opened(cell: re.Match[str]) -> str:
        code = _MAGIC.sub("", cell[0])
        return cell[0] if code.lstrip().startswith("%md") else code

    return _MAGIC_CELL.sub(opened, text) if "Databricks notebook source" in text.partition("\n")[0] else text
