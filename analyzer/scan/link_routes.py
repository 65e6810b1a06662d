"""Finds the scanned routes that a method and a path fit."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from msgspec import Struct

from analyzer.flows.edge import Flow
from analyzer.flows.names import as_glob, covers, same_method
from analyzer.scan.link_names import Service, service_of

_PREFIX = re.compile(r"api|rest|internal|public|v\d+(?:\.\d+)?")
_PLAIN = re.compile(
    r"[_-]*(?:health(?:z|y|[_-]?check)?|status|ping|read(?:y|yz|iness)|(?:a?live)(?:z|ness)?|heartbeat|metrics|version"
    r"|info|docs|openapi\.json|index(?:\.html)?|graphql|rpc)?_*"
)
_MAX_BASE_SEGMENTS = 3
"""How many segments a base URL may add in front of a call's path."""

Path = tuple[str, ...]


class Route(Struct, frozen=True, order=True):
    name: str
    service: Service

    @property
    def label(self) -> str:
        return f"{self.name} in {self.service[1]}" if self.service[1] else self.name


class Fit(Struct, frozen=True):
    route: Route
    doubt: str = ""


def split_endpoint(name: str) -> tuple[str, str]:
    """The host and the path."""
    host, slash, path = name.removeprefix("http:").partition("/")
    return host, slash + path


def _segments(path: str) -> Path:
    return tuple(filter(None, as_glob(path).split("/")))


def _is_word(segment: str) -> bool:
    return any(map(str.isalnum, segment)) and not _PREFIX.fullmatch(segment)


def literal_count(path: str) -> int:
    """How many of its segments say something of what is asked for."""
    return sum(map(_is_word, _segments(path)))


def is_plain(path: str) -> bool:
    """Whether nearly any service could have it: `/`, `/health`, `/api/v1/*`."""
    return all(_PLAIN.fullmatch(segment.lower()) for segment in filter(_is_word, _segments(path)))


@dataclass
class _Node:
    """A tree of segments, from a path's last to its first."""

    literal: dict[str, "_Node"] = field(default_factory=dict)
    patterns: dict[str, "_Node"] = field(default_factory=dict)
    methods: dict[Route, set[str]] = field(default_factory=dict)


class RouteTable:
    def __init__(self, routes: Iterable[Flow]) -> None:
        self.services: set[Service] = set()
        self._root = _Node()
        self._found: dict[tuple[str, str, bool], list[Fit]] = {}
        for flow in sorted(routes):
            node = self._root
            for segment in reversed(_segments(split_endpoint(flow.resource)[1])):
                node = (node.patterns if "*" in segment else node.literal).setdefault(segment, _Node())
            node.methods.setdefault(Route(flow.resource, service_of(flow)), set()).add(flow.operation)
            self.services.add(service_of(flow))

    def fitting(self, method: str, path: str, *, under_base: bool) -> list[Fit]:
        """The best of each service, as its router would choose. `under_base`: the base URL may hold a path too."""
        key = method, path, under_base
        if key not in self._found:
            self._found[key] = self._fitting(method, _segments(path), under_base)
        return self._found[key]

    def _fitting(self, method: str, asked: Path, under_base: bool) -> list[Fit]:
        ranked: dict[Service, dict[Path, tuple[tuple[int, ...], Route]]] = defaultdict(dict)
        for node, served in _walk(self._root, asked, (), _MAX_BASE_SEGMENTS if under_base else 0):
            rank = _rank(asked, served)
            for route, methods in node.methods.items() if rank else ():
                if any(same_method(each, method) or (each, method) == ("GET", "HEAD") for each in methods):
                    ranked[route.service].setdefault(served, (rank, route))
        fits = []
        for candidates in ranked.values():
            best = min(rank for rank, _ in candidates.values())
            fits += [Fit(route, _doubt(rank)) for rank, route in candidates.values() if rank == best]
        return fits


def _walk(node: _Node, asked: Path, served: Path, spare: int) -> Iterator[tuple[_Node, Path]]:
    if not asked:
        yield node, served
        for segment, child in node.literal.items() if spare else ():
            yield from _walk(child, (), (segment, *served), spare - 1)
        return
    last = asked[-1]
    literal = node.literal if "*" in last else {last: node.literal[last]} if last in node.literal else {}
    for segment, child in (*literal.items(), *node.patterns.items()):
        if covers(segment, last) or covers(last, segment):
            yield from _walk(child, asked[:-1], (segment, *served), spare)


def _rank(asked: Path, served: Path) -> tuple[int, ...]:
    """Lower is closer; empty when the two share no word, as with a route that catches everything."""
    added = len(served) - len(asked)
    pairs = list(zip(asked, served[added:], strict=True))
    if asked != served and not any(_is_word(ours) and _is_word(theirs) for ours, theirs in pairs):
        return ()
    assumed = sum(not covers(theirs, ours) for ours, theirs in pairs)
    return assumed, bool(added), sum(ours != theirs for ours, theirs in pairs)


def _doubt(rank: tuple[int, ...]) -> str:
    if rank[0]:
        return "a part of its path is known only at run time"
    return "the base URL is taken to hold the start of the route's path" if rank[1] else ""
