"""Signal receivers: they are entry points, and a model signal gives them an instance of its sender."""

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import NONE, Arguments, External, Func, Handle, Value, handle, union
from analyzer.evaluate.library import Frame
from analyzer.flows.entries import Entry
from analyzer.libraries.orm.core.reading import given, last_name, leaves
from analyzer.libraries.orm.django.orm import DjangoOrm
from analyzer.libraries.orm.django.part import Part
from analyzer.syntax import nodes

SIGNAL = "django.signal"
_RECEIVER = "django.receiver"


class Signals(Part):
    kinds = (SIGNAL, _RECEIVER)

    def __init__(self, orm: DjangoOrm) -> None:
        self._orm = orm
        self._senders: dict[Function, dict[Value, None]] = {}
        self._given_user: set[Function] = set()
        self._searched = False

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
        function = arguments.get(0, "receiver")
        if name != "connect" or function is None:
            return None
        self.connect(receiver, function, arguments.get(1, "sender"))
        return NONE

    def connect(self, signals: Value, function: Value, sender: Value | None) -> None:
        for signal in leaves(signals):
            name = last_name(signal.name) if type(signal) is External else "of the application"
            self._orm.world.mark_entry(function, Entry("signal", name))
            # What `m2m_changed` calls its sender is the table between two models.
            if type(function) is Func and sender and given(sender) and name != "m2m_changed":
                target = function.wrapped if type(function.wrapped) is Func else function
                self._senders.setdefault(target.function, {})[sender] = None
            if type(function) is Func and name in ("user_logged_in", "user_logged_out"):
                self._given_user.add(function.function)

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

    def argument(self, function: Function, name: str) -> Value | None:
        """A receiver's `instance`, `sender` or `user`."""
        if name == "user":
            return self._orm.row(self._orm.catalog.user(function.module)) if function in self._given_user else None
        if not self._searched and function not in self._senders:
            self._searched = True
            self._orm.world.run_mentions("sender=")
        catalog = self._orm.catalog
        named = self._senders.get(function) or self._written_senders(function)
        senders = [each for sender in named for each in leaves(sender)]
        models = [model for model in map(catalog.resolve, senders) if not model.abstract]
        if not models:
            return None
        return union([self._orm.row(model) if name == "instance" else catalog.as_value(model) for model in models])
