"""A repository's files as they are sent to another machine, and the snapshot that reads them there.

Only the files that an analysis is likely to read are sent. A read of any other is noted, so that the sender can try
again with it.
"""

import pickle
import zlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from analyzer.sources import kinds
from analyzer.sources.snapshot import Snapshot, Unavailable
from analyzer.sources.source import Source

# Configuration, deployment files and templates. The empty suffix is for scripts and names like `Dockerfile`.
_LIKELY_SUFFIXES = frozenset(
    ["", *"toml yaml yml json ini cfg conf properties tf tfvars hcl sh html htm txt xml j2 jinja jinja2 tpl".split()]
)


@dataclass
class Parcel:
    files: set[str] = field(default_factory=set)
    """Every file of the repository, sent or not."""
    links: dict[str, str] = field(default_factory=dict)
    executables: set[str] = field(default_factory=set)
    contents: dict[str, bytes | str] = field(default_factory=dict)
    """The content of each file that is sent, or why it could not be read."""

    def packed(self) -> bytes:
        return zlib.compress(pickle.dumps(self), level=1)


def parcel_of(snapshot: Snapshot, wanted: Collection[str]) -> Parcel:
    """The likely files, and the `wanted` ones. `Snapshot.read` refuses a file of secrets, so none is ever sent."""
    parcel = Parcel(snapshot.files, snapshot.links, snapshot.executables)
    largest: dict[str, int] = {}
    for path in (*filter(_is_likely, snapshot.paths), *wanted):
        target = snapshot.links.get(path, path)
        largest[target] = max(largest.get(target, 0), kinds.size_limit(path))
    for target, limit in largest.items():
        try:
            parcel.contents[target] = snapshot.read(target, limit)
        except Unavailable as error:
            parcel.contents[target] = str(error)
    return parcel


def _is_likely(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    suffix = name.rpartition(".")[2] if "." in name else ""
    return kinds.is_source(path) or suffix in _LIKELY_SUFFIXES or "env" in name or name.startswith("dockerfile")


@dataclass(frozen=True, kw_only=True)
class SentSource(Source):
    parcel: Path
    """Where its parcel is, if one was sent."""

    def open(self) -> Snapshot:
        if self.parcel.exists():
            return _SentSnapshot(self, pickle.loads(zlib.decompress(self.parcel.read_bytes())))
        self.note_missing("")
        return _SentSnapshot(self, Parcel())

    def note_missing(self, path: str) -> None:
        """In a file, since several processes read. The empty path stands for the repository itself."""
        with self.parcel.with_suffix(".missing").open("ab") as file:
            file.write(f"{path}\n".encode())

    def missing(self) -> set[str]:
        with suppress(FileNotFoundError):
            return set(self.parcel.with_suffix(".missing").read_bytes().decode().split("\n")[:-1])
        return set()


class _SentSnapshot(Snapshot):
    def __init__(self, source: SentSource, parcel: Parcel) -> None:
        super().__init__()
        self.files, self.links, self.executables = parcel.files, parcel.links, parcel.executables
        self._source = source
        self._contents = parcel.contents

    def _size(self, path: str) -> int:
        return len(self._content(path))

    def _content(self, path: str) -> bytes:
        if path not in self._contents:
            self._source.note_missing(path)
        content = self._contents.setdefault(path, "it was not sent")
        if isinstance(content, str):
            raise Unavailable(content)
        return content

    def close(self) -> None:
        """Nothing is open."""
