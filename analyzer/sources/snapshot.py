"""The files of a repository: as they are on disk, or as they were at a commit."""

import os
import posixpath
import re
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from pathspec import GitIgnoreSpec

from analyzer import limits
from analyzer.errors import InputError
from analyzer.sources import kinds
from analyzer.sources.git import Git, GitError, enclosing_checkout, is_bare, is_checkout

DBT_PACKAGES = "dbt_packages/"

_SUBMODULE, _LINK, _EXECUTABLE = "160000", "120000", "100755"
ABSENT_SUBMODULE = "a submodule that is not checked out"
_MADE_BY_TOOLS = re.compile(r"(?:^|/)(?:\.[^/]*|target|dbt_packages|__pycache__)/")


class Unavailable(Exception):
    """A file cannot be read. The message says why."""


class Snapshot(ABC):
    """Paths are relative, with forward slashes. Nothing outside the repository can be reached through them."""

    def __init__(self) -> None:
        self.links: dict[str, str] = {}
        """Symbolic links, and the paths they lead to."""
        self.left_out: dict[str, str] = {}
        """Files and folders that are not in `paths` though nothing ignores them, and why."""
        self.executables: set[str] = set()
        self.files: set[str] = set()
        """The regular files, those in virtual environments included."""
        self.maybe_ignored: set[str] = set()
        """Sources that a `.gitignore` names in a folder that git does not list, so that they may have been tracked.

        They are not in `paths`, but can be read.
        """

    @cached_property
    def paths(self) -> list[str]:
        """All paths, sorted, except those in virtual environments."""
        links = (link for link, target in self.links.items() if target in self.files)
        return sorted(kinds.outside_environments([*self.files, *links]))

    def read(self, path: str, limit: int = 0) -> bytes:
        """`limit` is in bytes. Without it, the kind of the file decides."""
        target = self.links.get(path, path)
        if kinds.holds_secrets(path) or kinds.holds_secrets(target):
            raise Unavailable("may hold secrets")
        if target not in self.files and target not in self.maybe_ignored:
            raise Unavailable("no such file")
        limit = limit or kinds.size_limit(path)
        if self._size(target) > limit:
            raise Unavailable(f"larger than the limit of {limit // limits.MEGABYTE} MB")
        return self._content(target)

    def get(self, path: str) -> bytes | None:
        try:
            return self.read(path)
        except Unavailable:
            return None

    def _admit(self, path: str, link_target: str | None = None, *, executable: bool = False) -> None:
        if not kinds.fits_a_row(path):
            self.left_out[ascii(path)[1:-1]] = "its name holds a control character or is not UTF-8"
        elif link_target is None:
            self.files.add(path)
            if executable:
                self.executables.add(path)
        elif link_target.partition("/")[0] in ("..", ""):
            self.left_out[path] = "a link out of the repository, which is not followed"
        else:
            self.links[path] = link_target

    @abstractmethod
    def _size(self, path: str) -> int: ...

    @abstractmethod
    def _content(self, path: str) -> bytes: ...

    @abstractmethod
    def close(self) -> None:
        """Ends any git processes. They start again if more files are read."""


class WorkingTree(Snapshot):
    """Tracked and untracked files, but not ignored ones, except dbt's packages. A submodule's files belong to it."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self._root = os.path.realpath(root)
        is_real = cache(lambda folder: os.path.realpath(folder) == folder)
        listed = self._list("")
        for path in (*listed, *self._dbt_packages(listed)):
            full = os.path.normpath(f"{self._root}/{path}")
            try:
                mode = os.lstat(full).st_mode
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self.left_out[path] = _lowered(error)
                continue
            if stat.S_ISLNK(mode):
                self._admit(path, Path(os.path.relpath(os.path.realpath(full), self._root)).as_posix())
            elif stat.S_ISREG(mode) and is_real(os.path.dirname(full)):
                self._admit(path, executable=bool(mode & stat.S_IXUSR))

    def _list(self, prefix: str) -> list[str]:
        """Lists a folder's files with git or, if git lists none, by walking it and applying `.gitignore` files."""
        checkout = enclosing_checkout(Path(self._root, prefix))
        with suppress(GitError):
            if checkout and (listed := list(self._ask_git(checkout, prefix))):
                return listed
        return list(self._walk(prefix, []))

    def _dbt_packages(self, listed: list[str]) -> Iterator[str]:
        """What `dbt deps` installed is mostly ignored, yet the project builds its models and calls its macros."""
        for project in (path for path in listed if f"/{path}".endswith("/dbt_project.yml")):
            folder = posixpath.join(posixpath.dirname(project), DBT_PACKAGES)
            if os.path.isdir(f"{self._root}/{folder}") and not os.path.islink(f"{self._root}/{folder[:-1]}"):
                found = self._walk(folder, [(folder, kinds.patterns(["integration_test*/", ".*/"]))])
                yield from (path for path in found if path.endswith((".sql", ".yml", ".yaml", ".csv")))

    def _ask_git(self, checkout: Path, prefix: str) -> Iterator[str]:
        git, inside = Git(checkout), _prefix(checkout, Path(self._root, prefix))
        tracked = git.run("ls-files", "-z", "--stage", "--", inside or ".")
        untracked = git.run("ls-files", "-z", "--others", "--exclude-standard", "--", inside or ".")
        for entry in filter(None, tracked.split("\0")):
            path = prefix + entry.partition("\t")[2].removeprefix(inside)
            folder = Path(self._root, path) if entry.startswith(_SUBMODULE) else None
            if folder is None:
                yield path
            elif os.path.realpath(folder) == str(folder) and is_checkout(folder):
                yield from self._list(f"{path}/")
            else:
                self.left_out[f"{path}/"] = ABSENT_SUBMODULE
        for entry in filter(None, untracked.split("\0")):
            path = prefix + entry.removeprefix(inside)
            if path.endswith("/"):
                self.left_out[path] = "a checkout of its own; name it to scan it"
            else:
                yield path

    def _walk(
        self, prefix: str, ignores: list[tuple[str, GitIgnoreSpec]], *, in_ignored: bool = False
    ) -> Iterator[str]:
        folder = Path(self._root, prefix)
        try:
            entries = list(os.scandir(folder))
            if any(entry.name == ".gitignore" and entry.is_file(follow_symlinks=False) for entry in entries):
                text = (folder / ".gitignore").read_text("utf-8-sig", errors="replace")
                ignores = [(prefix, kinds.patterns(text.splitlines())), *ignores]
        except OSError as error:
            if not in_ignored:
                self.left_out[prefix or "./"] = _lowered(error)
            return
        for entry in entries:
            is_folder = entry.is_dir(follow_symlinks=False)
            path = prefix + entry.name + "/" * is_folder
            verdicts = (spec.check_file(path.removeprefix(base)).include for base, spec in ignores)
            is_ignored = in_ignored or next((verdict for verdict in verdicts if verdict is not None), False)
            if entry.name == ".git" or (is_ignored and _MADE_BY_TOOLS.search(path)):
                continue
            if is_folder:
                if not kinds.is_environment(Path(entry.path)):
                    yield from self._walk(path, ignores, in_ignored=is_ignored)
            elif not is_ignored:
                yield path
            elif kinds.is_source(path) and kinds.fits_a_row(path) and entry.is_file(follow_symlinks=False):
                self.maybe_ignored.add(path)

    def _size(self, path: str) -> int:
        try:
            return os.path.getsize(f"{self._root}/{path}")
        except OSError as error:
            raise Unavailable(_lowered(error)) from None

    def _content(self, path: str) -> bytes:
        try:
            with open(f"{self._root}/{path}", "rb", buffering=0) as file:
                return file.read()
        except OSError as error:
            raise Unavailable(_lowered(error)) from None

    def close(self) -> None:
        """A working tree keeps no process running."""


class Commit(Snapshot):
    """The files of one commit, read from git's objects without a checkout."""

    def __init__(self, root: Path, ref: str) -> None:
        super().__init__()
        root = root.resolve()
        checkout = root if is_bare(root) else enclosing_checkout(root)
        if checkout is None:
            raise InputError(f"{root}: not a git repository, so it has no `{ref}`")
        git = Git(checkout)
        commit = git.commit(ref)
        if not commit:
            git.run("rev-parse", "--git-dir")
            raise InputError(f"{root}: no commit `{ref}`; check the spelling, or `git fetch` it first")
        self._blobs: dict[str, tuple[Git, str]] = {}
        self._gits: list[Git] = []
        self._list(git, commit, _prefix(checkout, root), "")

    def _list(self, git: Git, commit: str, inside: str, prefix: str) -> None:
        self._gits.append(git)
        for entry in filter(None, git.run("ls-tree", "-rz", "--full-tree", commit, "--", inside or ".").split("\0")):
            header, _, name = entry.partition("\t")
            mode, _, blob = header.split()
            path = prefix + name.removeprefix(inside)
            if mode == _SUBMODULE:
                self._list_submodule(git.root / name, blob, f"{path}/")
            elif mode != _LINK:
                self._blobs[path] = git, blob
                self._admit(path, executable=mode == _EXECUTABLE)
            elif git.size(blob):
                target = posixpath.join(posixpath.dirname(path), os.fsdecode(git.content(blob)))
                self._admit(path, posixpath.normpath(target))

    def _list_submodule(self, folder: Path, commit: str, prefix: str) -> None:
        if os.path.realpath(folder) != str(folder) or not is_checkout(folder):
            self.left_out[prefix] = ABSENT_SUBMODULE
        elif (git := Git(folder)).commit(commit):
            self._list(git, commit, "", prefix)
        else:
            self.left_out[prefix] = f"a submodule that lacks commit {commit[:12]}"

    def _size(self, path: str) -> int:
        git, blob = self._blobs[path]
        size = git.size(blob)
        if size is None:
            raise Unavailable("missing from this partial clone")
        return size

    def _content(self, path: str) -> bytes:
        git, blob = self._blobs[path]
        return git.content(blob)

    def close(self) -> None:
        for git in self._gits:
            git.close()


def _prefix(checkout: Path, folder: Path) -> str:
    return "" if folder == checkout else f"{folder.relative_to(checkout).as_posix()}/"


def _lowered(error: OSError) -> str:
    return str(error.strerror).lower()
