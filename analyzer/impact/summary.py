"""The first screen: a line for each part of the answer."""

from collections import Counter
from collections.abc import Iterator, Sequence

from analyzer.documents.blocks import Line, Name, names
from analyzer.flows.wording import counted
from analyzer.impact.report import Assessment, ImpactReport
from analyzer.queries.program import in_reading_order

_NAMED = 4
_BLIND_SPOTS = {
    "scan": ("gap in the scan", "gaps in the scan"),
    "unread": ("file that could not be read", "files that could not be read"),
    "unnamed": ("flow of unknown name", "flows of unknown name"),
    "wildcard": ("flow with a wildcard", "flows with a wildcard"),
    "namesake": ("use of a namesake table", "uses of namesake tables"),
    "mention": ("mention", "mentions"),
    "escape": ("use by code that was not followed", "uses by code that was not followed"),
    "schema": ("dependency in the schema", "dependencies in the schema"),
    "outside": ("flow with no scanned other end", "flows with no scanned other end"),
    "feature": ("unnamed flow of the feature", "unnamed flows of the feature"),
}


def title(report: ImpactReport) -> list[str]:
    return ["Impact of removing ", *names(report.targets, _NAMED)]


def summary(report: ImpactReport) -> list[Line]:
    groups = {"Breaks": [*_breaks(report)], "Can go": [*_removable(report)], "Stays": [*_staying(report)]}
    lines = [Line([heading if found else f"{heading}: nothing"], found) for heading, found in groups.items()]
    if report.unproven:
        lines.insert(1, Line(["Unproven"], list(_unproven(report))))
    kinds = Counter(spot.kind for spot in report.blind_spots)
    spots = ", ".join(counted(count, *_BLIND_SPOTS[kind]) for kind, count in kinds.items())
    lines.append(Line([f"Blind spots: {spots or 'none found'}"]))
    scanned = ["Scanned: ", *names(report.repositories, 9), "; "] if report.repositories else []
    return [*lines, Line([*scanned, f"logs of {report.logs}" if report.logs else "no logs were given"])]


def _listed(entries: Sequence[Assessment], singular: str, plural: str) -> Iterator[Line]:
    if entries:
        yield Line([f"{counted(len(entries), singular, plural)}: ", *names((e.resource for e in entries), _NAMED)])


def _breaks(report: ImpactReport) -> Iterator[Line]:
    direct = report.direct_breaks
    for entry in direct[: _NAMED * 2]:
        if entry.resource.kind != "http":
            yield _broken(entry)
    routes = [entry for entry in direct if entry.resource.kind == "http"]
    rest = [entry for entry in direct[_NAMED * 2 :] if entry.resource.kind != "http"]
    yield from _listed(rest, "more resource", "more resources")
    if routes:
        callers = sorted({in_reading_order(use.place)[0].repo for entry in routes for use in entry.others})
        guess = " (linked by a guess)" * all(entry.doubt for entry in routes)
        listed = names((entry.resource for entry in routes), 2)
        yield Line(
            [f"{counted(len(routes), 'route')} still called by ", *names(callers, _NAMED), f"{guess}: ", *listed]
        )
    if report.broken_code:
        files = (in_reading_order(each.place)[0] for each in report.broken_code)
        count = len({each.place for each in report.broken_code})
        yield Line([f"{counted(count, 'line')} of code still using it, in ", *names(files, 2)])
    if downstream := report.downstream + [entry for each in report.broken_code for entry in each.downstream]:
        yield Line([f"{len(downstream):,} downstream: ", *names((entry.resource for entry in downstream), 2)])


def _broken(entry: Assessment) -> Line:
    directions = {use.writes for use in entry.others}
    if len(directions) > 1:
        verb = "still used at"
    elif entry.resource.kind == "task":
        verb = "still sent at" if True in directions else "never sent again, handled at"
    else:
        verb = "still written at" if True in directions else "still read at"
    places = names((use.place for use in entry.others), 1)
    return Line([Name(entry.resource), f" is {verb} ", *places, " (uncertain)" * bool(entry.doubt)])


def _unproven(report: ImpactReport) -> Iterator[Line]:
    stores = [entry for entry in report.unproven if entry.resource.kind != "http"]
    for entry in stores[:_NAMED]:
        first = entry.doubts.strongest(1)[0]
        where = ["outside the scan"] if first.kind == "outside" else ["at ", Name(first.place)]
        yield Line([Name(entry.resource), " may still be used ", *where])
    yield from _listed(stores[_NAMED:], "more resource", "more resources")
    if routes := len(report.unproven) - len(stores):
        yield Line([f"{counted(routes, 'route')} with no scanned caller, which outside code may call"])


def _removable(report: ImpactReport) -> Iterator[Line]:
    yield from _listed(report.removable, "resource", "resources")
    yield from _listed(report.removable_columns, "column", "columns")
    if report.removable_code:
        count = counted(len(report.removable_code), "function or class", "functions and classes")
        yield Line(
            [f"{count} outside it, in ", *names((in_reading_order(e.place)[0] for e in report.removable_code), 2)]
        )
    if report.unread_writers:
        count = counted(len(report.unread_writers), "writer")
        yield Line([f"{count} left with no reader, of ", *names((e.resource for e in report.unread_writers), _NAMED)])
    yield from _listed([entry for entry in report.routes if not entry.doubts], "route", "routes")


def _staying(report: ImpactReport) -> Iterator[Line]:
    blocked = [entry for entry in report.still_used if not entry.others]
    shared = [entry for entry in report.still_used if entry.others]
    yield from _listed(blocked, "resource that unscanned code may use", "resources that unscanned code may use")
    yield from _listed(shared, "shared resource", "shared resources")
    for entry in [entry for entry in shared if entry.notes][:2]:
        yield Line([Name(entry.resource), f": {entry.notes[0]}"])
    if report.kept_code:
        yield Line([counted(len(report.kept_code), "shared function or class", "shared functions and classes")])
