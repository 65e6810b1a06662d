"""Sends messages to `dfg trace` through a named pipe that all traced processes share."""

from __future__ import annotations

import marshal
import os
from itertools import count
from select import PIPE_BUF

PIPE = "pipe"
HEADER = 11
"""A piece starts with its process (4 bytes), its message's number (4), whether it is the last (1) and its size (2)."""

# Only so much is written in one piece, whoever else is writing.
_ROOM = PIPE_BUF - HEADER
_MARSHAL_VERSION = 4

# Bound now, since the program's tests may replace them.
_open, _fstat, _write, _getpid, _set_blocking = os.open, os.fstat, os.write, os.getpid, os.set_blocking
_numbers = count()


class _Pipe:
    def __init__(self, path: str) -> None:
        self._path = path
        self._descriptor = -1
        self._identity = (0, 0)

    def descriptor(self) -> int:
        """Raises OSError once the trace is over. A daemon may have closed the descriptor, and reused its number."""
        try:
            status = _fstat(self._descriptor)
            if (status.st_dev, status.st_ino) == self._identity and status.st_nlink:
                return self._descriptor
        except OSError:
            pass
        descriptor = _open(self._path, os.O_WRONLY | os.O_NONBLOCK)
        _set_blocking(descriptor, True)
        status = _fstat(descriptor)
        self._descriptor, self._identity = descriptor, (status.st_dev, status.st_ino)
        return descriptor


_pipe = _Pipe("")


def connect(folder: str) -> None:
    """Sends the empty message, which tells that a Python process has started."""
    global _pipe
    _pipe = _Pipe(os.path.join(folder, PIPE))
    send(())


def send(message: tuple[object, ...]) -> None:
    data = marshal.dumps(message, _MARSHAL_VERSION)  # type: ignore[arg-type]
    sender = _getpid().to_bytes(4, "big") + (next(_numbers) & 0xFFFFFFFF).to_bytes(4, "big")
    try:
        descriptor = _pipe.descriptor()
        for start in range(0, len(data), _ROOM):
            piece = data[start : start + _ROOM]
            last = b"\1" if start + _ROOM >= len(data) else b"\0"
            _write(descriptor, sender + last + len(piece).to_bytes(2, "big") + piece)
    except OSError:
        pass
