"""What the search is given: names, each with the rule that judges the places where it stands."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from analyzer.flows.leads import Access
from analyzer.flows.resource import Resource
from analyzer.mentions.document import Document, Span
from analyzer.mentions.languages import PYTHON
from analyzer.mentions.outline import Outline
from analyzer.mentions.resources import Reach

_STEPS = 5


@dataclass(eq=False)
class Repository:
    name: str
    unknown_packages: frozenset[str]
    """The packages that it calls, and that neither a rule knows nor a scanned repository holds."""
    scanned_packages: frozenset[str]
    """The packages of the other scanned repositories."""
    unread: frozenset[str]
    """The paths of the files that the scan could not read."""
    absent_submodules: Sequence[str]
    """The folders of the git submodules that are not checked out."""
    files: list["File"] = field(default_factory=list)
    """The live ones."""

    @cached_property
    def modules(self) -> dict[str, list["File"]]:
        """Its Python files, by the last part of their module's name."""
        modules = defaultdict(list)
        for file in self.files:
            if file.document.language is PYTHON:
                modules[file.document.path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2]].append(
                    file
                )
        return dict(modules)


@dataclass(eq=False)
class File:
    """A live file of a repository."""

    document: Document
    repository: Repository

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.document)

    def is_from_unknown_library(self, chain: Sequence[str], steps: int = _STEPS) -> bool:
        """Whether a dotted expression starts at a package that the scan does not know, or at an object from one."""
        root = next((part for part in chain if part not in ("self", "cls")), "")
        if not steps or not self.repository.unknown_packages:
            return False
        if maker := self.outline.makers.get(root):
            return self.is_from_unknown_library([maker], steps - 1)
        *modules, name = self.outline.imports.get(root, "").split(".")
        homes = self.repository.modules.get(modules[-1], ()) if modules else ()
        # One compiled or generated module makes its whole package unknown, but the modules that we have are not.
        endings = tuple(f"/{'/'.join(modules)}{ending}" for ending in (".py", "/__init__.py"))
        is_scanned = any(f"/{home.document.path}".endswith(endings) for home in homes)
        if (modules or [name])[0] in self.repository.unknown_packages and not is_scanned:
            return True
        return any(name in home.outline.makers and home.is_from_unknown_library([name], steps - 1) for home in homes)


class Use(NamedTuple):
    """A rule's finding that a place stands as a use would."""

    reason: str
    """For people. It may hold the name that was searched for, and never other text of the file."""
    access: Access = "any"
    strong: bool = False
    stands_alone: bool = False
    """It is a call that reaches the resource by itself, so a flow elsewhere in its function does not explain it."""
    is_of_file: bool = False
    """Any flow of the resource in the file explains it."""
    is_hint: bool = False
    """It matters only if a flow of unknown name could get the name from here."""


Rule = Callable[["Name", File, Span], Use | None]
"""Judges one place, which may be in a comment: the search checks that afterwards, because it costs more."""


@dataclass(frozen=True)
class Name:
    """A word that may mean a resource."""

    word: str
    resource: Resource
    rule: Rule
    spelling: str = ""
    """The whole name, of which `word` may be a part: `sales.orders`, or `session:*`."""
    reach: Reach = "own"
    in_any_case: bool = False
    screen: Callable[[Document, int], bool] | None = None
    """A quick test of the text before a match, for a word so common that the rule would take too long over it."""
    home: tuple[str, int] | None = None
    """For the name of a model or a constant, the path and the offset of its definition."""
    is_model: bool = False
    methods: frozenset[str] = frozenset()
    """The methods that a model defines itself. The scan follows calls to them."""
    fields: frozenset[str] = frozenset()
    rivals: frozenset[str] = frozenset()
    """The files that define a model of this name."""
