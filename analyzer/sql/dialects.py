"""The few ways in which dialects disagree about which tables a text names."""

import re

from msgspec import Struct

from analyzer.errors import InputError


class Dialect(Struct, frozen=True):
    """How a dialect reads the cases in which dialects disagree. None means that the text around each case decides."""

    name: str
    backslash_escapes: bool | None = False
    hash_comments: bool | None = False
    nested_comments: bool | None = False
    # In `FROM baskets b, b.items`, the second item is a column of `b` and no table.
    column_paths: bool | None = False
    # A CTE may refer to itself without the word RECURSIVE.
    implicit_recursion: bool = False
    # `SELECT ... INTO x` makes a table, outside procedural code.
    selects_into_tables: bool = False


UNSTATED = Dialect("", None, None, None, None, implicit_recursion=True, selects_into_tables=True)

_KNOWN = (
    Dialect("bigquery", backslash_escapes=True, hash_comments=True, column_paths=True),
    Dialect("clickhouse", backslash_escapes=True, hash_comments=True, nested_comments=True),
    Dialect("db2", implicit_recursion=True),
    Dialect("duckdb", nested_comments=True),
    Dialect("hive", backslash_escapes=True, column_paths=None),
    Dialect("mysql", backslash_escapes=None, hash_comments=True),
    Dialect("oracle", implicit_recursion=True),
    Dialect("postgres", nested_comments=True, selects_into_tables=True),
    Dialect("redshift", backslash_escapes=None, nested_comments=True, column_paths=None, selects_into_tables=True),
    Dialect("snowflake", backslash_escapes=True, implicit_recursion=True),
    Dialect("spark", backslash_escapes=True, nested_comments=None),
    Dialect("sqlite", implicit_recursion=True),
    Dialect("teradata"),
    Dialect("trino"),
    Dialect("tsql", nested_comments=True, implicit_recursion=True, selects_into_tables=True),
)

_OTHER_SPELLINGS = {
    "bigquery": "bq googlesql",
    "hive": "hiveql hql impala",
    "mysql": "mariadb tidb singlestore starrocks doris",
    "oracle": "plsql oracledb",
    "postgres": "postgresql pg pgsql psql plpgsql cockroachdb greenplum timescaledb materialize risingwave",
    "spark": "sparksql spark2 databricks",
    "sqlite": "sqlite3",
    "trino": "presto athena",
    "tsql": "mssql sqlserver microsoftsqlserver transactsql azuresql fabric sybase",
}

_BY_SPELLING = {
    spelling: dialect
    for dialect in _KNOWN
    for spelling in (dialect.name, *_OTHER_SPELLINGS.get(dialect.name, "").split())
} | dict.fromkeys(("", "ansi", "generic", "auto"), UNSTATED)


def _spelling(name: str) -> str:
    return re.sub(r"[\s_/-]", "", name.lower())


def find_dialect(name: str) -> Dialect:
    """The dialect of that name. One that we don't know is read as if none were stated."""
    return _BY_SPELLING.get(name) or _BY_SPELLING.get(_spelling(name), UNSTATED)


def check_dialect(name: str) -> str:
    """The usual name of a dialect that a user typed."""
    if _spelling(name) not in _BY_SPELLING:
        known = ", ".join(dialect.name for dialect in _KNOWN)
        raise InputError(f"unknown SQL dialect {name!r}; use one of {known}")
    return find_dialect(name).name


_ONLY_IN_TSQL = re.compile(
    r"\n[ \t]*go[ \t]*\r?\n|dbo\]?\.|nocount\b|nolock\b|declare\s+@|begin\s+try\b|create\s+or\s+alter\s+proc"
    r"|proc(?:edure)?\s+\S+[\s(]+@"
)


def choose_dialect(name: str, text: str) -> Dialect:
    """The stated dialect, else T-SQL if the text has syntax that only T-SQL has.

    It is worth detecting because only there does SELECT INTO make a table inside a routine.
    """
    dialect = find_dialect(name)
    if dialect is not UNSTATED:
        return dialect
    sample = text[:65536].lower()
    return _BY_SPELLING["tsql"] if _ONLY_IN_TSQL.search(sample) and " `" not in sample else dialect
