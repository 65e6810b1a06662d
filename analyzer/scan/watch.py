"""Limits the time that an analysis spends on one file, and tells afterwards which file a dead worker was in.

A worker that is stuck in native code cannot be asked, so it keeps the name in a small file as it goes.
"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from analyzer.scan import lowered

Watcher = Callable[[str, str], AbstractContextManager[None]]
"""Entered for the work on a file, given its repository and path."""


def unwatched(repo: str, path: str) -> AbstractContextManager[None]:
    return nullcontext()


class Watch:
    def __init__(self, marker: Path) -> None:
        self._marker = marker.open("wb", buffering=0)
        self._current = ""
        self._seconds_left: dict[str, float] = {}

    @contextmanager
    def over(self, repo: str, path: str) -> Iterator[None]:
        outer = self._current
        self._turn_to(f"{repo}:{path}")
        try:
            yield
        finally:
            self._turn_to(outer)

    def _turn_to(self, file: str) -> None:
        if sys.platform != "win32":
            seconds = self._seconds_left.setdefault(file, lowered.SECONDS_PER_FILE) if file else 0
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
