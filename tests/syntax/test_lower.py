import pickle
import subprocess
import sys

import pytest

from analyzer import limits
from analyzer.syntax import nodes
from analyzer.syntax.codec import decode, encode
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.lower import lower

pytestmark = pytest.mark.filterwarnings("error")


def body(source):
    return decode(encode(lower(source.encode()))).body


def show(node):
    """Names bare, literals as Python writes them, and no line numbers."""
    if isinstance(node, list):
        return f"[{', '.join(map(show, node))}]"
    if isinstance(node, nodes.Name):
        return node.id
    if isinstance(node, nodes.Literal):
        return repr(node.value)
    if isinstance(node, nodes.Node):
        shown = [name for name in node.__struct_fields__ if name not in ("line", "last", "awaited")]
        mark = "await " if getattr(node, "awaited", False) else ""
        return f"{mark}{type(node).__name__}({', '.join(show(getattr(node, name)) for name in shown)})"
    return str(node)


@pytest.mark.parametrize(
    ("source", "lowered"),
    [
        (r"""'a' "b\n" r'\n'""", r"'ab\n\\n'"),
        (r"b'caf\xc3\xa9 \u0041'", r"'café \\u0041'"),
        (r"'\d é \é \101 \N{BULLET} \\n'", r"'\\d é \\é A • \\n'"),
        (r"'\ud800'", "'\ufffd'"),
        ("''", "''"),
        ("0x10, -5, 1.5, 99999999999999999999, None", "Sequence([16, -5, Opaque([]), Opaque([]), None])"),
        ("'a' f'{{{b!r:>{c}}}}' 'd'", "FString(['a{', b, '}d'])"),
        (r"f'\N{BULLET}{a}'", "FString(['•', a])"),
        ('f"{a["k"]}"', "FString([Subscript(a, 'k')])"),
        ("t'from {a}'", "FString(['from ', a])"),
        ("a + b + c - d", "BinOp(-, [BinOp(+, [a, b, c]), d])"),
        ("a and b or c or d", "BoolOp(or, [BoolOp(and, [a, b]), c, d])"),
        ("a not in b", "Compare(not in, a, b)"),
        ("a < b < c", "Opaque([a, b, c])"),
        ("await f(a, *b, k=c, **d)", "await Call(f, [a, Starred(b)], [Keyword(k, c), Keyword(None, d)])"),
        ("a[1:, b]", "Subscript(a, Sequence([Slice(1, None, None), b]))"),
        ("a[b,]", "Subscript(a, Sequence([b]))"),
        ("{a: b, **c}", "Dict([a, None], [b, c])"),
        ("{k: v for k in a if v}", "Comprehension(k, v, [Clause(k, a, [v])])"),
        ("{**a for a in b}", "Comprehension(None, Starred(a), [Clause(a, b, [])])"),
        ("(a := b) if c else d", "IfExp(c, Walrus(a, b), d)"),
        ("1if a else 2", "IfExp(a, 1, 2)"),
    ],
)
def test_expression(source, lowered):
    assert show(body(f"x = {source}")[0].value) == lowered


@pytest.mark.parametrize(
    ("source", "lowered"),
    [
        ("'doc'; pass; ...", ""),
        ("# only a comment", ""),
        ("", ""),
        ("import a.b as c", "Import(a.b, 0, None, c)"),
        ("from ...a import b as c", "Import(a, 3, b, c)"),
        ("from . import *", "Import(, 1, *, None)"),
        ("lazy import a", "Import(a, 0, None, None)"),
        ("lazy from a import b", "Import(a, 0, b, None)"),
        ("raise X from y", "Raise(X)"),
        ("a //= b", "AugAssign(a, //, b)"),
        ("del a, b", "Delete([a, b])"),
        ("assert a, b", "Evaluate(Opaque([a, b]))"),
        ("a: 'list[\"B\"] | None'", "Assign([a], None, BinOp(|, [Subscript(list, B), None]))"),
        ("a: Literal['b']", "Assign([a], None, Subscript(Literal, 'b'))"),
        ("a: Annotated['B', f('c')]", "Assign([a], None, Subscript(Annotated, Sequence([B, Call(f, ['c'], [])])))"),
        ("a: 'some prose'", "Assign([a], None, 'some prose')"),
        ("a: ''", "Assign([a], None, '')"),
        ("type A[T = int] = B", "Assign([A], B, None)"),
        ("class A[T: int, *U, **P](B, k=c): pass", "ClassDef(A, [B], [Keyword(k, c)], [], [], [T, U, P])"),
        ("try: pass\nexcept A, B: pass", "Try([], [Handler(Sequence([A, B]), None, [])], [], [])"),
        ("try: pass\nexcept* A as e: pass", "Try([], [Handler(A, e, [])], [], [])"),
        ("match a:\n case 1 | B.C: pass", "Match(a, [Case([1, Attribute(B, C)], [], False, None, [])])"),
        ("match a:\n case [b, *c] if d: pass", "Match(a, [Case(None, [b, c], False, d, [])])"),
        ("match a:\n case b: pass", "Match(a, [Case(None, [b], True, None, [])])"),
    ],
)
def test_statement(source, lowered):
    assert show(body(source)) == f"[{lowered}]"


@pytest.mark.parametrize(
    ("source", "free"),
    [
        ("for a, *b in c: a, b, p", "c"),
        ("with c as a: (b := a), b", "c"),
        ("try: pass\n except E as e: e", "E"),
        ("match c:\n  case {1: a, **b}: a, b", "c"),
        ("import a.b; from c import d; a, d, c", "c"),
        ("[a for a in c]", "c"),
        ("[a for a in c]; a", "a c"),
        ("[a for a in a]", "a"),
        ("[(b := a) for a in c]; b", "c"),
        ("def g(a=b): return a, c, p, g", "b c"),
        ("class K:\n  a = 1\n  def m(self): return a, K", "a"),
        ("lambda a: a + b", "b"),
        ("global a; a = 1", "a"),
        ("nonlocal a; a += 1", "a"),
    ],
)
def test_free_names(source, free):
    assert body(f"def f(p):\n {source}")[0].free == free.split()


def test_fields_are_those_of_the_first_parameter():
    [method] = body(
        "def f(self, other):\n self.a, (self.b, *self.c) = other.d = self.e\n self.f: int = 1\n"
        " def closure(): self.g = yield\n def unrelated(self): self.h = 1"
    )
    assert method.fields == ["a", "b", "c", "f", "g"]
    assert [method.is_generator, method.body[2].is_generator] == [False, True]


def test_imports_are_listed_at_any_depth():
    assert [each.module for each in lower(b"import a\ndef f():\n if x:\n  import b").imports] == ["a", "b"]


def test_long_chains_are_flat():
    assert len(body("x = " + " + ".join(["a"] * 600))[0].value.operands) == 600
    assert len(body("x = a" + " + a - a" * 300)[0].value.children) == 601
    assert body("x = (" + "'a'\n" * 600 + ")")[0].value.value == "a" * 600
    assert len(body("if a: pass\n" + "elif a: pass\n" * 300)[0].branches) == 301
    assert len(body("x = [" + "1, " * 5000 + "]")[0].value.items) == 5000


def test_brackets_in_strings_and_comments_are_no_nesting():
    assert body(f"x = '{'(' * 500}' # {'[' * 500}")[0].value.value == "(" * 500


@pytest.mark.parametrize(
    ("source", "reason", "line"),
    [
        (b"a\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> topic\n", "merge conflict markers", 2),
        (b"a\nprint 'secret'\n", "Python 2 syntax", 2),
        (b"a\nb = lambda (k, v): k\n", "Python 2 syntax", 2),
        (b"\x7fELF\0\0", "binary content", 1),
        (b"a\nb\nc = '\xe9'\n", "not valid utf-8 text", 3),
        (b"# coding: secret\n", "unknown or undeclared encoding", 1),
        (b"# coding: hex\n", "unknown or undeclared encoding", 1),
        (b"a\nb = = secret + 1\nc\n", "invalid syntax", 2),
        (b"'\\d'\nb = 'secret\n", "invalid syntax", 2),
        (b"a\nb = " + b"[\n" * 20_000 + b"]" * 20_000, f"nested more than {limits.PYTHON_NESTING} levels deep", 202),
        (b"a" + b".b()" * 300, f"nested more than {limits.PYTHON_NESTING} levels deep", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable(source, reason, line):
    with pytest.raises(Unreadable) as raised:
        lower(source)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.reason, error.line) == (reason, line)


def test_libcst_itself_still_works_in_the_same_process():
    script = (
        "from analyzer.syntax.lower import lower; lower(b'a'); import libcst; lower(b'a');"
        "print(libcst.parse_module('b  = 1').code)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "b  = 1"
