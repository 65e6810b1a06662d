"""The columns that a scan finds in SQL are those that SQLite's authorizer is asked about."""

# ruff: noqa: E501
import sqlite3
from collections import defaultdict

import pytest

from tests.columns.helpers import described, scanned

SCHEMA = """
CREATE TABLE authors (id INTEGER, name TEXT, born INTEGER, mentor_id INTEGER, "Key" TEXT, UNIQUE (name));
CREATE TABLE books (id INTEGER, author_id INTEGER, title TEXT, year INTEGER, price REAL, meta TEXT, status TEXT);
CREATE TABLE loans (book_id INTEGER, member TEXT, due TEXT, status TEXT, day TEXT, fine REAL);
CREATE TABLE status (status TEXT, label TEXT);
"""

STATEMENTS = """
SELECT a.name, b.title FROM authors a JOIN books b ON b.author_id = a.id WHERE year > 2000
SELECT books.name FROM authors books WHERE books.born IS NULL
SELECT main.books.title FROM main.books
SELECT a.*, title FROM authors a, books WHERE author_id = a.id
SELECT x.title FROM (SELECT * FROM books) x WHERE price > 1
SELECT n FROM (SELECT name AS n, born FROM authors) WHERE born > 1 ORDER BY n
SELECT title FROM books WHERE EXISTS (SELECT * FROM loans WHERE book_id = id)
SELECT title FROM books b WHERE price > (SELECT avg(price) FROM books WHERE year = b.year)
SELECT name FROM authors WHERE id IN (SELECT author_id FROM books WHERE id IN (SELECT book_id FROM loans WHERE day > born))
SELECT (SELECT count(*) FROM (SELECT 1 FROM books WHERE year = born)) FROM authors
SELECT title AS name FROM books UNION SELECT member FROM loans EXCEPT SELECT label FROM status ORDER BY name
SELECT t FROM (SELECT title AS t FROM books UNION ALL SELECT name FROM authors) WHERE t LIKE 'a%'
SELECT year AS y, count(*) AS n FROM books GROUP BY y HAVING n > 1 AND max(price) > 2
SELECT price * 2 AS year FROM books GROUP BY year
SELECT title AS price FROM books ORDER BY price + 1
SELECT title AS price FROM books ORDER BY price DESC, 1
SELECT price + 1 AS cost FROM books WHERE cost > 2
SELECT title AS year, rank() OVER (ORDER BY year) FROM books
SELECT title AS status FROM books WHERE id IN (SELECT book_id FROM loans ORDER BY status)
SELECT status FROM status
SELECT count(status) FROM status
SELECT date(day), strftime('%Y', due) FROM loans
SELECT meta ->> '$.isbn', CAST(year AS TEXT), title COLLATE NOCASE FROM books WHERE price BETWEEN 1 AND id
SELECT "key", `name`, [born] FROM authors
SELECT title FROM books WHERE status = "lent"
SELECT rowid, member FROM loans
SELECT j.value, title FROM books, json_each(meta) j WHERE j.key = 'a'
SELECT value FROM books b, json_each(b.meta) WHERE year = 1
SELECT title FROM (books JOIN authors ON author_id = authors.id) LEFT JOIN loans ON book_id = books.id
SELECT CASE WHEN fine > 0 THEN member ELSE due END, iif(day, 1, 2) FROM loans LIMIT (SELECT count(year) FROM books)
WITH RECURSIVE up(who, boss) AS (SELECT id, mentor_id FROM authors WHERE name = ? UNION SELECT id, mentor_id FROM authors JOIN up ON id = boss) SELECT who FROM up
WITH up AS (SELECT id AS who, mentor_id AS boss FROM authors UNION SELECT a.id, mentor_id FROM authors a, up WHERE a.id = boss AND who > born) SELECT * FROM up
WITH all_books AS (SELECT * FROM books), cheap AS (SELECT * FROM all_books WHERE price < 1) SELECT title FROM cheap
WITH loans AS (SELECT id AS book_id, year AS due FROM books) SELECT due FROM loans WHERE book_id > 0
SELECT name FROM authors WHERE id IN (WITH authors AS (SELECT author_id AS born FROM books) SELECT born FROM authors)
SELECT column1 FROM (VALUES (1), (2)) JOIN books ON id = column1
SELECT sum(fine) FILTER (WHERE status = 'late') OVER (PARTITION BY member ORDER BY due) FROM loans
SELECT title FROM books WHERE (year, price) > (SELECT born, id FROM authors)
SELECT DISTINCT member FROM loans WHERE book_id NOT IN (SELECT id FROM books) AND due NOTNULL
UPDATE books SET price = price * 2, status = 'dear' WHERE year < 1900
UPDATE books AS b SET title = upper(b.title) WHERE b.id = ?
UPDATE books SET status = l.status FROM loans l WHERE book_id = id AND fine > price
UPDATE books SET year = n FROM (SELECT id AS who, born AS n FROM authors) WHERE who = author_id
UPDATE OR IGNORE authors SET (name, born) = ('a', id) RETURNING mentor_id
UPDATE authors SET mentor_id = (SELECT id FROM authors m WHERE m.born < authors.born) RETURNING *
UPDATE loans SET status = (SELECT status FROM books WHERE id = book_id)
WITH old AS (SELECT id FROM books WHERE year < 1) DELETE FROM loans WHERE book_id IN old RETURNING member
DELETE FROM loans AS l WHERE NOT EXISTS (SELECT 1 FROM books WHERE id = l.book_id AND status = 'lent')
DELETE FROM loans
SELECT title FROM books INDEXED BY by_year WHERE year = 1
SELECT title FROM books WHERE title GLOB 'a*' AND meta IS NOT status
""".strip().splitlines()


def authorized(statement):
    found = set()

    def note(action, table, column, database, _):
        is_ours = table in ("authors", "books", "loans", "status") and column not in ("", "ROWID")
        if is_ours and action in (sqlite3.SQLITE_READ, sqlite3.SQLITE_UPDATE):
            found.add(f"{'read' if action == sqlite3.SQLITE_READ else 'write'} {table}#{column.lower()}")
        return sqlite3.SQLITE_OK

    database = sqlite3.connect(":memory:")
    database.executescript(SCHEMA + "CREATE INDEX by_year ON books (year);")
    database.set_authorizer(note)
    database.execute(statement, [1] * statement.count("?"))
    database.close()
    return found


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    files = {"schema.sql": SCHEMA, "queries.sql": ";\n".join(STATEMENTS)}
    by_line = defaultdict(set)
    for flow in scanned(tmp_path_factory.mktemp("sqlite"), files).columns:
        by_line[flow.line].add(described(flow))
    return by_line


@pytest.mark.parametrize("line", range(1, len(STATEMENTS) + 1))
def test_a_statement_uses_the_columns_that_sqlite_says(found, line):
    statement = STATEMENTS[line - 1]
    assert found[line] == authorized(statement), statement
