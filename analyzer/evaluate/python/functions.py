"""The functions defined so far, and the default values of their parameters."""

from __future__ import annotations

from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import RUN_TIME, Const, Value
from analyzer.evaluate.python import classes
from analyzer.syntax import nodes

if TYPE_CHECKING:
    from analyzer.evaluate.python.frame import Run
    from analyzer.evaluate.python.interpreter import Interpreter


class Functions:
    def __init__(self, world: Interpreter) -> None:
        self._world = world
        self._by_node: dict[nodes.FunctionDef, Function] = {}
        self._defaults: dict[nodes.Expr, Value] = {}

    def all(self) -> list[Function]:
        return list(self._by_node.values())

    def define(self, run: Run, node: nodes.FunctionDef) -> Function:
        """The one `Function` of a `def` or `lambda`, however often that is run."""
        function = self._by_node.get(node)
        if function is not None:
            return function
        module, cls = run.module, run.cls
        around = cls or run.function
        name = f"{around.qualified_name}.{node.name}" if around else node.name
        nested = node.name == "<lambda>" or (cls is None and run.function is not None)
        has_symbol = not nested and (cls is None or cls.id == module.symbol_id(cls.qualified_name))
        function = self._by_node[node] = Function(
            module,
            node,
            name,
            module.symbol_id(name) if has_symbol else run.symbol,
            cls or (run.function.owner if run.function else None),
            classes.binding_of(node, self._world.idioms) if cls and not nested else "function",
            nested,
            run.function,
        )
        if not nested:
            module.functions.append(function)
            for declared in node.declared_global:
                module.assigners.setdefault(declared, []).append(function)
        return function

    def default(self, function: Function, default: nodes.Expr) -> Value:
        if type(default) is nodes.Literal:
            return Const(default.value)
        if default not in self._defaults:
            self._defaults[default] = RUN_TIME
            scratch = self._world.scratch(function.module)
            scratch.symbol, scratch.line = function.id, function.node.line
            if function.owner is not None:
                scratch.scope.update(function.owner.members)
            self._defaults[default] = scratch.evaluate(default)
        return self._defaults[default]

    def forget_defaults(self) -> None:
        self._defaults.clear()
