"""Values stay small, however often they are combined."""

from analyzer.evaluate.domain.values import Const, depending, handle, possibilities, union


def test_a_query_that_many_branches_refine_holds_each_variant_once():
    first, other = (handle("query", {"model": Const(name)}, typed=True) for name in ("Order", "User"))
    value = union([first, other])
    for _ in range(12):
        value = depending(union([depending(value, 1, "a"), depending(value, 2, "b")]), 1, "query")
    assert possibilities(value) == [first, other]
    assert value.deps == 3
