"""Which file of which repository an import means."""

import posixpath
import re
import sys
from collections.abc import Callable

from analyzer.program.layout import Layout
from analyzer.program.tree import Neighbours, Tree

Location = tuple[Tree, str]


class ImportFinder:
    def __init__(self, tree: Tree, neighbours: Neighbours, is_installed: Callable[[str], bool]) -> None:
        """Projects name modules after the packages they wrap, so a known package is not easily shadowed."""
        self._is_installed = is_installed
        self._tree = tree
        self._neighbours = neighbours
        self._layouts: dict[str, Layout] = {}
        self._found: dict[tuple[str, str, str], Location | None] = {}

    def layout(self, tree: Tree) -> Layout:
        if tree.name not in self._layouts:
            self._layouts[tree.name] = Layout(tree.paths)
        return self._layouts[tree.name]

    def relative(self, tree: Tree, importer: str, level: int, dotted: str) -> Location | None:
        folder = importer
        for _ in range(level):
            folder = posixpath.dirname(folder)
        path = self.layout(tree).locate(folder, dotted)
        if path is None and not folder and not dotted:
            return tree, ""
        return None if path is None else (tree, path)

    def child(self, tree: Tree, package: str, name: str) -> Location | None:
        """A submodule of the package at a path."""
        if package.endswith(".py") and posixpath.basename(package) != "__init__.py":
            return None
        path = self.layout(tree).locate(package.removesuffix("__init__.py"), name)
        return None if path is None else (tree, path)

    def absolute(self, tree: Tree, importer: str, dotted: str) -> Location | None:
        """Looks in the importer's own repository first, then in the others."""
        key = (tree.name, importer.rpartition("/")[0], dotted)
        if key not in self._found:
            self._found[key] = self._search(tree, importer, dotted)
        found = self._found[key]
        # A module that imports its own name means the package that it wraps.
        is_itself = found is not None and found[0] is tree and found[1] == importer and "." not in dotted
        return None if is_itself and not importer.endswith("__init__.py") else found

    def _search(self, tree: Tree, importer: str, dotted: str) -> Location | None:
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names and top not in _OFTEN_SHADOWED:
            return None
        layout = self.layout(tree)
        roots = layout.roots_for(importer) if top in layout.names else ()
        own = [(tree, path) for root in roots if (path := layout.locate(root, dotted))]
        own = [found for found in own if self._is_importable(found, dotted, importer)]
        for found in own:
            if found[1].endswith(".py"):
                return found
        # A regular package hides any other of that name, even for a module that it lacks.
        whole = self.absolute(tree, importer, top) if top != dotted else None
        holder = whole[0] if whole and _is_regular_package(whole) else None
        if top not in sys.stdlib_module_names and holder is not tree:
            holders = [holder] if holder else self._neighbours.providing(top)
            for other in holders:
                if other.name != tree.name and (elsewhere := self._in_library(other, dotted)):
                    return elsewhere
            if tree.name != self._tree.name and not own and (elsewhere := self._in_library(self._tree, dotted)):
                return elsewhere
        return own[0] if own else self._by_search_path(tree, dotted)

    def _by_search_path(self, tree: Tree, dotted: str) -> Location | None:
        """`sys.path` changes and Lambda layers make any plain folder a root. Trust that only where one file fits."""
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names or self._is_installed(top):
            return None
        layout = self.layout(tree)
        found = [path for root in layout.plain_folders_holding(top) if (path := layout.locate(root, dotted))]
        files = [path for path in found if path.endswith(".py")]
        return (tree, files[0]) if len(files) == 1 else None

    def _is_importable(self, found: Location, dotted: str, importer: str) -> bool:
        """Rules out look-alikes of installed packages: `redis/` holding scripts, or `celery.py` in a subfolder."""
        tree, path = found
        layout = self.layout(tree)
        if not path.endswith(".py"):
            return "." in dotted or not self._is_installed(dotted)
        if not self._is_installed(dotted.partition(".")[0]):
            return True
        root = path.removesuffix("/__init__.py").removesuffix(".py")[: -len(dotted)].rstrip("/")
        return root in layout.roots and importer.startswith(root) and layout.is_package(path.rpartition("/")[0])

    def _in_library(self, tree: Tree, dotted: str) -> Location | None:
        layout = self.layout(tree)
        for root in layout.roots:
            path = layout.locate(root, dotted)
            if path and (path.endswith(".py") or "." in dotted) and self._is_importable((tree, path), dotted, path):
                return tree, path
        return None


def _is_regular_package(location: Location) -> bool:
    """As opposed to a namespace that several distributions share."""
    tree, path = location
    return path.endswith(".py") and not re.search(rb"extend_path|declare_namespace", tree.read(path) or b"")


# Standard modules so rarely used that a project's own module of that name is the likelier meaning.
_OFTEN_SHADOWED = frozenset({"code", "cmd", "profile", "site", "test", "trace", "token", "parser", "resource", "chunk"})
