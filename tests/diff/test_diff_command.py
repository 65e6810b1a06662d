import os
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from analyzer.diff.evidence import Evidence
from analyzer.flows.resource import Resource
from analyzer.flows.tsv import parse_flows
from tests.diff.rows import code, row, run_diff
from tests.helpers import DFG, dfg

STATIC = [code("shop:a.py:1", "SELECT", "db:orders"), code("shop:b.py:1", "SELECT", "db:legacy")]
RUNTIME = [row("app:shop", "SELECT", "db:orders", "count: 7, first: 2026-03-01T08:00:00Z, last: 2026-03-02T09:00:00Z")]


def ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).date()


@pytest.mark.parametrize(("fail_on", "exit_code"), [("", 0), ("undocumented", 0), ("dead,undocumented", 1), ("ded", 2)])
def test_exit_code(tmp_path, fail_on, exit_code):
    assert run_diff(tmp_path, STATIC, RUNTIME, "--fail-on", fail_on).exit_code == exit_code


def test_text_shows_the_window_and_warns_that_it_is_short(tmp_path):
    result = run_diff(tmp_path, STATIC, RUNTIME)
    assert "db:legacy  SELECT  shop:b.py:1  not in the log of 2026-03-01 to 2026-03-02 (2 days)" in result.stdout
    assert "2 days is too short" in result.stderr


def test_tsv_is_a_flow_tsv_with_verdicts(tmp_path):
    flows = parse_flows(run_diff(tmp_path, STATIC, RUNTIME, "--format", "tsv").stdout).flows
    assert [(flow.resource, flow.details.verdict, flow.figures.count) for flow in flows] == [
        ("db:legacy", "dead", ""),
        ("db:orders", "confirmed", "7"),
    ]


def test_markdown_keeps_names_as_text(tmp_path):
    runtime = [row("app:<b>[x](y)", "SELECT", "db:a|`b`")]
    text = run_diff(tmp_path, STATIC, runtime, "--format", "markdown").stdout
    assert "| `` db:a\\|`b` `` |" in text
    assert r"\<b\>\[x\](y) is not a repository" in text


def test_since_tells_when_a_flow_was_last_seen(tmp_path):
    runtime = [
        row("app:shop", "SELECT", "db:orders", f"count: 9, days: {ago(100)}=8 | {ago(0)}=1"),
        row("app:shop", "SELECT", "db:legacy", f"count: 1, last: {ago(47)}"),
        row("app:shop", "SELECT", "db:gone", f"count: 1, last: {ago(90)}"),
    ]
    result = run_diff(tmp_path, STATIC, runtime, "--since", "40d")
    assert "1 dead, 0 undocumented, 1 confirmed" in result.stdout
    assert "shop:b.py:1  last seen 47 days ago" in result.stdout
    assert "shop:a.py:1  1 time; last seen today" in result.stdout
    assert not result.stderr


def test_a_log_that_ends_before_since_makes_nothing_dead(tmp_path):
    result = run_diff(tmp_path, STATIC, RUNTIME, "--since", "2026-04-01")
    assert "0 dead, 0 undocumented, 0 confirmed, 2 no-evidence" in result.stdout
    assert "too short" in result.stderr


def test_bad_input_is_one_line_and_exit_2(tmp_path):
    assert "the scan comes first" in run_diff(tmp_path, RUNTIME, STATIC).stderr
    assert "is a scan" in run_diff(tmp_path, STATIC, ["# dfg-repository name: shop\n", *STATIC]).stderr
    assert "neither a date" in run_diff(tmp_path, STATIC, RUNTIME, "--since", "01/02/2026").stderr
    missing = dfg("diff", tmp_path / "none.tsv", "-")
    assert (missing.exit_code, missing.stderr) == (2, f"Error: {tmp_path / 'none.tsv'}: No such file or directory\n")


def test_standard_input(tmp_path):
    run_diff(tmp_path, STATIC, [])
    assert "1 confirmed" in dfg("diff", tmp_path / "static.tsv", "-", stdin="".join(RUNTIME)).stdout


def diff_into(folder, stdout, *options):
    run_diff(folder, STATIC, [row("app:shop", "SELECT", "db:café")])
    command = [*DFG, "diff", folder / "static.tsv", folder / "runtime.tsv", *options]
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment)


def test_a_closed_pipe_is_quiet_and_keeps_the_exit_code(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = diff_into(tmp_path, writer, "--fail-on", "dead")
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error(tmp_path):
    with open("/dev/full", "wb") as full:
        done = diff_into(tmp_path, full)
    assert (done.returncode, done.stderr) == (2, b"Error: standard output: No space left on device\n")


def test_output_is_utf8_whatever_the_locale(tmp_path):
    assert "db:café".encode() in diff_into(tmp_path, subprocess.PIPE).stdout


def test_output_to_a_fifo_leaves_it_a_fifo(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    run_diff(tmp_path, STATIC, RUNTIME, "-o", fifo)
    assert b"1 dead" in os.read(reader, 10_000)
    os.close(reader)
    assert fifo.is_fifo()


def test_evidence_gives_traffic_and_unexplained_callers():
    static = parse_flows("".join(STATIC))
    evidence = Evidence(static, parse_flows("".join([*RUNTIME, row("crm:feed.php", "SELECT", "db:orders")])))
    assert (evidence.traffic(static.flows[0]).count, evidence.traffic(static.flows[1])) == (7, None)
    assert evidence.resource_traffic(Resource("db:orders")).count == 8
    assert [flow.code for flow in evidence.unexplained(Resource("db:orders"))] == ["crm:feed.php"]
