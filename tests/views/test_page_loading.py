"""Rows that are pasted, dropped or fetched."""

import json

import pytest
from playwright.sync_api import expect

from analyzer.flows.tsv import parse_flows
from analyzer.views.ends import SameResources, repository_of, with_tables_apart
from tests.views.pages import centred_on, node, nodes, transfer
from tests.views.samples import COMMIT, PATTERNS, RUNTIME_OF_OTHERS, SYSTEM, UNKNOWN, awkward_rows, read, write

ONE_TABLE = write("blog:a.py:1", "INSERT", "db:posts")


def test_paste_and_drop(page, show):
    show("")
    transfer(page, "paste", RUNTIME_OF_OTHERS)
    expect(node(page, "mysql:shops")).to_be_visible()
    transfer(page, "drop", "\ufeff" + SYSTEM.replace("\n", "\r\n"), as_file=True)
    expect(node(page, "db:orders")).to_be_visible()
    transfer(page, "paste", "a\tb\tc\nno tabs here")
    expect(page.get_by_role("status")).to_contain_text("line 2")
    expect(node(page, "db:orders")).to_be_visible()
    assert page.requests == []


def test_the_dialog_takes_text_and_files(page, show):
    show("")
    page.get_by_role("button", name="Open TSV").click()
    page.get_by_label("TSV rows").fill(RUNTIME_OF_OTHERS)
    page.get_by_text("Show rows").click()
    expect(node(page, "mysql:shops")).to_be_visible()
    page.set_input_files("#file", {"name": "a.tsv", "mimeType": "text/plain", "buffer": SYSTEM.encode("utf-16")})
    expect(node(page, "db:orders")).to_be_visible()


def load(page, url):
    page.get_by_role("button", name="Open TSV").click()
    page.get_by_label("URL or Gist").fill(url)
    page.keyboard.press("Enter")


def follow_copied_link(page):
    page.evaluate("() => { navigator.clipboard.writeText = async text => { window.copied = text } }")
    page.get_by_text("Copy link").click()
    expect(page.get_by_role("status")).to_have_text("Link copied.")
    link = page.evaluate("copied")
    page.evaluate("sessionStorage.clear()")
    page.goto("about:blank")
    page.goto(link)
    return link


def test_a_url_is_loaded_and_a_hosted_copy_shares_it(page, show, server, tmp_path):
    (tmp_path / "flows.tsv").write_text(SYSTEM)
    show("", at=server.url)
    load(page, f"{server.url}/flows.tsv")
    node(page, "db:orders").click()
    centred_on(page, "db:orders")
    assert page.requests == [f"{server.url}/flows.tsv"]
    follow_copied_link(page)
    centred_on(page, "db:orders")


def test_pasted_rows_travel_in_the_link(page, show, server):
    show("", at=server.url)
    transfer(page, "paste", SYSTEM)
    expect(node(page, "db:orders")).to_be_visible()
    follow_copied_link(page)
    expect(node(page, "db:orders")).to_be_visible()


def test_a_link_that_cannot_be_loaded_shows_no_other_rows(page, show):
    show(SYSTEM, fragment="#url=javascript:alert(1)")
    expect(page.get_by_role("alert")).to_contain_text("must start with http")
    assert (nodes(page), page.requests) == (set(), [])


def test_each_history_entry_keeps_its_rows(page, show):
    show(ONE_TABLE)
    transfer(page, "paste", SYSTEM)
    node(page, "db:orders").click()
    centred_on(page, "db:orders")
    transfer(page, "paste", RUNTIME_OF_OTHERS)
    expect(node(page, "mysql:shops")).to_be_visible()
    page.reload()
    expect(node(page, "mysql:shops")).to_be_visible()
    page.evaluate("history.back()")
    centred_on(page, "db:orders")
    page.evaluate("history.go(-2)")
    expect(node(page, "db:posts")).to_be_visible()
    page.evaluate("history.forward()")
    expect(node(page, "kafka:paid")).to_be_visible()


def test_the_address_of_pasted_rows_shows_no_others_in_another_tab(page, show):
    show(SYSTEM, fragment="#rows=abc")
    expect(page.get_by_role("alert")).to_contain_text("this tab does not have them")
    assert nodes(page) == set()


def test_a_slow_url_shows_progress_and_a_paste_wins(page, show, server, tmp_path):
    (tmp_path / "flows.tsv").write_text(SYSTEM * 8)
    show("")
    load(page, f"{server.url}/flows.tsv?held")
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#notice")).to_contain_text(" kB")
    with page.expect_event("requestfailed"):
        transfer(page, "paste", ONE_TABLE)
    server.release.set()
    expect(node(page, "db:posts")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("none.tsv", "answered 404 for /none.tsv"),
        ("flows.tsv?cut", "broke off before the end"),
        ("page.html", "line 1"),
    ],
)
def test_a_url_that_fails_leaves_its_cause(page, show, server, tmp_path, name, cause):
    (tmp_path / "flows.tsv").write_text(SYSTEM)
    # Whatever the page means to do later, it does at once.
    page.add_init_script("const later = setTimeout; window.setTimeout = (action) => later(action)")
    show(SYSTEM, fragment=f"#url={server.url}/{name}")
    page.keyboard.press("Escape")
    expect(page.get_by_role("alert")).to_contain_text(cause)
    assert "No flows yet" not in page.locator("main").inner_text()
    assert nodes(page) == set()


def test_a_failed_url_can_be_tried_again(page, show, server, tmp_path):
    show("", fragment=f"#url={server.url}/late.tsv")
    (tmp_path / "late.tsv").write_text(SYSTEM)
    page.get_by_text("Try again").click()
    expect(node(page, "db:orders")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()


def test_a_link_that_was_cut_short_says_so(page, show, server):
    show("", at=server.url)
    transfer(page, "paste", SYSTEM)
    expect(node(page, "db:orders")).to_be_visible()
    link = follow_copied_link(page)
    for lost in range(40, 44):
        page.goto("about:blank")
        page.goto(link[:-lost])
        expect(page.get_by_role("alert")).to_contain_text("the link was cut short")


def test_a_gist(page, show, server, tmp_path):
    """The server stands in for GitHub's API, which gives a large file only by its address."""
    files = [
        {"filename": "a.md", "content": "Hi"},
        {"filename": "b.tsv", "content": SYSTEM},
        {"filename": "c.tsv", "content": "", "truncated": True, "raw_url": f"{server.url}/raw.tsv"},
    ]
    (tmp_path / "gists/0123456789abcdef").mkdir(parents=True)
    answer = json.dumps({"files": {each["filename"]: each for each in files}})
    (tmp_path / "gists/0123456789abcdef" / COMMIT).write_text(answer)
    (tmp_path / "raw.tsv").write_text(ONE_TABLE)
    redirect = f"real(String(url).replace('https://api.github.com', '{server.url}'), options)"
    page.add_init_script(f"const real = fetch; window.fetch = (url, options) => {redirect}")
    show("")
    load(page, f"https://gist.github.com/acme/0123456789abcdef/{COMMIT}")
    expect(node(page, "db:orders")).to_be_visible()
    expect(node(page, "blog")).to_be_visible()
    assert page.requests == [f"{server.url}/gists/0123456789abcdef/{COMMIT}", f"{server.url}/raw.tsv"]
    load(page, "https://gist.github.com/fedcba9876543210")
    expect(page.get_by_role("alert")).to_contain_text("api.github.com answered 404")


def test_the_page_reads_rows_as_the_commands_do(page, show):
    tsv = "Flows\nSource\tEdge\tTarget\n\n" + SYSTEM + PATTERNS + UNKNOWN + RUNTIME_OF_OTHERS + awkward_rows()
    tsv += write("db:models.py:1", "INSERT", "db:t") + read("app:run:2", "GET", "redis:*")
    tsv += '"db:t"\t"SELECT"\t"app:?"\t"0,5"\n\'=sum\tx\tspecials:events\nmq::a::b\tlpop\t10.0.0.1\n'
    show("")
    transfer(page, "paste", tsv)
    expect(node(page, "shop")).to_be_visible()
    flows = parse_flows(tsv).flows
    script = "shown.whole.rows.map(r => [r.code, r.resource, r.writes, r.oriented, r.repo, r.line, r.weight])"
    assert page.evaluate(script) == [
        [flow.code, flow.resource, flow.writes, flow.oriented, repository_of(flow), flow.line, flow.weight]
        for flow in flows
    ]
    namesakes = SameResources(flows)
    found = {name: sorted(others) for name, others in page.evaluate("[...shown.whole.namesakes]")}
    assert found == {flow.resource: namesakes.of(flow.resource) for flow in flows if namesakes.of(flow.resource)}


def schema_line(place, action, table, origin="migration", **more):
    fields = {**dict(zip(("repo", "path", "line"), place.split(":"), strict=True)), "action": action}
    fields |= {"resource": f"db:{table}", "origin": origin, **more}
    return "# dfg-schema " + ", ".join(f"{key}: {value}" for key, value in fields.items()) + "\n"


def test_pasted_rows_keep_two_tables_of_one_name_apart_as_the_commands_do(page, show):
    tsv = "# dfg-repository name: wiki, database: main, columns: yes\n"
    tsv += "# dfg-repository name: admin, database: main\n"
    tables = ("users", "dropped", "renamed", "in_code", "modelled", "one_database", "auth_group")
    for table in tables[:5]:
        tsv += schema_line("blog:schema.sql.postgres:1", "create", table, "ddl")
    tsv += schema_line("wiki:m/2.py:1", "create", "users") + schema_line("admin:m/1.py:1", "create", "users")
    tsv += schema_line("wiki:m/10.py:1", "drop", "dropped") + schema_line("wiki:m/2.py:2", "create", "dropped")
    tsv += schema_line("wiki:m/2.py:3", "create", "old")
    tsv += schema_line("wiki:m/3.py:1", "rename", "old", renamed_to="db:renamed")
    tsv += schema_line("wiki:app.py:1", "create", "in_code", "ddl")
    tsv += schema_line("wiki:models.py:1", "create", "modelled", "model")
    tsv += schema_line("wiki:m/2.py:4", "create", "one_database")
    tsv += schema_line("admin:m/1.py:2", "create", "one_database")
    for table in tables:
        tsv += write("blog:a.py:1", "INSERT", f"db:{table}", rule="django.save")
        tsv += read("wiki:b.py:1", "SELECT", f"db:{table}", rule="django.query")
    tsv += read("stats:c.py:1", "SELECT", "db:users") + read("stats:c.py:1", "SELECT", "db:users#email")
    tsv += read("wiki:b.py:1", "SELECT", "db:users#email")
    show("")
    transfer(page, "paste", tsv)
    expect(node(page, "blog")).to_be_visible()
    apart = with_tables_apart(parse_flows(tsv))
    expected = [[flow.resource, list(flow.details.also)] for flow in (*apart.flows, *apart.columns)]
    script = "[...shown.whole.rows, ...shown.whole.columns].map(row => [row.resource, listIn(row, 'also')])"
    assert page.evaluate(script) == expected
    assert {name for name, _ in expected if name.endswith("(blog)")} == {
        f"db:{table} (blog)" for table in ("users", "renamed", "auth_group")
    }
