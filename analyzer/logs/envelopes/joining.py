"""Puts together the lines and messages that an envelope has split, while other sources' lines lie between the parts."""

import math
import re
from collections.abc import Callable

from analyzer import limits
from analyzer.logs.envelopes.line import Line
from analyzer.logs.log_file import TOO_LONG, Skip
from analyzer.logs.postgres import FOLLOW_ONS, SEVERITY
from analyzer.logs.recent import Recent

_CHUNK = re.compile(r" ?(?:\[([A-Za-z][\w-]*)\] )?\[(\d+)(?:-(\d{1,9})\](?: |$)|\] (?=\t))")
"""`[7-2]` is the second chunk of a process's seventh message. Heroku puts the database's name before it."""
_SEVERITY = re.compile(SEVERITY)
_INDENTS = ("\t", " " * 8, "^I")
_EARLY_CHUNKS = 20
_FULL_CHUNK = 800
"""PostgreSQL splits a line that is longer than 900 bytes: before a space if there is one, and else anywhere."""


class _Held:
    def __init__(self, line: Line) -> None:
        self.line = line
        self.parts = [line.text]
        self.size = len(line.text)
        self.message = ""
        self.next_chunk = 2
        self.early: dict[int, str] = {}
        """Chunks that overtook an earlier one, by their numbers."""


class Joiner:
    def __init__(self, emit: Callable[[Line], None], skip: Skip) -> None:
        self._emit = emit
        self._skip = skip
        self._unfinished: Recent[str, _Held] = Recent(retire=lambda held: skip(held.line.number, "cut short"))
        self._messages: Recent[tuple[str, str], _Held] = Recent(1000, self._release)
        self._last: _Held | None = None

    def add(self, line: Line) -> None:
        if (held := self._unfinished.take(line.source)) or line.is_unfinished:
            if held:
                self._extend(held, line.text)
            held = held or _Held(line)
            if line.is_unfinished:
                self._unfinished.put(line.source, held)
            else:
                self._release(held)
        elif line.continues and self._last:
            self._extend(self._last, f"\n{line.text}")
        elif line.by_syslog and (chunk := _CHUNK.match(line.text)):
            self._add_chunk(line, chunk)
        else:
            # Without the chunks' numbers, the process may be the one that collects the server's output.
            self._last, line.process = None, ""
            self._emit(line)

    def _add_chunk(self, line: Line, chunk: re.Match[str]) -> None:
        line.source += f" {chunk[1]}" if chunk[1] else ""
        line.text = text = line.text[chunk.end() :]
        key = line.source, line.process
        held = self._messages.get(key)
        severity = None if text.startswith(_INDENTS) else _SEVERITY.search(text, 0, limits.POSTGRES_PREFIX_LENGTH)
        message, number = chunk[2], int(chunk[3] or 0)
        if held and severity and severity[1] in FOLLOW_ONS:
            self._add_early_chunks(held)
            self._extend(held, f"\n{text}")
            held.message, held.next_chunk = message, number + 1
        elif number == 1 or (severity and not held):
            self._messages.drop(key)
            held = self._messages.put(key, _Held(line))
            held.message, held.next_chunk = message, number + 1
        elif not held or (number and message != held.message):
            self._skip(line.number, "the start of the message is missing")
        elif number > held.next_chunk and len(held.early) < _EARLY_CHUNKS and len(text) < 2 * _FULL_CHUNK:
            held.early[number] = text
        else:
            self._add_early_chunks(held, before=number)
            self._continue(held, text)
            held.next_chunk = number + 1
        self._last = held

    def _add_early_chunks(self, held: _Held, before: float = math.inf) -> None:
        for number in sorted(each for each in held.early if each < before):
            self._continue(held, held.early.pop(number))

    def _continue(self, held: _Held, text: str) -> None:
        if not text.startswith(_INDENTS) and (text.startswith(" ") or len(held.parts[-1]) > _FULL_CHUNK):
            self._extend(held, text)
        else:
            self._extend(held, "\n\t" + text.removeprefix("\t").removeprefix("^I"))

    def _extend(self, held: _Held, text: str) -> None:
        held.size += len(text)
        if held.size <= limits.LOG_RECORD_BYTES:
            held.parts.append(text)

    def _release(self, held: _Held) -> None:
        if held.early:
            self._add_early_chunks(held)
        if held.size > limits.LOG_RECORD_BYTES:
            self._skip(held.line.number, TOO_LONG)
        else:
            held.line.text = "".join(held.parts)
            self._emit(held.line)

    def finish(self) -> None:
        self._unfinished.clear()
        self._messages.clear()
