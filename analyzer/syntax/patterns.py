"""Lower the patterns of a `match` statement."""

from __future__ import annotations

from analyzer.syntax import nodes
from analyzer.syntax.expressions import expression
from analyzer.syntax.parser import cst
from analyzer.syntax.walk import Walk


def pattern(walk: Walk, node: cst.CSTNode, captures: list[str]) -> list[nodes.Expr] | None:
    """The values that the pattern equals, if it is only those. Adds the names it binds to `captures`."""
    if isinstance(node, (cst.MatchValue, cst.MatchSingleton)):
        return [expression(walk, node.value)]
    for _ in getattr(node, "lpar", None) or ():
        walk.take("(")
    if isinstance(node, cst.MatchOr):
        return _alternatives(walk, node, captures)
    if isinstance(node, cst.MatchAs) and node.pattern is not None:
        pattern(walk, node.pattern, captures)
        walk.take("as")
    if isinstance(node, (cst.MatchAs, cst.MatchStar)):
        _capture(walk, node.name, captures)
    elif isinstance(node, (cst.MatchList, cst.MatchTuple)):
        _sequence(walk, node, captures)
    elif isinstance(node, cst.MatchMapping):
        _mapping(walk, node, captures)
    elif isinstance(node, cst.MatchClass):
        _instance(walk, node, captures)
    return None


def _capture(walk: Walk, name: cst.Name | None, captures: list[str]) -> None:
    if name is None:
        walk.take("_")
    elif walk.bind(name.value) not in captures:
        captures.append(name.value)


def _alternatives(walk: Walk, node: cst.MatchOr, captures: list[str]) -> list[nodes.Expr] | None:
    options: list[list[nodes.Expr] | None] = []
    for element in node.patterns:
        if options:
            walk.take("|")
        options.append(pattern(walk, element.pattern, captures))
    return None if None in options else [value for option in options for value in option or ()]


def _sequence(walk: Walk, node: cst.MatchList | cst.MatchTuple, captures: list[str]) -> None:
    if isinstance(node, cst.MatchList) and node.lbracket is not None:
        walk.take("[")
    for element in node.patterns:
        pattern(walk, element if isinstance(element, cst.MatchStar) else element.value, captures)


def _mapping(walk: Walk, node: cst.MatchMapping, captures: list[str]) -> None:
    walk.take("{")
    for element in node.elements:
        expression(walk, element.key)
        pattern(walk, element.pattern, captures)
    if node.rest is not None:
        _capture(walk, node.rest, captures)


def _instance(walk: Walk, node: cst.MatchClass, captures: list[str]) -> None:
    expression(walk, node.cls)
    walk.take("(")
    for element in node.patterns:
        pattern(walk, element.value, captures)
    for keyword in node.kwds:
        walk.take(keyword.key.value)
        pattern(walk, keyword.pattern, captures)
