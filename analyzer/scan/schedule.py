"""Lowers and analyses repositories on a pool, so that the analysis of one overlaps the lowering of the next."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from analyzer import limits
from analyzer.errors import InputError
from analyzer.flows.codec import pack
from analyzer.flows.graph import CallGraph
from analyzer.flows.location import CodeNode
from analyzer.flows.scan_result import Unread
from analyzer.masking.words import load_words
from analyzer.rules.loader import rule_book
from analyzer.scan import lowered
from analyzer.scan.findings import Findings
from analyzer.scan.members import Files, Member, providers
from analyzer.scan.results import AnalysisOutcome, RepositoryResult, Update
from analyzer.scan.watch import position
from analyzer.scan.worker import analyse_member
from analyzer.sources import kinds
from analyzer.sources.cache import Cache, digest
from analyzer.sources.pool import WORKER_DEATHS, Death, Limited, SupervisedPool, explain_death, usable_cores
from analyzer.sql.dialects import check_dialect
from analyzer.syntax.errors import Unreadable

_BATCH_BYTES = 200_000
# A repository of this size nearly always has a name that masking must look up in the dictionary.
_LARGE_BYTES = 1_000_000
# An analysis has moved between files about once for this many bytes of source when it is half done.
_BYTES_PER_MOVE = 1500
# The longest wait for a task. Ctrl-C may be delivered to another thread, and is only noticed when the wait ends.
_SECONDS_ASLEEP = 0.2


@dataclass
class _Job:
    """One repository to analyse."""

    files: Files
    size: int
    unlowered: set[str]
    """The digests of its files that have not been lowered yet."""
    packages: set[str] = field(default_factory=set)
    """The top-level packages that its files import, as far as they are lowered."""
    retried: bool = False
    given_up: dict[str, Unread] = field(default_factory=dict)
    """The files in which its analysis died, by `repo:path`."""
    shown: int = 0
    """How much of its size the progress already counts."""

    @property
    def seconds(self) -> int:
        return limits.REPOSITORY_SECONDS + limits.REPOSITORY_SECONDS_PER_MEGABYTE * self.size // limits.MEGABYTE

    @property
    def megabytes(self) -> int:
        return limits.REPOSITORY_MEGABYTES + limits.REPOSITORY_MEGABYTES_PER_MEGABYTE * self.size // limits.MEGABYTE


@dataclass
class _Batch:
    """Files that one task lowers."""

    job: _Job
    paths: list[str]


class _Executors(NamedTuple):
    lowering: Executor
    analysis: Executor


def analyse_all(
    members: Sequence[Member], stale: Sequence[Files], cache: Cache, jobs: int
) -> Generator[Update, None, None]:
    """Analyses the `stale` repositories among `members`. It forks, so it runs only in a process of our own."""
    for dialect in sorted({files.member.config.dialect for files in stale} - {""}):
        check_dialect(dialect)
    schedule = _Schedule(members, stale, cache)
    workers = min(jobs or usable_cores(), schedule.tasks)
    # Each analysis gets a new process, so that memory follows the largest repository and not the sum.
    with SupervisedPool(workers) as parsers, SupervisedPool(min(workers, len(stale)), tasks_per_worker=1) as analysts:
        yield from schedule.run(_Executors(parsers, analysts), workers)


class _Schedule:
    """The order of the work. The largest repository goes first, because one analysis cannot be split over workers."""

    def __init__(self, members: Sequence[Member], stale: Sequence[Files], cache: Cache) -> None:
        self._members = members
        self._cache = cache
        jobs = sorted(map(self._plan, stale), key=lambda job: -job.size)
        self._jobs = {job.files.member.name: job for job in jobs}
        self._waiting = jobs
        self._batches = deque(self._in_batches(jobs))
        self._running: dict[Future[Any], Callable[[Future[Any]], None]] = {}
        self._markers: dict[Path, _Job] = {}
        """Those of the analyses that are running."""
        self._finished: dict[str, AnalysisOutcome] = {}
        self._unparsed: dict[str, Unreadable] = {}
        """Parse failures that hold for this scan alone, by the digest of the content."""
        self.tasks = len(jobs) + len(self._batches)
        self._total = sum(job.size for job in jobs) + sum(map(_size, self._batches))
        self._done = 0

    def _plan(self, files: Files) -> _Job:
        product = files.selection.product
        digests = {files.digest(path) for path in product if not kinds.is_sql(path)} - {""}
        unlowered = {each for each in digests if not self._cache.has(lowered.entry_key(each))}
        return _Job(files, sum(files.sizes.get(path, 0) for path in product), unlowered)

    def _in_batches(self, jobs: Sequence[_Job]) -> Iterator[_Batch]:
        """Groups the files to lower into batches. Files with the same content are lowered once."""
        claimed: set[str] = set()
        for job in jobs:
            batch, size = _Batch(job, []), 0
            for path in job.files.selection.product:
                content = job.files.digest(path)
                if content not in job.unlowered or content in claimed:
                    continue
                claimed.add(content)
                if batch.paths and size + job.files.sizes[path] > _BATCH_BYTES:
                    yield batch
                    batch, size = _Batch(job, []), 0
                batch.paths.append(path)
                size += job.files.sizes[path]
            if batch.paths:
                yield batch

    def run(self, executors: _Executors, workers: int) -> Iterator[Update]:
        """Yields after each task, and at short intervals while it waits."""
        # Forked workers inherit the rules and the parser, rather than each loading them.
        rule_book()
        if self._batches:
            import_module("analyzer.syntax.lower")
        if sum(job.size >= _LARGE_BYTES for job in self._waiting) > 1:
            load_words()
        with TemporaryDirectory(prefix="dfg-", ignore_cleanup_errors=True) as markers:
            while self._waiting or self._running:
                # Only free workers get a task, because a queued task would delay an analysis that becomes ready.
                while len(self._running) < workers and self._start_one(executors, Path(markers)):
                    pass
                for future in wait(self._running, _SECONDS_ASLEEP, return_when=FIRST_COMPLETED).done:
                    self._running.pop(future)(future)
                self._estimate_progress()
                yield Update(self._finished, self._done, self._total)
                self._finished = {}

    def _estimate_progress(self) -> None:
        """The work of an analysis is not known beforehand, so its share approaches the whole and never reaches it."""
        for marker, job in self._markers.items():
            covered = position(marker).moves * _BYTES_PER_MOVE
            shown = max(job.shown, job.size * covered // (covered + job.size + 1))
            self._done += shown - job.shown
            job.shown = shown

    def _start_one(self, executors: _Executors, markers: Path) -> bool:
        if job := next(filter(self._is_ready, self._waiting), None):
            self._waiting.remove(job)
            task, marker = Limited(analyse_member, job.seconds, job.megabytes), markers / str(id(job))
            analysis = executors.analysis.submit(
                task, job.files.member.name, self._members, self._cache, marker, job.given_up, dict(self._unparsed)
            )
            self._markers[marker] = job
            self._running[analysis] = partial(self._analysed, job, marker)
        elif self._batches:
            batch = self._batches.popleft()
            contents = [batch.job.files.snapshot.get(path) or b"" for path in batch.paths]
            self._running[lowered.submit(executors.lowering, contents)] = partial(self._lowered, batch, contents)
        else:
            return False
        return True

    def _is_ready(self, job: _Job) -> bool:
        """Whether its files, and those of the repositories that it imports from, are all lowered."""
        if job.unlowered:
            return False
        member = job.files.member
        foreign = job.packages - member.packages
        libraries = {name for package in foreign for name in providers(self._members, member.name, package)[:1]}
        return not any(self._jobs[name].unlowered for name in libraries & self._jobs.keys())

    def _lowered(self, batch: _Batch, contents: list[bytes], future: Future[list[lowered.Lowered]]) -> None:
        try:
            results = future.result()
        except WORKER_DEATHS as error:
            if len(contents) > 1:
                self._batches.extendleft(_Batch(batch.job, [path]) for path in batch.paths)
                return
            # After an external cause nothing is recorded, so the analysis parses the file once more.
            if not explain_death(error, limits.PARSE_SECONDS).external:
                self._unparsed[digest(contents[0])] = lowered.record_death(self._cache, contents[0], error)
        else:
            for content, result in zip(contents, results, strict=True):
                lowered.store(self._cache, content, result)
                batch.job.packages |= result.packages
        digests = set(map(batch.job.files.digest, batch.paths))
        for job in self._waiting:
            job.unlowered -= digests
        self._done += _size(batch)

    def _analysed(self, job: _Job, marker: Path, future: Future[AnalysisOutcome]) -> None:
        del self._markers[marker]
        try:
            outcome = future.result()
        except InputError:
            raise
        except WORKER_DEATHS as error:
            death = explain_death(error, job.seconds, limits.FILE_ANALYSIS_SECONDS)
            if _prepare_retry(job, death, position(marker).file):
                self._waiting.append(job)
                return
            outcome = _failed(job.files, death.cause)
        except Exception as error:
            if os.environ.get("DFG_DEBUG"):
                raise
            outcome = _failed(job.files, f"hit a fault in dfg-scan ({type(error).__name__}; DFG_DEBUG=1 shows where)")
        job.files.snapshot.close()
        self._finished[job.files.member.name] = outcome
        self._done += job.size - job.shown


def _prepare_retry(job: _Job, death: Death, file: str) -> bool:
    """Returns whether to try again: unchanged if the cause was external, else without the file being analysed."""
    if death.external and not job.retried:
        job.retried = True
        return True
    if not file or not death.in_one_step or file in job.given_up or len(job.given_up) == limits.FILES_GIVEN_UP:
        return False
    code = CodeNode(file)
    job.given_up[file] = Unread(code.repo, code.path, f"analysing it {death.cause}", transient=death.transient)
    return True


def _size(batch: _Batch) -> int:
    return sum(batch.job.files.sizes[path] for path in batch.paths)


def _failed(files: Files, cause: str) -> AnalysisOutcome:
    name, product = files.member.name, files.selection.product
    findings = Findings(name, unread=[Unread.unanalysed(name, path, cause) for path in product])
    report = RepositoryResult(findings, 0, files.selection.total - len(product))
    return AnalysisOutcome(report, pack(CallGraph()), reads=None)
