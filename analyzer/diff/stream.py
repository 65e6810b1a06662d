"""Reads runtime TSVs that may never end, a period at a time."""

import re
import time
from collections.abc import Iterator
from queue import Empty, Queue
from threading import Thread
from typing import NamedTuple

from analyzer.diff.windows import declared_scopes, implied_coverage, refuse_scan
from analyzer.flows.coverage import CoverageKey
from analyzer.flows.tsv import FlowFile, FlowReader, input_name, split_lines

_CHUNK = 1 << 20
_FILE_START = re.compile(rb"^(?=# dfg-format )", re.MULTILINE)


class _Part(NamedTuple):
    """Lines that arrived together. A stream may hold many files, one after another."""

    stream: str
    graph: FlowFile
    starts_a_file: bool


def _read_parts(paths: list[str], period: float) -> Iterator[_Part | None]:
    """Parts as their lines arrive, from all the files at once, and None each time a period has passed."""
    arrivals: Queue[_Part | Exception | None] = Queue(maxsize=4)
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


def read_periods(paths: list[str], period: float) -> Iterator[list[FlowFile]]:
    """The files that arrive in each period, and at the end. Each is whole, unless a period ends in the middle of it."""
    files: list[FlowFile] = []
    latest: dict[str, FlowFile] = {}
    for part in _read_parts(paths, period):
        if part is None:
            yield files
            files, latest = [], {}
        elif part.starts_a_file or part.stream not in latest:
            latest[part.stream] = part.graph
            files.append(part.graph)
        else:
            file = latest[part.stream]
            file.flows += part.graph.flows
            file.coverage += part.graph.coverage
            file.attempts += part.graph.attempts
            file.inputs += part.graph.inputs
    yield files


def _pump(path: str, arrivals: Queue[_Part | Exception | None]) -> None:
    reader, name, line = FlowReader(), input_name(path), 1
    declared: set[CoverageKey] = set()
    try:
        for block in (each for lines in _whole_lines(path) for each in _FILE_START.split(lines) if each):
            lines = split_lines(block, name)
            reader.feed(lines, name, line)
            line += len(lines) - 1
            graph = reader.take()
            starts_a_file = bool(_FILE_START.match(block))
            refuse_scan(graph, name)
            declared |= declared_scopes(graph.coverage)
            graph.coverage += implied_coverage(graph.flows, declared)
            arrivals.put(_Part(path, graph, starts_a_file))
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
