"""Statements that may use a table in a way that their flows do not show."""

import json

import pytest

from tests.helpers import dfg, write_files

JOINED = "UPDATE halls h JOIN seats s ON s.hall = h.id SET {} = 1"


def claims(folder, files):
    report = json.loads(dfg("unused", write_files(folder / "shop", files), "--format", "json").stdout)
    return {key: [each["resource"] for each in report[key]] for key in ("written_never_read", "read_never_written")}


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("UPDATE jobs SET taken = true RETURNING id", []),
        ("DELETE FROM jobs OUTPUT deleted.id", []),
        ("INSERT INTO jobs (id) VALUES (1) RETURNING id", ["db:jobs"]),
        ("UPDATE jobs SET note = 'returning'", ["db:jobs"]),
    ],
)
def test_a_write_that_returns_earlier_rows_may_be_the_reader(tmp_path, statement, expected):
    assert claims(tmp_path, {"queries/claim.sql": statement})["written_never_read"] == expected


@pytest.mark.parametrize(("column", "expected"), [("sold", []), ("h.sold", ["db:seats"])])
@pytest.mark.parametrize(
    "file", [("sell.sql", "{}"), ("sell.py", 'import pymysql\npymysql.connect().cursor().execute("{}")')]
)
def test_an_update_of_joined_tables_may_set_a_column_of_either(tmp_path, file, column, expected):
    assert claims(tmp_path, {file[0]: file[1].format(JOINED.format(column))})["read_never_written"] == expected
