"""What a condition tells about a variable in the branch that it guards."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.objects import is_opaque
from analyzer.evaluate.domain.values import (
    Class,
    Handle,
    Instance,
    Map,
    Member,
    Param,
    Seq,
    Union,
    Unknown,
    Value,
    depending,
    literal,
    options,
    union,
)
from analyzer.evaluate.python import collections
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run


def narrow(run: Run, test: nodes.Expr, scope: Scope, holds: bool) -> None:
    if type(test) is nodes.UnaryOp and test.op == "not":
        narrow(run, test.operand, scope, not holds)
    elif type(test) is nodes.BoolOp and (test.op == "and") == holds:
        for operand in test.operands:
            narrow(run, operand, scope, holds)
    elif type(test) is nodes.Compare and type(test.left) is nodes.Name and test.left.id in scope:
        _by_comparison(run, test, test.left.id, scope, holds)
    elif holds and type(test) is nodes.Call and type(test.func) is nodes.Name and test.func.id == "isinstance":
        _by_type(run, test.args, scope)


def _by_type(run: Run, given: list[nodes.Expr], scope: Scope) -> None:
    if len(given) == 2 and type(subject := given[0]) is nodes.Name and subject.id in scope:
        scope[subject.id] = _as_instance(scope[subject.id], run.evaluate(given[1]))


def _as_instance(value: Value, wanted: Value) -> Value:
    if type(wanted) is not Class:
        return value
    fitting = [each for each in options(value) if type(each) is Instance and wanted.info in each.cls.mro]
    if fitting:
        return union(fitting)
    is_vague = type(value) in (Param, Unknown, Instance, Member) or (type(value) is Handle and value.typed)
    return Instance(wanted.info, deps=value.deps) if is_vague else value


def _by_comparison(run: Run, test: nodes.Compare, name: str, scope: Scope, holds: bool) -> None:
    value = scope[name]
    if test.op in ("==", "!=") and type(value) is Union and type(test.right) is nodes.Literal:
        is_equal = holds == (test.op == "==")
        kept = [
            each for each in value.options if literal(each) is None or (literal(each) == test.right.value) == is_equal
        ]
        scope[name] = union(kept) if 0 < len(kept) < len(value.options) else value
    # A check that rejects whatever is not on a list names the values that remain.
    elif test.op == "not in" and not holds and is_opaque(value) and type(test.right) is not nodes.Call:
        allowed = run.evaluate(test.right)
        if (type(allowed) is Seq or type(allowed) is Map) and allowed.exact:
            names = collections.items_of(run, allowed)[0]
            if names and all(map(literal, names)):
                scope[name] = depending(union(names), value.deps, "name")
