"""Finds the logs that the user named, on disk or in a bucket, and opens and unpacks them."""

import io
import shutil
import sys
import tarfile
import tempfile
import zipfile
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from xopen import xopen

from analyzer.errors import InputError
from analyzer.flows.inputs import Fingerprint
from analyzer.flows.wording import one_line
from analyzer.logs.log_file import HEAD_BYTES, Skip

STANDARD_INPUT = "-"

_EXTRA_OF_SCHEME = {"s3": "s3", "gs": "gcs", "gcs": "gcs"}
_NOT_LOGS = ("aws-logs-write-test", "ELBAccessLogTestFile", "README", "SHA256SUMS", "MD5SUMS")
"""AWS puts the first two among the logs, to test that it may write."""
_ZIP = b"PK\x03\x04"
_GZIP = b"\x1f\x8b"
_BLOCK = 64 * 1024


class Source(NamedTuple):
    """A file, an object in a bucket, or standard input."""

    name: str
    size: int | None = None
    """None for a pipe, which only the process that was given it can read."""
    content: bytes | None = None
    """The file itself, for a worker on another machine."""

    @property
    def is_url(self) -> bool:
        return self.name.partition("://")[0] in _EXTRA_OF_SCHEME


def find_sources(names: Iterable[str], output: str | None) -> list[Source]:
    """Each log once, however often it is named. A folder or a bucket's prefix stands for all that it holds."""
    target = Path(output).resolve() if output and output != "-" else None
    found: dict[object, Source] = {}
    for name in names:
        if name == STANDARD_INPUT:
            found.setdefault(name, Source(name))
        elif Source(name).is_url:
            found |= {source.name: source for source in _objects(name)}
        elif "://" in name and not Path(name).exists():
            raise InputError(f"{name.partition(':')[0]}:// is not read; name a file, or an s3:// or gs:// URL")
        elif Path(name).resolve() == target:
            raise InputError(f"{name}: the output would replace this log")
        else:
            inside = (path for path in Path(name).rglob("*") if path.is_file() and _may_be_a_log(path.name))
            for path in sorted(inside) if Path(name).is_dir() else [Path(name)]:
                is_shared = path.is_file() and not path.is_relative_to("/dev")
                if path.resolve() != target:
                    found.setdefault(path.resolve(), Source(str(path), path.stat().st_size if is_shared else None))
    return list(found.values())


def _may_be_a_log(path: str) -> bool:
    return not PurePosixPath(path).name.startswith((".", *_NOT_LOGS)) and not path.endswith("/")


def _objects(url: str) -> list[Source]:
    import fsspec

    scheme, _, path = url.partition("://")
    if "@" in path.partition("/")[0]:
        raise InputError(f"an {scheme}:// URL takes no credentials; give them as you do to the cloud's own tools")
    with _naming(url):
        system = fsspec.filesystem(scheme)
        listed = system.glob(path, detail=True) if "*" in path else system.find(path, detail=True)
    files = (each for each in sorted(listed) if listed[each]["type"] == "file" and _may_be_a_log(each))
    sources = [Source(f"{scheme}://{each}", listed[each]["size"]) for each in files]
    if not sources:
        raise InputError(f"{url}: no such object, and none under that prefix")
    return sources


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """Each file system has errors of its own. None of them may pass for damage to the log."""
    try:
        yield
    except ImportError:
        extra = _EXTRA_OF_SCHEME[name.partition("://")[0]]
        raise InputError(f"{name}: reading this needs an extra: pip install 'dfg-scan[{extra}]'") from None
    except MemoryError:
        raise
    except Exception as error:
        raise InputError(one_line(f"{name}: {getattr(error, 'strerror', None) or error}")) from None


class _Stored(io.RawIOBase):
    """A source's bytes as they are stored."""

    def __init__(self, name: str, stream: Any, on_read: Callable[[int], None]) -> None:
        self._name = name
        self._stream = stream
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._stream.seekable())

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return int(self._stream.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with _naming(self._name):
            size: int = self._stream.readinto(buffer)
        self._on_read(size)
        return size


def open_logs(source: Source, on_read: Callable[[int], None]) -> Iterator[tuple[str, Any]]:
    """The name and the stream of the source, or of each file in it if it is a zip archive."""
    name = "standard input" if source.name == STANDARD_INPUT else source.name
    with ExitStack() as stack:
        stream: Any = io.BufferedReader(_Stored(name, _open(source, stack), on_read), _BLOCK)
        if stream.peek(len(_ZIP)).startswith(_ZIP):
            yield from _zip_members(name, stream)
        else:
            yield name, stream


def _zip_members(name: str, stream: Any) -> Iterator[tuple[str, Any]]:
    with ExitStack() as stack:
        if not stream.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stream, copy)
            stream = copy
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
            for member in sorted(filter(_may_be_a_log, archive.namelist())):
                with archive.open(member) as inner:
                    yield one_line(f"{name}/{member}"), inner
        except (zipfile.BadZipFile, RuntimeError, ValueError, EOFError):
            raise InputError(f"{name}: the zip archive is cut short, encrypted or packed in an unknown way") from None


def _open(source: Source, stack: ExitStack) -> Any:
    if source.content is not None:
        return io.BytesIO(source.content)
    if source.name == STANDARD_INPUT:
        return sys.stdin.buffer
    if not source.is_url:
        return stack.enter_context(open(source.name, "rb"))
    import fsspec

    with _naming(source.name):
        return stack.enter_context(fsspec.filesystem(source.name.partition("://")[0]).open(source.name, "rb"))


class _Nameless(io.RawIOBase):
    """Hides a zip member's name from `xopen`, which would trust its extension over its content."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._stream.readinto(buffer))


def _unpacked(stream: Any) -> Any:
    return xopen(io.BufferedReader(_Nameless(stream), _BLOCK), "rb", threads=0)


def is_archive(head: bytes) -> bool:
    return head.startswith(_ZIP) or head.startswith((b"ustar\0", b"ustar  \0"), 257)


def members(name: str, stream: "Unpacked") -> Iterator[tuple[str, Any]]:
    """The name and the stream of each file in a zip or tar archive."""
    if stream.head.startswith(_ZIP):
        yield from _zip_members(name, io.BufferedReader(stream))
        return
    try:
        with tarfile.open(fileobj=io.BufferedReader(stream), mode="r|") as archive:
            for member in archive:
                if member.isfile() and _may_be_a_log(member.name):
                    yield one_line(f"{name}/{member.name}"), archive.extractfile(member)
    except (tarfile.TarError, ValueError):
        raise InputError(f"{name}: the tar archive is cut short or damaged") from None


class Unpacked(io.RawIOBase):
    """A log's own bytes, whose `head` can be looked at before they are read. Damaged compression ends the stream."""

    def __init__(self, stream: Any, skip: Skip) -> None:
        self._packed = stream
        self._stream: Any = None
        self._skip = skip
        self.fingerprint = Fingerprint()
        """Of the bytes that have been taken from the stream."""
        self._unread = bytearray()
        while len(self._unread) < HEAD_BYTES and (block := self._next()):
            self._unread += block
        self.head = bytes(self._unread[:HEAD_BYTES])
        self.fingerprint.update(bytes(self._unread).replace(b"\r", b"").removeprefix(BOM_UTF8))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._unread:
            self._unread += self.read_block()
        size = min(len(buffer), len(self._unread))
        buffer[:size] = self._unread[:size]
        del self._unread[:size]
        return size

    def read_block(self) -> bytes:
        """As many bytes as are at hand; none at the end."""
        if self._unread:
            block, self._unread = bytes(self._unread), bytearray()
        else:
            block = self._next()
            self.fingerprint.update(block.replace(b"\r", b""))
        return block

    def _next(self) -> bytes:
        if self._packed is None:
            return b""
        try:
            if self._stream is None:
                self._stream = _unpacked(self._packed)
                # Firehose packs what CloudWatch has packed already.
                if self._stream.peek(len(_GZIP)).startswith(_GZIP):
                    self._stream = _unpacked(self._stream)
            block: bytes = self._stream.read1(_BLOCK)
        except (InputError, MemoryError):
            raise
        except Exception:
            # Each decompressor has errors of its own.
            self._skip(0, "the compressed stream is cut short or damaged")
            self._packed, block = None, b""
        return block
