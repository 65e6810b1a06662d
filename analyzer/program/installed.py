"""Which modules of the installed packages are worth parsing.

An environment holds far more code than the application, and nearly all of it moves no data. So a module's text is
searched first, which costs about a hundredth of parsing it. It is parsed if its imports lead to a library that moves
data, or if it is small and holds names, such as those of topics or settings.
"""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from analyzer import limits
from analyzer.program.layout import Layout
from analyzer.program.tree import Tree

_IMPORT = re.compile(
    rb"^[ \t]*(?:from +(\.*)([\w.]*) +import *(\([^)]*\)|.*)|import +([\w.]+(?: *, *[\w.]+)*))", re.MULTILINE
)
_NAMES = re.compile(
    rb"\b(?:environ|getenv)\b|\.execute(?:many)?\(|\bdjango\.conf\b|\.config(?:\[|\.get\()|__tablename__"
    rb"|\.(?:post|put|patch|request|publish|produce)\("
    rb"|^[ \t]*(?!_)\w*(?i:topic|queue|bucket|table|channel|exchange|routing_key|collection|endpoint|url)\w*"
    rb" *(?::[^=\n]+)?= *f?[\"']",
    re.MULTILINE,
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
        self._promising: dict[str, bool] = {}

    def is_promising(self, location: Location) -> bool:
        """Whether an import of the module from outside its package is followed."""
        path = location[1]
        if path not in self._promising:
            self._promising[path] = self._leads_to_data(location) or self._holds_names(location)
        return self._promising[path]

    def is_parsed(self, location: Location) -> bool:
        """Within a package that is followed, small modules are parsed too: they hold its constants and helpers."""
        return self._text(location).size <= limits.PACKAGE_SMALL_BYTES or self.is_promising(location)

    def _leads_to_data(self, start: Location) -> bool:
        waiting, seen = deque([(start, 0)]), {start[1]}
        while waiting:
            location, depth = waiting.popleft()
            text = self._text(location)
            if any(map(self._moves_data, text.outer)):
                return True
            if depth < limits.PACKAGE_IMPORT_DEPTH:
                others = filter(None, map(self._locate, text.outer))
                for each in (*((location[0], path) for path in text.inner), *others):
                    if each[1] not in seen and len(seen) < limits.PACKAGE_FILES_SEARCHED:
                        seen.add(each[1])
                        waiting.append((each, depth + 1))
        return False

    def _holds_names(self, start: Location) -> bool:
        tree, paths, texts = start[0], [start[1]], []
        for path in paths:
            texts.append(self._text((tree, path)))
            if sum(text.size for text in texts) > limits.PACKAGE_SMALL_BYTES:
                return False
            paths += [each for each in texts[-1].inner if each not in paths]
        only_constants = any(text.has_constants for text in texts) and not any(text.has_functions for text in texts)
        return only_constants or any(text.has_names for text in texts)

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
