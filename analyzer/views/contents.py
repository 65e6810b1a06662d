"""What a page holds: flows, what was found about them, and the selection that it opens on."""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.flow import Flow
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.tsv import FlowFile
from analyzer.views.ends import TableNames
from analyzer.views.findings import Finding, Places, claims
from analyzer.views.selection import Filters, Focus

REMOVED = ("impact", "removed")
"""The metadata pair of a flow that goes with the removal that a report is about."""


class Report(Struct, frozen=True):
    """The head of an impact report. A page that has one opens on the report's picture."""

    title: str
    answer: str
    targets: list[str]
    places: list[Places]


class Contents(Struct, frozen=True):
    file: FlowFile
    findings: list[Finding] = []
    columns: list[Resource] = []
    """Those that the schema has, whether or not a flow uses them."""
    start: dict[str, str | int] = {}
    report: Report | None = None


def contents(scan: FlowFile, names: TableNames, flows: list[Flow], filters: Filters, focus: Focus) -> Contents:
    """`flows` passed the filters. Claims are judged on the whole scan, and kept for the resources of those flows."""
    is_whole = len(flows) == len(scan.flows)
    resources = {name for flow in flows for name in names_of(flow)}
    users = {(flow.code, flow.resource) for flow in flows}
    columns = [flow for flow in names.applied_to(scan).columns if is_whole or (flow.code, flow.resource.table) in users]
    depth = filters.depth or 1
    return Contents(
        replace(scan, flows=flows, columns=columns),
        [each for each in claims(scan, names) if is_whole or Resource(each.subject).table in resources],
        sorted({each for each in _defined_columns(names) if is_whole or each.table in resources}),
        {"focus": _centre(focus, filters), "up": depth, "down": depth, "by": filters.by or ""},
    )


def _defined_columns(names: TableNames) -> Iterator[Resource]:
    """Nothing, unless every repository was scanned for columns: they would all look unused."""
    schema = names.stores.schema
    for table in schema.defined if all(each.columns for each in names.stores.repositories.values()) else ():
        for column in schema.columns_of(table):
            for repo in {each.repo for each in (*column.defined, *column.mapped)}:
                yield from names.meant_by(repo, column.resource)


def _centre(focus: Focus, filters: Filters) -> str:
    """The node that the page opens on. A pattern that fits many opens on their overview."""
    fits_many = len(focus.nodes) > 1 and "*" in filters.focus and filters.focus not in focus.nodes
    return "" if fits_many or not focus.nodes else focus.nodes[0]
