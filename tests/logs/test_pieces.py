"""However a log is cut, and whoever reads the pieces, the output is the same."""

import csv
import io
import os
import random
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path

import pytest

import analyzer
from analyzer.logs import pieces, workers
from tests.helpers import DFG, dfg, dfg_process, write_files
from tests.logs.samples import MANY_WORDS, SAMPLES, access_line, counts, ingest, json_lines, postgres_lines
from tests.servers import free_port, running, wait_until

STATEMENTS = [
    *("BEGIN", "COMMIT", "SELECT *\nFROM books", "DELETE FROM loans", "SELECT * FROM scratch", "EXECUTE p"),
    *("PREPARE p AS DELETE FROM fines", "PREPARE p AS SELECT * FROM fines", "CREATE TEMP TABLE scratch (id int)"),
]


def postgres_messages(chance):
    """Overlapping sessions, under settings picked by chance. A message is `(process, severity, text, statement)`."""
    timed, connections, audited, explained = (chance.random() < 0.4 for _ in range(4))
    statements = STATEMENTS if chance.random() < 0.7 else STATEMENTS[:5]

    def session(process):
        if connections and chance.random() < 0.7:
            yield "LOG", f"connection authorized: user=desk application_name=app{chance.randrange(3)}", ""
        for number in range(chance.randrange(30)):
            sql, fails = chance.choice(statements), chance.random() < 0.15
            if not timed:
                yield "LOG", f"statement: {sql}", ""
            if audited and "FROM" in sql[:12]:
                yield "LOG", f'AUDIT: SESSION,{number},1,READ,SELECT,,,"{sql}",<none>', ""
            if fails:
                yield "ERROR", "deadlock detected", sql
                continue
            if explained and "FROM" in sql[:12]:
                yield "LOG", f"duration: 2.000 ms  plan:\nQuery Text: {sql}\nResult  (cost=0.00..0.01 rows=1)", ""
            duration = f"duration: {chance.choice(['0.500', '3.000', '7.000'] if process % 2 else ['9.000'])} ms"
            if timed or chance.random() < 0.5:
                yield "LOG", f"{duration}  statement: {sql}" if timed else duration, ""
        if connections:
            yield "LOG", "disconnection: session time: 0:00:01", ""

    sessions = {process: chain.from_iterable(map(session, [process] * 3)) for process in range(11, 16)}
    while sessions:
        process = chance.choice(list(sessions))
        if message := next(sessions[process], None):
            yield process, *message
        else:
            del sessions[process]


def stderr_log(chance):
    prefix = chance.choice(["2026-03-01 10:00:00 UTC [{}] u{}@library "] * 3 + [""])
    lines = []
    for process, severity, text, statement in postgres_messages(chance):
        start = prefix.format(process, process % 2)
        lines += [f"{start}{severity}:  {text}", *[f"{start}STATEMENT:  {statement}"] * bool(statement)]
    lines.insert(len(lines) // 2, "a stray line")
    return "".join(line.replace("\n", "\n\t") + "\n" for line in lines)


def csvlog(chance):
    text = io.StringIO()
    for process, severity, message, statement in postgres_messages(chance):
        start = ["2026-03-01 10:00:00.1 UTC", "desk", "library", process, "", f"69a40e20.{process}", *[""] * 5]
        csv.writer(text, lineterminator="\n").writerow(
            [*start, severity, "", message, *[""] * 5, statement, "", "", ""]
        )
    return text.getvalue()


def jsonlog(chance):
    keys = "pid", "error_severity", "message", "statement"
    return json_lines(*(dict(zip(keys, each, strict=True)) for each in postgres_messages(chance)))


def general_log(chance):
    entries = [
        *(
            "Connect\tdesk@h on shop using TCP/IP",
            "Connect\tkiosk@h on crm",
            "Quit\t",
            "Init DB\tcrm",
            "Query\tUSE shop",
        ),
        *("Query\tCREATE TEMPORARY TABLE scratch (id int)", "Query\tDELETE FROM scratch"),
        *["Query\tSELECT *\nFROM shop.orders"] * 5,
    ]
    times = (f"2603{1 + number // 20:02} 10:00:00" if number % 5 == 0 else "\t" for number in range(300))
    return "".join(f"{time}\t    {chance.randrange(4)} {chance.choice(entries)}\n" for time in times)


def slow_log(chance):
    entry = (
        "# Time: 260301 10:00:00\n# User@Host: a[a] @ [] Id: 1\n# Query_time: 1.0\n{}SET timestamp=1772359200;\n{};\n"
    )
    uses = ["use shop;\n", "use crm;\n", *[""] * 9]
    return "".join(entry.format(chance.choice(uses), "SELECT * FROM shop.orders") for _ in range(60))


def access_log(chance):
    words = MANY_WORDS[: chance.choice([150, 256])]
    paths = [f"/tags/{word}/feed" for word in words] + [f"/shelves/art/{word}" for word in words] + ["/tags", "/"] * 9
    return "".join(access_line(f"GET {path}") for path in chance.sample(paths, len(paths)))


LOGS = [stderr_log, csvlog, jsonlog, general_log, slow_log, access_log]


@pytest.mark.parametrize(
    ("make", "seed"), [(make, seed) for make in LOGS for seed in range(24 if make is stderr_log else 4)]
)
def test_a_cut_changes_nothing(monkeypatch, make, seed):
    log = make(random.Random(seed))
    whole = ingest(log)
    assert whole.rows
    for size in (1, 700, len(log) // 2):
        monkeypatch.setattr(pieces, "PIECE_BYTES", size)
        cut = ingest(log, "--jobs", 1)
        assert cut.stdout == whole.stdout, size
        assert sorted(cut.stderr.splitlines()) == sorted(whole.stderr.splitlines()), size


def some_logs(folder):
    files = {f"{make.__name__}-{seed}": make(random.Random(seed)).encode() for make in LOGS for seed in range(2)}
    return write_files(folder, files | {name: log for name, (log, _) in SAMPLES.items()})


def test_several_cores_give_the_output_of_one(tmp_path, monkeypatch):
    monkeypatch.setattr(pieces, "PIECE_BYTES", 3000)
    monkeypatch.setattr(workers, "_WORTH_A_POOL", 0)
    one, three = (dfg("ingest", some_logs(tmp_path), "--columns", "--jobs", jobs) for jobs in (1, 3))
    assert one.exit_code == 0, one.stderr
    assert three == one
    write_files(tmp_path, {"letter": "Dear reader,\n"})
    assert "letter: not a log format" in dfg("ingest", tmp_path, "--jobs", 3).stderr


def test_dask_is_not_imported_without_a_scheduler():
    log = postgres_lines("DELETE FROM loans")
    result = dfg_process("ingest", "-", stdin=log, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "analyzer.logs.pieces" in result.stderr
    assert "dask" not in result.stderr


@contextmanager
def dask_cluster(*homes):
    """A scheduler on loopback, and a worker in each folder. Yields the address and the workers' processes."""
    from distributed import Client

    address = f"tcp://127.0.0.1:{free_port()}"
    dask, quiet = [sys.executable, "-m", "dask"], ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        stack.enter_context(running([*dask, "scheduler", "--host", address, *quiet], stderr=subprocess.DEVNULL))
        worker = [*dask, "worker", address, "--host", "127.0.0.1", "--nthreads", "2", "--no-nanny", *quiet]
        processes = [stack.enter_context(running(worker, cwd=home, stderr=subprocess.DEVNULL)) for home in homes]
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(len(homes), timeout=120)
        yield address, client, processes


def test_a_cluster_gives_the_output_of_one_core_though_a_worker_is_killed(tmp_path):
    statements = (f"DELETE FROM table_{number % 50} WHERE note = '{'x' * 900}'" for number in range(30_000))
    write_files(some_logs(tmp_path / "logs"), {"large": postgres_lines(*statements).encode()})
    # The workers start in another folder, so they cannot open the logs by these names.
    home = write_files(tmp_path / "elsewhere", {})
    with dask_cluster(home, home) as (address, client, processes):
        command = [*DFG, "ingest", "logs", "-o", "out.tsv", "--scheduler", address]
        with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
            busy = wait_until(lambda: [worker for worker, tasks in client.processing().items() if tasks])
            pid = client.run(os.getpid, workers=busy[:1])[busy[0]]
            next(each for each in processes if each.pid == pid).kill()
            assert process.poll() is None
            messages = process.communicate(timeout=200)[1]
    local = dfg_process("ingest", "logs", "--jobs", 1, cwd=tmp_path)
    assert counts(local)["write db:table_7"] == 600
    assert messages == local.stderr
    assert (tmp_path / "out.tsv").read_text() == local.stdout


def test_a_worker_of_another_version_is_refused(tmp_path):
    copy = shutil.copytree(
        Path(analyzer.__file__).parent, tmp_path / "analyzer", ignore=shutil.ignore_patterns("*.pyc")
    )
    with (copy / "limits.py").open("a") as limits:
        limits.write("LOG_FLOWS = 1\n")
    with dask_cluster(tmp_path) as (address, _, _):
        result = dfg("ingest", "-", "--scheduler", address, stdin=SAMPLES["postgres"][0])
    assert (result.exit_code, result.stdout) == (2, "")
    assert "install the same version on every worker" in result.stderr
