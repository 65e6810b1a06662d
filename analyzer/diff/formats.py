"""A diff as a document, and as a flow TSV."""

import sys
from collections.abc import Iterator
from datetime import date, datetime
from functools import lru_cache, partial

from msgspec.structs import replace

from analyzer.diff.evidence import Judgement, Verdict
from analyzer.diff.report import DiffReport
from analyzer.documents.blocks import Block, Document, Heading, Name, Table
from analyzer.documents.objects import flow_object
from analyzer.documents.render import render
from analyzer.flows.coverage import format_time
from analyzer.flows.flow import FIGURE_FIELDS, Figures, Flow, written_order
from analyzer.flows.tsv import format_flows
from analyzer.flows.tsv.cells import label_of, metadata_of
from analyzer.flows.tsv.figures import figures_of
from analyzer.flows.wording import counted

_MEANINGS: dict[Verdict, str] = {
    "dead": "in the code, and not in a log that would have shown it",
    "undocumented": "in the log, and no scanned code explains it",
    "confirmed": "in the code and in the log",
    "no-evidence": "the log could not have shown it",
}
_OWN_FIELDS = frozenset({"verdict", "why", "matched_by", "probably", *FIGURE_FIELDS})
# Rows share the cells that they repeat.
_name = lru_cache(maxsize=256)(Name)


def format_diff(report: DiffReport, form: str) -> Iterator[str]:
    if form == "tsv":
        return _as_tsv(report)
    blocks, data = partial(_blocks, report), partial(_data, report)
    return render(Document(blocks, data, "Code against runtime", _summary(report), report.warnings), form)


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


def _blocks(report: DiffReport) -> Iterator[Block]:
    for verdict, judgements in report.judgements.items():
        if judgements:
            yield Heading([f"{verdict} ({len(judgements):,}): {_MEANINGS[verdict]}"])
            yield Table(("Resource", "Operation", "Code", "Notes"), [_row(each, report.today) for each in judgements])


def _row(judgement: Judgement, today: date) -> tuple[str, ...]:
    flow = judgement.flow
    return _name(flow.resource), _name(flow.operation), Name(_where(flow)), sys.intern(_remarks(judgement, today))


def _as_tsv(report: DiffReport) -> Iterator[str]:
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


def _data(report: DiffReport) -> dict[str, object]:
    return {
        "summary": {verdict: len(each) for verdict, each in report.judgements.items()},
        "window": report.window,
        "warnings": report.warnings,
        "flows": (_as_object(each, report.today) for judgements in report.judgements.values() for each in judgements),
    }


def _as_object(judgement: Judgement, today: date) -> dict[str, object]:
    flow, last = judgement.flow, judgement.last_seen
    return {
        "verdict": judgement.verdict,
        **flow_object(flow),
        "direction": ("write" if flow.writes else "read") if flow.oriented else None,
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
