import os
import pty
import re
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

from analyzer import limits
from analyzer.evaluate.python import statements
from analyzer.scan import sql_files, worker
from analyzer.syntax import lower
from tests.helpers import DFG, dfg, dfg_process, reading, scan, write_files

forked = pytest.mark.skipif(sys.platform != "linux", reason="workers inherit a patch only when forked")


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("DFG_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


def warnings(result):
    return [line for line in result.stderr.splitlines() if line.startswith("warning:")]


def test_each_unreadable_file_costs_itself_and_one_warning(tmp_path):
    bad = {
        "conflict.py": "a = 1\n<<<<<<< ours\n",
        "old.py": 'print "hello"\n',
        "binary.py": bytes(range(256)),
        "nested.py": "x = " + "(" * 20_000 + ")" * 20_000,
        "chain.py": "x = " + "not " * 20_000 + "y",
        "huge.py": b"#" * (limits.FILE_BYTES + 1),
        "binary.sql": bytes(range(256)),
        "conflict.sql": "<<<<<<< ours\nSELECT 1 FROM a;\n=======\nSELECT 1 FROM b;\n>>>>>>> theirs\n",
        "compose.yaml": "services:\n  web: [\n",
        "dump.sql": b" " * (limits.SQL_FILE_BYTES + 1),
    }
    shop = write_files(tmp_path / "shop", {**bad, "good.py": reading("good")})
    result = scan(shop)
    assert result.tables == {"good"}
    assert [line.split(":")[2] for line in warnings(result)] == sorted(bad)
    assert "1 file read, 0 skipped, 10 could not be read" in result.stderr
    assert result.stdout.count("# dfg-unread") == len(bad)
    strict = dfg("scan", shop, "--strict")
    assert (strict.exit_code, strict.stdout, strict.stderr) == (1, result.stdout, result.stderr)


def test_settings_files_that_would_explode_do_not_hold_up_a_scan(tmp_path):
    files = {
        ".env.example": "K0=x\n" + "".join(f"K{n + 1}=${{K{n}}}${{K{n}}}\n" for n in range(60)),
        "compose.yaml": "services: " + "[" * 200_000,
        "a.py": 'import os, redis\nredis.Redis().get(os.environ["K1"])\nredis.Redis().get(os.environ["K60"])\n',
    }
    result = scan(write_files(tmp_path / "shop", files))
    assert [row[0] for row in result.rows] == ["redis:xx", "redis:${K60}"]
    assert ["compose.yaml" in line for line in warnings(result)] == [True]


def test_a_closed_standard_error_does_not_hide_findings(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*DFG, "scan", "--strict", write_files(tmp_path, {"old.py": 'print "hello"'})]
    assert subprocess.run(command, stdout=writer, stderr=writer).returncode == 1
    assert subprocess.run([*DFG, "--help"], stdout=writer).returncode == 0
    os.close(writer)


def spin():
    while True:
        pass


def check_what_is_lost(shop, patch, path, reason, transient):
    """A loss that depends on the machine fails the command and is forgotten. Any other is a warning, and is cached."""
    result = dfg("scan", shop, env={"DFG_DEBUG": None})
    assert (result.exit_code, result.tables) == (2 if transient else 0, {"a", "z"})
    [warning] = warnings(result)
    assert f"shop:{path}" in warning
    assert reason in warning
    assert (f"in dfg.toml: shop:{path}" in result.stderr) == transient
    patch.undo()
    assert ("poison" in scan(shop).tables) == transient


@pytest.fixture
def patch():
    with pytest.MonkeyPatch.context() as patch:
        yield patch


@forked
@pytest.mark.parametrize("path", ["bad.py", "test_imported.py"])
@pytest.mark.parametrize(
    ("mishap", "reason", "transient"),
    [
        (lambda: signal.raise_signal(signal.SIGSEGV), "parsing it crashed", False),
        (lambda: signal.raise_signal(signal.SIGKILL), "parsing it was killed or ran out of memory", True),
        (lambda: bytes(2 * 2**30), "parsing it needs too much memory", True),
        (spin, "parsing it took more than 0.3 s", True),
    ],
)
def test_a_file_that_kills_or_hangs_its_worker_costs_only_itself(tmp_path, patch, path, mishap, reason, transient):
    real = lower.lower
    patch.setattr(lower, "lower", lambda content: mishap() if b"poison" in content else real(content))
    patch.setattr(limits, "PARSE_SECONDS", 0.3)
    patch.setattr(limits, "WALL_TIME_FACTOR", 200)
    files = {"a.py": reading("a") + "import test_imported\n", path: reading("poison"), "z.py": reading("z")}
    check_what_is_lost(write_files(tmp_path / "shop", files), patch, path, reason, transient)


@forked
@pytest.mark.parametrize("path", ["bad.py", "bad.sql"])
@pytest.mark.parametrize(
    ("mishap", "reason", "transient"),
    [
        (lambda: signal.raise_signal(signal.SIGSEGV), "analysing it crashed", False),
        (lambda: signal.raise_signal(signal.SIGKILL), "analysing it was killed or ran out of memory", True),
        (lambda: re.match("(a+)+$", "a" * 99 + "!"), "analysing it took more than 1 s", True),
        (lambda: bytes(16 * 2**30), "analysing it needs too much memory", True),
        (lambda: 1 / 0, "ZeroDivisionError", False),
    ],
)
def test_a_file_that_ends_its_analysis_costs_only_itself(tmp_path, patch, path, mishap, reason, transient):
    run_block, read_script = statements.run_block, sql_files.read_script
    patch.setattr(
        statements, "run_block", lambda run, body: mishap() if run.module.path == "bad.py" else run_block(run, body)
    )
    patch.setattr(
        sql_files,
        "read_script",
        lambda text, *rest, **more: mishap() if b"poison" in text else read_script(text, *rest, **more),
    )
    patch.setattr(limits, "FILE_ANALYSIS_SECONDS", 1)
    poison = reading("poison") if path == "bad.py" else "SELECT 1 FROM poison"
    files = {"a.py": "import bad\n" + reading("a"), path: poison, "z.sql": "SELECT 1 FROM z"}
    check_what_is_lost(write_files(tmp_path / "shop", files), patch, path, reason, transient)


@forked
def test_a_repository_is_not_cached_without_the_library_file_that_memory_cost_it(tmp_path, patch):
    real = lower.lower
    patch.setattr(lower, "lower", lambda content: bytes(2 * 2**30) if b"orders" in content else real(content))
    user = "import sqlite3\nfrom kit import NAME\nsqlite3.connect('a').execute(f'SELECT 1 FROM {NAME}')\n"
    write_files(tmp_path, {"kit/kit.py": "NAME = 'orders'", "shop/a.py": user})
    result = dfg("scan", tmp_path)
    assert result.exit_code == 2
    assert warnings(result) == ["warning: could not read kit:kit.py: parsing it needs too much memory"]
    patch.undo()
    assert scan(tmp_path).tables == {"orders"}


@forked
def test_a_library_file_that_ends_the_analysis_of_its_user_is_named(tmp_path, monkeypatch):
    run_block = statements.run_block

    def crashing(run, body):
        if run.module.tree is not run.world.tree:
            signal.raise_signal(signal.SIGSEGV)
        return run_block(run, body)

    monkeypatch.setattr(statements, "run_block", crashing)
    files = {"kit/kit.py": "NAME = 'x'", "shop/a.py": "from kit import NAME\nprint(NAME)\n" + reading("a")}
    result = scan(write_files(tmp_path, files))
    assert result.tables == {"a"}
    assert warnings(result) == ["warning: could not read kit:kit.py: analysing it crashed"]


@forked
def test_a_scan_fits_under_a_cap_on_address_space(tmp_path):
    shop = write_files(tmp_path / "shop", {"a.py": reading("a")})
    capped = ["sh", "-c", 'ulimit -v 600000 && exec "$@"', "sh", *DFG, "scan", shop]
    assert "db:a" in subprocess.run(capped, capture_output=True, text=True, check=True, timeout=120).stdout


@forked
@pytest.mark.parametrize("mishap", [lambda: signal.raise_signal(signal.SIGKILL), lambda: 1 / 0])
def test_an_analysis_that_dies_is_announced_and_not_remembered(tmp_path, monkeypatch, mishap):
    write_files(tmp_path, {"shop/a.py": reading("a"), "shop/b.py": reading("b"), "billing/c.py": reading("c")})
    real = worker.analyse
    with monkeypatch.context() as patch:
        patch.setattr(
            worker,
            "analyse",
            lambda tree, *rest, **more: (mishap if tree.name == "shop" else partial(real, tree, *rest, **more))(),
        )
        result = dfg("scan", tmp_path, env={"DFG_DEBUG": None})
    assert (result.exit_code, result.tables, warnings(result)) == (2, {"c"}, [])
    assert result.stderr.count("no flows from shop") == 1
    assert result.stdout.count("# dfg-unread") == 2
    assert scan(tmp_path).tables == {"a", "b", "c"}


@forked
@pytest.mark.parametrize(("module", "function"), [(lower, "lower"), (worker, "analyse")])
def test_a_worker_killed_from_outside_costs_nothing(tmp_path, monkeypatch, module, function):
    real, killed = getattr(module, function), tmp_path / "killed"

    def killed_once(*arguments, **options):
        if not killed.exists():
            killed.touch()
            signal.raise_signal(signal.SIGKILL)
        return real(*arguments, **options)

    monkeypatch.setattr(module, function, killed_once)
    assert scan(write_files(tmp_path / "shop", {"a.py": reading("a")}), "--strict").tables == {"a"}
    assert killed.exists()


def test_scanning_the_current_folder_imports_nothing_from_it(tmp_path):
    trap = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    names = ["sitecustomize.py", "libcst.py", "git.py", "signal.py", "multiprocessing/__init__.py", "setup.py"]
    shop = write_files(tmp_path / "shop", {**dict.fromkeys(names, trap), "a.py": reading("a")})
    assert dfg_process("scan", ".", cwd=shop).tables == {"a"}
    assert not (tmp_path / "ran").exists()


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(") ")[2][0] != "Z"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


@forked
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_scan_leaves_no_worker_and_no_output(tmp_path, stop):
    shop = write_files(tmp_path / "shop", {"a.py": reading("a")})
    announce = f"import os; os.mkdir({str(tmp_path)!r} + f'/worker-{{os.getpid()}}')\nwhile True: pass"
    hang = f"import analyzer.syntax.lower as m; m.lower = lambda _: exec({announce!r}); "
    command = [*DFG[:-1], hang + DFG[-1], "scan", shop, "-o", tmp_path / "out.tsv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        [busy] = wait_for(lambda: list(tmp_path.glob("worker-*")))
        process.send_signal(stop)
        assert process.communicate(timeout=15)[1].strip() == ""
    assert process.returncode in (130, -signal.SIGKILL)
    wait_for(lambda: not is_running(busy.name.removeprefix("worker-")))
    assert not (tmp_path / "out.tsv").exists()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error(tmp_path):
    result = dfg("scan", write_files(tmp_path, {"a.py": reading("a")}), "-o", "/dev/full")
    assert result.exit_code == 2
    assert "No space left" in result.stderr


def test_a_terminal_gets_a_progress_bar_and_a_pipe_does_not(tmp_path):
    shop = write_files(tmp_path, {"a.py": reading("a")})
    screen, terminal = pty.openpty()
    subprocess.run([*DFG, "scan", shop], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    shown = os.read(screen, 65536).decode()
    os.close(screen)
    os.close(terminal)
    assert "100%" in shown
    assert "%" not in scan(shop, "--no-cache").stderr


@forked
def test_a_lack_of_memory_costs_the_file_that_asked_and_not_its_importer(tmp_path, monkeypatch):
    run_block = statements.run_block

    def greedy(run, body):
        return run_block(run, body) if run.module.tree is run.world.tree else bytes(16 * 2**30)

    monkeypatch.setattr(statements, "run_block", greedy)
    files = {"kit/kit.py": "NAME = 'x'", "shop/a.py": "from kit import NAME\nprint(NAME)\n" + reading("a")}
    result = dfg("scan", write_files(tmp_path, files))
    assert (result.exit_code, result.tables) == (2, {"a"})
    assert warnings(result) == ["warning: could not read kit:kit.py: analysing it needs too much memory"]


@pytest.mark.skipif(sys.platform != "linux", reason="workers are forked only on Linux")
def test_no_worker_is_forked_while_a_crash_is_being_recorded(tmp_path):
    """The pool replaces a crashed worker at that very moment. It would inherit OpenSSL's locks, and hang."""
    program = """
import os, pathlib, sys, threading, time, pebble
from analyzer.scan import lowered
from analyzer.sources.cache import Cache

entered, left, cipher = threading.Event(), threading.Event(), lowered._cipher

def slow_cipher(content):
    entered.set()
    time.sleep(0.3)
    left.set()
    return cipher(content)

lowered._cipher = slow_cipher
crash = (Cache(pathlib.Path(sys.argv[1])), b"x", pebble.ProcessExpired("", code=-11))
threading.Thread(target=lowered.record_death, args=crash).start()
assert entered.wait(30)
if not os.fork():
    os._exit(0 if left.is_set() else 1)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", program, tmp_path], check=False, timeout=60).returncode == 0
