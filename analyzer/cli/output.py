"""Writes a command's result: UTF-8 with `\\n` whatever the locale, and to a file all or nothing."""

import errno
import os
import shutil
import sys
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO, TextIO

import click

output_option = click.option("-o", "--output", metavar="FILE", help="Write to FILE instead of standard output.")


def write_output(text: str | Iterable[str], path: str | PathLike[str] | None = None) -> None:
    """Writes text, or pieces of it, as they are. No path, or `-`, is standard output.

    A closed pipe returns quietly, so that the command still ends with the exit code of its findings.
    """
    pieces = [text] if isinstance(text, str) else text
    try:
        if path is None or path == "-":
            _write_stdout(pieces)
        elif _is_stream(Path(path)):
            with open(path, "ab") as stream:
                _write(pieces, stream)
        else:
            _replace(pieces, Path(os.path.realpath(path)))
    except BrokenPipeError:
        return
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path or "standard output")) from None


def wants_colour(path: str | None) -> bool:
    """Whether the output goes to a terminal that shows colours. `NO_COLOR` and `FORCE_COLOR` say otherwise."""
    if path not in (None, "-") or os.environ.get("NO_COLOR"):
        return False
    is_terminal = sys.stdout is not None and sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal or bool(os.environ.get("FORCE_COLOR"))


def warn(message: str) -> None:
    tell(f"warning: {message}")


def tell(line: str) -> None:
    """Writes to standard error. If nobody is listening, the command still ends with the exit code of its findings."""
    try:
        click.echo(line, err=True)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO) -> None:
    """For a stream that failed: Python flushes it again as it exits, and would fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _is_stream(path: Path) -> bool:
    """A device, a pipe or an open descriptor: it is written to, never replaced."""
    return path.exists() and (not path.is_file() or path.parent in (Path("/dev"), Path("/dev/fd")))


def _write(pieces: Iterable[str], stream: BinaryIO) -> None:
    for piece in pieces:
        data = piece.encode("utf-8", "backslashreplace")
        # Under `python -u` the stream is raw, and may take only a part.
        while data:
            data = data[stream.write(data) :]
    stream.flush()


def _write_stdout(pieces: Iterable[str]) -> None:
    if sys.stdout is None:
        raise OSError(errno.EBADF, "it is closed")
    try:
        _write(pieces, sys.stdout.buffer)
    except OSError:
        discard(sys.stdout)
        raise


def _replace(pieces: Iterable[str], path: Path) -> None:
    draft = path.with_name(f".dfg-{token_hex(6)}.tmp")
    try:
        with draft.open("xb") as stream:
            if path.exists():
                shutil.copymode(path, draft)
            _write(pieces, stream)
            os.fsync(stream.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
