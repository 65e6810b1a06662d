"""Turns a chunk into terms: sqlglot's tokens, with dotted names joined and parentheses nested."""

import threading
from collections.abc import Iterator, Sequence
from functools import cache
from typing import ClassVar

from msgspec import Struct
from sqlglot.errors import TokenError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from analyzer import limits
from analyzer.sql.names import Name, is_marker
from analyzer.sql.splitter import UNKNOWN, Chunk

GROUP = "("
STRING = "'"
NAME = '"'
MARKER = "?"


class Term(Struct, gc=False):
    """`word` is a bare word in capitals, a punctuation mark, or one of GROUP, STRING, NAME and MARKER.

    Anything that could be a name has `parts`, in lower case. NAME is a quoted or dotted one, and so no keyword.
    MARKER is a hole or placeholder that stands alone. `start` and `end` are offsets in the chunk's code.
    """

    word: str
    line: int = 0
    parts: Name = ()
    text: str = ""
    inner: Sequence["Term"] = ()
    start: int = 0
    end: int = 0

    @property
    def name(self) -> Name | str:
        """What it names in a table's place: a table, or the file that a string gives."""
        return self.text if self.word == STRING else self.parts


NOTHING = Term("")


def at(terms: Sequence[Term], index: int) -> Term:
    """The term at `index`, or NOTHING past either end."""
    return terms[index] if 0 <= index < len(terms) else NOTHING


def skip(terms: Sequence[Term], index: int, words: frozenset[str]) -> int:
    """The first index from `index` on whose term is not one of `words`."""
    while at(terms, index).word in words:
        index += 1
    return index


def find(terms: Sequence[Term], *words: str, start: int = 0) -> int:
    """The index of the first of `words`, or the length of `terms`."""
    return next((index for index in range(start, len(terms)) if terms[index].word in words), len(terms))


def listed(terms: Sequence[Term]) -> Iterator[Sequence[Term]]:
    """The runs between commas."""
    start = 0
    while start < len(terms):
        end = find(terms, ",", start=start)
        yield terms[start:end]
        start = end + 1


def texts(terms: Sequence[Term]) -> Iterator[str]:
    """The strings among `terms`, or directly inside one of them."""
    return (each.text for term in terms for each in term.inner or (term,))


@cache
def keywords(text: str) -> frozenset[str]:
    """A set of words, written with spaces between them."""
    return frozenset(text.split())


class _AnyDialect(Tokenizer):
    """A tokenizer without keywords, since every keyword is a name in some dialect. `@`, `#` and `$` are letters."""

    SINGLE_TOKENS: ClassVar = {mark: kind for mark, kind in Tokenizer.SINGLE_TOKENS.items() if mark not in "@#$"}
    KEYWORDS: ClassVar = {}
    IDENTIFIERS: ClassVar = ['"', "`"]
    COMMENTS: ClassVar = []
    NUMBERS_CAN_HAVE_DECIMALS = False


class _PerThread(threading.local):
    def __init__(self) -> None:
        self.tokenizer = _AnyDialect()


_THREAD = _PerThread()
_WORDS = (TokenType.VAR, TokenType.NUMBER)
_NAME_PIECES = (*_WORDS, TokenType.IDENTIFIER)


def read_terms(chunk: Chunk) -> list[Term]:
    """The chunk's terms. Parentheses left open close at its end, and one that closes nothing is dropped."""
    code = chunk.code
    tokens = _tokenize(code)
    terms = top = list[Term]()
    outer: list[list[Term]] = []
    index, count, offset = 0, len(tokens), chunk.line - 1
    while index < count:
        token = tokens[index]
        kind, line = token.token_type, token.line + offset
        index += 1
        if kind in _NAME_PIECES:
            if kind is TokenType.VAR and (index == count or tokens[index].text not in ".-"):
                terms.append(_word(token.text, line))
            else:
                index = _add_name(terms, tokens, index - 1, line, code)
        elif kind is TokenType.L_PAREN:
            outer.append(terms)
            inner: list[Term] = []
            # Past the limit a group holds only an unknown name, so that no reader goes deeper.
            kept = inner if len(outer) <= limits.SQL_NESTING + 1 else [unknown_name(line)]
            terms.append(Term(GROUP, line, inner=kept, start=token.start, end=len(code)))
            terms = inner
        elif kind is TokenType.R_PAREN:
            terms = outer.pop() if outer else terms
        elif kind is TokenType.STRING or kind is TokenType.NATIONAL_STRING:
            if token.text.isdecimal() and int(token.text) < len(chunk.literals):
                _add_literal(terms, chunk.literals[int(token.text)], line)
        else:
            terms.append(Term(token.text, line))
        if terms:
            last = terms[-1]
            if not last.end:
                last.start = token.start
            last.end = tokens[index - 1].end + 1
    return top


def _tokenize(code: str) -> list[Token]:
    try:
        return _THREAD.tokenizer.tokenize(code)
    except TokenError:
        return _THREAD.tokenizer.tokens


def _word(text: str, line: int) -> Term:
    parts = (text.lower(),)
    return Term(MARKER if is_marker(parts) else text.upper(), line, parts)


def _add_literal(terms: list[Term], text: str, line: int) -> None:
    before = at(terms, len(terms) - 1).word
    if before == ".":
        # Spark's delta.`s3://lake/orders` is a URL with its format.
        del terms[-2:]
    # SQLite takes a string where it expects a table's name.
    is_name = before in ("FROM", "JOIN", "INTO", "UPDATE", "TABLE", "EXISTS") and text.isidentifier()
    terms.append(Term(NAME, line, (text.lower(),), text) if is_name else Term(STRING, line, text=text))


def _add_name(terms: list[Term], tokens: list[Token], index: int, line: int, code: str) -> int:
    """Adds the name that starts at `index`, and returns the index after it."""
    first = tokens[index]
    parts: list[str] = []
    while True:
        token = tokens[index]
        if token.token_type is TokenType.IDENTIFIER:
            # BigQuery quotes a whole path at once.
            parts += token.text.lower().split(".") if code[token.start] == "`" else [token.text.lower()]
            index += 1
        else:
            index = _end_of_bare_part(tokens, index)
            parts.append(code[token.start : tokens[index - 1].end + 1].lower())
        dots = index
        while dots < len(tokens) and tokens[dots].token_type is TokenType.DOT:
            dots += 1
        if dots == index or dots == len(tokens) or tokens[dots].token_type not in _NAME_PIECES:
            break
        parts += ["dbo"] * (dots - index - 1)
        index = dots
    if len(parts) > 1 or first.token_type is TokenType.IDENTIFIER:
        terms.append(Term(NAME, line, tuple(parts), first.text))
    elif parts[0].isdigit():
        terms.append(Term("0", line))
    else:
        terms.append(_word(parts[0], line))
    return index


def _end_of_bare_part(tokens: list[Token], index: int) -> int:
    """`2024_orders` and the project `acme-raw-01` are several tokens that touch."""
    index += 1
    while index < len(tokens) and tokens[index].start == tokens[index - 1].end + 1:
        token = tokens[index]
        hyphen = token.token_type is TokenType.DASH and index + 1 < len(tokens)
        if token.token_type not in _WORDS and not (hyphen and tokens[index + 1].token_type in _WORDS):
            break
        index += 1
    return index


def unknown_name(line: int) -> Term:
    """A name of which nothing is known."""
    return Term(MARKER, line, (UNKNOWN,))
