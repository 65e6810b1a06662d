"""The lowered form of a Python module: only what can carry a name or reach a call.

Lines count from 1 and equal the `lineno` that stdlib `ast` gives the same node. Async statements are their plain
twins. `await x` is `x` marked as `awaited`, and so is the iterable of `async for`. Docstrings, `pass` and `...`
statements are dropped.
"""

from __future__ import annotations

import typing

from msgspec import Struct, field


class Node(Struct, array_like=True, tag=True, gc=False, eq=False):
    """Compared and hashed by identity."""


class Name(Node):
    id: str
    awaited: bool = False


class Literal(Node):
    """Adjacent strings are joined and bytes decoded. A number that is no 64-bit integer is `Opaque`."""

    value: str | int | bool | None


class Attribute(Node):
    value: Expr
    attr: str
    line: int
    awaited: bool = False


class Keyword(Node):
    name: str | None
    """None for `**value`."""
    value: Expr


class Call(Node):
    func: Expr
    args: list[Expr]
    keywords: list[Keyword]
    line: int
    awaited: bool = False


class Starred(Node):
    value: Expr


class Subscript(Node):
    value: Expr
    index: Expr
    """Several indices are one `Sequence`."""
    line: int


class Slice(Node):
    lower: Expr | None
    upper: Expr | None
    step: Expr | None


class FString(Node):
    """An f-string or t-string, with any plain strings adjacent to it.

    Conversions and format specs are dropped, except that zero padding becomes `"%02d" % value`.
    """

    parts: list[Expr]


class BinOp(Node):
    """A left-associative chain of one operator (`+`, `%`, `|`, `/`...), flattened."""

    op: str
    operands: list[Expr]
    line: int


class BoolOp(Node):
    op: typing.Literal["and", "or"]
    operands: list[Expr]


class UnaryOp(Node):
    """`not`, `~`, `-` or `+`. A negative integer is a `Literal`."""

    op: str
    operand: Expr


class Compare(Node):
    """`op` is spelled as in Python: `==`, `is not`, `not in`. A chained comparison is `Opaque`."""

    op: str
    left: Expr
    right: Expr


class IfExp(Node):
    test: Expr
    body: Expr
    orelse: Expr


class Sequence(Node):
    """A list, tuple or set display, or such an assignment target."""

    items: list[Expr]


class Dict(Node):
    keys: list[Expr | None]
    """None for `**value`."""
    values: list[Expr]


class Clause(Node):
    target: Expr
    iterable: Expr
    conditions: list[Expr]


class Comprehension(Node):
    key: Expr | None
    """Only a dictionary comprehension has one."""
    element: Expr
    clauses: list[Clause]
    line: int


class Lambda(Node):
    function: FunctionDef
    """Named `<lambda>`, with one `Return` as its body."""


class Walrus(Node):
    name: str
    value: Expr


class Yield(Node):
    value: Expr | None
    delegates: bool


class Opaque(Node):
    """An expression whose value does not matter, though calls inside it do."""

    children: list[Expr]


Expr = (
    Name
    | Literal
    | Attribute
    | Call
    | Starred
    | Subscript
    | Slice
    | FString
    | BinOp
    | BoolOp
    | UnaryOp
    | Compare
    | IfExp
    | Sequence
    | Dict
    | Comprehension
    | Lambda
    | Walrus
    | Yield
    | Opaque
)


class Evaluate(Node):
    """An expression statement; also `assert`, as an `Opaque`."""

    value: Expr
    line: int


class Assign(Node):
    """Also an annotated assignment, whose value may be missing, and `type X = ...`.

    In every annotation, a string is lowered as the expression it holds (but not inside `Literal[...]`).
    """

    targets: list[Expr]
    value: Expr | None
    annotation: Expr | None
    line: int


class AugAssign(Node):
    target: Expr
    op: str
    """Without the `=`."""
    value: Expr
    line: int


class Delete(Node):
    targets: list[Expr]
    line: int


class Return(Node):
    value: Expr | None
    line: int


class Raise(Node):
    value: Expr | None
    line: int


class Jump(Node):
    """`break` or `continue`."""


class Branch(Node):
    test: Expr
    body: list[Stmt]
    line: int


class If(Node):
    """`if` and each `elif`, flattened."""

    branches: list[Branch]
    orelse: list[Stmt]


class For(Node):
    target: Expr
    iterable: Expr
    body: list[Stmt]
    orelse: list[Stmt]
    line: int


class While(Node):
    test: Expr
    body: list[Stmt]
    orelse: list[Stmt]
    line: int


class WithItem(Node):
    value: Expr
    target: Expr | None


class With(Node):
    items: list[WithItem]
    body: list[Stmt]
    line: int


class Handler(Node):
    exception: Expr | None
    name: str | None
    body: list[Stmt]


class Try(Node):
    body: list[Stmt]
    handlers: list[Handler]
    orelse: list[Stmt]
    finalbody: list[Stmt]


class Case(Node):
    values: list[Expr] | None
    """The literals or dotted names of a pattern that is only those, joined by `|`. None for any other pattern."""
    captures: list[str]
    irrefutable: bool
    """`case _` or `case name`, with no guard."""
    guard: Expr | None
    body: list[Stmt]


class Match(Node):
    subject: Expr
    cases: list[Case]
    line: int


class Import(Node):
    """One imported name. `import a.b` has module `a.b` and no name; `from . import *` has level 1 and name `*`."""

    module: str
    level: int
    name: str | None
    alias: str | None
    line: int


class Parameter(Node):
    name: str
    kind: typing.Literal["positional", "keyword", "*", "**"]
    """`keyword` is keyword-only."""
    annotation: Expr | None
    default: Expr | None


class Decorator(Node):
    value: Expr
    line: int


class FunctionDef(Node):
    name: str
    parameters: list[Parameter]
    returns: Expr | None
    decorators: list[Decorator]
    body: list[Stmt]
    line: int
    """Of `def`, below the decorators."""
    last: int
    free: list[str]
    """Sorted names that the body, or anything nested in it, reads and this function does not bind."""
    declared_global: list[str]
    """Names in its `global` statements. These and `nonlocal` names count as free."""
    fields: list[str]
    """Sorted attributes that the body assigns on its first parameter (`self.x = ...`, annotated or unpacked too)."""
    is_generator: bool


class ClassDef(Node):
    name: str
    bases: list[Expr]
    keywords: list[Keyword]
    decorators: list[Decorator]
    body: list[Stmt]
    type_parameters: list[str]
    line: int
    last: int


Stmt = (
    Evaluate
    | Assign
    | AugAssign
    | Delete
    | Return
    | Raise
    | Jump
    | If
    | For
    | While
    | With
    | Try
    | Match
    | Import
    | FunctionDef
    | ClassDef
)


class Module(Node):
    body: list[Stmt]
    imports: list[Import]
    """Every import of the file, at any depth. A notebook's `%run` is a star import whose `module` is a path."""
    last: int
    cells: list[int] = field(default_factory=list)
    """For a notebook, the first line of each cell."""
    unread: list[tuple[str, int]] = field(default_factory=list)
    """For a notebook, the reason and line of each cell that could not be read."""
