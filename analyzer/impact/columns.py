"""The verdict on columns: those that are targets, and those that only the feature uses."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from analyzer.diff.columns import ColumnEvidence
from analyzer.flows.flow import Flow
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.tsv.figures import traffic_of
from analyzer.impact.report import Assessment, ChainLink, ImpactReport, Target, Use
from analyzer.impact.usage import Usage, seen
from analyzer.queries.columns import ColumnDoubts, ColumnUses, table_of
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Subject
from analyzer.queries.uses import is_live, is_named

_ALL_COLUMNS = "it takes all columns, without naming this one"


class ColumnJudge:
    def __init__(
        self, columns: Iterable[Flow], usage: Usage, doubts: Doubts, logs: ColumnEvidence | None, report: ImpactReport
    ) -> None:
        self._usage, self._logs, self._report = usage, logs, report
        self._going: dict[Resource, list[Flow]] = defaultdict(list)
        staying = []
        for flow in filter(is_live, columns):
            if usage.takes_along(flow):
                self._going[flow.resource].append(flow)
            else:
                staying.append(flow)
        self._left = ColumnUses(staying, usage.left)
        self._doubts = ColumnDoubts(self._left, doubts)

    def judge(self, targets: Collection[Resource]) -> None:
        """Comes after the tables are judged, since one that goes takes its columns along."""
        stores, report = self._left.stores, self._report
        for name in targets:
            for home in stores.homes(name.table):
                self._target(Subject(name, (), home))
        staying = {entry.resource for entry in (*report.still_used, *report.breaks)}
        staying -= {each.resource for each in report.target_resources}
        for name, flows in sorted(self._going.items()):
            if name.table in staying and name not in targets and name.column != UNKNOWN_COLUMN and is_named(name.table):
                for subject in dict.fromkeys(self._left.subject(name, flow.repo) for flow in flows):
                    self._freed(subject)

    def _target(self, subject: Subject) -> None:
        entry, report = self._entry(subject), self._report
        # The field in the repository that has the table goes with the column. Another's model just breaks.
        creators = {each.repo for each in self._left.stores.definitions(table_of(subject)) if each.origin != "model"}
        foreign = [flow for flow in self._fields(subject) if creators and flow.repo not in creators]
        named, whole = self._describe(self._left.named(subject)), self._describe(self._left.whole(subject))
        named += (Use(flow, flow.details.function) for flow in foreign)
        everyone = [*named, *whole, *entry.feature]
        readers, writers = ([use for use in everyone if use.writes == writes] for writes in (False, True))
        report.target_resources.append(Target(subject.name, readers, writers))
        entry.doubts = self._doubts.against_drop(subject)
        entry.others = named
        unnamed = [use for use in whole if not use.flow.by_orm]
        if entry.others:
            entry.reason = "it is removed, but this code still uses it"
            report.breaks.append(entry)
        elif entry.unscanned:
            entry.reason = "the logs show traffic from code that was not scanned"
            report.still_used.append(entry)
        elif unnamed and not entry.doubts.naming:
            entry.reason, entry.others = "it is removed, and this code takes all columns", unnamed
            entry.doubt = "no statement names it, but code that handles the rows may need it"
            report.breaks.append(entry)
        elif entry.doubts:
            entry.reason, entry.claim = "no scanned flow uses it, but something else may", "removable"
            report.unproven.append(entry)
        else:
            entry.reason = "only the feature uses it" if entry.feature else "no scanned code uses it"
            report.removable.append(entry)

    def _freed(self, subject: Subject) -> None:
        if self._left.named(subject) or self._left.whole(subject):
            return
        entry = self._entry(subject)
        if entry.unscanned or all(use.flow.details.all_columns for use in entry.feature):
            return
        entry.reason, entry.doubts = "only the feature uses it", self._doubts.about(subject)
        if entry.doubts:
            entry.claim = "removable"
        (self._report.unproven_columns if entry.doubts else self._report.removable_columns).append(entry)

    def _entry(self, subject: Subject) -> Assessment:
        name, stores, table = subject.name, self._left.stores, table_of(subject)
        entry = Assessment(name, "", defined=[str(each.location) for each in stores.column_definitions(subject)])
        entry.feature = self._describe(
            each for each in self._going.get(name, ()) if stores.is_seen_from(table, each.repo)
        )
        entry.mapped_by = [ChainLink(flow.details.function, flow.place) for flow in self._fields(subject)]
        entry.notes = [f"{each.what} at {each.place} maps it, and must go first" for each in entry.mapped_by]
        if self._logs:
            entry.traffic = seen(self._logs.resource_traffic(name), covered=False)
            logged = self._logs.unexplained(name)
            entry.unscanned = [Use(flow, "", traffic=seen(traffic_of(flow), covered=False)) for flow in logged]
        return entry

    def _fields(self, subject: Subject) -> list[Flow]:
        return [flow for flow in self._left.mappings(subject) if not self._usage.goes(flow.location)]

    def _describe(self, flows: Iterable[Flow]) -> list[Use]:
        uses = self._usage.describe(flows, with_traffic=False)
        for use in uses:
            use.doubt = use.doubt or _ALL_COLUMNS * use.flow.details.all_columns
            use.traffic = seen(self._logs.traffic(use.flow), covered=False) if self._logs else None
        return uses
