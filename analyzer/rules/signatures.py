"""The `call` of a rule: the names it covers, and its parameters as Python would write them."""

import ast
import re
from functools import cache
from typing import Literal

from msgspec import Struct

from analyzer import limits
from analyzer.rules.templates import RuleError

_CHOICE = re.compile(r"\{([^{}]*)\}")
_DOTTED = re.compile(r"[^\W\d]\w*(?:\.(?:\*\.)?[^\W\d]\w*)*")


class Parameter(Struct, frozen=True):
    name: str
    kind: Literal["one", "*", "**"] = "one"
    position: int | None = None
    """None for a keyword-only parameter."""
    required: bool = True
    default: str | int | bool | None = None


def split_call(text: str) -> tuple[list[str], tuple[Parameter, ...]]:
    names, bracket, rest = text.partition("(")
    if not bracket:
        raise RuleError(f"`{text}` is no signature: write its parameters in brackets, as in `{text}()`")
    return expand_names(names), _parameters(bracket + rest.strip())


def expand_names(text: str) -> list[str]:
    """`redis.{Redis, StrictRedis}` is two names."""
    pieces = _CHOICE.split(text.strip())
    names = [pieces[0]]
    for choices, after in zip(pieces[1::2], pieces[2::2], strict=True):
        names = [name + choice.strip() + after for name in names for choice in choices.split(",")]
        if len(names) > limits.RULE_NAMES:
            raise RuleError(f"`{text}` stands for more than {limits.RULE_NAMES} names")
    for name in names:
        if not _DOTTED.fullmatch(name):
            raise RuleError(f"`{name}` is not a dotted Python name")
    return names


@cache
def _parameters(text: str) -> tuple[Parameter, ...]:
    try:
        match ast.parse(f"def f{text}: pass").body:
            case [ast.FunctionDef(args=declared)]:
                return _declared(declared)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        pass
    raise RuleError(f"cannot read the parameters `{text}`: write them as in a `def`")


def _declared(declared: ast.arguments) -> tuple[Parameter, ...]:
    positional = [*declared.posonlyargs, *declared.args]
    defaults = [*[None] * (len(positional) - len(declared.defaults)), *declared.defaults]
    found = [_one(each.arg, at, defaults[at]) for at, each in enumerate(positional)]
    if declared.vararg:
        found.append(Parameter(declared.vararg.arg, "*", len(positional)))
    found += [_one(each.arg, None, declared.kw_defaults[at]) for at, each in enumerate(declared.kwonlyargs)]
    if declared.kwarg:
        found.append(Parameter(declared.kwarg.arg, "**"))
    return tuple(found)


def _one(name: str, position: int | None, default: ast.expr | None) -> Parameter:
    value = default.value if isinstance(default, ast.Constant) else None
    return Parameter(name, "one", position, default is None, value if isinstance(value, str | int) else None)
