"""Finds the application code behind a call into a library."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    Place = tuple[str, int, str]
    """A file, a line and a function."""
    Places = tuple[Place, ...]
    Visitor = Callable[["Stack", FrameType], None]

TESTS = "tests"
MAX_PLACES = 32

_PLUMBING = ("kombu.", "celery.backends.", "rq.", "dramatiq.", "huey.", "arq.")
_NEARBY = 16
_MAX_BUILDERS = 3
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_SCRIPTS = os.path.dirname(sys.executable or "")

own_packages: set[str] = set()
visitors: dict[str, dict[str, Visitor]] = {}
"""By module and function: what to do on meeting a library's frame."""

_IN_PLUMBING: dict[str, Visitor] = {}
_files: dict[str, str | dict[str, Visitor]] = {}
"""The path of each application file, and the visitors of each library file."""


class Stack:
    """The application's frames, innermost first."""

    def __init__(self, frame: FrameType | None) -> None:
        self.places: list[Place] = []
        self.built: list[Place] = []
        """Where a lazy query was put together, or a flushed object changed."""
        self.root = ""
        """The framework that called the outermost frame, or TESTS. What lies beyond it did not make the access."""
        self.internal = False
        """Whether a library does this as part of a call that is recorded itself."""
        self.plumbing = False
        """Whether a task queue does this for its own bookkeeping."""
        self.complete = False
        self.walk(frame)
        greenlet = sys.modules.get("greenlet")
        if greenlet and not self.complete and (parent := greenlet.getcurrent().parent):
            self.walk(parent.gr_frame)

    def walk(self, frame: FrameType | None) -> None:
        while frame is not None:
            code = frame.f_code
            role = _files.get(code.co_filename)
            if role is None:
                role = _classify(frame)
            if isinstance(role, str):
                self.places.append((role, frame.f_lineno or 0, function_of(code)))
            elif role is _IN_PLUMBING:
                self.plumbing |= not self.places
            elif code.co_name in role:
                # A visitor reads a library's variables, which another version may name otherwise.
                with suppress(Exception):
                    role[code.co_name](self, frame)
                if self.complete:
                    return
            frame = frame.f_back

    def continue_with(self, earlier: Stack | None) -> None:
        """Adds the frames of the code that handed this work to another thread or task."""
        if earlier is not None:
            self.built += () if self.places else earlier.built
            self.places += earlier.places[:MAX_PLACES]
            self.root, self.complete = earlier.root, True


def nearest_places(frame: FrameType | None) -> Places:
    """The application frame that called into a library, and its direct callers. Far cheaper than a whole stack."""
    places: list[Place] = []
    for _ in range(_NEARBY):
        if frame is None or len(places) == _MAX_BUILDERS:
            break
        role = _files.get(frame.f_code.co_filename)
        if role is None:
            role = _classify(frame)
        if isinstance(role, str):
            places.append((role, frame.f_lineno or 0, function_of(frame.f_code)))
        elif places:
            break
        frame = frame.f_back
    return tuple(places)


def function_of(code: CodeType) -> str:
    return getattr(code, "co_qualname", code.co_name)


def application_path(filename: str, module: str) -> str:
    """Empty for a library, a template or generated code."""
    if filename.startswith("<") or module.startswith(__name__.partition(".")[0] + "."):
        return ""
    path = os.path.abspath(filename)
    if "site-packages" in path or "dist-packages" in path:
        return path if module.partition(".")[0] in own_packages else ""
    if path.startswith(_STANDARD_LIBRARY) or os.path.dirname(path) == _SCRIPTS:
        return ""
    return path if path.endswith(".py") or module == "__main__" else ""


def _classify(frame: FrameType) -> str | dict[str, Visitor]:
    filename, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
    library = _IN_PLUMBING if module.startswith(_PLUMBING) else {}
    role = _files[filename] = visitors.get(module) or application_path(filename, module) or library
    return role


def visit(module: str, functions: str, visitor: Visitor) -> None:
    visitors.setdefault(module, {}).update(dict.fromkeys(functions.split(), visitor))


def stop_at(module: str, functions: str, root: str) -> None:
    def stop(stack: Stack, frame: FrameType) -> None:
        stack.root, stack.complete = root, True

    visit(module, functions, stop)
