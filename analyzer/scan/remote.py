"""Analyses repositories on a Dask cluster: one task for each, which is sent the files that it needs.

On the worker, a task runs the same supervised processes as a local scan. So a crash costs the same one file there.
"""

import pickle
import re
import warnings
import zlib
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from analyzer.cluster import Cluster, connect
from analyzer.errors import InputError
from analyzer.scan.isolated import analyse_isolated
from analyzer.scan.members import Files, Member, providers
from analyzer.scan.results import AnalysisOutcome, Update
from analyzer.sources.cache import open_cache
from analyzer.sources.sent import SentSource, parcel_of

_IMPORT = re.compile(rb"^[ \t]*(?:from|import)[ \t]+(\w+)", re.MULTILINE | re.ASCII)
# Enough that a worker never waits for its next task, and few enough that not all sources are in memory at once.
_TASKS_PER_WORKER = 2
_SECONDS_ASLEEP = 0.2

_RuleFiles = dict[str, dict[str, bytes]]
"""For each rule file or folder outside the repositories, its files by their paths from its parent."""


class _Answer(NamedTuple):
    outcome: AnalysisOutcome | None
    missing: dict[str, set[str]]
    """What the analysis read and was not sent, by repository. Then there is no outcome."""


def analyse_remotely(
    files: Mapping[str, Files],
    stale: Sequence[str],
    scheduler: str,
    analyse_here: Callable[[Sequence[str]], Generator[Update, None, None]],
    *,
    use_cache: bool,
) -> Generator[Update, None, None]:
    """Yields what `schedule.analyse_all` does. A repository with a Python environment is analysed here, beside it."""
    sizes = {name: 1 + sum(files[name].sizes.values()) for name in stale}
    local = [name for name in stale if files[name].member.environments]
    remote = sorted(set(stale) - set(local), key=lambda name: (-sizes[name], name))

    def outcomes() -> Generator[dict[str, AnalysisOutcome], None, None]:
        with connect(scheduler) as cluster:
            yield from _Sender(files, cluster, use_cache).run(remote)
        if local:
            with closing(analyse_here(local)) as updates:
                yield from (update.finished for update in updates)

    done, total = 0, sum(sizes.values())
    with closing(outcomes()) as news:
        for finished in news:
            done += sum(sizes[name] for name in finished)
            yield Update(finished, done, total)


class _Sender:
    def __init__(self, files: Mapping[str, Files], cluster: Cluster, use_cache: bool) -> None:
        self._files = files
        self._cluster = cluster
        self._use_cache = use_cache
        self._members = [each.member for each in files.values()]
        self._system = zlib.compress(pickle.dumps((self._members, _rule_files(self._members))))
        self._wanted: dict[str, set[str]] = defaultdict(set)
        """For each repository, the unlikely files that some analysis read."""
        self._opened: dict[str, set[str]] = defaultdict(set)
        """For each repository, those that its analysis read something of and was not sent."""
        self._libraries: dict[str, tuple[bytes, set[str]]] = {}

    def run(self, names: Sequence[str]) -> Iterator[dict[str, AnalysisOutcome]]:
        waiting = deque(names)
        running: dict[Future[_Answer], str] = {}
        while waiting or running:
            while waiting and len(running) < self._cluster.workers * _TASKS_PER_WORKER:
                name = waiting.popleft()
                running[self._submit(name)] = name
            finished = {}
            for future in wait(running, _SECONDS_ASLEEP, return_when=FIRST_COMPLETED).done:
                name, (outcome, missing) = running.pop(future), future.result()
                if outcome is not None:
                    finished[name] = outcome
                    continue
                for other, paths in missing.items():
                    self._opened[name].add(other)
                    self._wanted[other] |= paths - {""}
                    self._libraries.pop(other, None)
                waiting.appendleft(name)
            yield finished

    def _submit(self, name: str) -> Future[_Answer]:
        """Sends a repository with those that it imports from, directly or not."""
        parcels: dict[str, bytes] = {}
        needed = [name, *sorted(self._opened[name])]
        for each in needed:
            if each not in parcels:
                parcels[each], libraries = packed = self._libraries.get(each) or self._pack(each)
                if each != name:
                    self._libraries[each] = packed
                needed += libraries
        with warnings.catch_warnings():
            # Dask advises scattering large arguments, but scattered data dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._cluster.submit(_analyse, name, self._system, parcels, self._use_cache)

    def _pack(self, name: str) -> tuple[bytes, set[str]]:
        """A repository's parcel, and the repositories that its files seem to import from."""
        files = self._files[name]
        with closing(files.snapshot) as snapshot:
            parcel = parcel_of(snapshot, self._wanted[name])
        sources = (parcel.contents.get(path) for path in files.selection.product)
        imported = {found.decode() for each in sources if isinstance(each, bytes) for found in _IMPORT.findall(each)}
        foreign = imported - files.member.packages
        return parcel.packed(), {other for each in foreign for other in providers(self._members, name, each)[:1]}


def _rule_files(members: Sequence[Member]) -> _RuleFiles:
    found: _RuleFiles = {}
    for location in {Path(rule) for member in members for rule in member.config.rules if Path(rule).is_absolute()}:
        paths = location.rglob("*.[tT][oO][mM][lL]") if location.is_dir() else [location]
        found[str(location)] = {path.relative_to(location.parent).as_posix(): path.read_bytes() for path in paths}
        if not found[str(location)]:
            raise InputError(f"{location}: no rule file (*.toml) in this folder")
    return found


def _analyse(name: str, system: bytes, parcels: Mapping[str, bytes], use_cache: bool) -> _Answer:
    """The task, which runs on a worker."""
    members, rule_files = pickle.loads(zlib.decompress(system))
    with TemporaryDirectory(prefix="dfg-") as scratch, open_cache(lasting=use_cache) as cache:
        rules = _write_rules(rule_files, Path(scratch))
        sources = {each.name: _receive(each, parcels, Path(scratch, str(at))) for at, each in enumerate(members)}
        received = [_relocated(each, sources[each.name], rules) for each in members]
        outcome, complaint = None, ""
        try:
            for update in analyse_isolated(received, [name], cache, jobs=1):
                outcome = update.finished.get(name, outcome)
        except InputError as error:
            complaint = str(error)
        if missing := {other: paths for other, source in sources.items() if (paths := source.missing())}:
            return _Answer(None, missing)
    if outcome is None:
        for original, copy in rules.items():
            complaint = complaint.replace(copy, original)
        raise InputError(complaint)
    return _Answer(outcome, {})


def _write_rules(rule_files: _RuleFiles, scratch: Path) -> dict[str, str]:
    """Returns where each rule file or folder now is."""
    copies = {}
    for number, (location, files) in enumerate(rule_files.items()):
        parent = scratch / f"rules-{number}"
        for path, content in files.items():
            (parent / path).parent.mkdir(parents=True, exist_ok=True)
            (parent / path).write_bytes(content)
            copies[location] = str(parent / path.partition("/")[0])
    return copies


def _receive(member: Member, parcels: Mapping[str, bytes], place: Path) -> SentSource:
    if member.name in parcels:
        place.write_bytes(parcels[member.name])
    return SentSource(place, member.source.name, member.source.ref, member.source.only, parcel=place)


def _relocated(member: Member, source: SentSource, rules: Mapping[str, str]) -> Member:
    config = msgspec.structs.replace(member.config, rules=[rules.get(each, each) for each in member.config.rules])
    return replace(member, source=source, config=config)
