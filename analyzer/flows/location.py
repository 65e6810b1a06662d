"""Where code is: a file of a repository, and a line in it."""

import re
import sys
from typing import Self

from msgspec import Struct

from analyzer.flows.nodes import split_node

INSTALLED = "<installed>"
"""Stands in the place of the repository, for a file of an installed package."""

_LINE = re.compile(r"(.*):([1-9][0-9]{0,8})", re.DOTALL)


class CodeNode(str):
    """The code end of a flow, with its parts as attributes.

    In a scan it is a file, `repo:path`. A log may know only `app:billing`, and another tool may give any name, such as
    `ImageBot`, which is then all `repo`.
    """

    __slots__ = ("path", "repo")
    repo: str
    path: str

    def __new__(cls, text: str) -> Self:
        self = super().__new__(cls, text)
        repo, _, self.path = str(text).partition(":")
        self.repo = sys.intern(repo)
        return self

    @classmethod
    def of(cls, repo: str, path: str) -> Self:
        return cls(f"{repo}:{path}")


class Location(Struct, frozen=True, order=True, array_like=True, gc=False):
    """A line of a file. It prints as `repo:path:line`, without the parts that it lacks."""

    repo: str
    """Empty in a flow's details for the flow's own repository, and where a log does not say."""
    path: str
    line: int = 0
    """0 for the whole file."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """The inverse of `str`."""
        found = _LINE.fullmatch(text)
        return cls(*split_node(found[1]), int(found[2])) if found else cls(*split_node(text))

    @property
    def file(self) -> CodeNode:
        return CodeNode(self._file_name())

    def _file_name(self) -> str:
        return f"{self.repo}:{self.path}" if self.repo else self.path

    def __str__(self) -> str:
        return f"{self._file_name()}:{self.line}" if self.line else self._file_name()
