"""Reads runtime TSVs that may never end, a period at a time."""

import time
from collections.abc import Iterator
from queue import Empty, Queue
from threading import Thread

from analyzer.diff.windows import declared_scopes, implied_coverage, refuse_scan
from analyzer.flows.coverage import CoverageKey
from analyzer.flows.tsv import FlowFile, FlowReader, input_name, split_lines

_CHUNK = 1 << 20


def read_stream(paths: list[str], period: float) -> Iterator[FlowFile | None]:
    """Graphs as their lines arrive, from all the files at once, and None each time a period has passed."""
    arrivals: Queue[FlowFile | Exception | None] = Queue(maxsize=4)
    for path in paths:
        Thread(target=_pump, args=(path, arrivals), daemon=True).start()
    open_files, due = len(paths), time.monotonic() + period
    while open_files:
        if time.monotonic() >= due:
            yield None
            due = time.monotonic() + period
        try:
            arrival = arrivals.get(timeout=max(due - time.monotonic(), 0))
        except Empty:
            continue
        if isinstance(arrival, Exception):
            raise arrival
        if arrival is None:
            open_files -= 1
        else:
            yield arrival


def _pump(path: str, arrivals: Queue[FlowFile | Exception | None]) -> None:
    reader, name, line = FlowReader(), input_name(path), 1
    declared: set[CoverageKey] = set()
    try:
        for block in _whole_lines(path):
            lines = split_lines(block, name)
            reader.feed(lines, name, line)
            line += len(lines) - 1
            graph = reader.take()
            refuse_scan(graph, name)
            declared |= declared_scopes(graph.coverage)
            graph.coverage += implied_coverage(graph.flows, declared)
            arrivals.put(graph)
        arrivals.put(None)
    except Exception as error:
        arrivals.put(error)


def _whole_lines(path: str) -> Iterator[bytes]:
    # Unbuffered: a thread that waits inside a buffered reader makes Python abort as it exits.
    with open(0 if path == "-" else path, "rb", buffering=0, closefd=path != "-") as stream:
        rest = b""
        while chunk := stream.read(_CHUNK):
            lines, end, rest = (rest + chunk).rpartition(b"\n")
            if end:
                yield lines + end
        yield rest
