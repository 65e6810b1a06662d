"""Lower expressions. Every function visits its node's parts in source order, as the cursor requires."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from typing import Any, Literal

from analyzer import limits
from analyzer.syntax import literals, nodes
from analyzer.syntax.parser import ParseError, cst, parse_expression
from analyzer.syntax.scopes import NameUsage
from analyzer.syntax.walk import Walk

OPERATORS = {
    "Add": "+",
    "Subtract": "-",
    "Multiply": "*",
    "Divide": "/",
    "FloorDivide": "//",
    "Modulo": "%",
    "Power": "**",
    "MatrixMultiply": "@",
    "LeftShift": "<<",
    "RightShift": ">>",
    "BitOr": "|",
    "BitAnd": "&",
    "BitXor": "^",
    "And": "and",
    "Or": "or",
    "Not": "not",
    "BitInvert": "~",
    "Minus": "-",
    "Plus": "+",
    "Equal": "==",
    "NotEqual": "!=",
    "LessThan": "<",
    "LessThanEqual": "<=",
    "GreaterThan": ">",
    "GreaterThanEqual": ">=",
    "In": "in",
    "NotIn": "not in",
    "Is": "is",
    "IsNot": "is not",
}
"""By the name of libcst's class."""

_CONSTANTS = {"True": True, "False": False, "None": None}


def expression(walk: Walk, node: cst.BaseExpression) -> nodes.Expr:
    for _ in node.lpar:
        walk.take("(")
    if type(node) is cst.Name:
        name = node.value
        walk.take(name)
        if name in _CONSTANTS:
            return nodes.Literal(_CONSTANTS[name])
        walk.scope.reads.add(name)
        return nodes.Name(name)
    depth = walk.depth
    walk.descend()
    lowered = _LOWER[type(node)](walk, node)
    walk.depth = depth
    return lowered


def optional(walk: Walk, node: cst.BaseExpression | None) -> nodes.Expr | None:
    return None if node is None else expression(walk, node)


def after(walk: Walk, token: str, node: cst.BaseExpression) -> nodes.Expr:
    walk.take(token)
    return expression(walk, node)


def target(walk: Walk, node: cst.BaseExpression) -> nodes.Expr:
    """An expression that is assigned to."""
    if type(node) is cst.Name and not node.lpar:
        return nodes.Name(walk.bind(node.value))
    lowered = expression(walk, node)
    _bind(walk.scope, lowered)
    return lowered


def _bind(scope: NameUsage, assigned: nodes.Expr) -> None:
    match assigned:
        case nodes.Name(name):
            scope.bound.add(name)
        case nodes.Attribute(nodes.Name(name), attribute):
            scope.stores.add((name, attribute))
        case nodes.Starred(value):
            _bind(scope, value)
        case nodes.Sequence(items):
            for item in items:
                _bind(scope, item)


def annotation(walk: Walk, node: cst.BaseExpression) -> nodes.Expr:
    return _unquote(walk, expression(walk, node))


def _unquote(walk: Walk, hint: nodes.Expr) -> nodes.Expr:
    """Strings passed to a call, as in `Annotated[int, ForeignKey("users.id")]`, are values and stay strings."""
    match hint:
        case nodes.Name() | nodes.Subscript(nodes.Name("Literal") | nodes.Attribute(attr="Literal")):
            pass
        case nodes.Literal(str(text)) if len(text) <= limits.QUOTED_ANNOTATION_LENGTH:
            return _quoted(walk, text) or hint
        case nodes.Subscript():
            hint.index = _unquote(walk, hint.index)
        case nodes.Sequence(parts) | nodes.BinOp("|", parts):
            parts[:] = [_unquote(walk, part) for part in parts]
    return hint


def _quoted(walk: Walk, text: str) -> nodes.Expr | None:
    text = " ".join(text.split())
    try:
        node = parse_expression(text)
    except ParseError:
        return None
    inner = Walk(text, walk.cursor.line())
    inner.scope, inner.depth = walk.scope, walk.depth
    return annotation(inner, node)


def _trailers(walk: Walk, node: cst.Attribute | cst.Call | cst.Subscript) -> nodes.Expr:
    """A chain such as `a.b(c)[d]`, whose links all start where `a` does."""
    line = walk.cursor.next_line()
    links = [node]
    head = node.func if type(node) is cst.Call else node.value  # type: ignore[union-attr]
    while isinstance(head, _LINKS) and not head.lpar:
        links.append(head)
        head = head.func if isinstance(head, cst.Call) else head.value
    if len(links) > 2:
        walk.descend(len(links) // 2)
    value = expression(walk, head)
    for link in reversed(links):
        if isinstance(link, cst.Attribute):
            value = nodes.Attribute(value, walk.word(link.attr.value), line)
        elif isinstance(link, cst.Call):
            walk.take("(")
            value = nodes.Call(value, *arguments(walk, link.args), line)
        else:
            value = nodes.Subscript(value, _indices(walk, link.slice), line)
    return value


def arguments(walk: Walk, given: Iterable[cst.Arg]) -> tuple[list[nodes.Expr], list[nodes.Keyword]]:
    positional: list[nodes.Expr] = []
    keywords = []
    for argument in given:
        if argument.keyword is not None:
            keywords.append(nodes.Keyword(walk.word(argument.keyword.value), expression(walk, argument.value)))
        elif not argument.star:
            positional.append(expression(walk, argument.value))
        elif argument.star == "*":
            positional.append(nodes.Starred(after(walk, "*", argument.value)))
        else:
            keywords.append(nodes.Keyword(None, after(walk, "**", argument.value)))
    return positional, keywords


def _indices(walk: Walk, elements: Sequence[cst.SubscriptElement]) -> nodes.Expr:
    walk.take("[")
    items: list[nodes.Expr] = []
    for element in elements:
        index = element.slice
        if isinstance(index, cst.Slice):
            items.append(nodes.Slice(*[optional(walk, part) for part in (index.lower, index.upper, index.step)]))
        elif isinstance(index, cst.Index):
            items.append(nodes.Starred(after(walk, "*", index.value)) if index.star else expression(walk, index.value))
    is_tuple = isinstance(elements[0].comma, cst.Comma) or isinstance(items[0], nodes.Starred)
    return nodes.Sequence(items) if is_tuple else items[0]


def _string(walk: Walk, node: cst.SimpleString) -> nodes.Expr:
    return nodes.Literal(literals.string_value(walk.word(node.value)))


def _strings(walk: Walk, node: cst.BaseExpression) -> nodes.Expr:
    """Adjacent strings, or one that has fields."""
    tokens: list[cst.BaseExpression] = []
    while isinstance(node, cst.ConcatenatedString):
        tokens.append(node.left)
        node = node.right
    tokens.append(node)
    pieces: list[str | nodes.Expr] = []
    for token in tokens:
        if isinstance(token, cst.SimpleString):
            pieces.append(literals.string_value(walk.word(token.value)))
        elif isinstance(token, (cst.FormattedString, cst.TemplatedString)):
            pieces += _fields(walk, token.parts, walk.word(token.start))
            walk.take(token.end)
    parts: list[nodes.Expr] = []
    for _, run in groupby(pieces, type):
        alike: list[Any] = list(run)
        parts += [nodes.Literal("".join(alike))] if isinstance(alike[0], str) else alike
    return parts[0] if all(isinstance(token, cst.SimpleString) for token in tokens) else nodes.FString(parts)


def _fields(walk: Walk, parts: Iterable[cst.CSTNode], prefix: str) -> list[str | nodes.Expr]:
    pieces: list[str | nodes.Expr] = []
    for part in parts:
        if isinstance(part, (cst.FormattedStringText, cst.TemplatedStringText)):
            pieces.append(literals.formatted_text(walk.word(part.value), prefix))
        elif isinstance(part, (cst.FormattedStringExpression, cst.TemplatedStringExpression)):
            value = after(walk, "{", part.expression)
            if part.format_spec:
                walk.take(":")
                specification, *rest = _fields(walk, part.format_spec, prefix)
                if isinstance(specification, str) and re.fullmatch(r"0\dd?", specification) and not rest:
                    value = nodes.BinOp("%", [nodes.Literal(f"%{specification.rstrip('d')}d"), value], 0)
            pieces.append(value)
            walk.take("}")
    return pieces


def _integer(walk: Walk, node: cst.Integer) -> nodes.Expr:
    return literals.integer(walk.word(node.value))


def _valueless(walk: Walk, node: cst.Float | cst.Imaginary | cst.Ellipsis) -> nodes.Expr:
    walk.take("..." if isinstance(node, cst.Ellipsis) else node.value)
    return nodes.Opaque([])


def _operator(walk: Walk, node: cst.CSTNode) -> str:
    spelling = OPERATORS[type(node).__name__]
    for word in spelling.split():
        walk.take(word)
    return spelling


def _chain(walk: Walk, node: cst.BinaryOperation | cst.BooleanOperation) -> nodes.Expr:
    line = walk.cursor.next_line()
    links = [node]
    while type(left := links[-1].left) is type(node) and not left.lpar:
        links.append(left)
    first = expression(walk, left)
    steps = [(_operator(walk, link.operator), expression(walk, link.right)) for link in reversed(links)]
    runs = [(op, [operand for _, operand in run]) for op, run in groupby(steps, lambda step: step[0])]
    if len(runs) > limits.OPERATOR_CHANGES:
        return nodes.Opaque([first, *(operand for _, operand in steps)])
    for op, operands in runs:
        if op in ("and", "or"):
            first = nodes.BoolOp("and" if op == "and" else "or", [first, *operands])
        else:
            first = nodes.BinOp(op, [first, *operands], line)
    return first


def _unary(walk: Walk, node: cst.UnaryOperation) -> nodes.Expr:
    op = _operator(walk, node.operator)
    operand = expression(walk, node.expression)
    if op == "-" and isinstance(node.expression, cst.Integer):
        return literals.integer(node.expression.value, -1)
    return nodes.UnaryOp(op, operand)


def _comparison(walk: Walk, node: cst.Comparison) -> nodes.Expr:
    left = expression(walk, node.left)
    steps = [(_operator(walk, step.operator), expression(walk, step.comparator)) for step in node.comparisons]
    if len(steps) > 1:
        return nodes.Opaque([left, *(right for _, right in steps)])
    op, right = steps[0]
    return nodes.Compare(op, left, right)


def _conditional(walk: Walk, node: cst.IfExp) -> nodes.Expr:
    body = expression(walk, node.body)
    return nodes.IfExp(after(walk, "if", node.test), body, after(walk, "else", node.orelse))


def _starred(walk: Walk, node: cst.StarredElement) -> nodes.Expr:
    return nodes.Starred(after(walk, "*", node.value))


def _sequence(walk: Walk, node: cst.Tuple | cst.List | cst.Set) -> nodes.Expr:
    opening, closing = _BRACKETS[type(node)]
    walk.take(opening)
    items = [expression(walk, item if isinstance(item, cst.StarredElement) else item.value) for item in node.elements]
    walk.take(closing)
    return nodes.Sequence(items)


def _dictionary(walk: Walk, node: cst.Dict) -> nodes.Expr:
    walk.take("{")
    lowered = nodes.Dict([], [])
    for element in node.elements:
        if isinstance(element, cst.DictElement):
            lowered.keys.append(expression(walk, element.key))
        else:
            walk.take("**")
            lowered.keys.append(None)
        lowered.values.append(expression(walk, element.value))
    walk.take("}")
    return lowered


def _comprehension(walk: Walk, node: cst.BaseSimpleComp | cst.DictComp | cst.StarredDictComp) -> nodes.Expr:
    opening, closing = _BRACKETS[type(node)]
    walk.take(opening)
    line = walk.cursor.line()
    scope, own = walk.scope, NameUsage()
    outer_reads, scope.reads = scope.reads, own.reads
    key, element = _produced(walk, node)
    clauses: list[nodes.Clause] = []
    loop: cst.CompFor | None = node.for_in
    while loop is not None:
        take_async(walk, loop)
        variable = after(walk, "for", loop.target)
        _bind(own, variable)
        # The first iterable is evaluated outside the comprehension.
        scope.reads = own.reads if clauses else outer_reads
        iterable = after(walk, "in", loop.iter)
        iterable = awaited(iterable) if loop.asynchronous else iterable
        scope.reads = own.reads
        clauses.append(nodes.Clause(variable, iterable, [after(walk, "if", guard.test) for guard in loop.ifs]))
        loop = loop.inner_for_in
    walk.take(closing)
    scope.reads = outer_reads
    scope.absorb(own, own.free())
    return nodes.Comprehension(key, element, clauses, line)


def _produced(
    walk: Walk, node: cst.BaseSimpleComp | cst.DictComp | cst.StarredDictComp
) -> tuple[nodes.Expr | None, nodes.Expr]:
    if isinstance(node, cst.DictComp):
        return expression(walk, node.key), expression(walk, node.value)
    if isinstance(node, cst.StarredDictComp):
        return None, nodes.Starred(after(walk, "**", node.value))
    return None, expression(walk, node.elt)


def take_async(walk: Walk, node: cst.CompFor | cst.For | cst.With | cst.FunctionDef) -> None:
    if node.asynchronous is not None:
        walk.take("async")


def parameters(walk: Walk, node: cst.Parameters) -> list[nodes.Parameter]:
    lowered = [_parameter(walk, one, "positional") for one in (*node.posonly_params, *node.params)]
    if isinstance(node.star_arg, cst.Param):
        lowered.append(_parameter(walk, node.star_arg, "*"))
    lowered += [_parameter(walk, one, "keyword") for one in node.kwonly_params]
    if node.star_kwarg is not None:
        lowered.append(_parameter(walk, node.star_kwarg, "**"))
    return lowered


def _parameter(walk: Walk, node: cst.Param, kind: Literal["positional", "keyword", "*", "**"]) -> nodes.Parameter:
    name = walk.word(node.name.value)
    hint = None if node.annotation is None else annotation(walk, node.annotation.annotation)
    return nodes.Parameter(name, kind, hint, optional(walk, node.default))


def function(
    walk: Walk, name: str, line: int, signature: list[nodes.Parameter], lower_body: Callable[[], list[nodes.Stmt]]
) -> nodes.FunctionDef:
    """Lower a body in a scope of its own."""
    outer = walk.scope
    walk.scope = scope = NameUsage(bound={parameter.name for parameter in signature})
    body = lower_body()
    walk.scope = outer
    free = scope.free()
    outer.absorb(scope, free)
    return nodes.FunctionDef(
        name=name,
        parameters=signature,
        returns=None,
        decorators=[],
        body=body,
        line=line,
        last=walk.cursor.line(),
        free=sorted(free),
        declared_global=sorted(scope.declared_global),
        fields=scope.fields_of(signature[0].name) if signature else [],
        is_generator=scope.yields,
    )


def _lambda(walk: Walk, node: cst.Lambda) -> nodes.Expr:
    def body() -> list[nodes.Stmt]:
        line = walk.cursor.next_line()
        return [nodes.Return(expression(walk, node.body), line)]

    walk.take("lambda")
    return nodes.Lambda(function(walk, "<lambda>", walk.cursor.line(), parameters(walk, node.params), body))


def _walrus(walk: Walk, node: cst.NamedExpr) -> nodes.Expr:
    return nodes.Walrus(walk.bind(dotted(node.target)), expression(walk, node.value))


def dotted(node: cst.BaseExpression | None) -> str:
    """The spelling of a name, or of a module's dotted name."""
    if isinstance(node, cst.Attribute):
        return f"{dotted(node.value)}.{node.attr.value}"
    return node.value if isinstance(node, cst.Name) else ""


def _await(walk: Walk, node: cst.Await) -> nodes.Expr:
    return awaited(after(walk, "await", node.expression))


def awaited(node: nodes.Expr) -> nodes.Expr:
    """Marks the parts of an expression that give its value."""
    if isinstance(node, nodes.Name | nodes.Attribute | nodes.Call):
        node.awaited = True
    elif type(node) is nodes.IfExp:
        awaited(node.body)
        awaited(node.orelse)
    return node


def _yield(walk: Walk, node: cst.Yield) -> nodes.Expr:
    walk.take("yield")
    walk.scope.yields = True
    if isinstance(node.value, cst.From):
        return nodes.Yield(after(walk, "from", node.value.item), delegates=True)
    return nodes.Yield(optional(walk, node.value), delegates=False)


_LINKS = (cst.Attribute, cst.Call, cst.Subscript)
_BRACKETS: dict[type, tuple[str, str]] = {
    **dict.fromkeys((cst.Tuple, cst.GeneratorExp), ("", "")),
    **dict.fromkeys((cst.List, cst.ListComp), ("[", "]")),
    **dict.fromkeys((cst.Set, cst.SetComp, cst.DictComp, cst.StarredDictComp), ("{", "}")),
}
_LOWER: dict[type, Callable[[Walk, Any], nodes.Expr]] = {
    **dict.fromkeys(_LINKS, _trailers),
    **dict.fromkeys((cst.ConcatenatedString, cst.FormattedString, cst.TemplatedString), _strings),
    **dict.fromkeys((cst.Float, cst.Imaginary, cst.Ellipsis), _valueless),
    **dict.fromkeys((cst.BinaryOperation, cst.BooleanOperation), _chain),
    **dict.fromkeys((cst.Tuple, cst.List, cst.Set), _sequence),
    **dict.fromkeys((cst.GeneratorExp, cst.ListComp, cst.SetComp, cst.DictComp, cst.StarredDictComp), _comprehension),
    cst.SimpleString: _string,
    cst.Integer: _integer,
    cst.UnaryOperation: _unary,
    cst.Comparison: _comparison,
    cst.IfExp: _conditional,
    cst.StarredElement: _starred,
    cst.Dict: _dictionary,
    cst.Lambda: _lambda,
    cst.NamedExpr: _walrus,
    cst.Await: _await,
    cst.Yield: _yield,
}
