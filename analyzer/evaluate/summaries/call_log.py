"""What the calls that were followed leave for the end: who has callers, and which calls to try again."""

from collections.abc import Set

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.effects import Effect, Site
from analyzer.evaluate.domain.values import Bound, Func

TypeOnlyCall = tuple[Site, Func, Bound, int]
"""A call whose argument at that index is an object of which only the class is known."""


class CallLog:
    def __init__(self) -> None:
        self._called: set[Function] = set()
        self._named_closures: set[tuple[Function | None, str]] = set()
        self._type_only: dict[TypeOnlyCall, None] = {}

    @property
    def called(self) -> Set[Function]:
        """The functions that depend on their arguments, and that some scanned code passes arguments to."""
        return self._called

    def note_called(self, function: Function) -> None:
        self._called.add(function)

    def note_closure_call(self, closure: Function, name: str) -> None:
        """A function that a factory returned was called, and made a flow with a name that the factory gave it."""
        self._named_closures.add((closure, name))

    def is_listed_at_closure_call(self, effect: Effect) -> bool:
        return (effect.closure, effect.printed) in self._named_closures

    def note_type_only(self, call: TypeOnlyCall) -> None:
        self._type_only[call] = None

    def type_only_calls(self) -> list[TypeOnlyCall]:
        return list(self._type_only)
