"""SQL text that a library completes: a Jinja template, or a statement with verbatim parameters."""

import re
from collections.abc import Callable, Iterator
from itertools import count

from analyzer.evaluate.domain.text import Piece, Spelling, concat, spellings
from analyzer.evaluate.domain.values import RUN_TIME, Const, Handle, Map, Seq, Value, derived, union
from analyzer.rules.book import KIND_PREFIX
from analyzer.templates.abstract.branches import explore, without_tags
from analyzer.templates.abstract.evaluator import Evaluator
from analyzer.templates.abstract.values import GAP, MARKS, Object, Unknown, mark
from analyzer.templates.jinja import parse

_PLACEHOLDER = re.compile(r"(%%|%(?:\(\w+\))?s)")
_VERBATIM = f"{KIND_PREFIX}sql_verbatim"


def rendered(template: Value, context: Value) -> Value:
    """Each text that the template may give. A condition on anything but a literal string is taken both ways."""
    return union(text for each in spellings(template) for text in _Marks(context).texts(each))


class _Marks:
    """The template's evaluator knows only plain data, so each of our values stands in its text as one character."""

    def __init__(self, context: Value) -> None:
        self._context = context
        self._values: dict[Value, str] = {derived(context, RUN_TIME): GAP}

    def texts(self, spelling: Spelling) -> Iterator[Value]:
        source = "".join(piece if isinstance(piece, str) else self._mark(piece) for piece in spelling)
        tree, variables = parse(source), self._data(self._context, "context")
        lookup = (variables.attributes if isinstance(variables, Object) else {}).get
        runs, is_complete = explore(lambda ways: Evaluator(lookup, ways).render(tree.body)) if tree else ([], False)
        texts = ["".join(piece.text for piece in pieces) for pieces in runs]
        values = {mark: value for value, mark in self._values.items()}
        for text in dict.fromkeys(texts if is_complete else [*texts, without_tags(source)]):
            yield concat(values.get(part, part) for part in MARKS.split(text))

    def _mark(self, value: Value) -> str:
        return self._values.setdefault(value, mark(len(self._values)))

    def _data(self, value: Value, name: str) -> object:
        if type(value) is Map:
            entries = ((key.value, each) for key, each in value.entries if type(key) is Const)
            found = {key: self._data(each, f"{name}.{key}") for key, each in entries if isinstance(key, str)}
            return Object(name, found)
        if type(value) is Seq and value.exact:
            return [self._data(each, f"{name}[{at}]") for at, each in enumerate(value.items)]
        if type(value) is Const and isinstance(value.value, str):
            return value.value
        return Unknown(name, self._mark(value))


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
