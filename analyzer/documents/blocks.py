"""The parts that a report is built from. All text in them is plain: the renderer escapes it for each format."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from analyzer.flows.diagnostic import Diagnostic


class Name(str):
    """A name from the scanned code, as opposed to our own words. Markdown shows it as code."""

    __slots__ = ()


@dataclass
class Line:
    """Words and names, joined as they are, and the lines that are indented under them."""

    words: list[str]
    below: "list[Line]" = field(default_factory=list)


@dataclass
class Heading:
    words: list[str]
    level: int = 2


@dataclass
class Paragraph:
    text: str
    strong: bool = False


@dataclass
class Note:
    """A remark about the whole report."""

    text: str


@dataclass
class Outline:
    lines: list[Line]
    is_checklist: bool = False


@dataclass
class Table:
    """Text shows aligned rows without the column titles."""

    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    indented: bool = True
    folded_as: str = ""
    """If set, Markdown shows the table last, collapsed under this title, and cut to fit a pull request comment."""


@dataclass
class Diagram:
    """Mermaid source. Only Markdown shows it, so it is drawn on demand."""

    lines: Callable[[], Iterable[str]]


Block = Heading | Paragraph | Note | Outline | Table | Diagram | Diagnostic


@dataclass
class Document:
    """A report for people (`blocks`) and for programs (`data`). Only the one that is printed gets built."""

    blocks: Callable[[], Iterable[Block]]
    data: Callable[[], dict[str, object]] = dict
    title: str = ""
    """For Markdown. A terminal has the command line above the output instead."""
    summary: str = ""
    """Stands where the reader looks first: at the end in a terminal, and under the title in Markdown."""
    warnings: Sequence[str] = ()
    """For Markdown. The command prints them to standard error."""


def names(listed: Iterable[str], most: int) -> list[str]:
    """The words for `a, b and 3 more`."""
    distinct = list(dict.fromkeys(listed))
    words = [word for name in distinct[:most] for word in (", ", Name(name))][1:]
    return words + [f" and {len(distinct) - most:,} more"] * (len(distinct) > most)
