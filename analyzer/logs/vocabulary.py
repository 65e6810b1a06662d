"""Finds the ids that look like words (user names, slugs) by how many of them stand in one place."""

import re

from analyzer import limits
from analyzer.flows.resource import Resource

_SEGMENTS = {"redis": re.compile(r"(^redis:|[:/|._-])([^:/|._-]*)"), "http": re.compile(r"(^http:[^/]*/|/)([^/]*)")}


class _Branch(dict[str, "_Branch"]):
    folded = False


class Vocabulary:
    """The keys and paths seen so far, as a tree of their segments."""

    def __init__(self) -> None:
        self._root = _Branch()
        self._size = 0

    def generalise(self, resource: str) -> str:
        """Learns the name, and gives it with `*` wherever too many have been seen."""
        pattern = _SEGMENTS.get(Resource(resource).kind)
        if pattern is None:
            return resource
        branch = self._root
        pieces: list[str] = []
        for separator, segment in pattern.findall(resource):
            branch = self._child(branch, separator)
            if len(branch) >= limits.LOG_SEGMENT_VARIETY and segment not in branch:
                branch.clear()
                branch.folded = True
            if branch.folded:
                segment = "*"
            branch = self._child(branch, segment)
            pieces += separator, segment
        return re.sub(r"\*(?:[._-]\*)+", "*", "".join(pieces)) or resource

    def _child(self, branch: _Branch, text: str) -> _Branch:
        child = branch.get(text)
        if child is None:
            child = _Branch()
            if self._size < limits.LOG_SEGMENTS:
                self._size += 1
                branch[text] = child
        return child
