"""Asks the libraries in turn. Each question goes only to those that implement its hook and care about its subject."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Generic, ParamSpec, TypeVar

from analyzer.evaluate.domain.values import Arguments, Class, External, Handle, Instance, Member, ModuleRef, Value
from analyzer.evaluate.library import SCANNED, Frame, Library

_P = ParamSpec("_P")
_S = TypeVar("_S")
_A = TypeVar("_A")
_Hook = TypeVar("_Hook", bound=Callable[..., object])


class Hooks:
    def __init__(self) -> None:
        self.watched: frozenset[str] = frozenset()
        """The attributes and keys that the libraries are asked about even on a receiver of unknown type."""
        self._libraries: Sequence[Library] = ()
        self._packages: set[str] = set()

    def note_external(self, dotted: str) -> None:
        """Brings in the libraries that wait for this name's package."""
        package = dotted.partition(".")[0]
        if package not in self._packages:
            self._packages.add(package)
            if any(each.waits_for_import and each.knows(package) for each in self._libraries):
                self.connect(self._libraries)

    def watch(self, name: str) -> None:
        self.watched |= {name}

    def connect(self, libraries: Sequence[Library]) -> None:
        """Apart from the constructor, since a library may call `watch` while it is being made."""
        self._libraries = libraries
        awake = [each for each in libraries if not each.waits_for_import or any(map(each.knows, self._packages))]
        self._calls = _Routes([(each, each.call) for each in awake])
        self._guesses = _Routes([(each, each.guess_call) for each in awake])
        self._attributes = _Routes([(each, each.attribute) for each in awake])
        self.unfollowed = _first_of_three([each.unfollowed for each in libraries])
        self.called_library = _first([each.called_library for each in libraries])
        self.saw_attribute = _first([each.saw_attribute for each in libraries])
        self.saw_call = _first([each.saw_call for each in libraries])
        self.computed_attribute = _first([each.computed_attribute for each in libraries])
        self.set_attribute = _first([each.set_attribute for each in libraries])
        self.item = _first_of_three([each.item for each in libraries])
        self.set_item = _first([each.set_item for each in libraries])
        self.element = _first([each.element for each in libraries])
        self.enter = _first([each.enter for each in libraries])
        self.awaited = _first([each.awaited for each in libraries])
        self.tested = _first([each.tested for each in libraries])
        self.operate = _first_of_three([each.operate for each in libraries])
        self.annotated = _first([each.annotated for each in libraries])
        self.parameter = _first([each.parameter for each in libraries])

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        hooks = self._calls.to(callee.receiver, callee.name) if type(callee) is Member else self._calls.to(callee, "")
        for hook in hooks:
            answer = hook(frame, callee, arguments)
            if answer is not None:
                return answer
        return None

    def guess_call(self, frame: Frame, receiver: Value, method: str, arguments: Arguments) -> Value | None:
        for hook in self._guesses.to(receiver, method):
            answer = hook(frame, receiver, method, arguments)
            if answer is not None:
                return answer
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        for hook in self._attributes.to(receiver, name):
            answer = hook(frame, receiver, name)
            if answer is not None:
                return answer
        return None


class _Routes(Generic[_Hook]):
    """The libraries' versions of one hook, sorted by `Library.subjects`."""

    def __init__(self, hooks: list[tuple[Library, _Hook]]) -> None:
        subjects = {hook: {*map(_family, each.subjects)} for each, hook in hooks if _is_implemented(hook)}
        listed = set[str]().union(*subjects.values())
        self._all = list(subjects)
        self._for_any = [hook for hook, own in subjects.items() if not own]
        self._by_subject = {each: [hook for hook, own in subjects.items() if each in own or not own] for each in listed}
        self._names = {each[1:] for each in listed if each.startswith(".")}

    def to(self, owner: Value, name: str) -> list[_Hook]:
        if name in self._names or (type(owner) is Member and owner.name in self._names):
            return self._all
        if type(owner) is External:
            return self._by_subject.get(_family(owner.name), self._for_any)
        if type(owner) is Handle:
            return self._by_subject.get(_family(owner.kind), self._for_any)
        if type(owner) is Instance or type(owner) is Class or type(owner) is ModuleRef:
            return self._by_subject.get(SCANNED, self._for_any)
        return self._for_any


@lru_cache(maxsize=1 << 14)
def _family(subject: str) -> str:
    """The first word of a dotted name or kind: `flask` for `flask_login.current_user`."""
    return subject if subject.startswith(".") else subject.partition(".")[0].partition("_")[0]


def _is_implemented(hook: Callable[..., object]) -> bool:
    return not hook.__qualname__.startswith(f"{Library.__name__}.")


def _first(hooks: list[Callable[_P, Value | None]]) -> Callable[_P, Value | None]:
    implemented = list(filter(_is_implemented, hooks))

    def ask(*arguments: _P.args, **keywords: _P.kwargs) -> Value | None:
        for hook in implemented:
            answer = hook(*arguments, **keywords)
            if answer is not None:
                return answer
        return None

    return ask


def _first_of_three(hooks: list[Callable[[Frame, _S, _A], Value | None]]) -> Callable[[Frame, _S, _A], Value | None]:
    """As `_first`, for the hooks that are asked most. A call with plain arguments takes half the time."""
    implemented = list(filter(_is_implemented, hooks))

    def ask(frame: Frame, subject: _S, argument: _A) -> Value | None:
        for hook in implemented:
            answer = hook(frame, subject, argument)
            if answer is not None:
                return answer
        return None

    return ask
