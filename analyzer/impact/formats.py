"""The report as text, Markdown and JSON."""

from collections.abc import Iterator

import msgspec

from analyzer.flows.codec import to_json
from analyzer.flows.markdown import code_cell, text_cell
from analyzer.flows.wording import one_line
from analyzer.impact.outline import Line, Name, Outline
from analyzer.impact.picture import as_mermaid
from analyzer.impact.report import ImpactReport
from analyzer.impact.summary import answer, summary, title


def as_text(report: ImpactReport, complete: bool) -> Iterator[str]:
    yield f"{_plain(title(report))}\n{one_line(answer(report))}\n\n"
    yield from _text_lines(summary(report), 1)
    for section in Outline(report, complete=complete).sections():
        yield f"\n{section.title}\n"
        yield from _text_lines(section.lines, 1, "[ ] " * section.is_checklist)


def _text_lines(lines: list[Line], depth: int, mark: str = "") -> Iterator[str]:
    for line in lines:
        yield f"{'  ' * depth}{mark}{_plain(line)}\n"
        yield from _text_lines(line.below, depth + 1 + len(mark) // 2)


def _plain(line: Line) -> str:
    return one_line("".join(line.words))


def as_markdown(report: ImpactReport, complete: bool) -> Iterator[str]:
    yield f"# {_marked(title(report))}\n\n**{text_cell(answer(report))}**\n\n"
    yield from _bullets(summary(report), 0)
    yield "\n```mermaid\n"
    yield from (f"{line}\n" for line in as_mermaid(report))
    yield "```\n"
    for section in Outline(report, complete=complete).sections():
        yield f"\n## {section.title}\n\n"
        yield from _bullets(section.lines, 0, "[ ] " * section.is_checklist)


def _bullets(lines: list[Line], depth: int, mark: str = "") -> Iterator[str]:
    for line in lines:
        yield f"{'  ' * depth}- {mark}{_marked(line)}\n"
        yield from _bullets(line.below, depth + 1)


def _marked(line: Line) -> str:
    return "".join(code_cell(word) if isinstance(word, Name) else text_cell(word) for word in line.words)


def as_json(report: ImpactReport, _complete: bool) -> Iterator[str]:
    """Always complete."""
    document = {"answer": answer(report), **msgspec.structs.asdict(report)}
    yield to_json(document, indent=True) + "\n"


FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json}
