"""Prefect: a flow is an entry, and a task is a function that may be called in more ways."""

import re
from collections import defaultdict

from analyzer.evaluate.domain.definitions import Function
from analyzer.evaluate.domain.values import RUN_TIME, Arguments, External, Func, Handle, Member, Seq, Value, handle
from analyzer.evaluate.domain.values import arguments as arguments_of
from analyzer.evaluate.library import Frame, Library, World
from analyzer.flows.entries import Entry
from analyzer.libraries.pipelines.schedules import schedule_of
from analyzer.libraries.pipelines.values import entries_of, items_of, printed

_DECORATOR = "prefect.decorator"
_DECORATORS = frozenset({"prefect.flow", "prefect.flows.flow", "prefect.task", "prefect.tasks.task"})
_READY_MADE = re.compile(r"(prefect_[\w.]+\.[a-z]\w*_\w+)\.(submit|delay|fn|map|with_options)")
"""A task of one of Prefect's integrations, and a method of it."""


class Prefect(Library):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._decorated: set[Function] = set()
        self._flows: dict[Function, str] = {}
        self._schedules: dict[Function, set[str]] = defaultdict(set)

    def call(self, frame: Frame, callee: Value, arguments: Arguments) -> Value | None:
        if type(callee) is External and callee.name in _DECORATORS:
            decorator = handle(_DECORATOR, {"role": callee, "options": arguments})
            return self._decorate(decorator, arguments.positional[0]) if arguments.positional else decorator
        if type(callee) is External and callee.name == "prefect.unmapped":
            return Seq(arguments.positional, deps=arguments.deps)
        if type(callee) is External and (found := _READY_MADE.fullmatch(callee.name)):
            task = External(found[1])
            return task if found[2] == "with_options" else _call_task(frame, task, found[2], arguments)
        if type(callee) is Handle and callee.kind == _DECORATOR:
            return self._decorate(callee, arguments.get(0) or RUN_TIME)
        if type(callee) is Member and type(callee.receiver) is Func and callee.receiver.function in self._decorated:
            return self._call_method(frame, callee.receiver, callee.name, arguments)
        return None

    def finish(self) -> None:
        for function, name in self._flows.items():
            for schedule in self._schedules.get(function) or [""]:
                self.world.mark_entry(Func(function), Entry("prefect", name, schedule))

    def _decorate(self, decorator: Handle, function: Value) -> Value:
        role, chosen = decorator.get("role"), decorator.get("options")
        if type(function) is Func and type(role) is External and type(chosen) is Arguments:
            self._decorated.add(function.function)
            if role.name.endswith("flow"):
                default = function.function.name.replace("_", "-")
                self._flows[function.function] = printed(chosen.get(None, "name")) or default
        return function

    def _call_method(self, frame: Frame, function: Func, method: str, given: Arguments) -> Value | None:
        if method in ("submit", "delay", "fn", "run", "map"):
            return _call_task(frame, function, method, given)
        if method in ("serve", "deploy", "to_deployment"):
            when = items_of(given.get(None, "cron", "interval", "rrule", "schedule", "schedules"))
            self._schedules[function.function].update(map(schedule_of, when))
            if parameters := entries_of(given.get(None, "parameters")):
                frame.call(function, arguments_of((), parameters))
            return RUN_TIME
        return function if method in ("with_options", "from_source") else None


def _call_task(frame: Frame, task: Value, method: str, given: Arguments) -> Value:
    if method != "map":
        return frame.call(task, given)
    keywords = {name: frame.element(value) for name, value in given.keywords}
    return frame.call(task, arguments_of(map(frame.element, given.positional), keywords))
