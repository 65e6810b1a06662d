"""Marks the code that runs with no request or message: on a schedule, or from a script."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.flows.entries import UNKNOWN_SCHEDULE, Entry
from analyzer.flows.flow import ALTERNATIVES, Flow
from analyzer.flows.graph import MODULE, CallGraph, file_of, links_followed, name_of, short_name
from analyzer.program.tree import Tree
from analyzer.scan.cron_jobs import CronJob, cron_jobs
from analyzer.scan.schedules import Schedules

_STARTS_JOBS = re.compile(
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|Procfile|(?:zappa_settings|serverless)\.\w+|[^/]*cron[^/]*|settings(?:/\w+)?\.py)$"
)
_DOTTED_FUNCTION = re.compile(rb"(\w+)[.:](\w+)(?![\w.:(])")


class Unattended:
    def __init__(self, tree: Tree, modules: Iterable[ModuleInfo], graph: CallGraph) -> None:
        self._schedules: dict[str, Schedules] = {}
        decorated: dict[str, str] = {}
        for module in modules:
            if module.node:
                schedules = self._schedules[module.path] = Schedules(module.node)
                decorated |= {
                    each.id: found for each in module.functions if (found := schedules.of_function(each.node))
                }
        decorated |= self._added_jobs(graph)
        symbols = [
            replace(each, entries=(Entry("schedule", name_of(each.id), decorated[each.id]),))
            if each.id in decorated and not each.entries
            else each
            for each in graph.symbols
        ]
        self.graph = replace(graph, symbols=symbols)
        """With an entry for each function that a scheduler's decorator starts."""
        self._started = _started_unseen(graph, _named_in_settings(tree, graph))
        self._cron_schedules = _cron_schedules(graph, list(cron_jobs(tree)))

    def _added_jobs(self, graph: CallGraph) -> Iterator[tuple[str, str]]:
        """The functions that are given to APScheduler's `add_job`, each with its schedule."""
        jobs = {path: found for path, schedules in self._schedules.items() if (found := schedules.of_jobs())}
        for link in graph.links if jobs else ():
            schedule = jobs.get(file_of(link.caller).path, {}).get(short_name(link.callee))
            if schedule and link.kind == "reference":
                yield link.callee, schedule

    def marked(self, flow: Flow) -> Flow:
        """With its `schedule`, where its entries do not tell when it runs."""
        if flow.operation == "SCHEDULE" and flow.path in self._schedules:
            found = self._schedules[flow.path].of_task(flow.resource.name, flow.line)
            return flow.updated(schedule=ALTERNATIVES.join(found))
        details = flow.details
        schedule = self._cron_schedules.get(flow.symbol)
        is_scheduled = any(each.schedule or each.kind == "task" for each in details.entries)
        if schedule and not (details.migration or details.serves or (is_scheduled and schedule == UNKNOWN_SCHEDULE)):
            return flow.updated(schedule=schedule)
        if details.entries or details.migration or details.serves or details.function == MODULE:
            return flow
        return flow.updated(schedule=UNKNOWN_SCHEDULE) if flow.symbol in self._started and details.function else flow


def _named_in_settings(tree: Tree, graph: CallGraph) -> list[str]:
    """The functions that packaging or a list of cron jobs names, as in `close = "ledger.close:main"`."""
    texts = (tree.read(path) or b"" for path in tree.paths if _STARTS_JOBS.search(path))
    modules: dict[str, set[str]] = {}
    for module, function in (pair for text in texts for pair in _DOTTED_FUNCTION.findall(text)):
        modules.setdefault(function.decode(), set()).add(module.decode())
    named = (each for each in graph.symbols if each.kind == "function" and name_of(each.id) in modules)
    return [each.id for each in named if _module_of(each.id) in modules[name_of(each.id)]]


def _cron_schedules(graph: CallGraph, jobs: list[CronJob]) -> dict[str, str]:
    """The code that cron jobs lead to, each with a job's schedule. A rare schedule wins over an unknown one."""
    if not jobs:
        return {}
    symbols: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in graph.symbols:
        symbols[_module_of(each.id), MODULE if each.kind == "module" else name_of(each.id)].append(each.id)
    starts: dict[str, list[str]] = defaultdict(list)
    for job in jobs:
        for name in (*job.functions, *((script, MODULE) for script in job.scripts)):
            starts[job.schedule] += symbols.get(name, ())
    schedules = sorted(starts, key=lambda each: (each != UNKNOWN_SCHEDULE, each))
    return {symbol: schedule for schedule in schedules for symbol in _reached(graph, starts[schedule])}


def _module_of(symbol: str) -> str:
    path = PurePosixPath(file_of(symbol).path)
    return path.parent.name if path.stem in ("__init__", "__main__") else path.stem


def _started_unseen(graph: CallGraph, named: list[str]) -> set[str]:
    """What the `named` lead to, or a module's own body, or a decorator that may register it with a scheduler."""
    starts = [
        each.id
        for each in graph.symbols
        if each.kind == "module" or (each.exposed and each.exposed.through == "decorator")
    ]
    return _reached(graph, named + starts)


def _reached(graph: CallGraph, starts: list[str]) -> set[str]:
    onward, waiting = links_followed(graph), list(starts)
    reached = set(waiting)
    for symbol in waiting:
        for link in onward.get(symbol, ()):
            if link.callee not in reached:
                reached.add(link.callee)
                waiting.append(link.callee)
    return reached
