"""Reads logs of any format into one runtime flow file."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from analyzer.errors import InputError
from analyzer.flows.coverage import Attempt, Coverage, latest_attempts, still_sampled
from analyzer.flows.inputs import Counted, drop_plain_shares, sole_logs
from analyzer.flows.runtime import Tally
from analyzer.flows.tsv import FlowFile
from analyzer.logs import pieces
from analyzer.logs.elk import FIELDS, Documents
from analyzer.logs.formats import FORMATS
from analyzer.logs.json_stream import Document
from analyzer.logs.reading import Log, can_be_shared, read_alone, read_source
from analyzer.logs.recorder import Options
from analyzer.logs.totals import Totals
from analyzer.logs.unpacking import Source
from analyzer.logs.vocabulary import Vocabulary
from analyzer.logs.workers import Workers
from analyzer.masking.logged import Masker

_SHARES = 4
"""A file goes whole to one worker if it is at most this part of a worker's share, so that the others seldom wait."""


class Summary(NamedTuple):
    """What the user is told of one log."""

    name: str
    formats: list[Totals]
    """The figures of each format in it, with `partial` as its coverage has it. They hold no flows."""
    envelope: str
    passed_over: tuple[str, ...]
    repeats: bool
    """Whether an earlier log of this run holds some or all of it."""


class Ingest:
    """Each `read_` method adds to `summaries`, and raises InputError for what is no log."""

    def __init__(self, options: Options) -> None:
        if options.format and options.format not in FORMATS:
            raise InputError(f"unknown format `{options.format}`; choose from {', '.join(FORMATS)}")
        if unknown := options.fields.keys() - FIELDS.keys():
            raise InputError(f"unknown field `{min(unknown)}`; choose from {', '.join(FIELDS)}")
        self.summaries: list[Summary] = []
        self._options = options
        self._vocabulary = Vocabulary(Masker(options.scanned))
        self._tally = Tally()
        self._coverage: list[Coverage] = []
        self._attempts: list[Attempt] = []
        self._counted = Counted()

    def read_sources(self, sources: Sequence[Source], workers: Workers, on_read: Callable[[int], None]) -> None:
        """`on_read` is told how many more of the sources' stored bytes have been read."""
        small = sum(source.size or 0 for source in sources) // (_SHARES * workers.count)
        for source in sources:
            if source.size is None or not self._goes_whole(source, source.size, small, workers, len(sources)):
                read_source(source, self._options, workers, self._keep, on_read)
                continue
            if workers.are_remote and not source.is_url:
                source = source._replace(content=Path(source.name).read_bytes())
            size = source.size or 0
            workers.submit(read_alone, (source, self._options), size, partial(self._keep_all, on_read, size))
        workers.wait()

    def _goes_whole(self, source: Source, size: int, small: int, workers: Workers, sources: int) -> bool:
        """Whether one worker gets the source, rather than each some pieces of it. The result is the same."""
        if workers.are_remote and not source.is_url:
            return size <= pieces.PIECE_BYTES and sources > 1
        if not workers.are_remote and 1 in (workers.count, sources):
            return False
        # A packed file holds some ten times its size.
        return size <= max(small, pieces.PIECE_BYTES // 10) or not can_be_shared(source, self._options)

    def read_hits(self, name: str, hits: Iterable[Document], *, filtered: bool) -> None:
        recorder = pieces.new_recorder(pieces.in_format(self._options, "elk"))
        recorder.partial = "filtered by a query" if filtered else ""
        documents = Documents(recorder)
        for hit in hits:
            documents.read(hit)
        if not recorder.records:
            raise InputError(f"{name}: {FORMATS['elk'].advice}")
        self._keep(Log(name, [recorder.totals()]))

    def _keep_all(self, on_read: Callable[[int], None], size: int, logs: list[Log]) -> None:
        on_read(size)
        for log in logs:
            self._keep(log)

    def _keep(self, log: Log) -> None:
        inputs = [log.input] if log.input else []
        overlap = self._counted.add(inputs)
        formats: dict[str, Totals] = {}
        tally = Tally()
        for part in log.parts:
            coverage = part.coverage(self._options.complete)
            self._coverage += coverage
            self._attempts += (replace(attempt, last=last) for attempt, last in part.attempts.items())
            self._vocabulary.fold(part.folds)
            for flow, traffic in part.tally.edges.items():
                tally.add_traffic(self._vocabulary.generalised(flow), traffic)
            figures = formats.setdefault(part.format, Totals(part.format))
            reason = figures.partial or coverage[0].partial
            figures.add_figures(part)
            figures.partial, figures.attempts = reason, {}
        sole_log = sole_logs(inputs)
        for traffic in tally.edges.values():
            traffic.credit(sole_log)
        self._tally.merge(tally, overlap)
        self.summaries.append(
            Summary(log.name, list(formats.values()), log.envelope, log.passed_over, bool(overlap.days))
        )

    def result(self) -> FlowFile:
        if not self._coverage:
            raise InputError("every log is empty; is the server set to log its statements or requests?")
        found = (totals for summary in self.summaries for totals in summary.formats)
        if all(each.format.startswith("postgres") and not each.has_statements for each in found):
            raise InputError(
                f"{self.summaries[0].name}: PostgreSQL logged no statement; set log_min_duration_statement = 0"
                " or log_statement = all, and lc_messages = 'C'"
            )
        inputs = self._counted.since(None)
        drop_plain_shares(self._tally.edges.values(), inputs)
        return FlowFile(
            self._vocabulary.rows(self._tally),
            coverage=list(dict.fromkeys(still_sampled(self._coverage))),
            attempts=latest_attempts(self._attempts),
            inputs=inputs,
        )
