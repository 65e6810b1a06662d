"""What the code does with the result of a method call."""

from collections.abc import Iterator
from functools import lru_cache

from analyzer.evaluate.domain.effects import Site
from analyzer.evaluate.library import Frame
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, walk

_TESTS = (nodes.Branch, nodes.While, nodes.IfExp, nodes.Compare, nodes.BoolOp, nodes.UnaryOp, nodes.Walrus)
_DROPPED, _CHAINED = "", "chained"


def result_use(frame: Frame, method: str) -> str:
    """`tested` in a condition, `kept` in a variable, `passed` on in any other way, or empty if it is dropped.

    The commands of a pipeline give their results through its `execute()`.
    """
    uses = _uses_around(frame)
    own = uses.get((frame.line, method.rpartition(".")[2]))
    # A lambda has to return something, so its result says nothing.
    if own is None or (frame.function and frame.function.name == "<lambda>"):
        return _DROPPED
    if own not in (_DROPPED, _CHAINED):
        return own
    later = (use for (line, name), use in uses.items() if name == "execute" and line >= frame.line)
    return "passed" if any(later) else _DROPPED


def is_chained(frame: Frame, method: str) -> bool:
    """Whether an attribute is taken straight from the result, as in `pipe.get(key).delete(key)`."""
    return _uses_around(frame).get((frame.line, method.rpartition(".")[2])) == _CHAINED


def is_passed_on(holder: nodes.FunctionDef | nodes.Module, line: int, method: str) -> bool:
    """Whether the result of the call on a line is returned, or given to another call."""
    return _uses(holder).get((line, method)) == "passed"


def _uses_around(frame: Frame) -> dict[tuple[int, str], str]:
    holder = frame.function.node if frame.function else frame.module.node
    return _uses(holder) if holder else {}


@lru_cache(maxsize=256)
def _uses(holder: nodes.FunctionDef | nodes.Module) -> dict[tuple[int, str], str]:
    return dict(each for statement in holder.body for each in _calls(statement))


def _calls(parent: nodes.Node) -> Iterator[tuple[tuple[int, str], str]]:
    for node in children(parent):
        if type(node) is nodes.Call and type(node.func) is nodes.Attribute:
            is_sql = node.func.attr == "execute" and node.args
            if not is_sql:
                yield (node.line, node.func.attr), _use(parent)
        yield from _calls(node)


def _use(parent: nodes.Node) -> str:
    if isinstance(parent, _TESTS):
        return "tested"
    return {nodes.Evaluate: _DROPPED, nodes.Attribute: _CHAINED, nodes.Assign: "kept"}.get(type(parent), "passed")


def is_dropped_by_caller(rule: str, origin: Site, site: Site) -> bool:
    """Whether a flow rests on a result that a helper only returns, and that the caller at `site` drops."""
    if origin == site or not rule.endswith(".result") or not origin.module.node or not site.module.node:
        return False
    return (nodes.Return, origin.line) in _bare_calls(origin.module.node) and (
        (nodes.Evaluate, site.line) in _bare_calls(site.module.node)
    )


def drops_result(module: nodes.Module, line: int) -> bool:
    """Whether the statement on a line is just a call."""
    return (nodes.Evaluate, line) in _bare_calls(module)


@lru_cache(maxsize=64)
def _bare_calls(module: nodes.Module) -> set[tuple[type, int]]:
    """The type and line of each statement that is just a call, or that returns one."""
    found: set[tuple[type, int]] = set()
    for node in walk([module]):
        if isinstance(node, nodes.Return | nodes.Evaluate) and type(node.value) is nodes.Call:
            found.add((type(node), node.value.line))
    return found
