"""Finds the scanned routes that a method and a path fit."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from msgspec import Struct

from analyzer import limits
from analyzer.flows.endpoints import API_PREFIX
from analyzer.flows.flow import Flow
from analyzer.flows.names import as_glob, covers, same_method
from analyzer.flows.resource import Resource
from analyzer.flows.tsv.cells import row_order
from analyzer.scan.link_names import Service, service_of

_PLAIN = re.compile(
    r"[_-]*(?:health(?:z|y|[_-]?check)?|status|ping|read(?:y|yz|iness)|(?:a?live)(?:z|ness)?|heartbeat|metrics|version"
    r"|info|docs|openapi|index|graphql|rpc)?_*(?:\.(?:json|html|txt|xml))?"
)
_OAUTH = re.compile(r"oauth2?/(?:token|access_token|authorize|revoke)")

Path = tuple[str, ...]


class Route(Struct, frozen=True, order=True):
    name: Resource
    service: Service

    def __str__(self) -> str:
        return f"{self.name} in {self.service[1]}" if self.service[1] else self.name


class Fit(Struct, frozen=True):
    route: Route
    doubt: str = ""


class Base(Struct, frozen=True):
    """How the paths of a client become those of a service."""

    service: Service
    dropped: Path = ()
    """The start of each path that a proxy takes off."""
    added: Path = ()
    """What the client's base URL puts before each path."""


def _segments(path: str) -> Path:
    return tuple(filter(None, as_glob(path).split("/")))


def _is_word(segment: str) -> bool:
    return any(map(str.isalnum, segment)) and not API_PREFIX.fullmatch(segment)


def literal_count(path: str) -> int:
    """The number of segments that are fixed words, not counting prefixes such as `api` and `v1`."""
    return sum(map(_is_word, _segments(path)))


def shared_words(path: str, route: Route) -> int:
    """The number of fixed words that a path has in common with a route."""
    return len(set(filter(_is_word, _segments(path))).intersection(_segments(route.name.url_path)))


def is_plain(path: str) -> bool:
    """Whether nearly any service could have this path: `/`, `/health`, `/api/v1/*`, `/oauth/token`."""
    segments = _segments(path)
    words = list(filter(_is_word, segments))
    if _OAUTH.fullmatch("/".join(words)):
        return True
    return not words or (segments[-1] != "*" and all(_PLAIN.fullmatch(word.lower()) for word in words))


class RouteTable:
    def __init__(self, routes: Iterable[Flow]) -> None:
        self._methods: dict[Path, dict[Route, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._handlers: dict[Route, frozenset[str]] = defaultdict(frozenset)
        for flow in sorted(routes, key=row_order):
            route = Route(flow.resource, service_of(flow))
            self._methods[_segments(route.name.url_path)][route].add(flow.operation)
            self._handlers[route] |= {flow.symbol}
        self._by_word: dict[tuple[int, int, str], list[Path]] = defaultdict(list)
        for served in self._methods:
            for place, word in _words(served):
                self._by_word[len(served), place, word].append(served)
        self._found: dict[tuple[str, str, bool], list[Fit]] = {}

    def fitting(self, method: str, path: str, *, under_base: bool) -> list[Fit]:
        """Each service's best route for a request, as its router would choose.

        `under_base` says that the call's base URL is unknown, and may hold the start of the path.
        """
        key = method, path, under_base
        if key not in self._found:
            asked = _segments(path)
            self._found[key] = self._best(method, asked, self._candidates(asked, under_base))
        return self._found[key]

    def fitting_in(self, services: Collection[Service], method: str, path: str, *, under_base: bool) -> list[Fit]:
        """As `fitting`, where the host is one of these services. So a route with no fixed word may fit too."""
        if not services:
            return []
        fits = [fit for fit in self.fitting(method, path, under_base=under_base) if fit.route.service in services]
        asked = _segments(path)
        if fits or len(asked) < 2:
            return fits
        for start in range(1, min(len(asked), limits.BASE_URL_SEGMENTS + 1)):
            last = asked[start - 1]
            # A prefix ends in a version, `api` or the service's name. Any other word belongs to the route.
            ending = [each for each in services if not _is_word(last) or last in "/".join(each)]
            if fits := [fit for fit in self._mounted(method, asked, start) if fit.route.service in ending]:
                return fits
        fits = self._best(method, asked, [("*",) * len(asked)])
        return [Fit(fit.route, "the route has no fixed word") for fit in fits if fit.route.service in services]

    def fitting_under_prefix(self, method: str, path: str) -> list[Fit]:
        """The routes that fit what follows a prefix such as `/api/v1`, which a proxy or a setting may add.

        The prefix may hold no other word, except from the name of the route's service.
        """
        asked = _segments(path)
        for start in range(1, min(len(asked), limits.BASE_URL_SEGMENTS + 1)):
            words = list(filter(_is_word, asked[:start]))
            fits = self._mounted(method, asked, start)
            if fits := [fit for fit in fits if all(word in "/".join(fit.route.service) for word in words)]:
                return fits
        return []

    def bases(self, method: str, path: str) -> Iterator[tuple[Base, Route]]:
        """Each way in which a request fits a route that has one of its words, with nothing assumed of its holes."""
        for dropped, asked in _splits(path):
            for served in self._candidates(asked, under_base=not dropped):
                if (rank := _rank(asked, served)) and not rank[0]:
                    for route in self._answering(method, served):
                        yield Base(route.service, dropped, served[: len(served) - len(asked)]), route

    def fitting_at(self, base: Base, method: str, path: str) -> list[Fit]:
        """As `fitting`, where the base is known."""
        for dropped, rest in _splits(path):
            asked = (*base.added, *rest)
            fits = self._best(method, asked, self._candidates(asked, under_base=False))
            if dropped == base.dropped and (fits := [fit for fit in fits if fit.route.service == base.service]):
                return fits
        return []

    def methods(self, route: Route) -> set[str]:
        return self._methods[_segments(route.name.url_path)][route]

    def _answering(self, method: str, served: Path) -> Iterator[Route]:
        for route, methods in self._methods.get(served, {}).items():
            if any(same_method(each, method) or (each, method) == ("GET", "HEAD") for each in methods):
                yield route

    def _mounted(self, method: str, asked: Path, start: int) -> list[Fit]:
        rest = asked[start:]
        if all(map(_is_word, asked[:start])) or is_plain("/".join(rest)) or "*" in asked[start - 1]:
            return []
        fits = self._best(method, rest, self._candidates(rest, under_base=False))
        path = "/".join(rest)
        # With a prefix assumed, one word in common is too little if the route lacks another.
        sure = (fit for fit in fits if not fit.doubt and shared_words(path, fit.route) >= min(2, literal_count(path)))
        return [Fit(fit.route, "the route is taken to be served under a prefix") for fit in sure]

    def _best(self, method: str, asked: Path, paths: Iterable[Path]) -> list[Fit]:
        ranked: dict[Service, dict[Path, tuple[tuple[int, ...], Route]]] = defaultdict(dict)
        for served in paths:
            rank = _rank(asked, served)
            for route in self._answering(method, served) if rank else ():
                ranked[route.service].setdefault(served, (rank, route))
        fits = []
        for candidates in ranked.values():
            best = min(rank for rank, _ in candidates.values())
            routes = [route for rank, route in candidates.values() if rank == best]
            if best[1] and len({self._handlers[route] for route in routes}) == 1:
                # One function serves the path under several prefixes.
                routes = routes[:1]
            fits += [Fit(route, _doubt(best)) for route in routes]
        return fits

    def _candidates(self, asked: Path, under_base: bool) -> dict[Path, None]:
        """The served paths that share a fixed word with the asked one. That leaves out catch-all routes."""
        lengths = range(len(asked), len(asked) + 1 + limits.BASE_URL_SEGMENTS * under_base)
        keys = [(length, place, word) for place, word in _words(asked) for length in lengths]
        same = [asked] if asked in self._methods else []
        return dict.fromkeys([*same, *(served for key in keys for served in self._by_word.get(key, ()))])


def _splits(path: str) -> Iterator[tuple[Path, Path]]:
    """Each start that a proxy may take off a path, less its holes, with the rest, which has a word."""
    whole = _segments(path)
    holes = next((at for at, each in enumerate(whole) if each != "*"), 0)
    for start in range(min(len(whole), holes + limits.BASE_URL_SEGMENTS + 1)):
        if any(map(_is_word, whole[start:])):
            yield tuple(each for each in whole[:start] if each != "*"), whole[start:]


def _words(path: Path) -> Iterator[tuple[int, str]]:
    """Each fixed segment without its extension, and its place counted from the end."""
    return ((place, each.partition(".")[0]) for place, each in enumerate(reversed(path)) if _is_word(each))


def _rank(asked: Path, served: Path) -> tuple[int, ...]:
    """Lower is closer; empty when the route does not fit."""
    added = len(served) - len(asked)
    assumed = loose = 0
    guesses_word = ignores_word = False
    for ours, theirs in zip(asked, served[added:], strict=True):
        if ours == theirs or (ours == f"{theirs}.json" and theirs != "*"):
            continue
        if not _covers(theirs, ours):
            if not _covers(ours, theirs):
                return ()
            assumed += 1
            guesses_word |= _is_word(theirs)
        elif theirs == "*":
            ignores_word |= _is_word(ours)
        loose += 1
    if guesses_word and ignores_word:
        # `/orders/open/*` is hardly `/orders/*/lines`.
        return ()
    # A hole in the base is a version if it follows `api`. Any other would be an id, which no base URL holds.
    return () if "*" in "/".join(served[:added]).replace("api/*", "") else (assumed, bool(added), loose, added)


def _covers(pattern: str, segment: str) -> bool:
    return pattern == "*" or ("*" in pattern and covers(pattern, segment))


def _doubt(rank: tuple[int, ...]) -> str:
    if rank[0]:
        return "a part of its path is known only at run time"
    return "the base URL is taken to hold the start of the route's path" if rank[1] else ""
