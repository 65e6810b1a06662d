import random
import statistics
from datetime import datetime

import pytest

from analyzer.flows.runtime import Tally, traffic_of


def test_rows_carry_counts_by_utc_day_and_weights():
    tally = Tally()
    for time in ("2026-03-02T00:30:00+02:00", "2026-03-02T10:00:00Z"):
        tally.add("app:a", "SELECT", "db:t", False, datetime.fromisoformat(time), count=2)
    tally.add("app:a", "SELECT", "db:u", False)
    busy, quiet = tally.rows()
    assert (busy.get("days"), busy.get("first")) == ("2026-03-01=2 | 2026-03-02=2", "2026-03-01T22:30:00Z")
    assert (busy.weight, quiet.weight, quiet.metadata) == (1, 0.25, (("count", "1"),))


def test_the_median_is_within_five_percent():
    rng, tally = random.Random(1), Tally()
    durations = [rng.lognormvariate(1, 2) for _ in range(1000)]
    for duration in durations:
        tally.add("app:a", "SELECT", "db:t", False, duration=duration)
    assert traffic_of(tally.rows()[0]).median == pytest.approx(statistics.median(durations), rel=0.05)


def test_past_its_limit_a_tally_keeps_the_count_and_becomes_partial():
    tally = Tally(max_rows=10)
    for number in range(100):
        tally.add("app:a", "GET", f"redis:{number}", False)
    assert (len(tally.rows()), sum(traffic_of(row).count for row in tally.rows())) == (11, 100)
    assert tally.coverage("monitor").partial
