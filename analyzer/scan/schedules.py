"""Finds out when code runs by itself, from the way that its schedule is written.

A schedule is a cron line, an interval such as `every 3600s`, or `unknown`.
"""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec.structs import astuple

from analyzer.flows.entries import UNKNOWN_SCHEDULE
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
_TIMEDELTA = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
_CRON_FIELDS = {"minute": 0, "hour": 1, "day": 2, "day_of_month": 2, "month": 3, "month_of_year": 3, "day_of_week": 4}
_CELERY_CRONTAB = ("minute", "hour", "day_of_week", "day_of_month", "month_of_year")
_HUEY_CRONTAB = ("minute", "hour", "day", "month", "day_of_week")
_SCHEDULERS = frozenset(
    {"scheduled_job", "periodic_task", "db_periodic_task", "schedule", "cron", "crontab", "repeat_every"}
    | {"add_periodic_task", "timer_trigger"}
)
_RATE = re.compile(r"rate\((\d+) (minute|hour|day)s?\)")
_CRON_LINE = re.compile(r"(?:cron\()?((?:\S+ ){4}[^\s)]+)(?: \S+\))?")


class Schedules:
    """Those that one module writes down."""

    def __init__(self, module: nodes.Module) -> None:
        self._module = module
        self._constants: Mapping[str, nodes.Expr] = {
            target.id: each.value
            for each in module.body
            if type(each) is nodes.Assign and each.value is not None
            for target in each.targets
            if type(target) is nodes.Name
        }
        self._crontab = _HUEY_CRONTAB if any("huey" in each.module for each in module.imports) else _CELERY_CRONTAB

    @cached_property
    def _nodes(self) -> list[nodes.Node]:
        return list(_walk(self._module))

    def of_function(self, function: nodes.FunctionDef) -> str:
        """What a decorator such as `@scheduled_job("cron", day=1)` says; empty if it has none."""
        calls = (each.value for each in function.decorators if type(each.value) is nodes.Call)
        return next((self._of_scheduler(call) for call in calls if last_word(call.func) in _SCHEDULERS), "")

    def of_jobs(self) -> dict[str, str]:
        """By function, what a call such as `add_job(close_year, "cron", month=1)` says."""
        if not any("scheduler" in f"{each.module}.{each.name}" for each in self._module.imports):
            return {}
        calls = (each for each in self._nodes if type(each) is nodes.Call and last_word(each.func) == "add_job")
        return {last_word(call.args[0]): self._of_scheduler(call) for call in calls if call.args}

    def of_task(self, task: str, line: int) -> list[str]:
        """Those of the entries of a beat schedule that name the task, else that of the call on the line."""
        found = []
        for entry in (each for each in self._nodes if type(each) is nodes.Dict):
            fields = dict(zip(map(self._text, entry.keys), entry.values, strict=True))
            if "schedule" in fields and self._text(fields.get("task")) == task:
                found.append(self._read(fields["schedule"]) or UNKNOWN_SCHEDULE)
        calls = (each for each in self._nodes if type(each) is nodes.Call and last_word(each.func) in _SCHEDULERS)
        on_line = (self._of_scheduler(call) for call in calls if call.line == line)
        return sorted(set(found)) or [next(on_line, UNKNOWN_SCHEDULE)]

    def _of_scheduler(self, call: nodes.Call) -> str:
        keywords = {each.name or "": each.value for each in call.keywords}
        named = [keywords[name] for name in ("run_every", "schedule", "trigger") if name in keywords]
        given = [*call.args[last_word(call.func) == "add_job" :][:1], *named]
        # Only Celery is known to mean seconds by a bare number.
        given = [each for each in given if "periodic" in last_word(call.func) or not self._number(each)]
        written = next(filter(None, map(self._read, given)), "")
        return written or self._interval(keywords) or self._calendar(keywords) or UNKNOWN_SCHEDULE

    def _read(self, node: nodes.Expr) -> str:
        node = self._resolved(node)
        if seconds := self._number(node):
            return f"every {seconds}s"
        if rate := _RATE.fullmatch(text := self._text(node)):
            return f"every {int(rate[1]) * _SECONDS[rate[2]]}s"
        if line := _CRON_LINE.fullmatch(text):
            return line[1].replace("?", "*")
        if type(node) is not nodes.Call or not all(each.name for each in node.keywords):
            return ""
        keywords = {each.name or "": each.value for each in node.keywords}
        if last_word(node.func) == "timedelta":
            return self._interval(dict(zip(_TIMEDELTA, node.args, strict=False)) | keywords)
        if last_word(node.func) in ("CronTrigger", "IntervalTrigger"):
            return self._interval(keywords) or self._calendar(keywords)
        if last_word(node.func) == "crontab":
            return self._line(dict(zip(self._crontab, node.args, strict=False)) | keywords, ["*"] * 5)
        return ""

    def _interval(self, parts: Mapping[str, nodes.Expr]) -> str:
        units = {name: size for unit, size in _SECONDS.items() if (name := f"{unit}s") in parts}
        seconds = [size * self._number(parts[name]) for name, size in units.items()]
        return f"every {sum(seconds)}s" if seconds and all(seconds) else ""

    def _calendar(self, parts: Mapping[str, nodes.Expr]) -> str:
        """APScheduler's and arq's keywords: the fields below the finest one given are at their lowest."""
        given = [_CRON_FIELDS[name] for name in parts if name in _CRON_FIELDS]
        if not given or not parts.keys().isdisjoint(("year", "week", "weekday")):
            return ""
        finest = min(2 if field == 4 else field for field in given)
        return self._line(parts, [*["0", "0", "1"][:finest], *["*"] * (5 - finest)])

    def _line(self, parts: Mapping[str, nodes.Expr], fields: list[str]) -> str:
        for name in parts.keys() & _CRON_FIELDS.keys():
            fields[_CRON_FIELDS[name]] = self._text(parts[name]).replace(" ", "")
        return " ".join(fields) if all(fields) else ""

    def _resolved(self, node: nodes.Expr) -> nodes.Expr:
        return self._constants.get(node.id, node) if type(node) is nodes.Name else node

    def _text(self, node: nodes.Expr | None) -> str:
        node = node and self._resolved(node)
        if type(node) is nodes.Sequence:
            items = [str(each.value) if type(each) is nodes.Literal else "" for each in node.items]
            return ",".join(items) if all(items) else ""
        return str(node.value) if type(node) is nodes.Literal and node.value is not None else ""

    def _number(self, node: nodes.Expr) -> int:
        """0 if it is not known."""
        node = self._resolved(node)
        factors = node.operands if type(node) is nodes.BinOp and node.op == "*" else [node]
        values = [each.value if type(each) is nodes.Literal else 0 for each in map(self._resolved, factors)]
        return math.prod(value if type(value) is int and value > 0 else 0 for value in values)


def _walk(module: nodes.Module) -> Iterator[nodes.Node]:
    waiting: list[object] = [module]
    for each in waiting:
        if isinstance(each, nodes.Node):
            yield each
            waiting += astuple(each)
        elif isinstance(each, list):
            waiting += each
