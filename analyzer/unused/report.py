"""Finds the unused resources, and what leaves each claim unproven."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, get_args

from msgspec import Struct

from analyzer.flows.ends import CASCADE, only_deletes
from analyzer.flows.flow import Flow
from analyzer.flows.leads import CALLED_DIRECTLY, Access
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema import replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import reading_order
from analyzer.queries.columns import ColumnDoubts, ColumnUses, column_names, lacking_columns, require_columns, table_of
from analyzer.queries.doubt import Doubt, DoubtList, distinct
from analyzer.queries.doubts import Doubts, lacking
from analyzer.queries.prefixes import may_share_objects, prefixes_of
from analyzer.queries.stores import Stores, Subject
from analyzer.queries.supply import WRITER
from analyzer.queries.uses import Uses, is_live, is_named

Claim = Literal["never_touched", "written_never_read", "read_never_written"]

_DENIES: dict[Claim, Access] = {"never_touched": "any", "written_never_read": "read", "read_never_written": "write"}


class Unused(Struct):
    resource: Resource
    claim: Claim
    defined: list[Location]
    used_by: list[Flow]
    migrations: list[Flow]
    doubts: DoubtList
    """What could be the missing reader or writer. Empty if the claim is proven."""


class UnusedReport(Struct):
    resources: dict[Claim, list[Unused]]
    """The proven claims."""
    unproven: list[Unused]
    outside: list[Unused]
    """The inputs and outputs of the scanned code: another program has the end that they lack."""
    general: list[Doubt]
    """What is about no resource in particular: what a stored scan lacks, and flows that could be anything."""
    unread: list[Unread]

    @property
    def blind_spots(self) -> list[Doubt]:
        """Every doubt, once."""
        return distinct([self.general, *(part for each in self.unproven for part in each.doubts.parts)])

    def add(self, entry: Unused) -> None:
        if not entry.doubts:
            self.resources[entry.claim].append(entry)
        elif all(doubt.kind == "outside" for doubt in entry.doubts):
            self.outside.append(entry)
        else:
            self.unproven.append(entry)


def find_unused(scan: FlowFile, *, columns: bool = False) -> UnusedReport:
    flows = [flow for flow in dict.fromkeys(scan.flows) if flow.oriented]
    stores = Stores(scan.repositories, replay_schema(scan.schema), flows)
    if columns:
        require_columns(stores)
    uses = Uses(flows, stores)
    doubts = Doubts(uses, scan.leads, scan.unread)
    by_resource: dict[Resource, list[Flow]] = defaultdict(list)
    for flow in flows:
        by_resource[flow.resource].append(flow)
    report = UnusedReport({claim: [] for claim in get_args(Claim)}, [], [], [], scan.unread)
    remote = []
    # The other end of an endpoint is a browser or another company: its absence from the scan means nothing.
    for name in sorted(each for each in {*stores.schema.defined, *by_resource} if each.kind != "http"):
        for home in stores.homes(name) if is_named(name) else ():
            own = [
                flow for flow in by_resource.get(name, ()) if stores.is_seen_from(Subject(name, (), home), flow.repo)
            ]
            whole = _judge(name, home, own, uses, doubts)
            for entry in [whole] if whole else _judge_prefixes(name, own, uses, doubts):
                report.add(entry)
                remote += entry.doubts.remote
    for entry in _judge_columns(scan, uses, doubts) if columns else ():
        report.add(entry)
        remote += entry.doubts.remote
    report.general = distinct([lacking(stores), lacking_columns(stores) if columns else [], *remote])
    return report


def _judge(name: Resource, home: str, own: list[Flow], uses: Uses, doubts: Doubts) -> Unused | None:
    """None if the resource is both read and written, or no longer exists."""
    schema = uses.stores.schema
    used_by = [flow for flow in own if not flow.ran_once]
    # Only a definition or a use shows that a resource exists. A migration or a cleanup may be about one that does not.
    if name not in schema.defined and all(map(_only_cleans, used_by)):
        return None
    # A framework uses its own tables, in code that is not scanned.
    if name in uses.stores.framework_tables or doubts.is_used_through_another(name):
        return None
    subject = Subject(name, tuple(sorted({other for flow in used_by for other in flow.details.also} - {name})), home)
    claim = _claim([group.first for group in uses.of(subject)])
    # The wider search for a writer ran only if the resource has a reader under its own name, or no flow at all.
    if claim is None or (claim == "read_never_written" and uses.stores.missing_ends.get(name) == "read"):
        return None
    # Code that runs old migrations still seems to write the tables that they later took away.
    removal = None if name in schema.defined else schema.removed.get(name)
    if removal and claim == "written_never_read" and removal.origin == "migration":
        return None
    # A home-made migration moves the rows of an old table before it drops that. An old routine may still name one.
    if removal and all(flow.code == removal.file or flow.details.migration for flow in used_by):
        return None
    if any(lead.reason == CALLED_DIRECTLY for lead in doubts.leads_of(subject, "write")):
        return None
    definitions = uses.stores.definitions(subject)
    migrations = sorted((flow for flow in own if flow.ran_once), key=reading_order)
    # A view needs no writer. Nor does a table of fixed values, which a migration fills.
    is_filled = any(each.kind == "view" for each in definitions) or any(map(_adds_rows, migrations))
    if claim == "read_never_written" and is_filled:
        return None
    defined = [each.location for each in definitions]
    found = doubts.about(subject, _DENIES[claim])
    return Unused(name, claim, defined, sorted(used_by, key=reading_order), migrations, found)


def _only_cleans(flow: Flow) -> bool:
    return only_deletes(flow) or (flow.kind == "redis" and flow.operation in ("SCAN", "KEYS"))


def _adds_rows(flow: Flow) -> bool:
    return WRITER.provides(flow) and flow.operation != "UPDATE"


def _judge_prefixes(bucket: Resource, own: list[Flow], uses: Uses, doubts: Doubts) -> Iterator[Unused]:
    """The parts of a bucket in use that are only read or only written, each named as `s3:lake/exports/`."""
    parts: dict[str, list[Flow]] = defaultdict(list)
    for flow in filter(is_live, own):
        for prefix in prefixes_of(flow):
            parts[prefix].append(flow)
    for prefix, flows in sorted(parts.items()):
        subject, part = uses.stores.subject_of(flows[0]), flows[0].updated(keys=(prefix,))
        if claim := _claim([group.first for group in uses.of(subject) if may_share_objects(part, group.first)]):
            found = doubts.about(subject, _DENIES[claim])
            yield Unused(Resource(f"{bucket}/{prefix}"), claim, [], sorted(flows, key=reading_order), [], found)


def _judge_columns(scan: FlowFile, tables: Uses, table_doubts: Doubts) -> Iterator[Unused]:
    """The columns that nothing reads, in tables that are read. One that nothing writes may well have a default."""
    stores, uses = tables.stores, ColumnUses(scan.columns, tables)
    doubts = ColumnDoubts(uses, table_doubts)
    for name in sorted(column_names(scan.columns, stores)):
        for home in stores.homes(name.table) if is_named(name.table) else ():
            subject = Subject(name, (), home)
            if not any(WRITER.depends(group.first) for group in tables.of(table_of(subject))):
                continue
            flows = [*uses.named(subject), *uses.whole(subject)]
            defined = [each.location for each in stores.column_definitions(subject)]
            if (flows or defined) and all(flow.writes for flow in flows):
                claim: Claim = "written_never_read" if flows else "never_touched"
                yield Unused(name, claim, defined, flows, [], doubts.about(subject, _DENIES[claim]))


def _claim(flows: list[Flow]) -> Claim | None:
    """Code that only deletes supplies no reader, but it does touch the resource. A cascade does not.

    A key that is only deleted fits no claim: unlike a table, it does not exist unless something writes it.
    """
    if all(flow.details.may == CASCADE for flow in flows):
        return "never_touched"
    if all(flow.kind != "db" and only_deletes(flow) for flow in flows):
        return None
    if not any(map(WRITER.depends, flows)):
        return "written_never_read"
    return None if any(map(WRITER.provides, flows)) else "read_never_written"
