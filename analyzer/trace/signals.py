"""Makes the command get each signal once, whether it was sent to us alone or to our whole process group."""

import os
import resource
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM", "SIGWINCH")


@contextmanager
def forwarding_signals() -> Iterator[Callable[["subprocess.Popen[bytes]"], None]]:
    """Yields a function that names the process to forward to. A signal that comes earlier waits for it."""
    numbers = [number for name in _NAMES if signal.getsignal(number := signal.Signals[name]) != signal.SIG_IGN]
    targets: list[subprocess.Popen[bytes]] = []
    early: list[int] = []

    def forward(number: int, frame: object) -> None:
        to_group = group_got(number)
        if not targets:
            early.append(number)
        elif not to_group or not _shares_our_group(targets[0]):
            targets[0].send_signal(number)

    def forward_to(process: "subprocess.Popen[bytes]") -> None:
        targets.append(process)
        for number in early:
            process.send_signal(number)

    with _witness(numbers) as group_got:
        earlier = {number: signal.signal(number, forward) for number in numbers}
        try:
            yield forward_to
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)


def _shares_our_group(process: "subprocess.Popen[bytes]") -> bool:
    with suppress(ProcessLookupError):
        return os.getpgid(process.pid) == os.getpgrp()
    return True


@contextmanager
def _witness(numbers: list[signal.Signals]) -> Iterator[Callable[[int], bool]]:
    """A signal does not say whom else it went to, so an idle member of the group is asked whether it got one too."""
    ours, theirs = socket.socketpair()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, numbers)
    if not (witness := os.fork()):
        try:
            ours.close()
            _testify(theirs)
        finally:
            os._exit(0)
    signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    theirs.close()

    def group_got(number: int) -> bool:
        with suppress(OSError):
            ours.send(bytes([number]))
            return ours.recv(1) == b"\1"
        return False

    try:
        yield group_got
    finally:
        ours.close()
        os.waitpid(witness, 0)


def _testify(line: socket.socket) -> None:
    while question := line.recv(1):
        pending = question[0] in signal.sigpending()
        if pending:
            signal.sigwait(question)
        line.send(bytes([pending]))


def end_like(status: int) -> NoReturn:
    """Ends this process as the command ended: with its exit code, or by its signal."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    raise SystemExit(status if status >= 0 else 128 - status)
