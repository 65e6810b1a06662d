"""Finds line numbers, which libcst's tree lacks, by moving through the source text as the tree is walked."""

import re

_GAP = r"(?:[\s\\]++|#.*+)*+"
_BEFORE_TOKEN = re.compile(r"(?:[\s\\)\]},:;=]++|#.*+)*+")
_CLOSERS = re.compile(rf"(?:{_GAP}[)\]}},:])*+")


class Cursor:
    """A place in the text. The walk must `take` every word, literal, operator and opening bracket, in order.

    Only blank space, separators and comments are skipped, so a `#` before the next token always starts a comment.
    """

    __slots__ = ("_counted", "_hash", "_line", "_position", "_text")

    def __init__(self, text: str, line: int = 1) -> None:
        self._text = text
        self._position = 0
        self._hash = -1
        """No `#` lies between the position and this offset."""
        self._line = line
        self._counted = 0

    def take(self, token: str) -> None:
        start = self._text.find(token, self._position)
        if start > self._hash:
            start = self._outside_comments(token, start)
        if start >= 0:
            self._position = start + len(token)

    def line(self) -> int:
        """The line on which the token last taken ends."""
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._line

    def next_line(self) -> int:
        """The line of the next token to take."""
        return self._skip(_BEFORE_TOKEN)

    def last_line(self) -> int:
        """The line on which the statement just walked ends."""
        return self._skip(_CLOSERS)

    def _skip(self, pattern: re.Pattern[str]) -> int:
        if skipped := pattern.match(self._text, self._position):
            self._position = skipped.end()
        return self.line()

    def _outside_comments(self, token: str, start: int) -> int:
        text = self._text
        comment = text.find("#", self._position)
        while 0 <= comment < start:
            end = text.find("\n", comment)
            if start < end:
                start = text.find(token, end)
            comment = text.find("#", end)
        self._hash = comment if comment >= 0 else len(text)
        return start
