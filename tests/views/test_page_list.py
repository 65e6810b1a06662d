"""The list beside the picture."""

from playwright.sync_api import expect

from tests.views.pages import centred_on, node, nodes, section, section_buttons, smallest_text
from tests.views.samples import SYSTEM, read, write

BUSY = "".join(
    [
        *(write(f"shop:alembic/{at:04}_change.py:1", "UPDATE", "db:orders", migration="yes") for at in range(52)),
        *(write(f"shop:web/{'x' * at}/orders.py:44", "INSERT", "db:orders", function="add") for at in range(1, 31)),
        *(read(f"stats:reports/r{at}.py:7", "SELECT", "db:orders", function=f"report{at}") for at in range(75)),
        write("shop:files.py:1", "PUT", "s3:files"),
    ]
)
DIFF = "".join(
    [
        "# dfg-repository name: mail, columns: yes\n",
        write("shop:a.py:1", "INSERT", "db:orders", verdict="confirmed"),
        read("mail:b.py:2", "SELECT", "db:orders", verdict="dead", why="not in the log of 90 days"),
        read("mail:b.py:2", "SELECT", "db:orders#total", verdict="dead", why="its table's flow is dead"),
        read("mail:c.py:3", "GET", "s3:files", verdict="dead", why="last seen in March"),
    ]
)


def test_a_verdict_lists_its_flows_with_place_and_reason(page, show):
    show(DIFF)
    page.get_by_role("button", name="dead 3").click()
    expect(page.locator("#panel .place")).to_have_text(["b.py:2", "b.py:2", "c.py:3"])
    reasons = ["not in the log of 90 days", "its table's flow is dead", "last seen in March"]
    expect(page.locator("#panel .why")).to_have_text(reasons)


def test_what_a_filter_hides_is_said_and_can_be_brought_back(page, show):
    show(DIFF, fragment="#focus=db:orders")
    page.locator("#filters").get_by_text("s3").click()
    expect(page.locator("#caption")).to_contain_text("Hidden by the filter: db:orders")
    page.locator("#caption").get_by_text("Clear the filter").click()
    centred_on(page, "db:orders")
    page.locator("#verdict-dead").click()
    expect(section_buttons(page)).to_have_text(["Writers 0 of 1", "Readers 1", "Columns 1"])
    expect(section(page, "Writers")).to_contain_text("Hidden by the filter")
    page.locator("#panel").get_by_text("Clear the filter").click()
    expect(node(page, "shop:a.py")).to_be_visible()


def test_a_busy_table_has_both_counts_at_the_top_and_live_code_first(page, show):
    show(BUSY, fragment="#focus=db:orders")
    expect(section_buttons(page)).to_have_text(["Writers 82", "Readers 75"])
    expect(section(page, "Writers").get_by_role("listitem")).to_have_count(30)
    expect(page.locator(".card.migrations")).to_have_text("52 migrations in shop")
    assert not any("alembic" in name for name in nodes(page))
    lines_of_the_end = """place => {
        const [range, text] = [new Range(), place.lastChild.lastChild];
        range.setStart(text, text.length - "py:44".length);
        range.setEnd(text, text.length);
        return range.getClientRects().length;
    }"""
    places = section(page, "Writers").locator(".place:visible")
    assert places.evaluate_all(f"all => all.map({lines_of_the_end})") == [1] * 30
    page.get_by_text("52 in migrations").click()
    expect(section(page, "Writers").get_by_role("listitem")).to_have_count(82)
    section_buttons(page).last.click()
    expect(section(page, "Readers").get_by_role("listitem").first).to_be_in_viewport()
    expect(section_buttons(page).first).to_be_in_viewport()


def test_back_finds_the_list_where_it_was_left(page, show):
    show(BUSY, fragment="#focus=db:orders")
    page.get_by_text("52 in migrations").click()
    reader = page.locator("#panel").get_by_text("report60", exact=True)
    reader.scroll_into_view_if_needed()
    place = reader.bounding_box()
    reader.click()
    centred_on(page, "stats:reports/r60.py::report60")
    page.evaluate("history.back()")
    centred_on(page, "db:orders")
    assert reader.bounding_box() == place


def test_keys_lead_to_the_list_and_back(page, show):
    show(BUSY, fragment="#focus=db:orders")
    for key, title in (("r", "Readers"), ("w", "Writers"), ("r", "Readers"), ("l", "Writers")):
        page.keyboard.press(key)
        expect(section(page, title).locator("summary").first).to_be_focused()
        expect(section(page, title).get_by_role("listitem").first).to_be_in_viewport()
    page.keyboard.press("p")
    expect(page.locator(".centre .head")).to_be_focused()


def test_enter_on_an_arrow_lists_its_flows(page, show):
    show(SYSTEM, fragment="#focus=db:orders")
    arrow = page.get_by_role("button", name="1 flow from shop:api.py to db:orders")
    arrow.press("Enter")
    expect(page.locator("#panel h2")).to_have_text("Along this arrow")
    expect(page.locator("#panel .place")).to_have_text(["api.py:12"])
    expect(page.locator("#panel")).to_be_focused()
    page.keyboard.press("Escape")
    expect(arrow).to_be_focused()


def test_on_a_phone_the_list_takes_the_screen_and_the_picture_can_be_read(page, show):
    page.set_viewport_size({"width": 390, "height": 800})
    show(BUSY, fragment="#focus=db:orders")
    box = page.locator("#panel").bounding_box()
    assert (box["width"], page.evaluate("document.documentElement.scrollWidth")) == (390, 390)
    assert box["height"] > 600
    expect(section(page, "Writers").get_by_role("listitem").nth(5)).to_be_in_viewport()
    page.get_by_role("button", name="Picture").click()
    expect(page.locator("#panel")).to_be_hidden()
    expect(page.locator(".centre")).to_be_in_viewport(ratio=0.99)
    assert smallest_text(page) >= 11
    page.get_by_role("button", name="List", exact=True).click()
    expect(page.locator("#panel")).to_be_visible()
