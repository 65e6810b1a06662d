"""The examples of docs/names.md give the flows in their comments, and no others."""

from pathlib import Path

import pytest

from tests.evaluate.check import cases_in, check

EXAMPLES = list(cases_in(Path(__file__).parents[2] / "docs/names.md"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.title)
def test_an_example_gives_the_flows_in_its_comments(example, tmp_path):
    check(example.files, tmp_path)
