"""libcst's native parser, building plain records in place of libcst's node classes.

The parser makes each node by calling the attribute of that name on whatever module is loaded as `libcst`. The real
classes take a quarter of a second to import, and they freeze and validate every node. Records with the same names and
fields cost far less, so a module of those stands in while the parser runs. Type checkers still see the real classes.

Other threads would see the stand-in, so this module is imported only in our own processes, never by `analyzer.api`.
A test holds the records equal to the tree of libcst's public parser.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from threading import Lock
from types import FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, cast

__all__ = ["ParseError", "cst", "parse_expression", "parse_module"]

_LAYOUT = (
    *("SimpleWhitespace", "ParenthesizedWhitespace", "TrailingWhitespace", "Newline", "EmptyLine", "Comment"),
    *("Dot", "Colon", "AssignEqual", "RightParen", "RightSquareBracket"),
)


class ParseError(Exception):
    """Takes the arguments of `libcst.ParserSyntaxError`, and keeps none of the source."""

    def __init__(self, message: str, *, raw_line: int, **_: object) -> None:
        super().__init__()
        self.line = raw_line


class _Record(SimpleNamespace):
    """A node. The parser omits fields that have no value, so those that the lowering reads default to None here."""

    annotation = asname = asynchronous = bound = cause = comma = default = exc = finalbody = format_spec = None
    guard = inner_for_in = keyword = lbracket = lower = lpar = module = msg = name = orelse = pattern = rest = None
    returns = star = star_arg = star_kwarg = step = type = type_parameters = upper = value = None


def _unloaded(name: str, path: Sequence[str] | None = None) -> ModuleType:
    spec = PathFinder.find_spec(name, path)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {name!r}", name=name)
    return module_from_spec(spec)


def _record_class(name: str) -> type:
    if name.startswith("_"):
        raise AttributeError(name)
    record: type = vars(_RECORDS).setdefault(name, type(name, (_Record,), {}))
    return record


_RECORDS = _unloaded("libcst")
vars(_RECORDS).update(__getattr__=_record_class, ParserSyntaxError=ParseError)
# Layout is never read. Formatting an empty string is the cheapest call that ignores any keyword arguments.
vars(_RECORDS).update(dict.fromkeys(_LAYOUT, "".format))
_PARSING = Lock()

if TYPE_CHECKING:
    from importlib.abc import Loader

    import libcst as cst
else:
    cst = _RECORDS

_NATIVE = _unloaded("libcst.native", _RECORDS.__path__)
cast("Loader", _NATIVE.__loader__).exec_module(_NATIVE)


@contextmanager
def _standing_in() -> Iterator[None]:
    with _PARSING:
        real = sys.modules.get("libcst")
        sys.modules["libcst"] = _RECORDS
        try:
            yield
        finally:
            del sys.modules["libcst"]
            if real is not None:
                sys.modules["libcst"] = real


def _run(parse: Callable[[str], object], text: str) -> object:
    return parse(text)


# For each node, the parser calls the `__import__` of the function that runs it, and then reads `sys.modules`.
_run_without_importing = FunctionType(_run.__code__, {"__builtins__": {"__import__": "".format}})


def parse_module(text: str) -> cst.Module:
    with _standing_in():
        return cast("cst.Module", _run_without_importing(_NATIVE.parse_module, text))


def parse_expression(text: str) -> cst.BaseExpression:
    with _standing_in():
        return cast("cst.BaseExpression", _run_without_importing(_NATIVE.parse_expression, text))
