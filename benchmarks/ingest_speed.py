"""Times `dfg ingest` on generated PostgreSQL stderr logs, and shows its peak memory at each size.

    python benchmarks/ingest_speed.py [MEGABYTES...]

The log is piped in, so it needs no disk. Its statements carry fresh literals, trace ids and sessions throughout.
"""

import os
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import datetime, timedelta

INGEST = [sys.executable, "-c", "from analyzer.cli.main import dfg; dfg()", "ingest", "-", "-o", os.devnull]
READ_ONLY = [sys.executable, "-c", "import sys\nfor line in sys.stdin: pass"]
TABLES = 200


def transactions() -> Iterator[bytes]:
    """What `log_min_duration_statement = 0` prints for a mix of the simple and the extended protocol."""
    chance = random.Random(1)
    for number in range(sys.maxsize):
        time = datetime(2026, 3, 1) + timedelta(milliseconds=7 * number)
        prefix = f"{time.isoformat(' ', 'milliseconds')} UTC [{1000 + number // 500 + number % 20}] desk@library "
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


def measure(command: list[str], megabytes: int) -> tuple[int, float, float]:
    """The lines fed, and the command's CPU seconds and peak megabytes."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdin
    lines, room = 0, megabytes * 10**6
    with process.stdin:
        for text in transactions():
            room -= process.stdin.write(text)
            lines += text.count(b"\n")
            if room <= 0:
                break
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the command failed")
    return lines, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    sizes = [int(size) for size in sys.argv[1:]] or [100, 1000]
    lines, seconds, _ = measure(READ_ONLY, sizes[0])
    floor = lines / seconds
    for megabytes in sizes:
        lines, seconds, peak = measure(INGEST, megabytes)
        rate = lines / seconds
        print(f"{megabytes} MB: {rate:,.0f} lines a CPU second ({floor / rate:.0f}x a bare read), peak {peak:.0f} MB")


if __name__ == "__main__":
    main()
