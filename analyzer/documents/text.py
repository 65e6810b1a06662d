"""A document for a terminal."""

from collections.abc import Callable, Iterator
from typing import assert_never

from analyzer.documents.blocks import Block, Diagram, Document, Heading, Line, Name, Note, Outline, Paragraph, Table
from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.wording import one_line

_WIDEST_COLUMN = 48
"""A longer cell sticks out, rather than widening its column for all rows."""
_BOLD, _CYAN, _DIM, _RESET = "\x1b[1m", "\x1b[36m", "\x1b[2m", "\x1b[0m"


def as_text(document: Document, *, colour: bool = False) -> Iterator[str]:
    """An empty line parts the blocks, except after a heading and between notes."""
    previous: Block | None = None
    for block in (*document.blocks(), *([Paragraph(document.summary)] if document.summary else ())):
        if isinstance(block, Diagram):
            continue
        if previous is not None and not isinstance(previous, Heading | Note):
            yield "\n"
        lines = _coloured(block) if colour else map(one_line, _lines(block))
        yield from (line.rstrip() + "\n" for line in lines)
        previous = block


def _coloured(block: Heading | Paragraph | Note | Outline | Table | Diagnostic) -> Iterator[str]:
    """Headings are bold, notes dim, and the names in an outline cyan."""
    if isinstance(block, Outline):
        return _outline(block.lines, 1, "[ ] " * block.is_checklist, _coloured_word)
    style = _BOLD if isinstance(block, Heading) else _DIM if isinstance(block, Note) else ""
    return (f"{style}{line}{_RESET}" if style else line for line in map(one_line, _lines(block)))


def _coloured_word(word: str) -> str:
    return f"{_CYAN}{one_line(word)}{_RESET}" if isinstance(word, Name) else one_line(word)


def _lines(block: Heading | Paragraph | Note | Outline | Table | Diagnostic) -> Iterator[str]:
    match block:
        case Heading():
            yield "".join(block.words)
        case Paragraph():
            yield block.text
        case Note():
            yield f"note: {block.text}"
        case Outline():
            yield from _outline(block.lines, 1, "[ ] " * block.is_checklist)
        case Table():
            yield from _table(block)
        case Diagnostic():
            yield from _diagnostic(block)
        case _:
            assert_never(block)


def _outline(lines: list[Line], depth: int, mark: str = "", spell: Callable[[str], str] = str) -> Iterator[str]:
    for line in lines:
        yield f"{'  ' * depth}{mark}{''.join(map(spell, line.words))}"
        yield from _outline(line.below, depth + 1 + len(mark) // 2, "", spell)


def _table(table: Table) -> Iterator[str]:
    widths = [min(max(len(row[at]) for row in table.rows), _WIDEST_COLUMN) for at in range(len(table.columns))]
    return ("  " * table.indented + "  ".join(map(str.ljust, row, widths)) for row in table.rows)


def _diagnostic(diagnostic: Diagnostic) -> Iterator[str]:
    yield f"{diagnostic.severity}[{diagnostic.code}]: {diagnostic.message}"
    if diagnostic.location:
        yield f"  --> {diagnostic.location}" + (f" ({diagnostic.label})" if diagnostic.label else "")
    for each in diagnostic.related:
        yield f"  {each.role + ':':7} {each.place}  {each.text}" if each.role else f"  {each.text}"
    yield from _advice(diagnostic)


def _advice(diagnostic: Diagnostic) -> Iterator[str]:
    yield from (f"note: {note}" for note in diagnostic.notes)
    if diagnostic.help:
        yield f"help: {diagnostic.help}"


def as_message(diagnostic: Diagnostic) -> str:
    """A diagnostic as one text, for a format that has its own fields for the code, severity and location."""
    related = (f"{each.role}: {each.place} ({each.text})" for each in diagnostic.related)
    return "\n".join([diagnostic.message, *related, *_advice(diagnostic)])
