"""Builds the report: the users of each resource, the doubts about it, and its traffic."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property

from analyzer.diff.columns import ColumnEvidence
from analyzer.diff.evidence import Evidence
from analyzer.diff.windows import window_of
from analyzer.flows.diagnostic import NOT_SCANNED
from analyzer.flows.flow import Flow
from analyzer.flows.names import is_unknown, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import ScanResult
from analyzer.flows.schema import Schema, replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import reading_order, row_order
from analyzer.flows.tsv.figures import traffic_of
from analyzer.impact.report import ChainLink
from analyzer.impact.usage import seen
from analyzer.queries.columns import ColumnDoubts, ColumnUses, column_names, lacking_columns, require_columns
from analyzer.queries.doubt import Doubt, DoubtList
from analyzer.queries.doubts import Doubts, lacking
from analyzer.queries.program import Program
from analyzer.queries.stores import Stores, Subject
from analyzer.queries.uses import Uses, is_named
from analyzer.sources.source import Source
from analyzer.who.calls import Calls
from analyzer.who.origins import Origins
from analyzer.who.questions import Question, asks_for_column, question
from analyzer.who.report import Answer, User, WhoReport, Why

_ONLY_PYTHON = "only calls from Python are listed; scripts, pages and other languages are not searched for routes"
_NO_CODE = "a stored scan holds no code, so --why has only the lines that it stored; give the folders for the rest"


def find_users(
    scan: ScanResult, sources: Mapping[str, Source], typed: str, runtime: FlowFile | None, *, why: bool
) -> WhoReport:
    """`sources` is empty for a stored scan."""
    stores = Stores(scan.repositories, replay_schema(scan.schema), scan.flows)
    if asks_for_column(typed):
        require_columns(stores)
    names = _names(scan, stores)
    asked = question(typed, names, _models(stores.schema))
    answerer = _Answerer(scan, stores, asked, runtime, sources if why else None)
    answers = [answerer.answer(name, home) for name in asked.resources for home in stores.homes(name.table)]
    lacks = [*lacking(stores), *(lacking_columns(stores) if any(name.column for name in asked.resources) else ())]
    notes = [*(note.message for note in scan.notes if note.code == NOT_SCANNED), *(each.reason for each in lacks)]
    notes += [_ONLY_PYTHON] * any(user.flow.details.serves for each in answers for user in each.writers + each.readers)
    notes += [_NO_CODE] * (why and not sources)
    logs = str(window_of(answerer.evidence.logs) or "an unknown time") if answerer.evidence else ""
    return WhoReport(typed, answers, list(stores.repositories), sorted(names), notes, logs)


def _names(scan: ScanResult, stores: Stores) -> set[Resource]:
    used = (name for flow in scan.flows if flow.oriented for name in names_of(flow) if not is_unknown(name))
    # A call to a scanned route is asked for by the route's name.
    spelled = {name for flow in scan.flows if flow.kind == "http" for name in flow.details.also}
    spelled -= {flow.resource for flow in scan.flows}
    schema = stores.schema
    return {*filter(is_named, used), *schema.defined, *schema.removed, *column_names(scan.columns, stores)} - spelled


def _models(schema: Schema) -> dict[str, set[Resource]]:
    found = defaultdict(set)
    for column in (each for table in schema.columns.values() for each in table.values()):
        for model, _, field in (each.name.partition(".") for each in column.mapped):
            found[model].add(column.resource.table)
            found[f"{model}.{field}"].add(column.resource)
    return found


class _Answerer:
    def __init__(
        self,
        scan: ScanResult,
        stores: Stores,
        asked: Question,
        runtime: FlowFile | None,
        sources: Mapping[str, Source] | None,
    ) -> None:
        """With `sources`, each flow is explained."""
        self._scan, self._stores, self._asked, self._runtime = scan, stores, asked, runtime
        self._uses = Uses(scan.flows, stores)
        self._doubts = Doubts(self._uses, scan.leads, scan.unread)
        self._calls = Calls(Program(scan))
        self._origins = None if sources is None else Origins(sources, stores.schema)
        self._static = FlowFile.from_scan(scan)
        self.evidence = Evidence(self._static, runtime) if runtime else None
        self._user = cache(self._describe)

    def answer(self, name: Resource, home: str) -> Answer:
        answer, subject = Answer(name, home), Subject(name, (), home)
        flows = self._of_column(answer, subject) if name.column else self._of_resource(answer, subject)
        users = [self._user(flow) for flow in self._wanted(flows, subject)]
        answer.writers, answer.readers = ([each for each in users if each.flow.writes == way] for way in (True, False))
        answer.migrations = self._wanted(self._migrations.get(name, ()), subject)
        if logs := self._logs(name):
            is_dead = [each.traffic is not None and each.traffic.status == "not seen" for each in users]
            answer.traffic = seen(logs.resource_traffic(name), bool(users) and all(is_dead))
            logged = sorted(logs.unexplained(name), key=row_order)
            answer.unscanned = [User(flow, traffic=seen(traffic_of(flow), covered=False)) for flow in logged]
        return answer

    def _of_resource(self, answer: Answer, subject: Subject) -> list[Flow]:
        name, schema = subject.name, self._stores.schema
        answer.defined = [str(each.location) for each in self._stores.definitions(subject)]
        answer.dropped = str(schema.removed[name].location) if name in schema.removed else ""
        own = [flow for group in self._uses.named(name) for flow in group.flows]
        # Code that knows the resource only by its name in another environment uses it too.
        also = {other for flow in own for other in names_of(flow) if name.kind != "http"} - {name}
        subject = Subject(name, tuple(sorted(filter(is_named, also))), subject.home)
        flows = self._uses.flows_of(subject)
        doubts = self._doubts.about(subject, "any", flows if name.kind == "http" else ())
        # A view, trigger or routine that is listed as a user is no doubt as well.
        listed = {Resource.of("db", flow.details.view) for flow in flows if flow.details.view}
        answer.doubts = doubts.without(lambda doubt: doubt.kind == "schema" and doubt.resource in listed)
        if flows and all(flow.details.serves for flow in flows) and not self._logs(name):
            reason = "no scanned code calls it, so a browser or code outside the scan may"
            outside = Doubt("outside", flows[0].location, name, reason)
            answer.doubts = DoubtList((), [*answer.doubts.parts, [outside]], answer.doubts.remote)
        return flows

    def _of_column(self, answer: Answer, subject: Subject) -> list[Flow]:
        columns, column = self._columns, self._stores.schema.column(subject.name)
        answer.defined = [
            str(each.location) for each in self._stores.column_definitions(subject) if each.origin != "model"
        ]
        answer.dropped = str(column.removed.location) if column and column.removed else ""
        answer.mapped_by = [ChainLink(flow.details.function, flow.place) for flow in columns.mappings(subject)]
        answer.doubts = ColumnDoubts(columns, self._doubts).about(subject)
        return [*columns.named(subject), *columns.whole(subject)]

    def _wanted(self, flows: Iterable[Flow], subject: Subject) -> list[Flow]:
        table = Subject(subject.name.table, (), subject.home)
        kept = {flow for flow in flows if self._asked.concerns(flow) and self._stores.is_seen_from(table, flow.repo)}
        return sorted(kept, key=reading_order)

    def _describe(self, flow: Flow) -> User:
        user = User(flow, self._calls.entries(flow))
        if logs := self._logs(flow.resource):
            user.traffic = seen(logs.traffic(flow), isinstance(logs, Evidence) and logs.verdict(flow) == "dead")
        if self._origins:
            user.why = Why(self._calls.path(flow), self._origins.of(flow))
        return user

    def _logs(self, name: Resource) -> Evidence | ColumnEvidence | None:
        return self._column_evidence if name.column else self.evidence

    @cached_property
    def _column_evidence(self) -> ColumnEvidence | None:
        return ColumnEvidence(self._static, self._runtime, self.evidence) if self._runtime and self.evidence else None

    @cached_property
    def _columns(self) -> ColumnUses:
        return ColumnUses(self._scan.columns, self._uses)

    @cached_property
    def _migrations(self) -> dict[Resource, list[Flow]]:
        found = defaultdict(list)
        for flow in (flow for flow in (*self._scan.flows, *self._scan.columns) if flow.ran_once):
            found[flow.resource].append(flow)
        return found
