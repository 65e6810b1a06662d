"""Each SQL driver, against a real server."""

import getpass
import subprocess

import psycopg
import pymysql
import pytest

from tests.servers import free_port, postgres_server, program, wait_until
from tests.trace.tracing import check

TABLES = "CREATE TABLE orders (name text); CREATE TABLE users (name text)"


@pytest.fixture(scope="module")
def postgres(tmp_path_factory):
    with postgres_server(tmp_path_factory.mktemp("postgres")) as dsn:
        with psycopg.connect(dsn) as connection:
            connection.execute(TABLES)
        yield {"DSN": dsn}


@pytest.fixture
def mariadb(tmp_path):
    port = free_port()
    options = ["--no-defaults", f"--datadir={tmp_path}", f"--user={getpass.getuser()}", "--skip-grant-tables"]
    options += [f"--port={port}", "--bind-address=127.0.0.1", "--socket=socket", "--innodb-log-file-size=4M"]
    with subprocess.Popen([program("mariadbd"), *options], stderr=subprocess.DEVNULL) as server:
        try:
            with wait_until(lambda: pymysql.connect(host="127.0.0.1", port=port), pymysql.Error) as connection:
                for statement in ("CREATE DATABASE store", "USE store", *TABLES.split(";")):
                    connection.cursor().execute(statement)
            yield {"PORT": str(port)}
        finally:
            server.kill()


def test_sqlite(tmp_path):
    check(
        tmp_path,
        """
        import asyncio, sqlite3, aiosqlite

        class Rows(sqlite3.Cursor):
            pass

        db = sqlite3.connect(":memory:")
        db.executescript("CREATE TABLE orders (name); DELETE FROM orders")  # traced: DELETE db:orders
        db.executemany("INSERT INTO orders VALUES (?)", [["a"], ["b"]])  # traced: INSERT db:orders
        db.cursor().execute("UPDATE [orders] SET name = 'hunter2' -- hunter2")  # traced: UPDATE db:orders
        db.cursor(Rows).execute("SELECT * FROM orders WHERE name = :a", {"a": "hunter2"})  # traced: SELECT db:orders
        db.execute("SELECT name FROM sqlite_master")

        async def main():
            async with aiosqlite.connect(":memory:") as db:
                await db.execute("CREATE TABLE users (name)")
                await db.execute("SELECT * FROM users")  # traced: SELECT db:users

        asyncio.run(main())
        """,
    )


def test_psycopg2(tmp_path, postgres):
    program = """
        import io, os, psycopg2, psycopg2.extras as extras
        from psycopg2 import sql

        connection = psycopg2.connect(os.environ["DSN"])
        extras.register_uuid(conn_or_curs=connection)
        cursor = connection.cursor()
        assert type(cursor) is psycopg2.extensions.cursor
        cursor.execute(query="SELECT * FROM orders WHERE name = %(a)s", vars={"a": 'x'})  # traced: SELECT db:orders
        cursor.execute(sql.SQL("DELETE FROM {}").format(sql.Identifier("users")))  # traced: DELETE db:users
        extras.execute_values(cursor, "INSERT INTO users VALUES %s", [["hunter2"]])  # traced: INSERT db:users
        cursor.copy_from(io.StringIO("hunter2"), "orders")  # traced: COPY db:orders
        cursor.copy_expert("COPY users TO STDOUT", io.StringIO())  # traced: SELECT db:users
        connection.cursor("named", extras.RealDictCursor).execute("SELECT * FROM users")  # traced: SELECT db:users
    """
    check(tmp_path, program, postgres)


def test_psycopg(tmp_path, postgres):
    program = """
        import asyncio, os, psycopg
        from psycopg import sql

        db = psycopg.connect(os.environ["DSN"])
        db.execute(sql.SQL("DELETE FROM {}").format(sql.Identifier("users")))  # traced: DELETE db:users
        db.cursor().executemany("INSERT INTO users VALUES (%s)", [["hunter2"]])  # traced: INSERT db:users
        db.cursor("named").execute("SELECT * FROM users")  # traced: SELECT db:users
        list(psycopg.RawCursor(db).stream("SELECT * FROM orders"))  # traced: SELECT db:orders
        with db.cursor().copy("COPY orders FROM STDIN") as copy:  # traced: COPY db:orders
            copy.write_row(["hunter2"])
        db.close()

        async def main():
            async with await psycopg.AsyncConnection.connect(os.environ["DSN"]) as db:
                await db.execute("UPDATE orders SET name = 'hunter2'")  # traced: UPDATE db:orders

        asyncio.run(main())
    """
    check(tmp_path, program, postgres)


def test_asyncpg(tmp_path, postgres):
    program = """
        import asyncio, os, asyncpg

        async def main():
            async with asyncpg.create_pool(os.environ["DSN"], min_size=1) as pool, pool.acquire() as db:
                await db.fetchval("SELECT name FROM users WHERE name = $1", "hunter2")  # traced: SELECT db:users
                await asyncio.gather(pool.execute("DELETE FROM users"))  # traced: DELETE db:users
                await db.copy_records_to_table("orders", records=[["hunter2"]])  # traced: COPY db:orders
                statement = await db.prepare("UPDATE orders SET name = $1")
                await statement.fetch("hunter2")  # traced: UPDATE db:orders

        asyncio.run(main())
    """
    check(tmp_path, program, postgres)


def test_mysql_drivers(tmp_path, mariadb):
    program = """
        import asyncio, os, aiomysql, mysql.connector, pymysql

        server = {"host": "127.0.0.1", "port": int(os.environ["PORT"]), "user": "shop"}
        with pymysql.connect(**server, database="store") as db:
            db.cursor().executemany("UPDATE `users` SET name = %s", ["a", "b"])  # traced: UPDATE db:users
        with mysql.connector.connect(**server, database="store", use_pure=True) as db:
            db.cursor(dictionary=True).execute('DELETE FROM users WHERE name = "hunter2"')  # traced: DELETE db:users
        with mysql.connector.connect(**server, database="store") as db:
            db.cursor(prepared=True).execute("INSERT INTO orders VALUES (?)", ["hunter2"])  # traced: INSERT db:orders
            db.cursor(buffered=True).execute("SELECT * FROM orders")  # traced: SELECT db:orders

        async def main():
            async with aiomysql.connect(**server, db="store") as db, db.cursor() as cursor:
                await cursor.execute("SELECT * FROM users")  # traced: SELECT db:users

        asyncio.run(main())
    """
    check(tmp_path, program, mariadb)


def test_pyodbc(tmp_path):
    program("odbcinst")
    check(
        tmp_path,
        """
        import pyodbc

        db = pyodbc.connect("DRIVER=SQLite3;Database=:memory:")
        db.execute("CREATE TABLE orders (name text)")
        db.execute("INSERT INTO orders VALUES (?)", "hunter2")  # traced: INSERT db:orders
        db.cursor().execute("SELECT * FROM [orders]")  # traced: SELECT db:orders
        """,
    )
