"""Runs the fixture project in the current folder on SQLite, and prints its tables and what each query touched."""

import json
import re
import sys
from importlib import import_module

import django
from django.core.management import call_command
from django.db import connection, transaction

TABLE = re.compile(r'\b(INSERT(?: OR IGNORE)? INTO|UPDATE|DELETE FROM|FROM|JOIN) "(\w+)"')


def touched_by(function):
    found = set()

    def record(execute, sql, *arguments):
        for verb, table in TABLE.findall(sql):
            found.add(f"{'read' if verb in ('FROM', 'JOIN') else 'write'} db:{table.lower()}")
        return execute(sql, *arguments)

    with transaction.atomic(), connection.execute_wrapper(record):
        function()
        transaction.set_rollback(True)
    return sorted(found)


def main():
    sys.path[0] = ""
    django.setup()
    call_command("makemigrations", "people", "store", verbosity=0)
    call_command("migrate", verbosity=0)
    queries = import_module("queries")
    queries._populate()
    touched = {name: touched_by(getattr(queries, name)) for name in sys.argv[1:]}
    print(json.dumps({"tables": connection.introspection.table_names(), "touched": touched}))


if __name__ == "__main__":
    main()
