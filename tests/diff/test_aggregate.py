import random
import signal
import subprocess
import time
from datetime import UTC, date, datetime, timedelta

import pytest

from analyzer.diff.history import aggregate
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.runtime import Tally
from analyzer.flows.tsv import FlowFile, format_flows, parse_flows
from analyzer.flows.tsv.figures import traffic_of
from tests.diff.rows import code, judged, row
from tests.helpers import DFG, dfg


def log(day, accesses, partial=""):
    """`accesses` are `(path, line, table, milliseconds)`."""
    tally = Tally()
    for path, line, table, duration in accesses:
        when = datetime(2026, 3, 1, 12, tzinfo=UTC) + timedelta(days=day - 1)
        tally.add(Flow.at(Location("shop", path, line), "SELECT", Resource.of("db", table), False), when, duration)
    return "".join(format_flows(FlowFile(tally.rows(), coverage=[tally.coverage("test", partial)])))


def merged(folder, texts, *options):
    paths = [folder / f"{at}.tsv" for at in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
    result = dfg("aggregate", *paths, *options)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def test_history_follows_a_moved_line_and_the_median_is_of_all(tmp_path):
    days = [log(1, [("a.py", 10, "t", 1)] * 5), log(2, [("a.py", 14, "t", 100)] * 2)]
    (flow,) = parse_flows(merged(tmp_path, days)).flows
    assert (flow.line, flow.figures.count, flow.figures.median) == (14, "7", "1 ms")
    assert traffic_of(flow).days == {date(2026, 3, 1): 5, date(2026, 3, 2): 2}


def test_medians_without_their_histograms_are_not_merged(tmp_path):
    rows = [row("app:x", "SELECT", "db:t", f"count: 2, median time: {ms} ms, nightly") for ms in (1, 9)]
    assert "median time: 1 ms" in merged(tmp_path, rows[:1])
    assert merged(tmp_path, rows).endswith("\tcount: 4, nightly\n")


@pytest.mark.parametrize(("by", "codes"), [("line", "a.py a.py b.py"), ("file", "a.py b.py"), ("repo", "*")])
def test_by(tmp_path, by, codes):
    text = merged(tmp_path, [log(1, [("a.py", 1, "t", 1), ("a.py", 2, "t", 1), ("b.py", 1, "t", 1)])], "--by", by)
    assert [flow.path for flow in parse_flows(text).flows] == codes.split()


def test_the_key_can_be_replaced():
    graph = parse_flows(log(1, [("a.py", 1, "t", 1), ("b.py", 1, "t", 1), ("b.py", 1, "u", 1)]))
    assert [flow.figures.count for flow in aggregate([graph], key=lambda flow: flow.resource).flows] == ["2", "1"]


@pytest.mark.parametrize("by", ["line", "file", "repo"])
@pytest.mark.parametrize("seed", range(5))
def test_order_and_grouping_do_not_matter(tmp_path, seed, by):
    rng = random.Random(seed)

    def access():
        return rng.choice(["a.py", "b.py"]), rng.randint(1, 3), rng.choice("tu"), rng.random() * 20

    logs = [log(rng.randint(1, 9), [access() for _ in range(4)], rng.choice(["", "slow"])) for _ in range(6)]
    logs.append(row("shop:a.py", "a.py:2 (SELECT)", "db:t", "count: 3, typed by hand"))
    whole = merged(tmp_path, logs, "--by", by)
    rng.shuffle(logs)
    halves = [merged(tmp_path, part, "--by", by) for part in (logs[:3], logs[3:])]
    assert merged(tmp_path, halves, "--by", by) == whole == merged(tmp_path, [whole], "--by", by)
    assert sum(traffic_of(flow).count for flow in parse_flows(whole).flows) == 27


def test_since_forgets_old_days_and_keeps_undated_rows(tmp_path):
    logs = [log(1, [("a.py", 1, "t", 1), ("a.py", 1, "old", 1)]), log(9, [("a.py", 5, "t", 50)])]
    history = merged(tmp_path, [*logs, row("app:x", "SELECT", "db:undated")])
    file = parse_flows(merged(tmp_path, [history], "--since", "2026-03-05"))
    assert {flow.resource: flow.figures.count for flow in file.flows} == {"db:t": "1", "db:undated": "1"}
    assert "2026-03-01" not in "".join(format_flows(file))
    assert not file.flows[1].figures.median


def test_a_diff_of_the_history_still_tells_lines_apart(tmp_path):
    history = merged(tmp_path, [log(1, [("a.py", 10, "t", 1), ("a.py", 90, "t", 1)])])
    static = [code(f"shop:a.py:{line}", "SELECT", "db:t") for line in (10, 50, 90)]
    assert [flow["verdict"] for flow in judged(tmp_path, static, [history])] == ["confirmed", "dead", "confirmed"]


@pytest.mark.parametrize("by", ["file", "repo"])
def test_a_partial_log_stays_partial(tmp_path, by):
    history = merged(tmp_path, [log(1, [("a.py", 1, "t", 1), ("b.py", 1, "t", 1)], partial="slow")], "--by", by)
    static = [code(f"shop:{name}.py:1", "SELECT", "db:t") for name in "ab"] + [code("shop:a.py:9", "SELECT", "db:u")]
    assert [flow["verdict"] for flow in judged(tmp_path, static, [history])] == [
        "confirmed",
        "confirmed",
        "no-evidence",
    ]


def test_the_output_may_be_an_input_and_survives_a_failure(tmp_path):
    history = tmp_path / "history.tsv"
    for text in (log(1, [("a.py", 1, "t", 1)]), log(2, [("a.py", 1, "t", 1)]), "garbage\n"):
        result = dfg("aggregate", history, "-", "-o", history, stdin=text)
    assert result.exit_code == 2
    assert "count: 2" in history.read_text()
    assert not list(tmp_path.glob("*.tmp"))


def test_every_writes_while_the_stream_is_open_and_ctrl_c_stops_it(tmp_path):
    history = tmp_path / "history.tsv"
    command = [*DFG, "aggregate", "-", "--every", "0.05s", "-o", history]
    with subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        for day in (1, 2):
            process.stdin.write(log(day, [("a.py", 1, "t", 1)]).encode())
            process.stdin.flush()
            deadline = time.monotonic() + 60
            while not (history.exists() and f"count: {day}" in history.read_text()):
                assert time.monotonic() < deadline
                time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")
