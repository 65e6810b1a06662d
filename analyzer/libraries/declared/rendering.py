"""SQL text that a library completes: a Jinja template, or a statement with verbatim parameters."""

import re
from collections.abc import Callable
from itertools import count

from analyzer.evaluate.domain.text import Piece, concat, spellings
from analyzer.evaluate.domain.values import RUN_TIME, Handle, Map, Seq, Value, derived, union
from analyzer.rules.book import KIND_PREFIX

_JINJA = re.compile(r"(\{\{[^{}]*\}\}|\{%[^%]*%\}|\{#[^#]*#\})")
_JINJA_NAME = re.compile(r"\{\{-?\s*(\w+)\s*(?:\|[^{}]*)?-?\}\}")
_PLACEHOLDER = re.compile(r"(%%|%(?:\(\w+\))?s)")
_VERBATIM = f"{KIND_PREFIX}sql_verbatim"


def rendered(template: Value, context: Value) -> Value:
    """Every branch of the template is kept, since any may run."""

    def fill(construct: str) -> Piece:
        if not construct.startswith("{{"):
            return " "
        name = _JINJA_NAME.fullmatch(construct)
        return (context.get(name[1]) if name and type(context) is Map else None) or derived(context, RUN_TIME)

    return union(_replaced(each, _JINJA, fill) for each in spellings(template))


def with_verbatim(statement: Value, parameters: Value) -> Value:
    """psycopg2's `AsIs` puts a parameter into the text unquoted, where it may name a table."""
    given: dict[str | int, Value] = {}
    if type(parameters) is Seq and parameters.exact:
        given.update(enumerate(parameters.items))
    elif type(parameters) is Map:
        given.update((str(text[0]), value) for key, value in parameters.entries for text in spellings(key) if text)
    names = {key: each.need("name") for key, each in given.items() if type(each) is Handle and each.kind == _VERBATIM}
    if not names:
        return statement

    def filler() -> Callable[[str], Piece]:
        positions = count()
        return lambda found: names.get(next(positions) if found == "%s" else found[2:-2], found)

    return union(_replaced(each, _PLACEHOLDER, filler()) for each in spellings(statement))


def _replaced(spelling: tuple[Piece, ...], marker: re.Pattern[str], fill: Callable[[str], Piece]) -> Value:
    pieces: list[Piece] = []
    for piece in spelling:
        if isinstance(piece, str):
            pieces += [fill(each) if at % 2 else each for at, each in enumerate(marker.split(piece))]
        else:
            pieces.append(piece)
    return concat(pieces)
