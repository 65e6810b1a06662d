"""Reads the runtime TSVs of a report as one."""

from analyzer.diff.history import aggregate, by_line
from analyzer.diff.windows import declared_scopes, implied_coverage, refuse_scan
from analyzer.flows.inputs import Counted
from analyzer.flows.tsv import FlowFile, read_each


def read_runtime(*paths: str) -> FlowFile:
    """Each is given its coverage alone, so that a partial log does not weaken a hand-written file."""
    files, counted, repeats = [], Counted(), False
    for name, file in read_each(*paths):
        refuse_scan(file, name)
        files.append(file)
        repeats |= bool(counted.add(file.inputs).days)
    runtime = FlowFile()
    # A history beside the day's own file holds a log twice.
    for file in [aggregate(files, by_line)] if repeats else files:
        runtime.flows += file.flows
        runtime.columns += file.columns
        runtime.attempts += file.attempts
        runtime.coverage += file.coverage + implied_coverage(file.flows, declared_scopes(file.coverage))
    return runtime
