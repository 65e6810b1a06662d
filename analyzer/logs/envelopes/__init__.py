"""Takes off what collectors put round a log's lines, before any format sees them. It knows no format's meaning."""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from analyzer import limits
from analyzer.logs.caller import app_of
from analyzer.logs.clock import exact_time
from analyzer.logs.elk import holds_a_record
from analyzer.logs.envelopes.documents import SHIPPER, Wrapper, events_in, wrapper_of
from analyzer.logs.envelopes.files import Reader, reader_of
from analyzer.logs.envelopes.joining import Joiner
from analyzer.logs.envelopes.line import Line
from analyzer.logs.envelopes.prefixes import (
    DETAILS,
    NOTICE,
    PREFIXES,
    TIMESTAMP,
    Prefix,
    without_colour,
    without_event_time,
)
from analyzer.logs.envelopes.ties import with_ties_in_order
from analyzer.logs.exports import oldest_first
from analyzer.logs.formats import AFTER_ANY_PREFIX, UNDER_A_HEADER, format_of_line, recognise
from analyzer.logs.json_stream import Document
from analyzer.logs.log_file import HEAD_BYTES, LogFile, Skip
from analyzer.logs.recorder import Options
from analyzer.logs.tcp import PCAP_MAGICS, PCAPNG_MAGIC

__all__ = ["Envelope", "Line", "find_envelope", "unwrap"]

NewSource = Callable[[str], Callable[[Line], None]]
"""Takes a source's service, and gives the function that takes its bare lines."""

_SAMPLE = 200
"""So many of a source's first lines, or documents, show its envelope."""
_BATCHES = {
    rb'"field"\s*:\s*"@message"|"logEvents"\s*:|"[dD]ata"\s*:\s*"H4sI': {"@message": ""},
    rb'"textPayload"\s*:': {"textPayload": ""},
}
"""The signs of a batch that is too long to be parsed from the start of its file, and a document like those in it."""
_COLLECTORS = ("systemd-journal", "rsyslogd", "logplex", "log-shuttle")
_DROPPED = re.compile(r"Suppressed \d+ messages|messages (?:lost|dropped)|begin\w* to drop messages|Error L1[0-3]\b")


class Envelope(NamedTuple):
    """The outermost one of a file."""

    name: str
    documents: tuple[Reader, Wrapper] | None = None
    """None if the file is read line by line."""


def find_envelope(head: bytes, options: Options) -> Envelope | None:
    if head.startswith((*PCAP_MAGICS, PCAPNG_MAGIC)):
        return None
    start = LogFile(io.BytesIO(head), head, lambda *_: None)
    if reader := reader_of(head):
        documents = [each for _, each in islice(_events(reader(start)), _SAMPLE)]
        documents = documents or [like for sign, like in _BATCHES.items() if re.search(sign, head)]
        wrapper = _wrapper(documents, options)
        return Envelope(wrapper.name, (reader, wrapper)) if wrapper else None
    found = _envelope_of([line.rstrip("\r\n") for _, line in islice(start.lines(), _SAMPLE)], options)
    return Envelope(found.name) if found else None


def unwrap(file: LogFile, envelope: Envelope, options: Options, new_source: NewSource) -> None:
    """Gives the bare lines of each source in the file to a function of its own."""
    layer = _Layer(_Common(options, new_source, file.skip, []), "", 0)
    if envelope.documents:
        reader, wrapper = envelope.documents
        opened = (_opened(wrapper, document, number, file.skip) for number, document in _events(reader(file)))
        lines = oldest_first(filter(None, opened), lambda line: exact_time(line.time), lambda line: line.entry_id)
        for line in with_ties_in_order(lines) if wrapper.name == "Cloud Logging" else lines:
            layer.joiner.add(line)
    else:
        for number, text in file.lines():
            if file.is_whole(number, text):
                layer.add(Line(text.rstrip("\r\n"), number=number))
    layer.finish()


def _events(documents: Iterable[tuple[int, Document]]) -> Iterator[tuple[int, Document]]:
    return ((number, event) for number, document in documents for event in events_in(document))


def _opened(wrapper: Wrapper, document: Document, number: int, skip: Skip) -> Line | None:
    try:
        line = wrapper.read(document)
    except ValueError as error:
        skip(number, str(error))
        return None
    if line:
        line.number = number
    return line


def _wrapper(documents: Sequence[Document], options: Options) -> Wrapper | None:
    """An application's own document, with its SQL under `message`, may look like an envelope."""
    wrapper = wrapper_of(documents)
    if not wrapper:
        return SHIPPER if _are_shipped_lines(documents, options) else None
    if any(holds_a_record(document, options) for document in documents):
        lines = filter(None, (_opened(wrapper, document, 0, lambda *_: None) for document in documents))
        if options.fields or not recognise("\n".join(line.text for line in lines).encode(errors="replace")):
            return None
    return wrapper


def _are_shipped_lines(documents: Sequence[Document], options: Options) -> bool:
    """Whether most messages are raw lines of a log, in documents that say nothing themselves."""
    if options.fields or options.format == "elk":
        return False
    texts = [(document, line.text) for document in documents if (line := SHIPPER.read(document))]
    starts = [(document, text) for document, text in texts if not text[:1].isspace()]
    if 2 * sum(bool(format_of_line(text.partition("\n")[0])) for _, text in starts) <= len(starts):
        return False
    return not any("error_severity" in document or holds_a_record(document, options) for document, _ in starts)


def _parsed(text: str) -> Document | None:
    try:
        document = json.loads(text) if text.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return document


def _envelope_of(lines: Sequence[str], options: Options) -> Prefix | Wrapper | None:
    """The first line that is either in an envelope or bare decides, since later lines may only quote one."""
    lines = [line for line in map(without_colour, lines) if not NOTICE.match(line)]
    for line in lines:
        if line.startswith("{"):
            return _wrapper([each for found in map(_parsed, lines) if found for each in events_in(found)], options)
        format = format_of_line(line)
        if format and format not in (*AFTER_ANY_PREFIX, *UNDER_A_HEADER):
            return None
        for prefix in PREFIXES:
            if (found := prefix.pattern.match(line)) and _is_kept_up(prefix, found, lines, format):
                return prefix
        if format:
            return None
    return None


def _is_kept_up(prefix: Prefix, first: re.Match[str], lines: Sequence[str], format: str) -> bool:
    """Whether the other lines bear the prefix out. `query | calls` is a table's header, and no line of Compose."""
    found = [each[0] for each in map(prefix.pattern.match, lines) if each]
    if prefix.sign:
        return not format and any(re.search(prefix.sign, line) for line in lines)
    if not prefix.on_every_line:
        # After a plain time, the first words of one message may look like syslog's host and tag.
        return 2 * len(found) > sum(1 for line in lines if TIMESTAMP.pattern.match(line))
    if prefix is DETAILS and all(format_of_line(line) == "postgres" for line in lines):
        # `user=desk,db=library` is as likely the server's own prefix. If it is not, it does no harm there.
        return False
    if format == "postgres" and any(line.startswith("\t") for line in lines):
        # PostgreSQL's own prefix is not on a message's further lines.
        return False
    return 2 * len(found) > len(lines) and not (format in UNDER_A_HEADER and found.count(first[0]) == 1)


class _Common(NamedTuple):
    """What all the layers of one file share."""

    options: Options
    new_source: NewSource
    skip: Skip
    layers: list["_Layer"]


class _Layer:
    """The lines of one source. If they have an envelope, each source inside it gets a layer of its own."""

    def __init__(self, common: _Common, service: str, depth: int) -> None:
        common.layers.append(self)
        self._common = common
        self._service = service
        self._depth = depth
        self._sample: list[Line] = []
        self._sample_size = 0
        self._inner: dict[str, _Layer] = {}
        self._previous: Line | None = None
        self._indent = ""
        self.joiner = Joiner(self._pass_on, common.skip)
        self.add: Callable[[Line], None] = self._add_to_sample

    def _add_to_sample(self, line: Line) -> None:
        self._sample.append(line)
        self._sample_size += len(line.text)
        if len(self._sample) >= _SAMPLE or self._sample_size >= HEAD_BYTES:
            self._decide()

    def _decide(self) -> None:
        sample, self._sample = self._sample, []
        may_have_one = self._depth < limits.ENVELOPE_DEPTH
        found = _envelope_of([line.text for line in sample], self._common.options) if may_have_one else None
        if isinstance(found, Prefix):
            self.add = lambda line: self._take_off_prefix(found, line)
        elif found:
            self.add = lambda line: self._open_document(found, line)
        else:
            self.add = self._common.new_source(app_of(self._service))
        for line in sample:
            self.add(line)

    def _take_off_prefix(self, prefix: Prefix, outer: Line) -> None:
        text = without_colour(outer.text)
        if found := prefix.pattern.match(text):
            self._previous = line = prefix.read(found, text[found.end() :])
            self._indent = " " * found.end()
        elif NOTICE.match(text):
            return
        elif self._previous and not prefix.on_every_line:
            # journalctl sets a message's further lines under its first.
            text = text.removeprefix(self._indent)
            text = without_event_time(text) if prefix.name == "CloudWatch" else text
            line = Line(text, self._previous.time, self._previous.source, self._previous.service, continues=True)
        else:
            self._common.skip(outer.number, f"not in the {prefix.name} envelope of the other lines")
            return
        line.number, line.time = outer.number, line.time or outer.time
        self.joiner.add(line)

    def _open_document(self, wrapper: Wrapper, outer: Line) -> None:
        document = _parsed(outer.text)
        if document is None and not NOTICE.match(outer.text):
            self._common.skip(outer.number, "cut short or not JSON")
        for event in events_in(document) if document else ():
            if line := _opened(wrapper, event, outer.number, self._common.skip):
                line.time = line.time or outer.time
                self.joiner.add(line)

    def _pass_on(self, line: Line) -> None:
        if line.service.startswith(_COLLECTORS) and _DROPPED.search(line.text):
            self._common.skip(line.number, "the collector says that it dropped messages")
            return
        inner = self._inner.get(line.source)
        if inner is None:
            if len(self._common.layers) >= limits.ENVELOPE_SOURCES:
                self._common.skip(line.number, f"more than {limits.ENVELOPE_SOURCES:,} sources in one file")
                return
            inner = self._inner[line.source] = _Layer(self._common, line.service or self._service, self._depth + 1)
        if "\n" not in line.text:
            inner.add(line)
            return
        for index, text in enumerate(line.text.removesuffix("\n").split("\n")):
            continues = line.continues or index > 0
            inner.add(
                Line(text.removesuffix("\r"), line.time, "", "", line.process, False, False, continues, line.number)
            )

    def finish(self) -> None:
        if self._sample:
            self._decide()
        self.joiner.finish()
        for inner in self._inner.values():
            inner.finish()
