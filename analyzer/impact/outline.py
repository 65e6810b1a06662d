"""The report's sections, in words."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from analyzer.documents.blocks import Block, Heading, Line, Name, Outline, names
from analyzer.flows.graph import MODULE
from analyzer.flows.wording import counted
from analyzer.impact.report import (
    Assessment,
    BrokenCode,
    ChainLink,
    Code,
    Contact,
    ImpactReport,
    Seen,
    Target,
    Task,
    Use,
)
from analyzer.queries.doubt import Doubt
from analyzer.queries.program import in_reading_order

T = TypeVar("T")

_DOUBTS_SHOWN = 3


def volume(seen: Seen | None) -> str:
    if seen is None or seen.status != "live":
        return "" if seen is None else {"not seen": "not in the logs", "no evidence": "no log covers it"}[seen.status]
    count = f", {counted(seen.count, 'time')}" if seen.count else ""
    return f"live{count}" + (f", last {seen.last_seen:%Y-%m-%d %H:%M} UTC" if seen.last_seen else "")


class Sections:
    def __init__(self, report: ImpactReport, *, complete: bool) -> None:
        self._report, self._complete = report, complete

    def blocks(self) -> Iterator[Block]:
        report = self._report
        sections = {
            "Readers and writers": Outline(self._some(report.target_resources, self._target, 50)),
            "What breaks": Outline(list(self._breaks())),
            "What is unproven": Outline(list(self._unproven())),
            "What can go with it": Outline(list(self._removable())),
            "What stays": Outline(list(self._staying())),
            "Blind spots": Outline(list(self._blind_spots())),
            "Who to talk to": Outline([self._contact(each) for each in report.contacts]),
            "Order of removal": Outline([self._task(each) for each in report.checklist], is_checklist=True),
        }
        for title, outline in sections.items():
            yield from (Heading([title]), outline) if outline.lines else ()

    def _some(self, items: Sequence[T], line: Callable[[T], Line], most: int) -> list[Line]:
        shown = items if self._complete or len(items) <= most + 2 else items[:most]
        rest = len(items) - len(shown)
        return [*map(line, shown), *([Line([f"and {rest:,} more (--all lists them)"])] if rest else [])]

    def _names(self, listed: Iterable[str], most: int) -> list[str]:
        distinct = list(dict.fromkeys(listed))
        return names(distinct, len(distinct) if self._complete else most)

    def _group(self, title: str, items: Sequence[T], line: Callable[[T], Line], most: int) -> Iterator[Line]:
        if items:
            yield Line([title], self._some(items, line, most))

    def _target(self, target: Target) -> Line:
        def use(each: Use) -> Line:
            entries = self._some(each.entries, lambda entry: Line(["from ", *_step(entry)]), 12)
            return Line(self._use(each, with_entries=False).words, entries)

        groups = [*self._group("Writers", target.writers, use, 100), *self._group("Readers", target.readers, use, 100)]
        return Line([Name(target.resource), "" if groups else ": no scanned code uses it"], groups)

    def _breaks(self) -> Iterator[Line]:
        report = self._report
        named = {target.resource for target in report.target_resources}
        direct = report.direct_breaks
        yield from self._some(direct, lambda entry: self._broken(entry, entry.resource in named), 100)
        yield from self._group("Code that still uses the feature", report.broken_code, self._broken_code, 100)
        downstream = report.downstream
        yield from self._group("Downstream", downstream, self._downstream, 20)

    def _broken(self, entry: Assessment, is_target: bool) -> Line:
        if is_target:
            return self._resource(entry, [Line([f"{counted(len(entry.others), 'use')}, listed above"])])
        lost = [use for use in entry.feature if use.writes != entry.others[0].writes] or entry.feature
        lines = self._some(entry.others, lambda use: self._use(use, entry), 25)
        return self._resource(entry, [*lines, self._feature("the feature's side: ", lost)])

    def _downstream(self, entry: Assessment) -> Line:
        chain = Line(["because"], [Line(_step(step, literal=False)) for step in entry.chain])
        return self._resource(entry, [chain, *self._some(entry.others, lambda use: self._use(use, entry), 5)])

    def _broken_code(self, broken: BrokenCode) -> Line:
        who = [] if broken.function == MODULE else [Name(broken.function), " "]
        used = self._names((each.what for each in broken.targets), 4)
        words = [Name(broken.place), " ", *who, f"{broken.use} ", *used, *self._entries(broken.entries)]
        return Line(words, self._some(broken.downstream, self._downstream, 5))

    def _unproven(self) -> Iterator[Line]:
        entries = self._report.unproven
        yield from self._some([each for each in entries if not _is_http(each)], self._droppable, 100)
        title = "Routes that no scanned code calls; a browser or an outside caller may"
        yield from self._group(title, list(filter(_is_http, entries)), self._endpoint, 20)
        title = "Columns that could go too, unless something else uses them"
        yield from self._group(title, self._report.unproven_columns, self._droppable, 10)

    def _doubts(self, entry: Assessment) -> list[Line]:
        """The strongest few. A route's heading says already that outside code may call it."""
        shown = entry.doubts.to_show(_DOUBTS_SHOWN)
        found = [each for each in shown if not _is_http(entry) or each.kind != "outside"]
        lines = [Line(["look at ", Name(each.place), f": {each.reason}"]) for each in found]
        more = len(entry.doubts) - len(shown)
        where = "" if entry in self._report.unproven_columns else ", under Blind spots"
        return lines + [Line([f"and {more:,} more", where])] * (more > 0)

    def _removable(self) -> Iterator[Line]:
        report = self._report
        yield from self._some(report.removable, self._droppable, 100)
        title = "Columns that only the feature uses, in tables that stay"
        yield from self._group(title, report.removable_columns, self._droppable, 40)
        title = "Code outside the feature that nothing else uses"
        yield from self._group(title, report.removable_code, self._removable_code, 60)
        title = "Writers whose data nobody will read any more"
        yield from self._group(title, report.unread_writers, lambda use: self._use(use, None, with_name=True), 40)
        title = "Routes that only the feature calls, or that the logs show unused"
        yield from self._group(title, [each for each in report.routes if not each.doubts], self._endpoint, 20)
        yield from self._group("Endpoints that nothing will call any more", report.no_longer_called, self._endpoint, 20)

    def _droppable(self, entry: Assessment) -> Line:
        lines = [Line(["defined at ", *self._names(entry.defined, 3)])] if entry.defined else []
        lines += [self._feature("used at ", entry.feature)] if entry.feature else []
        return self._resource(entry, lines)

    def _endpoint(self, entry: Assessment) -> Line:
        methods = "/".join(dict.fromkeys(use.operation for use in entry.feature))
        places = [" at ", *self._names((use.place for use in entry.feature), 2)] if entry.feature else []
        words = [f"{methods} " * bool(methods), Name(entry.resource), *places, _aside(volume(entry.traffic))]
        return Line(words, [*self._unscanned(entry), *self._doubts(entry)])

    def _removable_code(self, code: Code) -> Line:
        imports = ["; imported at ", *self._names(code.imported_at, 3)] if code.imported_at else []
        whole = "; its whole file can go" * code.whole_file
        return Line([Name(code.place), " ", Name(code.name), *imports, whole, _aside(code.doubt)])

    def _staying(self) -> Iterator[Line]:
        def kept(entry: Assessment) -> Line:
            most = 1 if entry.through_shared_code else 3
            return self._resource(entry, self._some(entry.others, lambda use: self._use(use, entry), most))

        def shared(code: Code) -> Line:
            return Line([Name(code.place), " ", Name(code.name), ": ", *_step(code.kept_by, literal=False)])

        report = self._report
        yield from self._some(report.still_used, kept, 40)
        doubtful = [code for code in report.kept_code if code.doubt]
        yield from self._group("Code that stays only because something may use it", doubtful, shared, 20)
        yield from self._group("Shared code", [code for code in report.kept_code if not code.doubt], shared, 6)

    def _blind_spots(self) -> Iterator[Line]:
        def spot(each: Doubt) -> Line:
            return Line([Name(each.place), " " * bool(each.place), each.reason])

        by_resource: dict[str, list[Doubt]] = defaultdict(list)
        for each in self._report.blind_spots:
            if each.kind != "outside":
                by_resource[each.resource].append(each)
        yield from self._some(by_resource.pop("", []), spot, 100)
        yield from self._some(list(by_resource), lambda n: Line([Name(n)], self._some(by_resource[n], spot, 50)), 100)
        if not self._report.logs:
            yield Line(["Code outside the scan is not seen; --runtime FILE checks against logs"])

    def _contact(self, contact: Contact) -> Line:
        people = names(contact.people, len(contact.people))
        files = self._names(contact.paths, 2)
        return Line([*people, f" ({contact.source}) for {contact.about} in ", Name(contact.repository), ": ", *files])

    def _task(self, task: Task) -> Line:
        places: dict[str, list[str]] = defaultdict(list)
        for item in task.items:
            places[item.what] += [item.place] * bool(item.place)

        def line(what: str) -> Line:
            ordered = sorted(places[what], key=in_reading_order)
            return Line([Name(what), " at " * bool(ordered), *self._names(ordered, 3)])

        return Line([task.action], self._some(list(places), line, 6))

    def _resource(self, entry: Assessment, lines: list[Line]) -> Line:
        also = [" (also ", *self._names(entry.also, 3), ")"] if entry.also and not _is_http(entry) else []
        asides = _aside(entry.doubt and f"uncertain: {entry.doubt}") + _aside(volume(entry.traffic))
        notes = (Line([f"note: {note}"]) for note in entry.notes)
        return Line(
            [Name(entry.resource), *also, f": {entry.reason}", asides],
            [*lines, *self._unscanned(entry), *self._doubts(entry), *notes],
        )

    def _unscanned(self, entry: Assessment) -> list[Line]:
        def logged(use: Use) -> Line:
            return Line([Name(use.place), f" {use.operation}, not explained by the scan", _aside(volume(use.traffic))])

        return self._some(entry.unscanned, logged, 10)

    def _feature(self, lead: str, uses: list[Use]) -> Line:
        return Line([lead, *self._names((use.place for use in uses), 3)])

    def _use(
        self, use: Use, of: Assessment | None = None, *, with_entries: bool = True, with_name: bool = False
    ) -> Line:
        name = [" ", Name(use.resource)] if with_name or (of and of.resource != use.resource) else []
        within = [] if use.function == MODULE else [" in ", Name(use.function)]
        entries = self._entries(use.entries) if with_entries else []
        # The resource's own line says so where all its uses are guesses.
        doubt = "" if of and of.doubt and use.flow.details.guess else use.doubt
        asides = _aside(doubt) + _aside(volume(use.traffic))
        return Line([Name(use.place), f" {use.operation}", *name, *within, *entries, asides])

    def _entries(self, entries: list[ChainLink]) -> list[str]:
        return [", from ", *self._names((entry.what for entry in entries), 2)] if entries else []


def _is_http(entry: Assessment) -> bool:
    return entry.resource.kind == "http"


def _step(step: ChainLink | None, *, literal: bool = True) -> list[str]:
    if step is None:
        return []
    return [Name(step.what) if literal else step.what, *([" at ", Name(step.place)] if step.place else [])]


def _aside(text: str) -> str:
    return f" ({text})" if text else ""
