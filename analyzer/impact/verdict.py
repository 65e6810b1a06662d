"""The verdict on the whole removal, the sentence that says it, and all that could make it wrong."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import get_args

from analyzer.flows.graph import file_of, name_of, short_name
from analyzer.flows.location import Location
from analyzer.flows.scan_result import Unread
from analyzer.flows.wording import counted
from analyzer.impact.report import ImpactReport, Verdict
from analyzer.impact.usage import Usage
from analyzer.queries.doubt import Doubt, DoubtKind, distinct
from analyzer.queries.doubts import unread_doubt
from analyzer.queries.program import Program, in_reading_order
from analyzer.queries.stores import Stores, Subject
from analyzer.queries.supply import CONSUMER, ROUTE, WRITER
from analyzer.queries.uses import is_named

_SERVES = re.compile(
    r"(?:^|[._])(?:get|post|put|patch|delete|route|expose|endpoint|rpc|subscriber?|consumer|listener)$"
)
"""The decorators by which frameworks usually take a handler of requests or messages."""
_ANSWERS = re.compile(r"(?:do_|on_|render_)?(?:get|post|put|patch|delete)", re.IGNORECASE)
"""The methods that they call on a class."""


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


def served_unseen(program: Program, removed: Collection[str]) -> Iterator[Doubt]:
    """What the feature may serve through a framework that the scan does not know, and the calls that may need it."""
    repos = {file_of(each).repo for each in removed}
    repos -= {file_of(each).repo for each in program.symbols if each not in removed}
    for symbol in (program.symbols[each] for each in sorted(removed)):
        file = file_of(symbol.id)
        is_decorated = symbol.exposed and _SERVES.search(symbol.exposed.name)
        if not symbol.entries and (is_decorated or (file.repo in repos and _answers_for_its_base(program, symbol.id))):
            reason = f"{name_of(symbol.id)} may be a handler of a framework that the scan does not know"
            yield Doubt("feature", Location(file.repo, file.path, symbol.first), "", reason)
    flows = [flow for each in program.flows.values() for flow in each if flow.kind == "http"] if repos else []
    served = {flow.resource for flow in flows if flow.details.serves}
    for call in (flow for flow in flows if flow.repo not in repos and flow.resource not in served):
        if (service := re.split("[.:]", call.resource.host)[0]) in repos:
            reason = f"it calls the host {service}, though the scan found no route there that fits"
            yield Doubt("feature", call.location, call.resource, reason, call.operation)


def definitions_lost(report: ImpactReport, stores: Stores, usage: Usage) -> Iterator[Doubt]:
    """The tables that stay in use, though only the feature creates them. They may go with its database."""
    for entry in report.still_used:
        made = [each for each in stores.definitions(Subject(entry.resource)) if each.origin != "model"]
        if made and all(usage.goes(each.location) for each in made):
            yield Doubt("feature", made[0].location, entry.resource, "only the feature creates it, and others use it")


def _answers_for_its_base(program: Program, method: str) -> bool:
    """Whether it is named after an HTTP method, and only a base class from another package may call it."""
    owner, users = program.class_of(method), program.users.get(method, ())
    if not owner or program.symbols[owner].entries or not _ANSWERS.fullmatch(short_name(method)):
        return False
    return any(link.caller == owner for link in users) and all(link.kind == "maybe" for link in users)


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
