"""What every command that scans shares: its options, the progress bar and the closing summary."""

import functools
import gc
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from analyzer.api.options import Options, refuse_incomplete
from analyzer.cli.output import tell, warn
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import UNKNOWN_COLUMN
from analyzer.flows.scan_result import ScanResult, Unread
from analyzer.flows.wording import counted, one_line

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
    "python": click.option(
        "--python", metavar="ENV", help="A Python environment whose packages are read as source. Nothing in it is run."
    ),
    "include_tests": click.option("--include-tests", is_flag=True, help="Scan tests too."),
    "strict": click.option("--strict", is_flag=True, help="Exit 1 if a file could not be read."),
    "jobs": click.option(
        "-j", "--jobs", type=click.IntRange(min=1), metavar="N", help="Worker processes; by default one a core."
    ),
    "no_cache": click.option("--no-cache", is_flag=True, help="Neither read nor write the cache."),
}
_FILES_NAMED_PER_REASON = 50
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


class Scanner:
    """The shared options as the API takes them, and the files that the command's scan could not read."""

    def __init__(self, *, strict: bool = False, no_cache: bool = False, **given: Any) -> None:
        # A scan's results have few cycles and live to the end, so frequent collections only cost time.
        click.get_current_context().call_on_close(functools.partial(gc.set_threshold, *gc.get_threshold()))
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        self._strict = strict
        self.unread: list[Unread] = []
        self.options = Options(
            **given,
            cache=not no_cache,
            on_progress=_ProgressBar().show if os.isatty(2) else None,
            on_warning=warn,
            on_unread=self.unread.extend,
            owns_process=True,
        )

    def exit_if_incomplete(self) -> None:
        """Called last, so that what the scan did find is written first."""
        refuse_incomplete(self.unread)
        if self._strict and self.unread:
            raise click.exceptions.Exit(1)


def scan_options(*, without: Sequence[str] = ()) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Adds the shared options to a command, which gets them as `scanner: Scanner`."""
    names = [name for name in _OPTIONS if name not in without]

    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def gathered(**arguments: Any) -> None:
            scanner = Scanner(**{name: arguments.pop(name) for name in names})
            function(scanner=scanner, **arguments)

        return functools.reduce(lambda command, name: _OPTIONS[name](command), reversed(names), gathered)

    return decorate


class _ProgressBar:
    """Draws a bar on standard error for each scan that has work to do."""

    def __init__(self) -> None:
        self._open = click.get_current_context().with_resource(ExitStack())
        self._bar: Any = None

    def show(self, done: int, total: int) -> None:
        if self._bar is None:
            bar = click.progressbar(length=total, label="Scanning", file=sys.stderr, show_eta=False)
            self._bar = self._open.enter_context(bar)
        self._bar.update(done - self._bar.pos)
        if done == total:
            self._open.close()
            self._bar = None


def print_summary(scan_result: ScanResult) -> None:
    """The closing lines, on stderr."""
    names = [repository.name for repository in scan_result.repositories]
    unread = f", {len(scan_result.unread):,} could not be read" if scan_result.unread else ""
    lines = [
        f"{counted(len(names), 'repository', 'repositories')}: {', '.join(names)}",
        f"{counted(scan_result.files_read, 'file')} read, {scan_result.files_skipped:,} skipped{unread}",
        _flow_counts(scan_result),
        *(f"note: {note.message}" for note in scan_result.notes if note.severity == "note"),
    ]
    if any(each.columns for each in scan_result.repositories):
        untold = sum(flow.resource.column == UNKNOWN_COLUMN for flow in scan_result.columns)
        lines.insert(3, f"{counted(len(scan_result.columns), 'flow')} of columns, {untold:,} unnamed")
    if reached := scan_result.limits_reached:
        lines.append(f"note: the analysis reached a limit in {counted(len(reached), 'place')} (`dfg gaps` says where)")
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
