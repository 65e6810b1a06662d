"""Runs the command with the agent on its path, and hands over the agent's messages as they come."""

import fcntl
import marshal
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from analyzer.errors import InputError
from analyzer.trace.agent.channel import HEADER, PIPE
from analyzer.trace.agent.spawning import python_path
from analyzer.trace.agent.start import PACKAGES
from analyzer.trace.signals import forwarding_signals

Message = tuple[Any, ...]

_SENDER = 8
_PIPE_SIZE = 2**20
_PAUSE = 0.02


def run_traced(command: Sequence[str], packages: Sequence[str], receive: Callable[[int, Message], None]) -> int:
    """Calls `receive(process, message)` until the command ends. Its status is negative if a signal ended it."""
    with (
        forwarding_signals() as forward_to,
        tempfile.TemporaryDirectory(prefix="dfg-trace-") as folder,
        closing(_Inbox(Path(folder, PIPE))) as inbox,
    ):
        _install_agent(Path(folder), packages)
        with _start(command, folder) as process:
            forward_to(process)
            try:
                while process.poll() is None:
                    inbox.wait()
                    inbox.deliver(receive)
            finally:
                # A process that outlives the command stops sending once the pipe has no name.
                Path(folder, PIPE).unlink(missing_ok=True)
                with closing(inbox):
                    inbox.deliver(receive)
        return process.returncode


def _install_agent(folder: Path, packages: Sequence[str]) -> None:
    agent = folder / "_dfg_agent"
    shutil.copytree(Path(__file__).with_name("agent"), agent, ignore=shutil.ignore_patterns("__pycache__"))
    agent.chmod(0o700)
    (agent / "sitecustomize.py").rename(folder / "sitecustomize.py")
    (folder / PACKAGES).write_text("\n".join(packages), encoding="utf-8")


def _start(command: Sequence[str], folder: str) -> "subprocess.Popen[bytes]":
    environment = os.environ | {"PYTHONPATH": python_path(folder, os.environ.get("PYTHONPATH", ""))}
    if Path(command[0]).name == "env":
        name = "PYTHONPATH="
        command = [name + python_path(folder, word[len(name) :]) if word.startswith(name) else word for word in command]
    try:
        return subprocess.Popen(command, env=environment, close_fds=False)
    except OSError as error:
        raise InputError(f"cannot run {command[0]}: {error.strerror}") from None


class _Inbox:
    """The reading end of the pipe. Long messages come in pieces, mixed with those of other senders."""

    def __init__(self, path: Path) -> None:
        os.mkfifo(path, 0o600)
        # Open for writing too, so that it does not read as ended while no process has it open.
        self._file = os.fdopen(os.open(path, os.O_RDWR | os.O_NONBLOCK), "rb", buffering=0)
        with suppress(AttributeError, OSError):
            fcntl.fcntl(self._file, fcntl.F_SETPIPE_SZ, _PIPE_SIZE)
        self._unread = b""
        self._pieces: dict[bytes, list[bytes]] = {}
        self._is_busy = False

    def close(self) -> None:
        self._file.close()

    def wait(self) -> None:
        """Lets messages gather: waking for each would cost more than reading it."""
        if not self._is_busy:
            time.sleep(_PAUSE)

    def deliver(self, receive: Callable[[int, Message], None]) -> None:
        data = self._file.read(_PIPE_SIZE) or b""
        self._is_busy = len(data) > _PIPE_SIZE // 32
        self._unread += data
        for sender, whole in self._completed():
            receive(int.from_bytes(sender[:4]), marshal.loads(whole))

    def _completed(self) -> Iterator[tuple[bytes, bytes]]:
        data, start = self._unread, 0
        while (end := start + HEADER + int.from_bytes(data[start + _SENDER + 1 : start + HEADER])) <= len(data):
            sender, is_last = data[start : start + _SENDER], data[start + _SENDER]
            self._pieces.setdefault(sender, []).append(data[start + HEADER : end])
            if is_last:
                yield sender, b"".join(self._pieces.pop(sender))
            start = end
        self._unread = data[start:]
