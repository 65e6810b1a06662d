"""Builds the report: which code goes, what that does to each resource, and what follows from it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from analyzer.diff.columns import ColumnEvidence
from analyzer.diff.evidence import Evidence
from analyzer.diff.windows import window_of
from analyzer.flows.diagnostic import NOT_SCANNED
from analyzer.flows.graph import Link, file_of, symbol_in
from analyzer.flows.leads import Lead
from analyzer.flows.location import CodeNode
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import ScanResult
from analyzer.flows.schema import Schema, replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.impact.admin import OwnAdmin
from analyzer.impact.attributes import unlinked_uses
from analyzer.impact.checklist import checklist
from analyzer.impact.code import broken_code, kept_code, removable_code
from analyzer.impact.columns import ColumnJudge
from analyzer.impact.downstream import Chain, Downstream, use_of
from analyzer.impact.generic import generic_flows
from analyzer.impact.mentions import Mentions
from analyzer.impact.owners import contacts
from analyzer.impact.reach import Reach
from analyzer.impact.report import BrokenCode, ChainLink, ImpactReport
from analyzer.impact.resources import Judge
from analyzer.impact.targets import Resolver, Targets
from analyzer.impact.usage import Usage
from analyzer.impact.verdict import all_blind_spots, conclude, definitions_lost, served_unseen, unnamed_in_feature
from analyzer.queries.columns import column_names, lacking_columns, require_columns
from analyzer.queries.doubt import Doubt
from analyzer.queries.doubts import Doubts, lacking
from analyzer.queries.program import Program, in_reading_order
from analyzer.queries.stores import Stores
from analyzer.scan.annotate import is_migration
from analyzer.sources.source import Source

_NO_CALLS = "a stored scan has no call graph: code that the feature calls, or is called by, was not followed"


def assess(
    scan_result: ScanResult, sources: Mapping[str, Source], typed: Sequence[str], runtime: FlowFile | None
) -> ImpactReport:
    """`sources` is empty for a stored scan."""
    program, schema = Program(scan_result), replay_schema(scan_result.schema)
    names = {name for flow in scan_result.flows if flow.oriented for name in names_of(flow)} | schema.defined.keys()
    stores = Stores(scan_result.repositories, schema, scan_result.flows)
    if any(Resource.as_scanned(text).column for text in typed):
        require_columns(stores)
        names |= column_names(scan_result.columns, stores)
    targets = Resolver(program, names, {repo: source.root for repo, source in sources.items()}).resolve(typed)
    mentions = Mentions(program, sources, targets)
    for file in mentions.removed_files:
        program.add_file(file)
    _add_links(program, mentions.links)
    models = _models(program, schema)
    generic = generic_flows(program, models)
    program.handed_flows.update(generic)
    admin = OwnAdmin(program, targets.symbols, models)
    removed = targets.symbols | admin.symbols | set(map(symbol_in, mentions.removed_files))
    reach = Reach(program, removed, models)
    if missed := [link for link in unlinked_uses(program, sources, reach.gone) if link.caller not in removed]:
        _add_links(program, missed)
        reach = Reach(program, removed, models)
    static = FlowFile.from_scan(scan_result)
    evidence = Evidence(static, runtime) if runtime else None
    usage = Usage(program, reach, stores, evidence)
    usage.remove(admin.registrations)
    unmapped = {table for table, classes in models.items() if removed.issuperset(classes)}
    # A delete follows a foreign key only while the key's model is there.
    usage.remove(
        f for table in unmapped for group in usage.left.named(table) for f in group.flows if f.details.may == "cascade"
    )
    leads = [lead for lead in scan_result.leads if not _is_removed(lead, program, reach, targets)]
    unread = [file for file in scan_result.unread if not usage.goes(file.location)]
    doubts = Doubts(usage.left, leads, unread, is_dead=usage.is_dead)

    report = ImpactReport(list(typed), targets.typed_code, repositories=list(stores.repositories))
    judge = Judge(usage, doubts, report, unmapped)
    columns = [name for name in targets.resources if name.column]
    judge.judge([name for name in targets.resources if not name.column], _defined_in(program, schema, targets))
    downstream = Downstream(program, reach, usage, judge, generic)
    _follow_breaks(report, judge, downstream, usage, targets)
    logged_columns = ColumnEvidence(static, runtime, evidence) if runtime and evidence else None
    ColumnJudge(scan_result.columns, usage, doubts, logged_columns, report).judge(columns)
    report.broken_code = list(_follow_calls(program, reach, downstream, removed, admin))
    if kept := _models_of_unproven(report, models, reach):
        reach = Reach(program, removed, models, kept)
    report.removable_code = [*admin.as_code(), *removable_code(program, reach, removed)]
    report.kept_code = kept_code(program, reach)

    gaps = [*_gaps_in_scan(scan_result, sources, targets), *lacking(stores)]
    gaps += lacking_columns(stores) if columns else ()
    gaps += unnamed_in_feature(usage, scan_result.unread)
    gaps += served_unseen(program, removed)
    gaps += definitions_lost(report, stores, usage)
    report.blind_spots = all_blind_spots(report, gaps, scan_result.unread)
    report.verdict, report.answer = conclude(report, gaps)
    if evidence:
        report.logs = str(window_of(evidence.logs) or "an unknown time")
    report.contacts = list(contacts(sources, _files_by_concern(report, targets)))
    report.checklist = checklist(report, usage.definitions.rows)
    return report


def _add_links(program: Program, links: Iterable[Link]) -> None:
    """Adds uses that were found as text. A migration names models as they once were, and never uses their classes."""
    kept = [link for link in links if link.kind != "maybe" or not is_migration(file_of(link.caller).path)]
    for link in kept:
        program.add_file(file_of(link.caller))
    program.add_links(kept)


def _is_removed(lead: Lead, program: Program, reach: Reach, targets: Targets) -> bool:
    file = lead.location.file
    symbol = symbol_in(file, lead.function) if lead.function else program.symbol_at(file, lead.location.line)
    return symbol in reach.gone or symbol_in(file) in reach.gone or targets.holds(file)


def _models_of_unproven(
    report: ImpactReport, models: Mapping[Resource, list[str]], reach: Reach
) -> dict[str, ChainLink]:
    """Whatever may still use a table may use it through its model, so the model cannot go either."""
    return {
        model: ChainLink(f"{entry.resource} may still be used", entry.doubts.strongest(1)[0].place)
        for entry in report.unproven
        for model in models.get(entry.resource, ())
        if model in reach.reached and model in reach.gone
    }


def _models(program: Program, schema: Schema) -> dict[Resource, list[str]]:
    models = defaultdict(list)
    for resource, changes in schema.defined.items():
        for change in changes:
            symbol = program.symbol_at(change.file, change.line)
            if change.origin == "model" and program.symbols[symbol].kind == "class":
                models[resource].append(symbol)
    return models


def _defined_in(program: Program, schema: Schema, targets: Targets) -> set[tuple[Resource, str]]:
    return {
        (resource, each.repo)
        for resource, changes in schema.defined.items()
        for each in changes
        if program.symbol_at(each.file, each.line) in targets.symbols
    }


def _follow_breaks(report: ImpactReport, judge: Judge, downstream: Downstream, usage: Usage, targets: Targets) -> None:
    """Certain breaks go first, so that what is downstream of both is not doubted."""
    report.breaks.sort(key=lambda entry: bool(entry.doubt))
    shared = {entry.resource: entry for entry in report.still_used}
    for entry, flows in sorted(judge.broken, key=lambda each: bool(each[0].doubt)):
        if entry.resource in targets.resources or not entry.feature:
            cause = ChainLink(f"{entry.resource} is removed", next(iter(entry.defined), ""))
        else:
            # A sender does not notice that nobody listens.
            flows = [flow for flow in flows if flow.kind == "http" or not flow.writes]
            going = [use.flow for use in entry.feature]
            lost = min(going, key=lambda flow: (not flow.details.serves, not flow.writes, flow.operation != "INSERT"))
            cause = ChainLink(f"{use_of(lost)}, and goes", lost.place)
        for found in downstream.of_flows(flows, Chain((cause,), entry.doubt)):
            if kept := shared.get(found.resource):
                kept.chain = found.chain
                kept.reason += f"; {found.reason}"
            else:
                report.breaks.append(found)


def _follow_calls(
    program: Program, reach: Reach, downstream: Downstream, removed: set[str], admin: OwnAdmin
) -> Iterator[BrokenCode]:
    """Only calls are followed downstream: a broken import would put a whole program there."""
    for symbol, broken in broken_code(program, reach, removed, admin):
        if broken.use == "calls" and program.symbols[symbol].kind == "function":
            cause = ChainLink(f"{broken.function} calls {broken.targets[0].what}, which goes", broken.place)
            broken.downstream = downstream.of_code(symbol, Chain((cause,)))
        yield broken


def _gaps_in_scan(scan_result: ScanResult, sources: Mapping[str, Source], targets: Targets) -> list[Doubt]:
    gaps = [note.message for note in scan_result.notes if note.code == NOT_SCANNED]
    if targets.symbols and not sources:
        gaps.append(_NO_CALLS)
    return [Doubt("scan", None, "", gap) for gap in gaps]


def _files_by_concern(report: ImpactReport, targets: Targets) -> dict[str, Iterable[CodeNode]]:
    def files(places: Iterable[str]) -> set[CodeNode]:
        return {in_reading_order(place)[0] for place in places}

    named = [
        entry for entry in (*report.breaks, *report.removable, *report.unproven) if entry.resource in targets.resources
    ]
    broken = [use.place for entry in report.breaks for use in entry.others]
    return {
        "what is removed": {*map(file_of, targets.symbols), *files(p for entry in named for p in entry.defined)},
        "what breaks": files([*broken, *(each.place for each in report.broken_code)]),
        "what can go with it": files(
            [*(each.place for each in report.removable_code), *(use.place for use in report.unread_writers)]
        ),
    }
