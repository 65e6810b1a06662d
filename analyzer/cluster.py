"""Runs tasks on a Dask cluster whose workers have the same dfg-scan as this process. Dask is imported only here."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from analyzer import limits
from analyzer.errors import InputError

T = TypeVar("T")

_PACKAGE = Path(__file__).parent
_ONE_TASK = threading.Lock()
"""A worker runs its tasks in threads, and our caches are not made to be shared. Threads would be no faster."""


class Cluster:
    """A connection to a scheduler. `client` is the `distributed.Client`."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self.workers = max(len(client.nthreads()), 1)
        self._executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., T], /, *arguments: Any) -> Future[T]:
        """Dask runs the task again if its worker is lost. One that keeps killing workers raises `KilledWorker`."""
        future: Future[T] = self._executor.submit(_run, _Task(version(), function, arguments))
        return future


class _Task:
    """Hides the arguments from Dask, which would search them for futures and for tasks of its own."""

    def __init__(self, wanted: str, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.wanted = wanted
        self.function = function
        self.arguments = arguments


def _run(task: _Task) -> Any:
    # A worker may join after `connect` has checked the others.
    if version() != task.wanted:
        raise _refusal("a worker", version(), task.wanted)
    with _ONE_TASK:
        return task.function(*task.arguments)


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """Raises InputError if Dask is not installed, nobody answers, or a worker has another version."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'dfg-scan[cluster]'") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=limits.SCHEDULER_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=limits.SCHEDULER_SECONDS)
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        for worker, found in sorted(client.run(version, on_error="return").items()):
            if found != version() and not isinstance(found, OSError):
                raise _refusal(f"the worker {worker}", found if isinstance(found, str) else "", version())
        try:
            yield Cluster(client)
        except dask.KilledWorker:
            raise InputError("one task killed several workers in turn; give them more memory") from None
        except Exception:
            if client.status == "running":
                raise
            raise InputError(f"lost the Dask scheduler at {address}") from None


@cache
def version() -> str:
    """The release, a digest of the code, and the libraries whose version shows in the output."""
    paths = (path for path in _PACKAGE.rglob("*.py") if "builtin" not in path.relative_to(_PACKAGE).parts)
    files = sorted(sha256(path.read_bytes().replace(b"\r\n", b"\n")).digest() for path in paths)
    libraries = ", ".join(f"{name} {metadata.version(name)}" for name in ("sqlglot", "libcst", "pyspellchecker"))
    return f"{metadata.version('dfg-scan')} (code {sha256(b''.join(files)).hexdigest()[:8]}, {libraries})"


def _refusal(worker: str, found: str, wanted: str) -> InputError:
    has = f"has dfg-scan {found}" if found else "has no dfg-scan, or one too old for a cluster"
    return InputError(f"{worker} {has}, and this is {wanted}; install the same version on every worker")
