"""The flows depend on the code alone: not on the names or order of its files, nor on unrelated callers."""

import random
import shutil
from pathlib import Path

import pytest

from analyzer.evaluate.python import interpreter
from tests.evaluate.check import cases_in
from tests.helpers import git, scan, write_files

ROOT = Path(__file__).parents[2]
CALLERS = 80

HELPERS = """
import sqlite3

def dispatch(handler, name):
    handler.handle(name)

def relay(handler, name):
    dispatch(handler, name)

class Filler:
    def handle(self, name):
        sqlite3.connect("shop.db").execute(f"INSERT INTO {name} VALUES (1)")

class Job:
    def __init__(self, sink):
        self.sink = sink

    def start(self):
        self.sink.handle("jobs")

class Store:
    def __init__(self, table):
        self.table = table

    def purge(self):
        sqlite3.connect("shop.db").execute(f"DELETE FROM {self.table}")
"""
HARMLESS = """
from {helpers} import Job, Store, dispatch, relay

class Printer{n}:
    def handle(self, name):
        print(name)

def harmless{n}(unknown):
    dispatch(Printer{n}(), "text{n}")
    relay(Printer{n}(), "more{n}")
    Job(Printer{n}()).start()
    return Store(unknown.part{n})
"""
WRITER = """
from {helpers} import Filler, Job, Store, dispatch, relay

def writer():
    dispatch(Filler(), "orders")
    relay(Filler(), "refunds")
    Job(Filler()).start()
    return Store("drafts")
"""


def repository(folder, files):
    write_files(folder, {path: text.encode() for path, text in files.items()})
    git(folder, "init")
    return folder


@pytest.mark.parametrize("seed", range(3))
def test_harmless_callers_and_file_names_cost_no_flow(seed, tmp_path):
    """`writer` is evaluated last, after every harmless caller."""
    helpers, writer, *others = (f"m{number}" for number in random.Random(seed).sample(range(1000), CALLERS + 2))
    files = {f"{name}.py": HARMLESS.format(helpers=helpers, n=n) for n, name in enumerate(others)}
    files |= {f"{helpers}.py": HELPERS, f"{writer}.py": WRITER.format(helpers=helpers)}
    rows = scan(repository(tmp_path / "app", files), "--jobs", 1, env={"DFG_DEBUG": "1"}).rows
    assert {(source, label.split()[-1], target) for source, label, target, *_ in rows} == {
        (f"app:{helpers}.py", "(DELETE)", "db:drafts"),
        (f"app:{helpers}.py", "(INSERT)", "db:jobs"),
        *((f"app:{writer}.py", "(INSERT)", f"db:{table}") for table in ("orders", "refunds")),
    }


def test_modules_evaluated_in_any_order_give_the_same_flows(tmp_path, monkeypatch):
    cases = [case for page in sorted((ROOT / "tests/cases").rglob("*.md")) for case in cases_in(page)]
    several = [case for case in cases if len(case.files) > 2 and len({repo for repo, _ in case.files}) == 1]
    folders = [
        repository(tmp_path / f"case{number}", {path: text for (_, path), text in case.files.items()})
        for number, case in enumerate(random.Random(0).sample(several, 12))
    ]
    arguments = (*folders, shutil.copytree(ROOT / "fixtures/repos", tmp_path / "repos"))
    expected = scan(*arguments, "--jobs", 1, "--no-cache").rows
    assert len(expected) > 50
    for seed in range(2):
        monkeypatch.setattr(
            interpreter, "defined_names", lambda module, seed=seed: random.Random(f"{seed}{module.path}").random()
        )
        assert scan(*arguments, "--jobs", 1, "--no-cache").rows == expected
