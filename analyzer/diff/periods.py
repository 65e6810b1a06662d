"""How long a log must be before it can show that code which runs only now and then has stopped."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from cronsim import CronSim, CronSimError

from analyzer.flows.entries import UNKNOWN_SCHEDULE, Entry
from analyzer.flows.flow import ALTERNATIVES, Flow
from analyzer.flows.graph import MODULE
from analyzer.flows.resource import Resource

UNKNOWN_PERIOD = timedelta(days=35)
"""A month, and a few days for a job that ran late."""

_ON_DEMAND = frozenset({"route", "consumer", "signal", "admin"})
_INTERVAL = re.compile(r"every (\d{1,10})s")
_CALENDAR_START = datetime(2024, 1, 1)
_THREE_DAYS_ON, _NINE_YEARS_ON = datetime(2024, 1, 4), datetime(2033, 1, 1)


class Period(NamedTuple):
    """The longest time between two runs."""

    length: timedelta
    starter: str
    """What starts the code, for a message."""
    scheduled: bool = False
    """Whether it surely runs, as a command that somebody has to type need not."""
    known: bool = False


class Periods:
    def __init__(self, flows: Iterable[Flow]) -> None:
        self._senders: dict[Resource, list[Flow]] = defaultdict(list)
        for flow in flows:
            if flow.kind == "task" and flow.writes:
                self._senders[flow.resource].append(flow)
        self._of_tasks: dict[Resource, Period | None] = {}

    def of(self, flow: Flow) -> Period | None:
        """None for code that requests or messages reach, which any log can judge."""
        details = flow.details
        if details.schedule or flow.operation == "SCHEDULE":
            schedules = (details.schedule or UNKNOWN_SCHEDULE).split(ALTERNATIVES)
            # Each run of any of a task's schedules would show.
            return min(_scheduled(each, "a schedule or script") for each in schedules)
        if flow.kind == "task" and not flow.writes:
            return self._of_task(flow.resource)
        if details.entries:
            return _longest([self._of_entry(entry) for entry in details.entries])
        is_script = details.function == MODULE or (flow.path.lower().endswith(".sql") and not details.view)
        return Period(UNKNOWN_PERIOD, "a script") if is_script and not details.serves else None

    def _of_entry(self, entry: Entry) -> Period | None:
        if entry.schedule:
            return _scheduled(entry.schedule, "a schedule")
        if entry.kind == "task" and (task := entry.consumed):
            return self._of_task(task)
        return None if entry.kind in _ON_DEMAND else Period(UNKNOWN_PERIOD, f"the {entry}")

    def _of_task(self, task: Resource) -> Period | None:
        if task not in self._of_tasks:
            # This stands for a task that sends itself, and for one that a schedule in a database may send.
            unknown = self._of_tasks[task] = Period(UNKNOWN_PERIOD, "a task that no request sends")
            own = Entry.consuming(task)
            senders = [flow for flow in self._senders.get(task, ()) if flow.details.entries != (own,)]
            self._of_tasks[task] = _longest([self.of(flow) for flow in senders]) if senders else unknown
        return self._of_tasks[task]


def _longest(periods: list[Period | None]) -> Period | None:
    """Beside a request, only a schedule counts: its run may be the one that takes the rare branch."""
    on_demand = None in periods
    return max((each for each in periods if each and (each.scheduled or not on_demand)), default=None)


def _scheduled(schedule: str, starter: str) -> Period:
    length = _length_of(schedule)
    if length is None:
        return Period(UNKNOWN_PERIOD, starter, scheduled=True)
    return Period(length, f"the schedule `{schedule}`", scheduled=True, known=True)


@lru_cache(maxsize=1024)
def _length_of(schedule: str) -> timedelta | None:
    if interval := _INTERVAL.fullmatch(schedule):
        return timedelta(seconds=int(interval[1]))
    fields = schedule.split()
    if len(fields) != 5:
        return None
    minute, hour, day, month, weekday = fields
    daily = day == month == weekday == "*"
    # Where days are left out, the gap between days is the longest, whatever the hours.
    times, end = (f"{minute} {hour}", _THREE_DAYS_ON) if daily else ("0 0", _NINE_YEARS_ON)
    try:
        # Celery wants both the day of the month and that of the week to fit. Cron wants either, and so runs more often.
        by_date, by_weekday = _runs(f"{times} {day} {month} *", end), _runs(f"{times} * * {weekday}", end)
    except CronSimError:
        return None
    return max((later - earlier for earlier, later in pairwise(sorted(by_date & by_weekday))), default=None)


@lru_cache(maxsize=16)
def _runs(line: str, end: datetime) -> frozenset[datetime]:
    return frozenset(takewhile(lambda run: run < end, CronSim(line, _CALENDAR_START)))
