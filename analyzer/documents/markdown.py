"""A document as GitHub's Markdown, in which names and other text from users stay text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from analyzer.documents.blocks import Block, Diagram, Document, Heading, Line, Name, Note, Outline, Paragraph, Table
from analyzer.flows.diagnostic import Diagnostic
from analyzer.flows.wording import one_line

# An underscore inside a word, and an ampersand before a space, mean nothing to Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$@#]|&(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_CODE_SPAN = re.compile(r"(?<!\S)`([^`|]+)`(?![^\s.,;:)])")
_FOLDED_ROWS = 150
"""A pull request comment holds 65,536 characters."""


def code_cell(text: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * ("`" in text)
    escaped = re.sub(r"(\\*)\|", r"\1\1\\|", one_line(text))
    return f"{fence}{padding}{escaped}{padding}{fence}" if text else ""


def text_cell(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def _advice(text: str) -> str:
    """Our own sentences put what is to be typed between backticks."""
    return "".join(code_cell(part) if at % 2 else text_cell(part) for at, part in enumerate(_CODE_SPAN.split(text)))


def table_lines(columns: Sequence[str], rows: Iterable[Iterable[str]]) -> Iterator[str]:
    """A table of cells that are Markdown already."""
    for cells in (columns, ["---"] * len(columns)):
        yield f"| {' | '.join(cells)} |\n"
    yield from (f"| {' | '.join(cells)} |\n" for cells in rows)


def as_markdown(document: Document) -> Iterator[str]:
    blocks: list[Block] = [Heading([document.title], 1)] if document.title else []
    blocks += [Paragraph(document.summary)] if document.summary else []
    blocks += map(Note, document.warnings)
    blocks += sorted(document.blocks(), key=lambda block: isinstance(block, Table) and bool(block.folded_as))
    for at, block in enumerate(blocks):
        yield "\n" * bool(at)
        yield from _block(block)


def _block(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'#' * block.level} {_marked(block.words)}\n"
        case Paragraph():
            yield f"**{text_cell(block.text)}**\n" if block.strong else f"{text_cell(block.text)}\n"
        case Note():
            yield f"> Note: {_advice(block.text)}\n"
        case Outline():
            yield from _bullets(block.lines, 0, "[ ] " * block.is_checklist)
        case Table():
            yield from _folded(block) if block.folded_as else _table(block.columns, block.rows)
        case Diagram():
            yield "```mermaid\n" + "".join(f"{line}\n" for line in block.lines()) + "```\n"
        case Diagnostic():
            yield from _diagnostic(block)
        case _:
            assert_never(block)


def _cell(word: str) -> str:
    return code_cell(word) if isinstance(word, Name) else text_cell(word)


def _marked(words: Iterable[str]) -> str:
    return "".join(map(_cell, words))


def _bullets(lines: list[Line], depth: int, mark: str = "") -> Iterator[str]:
    for line in lines:
        yield f"{'  ' * depth}- {mark}{_marked(line.words)}\n"
        yield from _bullets(line.below, depth + 1)


def _table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    return table_lines(columns, (map(_cell, row) for row in rows))


def _folded(table: Table) -> Iterator[str]:
    yield f"<details><summary>{table.folded_as}</summary>\n\n"
    yield from _table(table.columns, table.rows[:_FOLDED_ROWS])
    if len(table.rows) > _FOLDED_ROWS:
        yield f"\nAnd {len(table.rows) - _FOLDED_ROWS:,} more, which the text and JSON formats list.\n"
    yield "\n</details>\n"


def _diagnostic(diagnostic: Diagnostic) -> Iterator[str]:
    yield f"### {diagnostic.severity.capitalize()}: {text_cell(diagnostic.message)}\n"
    what = "; ".join(filter(None, (diagnostic.code, diagnostic.label)))
    rows = [("at", Name(diagnostic.location), what)] if diagnostic.location else []
    rows += [(each.role, Name(each.place), each.text) for each in diagnostic.related]
    if rows:
        yield "\n"
        yield from _table(("", "Where", "What"), rows)
    yield from (f"\n**Note:** {text_cell(note)}\n" for note in diagnostic.notes)
    if diagnostic.help:
        yield f"\n**Help:** {_advice(diagnostic.help)}\n"
