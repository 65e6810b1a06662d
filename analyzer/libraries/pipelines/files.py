"""Finds the file of a repository that a task or a command names."""

import posixpath
from collections.abc import Sequence

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.text import pattern, spellings
from analyzer.evaluate.domain.values import Const, Unknown, Value, derived, union
from analyzer.evaluate.library import Frame


def text_of_file(frame: Frame, name: Value, folders: Sequence[str] = (), read: set[str] | None = None) -> Value:
    """The text of the file whose path ends most like the name. Ties go to `folders`, then to the nearest file.

    The paths of the files are added to `read`.
    """
    if name.deps:
        frame.needs_text(name)
        return derived(name)
    near = frame.outermost.module
    return union(
        _read(near, pattern(each), folders, set() if read is None else read) for each in spellings(name, settings=True)
    )


def _read(near: ModuleInfo, name: str, folders: Sequence[str], read: set[str]) -> Value:
    def rank(path: str) -> tuple[int, int, int]:
        in_folder = max((_shared_end(path, posixpath.join(folder, name)) for folder in folders), default=0)
        return _shared_end(path, name), in_folder, len(posixpath.commonpath([path, near.path]))

    ending = f"/{posixpath.basename(name)}"
    ranked = sorted(((rank(path), path) for path in near.tree.paths if f"/{path}".endswith(ending)), reverse=True)
    best = [path for each, path in ranked if each == ranked[0][0]]
    read.update(best)
    contents = [content for path in best if (content := near.tree.read(path)) is not None]
    if not contents:
        return Unknown("the file that holds the statement is not in the repository")
    return union(Const(each.decode("utf-8-sig", "replace")) for each in contents)


def _shared_end(path: str, other: str) -> int:
    pairs = zip(reversed(path.split("/")), reversed(posixpath.normpath(other).split("/")), strict=False)
    same = [one == two for one, two in pairs]
    return [*same, False].index(False)
