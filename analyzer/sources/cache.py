"""A folder of entries named by digest. Any entry may vanish or be damaged at any time; that is only a miss."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from analyzer import limits
from analyzer.errors import InputError

_CHECKSUM_SIZE = hashlib.sha256().digest_size
_BLOCK_SIZE = 4096


def digest(*parts: bytes | str) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        hasher.update(b"%d:" % len(data))
        hasher.update(data)
    return hasher.hexdigest()


@dataclass(frozen=True)
class Cache:
    folder: Path

    def _path(self, key: str) -> str:
        return f"{self.folder}/{key[:2]}/{key[2:]}"

    def has(self, key: str) -> bool:
        return os.path.isfile(self._path(key))

    def get(self, key: str) -> bytes | None:
        if not self.has(key):
            return None
        try:
            with open(self._path(key), "rb", buffering=0) as file:
                checksum, value = file.read(_CHECKSUM_SIZE), file.read()
        except OSError:
            return None
        with suppress(OSError):
            os.utime(self._path(key))
        return value if checksum == bytes.fromhex(digest(key, value)) else None

    def put(self, key: str, value: bytes) -> None:
        """Atomic, so that scans can share the folder. A write that fails costs only time."""
        path = self._path(key)
        partial = f"{path}.{os.urandom(6).hex()}"
        with suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)
            try:
                with open(partial, "xb") as file:
                    file.write(bytes.fromhex(digest(key, value)) + value)
                os.replace(partial, path)
            except BaseException:
                os.unlink(partial)
                raise

    def trim(self) -> None:
        """Past the limit, drops the entries that were used longest ago."""
        entries = []
        for path in self.folder.glob(f"[0-9a-f][0-9a-f]/{'[0-9a-f]' * 62}*"):
            with suppress(OSError):
                status = path.lstat()
                entries.append((status.st_mtime, status.st_size + -status.st_size % _BLOCK_SIZE, path))
        room = _limit()
        for _, size, path in sorted(entries, reverse=True):
            room -= size
            if room < 0:
                with suppress(OSError):
                    path.unlink()


def _limit() -> float:
    typed = os.environ.get("DFG_CACHE_MB") or limits.CACHE_MEGABYTES
    try:
        return float(typed) * limits.MEGABYTE
    except ValueError:
        raise InputError(f"DFG_CACHE_MB is `{typed}`, which is no number of megabytes") from None


@contextmanager
def open_cache(*, lasting: bool) -> Iterator[Cache]:
    """The user's cache or, if that is not wanted or cannot be written, one for this scan alone."""
    _limit()
    home = Path(os.environ.get("DFG_CACHE_DIR") or platformdirs.user_cache_dir("dfg-scan", appauthor=False))
    folder = Path(os.path.abspath(os.path.expanduser(home)), "entries")
    if lasting and _prepare(folder):
        yield Cache(folder)
        return
    with tempfile.TemporaryDirectory(prefix="dfg-cache-", ignore_cleanup_errors=True) as scratch:
        yield Cache(Path(scratch))


def _prepare(folder: Path) -> bool:
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        # CI may keep the cache inside the checkout. This keeps its entries out of the repository's list of files.
        with open(folder / ".gitignore", "x") as file:
            file.write("*\n")
    return os.path.isdir(folder) and os.access(folder, os.W_OK)
