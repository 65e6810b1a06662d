"""Finds the database servers that a repository talks to, since `db:` in a flow does not name one."""

import re
from collections.abc import Iterable, Iterator

from analyzer.program.tree import Tree
from analyzer.sources.kinds import is_sql

_SPELLINGS = {
    "PostgreSQL": "postgres postgresql postgresql_psycopg2 postgis psycopg psycopg2 asyncpg aiopg pg8000",
    "MySQL": "mysql mariadb pymysql mysqldb aiomysql asyncmy",
    "SQLite": "sqlite sqlite3 aiosqlite",
    "SQL Server": "mssql tsql pymssql",
    "Oracle": "oracle oracledb cx_oracle",
    "Snowflake": "snowflake",
    "Redshift": "redshift redshift_connector",
    "ClickHouse": "clickhouse clickhouse_driver clickhouse_connect",
    "DuckDB": "duckdb",
}
_ENGINES = {word: engine for engine, words in _SPELLINGS.items() for word in words.split()}
_SETTINGS_FILE = re.compile(r"conf|settings|database|\bdb\b|engine", re.IGNORECASE)
_ADDRESS = re.compile(rb"""["'](\w+)(?:\+\w+)?://|\.db\.backends\.(\w+)["']""")


def engines_of(tree: Tree) -> tuple[str, ...]:
    """The servers that its dialect names, else the URLs in its settings, else the drivers that it imports."""
    for words in ([tree.config.dialect], _addresses(tree), _imports(tree)):
        if found := {_ENGINES[word] for word in map(str.lower, words) if word in _ENGINES}:
            return tuple(sorted(found))
    return ()


def _addresses(tree: Tree) -> Iterator[str]:
    for path in filter(_SETTINGS_FILE.search, _python_files(tree)):
        for scheme, backend in _ADDRESS.findall(tree.read(path) or b""):
            yield (scheme or backend).decode()


def _imports(tree: Tree) -> Iterator[str]:
    for module in filter(None, map(tree.module, _python_files(tree))):
        yield from (each.module.partition(".")[0] for each in module.imports if not each.level)


def _python_files(tree: Tree) -> Iterable[str]:
    return (path for path in tree.scanned if not is_sql(path))
