"""The unused resources as a document."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from analyzer.documents.blocks import Block, Document, Heading, Line, Name, Note, Outline, names
from analyzer.documents.objects import flow_object
from analyzer.documents.render import render
from analyzer.flows.ends import only_deletes
from analyzer.flows.wording import counted
from analyzer.queries.doubt import Doubt
from analyzer.unused.report import Claim, Unused, UnusedReport

CLAIM_WORDS: dict[Claim, str] = {
    "never_touched": "never touched",
    "written_never_read": "written, never read",
    "read_never_written": "read, never written",
}
_SHOWN = 3


def format_unused(report: UnusedReport, form: str) -> Iterator[str]:
    counts = [f"{len(entries):,} {CLAIM_WORDS[claim]}" for claim, entries in report.resources.items()]
    outside = [f"{len(report.outside):,} shared with programs outside the scan"] if report.outside else []
    summary = "; ".join([*counts, f"{len(report.unproven):,} unproven", *outside])
    return render(Document(partial(_blocks, report), partial(_data, report), "Unused resources", summary), form)


def _blocks(report: UnusedReport) -> Iterator[Block]:
    for claim, entries in report.resources.items():
        if entries:
            yield Heading([f"{CLAIM_WORDS[claim]} ({len(entries):,})"])
            yield Outline([Line([Name(each.resource)], list(_places(each))) for each in entries])
    if report.unproven:
        yield Heading([f"unproven ({len(report.unproven):,}): look at these places before dropping anything"])
        yield Outline(list(map(_unproven, report.unproven)))
    if report.outside:
        yield Heading([f"shared with programs outside the scan ({len(report.outside):,}): scan those too"])
        yield Outline(list(_outside(report.outside)))
    if report.general or report.unread:
        yield Heading(["blind spots that point at no resource in particular"])
        unread = (Line(["could not read ", Name(file.file), f": {file.reason}"]) for file in report.unread)
        yield Outline([*map(_doubt, report.general), *unread])
    yield Note("code that was not scanned may still use them; dfg diff checks against logs")


def _unproven(entry: Unused) -> Line:
    doubts = [_doubt(each, "unless ") for each in entry.doubts.to_show(_SHOWN)]
    if (more := len(entry.doubts) - len(doubts)) > 0:
        doubts.append(Line([f"and {counted(more, 'more place')}"]))
    return Line([Name(entry.resource), f": {CLAIM_WORDS[entry.claim]}"], [*_places(entry), *doubts])


def _outside(entries: list[Unused]) -> Iterator[Line]:
    """Each reason once, since one usually holds for a whole database."""
    by_reason: dict[str, list[Line]] = defaultdict(list)
    for entry in entries:
        for doubt in entry.doubts:
            by_reason[doubt.reason].append(Line([Name(entry.resource), " at ", Name(doubt.place)]))
    return (Line([reason], lines) for reason, lines in by_reason.items())


def _doubt(doubt: Doubt, lead: str = "") -> Line:
    return Line([lead, Name(doubt.place), ": " * bool(doubt.place), doubt.reason])


def _places(entry: Unused) -> Iterator[Line]:
    used_by = [] if entry.claim == "never_touched" else entry.used_by
    written = "only deleted from at" if all(only_deletes(flow) for flow in used_by if flow.writes) else "written at"
    for title, places in (
        ("defined at", list(map(str, entry.defined))),
        ("read at", [flow.place for flow in used_by if not flow.writes]),
        (written, [flow.place for flow in used_by if flow.writes]),
        ("in migrations at", [flow.place for flow in entry.migrations]),
    ):
        if places:
            yield Line([f"{title} ", *names(places, _SHOWN)])


def _data(report: UnusedReport) -> dict[str, object]:
    return {
        **{claim: list(map(_entry_object, entries)) for claim, entries in report.resources.items()},
        "unproven": list(map(_entry_object, report.unproven)),
        "outside": list(map(_entry_object, report.outside)),
        "blind_spots": [each.as_object() for each in report.blind_spots],
        "unread": [each.as_object() for each in report.unread],
    }


def _entry_object(entry: Unused) -> dict[str, object]:
    return {
        "resource": entry.resource,
        "claim": entry.claim,
        "defined": list(map(str, entry.defined)),
        "used_by": list(map(flow_object, entry.used_by)),
        "migrations": list(map(flow_object, entry.migrations)),
        **entry.doubts.as_fields(),
    }
