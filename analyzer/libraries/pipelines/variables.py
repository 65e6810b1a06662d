"""The files that a repository keeps for `airflow variables import`."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property

from analyzer.evaluate.domain.values import RUN_TIME, Const, Value, mapping, sequence
from analyzer.program.documents import decoded, parse, table
from analyzer.program.stages import Stage, stage_of
from analyzer.program.tree import Tree

_FILE = re.compile(r"(?:.*/)?(?:[\w-]*variables[\w.-]*|variables/[\w.-]+)\.json")
_NOT_DEPLOYED = re.compile("secret|credential|example|sample|template", re.IGNORECASE)


class VariableFiles:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def _files(self) -> list[tuple[str, dict[str, object]]]:
        paths = (path for path in self._tree.paths if "variables" in path and _FILE.fullmatch(path))
        kept = (path for path in paths if not _NOT_DEPLOYED.search(posixpath.basename(path)))
        return [(path, table(each)) for path in kept for each in parse(decoded(self._tree.read(path)), "json")]

    def values(self, name: str, reader: str) -> Iterator[tuple[Stage, Value]]:
        """From the nearest files that have the variable. `a.b` is the entry `b` of the variable `a`."""
        *outer, last = name.split(".")
        found = {path: each.get(name, table(each, *outer).get(last)) for path, each in self._files}
        shared = {path: posixpath.commonpath([path, reader]) for path, value in found.items() if value is not None}
        nearest = max(shared.values(), key=len, default="")
        for path in (path for path, folder in shared.items() if folder == nearest):
            yield stage_of(path.removeprefix(nearest)), _value(found[path])


def _value(data: object) -> Value:
    if isinstance(data, dict):
        return mapping([(Const(str(key)), _value(each)) for key, each in data.items()])
    if isinstance(data, list):
        return sequence(map(_value, data))
    return Const(data) if isinstance(data, str | int) else RUN_TIME
