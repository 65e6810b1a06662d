"""From the two scans to a report."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.changelogs import with_changelogs
from analyzer.check.columns import find_dropped_columns
from analyzer.check.documented import find_undocumented, read_list
from analyzer.check.edits import Edits
from analyzer.check.findings import DROPS, MEANINGS, CheckReport, Finding
from analyzer.check.last_provider import find_unsupplied
from analyzer.check.live_text import LiveText
from analyzer.check.other_migrations import with_other_migrations
from analyzer.check.passed_keys import find_unpassed_keys
from analyzer.check.policy import find_forbidden, validate, with_acceptance
from analyzer.check.removals import find_unproven_removals
from analyzer.check.routes import find_unserved
from analyzer.check.routines import find_dropped_routines
from analyzer.check.routing import find_unrouted
from analyzer.check.same_names import with_same_names
from analyzer.check.states import States
from analyzer.check.system import System
from analyzer.check.tables import find_dropped
from analyzer.check.tasks import find_refused_arguments
from analyzer.diff.columns import ColumnEvidence
from analyzer.diff.evidence import Evidence
from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import row_order
from analyzer.queries.columns import lacking_columns
from analyzer.queries.doubts import lacking


@dataclass(frozen=True)
class Extras:
    """What the user may add to a check."""

    documented: Path | None = None
    runtime: FlowFile | None = None


def judge(system: System, states: States, checkout: Path, extras: Extras) -> CheckReport:
    validate(states.config)
    own = system.own
    listed = read_list(extras.documented, own.name) if extras.documented else set()
    after = states.after
    before = states.before
    with closing(before.source.open()) as then, closing(after.source.open()) as now:
        after = with_other_migrations(with_changelogs(after, own.name, then, now), own.name, then, now)
        before, after = with_same_names(before, after)
        on_disk = own.open() if after.source.exchanged else now
        edits = Edits(own.name, then, now, on_disk)
        change = Change(before, after, edits, LiveText(edits, now), system.remembered)
        findings = [*_breaks(change), *find_forbidden(change, states.config.policy, system.aliases)]
        if extras.documented:
            findings += find_undocumented(change, listed, extras.documented)
        findings += change.warnings({flow for finding in findings for flow in finding.lost})
        logs = None if extras.runtime is None else _Logs(before.file, findings, extras.runtime)
        judged = {
            finding.resource for finding in findings if finding.kind not in ("policy", "undocumented", "task-arguments")
        }
        judged.update(flow.resource for finding in findings if finding.kind == "repointed" for flow in finding.lost)
        findings += find_unproven_removals(change, judged, lambda flow: bool(logs and logs.is_dead(flow)))
        places = {finding.changed for finding in findings}
        files = {place.path: (then if place.deleted else on_disk).get(place.path) or b"" for place in places}
    if logs:
        findings = [_with_traffic(finding, logs) for finding in findings]
    cleared = [finding for finding in findings if _is_cleared(finding)]
    findings = [with_acceptance(finding, states.config.accept) for finding in findings if not _is_cleared(finding)]
    lacks = lacking(change.stores) if cleared or change.removed else []
    lacks += lacking_columns(change.stores) if any(each.resource.column for each in (*findings, *cleared)) else ()
    return CheckReport(
        repository=own.name,
        folder="" if own.root == checkout else f"{own.root.relative_to(checkout).as_posix()}/",
        base=before.source.ref,
        findings=sorted(findings, key=_order),
        added=change.added,
        removed=change.removed,
        unread=after.unread,
        notes=[*system.notes, *(each.reason for each in lacks)],
        traffic={flow: logs.of(flow.resource).traffic(flow) for each in findings for flow in each.broken}
        if logs
        else None,
        files=files,
        cleared=sorted(cleared, key=_order),
    )


def _is_cleared(finding: Finding) -> bool:
    return finding.kind in DROPS and not finding.broken and not finding.logged


def _breaks(change: Change) -> Iterator[Finding]:
    # A table that goes loses its writers too: that is one finding, the surer of the two.
    dropped, unsupplied = list(find_dropped(change)), list(find_unsupplied(change))
    surely_dropped = {finding.resource for finding in dropped if not finding.doubt and not _is_cleared(finding)}
    unsupplied = [finding for finding in unsupplied if finding.resource not in surely_dropped]
    surely_unsupplied = {finding.resource for finding in unsupplied if not finding.doubt}
    yield from (finding for finding in dropped if finding.resource not in surely_unsupplied)
    yield from unsupplied
    yield from find_unserved(change)
    yield from find_unrouted(change)
    yield from find_unpassed_keys(change)
    yield from find_dropped_columns(change)
    yield from find_dropped_routines(change)
    yield from find_refused_arguments(change)


class _Logs:
    """What the logs say. They come from the code at the base."""

    def __init__(self, before: FlowFile, findings: list[Finding], runtime: FlowFile) -> None:
        broken = {flow for finding in findings for flow in finding.broken}
        columns = {flow for flow in broken if flow.resource.column}
        self._static = replace(
            before,
            flows=sorted((broken - columns).union(before.flows), key=row_order),
            columns=sorted(columns.union(before.columns), key=row_order),
        )
        self._runtime, self._tables = runtime, Evidence(self._static, runtime)

    def of(self, resource: Resource) -> Evidence | ColumnEvidence:
        return self._columns if resource.column else self._tables

    def is_dead(self, flow: Flow) -> bool:
        return self._tables.verdict(flow) == "dead"

    @cached_property
    def _columns(self) -> ColumnEvidence:
        return ColumnEvidence(self._static, self._runtime, self._tables)


def _with_traffic(finding: Finding, logs: _Logs) -> Finding:
    if not finding.resource:
        return finding
    evidence = logs.of(finding.resource)
    is_route = finding.lost and finding.lost[0].details.serves
    traffic = evidence.traffic(finding.lost[0]) if is_route else evidence.resource_traffic(finding.resource)
    is_removal = finding.lost or finding.kind in (*DROPS, "unproven")
    logged = evidence.unexplained(finding.resource) if is_removal else []
    if logged and _is_cleared(finding):
        message = f"{finding.resource} is dropped or renamed, but the logs show uses"
        finding = replace(finding, message=message, doubt=finding.doubt or "no scanned code uses it")
    return replace(finding, traffic=traffic, logged=logged)


def _order(finding: Finding) -> tuple[object, ...]:
    level = ("error", "warning", "accepted").index(finding.level)
    return level, list(MEANINGS).index(finding.kind), finding.resource, finding.detail, finding.changed
