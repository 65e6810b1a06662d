"""Each case is a scan, a log, and the verdicts of the scan's rows followed by those of unexplained log rows."""

import pytest

from tests.diff.rows import code, judged, row

C, D, U, N = "confirmed", "dead", "undocumented", "no-evidence"

READ = code("shop:orders/api.py:10", "SELECT", "db:orders", "function: Orders.load")
READ_BELOW = code("shop:orders/api.py:80", "SELECT", "db:orders", "function: Orders.export")
READ_ELSEWHERE = code("shop:jobs/report.py:5", "SELECT", "db:orders", "function: Report.run")
BILLING_READ = code("billing:sync.py:5", "SELECT", "db:orders")
OLD = code("shop:old.py:3", "SELECT", "db:legacy")
INSERT = code("shop:orders/api.py:30", "INSERT", "db:orders")
DELETE = code("shop:orders/api.py:50", "DELETE", "db:orders")
UPLOAD = code("shop:orders/api.py:60", "PUT", "s3:invoices")
ANY_READ = row("app:?", "SELECT", "db:orders")
SLOW_LOG = "# dfg-log format: slow, partial: slow queries only, covers: app:? reads db\n"


def at(line, node="shop:orders/api.py", operation="SELECT", resource="db:orders", metadata=""):
    return row(node, f"{node.partition(':')[2]}:{line} ({operation})", resource, f"count: 1, {metadata}")


def route(repo, method, path, line=1):
    return code(f"{repo}:views.py:{line}", method, f"http:{repo}{path}", "serves: yes")


def view(line, name, table):
    place, metadata = f"shop:migrations/1.sql:{line}", f"migration: yes, view: {name}"
    return [code(place, "CREATE VIEW", f"db:{name}", metadata), code(place, "SELECT", f"db:{table}", metadata)]


CASES = {
    "by kind and direction": ([READ, OLD, INSERT, UPLOAD], [at(10)], [C, D, N, N]),
    "by repository": ([READ, BILLING_READ], [at(10)], [C, N]),
    "empty log": ([READ], [], [N]),
    "partial log": ([READ, OLD], [SLOW_LOG, ANY_READ], [C, N]),
    "partial beside complete": ([OLD], [SLOW_LOG, "# dfg-log format: all, covers: shop reads db\n"], [D]),
    "a logged ? covers nothing": ([UPLOAD], [row("app:shop", "PUT", "s3:?")], [N, N]),
    "a logged ? at the place": ([READ, OLD], [at(10), at(3, "shop:old.py", resource="db:?")], [C, N, N]),
    "a logged ? of a kind never used": ([READ], [row("app:shop", "PUT", "s3:?")], [N, U]),
    "unknown table": ([READ], [at(10), at(12, resource="db:other")], [C, U]),
    "another file": ([READ], [at(10, "shop:new.py")], [D, U]),
    "exact line": ([READ, READ_BELOW], [at(10)], [C, D]),
    "drifted line": ([READ, READ_BELOW], [at(17)], [C, D]),
    "drifted to between two": ([READ, READ_BELOW], [at(44)], [C, C]),
    "drifted onto the other": ([READ, READ_BELOW], [at(80), at(150)], [C, C]),
    "drifted, with the function": ([READ, READ_BELOW], [at(70, metadata="function: load")], [C, D]),
    "file with no line": (
        [READ, READ_BELOW, READ_ELSEWHERE],
        [row("shop:orders/api.py", "SELECT", "db:orders")],
        [C, C, D],
    ),
    "base name": ([READ, READ_ELSEWHERE], [row("api.py", "api.py:11 (SELECT)", "db:orders")], [C, D]),
    "absolute path": ([READ, READ_ELSEWHERE], [row("app:?", "/srv/x/orders/api.py:9 (SELECT)", "db:orders")], [C, D]),
    "same base name, other folder": ([READ], [at(10, "shop:users/api.py")], [D, U]),
    "repository under another name": ([READ, OLD], [at(10, "store:orders/api.py")], [C, D]),
    "unscanned repository": ([READ, OLD], [at(10), at(10, "crm:orders/api.py")], [C, D, U]),
    "class": ([READ, READ_ELSEWHERE], [row("app:shop", "Report::run (SELECT)", "db:orders")], [D, C]),
    "class and method": ([READ, READ_BELOW], [row("app:?", "Orders::export (SELECT)", "db:orders")], [D, C]),
    "unscanned class": ([READ], [row("app:shop", "Feed::load (SELECT)", "db:orders")], [D, U]),
    "a controller is not the caller": ([READ], [row("app:shop", "order_list (SELECT)", "db:orders")], [C]),
    "a controller may call others": (
        [READ, READ_ELSEWHERE],
        [row("app:shop", "load (SELECT)", "db:orders", "count: 1, controller: load")],
        [C, C],
    ),
    "the reads inside a log of writes": (
        [READ, OLD],
        ["# dfg-log format: postgres, covers: app:? writes db\n", ANY_READ],
        [C, N],
    ),
    "application": ([READ, OLD, BILLING_READ], [row("app:shop-web", "SELECT", "db:orders")], [C, D, N]),
    "unplaced application": ([READ, OLD], [row("app:storefront", "SELECT", "db:orders")], [C, D]),
    "a tool": ([READ, OLD], [row("app:psql", "SELECT", "db:orders")], [N, N, U]),
    "a second application": ([READ], [at(10), row("app:reporting", "SELECT", "db:orders")], [C, U]),
    "no caller": ([READ, BILLING_READ, OLD], [ANY_READ], [C, C, D]),
    "an address": ([READ, OLD], [row("app:10.0.0.7", "SELECT", "db:orders")], [C, D]),
    "another server": (
        [READ, *(code(f"crm:a.py:{n}", "SELECT", f"db:t{n}") for n in range(1, 6))],
        [ANY_READ],
        [C] + [N] * 5,
    ),
    "operation": ([INSERT, DELETE], [row("app:?", "INSERT", "db:orders")], [C, D]),
    "an ORM's save": (
        [code("shop:a.py:1", "UPDATE", "db:t", "rule: django.save")],
        [row("app:?", "INSERT", "db:t")],
        [C],
    ),
    "wildcard": ([code("shop:a.py:1", "SELECT", "db:events_*")], [row("app:?", "SELECT", "db:events_2026")], [C]),
    "a logged * is one id": (
        [code("shop:a.py:1", "GET", "redis:user:*"), code("shop:a.py:9", "GET", "redis:user:*:cart")],
        [row("app:?", "GET", "redis:user:*")],
        [C, D],
    ),
    "also": ([code("shop:a.py:1", "PUT", "s3:live", "also: s3:dev | s3:qa")], [row("app:?", "PUT", "s3:qa")], [C]),
    "log without the schema": ([code("shop:a.py:1", "SELECT", "db:sales.orders")], [ANY_READ], [C]),
    "log with another schema": ([READ], [row("app:?", "SELECT", "db:archive.orders")], [N, U]),
    "server as prefix": ([READ, READ_ELSEWHERE], ["mysql:orders\trun\tReport\t0.5\tQPS: 1.2\n"], [D, C]),
    "database as prefix": ([INSERT], ["backend:api.py\tapi.py:31 (INSERT)\tsales:orders\n"], [C]),
    "never dead": (
        [
            code("shop:a.py:1", "SELECT", "db:?"),
            code("shop:a.py:2", "SELECT", "db:${TABLE}"),
            code("shop:a.py:3", "SELECT", "db:b", "setting: TABLE"),
            code("shop:a.py:4", "SELECT", "db:c", "may: lazy load"),
            code("shop:migrations/1.py:4", "SELECT", "db:d", "migration: yes"),
            READ,
        ],
        [at(10)],
        [N, N, N, N, N, C],
    ),
    "a migration explains nothing": (
        [code("shop:m/1.py:4", "SELECT", "db:orders", "migration: yes")],
        [ANY_READ],
        [N, U],
    ),
    "views": (
        [*view(1, "totals", "orders"), *view(2, "top", "totals"), *view(3, "stale", "legacy")],
        [row("app:?", "SELECT", "db:top")],
        [C, C, C, C, N, D, U],
    ),
    "a table's read is not its view's": ([*view(1, "totals", "orders"), READ], [ANY_READ], [N, D, C]),
    "a library runs under its user's name": (
        [code("shop:a.py:1", "SELECT", "db:t", "via: lib:db.py:7"), code("lib:db.py:20", "SELECT", "db:orders")],
        [row("app:shop", "SELECT", "db:orders")],
        [D, C],
    ),
    "a trigger": (
        [code("shop:s.sql:1", "INSERT", "db:audit", "view: log_it"), INSERT],
        [at(30, operation="INSERT")],
        [N, C],
    ),
    "an SQL file that Python ran": ([code("shop:q.sql:1", "SELECT", "db:orders"), READ], [at(10)], [N, C]),
    "wrappers on the stack": (
        [READ, READ_BELOW, READ_ELSEWHERE],
        [
            at(
                7,
                "shop:lib/db.py",
                metadata="stack: lib/db.py:7 | lib/retry.py:2 | orders/api.py:10 | jobs/report.py:40",
            )
        ],
        [C, D, D],
    ),
    "a drifted stack": (
        [READ, READ_ELSEWHERE],
        [at(7, "shop:db.py", metadata="stack: db.py:7 | orders/api.py:25 | jobs/report.py:40")],
        [C, D],
    ),
    "Django's cache prefix": (
        [code("shop:a.py:1", "GET", "redis:menu", "rule: cache.get")],
        [row("app:shop", "GET", "redis::*:menu")],
        [C],
    ),
    "a library, and its user's flow": (
        [code("shop:a.py:1", "SELECT", "db:orders", "via: lib:db.py:7")],
        [row("lib:*", "SELECT", "db:orders")],
        [C],
    ),
    "merged lines drift apart": ([READ, READ_BELOW], [at(80, metadata="places: orders/api.py:30=2026-03-01")], [C, C]),
    "via": ([code("shop:a.py:1", "SELECT", "db:orders", "via: lib:db.py:7")], [at(7, "lib:db.py")], [C]),
    "via, and the stack tells which": (
        [code(f"shop:{name}.py:1", "SELECT", "db:orders", "via: db.py:7") for name in "ab"],
        [at(7, "shop:db.py", metadata="stack: db.py:7 | b.py:2")],
        [D, C],
    ),
    "routes": (
        [
            route("shop", "GET", "/orders/*", 1),
            route("shop", "GET", "/orders/*/items", 2),
            route("shop", "GET", "/orders/export", 3),
            route("shop", "POST", "/orders/*", 4),
            route("shop", "DELETE", "/orders/*", 5),
            route("billing", "GET", "/invoices"),
            code("shop:pay.py:1", "POST", "http:api.stripe.com/v1/charges"),
            code("billing:client.py:1", "GET", "http:shop/orders/*"),
        ],
        [row("app:?", method, "http:www.example.com/orders/*") for method in ("GET", "POST", "PUT")],
        [C, D, D, C, D, N, N, C, U],
    ),
    "an access log that names its clients, and no host": (
        [
            route("shop", "POST", "/orders"),
            route("shop", "POST", "/carts", 2),
            code("billing:a.py:1", "POST", "http:shop/orders"),
            code("billing:a.py:2", "POST", "http:pay.example/orders"),
        ],
        ["# dfg-log format: access, covers: app:billing writes http\n", row("app:billing", "POST", "http:*/orders")],
        [C, D, C, N],
    ),
    "each kind of log has its own names": ([READ, UPLOAD], [at(10), row("app:uploader", "PUT", "s3:invoices")], [C, C]),
    "a route's * may be a whole path": (
        [route("shop", "GET", "/cart"), route("shop", "GET", "/files/*", 2)],
        [row("app:?", "GET", f"http:www.example.com/{path}") for path in ("cart", "files/a/b")],
        [C, N, U],
    ),
    "a path that two serve": (
        [route("shop", "GET", "/health"), route("shop", "GET", "/cart", 2), route("billing", "GET", "/health")],
        [row("app:?", "GET", f"http:www.example.com/{path}") for path in ("health", "cart")],
        [C, C, N],
    ),
    "a client's log says nothing of routes": (
        [route("shop", "POST", "/cart"), *(code(f"shop:p.py:{n}", "POST", f"http:pay.example/v{n}") for n in (1, 2))],
        [at(1, "shop:p.py", "POST", "http:pay.example/v1")],
        [N, C, D],
    ),
    "repositories called db and app": (
        [code("db:a.py:1", "SELECT", "db:t"), code("app:b.py:1", "SELECT", "db:t")],
        [at(1, "db:a.py", resource="db:t")],
        [C, N],
    ),
    "a trace of the web server alone": (
        [
            code(f"shop:a.py:{line}", "SELECT", f"db:t{line}", f"entry: {entry}")
            for line, entry in enumerate(["route GET /", "route GET /old", "consumer kafka:orders"], 1)
        ],
        ["# dfg-log format: trace, covers: shop reads db\n", at(1, "shop:a.py", resource="db:t1")],
        [C, D, N],
    ),
    "a small repository on another server": ([READ, code("crm:a.py:1", "SELECT", "db:leads")], [ANY_READ], [C, N]),
    "no end is code": ([READ], ["10.0.0.1\tpush\tqueue::jobs\t1\n"], [N, N]),
}


@pytest.mark.parametrize(("static", "runtime", "expected"), CASES.values(), ids=CASES)
def test_verdicts(tmp_path, static, runtime, expected):
    assert [flow["verdict"] for flow in judged(tmp_path, static, runtime)] == expected


@pytest.mark.parametrize(
    ("static", "runtime", "cause"),
    [
        ([code("shop:orders/api.py:12", "SELECT", "db:?")], at(10), "probably the db:? at shop:orders/api.py:12"),
        ([READ], at(10, "shop:cron/sync.php"), "PHP"),
        ([READ], at(10, "crm:sync.py"), "crm was not scanned"),
        (["# dfg-unread repo: shop, path: b.py, reason: Python 2\n", READ], at(1, "shop:b.py"), "could not be read"),
    ],
)
def test_likely_cause(tmp_path, static, runtime, cause):
    assert cause in judged(tmp_path, static, [runtime])[-1]["reason"]


def test_suggests_the_logged_name_of_a_setting(tmp_path):
    static = [
        code("shop:a.py:1", "PUT", "s3:${REPORT_BUCKET}"),
        code("shop:b.py:1", "PUT", "s3:dev-avatars", "setting: A"),
    ]
    runtime = [row("app:?", "PUT", f"s3:{name}") for name in ("prod-avatars", "prod-reports")]
    assert [flow["probably"] for flow in judged(tmp_path, static, runtime)[:2]] == [
        "s3:prod-reports",
        "s3:prod-avatars",
    ]


def test_says_when_the_log_names_no_caller(tmp_path):
    assert "names no caller" in judged(tmp_path, [READ], [ANY_READ])[0]["reason"]
