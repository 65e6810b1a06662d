"""The columns of a logged statement, with an ORM's load of a whole row told apart from the use of a column."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analyzer.flows.columns import LOAD
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN
from analyzer.sql.model import ColumnAccess, Statement
from analyzer.sql.reader import read_sql

_QUOTED = r'(?:"[^"]+"|`[^`]+`)'
_ITEM = rf"(?:(?:(?:\w+|{_QUOTED})\.)*{_QUOTED}|(?:\w+\.)+\w+)(?:\s+AS\s+(?:\w+|{_QUOTED}))?"
_PLAIN_LIST = re.compile(rf"(\bSELECT\s+(?:DISTINCT\s+)?)({_ITEM}(?:\s*,\s*{_ITEM})+)(?=\s*,|\s+FROM\b)", re.IGNORECASE)


def logged_columns(sql: str, dialect: str, statements: Sequence[Statement]) -> Iterator[ColumnAccess]:
    """`statements` are those of `sql`, read with their columns."""
    columns = dict.fromkeys(each for statement in statements for each in statement.columns or ())
    rest = _PLAIN_LIST.sub(lambda found: f"{found[1]}0" if _is_generated(found[2], sql) else found[0], sql)
    named = columns if rest == sql else {each for one in read_sql(rest, dialect, True) for each in one.columns or ()}
    for column in columns:
        if column not in named and not column.writes and column.name != ALL_COLUMNS:
            yield replace(column, operation=LOAD)
        elif dialect or column.writes or not _may_be_a_string(column.name, sql):
            yield column
        else:
            yield replace(column, name=UNKNOWN_COLUMN)


def _is_generated(items: str, sql: str) -> bool:
    """An ORM quotes its columns, or puts the table's whole name or a numbered alias before each."""
    qualifier = items.partition(".")[0]
    if '"' in items or "`" in items or re.search(r"_\d+$", qualifier):
        return True
    return re.search(rf"\b(?:FROM|JOIN)\s+{qualifier}\b", sql, re.IGNORECASE) is not None


def _may_be_a_string(name: str, sql: str) -> bool:
    """Where the log does not say that the server is PostgreSQL, `"x"` may be a value, which must not be kept."""
    text = sql.lower()
    return f'"{name}"' in text.replace('""', '"') and f'."{name}"' not in text
