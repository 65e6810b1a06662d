"""Finds the scanned names that masking may have turned into a logged one."""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from analyzer.flows.kinds import kind_called
from analyzer.flows.names import NameIndex, as_glob, is_vague
from analyzer.flows.resource import Resource
from analyzer.masking.logged import Masker, mask_name

_MASKED = "\0"
"""Stands for a `*` that masking wrote. Unlike a wildcard, it fits only itself."""
_SEPARATOR = re.compile(r"([:/])")


class Hidden:
    """A log's `/hooks/*` may be the code's `/hooks/ntfy`, but not `/hooks/export`: masking keeps words."""

    def __init__(self, names: Iterable[Resource], routes: Iterable[Resource]) -> None:
        named = [(name, name) for name in names if name.kind != "db" and not is_vague(name)]
        self._names = named + [(route.on_host("*"), route) for route in routes]
        self.behind = cache(self._behind)

    def _behind(self, logged: Resource, folded: bool) -> tuple[Resource, ...]:
        """`folded` says that a `*` took the place of many words, and so may be any."""
        if "*" not in (logged.url_path if logged.kind == "http" else logged):
            return ()
        found = self._as_logged.matching(Resource(as_glob(logged).replace("*", _MASKED)))
        if logged.kind == "http" and logged.host == "*":
            found += self._as_logged_anywhere.matching(Resource(as_glob(logged.on_any_host).replace("*", _MASKED)))
        if folded:
            depth = len(_SEPARATOR.findall(as_glob(logged)))
            alike = self._as_written.possible(logged)
            found += [name for name in alike if "*" in name or len(_SEPARATOR.findall(as_glob(name))) == depth]
        return tuple(dict.fromkeys(found))

    @cached_property
    def _as_written(self) -> NameIndex[Resource]:
        return NameIndex(self._names)

    @cached_property
    def _marked(self) -> list[tuple[Resource, Resource]]:
        masker = Masker()
        pairs = ((_marked(as_glob(spelling), masker), name) for spelling, name in self._names)
        return [(Resource(marked), name) for marked, name in pairs if _MASKED in marked]

    @cached_property
    def _as_logged(self) -> NameIndex[Resource]:
        return NameIndex(self._marked)

    @cached_property
    def _as_logged_anywhere(self) -> NameIndex[Resource]:
        return NameIndex((marked.on_any_host, name) for marked, name in self._marked if name.kind == "http")


def _marked(glob: str, masker: Masker) -> str:
    """The name as a log would give it, with its own wildcards kept apart from what masking adds."""
    name = Resource(glob)
    if name.kind == "http":
        masked = masker.url(name.host, name.url_path).rstrip("/")
    else:
        masked = masker.key(name.name) if kind_called(name.kind).names_hold_ids else mask_name(name.name)
    written, logged = _SEPARATOR.split(name.name), _SEPARATOR.split(masked)
    if len(written) != len(logged):
        return f"{name.kind}:{masked.replace('*', _MASKED)}"
    parts = (
        one if one == other else other.replace("*", f"*{_MASKED}*" if "*" in one else _MASKED)
        for one, other in zip(written, logged, strict=True)
    )
    return f"{name.kind}:{''.join(parts)}"
