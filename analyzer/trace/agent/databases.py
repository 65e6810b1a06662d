"""The SQL drivers."""

from __future__ import annotations

import sys

from .hooks import record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hooks import Access, Describe

_CONTROL = ("SAVEPOINT", "RELEASE", "ROLLBACK", "BEGIN", "COMMIT", "PRAGMA")
_KEYWORDS = ("query", "sql", "operation", "statement")


def _sql(text: str, dialect: str) -> Access | None:
    if text.startswith(_CONTROL) and ";" not in text:
        return None
    # An exact `str`: only plain values can be sent.
    return ("sql", str.__str__(text), dialect)


def _statement(dialect: str) -> Describe:
    def describe(cursor: object, *args: Any, **kwargs: Any) -> Access | None:
        query = args[0] if args else next(kwargs[name] for name in _KEYWORDS if name in kwargs)
        if isinstance(query, (bytes, bytearray)):
            query = query.decode("utf-8", "replace")
        elif hasattr(query, "as_string"):
            query = query.as_string(cursor)
        elif not isinstance(query, str):
            query = sys.modules["psycopg.sql"].as_string(query, cursor)
        return _sql(query, dialect)

    return describe


def _prepared(statement: Any, *args: object, **kwargs: object) -> Access | None:
    return _sql(statement._query, "postgres")


def _copy(direction: str) -> Describe:
    def describe(cursor: object, file: object, table: str, *args: object, **kwargs: object) -> Access | None:
        return _sql(f"COPY {table} {direction}", "postgres")

    return describe


def _copy_table(direction: str) -> Describe:
    def describe(connection: object, table_name: str, schema_name: str = "", **kwargs: object) -> Access | None:
        table = ".".join(f'"{part}"' for part in (schema_name, table_name) if part)
        return _sql(f"COPY {table} {direction}", "postgres")

    return describe


def _methods(classes: str, methods: str = "execute executemany") -> str:
    return " ".join(f"{owner}.{method}" for owner in classes.split() for method in methods.split())


def register() -> None:
    postgres, mysql = _statement("postgres"), _statement("mysql")
    record("sqlite3.dbapi2", _methods("Connection Cursor", "execute executemany executescript"), _statement("sqlite"))
    record("pyodbc", _methods("Connection Cursor"), _statement(""))

    record("psycopg2._psycopg", _methods("cursor", "execute executemany copy_expert"), postgres)
    record("psycopg2._psycopg", "cursor.copy_from", _copy("FROM STDIN"))
    record("psycopg2._psycopg", "cursor.copy_to", _copy("TO STDOUT"))
    cursors = "Cursor AsyncCursor ServerCursor AsyncServerCursor"
    record("psycopg", _methods(cursors, "execute executemany stream copy"), postgres)

    fetches = "executemany fetch fetchrow fetchval fetchmany cursor"
    record("asyncpg.connection", _methods("Connection", f"{fetches} execute copy_from_query"), postgres)
    record(
        "asyncpg.connection", _methods("Connection", "copy_to_table copy_records_to_table"), _copy_table("FROM STDIN")
    )
    record("asyncpg.connection", "Connection.copy_from_table", _copy_table("TO STDOUT"))
    record("asyncpg.prepared_stmt", _methods("PreparedStatement", fetches), _prepared)

    record("pymysql.cursors", _methods("Cursor"), mysql)
    record("MySQLdb.cursors", _methods("BaseCursor"), mysql)
    record("aiomysql.cursors", _methods("Cursor"), mysql)
    for module in ("mysql.connector.cursor", "mysql.connector.aio.cursor"):
        record(module, _methods("MySQLCursor MySQLCursorPrepared"), mysql)
    record("mysql.connector.cursor_cext", _methods("CMySQLCursor CMySQLCursorPrepared"), mysql)
