"""A repository as one scan sees it: its name, its configuration and the files to report on."""

import os
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import msgspec

from analyzer.config import Config, RepositoryConfig
from analyzer.errors import InputError
from analyzer.program.layout import Layout, top_level_names
from analyzer.scan.options import ScanOptions
from analyzer.scan.versions import rules_digest
from analyzer.sources import kinds
from analyzer.sources.cache import digest
from analyzer.sources.configuration import FILE_NAME, for_repository, merge, system_wide
from analyzer.sources.environment import Environment, confined_environment, open_environment, own_environments
from analyzer.sources.selection import Selection, select
from analyzer.sources.snapshot import Snapshot
from analyzer.sources.source import Source


@dataclass(frozen=True)
class Member:
    """A repository of the scan. It holds no files, because every analysis is sent all members."""

    source: Source
    config: RepositoryConfig
    """Merged from every layer. Its `name` is final, and a relative path in its `rules` is one of its files."""
    shared: Config
    """The parts of its own `dfg.toml` that apply to the whole system."""
    include_tests: bool
    packages: frozenset[str]
    """What another repository could import from it."""
    installable: bool
    environments: tuple[Environment, ...] = ()
    """The one that was named, then its own."""
    lacks_environment: bool = False
    """Whether `python` in `dfg.toml` names something that is no environment here."""
    with_columns: bool = False

    @property
    def name(self) -> str:
        return self.config.name


class Files:
    """A member's files. Remembers the digest of each one that is read, which is how reads are recorded."""

    def __init__(self, member: Member, snapshot: Snapshot) -> None:
        self.member = member
        self.snapshot = snapshot
        self.digests: dict[str, str] = {}
        self.sizes: dict[str, int] = {}
        config, only = member.config, member.source.only
        self.selection: Selection = select(snapshot, config.skip, only, include_tests=member.include_tests)
        self.outline = digest(
            msgspec.msgpack.encode(msgspec.structs.replace(config, rules=[], python="")),
            rules_digest(config.rules),
            str(bool(member.environments)),
            *map("\0".join, (snapshot.paths, self.selection.product, sorted(self.selection.if_imported))),
        )
        """A digest of all that is known without reading a file: the configuration, the rules and the paths."""

    def read(self, path: str) -> bytes | None:
        content = self.snapshot.get(path)
        self.digests[path] = "" if content is None else digest(content)
        self.sizes[path] = len(content or b"")
        return content

    def digest(self, path: str) -> str:
        """The digest of a file; empty if it is missing or cannot be read."""
        if path not in self.digests:
            self.read(path)
        return self.digests[path]


def register(source: Source, options: ScanOptions) -> Files:
    with closing(source.open()) as snapshot:
        own = source.own_config(snapshot)
        config, layout = _configure(source, own, options), Layout(snapshot.paths, snapshot.get)
        named = _named_environment(source, config.python, options)
        environments = [named, *own_environments(source.root, layout.projects)]
        member = Member(
            source,
            config,
            system_wide(own),
            options.include_tests,
            frozenset(top_level_names(layout)),
            installable=not {"setup.py", "setup.cfg", "pyproject.toml"}.isdisjoint(snapshot.paths),
            environments=tuple(dict.fromkeys(filter(None, environments))),
            lacks_environment=bool(config.python) and named is None,
            with_columns=options.with_columns,
        )
        return Files(member, snapshot)


def _named_environment(source: Source, path: str, options: ScanOptions) -> Environment | None:
    if not path:
        return None
    if path in (options.python, options.config.python, *(each.python for each in options.config.repos.values())):
        return open_environment(Path(path))
    folder = source.root / os.path.expanduser(path)
    return confined_environment(folder, folder.name)


def _configure(source: Source, own: Config, options: ScanOptions) -> RepositoryConfig:
    names = [source.folder_name, *filter(None, [own.name, source.name])]
    itself = for_repository(Config(repos=own.repos), own, names)
    names.append(for_repository(options.config, itself, names).name)
    command_line = RepositoryConfig(
        name=source.name, dialect=options.dialect, rules=list(options.rules), python=options.python
    )
    layers = [RepositoryConfig(name=source.folder_name), for_repository(options.config, itself, names), command_line]
    config = merge(RepositoryConfig, layers)
    if not config.name or ":" in config.name or not kinds.fits_a_row(config.name):
        raise InputError(f"{source.root}: {config.name!r} cannot name a repository; give another with --name")
    return config


def refuse_namesakes(members: Sequence[Member]) -> None:
    seen: dict[str, Member] = {}
    for member in members:
        first = seen.setdefault(member.name, member)
        if first is not member:
            raise InputError(
                f"two repositories are called `{member.name}`: {first.source.root} and {member.source.root}; "
                f'give one of them `name = "..."` in its own {FILE_NAME}'
            )


def providers(members: Sequence[Member], asker: str, package: str) -> list[str]:
    """The names of the other repositories that hold a package, the likeliest first."""

    def unlikelihood(member: Member) -> tuple[bool, bool, bool, str]:
        spelled = member.name.lower().replace("-", "_")
        return spelled != package.lower(), package.lower() not in spelled, not member.installable, member.name

    holders = (member for member in members if package in member.packages and member.name != asker)
    return [member.name for member in sorted(holders, key=unlikelihood)]
