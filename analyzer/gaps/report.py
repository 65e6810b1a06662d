"""What a scan could not name, link or read."""

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Lead
from analyzer.flows.names import is_unknown
from analyzer.flows.scan_result import LimitReached, Unread
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import reading_order
from analyzer.gaps.packages import UnscannedPackage


class GapsReport(Struct, frozen=True):
    unnamed: list[Flow]
    """The flows whose resource is `?`. The details of each give the reason."""
    unlinked: list[Flow]
    """The HTTP calls that reach no scanned route for certain."""
    escapes: list[Lead]
    """The places where a model, client or SQL text goes into code that was not followed."""
    unscanned_packages: list[UnscannedPackage]
    """Packages that were neither read nor described by a rule. Those most likely to hide flows come first."""
    unread: list[Unread]
    limits_reached: list[LimitReached]
    """The places where a limit cost the scan part of a name, or may have cost it a flow."""
    flow_count: int
    """The number of flows in the whole scan."""


def find_gaps(scan: FlowFile, unscanned_packages: list[UnscannedPackage]) -> GapsReport:
    unnamed = (flow for flow in scan.flows if is_unknown(flow.resource))
    unlinked = (
        flow for flow in scan.flows if flow.kind == "http" and flow.details.reason and not is_unknown(flow.resource)
    )
    return GapsReport(
        unnamed=sorted(unnamed, key=reading_order),
        unlinked=sorted(unlinked, key=reading_order),
        escapes=[lead for lead in scan.leads if lead.kind == "escape" and lead.strong],
        unscanned_packages=unscanned_packages,
        unread=scan.unread,
        limits_reached=scan.limits_reached,
        flow_count=len(scan.flows),
    )
