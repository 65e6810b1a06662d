import json
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import elasticsearch
import pytest

from tests.helpers import dfg
from tests.logs.samples import SECRET, counts, ingest, json_lines

DELETE = f"DELETE FROM loans WHERE member = '{SECRET}'"
HIT = {"_id": "1", "_source": {"db": {"statement": DELETE}}}


@pytest.mark.parametrize(
    ("document", "count"),
    [
        ({"db.statement": DELETE}, 1),
        ({"_id": "1", "fields": {"db.statement": [DELETE]}}, 1),
        ({"took": 1, "hits": {"hits": [HIT, HIT]}}, 2),
        ({"@message": f"SQL {DELETE}"}, 1),
        ({"message": DELETE}, 1),
        ({"message": f"(0.002) {DELETE}; args=('secret',); alias=default"}, 1),
        ({"message": "DELETE FROM loans WHERE a = 'o\\'neil from secret'"}, 1),
        ({"message": f"Delete from loans requested by {SECRET}"}, 0),
        ({"message": DELETE, "severity": "ERROR"}, 0),
        ({"db": {"statement": DELETE}, "event": {"outcome": "failure"}}, 0),
    ],
)
def test_document_shapes(document, count):
    assert counts(ingest(json_lines(document, HIT))) == {"write db:loans": count + 1}


def test_fields_of_ones_own():
    log = json_lines({"q": {"text": DELETE, "ms": 12}, "who": "desk", "at": 1772359200000})
    fields = [f"--field={field}" for field in ("statement=q.text", "duration=q.ms", "app=who", "time=at")]
    [row] = ingest(log, *fields).rows
    assert row[0] == "app:desk"
    assert row[4].startswith("count: 1, median time: 12 ms, first: 2026-03-01T10:00:00Z")


def test_requests():
    http = {"request": {"method": "post"}, "response": {"status_code": 201}}
    log = json_lines({"http": http, "url": {"domain": "a.example", "original": f"/loans/7?{SECRET}"}})
    assert counts(ingest(log)) == {"write http:a.example/loans/*": 1}


@contextmanager
def cluster(version, healthy_shards=1):
    """Speaks the scroll API: three pages of two hits. Yields its URL and the clients that searched."""
    pages, clients = [[HIT, HIT]] * 3, set()

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, body = 200, {"version": version}
            if self.headers.get("Authorization") != "ApiKey secret-key":
                status, body = 401, {"error": {"root_cause": [{"reason": SECRET}]}}
            elif self.command == "POST":
                clients.add(self.headers["User-Agent"].partition("/")[0])
                shards = {"total": 1, "successful": healthy_shards, "skipped": 0}
                body = {"_scroll_id": "s", "_shards": shards, "hits": {"hits": pages.pop() if pages else []}}
            data = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.send_header("X-Elastic-Product", "Elasticsearch")
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_DELETE = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", clients
        finally:
            server.shutdown()


CURRENT = {"number": f"{elasticsearch.VERSION[0]}.0.0"}


@pytest.mark.parametrize(
    ("version", "client"),
    [
        (CURRENT, "elasticsearch-py"),
        ({"number": "2.13.0", "distribution": "opensearch"}, "opensearch-py"),
        ({"number": "7.10.2"}, "opensearch-py"),
    ],
)
def test_a_live_cluster_is_read_to_its_last_page(version, client):
    with cluster(version) as (url, clients):
        result = dfg("ingest", url, "--index", "logs-*", env={"ELASTICSEARCH_API_KEY": "secret-key"})
    assert counts(result) == {"write db:loans": 6}
    assert clients == {client}
    assert "secret" not in result.stdout + result.stderr


@pytest.mark.parametrize(("key", "shards", "message"), [("secret-typo", 1, "HTTP 401"), ("secret-key", 0, "shard")])
def test_a_cluster_that_fails_is_an_error(key, shards, message):
    with cluster(CURRENT, shards) as (url, _):
        result = dfg("ingest", url, "--index", "logs-*", env={"ELASTICSEARCH_API_KEY": key})
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "secret" not in result.stderr


def test_credentials_in_the_url_and_a_missing_extra(monkeypatch):
    with cluster(CURRENT) as (url, clients):
        refused = dfg("ingest", url.replace("//", "//desk:secret@"), "--index", "logs")
        monkeypatch.setitem(sys.modules, "elasticsearch", None)
        missing = dfg("ingest", url, "--index", "logs")
    assert (refused.exit_code, missing.exit_code, clients) == (2, 2, set())
    assert "secret" not in refused.stderr
    assert "[elasticsearch]" in missing.stderr
