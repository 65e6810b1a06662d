"""Limits the time that an analysis spends on one file, and tells the scheduler where the analysis is.

The worker keeps a count of its moves between files, and the current file's name, in a marker file. The scheduler reads
the count to show progress, and the name if the worker dies.
"""

import mmap
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from analyzer import limits

Watcher = Callable[[str], None]
"""Called with `repo:path` when the analysis moves to a file, and with the empty string when it is in none."""

_MARKER_BYTES = 8192
_COUNT_BYTES = 8


class Watch:
    def __init__(self, marker: Path) -> None:
        # Mapped, since an analysis moves too often for a system call each time.
        self._marker: mmap.mmap | None = None
        # If the disk is full, the analysis goes on, but a crash cannot be traced to a file.
        with suppress(OSError, ValueError):
            marker.write_bytes(bytes(_MARKER_BYTES))
            with marker.open("r+b") as file:
                self._marker = mmap.mmap(file.fileno(), _MARKER_BYTES)
        self._current = ""
        self._moves = 0
        self._seconds_left: dict[str, float] = {}

    def turn_to(self, file: str) -> None:
        if file == self._current:
            return
        if sys.platform != "win32":
            seconds = self._seconds_left.setdefault(file, limits.FILE_ANALYSIS_SECONDS) if file else 0
            left, _ = signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            # The kernel rounds a timer up each time that it is set.
            self._seconds_left[self._current] = min(left, self._seconds_left.get(self._current, 0))
        self._current = file
        self._moves += 1
        if self._marker is not None:
            record = (self._moves.to_bytes(_COUNT_BYTES) + file.encode() + b"\0")[:_MARKER_BYTES]
            self._marker[: len(record)] = record

    def close(self) -> None:
        if self._marker is not None:
            self._marker.close()


class Position(NamedTuple):
    moves: int = 0
    file: str = ""
    """As `repo:path`, or empty."""


def position(marker: Path) -> Position:
    """Where a worker is, or was when it died."""
    with suppress(OSError):
        record = marker.read_bytes()
        name = record[_COUNT_BYTES:].partition(b"\0")[0]
        return Position(int.from_bytes(record[:_COUNT_BYTES]), name.decode(errors="replace"))
    return Position()
