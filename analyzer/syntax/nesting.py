"""How deep code may nest, so that no later stage runs out of stack."""

import re

from analyzer import limits
from analyzer.syntax.errors import Unreadable

_AS_PARENTHESES = bytes.maketrans(b"[{]}", b"(())")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"()[]{}"))
_BRACKET_OR_PROSE = re.compile(
    rb"""[()\[\]{}]|#.*|('{3}|"{3})(?s:\\.|.)*?\1|(['"])(?:\\(?s:.)|.)*?\2""",
)
_DEPTH_CHANGE = {b"(": 1, b"[": 1, b"{": 1, b")": -1, b"]": -1, b"}": -1}


def too_deep(line: int) -> Unreadable:
    return Unreadable(f"nested more than {limits.PYTHON_NESTING} levels deep", line)


def refuse_deep_brackets(source: bytes) -> None:
    """Raises `Unreadable` for brackets nested so deeply that they would overflow the parser's native stack."""
    brackets = source.translate(_AS_PARENTHESES, _NOT_BRACKETS).replace(b"()", b"")
    if b"(" * limits.PYTHON_NESTING not in brackets:
        return
    depth = 0
    for token in _BRACKET_OR_PROSE.finditer(source):
        depth += _DEPTH_CHANGE.get(token[0], 0)
        if depth > limits.PYTHON_NESTING:
            raise too_deep(source.count(b"\n", 0, token.start()) + 1)
