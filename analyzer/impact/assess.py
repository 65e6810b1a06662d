"""The report, step by step."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from analyzer.diff.evidence import Evidence
from analyzer.diff.windows import window_of
from analyzer.flows.diagnostic import NOT_SCANNED
from analyzer.flows.graph import file_of
from analyzer.flows.location import CodeNode
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import ScanResult
from analyzer.flows.schema import Schema, replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.impact.attributes import unlinked_uses
from analyzer.impact.blind import BlindSpots
from analyzer.impact.checklist import checklist
from analyzer.impact.code import broken_code, kept_code, model_uses, removable_code
from analyzer.impact.downstream import Chain, Downstream, use_of
from analyzer.impact.mentions import Mentions
from analyzer.impact.owners import contacts
from analyzer.impact.program import Program, in_reading_order
from analyzer.impact.reach import Reach
from analyzer.impact.report import BlindSpot, BrokenCode, ChainLink, ImpactReport
from analyzer.impact.resources import Judge
from analyzer.impact.targets import Resolver, Targets
from analyzer.impact.usage import Usage
from analyzer.sources.source import Source

_NO_CALLS = "a stored scan has no call graph: code that the feature calls, or is called by, was not followed"


def assess(
    scan_result: ScanResult, sources: Mapping[str, Source], typed: Sequence[str], runtime: FlowFile | None
) -> ImpactReport:
    """`sources` is empty for a stored scan."""
    program, schema = Program(scan_result), replay_schema(scan_result.schema)
    names = {name for flow in scan_result.flows if flow.oriented for name in names_of(flow)} | schema.defined.keys()
    targets = Resolver(program, names, {repo: source.root for repo, source in sources.items()}).resolve(typed)
    mentions = Mentions(program, sources, targets)
    for link in mentions.links:
        program.add_file(file_of(link.caller))
    program.add_links(mentions.links)
    models = _models(program, schema)
    reach = Reach(program, targets.symbols, models)
    if missed := [link for link in unlinked_uses(program, sources, reach.gone) if link.caller not in targets.symbols]:
        program.add_links(missed)
        reach = Reach(program, targets.symbols, models)
    evidence = Evidence(FlowFile.from_scan(scan_result), runtime) if runtime else None
    usage = Usage(program, reach, evidence)

    report = ImpactReport(
        list(typed), targets.typed_code, repositories=[repository.name for repository in scan_result.repositories]
    )
    judge = Judge(usage, schema, report)
    judge.judge(targets.resources, _defined_in(program, schema, targets))
    downstream = Downstream(program, reach, usage, judge)
    _follow_breaks(report, judge, downstream, usage, targets)
    report.broken_code = list(_follow_calls(program, reach, downstream, targets))
    report.removable_code = removable_code(program, reach, targets.symbols)
    report.kept_code = kept_code(program, reach)

    report.blind_spots = _gaps_in_scan(scan_result, sources, targets)
    in_use = [spot for entry in report.removable for spot in model_uses(program, reach, entry.resource, models)]
    BlindSpots(usage, scan_result.unread, in_use).add_to(report, mentions)
    if evidence:
        report.logs = str(window_of(evidence.logs) or "an unknown time")
    report.contacts = list(contacts(sources, _files_by_concern(report, targets)))
    report.checklist = checklist(report, usage.definitions.rows)
    return report


def _models(program: Program, schema: Schema) -> dict[Resource, list[str]]:
    models = defaultdict(list)
    for resource, changes in schema.defined.items():
        for change in changes:
            symbol = program.symbol_at(change.file, change.line)
            if change.origin == "model" and program.symbols[symbol].kind == "class":
                models[resource].append(symbol)
    return models


def _defined_in(program: Program, schema: Schema, targets: Targets) -> set[Resource]:
    return {
        resource
        for resource, changes in schema.defined.items()
        if any(program.symbol_at(each.file, each.line) in targets.symbols for each in changes)
    }


def _follow_breaks(report: ImpactReport, judge: Judge, downstream: Downstream, usage: Usage, targets: Targets) -> None:
    """Certain breaks go first, so that what is downstream of both is not doubted."""
    report.breaks.sort(key=lambda entry: bool(entry.doubt))
    shared = {entry.resource: entry for entry in report.still_used}
    for entry in list(report.breaks):
        flows = judge.broken[entry.resource]
        if entry.resource in targets.resources:
            cause = ChainLink(f"{entry.resource} is removed", next(iter(entry.defined), ""))
        else:
            # A sender does not notice that nobody listens.
            flows = [flow for flow in flows if flow.kind == "http" or not flow.writes]
            going = usage.going[entry.resource]
            lost = min(going, key=lambda flow: (not flow.details.serves, not flow.writes, flow.operation != "INSERT"))
            cause = ChainLink(f"{use_of(lost)}, and goes", lost.place)
        for found in downstream.of_flows(flows, Chain((cause,), entry.doubt)):
            if kept := shared.get(found.resource):
                kept.chain = found.chain
                kept.reason += f"; {found.reason}"
            else:
                report.breaks.append(found)


def _follow_calls(program: Program, reach: Reach, downstream: Downstream, targets: Targets) -> Iterator[BrokenCode]:
    """A broken import stops a whole program, which says nothing; so only calls are followed."""
    for symbol, broken in broken_code(program, reach, targets.symbols):
        if broken.use == "calls" and program.symbols[symbol].kind == "function":
            cause = ChainLink(f"{broken.function} calls {broken.targets[0].what}, which goes", broken.place)
            broken.downstream = downstream.of_code(symbol, Chain((cause,)))
        yield broken


def _gaps_in_scan(scan_result: ScanResult, sources: Mapping[str, Source], targets: Targets) -> list[BlindSpot]:
    gaps = [note.message for note in scan_result.notes if note.code == NOT_SCANNED]
    if targets.symbols and not sources:
        gaps.append(_NO_CALLS)
    return [BlindSpot("scan", "", "", gap) for gap in gaps]


def _files_by_concern(report: ImpactReport, targets: Targets) -> dict[str, Iterable[CodeNode]]:
    def files(places: Iterable[str]) -> set[CodeNode]:
        return {in_reading_order(place)[0] for place in places}

    named = [entry for entry in (*report.breaks, *report.removable) if entry.resource in targets.resources]
    broken = [use.place for entry in report.breaks for use in entry.others]
    return {
        "what is removed": {*map(file_of, targets.symbols), *files(p for entry in named for p in entry.defined)},
        "what breaks": files([*broken, *(each.place for each in report.broken_code)]),
        "what can go with it": files(
            [*(each.place for each in report.removable_code), *(use.place for use in report.unread_writers)]
        ),
    }
