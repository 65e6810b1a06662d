"""A front end that spells a route's path may call it."""

import pytest

from tests.check.scenes import FLASK, Scene, code
from tests.helpers import write_files
from tests.queries.test_unproven import doubts, report

ROUTE = code(FLASK, '@app.get("/api/orders/<int:id>/notes")\ndef notes(id):\n    return ""')
NAME = "http:shop/api/orders/*/notes"
CALLERS = {
    "fetch.js": "fetch(`/api/orders/${order.id}/notes?all=1`)",
    "joined.js": "$.get('/api/orders/' + ids[0] + '/notes')",
    "base.ts": "const url = `${config.base}/orders/${id}/notes${query}`",
    "client.tsx": "client.get<Note[]>(`orders/${id}/notes/`)",
    "page.html": '<a href="/api/orders/{{ order.id }}/notes">Notes</a>',
    "probe.sh": "curl https://shop.example.com/api/orders/7/notes",
}
OTHERS = {
    "comment.js": "// fetch('/api/orders/1/notes')",
    "imports.js": "import notes from './orders/1/notes'",
    "longer.js": "fetch('/api/orders/1/notes/2'); fetch('/api/orders/1/notesheet')",
    "other.js": "fetch('/api/carts/1/notes'); const tab = 'notes'",
    "link.html": '<a href="/notes">Notes</a>',
    "README.md": "GET /api/orders/1/notes",
}


def test_the_path_counts_where_it_could_be_requested(tmp_path):
    shop, site = write_files(tmp_path / "shop", {"web.py": ROUTE}), tmp_path / "site"
    write_files(site, CALLERS | OTHERS | {"serve.py": ""})
    found = report("impact", shop, site, "--remove", "shop:web.py")
    places = {place for kind, place in doubts(found["unproven"], NAME) if kind == "mention"}
    assert places == {f"site:{path}:1" for path in CALLERS}


@pytest.mark.parametrize(("files", "verdict"), [({}, "safe"), ({"app.js": CALLERS["fetch.js"]}, "unproven")])
def test_a_route_cannot_go_with_its_last_python_caller(tmp_path, files, verdict):
    caller = 'import requests\ndef pull():\n    requests.get(f"http://shop/api/orders/{input()}/notes")\n'
    shop = write_files(tmp_path / "shop", {"web.py": ROUTE} | files)
    sync = write_files(tmp_path / "sync", {"pull.py": caller})
    assert report("impact", shop, sync, "--remove", "shop:web.py", "--remove", "sync:pull.py")["verdict"] == verdict


def test_check_names_the_caller_of_a_removed_route(tmp_path):
    scene = Scene(tmp_path, {"web.py": ROUTE, "static/app.js": CALLERS["fetch.js"]})
    assert "static/app.js:1" in scene.run({"web.py": FLASK}).stdout
