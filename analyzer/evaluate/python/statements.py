"""Runs statements. Each returns whether control can reach the next one."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from analyzer.evaluate.domain.demand import Demand
from analyzer.evaluate.domain.join import Scope, join_scopes
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Class,
    Const,
    Defined,
    Handle,
    Imported,
    Instance,
    Member,
    Union,
    Unknown,
    Value,
    derived,
    literal,
)
from analyzer.evaluate.python import annotations as types
from analyzer.evaluate.python import (
    calls,
    classes,
    collections,
    expressions,
    loaders,
    narrowing,
    operators,
    targets,
)
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word, words_in

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


class NoOpStatements:
    """Calls that made no difference with symbolic parameters, such as logging. A run with arguments skips them."""

    def __init__(self) -> None:
        self._no_ops: dict[nodes.Evaluate, list[str] | None] = {}
        """Each with its variables that were unknown. A run that has a library's object in one does not skip it."""

    def holds(self, run: Run, node: nodes.Evaluate) -> bool:
        unknown = self._no_ops.get(node)
        if not unknown:
            return unknown is not None
        return not any(_may_be_of_library(run, run.scope.get(name)) for name in unknown)

    def note(self, node: nodes.Evaluate, was_no_op: bool, scope: Scope) -> None:
        call = node.value
        if not was_no_op or type(call) is not nodes.Call or self._no_ops.get(node, ()) is None:
            self._no_ops[node] = None
        elif node not in self._no_ops:
            roots = (name for each in (call.func, *call.args) for name in list(words_in(each))[-1:])
            self._no_ops[node] = [name for name in roots if type(scope.get(name)) in (Unknown, Member)]

    def forget(self) -> None:
        self._no_ops.clear()


def _may_be_of_library(run: Run, value: Value | None) -> bool:
    return type(value) in (Handle, Union) or (type(value) is Instance and run.is_claimed(value.cls))


def run_block(run: Run, body: list[nodes.Stmt]) -> bool:
    for statement in body:
        if not _EXECUTORS[type(statement)](run, statement):
            if statement is not body[-1] and type(statement) is nodes.If:
                _skip(run, statement, body[body.index(statement) + 1 :], run.scope)
            return False
        if type(statement) is nodes.If:
            run.entered.add(statement)
    return True


def _skip(run: Run, key: nodes.Node, body: list[nodes.Stmt], scope: Scope) -> None:
    if body and not run.specialised and key not in run.entered:
        run.skipped[key] = body, scope.copy()


def run_skipped(run: Run) -> None:
    """Runs the branches that constants seemed to rule out, since unseen code may set a flag."""
    scope, returns, exits = run.scope, run.returns, run.exits
    while run.skipped:
        key, (body, run.scope) = run.skipped.popitem()
        if key not in run.entered:
            run.entered.add(key)
            run.returns, run.exits = [], []
            run_block(run, body)
    run.scope, run.returns, run.exits = scope, returns, exits


def _value_of(run: Run, node: nodes.Expr) -> Value:
    if run.specialised:
        return run.world.repeated.evaluate(run, node)
    return expressions.EVALUATORS[type(node)](run, node)


def _evaluate(run: Run, node: nodes.Evaluate) -> bool:
    run.line = node.line
    world = run.world
    if run.specialised:
        if not world.no_op_statements.holds(run, node):
            world.repeated.evaluate(run, node.value)
    elif not world.imports.postponed(run, node):
        demand, run.demand, run.had_effect = run.demand, Demand(), False
        expressions.EVALUATORS[type(node.value)](run, node.value)
        was_no_op = not (run.had_effect or run.demand.any or run.demand.carried)
        world.no_op_statements.note(node, was_no_op, run.scope)
        demand.include(run.demand)
        run.demand = demand
    return True


def _assign(run: Run, node: nodes.Assign) -> bool:
    run.line = node.line
    first = node.targets[0]
    if run.cls is not None and type(first) is nodes.Name:
        run.cls.lines[first.id] = node.line
        if node.annotation is not None:
            run.cls.annotations[first.id] = node.annotation
    if node.value is not None:
        value = _value_of(run, node.value)
        if run.function is None and type(node.value) is nodes.Call:
            value = loaders.loaded(run, first, node.value, value)
    elif run.cls is None and node.annotation is not None and (declared := run.typed(node.annotation)):
        value = declared
    else:
        return True
    if node.annotation is not None and run.cls is None:
        value = types.refined(run.world, run.module, value, node.annotation)
    run.line = node.line
    for target in node.targets:
        targets.assign(run, target, value)
    return True


def _augment(run: Run, node: nodes.AugAssign) -> bool:
    operands = [run.evaluate(node.target), run.evaluate(node.value)]
    run.line = node.line
    targets.assign(run, node.target, operators.binary(run, node.op, operands))
    return True


def _delete(run: Run, node: nodes.Delete) -> bool:
    run.line = node.line
    for target in node.targets:
        if type(target) is nodes.Subscript:
            targets.set_item(run, target, None)
    return True


def _return(run: Run, node: nodes.Return) -> bool:
    run.line = node.line
    value = NONE if node.value is None else _value_of(run, node.value)
    if type(node.value) is nodes.Name and node.value.id == run.receiver and type(value) is Instance:
        assigned = [(name[1:], held) for name, held in run.scope.items() if name[0] == "."]
        if assigned and not run.world.hierarchy.claimants(value.cls):
            value = targets.with_fields(value, assigned)
    run.returns.append(value)
    run.exits.append(run.scope)
    return False


def _raise(run: Run, node: nodes.Raise) -> bool:
    run.line = node.line
    if node.value is not None:
        _value_of(run, node.value)
    return False


def _jump(run: Run, node: nodes.Jump) -> bool:
    run.jumps.append(run.scope)
    return False


def _branch(run: Run, body: list[nodes.Stmt], scope: Scope, ends: list[Scope]) -> None:
    run.scope = scope
    if body:
        run.entered.add(body[0] if type(body[0]) is not nodes.If else body[0].branches[0])
    if run_block(run, body):
        ends.append(run.scope)


def _defer_ruled_out(run: Run, body: list[nodes.Stmt]) -> None:
    if body:
        _skip(run, body[0] if type(body[0]) is not nodes.If else body[0].branches[0], body, run.scope)


def _continue_from(run: Run, ends: list[Scope], otherwise: Scope, fork: int = 0) -> bool:
    run.scope = join_scopes(ends, fork) if ends else otherwise
    return bool(ends)


def _if(run: Run, node: nodes.If) -> bool:
    if run.world.imports.postponed(run, node):
        return True
    ends: list[Scope] = []
    for index, branch in enumerate(node.branches):
        run.line = branch.line
        truth = operators.truth(run, _value_of(run, branch.test))
        if truth is None and not node.orelse and _is_for_run_time(branch.test):
            truth = True
        before = run.scope
        if truth is False:
            if type(branch.test) is not nodes.Literal:
                _defer_ruled_out(run, branch.body)
            continue
        if truth:
            rest = node.branches[index + 1 :]
            _defer_ruled_out(run, [nodes.If(rest, node.orelse)] if rest else node.orelse)
        inside = before.copy()
        narrowing.narrow(run, branch.test, inside, holds=True)
        _branch(run, branch.body, inside, ends)
        if truth:
            return _continue_from(run, ends, before)
        run.scope = before
        if not ends or len(node.branches) > 1 or node.orelse:
            narrowing.narrow(run, branch.test, before, holds=False)
    before = run.scope
    _branch(run, node.orelse, before, ends)
    return _continue_from(run, ends, before, fork=node.branches[0].line)


def _is_for_run_time(test: nodes.Expr) -> bool:
    return type(test) is nodes.UnaryOp and test.op == "not" and last_word(test.operand) == "TYPE_CHECKING"


def _for(run: Run, node: nodes.For) -> bool:
    run.line = node.line
    iterable = _value_of(run, node.iterable)
    run.line = node.line
    turns, exact = collections.turns(run, iterable)
    if not turns:
        targets.assign(run, node.target, RUN_TIME)
        _defer_ruled_out(run, node.body)
    unrolled, run.unrolled = run.unrolled, run.unrolled * max(1, len(turns))
    for value in turns:
        before = run.scope.copy()
        run.line = node.line
        targets.assign(run, node.target, value)
        if not _loop_body(run, node.body, before, certain=exact) and exact:
            break
        if not exact and run.unrolled == 1 and _carries_name(before, run.scope):
            targets.assign(run, node.target, value)
            _loop_body(run, node.body, run.scope.copy(), certain=False)
    run.unrolled = unrolled
    return _loop_else(run, node.orelse)


def _carries_name(before: Scope, after: Scope) -> bool:
    """Whether a turn of a loop swapped one constant string for another, which the next turn will see."""
    changed = (after[name] for name, value in before.items() if type(value) is Const and after[name] is not value)
    return any(type(each) is Union and all(map(literal, each.options)) for each in changed)


def _loop_body(run: Run, body: list[nodes.Stmt], before: Scope, certain: bool) -> bool:
    outer_jumps, run.jumps = run.jumps, []
    ends: list[Scope] = []
    _branch(run, body, run.scope, ends)
    ends += run.jumps
    run.jumps = outer_jumps
    reached = bool(ends)
    _continue_from(run, ends if certain else [*ends, before], before)
    return reached


def _loop_else(run: Run, body: list[nodes.Stmt]) -> bool:
    if body:
        ends = [run.scope]
        _branch(run, body, run.scope.copy(), ends)
        _continue_from(run, ends, ends[0])
    return True


def _while(run: Run, node: nodes.While) -> bool:
    run.line = node.line
    run.evaluate(node.test)
    _loop_body(run, node.body, run.scope.copy(), certain=False)
    return _loop_else(run, node.orelse)


def _with(run: Run, node: nodes.With) -> bool:
    run.line = node.line
    suppresses = False
    for item in node.items:
        value = calls.enter(run, _value_of(run, item.value))
        suppresses = suppresses or value is calls.SUPPRESSING
        if item.target is not None:
            targets.assign(run, item.target, value)
    if not suppresses:
        return run_block(run, node.body)
    ends = [run.scope]
    _branch(run, node.body, run.scope.copy(), ends)
    return _continue_from(run, ends, ends[0])


def _try(run: Run, node: nodes.Try) -> bool:
    before = run.scope.copy()
    ends: list[Scope] = []
    finished = run_block(run, node.body)
    tried = run.scope
    failed = join_scopes([tried.copy(), before]) if node.handlers else before
    if finished:
        _branch(run, node.orelse, tried, ends)
    for handler in node.handlers:
        run.scope = failed.copy()
        if handler.exception is not None:
            run.evaluate(handler.exception)
        if handler.name:
            run.scope[handler.name] = RUN_TIME
        _branch(run, handler.body, run.scope, ends)
    reached = _continue_from(run, ends, tried.copy())
    return run_block(run, node.finalbody) and reached


def _match(run: Run, node: nodes.Match) -> bool:
    run.line = node.line
    subject = run.evaluate(node.subject)
    before = run.scope
    ends: list[Scope] = []
    for index, case in enumerate(node.cases):
        run.scope = before.copy()
        run.scope.update(dict.fromkeys(case.captures, subject if case.irrefutable else derived(subject)))
        truths = [
            operators.truth(run, operators.compare(run, "==", subject, run.evaluate(v))) for v in case.values or ()
        ]
        if truths and all(truth is False for truth in truths):
            _defer_ruled_out(run, case.body)
            continue
        if case.guard is not None:
            run.evaluate(case.guard)
        certain = case.irrefutable or (True in truths and case.guard is None)
        for later in node.cases[index + 1 :] if certain else ():
            _defer_ruled_out(run, later.body)
        _branch(run, case.body, run.scope, ends)
        if certain:
            return _continue_from(run, ends, before)
    return _continue_from(run, [*ends, before], before)


def _import(run: Run, node: nodes.Import) -> bool:
    if node.name == "*":
        run.module.starred.append(node)
        run.world.imports.import_star(run, node)
    else:
        run.scope[node.alias or node.name or node.module.partition(".")[0]] = Imported(run.module, node)
    return True


def _define_function(run: Run, node: nodes.FunctionDef) -> bool:
    function = run.world.functions.define(run, node)
    if run.cls is not None:
        classes.define_method(run, run.cls, function)
        return True
    run.scope[node.name] = Defined(function)
    if function.nested:
        run.closures[function] = run.scope
    return True


def _define_class(run: Run, node: nodes.ClassDef) -> bool:
    run.line = node.line
    value = Class(classes.define(run, node))
    run.scope[node.name] = value
    return True


_EXECUTORS: dict[type, Callable[[Run, Any], bool]] = {
    nodes.Evaluate: _evaluate,
    nodes.Assign: _assign,
    nodes.AugAssign: _augment,
    nodes.Delete: _delete,
    nodes.Return: _return,
    nodes.Raise: _raise,
    nodes.Jump: _jump,
    nodes.If: _if,
    nodes.For: _for,
    nodes.While: _while,
    nodes.With: _with,
    nodes.Try: _try,
    nodes.Match: _match,
    nodes.Import: _import,
    nodes.FunctionDef: _define_function,
    nodes.ClassDef: _define_class,
}
