import json
import random
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.helpers import dfg, dfg_process, scan
from tests.servers import program
from tests.views.samples import (
    AWKWARD,
    PATTERNS,
    RUNTIME_OF_OTHERS,
    SYSTEM,
    UNKNOWN,
    awkward_rows,
    crowd,
    read,
    render,
    write,
)


def graph(tsv, *options):
    """What the real Graphviz makes of the DOT output."""
    done = subprocess.run(
        [program("dot"), "-Tjson"], input=render(tsv, "dot", *options), capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def text_of(item):
    return " ".join(part["text"] for part in item["_ldraw_"] if part["op"] == "T")


def arrows(tsv, *options):
    drawn = graph(tsv, *options)
    names = {item["_gvid"]: text_of(item) for item in drawn.get("objects", [])}
    return {f"{names[edge['tail']]} -> {names[edge['head']]}" for edge in drawn.get("edges", [])}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--focus db:orders", {"api.py -> db:orders", "db:orders -> tasks.py"}),
        ("--focus Orders --kind db --by repo", {"shop -> db:orders", "db:orders -> billing"}),
        ("--focus s3:inv* --by function", {"charge tasks.py -> s3:invoices", "s3:invoices -> listen worker.py"}),
        ("--focus mail", {"kafka:paid -> worker.py", "s3:invoices -> worker.py"}),
        ("--focus shop:cart.py", {"db:carts -> cart.py"}),
        ("--kind task,kafka --repo billing", {"task:charge -> tasks.py", "tasks.py -> kafka:paid"}),
        ("--kind s3 --repo mail --repo shop", {"s3:invoices -> worker.py"}),
        (
            "--focus kafka:paid --depth 2",
            {"tasks.py -> kafka:paid", "kafka:paid -> worker.py", "task:charge -> tasks.py", "db:orders -> tasks.py"},
        ),
    ],
)
def test_filters(options, expected):
    assert arrows(SYSTEM, *options.split()) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--focus db:order", "did you mean db:orders"),
        ("--repo shpo", "did you mean shop"),
        ("--kind table", "--kind table: no flow has it"),
        ("--depth 2", "name it with --focus"),
        ("-o graph.png", "no format has the extension .png"),
    ],
)
def test_bad_usage_is_explained(options, message):
    result = dfg("render", "-", *options.split(), stdin=SYSTEM)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_unknown_name_links_nothing():
    assert len({node for edge in graph(UNKNOWN)["edges"] for node in (edge["tail"], edge["head"])}) == 4
    assert arrows(UNKNOWN, "--focus", "shop", "--depth", "5") == {"a.py -> db:?"}


def test_a_focus_finds_users_under_a_pattern_or_another_name():
    assert "a.py -> db:events_*" in arrows(PATTERNS, "--focus", "db:events_2026")
    assert arrows(write("a:a.py:1", "PUT", "s3:x", also="s3:${X}"), "--focus", "s3:${X}") == {"a.py -> s3:x"}
    assert "s3:dev-files -> c.py" in arrows(PATTERNS, "--focus", "s3:prod-files")
    assert [text_of(edge) for edge in graph(PATTERNS)["edges"]].count("matches") == 2


def test_other_tools_files_are_drawn_as_they_are():
    assert arrows(RUNTIME_OF_OTHERS, "--by", "repo") == {
        "mysql:shops -> mq/request.php",
        "Feed\\Importer -> mysql:shops",
        "src:web -> log_edit",
        "log_edit -> dst:indexer",
    }
    widths = {text_of(edge): float(edge["penwidth"]) for edge in graph(RUNTIME_OF_OTHERS)["edges"]}
    assert widths["run"] > widths["_select"]


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.HTML", "<!DOCTYPE html>"), ("a.gv", "digraph"), ("a.mmd", "flowchart"), ("a.md", "```mermaid\nflowchart")],
)
def test_the_extension_picks_the_format_and_files_add_up(tmp_path, name, start):
    (tmp_path / "one.tsv").write_text(SYSTEM)
    result = dfg("render", tmp_path / "one.tsv", "-", "-o", tmp_path / name, stdin=RUNTIME_OF_OTHERS)
    text = (tmp_path / name).read_text("utf-8")
    assert (result.exit_code, result.stdout) == (0, "")
    assert text.startswith(start) and "db:orders" in text and "mysql:shops" in text


def test_svg_needs_no_graphviz_and_keeps_names_as_text():
    result = dfg_process("render", "-", "--format", "svg", stdin=awkward_rows(), env={"PATH": ""})
    drawing = ElementTree.fromstring(result.stdout)
    texts = {text.text for text in drawing.findall(".//{*}text")}
    assert texts >= {f"db:{name}" for name in AWKWARD}
    assert not [name for element in drawing.iter() for name in element.attrib if name.endswith("href")]


def test_the_readme_picture_is_current():
    """Redraw it with `dfg-scan fixtures/repos | dfg render - --by repo --kind db,task,s3 -o docs/fixture-system.svg`"""
    root = Path(__file__).parents[2]
    now = render(scan(root / "fixtures/repos").stdout, "svg", "--by", "repo", "--kind", "db,task,s3")
    stored = (root / "docs/fixture-system.svg").read_text("utf-8")
    words = [sorted(text.text for text in ElementTree.fromstring(each).findall(".//{*}text")) for each in (now, stored)]
    assert words[0] == words[1] and "task:billing.charge" in words[0]


def test_dot_keeps_names_as_text():
    assert arrows(awkward_rows()) >= {f"{name}.py -> kafka:{name}" for name in AWKWARD}


def test_mermaid_groups_by_repository_and_dashes_what_may_happen(mermaid):
    page = mermaid(render(SYSTEM, "mermaid"))
    assert sorted(page.locator(".cluster-label").all_text_contents()) == ["billing", "mail", "shop"]
    assert page.locator("path.flowchart-link").count() == 10
    assert page.locator("path.edge-pattern-dotted").count() == 1


def test_mermaid_keeps_names_as_text(mermaid):
    page = mermaid(render(awkward_rows(), "mermaid"))
    expected = {text for name in AWKWARD for text in (f"db:{name}", f"{name}.py")}
    assert set(page.locator(".node .nodeLabel").all_text_contents()) >= expected
    assert page.locator("svg :is(a, img, script, em, strong)").count() == 0


def test_verdicts_are_words(mermaid):
    diff = write("shop:a.py:1", "INSERT", "db:a", verdict="dead") + read(
        "shop:a.py:2", "GET", "s3:b", verdict="confirmed"
    )
    labels = mermaid(render(diff, "mermaid")).locator("span.edgeLabel").all_text_contents()
    assert sorted(labels) == ["✓ confirmed: GET", "✕ dead: INSERT"]
    assert sorted(map(text_of, graph(diff)["edges"])) == sorted(labels)


def test_a_large_picture_is_folded_and_says_how_to_narrow_it(mermaid):
    result = dfg("render", "-", "--format", "mermaid", stdin=crowd(3, 200))
    text = mermaid(result.stdout).text_content("svg")
    assert "--focus" in result.stderr and "--focus" in text
    assert "200 tables" in text and "repo2" in text


def test_even_a_thousand_repositories_fit_github():
    text = render(crowd(1000, 1), "mermaid")
    assert len(text) < 50_000 and 0 < len(re.findall("-->", text)) < 500
    assert "all other code" in text


@pytest.mark.parametrize("form", ["dot", "mermaid", "sequence"])
def test_the_order_of_rows_does_not_matter(form):
    lines = (SYSTEM + PATTERNS + UNKNOWN).splitlines(keepends=True)
    assert render("".join(random.Random(1).sample(lines, len(lines))), form) == render("".join(lines), form)


def test_no_rows_give_an_empty_diagram(mermaid):
    assert arrows("# nothing\n") == set()
    assert mermaid(render("", "mermaid")).locator(".node").count() == 0
