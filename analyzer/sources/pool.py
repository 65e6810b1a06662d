"""A supervised process pool: a task that crashes or hangs costs that task alone.

It changes process-wide state, so only our own processes may import it; see `scan/isolated.py`.
"""

import faulthandler
import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import pebble

from analyzer import limits

if sys.platform != "win32":
    import resource

_Result = TypeVar("_Result")

WORKER_DEATHS = (pebble.ProcessExpired, TimeoutError, BrokenExecutor, MemoryError)
"""The errors that a future raises when its worker died or ran out of memory."""

_RECURSION_LIMIT = 3000

# Pebble's threads poll, and its default of 0.1 s would be most of a small scan.
pebble.CONSTS.sleep_unit = 0.02

NO_FORK = threading.Lock()
"""Hold it in native code that takes locks of its own, as OpenSSL does. The pool forks from another thread at any time,
and a worker that inherits a held lock waits for it forever."""
if sys.platform != "win32":
    os.register_at_fork(before=NO_FORK.acquire, after_in_parent=NO_FORK.release, after_in_child=NO_FORK.release)


@dataclass(frozen=True)
class Limited(Generic[_Result]):
    """A function that runs with limits on its processor time and its memory."""

    function: Callable[..., _Result]
    seconds: float
    megabytes: int = 0

    def __call__(self, *arguments: object) -> _Result:
        with _time_limit(self.seconds), _memory_limit(self.megabytes):
            return self.function(*arguments)


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    with ExitStack() as undo:
        if sys.platform != "win32":
            # The signal's default action ends the process, even in native code.
            signal.signal(signal.SIGPROF, signal.SIG_DFL)
            signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            undo.callback(signal.setitimer, signal.ITIMER_PROF, 0)
        yield


@contextmanager
def _memory_limit(megabytes: int) -> Iterator[None]:
    with ExitStack() as undo:
        if sys.platform == "linux" and megabytes and not memory_cap():
            in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            undo.callback(resource.setrlimit, resource.RLIMIT_AS, resource.getrlimit(resource.RLIMIT_AS))
            resource.setrlimit(resource.RLIMIT_AS, (in_use + megabytes * limits.MEGABYTE, resource.RLIM_INFINITY))
            # Standard error is silenced, because native code prints its own message when memory runs out.
            stderr = os.dup(2)
            undo.callback(os.close, stderr)
            undo.callback(os.dup2, stderr, 2)
            os.dup2(undo.enter_context(open(os.devnull, "wb")).fileno(), 2)
        yield


@cache
def memory_cap() -> int:
    """The user's limit on address space (`ulimit -v`) in bytes, or 0. It is cached before we set a limit of our own."""
    if sys.platform == "win32":
        return 0
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return 0 if limit == resource.RLIM_INFINITY else limit


class Death(NamedTuple):
    """Why a worker ended before its task did."""

    cause: str
    transient: bool = True
    """Whether the same input might succeed on another run or machine. Such a failure must not be cached."""
    external: bool = False
    """Whether the cause lay outside the worker, so that trying again at once is worth while."""
    in_one_step: bool = True
    """False if the task as a whole took too long, so that the file it was working on is not to blame."""


def explain_death(error: BaseException, seconds: float, step_seconds: float = 0) -> Death:
    """`seconds` was the task's time limit, and `step_seconds` the limit that `scan.watch` set for each file."""
    number = -error.exitcode if isinstance(error, pebble.ProcessExpired) else 0
    if isinstance(error, TimeoutError):
        cause = f"did not end within {seconds * limits.WALL_TIME_FACTOR:g} s"
        return Death(cause, external=True, in_one_step=False)
    if number == getattr(signal, "SIGPROF", None):
        return Death(f"took more than {seconds:g} s", in_one_step=False)
    if number == getattr(signal, "SIGVTALRM", None):
        return Death(f"took more than {step_seconds:g} s")
    if isinstance(error, MemoryError) or number == signal.SIGABRT:
        return Death("needs too much memory")
    if number == signal.SIGSEGV:
        return Death("crashed", transient=bool(memory_cap()))
    return Death("was killed or ran out of memory", external=True)


class SupervisedPool(Executor):
    """Starts its workers with the first task. Shutting down kills them, whatever they are doing."""

    def __init__(self, workers: int, tasks_per_worker: int = 0) -> None:
        self._workers = workers
        self._tasks_per_worker = tasks_per_worker
        self._pool: pebble.ProcessPool | None = None

    def submit(self, function: Callable[..., _Result], /, *args: Any, **kwargs: Any) -> Future[_Result]:
        if self._pool is None or not self._pool.active:
            self.shutdown()
            self._pool = _start(self._workers, self._tasks_per_worker)
        timeout = function.seconds * limits.WALL_TIME_FACTOR if isinstance(function, Limited) else None
        return self._pool.schedule(function, args, kwargs, timeout)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        if self._pool is not None:
            self._pool.stop()  # type: ignore[no-untyped-call]
            self._pool.join()
            self._pool = None


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _start(workers: int, tasks_per_worker: int) -> pebble.ProcessPool:
    pool = pebble.ProcessPool(workers, tasks_per_worker, initializer=_prepare_worker, context=_context())
    if threading.current_thread() is not threading.main_thread():
        # A forked worker keeps the stack of the thread that forked it, and the analysis runs on a very large one.
        # Forking from a thread of the default size makes the same files overflow the parser's stack in every worker.
        threading.stack_size(0)
        starter = threading.Thread(target=lambda: pool.active)
        starter.start()
        starter.join()
    return pool


def _context() -> Any:
    if sys.platform == "linux":
        return multiprocessing.get_context("fork")
    # A fresh interpreter would otherwise import from the current folder, which may be the scanned repository.
    os.environ["PYTHONSAFEPATH"] = "1"
    return multiprocessing.get_context("spawn")


def _prepare_worker() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.disable()
    sys.setrecursionlimit(_RECURSION_LIMIT)
    if sys.platform != "win32":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Collect rarely: syntax trees have millions of objects and few cycles, so frequent collections only cost time.
    gc.freeze()
    gc.enable()
    gc.set_threshold(200_000, 20, 20)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
