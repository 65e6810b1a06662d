"""File paths, as plain strings, and the files of a repository that code opens."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.effects import parts_of
from analyzer.evaluate.domain.text import Piece, concat, pattern, spellings
from analyzer.evaluate.domain.values import (
    RUN_TIME,
    Arguments,
    Const,
    Unknown,
    Value,
    derived,
    handle,
    literal,
    past_limit,
    sequence,
    union,
)
from analyzer.program.tree import Tree

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

FILE = "python.file"
_ROOT = "/<repositories>/"
_TOO_MANY = past_limit("GLOB_MATCHES", "it is read from one of too many files")
_STATEMENTS = (".sql", ".hql")
_SAME_PATH = frozenset({"resolve", "absolute", "expanduser", "as_posix", "__fspath__"})


def file_of(module: ModuleInfo) -> str:
    """A module's `__file__`."""
    return f"{_ROOT}{module.tree.name}/{module.path}"


def join(parts: Sequence[Value]) -> Value:
    pieces: list[Piece] = []
    for part in parts:
        if (literal(part) or "").startswith(_ROOT):
            pieces = []
        last = parts_of(concat(pieces))[-1]
        pieces += [part] if not pieces or (isinstance(last, str) and last.endswith("/")) else ["/", part]
    return concat(pieces)


def parent(path: Value) -> Value:
    text = literal(path)
    return derived(path) if text is None else Const(posixpath.dirname(posixpath.normpath(text)))


def part_of(path: Value, name: str) -> Value | None:
    """An attribute of a `pathlib.Path`."""
    if name == "parent":
        return parent(path)
    text = literal(path)
    if text is None:
        return None
    if name == "parents":
        folders = posixpath.normpath(text).split("/")
        return sequence(Const("/".join(folders[:length])) for length in range(len(folders) - 1, 0, -1))
    stem, suffix = posixpath.splitext(posixpath.basename(text))
    known = {"name": stem + suffix, "stem": stem, "suffix": suffix}
    return Const(known[name]) if name in known and "/" in text else None


def call_method(run: Run, path: Value, method: str, given: Arguments) -> Value | None:
    if method in _SAME_PATH:
        return path
    if method == "joinpath":
        return join([path, *given.positional])
    if method == "with_name" and given.positional:
        return join([parent(path), given.positional[0]])
    if method == "with_suffix" and given.positional and (text := literal(path)):
        return concat([posixpath.splitext(text)[0], given.positional[0]])
    if method in ("glob", "rglob", "iterdir"):
        return matching(run, join([path, given.get(0) or Const("*")]))
    if method == "open":
        return opened(path)
    return content(run, path) if method in ("read_text", "read_bytes") else None


def opened(path: Value) -> Value:
    return handle(FILE, {"path": path})


def matching(run: Run, glob: Value) -> Value:
    text = literal(glob)
    located = _locate(run, text) if text else []
    found: list[Value] = [Const(f"{_ROOT}{tree.name}/{path}") for tree, path in located[: limits.GLOB_MATCHES]]
    if len(located) > limits.GLOB_MATCHES:
        found.append(_TOO_MANY)
    return sequence(found or [derived(glob)], exact=False)


def content(run: Run, path: Value) -> Value:
    if path.deps:
        return derived(path)
    texts: list[Value] = []
    for spelling in spellings(path, settings=True):
        printed = pattern(spelling)
        if _TOO_MANY in spelling:
            texts.append(_TOO_MANY)
            continue
        # Only the folder may be unknown: any file of a folder would be a guess.
        found = [] if "*" in posixpath.basename(printed) else _locate(run, printed)
        data = [held for tree, each in found[: limits.GLOB_MATCHES] if (held := tree.read(each)) is not None]
        texts += [Const(each.decode("utf-8-sig", "replace")) for each in data] or [_missing(printed)]
        if len(found) > limits.GLOB_MATCHES:
            texts.append(_TOO_MANY)
    return union(texts)


def _missing(printed: str) -> Value:
    name = posixpath.basename(printed)
    return RUN_TIME if "*" in name else Unknown(f"it is read from `{name}`, which is not in the repository")


def _locate(run: Run, text: str) -> list[tuple[Tree, str]]:
    wanted = posixpath.normpath(text)
    tree = run.module.tree
    if wanted.startswith(_ROOT):
        name, _, wanted = wanted.removeprefix(_ROOT).partition("/")
        tree = run.world.imports.trees.get(name, tree)
        return [(tree, path) for path in tree.paths if path == wanted or ("*" in wanted and fnmatchcase(path, wanted))]
    # The working directory is unknown: take the nearest file whose path ends the same.
    ending = wanted.rpartition("*/")[2].rpartition("}/")[2].rpartition("../")[2].lstrip("/")
    found = [path for path in tree.paths if fnmatchcase(f"/{path}", f"*/{ending}")] if "*" in ending else []
    if found:
        return [(tree, path) for path in found]
    same = [path for path in tree.paths if path == ending or path.endswith(f"/{ending}")]
    while not same and wanted.startswith("/") and ending.endswith(_STATEMENTS) and ending.count("/") > 1:
        # A deployed path, such as `/opt/airflow/dags/sql/a.sql`, starts with folders that the repository lacks.
        ending = ending.partition("/")[2]
        same = [path for path in tree.paths if f"/{path}".endswith(f"/{ending}")]
    nearest = sorted(same, key=lambda path: (-len(posixpath.commonpath([path, run.module.path])), len(path)))
    return [(tree, path) for path in nearest[:1]]
