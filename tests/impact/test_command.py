"""Targets, formats and owners."""

import json

import pytest

from tests.helpers import commit, dfg, write_files

FEATURE = "shop:shop/reviews"


@pytest.mark.parametrize(
    "target",
    [
        "shop:shop/reviews/",
        "shop:./shop\\reviews",
        "shop:shop/reviews/views.py",
        "shop:shop/rev*",
        "shop:**/reviews/*.py",
        "shop:shop/reviews/views.py::post_review",
        "{root}/shop/shop/reviews",
    ],
)
def test_spellings_of_a_target(shop, target):
    assert shop.report(target.format(root=shop.root)).names("removable") == {"db:drafts"}


def test_several_targets_in_any_order(shop):
    expected = shop.text(FEATURE, "stats")
    assert "db:ratings: only the feature uses it" in expected
    assert shop.text(FEATURE, "--remove", "stats") == expected
    assert dfg("impact", "--remove", FEATURE, "stats", shop.root).stdout == expected


def test_a_glob_of_resources(shop):
    assert shop.report("db:r*").names("target_resources") == {"db:reviews", "db:ratings"}


@pytest.mark.parametrize("typed", ["http:a/items/", "http:a/items", "https://a/items/"])
def test_a_route_with_or_without_its_last_slash(system, typed):
    system.add("a", {"web.py": 'from flask import Flask\napp = Flask("a")\n@app.get("/items/")\ndef items(): pass'})
    assert system.report(typed).names("routes") == {"http:a/items/"}


def test_a_repository_may_be_named_like_a_kind(system):
    system.add("db", {"job.py": 'def run():\n    db.execute("SELECT * FROM t")'})
    assert system.report("db:job.py").names("removable") == {"db:t"}
    assert system.report("db:t").names("breaks") == {"db:t"}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("shp", "shop"),
        ("shop:reviews", "shop:shop/reviews"),
        ("shop:shop/dao.py::save_reveiw", "shop:shop/dao.py::save_review"),
        ("db:reveiws", "db:reviews"),
        ("drafts", "db:drafts"),
    ],
)
def test_a_target_that_matches_nothing_exits_2_with_the_nearest(shop, typed, meant):
    result = shop.run(FEATURE, typed)
    assert (result.exit_code, result.stdout) == (2, "")
    assert result.stderr.splitlines()[1].strip() == meant


@pytest.mark.parametrize("typed", ["", ":", "::", "db:?", "shop:[", "shop:../stats"])
def test_odd_targets_are_refused(shop, typed):
    assert shop.run(typed).exit_code == 2


def test_the_first_screen_gives_the_answer(shop):
    screen = "\n".join(shop.text(FEATURE).splitlines()[:20])
    assert "Not safe yet: it breaks 3 places in shop and stats." in screen
    assert "db:reviews is still read at stats:nightly.py:4" in screen
    assert "1 resource: db:drafts" in screen


def test_the_checklist_changes_users_first_and_drops_last(shop):
    order = [item["place"] or item["what"] for task in shop.report(FEATURE)["checklist"] for item in task["items"]]
    wanted = ["stats:nightly.py:4", "shop:shop/web.py:4", FEATURE, "shop:shop/dao.py:6", "shop:migrations/001.sql:1"]
    assert sorted(wanted, key=order.index) == wanted


def test_markdown_has_a_picture_and_keeps_names_as_text(system):
    system.add("a", {"x`<b>.py": """def run():\n    cache.set('k"]-->`<img>', 1)"""})
    page = system.text("a", "--format", "markdown")
    picture = page.partition("```mermaid\n")[2].partition("```")[0]
    assert picture.startswith("flowchart LR") and "redis:k" in picture and "<img>" not in picture
    assert '`` redis:k"]-->`<img> ``' in page
    assert "- [ ] Delete the feature" in page


def test_long_lists_are_shortened_unless_all_is_given(system):
    readers = "def run():\n" + '    db.execute("SELECT * FROM t")\n' * 9
    system.add("a", {"feature.py": readers, "rest.py": readers})
    assert "and 6 more (--all lists them)" in system.text("a:feature.py")
    assert "a:rest.py:11" in system.text("a:feature.py", "--all")


def test_a_stored_scan_works_and_says_what_it_lacks(shop, tmp_path):
    stored = tmp_path / "scan.tsv"
    assert dfg("scan", shop.root, "-o", stored).exit_code == 0
    report = json.loads(dfg("impact", stored, "--remove", "shop", "--format", "json").stdout)
    assert report["breaks"][0]["resource"] == "db:reviews"
    assert report["breaks"][0]["others"][0]["entries"][0]["what"] == "command rate"
    assert "no call graph" in report["blind_spots"][0]["reason"]


def people(report):
    return {(each["repository"], each["about"], each["source"]): each["people"] for each in report["contacts"]}


def test_owners_come_from_codeowners_else_from_history(shop):
    rules = "\ufeff# Owners\r\n* @org/all\r\n/shop/* @org/web # not its folders\r\nshop/dao.py\r\n"
    write_files(shop.root / "shop", {".github/CODEOWNERS": rules.encode()})
    nightly = shop.root / "stats" / "nightly.py"
    for author in ("Analyst", "Analyst", "updater[bot]"):
        commit(nightly.parent, {nightly.name: nightly.read_text() + "\n"}, author=author)
    assert people(shop.report(FEATURE)) == {
        ("shop", "what is removed", "CODEOWNERS"): ["@org/all"],
        ("shop", "what breaks", "CODEOWNERS"): ["@org/web"],
        ("shop", "what can go with it", "recent committers"): ["Test"],
        ("stats", "what breaks", "recent committers"): ["Analyst", "Test"],
    }


def test_gitlab_sections_each_give_an_owner(shop):
    rules = "[Code] @dev\n*.py\n\n^[Product][2]\n/shop/reviews/ @product\n"
    write_files(shop.root / "shop", {".gitlab/CODEOWNERS": rules})
    assert people(shop.report(FEATURE))["shop", "what is removed", "CODEOWNERS"] == ["@dev", "@product"]
