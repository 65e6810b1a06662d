"""What the functions of the API may be told."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from analyzer.errors import IncompleteScan
from analyzer.flows.scan_result import Unread
from analyzer.flows.wording import one_line

StrPath = str | os.PathLike[str]
Paths = StrPath | Sequence[StrPath]
"""One path, or several."""


def as_strings(paths: Paths) -> list[str]:
    return [os.fspath(paths)] if isinstance(paths, str | os.PathLike) else [os.fspath(path) for path in paths]


def log_warning(message: str) -> None:
    """Sends the warning to the logger `analyzer`, if the program has set up logging."""
    import logging

    if (logger := logging.getLogger("analyzer")).hasHandlers():
        logger.warning("%s", message)


def refuse_incomplete(unread: Sequence[Unread]) -> None:
    """Raises `IncompleteScan` if a whole repository is missing, or a file that another run might read."""
    if failed := {each.repo: each.analysis_failure for each in unread if each.analysis_failure}:
        causes = (f"{repo}: its analysis {failure}" for repo, failure in failed.items())
        raise IncompleteScan(one_line(f"no flows from {'; nor from '.join(causes)}"))
    if lost := [str(each.location) for each in unread if each.transient]:
        advice = "run it again, or leave out with `skip` in dfg.toml"
        raise IncompleteScan(one_line(f"flows are missing for lack of time or memory; {advice}: {', '.join(lost)}"))


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to scan. The fields up to `cache` are the options of `dfg scan`."""

    ref: str = ""
    """The commit to read instead of the working tree."""
    name: str = ""
    """The repository's name; by default its folder's."""
    config: StrPath | None = None
    """The system's `dfg.toml`."""
    dialect: str = ""
    rules: Paths = ()
    """Files or folders of more rules."""
    python: StrPath | None = None
    """A Python environment whose packages are read as source."""
    include_tests: bool = False
    jobs: int | None = None
    """The number of worker processes; by default one for each core."""
    scheduler: str = ""
    """The address of a Dask scheduler, whose workers then analyse the repositories."""
    cache: bool = True
    on_progress: Callable[[int, int], None] | None = None
    """Called with the amount of work done and the total amount."""
    on_warning: Callable[[str], None] = log_warning
    """Called with a remark on the input, such as a folder that was left out."""
    on_unread: Callable[[Sequence[Unread]], None] = refuse_incomplete
    """Called with the files whose flows are missing from the answer."""
    owns_process: bool = False
    """Set by the commands, which let the scan fork from their process and change it. That saves starting another."""
