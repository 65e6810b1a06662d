"""The rows of a query's result, as consoles and command lines export them: CSV, a JSON array or JSON lines."""

import csv
import json
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import chain, islice, pairwise
from typing import Any, TypeVar

from analyzer import limits
from analyzer.logs.json_stream import Document, is_json, read_documents
from analyzer.logs.log_file import LogFile

T = TypeVar("T")

_SEPARATORS = ",;\t|"
_AFTER_A_LONE_RETURN = re.compile(r"(?<=\r)(?=[^\r\n])")
_BATCH = 1000


def header_with(*columns: str) -> str:
    """A pattern for a header line that has a column for each of the patterns."""
    cells = "".join(rf"""(?=(?:.*[{_SEPARATORS}])?[" ]*(?:{each})[" ]*(?:[{_SEPARATORS}\r]|$))""" for each in columns)
    return rf'(?i:(?=[\w@." /\[\]{_SEPARATORS}-]*+(?:\r|$)){cells})'


def read_rows(source: LogFile, header: str, is_row: Callable[[Document], bool]) -> Iterator[tuple[int, Document]]:
    """Each row with its line. Column names are in lower case, with `_` for a space."""
    if not is_json(source.head):
        yield from csv_rows(source, header)
        return
    for line, document in read_documents(source, lambda document: is_row(_lowered(document))):
        yield line, _lowered(document)


def _lowered(document: Document) -> Document:
    return {name.lower(): value for name, value in document.items()}


def csv_rows(source: LogFile, header: str, *, keep_spaces: bool = False) -> Iterator[tuple[int, Document]]:
    """The rows under the first line that fits `header`, if they have all its columns."""
    columns, rows = csv_table(source, header, keep_spaces=keep_spaces)
    needed = len(list(filter(None, columns)))
    for line, row in rows:
        if [cell.lower().replace(" ", "_") for cell in row] == columns:
            continue
        if len(row) < needed or any(row[len(columns) :]):
            source.skip(line, "cut short or not CSV")
        else:
            yield line, dict(zip(columns, row, strict=False))


def csv_table(
    source: LogFile, header: str, *, keep_spaces: bool = False
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The columns in the first line that fits `header`, and the rows under it that are not blank."""
    csv.field_size_limit(limits.LOG_RECORD_BYTES)
    # A spreadsheet may end its rows with a carriage return, and the lines inside a cell with a line feed.
    lines = ((number, part) for number, line in source.lines() for part in _AFTER_A_LONE_RETURN.split(line))
    start, names = next((pair for pair in lines if re.match(header, pair[1])), (0, ""))
    separator = max(_SEPARATORS, key=names.count)
    reader = csv.reader((line for _, line in lines), delimiter=separator, skipinitialspace=not keep_spaces, strict=True)

    def rows() -> Iterator[tuple[int, list[str]]]:
        while True:
            line = start + reader.line_num + 1
            try:
                row = next(reader)
            except StopIteration:
                return
            except csv.Error:
                source.skip(line, "cut short or not CSV")
                continue
            if any(map(str.strip, row)):
                yield line, row

    return [name.strip(' "\r\n').lower().replace(" ", "_") for name in names.split(separator)], rows()


def nested(value: Any) -> Any:
    """A record or a list, which a CSV cell holds as JSON."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return None
    return value


def oldest_first(
    records: Iterable[T], time_of: Callable[[T], datetime | None], id_of: Callable[[T], str] = lambda _: ""
) -> Iterator[T]:
    """Turns an export round if it starts with its newest record, as many do. It waits in a temporary file.

    Where all times are the same, the records' ids tell.
    """
    rest = iter(records)
    start = list(islice(rest, _BATCH))
    rises = [one < two for one, two in pairwise(filter(None, map(time_of, start))) if one != two]
    rises = rises or [(len(one), one) < (len(two), two) for one, two in pairwise(map(id_of, start)) if one != two]
    rest = chain(start, rest)
    if not rises or any(rises):
        yield from rest
        return
    with tempfile.TemporaryFile() as spool:
        offsets = []
        while batch := list(islice(rest, _BATCH)):
            offsets.append(spool.tell())
            pickle.dump(batch, spool)
        for offset in reversed(offsets):
            spool.seek(offset)
            yield from reversed(pickle.load(spool))
