"""Modules, classes and functions of the scanned program. Each exists once and is compared by identity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from analyzer.evaluate.domain.base import External, Value
from analyzer.flows.location import INSTALLED
from analyzer.program.tree import Tree
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word, literal_text, walk

MODULE_BODY = "<module>"


@dataclass(eq=False, slots=True, repr=False)
class ModuleInfo:
    tree: Tree
    path: str
    """A file, or the folder of a namespace package."""
    name: str
    """Dotted, as `__name__`."""
    node: nodes.Module | None
    names: dict[str, Value] = field(default_factory=dict)
    """Filled as the body runs. Read through `World.lookup`, which also follows imports."""
    starred: list[nodes.Import] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    """Top-level functions and methods, once the body has run."""
    classes: list[ClassInfo] = field(default_factory=list)
    started: bool = False
    ahead: list[nodes.Stmt] = field(default_factory=list)
    """The statements that a running body has yet to reach, the next one last."""
    assigners: dict[str, list[Function]] = field(default_factory=dict)
    """The functions that declare each name `global`."""
    place: str = field(init=False)
    """As `repo:path`."""
    id: str = field(init=False)
    is_installed: bool = field(init=False)
    """Whether it belongs to a package of a Python environment, and not to a scanned repository."""

    def __post_init__(self) -> None:
        self.place = f"{self.tree.name}:{self.path}"
        self.id = self.symbol_id(MODULE_BODY)
        self.is_installed = self.tree.name == INSTALLED

    def symbol_id(self, qualified_name: str) -> str:
        return f"{self.place}::{qualified_name}"

    def __repr__(self) -> str:
        return f"<module {self.name}>"


@dataclass(eq=False, slots=True, repr=False)
class ClassInfo:
    module: ModuleInfo
    node: nodes.ClassDef
    qualified_name: str
    id: str
    """The symbol it belongs to: its own, or that of the function it is defined in."""
    bases: list[Value] = field(default_factory=list)
    keywords: dict[str, Value] = field(default_factory=dict)
    decorators: list[Value] = field(default_factory=list)
    mro: list[ClassInfo] = field(default_factory=list)
    """Itself and its scanned ancestors."""
    foreign_bases: list[Value] = field(default_factory=list)
    """Bases, at any height, that are not scanned classes: an `External`, or what a `Library` made (`db.Model`)."""
    type_variables: list[str] = field(default_factory=list)
    type_arguments: dict[str, Value] = field(default_factory=dict)
    """What `Base[User]` gave the type variables of its ancestors."""
    subclasses: list[ClassInfo] = field(default_factory=list)
    """The direct ones seen so far: all of them once `World.classes` has been asked."""
    members: dict[str, Value] = field(default_factory=dict)
    """What its own body assigns, in order. A method is a plain, undecorated `Func`."""
    annotations: dict[str, nodes.Expr] = field(default_factory=dict)
    lines: dict[str, int] = field(default_factory=dict)
    """Where each member is assigned or annotated."""
    methods: list[Function] = field(default_factory=list)
    assigners: dict[str, list[Function]] = field(default_factory=dict)
    """Its methods that assign each attribute of `self`."""
    scope: dict[str, Value] = field(default_factory=dict)
    """The local variables of the function it is defined in."""
    is_enum: bool = False
    variant: str = ""
    """For one of the classes that a factory function makes, the arguments that tell it from the others."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def external_bases(self) -> list[str]:
        return [base.name for base in self.foreign_bases if type(base) is External]

    def member(self, name: str) -> Value | None:
        """What the nearest class body in the MRO assigns to a name."""
        for cls in self.mro:
            if name in cls.members:
                return cls.members[name]
        return None

    def descendants(self) -> Iterator[ClassInfo]:
        seen: set[ClassInfo] = set()
        waiting = self.subclasses[::-1]
        while waiting:
            cls = waiting.pop()
            if cls not in seen:
                seen.add(cls)
                yield cls
                waiting.extend(reversed(cls.subclasses))

    def __repr__(self) -> str:
        return f"<class {self.qualified_name}>"


Binding = Literal["function", "method", "classmethod", "property", "classproperty"]


@dataclass(eq=False, slots=True, repr=False)
class Function:
    module: ModuleInfo
    node: nodes.FunctionDef
    qualified_name: str
    id: str
    """The symbol it belongs to: its own, or that of the outermost function around it."""
    owner: ClassInfo | None
    """The class whose body holds it, or holds the method it is nested in."""
    binding: Binding
    nested: bool
    outer: Function | None = None
    """The function whose body defines it."""
    name: str = field(init=False)
    first_line: int = field(init=False)
    is_stub: bool = field(init=False)
    """Whether it only declares a method for others to implement."""

    def __post_init__(self) -> None:
        node = self.node
        self.name = node.name
        self.first_line = node.decorators[0].line if node.decorators else node.line
        self.is_stub = not node.body or (len(node.body) == 1 and type(node.body[0]) is nodes.Raise)

    def is_hidden_in(self, cls: ClassInfo) -> bool:
        """Whether a subclass replaces this method with one that does not go on to it."""
        if self.nested or self.owner is None or self.owner not in cls.mro or self.name.startswith("__"):
            return False
        nearer = cls.mro[: cls.mro.index(self.owner)]
        is_replaced = any(method.name == self.name for each in nearer for method in each.methods)
        return is_replaced and not any(self.name in _reached_in_bases(each.node) for each in nearer)

    def __repr__(self) -> str:
        return f"<function {self.qualified_name}>"


@lru_cache(maxsize=4096)
def _reached_in_bases(cls: nodes.ClassDef) -> set[str]:
    """The attributes that a class's code reads from anything but `self`, and the strings that it may give `getattr`."""
    inside = list(walk([cls]))
    read = {each.attr for each in inside if type(each) is nodes.Attribute and last_word(each.value) != "self"}
    return read | set(map(literal_text, inside))


def symbol_at(module: ModuleInfo, line: int) -> str:
    """The id of the function, else the class, else the module that holds a line."""
    return _symbol_at(module, line, len(module.functions) + len(module.classes))


@lru_cache(maxsize=1 << 16)
def _symbol_at(module: ModuleInfo, line: int, defined: int) -> str:
    """`defined` is only a part of the cache's key: a module that is still running gains definitions."""
    for function in module.functions:
        if function.first_line <= line <= function.node.last:
            return function.id
    return next((cls.id for cls in module.classes if cls.node.line <= line <= cls.node.last), module.id)
