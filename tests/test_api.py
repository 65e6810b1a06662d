import doctest
import logging
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from analyzer import api
from analyzer.flows.tsv import FlowFile, format_flows
from tests.helpers import dfg, git_repository, reading, scan, write_files

ROOT = Path(__file__).parent.parent
linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def running(sql):
    return f'import sqlite3\n\n\ndef run():\n    sqlite3.connect("app.db").execute("{sql}")\n'


def tables(result):
    return {flow.resource.name for flow in result.flows}


def run_script(folder, code):
    script = write_files(folder, {"script.py": code}) / "script.py"
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    environment.pop("PYTHONSAFEPATH", None)
    return subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


@pytest.fixture
def repos(tmp_path):
    shop = {"orders.py": running("INSERT INTO orders VALUES (1)"), "audit.py": running("INSERT INTO audit VALUES (1)")}
    git_repository(tmp_path / "repos/shop", shop)
    git_repository(tmp_path / "repos/billing", {"invoices.py": running("SELECT id FROM orders")})
    return tmp_path / "repos"


def test_the_examples_in_the_manual_run(repos, monkeypatch, capfd):
    monkeypatch.chdir(repos.parent)
    Path("runtime.tsv").write_text("db:refunds\tSELECT\tapp:billing\t1\tcount: 7\n")
    said = []
    examples = doctest.DocTestParser().get_doctest((ROOT / "docs/api.md").read_text(), {}, "api.md", None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(examples, out=said.append)
    assert outcome.attempted
    assert not outcome.failed, "".join(said)
    assert capfd.readouterr() == ("", "")


def test_threads_at_once_get_what_the_command_writes(repos):
    def tsv(jobs):
        result = api.scan(repos, options=api.Options(jobs=jobs, cache=False))
        return "".join(format_flows(FlowFile.from_scan(result)))

    with ThreadPoolExecutor(2) as threads:
        assert set(threads.map(tsv, [1, 3])) == {scan(repos).stdout}


@linux
def test_a_script_with_no_guard_runs_once_and_its_process_is_never_changed(repos):
    """Each way to change the process is replaced by one that fails, so a change that is undone later fails too."""
    code = """
        import gc, os, resource, signal, sys, threading
        print("started")

        def refuse(*arguments):
            raise AssertionError(arguments)

        for module, names in {
            gc: "disable enable freeze set_threshold",
            os: "putenv unsetenv fork chdir",
            resource: "setrlimit",
            signal: "signal setitimer",
            sys: "setrecursionlimit",
            threading: "stack_size",
        }.items():
            for name in names.split():
                setattr(module, name, refuse)
        modules, path = dict(sys.modules), list(sys.path)

        from analyzer import api

        for jobs in (1, 2):
            result = api.scan("repos", options=api.Options(jobs=jobs, cache=False))
        api.gaps(result), api.unused(result), api.diff(result, "runtime.tsv")
        api.impact("repos", remove="db:orders"), api.check("repos/shop", base="main")
        assert modules.items() <= sys.modules.items() and sys.path == path
        assert not {"libcst", "analyzer.syntax.parser", "pebble", "multiprocessing"} & sys.modules.keys()
        assert threading.active_count() == 1
        print(len(result.flows))
    """
    write_files(repos.parent, {"runtime.tsv": "db:orders\tSELECT\tapp:billing\t1\tcount: 7\n"})
    done = run_script(repos.parent, code)
    assert (done.stdout, done.stderr) == ("started\n3\n", "")


def test_workers_import_nothing_from_a_scanned_folder_that_holds_the_script(tmp_path):
    trap = "open('ran', 'w')\n"
    write_files(tmp_path, {"pebble.py": trap, "libcst.py": trap, "sitecustomize.py": trap, "a.py": reading("a")})
    done = run_script(tmp_path, "from analyzer import api\nprint(api.scan('.').flows[0].resource)")
    assert (done.stdout, done.stderr) == ("db:a\n", "")
    assert not (tmp_path / "ran").exists()


def children():
    return Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()


def session(leader):
    """The live processes in a session."""
    found = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        try:
            state, _, _, session_id = status.read_text().rpartition(") ")[2].split()[:4]
        except OSError:
            continue
        if session_id == leader and state != "Z":
            found.append(status.parent.name)
    return found


@linux
@pytest.mark.parametrize("error", [KeyboardInterrupt, api.InputError])
def test_no_process_outlives_a_scan_that_is_interrupted_or_killed(repos, error):
    before, started = set(children()), set()

    def stop(done, total):
        if started:
            return
        started.update(set(children()) - before)
        if error is KeyboardInterrupt:
            raise KeyboardInterrupt
        for pid in started:
            os.kill(int(pid), signal.SIGKILL)

    with pytest.raises(error):
        api.scan(repos, options=api.Options(jobs=1, cache=False, on_progress=stop))
    [leader] = started
    assert leader not in children()
    deadline = time.monotonic() + 60
    while session(leader):
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_progress_reaches_the_total_once(repos):
    seen = []
    api.scan(repos, options=api.Options(cache=False, on_progress=lambda *news: seen.append(news)))
    assert [done == total for done, total in seen] == [False] * (len(seen) - 1) + [True]


def test_a_scan_that_lacks_a_repository_is_refused_unless_the_caller_takes_it(tmp_path):
    stored = tmp_path / "static.tsv"
    stored.write_text(
        "# dfg-repository name: shop\n"
        "# dfg-unread repo: shop, path: a.py, reason: the analysis of its repository needs too much memory\n"
    )
    with pytest.raises(api.IncompleteScan, match="no flows from shop"):
        api.unused(stored)
    told = []
    assert api.gaps(stored, options=api.Options(on_unread=told.extend)).unread == told != []
    assert dfg("gaps", stored).exit_code == 2


def test_a_folder_that_is_left_out_is_logged(repos, caplog):
    write_files(repos / "loose", {"pyproject.toml": "", "a.py": reading("a")})
    with caplog.at_level(logging.WARNING, "analyzer"):
        assert "a" not in tables(api.scan(repos))
    assert "loose is left out" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda repos: api.scan(), "at least one repository"),
        (lambda repos: api.gaps(), "at least one repository"),
        (lambda repos: api.scan(repos, options=api.Options(jobs=0)), "at least 1 worker"),
        (lambda repos: api.scan(repos, options=api.Options(dialect="nonesuch")), "nonesuch"),
        (lambda repos: api.scan(repos, options=api.Options(rules="nowhere.toml")), "no such rule file"),
        (lambda repos: api.check(repos / "shop", base="main", options=api.Options(ref="main")), "takes no `ref`"),
        (lambda repos: api.impact(repos, remove=[]), "at least one target"),
        (lambda repos: api.diff("static.tsv"), "at least one runtime TSV"),
    ],
)
def test_bad_input_names_its_cause(repos, call, message):
    with pytest.raises(api.InputError, match=message):
        call(repos)
