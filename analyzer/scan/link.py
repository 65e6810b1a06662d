"""Joins the findings of all repositories, so that a producer in one meets its consumer in another at one node."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from analyzer import limits
from analyzer.config import Config
from analyzer.flows.columns import ColumnUse
from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.endpoints import SPELLED_OUT
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.resource import Resource
from analyzer.flows.schema import Schema, SchemaChange, replay_schema
from analyzer.flows.schema.changes import NAME_FIELDS
from analyzer.flows.tsv.cells import row_order
from analyzer.scan.findings import Findings
from analyzer.scan.link_columns import link_columns
from analyzer.scan.link_http import link_calls
from analyzer.scan.link_messages import by_grpc_package, by_import_root, through_bindings
from analyzer.scan.link_names import Renamer, choose_shared, mark_guesses
from analyzer.scan.link_routines import through_routines
from analyzer.scan.link_tables import fold_environments, same_tables, under_joined_name

_TABLES_LISTED = 8


class Linked(Struct, frozen=True):
    flows: list[Flow]
    schema: list[SchemaChange]
    notes: list[Diagnostic]
    leads: list[Lead]
    columns: list[Flow]


def link(findings: Sequence[Findings], config: Config, databases: Mapping[str, str]) -> Linked:
    renamer = Renamer(config.aliases, databases)
    own = list(_standing(findings))
    direct = {(flow.location, flow.operation, flow.resource) for flow in own}
    own += [each for each in through_routines(findings) if (each.location, each.operation, each.resource) not in direct]
    flows = [renamer.flow(flow) for flow in by_grpc_package(through_bindings(list(by_import_root(own)), findings))]
    calls = link_calls([flow for flow in flows if flow.kind == "http"], config.hosts, [f.repo for f in findings])
    stores = mark_guesses(choose_shared([flow for flow in flows if flow.kind != "http"]))
    stores = fold_environments(stores)
    changes = [change for each in findings for change in each.schema]
    renamer.joined = same_tables(stores, [_renamed(change, renamer) for change in changes], databases)
    stores = [under_joined_name(flow, renamer.joined) for flow in stores]
    schema = sorted({_renamed(change, renamer) for change in changes})
    replayed = replay_schema(schema)
    stores = [flow for flow in stores if not replayed.is_sequence(flow.resource)]
    flows = sorted({*stores, *map(renamer.flow, calls)}, key=row_order)
    leads = {replace(lead, resource=renamer.name(each.repo, lead.resource)) for each in findings for lead in each.leads}
    columns = link_columns(_standing_columns(findings), stores, replayed, renamer)
    return Linked(flows, schema, list(_defined_twice(replayed, databases)), sorted(leads), columns)


def _standing(findings: Sequence[Findings]) -> Iterator[Flow]:
    """All flows, except those of a helper that another repository calls: the caller's flows name them better."""
    borrowed = {symbol for each in findings for symbol in each.borrowed}
    entries = _foreign_entries(findings)
    for each in findings:
        for flow in (*each.flows, *(flow for symbol, flow in each.uncalled if symbol not in borrowed)):
            yield _with_entries(flow, entries)
        requests = (flow for symbol, flow in each.uncalled if symbol in borrowed and flow.kind == "http")
        yield from (_with_entries(flow, entries).updated(guess=SPELLED_OUT) for flow in requests)


def _standing_columns(findings: Sequence[Findings]) -> Iterator[ColumnUse]:
    borrowed = {symbol for each in findings for symbol in each.borrowed}
    entries = _foreign_entries(findings)
    for use in (use for each in findings for use in each.columns if use.waits_in not in borrowed):
        yield replace(use, flow=_with_entries(use.flow, entries))


def _foreign_entries(findings: Sequence[Findings]) -> dict[str, set[Entry]]:
    entries: dict[str, set[Entry]] = defaultdict(set)
    for each in findings:
        for symbol, found in each.foreign_entries.items():
            entries[symbol].update(found)
    return entries


def _with_entries(flow: Flow, entries: Mapping[str, set[Entry]]) -> Flow:
    foreign = entries.get(flow.symbol) if flow.details.function else None
    if not foreign:
        return flow
    own = flow.details.entries
    added = sorted(foreign.difference(own))[: max(0, limits.FLOW_ENTRIES - len(own))]
    return flow.updated(entries=(*own, *added))


def _renamed(change: SchemaChange, renamer: Renamer) -> SchemaChange:
    names = {field: getattr(change, field) for field in NAME_FIELDS}
    return replace(change, **{field: renamer.name(change.repo, name) for field, name in names.items() if name})


def _defined_twice(schema: Schema, databases: Mapping[str, str]) -> Iterator[Diagnostic]:
    tables: dict[tuple[str, ...], list[Resource]] = defaultdict(list)
    for resource in sorted(schema.defined):
        owners = schema.owners(resource)
        if resource.kind == "db" and len(owners) > 1 and not all(owner in databases for owner in owners):
            tables[tuple(owners)].append(resource)
    for repos, names in sorted(tables.items()):
        more = f" and {len(names) - _TABLES_LISTED} more" if len(names) > _TABLES_LISTED else ""
        message = (
            f"{' and '.join(repos)} each define {', '.join(names[:_TABLES_LISTED])}{more}; a table that each creates "
            "in its own migrations counts as its own, unless they have the same `database` in dfg.toml"
        )
        yield Diagnostic("defined-twice", "note", None, message)
