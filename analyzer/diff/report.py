"""A diff as text, TSV, JSON or Markdown."""

from collections.abc import Callable, Iterator
from datetime import date, datetime
from typing import get_args

from msgspec import Struct
from msgspec.structs import replace

from analyzer.diff.evidence import Evidence, Judgement, Verdict
from analyzer.diff.windows import Window, window_of
from analyzer.flows.codec import to_json
from analyzer.flows.coverage import format_time
from analyzer.flows.flow import FIGURE_FIELDS, Figures, Flow, written_order
from analyzer.flows.markdown import code_cell, text_cell
from analyzer.flows.tsv import FlowFile, format_flows
from analyzer.flows.tsv.cells import label_of, metadata_of
from analyzer.flows.tsv.figures import figures_of
from analyzer.flows.wording import counted, one_line

VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
SHORT_WINDOW_DAYS = 30

_MEANINGS: dict[Verdict, str] = {
    "dead": "in the code, and not in a log that would have shown it",
    "undocumented": "in the log, and no scanned code explains it",
    "confirmed": "in the code and in the log",
    "no-evidence": "the log could not have shown it",
}
_OWN_FIELDS = frozenset({"verdict", "why", "matched_by", "probably", *FIGURE_FIELDS})
_MAX_COLUMN = 48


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
    for judgement in sorted(evidence.judgements(), key=lambda each: _order(each.flow)):
        judgements[judgement.verdict].append(judgement)
    window = window_of(evidence.logs)
    warnings = []
    if unoriented := sum(not flow.oriented for flow in (*static.flows, *runtime.flows)):
        warnings.append(
            f"cannot judge {counted(unoriented, 'row')}: they do not say which end is code and which a resource"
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
            " a monthly or quarterly job may not have run (`dfg aggregate` keeps a longer history)"
        )
    return DiffReport(judgements, window, warnings, today, replace(static, flows=[], coverage=evidence.logs))


def _order(flow: Flow) -> tuple[str, str, int, str, bool]:
    return flow.resource, flow.code, flow.line, label_of(flow), flow.writes


def _last_seen(last: datetime, today: date) -> str:
    days = (today - last.date()).days
    return "last seen " + (f"{counted(days, 'day')} ago" if days > 0 else "today" if days == 0 else f"{last:%Y-%m-%d}")


def _remarks(judgement: Judgement, today: date) -> str:
    remarks = (
        judgement.traffic and judgement.traffic.count and counted(judgement.traffic.count, "time"),
        judgement.last_seen and _last_seen(judgement.last_seen, today),
        judgement.reason,
        judgement.probably and f"probably the logged {judgement.probably}",
    )
    return "; ".join(remark for remark in remarks if remark)


def _where(flow: Flow) -> str:
    """The code node, and whatever the label adds to it."""
    if flow.code.endswith(flow.caller):
        return flow.place
    return f"{flow.code} {flow.caller}" + (f":{flow.line}" if flow.line else "")


def _summary(report: DiffReport) -> str:
    counts = ", ".join(f"{len(each):,} {verdict}" for verdict, each in report.judgements.items())
    return counts + (f"; log of {report.window}" if report.window else "")


def as_text(report: DiffReport) -> Iterator[str]:
    for verdict, judgements in report.judgements.items():
        if not judgements:
            continue
        yield f"{verdict} ({len(judgements):,}): {_MEANINGS[verdict]}\n"
        rows = [(each.flow.resource, each.flow.operation, _where(each.flow)) for each in judgements]
        widths = [min(max(len(row[column]) for row in rows), _MAX_COLUMN) for column in range(3)]
        for row, judgement in zip(rows, judgements, strict=True):
            cells = "  ".join(map(str.ljust, row, widths))
            yield one_line(f"  {cells}  {_remarks(judgement, report.today)}").rstrip() + "\n"
        yield "\n"
    yield _summary(report) + "\n"


def as_markdown(report: DiffReport) -> Iterator[str]:
    yield f"# Code against runtime\n\n{_summary(report)}\n"
    for warning in report.warnings:
        yield f"\n> **Warning:** {warning}\n"
    for verdict, judgements in report.judgements.items():
        if not judgements:
            continue
        yield f"\n## {verdict} ({len(judgements):,})\n\n{_MEANINGS[verdict].capitalize()}.\n\n"
        yield "| Resource | Operation | Code | Notes |\n| --- | --- | --- | --- |\n"
        for each in judgements:
            names = " | ".join(map(code_cell, (each.flow.resource, each.flow.operation, _where(each.flow))))
            yield f"| {names} | {text_cell(_remarks(each, report.today))} |\n"


def as_tsv(report: DiffReport) -> Iterator[str]:
    flows = [_annotated(each, report.today) for judgements in report.judgements.values() for each in judgements]
    return format_flows(replace(report.header, flows=flows))


def _annotated(judgement: Judgement, today: date) -> Flow:
    """The flow with the verdict and the log's figures in front of its own details."""
    flow, last, traffic = judgement.flow, judgement.last_seen, judgement.traffic
    # A median that came without its histogram cannot be computed again, so it stays as and where it was.
    stated = "" if flow.figures.times else flow.figures.median
    figures = figures_of(traffic, stated) if traffic else Figures(median=stated, last=format_time(last) if last else "")
    lately = _last_seen(last, today) if last and not traffic else ""
    order = written_order(flow.details, flow.figures)
    details = replace(
        flow.details,
        verdict=judgement.verdict,
        matched_by=judgement.matched_by or "",
        probably=judgement.probably,
        why="; ".join(filter(None, (lately, judgement.reason))),
        late=tuple(name for name in order if name not in _OWN_FIELDS or (stated and name == "median")),
    )
    return replace(flow, details=details, figures=replace(figures, times=""))


def as_json(report: DiffReport) -> Iterator[str]:
    counts = {verdict: len(each) for verdict, each in report.judgements.items()}
    head = to_json({"summary": counts, "window": report.window, "warnings": report.warnings})
    yield head.removesuffix("}") + ',"flows":['
    separator = "\n"
    for judgements in report.judgements.values():
        for judgement in judgements:
            yield separator + to_json(_as_object(judgement, report.today))
            separator = ",\n"
    yield "\n]}\n"


def _as_object(judgement: Judgement, today: date) -> dict[str, object]:
    flow, last = judgement.flow, judgement.last_seen
    return {
        "verdict": judgement.verdict,
        "resource": flow.resource,
        "direction": ("write" if flow.writes else "read") if flow.oriented else None,
        "operation": flow.operation,
        "code": flow.code,
        "line": flow.line or None,
        "source": flow.source,
        "edge": label_of(flow),
        "target": flow.target,
        "reason": judgement.reason,
        "matched_by": judgement.matched_by,
        "probably": judgement.probably or None,
        "count": (judgement.traffic and judgement.traffic.count) or None,
        "last_seen": last,
        "days_ago": (today - last.date()).days if last else None,
        "window": judgement.window,
        "metadata": {key or "text": value for key, value in metadata_of(flow) if key not in ("days", "times")},
    }


FORMATS: dict[str, Callable[[DiffReport], Iterator[str]]] = {
    "text": as_text,
    "tsv": as_tsv,
    "json": as_json,
    "markdown": as_markdown,
}
