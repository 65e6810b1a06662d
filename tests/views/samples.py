"""Flow files for the views' tests."""

from tests.helpers import dfg

COMMIT = "4f1c2d9a" * 5
AWKWARD = [
    "</script><img src=x onerror=alert(1)>",
    "say \"hi\" and 'bye'",
    "a[0](b){c}",
    "left|right",
    "`tick` ``two``",
    "back\\slash\\n\\N\\",
    "#35; &amp; %%{init}%% ; end",
    "__init__ *a* **b** $$x$$ fa:fa-car",
    "lifestyle:#1 direction LR",
    "[x](javascript:alert(1)) <!-- café 表",
]


def row(place, operation, resource, writes, weight=1, **metadata):
    """`place` is `repo:path:line`."""
    code, _, line = place.rpartition(":")
    source, target = (code, resource) if writes else (resource, code)
    pairs = ", ".join(f"{key}: {value}" for key, value in metadata.items())
    return f"{source}\t{code.partition(':')[2]}:{line} ({operation})\t{target}\t{weight}\t{pairs}\n"


def write(place, operation, resource, **metadata):
    return row(place, operation, resource, True, **metadata)


def read(place, operation, resource, **metadata):
    return row(place, operation, resource, False, **metadata)


SYSTEM = "".join(
    [
        f"# dfg-repository name: shop, remote: https://ci:hunter2@github.com/acme/shop.git, commit: {COMMIT}\n",
        f"# dfg-repository name: billing, remote: git@gitlab.com:acme/money/billing.git, commit: {COMMIT}\n",
        read("shop:api.py:10", "POST", "http:shop/orders", function="checkout", serves="yes"),
        write("shop:api.py:12", "INSERT", "db:orders", function="checkout"),
        write("shop:api.py:13", "SEND", "task:charge", function="checkout"),
        read("shop:cart.py:7", "SELECT", "db:carts", function="load"),
        read("billing:tasks.py:5", "RUN", "task:charge", function="charge"),
        read("billing:tasks.py:7", "SELECT", "db:orders", function="charge"),
        write("billing:tasks.py:8", "PUT", "s3:invoices", function="charge", key="*.pdf"),
        write("billing:tasks.py:9", "SEND", "kafka:paid", function="charge"),
        read("mail:worker.py:4", "CONSUME", "kafka:paid", function="listen"),
        read("mail:worker.py:6", "GET", "s3:invoices", function="listen", may="only if attached"),
    ]
)
UNKNOWN = write("shop:a.py:1", "INSERT", "db:?", reason="input") + read("billing:b.py:2", "SELECT", "db:?")
PATTERNS = "".join(
    [
        write("shop:a.py:1", "INSERT", "db:events_*"),
        read("billing:b.py:2", "SELECT", "db:events_2026"),
        write("shop:a.py:3", "PUT", "s3:prod-files", also="s3:dev-files"),
        read("mail:c.py:4", "GET", "s3:dev-files"),
    ]
)
RUNTIME_OF_OTHERS = (
    "mysql:shops\t_select\tmq/request.php\t0.01\tQPS: 0.12\n"
    "Feed\\Importer\trun\tmysql:shops\t1\t22 requests/hour\n"
    "src:web\tscribe\tlog_edit\t0.5\n"
    "log_edit\tscribe\tdst:indexer\n"
)


def awkward_rows():
    """Each awkward name as a repository's file, a function, a topic and a table."""
    return "".join(
        read(f"shop:{name}.py:1", "CONSUME", "kafka:start", function=name)
        + write(f"shop:{name}.py:2", "SEND", f"kafka:{name}", function=name, note=name)
        + read(f"mail:in.py:{at + 1}", "SELECT", f"db:{name}")
        for at, name in enumerate(AWKWARD)
    )


def crowd(repos, files):
    """Each file has a table of its own, and shares one with the next repository."""
    return "".join(
        write(f"repo{repo}:file{file}.py:1", "INSERT", f"db:own_{repo}_{file}")
        + write(f"repo{repo}:file{file}.py:2", "INSERT", f"db:shared_{repo}_{file}")
        + read(f"repo{(repo + 1) % repos}:file{file}.py:3", "SELECT", f"db:shared_{repo}_{file}")
        for repo in range(repos)
        for file in range(files)
    )


def render(tsv, form, *options):
    result = dfg("render", "-", "--format", form, *options, stdin=tsv)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def _step(place, operation, resource, function, entry, calls=0):
    writes = operation not in ("RUN", "SELECT")
    return row(place, operation, resource, writes, function=function, entry=entry, calls=calls)


PIPELINE = "".join(
    [
        _step("shop:api.py:3", "SELECT", "db:carts", "order", "command order"),
        _step("shop:api.py:4", "SEND", "task:scan-the-attachment", "order", "command order"),
        _step("shop:api.py:9", "SELECT", "db:wishes", "wish", "command wish"),
        _step("scanner:tasks.py:1", "RUN", "task:scan-the-attachment", "scan", "task scan-the-attachment"),
        _step("scanner:send.py:2", "SEND", "task:print-the-letter", "hand_on", "task scan-the-attachment", 3),
        _step("scanner:tasks.py:7", "RUN", "task:purge", "purge", "task purge"),
        _step("scanner:tasks.py:8", "DELETE", "db:letters", "purge", "task purge"),
        _step("scanner:tasks.py:11", "RUN", "task:print-the-letter", "print", "task print-the-letter"),
        _step("scanner:tasks.py:12", "PUT", "s3:letters-ready-to-print", "print", "task print-the-letter"),
        _step("post:daily.py:2", "SELECT", "s3:letters-ready-to-print", "collect", "command daily", 20),
        _step("post:daily.py:5", "INSERT", "db:collected_letters", "note", "command daily", "20.3"),
        _step("post:daily.py:9", "INSERT", "db:audit", "audit", "command daily", 201),
    ]
)
"""Each of its files also has a function that the way from `task:scan-the-attachment` does not lead through."""
