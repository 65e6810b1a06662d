"""Puts off freeing what an analysis built: that takes a tenth of its time, and most workers end before they must."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from analyzer.sources.kinds import MEGABYTE

# In bytes of source, each of which grows to about 25 in memory.
_MAX_HELD = 12 * MEGABYTE


class Garbage:
    def __init__(self) -> None:
        self._held = 0

    @contextmanager
    def kept(self, source_bytes: int) -> Iterator[None]:
        if self._held and self._held + source_bytes > _MAX_HELD:
            gc.unfreeze()
            gc.collect()
            self._held = 0
        self._held += source_bytes
        gc.disable()
        try:
            yield
        finally:
            gc.freeze()
            gc.enable()
