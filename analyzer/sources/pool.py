"""A supervised process pool: a task that crashes or hangs costs that task alone."""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import pebble

_Result = TypeVar("_Result")

WORKER_DEATHS = (pebble.ProcessExpired, TimeoutError, BrokenExecutor, MemoryError)
"""What a future raises when its task did not come back."""

_WALL_TIME_FACTOR = 3
_TIMER_SIGNAL = getattr(signal, "SIGPROF", None)

# Pebble's threads poll, and its default of 0.1 s would be most of a small scan.
pebble.CONSTS.sleep_unit = 0.02


@dataclass(frozen=True)
class Limited(Generic[_Result]):
    """A function with a limit on its processor time, which a busy machine does not use up."""

    function: Callable[..., _Result]
    seconds: float

    def __call__(self, *arguments: object) -> _Result:
        if _TIMER_SIGNAL is None:
            return self.function(*arguments)
        # The signal's default action ends the process, even in native code.
        signal.signal(_TIMER_SIGNAL, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, self.seconds)
        try:
            return self.function(*arguments)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


class Death(NamedTuple):
    cause: str
    repeatable: bool
    """The task's input caused it, not the state of the machine."""


def explain_death(error: BaseException, seconds: float) -> Death:
    number = -error.exitcode if isinstance(error, pebble.ProcessExpired) else 0
    if isinstance(error, TimeoutError) or number == _TIMER_SIGNAL:
        return Death(f"took more than {seconds:g} s", repeatable=bool(number))
    if number == signal.SIGSEGV:
        return Death("crashed", repeatable=True)
    return Death("was killed or ran out of memory", repeatable=False)


class SupervisedPool(Executor):
    """Starts its workers with the first task. Shutting down kills them, whatever they are doing."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._pool: pebble.ProcessPool | None = None

    def submit(self, function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        if self._pool is None or not self._pool.active:
            self.shutdown()
            self._pool = pebble.ProcessPool(self._workers, initializer=_prepare_worker, context=_context())
        timeout = function.seconds * _WALL_TIME_FACTOR if isinstance(function, Limited) else None
        return self._pool.schedule(function, args, kwargs, timeout)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            self._pool.stop()
            self._pool.join()
            self._pool = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _context() -> Any:
    if sys.platform == "linux":
        return multiprocessing.get_context("fork")
    # A fresh interpreter would otherwise import from the current folder, which may be the scanned repository.
    os.environ["PYTHONSAFEPATH"] = "1"
    return multiprocessing.get_context("spawn")


def _prepare_worker() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.disable()
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Trees are millions of objects with few cycles, which the default thresholds would walk again and again.
    gc.freeze()
    gc.set_threshold(200_000, 20, 20)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
