"""Finds the repositories that the user's paths and URLs name."""

import atexit
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from analyzer.config import Config
from analyzer.errors import InputError
from analyzer.sources import git, kinds
from analyzer.sources.configuration import FILE_NAME, load_config, merge
from analyzer.sources.source import Source

_PROJECT_FILE = re.compile(
    r"pyproject\.toml|setup\.cfg|requirements\.txt|Pipfile|alembic\.ini|Dockerfile|\.env\.example"
    r"|(?:dbt_project|(?:docker-)?compose(?:[.-].+)?|template|serverless)\.ya?ml"
)


def discover(paths: Sequence[str | Path], *, ref: str = "", name: str = "") -> list[Source]:
    """Each path is a folder, a file or a git URL. A clone lasts until the process exits."""
    found: dict[str, Source] = {}
    for path in map(str, paths):
        for source in _sources(path, ref):
            place = os.path.realpath(source.root)
            if earlier := found.get(place):
                source = replace(earlier, only=earlier.only + source.only if earlier.only and source.only else ())
            found[place] = source
    if name and len(found) > 1:
        raise InputError(f"--name names one repository, but {len(found)} were found; name them in {FILE_NAME}")
    return [replace(source, name=name) for source in found.values()]


def passed_over(paths: Sequence[str], sources: Sequence[Source]) -> Iterator[Path]:
    """Folders that have a project file, and were left out only because the folders beside them are checkouts."""
    roots = [source.root.resolve() for source in sources]
    for folder in (Path(path) for path in paths if os.path.isdir(path) and not git.is_checkout(Path(path))):
        for child in _subfolders(folder, follow_links=True):
            real = child.resolve()
            is_scanned = any(real.is_relative_to(root) or root.is_relative_to(real) for root in roots)
            if not is_scanned and any(_PROJECT_FILE.fullmatch(each.name) for each in child.glob("*")):
                yield child


def system_config(paths: Sequence[str | Path], explicit: Path | None = None) -> Config:
    """The file that the user named, else the `dfg.toml` of each folder of repositories among the paths."""
    if explicit is not None:
        return load_config(explicit)
    folders = [Path(os.path.abspath(path)) for path in paths if os.path.isfile(os.path.join(path, FILE_NAME))]
    return merge(Config, [load_config(folder / FILE_NAME) for folder in folders if _roots(folder) != [folder]])


def _sources(typed: str, ref: str) -> list[Source]:
    path = Path(os.path.abspath(typed))
    if os.path.isdir(path):
        if git.is_bare(path):
            return [Source(path, ref=ref or "HEAD")]
        return [Source(root, ref=ref) for root in _roots(path)]
    if os.path.isfile(path):
        if not kinds.is_source(path.name):
            raise InputError(f"{typed}: not a repository, a Python file or an SQL file")
        root = git.enclosing_checkout(path.parent) or path.parent
        return [Source(root, ref=ref, only=(path.relative_to(root).as_posix(),))]
    if git.is_url(typed):
        return [Source(_clone(typed, history=bool(ref)), ref=ref or "HEAD")]
    raise InputError(f"{git.without_credentials(typed)}: no such folder")


def _clone(url: str, *, history: bool) -> Path:
    scratch = tempfile.mkdtemp(prefix="dfg-clone-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    address = git.without_credentials(url).rstrip("/").removesuffix(".git").rstrip("/")
    folder = Path(scratch, f"{re.split('[/:]', address)[-1]}.git")
    git.clone(url, folder, history=history)
    return folder


def _roots(folder: Path) -> list[Path]:
    if git.is_checkout(folder):
        return _gathered(folder) or [folder]
    checkouts = list(_checkouts(folder))
    if not checkouts and is_project(folder):
        return [folder]
    # This folder is not a repository, so symbolic links in it are followed: users collect repositories that way.
    children = _subfolders(folder, follow_links=True)
    checkouts += [child for child in children if child.is_symlink() and git.is_checkout(child)]
    return sorted(checkouts) or [child for child in children if not _leads_back(child, folder)] or [folder]


def is_project(folder: Path) -> bool:
    return any(_PROJECT_FILE.fullmatch(name) or kinds.is_source(name) for name in os.listdir(folder))


def _gathered(checkout: Path) -> list[Path]:
    """The clones inside a checkout, if the checkout has no Python or SQL file of its own."""
    if any(map(kinds.is_source, os.listdir(checkout))):
        return []
    clones = list(_checkouts(checkout))
    return clones if clones and not any(map(kinds.is_source, Source(checkout).open().paths)) else []


def _leads_back(child: Path, folder: Path) -> bool:
    return folder.resolve().is_relative_to(child.resolve())


def _checkouts(folder: Path) -> Iterator[Path]:
    for child in _subfolders(folder, follow_links=False):
        if git.is_checkout(child):
            yield child
        elif os.access(child, os.R_OK | os.X_OK):
            yield from _checkouts(child)


def _subfolders(folder: Path, *, follow_links: bool) -> list[Path]:
    with os.scandir(folder) as entries:
        children = [
            Path(entry.path)
            for entry in entries
            if (os.path.isdir(entry.path) if follow_links else entry.is_dir(follow_symlinks=False))
        ]
    return sorted(
        child
        for child in children
        if not child.name.startswith((".", "__pycache__"))
        and (git.is_checkout(child) or not kinds.is_environment(child))
    )
