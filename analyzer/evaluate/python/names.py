"""Reading a variable: locals, closures, globals, builtins."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING, TypeGuard

from analyzer import limits
from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.join import join_all
from analyzer.evaluate.domain.values import Defined, External, Func, Handle, Imported, Union, Unknown, Value, options
from analyzer.evaluate.python.call_graph import Use

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins)}
_UNFOLLOWED = frozenset({Imported, Defined})


def read(run: Run, name: str, use: Use) -> Value:
    value = run.scope.get(name)
    if value is not None:
        if run.function is not None and not is_unfollowed(value):
            return value
        if any(map(_is_nested, options(value))):
            # A nested function reads variables that the expression does not name.
            run.is_repeatable = False
            return join_all(_with_closure(run, each) for each in options(value))
        found, symbol = run.world.imports.follow(value)
    else:
        known = run.world.imports.global_name(run.module, name)
        if known is None:
            return (
                _BUILTINS.get(name)
                # A notebook's runtime adds names of its own, such as `spark`.
                or run.world.hooks.attribute(run, External("builtins"), name)
                or run.world.imports.starred_in(run.module, name)
                or Unknown(f"`{name}` is not defined")
            )
        found, symbol = known
    if symbol and not run.specialised:
        run.world.graph.use(run, symbol, use)
    return found


def is_unfollowed(value: Value) -> bool:
    """Whether `import` or `def` bound the variable, maybe on only one branch."""
    if type(value) is Union:
        return not _UNFOLLOWED.isdisjoint(map(type, value.options))
    return type(value) in _UNFOLLOWED


def _is_nested(value: Value | None) -> TypeGuard[Defined]:
    return type(value) is Defined and value.function.nested


def _with_closure(run: Run, value: Value) -> Value:
    if _is_nested(value):
        return run.world.decorators.applied_to_closure(run, closure(run, value.function))
    return run.world.imports.follow(value)[0]


def closure(run: Run, function: Function, enclosing: tuple[Function, ...] = ()) -> Func:
    """A nested function with the variables it reads, as they are now."""
    captured: list[tuple[str, Value]] = []
    deps = 0
    for name in function.node.free if run.function or run.cls or run.scope is not run.module.names else ():
        value = run.scope.get(name)
        if _is_nested(value):
            if value.function is function or value.function in enclosing or len(enclosing) >= limits.CLOSURE_NESTING:
                continue
            value = closure(run, value.function, (*enclosing, function))
            decorated = run.world.decorators.applied_to_closure(run, value)
            value = decorated if type(decorated) is Handle else value
        if value is not None:
            captured.append((name, value))
            deps |= value.deps
    return Func(function, tuple(captured), deps=deps)
