import csv
import io
import random
from datetime import UTC, datetime

import pytest

from analyzer.errors import InputError
from analyzer.flows.codec import pack, unpack
from analyzer.flows.coverage import Coverage, CoverageKey
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Details, Figures, Flow
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Repository, Unread
from analyzer.flows.schema import SchemaChange
from analyzer.flows.tsv import FlowFile, format_flows, parse_flows, read_flows
from analyzer.flows.tsv.cells import label_of
from tests.helpers import dfg

NOON = datetime(2026, 3, 1, 12, tzinfo=UTC)
ORDERS = Resource("db:orders")
NOTED = Details(other=(("", "free text"),))
FILE = FlowFile(
    [
        Flow.at(Location("shop", "café/api.py", 4), "INSERT", ORDERS, True, Details(reason='a, b: "c"')),
        Flow.at(Location("#db", "=cmd.py", 9), "SELECT", ORDERS, False),
        Flow(CodeNode("app:?"), 0, "GET", Resource("http:shop/index.php"), False, NOTED, "", Figures("3"), 0.25),
    ],
    [Repository("shop", "https://example.com/shop.git", "abc", ("MySQL", "SQLite"))],
    [Unread("shop", "a, b.py", "binary", 2), Unread.unanalysed("crm", "a.py", "ran out of memory")],
    [SchemaChange("shop", "m/1.sql", 3, "rename", Resource("db:a"), "migration", Resource("db:b"), 7)],
    [Coverage("slow log", NOON, NOON, (CoverageKey("app:a | b reads", "db", True),), "slow queries only")],
)
TEXT = "".join(format_flows(FILE))


def saved_by_a_spreadsheet(text):
    out = io.StringIO()
    rows = ([*line.split("\t"), "", "", "", ""][:5] for line in text.splitlines())
    csv.writer(out, "excel-tab", quoting=csv.QUOTE_ALL).writerows(rows)
    return out.getvalue().replace("0.25", "0,25")


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        TEXT.replace("é", "e\u0301").replace(" (", "\u00a0(").encode(),
        TEXT.replace("\t", " \t ").encode(),
        ("Our flows\n\nSource\tEdge\tTarget\tWeight\n" + TEXT).encode(),
        saved_by_a_spreadsheet(TEXT).encode(),
    ],
    ids=["plain", "bom", "utf-16", "crlf", "cr", "look-alikes", "padded", "title", "spreadsheet"],
)
def test_round_trip(tmp_path, data):
    (tmp_path / "a.tsv").write_bytes(data)
    assert read_flows(tmp_path / "a.tsv") == FILE


def test_a_row_is_read_into_fields():
    (flow,) = parse_flows(
        "shop:a.py\ta.py:7 (PUT)\ts3:live\t1\tfunction: Cart.save, key: a/* | b, also: s3:dev, "
        "via: kit:s3.py:3 | b.py:9, migration: yes, entry: route GET /a | task close, calls: 4.12 | 0, owner: billing"
    ).flows
    details = flow.details
    assert (flow.location, flow.operation, flow.resource.name) == (Location("shop", "a.py", 7), "PUT", "live")
    assert (details.keys, details.also, flow.ran_once) == (("a/*", "b"), ("s3:dev",), True)
    assert flow.helpers == [Location("kit", "s3.py", 3), Location("shop", "b.py", 9)]
    assert (details.entries, details.calls) == ((Entry.route("GET", "/a"), Entry("task", "close")), ((4, 12), ()))
    assert details.other == (("owner", "billing"),)
    assert unpack(pack(flow), Flow) == flow


PAIRS = [
    *("function: f", "rule: r", "key: a | b", "also: db:x | db:y", "via: C:/a.py:3", "serves: yes", "guess: why"),
    *("entry: consumer", "calls: 1.2 | 0", "stack: a.py:3 | b.py", "places: a.py:9=2026-03-01 | b.py:1=", "why: so"),
    *("count: 1.2k", "median time: 3 ms", "first: 2026-03-01", "verdict: dead", "matched by: line"),
    *("migration: no", "calls: many", "places: here", "QPS: 3.5", "late: yes", "other: 1", "free text"),
]


def test_any_metadata_in_any_order_is_written_as_it_was_read():
    rng = random.Random(1)
    for _ in range(500):
        label = rng.choice(["load", "a.py:3 (GET)", "Shop::load (GET)", "host:007 (GET)", "f(x) (a (b))", ":3 (X)"])
        row = f"db:t\t{label}\tapp:a\t0.5\t{', '.join(rng.choices(PAIRS, k=rng.randint(1, 8)))}\n"
        assert list(format_flows(parse_flows(row)))[1] == row


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("db:sales.users#email", ("db", "sales.users", "email")),
        ("db:#scratch", ("db", "#scratch", "")),
        ("redis:user:*#1", ("redis", "user:*#1", "")),
    ],
)
def test_only_a_table_has_a_column(text, parts):
    resource = Resource(text)
    assert (resource.kind, resource.name, resource.column) == parts
    assert Resource.of(*parts) == text


def test_records_survive_cat_and_sort():
    file = parse_flows("".join(sorted(2 * TEXT.splitlines(keepends=True))))
    assert (file.repositories, file.coverage, len(file.flows)) == (FILE.repositories, FILE.coverage, 6)


def test_no_cell_starts_a_formula_or_breaks_a_line():
    flow = Flow(
        CodeNode("app:a\tb\nc"), 0, "SELECT", Resource("db:t"), False, Details(other=(("", "@x\r\x1b"),)), "=1+1"
    )
    assert list(format_flows(FlowFile([flow])))[1] == "db:t\t'=1+1 (SELECT)\tapp:a b c\t1\t'@x\n"


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("db:t\ta.py:1 (SELECT)\tdb:a.py", "db:a.py"),
        ("db:a.py\tINSERT\tdb:t", "db:a.py"),
        ("db:t\tSELECT\tdb:*", "db:*"),
        ("redis:k:*\tGET\tapp:?", "app:?"),
        ("s3:a.py\tGET\tshop:b.py", "shop:b.py"),
        ("sales:events\tload\tShop\\Feed", "Shop\\Feed"),
        ("bots:one\tpush\tredis:jobs", "bots:one"),
        ("web:shops\tfetch\tbots:one", None),
        ("src:host\tsend\tedits", None),
        ("mq::jobs\tlpop\t10.0.0.1", None),
    ],
)
def test_which_end_is_code(line, code):
    (flow,) = parse_flows(line).flows
    assert (flow.code if flow.oriented else None) == code
    assert f"{flow.source}\t{label_of(flow)}\t{flow.target}" == line


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"# dfg-format 2\n", "a.tsv:1: flow format 2.*upgrade"),
        (b"\napp:a;PUT;s3:b\n", "a.tsv:2: .*semicolons"),
        (b"app:a\tPUT\ts3:b\tnan\n", "weight"),
        (b"app:a\tPUT\ts3:b\t1\tx: 1app:a\tPUT\ts3:c\n", "more than five columns"),
        (b"#\napp:caf\xe9\tPUT\ts3:b\n", "a.tsv:2: not UTF-8"),
        (b"# dfg-log first: yesterday\n", "not a date"),
    ],
)
def test_errors_name_the_line_and_the_cause(tmp_path, data, message):
    (tmp_path / "a.tsv").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_flows(tmp_path / "a.tsv")


SCRAPS = [*"\t\n\r\"'#*?:/|=()\\.\0²", ", ", " | ", "${", "-1", "9" * 30, "0001-01-01", "9999-12-31", "http:", "db:"]
SAMPLE = TEXT + (
    "db:orders\ta.py:3 (SELECT)\tshop:a.py\t1\tcount: 2, first: 2026-03-01T00:00:00Z, last: 2026-03-02, "
    "days: 2026-03-01=1 | 2026-03-02=1, times: 1.5=2, stack: a.py:3 | b.py:4, places: a.py:9=2026-03-01\n"
    "shop:v.py\tv.py:1 (GET)\thttp:shop/a/*\t1\tserves: yes, also: http:b/a/*, via: lib:x.py:1, view: v\n"
    "mysql:orders\tShop::load (SELECT)\tapp:shop-web\n"
)


def check_damaged_file(folder, seed):
    rng, text = random.Random(seed), SAMPLE
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(SCRAPS) + text[at + rng.choice([0, 1, 10]) :]
    (path := folder / "a.tsv").write_text(text, encoding="utf-8")
    form = rng.choice(["text", "tsv", "json", "markdown"])
    for command in (
        ("diff", path, path, "--format", form),
        ("aggregate", path, "--since", "2026-03-02"),
        ("unused", path),
    ):
        result = dfg(*command)
        assert result.exit_code == 0 or (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
        if command[0] == "aggregate" and result.exit_code == 0:
            assert len(parse_flows(result.stdout).flows) == len(result.rows)


def test_a_damaged_file_gives_a_result_or_one_line_of_error(tmp_path):
    for seed in range(150):
        check_damaged_file(tmp_path, seed)


def test_leads_and_what_was_searched_survive_storing():
    text = (
        "# dfg-format 1\n"
        "# dfg-repository name: shop, database: sales, searched: yes\n"
        "# dfg-lead resource: db:carts, kind: mention, repo: shop, path: a.rb, line: 3, access: read, strong: yes\n"
        "# dfg-lead resource: db:carts, kind: escape, repo: shop, path: b.py, line: 9, function: f, reason: passed on\n"
    )
    file = parse_flows(text)
    assert [(str(lead.location), lead.access, lead.strong) for lead in file.leads] == [
        ("shop:a.rb:3", "read", True),
        ("shop:b.py:9", "any", False),
    ]
    assert "".join(format_flows(file)) == text


def test_a_node_of_control_characters_is_empty_since_it_would_be_written_so():
    with pytest.raises(InputError, match="1: the source or the target is empty"):
        parse_flows("db:orders\tSELECT\t\0\n")
