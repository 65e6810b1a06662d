"""Run the fixture system, record it, and diff: exactly the planted flows must stand out."""

import json

import pytest

from tests.helpers import dfg, scan
from tests.loop.shop import FIXTURES, REPOS, run_shop

UNREQUESTED = [("db:coupons", "shop:shop/orders.py"), ("redis:trending", "shop:shop/catalog.py")]
"""One day's log is enough to judge these. A script or an unsent task needs a month's."""
DEAD = [
    *UNREQUESTED,
    ("task:billing.refund", "billing:billing/tasks.py"),
    ("billing:billing/tasks.py", "db:refunds"),
    ("db:customers", "reports:nightly.py"),
    ("reports:nightly.py", "s3:shop-marketing"),
]


def undocumented(database_user, redis_user):
    return {("db:wishlists", database_user), (database_user, "db:products"), (redis_user, "redis:banner")}


@pytest.fixture(scope="module")
def static(tmp_path_factory):
    path = tmp_path_factory.mktemp("scan") / "static.tsv"
    path.write_text(scan(REPOS, "--no-cache").stdout)
    return path


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    folder = tmp_path_factory.mktemp("day")
    run_shop(folder)
    assert dfg("ingest", folder / "postgres.log", folder / "redis.log", "-o", folder / "logs.tsv").exit_code == 0
    return folder


def findings(static, *runtime):
    result = dfg("diff", static, *runtime, "--format", "json", "--fail-on", "dead,undocumented")
    assert result.exit_code == 1, result.stderr
    flows = json.loads(result.stdout)["flows"]
    return [
        sorted((flow["source"], flow["target"]) for flow in flows if flow["verdict"] == verdict)
        for verdict in ("dead", "undocumented")
    ]


TRACED = [sorted(DEAD), sorted(undocumented("backoffice:restock.py", "backoffice:restock.py"))]


def test_the_committed_runtime_file(static):
    assert findings(static, FIXTURES / "runtime.tsv") == TRACED


def test_a_trace(static, day):
    assert findings(static, day / "trace.tsv") == [UNREQUESTED, TRACED[1]]


def test_the_servers_logs(static, day):
    assert findings(static, day / "logs.tsv") == [UNREQUESTED, sorted(undocumented("app:backoffice", "app:127.0.0.1"))]


@pytest.mark.parametrize("by", ["line", "file", "repo"])
def test_a_history_of_traces(static, day, by):
    history = day / f"by-{by}.tsv"
    assert dfg("aggregate", FIXTURES / "runtime.tsv", day / "trace.tsv", "--by", by, "-o", history).exit_code == 0
    assert findings(static, history) == TRACED


@pytest.mark.parametrize("name", ["trace.tsv", "logs.tsv"])
def test_no_customer_is_named(day, name):
    assert "ada@example.com" in (day / "postgres.log").read_text()
    assert "example.com" not in (day / name).read_text()
