"""Reading a variable: locals, closures, globals, builtins."""

from __future__ import annotations

import builtins
from typing import TYPE_CHECKING

from analyzer import limits
from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Defined, External, Func, Handle, Imported, Unknown, Value
from analyzer.evaluate.python.call_graph import Use

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run

_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins)}


def read(run: Run, name: str, use: Use) -> Value:
    value = run.scope.get(name)
    if value is not None:
        if type(value) is Defined and value.function.nested:
            return run.world.decorators.applied_to_closure(run, closure(run, value.function))
        if run.function is not None and type(value) is not Imported and type(value) is not Defined:
            return value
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


def closure(run: Run, function: Function, enclosing: tuple[Function, ...] = ()) -> Func:
    """A nested function with the variables it reads, as they are now."""
    captured: list[tuple[str, Value]] = []
    deps = 0
    for name in function.node.free if run.function or run.cls or run.scope is not run.module.names else ():
        value = run.scope.get(name)
        if type(value) is Defined and value.function.nested:
            if value.function is function or value.function in enclosing or len(enclosing) >= limits.CLOSURE_NESTING:
                continue
            value = closure(run, value.function, (*enclosing, function))
            decorated = run.world.decorators.applied_to_closure(run, value)
            value = decorated if type(decorated) is Handle else value
        if value is not None:
            captured.append((name, value))
            deps |= value.deps
    return Func(function, tuple(captured), deps=deps)
