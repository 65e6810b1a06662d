"""The rest of the system, without whatever it holds of the checked repository."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from analyzer.check.variant import Variant
from analyzer.flows.flow import Flow
from analyzer.flows.location import INSTALLED, CodeNode
from analyzer.flows.scan_result import Repository
from analyzer.flows.tsv import FlowFile
from analyzer.scan.options import ScanOptions
from analyzer.scan.run import repository_name
from analyzer.sources.git import Git, without_credentials
from analyzer.sources.source import Source

_ADDRESS = re.compile(r"(?:\w+://(?:[^/@]*@)?([^/:]+)(?::\d+)?|(?:[^/@]*@)?([^/:]{2,}):(?!//))/*(.*)")


@dataclass(frozen=True)
class System:
    own: Variant
    """The working tree or the pushed commit, under its final name."""
    aliases: frozenset[str]
    """Every name by which a policy may mean it."""
    others: list[Source]
    stored: FlowFile
    remembered: list[Flow]
    """The checked repository's flows in stored scans. Losing one is a warning; none counts as a provider."""
    notes: list[str]


class _Entry:
    """A repository that `--with` holds."""

    def __init__(self, found: Source | Repository, options: ScanOptions) -> None:
        self.source = found if isinstance(found, Source) else None
        self._found, self._options = found, options
        remote, self.commit = found.origin() if isinstance(found, Source) else (found.remote, found.commit)
        self.remote = address(remote)
        self.folder = address(str(self.source.root)) if self.source else ""

    @cached_property
    def name(self) -> str:
        return repository_name(self._found, self._options) if isinstance(self._found, Source) else self._found.name

    def is_scan_of(self, other: "_Entry") -> bool:
        return (bool(self.remote) and self.remote == other.remote) or self.name == other.name


def address(remote: str) -> str:
    """One spelling for `git@host:team/shop.git` and `https://host/Team/shop/`, and for two paths to one folder."""
    if found := _ADDRESS.fullmatch(without_credentials(remote)):
        remote = f"{found[1] or found[2]}/{found[3]}".lower()
    elif os.path.isabs(remote := remote.removeprefix("file://")):
        remote = os.path.realpath(remote)
    return remote.rstrip("/").removesuffix(".git").rstrip("/")


def assemble(
    root: Path, checkout: Path, name: str, sources: Sequence[Source], stored: FlowFile, options: ScanOptions
) -> System:
    """`name` is the one that the user gave, if any."""
    entries = [_Entry(each, options) for each in _held(sources, stored)]
    git, notes = Git(checkout), []
    remotes = _remotes(git)
    if root != checkout and _at(entries, [address(str(checkout)), *remotes]):
        notes.append(f"--with knows {checkout.name} as one repository, so all of it was checked")
        root = checkout
    names = [repository_name(Source(root, name), options)]
    if root == checkout:
        names += [remote.rpartition("/")[2] for remote in remotes]
    matches = _matches(
        entries, root, name, names, remotes if root == checkout else [], git if root == checkout else None
    )
    final = name or (matches[0].name if matches else names[0])
    fresh = [entry for entry in entries if entry.source and entry not in matches]
    former = {entry.name for entry in entries if not entry.source and (entry in matches or entry.name == final)}
    outdated = {entry.name for entry in entries if not entry.source and any(map(entry.is_scan_of, fresh))}
    return System(
        own=Variant(root, final, known_as=next((match.source.folder_name for match in matches if match.source), "")),
        aliases=frozenset([final] if name or matches else names),
        others=[entry.source for entry in fresh if entry.source],
        stored=_without(stored, former, outdated, final),
        remembered=[replace(flow, code=CodeNode.of(final, flow.path)) for flow in stored.flows if flow.repo in former],
        notes=notes + _missing_sources(stored.flows, former, outdated),
    )


def _held(sources: Sequence[Source], stored: FlowFile) -> list[Source | Repository]:
    """The repositories in `--with`. A TSV that went through `grep` may name some only in its flows."""
    unlisted = {flow.repo for flow in stored.flows if flow.oriented} - {each.name for each in stored.repositories}
    return [*sources, *stored.repositories, *map(Repository, sorted(unlisted))]


def _remotes(git: Git) -> list[str]:
    """The addresses of all remotes, `origin` first. The system may know a fork by its `upstream`."""
    lines = git.ask("config", "--local", "--get-regexp", r"^remote\..*\.url$").splitlines()
    urls = (line.partition(" ")[2] for line in sorted(lines, key=lambda line: not line.startswith("remote.origin.")))
    return [address(str(git.root / url) if url.startswith(".") else url) for url in urls if url]


def _at(entries: Sequence[_Entry], places: Collection[str]) -> list[_Entry]:
    return [entry for entry in entries if entry.remote in places or entry.folder in places]


def _matches(
    entries: Sequence[_Entry], root: Path, given: str, names: list[str], remotes: list[str], git: Git | None
) -> list[_Entry]:
    """The entries that are the checked repository, the best source of a name first."""
    folder = address(str(root))
    itself = [entry for entry in entries if entry.folder == folder]
    rest = [entry for entry in entries if entry not in itself]

    def by_sign() -> Iterator[list[_Entry]]:
        yield [entry for entry in rest if given and entry.name == given]
        yield from (_at(rest, [place]) for place in (*remotes, folder))
        yield [entry for entry in rest if entry.name == names[0]]
        if not itself:
            yield [entry for entry in rest if not entry.remote and entry.name.lower() in names[1:]]
            unplaced = (entry for entry in rest if entry.commit and not (entry.remote and remotes))
            yield [entry for entry in unplaced if git and git.commit(entry.commit)]

    found = next(filter(None, by_sign()), [])
    copies = _at(rest, {entry.remote for entry in found} - {""})
    return list(dict.fromkeys([*found, *copies, *itself]))


def _missing_sources(flows: Sequence[Flow], former: set[str], outdated: set[str]) -> list[str]:
    """Notes on repositories that are needed as folders, because flows pass between them and the checked one."""
    vias = {(flow.repo, via.repo) for flow in flows for via in flow.details.via if via.repo not in ("", INSTALLED)}
    libraries = sorted({library for user, library in vias if user in former} - former - outdated)
    users = sorted({user for user, library in vias if library in former} - former - outdated)
    advice = "to check those flows too, add --with and the folder of each"
    return [
        *([f"some flows of this repository go through {', '.join(libraries)}; {advice}"] if libraries else []),
        *([f"some flows of {', '.join(users)} go through this repository; {advice}"] if users else []),
    ]


def _without(stored: FlowFile, former: set[str], outdated: set[str], name: str) -> FlowFile:
    dropped = former | outdated

    def redirected(flow: Flow) -> Flow:
        if flow.kind == "http" and flow.resource.host in former:
            return flow.renamed(flow.resource.on_host(name), flow.details.also)
        return flow

    return replace(
        stored,
        flows=[redirected(flow) for flow in stored.flows if flow.oriented and flow.repo not in dropped],
        repositories=[each for each in stored.repositories if each.name not in dropped],
        unread=[each for each in stored.unread if each.repo not in dropped],
        schema=[each for each in stored.schema if each.repo not in dropped],
        leads=[each for each in stored.leads if each.location.repo not in dropped],
        columns=[flow for flow in stored.columns if flow.repo not in dropped],
    )
