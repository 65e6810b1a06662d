"""What a report says of one resource or file, in the form that the page shows. The page judges nothing itself."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from analyzer.flows.flow import NO_FIGURES, Flow
from analyzer.flows.tsv import FlowFile
from analyzer.queries.doubt import DoubtList
from analyzer.unused.formats import CLAIM_WORDS
from analyzer.unused.report import Unused, find_unused
from analyzer.views.ends import TableNames

_MOST_PLACES = 20


class Places(Struct, frozen=True):
    title: str
    items: list[tuple[str, str]]
    """The first few, each a `repo:path:line` and what stands there."""
    count: int

    @classmethod
    def of(cls, title: str, items: Iterable[tuple[str, str]]) -> "Places":
        distinct = list(dict.fromkeys(items))
        return cls(title, distinct[:_MOST_PLACES], len(distinct))

    @classmethod
    def of_doubts(cls, doubts: DoubtList) -> "Places":
        strongest = [(each.place, each.reason) for each in doubts.strongest(_MOST_PLACES)]
        return cls("May still be used at", strongest, len(doubts))


class Finding(Struct, frozen=True):
    subject: str
    """A resource, or a file as `repo:path`."""
    status: str
    """A key of `STATUSES`."""
    reason: str
    places: list[Places]
    cause: str = ""
    """For what is downstream of a break: the file through which the break reaches it."""


def claims(scan: FlowFile, names: TableNames) -> Iterator[Finding]:
    """What `dfg unused` says. A log or a diff has flows that no code makes, so only a scan is judged."""
    if not scan.repositories or scan.coverage or any(map(_is_observed, scan.flows)):
        return
    report = find_unused(scan, columns=all(each.columns for each in scan.repositories))
    for entry in (
        *report.unproven,
        *report.outside,
        *(each for proven in report.resources.values() for each in proven),
    ):
        yield _claim(entry, names)


def _is_observed(flow: Flow) -> bool:
    return bool(flow.details.verdict) or flow.figures != NO_FIGURES


def _claim(entry: Unused, names: TableNames) -> Finding:
    subject, reason = entry.resource, CLAIM_WORDS[entry.claim]
    if entry.used_by and not subject.column and entry.used_by[0].resource != subject:
        # A part of a bucket is shown at the bucket.
        subject, reason = entry.used_by[0].resource, f"{subject}: {reason}"
    repos = [each.repo for each in entry.defined] + [flow.repo for flow in (*entry.used_by, *entry.migrations)]
    subject = next((meant[0] for repo in repos if len(meant := names.meant_by(repo, subject)) == 1), subject)
    places = [Places.of_doubts(entry.doubts), Places.of("Defined at", ((str(each), "") for each in entry.defined))]
    return Finding(subject, "unproven" if entry.doubts else "unused", reason, places)
