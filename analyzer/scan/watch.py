"""Limits the time that an analysis spends on one file, and tells afterwards which file a dead worker was in.

The worker writes the current file's name to a marker file, which the scheduler reads if the worker dies.
"""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from analyzer import limits

Watcher = Callable[[str], None]
"""Called with `repo:path` when the analysis moves to a file, and with the empty string when it is in none."""


class Watch:
    def __init__(self, marker: Path) -> None:
        self._marker = marker.open("wb", buffering=0)
        self._current = ""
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
        # If the disk is full, the analysis goes on, but a crash cannot be traced to a file.
        with suppress(OSError):
            self._marker.seek(0)
            self._marker.write(f"{file}\n".encode())

    def close(self) -> None:
        self._marker.close()


def last_file(marker: Path) -> str:
    """The file that a worker was analysing, as `repo:path`, or the empty string."""
    with suppress(OSError):
        return marker.read_bytes().partition(b"\n")[0].decode(errors="replace")
    return ""
