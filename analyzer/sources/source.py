"""Where a repository is, and which state of it to read."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from analyzer.config import Config
from analyzer.errors import InputError
from analyzer.sources.configuration import FILE_NAME, parse_config
from analyzer.sources.git import Git, is_bare, is_checkout
from analyzer.sources.snapshot import Commit, Snapshot, Unavailable, WorkingTree


@dataclass(frozen=True)
class Source:
    """`Source(root)` is a working tree, and `Source(root, name, ref)` a commit under a chosen name."""

    root: Path
    """Absolute."""
    name: str = ""
    """Overrides both `dfg.toml` and the folder's name."""
    ref: str = ""
    only: tuple[str, ...] = ()
    """The files to report on, where the user named files rather than a folder."""

    @property
    def folder_name(self) -> str:
        return self.root.name.removesuffix(".git") or self.root.parent.name

    def open(self) -> Snapshot:
        return Commit(self.root, self.ref) if self.ref else WorkingTree(self.root)

    def read(self, path: str) -> bytes | None:
        """One file. For several, `open` the source once."""
        with closing(self.open()) as snapshot:
            return snapshot.get(path)

    def origin(self) -> tuple[str, str]:
        """The remote and the commit. Both are empty for a folder that is no git repository of its own."""
        if not is_checkout(self.root) and not is_bare(self.root):
            return "", ""
        git = Git(self.root)
        return git.remote(), git.commit(self.ref or "HEAD")

    def own_config(self, snapshot: Snapshot) -> Config:
        """The repository's `dfg.toml`, which is empty if there is none."""
        if FILE_NAME not in snapshot.paths:
            return Config()
        label = f"{self.root / FILE_NAME}{f' at {self.ref}' if self.ref else ''}"
        try:
            config = parse_config(snapshot.read(FILE_NAME), label)
        except Unavailable as error:
            raise InputError(f"{label}: {error}") from None
        for rule in (rule for section in (config, *config.repos.values()) for rule in section.rules):
            if PureWindowsPath(rule).anchor or ".." in PureWindowsPath(rule).parts:
                raise InputError(f"{label}: `rules` names {rule}, which is not a path inside this repository")
        return config
