"""Each log counts once in a history, and none is lost."""

import gzip
import subprocess
from pathlib import Path

import pytest

from analyzer.flows.tsv import parse_flows
from tests.helpers import DFG, dfg


def log(*days, table="books", pid=41):
    line = "2026-03-{:02} 10:00:{:02}.000 UTC [{}] desk@library LOG:  statement: SELECT * FROM {}\n"
    return "".join(line.format(day, second, pid, table) for second, day in enumerate(days))


def counts(text):
    return {flow.resource: int(flow.figures.count) for flow in parse_flows(text).flows}


def ingested(folder, *logs):
    paths = [folder / f"{at}.log" for at in range(len(logs))]
    for path, content in zip(paths, logs, strict=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return dfg("ingest", *paths).stdout


def history_of(folder, *files, options=()):
    history = folder / "history.tsv"
    for text in files:
        assert dfg("aggregate", history, "-", "-o", history, *options, stdin=text).exit_code == 0
    return history.read_text()


MONDAY, TUESDAY, WEDNESDAY = log(1, 1, 2), log(2, 2, 3), log(3, 3, 4)
OTHER = log(1, 1, 2, pid=42)
RUNS = {
    "a retry": ([[MONDAY], [TUESDAY], [MONDAY]], 6),
    "a log beside its gzip": ([[MONDAY, gzip.compress(MONDAY.encode())]], 3),
    "its gzip a day later": ([[MONDAY], [gzip.compress(MONDAY.encode())]], 3),
    "a folder of rotated logs": ([[MONDAY, TUESDAY], [TUESDAY, WEDNESDAY]], 9),
    "a log that has grown": ([[MONDAY], [MONDAY + TUESDAY]], 6),
    "a log beside an earlier copy": ([[MONDAY + TUESDAY, MONDAY]], 6),
    "two servers that did the same": ([[MONDAY], [log(1, 1, 2, pid=42)]], 6),
    "two servers whose logs grow": ([[MONDAY], [OTHER], [MONDAY + TUESDAY], [OTHER + TUESDAY], [MONDAY]], 12),
    "some servers again, with another": ([[MONDAY], [MONDAY, OTHER], [OTHER, log(1, 2, pid=43)]], 8),
    "two logs that only start alike": ([[log(1, 1)], [log(1, 2, 2)]], 5),
}


@pytest.mark.parametrize(("runs", "expected"), RUNS.values(), ids=RUNS)
def test_logs(tmp_path, runs, expected):
    assert counts(history_of(tmp_path, *(ingested(tmp_path, *logs) for logs in runs))) == {"db:books": expected}


def test_a_retry_changes_nothing(tmp_path):
    files = ingested(tmp_path, MONDAY), "db:fines\tSELECT\tapp:desk\t1\tcount: 5\n"
    assert history_of(tmp_path, *files) == history_of(tmp_path, *files)


def test_two_halves_of_one_file(tmp_path):
    *head, books, fines = ingested(tmp_path, MONDAY + log(2, table="fines")).splitlines(keepends=True)
    assert counts(history_of(tmp_path, "".join(head) + books, "".join(head) + fines)) == {"db:books": 3, "db:fines": 1}


def test_a_retry_on_a_stream(tmp_path):
    stream = ingested(tmp_path, MONDAY) * 2 + ingested(tmp_path, TUESDAY)
    history = tmp_path / "history.tsv"
    subprocess.run([*DFG, "aggregate", "-", "--every", "60s", "-o", history], input=stream.encode(), check=True)
    assert counts(history.read_text()) == {"db:books": 6}


def test_runs_at_once_lose_nothing(tmp_path):
    history = tmp_path / "history.tsv"
    files = [ingested(tmp_path, log(1, table=f"t{at}")) for at in range(4)]
    runs = [subprocess.Popen([*DFG, "aggregate", history, "-", "-o", history], stdin=subprocess.PIPE) for _ in files]
    for run, text in zip(runs, files, strict=True):
        run.stdin.write(text.encode())
    for run in runs:
        run.stdin.close()
    assert [run.wait() for run in runs] == [0] * 4
    assert counts(history.read_text()) == {f"db:t{at}": 1 for at in range(4)}


def test_a_history_of_the_first_release_opens_whole(tmp_path):
    stored = Path(__file__).with_name("history-0.1.0.tsv").read_text()
    (tmp_path / "history.tsv").write_text(stored)
    assert set(stored.splitlines()) <= set(history_of(tmp_path, "").splitlines())


def test_a_report_counts_a_log_once_in_two_files(tmp_path):
    (tmp_path / "today.tsv").write_text(ingested(tmp_path, TUESDAY))
    history_of(tmp_path, ingested(tmp_path, MONDAY, TUESDAY))
    static = "db:books\ta.py:1 (SELECT)\tdesk:a.py\n"
    report = dfg("diff", "-", tmp_path / "history.tsv", tmp_path / "today.tsv", stdin=static).stdout
    assert "6 times" in report
