"""JSON objects from a stream: one a line, pretty-printed, in an array or run together.

A streaming parser stops for good at its first error. Here a damaged object costs only itself.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from analyzer import limits
from analyzer.logs.log_file import TOO_LONG, LogFile

Document = Mapping[str, Any]

_CHUNK = 256 * 1024
_LOOKAHEAD = 256
_ENVELOPE = re.compile(r'\{\s*"(?:Records|[Ee]vents|resourceSpans|resource_spans|batches|QueryExecutions)"\s*:\s*\[')
_JSON_START = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"')
_OBJECT_OR_STRAY_LINE = re.compile(r"\{|\n[^\s{}\[\],]")
_NEXT_LINE = re.compile(r"\n")
_NEXT_RECORD_LINE = re.compile(r"\n(?=\{)")
_decode = json.JSONDecoder().raw_decode


def is_json(head: bytes) -> bool:
    return _JSON_START.match(head) is not None


class _Window:
    """The part of the stream being read."""

    def __init__(self, source: LogFile) -> None:
        self._read = source.text.read
        self.text = "\n"
        self.position = 0
        self.line = 0

    def extend(self) -> bool:
        """Read on, keeping one character before the position. False at the end of the stream."""
        more = self._read(max(_CHUNK, len(self.text) - self.position))
        kept = max(self.position - 1, 0)
        if more:
            self.text, self.position = self.text[kept:] + more, self.position - kept
        return bool(more)

    def move(self, position: int) -> None:
        self.line += self.text.count("\n", self.position, position)
        self.position = position

    def find(self, pattern: re.Pattern[str]) -> bool:
        while not (match := pattern.search(self.text, self.position)):
            self.move(max(self.position, len(self.text) - 1))
            if not self.extend():
                return False
        self.move(match.start())
        if len(self.text) - self.position < _LOOKAHEAD:
            self.extend()
        return True

    def take_object(self) -> Document:
        """Raises ValueError with the reason."""
        while True:
            try:
                document, end = _decode(self.text, self.position)
            except json.JSONDecodeError as error:
                unfinished = error.msg.startswith("Unterminated") or len(self.text) - error.pos < 16
                if unfinished and len(self.text) - self.position > limits.LOG_RECORD_BYTES:
                    raise ValueError(TOO_LONG) from None
                if not (unfinished and self.extend()):
                    raise ValueError("cut short or not JSON") from None
            except (RecursionError, ValueError):
                self.move(self.position + 1)
                if not self.find(_NEXT_LINE):
                    self.move(len(self.text))
                raise ValueError("nested too deeply, or holds an endless number") from None
            else:
                self.move(end)
                return dict(document)


def read_documents(source: LogFile, is_record: Callable[[Document], bool]) -> Iterator[tuple[int, Document]]:
    """Each object that `is_record`, with its line. Envelopes such as `{"Records": [...]}` are never held whole."""
    window = _Window(source)
    failures = 0
    while window.find(_OBJECT_OR_STRAY_LINE):
        line = window.line
        if window.text[window.position] == "\n":
            source.skip(line + 1, "not JSON")
            window.move(window.position + 1)
            continue
        starts_line = window.text[window.position - 1] == "\n"
        failures = 0 if starts_line else failures
        if envelope := _ENVELOPE.match(window.text, window.position):
            window.move(envelope.end())
            continue
        try:
            document = window.take_object()
        except ValueError as error:
            if not failures:
                source.skip(line, str(error))
            failures += 1
            # Records that share a line are found by trying each `{` that follows the damage.
            if not starts_line and failures < limits.JSON_RETRIES:
                window.move(window.position + 1)
            elif not window.find(_NEXT_RECORD_LINE):
                return
            continue
        if is_record(document):
            failures = 0
            yield line, document
        elif not failures:
            source.skip(line, "not a record of this format")


def lookup(document: object, path: str) -> Any:
    """The value at a dotted path, whether the document nests it or spells the dots in its keys."""
    if not isinstance(document, dict):
        return None
    if path in document:
        return document[path]
    dot = path.find(".")
    while dot > 0:
        if (inner := document.get(path[:dot])) and (value := lookup(inner, path[dot + 1 :])) is not None:
            return value
        dot = path.find(".", dot + 1)
    return None


def text_at(document: object, *paths: str) -> str:
    """The first string or number at one of the paths. Elasticsearch wraps single values in lists."""
    for path in paths:
        value = lookup(document, path)
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str | int | float) and value != "":
            return str(value)
    return ""


def objects_at(document: object, *paths: str) -> list[Document]:
    """The objects in the lists at the paths."""
    lists = (lookup(document, path) for path in paths)
    return [item for items in lists if isinstance(items, list) for item in items if isinstance(item, dict)]
