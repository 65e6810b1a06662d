"""`Column`, `mapped_column` and SQLModel's `Field`, with the keys and constraints that are declared on them."""

from collections.abc import Callable, Iterable

from analyzer.evaluate.domain.values import (
    FALSE,
    TRUE,
    Arguments,
    Const,
    Handle,
    Map,
    ModuleRef,
    Seq,
    Text,
    Value,
    literal,
)
from analyzer.evaluate.library import Frame
from analyzer.flows.resource import UNKNOWN_COLUMN
from analyzer.libraries.orm.core.model import Column, Place
from analyzer.libraries.orm.core.reading import first_string, given, strings
from analyzer.libraries.orm.sqlalchemy.handles import COLUMN, MENTIONED, MUTABLE, Field, build, in_role, of_kind

# The fields of a `COLUMN` handle.
REFERENCES = "references"
PRIMARY_KEY: Field = ("primary_key", TRUE)
IN_TABLE: Field = ("in_table", TRUE)
"""It is a column of the table, and not a constraint, a synonym or a computed attribute."""
REQUIRED: Field = ("required", TRUE)
"""It cannot be NULL."""
TRACKED: Field = ("tracked", TRUE)
"""Changing its dictionary, list or set in place changes the row."""
DEFERRED: Field = ("deferred", TRUE)
_NAME = "name"
_KEY = "key"
"""The name of a `Table`'s column in Python, where that differs from its name in the database."""
_CONSTRAINED = "constrained"
_ON_DELETE = "on_delete"
_KEY_NAME = "key_name"


def _reference(column: Value | None, arguments: Arguments) -> list[Field]:
    """The table of a foreign key, from `"schema.table.column"` or from a mapped column."""
    if type(column) is Seq:
        return [field for item in column.items for field in _reference(item, arguments)]
    named = literal(column.get(MENTIONED)) if type(column) is Handle else (literal(column) or "").rpartition(".")[0]
    action = first_string(arguments.get(None, "ondelete")).lower()
    name = first_string(arguments.get(None, "name")).lower()
    return [(REFERENCES, Const(named)), (_ON_DELETE, Const(action)), (_KEY_NAME, Const(name))] if named else []


def _wrapped(arguments: Arguments) -> list[Field]:
    return [field for each in arguments.values() if (part := of_kind(each, COLUMN)) for field in part.fields]


def _declared(frame: Frame, arguments: Arguments, name: Value | None) -> Handle:
    fields = [IN_TABLE, ("module", ModuleRef(frame.module)), ("line", Const(frame.line))]
    fields += [(role, each) for role, each in ((_NAME, name), (_KEY, arguments.get(None, "key"))) if each]
    if arguments.get(None, "primary_key") == TRUE:
        fields.append(PRIMARY_KEY)
    if arguments.get(None, "deferred") == TRUE:
        fields.append(DEFERRED)
    if Handle(MUTABLE) in arguments.values():
        fields.append(TRACKED)
    if nullable := arguments.get(None, "nullable"):
        fields.append(("required", FALSE if nullable == TRUE else TRUE))
    return build(COLUMN, [*fields, *_reference(arguments.get(None, "foreign_key"), arguments), *_wrapped(arguments)])


def _column(frame: Frame, arguments: Arguments) -> Handle:
    """A `Column` or `mapped_column`. Its first argument is its name if that is a string, and else its type."""
    first = arguments.get(0)
    is_name = type(first) is Text or bool(strings(first))
    return _declared(frame, arguments, given(arguments.get(None, "name")) or (first if is_name else None))


def _sqlmodel_field(frame: Frame, arguments: Arguments) -> Handle:
    passed_on = arguments.get(None, "sa_column_kwargs")
    return _declared(frame, arguments, passed_on.get("name") if type(passed_on) is Map else None)


def _constraint(columns: Iterable[Value], fields: list[Field]) -> Handle:
    return build(COLUMN, [*fields, *((_CONSTRAINED, Const(name)) for each in columns for name in strings(each))])


def _foreign_key_constraint(frame: Frame, arguments: Arguments) -> Handle:
    columns = filter(None, [arguments.get(0, "columns")])
    return _constraint(columns, _reference(arguments.get(1, "refcolumns"), arguments))


COLUMN_DECLARATIONS: dict[str, Callable[[Frame, Arguments], Handle]] = {
    "Column": _column,
    "mapped_column": _column,
    "Field": _sqlmodel_field,
    "deferred": lambda frame, arguments: build(COLUMN, [*_wrapped(arguments), DEFERRED]),
    **dict.fromkeys(("synonym", "composite", "query_expression"), lambda frame, arguments: Handle(COLUMN)),
    "ForeignKey": lambda frame, arguments: build(COLUMN, _reference(arguments.get(0, "column"), arguments)),
    "ForeignKeyConstraint": _foreign_key_constraint,
    "PrimaryKeyConstraint": lambda frame, arguments: _constraint(arguments.positional, [PRIMARY_KEY]),
}


def attribute_name(column: Handle) -> str:
    """The attribute that a `Table`'s column becomes on a class that is mapped to the table."""
    return literal(column.get(_KEY) or column.get(_NAME)) or ""


def key_name(column: str, declared: Handle, constraints: Iterable[Handle]) -> str:
    """The name of the foreign key on a column, if it has one."""
    on_it = [each for each in constraints if Const(column) in in_role(each, _CONSTRAINED)]
    return next((name for each in (declared, *on_it) if (name := literal(each.get(_KEY_NAME)))), "")


def read_column(attribute: str, declared: Handle, constraints: Iterable[Handle], place: Place | None = None) -> Column:
    """The column that a handle declares. Without a `place`, it is placed at the call that made the handle."""
    chosen = declared.get(_NAME)
    name = attribute if chosen is None else first_string(chosen) or UNKNOWN_COLUMN
    on_it = [each for each in constraints if Const(name) in in_role(each, _CONSTRAINED)]
    whole = build(COLUMN, [field for each in (declared, *on_it) for field in each.fields])
    module, line = whole.get("module"), whole.get("line")
    if place is None and type(module) is ModuleRef and type(line) is Const and isinstance(line.value, int):
        place = Place(module.info, line.value)
    return Column(
        attribute,
        name or UNKNOWN_COLUMN,
        place,
        PRIMARY_KEY in whole.fields,
        whole.get(REFERENCES),
        on_delete=literal(whole.get(_ON_DELETE)) or "",
    )
