"""`method_decorator`: the rows that a view decorator passes to the method that it wraps."""

from collections import defaultdict

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import RUN_TIME, Arguments, Const, Func, Handle, Value, handle, options, union
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.core.reading import first_string, leaves
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.libraries.orm.django.requests import request

_DECORATOR = "django.method_decorator"
_WRAPPED = "django.wrapped_method"
"""Stands for the method while its decorator is evaluated, and notes what it is called with."""


class MethodDecorators(Part):
    kinds = (_DECORATOR, _WRAPPED)

    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._methods: dict[str, Function] = {}
        self._passed: dict[tuple[Function, str], dict[Value, None]] = defaultdict(dict)

    def for_methods(self, arguments: Arguments) -> Handle | None:
        """What `method_decorator(decorator)` gives, if the decorator is the application's own."""
        decorator = arguments.get(0, "decorator")
        is_own = decorator is not None and any(type(each) is Func for each in leaves(decorator))
        return handle(_DECORATOR, {"decorator": decorator}) if decorator and is_own else None

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is not Handle:
            return None
        if callee.kind == _WRAPPED:
            self._note(self._methods[first_string(callee.get("method"))], arguments)
            return RUN_TIME
        method = arguments.get(0)
        if type(method) is Func:
            self._methods[method.function.id] = method.function
            wrapped = handle(_WRAPPED, {"method": Const(method.function.id)}, typed=True)
            for decorator in leaves(callee.need("decorator")):
                view = frame.call(decorator, Arguments((wrapped,)))
                frame.call(view, Arguments((request(),), more_keywords=RUN_TIME))
        return method

    def _note(self, method: Function, arguments: Arguments) -> None:
        names = [each.name for each in method.node.parameters[1:] if each.kind == "positional"]
        for name, value in (*zip(names, arguments.positional, strict=False), *arguments.keywords):
            for model in filter(None, map(self._orm.catalog.of_row, options(value))):
                self._passed[method, name][self._orm.row(model)] = None

    def argument(self, function: Function, name: str) -> Value | None:
        rows = self._passed.get((function, name))
        return union(rows) if rows else None
