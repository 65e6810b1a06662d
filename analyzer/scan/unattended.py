"""Marks the code that runs with no request or message: on a schedule, or from a script."""

from collections.abc import Iterable

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.flows.entries import UNKNOWN_SCHEDULE, Entry
from analyzer.flows.flow import ALTERNATIVES, Flow
from analyzer.flows.graph import MODULE, CallGraph, links_followed, name_of
from analyzer.scan.schedules import Schedules


class Unattended:
    def __init__(self, modules: Iterable[ModuleInfo], graph: CallGraph) -> None:
        self._schedules: dict[str, Schedules] = {}
        decorated: dict[str, str] = {}
        for module in modules:
            if module.node:
                schedules = self._schedules[module.path] = Schedules(module.node)
                decorated |= {
                    each.id: found for each in module.functions if (found := schedules.of_function(each.node))
                }
        symbols = [
            replace(each, entries=(Entry("schedule", name_of(each.id), decorated[each.id]),))
            if each.id in decorated and not each.entries
            else each
            for each in graph.symbols
        ]
        self.graph = replace(graph, symbols=symbols)
        """With an entry for each function that a scheduler's decorator starts."""
        self._started = _started_unseen(graph)

    def marked(self, flow: Flow) -> Flow:
        """With its `schedule`, where its entries do not tell when it runs."""
        if flow.operation == "SCHEDULE" and flow.path in self._schedules:
            found = self._schedules[flow.path].of_task(flow.resource.name, flow.line)
            return flow.updated(schedule=ALTERNATIVES.join(found))
        details = flow.details
        if details.entries or details.migration or details.serves or details.function == MODULE:
            return flow
        return flow.updated(schedule=UNKNOWN_SCHEDULE) if flow.symbol in self._started and details.function else flow


def _started_unseen(graph: CallGraph) -> set[str]:
    """The symbols that a module's own body leads to, or a decorator that may register them with a scheduler."""
    onward = links_followed(graph)
    waiting = [
        each.id
        for each in graph.symbols
        if each.kind == "module" or (each.exposed and each.exposed.through == "decorator")
    ]
    reached = set(waiting)
    for symbol in waiting:
        for link in onward.get(symbol, ()):
            if link.callee not in reached:
                reached.add(link.callee)
                waiting.append(link.callee)
    return reached
