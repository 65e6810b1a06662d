"""Runs each `case_*` function of a fixture on SQLite and prints, as JSON, the tables that SQLite says it touched.
It also prints the tables and columns of the fixture's `metadata`.

Usage: record.py FIXTURE. The fixture's `fresh()` is a context manager that gives a session on a newly filled database.
"""

import json
import runpy
import sqlite3
import sys

from sqlalchemy import event, inspect
from sqlalchemy.engine import Engine

WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
touched = {"read": set(), "write": set()}


def authorize(action, table, column, database, trigger):
    if action == sqlite3.SQLITE_READ or action in WRITES:
        name = table if database in ("main", None) else f"{database}.{table}"
        touched["write" if action in WRITES else "read"].add(f"db:{name.lower()}")
    return sqlite3.SQLITE_OK


@event.listens_for(Engine, "before_cursor_execute")
def watch(connection, cursor, *rest):
    # Setting it again makes SQLite prepare its cached statements anew.
    cursor.connection.set_authorizer(authorize)


def columns_of(table, attributes):
    return {
        column.name: {
            "attribute": attributes.get(column, column.key),
            "primary_key": column.primary_key,
            "references": next((key.column.table.fullname.lower() for key in column.foreign_keys), None),
            "on_delete": next((key.ondelete or "" for key in column.foreign_keys), "").lower(),
        }
        for column in table.columns
    }


def main(path):
    fixture = runpy.run_path(path, run_name="fixture")
    recorded = {}
    for name, case in fixture.items():
        if name.startswith("case_"):
            with fixture["fresh"]() as session:
                for tables in touched.values():
                    tables.clear()
                case(session)
                session.flush()
                recorded[name] = {access: sorted(tables) for access, tables in touched.items()}
    mappers = [inspect(each, raiseerr=False) for each in fixture.values() if isinstance(each, type)]
    mapped = [each for mapper in mappers if mapper for each in mapper.column_attrs]
    attributes = {column: each.key for each in mapped for column in each.columns}
    columns = {name.lower(): columns_of(table, attributes) for name, table in fixture["metadata"].tables.items()}
    json.dump({"cases": recorded, "tables": [f"db:{name}" for name in columns], "columns": columns}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
