"""Times scans of a folder of repositories beside Semgrep's, in one run. Works on a copy of the folder."""

import argparse
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from analyzer.sources.discover import discover
from analyzer.sources.kinds import is_environment
from analyzer.sources.selection import select
from analyzer.sources.source import Source

DFG = [sys.executable, "-P", "-m", "analyzer"]
TESTS = ["tests", "test", "test_*.py", "*_test.py", "tests.py", "conftest.py"]
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    """The peak of the largest process."""


def run(command: Sequence[str | Path], cache: Path) -> Cost:
    # Writing out the copies would otherwise compete with the run.
    os.sync()
    with tempfile.TemporaryFile() as complaints:
        start = time.perf_counter()
        # An installed package has its bytecode, as Semgrep has.
        environment = os.environ | {"DFG_CACHE_DIR": str(cache), "PYTHONDONTWRITEBYTECODE": ""}
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=complaints)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            complaints.seek(0)
            sys.exit(f"{shlex.join(map(str, command))} failed:\n{complaints.read().decode()}")
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * RSS_UNIT / 2**20)


def python_files(source: Source) -> list[Path]:
    """The product's files, smallest first."""
    product = select(source.open(), [], [], include_tests=False).product
    paths = (source.root / path for path in product if path.endswith(".py"))
    return sorted((path for path in paths if not path.is_symlink()), key=os.path.getsize)


def append_line(path: Path) -> None:
    """Content that no cache has seen."""
    with path.open("a") as file:
        file.write(f"\nEDITED = {time.time_ns()}\n")


def copy(sources: Sequence[Source], folder: Path, suffix: str = "") -> list[Source]:
    """Leaves behind virtualenvs, and a worktree's or submodule's `.git`, which points at the original."""

    def left_behind(parent: str, names: list[str]) -> list[str]:
        environments = [name for name in names if is_environment(Path(parent, name))]
        return [".git", *environments] if os.path.isfile(f"{parent}/.git") else environments

    targets = [folder / f"{source.folder_name}{suffix}" for source in sources]
    for source, target in zip(sources, targets, strict=True):
        shutil.copytree(source.root, target, symlinks=True, ignore=left_behind)
    return list(map(Source, targets))


def show(label: str, attempt: Callable[[], Cost], repeat: int, peer: Cost | None) -> Cost:
    cost = Cost(*map(statistics.median, zip(*(attempt() for _ in range(repeat)), strict=True)))
    ratio = f"{cost.wall / peer.wall:.2f}" if peer else ""
    print(f"{label:48}{cost.wall:8.2f}{cost.cpu:8.2f}{cost.megabytes:9.0f}{ratio:>12}", flush=True)
    return cost


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", help="a folder of repositories")
    parser.add_argument("--semgrep", default="semgrep", metavar="COMMAND", help="how to run Semgrep")
    parser.add_argument("--semgrep-rules", type=Path, metavar="FILE", help="without it, no ratio is printed")
    parser.add_argument("--edit", metavar="REPO", help="where a file is edited; by default the largest repository")
    parser.add_argument("--check", metavar="REPO", help="where `dfg check` runs; by default the same")
    parser.add_argument("--python", type=Path, metavar="ENV", help="also scan with this environment")
    parser.add_argument("--repeat", type=int, default=3, metavar="N", help="the median of N runs is printed")
    parser.add_argument("--scale", type=int, default=1, metavar="N", help="also scan N distinct copies, cold")
    return parser.parse_args()


def measure(arguments: argparse.Namespace, scratch: Path) -> None:
    folder, cache = scratch / "repos", scratch / "cache"
    sources = copy(discover([arguments.folder]), folder)
    files = {source.folder_name: python_files(source) for source in sources}
    edited = arguments.edit or max(files, key=lambda name: sum(map(os.path.getsize, files[name])))
    checked = arguments.check or edited
    if not files.get(edited) or not files.get(checked):
        sys.exit(f"--edit and --check take one of: {', '.join(name for name in files if files[name])}")
    roots = [source.root for source in sources]
    scan: list[str | Path] = [*DFG, "scan", *roots]
    check: list[str | Path] = [*DFG, "check", folder / checked, "--base", "HEAD", "--with", folder]

    def cold(command: Sequence[str | Path]) -> Cost:
        shutil.rmtree(cache, ignore_errors=True)
        return run(command, cache)

    def after_edit(name: str, command: Sequence[str | Path]) -> Cost:
        path = files[name][len(files[name]) // 2]
        original = path.read_bytes()
        append_line(path)
        cost = run(command, cache)
        path.write_bytes(original)
        return cost

    print(f"{'':48}{'wall s':>8}{'CPU s':>8}{'peak MB':>9}{'of Semgrep':>12}")
    peer = None
    if arguments.semgrep_rules:
        options = ["--metrics=off", "--disable-version-check", "--json", *(f"--exclude={name}" for name in TESTS)]
        semgrep = [*shlex.split(arguments.semgrep), "scan", "--config", arguments.semgrep_rules, *options, *roots]
        peer = show("Semgrep", partial(run, semgrep, cache), arguments.repeat, None)
    first = show("cold", partial(cold, scan), arguments.repeat, peer)
    warm = show("nothing changed", partial(run, scan, cache), arguments.repeat, peer)
    show(f"one file edited in {edited}", partial(after_edit, edited, scan), arguments.repeat, peer)
    if (folder / checked / ".git").exists():
        run(check, cache)
        show(f"dfg check in {checked}", partial(after_edit, checked, check), arguments.repeat, peer)
    if arguments.python:
        followed = [*scan, "--python", arguments.python]
        costs = (
            show("cold, with the environment", partial(cold, followed), arguments.repeat, peer).cpu / first.cpu,
            show("nothing changed, with it", partial(run, followed, cache), arguments.repeat, peer).cpu / warm.cpu,
        )
        print("the environment takes {:.2f} times the CPU time cold, and {:.2f} times unchanged".format(*costs))
    if arguments.scale > 1:
        more = distinct_copies(sources, folder, arguments.scale - 1)
        large = show(f"cold, {arguments.scale} copies", partial(cold, [*scan, *more]), 1, None)
        print(f"time grew {large.wall / first.wall:.1f} times, memory {large.megabytes / first.megabytes:.1f} times")


def distinct_copies(sources: Sequence[Source], folder: Path, count: int) -> list[Path]:
    """Every file differs from its original, or the cache would parse it only once."""
    copies = [each for number in range(count) for each in copy(sources, folder, f"-{number + 2}")]
    for source in copies:
        for path in python_files(source):
            append_line(path)
    return [source.root for source in copies]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="dfg-benchmark-") as scratch_folder:
        measure(parse_arguments(), Path(scratch_folder))
