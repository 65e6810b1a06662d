"""Small questions about the nodes of a lowered module."""

from collections.abc import Iterable, Iterator

from msgspec.structs import astuple

from analyzer.syntax import nodes

_NODE_TYPES = frozenset(
    each for each in vars(nodes).values() if isinstance(each, type) and issubclass(each, nodes.Node)
)


def children(node: nodes.Node) -> list[nodes.Node]:
    found: list[nodes.Node] = []
    for part in astuple(node):
        if type(part) is list:
            found += [child for child in part if type(child) in _NODE_TYPES] if part else ()
        elif type(part) in _NODE_TYPES:
            found.append(part)
    return found


def walk(roots: Iterable[nodes.Node]) -> Iterator[nodes.Node]:
    """The roots and all the nodes below them, breadth first."""
    waiting = list(roots)
    for node in waiting:
        yield node
        waiting += children(node)


def last_word(node: nodes.Node | None) -> str:
    """`b` for both `b` and `a.b`. Empty for any other node."""
    return node.id if type(node) is nodes.Name else node.attr if type(node) is nodes.Attribute else ""


def literal_text(node: nodes.Node | None) -> str:
    """The value of a string literal. Empty for any other node."""
    return node.value if type(node) is nodes.Literal and type(node.value) is str else ""


def attributes_of(variable: str, node: nodes.Node) -> Iterator[str]:
    """Each `x` of `variable.x` in a node, in source order."""
    if type(node) is nodes.Attribute and type(node.value) is nodes.Name and node.value.id == variable:
        yield node.attr
    for child in children(node):
        yield from attributes_of(variable, child)


def imported_packages(module: nodes.Module) -> set[str]:
    """The top-level packages of a module's absolute imports."""
    return {each.module.partition(".")[0] for each in module.imports if not each.level}


def words_in(expression: nodes.Expr | None) -> Iterator[str]:
    """The names in an annotation or a decorator, outermost first; of `a.b`, `b` comes before `a`."""
    match expression:
        case nodes.Name():
            yield expression.id
        case nodes.Attribute():
            yield expression.attr
            yield from words_in(expression.value)
        case nodes.Call():
            yield from words_in(expression.func)
        case nodes.Subscript():
            yield from words_in(expression.value)
            yield from words_in(expression.index)
        case nodes.Sequence(items=parts) | nodes.BinOp(operands=parts):
            for part in parts:
                yield from words_in(part)


def decorator_words(node: nodes.ClassDef | nodes.FunctionDef) -> set[str]:
    return {word for decorator in node.decorators for word in words_in(decorator.value)}
