"""Cuts a log into pieces that any worker can read, and adds up what they find.

Where a log is cut depends on its bytes alone, a piece is read with no result of another, and the results are added in
order. So one core, many cores and a cluster give the same output.
"""

import io
import re
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import IO, Any, NamedTuple

from analyzer import limits
from analyzer.logs.formats import FORMATS
from analyzer.logs.log_file import HEAD_BYTES, Before, LogFile, Origin
from analyzer.logs.postgres_gaps import Gaps
from analyzer.logs.postgres_sessions import Sessions, Unsettled
from analyzer.logs.recorder import Handover, Options, Recorder
from analyzer.logs.totals import Totals
from analyzer.logs.vocabulary import Vocabulary
from analyzer.logs.workers import Workers
from analyzer.masking.logged import Masker

PIECE_BYTES = 4 * limits.MEGABYTE
"""Large enough that adding up a piece costs little beside reading it, and small enough to share out evenly."""

_TAIL_BYTES = 16 * 1024
_LONGEST_SEARCH = 2 * limits.LOG_RECORD_BYTES
"""A record of this length is skipped anyway, so it may be cut anywhere."""


class _Piece(NamedTuple):
    options: Options
    data: bytes
    lines_before: int
    origins: Sequence[Origin]
    before: Before


class _Result(NamedTuple):
    totals: Totals
    handover: Handover
    unsettled: Unsettled | None


@lru_cache(maxsize=1)
def _masker(scanned: tuple[str, ...]) -> Masker:
    return Masker(scanned)


def new_recorder(options: Options, *, follows: bool = False) -> Recorder:
    return Recorder(options, Vocabulary(_masker(options.scanned)), follows=follows)


def can_be_cut(format: str, head: bytes) -> bool:
    cut = FORMATS[format].cut
    return bool(cut and re.search(cut, head))


def _read_piece(piece: _Piece) -> _Result:
    result = _read(io.BytesIO(piece.data), piece.data[:HEAD_BYTES], piece.options, piece.origins, piece.before)
    lines = result.totals.first_skipped
    for reason, line in lines.items():
        if line:
            lines[reason] = (
                piece.origins[min(line, len(piece.origins)) - 1].line if piece.origins else piece.lines_before + line
            )
    return result


def _read(stream: Any, head: bytes, options: Options, origins: Sequence[Origin], before: Before) -> _Result:
    recorder = new_recorder(options, follows=before.follows and "sessions" in before.seen)
    unsettled = FORMATS[options.format].read(LogFile(stream, head, recorder.skip, origins, before), recorder)
    return _Result(recorder.totals(), recorder.handover(), unsettled)


class Reading:
    """One log of one format. Give it its bytes in order; its totals are whole once the workers are done."""

    def __init__(self, options: Options, workers: Workers) -> None:
        self._options = options
        self._format = FORMATS[options.format]
        self._cut = re.compile(self._format.cut) if self._format.cut else None
        self._workers = workers
        self._recorder = new_recorder(options)
        self._postgres: Sessions | None = None
        self._data = bytearray()
        self._origins: list[Origin] = []
        self._searched = 0
        self._lines = 0
        self._before = Before()
        self._spool: IO[bytes] | None = None

    def read_whole(self, stream: Any, head: bytes) -> None:
        """Reads a log that cannot be cut, in this process."""
        self._add(_read(stream, head, self._options, (), Before(seen=frozenset(self._format.signs))))

    def feed(self, data: bytes, origins: Sequence[Origin] = ()) -> None:
        """`origins` has one item for each line of `data`, if they came out of an envelope."""
        if self._spool:
            self._spool.write(data)
            return
        self._data += data
        self._origins += origins
        may_end_a_record = b"\n" in data or len(self._data) > PIECE_BYTES + _LONGEST_SEARCH
        while may_end_a_record and len(self._data) > PIECE_BYTES and self._cut_after(PIECE_BYTES):
            pass

    def make_room(self) -> None:
        """Sends off all but the last lines, so that many sources in one envelope do not each hold a piece."""
        if len(self._data) > 2 * _TAIL_BYTES:
            self._cut_after(len(self._data) - _TAIL_BYTES)

    def _cut_after(self, size: int) -> bool:
        """Sends the bytes up to the first record that starts after so many, if one does."""
        data = self._data
        if self._cut is None or (not self._before.follows and not self._cut.search(data)):
            # Only the lines of an envelope come here. They wait on disk, since other sources' lines lie between them.
            self._spool = tempfile.TemporaryFile()  # noqa: SIM115
            self._spool.write(data)
            self._data, self._origins = bytearray(), []
            return False
        # The last line may be unfinished, and the start of a line does not yet show what it is.
        start, limit = max(size, self._searched), size + _LONGEST_SEARCH
        end = data.rfind(b"\n", start, limit) + 1
        found = self._cut.search(data, start, end) if end else None
        if found:
            self._send(found.end())
        elif len(data) > limit:
            self._send(end or limit)
        else:
            self._searched = max(end - 3, self._searched)
            return False
        return True

    def _send(self, size: int) -> None:
        data = bytes(memoryview(self._data)[:size])
        del self._data[:size]
        lines = data.count(b"\n")
        origins, self._origins = self._origins[:lines], self._origins[lines:]
        before, signs = self._before, self._format.signs
        if unseen := [name for name in signs if name not in before.seen]:
            lowered = data.lower()
            found = (name for name in unseen if any(re.search(sign, lowered) for sign in signs[name]))
            before = before._replace(seen=before.seen.union(found))
        self._workers.submit(_read_piece, _Piece(self._options, data, self._lines, origins, before), size, self._add)
        setting = re.findall(self._format.setting, data) if self._format.setting else ()
        self._before = Before(True, before.seen, setting[-1].decode(errors="replace") if setting else before.setting)
        self._lines += lines
        self._searched = 0

    def close(self) -> None:
        if self._spool:
            with self._spool as spool:
                spool.seek(0)
                head = spool.read(HEAD_BYTES)
                spool.seek(0)
                self.read_whole(spool, head)
            # These would be lines of the source alone, which the user cannot find.
            self._recorder.first_skipped = dict.fromkeys(self._recorder.first_skipped, 0)
        elif self._data:
            self._send(len(self._data))

    def _add(self, result: _Result) -> None:
        if result.unsettled is None:
            self._recorder.take_over(result.totals, result.handover)
            return
        self._postgres = self._postgres or Sessions(self._recorder, Gaps())
        self._postgres.settle(result.unsettled)
        self._recorder.take_over(result.totals, result.handover)
        self._postgres.resume(result.unsettled)

    def totals(self) -> Totals:
        if self._postgres:
            self._postgres.finish()
        return self._recorder.totals()


def in_format(options: Options, format: str, service: str = "") -> Options:
    """The options for one log. Its envelope's service is the caller where neither the log nor the user names one."""
    return replace(options, format=format, app=options.app or service)
