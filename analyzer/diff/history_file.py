"""A history on disk, which several runs may add to at once."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock


def is_same_file(path: str, other: str | None) -> bool:
    """Whether two paths name one file, which need not exist yet."""
    return other is not None and "-" not in (path, other) and os.path.realpath(path) == os.path.realpath(other)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Waits until no other run is between reading the file and replacing it. The lock ends with its process."""
    file = Path(os.path.realpath(path))
    # Otherwise the lock would make the folder that the user mistyped.
    file.parent.stat()
    with FileLock(file.with_name(f".{file.name}.lock")):
        yield
