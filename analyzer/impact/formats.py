"""The report as a document."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import asdict

from analyzer.documents.blocks import Block, Diagram, Document, Heading, Outline, Paragraph
from analyzer.documents.objects import flow_object
from analyzer.documents.render import render
from analyzer.impact.outline import Sections
from analyzer.impact.page import as_page
from analyzer.impact.picture import as_mermaid
from analyzer.impact.report import Assessment, ImpactReport, Use
from analyzer.impact.summary import summary, title


def format_impact(report: ImpactReport, form: str, *, complete: bool = False) -> Iterator[str]:
    """`complete` shortens no list. JSON never does."""
    if form == "html":
        return iter([as_page(report)])
    return render(Document(partial(_blocks, report, complete), partial(_data, report)), form)


def _blocks(report: ImpactReport, complete: bool) -> Iterator[Block]:
    yield Heading(title(report), 1)
    yield Paragraph(report.answer, strong=True)
    yield Outline(summary(report))
    yield Diagram(partial(as_mermaid, report))
    yield from Sections(report, complete=complete).blocks()


def _data(report: ImpactReport) -> dict[str, object]:
    lists: tuple[str, ...] = ("breaks", "removable", "unproven", "still_used", "routes", "no_longer_called")
    lists += ("removable_columns", "unproven_columns")
    return {
        **asdict(report),
        **{name: list(map(_resource_object, getattr(report, name))) for name in lists},
        "broken_code": [
            asdict(each) | {"downstream": list(map(_resource_object, each.downstream))} for each in report.broken_code
        ],
        "unread_writers": _use_objects(report.unread_writers),
        "target_resources": [
            {"resource": each.resource, "readers": _use_objects(each.readers), "writers": _use_objects(each.writers)}
            for each in report.target_resources
        ],
        "blind_spots": [each.as_object() for each in report.blind_spots],
    }


def _resource_object(entry: Assessment) -> dict[str, object]:
    fields = {name: value for name, value in asdict(entry).items() if name != "doubts"}
    uses = {name: _use_objects(getattr(entry, name)) for name in ("feature", "others", "unscanned")}
    return fields | uses | entry.doubts.as_fields()


def _use_objects(uses: list[Use]) -> list[dict[str, object]]:
    return [
        flow_object(use.flow)
        | {"function": use.function, "doubt": use.doubt, "entries": use.entries, "traffic": use.traffic}
        for use in uses
    ]
