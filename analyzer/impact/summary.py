"""The first screen: the answer, and a line for each part of it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from analyzer.flows.wording import counted
from analyzer.impact.outline import Line, Name, names
from analyzer.impact.program import in_reading_order
from analyzer.impact.report import Assessment, ImpactReport

_NAMED = 4
_BLIND_SPOTS = {
    "scan": ("gap in the scan", "gaps in the scan"),
    "unread": ("file that could not be read", "files that could not be read"),
    "unnamed": ("flow of unknown name", "flows of unknown name"),
    "wildcard": ("flow with a wildcard", "flows with a wildcard"),
    "namesake": ("use of a namesake table", "uses of namesake tables"),
    "model": ("use of a model", "uses of models"),
    "mention": ("mention in a file that was not analysed", "mentions in files that were not analysed"),
    "feature": ("unnamed flow of the feature", "unnamed flows of the feature"),
}


def title(report: ImpactReport) -> Line:
    return Line(["Impact of removing ", *names(report.targets, _NAMED)])


def answer(report: ImpactReport) -> str:
    direct = report.direct_breaks
    places = {use.place for entry in direct for use in entry.others} | {each.place for each in report.broken_code}
    if places:
        repos = sorted({in_reading_order(place)[0].repo for place in places})
        where = " and ".join(repos) if len(repos) <= 2 else counted(len(repos), "repository", "repositories")
        certain = any(not entry.doubt for entry in direct) or any(e.use != "may use" for e in report.broken_code)
        return f"Not safe yet: it {'breaks' if certain else 'may break'} {counted(len(places), 'place')} in {where}."
    if any(entry.unscanned for entry in (*report.still_used, *report.routes) if not entry.others):
        return "Not safe yet: the logs show traffic from code that was not scanned."
    if any(entry.traffic and entry.traffic.status == "live" for entry in report.routes):
        return "Nothing in the scanned code breaks, but its routes are still being called."
    if report.blind_spots:
        return f"Nothing in the scanned code breaks, but the scan has {counted(len(report.blind_spots), 'blind spot')}."
    return "Nothing in the scanned code breaks."


def summary(report: ImpactReport) -> list[Line]:
    groups = {"Breaks": [*_breaks(report)], "Can go": [*_removable(report)], "Stays": [*_staying(report)]}
    lines = [Line([heading if found else f"{heading}: nothing"], found) for heading, found in groups.items()]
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


def _removable(report: ImpactReport) -> Iterator[Line]:
    for line in _listed(report.removable, "resource", "resources"):
        doubted = any(entry.blind_spot_count for entry in report.removable)
        yield Line([*line.words, ", once the blind spots are ruled out" * doubted])
    if report.removable_code:
        count = counted(len(report.removable_code), "function or class", "functions and classes")
        yield Line(
            [f"{count} outside it, in ", *names((in_reading_order(e.place)[0] for e in report.removable_code), 2)]
        )
    if report.unread_writers:
        count = counted(len(report.unread_writers), "writer")
        yield Line([f"{count} left with no reader, of ", *names((e.resource for e in report.unread_writers), _NAMED)])
    if report.routes:
        yield Line([f"{counted(len(report.routes), 'route')} with no scanned caller, unless called from outside"])


def _staying(report: ImpactReport) -> Iterator[Line]:
    blocked = [entry for entry in report.still_used if not entry.others]
    shared = [entry for entry in report.still_used if entry.others]
    yield from _listed(blocked, "resource that unscanned code may use", "resources that unscanned code may use")
    yield from _listed(shared, "shared resource", "shared resources")
    for entry in [entry for entry in shared if entry.notes][:2]:
        yield Line([Name(entry.resource), f": {entry.notes[0]}"])
    if report.kept_code:
        yield Line([counted(len(report.kept_code), "shared function or class", "shared functions and classes")])
