"""sqlglot's tree is read first. It must give what the token reader gives, quietly and with bounded work."""

import logging
import random

import pytest
import sqlglot

from analyzer.sql import session
from analyzer.sql.dialects import find_dialect
from analyzer.sql.effects import Effects
from analyzer.sql.model import hole
from analyzer.sql.parsed import statements
from analyzer.sql.parsed.parser import parse
from analyzer.sql.reader import read_sql
from analyzer.sql.script import read_script
from tests.sql.test_cases import REPORTED, WRITTEN, touched


def findings(text, dialect):
    read = read_script(text.encode(), dialect)
    return {(each.line, each.within, item) for each in read for item in (*each.accesses, *each.definitions)}


def from_tree(code, dialect=""):
    effects = statements.read_parsed(code, [], Effects(find_dialect(dialect), set(), procedural=False))
    return effects and {f"{access.operation} {access.resource}" for access in effects.accesses}


def with_a_hole(chance, text):
    words = text.split(" ")
    places = [at for at, word in enumerate(words) if word.isidentifier() and word.islower() and len(word) > 5]
    if places:
        words[chance.choice(places)] = hole(0)
    return " ".join(words)


def test_the_tree_and_the_token_reader_agree(monkeypatch):
    chance = random.Random(0)
    texts = [(case["sql"], dialect) for case in REPORTED + WRITTEN for dialect in (case["dialect"], "")]
    texts += [(with_a_hole(chance, case["sql"]), "") for case in REPORTED if "{" not in case["sql"]]
    answers = []

    def watched(*arguments):
        answers.append(statements.read_parsed(*arguments))
        return answers[-1]

    monkeypatch.setattr(session, "read_parsed", watched)
    by_tree = {text: findings(*text) for text in texts}
    monkeypatch.setattr(session, "read_parsed", lambda *_: None)
    assert by_tree == {text: findings(*text) for text in texts}
    assert sum(answer is not None for answer in answers) > 0.6 * len(answers)


@pytest.mark.parametrize(
    ("dialect", "code", "expected"),
    [
        ("", "WITH a AS (SELECT * FROM a) SELECT * FROM a x, b FOR UPDATE OF x", {"SELECT db:a", "SELECT db:b"}),
        ("", f"SELECT {hole(0)} FROM log_{hole(1)} WHERE x IN {hole(2)}", {f"SELECT db:log_{hole(1)}"}),
        ("", "SELECT tags[1] FROM `p.d.a` t, t.items", {"SELECT db:p.d.a"}),
        ("", "INSERT INTO a (x) SELECT x FROM b ON CONFLICT (x) DO UPDATE SET x = 1", {"INSERT db:a", "SELECT db:b"}),
        ("", "MERGE INTO a USING b ON x WHEN MATCHED THEN UPDATE SET y = 1", {"MERGE db:a", "SELECT db:b"}),
        ("", "CREATE VIEW v AS SELECT * FROM a", {"CREATE db:v", "SELECT db:a"}),
        ("", "CREATE TABLE a (x int REFERENCES b)", set()),
        ("", "TRUNCATE a, b", {"TRUNCATE db:a", "TRUNCATE db:b"}),
        ("", "COPY a (x) FROM STDIN", {"COPY db:a"}),
        ("mysql", "UPDATE a JOIN b x ON true SET x.n = 1", {"SELECT db:a", "UPDATE db:b"}),
        ("mysql", "DELETE x FROM a JOIN b x ON true", {"SELECT db:a", "DELETE db:b"}),
        ("tsql", "WITH c AS (SELECT * FROM a, #t) DELETE FROM c", {"DELETE db:a"}),
        ("sqlite", "SELECT * FROM a INDEXED BY i", {"SELECT db:a"}),
    ],
)
def test_the_tree_answers_alone(dialect, code, expected):
    assert from_tree(code, dialect) == expected


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("SELECT 1\nDELETE FROM a", "", "a"),
        ("SELECT * FROM a (UPDLOCK)", "a", ""),
        ("UPDATE STATISTICS a", "", ""),
        (f"COPY a {hole(0)} TO STDOUT", "a", ""),
        (f"UPDATE a JOIN b {hole(0)} ON true SET b.x = 1", "a", "b"),
        (f"SELECT * FROM ({hole(0)}) s", "", ""),
    ],
)
def test_what_sqlglot_parses_into_something_else(text, reads, writes):
    assert touched(read_sql(text)) == [set(reads.split()), set(writes.split())]


@pytest.mark.parametrize(
    "expression",
    ["STRUCT(" * 23 + "1" + ")" * 23, "DATE(" * 23 + "1" + ")" * 23, "(" * 150 + "1" + ")" * 150, "NOT " * 5000 + "x"],
    ids=["types", "calls", "parentheses", "operators"],
)
def test_what_would_take_the_parser_too_long_or_too_deep_keeps_its_tables(expression):
    assert touched(read_sql(f"SELECT {expression} FROM a")) == [{"a"}, set()]


def test_a_shape_is_parsed_once(monkeypatch):
    parsed = []
    monkeypatch.setattr(statements, "parse", lambda code, dialect: parsed.append(code) or parse(code, dialect))
    for text in ("SELECT once FROM a WHERE k = 'x' AND n = %s", "SELECT once\nFROM a /* b */ WHERE k = 'y' AND n = $1"):
        assert touched(read_sql(text)) == [{"a"}, set()]
    assert len(parsed) == 1


def test_only_our_own_use_of_sqlglot_is_silenced(caplog):
    with caplog.at_level(logging.WARNING):
        read_sql("ALTER TABLE quiet OWNER TO nobody")
        assert not caplog.records
        sqlglot.parse_one("ALTER TABLE quiet OWNER TO nobody")
        assert caplog.records
