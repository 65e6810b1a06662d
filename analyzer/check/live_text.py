"""Searches the working tree for ways in which code may run that the call graph does not show."""

import re
from collections.abc import Iterator
from functools import cached_property

from analyzer.check.edits import Edits
from analyzer.flows.location import Location
from analyzer.mentions.document import Document
from analyzer.mentions.files import document_of, live_paths
from analyzer.sources.selection import is_test
from analyzer.sources.snapshot import Snapshot

FINDS_CODE_BY_NAME = re.compile(
    r"\b(?:getattr|globals|import_module|import_string|__import__|pkgutil|entry_points|autodiscover\w*)\b"
)


class LiveText:
    """The files of the checked repository that may run, without tests, prose and comments."""

    def __init__(self, edits: Edits, snapshot: Snapshot) -> None:
        self._edits, self._snapshot = edits, snapshot

    def find(self, pattern: re.Pattern[str]) -> Iterator[tuple[Location, str]]:
        """Each line that matches, with its text."""
        for document in self._documents:
            yield from self._lines(document, pattern)

    def find_added(self, pattern: re.Pattern[str]) -> Iterator[tuple[Location, str]]:
        """The same, among the lines that the change adds to the files that a scan reads."""
        for path, lines in self._edits.added_lines.items():
            if live_paths([path]) and (document := self._document(path)):
                yield from (found for found in self._lines(document, pattern) if found[0].line in lines)

    @cached_property
    def _documents(self) -> list[Document]:
        return list(filter(None, map(self._document, live_paths(self._snapshot.paths))))

    def _document(self, path: str) -> Document | None:
        return None if is_test(path, self._snapshot.get) else document_of(path, self._snapshot.get(path) or b"")

    def _lines(self, document: Document, pattern: re.Pattern[str]) -> Iterator[tuple[Location, str]]:
        for found in pattern.finditer(document.text):
            if not document.is_comment(found.start()):
                line = document.line_at(found.start())
                yield Location(self._edits.repo, document.path, line), self._edits.new_text(document.path, line)
