import random

import pytest

from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import Location
from analyzer.flows.names import NameIndex, could_be, link, same_name
from analyzer.flows.resource import Resource


@pytest.mark.parametrize(
    ("one", "other", "same", "possible"),
    [
        ("db:a", "db:a", True, True),
        ("db:a", "s3:a", False, False),
        ("db:events_*", "db:events_1", True, True),
        ("s3:${ENV}-files", "s3:prod-files", True, True),
        ("s3:${A}", "s3:${A}", True, True),
        ("s3:${A}", "s3:files", False, True),
        ("db:?", "db:?", False, True),
        ("redis:*", "redis:a", False, True),
        ("redis:a:*", "redis:*:b", False, True),
        ("redis:a[1]*", "redis:a1", False, False),
        ("http:shop/a/*/", "http:shop/a/1", True, True),
        ("http:shop/a/*", "http:shop/a/1/b", False, True),
    ],
)
def test_pairs(one, other, same, possible):
    assert (same_name(one, other), could_be(one, other)) == (same, possible)
    assert (same_name(other, one), could_be(other, one)) == (same, possible)


def test_links():
    def flow(repo, resource, operation="PUT", **details):
        return Flow.at(Location(repo, "a.py", 1), operation, Resource(resource), True, Details(**details))

    assert link(flow("a", "s3:live", also=(Resource("s3:dev"),)), flow("b", "s3:dev")) == "certain"
    assert link(flow("a", "s3:${X}"), flow("a", "s3:${X}")) == "certain"
    assert link(flow("a", "s3:${X}", scope="one"), flow("a", "s3:${X}", scope="two")) == "guess"
    assert link(flow("a", "http:b/x"), flow("b", "http:b/x", "POST")) is None


def test_the_index_finds_what_comparing_every_pair_finds():
    rng = random.Random(1)
    pieces = ["a", "b", "ab", "*", "/", ":", "${X}", "?"]
    names = {rng.choice(["db:", "http:"]) + "".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(300)}
    index = NameIndex((name, name) for name in names)
    for name in names:
        assert index.matching(name) == sorted(other for other in names if same_name(name, other))
        assert index.possible(name) == sorted(other for other in names if could_be(name, other))
