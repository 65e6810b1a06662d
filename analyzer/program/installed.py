"""Which modules of the installed packages are worth parsing.

An environment holds far more code than the application, and nearly all of it moves no data. So a module's text is
searched first, which costs far less than parsing it. It is parsed if it imports a library that moves data, if
it is a thin wrapper whose imports lead to one, if it spells out requests, or if it is small and holds names, such as
those of topics or settings.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from analyzer import limits
from analyzer.program.layout import Layout
from analyzer.program.tree import Tree

_IMPORT = re.compile(
    rb"^[ \t]*(?:from +(\.*)([\w.]*) +import *(\([^)]*\)|.*)|import +([\w.]+(?: *, *[\w.]+)*))", re.MULTILINE
)
_NAMES = re.compile(
    rb"\b(?:environ|getenv)\b|\.execute(?:many)?\(|\bdjango\.conf\b|__tablename__"
    rb"|\.(?:post|put|patch|request|publish|produce)\("
    rb"|^[ \t]*(?!_)\w*(?i:topic|queue|bucket|table|channel|exchange|routing_key|collection|endpoint|url)\w*"
    rb" *(?::[^=\n]+)?= *f?[\"']",
    re.MULTILINE,
)
_REQUESTS = re.compile(
    rb"""\bresource_path *=|\.call_api\(|\._?(?:get|post|put|patch|delete|list|create|update)\(\s*f?["']/[a-z]"""
)
_DEFINITION = re.compile(rb"^[ \t]*(?:async +)?def ", re.MULTILINE)
_CONSTANT = re.compile(rb"^[ \t]*[A-Za-z]\w* *(?::[^=\n]+)?= *f?[\"']", re.MULTILINE)

Location = tuple[Tree, str]


class _Text(NamedTuple):
    """What a search of one module's text shows."""

    size: int
    inner: list[str]
    """The files of its own package that it imports."""
    outer: list[str]
    """The dotted names that it imports from other packages."""
    has_requests: bool
    """Whether it gives paths to methods such as `get`, as a module of an API client does."""
    has_names: bool
    has_functions: bool
    has_constants: bool


class InstalledModules:
    def __init__(
        self,
        layout: Callable[[Tree], Layout],
        locate: Callable[[str], Location | None],
        moves_data: Callable[[str], bool],
    ) -> None:
        """`locate` finds an installed module, and `moves_data` says whether importing a dotted name may move data."""
        self._layout = layout
        self._locate = locate
        self._moves_data = moves_data
        self._texts: dict[str, _Text] = {}
        self._wrappers: dict[str, bool] = {}

    def is_promising(self, location: Location) -> bool:
        """Whether an import of the module from outside its package is followed."""
        tests = (self._is_wrapper, self._touches_data, self._holds_names, self._is_api_client)
        return any(test(location) for test in tests)

    def is_parsed(self, location: Location) -> bool:
        """Within a package that is followed, small modules are parsed too: they hold its constants and base classes."""
        is_base = posixpath.basename(location[1]).lstrip("_").startswith("base")
        most = limits.PACKAGE_SMALL_BYTES if is_base else limits.PACKAGE_HELPER_BYTES
        return self._text(location).size <= most or self.is_promising(location)

    def _is_wrapper(self, location: Location) -> bool:
        """Whether it is thin, and its imports lead to a library that moves data, maybe through other wrappers."""
        path = location[1]
        if path not in self._wrappers:
            # Packages may import each other in a circle.
            self._wrappers[path] = False
            texts = self._with_imports(location, limits.PACKAGE_WRAPPER_BYTES)
            outer = dict.fromkeys(name for text in texts for name in text.outer)
            others = filter(None, map(self._locate, outer))
            self._wrappers[path] = any(map(self._moves_data, outer)) or any(map(self._is_wrapper, others))
        return self._wrappers[path]

    def _touches_data(self, location: Location) -> bool:
        """Whether it imports such a library itself, or is a package that exports a module that does."""
        tree, path = location
        exported = self._text(location).inner if path.endswith("/__init__.py") else []
        return any(any(map(self._moves_data, self._text((tree, each)).outer)) for each in (path, *exported))

    def _is_api_client(self, location: Location) -> bool:
        """Whether it, or a module of its package that it imports, spells out requests."""
        tree, path = location
        paths = [path, *self._text(location).inner[: limits.PACKAGE_CLIENT_MODULES]]
        return any(self._text((tree, each)).has_requests for each in paths)

    def _holds_names(self, start: Location) -> bool:
        texts = self._with_imports(start, limits.PACKAGE_SMALL_BYTES)
        if not texts and any(text.has_names for text in self._with_imports(start, limits.PACKAGE_WRAPPER_BYTES)):
            return self._has_neighbour_that_moves_data(start)
        only_constants = any(text.has_constants for text in texts) and not any(text.has_functions for text in texts)
        return only_constants or any(text.has_names for text in texts)

    def _has_neighbour_that_moves_data(self, location: Location) -> bool:
        """As where a package exports its message types, and leaves its producer to be imported by name."""
        tree, path = location
        beside = (each for each in tree.paths if posixpath.dirname(each) == posixpath.dirname(path))
        return any(self._moves_data(name) for each in beside for name in self._text((tree, each)).outer)

    def _with_imports(self, start: Location, most_bytes: int) -> list[_Text]:
        """A module and all that it imports from its own package. Empty if together they pass the size."""
        tree, paths, texts, size = start[0], [start[1]], [], 0
        for path in paths:
            texts.append(self._text((tree, path)))
            size += texts[-1].size
            if size > most_bytes:
                return []
            paths += [each for each in texts[-1].inner if each not in paths]
        return texts

    def _text(self, location: Location) -> _Text:
        tree, path = location
        if path not in self._texts:
            content = (tree.read(path) if path.endswith(".py") else None) or b""
            layout, package = self._layout(tree), path.partition("/")[0].removesuffix(".py")
            imported = list(dict.fromkeys(_imported_names(content, path)))
            own = (layout.locate("", name) for name in imported if name.partition(".")[0] == package)
            self._texts[path] = _Text(
                len(content),
                [each for each in own if each and each != path],
                [name for name in imported if name.partition(".")[0] != package],
                len(content) <= limits.PACKAGE_CLIENT_BYTES and bool(_REQUESTS.search(content)),
                *(
                    len(content) <= limits.PACKAGE_SMALL_BYTES and bool(sign.search(content))
                    for sign in (_NAMES, _DEFINITION, _CONSTANT)
                ),
            )
        return self._texts[path]


def _imported_names(content: bytes, path: str) -> Iterator[str]:
    """Each module that a file imports, and each imported name after its module, since that may be a module too."""
    for found in _IMPORT.finditer(content):
        dots, module, names, plain = (part.decode(errors="replace") for part in found.groups(b""))
        if plain:
            yield from (name.strip() for name in plain.split(","))
            continue
        folder = path if dots else ""
        for _ in dots:
            folder = posixpath.dirname(folder)
        if module := ".".join(filter(None, [folder.replace("/", "."), module])):
            yield module
            yield from (f"{module}.{name}" for name in re.findall(r"(?:^|[,(\n])\s*(\w+)", names))
