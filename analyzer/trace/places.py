"""Names a traced file as a scan does: by its repository, and its path inside it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from analyzer.config import Config
from analyzer.sources.configuration import FILE_NAME, for_repository, load_config
from analyzer.sources.discover import discover, is_project, system_config
from analyzer.sources.git import enclosing_checkout
from analyzer.sources.selection import is_test

_INSTALLED = ("site-packages", "dist-packages")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile")


class File(NamedTuple):
    repo: str
    path: str
    is_test: bool


class Repositories:
    """`scanned` holds the paths that the scan is given. A file outside them is placed by what lies around it."""

    def __init__(self, scanned: Sequence[str], name: str) -> None:
        self._here = Path.cwd()
        self._roots = {source.root.resolve(): source.folder_name for source in discover(scanned)}
        self._system = system_config(scanned or [self._here])
        self._guessed: set[Path] = set()
        """Folders with sources directly in them, such as a script's. They own what lies below."""
        self._name = name
        self.file = cache(self._file)
        self._name_of = cache(self._name_root)
        self._main = self._root_of(self._here)
        for root in (*self._roots, self._main):
            self._name_of(root)

    def _file(self, filename: str) -> File:
        file = Path(filename).resolve()
        installed = next((folder for folder in file.parents if folder.name in _INSTALLED), None)
        root = installed or self._root_of(file.parent)
        path = file.relative_to(root).as_posix()
        repo = path.partition("/")[0].removesuffix(".py") if installed else self._name_of(root)
        return File(repo, path, is_test(path, lambda _: _content(file)))

    def _root_of(self, folder: Path) -> Path:
        upwards = (folder, *folder.parents)
        if root := next((each for each in upwards if each in self._roots), None) or enclosing_checkout(folder):
            return root
        root = (
            next(filter(_has_project_file, upwards), None)
            or next((each for each in upwards if each in self._guessed), None)
            or next(each for each in upwards if not (each / "__init__.py").exists())
        )
        if os.access(root, os.R_OK) and is_project(root):
            self._guessed.add(root)
        return root

    def _name_root(self, root: Path) -> str:
        if self._name and root in (self._roots or [self._main]):
            return self._name
        folder = self._roots.get(root, root.name)
        own = load_config(root / FILE_NAME) if (root / FILE_NAME).is_file() else Config()
        return for_repository(self._system, own, [folder, own.name]).name or folder.replace(":", "-") or "root"


def _has_project_file(folder: Path) -> bool:
    return any((folder / name).exists() for name in _PROJECT_FILES)


def _content(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None
