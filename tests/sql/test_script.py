"""`.sql` files: lines, routines, encodings, dumps and limits."""

import pytest

from analyzer import limits
from analyzer.errors import InputError
from analyzer.sql.script import check_dialect, read_script


def rows(source, **options):
    statements = read_script(source.encode() if isinstance(source, str) else source, **options)
    return [(s.line, s.within, access.operation, access.resource) for s in statements for access in s.accesses]


def test_each_edge_is_on_its_statements_line():
    source = """/* two
    lines */ -- and more
    CREATE FUNCTION purge() RETURNS void AS $$
    BEGIN
      RAISE NOTICE 'one
        two';
      IF true THEN
        DELETE
        FROM a;
      END IF;
      EXECUTE 'SELECT 1;
        TRUNCATE b';
    END $$ LANGUAGE plpgsql;
    COPY c FROM stdin;
1\tx
\\.
    \\copy d from 'd.csv'
    {# a
       comment #}
    CREATE VIEW v AS
      SELECT * FROM e;
    """
    assert rows(source) == [
        (8, "purge", "DELETE", "db:a"),
        (11, "purge", "TRUNCATE", "db:b"),
        (14, "", "COPY", "db:c"),
        (17, "", "COPY", "db:d"),
        (20, "v", "CREATE", "db:v"),
        (20, "v", "SELECT", "db:e"),
    ]


@pytest.mark.parametrize(
    "routine",
    [
        "CREATE PROCEDURE dbo.p AS\nDELETE FROM a;\nDELETE FROM b\nGO",
        "CREATE PROCEDURE p IS n NUMBER; BEGIN\nDELETE FROM a;\nDELETE FROM b; END p;\n/",
        "DELIMITER //\nCREATE PROCEDURE p() BEGIN IF x THEN DELETE FROM a; END IF;\nDELETE FROM b; END//\nDELIMITER ;",
        "CREATE TRIGGER p AFTER DELETE ON t BEGIN\nDELETE FROM a WHERE CASE x WHEN 1 THEN 1 END;\nDELETE FROM b;\nEND;",
        "BEGIN; CREATE FUNCTION p() RETURNS int AS '\nDELETE FROM a;\nDELETE FROM b'\nLANGUAGE sql;",
    ],
)
def test_a_routine_ends_where_its_dialect_ends_it(routine):
    assert rows(routine + "\nDELETE FROM c") == [
        (2, "p", "DELETE", "db:a"),
        (3, "p", "DELETE", "db:b"),
        (5, "", "DELETE", "db:c"),
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_sql_as_editors_save_it(encoding, newline):
    source = "DELETE FROM a -- café\nGO\nUPDATE b SET x = 'é'\n".replace("\n", newline).encode(encoding)
    assert rows(source) == [(1, "", "DELETE", "db:a"), (3, "", "UPDATE", "db:b")]


def test_stray_bytes_stay_out_of_names():
    assert rows("DELETE FROM größe".encode("cp1252")) == [(1, "", "DELETE", "db:gr*e")]
    assert [row[3] for row in rows("DELETE FROM a\0;\ufeffDELETE FROM b\x1a")] == ["db:a", "db:b"]


def test_a_template_is_filled_with_the_variables_that_are_given():
    source = "DELETE FROM {{ params.table }}{% if params.old %}_old{% endif %};\nDELETE FROM {{ other }}"
    assert rows(source, variables={"params": {"table": "carts"}}) == [
        (1, "", "DELETE", "db:carts"),
        (2, "", "DELETE", "db:?"),
    ]


def test_a_dumps_rows_are_passed_over():
    many = ",\n".join(["(1, 'a;b', NULL, now())"] * (limits.SQL_STATEMENT_LENGTH // 20))
    source = f"INSERT INTO a VALUES {many};\nINSERT INTO b VALUES (1);\nINSERT INTO b VALUES (2);"
    last = limits.SQL_STATEMENT_LENGTH // 20
    assert rows(source) == [
        (1, "", "INSERT", "db:a"),
        (last + 1, "", "INSERT", "db:b"),
        (last + 2, "", "INSERT", "db:b"),
    ]


@pytest.mark.parametrize(
    "rest",
    ["(" * (limits.SQL_NESTING + 5) + "SELECT 1 FROM b", "x" * limits.SQL_STATEMENT_LENGTH + " IN (SELECT 1 FROM b)"],
    ids=["depth", "length"],
)
def test_what_lies_past_a_limit_is_unknown(rest):
    assert {row[3] for row in rows(f"SELECT 1 FROM a WHERE {rest}")} == {"db:a", "db:?"}


def test_dialects_by_their_usual_names():
    assert [check_dialect(name) for name in ("PostgreSQL", "SQL Server", "mariadb", "")] == [
        "postgres",
        "tsql",
        "mysql",
        "",
    ]
    with pytest.raises(InputError, match=r"unknown SQL dialect 'cobol'.*postgres"):
        check_dialect("cobol")
