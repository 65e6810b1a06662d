"""A state of a repository with some files exchanged, in memory only."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from analyzer.sources.snapshot import Snapshot
from analyzer.sources.source import Source


@dataclass(frozen=True)
class Variant(Source):
    known_as: str = ""
    """The folder that it has in the system, by which `dfg.toml` may speak of it."""
    exchanged: Mapping[str, bytes | None] = field(default_factory=dict, hash=False)
    """The content that replaces each file. None hides the file."""

    @property
    def folder_name(self) -> str:
        return self.known_as or super().folder_name

    def open(self) -> Snapshot:
        snapshot = super().open()
        return _Overlay(snapshot, self.exchanged) if self.exchanged else snapshot


class _Overlay(Snapshot):
    def __init__(self, under: Snapshot, exchanged: Mapping[str, bytes | None]) -> None:
        super().__init__()
        self._under = under
        self._own = {path: content for path, content in exchanged.items() if content is not None}
        self.files = under.files.difference(exchanged).union(self._own)
        self.links = {path: target for path, target in under.links.items() if path not in exchanged}
        self.left_out = {path: why for path, why in under.left_out.items() if path not in exchanged}
        self.executables = under.executables

    def _size(self, path: str) -> int:
        return len(self._own[path]) if path in self._own else self._under._size(path)

    def _content(self, path: str) -> bytes:
        return self._own[path] if path in self._own else self._under._content(path)

    def close(self) -> None:
        self._under.close()
