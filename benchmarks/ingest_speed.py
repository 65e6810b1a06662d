"""Times `dfg ingest` against pgBadger on one generated PostgreSQL log, with two processes each, and shows its memory.

    python benchmarks/ingest_speed.py [MEGABYTES...]

The log is written to a temporary folder. Its statements carry fresh literals, trace ids and sessions throughout.
pgBadger reads only the first size. The memory is that of the largest process.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

INGEST = [sys.executable, "-c", "from analyzer.cli.main import dfg; dfg()", "ingest"]
PGBADGER = ["pgbadger", "--quiet", "--jobs", "2", "--format", "stderr", "--prefix", "%m [%p] %q%u@%d "]
TABLES = 200


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.processor_seconds:.1f} s of processor), peak {self.megabytes:.0f} MB"


def transactions() -> Iterator[bytes]:
    """What `log_min_duration_statement = 0` prints for a mix of the simple and the extended protocol."""
    chance = random.Random(1)
    for number in range(sys.maxsize):
        moment = datetime(2026, 3, 1) + timedelta(milliseconds=7 * number)
        prefix = f"{moment.isoformat(' ', 'milliseconds')} UTC [{1000 + number // 500 + number % 20}] desk@library "
        log = f"{prefix}LOG:  duration: {chance.expovariate(2):.3f} ms  "
        table, key = f"table_{chance.randrange(TABLES)}", chance.randrange(10**9)
        select = f"SELECT t.id, t.title, t.price\n\tFROM {table} t JOIN members m ON m.id = t.member\n\tWHERE t.id = $1"
        tags = f"/*controller='lend',traceparent='00-{chance.getrandbits(128):032x}-01'*/"
        yield (
            f"{log}statement: BEGIN\n"
            f"{log}bind p1: {select}\n{prefix}DETAIL:  parameters: $1 = '{key}'\n"
            f"{log}execute p1: {select}\n{prefix}DETAIL:  parameters: $1 = '{key}'\n"
            f"{log}statement: INSERT INTO {table} (member, email) VALUES ({key}, 'm{key}@example.org') {tags}\n"
            f"{log}statement: UPDATE /* Stock::lend */ {table} SET copies = copies - 1 WHERE id = {key}\n"
            f"{log}statement: COMMIT\n"
        ).encode()


def write_log(path: Path, megabytes: int) -> None:
    with path.open("wb") as log:
        for text in transactions():
            log.write(text)
            if log.tell() >= megabytes * 10**6:
                return


def measure(*command: str | Path) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    peak = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [100, 1000]
    with tempfile.TemporaryDirectory() as folder:
        log, one, two, report = (Path(folder, name) for name in ("postgresql.log", "one.tsv", "two.tsv", "out.html"))
        for megabytes in sizes:
            write_log(log, megabytes)
            ours = measure(*INGEST, log, "--jobs", "2", "-o", two)
            print(f"{megabytes} MB, dfg ingest --jobs 2: {ours}", flush=True)
            if megabytes != sizes[0]:
                continue
            print(f"{megabytes} MB, dfg ingest --jobs 1: {measure(*INGEST, log, '--jobs', '1', '-o', one)}", flush=True)
            if one.read_bytes() != two.read_bytes():
                sys.exit("one process and two gave different flows")
            if not shutil.which("pgbadger"):
                print("pgbadger is not installed, so there is no ratio")
                continue
            theirs = measure(*PGBADGER, "-o", report, log)
            print(f"{megabytes} MB, pgbadger --jobs 2: {theirs}")
            processor = ours.processor_seconds / theirs.processor_seconds
            print(
                f"ratio: {ours.seconds / theirs.seconds:.2f} of pgBadger's time ({processor:.2f} of its processor time)"
            )


if __name__ == "__main__":
    main()
