"""The fields of a `# dfg-schema` line."""

from typing import Any

from msgspec import structs

from analyzer.flows.codec import convert
from analyzer.flows.schema import SchemaChange
from analyzer.flows.tsv.cells import LIST_SEPARATOR

_DEFAULTS = {field.name: field.default for field in structs.fields(SchemaChange) if not field.required} | {"line": 0}


def schema_fields(change: SchemaChange) -> dict[str, Any]:
    """An empty value is not written."""
    return structs.asdict(change) | {
        "kind": "" if change.kind == "table" else change.kind,
        "cascade": "yes" * change.cascade,
        "columns": LIST_SEPARATOR.join(change.columns),
    }


def parse_schema_change(fields: dict[str, str]) -> SchemaChange:
    columns = fields["columns"].split(LIST_SEPARATOR) if "columns" in fields else []
    values = _DEFAULTS | fields | {"cascade": fields.get("cascade") == "yes", "columns": columns}
    return convert([values.get(name) for name in SchemaChange.__struct_fields__], SchemaChange)
