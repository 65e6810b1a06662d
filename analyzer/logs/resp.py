"""The Redis wire protocol, versions 2 and 3, from a stream that may start late or lose bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from analyzer import limits

_COST_OF_A_VALUE = 32
_LENGTH = re.compile(rb"-1|\d{1,10}")
COMMAND_START = re.compile(rb"\*\d{1,7}\r\n\$\d{1,2}\r\n[A-Za-z][\w.]+\r\n")


class ProtocolError(Exception):
    """The bytes are not RESP."""


class Failure(str):
    """An error reply."""


class Inline(str):
    """A command typed as one line."""


class Push(list[object]):
    """A message that answers no command."""


class _Attributes(list[object]):
    """Notes on the value that follows."""


_AGGREGATES: dict[str, tuple[type[list[object]], int]] = {
    "*": (list, 1),
    "~": (list, 1),
    "%": (list, 2),
    ">": (Push, 1),
    "|": (_Attributes, 2),
}
_PARTIAL = object()


@dataclass
class _Open:
    missing: int
    items: list[object] = field(default_factory=list)


class Decoder:
    """Yields strings (as Latin-1, so that bytes survive), lists, None and the classes above.

    Whatever a message holds past the record limit is left out.
    """

    def __init__(self, *, inline: bool) -> None:
        self._inline = inline
        self._buffer = bytearray()
        self._open: list[_Open] = []
        self._bulk: tuple[str, int] | None = None
        self._discard = 0
        self._room = limits.LOG_RECORD_BYTES

    @property
    def midway(self) -> bool:
        return bool(self._buffer or self._open or self._bulk)

    def feed(self, data: bytes) -> Iterator[object]:
        dropped = min(self._discard, len(data))
        self._discard -= dropped
        self._buffer += data[dropped:]
        while self._buffer:
            size = len(self._buffer)
            value = self._bulk_value(*self._bulk) if self._bulk else self._line_value()
            if len(self._buffer) == size:
                return
            if value is not _PARTIAL and (message := self._place(value)) is not _PARTIAL:
                self._room = limits.LOG_RECORD_BYTES
                yield message

    def _bulk_value(self, kind: str, length: int) -> object:
        if length > self._room:
            self._discard = max(length + 2 - len(self._buffer), 0)
            text = ""
        elif len(self._buffer) < length + 2:
            return _PARTIAL
        elif self._buffer[length : length + 2] != b"\r\n":
            raise ProtocolError
        else:
            text = self._buffer[:length].decode("latin-1")
        del self._buffer[: length + 2]
        self._bulk = None
        return Failure(text) if kind == "!" else text

    def _line_value(self) -> object:
        end = self._buffer.find(b"\n", 0, limits.REDIS_LINE_BYTES)
        if end < 0:
            if len(self._buffer) >= limits.REDIS_LINE_BYTES:
                raise ProtocolError
            return _PARTIAL
        line = bytes(self._buffer[:end]).rstrip(b"\r")
        del self._buffer[: end + 1]
        kind, rest = line[:1].decode("latin-1"), line[1:]
        if self._inline and not self._open and kind != "*":
            return Inline(line.decode("latin-1")) if line.strip() else _PARTIAL
        if kind in ("+", ":", ",", "#", "("):
            return rest.decode("latin-1")
        if kind == "-":
            return Failure()
        if kind == "_":
            return None
        if not _LENGTH.fullmatch(rest) or int(rest) > limits.REDIS_VALUE_BYTES:
            raise ProtocolError
        return self._begin(kind, int(rest))

    def _begin(self, kind: str, length: int) -> object:
        if length < 0:
            return None
        if kind in ("$", "=", "!"):
            self._bulk = kind, length
            return _PARTIAL
        if kind not in _AGGREGATES or len(self._open) >= limits.REDIS_NESTING:
            raise ProtocolError
        container, width = _AGGREGATES[kind]
        if not length:
            return container()
        self._open.append(_Open(length * width, container()))
        return _PARTIAL

    def _place(self, value: object) -> object:
        """Put a finished value in its aggregate; gives the whole message once that is finished too."""
        while not isinstance(value, _Attributes):
            if not self._open:
                return value
            parent = self._open[-1]
            self._room -= _COST_OF_A_VALUE + (len(value) if isinstance(value, str) else 0)
            if self._room > 0:
                parent.items.append(value)
            parent.missing -= 1
            if parent.missing:
                break
            value = self._open.pop().items
        return _PARTIAL
