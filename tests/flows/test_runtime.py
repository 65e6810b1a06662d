import random
import statistics
from datetime import datetime

import pytest

from analyzer.flows.flow import Flow
from analyzer.flows.location import CodeNode
from analyzer.flows.resource import Resource
from analyzer.flows.runtime import Tally
from analyzer.flows.tsv.cells import metadata_of
from analyzer.flows.tsv.figures import traffic_of


def read_of(resource):
    return Flow(CodeNode("app:a"), 0, "SELECT", Resource(resource), False)


def test_rows_carry_counts_by_utc_day_and_weights():
    tally = Tally()
    for time in ("2026-03-02T00:30:00+02:00", "2026-03-02T10:00:00Z"):
        tally.add(read_of("db:t"), datetime.fromisoformat(time), count=2)
    tally.add(read_of("db:u"))
    busy, quiet = tally.rows()
    assert (busy.figures.days, busy.figures.first) == ("2026-03-01=2 | 2026-03-02=2", "2026-03-01T22:30:00Z")
    assert (busy.weight, quiet.weight, metadata_of(quiet)) == (1, 0.25, [("count", "1")])


def test_the_median_is_within_five_percent():
    rng, tally = random.Random(1), Tally()
    durations = [rng.lognormvariate(1, 2) for _ in range(1000)]
    for duration in durations:
        tally.add(read_of("db:t"), duration=duration)
    assert traffic_of(tally.rows()[0]).median == pytest.approx(statistics.median(durations), rel=0.05)


def test_past_its_limit_a_tally_keeps_the_count_and_becomes_partial():
    tally = Tally(max_rows=10)
    for number in range(100):
        tally.add(read_of(f"redis:{number}"))
    assert (len(tally.rows()), sum(traffic_of(row).count for row in tally.rows())) == (11, 100)
    assert tally.coverage("monitor").partial
