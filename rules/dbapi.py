import sqlite3

import asyncpg
import psycopg
import psycopg2.extras
import pymysql
from psycopg import sql
from psycopg2.extensions import AsIs, quote_ident

PURGED = ("sessions", "tokens")


def report(day, logger):
    cursor = sqlite3.connect("shop.db").cursor()
    # flow: SELECT db:orders
    # flow: SELECT db:customers
    cursor.execute("SELECT * FROM orders JOIN customers USING (customer_id) WHERE day = ?", (day,))
    # flow: INSERT db:events_*
    cursor.executemany(f"INSERT INTO events_{day} VALUES (:a, :b)", [])
    for table in PURGED:
        # flow: DELETE db:sessions
        # flow: DELETE db:tokens
        cursor.execute(f"DELETE FROM {table}")
    # flow: SQL reads db:?
    cursor.execute(input())
    # no flow: prose
    logger.execute("Select a plan from the list below")


def count(connection, table):
    # no flow: the caller knows the table
    return connection.execute(f"SELECT count(*) FROM {table}")


def wrapped(hook):
    with pymysql.connect() as connection, connection.cursor() as cursor:
        # flow: SELECT db:invoices
        count(cursor, "Invoices")
    # flow: SELECT db:refunds
    hook.get_records("SELECT id FROM refunds WHERE day = %(day)s")


def composed(rows, source):
    connection = psycopg.connect("dbname=shop")
    columns = sql.SQL(", ").join(map(sql.Identifier, ["id", "total"]))
    # flow: SELECT db:order
    connection.execute(sql.SQL("SELECT {} FROM {}").format(columns, sql.Identifier("order")))
    statement = sql.SQL("UPDATE {table} SET paid = {paid}")
    # flow: UPDATE db:billing.invoices
    connection.execute(statement.format(table=sql.Identifier("billing", "invoices"), paid=sql.Literal(True)))
    # flow: DELETE db:carts
    connection.execute(sql.Composed([sql.SQL("DELETE FROM "), sql.Identifier("carts")]).as_string(connection))
    # flow: COPY writes db:prices
    connection.cursor().copy("COPY prices FROM STDIN")
    cursor = psycopg2.connect("dbname=shop").cursor()
    # flow: INSERT db:lines
    psycopg2.extras.execute_values(cursor, "INSERT INTO lines (a, b) VALUES %s", rows)
    # flow: DELETE db:lines
    cursor.execute(cursor.mogrify("DELETE FROM lines WHERE id IN %s", rows))
    # flow: COPY writes db:stock
    cursor.copy_from(source, "stock")
    # flow: COPY reads db:stock
    cursor.copy_to(source, table="public.stock")
    # flow: SELECT db:prices
    cursor.execute("SELECT %s FROM %s", (1, AsIs("prices")))
    # flow: SELECT db:prices
    cursor.execute("SELECT * FROM %(table)s", {"table": AsIs("prices")})
    # flow: SELECT db:order
    # flow: SELECT db:user
    cursor.execute(f"SELECT * FROM {quote_ident('order', cursor)}, {source.ops.quote_name('user')}")
    # no flow: a cursor's name
    connection.cursor("export")


async def pooled(pool: asyncpg.Pool, records):
    async with pool.acquire() as connection:
        # flow: SELECT db:users
        await connection.fetchrow("SELECT * FROM users WHERE id = $1", 1)
        # flow: SELECT db:logins
        connection.cursor("SELECT * FROM logins")
        # flow: COPY writes db:audit.logins
        await connection.copy_records_to_table("logins", records=records, schema_name="audit")
        # flow: COPY reads db:users
        await connection.copy_from_table("users", output="users.csv")


def routines(cursor):
    # no flow: the procedure is defined in none of the scanned files
    cursor.callproc("close_day")


def yoyo_migration():
    import yoyo

    # flow: DELETE db:carts
    yoyo.step("DELETE FROM carts", "INSERT INTO carts SELECT * FROM saved_carts")
