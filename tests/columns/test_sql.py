"""Columns in the SQL of other dialects, and where the schema is not known."""

# ruff: noqa: E501
from collections import defaultdict

import pytest

from tests.columns.helpers import described, scanned, uses

SCHEMA = """
CREATE TABLE stock (sku text, qty int, tags text[], address jsonb);
CREATE TABLE moves (id int, sku text, delta int, day date);
CREATE VIEW low (item, amount) AS SELECT sku, qty FROM stock;
"""

# After each statement, its reads, and then its writes.
CASES = """
INSERT INTO stock (sku, qty) VALUES ('a', 1) ON CONFLICT (sku) DO UPDATE SET qty = excluded.qty WHERE stock.tags IS NULL
    stock#sku stock#tags / stock#sku stock#qty
INSERT INTO stock (sku) VALUES ('a') ON DUPLICATE KEY UPDATE qty = qty + VALUES(tags)
    stock#qty / stock#sku stock#qty
INSERT OR REPLACE INTO moves (id, delta) SELECT 1, qty FROM stock WHERE sku = 'a'
    stock#qty stock#sku / moves#id moves#delta
REPLACE INTO moves (id, delta) SELECT 1, qty FROM stock WHERE sku = 'a'
    stock#qty stock#sku / moves#id moves#delta
INSERT INTO moves VALUES (1, 'a', 2, NULL)
    / moves#id moves#sku moves#delta moves#day
INSERT INTO moves DEFAULT VALUES RETURNING id
    moves#id /
INSERT INTO moves SET sku = 'a', delta = 2
    / moves#sku moves#delta
MERGE INTO stock s USING moves m ON s.sku = m.sku WHEN MATCHED THEN UPDATE SET qty = qty + delta WHEN NOT MATCHED THEN INSERT (sku, tags) VALUES (sku, day)
    stock#sku stock#qty moves#sku moves#delta moves#day / stock#qty stock#sku stock#tags
UPDATE stock s JOIN moves m ON m.sku = s.sku SET qty = 0, m.delta = 1
    stock#sku moves#sku / stock#qty moves#delta
UPDATE s SET qty = delta FROM stock s JOIN moves m ON m.sku = s.sku
    stock#sku moves#sku moves#delta / stock#qty
UPDATE stock SET tags[1] = 'a', address.city = 'b'
    / stock#tags stock#address
DELETE FROM stock USING moves WHERE moves.sku = stock.sku AND delta < 0
    stock#sku moves#sku moves#delta /
DELETE s FROM stock s JOIN moves USING (sku) WHERE day < now()
    stock#sku moves#sku moves#day /
WITH gone AS (DELETE FROM stock WHERE qty = 0 RETURNING sku) INSERT INTO moves (sku) SELECT sku FROM gone
    stock#qty stock#sku / moves#sku
SELECT DISTINCT ON (sku) delta FROM moves ORDER BY sku, day FOR UPDATE OF moves
    moves#sku moves#delta moves#day /
SELECT tag, n FROM stock s, unnest(tags) AS tag, LATERAL (SELECT count(*) AS n FROM moves WHERE sku = s.sku) l
    stock#tags stock#sku moves#sku /
SELECT row_to_json(m) FROM moves m
    moves#id moves#sku moves#delta moves#day /
SELECT DATEDIFF(day, now(), now()), ctid, current_user, s.address.city FROM stock s
    stock#address /
SELECT amount FROM low LEFT JOIN (stock s JOIN moves m ON m.sku = s.sku) ON qty = amount
    low#amount stock#sku moves#sku stock#qty /
SELECT item FROM low WHERE amount < 3
    low#item low#amount /
SELECT sku FROM stock NATURAL JOIN (SELECT delta AS qty FROM moves) d
    stock#sku stock#qty moves#delta /
COPY moves (sku, delta) FROM 'moves.csv'
    / moves#sku moves#delta
COPY low TO STDOUT
    low#item low#amount /
SELECT SQL_CALC_FOUND_ROWS s.qty, delta FROM stock s STRAIGHT_JOIN moves USE INDEX (x) WHERE day > 1 PROCEDURE ANALYSE()
    stock#qty moves#delta moves#day /
SELECT a, b FROM elsewhere WHERE c IN (SELECT d FROM beyond)
    elsewhere#a elsewhere#b elsewhere#c beyond#d /
SELECT e.a, b, qty FROM elsewhere e JOIN beyond ON true, stock
    elsewhere#a elsewhere#? beyond#? stock#qty /
SELECT b FROM elsewhere JOIN stock ON qty = 1
    elsewhere#b stock#qty /
SELECT * FROM elsewhere
    elsewhere#? /
""".strip().splitlines()


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    files = {"schema.sql": SCHEMA, "queries.sql": ";\n\n".join(CASES[::2])}
    by_line = defaultdict(set)
    for flow in scanned(tmp_path_factory.mktemp("sql"), files).columns:
        by_line[flow.path, flow.line].add(described(flow))
    return by_line


@pytest.mark.parametrize("at", range(0, len(CASES), 2))
def test_a_statement_uses_its_columns(found, at):
    reads, writes = (part.split() for part in CASES[at + 1].split("/"))
    expected = {*(f"read {each}" for each in reads), *(f"write {each}" for each in writes)}
    assert found["queries.sql", at + 1] == expected, CASES[at]


def test_a_star_is_marked_unless_the_statement_also_names_the_column(tmp_path):
    flows = scanned(tmp_path, {"a.sql": "CREATE TABLE t (a int, b int);", "b.sql": "SELECT * FROM t WHERE a"}).columns
    assert {flow.resource: flow.details.all_columns for flow in flows} == {"db:t#a": False, "db:t#b": True}


def test_a_dropped_column_is_still_told_apart(tmp_path):
    files = {
        "migrations/1.sql": "CREATE TABLE a (x int, y int); CREATE TABLE b (z int); ALTER TABLE a DROP y;",
        "q.sql": "SELECT y FROM a, b;\nSELECT * FROM a",
    }
    assert uses(tmp_path, files) == {"read a#y q.sql:1", "read a#x q.sql:2"}


def test_a_trigger_uses_the_columns_of_its_rows(tmp_path):
    files = {
        "1.sql": """
            CREATE TABLE t (a int, b int, c int, d int);
            CREATE FUNCTION stamp() RETURNS trigger AS $$ DECLARE n int; BEGIN
              NEW.a := OLD.b;
              SELECT c INTO n FROM t WHERE n > 0;
            END $$ LANGUAGE plpgsql;
            """,
        "2.sql": """
            CREATE TRIGGER one BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION stamp();
            CREATE TRIGGER two AFTER UPDATE ON t WHEN NEW.d > 0 BEGIN SELECT 1; END;
            """,
    }
    assert uses(tmp_path, files) == {"write t#a 1.sql:3", "read t#b 1.sql:3", "read t#c 1.sql:4", "read t#d 2.sql:2"}
