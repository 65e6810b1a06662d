"""From a Python file's bytes to its lowered module."""

import ast
import gc
import re
import warnings
from contextlib import suppress
from importlib.util import decode_source

from analyzer.syntax import nodes
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.nesting import refuse_deep_brackets, too_deep
from analyzer.syntax.notebooks.cells import cells_of
from analyzer.syntax.notebooks.lowering import lower_cells
from analyzer.syntax.parser import ParseError, parse_module
from analyzer.syntax.statements import block
from analyzer.syntax.walk import Walk

_KNOWN_CAUSES = {
    "merge conflict markers": re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE),
    "Python 2 syntax": re.compile(
        r"""^[ \t]*(?:(?:print|exec) +["'\w]|raise +[\w.]+ *,)|\blambda +\(\w+,""", re.MULTILINE
    ),
}


def lower(source: bytes) -> nodes.Module:
    """Raises `Unreadable` for anything but a notebook, or Python 3 source within the nesting limit."""
    cells = cells_of(source)
    return _lower_python(source) if cells is None else lower_cells(cells, _lower_python)


def _lower_python(source: bytes) -> nodes.Module:
    text = _text(source.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    walk = Walk(text)
    collecting = gc.isenabled()
    gc.disable()  # Neither tree has a cycle, and collections would visit each of their many nodes.
    try:
        return nodes.Module(block(walk, parse_module(text)), walk.imports, text.count("\n"))
    except ParseError as error:
        raise _explain(text, error.line) from None
    except RecursionError:
        raise too_deep(walk.cursor.line()) from None
    finally:
        if collecting:
            gc.enable()


def _text(source: bytes) -> str:
    if b"\0" in source:
        raise Unreadable("binary content")
    refuse_deep_brackets(source)
    try:
        text = decode_source(source)
    except UnicodeDecodeError as error:
        raise Unreadable(f"not valid {error.encoding} text", source.count(b"\n", 0, error.start) + 1) from None
    except (SyntaxError, LookupError, UnicodeError):
        raise Unreadable("unknown or undeclared encoding") from None
    return text if text.endswith("\n") else text + "\n"


def _explain(text: str, line: int) -> Unreadable:
    for reason, sign in _KNOWN_CAUSES.items():
        if found := sign.search(text):
            return Unreadable(reason, text.count("\n", 0, found.start()) + 1)
    return Unreadable("invalid syntax", min(line, text.count("\n")) if line > 1 else _stdlib_error_line(text))


def _stdlib_error_line(text: str) -> int:
    """The line of a syntax error according to `ast`. libcst reports tokenizer errors (a bad indent) on line 1."""
    with warnings.catch_warnings(action="ignore"), suppress(RecursionError, MemoryError):
        try:
            ast.parse(text)
        except SyntaxError as error:
            return error.lineno or 1
    return 1
