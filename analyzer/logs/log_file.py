"""A log's bytes and lines, read once and in bounded memory."""

import gzip
import io
import re
import zlib
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from analyzer import limits
from analyzer.flows.inputs import Fingerprint

TOO_LONG = f"longer than {limits.LOG_RECORD_BYTES // limits.MEGABYTE} MiB"

_HEAD = 1024 * 1024
_ENDS_AT_A_TABLE = re.compile(r'(?:\b(?:FROM|JOIN|INTO|UPDATE|TRUNCATE|TABLE|COPY|USING)\b|,)[\s"`]*[\w."`]*$', re.I)
_GZIP = b"\x1f\x8b"

Skip = Callable[[int, str], None]
"""Told the line (0 if there is none) of a record that could not be read, and why."""


class _Replay(io.RawIOBase):
    """Gives back the bytes that were looked at, then the rest. Damaged compression ends the stream."""

    def __init__(self, stream: io.BufferedIOBase, skip: Skip) -> None:
        self._stream: io.BufferedIOBase | None = stream
        self._skip = skip
        self._unread = bytearray()
        while len(self._unread) < _HEAD and (chunk := self._next(io.DEFAULT_BUFFER_SIZE)):
            self._unread += chunk
        self.head = bytes(self._unread)
        self.fingerprint: Fingerprint | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._unread[: len(buffer)] or self._next(len(buffer))
        del self._unread[: len(buffer)]
        buffer[: len(chunk)] = chunk
        if self.fingerprint:
            self.fingerprint.update(bytes(chunk).replace(b"\r", b"").removeprefix(BOM_UTF8))
        return len(chunk)

    def _next(self, size: int) -> bytes:
        try:
            return self._stream.read1(size) if self._stream else b""
        except (EOFError, zlib.error, gzip.BadGzipFile):
            self._skip(0, "the gzip stream is cut short or damaged")
            self._stream = None
            return b""


class LogFile:
    """One log, unpacked if it is gzip. Read it through just one of `binary`, `text` and `lines`."""

    def __init__(self, stream: io.BufferedIOBase, skip: Skip) -> None:
        self.skip = skip
        raw = _Replay(stream, skip)
        if raw.head.startswith(_GZIP):
            raw = _Replay(gzip.GzipFile(fileobj=io.BufferedReader(raw)), skip)
        self.fingerprint = raw.fingerprint = Fingerprint()
        """Of the unpacked bytes that have been read."""
        self.head = raw.head
        self.binary = io.BufferedReader(raw)
        # Among line feeds, a lone carriage return is part of a literal.
        newline = "\n" if b"\n" in raw.head else None
        self.text = io.TextIOWrapper(self.binary, encoding="utf-8-sig", errors="replace", newline=newline)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its line break."""
        read_line = partial(self.text.readline, limits.LOG_RECORD_BYTES)
        for number, line in enumerate(iter(read_line, ""), 1):
            if len(line) < limits.LOG_RECORD_BYTES:
                yield number, line
                continue
            self.skip(number, TOO_LONG)
            while line and not line.endswith("\n"):
                line = self.text.readline(_HEAD)

    def is_whole(self, number: int, record: str) -> bool:
        """False for SQL that stops at a table's name with no line break after it: that may be half a name."""
        whole = record.endswith("\n") or not _ENDS_AT_A_TABLE.search(record[-200:])
        if not whole:
            self.skip(number, "cut short: the file ends without a line break")
        return whole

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
