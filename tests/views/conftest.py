import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests.servers import program

MERMAID = Path(__file__).parent / "node_modules/mermaid/dist/mermaid.min.js"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=[*QUIET, LOOPBACK_ONLY])


@pytest.fixture
def page(browser):
    """Fails the test on a console error or a dialog. `page.requests` lists what was fetched."""
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.requests, page.errors = [], []
        page.on("request", lambda request: request.is_navigation_request() or page.requests.append(request.url))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        page.on("pageerror", lambda error: page.errors.append(error.stack))
        page.on("dialog", lambda dialog: (page.errors.append(dialog.message), dialog.dismiss()))
        yield page
        assert page.errors == []


@pytest.fixture
def server(tmp_path):
    """Serves `tmp_path` on loopback, to pages of any origin."""

    class Handler(http.server.SimpleHTTPRequestHandler):
        def end_headers(self):
            self.send_header("Access-Control-Allow-Origin", "*")
            super().end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as running:
        threading.Thread(target=running.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{running.server_port}"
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
