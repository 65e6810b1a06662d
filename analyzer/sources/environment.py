"""Python environments: where their packages are, and the packages' source. Nothing in an environment is ever run."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from analyzer import limits
from analyzer.sources import kinds
from analyzer.sources.cache import digest

_SITE_FOLDERS = (
    "lib/python*/site-packages",
    "lib64/python*/site-packages",
    "lib/pypy*/site-packages",
    "lib/python*/dist-packages",
    "Lib/site-packages",
)
_USUAL_NAMES = (".venv", "venv", ".env", "env")
_NOT_IMPORTED = frozenset({"__pycache__", "tests", "static", "templates", "locale", "node_modules"})


@dataclass(frozen=True)
class Environment:
    label: str
    """How the summary calls it: never a whole path of this machine."""
    folders: tuple[str, ...]
    """Where imports are looked for, in order."""
    confined: bool = False
    """Set where a scanned repository chose it. No link or `.pth` file then leads the scan out of it."""


def open_environment(path: Path) -> Environment | None:
    """Takes a virtualenv or conda environment, its `python`, or a folder of packages. None if it is none of these."""
    root = path
    if path.is_file() and path.name.lower().startswith(("python", "pypy")):
        root = path.parent.parent if path.parent.name in ("bin", "Scripts") else path.parent
    sites = _site_folders(root)
    if not sites and (root.name.endswith("-packages") or any(root.glob("*.dist-info"))) and root.is_dir():
        sites = [root]
    folders = [str(folder) for site in sites for folder in (site, *_editable_folders(site))]
    return Environment(root.name, tuple(folders)) if folders else None


def confined_environment(root: Path, label: str) -> Environment | None:
    """An environment that a scanned repository holds or names. It must be a real one, and not just any folder."""
    if not os.path.isdir(root) or not kinds.is_environment(root):
        return None
    folders = [str(site) for site in _site_folders(root) if site.is_relative_to(root.resolve())]
    return Environment(label, tuple(folders), confined=True) if folders else None


def own_environments(root: Path, projects: Iterable[str]) -> Iterator[Environment]:
    """The virtualenv that lies in each project folder of a repository, if any. Of several, `.venv` goes first."""
    for project in projects:
        with suppress(OSError):
            names = sorted(os.listdir(root / project), key=lambda name: ((*_USUAL_NAMES, name).index(name), name))
            for name in names:
                if found := confined_environment(root / project / name, posixpath.join(project, name)):
                    yield found
                    break


def _site_folders(root: Path) -> list[Path]:
    found = (folder for pattern in _SITE_FOLDERS for folder in sorted(root.glob(pattern)) if folder.is_dir())
    return list(dict.fromkeys(folder.resolve() for folder in found))


def _editable_folders(site: Path) -> Iterator[Path]:
    """The folders that `pip install -e` adds. A `.pth` file's `import` lines are code, and are passed over."""
    for file in sorted(site.glob("*.pth")):
        with suppress(OSError):
            for line in file.read_text("utf-8-sig", errors="replace").splitlines():
                if line.strip() and not line.startswith(("#", "import ")) and os.path.isdir(site / line.strip()):
                    yield site / line.strip()


class InstalledFiles:
    """The Python files of some environments, listed one package at a time. It remembers the digest of each read."""

    def __init__(self, environments: Sequence[Environment]) -> None:
        self._folders = [(folder, each.confined) for each in environments for folder in each.folders]
        self._packages: dict[str, dict[str, str]] = {}
        self.digests: dict[str, str] = {}

    def paths(self, package: str) -> list[str]:
        """The files of a top-level package or module, sorted. Empty if it is not installed."""
        return sorted(self._files(package))

    def outline(self, package: str) -> str:
        return digest(*self.paths(package))

    def read(self, path: str) -> bytes | None:
        content = None
        if full := self._files(path.partition("/")[0].removesuffix(".py")).get(path):
            with suppress(OSError):
                if os.path.isfile(full) and os.path.getsize(full) <= limits.FILE_BYTES:
                    content = Path(full).read_bytes() if kinds.is_python(os.path.realpath(full)) else None
        self.digests[path] = "" if content is None else digest(content)
        return content

    def digest(self, path: str) -> str:
        """Empty if the file is missing or cannot be read."""
        if path not in self.digests:
            self.read(path)
        return self.digests[path]

    def _files(self, package: str) -> dict[str, str]:
        """The first folder that holds a regular package has all of it. A namespace package goes on in the next."""
        if package not in self._packages:
            found: dict[str, str] = {}
            for folder, confined in self._folders if package.isidentifier() else ():
                files = _python_files(folder, package)
                found = {path: full for path, full in files if not confined or _is_inside(full, folder)} | found
                if f"{package}/__init__.py" in found or f"{package}.py" in found:
                    break
            self._packages[package] = found
        return self._packages[package]


def _is_inside(file: str, folder: str) -> bool:
    return os.path.realpath(file).startswith(folder + os.sep)


def _python_files(site: str, package: str) -> Iterator[tuple[str, str]]:
    if os.path.isfile(module := os.path.join(site, f"{package}.py")):
        yield f"{package}.py", module
    for folder, inner, names in os.walk(os.path.join(site, package)):
        inner[:] = [name for name in inner if name not in _NOT_IMPORTED]
        prefix = Path(os.path.relpath(folder, site)).as_posix()
        for name in filter(kinds.is_python, names):
            if kinds.fits_a_row(path := f"{prefix}/{name}"):
                yield path, os.path.join(folder, name)
