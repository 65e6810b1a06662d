"""Finds the ids that are ordinary words (tags, slugs) by how many of them stand in one place."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from analyzer import limits
from analyzer.flows.flow import Flow
from analyzer.flows.names import as_glob, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.runtime import Tally, weighted_rows
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv.cells import row_order
from analyzer.masking.logged import Masker

_SEGMENTS = {"redis": re.compile(r"(^redis:|[:/|._-])([^:/|._-]*)"), "http": re.compile(r"(^http:[^/]*/|/)([^/]*)")}


def scanned_names(flows: Iterable[Flow]) -> tuple[str, ...]:
    """The keys and paths in a scan's flows."""
    names = {name for flow in flows for name in names_of(flow)}
    return tuple(
        as_glob(name.url_path if name.kind == "http" else name.name) for name in names if name.kind in _SEGMENTS
    )


class _Branch(dict[str, "_Branch"]):
    folded = False


class Vocabulary:
    """The keys and paths seen so far, as a tree of their segments."""

    def __init__(self, masker: Masker) -> None:
        self.masker = masker
        self._root = _Branch()
        self._size = 0

    def generalise(self, resource: str) -> str:
        """Learns the name, and gives it with `*` wherever too many have been seen."""
        return self._generalised(resource)[0]

    def generalised(self, flow: Flow) -> Flow:
        name = self.generalise(flow.resource)
        return flow if name == flow.resource else replace(flow, resource=Resource(name))

    def folds(self) -> list[tuple[str, ...]]:
        """Each place where too many have been seen, as the separators and segments that lead to it."""
        found = []
        open_branches: list[tuple[tuple[str, ...], _Branch]] = [((), self._root)]
        for path, branch in open_branches:
            found += [path] * branch.folded
            open_branches += (((*path, text), child) for text, child in branch.items() if child or child.folded)
        return found

    def fold(self, folds: Iterable[tuple[str, ...]]) -> None:
        """Takes over the places that the vocabulary of another log, or piece, has found."""
        for path in folds:
            branch = self._root
            for text in path:
                branch = self._child(branch, "*" if branch.folded and text not in self.masker.known else text)
            if not branch.folded:
                branch.clear()
                branch.folded = True

    def rows(self, tally: Tally) -> list[Flow]:
        """The tally's rows, in which names that were counted before they proved to be ids join the rest."""
        edges: dict[Flow, Traffic] = {}
        for flow in sorted(tally.edges, key=row_order):
            name, folded = self._generalised(flow.resource)
            edge = replace(flow.updated(folded=True) if folded else flow, resource=Resource(name))
            edges.setdefault(edge, Traffic()).merge(tally.edges[flow])
        return weighted_rows(edges.items())

    def _generalised(self, resource: str) -> tuple[str, bool]:
        pattern = _SEGMENTS.get(Resource(resource).kind)
        if pattern is None:
            return resource, False
        branch, folded = self._root, False
        pieces: list[str] = []
        for separator, segment in pattern.findall(resource):
            branch = self._child(branch, separator)
            if len(branch) >= limits.LOG_SEGMENT_VARIETY and not branch.folded and segment not in branch:
                branch.clear()
                branch.folded = True
            if branch.folded and segment not in self.masker.known:
                segment, folded = "*", True
            branch = self._child(branch, segment)
            pieces += separator, segment
        return re.sub(r"\*(?:[._-]\*)+", "*", "".join(pieces)) or resource, folded

    def _child(self, branch: _Branch, text: str) -> _Branch:
        child = branch.get(text)
        if child is None:
            child = _Branch()
            if self._size < limits.LOG_SEGMENTS:
                self._size += 1
                branch[text] = child
        return child
