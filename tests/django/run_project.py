"""Runs the project in the current folder on SQLite, and prints its tables and columns and what each query touched."""

import json
import re
import sys
from importlib import import_module

import django
from django.apps import apps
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


def columns_of(model):
    return {
        field.column: {
            "attribute": field.name,
            "key_attribute": field.attname if field.is_relation else "",
            "primary_key": field.primary_key,
            "references": field.related_model and table_of(field.related_model),
        }
        for field in model._meta.local_concrete_fields
    }


def table_of(model):
    return model._meta.db_table.strip('"').lower()


def main():
    sys.path[0] = ""
    django.setup()
    call_command("makemigrations", "people", "store", verbosity=0)
    call_command("migrate", verbosity=0)
    queries = import_module("queries")
    queries._populate()
    touched = {name: touched_by(getattr(queries, name)) for name in sys.argv[1:]}
    models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
    columns = {table_of(model): columns_of(model) for model in models}
    print(json.dumps({"tables": connection.introspection.table_names(), "columns": columns, "touched": touched}))


if __name__ == "__main__":
    main()
