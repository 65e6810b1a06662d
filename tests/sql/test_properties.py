"""Seeded properties of the splitter and of recovery from broken SQL."""

import random
import re

import pytest

from analyzer.sql.reader import looks_like_sql, read_sql
from analyzer.sql.script import read_script
from tests.sql.test_cases import REPORTED, WRITTEN, touched

CASES = REPORTED + WRITTEN
PIECES = [re.findall(r"\w+|\s+|.", case["sql"]) for case in CASES]
NOISE = [*"'\"`[]();,.\\#$%{}\n\0é²", "$$", "/*", "*/", "--", "{{", "{%", "\nGO\n", "__dfg1__", "''", "``", '""']


def garbled(chance):
    pieces = list(chance.choice(PIECES))
    for _ in range(chance.randint(1, 6)):
        start = chance.randrange(len(pieces) + 1)
        other = chance.choice(PIECES)
        spliced = other[chance.randrange(len(other)) :][: chance.randint(1, 12)]
        pieces[start : start + chance.choice([0, 1, 3, 999])] = chance.choice([[], [chance.choice(NOISE)], spliced])
    return "".join(pieces)


@pytest.mark.parametrize("seed", range(4))
def test_garbled_sql_gives_well_formed_results(seed):
    chance = random.Random(seed)
    for _ in range(500):
        text, dialect = garbled(chance), chance.choice(["", chance.choice(CASES)["dialect"]])
        assert looks_like_sql(text) in (True, False)
        for statement in read_sql(text, dialect) + read_script(text.encode(), dialect):
            assert 1 <= statement.line <= text.count("\n") + 1, text
            for item in (*statement.accesses, *statement.definitions):
                assert re.fullmatch(r"(db|s3|gcs):[^\t\n]+", item.resource), text


def test_looking_for_columns_changes_no_table():
    chance = random.Random(0)
    texts = [*((case["sql"], case["dialect"]) for case in CASES), *((garbled(chance), "") for _ in range(1500))]
    for text, dialect in texts:
        plain, with_columns = read_sql(text, dialect), read_sql(text, dialect, with_columns=True)
        assert touched(with_columns) == touched(plain), text
        assert all(each.name and all(each.scopes) for one in with_columns for each in one.columns), text


def test_statements_in_one_file_read_as_they_do_apart():
    chance = random.Random(0)
    for _ in range(200):
        dialect = chance.choice(REPORTED)["dialect"]
        plain = [case for case in REPORTED if case["dialect"] == dialect and ";" not in case["sql"]]
        cases = chance.choices(plain, k=4) if plain else []
        separator = chance.choice([";\n", "; -- it's; from x\n", ";/* ' */;", "\nGO\n"])
        statements = read_script(separator.join(case["sql"] for case in cases).encode(), dialect)
        assert touched(statements) == [{name for case in cases for name in case[side]} for side in ("reads", "writes")]


@pytest.mark.parametrize("space", ["\n", "\t ", " /* from x; ' */ ", " -- join y; '\n"])
def test_spacing_case_and_comments_change_nothing(space):
    for case in REPORTED:
        if not re.search(r"['\\{]|/\*", case["sql"]):
            statements = read_sql(case["sql"].swapcase().replace(" ", space), case["dialect"])
            assert touched(statements) == [set(case["reads"]), set(case["writes"])], case["id"]
