"""Takes secrets and addresses out of a repository's findings, before they are cached, linked or shown."""

from msgspec.structs import replace

from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.graph import CallGraph
from analyzer.flows.kinds import kind_called
from analyzer.flows.resource import Resource
from analyzer.masking.scanned import mask_addresses, mask_secrets, mask_topic, mask_url
from analyzer.scan.findings import Findings


def masked_findings(findings: Findings) -> Findings:
    return replace(
        findings,
        flows=list(dict.fromkeys(map(_flow, findings.flows))),
        leads=[replace(lead, resource=masked_resource(lead.resource)) for lead in findings.leads],
        columns=[replace(use, flow=_flow(use.flow)) for use in findings.columns],
        bindings=[
            replace(each, queue=masked_resource(each.queue), source=masked_resource(each.source))
            for each in findings.bindings
        ],
        routine_calls=list(map(_flow, findings.routine_calls)),
        uncalled=[(symbol, _flow(flow)) for symbol, flow in findings.uncalled],
        foreign_entries={symbol: list(map(_entry, each)) for symbol, each in findings.foreign_entries.items()},
    )


def masked_graph(graph: CallGraph) -> CallGraph:
    symbols = [
        replace(each, entries=tuple(map(_entry, each.entries))) if each.entries else each for each in graph.symbols
    ]
    return replace(graph, symbols=symbols)


def masked_resource(resource: Resource) -> Resource:
    """A table or bucket is shared by its name, so one that looks random stays. A topic loses only sure tokens."""
    kind, name = resource.kind, resource.name
    if kind == "db":
        return resource
    if kind_called(kind).names_hold_ids:
        masked = mask_url(name) if kind == "http" else mask_secrets(name)
    else:
        masked = mask_topic(name) if kind_called(kind).carries_messages else mask_addresses(name)
    return resource if masked == name else Resource.of(kind, masked)


def _flow(flow: Flow) -> Flow:
    details, resource = flow.details, masked_resource(flow.resource)
    also = (name for name in map(masked_resource, details.also) if name != resource)
    details = replace(
        details,
        keys=tuple(dict.fromkeys(map(mask_secrets, details.keys))),
        queues=tuple(map(mask_topic, details.queues)),
        also=tuple(dict.fromkeys(also)),
        entries=tuple(map(_entry, details.entries)),
    )
    return (
        flow
        if (resource, details) == (flow.resource, flow.details)
        else replace(flow, resource=resource, details=details)
    )


def _entry(entry: Entry) -> Entry:
    if entry.url_path is not None:
        return replace(entry, name=entry.name.removesuffix(entry.url_path) + mask_url(entry.url_path))
    consumed = entry.consumed
    if consumed and masked_resource(consumed) != consumed:
        return Entry.consuming(masked_resource(consumed))
    return entry
