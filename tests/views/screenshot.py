"""Makes docs/page.png, which the README shows: a table of the fixture system, with the verdicts of its log.

Usage: python -m tests.views.screenshot
"""

import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.helpers import dfg, scan
from tests.views import browsers
from tests.views.samples import render

ROOT = Path(__file__).parents[2]


def main():
    static = scan(ROOT / "fixtures/repos").stdout
    diff = dfg("diff", "-", ROOT / "fixtures/runtime.tsv", "--format", "tsv", stdin=static).stdout
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "page.html")
        file.write_text(render(diff, "html"), "utf-8")
        page = browsers.chromium(playwright).new_page(viewport={"width": 1280, "height": 600})
        page.goto(f"{file.as_uri()}#focus=db:customers")
        page.wait_for_selector("body[aria-busy=false]")
        page.screenshot(path=ROOT / "docs/page.png")


if __name__ == "__main__":
    main()
