"""Finds the cells of a notebook, and the line of the file on which each of their lines stands."""

import json
import re
from collections.abc import Iterator
from itertools import count

import msgspec
from msgspec import Raw, Struct

from analyzer.syntax.errors import Unreadable

_JSON = re.compile(r'\s*\{\s*"(?:cells|metadata|nbformat\w*|worksheets)"\s*:')
_DATABRICKS = "# Databricks notebook source"
_COMMAND = re.compile(r"# COMMAND -{5,}\s*")
_MAGIC = re.compile(r"# MAGIC ?")
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"')
_NO_NUMBER = re.compile(rf"({_STRING.pattern})|NaN|-?Infinity")
_PROSE = ("markdown", "raw", "heading")
_SNIFFED_BYTES = 400


class Cell(Struct):
    language: str
    """`python`, `sql` or another; empty for prose."""
    lines: list[str]
    numbers: list[int]
    """The file's line for each of `lines`."""


class _Cell(Struct):
    cell_type: str = ""
    source: Raw = Raw()
    input: Raw = Raw()
    """The source, in notebooks of format 3."""


class _Language(Struct):
    language: str | None = None
    name: str | None = None


class _Metadata(Struct):
    kernelspec: _Language | None = None
    language_info: _Language | None = None
    databricks: _Language | None = msgspec.field(default=None, name="application/vnd.databricks.v1+notebook")


class _Sheet(Struct):
    cells: list[Raw] = []


class _Notebook(_Sheet):
    worksheets: list[_Sheet] = []
    metadata: _Metadata | None = None


def cells_of(content: bytes) -> list[Cell] | None:
    """None for a file that is no notebook. Outputs are skipped unread."""
    encoding = json.detect_encoding(content)
    head = content[:_SNIFFED_BYTES].decode(encoding, "replace")
    if not _JSON.match(head) and not head.startswith(_DATABRICKS):
        return None
    text = content.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
    # Code that was pasted from a web page has non-breaking spaces.
    text = re.sub(r"\xa0|(?<!\\)\\u00[aA]0", " ", text)
    if head.startswith(_DATABRICKS):
        return list(_databricks(text))
    try:
        return _told_apart(list(_jupyter(text)))
    except (msgspec.DecodeError, json.JSONDecodeError, RecursionError) as error:
        conflict = text.find("\n<<<<<<< ")
        if conflict >= 0:
            raise Unreadable("merge conflict markers", text.count("\n", 0, conflict) + 2) from None
        raise Unreadable("not valid notebook JSON", _error_line(text, error)) from None


def _told_apart(cells: list[Cell]) -> list[Cell]:
    """A minified notebook has all its cells on one line. Their lines are then counted as if they were one script."""
    if len({cell.numbers[0] for cell in cells}) < len(cells):
        numbers = count(1)
        for cell in cells:
            cell.numbers = [next(numbers) for _ in cell.lines]
    return cells


def _error_line(text: str, error: Exception) -> int:
    found = re.search(r"\(byte (\d+)\)", str(error))
    return text.encode().count(b"\n", 0, int(found[1])) + 1 if found else 0


def _jupyter(text: str) -> Iterator[Cell]:
    # Python writes these into outputs, though JSON has no such numbers.
    text = _NO_NUMBER.sub(lambda found: found[1] or "null", text)
    notebook = msgspec.json.decode(text, type=_Notebook)
    language = _language(notebook.metadata or _Metadata())
    counted, number, end = 0, 1, 0
    for raw in (each for sheet in (notebook, *notebook.worksheets) for each in sheet.cells):
        cell, whole = msgspec.json.decode(raw, type=_Cell), bytes(raw).decode()
        source = bytes(cell.source or cell.input).decode()
        start = text.index(whole, end)
        end = start + len(whole)
        key = re.search(rf'"(?:source|input)"\s*:\s*(?={re.escape(source[:1])})', whole)
        offset = text.index(source, start + (key.end() if key else 0))
        lines = [""]
        numbers: list[int] = []
        for string in _STRING.finditer(source):
            number += text.count("\n", counted, offset + string.start())
            counted = offset + string.start()
            first, *rest = re.split(r"\r\n?|\n", json.loads(string[0]))
            numbers[len(lines) - 1 :] = [numbers[-1] if lines[-1] else number] + [number] * len(rest)
            lines[-1] += first
            lines += rest
        yield Cell("" if cell.cell_type in _PROSE else language, lines, numbers or [number])


def _language(metadata: _Metadata) -> str:
    named = [each.language for each in (metadata.databricks, metadata.kernelspec) if each]
    named.append(metadata.language_info.name if metadata.language_info else None)
    language = next(filter(None, named), "python").lower()
    return "python" if re.search("python|pyspark", language) else language


def _databricks(text: str) -> Iterator[Cell]:
    """A cell in another language than the file's is written as comments, each starting with `# MAGIC`."""
    cell = Cell("python", [], [])
    for number, line in enumerate(text.split("\n"), 1):
        if _COMMAND.fullmatch(line):
            yield cell
            cell = Cell("python", [], [])
        is_header = _COMMAND.fullmatch(line) or line.startswith((_DATABRICKS, "# DBTITLE"))
        magic = _MAGIC.match(line)
        cell.lines.append("" if is_header else line[magic.end() :] if magic else line)
        cell.numbers.append(number)
    yield cell
