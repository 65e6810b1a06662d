"""What the library asks of each family of Django's objects."""

from analyzer.evaluate.domain.definitions import ClassInfo, Function
from analyzer.evaluate.domain.values import Arguments, Const, Handle, Value, handle
from analyzer.evaluate.library import Frame

OVERRIDE = "django.override"
"""A method of Django's that the application overrides. A call of it also gives the flows of Django's version."""


def overriding(receiver: Value, name: str, method: Value) -> Handle:
    return handle(OVERRIDE, {"receiver": receiver, "name": Const(name), "method": method})


class Part:
    """Each hook gets only the part's own handles, classes and instances, and returns None to leave them to Python."""

    kinds: tuple[str, ...] = ()
    """The kinds of its handles."""

    def note_class(self, cls: ClassInfo) -> bool:
        """Whether a scanned class is this part's."""
        return False

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        return None

    def construct(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        """A call of a class or handle."""
        return None

    def method(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        """A call of a method that Django defines."""
        return None

    def overridden(self, frame: Frame, receiver: Value, name: str, arguments: Arguments) -> Value | None:
        """A call of the application's own version of such a method."""
        return self.method(frame, receiver, name, arguments)

    def item(self, frame: Frame, receiver: Value, key: Value) -> Value | None:
        return None

    def element(self, frame: Frame, collection: Value) -> Value | None:
        return None

    def parameter(self, frame: Frame, cls: ClassInfo, function: Function, name: str, deps: int) -> Value | None:
        """What Django passes to a method of one of the part's classes."""
        return None

    def finish(self) -> None:
        """Records the flows that declarations make."""
