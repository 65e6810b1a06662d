"""Text that no database accepts still gives the flows round it."""

from types import SimpleNamespace

import pytest

from analyzer.sql import session
from analyzer.sql.reader import read_sql
from analyzer.sql.script import read_script

DEEP = "(" * 3000 + "a" + ")" * 3000


@pytest.mark.parametrize(
    "text",
    [
        f"CREATE TABLE c (PRIMARY KEY {DEEP})",
        f"SELECT {DEEP} FROM c",
        "SET search_path a b; RESET search_path; DROP TABLE c",
        "SELECT {{ f(" + "9" * 5000 + ") }}",
        "INSERT INTO FUNCTION SELECT * FROM t",
        "UPDATE c" + " SET a = 1" * 500,
    ],
    ids=["key", "column", "search path", "number", "no table", "many assignments"],
)
def test_the_next_statement_is_read(text):
    text += ";\nDELETE FROM loans"
    for statements in (read_sql(text, with_columns=True), read_script(text.encode(), with_columns=True)):
        assert [each.resource for each in statements[-1].accesses] == ["db:loans"]


def test_a_batch_without_semicolons_is_searched_once(monkeypatch):
    searches = []
    monkeypatch.setattr(session, "_RETURNS_ROWS", SimpleNamespace(search=searches.append))
    assert len(read_sql("DELETE FROM loans\n" * 50, "tsql")) == 50
    assert len(searches) == 1
