"""Reads logs of any format into one runtime flow file."""

import io
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from analyzer.errors import InputError
from analyzer.flows.coverage import Coverage
from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.flows.runtime import Tally, weighted_rows
from analyzer.flows.traffic import Traffic
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.cells import row_order
from analyzer.logs.elk import FIELDS, Documents
from analyzer.logs.formats import FORMATS, recognise
from analyzer.logs.json_stream import Document
from analyzer.logs.log_file import LogFile
from analyzer.logs.recorder import Options, Recorder
from analyzer.logs.vocabulary import Vocabulary

_ADVICE = {
    "elk": "no document holds SQL or a request; name its field with --field statement=PATH",
    "redis-pcap": "the capture holds no Redis commands (is the connection encrypted?)",
    "pg-stat-statements": "no rows under a header with `query` and `calls`",
}


class Ingest:
    """Each `read_` method gives the log's recorder, for the summary, and raises InputError if it is no log."""

    def __init__(self, options: Options) -> None:
        if options.format and options.format not in FORMATS:
            raise InputError(f"unknown format `{options.format}`; choose from {', '.join(FORMATS)}")
        if unknown := options.fields.keys() - FIELDS.keys():
            raise InputError(f"unknown field `{min(unknown)}`; choose from {', '.join(FIELDS)}")
        self._options = options
        self._vocabulary = Vocabulary()
        self._tally = Tally()
        self._coverage: list[Coverage] = []

    def read_stream(self, name: str, stream: io.BufferedIOBase) -> Recorder:
        """An empty log, as rotation leaves behind, gives a recorder with no format."""
        recorder = Recorder(name, self._options, self._vocabulary)
        source = LogFile(stream, recorder.skip)
        if not source.head.strip() and not recorder.skipped:
            recorder.format = ""
            return recorder
        recorder.format = recorder.format or recognise(source.head)
        if not recorder.format:
            cause = next(iter(recorder.skipped), "not a log format that dfg knows")
            raise InputError(f"{name}: {cause}; it reads UTF-8 text or gzip in these formats: {', '.join(FORMATS)}")
        try:
            FORMATS[recorder.format].read(source, recorder)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        return self._keep(recorder)

    def read_hits(self, name: str, hits: Iterable[Document], *, filtered: bool) -> Recorder:
        recorder = Recorder(name, self._options, self._vocabulary)
        recorder.format, recorder.partial = "elk", "filtered by a query" if filtered else ""
        documents = Documents(recorder)
        for hit in hits:
            documents.read(hit)
        return self._keep(recorder)

    def _keep(self, recorder: Recorder) -> Recorder:
        if not (recorder.records or recorder.recognised):
            advice = _ADVICE.get(recorder.format, f"holds no {recorder.format} record that could be read")
            raise InputError(f"{recorder.name}: {advice}")
        self._coverage.append(recorder.coverage())
        self._tally.merge(recorder.tally)
        return recorder

    def result(self) -> FlowFile:
        if not self._coverage:
            raise InputError("every log is empty")
        return FlowFile(weighted_rows(self._edges()), coverage=list(dict.fromkeys(self._coverage)))

    def _edges(self) -> Iterator[tuple[Flow, Traffic]]:
        """Names that were counted before they proved to be ids join the rest."""
        edges: dict[Flow, Traffic] = {}
        for flow in sorted(self._tally.edges, key=row_order):
            edge = replace(flow, resource=Resource(self._vocabulary.generalise(flow.resource)))
            edges.setdefault(edge, Traffic()).merge(self._tally.edges[flow])
        return iter(edges.items())
