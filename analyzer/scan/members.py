"""A repository as one scan sees it: its name, its configuration and the files to report on."""

import posixpath
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import msgspec

from analyzer.config import Config, RepositoryConfig
from analyzer.errors import InputError
from analyzer.program.layout import top_level_names
from analyzer.scan.options import ScanOptions
from analyzer.scan.versions import rules_digest
from analyzer.sources import kinds
from analyzer.sources.cache import digest
from analyzer.sources.configuration import FILE_NAME, for_repository, merge, system_wide
from analyzer.sources.selection import Selection, select
from analyzer.sources.snapshot import Snapshot
from analyzer.sources.source import Source


@dataclass(frozen=True)
class Member:
    """Small, since every analysis is sent all of them."""

    source: Source
    config: RepositoryConfig
    """Merged from every layer. Its `name` is final and its `rules` are absolute."""
    shared: Config
    """What its own file says of the whole system."""
    include_tests: bool
    packages: frozenset[str]
    """What another repository could import from it."""
    installable: bool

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
            msgspec.msgpack.encode(msgspec.structs.replace(config, rules=[])),
            rules_digest(config.rules),
            *map("\0".join, (snapshot.paths, self.selection.product, sorted(self.selection.if_imported))),
        )
        """Stands for all that can be learnt of the repository without reading a file."""

    def read(self, path: str) -> bytes | None:
        content = self.snapshot.get(path)
        self.digests[path] = "" if content is None else digest(content)
        self.sizes[path] = len(content or b"")
        return content

    def digest(self, path: str) -> str:
        """Empty for a file that cannot be had."""
        if path not in self.digests:
            self.read(path)
        return self.digests[path]


def enrol(source: Source, options: ScanOptions, scratch: Path) -> Files:
    """`scratch` takes the rule files of a commit, and must last as long as the scan."""
    with closing(source.open()) as snapshot:
        own = source.own_config(snapshot)
        config = _configure(source, own, options)
        written = for_repository(Config(repos=own.repos), own, [source.folder_name, config.name]).rules
        rules = [path for rule in written for path in _own_rule_files(rule, source, snapshot, scratch)]
        member = Member(
            source,
            msgspec.structs.replace(config, rules=list(dict.fromkeys([*config.rules, *rules]))),
            system_wide(own),
            options.include_tests,
            frozenset(top_level_names(snapshot.paths)),
            installable=not {"setup.py", "setup.cfg", "pyproject.toml"}.isdisjoint(snapshot.paths),
        )
        return Files(member, snapshot)


def _configure(source: Source, own: Config, options: ScanOptions) -> RepositoryConfig:
    """Everything but the rules that the repository's own file names."""
    names = [source.folder_name, *filter(None, [own.name, source.name])]
    itself = msgspec.structs.replace(for_repository(Config(repos=own.repos), own, names), rules=[])
    names.append(for_repository(options.config, itself, names).name)
    command_line = RepositoryConfig(name=source.name, dialect=options.dialect, rules=list(options.rules))
    layers = [RepositoryConfig(name=source.folder_name), for_repository(options.config, itself, names), command_line]
    config = merge(RepositoryConfig, layers)
    if not config.name or ":" in config.name or not kinds.fits_a_row(config.name):
        raise InputError(f"{source.root}: {config.name!r} cannot name a repository; give another with --name")
    return config


def _own_rule_files(rule: str, source: Source, snapshot: Snapshot, scratch: Path) -> list[str]:
    wanted = posixpath.normpath(rule.replace("\\", "/"))
    paths = [
        path for path in snapshot.paths if path == wanted or (path.startswith(f"{wanted}/") and path.endswith(".toml"))
    ]
    if not paths:
        raise InputError(f"{source.root / FILE_NAME}: `rules` names {rule}, which is no rule file in this repository")
    if not source.ref:
        return [str(source.root / path) for path in paths]
    copies = [Path(mkdtemp(dir=scratch), posixpath.basename(path)) for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        copy.write_bytes(snapshot.get(path) or b"")
    return list(map(str, copies))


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
