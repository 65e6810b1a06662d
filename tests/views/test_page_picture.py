"""What the picture holds, and whether it can be read."""

import pytest
from playwright.sync_api import expect

from tests.views.pages import cards_out_of_view, centred_on, go_further, node, nodes, section, smallest_text
from tests.views.samples import PIPELINE, SYSTEM, read, render, write

SERVICES = [f"warehouse-{name}" for name in ("api", "admin", "label-printing-service", "antivirus", "reports")]
OTHERS = ["tracking", "tracking-api", "chat", "monitoring"]
PAIRS = [(0, 1), (0, 2), (0, 3), (1, 2), (0, 4), (5, 6)]


def large_system():
    repos, tsv = SERVICES + OTHERS, ""
    for kind in ("db", "task", "s3", "redis"):
        for at in range(12):
            for one, other in PAIRS:
                name = f"{kind}:long_name_of_something_shared_{one}_{other}_{at}"
                tsv += write(f"{repos[one]}:out.py:{at + 1}", "PUT", name)
                tsv += read(f"{repos[other]}:in.py:{at + 1}", "GET", name)
            tsv += "".join(write(f"{repo}:own.py:1", "PUT", f"{kind}:{repo}_{at}") for repo in repos)
    return tsv


@pytest.mark.parametrize("height", [900, 790])
def test_a_large_system_opens_on_its_repositories_whole_and_readable(page, show, height):
    page.set_viewport_size({"width": 1440, "height": height})
    show(large_system())
    assert nodes(page) == {*SERVICES, *OTHERS}
    assert page.locator(".arrow").count() == len(PAIRS)
    assert cards_out_of_view(page) == []
    assert smallest_text(page) >= 11
    is_cut = "e => e.scrollWidth > e.clientWidth + 1 || e.scrollHeight > e.clientHeight + 1"
    assert page.locator(".card, .head, .label").evaluate_all(f"all => all.filter({is_cut}).length") == 0


def test_detail_opens_on_demand(page, show):
    show(large_system())
    page.get_by_role("button", name="96 flows from tracking to tracking-api").press("Enter")
    expect(section(page, "Flows").get_by_role("listitem")).to_have_count(96)
    page.locator("#panel").get_by_text("s3:long_name_of_something_shared_5_6_3").first.click()
    centred_on(page, "s3:long_name_of_something_shared_5_6_3")
    page.keyboard.press("Escape")
    page.get_by_text("Show shared resources").click()
    expect(page.locator(".card.resource").first).to_be_attached()
    assert smallest_text(page) >= 11


def test_the_picture_is_fitted_again_beside_the_list_and_in_a_new_window_size(page, show):
    show(SYSTEM)
    page.locator(".folded").click()
    expect(page.locator("#panel")).to_contain_text("db:carts")
    assert cards_out_of_view(page) == []
    narrower = smallest_text(page)
    page.set_viewport_size({"width": 2000, "height": 900})
    page.wait_for_function("shown.room.startsWith('1630')")
    assert smallest_text(page) > narrower


def test_outside_services_are_not_counted_as_a_repositorys_own(page, show):
    show(SYSTEM + write("mail:send.py:1", "POST", "http:api.example.com/messages"))
    expect(page.locator(".card", has_text="mail").locator(".folded")).to_have_text("1 outside endpoint")
    expect(page.locator(".card", has_text="shop").locator(".chip")).to_have_text(["1 endpoint", "1 table"])
    page.get_by_text("1 outside endpoint").click()
    expect(section(page, "Outside services")).to_contain_text("api.example.com")
    assert "private" not in page.locator("main").inner_text()


def resources(names):
    return {name for name in names if name.startswith(("db:", "task:", "s3:"))}


def test_further_steps_follow_functions_and_come_into_view(page, show):
    show(PIPELINE, fragment="#focus=task:scan-the-attachment")
    newest = ["task:print-the-letter", "scanner:tasks.py::print", "s3:letters-ready-to-print", "post:daily.py::collect"]
    for name in (*newest, "db:collected_letters"):
        go_further(page, "]")
        expect(node(page, name)).to_be_in_viewport(ratio=0.99)
    assert cards_out_of_view(page) != []
    expect(page.get_by_text("Further downstream")).to_be_disabled()
    go_further(page, "[")
    expect(node(page, "db:carts")).to_be_in_viewport(ratio=0.99)
    reached = {"task:print-the-letter", "s3:letters-ready-to-print", "db:collected_letters", "db:carts"}
    assert resources(nodes(page)) == {"task:scan-the-attachment", *reached}


@pytest.mark.parametrize(
    ("focus", "reached"),
    [
        ("task:scan-the-attachment", {"db:carts", "task:print-the-letter", "s3:letters-ready-to-print"}),
        ("s3:letters-ready-to-print", {"task:print-the-letter", "task:scan-the-attachment", "db:collected_letters"}),
    ],
)
def test_depth_in_the_command_reaches_what_the_page_does(page, show, focus, reached):
    show(PIPELINE, fragment=f"#focus={focus}&up=4&down=4")
    assert resources(nodes(page)) == {focus, *reached}
    drawn = render(PIPELINE, "dot", "--focus", focus, "--depth", "4")
    every = resources(cell for line in PIPELINE.splitlines() for cell in line.split("\t"))
    assert {name for name in every if f'"{name}' in drawn} == {focus, *reached}
