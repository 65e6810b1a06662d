"""Shows how `dfg diff`, `dfg aggregate` and `dfg unused` grow: CPU time for ROWS rows over that for a tenth.

It also prints the peak memory of each, for ROWS rows.

Usage: python benchmarks/rows_speed.py [ROWS]
"""

import os
import sys
import tempfile
from pathlib import Path

from scan_speed import DFG, Cost, run


def write_system(folder: Path, rows: int) -> tuple[Path, Path]:
    """Half the rows are a scan and half a log, with drifted lines, wildcards, bare applications and one hot table."""
    static, runtime = folder / "static.tsv", folder / "runtime.tsv"
    with static.open("w") as scan, runtime.open("w") as log:
        for number in range(rows // 2):
            repo, path, line = f"repo{number // 20 % 90}", f"pkg{number // 20}/models.py", 10 + number % 20 * 30
            name = {0: "db:users", 1: f"redis:k{number}:*"}.get(number % 10, f"db:t{number // 4}")
            scan.write(f"{name}\t{path}:{line} (SELECT)\t{repo}:{path}\t1\tfunction: f{line}, rule: dbapi.execute\n")
            logged = f"db:other{number}" if number % 25 == 7 else name.replace("*", "x")
            caller = f"SELECT\tapp:{repo}-web" if number % 7 == 0 else f"{path}:{line + 3} (SELECT)\t{repo}:{path}"
            day = f"2026-03-{1 + number % 28:02}"
            log.write(
                f"{logged}\t{caller}\t1\tcount: 5, first: {day}T01:00:00Z, last: {day}T02:00:00Z, days: {day}=5\n"
            )
    return static, runtime


def cost(*arguments: str | Path) -> Cost:
    """The commands here use no cache."""
    return run([*DFG, *arguments], Path(os.devnull))


def measure(rows: int) -> dict[str, Cost]:
    with tempfile.TemporaryDirectory() as folder:
        static, runtime = write_system(Path(folder), rows)
        return {
            "diff": cost("diff", static, runtime),
            "aggregate": cost("aggregate", runtime, runtime),
            "unused": cost("unused", static, static),
        }


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    small, large = measure(rows // 10), measure(rows)
    print(f"{'':10}{rows // 10:>12,}{rows:>12,}  ratio (10 is linear)  peak MB")
    for name in small:
        few, many = small[name].cpu, large[name].cpu
        print(f"{name:10}{few:>11.1f}s{many:>11.1f}s{many / few:>7.1f}{large[name].megabytes:>24,.0f}")


if __name__ == "__main__":
    main()
