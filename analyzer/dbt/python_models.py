"""What a Python model says to dbt. dbt too reads these calls from the source, and allows only literals in them."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from analyzer.templates.abstract.values import Unknown, Value


class Call(NamedTuple):
    """Of `dbt.ref`, `dbt.source` or `dbt.config`."""

    line: int
    name: str
    args: list[Value]
    kwargs: dict[str, Value]


def calls_to_dbt(source: str) -> Iterator[Call]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return  # The scan of Python files reports it.
    for node in ast.walk(tree):
        match node:
            case ast.Call(func=ast.Attribute(value=ast.Name(id="dbt"), attr="ref" | "source" | "config" as name)):
                kwargs = {each.arg: _literal(each.value) for each in node.keywords if each.arg}
                yield Call(node.lineno, name, [_literal(each) for each in node.args], kwargs)


def _literal(node: ast.expr) -> Value:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return Unknown(f"line {node.lineno}")
