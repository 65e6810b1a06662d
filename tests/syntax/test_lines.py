"""Lines equal those of stdlib `ast`, however the code is laid out."""

from pathlib import Path

import pytest

import analyzer.syntax
from analyzer.syntax.lower import lower
from tests.syntax.oracle import expected, found

AWKWARD = '''\
"""A docstring # with a hash
and load( in it."""
import os.path as p, sys; from . import (  # import a
    a as b,
    c,
)
\f
@first  # def run
@second(
    x.y)
async def run(i, /, n: "Job" = make(
), *rest, f=lambda *, k:
        k.v, **more) -> (
        dict[str, int]
):
\t# i.load() ( [ "
\ttotal = i \\
\t\t.load() + \\
\t\tn.load()
\t(
\t\ti  # save
\t).save(
\t\t# save
\t\tsave.me, *rest.x,
\t\t**more.y
\t)[
\t\t1:
\t].z
\ttext = f"""#{i.a!r:#>{n.b}} {{
{ {1: n.c}[1] } # {i.d=}
""" 'x\\
y' f'{i.e}'.strip()
\tasync with (
\t\topen(i) as (f, g),
\t\tlock.held
\t): await f.read(); g.close()
\tif (i if
\t\tf.a else
\t\tnot
\t\tf.b) is \\
\t\tnot f.c: pass
\telif -f.d: del f.e, \\
\t\tf.g
\telse:
\t\traise Late() from \\
\t\t\tcause.of
\treturn any(
\t\tx.ok async
\t\tfor x in
\t\ti.rows if
\t\tx.live
\t)
\t# trailing )
def empty(
): first.call()
def only(a, /
):
    second.call()
class Shape(
    base.Class, metaclass=meta.Class
):
    match (
        self.kind
    ):
        case (Kind.A |
              Kind.B) if ready(): a.b
        case [
            Kind.C, *_
        ]: pass
        case {Kind.D: _, **_rest}: pass
        case Point(
            Kind.E, y=Kind.F
        ) as point: point.draw()
        case _:
            try: x **= y.z
            except* (A.b,
                     C.d) as e: e.log()
            finally: x = {
                **a.b, c.d:
                [*e.f, ()],
            }
while x: break
else: done()
'''


@pytest.mark.parametrize(
    "source",
    [
        AWKWARD.encode(),
        AWKWARD.rstrip().encode(),
        AWKWARD.replace("\n", "\r\n").encode(),
        AWKWARD.replace("\n", "\r").encode(),
        AWKWARD.encode("utf-8-sig"),
        ("# coding: latin-1\n'é'.title()\n" + AWKWARD).encode("latin-1"),
    ],
    ids=["plain", "no last newline", "CRLF", "CR", "BOM", "coding line"],
)
def test_awkward_layout(source):
    assert found(lower(source)) == expected(source)


def test_our_own_source():
    for path in Path(analyzer.syntax.__file__).parent.glob("*.py"):
        source = path.read_bytes()
        assert found(lower(source)) == expected(source), path
