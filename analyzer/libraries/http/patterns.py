"""What every web framework comes down to: routers that hold patterns, each leading to a view or to more patterns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import (
    EMPTY,
    NONE,
    Const,
    Handle,
    Instance,
    ModuleRef,
    Seq,
    Value,
    each_option,
    handle,
    possibilities,
)
from analyzer.evaluate.library import Frame
from analyzer.libraries.settings.flask_config import APPLICATION

ROUTER = "http.router"
PATTERN = "http.pattern"
VIEW = "http.view"
"""A class, as `as_view()` gives it."""
VIEWSET = "http.viewset"
ROOT = handle(ROUTER)
"""Stands for an application of which nothing is known."""

Site = tuple[ModuleInfo, int]


def is_router(value: Value) -> bool:
    return type(value) is Handle and value.kind in (ROUTER, APPLICATION)


def place(frame: Frame) -> dict[str, Value]:
    """Fields that tell one router or pattern from another."""
    return {"module": ModuleRef(frame.module), "line": Const(frame.line)}


def site_of(made: Handle) -> Site | None:
    module, line = made.get("module"), made.get("line")
    if type(module) is ModuleRef and type(line) is Const and type(line.value) is int:
        return module.info, line.value
    return None


def pattern(frame: Frame, path: Value | None, target: Value | None, **more: Value | None) -> Handle:
    """Further fields: `methods`; `name`; `regex`; `replaces`, if the path stands in for the router's prefix;
    `every_method`, if the class answers all of `methods` without defining them.
    """
    given = {name: value for name, value in more.items() if value is not None}
    target = each_option(target or NONE, lambda each: as_router(frame, each))
    return handle(PATTERN, {"path": path or EMPTY, "target": target, **given, **place(frame)})


def as_router(frame: Frame, value: Value) -> Value:
    """An object of a scanned class that inherits from a router or an application stands for that."""
    if type(value) is Instance and value.cls.foreign_bases and is_router(inner := frame.attribute(value, "router")):
        return inner
    return value


def flattened(value: Value) -> Iterator[Value]:
    for each in possibilities(value):
        if type(each) is Seq:
            for item in each.items:
                yield from flattened(item)
        else:
            yield each


class Registry:
    """The patterns added to each router."""

    def __init__(self) -> None:
        self._added: dict[Site, dict[tuple[Value, Value], None]] = defaultdict(dict)

    def add(self, frame: Frame, router: Value, entry: Value, site: Site | None = None) -> None:
        frame.needs_type(router)
        for each in flattened(entry):
            if type(each) is Handle and each.kind == PATTERN:
                frame.needs_text(each.need("path"))
                if type(target := each.need("target")) is not Handle or is_router(target):
                    frame.needs_type(target)
            self._added[site or (frame.module, frame.line)][router, each] = None
        if type(router) is Handle:
            frame.needs_text(router.get("prefix") or EMPTY)

    def targets(self) -> Iterator[Value]:
        """The views that the patterns lead to directly."""
        for _, entry in (pair for added in self._added.values() for pair in added):
            if type(entry) is Handle and entry.kind == PATTERN:
                yield from flattened(entry.need("target"))

    def settled(self) -> dict[Value, list[Value]]:
        """A line that ran with its callers' arguments no longer counts as it ran without."""
        found: dict[Value, list[Value]] = defaultdict(list)
        for added in self._added.values():
            least = min(map(_openness, added))
            for router, entry in added:
                if _openness((router, entry)) == least:
                    found[router].append(entry)
        return found


def _openness(pair: Iterable[Value]) -> int:
    router, entry = pair
    parts = [entry.need("path"), entry.need("target")] if type(entry) is Handle and entry.kind == PATTERN else [entry]
    # A constructed resource is known by its class, whatever its constructor is given.
    unknown = [each for each in parts if type(each) is not Instance or each.arguments is None]
    return sum(bool(each.deps) for each in (router, *unknown)) + (router == ROOT)
