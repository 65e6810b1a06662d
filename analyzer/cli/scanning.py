"""What every command that scans shares: its options, the progress bar and the closing summary."""

import functools
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from analyzer.cli.output import tell, warn
from analyzer.errors import InputError
from analyzer.flows.names import is_unknown
from analyzer.flows.scan_result import ScanResult, Unread
from analyzer.flows.tsv import FlowFile, read_flows
from analyzer.flows.wording import counted, one_line
from analyzer.scan.options import ScanOptions

if TYPE_CHECKING:
    from analyzer.sources.source import Source

_OPTIONS = {
    "ref": click.option("--ref", default="", metavar="REF", help="Read this commit instead of the working tree."),
    "name": click.option("--name", default="", metavar="NAME", help="The repository's name; by default its folder's."),
    "config": click.option(
        "--config", type=click.Path(exists=True, dir_okay=False, path_type=Path), help="The system's dfg.toml."
    ),
    "dialect": click.option("--dialect", default="", metavar="NAME", help="The SQL dialect, if it must be told."),
    "rules": click.option(
        "--rules", multiple=True, type=click.Path(exists=True, path_type=Path), help="A file or folder of more rules."
    ),
    "include_tests": click.option("--include-tests", is_flag=True, help="Scan tests too."),
    "strict": click.option("--strict", is_flag=True, help="Exit 1 if a file could not be read."),
    "jobs": click.option(
        "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes; by default one a core."
    ),
    "no_cache": click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
}
_BAR_STEPS = 1000
_FILES_NAMED_PER_REASON = 50


@dataclass(frozen=True)
class Scanner:
    """The shared options, as the user gave them."""

    ref: str = ""
    name: str = ""
    config: Path | None = None
    dialect: str = ""
    rules: tuple[Path, ...] = ()
    include_tests: bool = False
    strict: bool = False
    jobs: int | None = None
    no_cache: bool = False

    def scan_result(self, paths: Sequence[str], *, with_graph: bool = False) -> ScanResult:
        return run_scan(self.sources(paths), self.options(paths, with_graph=with_graph))

    def load(self, paths: Sequence[str]) -> tuple[FlowFile, Mapping[str, int]]:
        """Scans repositories or reads stored scans. Only a fresh scan knows the unscanned packages."""
        stored = list(map(is_stored_scan, paths))
        if all(stored):
            return read_flows(*paths), {}
        if any(stored):
            raise InputError("give either repositories or the TSV of a scan, not both")
        scan_result = self.scan_result(paths)
        return FlowFile.from_scan(scan_result), scan_result.unscanned_packages

    def sources(self, paths: Sequence[str]) -> "list[Source]":
        from analyzer.sources.discover import discover, passed_over

        sources = discover(paths, ref=self.ref, name=self.name)
        for folder in passed_over(paths, sources):
            warn(one_line(f"{folder} is left out, since it is no git checkout; name it too to scan it"))
        return sources

    def options(self, paths: Sequence[str], *, with_graph: bool = False) -> ScanOptions:
        """`paths` is where to look for the system's `dfg.toml`; any that is no folder is passed over."""
        from analyzer.sources.discover import system_config

        return ScanOptions(
            config=system_config(paths, self.config),
            dialect=self.dialect,
            rules=tuple(str(path.resolve()) for path in self.rules),
            include_tests=self.include_tests,
            jobs=self.jobs or 0,
            cache=not self.no_cache,
            with_graph=with_graph,
            owns_process=True,
        )

    def exit_if_incomplete(self, unread: Sequence[Unread]) -> None:
        refuse_failed_repositories(unread)
        if self.strict and unread:
            raise click.exceptions.Exit(1)


def refuse_failed_repositories(unread: Sequence[Unread]) -> None:
    """A result is never a success if it lacks a whole repository, or a file that another run might read."""
    failed = {each.repo: each.analysis_failure for each in unread if each.analysis_failure}
    if failed:
        causes = (f"{repo}: its analysis {failure}" for repo, failure in failed.items())
        raise InputError(one_line(f"no flows from {'; nor from '.join(causes)}"))
    if lost := [str(each.location) for each in unread if each.transient]:
        advice = "run it again, or leave out with `skip` in dfg.toml"
        raise InputError(one_line(f"flows are missing for lack of time or memory; {advice}: {', '.join(lost)}"))


def is_stored_scan(path: str) -> bool:
    from analyzer.sources.kinds import is_source

    return path == "-" or (os.path.exists(path) and not os.path.isdir(path) and not is_source(path))


def scan_options(*, without: Sequence[str] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the shared options to a command, which gets them as `scanner: Scanner`."""
    names = [field.name for field in fields(Scanner) if field.name not in without]

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def gathered(**arguments: Any) -> None:
            scanner = Scanner(**{name: arguments.pop(name) for name in names})
            function(scanner=scanner, **arguments)

        return functools.reduce(lambda command, name: _OPTIONS[name](command), reversed(names), gathered)

    return decorate


def run_scan(sources: "Sequence[Source]", options: ScanOptions) -> ScanResult:
    """A scan, with a progress bar if stderr is a terminal."""
    from analyzer.scan.run import scan

    if not os.isatty(2):
        return scan(sources, options)
    with _progress_bar() as progress:
        return scan(sources, options, progress)


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    with click.progressbar(length=_BAR_STEPS, label="Scanning", file=sys.stderr, show_eta=False) as bar:
        yield lambda done, total: bar.update(_BAR_STEPS * done // max(total, 1) - bar.pos)
        bar.update(_BAR_STEPS - bar.pos)


def print_summary(scan_result: ScanResult) -> None:
    """The closing lines, on stderr."""
    names = [repository.name for repository in scan_result.repositories]
    unread = f", {len(scan_result.unread):,} could not be read" if scan_result.unread else ""
    lines = [
        f"{counted(len(names), 'repository', 'repositories')}: {', '.join(names)}",
        f"{counted(scan_result.files_read, 'file')} read, {scan_result.files_skipped:,} skipped{unread}",
        _flow_counts(scan_result),
        *(f"note: {note.message}" for note in scan_result.notes),
    ]
    for line in lines:
        tell(one_line(line))
    if not scan_result.files_read and not scan_result.unread:
        warn("found no Python or SQL file to scan" + " (--include-tests scans tests)" * bool(scan_result.files_skipped))
    print_unread(scan_result.unread)


def _flow_counts(scan_result: ScanResult) -> str:
    kinds = sorted(Counter(flow.kind for flow in scan_result.flows).items(), key=lambda item: (-item[1], item[0]))
    by_kind = f" ({', '.join(f'{kind} {count:,}' for kind, count in kinds)})" if kinds else ""
    unnamed = sum(is_unknown(flow.resource) for flow in scan_result.flows)
    hint = " (`dfg gaps` says why)" if unnamed else ""
    return f"{counted(len(scan_result.flows), 'flow')}{by_kind}, {unnamed:,} unnamed{hint}"


def print_unread(unread: Sequence[Unread]) -> None:
    """One warning a file, unless a single cause took very many. A whole repository is an error instead."""
    seen: Counter[str] = Counter()
    for each in (each for each in unread if not each.analysis_failure):
        seen[each.reason] += 1
        if seen[each.reason] <= _FILES_NAMED_PER_REASON:
            warn(one_line(f"could not read {each.location}: {each.reason}"))
    for reason, count in seen.items():
        if count > _FILES_NAMED_PER_REASON:
            warn(one_line(f"could not read {counted(count - _FILES_NAMED_PER_REASON, 'more file')}: {reason}"))
