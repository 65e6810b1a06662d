"""The `{...}` templates of a rule: text around small expressions. They are parsed, never run as Python."""

import ast
import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

FUNCTIONS = {
    **dict.fromkeys(
        ("known", "values", "joined", "dotted", "origin", "snake", "imported", "file_named", "django_setting"), (1,)
    ),
    **dict.fromkeys(
        ("url_path", "collection_id", "queried_indices", "mongoengine_collection", "beanie_collection"), (1,)
    ),
    **dict.fromkeys(("linked_collections", "without_database", "decorating"), (1,)),
    **dict.fromkeys(("item", "column", "nested", "first", "after", "rendered", "with_verbatim"), (2,)),
    **dict.fromkeys(("instance", "regex"), (1, 2)),
    "called": (1, 3),
    **dict.fromkeys(("split", "temporary_names", "without_frames", "bigquery_table", "json_keys"), (1,)),
    "in_schema": (2,),
    **dict.fromkeys(("pair", "merged", "in_bucket"), (2,)),
    **dict.fromkeys(("option", "qualified"), (2, 3)),
    **dict.fromkeys(("script_reads", "script_writes"), (3,)),
}
"""What an expression may call, with the numbers of arguments that each takes."""

_HOLE = re.compile(r"\{([^{}]*)\}")


class RuleError(Exception):
    """What is wrong with a rule. The loader adds the file and the rule's name."""


class Variable(Struct, frozen=True):
    name: str


class Constant(Struct, frozen=True):
    text: str


class Accessor(Struct, frozen=True):
    """An entry of a dictionary, an attribute of an object, or an item of a list."""

    source: "Expression"
    key: str | int


class Operation(Struct, frozen=True):
    """`or`, `+`, or one of `FUNCTIONS`."""

    name: str
    operands: tuple["Expression", ...]


Expression = Variable | Constant | Accessor | Operation


@cache
def parse_template(text: str) -> Expression:
    pieces = _HOLE.split(text)
    if any(brace in piece for piece in pieces[::2] for brace in "{}"):
        raise RuleError(f"unbalanced braces in `{text}`")
    parts = [
        parse_expression(piece) if at % 2 else Constant(piece) for at, piece in enumerate(pieces) if at % 2 or piece
    ]
    return parts[0] if len(parts) == 1 else Operation("+", tuple(parts))


@cache
def parse_expression(text: str) -> Expression:
    if text.isidentifier():
        return Variable(text)
    try:
        return _convert(ast.parse(f"({text})", mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise RuleError(f"cannot read `{{{text}}}`: expected a name, `a.b`, `a[0]` or `a or b`") from None


def _convert(node: ast.expr) -> Expression:
    match node:
        case ast.Name(name):
            return Variable(name)
        case ast.Constant(str(text)):
            return Constant(text)
        case ast.Attribute(source, key) | ast.Subscript(source, ast.Constant(str(key) | int(key))):
            return Accessor(_convert(source), key)
        case ast.BoolOp(ast.Or(), operands):
            return Operation("or", tuple(map(_convert, operands)))
        case ast.BinOp(left, ast.Add(), right):
            return Operation("+", (_convert(left), _convert(right)))
        case ast.Call(ast.Name(name), operands, []):
            if name not in FUNCTIONS:
                raise RuleError(f"unknown function `{name}`; the functions are {', '.join(FUNCTIONS)}")
            if len(operands) not in FUNCTIONS[name]:
                raise RuleError(f"`{name}` takes {FUNCTIONS[name][0]} argument(s)")
            return Operation(name, tuple(map(_convert, operands)))
    raise ValueError


def variables(expression: Expression) -> Iterator[str]:
    if isinstance(expression, Variable):
        yield expression.name
    elif isinstance(expression, Accessor):
        yield from variables(expression.source)
    elif isinstance(expression, Operation):
        for operand in expression.operands:
            yield from variables(operand)
