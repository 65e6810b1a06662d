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


@pytest.mark.parametrize(
    ("comment", "complaint"),
    [("COPY reads db:stock", r"missing .*'reads'.*unexpected .*'writes'"), ("COPY db:stock", "write `reads` or")],
)
def test_a_case_with_the_wrong_direction_or_none_fails(comment, complaint, tmp_path):
    with pytest.raises(AssertionError, match=complaint):
        check({("app", "load.sql"): f"-- flow: {comment}\nCOPY stock FROM STDIN;\n"}, tmp_path)
