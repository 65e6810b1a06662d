"""Turns a document into the pieces of its output."""

from collections.abc import Callable, Iterator

from analyzer.documents.blocks import Document
from analyzer.documents.markdown import as_markdown
from analyzer.documents.text import as_text
from analyzer.flows.codec import to_json


def render(document: Document, form: str, *, colour: bool = False) -> Iterator[str]:
    """`form` is `text`, `markdown` or `json`. Only text has `colour`."""
    return as_text(document, colour=colour) if form == "text" else _FORMATS[form](document)


def _as_json(document: Document) -> Iterator[str]:
    """A value that is an iterator is written as a list with one item a line, so that it is never whole in memory."""
    separator = "{\n"
    for key, value in document.data().items():
        yield f"{separator}  {to_json(key)}: "
        if isinstance(value, Iterator):
            yield "["
            yield from (f"{',' * bool(at)}\n    {to_json(item)}" for at, item in enumerate(value))
            yield "\n  ]"
        else:
            yield to_json(value, indent=True).replace("\n", "\n  ")
        separator = ",\n"
    yield "\n}\n"


_FORMATS: dict[str, Callable[[Document], Iterator[str]]] = {"markdown": as_markdown, "json": _as_json}
