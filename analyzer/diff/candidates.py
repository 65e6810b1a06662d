"""The static flows that could have made an access, narrowed as far as the log's account of the caller allows."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from analyzer.diff.sites import StaticSite
from analyzer.flows.location import CodeNode

Place = tuple[CodeNode, int]
"""A code node and a line; 0 when the log gives none."""

_CLEARLY_NEARER = 2
_SIMILAR_GAP = 10
_ONE_STATEMENT = 5


class _Lines:
    """Where, in one file, the code has such an access, and where the log saw it."""

    def __init__(self) -> None:
        self.sites: dict[int, list[StaticSite]] = {}
        self.logged: set[int] = set()

    @cached_property
    def _written(self) -> list[int]:
        return sorted(self.sites)

    @cached_property
    def _paired(self) -> dict[int, int]:
        """As many logged lines as written ones correspond in order, even where one has drifted onto another."""
        if len(self.logged) != len(self.sites):
            return {}
        pairs = list(zip(sorted(self.logged), self._written, strict=True))
        shifts = [written - logged for logged, written in pairs]
        even = all(abs(one - other) <= _SIMILAR_GAP for one, other in pairwise(shifts))
        return dict(pairs) if even or self.logged.isdisjoint(self.sites) else {}

    def exactly(self, line: int) -> list[StaticSite]:
        return self.sites.get(self._paired.get(line, line), []) if line in self.sites else []

    def near(self, line: int, functions: list[str]) -> list[StaticSite]:
        """Of two lines, both count unless one is clearly nearer."""
        if line in self._paired:
            return self.sites[self._paired[line]]
        lines = [at for name in functions for at in self._by_function.get(name.rpartition(".")[2], ())]
        return self._nearest(line, sorted(lines) or self._written)

    def _nearest(self, line: int, lines: list[int]) -> list[StaticSite]:
        if line:
            after = bisect_left(lines, line)
            lines = lines[max(after - 1, 0) : after + 1]
            nearest = min(abs(at - line) for at in lines)
            lines = [at for at in lines if abs(at - line) <= _CLEARLY_NEARER * nearest]
        return [site for at in lines for site in self.sites[at]]

    def in_functions(self, line: int, names: set[str]) -> list[StaticSite]:
        lines = sorted({at for name in names for at in self._by_function.get(name, ())})
        return self._nearest(line, lines) if lines else []

    @cached_property
    def _by_function(self) -> dict[str, set[int]]:
        lines = defaultdict(set)
        for line, sites in self.sites.items():
            for site in sites:
                lines[site.flow.details.function.rpartition(".")[2]].add(line)
        return lines


class Candidates:
    """The flows of some names, with one direction and operation."""

    def __init__(self, sites: Iterable[StaticSite]) -> None:
        self.sites = list(sites)
        self._within: dict[frozenset[str] | None, list[StaticSite]] = {}

    @cached_property
    def _own(self) -> dict[CodeNode, _Lines]:
        own: dict[CodeNode, _Lines] = defaultdict(_Lines)
        for site in self.sites:
            own[site.flow.code].sites.setdefault(site.line, []).append(site)
        return own

    @cached_property
    def _via(self) -> dict[CodeNode, _Lines]:
        via: dict[CodeNode, _Lines] = defaultdict(_Lines)
        for site in self.sites:
            for code, line in site.via:
                via[code].sites.setdefault(line, []).append(site)
        return via

    def expect(self, places: list[Place]) -> None:
        """Every logged place must be told before any is looked up, for drift shows only in all of them."""
        for code, line in places:
            if line and code in self._own:
                self._own[code].logged.add(line)

    def on_line(self, places: list[Place]) -> list[StaticSite]:
        return [site for code, line in places if code in self._own for site in self._own[code].exactly(line)]

    def at(self, places: list[Place], functions: list[str]) -> list[StaticSite]:
        """Those at any of the places, or going through a helper there."""
        return [site for place in places for site in self._at(place, functions)]

    def traced(self, frames: list[Place], callers: Iterable[str], *, merged: bool) -> list[StaticSite]:
        """A trace names the function of every frame, so a line that has drifted is looked for only in those."""
        names = {word for caller in callers for word in caller.split(".")}
        own = [(self._own[code], line) for code, line in frames if code in self._own]
        on_line = [site for lines, line in own for site in lines.sites.get(line, ())]
        exact = [site for site in on_line if site.flow.details.function.rpartition(".")[2] in names]
        if exact and not merged:
            return exact
        near = [site for lines, line in own for site in lines.in_functions(line, names)]
        return near or on_line or [site for place in frames for site in self._through(place)]

    def on_stack(self, frames: list[Place], functions: list[str]) -> list[StaticSite]:
        """Most frames only pass through their file, so drift is assumed only when no frame is on a flow's line."""
        own = [(code, line) for code, line in frames if code in self._own]
        near = [(line, site) for code, line in own for site in self._own[code].near(line, [])]
        if close := [site for line, site in near if abs(site.line - line) <= _ONE_STATEMENT]:
            return close
        innermost = next((place for place in own if not self._through(place)), None)
        if innermost:
            return self._at(innermost, functions if innermost == frames[0] else [])
        return self.at(frames, functions)

    def _at(self, place: Place, functions: list[str]) -> list[StaticSite]:
        code, line = place
        if exact := self.on_line([place]) + self._through(place):
            return exact
        lines = self._own.get(code) or self._via.get(code)
        return lines.near(line, functions) if lines else []

    def _through(self, place: Place) -> list[StaticSite]:
        code, line = place
        return self._via[code].exactly(line) if code in self._via else []

    def called(self, symbol: tuple[str, ...], repos: frozenset[str] | None) -> list[StaticSite]:
        """By class and method, else by class, by module and function, by function, or by module."""
        pairs = [".".join(pair) for pair in pairwise(symbol)][::-1]
        classes = [word for word in symbol[::-1] if word[0].isupper()]
        # `run` alone says little when the log also names a class, and it is another one.
        for name in (*pairs, *classes[:1], *(classes[1:] if classes else symbol[::-1])):
            if found := [site for site in self._by_name.get(name, ()) if repos is None or site.repo in repos]:
                return found
        return []

    def within(self, repos: frozenset[str] | None) -> list[StaticSite]:
        """The same list each time, so that rows which share it can be counted together."""
        if repos not in self._within:
            self._within[repos] = [site for site in self.sites if site.direct and (repos is None or site.repo in repos)]
        return self._within[repos]

    def through(self, repos: frozenset[str]) -> list[StaticSite]:
        """Those that reach the driver in one of these libraries."""
        helpers = (lines for code, lines in self._via.items() if code.repo in repos)
        return list(dict.fromkeys(site for lines in helpers for sites in lines.sites.values() for site in sites))

    @cached_property
    def _by_name(self) -> dict[str, list[StaticSite]]:
        sites = defaultdict(list)
        for site in self.sites:
            module = site.flow.path.rpartition("/")[2].partition(".")[0]
            words = [module, *site.flow.details.function.split(".")]
            for name in {*words, *(".".join(pair) for pair in pairwise(words))}:
                sites[name].append(site)
        return sites
