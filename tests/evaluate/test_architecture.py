"""The examples of docs/architecture.md do what the page says."""

from pathlib import Path

from analyzer.libraries import utilities
from tests.evaluate.check import cases_in, check

SECTIONS = {case.title: case.files for case in cases_in(Path(__file__).parents[2] / "docs/architecture.md")}


def test_the_wrapper_gives_the_flows_in_its_comments(tmp_path):
    check(SECTIONS["One wrapper, from source to flow"], tmp_path)


def test_the_library_finds_the_flows_in_its_example(tmp_path, monkeypatch):
    files = dict(SECTIONS["Writing a library"])
    defined = {}
    exec(files.pop(("app", "analyzer/libraries/shelf.py")), defined)
    monkeypatch.setattr(utilities, "libraries", lambda world: [defined["Shelf"](world)])
    check(files, tmp_path)
