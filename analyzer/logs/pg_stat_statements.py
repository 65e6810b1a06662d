"""A CSV export of the `pg_stat_statements` view, with any columns that include `query` and `calls`."""

import re
from collections.abc import Iterator
from itertools import chain
from math import inf

from analyzer.logs.caller import app_of
from analyzer.logs.exports import csv_table
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Event, Recorder
from analyzer.logs.statements import read_statement

HEADER = r'(?i:(?=(?:[\w" ]*[,;\t|])*+[\w" ]*\r?$)(?=.*\bquery *"? *(?:[,;\t|]|\r?$))(?=.*\bcalls\b))'

_CALLS = re.compile(r"(\d{1,3}(?:[,. '\u00a0\u202f]\d{3}){1,5}|\d{1,19})(?:[.,]00?)?")
_NUMBER = re.compile(r"\d{1,19}(?:\.\d+)?")
_USER_COLUMNS = ("usename", "rolname", "username", "user")
_NEARLY_FULL = 4500
"""The view holds 5,000 statements by default, and forgets the rarest to make room."""


def read_export(source: LogFile, recorder: Recorder) -> None:
    ranking = _Ranking()
    for line, row in _rows(source):
        calls = _CALLS.fullmatch(row["calls"].strip())
        if not calls:
            source.skip(line, "`calls` is not a whole number")
            continue
        recorder.records += 1
        ranking.add(row)
        if row["query"] == "<insufficient privilege>":
            source.skip(line, "the query is hidden; export as a member of pg_read_all_stats")
            recorder.partial = "some queries are hidden"
        elif count := int(re.sub(r"\D", "", calls[1])):
            shape, place = read_statement(row["query"], "postgres", recorder.options.columns)
            event = Event(None, app_of(*(row.get(column, "") for column in _USER_COLUMNS)), place, count=count)
            # The view credits each EXECUTE to its PREPARE.
            accesses = shape.accesses + tuple(chain(*(found for _, found in shape.prepares)))
            recorder.add_accesses(event, accesses, ddl=shape.defines)
    if recorder.records >= _NEARLY_FULL:
        recorder.partial = "the view may have dropped rare statements"
    elif ranking.is_a_top_list:
        recorder.partial = "only the top statements"


class _Ranking:
    """Tells an export that was made with `ORDER BY ... DESC LIMIT`: it is sorted, and of a round length."""

    def __init__(self) -> None:
        self._rows = 0
        self._falling: dict[str, tuple[float, float]] = {}
        """The first and the latest value of each column that has never risen."""

    def add(self, row: dict[str, str]) -> None:
        numbers = {name: float(text) for name, text in row.items() if _NUMBER.fullmatch(text) and name[-2:] != "id"}
        known = self._falling if self._rows else {name: (number, number) for name, number in numbers.items()}
        self._falling = {
            name: (first, numbers[name]) for name, (first, last) in known.items() if numbers.get(name, inf) <= last
        }
        self._rows += 1

    @property
    def is_a_top_list(self) -> bool:
        return self._rows % 5 == 0 and any(first > last > 0 for first, last in self._falling.values())


def _rows(source: LogFile) -> Iterator[tuple[int, dict[str, str]]]:
    columns, rows = csv_table(source, HEADER)
    if not {"query", "calls"} <= set(columns):
        return
    for line, row in rows:
        if len(row) > max(columns.index("query"), columns.index("calls")):
            yield line, dict(zip(columns, row, strict=False))
        else:
            source.skip(line, "cut short or not CSV")
