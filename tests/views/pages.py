"""Ways to use the page and to look at it, for its tests."""

import json

from playwright.sync_api import expect

expect.set_options(timeout=30_000)

_OUT_OF_VIEW = """cards => {
    const view = document.getElementById("viewport").getBoundingClientRect();
    const isOut = ({left, right, top, bottom}) =>
        left < view.left - 1 || right > view.right + 1 || top < view.top - 1 || bottom > view.bottom + 1;
    return cards.filter(card => isOut(card.getBoundingClientRect())).map(card => card.textContent);
}"""
_SMALLEST_TEXT = """world => {
    const zoom = world.getBoundingClientRect().width / world.offsetWidth;
    const holdsText = element => [...element.childNodes].some(each => each.nodeType === Node.TEXT_NODE);
    const sizes = [...world.querySelectorAll("*")].filter(holdsText).map(each => getComputedStyle(each).fontSize);
    return zoom * Math.min(...sizes.map(parseFloat));
}"""


def node(page, name):
    return page.locator(f"#world [data-node={json.dumps(name, ensure_ascii=False)}]")


def nodes(page):
    return set(page.locator("#world [data-node]").evaluate_all("all => all.map(each => each.dataset.node)"))


def centred_on(page, name):
    expect(page.locator(".centre .head")).to_have_attribute("data-node", name)


def cards_out_of_view(page):
    return page.locator(".card").evaluate_all(_OUT_OF_VIEW)


def smallest_text(page):
    """In pixels on the screen."""
    return page.locator("#world").evaluate(_SMALLEST_TEXT)


def section(page, title):
    return page.locator(".section").filter(has=page.locator("summary b", has_text=title))


def section_buttons(page):
    return page.get_by_role("navigation", name="Sections").get_by_role("button")


def go_further(page, key):
    """Presses `[` or `]`, and waits for the new picture."""
    page.locator("#world svg.arrows").evaluate("old => old.classList.add('old')")
    page.keyboard.press(key)
    expect(page.locator("#world .old")).to_have_count(0)


def transfer(page, event, text, as_file=False):
    """Pastes or drops text."""
    script = """([type, text, asFile]) => {
        const data = new DataTransfer();
        if (asFile) data.items.add(new File([text], "flows.tsv"));
        else data.setData("text/plain", text);
        const event = new Event(type, {bubbles: true, cancelable: true});
        document.activeElement.dispatchEvent(Object.assign(event, {clipboardData: data, dataTransfer: data}));
    }"""
    page.evaluate(script, [event, text, as_file])
