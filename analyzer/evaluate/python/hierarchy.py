"""The classes defined so far, and how they relate."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from analyzer.evaluate.domain.definitions import ClassInfo
from analyzer.evaluate.domain.effects import Site
from analyzer.evaluate.domain.values import Func
from analyzer.evaluate.library import Library
from analyzer.syntax import nodes

Definition = tuple[nodes.ClassDef | Site, str]
"""What made a class: its statement and variant, or the line and name of a call of `type(name, bases, namespace)`."""


class Hierarchy:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self._libraries = libraries
        self._classes: list[ClassInfo] = []
        self._by_definition: dict[Definition, ClassInfo] = {}
        self._being_decorated: set[ClassInfo] = set()
        self._claimants: dict[ClassInfo, tuple[Library, ...]] = {}
        self._descendants: dict[ClassInfo, list[ClassInfo]] = {}
        self._implementations: dict[ClassInfo, list[ClassInfo]] = {}

    @property
    def classes(self) -> Sequence[ClassInfo]:
        return self._classes

    def defined_by(self, definition: Definition) -> ClassInfo | None:
        return self._by_definition.get(definition)

    def begin(self, definition: Definition, cls: ClassInfo) -> None:
        """Registers a class before its body runs, since the body may lead back to it."""
        self._by_definition[definition] = cls

    def complete(self, cls: ClassInfo) -> None:
        self._classes.append(cls)
        cls.module.classes.append(cls)
        for ancestor in cls.mro:
            self._descendants.pop(ancestor, None)
        self._claimants[cls] = tuple(library for library in self._libraries if library.claims(cls))

    @contextmanager
    def decorating(self, cls: ClassInfo) -> Iterator[None]:
        self._being_decorated.add(cls)
        yield
        self._being_decorated.discard(cls)

    def is_being_decorated(self, cls: ClassInfo | None) -> bool:
        return cls in self._being_decorated

    def claimants(self, cls: ClassInfo) -> tuple[Library, ...]:
        """The libraries that take a class for their own, as an ORM does its models."""
        return self._claimants.get(cls, ())

    def has_claimed_descendant(self, cls: ClassInfo) -> bool:
        return any(map(self.claimants, self.descendants(cls)))

    def descendants(self, cls: ClassInfo) -> list[ClassInfo]:
        if cls not in self._descendants:
            self._descendants[cls] = list(cls.descendants())
        return self._descendants[cls]

    def implementations(self, protocol: ClassInfo) -> list[ClassInfo]:
        """The classes that have every method of a protocol. Ask only once all module bodies have run."""
        if protocol not in self._implementations:
            names = [each.name for each in protocol.methods]
            found = [cls for cls in self._classes if cls.methods and all(_implements(cls, name) for name in names)]
            self._implementations[protocol] = found if names else []
        return self._implementations[protocol]


def _implements(cls: ClassInfo, name: str) -> bool:
    member = cls.member(name)
    return type(member) is Func and not member.function.is_stub
