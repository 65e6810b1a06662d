"""Evaluates expressions, through a table keyed by node type."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from analyzer.evaluate.domain.join import join, join_all
from analyzer.evaluate.domain.text import concat
from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    NONE,
    RUN_TIME,
    TEXT,
    Arguments,
    Class,
    Const,
    Defined,
    Func,
    Handle,
    Imported,
    Instance,
    Map,
    Member,
    Param,
    Seq,
    Setting,
    Text,
    Union,
    Unknown,
    Value,
    arguments,
    deps_of,
    derived,
    each_option,
    literal,
    mapping,
    open_ended,
    options,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.library import SLICE
from analyzer.evaluate.python import attributes, calls, collections, functional, names, operators, targets
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_SLICE = Unknown(SLICE)
_MAY_BE_UNFOLLOWED = frozenset({Imported, Defined, Union})


def _name(run: Run, node: nodes.Name) -> Value:
    value = run.scope.get(node.id)
    if value is None or run.function is None or (type(value) in _MAY_BE_UNFOLLOWED and names.is_unfollowed(value)):
        value = names.read(run, node.id, "reference")
    return _awaited(run, value) if node.awaited else value


def _awaited(run: Run, value: Value) -> Value:
    if not any(type(each) is Handle for each in options(value)):
        return value
    return each_option(value, lambda each: (type(each) is Handle and run.world.hooks.awaited(run, each)) or each)


def _literal(run: Run, node: nodes.Literal) -> Value:
    return Const(node.value)


def _attribute(run: Run, node: nodes.Attribute) -> Value:
    inner = node.value
    if type(inner) is nodes.Name and inner.id == run.receiver:
        assigned = run.scope.get("." + node.attr)
        if assigned is not None:
            if run.world.with_columns:
                run.world.hooks.saw_attribute(run, node, run.scope.get(inner.id, RUN_TIME), False)
            return assigned
    receiver = EVALUATORS[type(inner)](run, inner)
    run.line = node.line
    if run.world.with_columns:
        run.world.hooks.saw_attribute(run, node, receiver, False)
    value = attributes.attribute(run, receiver, node.attr)
    if not node.awaited:
        return value
    for each in possibilities(receiver):
        if type(each) is Instance and run.world.hierarchy.claimants(each.cls):
            run.world.hooks.awaited(run, Member(each, node.attr))
    return _awaited(run, value)


def _call(run: Run, node: nodes.Call, may_await: bool = True) -> Value:
    if node.awaited and may_await:
        return _awaited(run, _call(run, node, may_await=False))
    func = node.func
    run.steps += 1
    run.line = node.line
    if type(func) is not nodes.Attribute:
        callee = names.read(run, func.id, "call") if type(func) is nodes.Name else run.evaluate(func)
        given = evaluate_arguments(run, node)
        run.line = node.line
        result = calls.call(run, callee, given)
        if run.world.with_columns:
            run.world.hooks.saw_call(run, node, callee, callee, given, result)
        return result
    holder = func.value
    receiver: Value
    on_self = type(holder) is nodes.Name and holder.id == run.receiver
    if type(holder) is nodes.Call and type(holder.func) is nodes.Name and holder.func.id == "super":
        receiver, on_self = RUN_TIME, True
        callee = attributes.inherited(run, func.attr)
    else:
        receiver = EVALUATORS[type(holder)](run, holder)
        run.line = node.line
        assigned = run.scope.get("." + func.attr) if on_self else None
        callee = assigned or attributes.attribute(run, receiver, func.attr, "call")
    given = evaluate_arguments(run, node)
    run.line = node.line
    result, stored = calls.call_method(run, callee, given)
    if run.world.with_columns:
        subject = run.scope.get(run.receiver, receiver) if on_self else receiver
        run.world.hooks.saw_call(run, node, subject, callee, given, result)
    if func.attr in ("append", "add") and given.positional and type(callee) is not Func:
        run.world.registries.note_store(run, holder, None, given.positional[-1])
    if stored and type(receiver) is Class:
        first = node.args[0] if node.args else None
        if type(first) is nodes.Name and first.id == run.receiver:
            targets.store_attributes(run, None, receiver, stored)
    elif stored:
        targets.store_attributes(run, None if on_self else holder, receiver, stored)
    elif type(receiver) is Handle and type(result) is Handle and (result.kind, func.attr) in run.world.idioms.mutators:
        targets.rebind(run, holder, result)
    elif func.attr in collections.MUTATORS and (changed := collections.mutated(run, receiver, func.attr, given)):
        if func.attr == "setdefault" and given.positional:
            run.world.registries.note_store(run, holder, given.positional[0], given.positional[-1])
        elif func.attr == "update" and type(added := given.get(0)) is Map:
            for key, value in added.entries:
                run.world.registries.note_store(run, holder, key, value)
        if type(holder) is nodes.Name and run.function is not None and holder.id not in run.scope:
            run.world.imports.note_additions(run, holder.id, changed)
        targets.rebind(run, holder, changed)
    elif func.attr == "append" and type(receiver) is Param and receiver.exact:
        run.appended += [(receiver, each) for each in given.positional if type(each) is Text or literal(each)]
    if func.attr in ("append", "add") and type(holder) is not nodes.Name and given.positional:
        functional.add_to_group(run, holder, given.positional[0])
    run.had_effect |= func.attr in collections.MUTATORS or type(receiver) is Handle
    return result


def evaluate_arguments(run: Run, node: nodes.Call) -> Arguments:
    if not node.args and not node.keywords:
        return NO_ARGUMENTS
    positional: list[Value] = []
    more_positional: Value | None = None
    for argument in node.args:
        if type(argument) is nodes.Starred:
            spread = run.evaluate(argument.value)
            items, exact = collections.items_of(run, spread)
            if type(spread) is Seq and spread.fixed and more_positional is None:
                positional += items[: spread.fixed]
                items = items[spread.fixed :]
        else:
            value = EVALUATORS[type(argument)](run, argument)
            if more_positional is None:
                positional.append(value)
                continue
            items, exact = [value], True
        if exact and more_positional is None:
            positional += items
        else:
            more_positional = union([*items, *([more_positional] if more_positional else [])])
    if not node.keywords and more_positional is None:
        return Arguments(tuple(positional), deps=deps_of(positional))
    keywords: dict[str, Value] = {}
    unnamed: list[Value] = []
    for keyword in node.keywords:
        value = EVALUATORS[type(keyword.value)](run, keyword.value)
        if keyword.name is None:
            _spread(value, keywords, unnamed)
        else:
            keywords[keyword.name] = value
    return arguments(positional, keywords, more_positional, union(unnamed) if unnamed else None)


def _spread(value: Value, keywords: dict[str, Value], unnamed: list[Value]) -> None:
    for option in options(value.options[0] if type(value) is Setting and value.options else value):
        if type(option) is not Map:
            unnamed.append(derived(option))
            continue
        for key, item in option.entries:
            for name in map(literal, options(key)):
                if name is None:
                    unnamed.append(item)
                else:
                    keywords[name] = join(keywords[name], item) if name in keywords else item
        if not option.exact and not option.entries:
            unnamed.append(RUN_TIME)


def _subscript(run: Run, node: nodes.Subscript) -> Value:
    receiver = EVALUATORS[type(node.value)](run, node.value)
    index = node.index
    if type(index) is nodes.Slice:
        bounds = [NONE if bound is None else run.evaluate(bound) for bound in (index.lower, index.upper, index.step)]
        run.line = node.line
        return collections.sliced(receiver, bounds) or collections.item(run, receiver, _SLICE)
    key = EVALUATORS[type(index)](run, index)
    run.line = node.line
    return collections.item(run, receiver, key)


def _fstring(run: Run, node: nodes.FString) -> Value:
    return concat([as_text(run, EVALUATORS[type(part)](run, part)) for part in node.parts])


def as_text(run: Run, value: Value) -> Value:
    """What `str()` makes of a value."""
    if type(value) is Instance and not value.cls.is_enum and value.cls.member("__str__"):
        return calls.call(run, attributes.attribute(run, value, "__str__", "call"), NO_ARGUMENTS)
    return (value.get(TEXT) or value) if type(value) is Handle else value


def _binary(run: Run, node: nodes.BinOp) -> Value:
    operands = [EVALUATORS[type(operand)](run, operand) for operand in node.operands]
    run.line = node.line or run.line
    return operators.binary(run, node.op, operands)


def _boolean(run: Run, node: nodes.BoolOp) -> Value:
    decisive = node.op == "or"
    candidates: list[Value] = []
    for index, operand in enumerate(node.operands):
        value = EVALUATORS[type(operand)](run, operand)
        truth = operators.truth(run, value, is_asked=operand is not node.operands[-1])
        if truth is decisive or operand is node.operands[-1]:
            candidates.append(value)
            if not run.specialised:
                _evaluate_ruled_out(run, node.operands[index + 1 :])
            break
        if truth is None:
            # Where `a and b` stops at `a`, the result is false, and so no name.
            candidates.append(operators.truthy_part(value) if decisive else NONE)
    return operators.first_of(candidates) if decisive else union(candidates)


def _evaluate_ruled_out(run: Run, unreached: list[nodes.Expr]) -> None:
    """Evaluates operands that constants seem to rule out, for their flows. In an unrolled loop, another turn does."""
    if run.unrolled == 1:
        for expression in unreached:
            run.evaluate(expression)


def _unary(run: Run, node: nodes.UnaryOp) -> Value:
    return operators.unary(run, node.op, EVALUATORS[type(node.operand)](run, node.operand))


def _compare(run: Run, node: nodes.Compare) -> Value:
    left = EVALUATORS[type(node.left)](run, node.left)
    return operators.compare(run, node.op, left, EVALUATORS[type(node.right)](run, node.right))


def _conditional(run: Run, node: nodes.IfExp) -> Value:
    truth = operators.truth(run, run.evaluate(node.test))
    if truth is None:
        return join(run.evaluate(node.body), run.evaluate(node.orelse))
    if not run.specialised:
        _evaluate_ruled_out(run, [node.orelse if truth else node.body])
    return run.evaluate(node.body if truth else node.orelse)


def _sequence(run: Run, node: nodes.Sequence) -> Value:
    items: list[Value] = []
    fixed: int | None = None
    for item in node.items:
        if type(item) is nodes.Starred:
            spread, all_known = collections.items_of(run, run.evaluate(item.value))
            fixed = len(items) if fixed is None and not all_known else fixed
            items += spread
        else:
            value = EVALUATORS[type(item)](run, item)
            items.append(collections.shallow(value) if type(item) is nodes.Name else value)
    return sequence(items) if fixed is None else open_ended(items[:fixed], items[fixed:])


def _dictionary(run: Run, node: nodes.Dict) -> Value:
    entries: dict[Value, Value] = {}
    exact = True
    run.steps += len(node.keys) // 2
    for key, item in zip(node.keys, node.values, strict=True):
        value = EVALUATORS[type(item)](run, item)
        if key is not None:
            entries[EVALUATORS[type(key)](run, key)] = collections.shallow(value) if type(item) is nodes.Name else value
        else:
            spread = collections.as_mapping(run, value)
            entries.update(spread.entries)
            exact = exact and spread.exact
    return mapping(entries.items(), exact)


def _comprehension(run: Run, node: nodes.Comprehension) -> Value:
    outer, run.scope = run.scope, run.scope.copy()
    results: list[tuple[Value, Value]] = []
    exact = _comprehend(run, node, 0, results)
    run.scope = outer
    if node.key is None:
        return sequence([value for _, value in results], exact)
    return mapping(dict(results).items(), exact)


def _comprehend(run: Run, node: nodes.Comprehension, depth: int, results: list[tuple[Value, Value]]) -> bool:
    if depth == len(node.clauses):
        results.append((NONE if node.key is None else run.evaluate(node.key), run.evaluate(node.element)))
        return True
    clause = node.clauses[depth]
    run.line = node.line
    turns, exact = collections.mapped_turns(run, run.evaluate(clause.iterable))
    if not turns and not run.specialised:
        turns, results = [RUN_TIME], []
    unrolled, run.unrolled = run.unrolled, run.unrolled * max(1, len(turns))
    for value in turns:
        targets.assign(run, clause.target, value)
        truths = [operators.truth(run, run.evaluate(condition)) for condition in clause.conditions]
        if False not in truths:
            exact = _comprehend(run, node, depth + 1, results) and exact and None not in truths
    run.unrolled = unrolled
    return exact


def _lambda(run: Run, node: nodes.Lambda) -> Value:
    closure = names.closure(run, run.world.functions.define(run, node.function))
    if not run.world.imports.postponed_lambda(run, closure):
        run.world.summaries.include_closure(run, closure)
    return closure


def _walrus(run: Run, node: nodes.Walrus) -> Value:
    run.had_effect = True
    value = run.scope[node.name] = run.evaluate(node.value)
    return value


def _yield(run: Run, node: nodes.Yield) -> Value:
    value = NONE if node.value is None else run.evaluate(node.value)
    run.had_effect = True
    run.yields.append(join_all(collections.items_of(run, value)[0]) if node.delegates else value)
    # Coroutine libraries send back the result of what was yielded.
    return value


def _opaque(run: Run, node: nodes.Opaque) -> Value:
    for child in node.children:
        EVALUATORS[type(child)](run, child)
    return RUN_TIME


def _starred(run: Run, node: nodes.Starred) -> Value:
    return derived(run.evaluate(node.value))


EVALUATORS: dict[type, Callable[[Run, Any], Value]] = {
    nodes.Name: _name,
    nodes.Literal: _literal,
    nodes.Attribute: _attribute,
    nodes.Call: _call,
    nodes.Starred: _starred,
    nodes.Subscript: _subscript,
    nodes.Slice: lambda run, node: _SLICE,
    nodes.FString: _fstring,
    nodes.BinOp: _binary,
    nodes.BoolOp: _boolean,
    nodes.UnaryOp: _unary,
    nodes.Compare: _compare,
    nodes.IfExp: _conditional,
    nodes.Sequence: _sequence,
    nodes.Dict: _dictionary,
    nodes.Comprehension: _comprehension,
    nodes.Lambda: _lambda,
    nodes.Walrus: _walrus,
    nodes.Yield: _yield,
    nodes.Opaque: _opaque,
}
