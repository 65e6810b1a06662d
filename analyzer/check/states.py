"""Scans the system twice: with the checked repository at the base, and as it is now."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property

import msgspec

from analyzer.check.system import System
from analyzer.check.variant import Variant
from analyzer.config import Config
from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.flow import Flow
from analyzer.flows.graph import CallGraph
from analyzer.flows.scan_result import ScanResult, Unread
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import row_order
from analyzer.scan.link_http import link_calls
from analyzer.scan.link_names import Renamer
from analyzer.scan.options import ScanOptions
from analyzer.scan.run import effective_config
from analyzer.sources.configuration import FILE_NAME
from analyzer.sources.snapshot import DBT_PACKAGES
from analyzer.sources.source import Source

Scan = Callable[[Sequence[Source], ScanOptions], ScanResult]


@dataclass(frozen=True)
class State:
    source: Variant
    file: FlowFile
    graph: CallGraph
    """Of the repositories that were given as folders."""
    notes: list[Diagnostic]
    newly_unreadable: list[Unread] = field(default_factory=list)
    """Files that the change leaves unreadable."""

    @property
    def unread(self) -> list[Unread]:
        return sorted({(each.repo, each.path): each for each in (*self.file.unread, *self.newly_unreadable)}.values())


class States:
    def __init__(self, system: System, base: str, options: ScanOptions, scan: Scan) -> None:
        """With no `base`, all of the repository is new."""
        self._system, self._base, self._options, self._scan = system, base, replace(options, with_graph=True), scan
        # What another repository once accepted is no reason to let this one's change through.
        accepted = effective_config([system.own], options).accept
        self.config = msgspec.structs.replace(effective_config([system.own, *system.others], options), accept=accepted)

    @cached_property
    def before(self) -> State:
        return self._state_of(self._earlier)

    @cached_property
    def after(self) -> State:
        """A file that can no longer be read counts as it was, so that nothing which depends on it seems gone."""
        source = self._system.own
        state = self._state_of(source)
        unread = [each for each in state.file.unread if each.repo == source.name]
        if not unread:
            return state
        with closing(self._earlier.open()) as then, closing(source.open()) as now:
            existed = set(then.paths)
            newly_unreadable = [
                each for each in unread if each.path not in existed or then.get(each.path) != now.get(each.path)
            ]
            restored = {each.path: content for each in newly_unreadable if (content := then.get(each.path)) is not None}
        if restored:
            state = self._state_of(replace(source, exchanged=restored))
        return replace(state, newly_unreadable=newly_unreadable)

    @cached_property
    def _earlier(self) -> Variant:
        """The base, read with today's `dfg.toml` and rules: these change what a scan sees, not what the code does."""
        own = self._system.own
        with closing(own.open()) as now:
            config = own.own_config(now)
            rules = [
                rule.removeprefix("./").rstrip("/") for part in (config, *config.repos.values()) for rule in part.rules
            ]
            folders = tuple(f"{rule}/" for rule in rules)
            files = [
                path for path in now.paths if path.endswith(".toml") and (path in rules or path.startswith(folders))
            ]
            absent: dict[str, bytes | None] = {} if self._base else dict.fromkeys(now.paths)
            current = {path: now.get(path) for path in (FILE_NAME, *files, *self._ignored_packages(now.paths))}
            return replace(own, ref=self._base or own.ref, exchanged=absent | current)

    def _ignored_packages(self, paths: Sequence[str]) -> list[str]:
        """The files of installed dbt packages, if the base's commit has none. They are no part of the change."""
        installed = [path for path in paths if DBT_PACKAGES in path]
        if not installed or not self._base:
            return []
        with closing(replace(self._system.own, ref=self._base).open()) as then:
            return [] if any(DBT_PACKAGES in path for path in then.paths) else installed

    def _state_of(self, source: Variant) -> State:
        scan_result = self._scan([source, *self._system.others], self._options)
        file = _joined(FlowFile.from_scan(scan_result), self._system.stored, self.config)
        return State(source, file, scan_result.graph, scan_result.notes)


def _joined(fresh: FlowFile, stored: FlowFile, config: Config) -> FlowFile:
    if not stored.flows and not stored.repositories:
        return fresh
    flows = [*fresh.flows, *map(Renamer(config.aliases, {}).flow, stored.flows)]
    repositories = [*fresh.repositories, *stored.repositories]
    linked = _linked(flows, config, {each.name for each in repositories})
    unread, schema = [*fresh.unread, *stored.unread], [*fresh.schema, *stored.schema]
    columns = [*fresh.columns, *map(Renamer(config.aliases, {}).flow, stored.columns)]
    return FlowFile(linked, repositories, unread, schema, leads=[*fresh.leads, *stored.leads], columns=columns)


def _linked(flows: list[Flow], config: Config, repos: set[str]) -> list[Flow]:
    """Links unlinked calls to the routes. A stored link is kept: it may rest on settings that only its scan had."""

    def is_open(flow: Flow) -> bool:
        return flow.kind == "http" and (flow.details.serves or flow.resource.host not in repos)

    settled = [flow for flow in flows if not is_open(flow)]
    return sorted({*settled, *link_calls(list(filter(is_open, flows)), config.hosts, repos)}, key=row_order)
