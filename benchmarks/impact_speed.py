"""Shows how `dfg impact` grows after the scan: CPU time for ROWS flows and calls over that for a tenth.

Usage: python benchmarks/impact_speed.py [ROWS]
"""

import gc
import sys
import time

from analyzer.flows.entries import Entry
from analyzer.flows.flow import Details, Flow
from analyzer.flows.graph import CallGraph, Link, Symbol
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import ScanResult
from analyzer.impact.assess import assess
from analyzer.impact.formats import format_impact


def system(rows: int) -> ScanResult:
    """Ten repositories, with routes over chains of helpers, one hot table, wildcards and unnamed flows."""
    flows, symbols, links = [], [], []
    for number in range(rows // 2):
        repo, path, line = f"repo{number // 5 % 10}", f"pkg{number // 50}/dao.py", 1 + number % 50 * 10
        name = {0: "db:users", 1: f"redis:k{number // 70}:*"}.get(number % 5, f"db:t{number // 7}")
        name = "db:?" if number % 1000 == 3 else name
        writes, function = number % 7 < 2, f"f{number}"
        operation = "INSERT" if writes else "SELECT"
        flows.append(Flow.at(Location(repo, path, line), operation, Resource(name), writes, Details(function=function)))
        symbol = f"{repo}:{path}::{function}"
        symbols.append(
            Symbol(symbol, "function", line, line + 5, () if number % 5 else (Entry.route("GET", f"/{number}"),))
        )
        if number % 5:
            links.append(Link(symbols[-2].id, symbol, line - 9, "call"))
    return ScanResult([], flows, [], [], CallGraph(symbols, links))


def measure(rows: int, target: str) -> float:
    gc.collect()
    gc.disable()  # As the command does.
    scan_result = system(rows)
    start = time.process_time()
    "".join(format_impact(assess(scan_result, {}, [target], None), "text", complete=True))
    return time.process_time() - start


def main() -> None:
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    print(f"{'target':10}{rows // 10:>12,}{rows:>12,}  ratio (10 is linear)")
    for target in ("repo0", "db:users"):
        small, large = measure(rows // 10, target), measure(rows, target)
        print(f"{target:10}{small:>11.1f}s{large:>11.1f}s  {large / small:.1f}")


if __name__ == "__main__":
    main()
