"""The manual's links lead somewhere, and the README lists every page."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parent.parent
MANUAL = sorted(ROOT.glob("docs/*.md"))


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [each.attrs.get("href") or each.attrs.get("src") for each in inline]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """The ids that GitHub gives to the page's headings."""
    parsed = tokens(page)
    headings = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(
    "page",
    [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "fixtures/README.md", *MANUAL],
    ids=lambda page: page.relative_to(ROOT).as_posix(),
)
def test_links_lead_to_a_file_and_a_heading(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_links_to_every_page():
    assert {f"docs/{page.name}" for page in MANUAL} <= set(links(ROOT / "README.md"))
