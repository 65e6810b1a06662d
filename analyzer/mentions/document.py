"""A file's text, and what surrounds a place in it. Everything is worked out only when it is asked for."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from analyzer import limits
from analyzer.mentions.languages import PYTHON, Language

_ESCAPED_SPACE = re.compile(r"\\[nrt](?<!\\\\.)")
_BRACKET = re.compile(r"[()\[\]{}]")
_REVERSED_CHAIN = re.compile(r"\s*(?:>[\w, \[\]]*<)?!?((?:[\w$]+|\s*(?:\.\??|::|>-)\s*|\)[^()]*\(|\][^\[\]]*\[)*)")
_ARGUMENTS = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_IDENTIFIER = re.compile(r"\w+")
_CONTINUES = re.compile(r"[ \t]*\S|\s*[,)\]}]")


class Span(NamedTuple):
    start: int
    end: int


class Bracket(NamedTuple):
    """An open bracket. In `db.session().query(`, the `chain` before it is `db`, `session` and `query`."""

    at: int
    sign: str
    chain: tuple[str, ...]

    @property
    def callee(self) -> str:
        return self.chain[-1] if self.chain and self.sign == "(" else ""


class Document:
    def __init__(self, path: str, text: str, language: Language, line_numbers: Sequence[int] = ()) -> None:
        """`line_numbers` has the file's number for each line of `text`, where they differ."""
        self.path = path
        self.language = language
        self.text = _ESCAPED_SPACE.sub("  ", text)
        r"""With spaces for `\n` and `\t`, whose letter would join the word after them."""
        self._line_numbers = line_numbers
        self._brackets: dict[int, Bracket | None] = {}

    @cached_property
    def _tokens(self) -> list[tuple[int, int]]:
        return [found.span() for found in self.language.tokens.finditer(self.text)]

    @cached_property
    def code(self) -> str:
        """The text, at the same offsets, with spaces for each comment and a row of `"` for each string."""
        pieces: list[str] = []
        at, text = 0, self.text
        for start, end in self._tokens:
            pieces += text[at:start], ('"' if self._is_string(start) else " ") * (end - start)
            at = end
        return "".join(pieces) + text[at:]

    def _is_string(self, start: int) -> bool:
        return self.text[start] in self.language.quotes

    def _token_at(self, at: int) -> Span | None:
        index = bisect_right(self._tokens, (at, len(self.text))) - 1
        return Span(*self._tokens[index]) if index >= 0 and at < self._tokens[index][1] else None

    def string_at(self, at: int) -> Span | None:
        """The string that holds a place, with its quotes."""
        token = self._token_at(at)
        return token if token and self._is_string(token.start) else None

    def is_comment(self, at: int) -> bool:
        """Docstrings count, and so do the comments of SQL that is written in a string."""
        token = self._token_at(at)
        if token is None:
            return False
        if not self._is_string(token.start):
            return True
        before = self.text[max(token.start, at - limits.MENTION_CONTEXT) : at]
        in_sql_comment = "-- " in before.rpartition("\n")[2] and "\n" in self.text[token.start : token.end]
        return in_sql_comment or before.rfind("/* ") > before.rfind("*/") or self._is_docstring(token)

    def _is_docstring(self, string: Span) -> bool:
        if self.language is not PYTHON or self.line_before(string.start).strip(" \trRuU"):
            return False
        if _CONTINUES.match(self.code, string.end) or self.code_before(string.start).endswith("\\"):
            return False
        return self.bracket_around(string.start) is None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def line_at(self, at: int) -> int:
        line = bisect_right(self._line_starts, at)
        return self._line_numbers[min(line, len(self._line_numbers)) - 1] if self._line_numbers else line

    def start_of_line(self, line: int) -> int:
        return self._line_starts[max(0, min(line, len(self._line_starts)) - 1)]

    def text_before(self, at: int) -> str:
        return self.text[max(0, at - limits.MENTION_CONTEXT) : at]

    def text_after(self, at: int) -> str:
        return self.text[at : at + limits.MENTION_CONTEXT]

    def line_before(self, at: int) -> str:
        earliest = max(0, at - limits.MENTION_CONTEXT)
        return self.text[max(earliest, self.text.rfind("\n", earliest, at) + 1) : at]

    def line_after(self, at: int) -> str:
        return self.text_after(at).partition("\n")[0]

    def code_before(self, at: int) -> str:
        return self.code[max(0, at - limits.MENTION_CONTEXT) : at].rstrip()

    def bracket_around(self, at: int) -> Bracket | None:
        """The innermost bracket that is open at a place."""
        if at not in self._brackets:
            self._brackets[at] = self._find_bracket(at)
        return self._brackets[at]

    def _find_bracket(self, at: int) -> Bracket | None:
        backwards, depth = self.code[max(0, at - limits.MENTION_CONTEXT) : at][::-1], 0
        for found in _BRACKET.finditer(backwards):
            depth += 1 if found[0] in ")]}" else -1
            if depth < 0:
                opening = at - found.end()
                return Bracket(opening, found[0], self.chain_before(opening))
        return None

    def chain_before(self, at: int) -> tuple[str, ...]:
        """The names of the dotted expression that ends at a place."""
        backwards = self.code[max(0, at - limits.MENTION_CONTEXT) : at][::-1]
        found = None if backwards[:1].isspace() else _REVERSED_CHAIN.match(backwards)
        return tuple(_IDENTIFIER.findall(_ARGUMENTS.sub("", found[1][::-1]))) if found else ()

    def end_of_brackets(self, opening: int) -> int:
        """Just past the bracket that closes the one at `opening`."""
        depth = 0
        for found in _BRACKET.finditer(self.code, opening):
            depth += -1 if found[0] in ")]}" else 1
            if depth == 0:
                return found.end()
        return len(self.code)
