"""Which file of which repository an import means."""

import posixpath
import re
import sys
from collections.abc import Callable
from functools import cache

from analyzer.flows.location import INSTALLED
from analyzer.program.installed import InstalledModules
from analyzer.program.layout import Layout
from analyzer.program.tree import Neighbours, Tree

Location = tuple[Tree, str]


class ImportFinder:
    def __init__(
        self, tree: Tree, neighbours: Neighbours, is_known: Callable[[str], bool], moves_data: Callable[[str], bool]
    ) -> None:
        """A package that `is_known` is never read from the environment, and is not easily shadowed.

        Projects often name their modules after the packages that they wrap.
        """
        self._is_known = cache(is_known)
        self.installed = InstalledModules(
            self.layout,
            self._in_environment,
            cache(lambda dotted: moves_data(dotted) or self._is_scanned(dotted)),
        )
        self._tree = tree
        self._neighbours = neighbours
        self._layouts: dict[Tree, Layout] = {}
        self._is_namespace: Callable[..., bool] = cache(lambda location: not _is_regular_package(location))
        self._imported_as: dict[Location, str] = {}
        """The dotted name of each folder that was imported, which its path alone does not tell."""
        self._found: dict[tuple[Tree, str, str], Location | None] = {}

    def layout(self, tree: Tree) -> Layout:
        if tree not in self._layouts:
            self._layouts[tree] = Layout(tree.paths, tree.read, tree.name)
        return self._layouts[tree]

    def relative(self, tree: Tree, importer: str, level: int, dotted: str) -> Location | None:
        if "/" in dotted:
            return notebook_at(tree, importer, dotted)
        folder = importer
        for _ in range(level):
            folder = folder.rpartition("/")[0]
        path = self.layout(tree).locate(folder, dotted)
        if path is None and not folder and not dotted:
            return tree, ""
        if path is None and (package := f"{folder}/__init__.py") in self.layout(tree).files and "." not in dotted:
            return self.child(tree, package, dotted)
        if path is None and folder and dotted and tree.name != INSTALLED and package not in self.layout(tree).files:
            # A namespace package may hold it in another of its parts.
            around = self._imported_as.get((tree, importer)) or self.layout(tree).module_name(importer)
            parts = around.split(".")[: importer.endswith("/__init__.py") - level or None]
            return self.absolute(tree, importer, ".".join([*parts, dotted])) if parts else None
        return None if path is None else (tree, path)

    def child(self, tree: Tree, package: str, name: str) -> Location | None:
        """A submodule of the package at a path. A namespace package may hold it in another of its parts."""
        if package.endswith(".py") and package.rpartition("/")[2] != "__init__.py":
            return None
        path = self.layout(tree).locate(package.removesuffix("__init__.py"), name)
        if path is not None and path.endswith(".py"):
            return tree, path
        if package.endswith(".py") and not self._is_namespace((tree, package)):
            return None if path is None else (tree, path)
        dotted = f"{self._imported_as.get((tree, package)) or self.layout(tree).module_name(package)}.{name}"
        if path is None:
            return (
                self.absolute(tree, posixpath.join(package.removesuffix("__init__.py"), "__init__.py"), dotted)
                if package
                else None
            )
        self._imported_as.setdefault((tree, path), dotted)
        return tree, path

    def absolute(self, tree: Tree, importer: str, dotted: str) -> Location | None:
        """Looks in the importer's own repository first, then in the others, then in the environment."""
        key = (tree, importer.rpartition("/")[0], dotted)
        if key not in self._found:
            self._found[key] = self._search(tree, importer, dotted)
        found = self._found[key]
        if found and not found[1].endswith(".py"):
            self._imported_as.setdefault(found, dotted)
        # A module that imports its own name means the package that it wraps.
        is_itself = found is not None and found[0] is tree and found[1] == importer and "." not in dotted
        return None if is_itself and not importer.endswith("__init__.py") else found

    def _search(self, tree: Tree, importer: str, dotted: str) -> Location | None:
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names and top not in _OFTEN_SHADOWED:
            return None
        layout = self.layout(tree)
        if tree.name == INSTALLED:
            path = layout.locate("", dotted)
            return (tree, path) if path else self._in_neighbour(dotted) or self._promising(dotted)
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
                if other.name not in (tree.name, INSTALLED) and (elsewhere := self._in_library(other, dotted)):
                    return elsewhere
            if tree.name != self._tree.name and not own and (elsewhere := self._in_library(self._tree, dotted)):
                return elsewhere
        installed = self._promising(dotted) if holder is None or holder.name == INSTALLED else None
        if installed and (installed[1].endswith(".py") or not own):
            return installed
        return own[0] if own else self._by_search_path(tree, dotted) or self._sibling(tree, importer, dotted)

    def _in_neighbour(self, dotted: str) -> Location | None:
        trees = [*self._neighbours.providing(dotted.partition(".")[0]), self._tree]
        return next(filter(None, (self._in_library(tree, dotted) for tree in trees)), None)

    def _is_scanned(self, dotted: str) -> bool:
        """Whether an installed module's import means a library among the scanned repositories."""
        top = dotted.partition(".")[0]
        found = None if top in sys.stdlib_module_names or self._is_known(top) else self._in_neighbour(top)
        return found is not None and found[1].endswith("/__init__.py")

    def _in_environment(self, dotted: str) -> Location | None:
        top = dotted.partition(".")[0]
        tree = None if top in sys.stdlib_module_names or self._is_known(top) else self._neighbours.installed(top)
        path = self.layout(tree).locate("", dotted) if tree else None
        return (tree, path) if tree and path else None

    def _promising(self, dotted: str) -> Location | None:
        found = self._in_environment(dotted)
        return found if found and self.installed.is_promising(found) else None

    def package_around(self, location: Location, dotted: str) -> Location | None:
        """The top-level package of a module that was found under a dotted name."""
        tree, path = location
        stem, (top, _, rest) = path.removesuffix(".py").removesuffix("/__init__"), dotted.partition(".")
        folder = stem.removesuffix("/" + rest.replace(".", "/"))
        if folder == stem:
            return None
        around = tree, f"{folder}/__init__.py" if self.layout(tree).is_package(folder) else folder
        self._imported_as.setdefault(around, top)
        return around

    def _by_search_path(self, tree: Tree, dotted: str) -> Location | None:
        """`sys.path` changes and Lambda layers make any plain folder a root. Trust that only where one file fits."""
        top = dotted.partition(".")[0]
        if top in sys.stdlib_module_names or self._is_known(top):
            return None
        layout = self.layout(tree)
        if top.lower() == tree.name.lower().replace("-", "_") and top not in layout.names:
            # The repository is cloned into a folder on the path, such as Airflow's `dags/`, and is the package.
            rest = dotted.partition(".")[2]
            path = layout.locate("", rest)
            return (tree, path or "") if path or not rest else None
        found = [path for root in layout.plain_folders_holding(top) if (path := layout.locate(root, dotted))]
        files = [path for path in found if path.endswith(".py")]
        return (tree, files[0]) if len(files) == 1 else None

    def _sibling(self, tree: Tree, importer: str, dotted: str) -> Location | None:
        """A script imports from its own folder, even where that is a package, or from one that it puts on the path.

        The modules below that folder import from it too. The file is not meant if it imports its own name or a
        requirement has that name: it then wraps a library.
        """
        top, layout = dotted.partition(".")[0], self.layout(tree)
        if top not in layout.names or top in sys.stdlib_module_names or self._is_known(top):
            return None
        added = [folder for folder in layout.added_by(importer) if layout.locate(folder, dotted)]
        folder = added[0] if len(added) == 1 else layout.script_folder(importer, top)
        path, own = layout.locate(folder, dotted), layout.locate(folder, top)
        if not path or not own or not path.endswith(".py"):
            return None
        word = re.escape(top).replace("_", "[-_]").encode()
        listings = (each for each in tree.paths if _LISTS_REQUIREMENTS.search(each))
        is_required = any(re.search(rb"(?i)(?<![\w-])%s(?![\w-])" % word, tree.read(each) or b"") for each in listings)
        imported = re.findall(rb"(?m)^\s*(?:import|from) (%s\b[\w.]*)" % word, tree.read(own) or b"")
        wraps = any(name == top or not layout.locate(folder, name) for name in map(bytes.decode, imported))
        return None if is_required or wraps else (tree, path)

    def _is_importable(self, found: Location, dotted: str, importer: str) -> bool:
        """Rules out look-alikes of installed packages: `redis/` holding scripts, or `celery.py` in a subfolder."""
        tree, path = found
        layout = self.layout(tree)
        if not path.endswith(".py"):
            return "." in dotted or not self._is_known(dotted)
        if not self._is_known(dotted.partition(".")[0]):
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


def notebook_at(tree: Tree, importer: str, named: str) -> Location | None:
    """The file that `%run` names. A workspace's path starts with folders that are above the repository."""
    parts = posixpath.normpath(posixpath.join(posixpath.dirname(importer), named)).split("/")
    stems = ["/".join(parts[at:]) for at in range(len(parts) if named.startswith("/") else 1)]
    paths = (stem + suffix for stem in stems for suffix in ("", ".py", ".ipynb"))
    return next(((tree, path) for path in paths if path.endswith((".py", ".ipynb")) and path in tree.paths), None)


def _is_regular_package(location: Location) -> bool:
    """As opposed to a namespace that several distributions share."""
    tree, path = location
    return path.endswith(".py") and not re.search(rb"extend_path|declare_namespace", tree.read(path) or b"")


# Standard modules so rarely used that a project's own module of that name is the likelier meaning.
_OFTEN_SHADOWED = frozenset({"code", "cmd", "profile", "site", "test", "trace", "token", "parser", "resource", "chunk"})
_LISTS_REQUIREMENTS = re.compile(
    r"requirements.*\.(?:txt|in)$|(?:pyproject\.toml|setup\.py|setup\.cfg|Pipfile|\.lock)$"
)
