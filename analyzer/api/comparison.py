"""Sets up a check: finds the base, gathers the rest of the system and scans both states."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from analyzer.api.inputs import find_sources, is_stored_scan, report_warnings, scan_options
from analyzer.api.options import Options, Paths, StrPath, as_strings, refuse_incomplete
from analyzer.check.base import Span, hook_span, locate, merge_base
from analyzer.check.documented import format_list, read_list
from analyzer.check.findings import CheckReport
from analyzer.check.judge import Extras, judge
from analyzer.check.states import States
from analyzer.check.system import assemble
from analyzer.diff.runtime_files import read_runtime
from analyzer.errors import InputError
from analyzer.flows.scan_result import ScanResult, Unread
from analyzer.flows.tsv import FlowFile, read_each
from analyzer.scan.options import ScanOptions
from analyzer.scan.run import scan
from analyzer.sources.source import Source


class Comparison:
    """A repository before and after a change. Each state is scanned once, when it is first needed."""

    def __init__(
        self,
        repo: StrPath | None,
        base: str,
        *,
        others: Paths,
        documented: StrPath | None,
        runtime: Paths,
        options: Options,
        hook: bool = False,
        working_tree: bool = False,
    ) -> None:
        """With `hook`, the change is what pre-commit is pushing, unless `working_tree` asks for the files on disk."""
        if options.ref:
            raise InputError("a check reads the working tree, so it takes no `ref`; name the other state with `base`")
        self._options = options
        root, self._checkout = locate(None if repo is None else os.fspath(repo))
        span = hook_span(self._checkout, base) if hook else Span(merge_base(self._checkout, base))
        logs = read_runtime(*as_strings(runtime)) if runtime else None
        self._extras = Extras(None if documented is None else Path(documented), logs)
        paths = as_strings(others)
        folders = [path for path in paths if not is_stored_scan(path)]
        stored = _read_scans([path for path in paths if path not in folders])
        for folder in folders:
            if os.path.isdir(folder) and not os.listdir(folder):
                options.on_warning(f"--with {folder} is empty, so it adds no code to check against")
        settings = scan_options(folders, options, with_columns=True)
        sources = find_sources(folders, replace(options, name=""))
        system = assemble(root, self._checkout, options.name, sources, stored, settings)
        self._system = system if working_tree else replace(system, own=replace(system.own, ref=span.tip))
        self._states = States(self._system, span.base, settings, self._scan)

    @property
    def unread(self) -> list[Unread]:
        """The files that cannot be read after the change."""
        return self._states.after.unread

    @property
    def newly_unreadable(self) -> list[Unread]:
        return self._states.after.newly_unreadable

    def report(self) -> CheckReport:
        report_warnings(self._states.after.notes, self._options)
        return judge(self._system, self._states, self._checkout, self._extras)

    def updated_list(self, documented: Path) -> Iterable[str]:
        """The new text of the list of documented flows. It keeps the entries of files that could not be read."""
        name, scanned = self._system.own.name, self._states.after.file
        former = read_list(documented, name) if scanned.unread and documented.exists() else ()
        return format_list(scanned, name, former)

    def _scan(self, sources: Sequence[Source], settings: ScanOptions) -> ScanResult:
        """An incomplete scan is always refused here, since flows that it lacks would seem to be added or removed."""
        result = scan(sources, settings, self._options.on_progress)
        refuse_incomplete(result.unread)
        return result


def _read_scans(paths: list[str]) -> FlowFile:
    """Joins stored scans. A file that holds no scan is refused, because it would let every change pass."""
    joined = FlowFile()
    for name, file in read_each(*paths):
        if not file.repositories and (file.coverage or any(flow.figures.count for flow in file.flows)):
            raise InputError(f"{name} is a runtime TSV, not a scan; give it with --runtime")
        if not file.repositories and not file.flows:
            raise InputError(f"{name} holds no scan; write one with `dfg scan REPOSITORIES -o {name}`")
        joined.flows += file.flows
        joined.repositories += file.repositories
        joined.unread += file.unread
        joined.schema += file.schema
        joined.leads += file.leads
        joined.columns += file.columns
    return joined
