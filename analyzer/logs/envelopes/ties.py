"""Orders the lines that share a time. An export may list them either way round, whatever the order of the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise

from analyzer.logs.envelopes.line import Line
from analyzer.logs.postgres_gaps import is_unfinished

_BATCH = 10_000


def with_ties_in_order(lines: Iterable[Line]) -> Iterator[Line]:
    """Turns a source's lines of one time round if more of its statements are then whole."""
    begun: set[str] = set()
    for _, tied in groupby(lines, lambda line: line.time):
        while batch := list(islice(tied, _BATCH)):
            by_source: dict[str, list[Line]] = defaultdict(list)
            for line in batch:
                by_source[line.source].append(line)
            for source, own in by_source.items():
                is_first = source not in begun
                if any(map(_continues, own)) and _breaks(own[::-1], is_first) < _breaks(own, is_first):
                    own.reverse()
                begun.add(source)
                yield from own


def _continues(line: Line) -> bool:
    return line.text.startswith(("\t", " "))


def _breaks(lines: Sequence[Line], is_first: bool) -> int:
    """How many statements lack their start or their end in this order."""
    last_lines = [line for line, following in pairwise([*lines, Line("")]) if not _continues(following)]
    texts = (line.text if _continues(line) else line.text.partition(":  ")[2].partition(": ")[2] for line in last_lines)
    return (is_first and _continues(lines[0])) + sum(is_unfinished(text) for text in texts)
