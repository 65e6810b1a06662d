"""What each of Alembic's operations does to tables, columns and foreign keys."""

from collections.abc import Iterator

from msgspec.structs import replace

from analyzer.evaluate.domain.values import NONE, Arguments, Handle, Value, literal
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import SchemaChange
from analyzer.libraries.orm.core.reading import first_string, flattened, given, qualified, strings
from analyzer.libraries.orm.core.schema import resources
from analyzer.libraries.orm.sqlalchemy.columns import IN_TABLE, key_name, read_column
from analyzer.libraries.orm.sqlalchemy.handles import COLUMN, of_kind

PARAMETERS = {
    "create_table": ("table_name",),
    "drop_table": ("table_name",),
    "rename_table": ("table_name", "new_table_name"),
    "batch_alter_table": ("table_name", "schema"),
    "add_column": ("table_name", "column"),
    "drop_column": ("table_name", "column_name"),
    "alter_column": ("table_name", "column_name"),
    "create_foreign_key": ("constraint_name", "table_name", "referent_table", "local_cols"),
    "drop_constraint": ("constraint_name", "table_name"),
}
"""The positional parameters of each. In a batch, `table_name` is left out."""

_SYNONYMS = {"old_table_name": "table_name", "source_table": "table_name", "source_schema": "schema"}
_KEYWORDS = frozenset({"schema", "new_column_name", "referent_schema", "ondelete"})

_Bound = dict[str, Value]


def bind(operation: str, arguments: Arguments, batch: Handle | None) -> _Bound:
    """The arguments that matter, by name."""
    names = [name for name in PARAMETERS[operation] if batch is None or name != "table_name"]
    keywords = {_SYNONYMS.get(name, name): value for name, value in arguments.keywords}
    bound = dict(zip(names, arguments.positional, strict=False))
    bound.update((name, value) for name, value in keywords.items() if name in names or name in _KEYWORDS)
    return bound | dict(batch.fields if batch else ())


def changes(operation: str, bound: _Bound, arguments: Arguments, place: SchemaChange) -> Iterator[SchemaChange]:
    for table in _tables(bound.get("table_name"), bound.get("schema")):
        yield from _changes(operation, bound, arguments, replace(place, resource=table))


def _tables(name: Value | None, schema: Value | None) -> list[Resource]:
    return list(map(Resource, resources(qualified(name or NONE, schema))))


def _changes(operation: str, bound: _Bound, arguments: Arguments, table: SchemaChange) -> Iterator[SchemaChange]:
    named = [name.lower() for name in strings(bound.get("column_name"))]
    constraint = first_string(bound.get("constraint_name")).lower()
    if operation == "create_table":
        yield table
        spread = [arguments.more_positional] if arguments.more_positional else []
        yield from _declared(list(flattened([*arguments.positional[1:], *spread])), table)
    elif operation == "drop_table":
        yield replace(table, action="drop")
    elif operation == "rename_table":
        for new in _tables(bound.get("new_table_name"), bound.get("schema")):
            yield replace(table, action="rename", renamed_to=new)
    elif operation == "add_column":
        yield from _declared(list(flattened([bound.get("column", NONE)])), table)
    elif operation == "drop_column":
        for name in named:
            yield replace(table, action="detach", columns=(name,))
            yield replace(_column(table, name), action="drop")
    elif operation == "alter_column":
        renamed = (literal(bound.get("new_column_name")) or "").lower()
        for name in (name for name in named if renamed not in ("", name)):
            yield replace(_column(table, name), action="rename", renamed_to=table.resource.with_column(renamed))
    elif operation == "create_foreign_key":
        columns = tuple(name.lower() for name in strings(bound.get("local_cols")))
        for target in _tables(bound.get("referent_table"), given(bound.get("referent_schema"))):
            yield _key(table, target, constraint, columns, first_string(bound.get("ondelete")).lower())
    elif constraint:
        yield replace(table, action="detach", relation="foreign-key", name=constraint)


def _declared(items: list[Value], table: SchemaChange) -> Iterator[SchemaChange]:
    """The columns and keys among the arguments. What is not known may be a column, unless a caller is yet to tell."""
    handles = [found for each in items if (found := of_kind(each, COLUMN))]
    if any(type(each) is not Handle and not each.deps for each in items):
        yield _column(table, UNKNOWN_COLUMN)
    for declared in (each for each in handles if IN_TABLE in each.fields and not each.deps):
        column = read_column("", declared, handles)
        name = column.name.lower()
        yield _column(table, name)
        for target in _tables(column.references, None):
            yield _key(table, target, key_name(column.name, declared, handles), (name,), column.on_delete)


def _column(table: SchemaChange, name: str) -> SchemaChange:
    return replace(table, kind="column", resource=table.resource.with_column(name))


def _key(table: SchemaChange, target: Resource, name: str, columns: tuple[str, ...], on_delete: str) -> SchemaChange:
    key = replace(table, action="depend", relation="foreign-key", target=target)
    return replace(key, name=name, columns=columns, on_delete=on_delete)
