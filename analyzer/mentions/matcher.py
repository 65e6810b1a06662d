"""Finds any number of names in a text at once."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sized
from operator import itemgetter

from ahocorasick_rs import AhoCorasick, BytesAhoCorasick, Implementation

from analyzer.mentions.document import Document, Span
from analyzer.mentions.names import Name

_MOST_WORDS_IN_DFA = 5000
_FOLDED = bytes(
    byte if byte > 127 else ord(chr(byte).lower()) if chr(byte).isalnum() or chr(byte) == "_" else ord(" ")
    for byte in range(256)
)
"""Lower case, and a space for all that is no part of a word. A word between spaces then matches whole words only."""


class Matcher:
    """A name never matches a part of a longer word. It may hold punctuation, as `send-email` does."""

    def __init__(self, names: Iterable[Name]) -> None:
        folded: dict[bytes, list[Name]] = defaultdict(list)
        exact: dict[str, list[Name]] = defaultdict(list)
        for name in names:
            word = name.word
            if name.in_any_case:
                for pattern in dict.fromkeys(map(_fold, (word, word.lower(), word.upper(), word.capitalize()))):
                    folded[pattern].append(name)
            else:
                exact[word].append(name)
        self._folded, self._folded_names = (
            BytesAhoCorasick(folded, implementation=_fastest(folded)),
            list(folded.values()),
        )
        self._exact, self._exact_names = AhoCorasick(exact, implementation=_fastest(exact)), list(exact.values())

    def find(self, document: Document) -> list[tuple[Span, Name]]:
        """The matches, in the order of the text."""
        return sorted((*self._in_any_case(document), *self._exactly(document.text)), key=itemgetter(0))

    def _in_any_case(self, document: Document) -> Iterator[tuple[Span, Name]]:
        if not self._folded_names:
            return
        text = document.text
        folded = _fold(text)
        matches = self._folded.find_matches_as_indexes(folded, overlapping=True)
        is_ascii, byte, start = text.isascii(), 0, 0
        for index, found, _ in sorted(matches, key=itemgetter(1)):
            start += found - byte if is_ascii else len(folded[byte + 1 : found + 1].decode())
            byte = found
            for name in self._folded_names[index]:
                if name.screen and not name.screen(document, start):
                    continue
                end = start + len(name.word)
                if text[start:end].lower() == name.word.lower():
                    yield Span(start, end), name

    def _exactly(self, text: str) -> Iterator[tuple[Span, Name]]:
        for index, start, end in (
            self._exact.find_matches_as_indexes(text, overlapping=True) if self._exact_names else ()
        ):
            if not _joins(text[end - 1], text[end : end + 1]) and not _joins(text[start], text[start - 1 : start]):
                for name in self._exact_names[index]:
                    yield Span(start, end), name


def _fastest(words: Sized) -> Implementation:
    """A DFA searches faster, but takes too long to build for very many words."""
    return Implementation.DFA if len(words) < _MOST_WORDS_IN_DFA else Implementation.ContiguousNFA


def _joins(edge: str, beside: str) -> bool:
    """Whether the word goes on past a name's first or last character. A name that ends in `_` is a prefix."""
    return (beside.isalnum() or beside == "_") and edge.isalnum()


def _fold(text: str) -> bytes:
    return b" %b " % text.encode(errors="replace").translate(_FOLDED)
