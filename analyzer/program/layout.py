"""Where imports start from in a repository, and which file a dotted name means."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from analyzer.program.packaging import BUILD_FILES, package_folders

_PROJECT_FILES = frozenset({"pyproject.toml", "setup.py", "setup.cfg", "manage.py", "requirements.txt", "Pipfile"})
_STARTS_UP = re.compile(
    r"settings|config|(?:^|/)(?:manage|[wa]sgi|main|app|run|__main__|env)\.py$|^[^/]*/__init__\.py$"
)
_ADDED_TO_PATH = re.compile(rb"""(?:sys\.path\.(?:insert|append)|site\.addsitedir)\([^\n]*["'/](\w+)/?["']""")
_PATH_LINE = re.compile(r"sys\.path\.(?:insert|append)\(.*")
_SCRIPT_NAME = re.compile(r"/(?:manage|[wa]sgi|main|app|run|server)\.py$")
_MAIN_GUARD = re.compile(rb"(?m)^if __name__ *== *.__main__")
_QUOTED = re.compile(r"""["']([^"']*)["']""")


class Layout:
    """Built from the paths, and from what the build files say."""

    def __init__(self, paths: Iterable[str], read: Callable[[str], bytes | None], repository: str = "") -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        projects, declared = {""}, []
        for path in paths:
            folder, _, name = path.rpartition("/")
            if name in _PROJECT_FILES:
                projects.add(folder)
            if name in BUILD_FILES:
                declared += [(folder, *each) for each in package_folders(path, read(path))]
            if name.endswith(".py"):
                self.files.add(path)
                while folder and folder not in self.folders:
                    self.folders.add(folder)
                    folder = posixpath.dirname(folder)
        self._root_package = repository if self._is_imported_as(repository, read) else ""
        declared += [("", self._root_package, "")] if self._root_package else []
        sources = {posixpath.join(project, name) for project in projects for name in ("src", "lib")}
        declared = [each for each in declared if not each[2] or each[2] in self.folders]
        self._mapped = sorted((each for each in declared if each[1]), key=lambda each: (-len(each[1]), each))
        """The project, name and folder of each package whose folder is named otherwise; longest name first."""
        projects |= {folder for _, package, folder in declared if not package}
        roots = projects | {folder for folder in sources & self.folders if not self.is_package(folder)}
        roots |= {posixpath.dirname(folder) for folder in self.folders if self._is_outermost_package(folder)}
        roots |= {each for each in self.folders if self._is_airflow_root(each)}
        self.roots = sorted(roots, key=lambda root: (root.count("/") + bool(root), root))
        self.projects = sorted(projects)
        self._declared_roots = projects | sources
        self._roots_by_folder: dict[str, list[str]] = {}
        self._read = read
        self._holds_script = cache(self._has_script)

    def _is_imported_as(self, name: str, read: Callable[[str], bytes | None]) -> bool:
        """Whether the repository's own folder is a package, which its code imports by the folder's name."""
        if "__init__.py" not in self.files or not name.isidentifier() or name in self.folders:
            return False
        imports = re.compile(rf"^\s*(?:from|import) +{name}\b".encode(), re.MULTILINE)
        return any(imports.search(read(path) or b"") for path in sorted(self.files))

    def is_package(self, folder: str) -> bool:
        return bool(folder) and f"{folder}/__init__.py" in self.files

    def _is_airflow_root(self, folder: str) -> bool:
        """Airflow imports from `dags/`, and from `plugins/` and `config/` beside it, even where they are packages."""
        home, name = posixpath.split(folder)
        return name in ("dags", "plugins", "config") and posixpath.join(home, "dags") in self.folders

    def _is_outermost_package(self, folder: str) -> bool:
        return self.is_package(folder) and not any(map(self.is_package, _ancestors(folder)))

    def locate(self, root: str, dotted: str) -> str | None:
        """The file of a module, or the folder of a namespace package."""
        stem = f"{root.rstrip('/')}/{dotted.replace('.', '/')}".strip("/")
        for project, package, folder in self._mapped:
            if project == root and f"{dotted}.".startswith(f"{package}."):
                stem = (folder + dotted.removeprefix(package).replace(".", "/")).lstrip("/")
                break
        for path in (f"{stem}/__init__.py" if stem else "__init__.py", f"{stem}.py"):
            if path in self.files:
                return path
        return stem if stem in self.folders else None

    def plain_folders_holding(self, name: str) -> list[str]:
        """The folders that hold a module or folder of a name: those outside packages, else those put on `sys.path`."""
        if name in self._plain_folders or name not in self.names:
            return self._plain_folders.get(name, [])
        return [folder for folder in self._added_to_path if self.locate(folder, name)]

    @cached_property
    def _added_to_path(self) -> list[str]:
        """The folders whose names end a line such as `sys.path.insert(0, os.path.join(BASE, "apps"))`."""
        lines = (_ADDED_TO_PATH.findall(self._read(path) or b"") for path in self.files if _STARTS_UP.search(path))
        names = {name.decode() for found in lines for name in found}
        return sorted(folder for folder in self.folders if posixpath.basename(folder) in names)

    def added_by(self, importer: str) -> list[str]:
        """The folders whose paths end as one that a file itself puts on `sys.path`."""
        lines = _PATH_LINE.findall((self._read(importer) or b"").decode(errors="replace"))
        ends = ["/".join(re.findall(r"[\w-]+", "/".join(_QUOTED.findall(line)))) for line in lines]
        return sorted(folder for folder in self.folders for end in ends if end and f"/{folder}".endswith(f"/{end}"))

    def script_folder(self, importer: str, name: str) -> str:
        """Where a script finds a name: in the importer's folder, else the nearest package above that has a script."""
        own = posixpath.dirname(importer)
        holders = (folder for folder in _ancestors(importer) if self.locate(folder, name))
        return next((folder for folder in holders if folder == own or self._holds_script(folder)), own)

    def _has_script(self, folder: str) -> bool:
        if not self.is_package(folder):
            return False
        paths = (path for path in self.files if posixpath.dirname(path) == folder and not path.endswith("/__main__.py"))
        return any(_SCRIPT_NAME.search(path) or _MAIN_GUARD.search(self._read(path) or b"") for path in paths)

    @cached_property
    def names(self) -> set[str]:
        """Of every module and folder, at any depth."""
        return {path.rpartition("/")[2].removesuffix(".py") for path in self.files | self.folders} | self.mapped_names

    @property
    def mapped_names(self) -> set[str]:
        """The top-level names that build files give to folders."""
        return {package.partition(".")[0] for _, package, _ in self._mapped}

    @cached_property
    def _plain_folders(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for stem in sorted(self.folders | {path.removesuffix(".py") for path in self.files}):
            folder, _, name = stem.rpartition("/")
            if not any(map(self.is_package, _ancestors(stem))):
                found[name].append(folder)
        return found

    def roots_for(self, importer: str) -> list[str]:
        """Where a file's absolute imports are looked for: the folders around it, nearest first, then the others."""
        folder = importer.rpartition("/")[0]
        if folder not in self._roots_by_folder:
            around = [
                each for each in _ancestors(importer) if each in self._declared_roots or not self.is_package(each)
            ]
            self._roots_by_folder[folder] = list(dict.fromkeys([*around, *self.roots]))
        return self._roots_by_folder[folder]

    def module_name(self, path: str) -> str:
        """The dotted name under which a file is most likely imported."""
        for _, package, folder in self._mapped:
            if folder and f"{path}/".startswith(f"{folder}/"):
                return (package + path.removeprefix(folder).removesuffix(".py").replace("/", ".")).removesuffix(
                    ".__init__"
                )
        if self._root_package:
            return f"{self._root_package}.{path.removesuffix('.py').replace('/', '.')}".removesuffix(".__init__")
        around = _ancestors(path)
        outermost = next((folder for folder in reversed(around) if self.is_package(folder)), None)
        above = around if outermost is None else _ancestors(outermost)
        root = next(folder for folder in above if folder in self._declared_roots)
        if outermost is not None and not root and above[0].rpartition("/")[2] in ("src", "lib", "python", "backend"):
            root = above[0]
        dotted = path.removeprefix(f"{root}/" if root else "").removesuffix(".py").replace("/", ".")
        return dotted.removesuffix(".__init__")


def _ancestors(path: str) -> list[str]:
    """The folders above a path, nearest first, ending with the repository's own."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, -1, -1)]


def top_level_names(layout: Layout) -> set[str]:
    """The packages and modules that another repository could import from this one."""
    roots = set(layout.roots)
    stems = layout.folders | {path.removesuffix(".py") for path in layout.files}
    found = {
        name for root, _, name in (stem.rpartition("/") for stem in stems) if root in roots and name.isidentifier()
    }
    return found | layout.mapped_names
