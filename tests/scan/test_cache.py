import random
import shutil
import subprocess
import sys

import pytest

from analyzer.scan import run, schedule, versions
from analyzer.scan.options import ScanOptions
from analyzer.sources.discover import discover
from tests.helpers import DFG, dfg_process, git_repository, reading, scan, write_files


def importing(module):
    query = 'f"SELECT id FROM {TABLE}"'
    return f'import sqlite3\nfrom {module} import TABLE\n\nsqlite3.connect("app.db").execute({query})\n'


SYSTEM = {
    "library/pyproject.toml": "",
    "library/common/__init__.py": "",
    "library/common/names.py": 'TABLE = "orders"\n',
    "library/common/unused.py": "",
    "shop/app.py": importing("common.names"),
    "billing/app.py": reading("invoices") + 'PASSWORD = "hunter2-is-secret"\n',
}


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("DFG_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def system(tmp_path, cache):
    return write_files(tmp_path / "repos", SYSTEM)


@pytest.fixture
def analysed(monkeypatch):
    """Scans, and gives the names of the repositories that were not reused."""
    names, analyse_all = set(), schedule.analyse_all

    def watched(members, stale, *rest):
        names.update(files.member.name for files in stale)
        return analyse_all(members, stale, *rest)

    def scan_and_tell(*arguments):
        names.clear()
        scan(*arguments)
        return names

    monkeypatch.setattr(schedule, "analyse_all", watched)
    return scan_and_tell


def entries(cache):
    return sorted(path for path in cache.glob("entries/*/*"))


def test_only_what_read_a_changed_file_is_analysed_again(system, analysed):
    assert analysed(system) == {"library", "shop", "billing"}
    assert analysed(system) == set()
    write_files(system, {"billing/app.py": reading("payments")})
    assert analysed(system) == {"billing"}
    write_files(system, {"library/common/names.py": 'TABLE = "baskets"\n'})
    assert analysed(system) == {"library", "shop"}
    assert scan(system).tables == {"payments", "baskets"}
    write_files(system, SYSTEM)
    assert analysed(system) == set()


def test_a_library_that_was_missing_is_noticed_when_it_comes(system):
    assert scan(system / "shop").tables == {"?"}
    assert scan(system / "shop", system / "library").tables == {"orders"}
    assert scan(system / "shop").tables == {"?"}


def test_configuration_and_our_own_version_invalidate(system, analysed, monkeypatch):
    analysed(system)
    write_files(system, {"dfg.toml": '[repos.billing.settings]\nA = "1"\n'})
    assert analysed(system) == {"billing"}
    monkeypatch.setattr("analyzer.scan.results.analysis_version", lambda: versions.analysis_version() + "next")
    assert analysed(system) == {"library", "shop", "billing"}


def test_cache_and_repositories_can_both_move(system, cache, analysed, tmp_path, monkeypatch):
    analysed(system)
    monkeypatch.setenv("DFG_CACHE_DIR", str(cache.rename(tmp_path / "restored")))
    assert analysed(shutil.copytree(system, tmp_path / "checkout")) == set()


def test_a_cache_inside_the_checkout_is_not_among_its_files(tmp_path, analysed, monkeypatch):
    git_repository(tmp_path, {"a.py": reading("a")})
    monkeypatch.setenv("DFG_CACHE_DIR", str(tmp_path / ".cache"))
    analysed(tmp_path)
    assert analysed(tmp_path) == set()


def test_the_call_graph_is_there_only_when_asked_for(system):
    sources = discover([system])
    assert not run.scan(sources, ScanOptions()).graph.symbols
    warm = run.scan(sources, ScanOptions(with_graph=True))
    assert "shop:app.py::<module>" in {symbol.id for symbol in warm.graph.symbols}
    assert warm == run.scan(sources, ScanOptions(with_graph=True, cache=False))


def test_an_unchanged_scan_imports_no_parser_and_no_interpreter(system):
    scan(system)
    command = [sys.executable, "-X", "importtime", *DFG[1:], "scan", system]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "analyzer.scan.results" in imports
    assert [name for name in ("libcst", "sqlglot", "analyzer.evaluate", "pebble") if name in imports] == []


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data.replace(b"orders", b"orderz")[:-1] + b"!"])
def test_a_damaged_cache_is_rebuilt(system, cache, analysed, damage):
    expected = scan(system)
    for path in entries(cache):
        path.write_bytes(damage(path.read_bytes()))
    assert scan(system) == expected
    assert analysed(system) == set()


def test_no_literal_of_the_source_is_in_the_cache(system, cache):
    scan(system)
    stored = b"".join(path.read_bytes() for path in entries(cache))
    assert b"db:invoices" in stored
    assert b"hunter2" not in stored


def test_the_cache_stays_within_its_limit_and_leaves_other_files(system, cache):
    write_files(cache, {"entries/ab/notes.txt": "mine"})
    assert scan(system, env={"DFG_CACHE_MB": "0.02"}).tables == {"orders", "invoices"}
    assert 1 < len(entries(cache)) <= 6
    assert (cache / "entries/ab/notes.txt").exists()


def test_no_cache_writes_none_and_an_unusable_folder_is_no_error(system, cache):
    expected = scan(system, "--no-cache")
    assert not cache.exists()
    cache.write_text("a file")
    assert scan(system) == expected


def test_scans_share_a_cache_whatever_their_hash_seed_and_job_count(system):
    commands = [["env", f"PYTHONHASHSEED={jobs}", *DFG, "scan", system, f"--jobs={jobs}"] for jobs in (1, 3)]
    running = [
        subprocess.Popen(each, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) for each in commands
    ]
    first, second = (process.communicate()[0] for process in running)
    assert "db:orders" in first
    assert first == second == dfg_process("scan", system).stdout


MODULES = ["common.names", "common.more", "common.tests.seed", "test_names"]
PLACES = [f"{repo}/{module.replace('.', '/')}.py" for repo in ("library", "shop", "billing") for module in MODULES]
PLACES += ["shop/job.py", "billing/job.py"]


def change_something(root, rng):
    present = sorted(path for path in root.rglob("*.py"))
    action = rng.choice(["edit", "edit", "add", "add", "rename", "delete"]) if present else "add"
    contents = [f'TABLE = "t{rng.randrange(4)}"\n', importing(rng.choice(MODULES)), reading("plain"), "<<<<<<< ours\n"]
    content = rng.choices(contents, weights=[5, 4, 1, 1])[0]
    if action == "add":
        write_files(root, {rng.choice(PLACES): content})
    elif action == "edit":
        rng.choice(present).write_text(content)
    elif action == "delete":
        rng.choice(present).unlink()
    else:
        target = root / rng.choice(PLACES)
        target.parent.mkdir(parents=True, exist_ok=True)
        rng.choice(present).replace(target)


@pytest.mark.parametrize("seed", range(3))
def test_a_warm_scan_equals_a_cold_one_through_edits_renames_and_deletions(system, seed):
    rng, outputs = random.Random(seed), set()
    write_files(system, {"billing/job.py": importing("common.more"), "library/common/more.py": importing("test_names")})
    for _ in range(8):
        warm = scan(system, "--jobs", rng.randint(1, 3))
        assert warm == scan(system, "--no-cache", "--jobs", rng.randint(1, 3))
        outputs.add(warm.stdout)
        change_something(system, rng)
        change_something(system, rng)
    assert len(outputs) > 2
