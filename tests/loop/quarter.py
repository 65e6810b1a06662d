"""Makes 90 days of history out of one traced run, for fixtures/runtime.tsv."""

import random
from datetime import UTC, datetime, timedelta

from msgspec.structs import replace

from analyzer.diff.history import aggregate
from analyzer.flows.flow import Figures
from analyzer.flows.runtime import Tally
from analyzer.flows.tsv import FlowFile
from analyzer.flows.tsv.figures import traffic_of

FIRST_DAY = datetime(2026, 10, 1, tzinfo=UTC)
DAYS = 90


def hours(flow, day, visits):
    """The hours at which the day repeats the traced run's accesses. The jobs keep their own times."""
    callers = {flow.repo, *(frame.repo for frame in flow.details.stack)}
    if "reports" in callers:
        return [2.5]
    if "backoffice" in callers:
        return [9.25] if day.weekday() == 0 else []
    return visits


def quarter(trace):
    chance, tally = random.Random(1), Tally()
    for day in (FIRST_DAY + timedelta(days=number) for number in range(DAYS)):
        visits = [chance.triangular(6, 24, 19) for _ in range(chance.randint(10, 20) * (2 if day.weekday() > 4 else 1))]
        for flow in trace.flows:
            traffic = traffic_of(flow)
            durations = [time for time, count in traffic.times.items() for _ in range(count)] or [None] * traffic.count
            for hour in hours(flow, day, visits):
                for duration in durations:
                    tally.add(replace(flow, figures=Figures()), day + timedelta(hours=hour), duration)
    last = FIRST_DAY + timedelta(days=DAYS, seconds=-1)
    coverage = [replace(log, first=FIRST_DAY, last=last) for log in trace.coverage]
    return aggregate([FlowFile(tally.rows(), coverage=coverage)])
