"""Reads one source: unpacks it, takes its envelope off, and has the workers read what is inside."""

import io
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from analyzer import limits
from analyzer.errors import InputError
from analyzer.flows.inputs import Fingerprint, Input
from analyzer.logs.envelopes import Envelope, Line, find_envelope, unwrap
from analyzer.logs.formats import FORMATS, recognise
from analyzer.logs.log_file import HEAD_BYTES, LogFile, Origin
from analyzer.logs.pieces import Reading, can_be_cut, in_format
from analyzer.logs.postgres import as_printed
from analyzer.logs.recorder import Options
from analyzer.logs.totals import SKIPPED, Totals
from analyzer.logs.unpacking import Source, Unpacked, is_archive, members, open_logs
from analyzer.logs.workers import Workers

_BATCH_BYTES = 256 * 1024
_HELD_BYTES = 32 * limits.MEGABYTE

_CAUSES = {
    rb"\A(?:\xff\xfe|\xfe\xff)": "it is UTF-16, as PowerShell's `>` writes; save it as UTF-8",
    rb"\A\xfebin": "it is MySQL's binary log; turn on general_log",
    rb"\ALPKSHHRH": "it is a journal file; print it with `journalctl --file`",
    rb"\Atls \d\.\d \d{4}-": "it is a Network Load Balancer's log, which has connections but no requests",
    rb"\APAR1": "it is Parquet; export CSV or JSON",
    rb"(?i)\A\s*<(?:!doctype|html|\?xml)": "it is HTML or XML, perhaps the error page of a download",
    rb"\[(?:System|Note|Warning)\] ": "it looks like MySQL's error log, which has no statements; turn on general_log",
    rb"\d:[MCS] \d\d \w{3} \d{4} ": "it is Redis's server log, which has no commands; use `redis-cli monitor`",
    rb"\A(?:\x04\x22\x4d\x18|7z\xbc\xaf|Rar!)": "it is packed with LZ4, 7-Zip or RAR; unpack it",
    rb"\A#Version: 1.0\s+#Fields: ": "it is CloudFront's log, or another in the W3C format; give the origin's",
    rb"(?m)^[^,\n]*(?:,[^,\n]*){3},\d+,\d+,QUERY,": "it is MariaDB's or Aurora's audit log; turn on general_log",
    rb" -?\d+(?:/[+-]?\d+){4} \d{3} ": "it is HAProxy's own format; set `option httplog clf`",
    rb"\]' LOG: ": "it is Redshift's user activity log",
    rb" LOG (?:[CS]-0x|stats: )": "it is PgBouncer's log, which has no statements; give the server's",
    rb"\d\d:\d\d:\d\d.{0,200}?[^a-z\s]{3}:  \S": "it may be PostgreSQL's, in another language; set lc_messages = 'C'",
}


class Log(NamedTuple):
    """What one file held."""

    name: str
    parts: list[Totals]
    """One for each source in its envelope, or just one. None if it is empty."""
    input: Input | None = None
    envelope: str = ""
    passed_over: tuple[str, ...] = ()
    """The services in its envelope whose lines are of no known format."""


def read_alone(task: tuple[Source, Options]) -> list[Log]:
    """A worker's task: a whole source."""
    logs: list[Log] = []
    read_source(*task, Workers(), logs.append, lambda _: None)
    return logs


def read_source(
    source: Source, options: Options, workers: Workers, keep: Callable[[Log], None], on_read: Callable[[int], None]
) -> None:
    """Each log goes to `keep` once the workers have read it. Raises InputError for a file that is no log."""
    for name, stream in open_logs(source, on_read):
        _File(name, stream, options, workers).read(keep)


def can_be_shared(source: Source, options: Options) -> bool:
    """Whether several workers can read the source at once."""
    for _, stream in open_logs(source, lambda _: None):
        head = Unpacked(stream, lambda *_: None).head
        format = _format_of(head, options)
        return bool(find_envelope(head, options) or (format and can_be_cut(format, head)))
    return False


def _format_of(head: bytes, options: Options) -> str:
    return options.format or recognise(head, has_fields=bool(options.fields))


class _File:
    def __init__(self, name: str, stream: Any, options: Options, workers: Workers) -> None:
        self._name = name
        self._options = options
        self._workers = workers
        self.damage = Totals()
        """What was skipped before any format's reader saw it."""
        self.stream = Unpacked(stream, self.damage.skip)
        self._envelope = None if is_archive(self.stream.head) else find_envelope(self.stream.head, options)
        self._sources: list[_Enclosed] = []
        self._readings: list[Reading] = []

    def read(self, keep: Callable[[Log], None], depth: int = 0) -> None:
        if is_archive(self.stream.head):
            self._read_archive(keep, depth)
            return
        if self._envelope:
            self._read_enclosed(self._envelope)
        elif self.stream.head.strip():
            self._read_bare()
        self._workers.after(lambda: keep(self._log()))

    def _read_archive(self, keep: Callable[[Log], None], depth: int) -> None:
        if depth >= limits.ARCHIVE_DEPTH:
            raise InputError(f"{self._name}: archives are packed more than {limits.ARCHIVE_DEPTH} deep; unpack them")
        for member in members(self._name, self.stream):
            _File(*member, self._options, self._workers).read(keep, depth + 1)
        # A tar archive that ends between two files looks whole.
        if reason := next(iter(self.damage.skipped), ""):
            raise InputError(f"{self._name}: {reason}")

    def _read_bare(self) -> None:
        stream = self.stream
        if not (format := _format_of(stream.head, self._options)):
            return
        reading = Reading(in_format(self._options, format), self._workers)
        self._readings.append(reading)
        if can_be_cut(format, stream.head):
            for block in iter(stream.read_block, b""):
                reading.feed(block)
            reading.close()
            return
        try:
            reading.read_whole(io.BufferedReader(stream), stream.head)
        except InputError as error:
            raise InputError(f"{self._name}: {str(error).removeprefix(f'{self._name}: ')}") from None

    def _read_enclosed(self, envelope: Envelope) -> None:
        held = 0

        def new_source(service: str) -> Callable[[Line], None]:
            source = _Enclosed(service, self._options, self._workers)
            self._sources.append(source)

            def add(line: Line) -> None:
                nonlocal held
                source.add(line)
                held += len(line.text) + 100
                if held > _HELD_BYTES:
                    held = 0
                    for each in self._sources:
                        each.make_room()

            return add

        unwrap(
            LogFile(io.BufferedReader(self.stream), self.stream.head, self.damage.skip),
            envelope,
            self._options,
            new_source,
        )
        for source in self._sources:
            source.flush()
            if source.reading:
                source.reading.close()
                self._readings.append(source.reading)

    def _log(self) -> Log:
        found = {reading: reading.totals() for reading in self._readings}
        parts = [totals for totals in found.values() if totals.records]
        if not parts:
            # A server that was idle leaves only its header.
            is_idle = any(each.recognised and not each.skipped for each in found.values())
            if self.damage.skipped or not (is_idle or not self.stream.head.strip()):
                raise InputError(f"{self._name}: {self._cause(list(found.values()))}")
            return Log(self._name, [])
        passed_over = set()
        for source in self._sources:
            if not (source.reading and found[source.reading].records):
                passed_over.add(source.service)
            elif source.unknown:
                found[source.reading].skip(source.first_line, "of no known format", source.unknown)
        if self.damage.skipped:
            parts[0].add_figures(self.damage)
            for part in parts[1:]:
                part.partial = part.partial or SKIPPED
        envelope = self._envelope.name if self._envelope else ""
        return Log(self._name, parts, _input(self.stream.fingerprint, parts), envelope, tuple(sorted(passed_over)))

    def _cause(self, found: list[Totals]) -> str:
        """Why the file gave no record."""
        head = self.stream.head[:65536]
        likely = next((cause for pattern, cause in _CAUSES.items() if re.search(pattern, head)), "")
        skipped = next((reason for each in (self.damage, *found) for reason in each.skipped), "")
        if len(found) == 1:
            format = found[0].format
            return FORMATS[format].advice or (
                f"holds no {format} record that could be read ({likely or skipped or 'is --format right?'})"
            )
        if self._envelope:
            cause = likely or skipped or "does the server log its statements or requests there?"
            return f"inside its {self._envelope.name} envelope is no log format that dfg knows ({cause})"
        cause = skipped or "not a log format that dfg knows"
        return (
            f"{cause}: {likely}" if likely else f"{cause}; it reads UTF-8 text in these formats: {', '.join(FORMATS)}"
        )


def _input(fingerprint: Fingerprint, parts: list[Totals]) -> Input | None:
    traffic = [each for part in parts for each in part.tally.edges.values()]
    first = min((each.first for each in traffic if each.first), default=None)
    last = max((each.last for each in traffic if each.last), default=None)
    return fingerprint.input(first, last) if any(part.accesses for part in parts) else None


class _Enclosed:
    """The lines of one source in an envelope. Each source has a format of its own, or none."""

    def __init__(self, service: str, options: Options, workers: Workers) -> None:
        self.service = service
        self.reading: Reading | None = None
        self.unknown = 0
        """How many lines went by before one showed the format."""
        self.first_line = 0
        self._options = options
        self._workers = workers
        self._format = ""
        self._lines: list[Line] = []
        self._size = 0

    def add(self, line: Line) -> None:
        self._lines.append(line)
        self._size += len(line.text) + 1
        if self._size >= _BATCH_BYTES:
            self.flush()

    def make_room(self) -> None:
        if self._size >= _BATCH_BYTES // 16:
            self.flush()
        if self.reading:
            self.reading.make_room()

    def flush(self) -> None:
        lines, self._lines, self._size = self._lines, [], 0
        if not lines:
            return
        self.first_line = self.first_line or lines[0].number
        if not self.reading:
            self._format = _format_of(_joined([line.text for line in lines])[:HEAD_BYTES], self._options)
            if not self._format:
                self.unknown += len(lines)
                return
            self.reading = Reading(in_format(self._options, self._format, self.service), self._workers)
        is_postgres = self._format == "postgres"
        texts = [as_printed(line.text, line.continues) if is_postgres else line.text for line in lines]
        self.reading.feed(_joined(texts), [Origin(line.number, line.time, line.process) for line in lines])


def _joined(lines: list[str]) -> bytes:
    return "\n".join((*lines, "")).encode(errors="replace")
