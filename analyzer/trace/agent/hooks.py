"""Wraps a library's functions when it is imported. No fault of a hook ever reaches the program."""

from __future__ import annotations

import gc
import sys
from contextlib import suppress
from functools import partial, reduce, wraps
from time import perf_counter

from . import channel
from .stacks import MAX_PLACES, Stack, visit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType
    from typing import Any

    Function = Callable[..., Any]
    Access = tuple[object, ...]
    """Its kind, then plain values."""
    Describe = Callable[..., Access | None]
    """Takes the arguments of the function that it describes."""

_COROUTINE = 0x80

_patches: dict[str, list[tuple[str, Callable[[Function], Function]]]] = {}


def replace(module: str, names: str, wrap: Callable[[Function], Function]) -> None:
    """`names` are functions, or `Class.method`s. One that this version of the library lacks is passed over."""
    _patches.setdefault(module, []).extend((name, wrap) for name in names.split())


def record(module: str, names: str, describe: Describe) -> None:
    """Reports each call as an access, whether or not it succeeds."""
    replace(module, names, partial(_recording, describe))


def after(module: str, names: str, note: Callable[..., None]) -> None:
    """Calls `note(calling_frame, result, *arguments)` after each call of a method."""
    replace(module, names, partial(_noting, note))


def report(access: Access, stack: Stack, seconds: float | None) -> None:
    if not stack.internal and (access[0] == "task" or not stack.plumbing):
        places, built = tuple(stack.places[:MAX_PLACES]), tuple(stack.built)
        channel.send((access, places, built, stack.root, seconds))


def _finish(describe: Describe, started: float, args: Sequence[object], kwargs: dict[str, object]) -> None:
    seconds = perf_counter() - started
    with suppress(Exception):
        if access := describe(*args, **kwargs):
            report(access, Stack(sys._getframe(2)), seconds)


def hide_frame(error: BaseException) -> None:
    """Takes the wrapper out of the traceback; a bare `raise` does not put it back."""
    if error.__traceback__:
        BaseException.with_traceback(error, error.__traceback__.tb_next)


def _recording(describe: Describe, original: Function) -> Function:
    def recorded(*args: object, **kwargs: object) -> object:
        started = perf_counter()
        try:
            return original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            _finish(describe, started, args, kwargs)

    async def awaited(*args: object, **kwargs: object) -> object:
        started = perf_counter()
        try:
            return await original(*args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        finally:
            _finish(describe, started, args, kwargs)

    is_async = hasattr(original, "__code__") and original.__code__.co_flags & _COROUTINE
    return wraps(original)(awaited if is_async else recorded)


def _noting(note: Callable[..., None], original: Function) -> Function:
    # SQLAlchemy 1.4 reads a constructor's code, and needs a first parameter there.
    @wraps(original)
    def noted(instance: object, /, *args: object, **kwargs: object) -> object:
        try:
            result = original(instance, *args, **kwargs)
        except BaseException as error:
            hide_frame(error)
            raise
        try:  # noqa: SIM105  # `suppress` costs more than the note itself.
            note(sys._getframe(1), result, instance, *args)
        except Exception:
            pass
        return result

    return noted


def mark_internal(stack: Stack, frame: FrameType) -> None:
    if not stack.places:
        stack.internal = stack.complete = True


def _apply(module: ModuleType, name: str) -> None:
    for path, wrap in _patches[name]:
        with suppress(Exception):
            *owners, attribute = path.split(".")
            owner = reduce(getattr, owners, module)
            _assign(owner, attribute, wrap(vars(owner)[attribute]))


def _assign(owner: object, name: str, value: object) -> None:
    try:
        setattr(owner, name, value)
    except TypeError:
        # A type written in C. Changing its own table, unlike a proxy or a subclass, leaves every object's type alone.
        import ctypes

        gc.get_referents(vars(owner))[0][name] = value
        ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(owner)


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> object:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        spec = module.__spec__
        module.__loader__ = spec.loader = self._loader
        self._loader.exec_module(module)
        _apply(module, spec.name)


class _Finder:
    def __init__(self) -> None:
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        # Another tool's finder may ask all the others in turn, as this one does.
        if name not in _patches or name in self._searching:
            return None
        self._searching.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._searching.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
        return spec


def watch_imports() -> None:
    # `executemany` calls `execute`, a redirect sends again, and sending a task talks to Redis.
    visit(__name__, "recorded awaited", mark_internal)
    for name in _patches.keys() & sys.modules.keys():
        _apply(sys.modules[name], name)
    sys.meta_path.insert(0, _Finder())
