"""Signal receivers: they are entry points, and they are given the rows that their signal is sent with."""

from collections import defaultdict
from itertools import count

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Arguments,
    Const,
    External,
    Func,
    Handle,
    Value,
    handle,
    mapping,
    options,
    union,
)
from analyzer.evaluate.library import Frame
from analyzer.flows.entries import Entry
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import given, last_name, leaves
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.syntax import nodes

_SIGNAL = "django.signal"
_RECEIVER = "django.receiver"
_SENDS = frozenset({"send", "send_robust", "asend", "asend_robust"})
_USER_SIGNALS = ("user_logged_in", "user_logged_out", "user_signed_up")


class Signals(Part):
    kinds = (_SIGNAL, _RECEIVER)

    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._numbers = count(1)
        self._senders: dict[Function, dict[Value, None]] = {}
        self._links: dict[Function, dict[Value, None]] = {}
        self._given_user: set[Function] = set()
        self._listens_to: dict[Function, dict[Value, None]] = defaultdict(dict)
        """The application's own signals that each receiver is connected to."""
        self._sent: dict[Value, dict[str, dict[Value, None]]] = defaultdict(lambda: defaultdict(dict))
        """For each of those signals, the rows and models that are sent under each name."""

    def new(self, frame: Frame) -> Handle:
        """A signal of the application's own. A module or class body runs once, so each that it makes gets a number."""
        number = 0 if frame.function else next(self._numbers)
        return handle(_SIGNAL, {"number": Const(number)}, typed=True)

    def decorator(self, arguments: Arguments) -> Handle:
        """The decorator that `receiver(post_save, sender=Order)` gives."""
        signal, sender = arguments.get(0, "signal"), arguments.get(None, "sender")
        return handle(_RECEIVER, {"signal": signal or NONE, "sender": sender or NONE})

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        function = arguments.get(0)
        if type(callee) is not Handle or callee.kind != _RECEIVER or function is None:
            return None
        self.connect(callee.need("signal"), function, callee.get("sender"))
        return function

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        if name in _SENDS:
            self._send(frame, receiver, arguments)
            return RUN_TIME
        function = arguments.get(0, "receiver")
        if name != "connect" or function is None:
            return None
        self.connect(receiver, function, arguments.get(1, "sender"))
        return NONE

    def _send(self, frame: Frame, signal: Value, arguments: Arguments) -> None:
        catalog = self._orm.catalog
        for name, value in (*zip(["sender"], arguments.positional, strict=False), *arguments.keywords):
            for option in options(value):
                if model := catalog.of_row(option):
                    self._sent[signal][name][self._orm.row(model)] = None
                elif model := catalog.of_value(option):
                    self._sent[signal][name][catalog.as_value(model)] = None

    def connect(self, signals: Value, function: Value, sender: Value | None) -> None:
        for signal in leaves(signals):
            name = last_name(signal.name) if type(signal) is External else "of the application"
            self._orm.world.mark_entry(function, Entry("signal", name))
            self._orm.relations.listeners.note(name, given(sender))
            if type(function) is not Func:
                continue
            target = (function.wrapped if type(function.wrapped) is Func else function).function
            if type(signal) is Handle:
                self._listens_to[target][signal] = None
            # What `m2m_changed` calls its sender is the table between two models.
            if sender and given(sender):
                (self._links if name == "m2m_changed" else self._senders).setdefault(target, {})[sender] = None
            if name in _USER_SIGNALS:
                self._given_user.add(target)

    def _written_senders(self, function: Function) -> list[Value]:
        """The senders in a function's decorators. A decorator below `@receiver` runs it before it is connected."""
        calls = [each.value for each in function.node.decorators[:-1] if type(each.value) is nodes.Call]
        written = [
            keyword.value
            for call in calls
            for keyword in call.keywords
            if keyword.name == "sender" and type(keyword.value) in (nodes.Name, nodes.Attribute)
        ]
        return [self._orm.world.frame(function.module, function.node.line).evaluate(each) for each in written]

    def argument(self, function: Function, parameter: nodes.Parameter) -> Value | None:
        """What a receiver is given for a parameter; for `**kwargs`, a dictionary of all that is known."""
        if parameter.name in ("instance", "sender") and function.node.parameters[-1].kind == "**":
            self._orm.world.run_mentions(".connect(")
        if parameter.kind != "**":
            return self._named(function, parameter.name)
        if all(function not in each for each in (self._senders, self._links, self._listens_to, self._given_user)):
            return None
        sent = [name for signal in self._own_signals(function) for name in self._sent[signal]]
        known = {name: self._named(function, name) for name in ("instance", "sender", "user", *sent)}
        entries = [(Const(name), value) for name, value in known.items() if value]
        return mapping(entries, exact=False) if entries else None

    def _own_signals(self, function: Function) -> list[Value]:
        """The application's signals that a function receives, after evaluating the code that sends signals."""
        signals = list(self._listens_to.get(function, ()))
        for method in sorted(_SENDS) if signals else ():
            self._orm.world.run_mentions(f".{method}(")
        return signals

    def _declares(self, model: Model, link: Model) -> bool:
        many = (self._orm.relations.get(model, name) for name, field in model.fields.items() if field.kind == "many")
        return any(each and each.through is link for each in many)

    def _named(self, function: Function, name: str) -> Value | None:
        catalog = self._orm.catalog
        if name == "user" and function in self._given_user:
            return self._orm.row(catalog.user(function.module))
        if name == "instance" and function in self._links:
            links = [catalog.resolve(each) for each in self._links[function]]
            owners = [each for each in catalog.installed() if any(self._declares(each, link) for link in links)]
            return union(map(self._orm.row, owners)) if owners else None
        if name in ("instance", "sender"):
            named = self._senders.get(function) or self._written_senders(function)
            senders = [each for sender in named for each in leaves(sender)]
            if models := [model for model in map(catalog.resolve, senders) if not model.abstract]:
                return union(map(self._orm.row if name == "instance" else catalog.as_value, models))
        sent = [value for signal in self._own_signals(function) for value in self._sent[signal].get(name, ())]
        return union(sent) if sent else None
