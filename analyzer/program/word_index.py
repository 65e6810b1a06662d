"""Where a repository's source holds a word: how the interpreter finds the code that sets something up."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from analyzer.program.tree import Tree

_METHOD_CALL = re.compile(rb"\.(\w+)\(")
_OUTSIDE_ASSIGNMENT = re.compile(rb"\.(?<!\bself\.)(\w+) = ")


class WordIndex:
    """Each answer is the paths with the lines in them."""

    def __init__(self, tree: Tree, paths: Iterable[str]) -> None:
        self._tree = tree
        self._paths = list(paths)

    def of_word(self, word: str) -> Iterator[tuple[str, list[int]]]:
        return self._lines(self._paths, word.encode())

    def of_method_call(self, name: str) -> Iterator[tuple[str, list[int]]]:
        return self._lines(self._callers.get(name.encode(), ()), f".{name}(".encode())

    def of_assignment(self, name: str) -> Iterator[tuple[str, list[int]]]:
        """To an attribute of anything but `self`."""
        return self._lines(self._assigners.get(name.encode(), ()), f".{name} = ".encode())

    @cached_property
    def _texts(self) -> dict[str, bytes]:
        return {path: self._tree.read(path) or b"" for path in self._paths}

    @cached_property
    def _callers(self) -> dict[bytes, list[str]]:
        return self._index(_METHOD_CALL)

    @cached_property
    def _assigners(self) -> dict[bytes, list[str]]:
        return self._index(_OUTSIDE_ASSIGNMENT)

    def _index(self, pattern: re.Pattern[bytes]) -> dict[bytes, list[str]]:
        index = defaultdict(list)
        for path, text in self._texts.items():
            for name in set(pattern.findall(text)):
                index[name].append(path)
        return index

    def _lines(self, paths: Iterable[str], needle: bytes) -> Iterator[tuple[str, list[int]]]:
        for path in paths:
            if needle in (text := self._texts[path]):
                lines, line = [], 1
                for before in text.split(needle)[:-1]:
                    line += before.count(b"\n")
                    lines.append(line)
                yield path, lines
