"""The fast path through libcst gives the tree that its public parser gives."""

import dataclasses
from pathlib import Path

import libcst
import pytest

from analyzer.syntax import parser

ROOT = Path(__file__).parents[2]
RARE_SYNTAX = """
import a.b as c, d
from .. import (e as f, g,)
from h import *
type Pair[T: int, *U, **V] = tuple[T, T]
@first
@second(1)
async def run[T](a, /, b: int = 1, *rest, c, d=2, **more) -> None:
    global x
    async with a as (b, c), d:
        async for e in f: await e
        else: yield from g
def only(*, a):
    nonlocal y
    del a[1:2:3, ::], b.c
    assert a is not b < c not in d, -1.5e3 + 2j ** ~0x1F @ e
    raise a from b
class Box[T](Base, metaclass=Meta): size: int; count: int = 0
try: x += 1
except* (A, B) as error: pass
try: (y := lambda a, *b, c=1: (yield))
except A: ...
except: raise
else: a, *b = c = [*d], {*e}, {**f, 1: 2}
finally: f"{a!r:>{width}} {b=}" r'\\d' "c"
while a if b else not c or d and e:
    if a: break
    elif b: continue
[a async for a in b if c for d in e], {a for a in b}, {a: b for a in c}, (a for a in b), b"x"
match a:
    case 1 | "a" | None | b.c if d: pass
    case [a, *rest] | (a, *_): pass
    case {"k": v, **rest} as whole: pass
    case Point(1, y=_): pass
"""


def assert_same(record, node):
    if isinstance(node, libcst.CSTNode) and type(node).__name__ in parser._LAYOUT:
        assert record in ("", None)
    elif isinstance(node, libcst.CSTNode):
        assert type(record).__name__ == type(node).__name__
        fields = {field.name: field for field in dataclasses.fields(node)}
        assert vars(record).keys() <= fields.keys()
        for name in fields:
            assert_same(getattr(record, name, None), getattr(node, name))
    elif isinstance(node, list | tuple):
        for each, other in zip(record or (), node, strict=True):
            assert_same(each, other)
    else:
        assert record == (None if node is libcst.MaybeSentinel.DEFAULT else node)


@pytest.mark.parametrize(
    "path", [None, *sorted(ROOT.glob("analyzer/syntax/*.py"))], ids=lambda path: path and path.name
)
def test_a_module_has_the_same_nodes_and_fields(path):
    text = path.read_text() if path else RARE_SYNTAX
    assert_same(parser.parse_module(text), libcst.parse_module(text))


def test_an_expression_has_the_same_nodes_and_fields():
    text = "dict[str, a.B | None]"
    assert_same(parser.parse_expression(text), libcst.parse_expression(text))


def test_a_syntax_error_is_on_the_same_line():
    text = "a = 1\nb = = 2\n"
    with pytest.raises(parser.ParseError) as fast:
        parser.parse_module(text)
    with pytest.raises(libcst.ParserSyntaxError) as public:
        libcst.parse_module(text)
    assert fast.value.line == public.value.raw_line
