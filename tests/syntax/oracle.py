"""The same facts from stdlib `ast` and from a lowered module, to compare."""

import ast
from collections import Counter

from analyzer.syntax import nodes

SAME_NAME = ("Call", "Subscript", "Assign", "AugAssign", "Delete", "Raise", "For", "While", "With", "Match")
TWINS = {name: name for name in SAME_NAME} | {
    "AnnAssign": "Assign",
    "TypeAlias": "Assign",
    "AsyncFor": "For",
    "AsyncWith": "With",
    "If": "Branch",
    "Return": "Return",
    "Assert": "Evaluate",
    **dict.fromkeys(("ListComp", "SetComp", "DictComp", "GeneratorExp"), "Comprehension"),
}


def is_values(pattern):
    if isinstance(pattern, ast.MatchOr):
        return all(map(is_values, pattern.patterns))
    return isinstance(pattern, ast.MatchValue | ast.MatchSingleton)


def kept(tree):
    """Every node but those that lowering drops."""
    for node in ast.walk(tree):
        for dropped in ("format_spec", "cause", "type_params"):
            setattr(node, dropped, None)
    for node in ast.walk(tree):
        if isinstance(node, ast.match_case) and not is_values(node.pattern):
            node.pattern = None
    return ast.walk(tree)


def expected(source):
    facts = Counter()
    for node in kept(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            facts["definition", node.name, node.lineno, node.end_lineno] += 1
            facts.update(("Decorator", each.lineno) for each in node.decorator_list)
        elif isinstance(node, ast.Attribute):
            facts["Attribute", node.attr, node.lineno] += 1
        elif isinstance(node, ast.Import | ast.ImportFrom):
            facts["Import", node.lineno] += len(node.names)
        elif isinstance(node, ast.Expr) and not isinstance(node.value, ast.Constant):
            facts["Evaluate", node.lineno] += 1
        elif twin := TWINS.get(type(node).__name__):
            facts[twin, node.lineno] += 1
    return facts


def descendants(root):
    pending = [root]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, nodes.Node):
            yield node
            pending += [getattr(node, name) for name in node.__struct_fields__]


def found(module):
    facts = Counter()
    for node in descendants(module.body):
        if isinstance(node, nodes.Lambda):
            facts["Return", node.function.body[0].line] -= 1  # `ast` has no such node.
        elif isinstance(node, nodes.FunctionDef | nodes.ClassDef):
            if node.name != "<lambda>":
                facts["definition", node.name, node.line, node.last] += 1
        elif isinstance(node, nodes.Attribute):
            facts["Attribute", node.attr, node.line] += 1
        elif hasattr(node, "line") and not isinstance(node, nodes.BinOp):
            facts[type(node).__name__, node.line] += 1
    return +facts
