"""Holds back `dead` where it would say that nothing uses a resource, and something unlogged still may."""

from collections.abc import Iterator

from msgspec.structs import replace

from analyzer.diff.evidence import Evidence, Judgement
from analyzer.flows.flow import Flow
from analyzer.flows.tsv import FlowFile
from analyzer.queries.doubt import Doubt
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Stores
from analyzer.queries.uses import Uses


def with_doubts(judgements: list[Judgement], static: FlowFile, evidence: Evidence) -> Iterator[Judgement]:
    """The judgements, without evidence for the last readers or writers of a resource about which there is a doubt."""
    dead = {(each.flow.resource, each.flow.writes) for each in judgements if each.verdict == "dead"}
    dead -= {(each.flow.resource, each.flow.writes) for each in judgements if each.verdict == "confirmed"}
    if not dead or not static.repositories:
        yield from judgements
        return
    scanned = judgements[: sum(flow.oriented for flow in static.flows)]
    stores = evidence.stores
    doubts = Doubts(Uses((each.flow for each in scanned if each.verdict != "dead"), stores), static.leads, ())
    logged = {(each.flow.resource, each.flow.place) for each in judgements if each.verdict == "undocumented"}
    reasons: dict[tuple[object, ...], str] = {}

    def reason_for(flow: Flow) -> str:
        subject = stores.subject_of(flow)
        if (subject, flow.writes) not in reasons:
            found = doubts.about(subject, "write" if flow.writes else "read").naming
            unseen = (each for each in found if (flow.resource, each.place) not in logged)
            doubt = next((each for each in unseen if _is_unlogged(each, flow, stores, evidence)), None)
            reasons[subject, flow.writes] = f"not in the log, but at {doubt.place} {doubt.reason}" if doubt else ""
        return reasons[subject, flow.writes]

    for each in judgements:
        is_last = each.verdict == "dead" and each.flow.kind != "http" and (each.flow.resource, each.flow.writes) in dead
        reason = reason_for(each.flow) if is_last else ""
        yield replace(each, verdict="no-evidence", reason=reason, window=None) if reason else each


def _is_unlogged(doubt: Doubt, flow: Flow, stores: Stores, evidence: Evidence) -> bool:
    """Whether the use could happen and leave no trace in the logs. A foreign key runs no code."""
    if doubt.location is None:
        return False
    if doubt.kind == "schema":
        links = stores.schema.dependents(flow.resource)
        return any(each.location == doubt.location and each.kind != "foreign-key" for each in links)
    return not evidence.would_show(doubt.location.repo, flow.kind, flow.writes)
