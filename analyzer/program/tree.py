"""What the analysis may ask of a repository. Everything it learns comes through here, so reads can be recorded."""

from collections.abc import Sequence
from typing import Protocol

from analyzer.config import RepositoryConfig
from analyzer.syntax.nodes import Module


class Tree(Protocol):
    """The files of one repository. Paths are relative, with forward slashes."""

    @property
    def name(self) -> str: ...

    @property
    def config(self) -> RepositoryConfig:
        """Its own `dfg.toml` merged with the system's and the command line."""

    @property
    def paths(self) -> Sequence[str]:
        """Every file that is not ignored, sorted: tests and vendored code too, virtualenvs not."""

    @property
    def scanned(self) -> Sequence[str]:
        """The Python and SQL files to report on, sorted. A test file that product code imports is one."""

    def module(self, path: str) -> Module | None:
        """A lowered Python file, the same object each time. None if it cannot be read."""

    def read(self, path: str) -> bytes | None:
        """None if the file is missing, too large or a real `.env`."""


class Neighbours(Protocol):
    """The other repositories of a scan, and the installed packages."""

    @property
    def has_environment(self) -> bool: ...

    def providing(self, package: str) -> Sequence[Tree]:
        """Those whose `program.layout.top_level_names` hold the name, the likeliest first."""

    def installed(self, package: str) -> Tree | None:
        """The files of a top-level package in the repository's environments. Every such tree is named `INSTALLED`."""
