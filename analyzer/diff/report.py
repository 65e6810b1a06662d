"""A scan compared with logs: each flow under its verdict."""

from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from analyzer.diff.columns import ColumnEvidence
from analyzer.diff.evidence import Evidence, Judgement, Verdict
from analyzer.diff.unproven import with_doubts
from analyzer.diff.windows import Window, window_of
from analyzer.flows.flow import Flow
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import label_of
from analyzer.flows.wording import counted

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SHORT_WINDOW_DAYS = 30
_RESOURCE = attrgetter("flow.resource")


class DiffReport(Struct):
    judgements: dict[Verdict, list[Judgement]]
    window: Window | None
    warnings: list[str]
    today: date
    header: FlowFile
    """The `#` lines of both sides, for the TSV."""


def build_report(static: FlowFile, runtime: FlowFile, since: date | None, today: date) -> DiffReport:
    evidence = Evidence(static, runtime, since)
    judgements: dict[Verdict, list[Judgement]] = {verdict: [] for verdict in VERDICTS}
    found, warnings = list(with_doubts(evidence.judgements(), static, evidence)), []
    if runtime.columns and any(each.columns for each in static.repositories):
        found += ColumnEvidence(static, runtime, evidence, since).judgements()
    elif runtime.columns:
        warnings.append("the logs' columns are left out, since the scan has none (`dfg scan --columns` adds them)")
    # One resource at a time, since the sort keys of all flows would take as much memory as the flows.
    for _, group in groupby(sorted(found, key=_RESOURCE), _RESOURCE):
        for judgement in sorted(group, key=lambda each: _order(each.flow)):
            judgements[judgement.verdict].append(judgement)
    window = window_of(evidence.logs)
    if unoriented := sum(not flow.oriented for flow in (*static.flows, *runtime.flows)):
        warnings.append(
            f"cannot judge {counted(unoriented, 'flow')}: they do not say which end is code and which a resource"
            " (write code as `repo:path` or `app:name`, and a resource as `kind:name`)"
        )
    if not runtime.flows:
        warnings.append("the log is empty, so it is evidence of nothing")
    elif not evidence.logs and since:
        warnings.append(f"no log reaches {since}: the window is too short to call anything dead")
    windows = [each.window for each in judgements["dead"] if each.window] or ([window] if since and window else [])
    if windows and (days := min(each.days for each in windows)) < SHORT_WINDOW_DAYS:
        warnings.append(
            f"a window of {counted(days, 'day')} is too short to call anything dead with confidence:"
            " a route or branch that is seldom used may be missing from it (`dfg aggregate` keeps a longer history)"
        )
    return DiffReport(
        judgements, window, warnings, today, replace(static, flows=[], columns=[], coverage=evidence.logs)
    )


def _order(flow: Flow) -> tuple[str, int, str, bool]:
    return flow.code, flow.line, label_of(flow), flow.writes
