"""The values of string and number tokens."""

import re
from contextlib import suppress

from analyzer.syntax import nodes

_ESCAPE = re.compile(r"""\\(?:[\n\\'"abfnrtv]|[0-3]?[0-7]{1,2}|x[0-9a-fA-F]{2})""")
_UNICODE_ESCAPE = re.compile(_ESCAPE.pattern + r"|\\(?:u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[A-Za-z0-9 -]+\})")


def string_value(token: str) -> str:
    quote = token[-1]
    start = token.index(quote)
    width = 3 if token.startswith(quote * 3, start) else 1
    return _unescape(token[start + width : -width], token[:start])


def formatted_text(text: str, prefix: str) -> str:
    """The value of the text between the fields of an f-string or t-string."""
    return _unescape(text.replace("{{", "{").replace("}}", "}"), prefix)


def integer(token: str, sign: int = 1) -> nodes.Literal | nodes.Opaque:
    with suppress(ValueError):  # Python refuses to convert thousands of digits.
        value = sign * int(token, 0)
        if -(2**63) <= value < 2**63:
            return nodes.Literal(value)
    return nodes.Opaque([])


def _unescape(body: str, prefix: str) -> str:
    if "\\" not in body or "r" in prefix.lower():
        return body
    if "b" in prefix.lower():
        return _ESCAPE.sub(_character, body).encode("latin-1", "replace").decode("utf-8", "replace")
    # A lone surrogate could be neither cached nor printed.
    return _UNICODE_ESCAPE.sub(_character, body).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    try:
        return escape[0].encode().decode("unicode_escape")
    except UnicodeDecodeError:  # A character name newer than the running Python.
        return "\N{REPLACEMENT CHARACTER}"
