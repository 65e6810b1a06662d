"""What the code does with the result of a method call, as a rule's `result_use` tells it."""

from collections.abc import Iterator
from functools import lru_cache

from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import children
from analyzer.syntax import nodes

_TESTS = (nodes.Branch, nodes.While, nodes.IfExp, nodes.Compare, nodes.BoolOp, nodes.UnaryOp, nodes.Walrus)


def result_use(frame: Frame, method: str) -> str:
    """`tested` in a condition, `kept` in a variable, `passed` on in any other way, or empty if it is dropped.

    The commands of a pipeline give their results through its `execute()`.
    """
    holder = frame.function.node if frame.function else frame.module.node
    # A lambda has to return something, so its result says nothing.
    uses = _uses(holder) if holder and not (frame.function and frame.function.name == "<lambda>") else {}
    if (frame.line, method) not in uses:
        return ""
    queued = next((use for (line, name), use in uses.items() if name == "execute" and use and line >= frame.line), "")
    return uses[frame.line, method] or (queued and "passed")


@lru_cache(maxsize=256)
def _uses(holder: nodes.FunctionDef | nodes.Module) -> dict[tuple[int, str], str]:
    return dict(each for statement in holder.body for each in _calls(statement))


def _calls(parent: nodes.Node) -> Iterator[tuple[tuple[int, str], str]]:
    for node in children(parent):
        if type(node) is nodes.Call and type(node.func) is nodes.Attribute:
            is_statement = node.func.attr == "execute" and (node.args or node.keywords)
            if not is_statement:
                yield (node.line, node.func.attr), _use(parent)
        yield from _calls(node)


def _use(parent: nodes.Node) -> str:
    if isinstance(parent, nodes.Evaluate | nodes.Attribute):
        return ""
    return "tested" if isinstance(parent, _TESTS) else "kept" if type(parent) is nodes.Assign else "passed"
