"""The rows that a function gets because it is registered for a model: as a listener, or by `singledispatch`."""

from collections import defaultdict
from collections.abc import Iterator

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import Arguments, Func, Instance, Value, literal, options, union
from analyzer.libraries.orm.sqlalchemy.handles import SESSION
from analyzer.libraries.orm.sqlalchemy.models import Catalog
from analyzer.syntax import nodes
from analyzer.syntax.reading import words_in

_FLUSH_EVENTS = frozenset(f"{when}_{what}" for when in ("before", "after") for what in ("insert", "update", "delete"))
_TARGET_FIRST = frozenset({"load", "refresh", "set", "append", "remove", "bulk_replace", "modified"})
"""The events of an instance or an attribute. The listeners of flush events take the mapper and a connection first."""
_CONNECTION, _TARGET = 1, 2


class Listeners:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._registered: dict[Function, dict[tuple[Value, str], None]] = defaultdict(dict)

    def listen(self, given: Arguments) -> None:
        """Notes a call of `event.listen`."""
        subject, event, listener = given.get(0, "target"), literal(given.get(1, "identifier")), given.get(2, "fn")
        if subject and event and type(listener) is Func and not subject.deps:
            self._registered[listener.function][subject, event] = None

    def argument(self, function: Function, parameter: nodes.Parameter) -> Value | None:
        """The `connection` or `target` of a listener such as `after_insert(mapper, connection, target)`."""
        if not self._catalog.classes or (not function.node.decorators and function not in self._registered):
            return None
        position = function.node.parameters.index(parameter) - (function.binding == "classmethod")
        found: list[Value] = []
        if position == 0 and function.owner is None:
            found += self._dispatched_on(function)
        for subject, event in self._heard_by(function):
            if event in _FLUSH_EVENTS and position == _CONNECTION:
                return SESSION
            if position == (_TARGET if event in _FLUSH_EVENTS else 0 if event in _TARGET_FIRST else None):
                found += [Instance(model.cls) for each in options(subject) if (model := self._catalog.model_of(each))]
        return union(found) if found else None

    def _dispatched_on(self, function: Function) -> Iterator[Value]:
        """The row that `@show.register(Model)` passes to a variant of a `singledispatch` function."""
        for call in (each.value for each in function.node.decorators):
            if type(call) is nodes.Call and next(words_in(call), "") == "register" and len(call.args) == 1:
                subject = self._catalog.world.scratch(function.module).evaluate(call.args[0])
                if model := self._catalog.model_of(subject):
                    yield Instance(model.cls)

    def _heard_by(self, function: Function) -> Iterator[tuple[Value, str]]:
        yield from self._registered.get(function, ())
        for call in (each.value for each in function.node.decorators):
            if type(call) is nodes.Call and next(words_in(call), "") == "listens_for" and len(call.args) >= 2:
                frame = self._catalog.world.frame(function.module, call.line)
                subject, event = call.args[0], literal(frame.evaluate(call.args[1])) or ""
                is_of_attribute = event in _TARGET_FIRST - {"load", "refresh"}
                if is_of_attribute and type(subject) is nodes.Attribute:
                    subject = subject.value
                yield frame.evaluate(subject), event
