"""`gs://` URLs, read by the real gcsfs from a stand-in for Cloud Storage's JSON API."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.helpers import dfg_process
from tests.logs.samples import SAMPLES, SQL, counts, postgres_lines
from tests.logs.test_sources import LOG, packed, zipped

OBJECTS = {
    "day/a.gz": packed(LOG, "gz"),
    "day/b.zip": zipped({"b": SAMPLES["elk"][0]}),
}
# Enough that some go to worker processes, which fetch them themselves.
OBJECTS |= {
    f"day/c {digit}.log": postgres_lines(*[f"DELETE FROM fines WHERE note = '{digit * 3000}'"] * 100).encode()
    for digit in "123456"
}
# No credentials are looked for, and no server is asked but the stand-in.
OFFLINE = {
    "FSSPEC_GS_TOKEN": "anon",
    "FSSPEC_GCS_TOKEN": "anon",
    "NO_GCE_CHECK": "true",
    "GCSFS_NO_TELEMETRY": "1",
    "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
    "no_proxy": "127.0.0.1",
}


def described(name):
    return {"kind": "storage#object", "bucket": "logs", "name": name, "size": str(len(OBJECTS[name]))}


class Storage(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        bucket, name = map(unquote, re.search(r"/b/([^/]+)(?:/o/?)?(.*)", url.path).groups())
        if bucket != "logs" or "Authorization" in self.headers:
            self.answer(403, {"error": {"code": 403, "message": "Access denied"}})
        elif not name:
            self.answer(
                200, {"items": [described(each) for each in OBJECTS if each.startswith(query.get("prefix", ""))]}
            )
        elif name not in OBJECTS:
            self.answer(404, {"error": {"code": 404, "message": "No such object"}})
        elif query.get("alt") == "media":
            first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
            self.answer(206, OBJECTS[name][int(first) : int(last) + 1 if last else None])
        else:
            self.answer(200, described(name))

    def answer(self, status, body):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def settings():
    with ThreadingHTTPServer(("127.0.0.1", 0), Storage) as server:
        threading.Thread(target=server.serve_forever).start()
        yield OFFLINE | {"STORAGE_EMULATOR_HOST": f"http://127.0.0.1:{server.server_port}"}
        server.shutdown()


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("gs://logs/day/", dict.fromkeys(SQL, 2) | {"write db:fines": 600}),
        ("gs://logs/*/*.gz", SQL),
        ("gs://logs/day/a.gz", SQL),
    ],
)
def test_a_folder_a_pattern_and_an_object(settings, url, expected):
    result = dfg_process("ingest", url, "-j", 2, env=settings)
    assert counts(result) == expected, result.stderr
    assert all(line.startswith("gs://logs/day/") for line in result.stderr.splitlines()), result.stderr


@pytest.mark.parametrize(
    ("url", "cause"), [("gs://logs/night.log", "no such object"), ("gs://other/a", "Access denied")]
)
def test_what_cannot_be_fetched_is_an_error(settings, url, cause):
    result = dfg_process("ingest", url, env=settings)
    assert result.exit_code == 2
    assert f"{url}: " in result.stderr
    assert cause in result.stderr
