"""Operators, comparisons and truth."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.join import join_all, with_defaults
from analyzer.evaluate.domain.text import combinations, concat
from analyzer.evaluate.domain.values import (
    FALSE,
    NONE,
    RUN_TIME,
    TRUE,
    Applied,
    Class,
    Const,
    External,
    Func,
    Handle,
    Instance,
    Map,
    ModuleRef,
    Seq,
    Setting,
    Text,
    Union,
    Value,
    arguments,
    derived,
    each_option,
    literal,
    mapping,
    options,
    plain,
    possibilities,
    sequence,
    union,
)
from analyzer.evaluate.python import collections, paths, strings

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_TYPES = (Class, External, Applied)
_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in"}


def truth(run: Run, value: Value, is_asked: bool = True) -> bool | None:
    """`is_asked` is false where Python itself would not ask, as for the last operand of `or`."""
    if type(value) is Const:
        return bool(value.value)
    if is_asked and (type(value) is Handle or type(value) is Union):
        for option in options(value):
            if type(option) is Handle:
                run.world.hooks.tested(run, option)
    run.tested |= value.deps
    return _truth(value)


def _truth(value: Value) -> bool | None:
    if type(value) is Const:
        return bool(value.value)
    if type(value) is Seq:
        return bool(value.items) if value.exact else None
    if type(value) is Map:
        return bool(value.entries) if value.exact else None
    if type(value) is Text:
        return any(isinstance(part, str) for part in value.parts) or None
    if type(value) is Union:
        truths = {_truth(option) for option in value.options}
        return truths.pop() if len(truths) == 1 else None
    return True if type(value) in (Func, ModuleRef) or (type(value) is Class and not value.deps) else None


def truthy_part(value: Value) -> Value:
    return union([option for option in options(value) if _truth(option) is not False])


def first_of(candidates: Sequence[Value]) -> Value:
    """`a or b`. After a setting, `b` is its default."""
    first = candidates[0]
    if type(first) is Setting and len(candidates) > 1:
        return with_defaults(first, candidates[1:])
    return join_all(candidates)


def _by_library(run: Run, operator: str, operands: Sequence[Value]) -> Value | None:
    kinds = set(map(type, operands))
    if Union in kinds and len(operands) <= 2 and any(map(_may_be_handle, operands)):
        choices = [options(each) if _may_be_handle(each) else (each,) for each in operands]
        picks = combinations([len(each) for each in choices], limits.OPERAND_COMBINATIONS)
        run.steps += len(picks)
        varied = ([held[index] for held, index in zip(choices, pick, strict=True)] for pick in picks)
        return union([_by_library(run, operator, each) or derived(*each) for each in varied])
    return run.world.hooks.operate(run, operator, operands) if Handle in kinds else None


def _may_be_handle(value: Value) -> bool:
    return type(value) is Union and any(type(option) is Handle for option in value.options)


def unary(run: Run, operator: str, operand: Value) -> Value:
    if operator == "not":
        known = truth(run, operand)
        return derived(operand) if known is None else FALSE if known else TRUE
    return _by_library(run, operator, [operand]) or derived(operand)


def binary(run: Run, operator: str, operands: Sequence[Value]) -> Value:
    result = _by_library(run, operator, operands)
    if result is not None:
        return result
    if operator == "+" and any(map(_is_text, operands)):
        return concat(operands)
    return reduce(lambda left, right: _pair(run, operator, left, right), operands)


def _is_text(value: Value) -> bool:
    if type(value) is Const:
        return type(value.value) is str
    if type(value) is Setting and not value.options:
        return True
    if type(value) is Union or type(value) is Setting:
        return any(map(_is_text, value.options))
    return type(value) is Text or (plain(value) is not value and _is_text(plain(value)))


def _pair(run: Run, operator: str, left: Value, right: Value) -> Value:
    if operator == "%" and _is_text(left):
        return each_option(left, lambda template: strings.percent_format(run, plain(template), right))
    if operator == "/" and (_is_text(left) or _is_text(right)):
        return paths.join([left, right])
    if operator in ("+", "|") and (_is_sequence(left) or _is_sequence(right)):
        first = left if type(left) is Seq else sequence(*collections.items_of(run, left))
        return collections.extended(first, *collections.items_of(run, right))
    if operator == "|" and (type(left) is Map or type(right) is Map):
        one, other = collections.as_mapping(run, left), collections.as_mapping(run, right)
        return mapping(dict(one.entries + other.entries).items(), one.exact and other.exact)
    if operator == "|" and any(type(each) in _TYPES for each in (*options(left), *options(right))):
        return union((left, right))
    if (
        operator in ("-", "&")
        and type(left) is Seq
        and type(right) is Seq
        and right.exact
        and all(map(literal, right.items))
    ):
        kept = [each for each in left.items if not literal(each) or (each in right.items) == (operator == "&")]
        return sequence(kept, left.exact and all(map(literal, kept)))
    if operator in ("*", "-", "&") and type(left) is Seq:
        return sequence(left.items, exact=False)
    return derived(left, right)


def _is_sequence(value: Value) -> bool:
    return type(value) is Seq or (type(value) in (Union, Setting) and any(type(v) is Seq for v in possibilities(value)))


def compare(run: Run, operator: str, left: Value, right: Value) -> Value:
    positive = _NEGATIONS.get(operator, operator)
    if positive == "in":
        if type(right) is Handle:
            run.world.hooks.operate(run, "in", [left, right])
        known = _contains(run, right, left)
    else:
        if type(left) is Handle or type(right) is Handle or type(left) is Union:
            result = _by_library(run, operator, [left, right]) if positive != "is" else None
            if result is not None:
                return result
        known = equal(left, right) if positive in ("==", "is") else _ordered(positive, left, right)
    if known is None:
        deps = left.deps | right.deps
        run.tested |= deps
        return RUN_TIME
    return TRUE if known == (positive == operator) else FALSE


def _ordered(operator: str, left: Value, right: Value) -> bool | None:
    if type(left) is Const and type(right) is Const and type(left.value) is int and type(right.value) is int:
        return "=" in operator if left == right else (left.value < right.value) == (operator[0] == "<")
    return None


def equal(left: Value, right: Value) -> bool | None:
    left, right = plain(left), plain(right)
    if type(left) is Union:
        answers = {equal(option, right) for option in left.options}
        return answers.pop() if len(answers) == 1 else None
    if type(left) is Const and type(right) is Const:
        return left == right
    if type(left) is Class and type(right) is Class and not left.deps | right.deps:
        return left == right
    if right == NONE and _is_certainly_something(left):
        return False
    return None


def _is_certainly_something(value: Value) -> bool:
    if type(value) is Instance:
        return value.arguments is not None
    if type(value) is Seq or type(value) is Map:
        return value.exact
    return type(value) in (Text, Func) or (type(value) is Class and not value.deps)


def _contains(run: Run, container: Value, wanted: Value) -> bool | None:
    if type(container) is Const and type(wanted) is Const:
        text, part = container.value, wanted.value
        return part in text if isinstance(text, str) and isinstance(part, str) else None
    for each in options(container):
        if type(each) is Handle:
            collections.element(run, each)
    if type(container) is Instance and container.cls.member("__contains__"):
        run.call(run.attribute(container, "__contains__"), arguments([wanted]))
    if (type(container) is not Seq and type(container) is not Map) or not container.exact:
        return None
    if type(plain(wanted)) not in (Const, Class):
        return None
    answers = {equal(wanted, item) for item in collections.items_of(run, container)[0]}
    return True if True in answers else None if None in answers else False
