"""How long the page takes to open in Chromium, for a scan and for ten copies of it.

Usage: python benchmarks/page_speed.py SCAN.tsv
"""

import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import Browser, sync_playwright

from analyzer.flows.tsv import FlowFile, read_flows
from analyzer.views.contents import Contents
from analyzer.views.html import as_html

RUNS = 5
SEARCH = """node => new Promise(done => {
    const start = performance.now();
    new MutationObserver(() => document.body.ariaBusy === "false" && done(performance.now() - start))
        .observe(document.body, {attributes: true});
    const box = document.getElementById("search");
    box.value = node;
    box.dispatchEvent(new Event("input"));
    box.dispatchEvent(new KeyboardEvent("keydown", {key: "Enter"}));
})"""
NOTE_OPENING = """new MutationObserver(
    () => document.body?.ariaBusy === "false" && (window.opened ??= performance.now())
).observe(document, {attributeFilter: ["aria-busy"], subtree: true})"""


def copies(file: FlowFile, count: int) -> FlowFile:
    """Each copy has repositories of its own, and all share the resources: the most there can be to draw."""
    flows = [replace(flow, code=f"copy{at}-{flow.code}") for at in range(count) for flow in file.flows]
    return replace(file, flows=flows)


def measure(browser: Browser, page_file: Path, node: str) -> tuple[float, float]:
    """Seconds until the overview is drawn, and then from a search until the node is."""
    with browser.new_context() as context:
        page = context.new_page()
        page.add_init_script(NOTE_OPENING)
        page.goto(page_file.as_uri())
        page.wait_for_selector("body[aria-busy=false]")
        return page.evaluate("opened") / 1000, page.evaluate(SEARCH, node) / 1000


def main(path: str) -> None:
    scan = read_flows(path)
    [(busiest, _)] = Counter(flow.resource for flow in scan.flows).most_common(1)
    first = 0.0
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        for file in (scan, copies(scan, 10)):
            page_file = Path(folder, "page.html")
            page_file.write_text(as_html(Contents(file)), "utf-8")
            runs = [measure(browser, page_file, busiest) for _ in range(RUNS)]
            opening, search = map(statistics.median, zip(*runs, strict=True))
            first = first or opening
            print(
                f"{len(file.flows):>7,} rows, {page_file.stat().st_size / 1e6:.1f} MB: opens in {opening:.2f} s "
                f"({opening / first:.1f}x), shows {busiest} in {search:.2f} s"
            )


if __name__ == "__main__":
    main(sys.argv[1])
