"""What runs when a request or a message arrives, and where it sends the next one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile

from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.graph import MODULE
from analyzer.flows.names import names_of
from analyzer.flows.tsv.cells import SortKey, row_order
from analyzer.queries.supply import is_message, takes
from analyzer.views.calls import answers
from analyzer.views.ends import SameResources, code_node, is_nameless


@dataclass(eq=False)
class Handler:
    row: Flow
    """The flow that starts it; for code that nothing scanned starts, its first flow."""
    is_started: bool = True
    steps: list[Flow] = field(default_factory=list)
    """In the order of the code."""

    @property
    def service(self) -> str:
        owner, scope = code_node(self.row, "repo"), self.row.details.scope
        return f"{owner}/{scope}" if scope else owner


def _hands_on(flow: Flow) -> bool:
    return flow.kind == "http" or is_message(flow)


def _entries(start: Flow) -> list[Entry]:
    """The entries by which other flows say that this route, task or consumer leads to them."""
    if start.details.serves:
        return [Entry.route(start.operation, start.resource.url_path or "/")]
    return [Entry.consuming(name) for name in names_of(start)]


def _position(flow: Flow, entries: Sequence[Entry]) -> tuple[int, ...] | None:
    """The lines of the calls that lead from one of the entries to the flow, then the flow's own."""
    for entry, calls in zip(flow.details.entries, flow.details.calls, strict=False):
        if entry in entries:
            return (*calls, flow.line)
    return None


def _nearness(one: str, other: str) -> int:
    """How much of their repository and path two code nodes share."""
    pairs = zip(*(code.replace(":", "/", 1).split("/") for code in (one, other)), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


def by_function(flows: Sequence[Flow]) -> list[Handler]:
    """Each function on its own, with nothing known to start it."""
    ordered = sorted(flows, key=lambda flow: (code_node(flow, "function"), flow.line, flow.writes, row_order(flow)))
    groups = (list(rows) for _, rows in groupby(ordered, lambda flow: code_node(flow, "function")))
    return [Handler(steps[0], is_started=False, steps=steps) for steps in groups]


class Handlers:
    def __init__(self, flows: Sequence[Flow]) -> None:
        flows = sorted({flow for flow in flows if flow.oriented and not flow.ran_once}, key=row_order)
        self._same_resources = SameResources(flows)
        self._by_entry: dict[Entry, list[Flow]] = defaultdict(list)
        self._by_function: dict[str, list[Flow]] = defaultdict(list)
        self._starts_by_entry: dict[Entry, set[str]] = defaultdict(set)
        self._nearest: dict[tuple[Entry, str], set[str]] = {}
        for flow in flows:
            self._index(flow)
        starts = {(code_node(flow, "function"), *_entries(flow)): flow for flow in reversed(flows) if answers(flow)}
        self.all = [Handler(start, steps=self._steps(start)) for start in sorted(starts.values(), key=row_order)]
        self._by_resource: dict[str, list[Handler]] = defaultdict(list)
        for handler in self.all:
            self._by_resource[handler.row.resource].append(handler)
        self.all += self._unstarted()

    def after(self, step: Flow) -> list[Handler]:
        """The handlers that a flow's message or request reaches."""
        if not _hands_on(step) or is_nameless(step.resource):
            return []
        names = (step.resource, *self._same_resources.of(step.resource))
        found = [handler for name in names for handler in self._by_resource.get(name, ())]
        return [each for each in found if takes(step, each.row)]

    def _index(self, flow: Flow) -> None:
        if answers(flow):
            for entry in _entries(flow):
                self._starts_by_entry[entry].add(flow.code)
            return
        self._by_function[code_node(flow, "function")].append(flow)
        for entry in flow.details.entries:
            self._by_entry[entry].append(flow)

    def _steps(self, start: Flow) -> list[Flow]:
        entries = _entries(start)
        led = [flow for entry in entries for flow in self._by_entry.get(entry, ()) if self._owns(start, entry, flow)]
        polls = not led and start.kind not in ("http", "task")
        if polls:
            # A polling loop is not an entry. Its steps are the flows that its own entry reaches after the poll.
            entries = list(start.details.entries)
            after = _position(start, entries) or ()
            reached = (flow for entry in entries for flow in self._by_entry.get(entry, ()) if flow.repo == start.repo)
            led = [flow for flow in reached if (_position(flow, entries) or ()) >= after]
        function = code_node(start, "function")
        own = self._by_function.get(function, []) if polls or start.details.function != MODULE else []
        own = [flow for flow in own if flow.line >= start.line or not flow.line]

        def order(flow: Flow) -> tuple[bool, tuple[int, ...], str, int, bool, SortKey]:
            position = _position(flow, entries) or ((flow.line,) if flow in own else ())
            return not position, position, flow.code, flow.line, flow.writes, row_order(flow)

        return sorted({*led, *own}, key=order)

    def _owns(self, start: Flow, entry: Entry, flow: Flow) -> bool:
        """Whether a flow belongs to this start. Of several entries with one name, it belongs to the nearest."""
        if (entry, flow.code) not in self._nearest:
            nearness = {code: _nearness(code, flow.code) for code in self._starts_by_entry[entry]}
            most = max(nearness.values())
            self._nearest[entry, flow.code] = {code for code in nearness if nearness[code] == most}
        return start.code in self._nearest[entry, flow.code]

    def _unstarted(self) -> Iterator[Handler]:
        handled = {step for handler in self.all for step in handler.steps}
        for rows in self._by_function.values():
            if any(_hands_on(flow) and flow not in handled for flow in rows):
                yield from by_function(rows)
