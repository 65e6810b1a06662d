"""Lower statements. Every function visits its node's parts in source order, as the cursor requires."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from analyzer.syntax import nodes
from analyzer.syntax.expressions import (
    OPERATORS,
    after,
    annotation,
    arguments,
    awaited,
    dotted,
    expression,
    function,
    optional,
    parameters,
    take_async,
    target,
)
from analyzer.syntax.parser import cst
from analyzer.syntax.patterns import pattern
from analyzer.syntax.scopes import NameUsage
from analyzer.syntax.walk import Walk


def block(walk: Walk, suite: cst.BaseSuite | cst.Module) -> list[nodes.Stmt]:
    walk.descend()
    body: list[nodes.Stmt] = []
    for entry in suite.body:
        for node in entry.body if isinstance(entry, cst.SimpleStatementLine) else (entry,):
            body += _LOWER[type(node)](walk, node, walk.cursor.next_line())
    walk.depth -= 1
    return body


def _definition_body(walk: Walk, suite: cst.BaseSuite) -> list[nodes.Stmt]:
    """Leaves the cursor on the definition's last line."""
    body = block(walk, suite)
    walk.cursor.last_line()
    return body


def _clause(walk: Walk, keyword: str, node: cst.Else | cst.Finally | None) -> list[nodes.Stmt]:
    if node is None:
        return []
    walk.take(keyword)
    return block(walk, node.body)


def _evaluate(walk: Walk, node: cst.Expr, line: int) -> list[nodes.Stmt]:
    value = expression(walk, node.value)
    if isinstance(value, nodes.Literal) or isinstance(node.value, cst.Ellipsis):
        return []
    return [nodes.Evaluate(value, line)]


def _assert(walk: Walk, node: cst.Assert, line: int) -> list[nodes.Stmt]:
    walk.take("assert")
    return [nodes.Evaluate(nodes.Opaque([expression(walk, part) for part in (node.test, node.msg) if part]), line)]


def _assign(walk: Walk, node: cst.Assign, line: int) -> list[nodes.Stmt]:
    targets = [target(walk, each.target) for each in node.targets]
    return [nodes.Assign(targets, expression(walk, node.value), None, line)]


def _annotated(walk: Walk, node: cst.AnnAssign, line: int) -> list[nodes.Stmt]:
    assigned = target(walk, node.target)
    hint = annotation(walk, node.annotation.annotation)
    return [nodes.Assign([assigned], optional(walk, node.value), hint, line)]


def _augmented(walk: Walk, node: cst.AugAssign, line: int) -> list[nodes.Stmt]:
    assigned = target(walk, node.target)
    op = OPERATORS[type(node.operator).__name__.removesuffix("Assign")]
    return [nodes.AugAssign(assigned, op, after(walk, op, node.value), line)]


def _type_alias(walk: Walk, node: cst.TypeAlias, line: int) -> list[nodes.Stmt]:
    walk.take("type")
    assigned = target(walk, node.name)
    _type_parameters(walk, node.type_parameters)
    return [nodes.Assign([assigned], annotation(walk, node.value), None, line)]


def _type_parameters(walk: Walk, node: cst.TypeParameters | None) -> list[str]:
    names = []
    for parameter in node.params if node else ():
        names.append(walk.word(parameter.param.name.value))
        if isinstance(parameter.param, cst.TypeVar):
            optional(walk, parameter.param.bound)
        optional(walk, parameter.default)
    return names


def _delete(walk: Walk, node: cst.Del, line: int) -> list[nodes.Stmt]:
    deleted = after(walk, "del", node.target)
    targets: list[nodes.Expr] = deleted.items if isinstance(deleted, nodes.Sequence) else [deleted]
    walk.scope.bound.update(each.id for each in targets if isinstance(each, nodes.Name))
    return [nodes.Delete(targets, line)]


def _return(walk: Walk, node: cst.Return, line: int) -> list[nodes.Stmt]:
    walk.take("return")
    return [nodes.Return(optional(walk, node.value), line)]


def _raise(walk: Walk, node: cst.Raise, line: int) -> list[nodes.Stmt]:
    walk.take("raise")
    raised = optional(walk, node.exc)
    if node.cause is not None:
        after(walk, "from", node.cause.item)
    return [nodes.Raise(raised, line)]


def _pass(walk: Walk, node: cst.Pass, line: int) -> list[nodes.Stmt]:
    walk.take("pass")
    return []


def _jump(walk: Walk, node: cst.Break | cst.Continue, line: int) -> list[nodes.Stmt]:
    walk.take("break" if isinstance(node, cst.Break) else "continue")
    return [nodes.Jump()]


def _declare(walk: Walk, node: cst.Global | cst.Nonlocal, line: int) -> list[nodes.Stmt]:
    is_global = isinstance(node, cst.Global)
    walk.take("global" if is_global else "nonlocal")
    declared = walk.scope.declared_global if is_global else walk.scope.declared_nonlocal
    declared.update(walk.word(item.name.value) for item in node.names)
    return []


def _module_name(walk: Walk, node: cst.BaseExpression | None) -> str:
    return ".".join(map(walk.word, dotted(node).split(".")))


def _imported(walk: Walk, node: cst.ImportAlias) -> tuple[str, str | None]:
    name = _module_name(walk, node.name)
    alias = _alias(walk, node.asname)
    walk.scope.bound.add(alias or name.partition(".")[0])
    return name, alias


def _alias(walk: Walk, node: cst.AsName | None) -> str | None:
    if node is None:
        return None
    walk.take("as")
    return walk.bind(dotted(node.name))


def _import(walk: Walk, node: cst.Import, line: int) -> list[nodes.Stmt]:
    walk.take("import")
    names = [_imported(walk, each) for each in node.names]
    imports = [nodes.Import(module, 0, None, alias, line) for module, alias in names]
    walk.imports += imports
    return [*imports]


def _import_from(walk: Walk, node: cst.ImportFrom, line: int) -> list[nodes.Stmt]:
    walk.take("from")
    module = _module_name(walk, node.module)
    walk.take("import")
    names: list[tuple[str, str | None]]
    if isinstance(node.names, cst.ImportStar):
        names = [(walk.word("*"), None)]
    else:
        names = [_imported(walk, each) for each in node.names]
    imports = [nodes.Import(module, len(node.relative), name, alias, line) for name, alias in names]
    walk.imports += imports
    return [*imports]


def _if(walk: Walk, node: cst.If, line: int) -> list[nodes.Stmt]:
    branches = [nodes.Branch(after(walk, "if", node.test), block(walk, node.body), line)]
    while isinstance(node.orelse, cst.If):
        node = node.orelse
        line = walk.cursor.next_line()
        branches.append(nodes.Branch(after(walk, "elif", node.test), block(walk, node.body), line))
    return [nodes.If(branches, _clause(walk, "else", node.orelse))]


def _for(walk: Walk, node: cst.For, line: int) -> list[nodes.Stmt]:
    take_async(walk, node)
    walk.take("for")
    variable = target(walk, node.target)
    iterable = after(walk, "in", node.iter)
    iterable = awaited(iterable) if node.asynchronous else iterable
    return [nodes.For(variable, iterable, block(walk, node.body), _clause(walk, "else", node.orelse), line)]


def _while(walk: Walk, node: cst.While, line: int) -> list[nodes.Stmt]:
    test = after(walk, "while", node.test)
    return [nodes.While(test, block(walk, node.body), _clause(walk, "else", node.orelse), line)]


def _with(walk: Walk, node: cst.With, line: int) -> list[nodes.Stmt]:
    take_async(walk, node)
    walk.take("with")
    if isinstance(node.lpar, cst.LeftParen):
        walk.take("(")
    items = []
    for item in node.items:
        items.append(nodes.WithItem(expression(walk, item.item), None))
        if item.asname is not None:
            walk.take("as")
            items[-1].target = target(walk, item.asname.name)
    return [nodes.With(items, block(walk, node.body), line)]


def _try(walk: Walk, node: cst.Try | cst.TryStar, line: int) -> list[nodes.Stmt]:
    walk.take("try")
    body = block(walk, node.body)
    handlers = [_handler(walk, each) for each in node.handlers]
    return [nodes.Try(body, handlers, _clause(walk, "else", node.orelse), _clause(walk, "finally", node.finalbody))]


def _handler(walk: Walk, node: cst.ExceptHandler | cst.ExceptStarHandler) -> nodes.Handler:
    walk.take("except")
    return nodes.Handler(optional(walk, node.type), _alias(walk, node.name), block(walk, node.body))


def _match(walk: Walk, node: cst.Match, line: int) -> list[nodes.Stmt]:
    return [nodes.Match(after(walk, "match", node.subject), [_case(walk, each) for each in node.cases], line)]


def _case(walk: Walk, node: cst.MatchCase) -> nodes.Case:
    walk.take("case")
    captures: list[str] = []
    values = pattern(walk, node.pattern, captures)
    guard = None if node.guard is None else after(walk, "if", node.guard)
    irrefutable = guard is None and isinstance(node.pattern, cst.MatchAs) and node.pattern.pattern is None
    return nodes.Case(values, captures, irrefutable, guard, block(walk, node.body))


def _decorators(walk: Walk, decorators: Iterable[cst.Decorator]) -> list[nodes.Decorator]:
    lowered = []
    for decorator in decorators:
        line = walk.cursor.next_line()
        lowered.append(nodes.Decorator(after(walk, "@", decorator.decorator), line))
    return lowered


def _function(walk: Walk, node: cst.FunctionDef, line: int) -> list[nodes.Stmt]:
    decorators = _decorators(walk, node.decorators)
    line = walk.cursor.next_line()
    take_async(walk, node)
    walk.take("def")
    name = walk.bind(node.name.value)
    _type_parameters(walk, node.type_parameters)
    signature = parameters(walk, node.params)
    returns = None
    if node.returns is not None:
        walk.take("->")
        returns = annotation(walk, node.returns.annotation)
    elif not signature or node.params.posonly_params:
        walk.take(":")  # This also skips a `(` or `/` that no parameter follows.
    lowered = function(walk, name, line, signature, lambda: _definition_body(walk, node.body))
    lowered.returns, lowered.decorators = returns, decorators
    return [lowered]


def _class(walk: Walk, node: cst.ClassDef, line: int) -> list[nodes.Stmt]:
    decorators = _decorators(walk, node.decorators)
    line = walk.cursor.next_line()
    walk.take("class")
    name = walk.bind(node.name.value)
    type_parameters = _type_parameters(walk, node.type_parameters)
    if isinstance(node.lpar, cst.LeftParen):
        walk.take("(")
    bases, keywords = arguments(walk, (*node.bases, *node.keywords))
    outer, walk.scope = walk.scope, NameUsage()
    body = _definition_body(walk, node.body)
    # A name bound in a class hides nothing from its methods.
    outer.absorb(walk.scope, walk.scope.reads)
    walk.scope = outer
    return [nodes.ClassDef(name, bases, keywords, decorators, body, type_parameters, line, walk.cursor.line())]


_LOWER: dict[type, Callable[[Walk, Any, int], list[nodes.Stmt]]] = {
    cst.Expr: _evaluate,
    cst.Assert: _assert,
    cst.Assign: _assign,
    cst.AnnAssign: _annotated,
    cst.AugAssign: _augmented,
    cst.TypeAlias: _type_alias,
    cst.Del: _delete,
    cst.Return: _return,
    cst.Raise: _raise,
    cst.Pass: _pass,
    cst.Break: _jump,
    cst.Continue: _jump,
    cst.Global: _declare,
    cst.Nonlocal: _declare,
    cst.Import: _import,
    cst.LazyImport: _import,
    cst.ImportFrom: _import_from,
    cst.LazyImportFrom: _import_from,
    cst.If: _if,
    cst.For: _for,
    cst.While: _while,
    cst.With: _with,
    cst.Try: _try,
    cst.TryStar: _try,
    cst.Match: _match,
    cst.FunctionDef: _function,
    cst.ClassDef: _class,
}
