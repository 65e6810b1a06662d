"""Runs each `case_*` function of a fixture on SQLite and prints, as JSON, the tables that SQLite says it touched.
It also prints the tables and columns that the ORM created.

Usage: record.py FIXTURE. The fixture's `run(case, start)` fills a new database, then calls `start` and the case.
"""

import json
import runpy
import sqlite3
import sys
from functools import partial

WRITES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)
touched = {"read": set(), "write": set()}
columns = {}
connections = []


def authorize(action, table, column, database, trigger):
    if (action == sqlite3.SQLITE_READ or action in WRITES) and not table.startswith("sqlite_"):
        touched["write" if action in WRITES else "read"].add(f"db:{table.lower()}")
    return sqlite3.SQLITE_OK


def watched(connect, *arguments, **options):
    connection = connect(*arguments, **options | {"cached_statements": 0, "check_same_thread": False})
    connection.set_authorizer(authorize)
    connections.append(connection)
    return connection


def start():
    ask = connections[-1].execute
    for (table,) in ask("SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'").fetchall():
        keys = {row[3]: row for row in ask(f'PRAGMA foreign_key_list("{table}")')}
        columns[table] = {
            name: {
                "primary_key": bool(primary_key),
                "references": keys[name][2] if name in keys else None,
                "on_delete": keys[name][6].lower().replace("no action", "") if name in keys else "",
            }
            for _, name, _, _, _, primary_key in ask(f'PRAGMA table_info("{table}")')
        }
    for tables in touched.values():
        tables.clear()


def main(path):
    sqlite3.connect = partial(watched, sqlite3.connect)
    fixture = runpy.run_path(path, run_name="fixture")
    recorded = {}
    for name, case in fixture.items():
        if name.startswith("case_"):
            fixture["run"](case, start)
            recorded[name] = {access: sorted(tables) for access, tables in touched.items()}
    json.dump({"cases": recorded, "columns": columns}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
