from pathlib import Path

import pytest

from tests.evaluate.check import cases_in, check

PAGES = Path(__file__).parents[1] / "cases"
CASES = [
    pytest.param(case, id=f"{page.relative_to(PAGES).with_suffix('').as_posix()}: {case.title}")
    for page in sorted(PAGES.rglob("*.md"))
    for case in cases_in(page)
]


@pytest.mark.parametrize("case", CASES)
def test_case(case, tmp_path):
    check(case.files, tmp_path)
