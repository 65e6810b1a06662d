"""SQL as programs hand it to drivers: holes, operations, definitions and buckets."""

import subprocess
import sys

import pytest
from msgspec.structs import astuple

from analyzer.sql.model import HOLE, Definition, TableAccess, hole
from analyzer.sql.reader import looks_like_sql, read_sql

A, B, C = hole(0), hole(1), hole(2)


def accesses(text):
    return {f"{access.operation} {access.resource}" for statement in read_sql(text) for access in statement.accesses}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"SELECT {A} FROM {B} WHERE {C}", {f"SELECT db:{B}"}),
        (f"SELECT * FROM events_{A}", {f"SELECT db:events_{A}"}),
        (f'SELECT * FROM "{A}"."Orders"', {f"SELECT db:{A}.orders"}),
        (f"SELECT * FROM public.{A}", {f"SELECT db:{A}"}),
        (f"SELECT * FROM users {A} WHERE x", {"SELECT db:users"}),
        (f"SELECT * FROM users u {A} {B} ORDER BY {C}, x", {"SELECT db:users"}),
        (f"SELECT * FROM users {A} LEFT JOIN teams ON {B}", {"SELECT db:users", "SELECT db:teams"}),
        (f"SELECT * FROM users {A} teams t ON t.id = team", {"SELECT db:users", "SELECT db:teams"}),
        (f"SELECT * FROM users {A}WHERE x IN (SELECT y FROM teams)", {"SELECT db:users", "SELECT db:teams"}),
        (f"SELECT {A} JOIN teams ON x", {"SELECT db:teams"}),
        (f"SELECT * FROM ({A}) AS s JOIN teams ON x", {"SELECT db:teams"}),
        (f"SELECT * FROM ({A} UNION ALL {B}) AS s", set()),
        (f"SELECT * FROM ({A} JOIN teams ON x)", {f"SELECT db:{A}", "SELECT db:teams"}),
        (f"SELECT EXTRACT({A} FROM created) FROM users", {"SELECT db:users"}),
        (f"{A} SELECT * FROM users", {"SELECT db:users"}),
        (f"{A} FROM users", {"SELECT db:users"}),
        (f"{A} UNION SELECT * FROM users", {"SELECT db:users"}),
        (f"{A}, mine AS (SELECT * FROM users) SELECT * FROM mine", {"SELECT db:users"}),
        (f"{A} mine AS (SELECT * FROM users) SELECT * FROM mine", {"SELECT db:users"}),
        (f"WITH {A} mine AS {B} (SELECT * FROM users) SELECT * FROM mine", {"SELECT db:users"}),
        (f"WITH mine AS ({A}) DELETE FROM users USING mine", {"DELETE db:users"}),
        (f"INSERT INTO users ({A}) VALUES {B} {C}", {"INSERT db:users"}),
        (f"INSERT {A} INTO users {B}", {"INSERT db:users"}),
        (f"{A} INTO users VALUES (1)", {"INSERT db:users"}),
        (f"UPDATE {A} SET {B} WHERE {C}", {f"UPDATE db:{A}"}),
        (f"UPDATE users {A}", {"UPDATE db:users"}),
        (f"DELETE FROM {A} {B}", {f"DELETE db:{A}"}),
        (f"DELETE {A} FROM users", {"DELETE db:users"}),
        (f"TRUNCATE {A} {B}", {f"TRUNCATE db:{A}"}),
        (f"COPY {A} ({B}) FROM STDIN", {f"COPY db:{A}"}),
        (f"REFRESH MATERIALIZED VIEW {A} totals", {"REFRESH db:totals"}),
        (A, set()),
        ("SELECT * FROM %s", {"SELECT db:?"}),
        ("SELECT * FROM log_%(day)s", {"SELECT db:log_*"}),
        ("SELECT * FROM {table} WHERE a = {}", {"SELECT db:?"}),
        ("MERGE INTO a USING b ON x WHEN MATCHED THEN DELETE", {"MERGE db:a", "SELECT db:b"}),
        ("COPY a TO STDOUT", {"SELECT db:a"}),
    ],
)
def test_accesses(text, expected):
    assert accesses(text) == expected


def test_a_marker_gives_back_its_index():
    assert HOLE.findall(f"db:{hole(12)}_{hole(3)}") == ["12", "3"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CREATE TABLE IF NOT EXISTS public.A (id int)", [("create", "db:a", "table")]),
        ("CREATE TEMP TABLE a (id int); DROP TABLE a", []),
        ("DROP TABLE IF EXISTS a, s.b CASCADE", [("drop", "db:a", "table"), ("drop", "db:s.b", "table")]),
        ("DROP MATERIALIZED VIEW v", [("drop", "db:v", "view")]),
        ("DROP TRIGGER t ON a", [("drop", "db:t", "trigger")]),
        ("DROP FUNCTION f(int, text)", [("drop", "db:f", "routine")]),
        ("CREATE CONSTRAINT TRIGGER t AFTER INSERT ON a", [("create", "db:t", "trigger")]),
        ("ALTER TABLE s.a RENAME TO b", [("rename", "db:s.a", "table", "db:s.b")]),
        ("ALTER TABLE a SET SCHEMA old", [("rename", "db:a", "table", "db:old.a")]),
        ("RENAME TABLE a TO b, c TO a", [("rename", "db:a", "table", "db:b"), ("rename", "db:c", "table", "db:a")]),
        ("EXEC sp_rename 'dbo.[A]', 'B'", [("rename", "db:a", "table", "db:b")]),
        ("EXEC sp_rename 'a.x', 'y', 'COLUMN'", []),
        ("ALTER TABLE a RENAME x TO y; ALTER TABLE a RENAME COLUMN x TO y; ALTER INDEX i RENAME TO j", []),
        ("ALTER TABLE a DROP event, DROP task CASCADE, ALTER view TYPE text", [("detach", "db:a", "table")] * 2),
        ("CREATE INDEX i ON a (x); CREATE TYPE t AS TABLE (x int)", []),
        ("DROP SCHEMA IF EXISTS s, t CASCADE", [("drop", "db:s", "schema"), ("drop", "db:t", "schema")]),
        ("CREATE SEQUENCE IF NOT EXISTS s.n START 1", [("create", "db:s.n", "sequence")]),
    ],
)
def test_definitions(text, expected):
    found = [definition for statement in read_sql(text) for definition in statement.definitions]
    assert [astuple(each)[:4] for each in found] == [astuple(Definition(*fields))[:4] for fields in expected]


@pytest.mark.parametrize(
    ("text", "bucket"),
    [
        ("COPY a FROM 's3://in/day/' CREDENTIALS 'secret'", TableAccess("s3:in", False, "COPY", "day/")),
        ("COPY a FROM 's3://id:secret@in/x?token=secret'", TableAccess("s3:in", False, "COPY", "x")),
        (f"UNLOAD ('SELECT 1 FROM a') TO 's3://{A}/{B}.csv'", TableAccess(f"s3:{A}", True, "UNLOAD", f"{B}.csv")),
        ("COPY INTO 'gcs://out/%s' FROM a", TableAccess("gcs:out", True, "COPY", "*")),
    ],
)
def test_buckets(text, bucket):
    (statement,) = read_sql(text)
    assert [access for access in statement.accesses if access.resource != "db:a"] == [bucket]


@pytest.mark.parametrize(
    "text",
    [
        "SELECT 1",
        "select id from users",
        "select id from users u",
        "Select id from users where active = true",
        "SELECT u.id user_id, u.name FROM users u",
        "  /* job */ -- nightly\n (SELECT count(*) FROM users)",
        f"SELECT {A} FROM {B} {C}",
        "insert into users values (%s)",
        "INSERT INTO %(table)s (%(columns)s) VALUES (%(values)s)",
        "update users set name = ?",
        f"UPDATE {A} SET {B}",
        "delete from users",
        "DELETE FROM users WHERE id IN %s",
        "with recent as (select 1) select * from recent",
        "TRUNCATE users",
        "COPY users (id) FROM STDIN",
        "CREATE TABLE IF NOT EXISTS users (id int)",
        "DROP TABLE users",
    ],
)
def test_sql_is_recognised(text):
    assert looks_like_sql(text)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Select a file from the list",
        "select a file from the list",
        "SELECT A FILE FROM THE LIST",
        "Select one from below",
        "Select files, folders or links from your computer",
        "Update failed for %s",
        "Update settings set by the admin",
        "Delete from favourites?",
        "Delete from favourites",
        f"Delete from {A}",
        "delete from cache failed",
        "DELETE FROM cache failed: %s",
        "Insert into the slot",
        "insert into cart failed (retrying)",
        "Copy files from 'src' to 'dst'",
        "Create table for the report",
        "truncate logs",
        "With love (as always)",
        "DELETE /users/1",
    ],
)
def test_prose_is_not(text):
    assert not looks_like_sql(text)


def test_the_model_and_dialects_load_without_sqlglot():
    code = "import sys, analyzer.sql.model, analyzer.sql.dialects; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
