"""Runs an ingest's tasks in this process, on this machine's cores or on a cluster, and takes the results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Protocol, TypeVar

from analyzer import limits
from analyzer.errors import InputError

A = TypeVar("A")
R = TypeVar("R")

_WORTH_A_POOL = limits.MEGABYTE
"""So many bytes take about as long to read as processes take to start."""
_TASKS_A_WORKER = 3


class _Executor(Protocol):
    def submit(self, function: Callable[..., R], /, *arguments: Any) -> Future[R]: ...


class Workers:
    """With no executor, each task runs at once."""

    def __init__(self, executor: _Executor | None = None, count: int = 1, *, are_remote: bool = False) -> None:
        self.count = count
        self.are_remote = are_remote
        self._executor = executor
        self._bytes = 0
        self._pending: deque[tuple[Future[Any], Callable[[Any], None]]] = deque()

    def submit(self, task: Callable[[A], R], argument: A, size: int, then: Callable[[R], None]) -> None:
        """`then` gets the result, after those of all earlier tasks. Waits while too many are out, so memory is flat."""
        self._bytes += size
        if self._executor is None or not (self.are_remote or self._bytes >= _WORTH_A_POOL):
            then(task(argument))
            return
        self._pending.append((self._executor.submit(task, argument), then))
        self._take(self.count * _TASKS_A_WORKER)

    def after(self, then: Callable[[], None]) -> None:
        """Calls it once the results of all tasks so far have been taken."""
        done: Future[None] = Future()
        done.set_result(None)
        self._pending.append((done, lambda _: then()))
        self._take(self.count * _TASKS_A_WORKER)

    def wait(self) -> None:
        self._take(0)

    def _take(self, leaving: int) -> None:
        while self._pending and (len(self._pending) > leaving or self._pending[0][0].done()):
            future, then = self._pending.popleft()
            then(future.result())


@contextmanager
def start_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """Without a number of jobs, one for each core."""
    if scheduler:
        from analyzer.cluster import connect

        with connect(scheduler) as cluster:
            yield Workers(cluster, cluster.workers, are_remote=True)
    elif jobs == 1:
        yield Workers()
    else:
        from analyzer.sources.pool import WORKER_DEATHS, SupervisedPool, usable_cores

        count = jobs or usable_cores()
        with SupervisedPool(count) as pool:
            try:
                yield Workers(pool if count > 1 else None, count)
            except WORKER_DEATHS:
                raise InputError("a worker was killed or ran out of memory; try fewer with --jobs") from None
