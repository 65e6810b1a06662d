"""`dfg scan --scheduler` on a real Dask cluster, whose workers are processes on loopback."""

import os
import signal

import pytest
from distributed import Client, LocalCluster

from analyzer import api
from tests.helpers import dfg, git_repository, reading, scan, write_files

RULES = '[flows]\n"acme.fetch" = { call = "acme.fetch(bucket)", op = "GET", reads = "s3:{bucket}" }\n'
HELPER = 'import sqlite3\n\n\ndef load(table):\n    sqlite3.connect("a").execute(f"SELECT id FROM {table}")\n'


@pytest.fixture(scope="module")
def client():
    ports = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **ports) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def both_ways(client, *arguments):
    here = dfg("scan", *arguments, "--no-cache")
    there = dfg("scan", *arguments, "--no-cache", "--scheduler", client.scheduler.address)
    assert there == here
    return there


def test_a_cluster_gives_the_output_of_a_local_scan(tmp_path, client):
    shop = {
        # Neither this import nor this file is among what is sent at first.
        "app.py": """
            import acme, boto3, importlib, json
            importlib.import_module("common.db").load("orders")
            acme.fetch("invoices")
            boto3.client("s3").get_object(Bucket=json.load(open("stores.settings"))["bucket"], Key="a")
        """,
        "stores.settings": '{"bucket": "exports"}',
        "crash.py": "x = " + "not " * 20_000 + "y",
        "report.sql": "SELECT total FROM sales;",
    }
    git_repository(tmp_path / "repos/shop", shop)
    git_repository(tmp_path / "repos/common", {"common/__init__.py": "", "common/db.py": HELPER})
    git_repository(tmp_path / "repos/billing", {"pay.py": "from common.db import load\nload('payments')\n"})
    rules = write_files(tmp_path / "rules", {"more/acme.toml": RULES})
    result = both_ways(client, tmp_path / "repos", "--rules", rules, "--columns")
    assert {"orders", "payments", "sales"} <= result.tables
    assert {"s3:invoices -> shop:app.py", "s3:exports -> shop:app.py"} <= result.edges
    assert result.stdout.count("# dfg-unread") == 1


def test_a_bad_rule_is_reported_under_its_own_path(tmp_path, client):
    write_files(tmp_path, {"shop/a.py": reading("a"), "bad.toml": "[flows\n"})
    result = both_ways(client, tmp_path / "shop", "--rules", tmp_path / "bad.toml")
    assert result.exit_code == 2
    assert str(tmp_path / "bad.toml") in result.stderr


def test_a_repository_with_an_environment_keeps_its_packages(tmp_path, client):
    packages = ".venv/lib/python3.11/site-packages"
    files = {"a.py": "import store\nstore.load('a')\n", ".venv/pyvenv.cfg": "", f"{packages}/store.py": HELPER}
    git_repository(tmp_path / "shop", {**files, ".gitignore": ".venv\n"})
    git_repository(tmp_path / "billing", {"b.py": reading("b")})
    assert both_ways(client, tmp_path).tables == {"a", "b"}


def test_what_a_cluster_found_is_reused_without_it(tmp_path, client):
    shop = write_files(tmp_path / "shop", {"a.py": reading("reused")})
    first, work = scan(shop, "--scheduler", client.scheduler.address), []
    again = api.scan(shop, options=api.Options(on_progress=lambda *news: work.append(news)))
    assert (first.tables, [flow.resource for flow in again.flows], work) == ({"reused"}, ["db:reused"], [])


def test_a_worker_that_is_killed_midway_costs_nothing(tmp_path, client):
    for name in "abcd":
        git_repository(tmp_path / name, {f"{name}.py": reading(name)})
    pids, killed = client.run(os.getpid), []

    def kill_a_busy_worker(done, total):
        busy = [worker for worker, tasks in client.processing().items() if tasks]
        if busy and not killed:
            killed.append(pids[busy[0]])
            os.kill(killed[0], signal.SIGKILL)

    options = api.Options(cache=False, scheduler=client.scheduler.address, on_progress=kill_a_busy_worker)
    assert api.scan(tmp_path, options=options) == api.scan(tmp_path, options=api.Options(cache=False))
    assert killed
