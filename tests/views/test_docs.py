import re

import pytest
from markdown_it import MarkdownIt

from tests.helpers import dfg, scan, write_files
from tests.views.samples import AWKWARD, PATTERNS, SYSTEM, UNKNOWN, awkward_rows, crowd, read, write

CONFIG = """
    [components.shop]
    purpose = "Takes orders"

    [components.basket]
    paths = ["shop:cart.py"]
    purpose = "Holds what is not yet bought"

    [purposes]
    "kafka:paid" = "Tells the world | at once"
    "s3" = "Keeps documents"
    "db:gone" = "Was the ledger"
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def docs(tsv, *options):
    result = dfg("docs", "-", *options, stdin=tsv)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def rows(markdown):
    """The text of each table row, as a Markdown parser reads it."""
    found, in_row = [], False
    for token in MarkdownIt().enable("table").parse(markdown):
        if token.type in ("tr_open", "tr_close"):
            in_row = token.type == "tr_open"
            found += [[]] * in_row
        elif in_row and token.type == "inline":
            assert {part.content for part in token.children if part.type in ("html_inline", "link_open")} <= {"<br>"}
            found[-1].append("".join(part.content for part in token.children))
    return found


def test_components_queues_and_stores():
    table = rows(docs(SYSTEM))
    for expected in (
        ["billing", "shop", "reads db:orders"],
        ["billing", "Kafka", "produces kafka:paid"],
        ["mail", "billing", "consumes kafka:paid<br>reads s3:invoices (may)"],
        ["shop", "billing", "sends task:charge"],
        ["task:charge", "shop api.py::checkout", "billing tasks.py::charge"],
        ["db:carts", "none found", "shop cart.py"],
        ["s3:invoices", "billing tasks.py", "mail worker.py (may)"],
        ["worker.py::listen", "kafka:paid"],
    ):
        assert expected in table


def test_what_a_person_wrote_is_kept(tmp_path):
    write_files(tmp_path, {"dfg.toml": CONFIG})
    table = rows(docs(SYSTEM))
    assert ["basket", "Holds what is not yet bought", "SQL database", "reads db:carts"] in table
    assert ["shop", "", "SQL database", "writes db:orders"] in table
    assert ["billing", "Kafka", "produces kafka:paid (Tells the world | at once)"] in [[c[0], *c[2:]] for c in table]
    for purpose in ("Takes orders", "Tells the world | at once", "Keeps documents", "Was the ledger"):
        assert any(purpose in cell for cells in table for cell in cells)


@pytest.mark.parametrize("path", ["shop:jobs", "shop/jobs/", "jobs/**", "shop:jobs/*.py", "./jobs", "jobs\\a.py"])
def test_ways_to_write_a_path(tmp_path, path):
    write_files(tmp_path, {"other.toml": f"[components.worker]\npaths = ['{path}']"})
    tsv = read("shop:jobs/a.py:1", "SELECT", "db:t") + write("shop:web.py:1", "INSERT", "db:t")
    assert ["db:t", "shop web.py", "worker jobs/a.py"] in rows(docs(tsv, "--config", "other.toml"))


def test_a_component_with_no_flow_is_pointed_out(tmp_path):
    write_files(tmp_path, {"dfg.toml": "[components.worker]\npaths = ['nowhere']"})
    assert "component `worker`" in dfg("docs", "-", stdin=SYSTEM).stderr


@pytest.mark.parametrize(
    ("files", "engine"),
    [
        ({}, "MySQL"),
        ({"config.py": 'URL = "postgresql+asyncpg://db/shop"'}, "PostgreSQL"),
        ({"dfg.toml": 'dialect = "sqlite"'}, "SQLite"),
    ],
)
def test_the_database_server_is_named(tmp_path, files, engine):
    code = 'import pymysql\npymysql.connect().cursor().execute("SELECT * FROM t")\n'
    tsv = scan(write_files(tmp_path / "shop", {"a.py": code, **files})).stdout
    assert ["shop", engine, "reads db:t"] in rows(docs(tsv))


def test_check_ignores_moved_lines_and_sees_a_new_reader(tmp_path):
    def check(tsv):
        return dfg("docs", "-", "-o", "flows.md", "--check", stdin=tsv)

    assert check(SYSTEM).exit_code == 1
    docs(SYSTEM, "-o", "flows.md")
    stored = (tmp_path / "flows.md").read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "flows.md").write_bytes(stored)
    moved = re.sub(r":(\d+) \(", lambda match: f":{99 - int(match[1])} (", SYSTEM).replace("4f1c", "beef")
    assert check("".join(reversed(moved.splitlines(keepends=True)))).exit_code == 0
    stale = check(SYSTEM + read("mail:worker.py:9", "SELECT", "db:orders"))
    assert stale.exit_code == 1 and "db:orders" in stale.stderr
    assert (tmp_path / "flows.md").read_bytes() == stored
    assert dfg("docs", "-", "--check", stdin=SYSTEM).exit_code == 2


def test_patterns_link_and_unknown_names_do_not():
    assert ["db:events_2026", "shop a.py (as db:events_*)", "billing b.py"] in rows(docs(PATTERNS))
    assert ["billing", "SQL database", "reads db:?"] in rows(docs(UNKNOWN))
    assert ["billing", "shop"] not in [cells[:2] for cells in rows(docs(UNKNOWN))]


def test_what_is_left_out_is_said():
    tsv = SYSTEM + "# dfg-unread repo: shop, path: old.py, reason: Python 2, line: 3\n"
    text = docs(tsv + write("shop:migrations/1.sql:1", "INSERT", "db:seed", migration="yes"), "--kind", "db")
    assert "shop:old.py" in text and "only flows of the kinds `db`" in text
    assert "db:seed" not in text and "kafka" not in text


def test_names_stay_text():
    cells = {cell for cells in rows(docs(awkward_rows())) for cell in cells}
    assert cells >= {f"{kind}:{name}" for name in AWKWARD for kind in ("db", "kafka")}


@pytest.mark.parametrize(
    ("tsv", "count"), [(SYSTEM, 3), (awkward_rows(), 2), (crowd(2, 300), 2)], ids=["plain", "awkward", "large"]
)
def test_each_component_has_a_diagram(mermaid, tsv, count):
    fences = [token.content for token in MarkdownIt().parse(docs(tsv)) if token.type == "fence"]
    assert len(fences) == count
    assert all(mermaid(fence).locator("path.flowchart-link").count() for fence in fences)
