"""Reads logs of any format into one runtime flow file."""

import io
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from analyzer.errors import InputError
from analyzer.flows.coverage import Attempt, Coverage, latest_attempts
from analyzer.flows.inputs import Counted, Fingerprint
from analyzer.flows.runtime import Tally
from analyzer.flows.tsv import FlowFile
from analyzer.logs.elk import FIELDS, Documents
from analyzer.logs.formats import FORMATS, recognise
from analyzer.logs.json_stream import Document
from analyzer.logs.log_file import LogFile
from analyzer.logs.postgres_gaps import SAMPLED
from analyzer.logs.recorder import Options, Recorder
from analyzer.logs.vocabulary import Vocabulary
from analyzer.masking.logged import Masker

_ADVICE = {
    "snowflake": "no rows with a QUERY_TEXT column",
    "bigquery": "no rows with a `query` or `referenced_tables` column",
    "athena": "no execution with its `Query`; give the ids to `aws athena batch-get-query-execution`",
    "openlineage": "no event tells of a run; those that describe a job, or that dfg rendered, are no evidence",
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
        self._vocabulary = Vocabulary(Masker(options.scanned))
        self._tally = Tally()
        self._coverage: list[Coverage] = []
        self._attempts: list[Attempt] = []
        self._counted = Counted()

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
        return self._keep(recorder, source.fingerprint)

    def read_hits(self, name: str, hits: Iterable[Document], *, filtered: bool) -> Recorder:
        recorder = Recorder(name, self._options, self._vocabulary)
        recorder.format, recorder.partial = "elk", "filtered by a query" if filtered else ""
        documents = Documents(recorder)
        for hit in hits:
            documents.read(hit)
        return self._keep(recorder)

    def _keep(self, recorder: Recorder, fingerprint: Fingerprint | None = None) -> Recorder:
        if not (recorder.records or recorder.recognised):
            advice = _ADVICE.get(recorder.format, f"holds no {recorder.format} record that could be read")
            raise InputError(f"{recorder.name}: {advice}")
        coverage = recorder.coverage()
        self._coverage += coverage
        self._attempts += (replace(attempt, last=last) for attempt, last in recorder.attempts.items())
        shared = []
        if fingerprint and recorder.accesses:
            window = recorder.tally.coverage(recorder.format)
            shared = self._counted.add([fingerprint.input(window.first, window.last)])
        recorder.repeats = bool(shared)
        self._tally.merge(recorder.tally, shared)
        return recorder

    def result(self) -> FlowFile:
        if not self._coverage:
            raise InputError("every log is empty")
        return FlowFile(
            self._vocabulary.rows(self._tally),
            coverage=list(dict.fromkeys(self._coverage if self._options.complete else _still_sampled(self._coverage))),
            attempts=latest_attempts(self._attempts),
            inputs=self._counted.since(None),
        )


def _still_sampled(logs: list[Coverage]) -> Iterator[Coverage]:
    """A server says once that it samples, and goes on doing so in the files that follow."""
    began = min((log.first for log in logs if log.partial == SAMPLED and log.first), default=None)
    for log in logs:
        follows = began and log.last and log.last >= began and log.format.startswith("postgres")
        yield replace(log, partial=SAMPLED) if follows and not log.partial else log
