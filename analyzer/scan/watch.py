"""Limits the time that an analysis spends on one file, and tells afterwards which file a dead worker was in.

A worker that is stuck in native code cannot be asked, so it keeps the name in a small file as it goes.
"""

import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from analyzer import limits

Watcher = Callable[[str], None]
"""Told each file that the work turns to, as `repo:path`, and the empty string for work on no single file."""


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
        # A full disk costs only the blame.
        with suppress(OSError):
            self._marker.seek(0)
            self._marker.write(f"{file}\n".encode())

    def close(self) -> None:
        self._marker.close()


def last_file(marker: Path) -> str:
    """As `repo:path`; empty if the worker was in none."""
    with suppress(OSError):
        return marker.read_bytes().partition(b"\n")[0].decode(errors="replace")
    return ""
