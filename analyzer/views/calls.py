"""What code does beyond its own function, as far as the entries and calls of its flows tell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from analyzer.flows.entries import CallLines, Entry
from analyzer.flows.flow import Flow
from analyzer.queries.supply import is_message


def answers(flow: Flow) -> bool:
    """Whether it is the flow that serves a route or takes a message."""
    return flow.details.serves or (is_message(flow) and not flow.writes)


def _ways(flow: Flow) -> Iterator[tuple[Entry, CallLines | None]]:
    """Each entry, with the calls from it to the flow. One in another repository has None."""
    details = flow.details
    return ((entry, calls) for entry, calls in zip_longest(details.entries, details.calls) if entry)


class Calls:
    def __init__(self, flows: Iterable[Flow]) -> None:
        self._by_entry: dict[Entry, list[tuple[Flow, CallLines | None]]] = defaultdict(list)
        for flow in flows:
            for entry, calls in _ways(flow):
                self._by_entry[entry].append((flow, calls))

    def onward(self, flow: Flow) -> Iterator[Flow]:
        """Of a read, the writes in the functions that its function calls.

        Of a write, the reads in those functions, and the requests and messages that start its code.
        """
        for entry, own in _ways(flow):
            for other, calls in self._by_entry[entry]:
                is_near = other.repo == flow.repo
                if is_near:
                    is_called = own is not None and calls is not None and calls[: len(own)] == own
                else:
                    is_called = own == () and calls is None
                starts_it = flow.writes and answers(other) and calls == () and (is_near or own is None)
                if other.writes != flow.writes and (is_called or starts_it):
                    yield other
