"""The SQL drivers and URL schemes, and the database server that each stands for."""

_SPELLINGS = {
    "PostgreSQL": "postgres postgresql postgresql_psycopg2 postgis psycopg psycopg2 asyncpg aiopg pg8000 psycopg2cffi",
    "MySQL": "mysql mariadb pymysql mysqldb aiomysql asyncmy",
    "SQLite": "sqlite sqlite3 aiosqlite pysqlite3 apsw libsql",
    "SQL Server": "mssql tsql pymssql",
    "Oracle": "oracle oracledb cx_oracle",
    "Snowflake": "snowflake",
    "Redshift": "redshift redshift_connector",
    "ClickHouse": "clickhouse clickhouse_driver clickhouse_connect",
    "DuckDB": "duckdb",
}
ENGINES = {word: engine for engine, words in _SPELLINGS.items() for word in words.split()}

OTHER_DRIVERS = frozenset(
    {"pyodbc", "pypyodbc", "aioodbc", "jaydebeapi", "trino", "prestodb", "pyhive", "pyathena", "databricks"}
    | {"vertica_python", "bigquery", "pandas_gbq", "pyspark", "cassandra", "awswrangler"}
)
"""These run SQL on a server that they do not name, or on one whose logs cannot be read."""

UNTRACED = (OTHER_DRIVERS - {"pyodbc"}) | frozenset(
    {"aiopg", "pg8000", "psycopg2cffi", "mariadb", "asyncmy", "pysqlite3", "apsw", "libsql"}
    | {word for word, engine in ENGINES.items() if engine not in ("PostgreSQL", "MySQL", "SQLite")}
)
"""Those that `dfg trace` does not watch."""
