"""Columns, claims and impact reports, each from a scan of real code."""

import json

import pytest
from playwright.sync_api import expect

from tests.helpers import dfg, scan, write_files
from tests.views.pages import cards_out_of_view, centred_on, node, nodes, section, section_buttons
from tests.views.samples import render

SCHEMA = """CREATE TABLE reviews (id int, stars int, body text, mood text);
CREATE TABLE drafts (id int);
CREATE TABLE carts (id int);
CREATE TABLE coupons (id int);
CREATE TABLE clicks (id int);
CREATE TABLE ratings (stars int);
"""


def module(**functions):
    text = "import sqlite3\n\ndb = sqlite3.connect('shop.db')\n"
    for name, statements in functions.items():
        text += f"\ndef {name}():\n" + "".join(f"    db.execute({each!r})\n" for each in statements)
    return text


FILES = {
    "shop/schema.sql": SCHEMA,
    "shop/reviews.py": module(
        add=["INSERT INTO reviews (stars, body) VALUES (1, '')", "INSERT INTO drafts (id) VALUES (1)"],
        edit=["SELECT id FROM drafts", "SELECT body FROM reviews", "SELECT id FROM clicks"],
    ),
    "shop/web.py": "from reviews import add\n\ndef post():\n    add()\n",
    "shop/track.py": module(track=["INSERT INTO clicks (id) VALUES (1)", "SELECT id FROM clicks"]),
    "shop/weekly.rb": 'rows = db.query("SELECT id FROM carts")\n',
    "stats/nightly.py": module(rate=["SELECT stars FROM reviews", "INSERT INTO ratings (stars) VALUES (1)"]),
}


@pytest.fixture(scope="module")
def repos(tmp_path_factory):
    root = tmp_path_factory.mktemp("repos")
    write_files(root, FILES)
    return [root / "shop", root / "stats"]


@pytest.fixture(scope="module")
def scanned(repos):
    return scan("--columns", *repos).stdout


def test_a_tables_columns_lead_to_their_users(page, show, scanned):
    show(scanned)
    assert not any("#" in name for name in nodes(page))
    node(page, "db:reviews").click()
    expect(section_buttons(page)).to_have_text(["Writers 1", "Readers 2", "Columns 4"])
    columns = section(page, "Columns")
    expect(columns.get_by_role("button")).to_have_text(["body", "id", "mood", "stars"])
    used, unused = "1 writer · 1 reader", "no flow found"
    expect(columns.locator(".detail")).to_have_text([used, unused, unused, used])
    expect(columns.locator("li", has_text="mood").locator(".verdict")).to_contain_text("unused")
    columns.get_by_text("stars").click()
    centred_on(page, "db:reviews#stars")
    assert {"shop:reviews.py", "stats:nightly.py"} <= nodes(page)
    expect(section(page, "Readers").locator(".place")).to_have_text(["nightly.py:6"])
    page.get_by_role("combobox").fill("reviews#body")
    page.keyboard.press("Enter")
    centred_on(page, "db:reviews#body")


def test_claims_are_those_of_dfg_unused_with_their_places(page, show, scanned):
    report = json.loads(dfg("unused", "-", "--columns", "--format", "json", stdin=scanned).stdout)
    show(scanned)
    page.locator("#claims-unproven").click()
    listed = section(page, "unproven").locator(".deed")
    expect(listed).to_have_text([each["resource"] for each in report["unproven"]])
    listed.get_by_text("db:carts", exact=True).click()
    centred_on(page, "db:carts")
    expect(page.locator(".finding .why")).to_have_text("never touched")
    expect(page.locator(".finding .place")).to_have_text(["weekly.rb:1", "schema.sql:3"])
    page.locator("#claims-unused").click()
    expect(section(page, "unused").get_by_text("db:coupons", exact=True)).to_be_visible()


def test_a_filter_makes_no_claim_and_leaves_out_those_of_other_resources(page, show, scanned):
    show(scanned, "--repo", "stats", fragment="#focus=db:reviews")
    expect(section_buttons(page).first).to_have_text("Writers 0")
    expect(page.locator(".finding")).to_have_count(0)
    assert "carts" not in page.locator("#data").text_content()


def test_a_diff_is_not_judged_as_a_scan(scanned, tmp_path):
    (tmp_path / "log.tsv").write_text("db:reviews\tSELECT\tapp:stats\t1\tcount: 3\n")
    diff = dfg("diff", "-", tmp_path / "log.tsv", "--format", "tsv", stdin=scanned).stdout
    assert '"findings":[{' in render(scanned, "html")
    assert '"findings":[]' in render(diff, "html")


def test_an_impact_report_is_a_picture_with_its_places(page, visit, repos):
    arguments = ("impact", *repos, "--remove", "shop:reviews.py", "--format")
    visit(dfg(*arguments, "html").stdout)
    expect(page.locator(".answer")).to_have_text(json.loads(dfg(*arguments, "json").stdout)["answer"])
    statuses = {"db:reviews": "breaks", "shop:web.py": "breaks", "db:ratings": "downstream"}
    for name, status in (statuses | {"db:drafts": "can go", "db:clicks": "stays"}).items():
        expect(node(page, name).first.locator(".verdict")).to_contain_text(status)
    steps = [page.get_by_text("To be removed"), *(node(page, name) for name in ("db:reviews", "stats:nightly.py"))]
    lefts = [each.bounding_box()["x"] for each in (*steps, node(page, "db:ratings"))]
    assert lefts == sorted(lefts)
    assert cards_out_of_view(page) == []
    expect(section(page, "breaks")).to_contain_text("nightly.py:6")
    node(page, "shop:web.py").click()
    expect(page.locator(".finding .place")).to_have_text(["web.py:1", "web.py:4"])
    assert page.requests == []


def test_the_impact_of_a_column(page, visit, repos):
    visit(dfg("impact", *repos, "--remove", "db:reviews#stars", "--format", "html").stdout)
    expect(node(page, "db:reviews#stars").locator(".verdict")).to_contain_text("breaks")
    assert {"shop:reviews.py", "stats:nightly.py"} <= nodes(page)
