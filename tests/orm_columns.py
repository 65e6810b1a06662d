"""The columns that a scan gives to the tables of ORM models."""

import json

import pytest

from analyzer.evaluate.domain.values import literal
from analyzer.libraries.orm.core import library
from tests.helpers import scan


def scanned_columns(folder, scratch):
    """For each table that a model defines, its columns by name. They are taken from the scan's worker process."""
    report_tables = library.report_tables

    def report_and_save(catalog):
        report_tables(catalog)
        tables = {
            table_name(model.table): {each.name: _described(each) for each in catalog.table_columns(model)}
            for model, _ in catalog.definitions()
        }
        (scratch / f"{catalog.orm}.json").write_text(json.dumps(tables))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(library, "report_tables", report_and_save)
        scan(folder, env={"DFG_CACHE_DIR": str(scratch / "cache")})
    return {name: found for path in scratch.glob("*.json") for name, found in json.loads(path.read_text()).items()}


def table_name(value):
    return value and (literal(value) or "?").strip('"').lower()


def _described(column):
    return {
        "attribute": column.attribute,
        "key_attribute": column.key_attribute,
        "primary_key": column.primary_key,
        "references": table_name(column.references),
        "on_delete": column.on_delete,
        "place": column.place and f"{column.place.module.path}:{column.place.line}",
    }


def only(tables, *keys):
    return {
        table: {name: {key: column[key] for key in keys} for name, column in columns.items()}
        for table, columns in tables.items()
    }


def source_line(folder, column):
    path, line = column["place"].split(":")
    return (folder / path).read_text().splitlines()[int(line) - 1].strip()
