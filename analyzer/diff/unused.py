"""Resources that the scanned code never touches, only writes or only reads, and what could make that wrong."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal, get_args

import msgspec
from msgspec import Struct

from analyzer.flows.codec import to_json
from analyzer.flows.flow import Flow
from analyzer.flows.names import NameIndex, has_setting, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema import replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import row_order
from analyzer.flows.wording import counted, one_line

Status = Literal["never_touched", "written_never_read", "read_never_written"]

_HEADINGS: dict[Status, str] = {
    "never_touched": "never touched",
    "written_never_read": "written, never read",
    "read_never_written": "read, never written",
}
_SHOWN = 3
_BLIND_SPOTS_KEPT = 20


class Unused(Struct):
    resource: Resource
    defined: list[str]
    used_by: list[Flow]
    migrations: list[Flow]
    blind_spots: list[Flow]
    """The first few flows that could be the missing reader or writer."""
    blind_spot_count: int


class UnusedReport(Struct):
    resources: dict[Status, list[Unused]]
    blind_spots: list[Flow]
    unread: list[Unread]


class _Uses:
    """The live flows of one direction."""

    def __init__(self, flows: list[Flow]) -> None:
        self.by_name: dict[Resource, list[Flow]] = defaultdict(list)
        for flow in flows:
            for name in names_of(flow):
                self.by_name[name].append(flow)
        self._index = NameIndex((name, name) for name in self.by_name)

    def has(self, names: set[Resource]) -> bool:
        return any(name in self.by_name or self._index.matching_names(name) for name in names if _is_named(name))

    def possible(self, name: Resource) -> list[list[Flow]]:
        return [self.by_name[found] for found in self._index.possible(name)]


def find_unused(scan: FlowFile) -> UnusedReport:
    # The other end of an endpoint is a browser or another company: its absence from the scan means nothing.
    flows = sorted((flow for flow in set(scan.flows) if flow.oriented and flow.kind != "http"), key=row_order)
    live = [flow for flow in flows if not flow.ran_once]
    readers, writers = (_Uses([flow for flow in live if flow.writes == writes]) for writes in (False, True))
    schema = replay_schema(scan.schema)
    by_resource: dict[Resource, list[Flow]] = defaultdict(list)
    for flow in flows:
        by_resource[flow.resource].append(flow)
    report = UnusedReport({status: [] for status in get_args(Status)}, [], scan.unread)
    doubtful: dict[int, list[Flow]] = {}
    for resource in sorted(filter(_is_named, {*schema.defined, *by_resource})):
        own = by_resource.get(resource, [])
        used_by = [flow for flow in own if not flow.ran_once]
        names = {resource, *(name for flow in used_by for name in names_of(flow))}
        missing = [uses for uses in (readers, writers) if not uses.has(names)]
        gone = not used_by and resource not in schema.defined and (resource in schema.removed or "*" in resource)
        if missing and not gone:
            groups = [group for uses in missing for group in uses.possible(resource)]
            doubtful.update((id(group), group) for group in groups)
            defined = [f"{each.repo}:{each.path}:{each.line}" for each in schema.defined.get(resource, ())]
            blind = list(islice(chain(*groups), _BLIND_SPOTS_KEPT))
            migrations = [flow for flow in own if flow.ran_once]
            entry = Unused(resource, defined, used_by, migrations, blind, sum(map(len, groups)))
            report.resources[_status(readers in missing, writers in missing)].append(entry)
    report.blind_spots = sorted(set(chain(*doubtful.values())), key=row_order)
    return report


def _is_named(name: str) -> bool:
    return has_setting(name) or not is_vague(name)


def _status(unread: bool, unwritten: bool) -> Status:
    if unread and unwritten:
        return "never_touched"
    return "written_never_read" if unread else "read_never_written"


def as_text(report: UnusedReport) -> Iterator[str]:
    return (one_line(line) + "\n" for line in _lines(report))


def _lines(report: UnusedReport) -> Iterator[str]:
    for status, entries in report.resources.items():
        if entries:
            yield f"{_HEADINGS[status]} ({len(entries):,})"
            for entry in entries:
                yield from _entry_lines(entry, "written" if status == "written_never_read" else "read")
            yield ""
    if report.blind_spots or report.unread:
        yield "blind spots: check these before dropping anything"
        for flow in report.blind_spots:
            yield f"  {flow.resource}  {flow.operation}  {flow.place}  {flow.details.reason}".rstrip()
        for file in report.unread:
            yield f"  could not read {file.repo}:{file.path}: {file.reason}"
        yield ""
    counts = "; ".join(f"{len(entries):,} {_HEADINGS[status]}" for status, entries in report.resources.items())
    yield f"{counts}; {counted(len(report.blind_spots) + len(report.unread), 'blind spot')}"
    yield "Code that was not scanned may still use them: `dfg diff` checks against logs."


def _entry_lines(entry: Unused, verb: str) -> Iterator[str]:
    yield f"  {entry.resource}"
    blind = [f"{flow.resource} at {flow.place}" for flow in entry.blind_spots]
    for title, places, count in (
        ("defined at", entry.defined, len(entry.defined)),
        (f"{verb} at", [flow.place for flow in entry.used_by], len(entry.used_by)),
        ("in migrations at", [flow.place for flow in entry.migrations], len(entry.migrations)),
        ("unless it is the", blind, entry.blind_spot_count),
    ):
        if places:
            more = f" and {count - _SHOWN:,} more" if count > _SHOWN else ""
            yield f"      {title} {', '.join(dict.fromkeys(places[:_SHOWN]))}{more}"


def as_json(report: UnusedReport) -> Iterator[str]:
    document: dict[object, object] = {
        **{status: [_entry_object(entry) for entry in entries] for status, entries in report.resources.items()},
        "blind_spots": _flow_objects(report.blind_spots),
        "unread": [each.as_object() for each in report.unread],
    }
    yield to_json(document, indent=True) + "\n"


def _entry_object(entry: Unused) -> dict[str, object]:
    flows = {name: _flow_objects(getattr(entry, name)) for name in ("used_by", "migrations", "blind_spots")}
    return msgspec.structs.asdict(entry) | flows


def _flow_objects(flows: list[Flow]) -> list[dict[str, str]]:
    return [{"resource": flow.resource, "operation": flow.operation, "place": flow.place} for flow in flows]
