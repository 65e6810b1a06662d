"""The verdict on the whole removal, the sentence that says it, and all that could make it wrong."""

from collections.abc import Iterator, Sequence
from typing import get_args

from analyzer.flows.scan_result import Unread
from analyzer.flows.wording import counted
from analyzer.impact.report import ImpactReport, Verdict
from analyzer.impact.usage import Usage
from analyzer.queries.doubt import Doubt, DoubtKind, distinct
from analyzer.queries.doubts import unread_doubt
from analyzer.queries.program import in_reading_order
from analyzer.queries.supply import CONSUMER, ROUTE, WRITER
from analyzer.queries.uses import is_named


def unnamed_in_feature(usage: Usage, unread: Sequence[Unread]) -> Iterator[Doubt]:
    """What the feature supplies under a name that the scan cannot tell. Something that is not listed may need it."""
    for name, flows in usage.going.items():
        for flow in flows if not is_named(name) else ():
            if flow.operation == "SQL" or any(each.provides(flow) for each in (WRITER, CONSUMER, ROUTE)):
                reason = f"{flow.operation} by the feature, which may be the last to do so to something not listed"
                yield Doubt("feature", flow.location, name, reason, flow.operation)
    for file in unread:
        if usage.goes(file.location):
            yield Doubt("feature", file.location, "", "this file of the feature could not be read")


def all_blind_spots(report: ImpactReport, gaps: Sequence[Doubt], unread: Sequence[Unread]) -> list[Doubt]:
    lists = [entry.doubts for entry in (*report.breaks, *report.removable, *report.unproven, *report.still_used)]
    parts = (part for each in lists for part in (*each.parts, *each.remote))
    kinds = get_args(DoubtKind)
    found = distinct([gaps, list(map(unread_doubt, unread)), *parts])
    return sorted(found, key=lambda each: (kinds.index(each.kind), each.resource, in_reading_order(each.place)))


def conclude(report: ImpactReport, gaps: Sequence[Doubt]) -> tuple[Verdict, str]:
    """`gaps` are the doubts about the removal as a whole."""
    direct = report.direct_breaks
    places = {use.place for entry in direct for use in entry.others} | {each.place for each in report.broken_code}
    repos = sorted({in_reading_order(place)[0].repo for place in places})
    where = " and ".join(repos) if len(repos) <= 2 else counted(len(repos), "repository", "repositories")
    if any(not entry.doubt for entry in direct) or any(each.use != "may use" for each in report.broken_code):
        return "breaks", f"Not safe yet: it breaks {counted(len(places), 'place')} in {where}."
    logged = [entry for entry in (*report.still_used, *report.routes) if entry.unscanned and not entry.others]
    if any(entry.is_needed_outside for entry in logged):
        return "breaks", "Not safe yet: it breaks code that was not scanned, whose traffic the logs show."
    if places:
        return "unproven", f"Unproven: it may break {counted(len(places), 'place')} in {where}."
    if report.unproven:
        routes = sum(entry.resource.kind == "http" for entry in report.unproven)
        counts = ((len(report.unproven) - routes, "resource"), (routes, "route"))
        what = " and ".join(counted(count, noun) for count, noun in counts if count)
        return "unproven", f"Unproven: {what} may have users that the scan cannot see."
    if logged:
        return "unproven", "Unproven: the logs show traffic from code that was not scanned."
    if gaps:
        return "unproven", f"Unproven: no break was found, but the scan has {counted(len(gaps), 'blind spot')}."
    return "safe", "Safe: nothing in the scanned code breaks."
