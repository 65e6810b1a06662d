"""The report as a Mermaid flowchart: the feature, its resources by verdict, and who else uses them."""

from collections.abc import Iterator

from analyzer.impact.report import Assessment, ImpactReport
from analyzer.queries.program import in_reading_order
from analyzer.views.mermaid import as_text
from analyzer.views.picture import shortened

_RESOURCES = 10
_USERS = 3
_COLOURS = {"breaks": "#cf222e", "unproven": "#9a6700", "goes": "#1a7f37", "stays": "#6e7781"}


class _Picture:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self._ids: dict[str, str] = {}

    def node(self, key: str, lines: list[str], style: str, shape: str = "[]") -> str:
        if key not in self._ids:
            self._ids[key] = f"n{len(self._ids)}"
            middle = len(shape) // 2
            text = as_text(*map(shortened, lines))
            self.lines.append(f'{self._ids[key]}{shape[:middle]}"{text}"{shape[middle:]}:::{style}')
        return self._ids[key]

    def arrow(self, user: str, resource: str, writes: bool, doubtful: bool) -> None:
        source, target = (user, resource) if writes else (resource, user)
        self.lines.append(f"{source} {'-.->' if doubtful else '-->'} {target}")

    def file(self, place: str, style: str) -> str:
        file = in_reading_order(place)[0]
        return self.node(f"file {file}", [file.repo, file.path] if file.path else [file], style)

    def resources(self, feature: str, entries: list[Assessment], label: str, style: str) -> None:
        for entry in entries[:_RESOURCES]:
            box = self.node(entry.resource, [entry.resource, "downstream" if entry.chain else label], style, "[()]")
            for writes in sorted({use.writes for use in entry.feature}) if feature else ():
                self.arrow(feature, box, writes, False)
            if entry.chain:
                self.arrow(self.file(entry.chain[-1].place, style), box, True, bool(entry.doubt))
            users = {(in_reading_order(use.place)[0], use.writes): use for use in reversed(entry.others)}
            for use in list(reversed(users.values()))[: _USERS if style == "breaks" else 1]:
                self.arrow(self.file(use.place, style), box, use.writes, bool(use.doubt))
        if len(entries) > _RESOURCES:
            self.node(f"more {label}", [f"{label}: {len(entries) - _RESOURCES:,} more"], style)


def as_mermaid(report: ImpactReport) -> Iterator[str]:
    picture = _Picture()
    code = report.target_code
    label = ["to be removed", *code[:_USERS], *["…"] * (len(code) > _USERS)]
    feature = picture.node("feature", label, "goes", "[[]]") if code else ""
    picture.resources(feature, report.direct_breaks, "breaks", "breaks")
    picture.resources(feature, report.downstream[:_USERS], "downstream", "breaks")
    for each in report.broken_code[:_RESOURCES]:
        picture.lines.append(f'{picture.file(each.place, "breaks")} -->|"uses"| {feature}')
    picture.resources(feature, [each for each in report.unproven if each.claim == "removable"], "unproven", "unproven")
    picture.resources(feature, report.removable, "can go", "goes")
    picture.resources(feature, report.still_used, "stays", "stays")
    yield "flowchart LR"
    yield from (f"  {line}" for line in dict.fromkeys(picture.lines))
    yield from (f"  classDef {name} stroke:{colour},fill:{colour}22" for name, colour in _COLOURS.items())
