"""OpenLineage's run events, as its file transport writes them or a lineage server returns them."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from analyzer.flows.datasets import PRODUCER, resource_of
from analyzer.logs.caller import app_of, place_of
from analyzer.logs.json_stream import Document, objects_at, read_documents, text_at
from analyzer.logs.log_file import LogFile
from analyzer.logs.recent import Recent
from analyzer.logs.recorder import Event, Recorder
from analyzer.masking.logged import mask_name

KEY = r'schemaURL|run(?="\s*:\s*\{\s*"(?:runId|facets)")'


@dataclass
class _Run:
    """A run's datasets may be spread over its events, which may come in any order."""

    event: Event
    datasets: dict[tuple[str, bool], None] = field(default_factory=dict)
    states: set[str] = field(default_factory=set)
    began: datetime | None = None
    ended: datetime | None = None


def read_events(source: LogFile, recorder: Recorder) -> None:
    recorder.partial = "only the jobs that report their lineage"
    runs: Recent[str, _Run] = Recent(retire=lambda run: _count(run, recorder))
    for _, document in read_documents(source, lambda document: "eventTime" in document):
        run_id = text_at(document, "run.runId")
        # An event with no run only describes a job, and so does one that was rendered from a scan.
        if run_id and not text_at(document, "producer").startswith(PRODUCER):
            recorder.records += 1
            _read(document, runs.get(run_id) or runs.put(run_id, _Run(_event_of(document))), recorder)
    runs.clear()


def _event_of(document: Document) -> Event:
    job = re.sub(r"[^\w.:<>$-]+", "_", text_at(document, "job.name"))
    path = text_at(document, "job.facets.sourceCodeLocation.path")
    return Event(app=app_of(text_at(document, "job.namespace")), place=place_of(path, function=job))


def _read(document: Document, run: _Run, recorder: Recorder) -> None:
    state, time = text_at(document, "eventType").upper(), recorder.time(text_at(document, "eventTime"))
    run.states.add(state)
    run.event.time = min(filter(None, (run.event.time, time)), default=None)
    if state == "START":
        run.began = time
    elif state == "COMPLETE":
        run.ended = time
    for side, writes in (("inputs", False), ("outputs", True)):
        for dataset in objects_at(document, side):
            # Spark names a table by its folder, and gives the catalog's name as a link.
            links = objects_at(dataset, "facets.symlinks.identifiers")
            for each in (dataset, *(link for link in links if text_at(link, "type").upper() == "TABLE")):
                if resource := resource_of(text_at(each, "namespace"), text_at(each, "name"), is_table=each in links):
                    run.datasets[resource if resource.kind == "db" else _masked(resource, recorder), writes] = None


def _masked(resource: str, recorder: Recorder) -> str:
    kind, _, name = resource.partition(":")
    return f"{kind}:{recorder.masker.key(name) if kind == 'redis' else mask_name(name) if '@' in name else name}"


def _count(run: _Run, recorder: Recorder) -> None:
    """A stream's run never completes. A run that has only started may have moved nothing yet."""
    stopped = bool(run.states & {"FAIL", "ABORT"})
    recorder.failed += stopped
    run.event.failed = stopped or run.states == {"START"}
    if run.began and run.ended:
        run.event.duration = (run.ended - run.began).total_seconds() * 1000
    for resource, writes in run.datasets:
        recorder.add(run.event, "WRITE" if writes else "READ", resource, writes)
