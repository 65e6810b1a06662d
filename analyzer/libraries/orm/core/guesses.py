"""Rows whose model is only guessed. The flows that such a row leads to carry `guess:`, however many steps away."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, TypeVar, cast

from msgspec.structs import replace

from analyzer.evaluate.domain.values import Const, Handle, Instance, Member, Seq, Union, Value, literal, union
from analyzer.evaluate.library import Frame

_Hook = TypeVar("_Hook", bound=Callable[..., Value | None])

_MARK = "<guess>"
"""The first field of a guessed row, and of each query and row that is reached from it. It holds the reason."""
_in_force: ContextVar[tuple[Frame, str] | None] = ContextVar("guess", default=None)


def marked(value: Value, why: str) -> Value:
    if type(value) is Union:
        return union([marked(each, why) for each in value.options])
    if type(value) is Seq:
        return replace(value, items=tuple(marked(each, why) for each in value.items))
    if type(value) is Member and type(value.receiver) is Instance:
        return replace(value, receiver=marked(value.receiver, why))
    if isinstance(value, Handle | Instance) and why and not guess_of(value):
        return replace(value, fields=((_MARK, Const(why)), *value.fields))
    return value


def guess_of(value: Value) -> str:
    """Why a value, or the receiver of a method, is a guess. Empty if it is none."""
    if type(value) is Member:
        value = value.receiver
    if (type(value) is Handle or type(value) is Instance) and value.fields and value.fields[0][0] == _MARK:
        return literal(value.fields[0][1]) or ""
    return ""


def guess_in(frame: Frame) -> str:
    held = _in_force.get()
    return held[1] if held and held[0] is frame else ""


@contextmanager
def guessing(frame: Frame, why: str) -> Iterator[None]:
    """Gives the flows recorded in a frame a `guess:`."""
    token = _in_force.set((frame, why or guess_in(frame)))
    try:
        yield
    finally:
        _in_force.reset(token)


def passes_guess(hook: _Hook) -> _Hook:
    """Has a library's hook pass the guess about its receiver or callee on to its flows and its result."""

    @wraps(hook)
    def passing(library: object, frame: Frame, subject: Value, *others: Any) -> Value | None:
        why = guess_of(subject)
        if not why:
            return hook(library, frame, subject, *others)
        with guessing(frame, why):
            result = hook(library, frame, subject, *others)
        return result and marked(result, why)

    return cast(_Hook, passing)
