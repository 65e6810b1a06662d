"""Asks the libraries in turn. Each question goes only to those that implement its hook."""

from collections.abc import Callable, Sequence
from typing import ParamSpec, TypeVar

from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Frame, Library

_P = ParamSpec("_P")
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
        self.call = _first_of_three([each.call for each in awake])
        self.guess_call = _first([each.guess_call for each in awake])
        self.unfollowed = _first_of_three([each.unfollowed for each in libraries])
        self.called_library = _first([each.called_library for each in libraries])
        self.saw_attribute = _first([each.saw_attribute for each in libraries])
        self.saw_call = _first([each.saw_call for each in libraries])
        self.attribute = _first_of_three([each.attribute for each in awake])
        self.set_attribute = _first([each.set_attribute for each in libraries])
        self.item = _first_of_three([each.item for each in libraries])
        self.set_item = _first([each.set_item for each in libraries])
        self.element = _first([each.element for each in libraries])
        self.enter = _first([each.enter for each in libraries])
        self.awaited = _first([each.awaited for each in libraries])
        self.tested = _first([each.tested for each in libraries])
        self.operate = _first([each.operate for each in libraries])
        self.annotated = _first([each.annotated for each in libraries])
        self.parameter = _first([each.parameter for each in libraries])


def _implemented(hooks: list[_Hook]) -> list[_Hook]:
    return [hook for hook in hooks if not hook.__qualname__.startswith(f"{Library.__name__}.")]


def _first(hooks: list[Callable[_P, Value | None]]) -> Callable[_P, Value | None]:
    implemented = _implemented(hooks)

    def ask(*arguments: _P.args, **keywords: _P.kwargs) -> Value | None:
        for hook in implemented:
            answer = hook(*arguments, **keywords)
            if answer is not None:
                return answer
        return None

    return ask


def _first_of_three(
    hooks: list[Callable[[Frame, Value, _A], Value | None]],
) -> Callable[[Frame, Value, _A], Value | None]:
    """As `_first`, for the hooks that are asked most. A call with plain arguments takes half the time."""
    implemented = _implemented(hooks)

    def ask(frame: Frame, subject: Value, argument: _A) -> Value | None:
        for hook in implemented:
            answer = hook(frame, subject, argument)
            if answer is not None:
                return answer
        return None

    return ask
