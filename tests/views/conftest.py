import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.views import browsers
from tests.views.samples import render

MERMAID = Path(__file__).parent / "node_modules/mermaid/dist/mermaid.min.js"
# Browsers log a failed request or stream even when the page handles it.
LOGGED_BY_BROWSERS = ("Failed to load resource", "Failed to read data from the ReadableStream")


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield getattr(browsers, os.environ.get("DFG_TEST_BROWSER", "chromium"))(playwright)


@pytest.fixture
def page(browser):
    """Fails the test on a script's error or a dialog. `page.requests` lists what was fetched."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.requests, page.errors = [], []

        def note_request(made):
            if not made.is_navigation_request() and not made.url.startswith("data:"):
                page.requests.append(made.url)

        def note_message(message):
            if message.type == "error":
                page.errors.append(message.text)

        page.on("request", note_request)
        page.on("console", note_message)
        page.on("pageerror", lambda error: page.errors.append(error.stack))
        page.on("dialog", lambda dialog: (page.errors.append(dialog.message), dialog.dismiss()))
        yield page
        assert [each for each in page.errors if not each.startswith(LOGGED_BY_BROWSERS)] == []


@pytest.fixture
def visit(page, tmp_path):
    """Opens a page, given its text."""

    def open_page(text, at=None, fragment=""):
        (tmp_path / "page.html").write_text(text, "utf-8")
        page.goto(f"{at or tmp_path.as_uri()}/page.html{fragment}")
        page.wait_for_selector("body[aria-busy=false]")

    return open_page


@pytest.fixture
def show(visit):
    """Opens the page that `dfg render` makes of a TSV."""
    return lambda tsv, *options, **where: visit(render(tsv, "html", *options), **where)


class Files(http.server.SimpleHTTPRequestHandler):
    """Serves any origin. With `?held`, half of a file waits for `server.release`; with `?cut`, it never comes."""

    def end_headers(self):
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Cache-Control", "no-store")
        super().end_headers()

    def copyfile(self, source, outputfile):
        data = source.read()
        outputfile.write(data[: len(data) // 2])
        if self.path.endswith("?held"):
            self.server.release.wait()
        if not self.path.endswith("?cut"):
            outputfile.write(data[len(data) // 2 :])


@pytest.fixture
def server(tmp_path):
    """Serves `tmp_path` on loopback, at `server.url`."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Files, directory=tmp_path)) as running:
        running.url, running.release = f"http://127.0.0.1:{running.server_port}", threading.Event()
        threading.Thread(target=running.serve_forever, args=[0.02]).start()
        yield running
        running.release.set()
        running.shutdown()


@pytest.fixture(scope="package")
def mermaid(browser):
    """Draws a diagram with the real Mermaid and its default limits, and returns the page that shows it."""
    if not MERMAID.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Mermaid is missing: npm ci --prefix tests/views")
    page = browser.new_page()
    page.add_script_tag(path=MERMAID)

    def draw(source):
        script = "async source => { document.body.innerHTML = (await mermaid.render('drawn', source)).svg }"
        page.evaluate(script, source)
        assert "Maximum text size" not in page.text_content("body")
        return page

    return draw
