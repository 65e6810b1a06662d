"""The command runs as it would alone, and everything that it starts is traced."""

import os
import signal
import subprocess
import sys
import venv

import pytest

from analyzer.flows.tsv import read_flows
from analyzer.flows.tsv.cells import label_of, metadata_of
from tests.helpers import DFG, dfg_process, git_repository, write_files
from tests.servers import wait_until
from tests.trace.tracing import accesses, trace

DB = """
    import sqlite3

    def read(table):
        connection = sqlite3.connect(":memory:")
        connection.execute(f"CREATE TABLE {table} (name)")
        connection.execute(f"SELECT * FROM {table} WHERE name = 'hunter2'")
"""
WAITING = """
    import signal, sys, time, db

    got = []
    if sys.argv[1] == "handles":
        signal.signal(signal.SIGTERM, lambda *_: got.append(1))
    db.read("orders")
    print("ready", flush=True)
    while not got:
        time.sleep(0.01)
    time.sleep(0.5)
    sys.exit(10 + len(got))
"""


def test_output_status_and_traceback_are_the_same(tmp_path):
    program = """
        import sqlite3, sys

        print(sys.argv, sys.stdin.read(), sys.path, "analyzer" in sys.modules, sqlite3.__loader__.__class__)
        connection = sqlite3.connect(":memory:")
        print(type(connection), type(connection.cursor()), file=sys.stderr)
        connection.execute("SELECT * FROM missing")
    """
    command = (sys.executable, "main.py", "-o", "--help", "two words")
    result, flows = trace(tmp_path, {"main.py": program}, *command, stdin="typed")
    alone = subprocess.run(command, cwd=tmp_path / "shop", input="typed", capture_output=True, text=True)
    assert (result.exit_code, result.stdout, result.stderr) == (1, alone.stdout, alone.stderr)
    assert [(flow.code, label_of(flow), flow.resource) for flow in flows] == [
        ("shop:main.py", "main.py:6 (SELECT)", "db:missing")
    ]


@pytest.mark.parametrize(
    ("ending", "status"), [("sys.exit(7)", 7), ("os._exit(3)", 3), ("os.kill(os.getpid(), 9)", -signal.SIGKILL)]
)
def test_no_ending_loses_a_flow(tmp_path, ending, status):
    result, flows = trace(tmp_path, {"db.py": DB, "main.py": f"import os, sys, db\ndb.read('orders')\n{ending}"})
    assert (result.exit_code, accesses(flows)) == (status, {"SELECT db:orders"})


@pytest.mark.parametrize(
    ("mode", "send", "status"),
    [("handles", os.kill, 11), ("handles", os.killpg, 11), ("dies", os.kill, -signal.SIGTERM)],
)
def test_a_signal_arrives_once_and_no_file_holds_a_value(tmp_path, mode, send, status):
    root, scratch = write_files(tmp_path / "shop", {"db.py": DB, "main.py": WAITING}), write_files(tmp_path / "tmp", {})
    command = [*DFG, "trace", "-o", "out.tsv", "--", sys.executable, "main.py", mode]
    options = {"env": os.environ | {"TMPDIR": str(scratch)}, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(command, cwd=root, **options) as process:
        process.stdout.readline()
        contents = [file.read_bytes() for file in scratch.rglob("*") if file.is_file()]
        send(process.pid, signal.SIGTERM)
    assert process.returncode == status
    assert contents and not any(b"hunter2" in content for content in contents)
    assert not list(scratch.iterdir())
    assert accesses(read_flows(root / "out.tsv").flows) == {"SELECT db:orders"}


def test_threads_forks_and_subprocesses(tmp_path):
    program = """
        import multiprocessing, os, subprocess, sys, threading, db
        from concurrent.futures import ThreadPoolExecutor

        if __name__ == "__main__":
            db.read("before")
            if not os.fork():
                os.closerange(3, 100)
                with open("own.txt", "w"):
                    db.read("forked")
                os._exit(0)
            os.wait()
            for method in ("fork", "spawn"):
                with multiprocessing.get_context(method).Pool(1) as pool:
                    pool.map(db.read, [method])
            threading.Thread(target=db.read, args=["thread"]).start()
            ThreadPoolExecutor().submit(db.read, "executor").result()
            subprocess.run([sys.executable, "-c", "import db; db.read('cleared')"], env={}, check=True)
            os.system(f"{sys.executable} -c \\"import db; db.read('shell')\\"")
    """
    result, flows = trace(tmp_path, {"db.py": DB, "main.py": program})
    assert (result.exit_code, result.stderr, (tmp_path / "shop/own.txt").read_text()) == (0, "", "")
    tables = ("before", "forked", "fork", "spawn", "thread", "executor", "cleared", "shell")
    assert {flow.resource: flow.figures.count for flow in flows} == {f"db:{table}": "1" for table in tables}
    assert [dict(metadata_of(flow))["stack"] for flow in flows if flow.resource == "db:executor"] == [
        "db.py:6 | main.py:16"
    ]


def test_long_statements_from_many_processes_stay_whole(tmp_path):
    program = """
        import os, sqlite3

        os.fork(), os.fork()
        connection = sqlite3.connect(":memory:")
        connection.execute("CREATE TABLE orders (name)")
        for _ in range(20):
            connection.execute(f"SELECT '{'x' * 100_000}' FROM orders")
        try:
            while os.wait():
                pass
        except ChildProcessError:
            pass
    """
    _, flows = trace(tmp_path, {"main.py": program})
    assert [(flow.resource, flow.figures.count) for flow in flows] == [("db:orders", "80")]


def test_a_process_that_outlives_the_command_goes_on(tmp_path):
    program = """
        import os, signal, time, db

        if not os.fork():
            os.closerange(0, 3)
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            while not os.path.exists("../runtime.tsv"):
                time.sleep(0.05)
            db.read("late")
            os.mkdir("finished")
    """
    result, flows = trace(tmp_path, {"db.py": DB, "main.py": program})
    assert (result.exit_code, flows) == (0, [])
    wait_until((tmp_path / "shop/finished").exists)


def test_a_virtualenv_without_us_and_with_its_own_sitecustomize(tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    installed = next((tmp_path / "env").glob("lib/*/site-packages"))
    write_files(installed, {"ledger.py": DB})
    files = {
        "site/sitecustomize.py": "NAME = 'ours'",
        "main.py": """
            import importlib.util, sitecustomize, ledger

            print(sitecustomize.NAME, importlib.util.find_spec("analyzer"))
            ledger.read("orders")
        """,
    }
    command = ("env", "PYTHONPATH=site", tmp_path / "env/bin/python", "main.py")
    result, flows = trace(tmp_path, files, *command)
    assert (result.stdout, [flow.place for flow in flows]) == ("ours None\n", ["shop:main.py:4"])
    _, flows = trace(tmp_path, files, *command, options=["--package", "ledger"])
    assert [dict(metadata_of(flow))["stack"] for flow in flows] == ["ledger.py:6 | shop:main.py:4"]


def test_repositories_are_named_as_a_scan_names_them(tmp_path):
    files = {"src/jobs/db.py": DB, "src/jobs/main.py": "import db\ndb.read('orders')"}
    root = git_repository(tmp_path / "checkout", files)

    def code(*options):
        result = dfg_process("trace", "-o", "-", *options, sys.executable, "main.py", cwd=root / "src/jobs")
        return result.rows[0][2]

    assert code() == "checkout:src/jobs/db.py"
    assert code("--name", "store") == "store:src/jobs/db.py"
    assert code("--repos", root / "src") == "jobs:db.py"
    write_files(root, {"dfg.toml": 'name = "billing"'})
    assert code() == "billing:src/jobs/db.py"


def test_a_script_outside_any_project_owns_the_folders_beside_it(tmp_path):
    write_files(tmp_path / "job", {"lib/db.py": DB, "main.py": "from lib import db\ndb.read('orders')"})
    result = dfg_process("trace", "-o", "-", sys.executable, "job/main.py", cwd=tmp_path)
    assert result.edges == {"db:orders -> job:lib/db.py"}


def test_what_tests_do_themselves_is_left_out(tmp_path):
    files = {
        "db.py": DB,
        "tests/helper.py": DB,
        "tests/test_db.py": """
            import unittest, db, helper

            class TestRead(unittest.TestCase):
                def test_read(self):
                    helper.read("fixture")
                    db.read("orders")
        """,
    }
    command = (sys.executable, "-m", "unittest", "discover", "tests")
    _, flows = trace(tmp_path, files, *command)
    assert [(flow.resource, dict(metadata_of(flow))["stack"]) for flow in flows] == [("db:orders", "db.py:6")]
    _, flows = trace(tmp_path, files, *command, options=["--include-tests"])
    assert accesses(flows) == {"SELECT db:fixture", "SELECT db:orders"}


def test_mistakes_are_named(tmp_path):
    result, flows = trace(tmp_path, {}, "no-such-program")
    assert (result.exit_code, flows) == (2, None)
    assert "cannot run no-such-program" in result.stderr

    result = dfg_process("trace", "-o", tmp_path / "missing/out.tsv", "--", "touch", tmp_path / "ran")
    assert (result.exit_code, (tmp_path / "ran").exists()) == (2, False)

    result, flows = trace(tmp_path, {}, sys.executable, "-I", "-c", "")
    assert (result.exit_code, flows) == (0, [])
    assert "no Python process was traced" in result.stderr
