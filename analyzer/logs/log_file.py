"""A log's bytes and lines, read once and in bounded memory."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from msgspec import Struct

from analyzer import limits

TOO_LONG = f"longer than {limits.LOG_RECORD_BYTES // limits.MEGABYTE} MiB"
HEAD_BYTES = 1024 * 1024
"""So much of a log's start shows its format."""

_NO_BREAK = "\xa0"
"""A log that was copied from a web console has these for some of its spaces."""
_BEFORE_A_LINE_WITH_NO_TAB = re.compile(r"\n(?=[^\t\r\n])")
_BEFORE_AN_UNINDENTED_LINE = re.compile(r"\n(?=[^\t\r\n ]| [^\n]{0,600}?[A-Z]{3}:  )")
"""Copying turns PostgreSQL's tabs into spaces. A padded prefix starts with spaces too, but has a severity after it."""
_ENDS_AT_A_TABLE = re.compile(r'(?:\b(?:FROM|JOIN|INTO|UPDATE|TRUNCATE|TABLE|COPY|USING)\b|,)[\s"`]*[\w."`]*$', re.I)

Skip = Callable[[int, str], None]
"""Told the line (0 if there is none) of a record that could not be read, and why."""


class Origin(Struct, frozen=True, gc=False):
    """What its envelope said of a line."""

    line: int = 0
    time: str = ""
    process: str = ""


class Before(NamedTuple):
    """All that the reader of a piece is told of the rest of its log."""

    follows: bool = False
    """Whether there are earlier pieces."""
    seen: frozenset[str] = frozenset()
    """Which of its format's signs this piece or an earlier one has."""
    setting: str = ""
    """The last value of its format's setting in the earlier pieces."""


_NO_ORIGIN, _FIRST = Origin(), Before()


class LogFile:
    """An unpacked log, or a piece of one. Read it through just one of `binary`, `text` and `lines`."""

    def __init__(
        self, stream: Any, head: bytes, skip: Skip, origins: Sequence[Origin] = (), before: Before = _FIRST
    ) -> None:
        self.skip = skip
        self.head = head
        self.before = before
        self._origins = origins
        self.binary: io.BufferedReader = stream
        # Among line feeds, a lone carriage return is part of a literal.
        newline = "\n" if b"\n" in head or before.follows else None
        self.text = io.TextIOWrapper(self.binary, encoding="utf-8-sig", errors="replace", newline=newline)

    def origin(self, line: int) -> Origin:
        return self._origins[line - 1] if 0 < line <= len(self._origins) else _NO_ORIGIN

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its line break."""
        read_line = partial(self.text.readline, limits.LOG_RECORD_BYTES)
        for number, line in enumerate(iter(read_line, ""), 1):
            if len(line) < limits.LOG_RECORD_BYTES:
                yield number, line.replace(_NO_BREAK, " ")
                continue
            self.skip(number, TOO_LONG)
            while line and not line.endswith("\n"):
                line = self.text.readline(HEAD_BYTES)

    def is_whole(self, number: int, record: str) -> bool:
        """False for SQL that stops at a table's name with no line break after it: that may be half a name."""
        whole = record.endswith("\n") or not _ENDS_AT_A_TABLE.search(record[-200:])
        if not whole:
            self.skip(number, "cut short: the file ends without a line break")
        return whole

    def indented_records(self) -> Iterator[tuple[int, str]]:
        """Each line with the empty or indented ones under it, and its number. It reads many at a time."""
        number, rest, is_too_long = 1, "", False
        while block := self.text.read(max(min(len(rest), limits.LOG_RECORD_BYTES - len(rest)), HEAD_BYTES)):
            text = rest + block.replace(_NO_BREAK, " ")
            *records, rest = (_BEFORE_AN_UNINDENTED_LINE if "\n " in text else _BEFORE_A_LINE_WITH_NO_TAB).split(text)
            for record in records:
                if not is_too_long:
                    yield number, record
                number, is_too_long = number + record.count("\n") + 1, False
            if len(rest) > limits.LOG_RECORD_BYTES:
                if not is_too_long:
                    self.skip(number, TOO_LONG)
                number, rest, is_too_long = number + rest.count("\n", 0, -1), rest[-1], True
        if rest and not is_too_long and self.is_whole(number + rest.count("\n"), rest):
            yield number, rest.removesuffix("\n")

    def records(self, starts: Callable[[str], object]) -> Iterator[tuple[int, str]]:
        """Lines joined into records, each with the number of its first line."""
        first, size = 1, 0
        record: list[str] = []
        for number, line in self.lines():
            if starts(line):
                if record:
                    yield first, "".join(record)
                first, size, record = number, 0, []
            if size <= limits.LOG_RECORD_BYTES:
                size += len(line)
                record.append(line)
                if size > limits.LOG_RECORD_BYTES:
                    self.skip(first, TOO_LONG)
                    record = []
        if record:
            yield first, "".join(record)
