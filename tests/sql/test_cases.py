"""Hard SQL with its answers, each read with its dialect and with none.

A case in `cases.txt` is a line `== dialect: reads > writes` and the SQL under it. The answers are model-labelled.
"""

import json
import re
from pathlib import Path

import pytest

from analyzer.sql.reader import read_sql
from analyzer.sql.script import read_script

HERE = Path(__file__).parent
REPORTED = [json.loads(line) for line in (HERE / "sql-cases.jsonl").read_text().splitlines()]
WRITTEN = [
    {"id": f"{dialect}-{index}", "dialect": dialect, "sql": sql, "reads": reads.split(), "writes": writes.split()}
    for index, (dialect, reads, writes, sql) in enumerate(
        re.findall(r"^== (\w+):(.*)>(.*)\n((?:(?!== ).*\n)+)", (HERE / "cases.txt").read_text("utf-8"), re.M)
    )
]


def touched(statements):
    accesses = [access for statement in statements for access in statement.accesses]
    return [{a.resource.removeprefix("db:") for a in accesses if a.writes == writes} for writes in (False, True)]


@pytest.mark.parametrize("stated", [True, False], ids=["dialect", "no-dialect"])
@pytest.mark.parametrize("case", REPORTED + WRITTEN, ids=lambda case: case["id"])
def test_script(case, stated):
    statements = read_script(case["sql"].encode(), case["dialect"] if stated else "")
    assert touched(statements) == [set(case["reads"]), set(case["writes"])]


@pytest.mark.parametrize(
    "case", [c for c in REPORTED if not c["id"].startswith(("dbt", "psql"))], ids=lambda c: c["id"]
)
def test_string(case):
    assert touched(read_sql(case["sql"])) == [set(case["reads"]), set(case["writes"])]
