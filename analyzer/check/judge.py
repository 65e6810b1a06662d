"""From the two scans to a report."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.documented import find_undocumented, read_list
from analyzer.check.edits import Edits
from analyzer.check.findings import MEANINGS, CheckReport, Finding
from analyzer.check.last_provider import find_unsupplied
from analyzer.check.policy import find_forbidden, validate, with_acceptance
from analyzer.check.routes import find_unserved
from analyzer.check.states import States
from analyzer.check.system import System
from analyzer.check.tables import find_dropped
from analyzer.diff.evidence import Evidence
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import row_order


@dataclass(frozen=True)
class Extras:
    """What the user may add to a check."""

    documented: Path | None = None
    runtime: FlowFile | None = None


def judge(system: System, states: States, checkout: Path, extras: Extras) -> CheckReport:
    validate(states.config)
    own = system.own
    listed = read_list(extras.documented, own.name) if extras.documented else set()
    after, before = states.after, states.before
    with closing(before.source.open()) as then, closing(after.source.open()) as now:
        on_disk = own.open() if after.source.exchanged else now
        change = Change(before, after, Edits(own.name, then, now, on_disk), system.remembered)
        findings = [*_breaks(change), *find_forbidden(change, states.config.policy, system.aliases)]
        if extras.documented:
            findings += find_undocumented(change, listed, extras.documented)
        findings += change.warnings({flow for finding in findings for flow in finding.lost})
        places = {finding.changed for finding in findings}
        files = {place.path: (then if place.deleted else on_disk).get(place.path) or b"" for place in places}
    report = CheckReport(
        repository=own.name,
        folder="" if own.root == checkout else f"{own.root.relative_to(checkout).as_posix()}/",
        base=before.source.ref,
        findings=sorted((with_acceptance(finding, states.config.accept) for finding in findings), key=_order),
        added=change.added,
        removed=change.removed,
        unread=after.unread,
        notes=system.notes,
        files=files,
    )
    if extras.runtime is not None:
        report = _with_traffic(report, before.file, extras.runtime)
    findings = [each for each in report.findings if each.kind != "table-dropped" or each.broken or each.logged]
    return replace(report, findings=findings)


def _breaks(change: Change) -> Iterator[Finding]:
    # A table that goes loses its writers too: that is one finding, the surer of the two.
    dropped, unsupplied = list(find_dropped(change)), list(find_unsupplied(change))
    surely_dropped = {finding.resource for finding in dropped if not finding.doubt and finding.broken}
    unsupplied = [finding for finding in unsupplied if finding.resource not in surely_dropped]
    surely_unsupplied = {finding.resource for finding in unsupplied if not finding.doubt}
    yield from (finding for finding in dropped if finding.resource not in surely_unsupplied)
    yield from unsupplied
    yield from find_unserved(change)


def _with_traffic(report: CheckReport, before: FlowFile, runtime: FlowFile) -> CheckReport:
    """The logs come from the code at the base."""
    broken = {flow for finding in report.findings for flow in finding.broken}
    evidence = Evidence(replace(before, flows=sorted(broken.union(before.flows), key=row_order)), runtime)

    def weighed(finding: Finding) -> Finding:
        if not finding.resource:
            return finding
        traffic = evidence.resource_traffic(finding.resource)
        if finding.kind == "route-removed":
            traffic = evidence.traffic(finding.lost[0])
        logged = evidence.unexplained(finding.resource) if finding.lost or finding.kind == "table-dropped" else []
        doubt = finding.doubt or ("" if finding.broken else "no scanned code uses it, but the logs show uses")
        return replace(finding, traffic=traffic, logged=logged, doubt=doubt)

    traffic = {flow: evidence.traffic(flow) for flow in broken}
    return replace(report, findings=list(map(weighed, report.findings)), traffic=traffic)


def _order(finding: Finding) -> tuple[object, ...]:
    level = ("error", "warning", "accepted").index(finding.level)
    return level, list(MEANINGS).index(finding.kind), finding.resource, finding.detail, finding.changed
