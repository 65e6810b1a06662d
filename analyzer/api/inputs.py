"""Turns what the caller names (repositories, stored scans, earlier results) into scans."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from analyzer.api.options import Options, StrPath, as_strings
from analyzer.errors import InputError
from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.scan_result import ScanResult
from analyzer.flows.tsv import FlowFile, read_flows
from analyzer.flows.wording import one_line
from analyzer.gaps.packages import UnscannedPackage, ranked_packages
from analyzer.scan.options import ScanOptions

if TYPE_CHECKING:
    from analyzer.sources.source import Source

Input = StrPath | ScanResult
"""A path that `dfg scan` takes, the path of a scan's TSV, or the result of `scan`."""


def find_sources(paths: Sequence[str], options: Options) -> list[Source]:
    from analyzer.sources.discover import discover, passed_over

    sources = discover(paths, ref=options.ref, name=options.name)
    for folder in passed_over(paths, sources):
        options.on_warning(one_line(f"{folder} is left out, since it is no git checkout; name it too to scan it"))
    return sources


def scan_options(
    paths: Sequence[str], options: Options, *, with_graph: bool = False, with_columns: bool = False
) -> ScanOptions:
    """`paths` is where to look for the system's `dfg.toml`; any that is not a folder is passed over."""
    from analyzer.sources.discover import system_config

    if options.jobs is not None and options.jobs < 1:
        raise InputError(f"`jobs` is {options.jobs}, but a scan needs at least 1 worker")
    return ScanOptions(
        config=system_config(paths, None if options.config is None else Path(options.config)),
        dialect=options.dialect,
        rules=tuple(map(os.path.realpath, as_strings(options.rules))),
        python=_environment(options.python),
        include_tests=options.include_tests,
        jobs=options.jobs or 0,
        scheduler=options.scheduler,
        cache=options.cache,
        with_columns=with_columns,
        with_graph=with_graph,
        owns_process=options.owns_process,
    )


def _environment(path: StrPath | None) -> str:
    from analyzer.sources.environment import open_environment

    if path is None:
        return ""
    # Links are not resolved: a virtualenv's `python` leads out of it.
    whole = os.path.abspath(os.path.expanduser(path))
    if open_environment(Path(whole)) is None:
        raise InputError(f"{path}: not a Python environment; give a virtualenv, its `python` or its `site-packages`")
    return whole


def report_warnings(notes: Iterable[Diagnostic], options: Options) -> None:
    for note in notes:
        if note.severity == "warning":
            options.on_warning(one_line(note.message))


def is_stored_scan(path: str) -> bool:
    from analyzer.sources.kinds import is_source

    return path == "-" or (os.path.exists(path) and not os.path.isdir(path) and not is_source(path))


def repository_paths(inputs: Sequence[Input]) -> list[str]:
    """The paths to scan. It is empty if the inputs are finished scans."""
    if not inputs:
        raise InputError("give at least one repository")
    named = (os.fspath(each) for each in inputs if not isinstance(each, ScanResult))
    paths = [path for path in named if not is_stored_scan(path)]
    if paths and len(paths) < len(inputs):
        raise InputError("give either repositories or the TSV of a scan, not both")
    return paths


def finished_scan(inputs: Sequence[Input]) -> tuple[FlowFile, list[UnscannedPackage]]:
    """Reads TSVs, or takes one result of `scan`. Only a result knows the unscanned packages."""
    paths = [each for each in inputs if not isinstance(each, ScanResult)]
    if isinstance(inputs[0], ScanResult) and len(inputs) == 1:
        return FlowFile.from_scan(inputs[0]), ranked_packages(inputs[0].unscanned_packages, inputs[0].package_signs)
    if len(paths) < len(inputs):
        raise InputError("give one result of a scan and nothing else; scan the repositories together to link them")
    return read_flows(*paths), []
