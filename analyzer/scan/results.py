"""Each repository's result in the cache, reused while everything that its analysis read is unchanged."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import msgspec
from msgspec import Struct

from analyzer.config import Config
from analyzer.flows.codec import pack, unpack
from analyzer.flows.graph import CallGraph
from analyzer.scan.findings import Findings
from analyzer.scan.link import Linked, link
from analyzer.scan.members import Files, providers
from analyzer.scan.versions import analysis_version
from analyzer.sources.cache import Cache, digest
from analyzer.sources.environment import InstalledFiles

_Entry = TypeVar("_Entry")

# Results kept for one state of a repository. `dfg check` scans it with several states of its libraries.
_VARIANTS_KEPT = 6


class RepositoryResult(Struct, frozen=True):
    findings: Findings
    """Its `unread` also lists the files that could not be opened or parsed."""
    files_read: int
    files_skipped: int
    vendored: list[str] = []
    """The folders that were skipped as other people's code."""


class Reads(Struct, frozen=True):
    """Everything that an analysis looked up, including what it did not find. Its result holds while these do."""

    providers: dict[str, list[str]]
    """For each imported package, the repositories that hold it."""
    outlines: dict[str, str]
    """For each repository opened, the digest of its configuration and its list of files."""
    digests: dict[str, dict[str, str]]
    """For each repository opened, the digest of each file read."""
    packages: dict[str, str]
    """For each package looked for in the environments, the digest of its list of files."""
    installed: dict[str, str]
    """The digest of each installed file read."""


class AnalysisOutcome(Struct, frozen=True):
    report: RepositoryResult
    graph: bytes
    """The call graph, still encoded, because most scans only store it."""
    reads: Reads | None
    """None for a result that must not be reused."""


class Update(Struct, frozen=True):
    """News from a running analysis."""

    finished: dict[str, AnalysisOutcome]
    """The repositories that were completed since the last update."""
    done: int
    total: int
    """The work in all, in the same unit as `done`."""


class ReportStore:
    def __init__(self, cache: Cache, files: Mapping[str, Files]) -> None:
        self._cache = cache
        self._files = files
        self._members = [each.member for each in files.values()]

    def load(self, name: str, *, with_graph: bool) -> tuple[RepositoryResult, CallGraph] | None:
        key = self._key(name)
        for reads in self._variants(key):
            if self._still_true(name, reads):
                report = self._decode(_part_key("report", key, reads), RepositoryResult)
                graph = self._decode(_part_key("graph", key, reads), CallGraph) if with_graph else CallGraph()
                if report is not None and graph is not None:
                    return report, graph
        return None

    def save(self, name: str, outcome: AnalysisOutcome) -> None:
        if outcome.reads is None:
            return
        key = self._key(name)
        self._cache.put(_part_key("report", key, outcome.reads), pack(outcome.report))
        self._cache.put(_part_key("graph", key, outcome.reads), outcome.graph)
        variants = [outcome.reads, *(reads for reads in self._variants(key) if reads != outcome.reads)]
        self._cache.put(key, msgspec.msgpack.encode(variants[:_VARIANTS_KEPT]))

    def linked(self, findings: Sequence[Findings], config: Config, databases: Mapping[str, str]) -> Linked:
        """Links the repositories' findings. It is cached, as it would take half the time of an unchanged scan."""
        key = digest("linked", analysis_version(), pack((findings, config, databases)))
        result = self._decode(key, Linked)
        if result is None:
            result = link(findings, config, databases)
            self._cache.put(key, pack(result))
        return result

    def _key(self, name: str) -> str:
        files = self._files[name]
        subject = "reads with columns" if files.member.with_columns else "reads"
        return digest(subject, analysis_version(), files.outline, *map(files.digest, files.selection.product))

    def _variants(self, key: str) -> list[Reads]:
        return self._decode(key, list[Reads]) or []

    def _still_true(self, name: str, reads: Reads) -> bool:
        installed = InstalledFiles(self._files[name].member.environments)
        return (
            all(providers(self._members, name, package) == names for package, names in reads.providers.items())
            and all(repo in self._files and self._files[repo].outline == was for repo, was in reads.outlines.items())
            and all(
                self._files[repo].digest(path) == was
                for repo in reads.outlines
                for path, was in reads.digests.get(repo, {}).items()
            )
            and all(installed.outline(package) == was for package, was in reads.packages.items())
            and all(installed.digest(path) == was for path, was in reads.installed.items())
        )

    def _decode(self, key: str, shape: type[_Entry]) -> _Entry | None:
        try:
            return unpack(self._cache.get(key) or b"", shape)
        except msgspec.DecodeError:
            return None


def _part_key(part: str, key: str, reads: Reads) -> str:
    return digest(part, key, msgspec.msgpack.encode(reads, order="deterministic"))
