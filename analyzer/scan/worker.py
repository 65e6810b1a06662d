"""The analysis of one repository, as a worker runs it: the trees that it reads, and the record of its reads."""

import gc
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path

import msgspec

from analyzer.config import RepositoryConfig
from analyzer.flows.codec import pack
from analyzer.flows.location import INSTALLED
from analyzer.flows.scan_result import Unread
from analyzer.program.layout import Layout
from analyzer.scan import lowered
from analyzer.scan.analyse import analyse
from analyzer.scan.findings import Findings
from analyzer.scan.members import Files, Member, providers
from analyzer.scan.results import AnalysisOutcome, Reads, RepositoryResult
from analyzer.scan.watch import Watch
from analyzer.sources import kinds
from analyzer.sources.cache import Cache, digest
from analyzer.sources.environment import InstalledFiles
from analyzer.sources.pool import WORKER_DEATHS, SupervisedPool
from analyzer.sources.snapshot import Unavailable
from analyzer.syntax.errors import Unreadable
from analyzer.syntax.nodes import Import, Module


def analyse_member(
    name: str,
    members: Sequence[Member],
    cache: Cache,
    marker: Path,
    given_up: Mapping[str, Unread],
    unparsed: Mapping[str, Unreadable],
) -> AnalysisOutcome:
    """`given_up` has the files that ended earlier tries, by `repo:path`; `unparsed` the failed parses, by digest."""
    # The collector would find little: most objects live until the task ends, and the worker exits then.
    gc.disable()
    with closing(_Workspace(name, members, cache, given_up, unparsed)) as workspace, closing(Watch(marker)) as watch:
        tree = workspace.trees[name]
        with_columns = any(member.with_columns for member in members)
        findings, graph = analyse(tree, workspace, watcher=watch.turn_to, with_columns=with_columns)
        report = tree.report(findings)
        reads = None if any(each.transient for each in report.findings.unread) else workspace.reads()
        return AnalysisOutcome(report, pack(graph), reads)


class _Workspace:
    """The repositories that one analysis can import from, and the record of what it read. Implements `Neighbours`."""

    def __init__(
        self,
        name: str,
        members: Sequence[Member],
        cache: Cache,
        given_up: Mapping[str, Unread],
        unparsed: Mapping[str, Unreadable],
    ) -> None:
        self.given_up = given_up
        self.trees = {member.name: _Tree(member, self) for member in members}
        self.opened: dict[str, Files] = {}
        self.reusable = True
        self._name = name
        self._members = members
        self._cache = cache
        self._unparsed = unparsed
        self._providers: dict[str, list[str]] = {}
        self._parser = SupervisedPool(1)
        environments = next(each for each in members if each.name == name).environments
        self.has_environment = bool(environments)
        self.installed_files = InstalledFiles(environments)
        self.packages: dict[str, _Package] = {}

    def providing(self, package: str) -> Sequence["_Tree"]:
        if package not in self._providers:
            self._providers[package] = providers(self._members, self._name, package)
        return [self.trees[name] for name in self._providers[package]]

    def installed(self, package: str) -> "_Package | None":
        if package not in self.packages:
            self.packages[package] = _Package(self.installed_files.paths(package), self.trees[self._name].config, self)
        return self.packages[package] if self.packages[package].paths else None

    def load(self, content: bytes) -> Module | Unreadable:
        """The lowered module for a file's content.

        A file that is not in the cache, such as an imported test, is parsed in another process, as parsing can crash.
        """
        key = digest(content)
        module = self._unparsed.get(key) or lowered.unseal(content, self._cache.get(lowered.entry_key(key)) or b"")
        if module is not None:
            return module
        try:
            [fresh] = lowered.submit(self._parser, [content]).result()
        except WORKER_DEATHS as error:
            return lowered.record_death(self._cache, content, error)
        lowered.store(self._cache, content, fresh)
        return lowered.unseal(content, fresh.sealed) or Unreadable("its parsed form could not be loaded", 0)

    def reads(self) -> Reads | None:
        outlines = {name: files.outline for name, files in self.opened.items()}
        digests = {name: files.digests for name, files in self.opened.items()}
        packages = {name: self.installed_files.outline(name) for name in self.packages}
        return (
            Reads(self._providers, outlines, digests, packages, self.installed_files.digests) if self.reusable else None
        )

    def close(self) -> None:
        self._parser.shutdown()
        for files in self.opened.values():
            files.snapshot.close()


class _Package:
    """The files of one installed package. Implements `Tree`, with no files to report on."""

    name = INSTALLED
    scanned: Sequence[str] = ()

    def __init__(self, paths: Sequence[str], config: RepositoryConfig, workspace: _Workspace) -> None:
        self.paths = paths
        self.config = config
        self.failures: list[Unread] = []
        """The files that were wanted and could not be parsed."""
        self._workspace = workspace
        self._modules: dict[str, Module | None] = {}
        self._sources: dict[str, bytes | None] = {}

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            content = self.read(path)
            loaded = None if content is None else self._workspace.load(content)
            if isinstance(loaded, Unreadable):
                self.failures.append(Unread(INSTALLED, path, loaded.reason, loaded.line, loaded.transient))
            self._modules[path] = loaded if isinstance(loaded, Module) else None
        return self._modules[path]

    def read(self, path: str) -> bytes | None:
        if path not in self._sources:
            content = self._workspace.installed_files.read(path)
            self._sources[path] = None if f"{INSTALLED}:{path}" in self._workspace.given_up else content
        return self._sources[path]


class _Tree:
    """One repository's files. Implements `Tree`. It opens on first use, so that unused ones are no dependencies."""

    def __init__(self, member: Member, workspace: _Workspace) -> None:
        self.name = member.name
        self._member = member
        self._workspace = workspace
        self._modules: dict[str, Module | Unreadable | None] = {}
        self._sources: dict[str, bytes | None] = {}

    @cached_property
    def _files(self) -> Files:
        files = self._workspace.opened[self.name] = Files(self._member, self._member.source.open())
        return files

    @property
    def config(self) -> RepositoryConfig:
        return self._files.member.config

    @property
    def paths(self) -> Sequence[str]:
        return self._files.snapshot.paths

    @cached_property
    def scanned(self) -> Sequence[str]:
        selection, layout = self._files.selection, Layout(self.paths, self.read)
        found, waiting = list(selection.product), set(selection.if_imported)
        names = {posixpath.basename(path.removesuffix(".py").removesuffix("/__init__")) for path in waiting}
        for path in found:
            module = self.module(path) if waiting and not kinds.is_sql(path) else None
            for statement in module.imports if module else ():
                if not statement.level and names.isdisjoint([*statement.module.split("."), statement.name]):
                    continue
                imported = waiting.intersection(_imported_files(layout, path, statement))
                waiting -= imported
                found += sorted(imported)
        return sorted(found)

    def module(self, path: str) -> Module | None:
        if path not in self._modules:
            content = self.read(path)
            self._modules[path] = None if content is None else self._workspace.load(content)
        module = self._modules[path]
        return module if isinstance(module, Module) else None

    def read(self, path: str) -> bytes | None:
        if path in self._sources:
            return self._sources[path]
        before = self._files.digests.get(path)
        content = self._files.read(path)
        self._workspace.reusable &= before in (None, self._files.digests[path])
        if f"{self.name}:{path}" in self._workspace.given_up:
            content = None
        if path.endswith(".py"):
            self._sources[path] = content
        return content

    def report(self, findings: Findings) -> RepositoryResult:
        ours = [unread for path in self.scanned for unread in self._why_unread(path)]
        # These include files of other repositories, whose own analyses may have had no trouble with them.
        ours += self._workspace.given_up.values()
        ours += (unread for tree in self._workspace.trees.values() for unread in tree.transient_failures())
        ours += (unread for package in self._workspace.packages.values() for unread in package.failures)
        missed = {unread.path for unread in ours if unread.repo == self.name}
        unread = sorted({*ours, *(each for each in findings.unread if each.path not in missed)})
        selection, scanned = self._files.selection, set(self.scanned)
        return RepositoryResult(
            msgspec.structs.replace(findings, unread=unread),
            files_read=len(scanned - {each.path for each in unread if each.repo == self.name}),
            files_skipped=selection.total - len(scanned),
            vendored=sorted({folder for path, folder in selection.vendored.items() if path not in scanned}),
        )

    def transient_failures(self) -> Iterator[Unread]:
        for path, failure in self._modules.items():
            if isinstance(failure, Unreadable) and failure.transient:
                yield Unread(self.name, path, failure.reason, failure.line, transient=True)

    def _why_unread(self, path: str) -> Iterator[Unread]:
        if not self._files.digest(path):
            try:
                self._files.snapshot.read(path)
            except Unavailable as error:
                yield Unread(self.name, path, str(error))
        elif not kinds.is_sql(path):
            self.module(path)
            if isinstance(failure := self._modules[path], Unreadable):
                yield Unread(self.name, path, failure.reason, failure.line, failure.transient)
            elif failure is not None:
                yield from (Unread(self.name, path, reason, line) for reason, line in failure.unread[:1])


def _imported_files(layout: Layout, importer: str, statement: Import) -> list[str]:
    """The files that an import runs: each package on the way, and the imported name if that is a module."""
    parts = [part for part in (*statement.module.split("."), statement.name) if part]
    if statement.level:
        folder = importer
        for _ in range(statement.level):
            folder = folder.rpartition("/")[0]
        roots, shortest = [folder], 0
    else:
        roots, shortest = layout.roots_for(importer), 1
    located = (
        [path for length in range(shortest, len(parts) + 1) if (path := layout.locate(root, ".".join(parts[:length])))]
        for root in roots
        if statement.level or layout.locate(root, statement.module)
    )
    return next((paths for paths in located if not layout.files.isdisjoint(paths)), [])
