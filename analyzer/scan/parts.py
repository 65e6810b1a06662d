"""The parts of a file that are no function of their own: a pipeline's tasks, and a notebook's cells."""

from bisect import bisect_right
from collections import Counter, defaultdict

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import symbol_at
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.graph import CallGraph, Link, Symbol, name_of


class Parts:
    def __init__(self, world: Interpreter, graph: CallGraph) -> None:
        own = set(world.modules())
        self._cells = {each.path: each.node.cells for each in own if each.node and each.node.cells}
        self._tasks: dict[str, list[Symbol]] = defaultdict(list)
        """The tasks in each function or module body, shortest first."""
        taken: Counter[str] = Counter()
        spans = sorted(
            (each for each in world.graph.started_lines if each[0] in own),
            key=lambda each: (each[0].path, each[2] - each[1], each[1]),
        )
        for module, first, last in spans:
            entries = _best_named(sorted(world.graph.started_lines[module, first, last]))
            name = module.symbol_id(f"<task {entries[0].name}")
            taken[name] += 1
            symbol = f"{name} {taken[name]}>" if taken[name] > 1 else f"{name}>"
            self._tasks[symbol_at(module, first)].append(Symbol(symbol, "function", first, last, entries))
        self.graph = self._with_tasks(graph, world.graph.nested_uses) if spans else graph
        """With a symbol for each task, so that its entry leads only to what its own lines do."""

    def placed(self, flow: Flow) -> Flow:
        """The flow with its cell, and with its task as its function."""
        if cells := self._cells.get(flow.path):
            flow = flow.updated(cell=str(max(1, bisect_right(cells, flow.line))))
        task = self._task_at(flow.symbol, flow.line) if self._tasks else None
        return flow.updated(function=name_of(task.id)) if task else flow

    def _task_at(self, symbol: str, line: int) -> Symbol | None:
        return next((each for each in self._tasks.get(symbol, ()) if each.first <= line <= each.last), None)

    def _with_tasks(self, graph: CallGraph, nested: set[Link]) -> CallGraph:
        known = {each.id for each in graph.symbols} | {each.callee for each in graph.links}
        links = [
            Link(outer, each.id, each.first, "reference") for outer, tasks in self._tasks.items() for each in tasks
        ]
        more = sorted(each for each in nested if each.caller in self._tasks and each.callee in known)
        for link in (*graph.links, *more):
            task = self._task_at(link.caller, link.line)
            links.append(replace(link, caller=task.id) if task else link)
        symbols = [*graph.symbols, *(each for tasks in self._tasks.values() for each in tasks)]
        return replace(graph, symbols=symbols, links=list(dict.fromkeys(links)))


def _best_named(entries: list[Entry]) -> tuple[Entry, ...]:
    """A helper's task is named in full by its callers. The pattern that it has by itself then adds nothing."""
    return tuple([each for each in entries if "*" not in each.name] or entries)
