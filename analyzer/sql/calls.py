"""Finds the stored routines that a statement may call. Only the schema can tell which of the names are routines."""

import re

from sqlglot.parser import Parser
from sqlglot.tokens import Tokenizer

from analyzer.sql.names import object_name

_PART = r'(?:[a-z_][\w$]*+|"[^"\n]++"|`[^`\n]++`|\[\w++\])'
_NAME = rf"{_PART}(?:\.{_PART}){{0,2}}"
_CALL = re.compile(
    rf"\b(?:call|exec|execute)\s++(?:@\w+\s*=\s*)?(?P<procedure>{_NAME})"
    rf"|\b(?:into|table|references|view|with|as|copy|exists)\s++{_NAME}\s*+\("
    rf"|(?<![\w.$:@])(?P<function>{_NAME})\s*+\(",
    re.IGNORECASE,
)
_BUILT_IN = frozenset(
    name.lower() for name in (*Parser.FUNCTIONS, *Parser.FUNCTION_PARSERS, *Tokenizer.KEYWORDS, "by", "now", "conflict")
)


def routines_called(code: str) -> tuple[str, ...]:
    """`code` is one statement without its strings and comments."""
    names = (
        re.sub(r'["`\[\]]', "", name).lower()
        for found in _CALL.finditer(code)
        if (name := found["procedure"] or found["function"]) and (found["procedure"] or name.lower() not in _BUILT_IN)
    )
    return tuple(dict.fromkeys(object_name(tuple(name.split("."))) for name in names))
