"""One run over a template's tree."""

from collections import ChainMap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jinja2 import nodes

from analyzer import limits
from analyzer.templates.abstract import operations
from analyzer.templates.abstract.branches import Choices
from analyzer.templates.abstract.filters import filtered, tested
from analyzer.templates.abstract.values import (
    UNDEFINED,
    Object,
    Unknown,
    Value,
    check_size,
    function,
    is_known,
    joined,
    text_of,
    unknown_from,
)

Scope = ChainMap[str, Value]

_CHARACTERS_IN_A_STEP = 200


class Piece(NamedTuple):
    """Some output. `is_verbatim` text continues over the template's lines; any other belongs to `line` alone."""

    text: str
    line: int
    is_verbatim: bool = False


@dataclass(eq=False)
class Macro:
    node: nodes.Macro | nodes.CallBlock
    path: str = ""
    """Its file, if that is not the template's."""
    scope: Scope | None = None


@dataclass
class _Return(Exception):
    value: Value


class _Break(Exception):
    pass


class _Continue(Exception):
    pass


class Evaluator:
    """`lookup` gives the value of a name that the template does not set, or None if it is not known."""

    def __init__(self, lookup: Callable[[str], Value], choices: Choices) -> None:
        self._lookup = lookup
        self._choices = choices
        self._output: list[Piece] = []
        self.line = 1
        """The template's own line that is being read, however deep in macros the run is."""
        self.calls: list[Macro] = []
        self.inner_line = 0
        """The line of the latest call in the innermost macro."""
        self.unknown_calls: list[Sequence[Value]] = []
        """The arguments of each call of something unknown."""

    def render(self, body: Sequence[nodes.Node], scope: Scope | None = None) -> list[Piece]:
        try:
            return self._captured(body, ChainMap() if scope is None else scope)
        except (_Return, _Break, _Continue):
            return []

    def call(self, callee: Value, args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
        if isinstance(callee, Object) and callee.call:
            return callee.call(args, kwargs)
        if not isinstance(callee, Macro) or len(self.calls) >= limits.TEMPLATE_CALLS:
            self.unknown_calls.append([*args, *kwargs.values()])
            return unknown_from("call", callee if isinstance(callee, Unknown) else "", *args, *kwargs.values())
        scope = (ChainMap() if callee.scope is None else callee.scope).new_child()
        names = [each.name for each in callee.node.args]
        defaults = dict(zip(reversed(names), reversed(callee.node.defaults), strict=False))
        scope.update(kwargs, varargs=list(args[len(names) :]), kwargs={k: kwargs[k] for k in kwargs if k not in names})
        scope.update(zip(names, args, strict=False))
        self.calls.append(callee)
        try:
            for name in names[len(args) :]:
                if name not in kwargs:
                    scope[name] = self.value(defaults[name], scope) if name in defaults else UNDEFINED
            return self._text(callee.node.body, scope)
        except _Return as returned:
            return returned.value
        finally:
            self.calls.pop()

    def _captured(self, body: Sequence[nodes.Node], scope: Scope) -> list[Piece]:
        outer, self._output = self._output, []
        try:
            self._run(body, scope)
            return self._output
        finally:
            self._output = outer

    def _text(self, body: Sequence[nodes.Node], scope: Scope) -> str:
        return joined("", [piece.text for piece in self._captured(body, scope)])

    def _write(self, text: str, line: int, *, is_verbatim: bool = False) -> None:
        self._choices.spend(1 + len(text) // _CHARACTERS_IN_A_STEP)
        self._output.append(Piece(text, line, is_verbatim))

    def _run(self, body: Sequence[nodes.Node], scope: Scope) -> None:
        for node in body:
            self._choices.spend()
            self._statement(node, scope)

    def _statement(self, node: nodes.Node, scope: Scope) -> None:
        match node:
            case nodes.Output():
                for part in node.nodes:
                    text = text_of(self.value(part, scope))
                    self._write(text, part.lineno, is_verbatim=isinstance(part, nodes.TemplateData))
            case nodes.If():
                chosen = next((each for each in (node, *node.elif_) if self._holds(each.test, scope)), None)
                self._run(chosen.body if chosen else node.else_, scope)
            case nodes.For():
                self._loop(node, scope)
            case nodes.Assign():
                self._assign(node.target, self.value(node.node, scope), scope)
            case nodes.AssignBlock():
                text = self._text(node.body, scope.new_child())
                self._assign(node.target, self._filter(node.filter, scope, text) if node.filter else text, scope)
            case nodes.ExprStmt():
                self.value(node.node, scope)
            case nodes.Macro():
                scope[node.name] = Macro(node, self.calls[-1].path if self.calls else "", scope)
            case nodes.CallBlock():
                caller = Macro(node, self.calls[-1].path if self.calls else "", scope)
                self._write(text_of(self._call(node.call, scope, caller=caller)), node.lineno)
            case nodes.With():
                inner = scope.new_child()
                for target, value in zip(node.targets, node.values, strict=True):
                    self._assign(target, self.value(value, scope), inner)
                self._run(node.body, inner)
            case nodes.FilterBlock() | nodes.Block() | nodes.Scope() | nodes.ScopedEvalContextModifier():
                self._run(node.body, scope.new_child())
            case nodes.Include():
                self._write(str(Unknown("include")), node.lineno)
            case nodes.Break():
                raise _Break
            case nodes.Continue():
                raise _Continue

    def _loop(self, node: nodes.For, scope: Scope) -> None:
        """An unknown collection counts as one unknown item."""
        source = self.value(node.iter, scope)
        is_listed = isinstance(source, list | tuple | dict) or source is UNDEFINED or source is None
        items = []
        for each in list(source or ()) if is_listed else [unknown_from("each", source)]:
            self._choices.spend()
            inner = scope.new_child()
            self._assign(node.target, each, inner)
            if node.test is None or self._holds(node.test, inner):
                items.append(inner)
        for at, inner in enumerate(items):
            left = len(items) - at
            place = {"index": at + 1, "index0": at, "revindex": left, "revindex0": left - 1, "length": len(items)}
            inner["loop"] = Object("loop", place | {"first": at == 0, "last": left == 1})
            try:
                self._run(node.body, inner)
            except _Break:
                break
            except _Continue:
                continue
        if not items or (node.else_ and not is_listed):
            self._run(node.else_, scope.new_child())

    def _assign(self, target: nodes.Node, value: Value, scope: Scope) -> None:
        if isinstance(target, nodes.Name):
            scope[target.name] = value
        elif isinstance(target, nodes.NSRef) and isinstance(namespace := scope.get(target.name), Object):
            namespace.attributes[target.attr] = value
        elif isinstance(target, nodes.Tuple):
            for at, each in enumerate(target.items):
                self._assign(each, operations.item(value, at), scope)

    def _holds(self, test: nodes.Node, scope: Scope) -> bool:
        return self._is_true(self.value(test, scope), test)

    def _is_true(self, value: Value, site: nodes.Node) -> bool:
        return self._choices.decide(value, id(site)) if isinstance(value, Unknown) else bool(value)

    def value(self, node: nodes.Node, scope: Scope) -> Value:
        value = self._value(node, scope)
        size = len(value) if isinstance(value, str | list | dict) else 0
        self._choices.spend(1 + size // _CHARACTERS_IN_A_STEP)
        return value

    def _value(self, node: nodes.Node, scope: Scope) -> Value:
        match node:
            case nodes.TemplateData():
                return node.data
            case nodes.Const():
                return node.value
            case nodes.Name():
                return scope[node.name] if node.name in scope else self._global(node.name)
            case nodes.Call():
                return self._call(node, scope)
            case nodes.Getattr():
                return operations.attribute(self.value(node.node, scope), node.attr)
            case nodes.Getitem():
                return operations.item(self.value(node.node, scope), self.value(node.arg, scope))
            case nodes.Slice():
                return slice(*(each and self.value(each, scope) for each in (node.start, node.stop, node.step)))
            case nodes.List():
                return [self.value(each, scope) for each in node.items]
            case nodes.Tuple():
                return tuple(self.value(each, scope) for each in node.items)
            case nodes.Dict():
                pairs = [(self.value(pair.key, scope), self.value(pair.value, scope)) for pair in node.items]
                return {key if isinstance(key, str | int) else text_of(key): value for key, value in pairs}
            case nodes.Concat():
                return joined("", [text_of(self.value(each, scope)) for each in node.nodes])
            case nodes.Filter():
                return self._filter(node, scope, UNDEFINED)
            case nodes.Test():
                return tested(node.name, self.value(node.node, scope), self._arguments(node, scope)[0])
            case nodes.CondExpr():
                chosen = node.expr1 if self._holds(node.test, scope) else node.expr2
                return self.value(chosen, scope) if chosen else UNDEFINED
        return self._operation(node, scope)

    def _operation(self, node: nodes.Node, scope: Scope) -> Value:
        match node:
            case nodes.And() | nodes.Or():
                left = self.value(node.left, scope)
                if self._is_true(left, node) == isinstance(node, nodes.Or):
                    return left
                return self.value(node.right, scope)
            case nodes.Not():
                value = self.value(node.node, scope)
                return operations.negated(value) if isinstance(value, Unknown) else not value
            case nodes.BinExpr():
                return operations.binary(node.operator, self.value(node.left, scope), self.value(node.right, scope))
            case nodes.UnaryExpr():
                return operations.binary(node.operator, 0, self.value(node.node, scope))
            case nodes.Compare():
                left, verdict = self.value(node.expr, scope), True
                for operand in node.ops:
                    if not self._is_true(verdict, operand):
                        return False
                    right = self.value(operand.expr, scope)
                    left, verdict = right, operations.compare(operand.op, left, right)
                return verdict
        return Unknown(f"{type(node).__name__}@{node.lineno}")

    def _global(self, name: str) -> Value:
        found = self._lookup(name)
        return found if found is not None else _FUNCTIONS.get(name) or Unknown(name)

    def _arguments(
        self, node: nodes.Call | nodes.Filter | nodes.Test, scope: Scope
    ) -> tuple[list[Value], dict[str, Value]]:
        args = [self.value(each, scope) for each in node.args]
        kwargs = {str(each.key): self.value(each.value, scope) for each in node.kwargs}
        if node.dyn_args:
            more = self.value(node.dyn_args, scope)
            args += more if isinstance(more, list | tuple) else [more]
        if node.dyn_kwargs and isinstance(named := self.value(node.dyn_kwargs, scope), dict):
            kwargs.update((str(key), value) for key, value in named.items())
        return args, kwargs

    def _call(self, node: nodes.Call, scope: Scope, **extra: Value) -> Value:
        callee = self.value(node.node, scope)
        args, kwargs = self._arguments(node, scope)
        self.inner_line = node.lineno
        if not self.calls:
            self.line = node.lineno
        return self.call(callee, args, kwargs | extra)

    def _filter(self, node: nodes.Filter, scope: Scope, block: Value) -> Value:
        """A chain of filters that starts at no expression applies to the text of a `block`."""
        if isinstance(node.node, nodes.Filter):
            subject = self._filter(node.node, scope, block)
        else:
            subject = block if node.node is None else self.value(node.node, scope)
        return filtered(node.name, subject, *self._arguments(node, scope))


def _return(args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    raise _Return(args[0] if args else None)


def _range(args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    try:
        numbers = range(*args)
        check_size(len(numbers))
    except operations.FAILURES:
        return unknown_from("range", *args)
    return list(numbers)


def _zip(args: Sequence[Value], kwargs: Mapping[str, Value]) -> Value:
    are_lists = all(isinstance(each, list | tuple) and is_known(each) for each in args)
    return list(zip(*args, strict=False)) if are_lists else unknown_from("zip", *args)


_FUNCTIONS = {
    "return": function("return", _return),
    "range": function("range", _range),
    "zip": function("zip", _zip),
    "dict": function("dict", lambda args, kwargs: unknown_from("dict", *args) if args else dict(kwargs)),
    "namespace": function("namespace", lambda args, kwargs: Object("namespace", dict(kwargs))),
}
