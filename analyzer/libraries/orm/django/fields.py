"""Model fields, as far as they decide which tables a query touches."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    Arguments,
    Const,
    External,
    Handle,
    Instance,
    Value,
    handle,
    literal,
)
from analyzer.libraries.orm.django.reading import first_string, given, is_false, is_true, last_name

FIELD = "django.field"

Kind = Literal["column", "file", "key", "one", "many", "generic key", "generic many", "tags"]

_COLUMN_PACKAGES = ("django.db.models.", "django.contrib.gis.db.models.", "django.contrib.postgres.fields.")
# Other packages name their subclasses after Django's: `TreeForeignKey`, `AutoOneToOneField`.
_ENDINGS: tuple[tuple[str, Kind], ...] = (
    ("GenericForeignKey", "generic key"),
    ("GenericRelation", "generic many"),
    ("ForeignKey", "key"),
    ("ParentalKey", "key"),
    ("OneToOneField", "one"),
    ("ManyToManyField", "many"),
    ("TaggableManager", "tags"),
)
_OPTIONS = frozenset(
    {"related_name", "related_query_name", "through", "db_table", "null", "primary_key", "unique", "parent_link"}
    | {"editable"}
)


@dataclass(frozen=True, slots=True)
class Field:
    kind: Kind
    target: Value | None = None
    """A model, or the string that names one."""
    on_delete: str = ""
    related_name: str = ""
    related_query_name: str = ""
    through: Value | None = None
    db_table: Value | None = None
    null: bool = False
    primary_key: bool = False
    unique: bool = False
    parent_link: bool = False
    editable: bool = True


@cache
def field_kind(dotted: str) -> Kind | None:
    """The kind of field that a class outside the scanned code makes."""
    name = last_name(dotted)
    if dotted.startswith(("peewee.", "tortoise.", "ormar.", "sqlalchemy.", "sqlmodel.", "flask_sqlalchemy.")):
        return None
    for ending, kind in _ENDINGS:
        if name.endswith(ending):
            is_known = dotted.startswith(("django.", "taggit.", "modelcluster."))
            return kind if is_known or ".fields." in dotted or ".models." in dotted else None
    if dotted.startswith(_COLUMN_PACKAGES) and name.endswith("Field"):
        return "file" if name in ("FileField", "ImageField") else "column"
    return None


def declare_field(kind: Kind, arguments: Arguments) -> Handle:
    kept = {name: value for name, value in arguments.keywords if name in _OPTIONS}
    if kind == "tags":
        kept["through"] = given(arguments.get(2, "through")) or Const("taggit.TaggedItem")
    elif kind not in ("column", "file"):
        if (target := arguments.get(0, "to")) is not None:
            kept["to"] = target
        if kind != "many" and (on_delete := arguments.get(1, "on_delete")) is not None:
            kept["on_delete"] = on_delete
    return handle(FIELD, {"kind": Const(kind), **kept})


def field_of(value: Value) -> Field | None:
    """The field that a member of a class body is, if it is one."""
    if type(value) is Instance:
        kind = next(filter(None, map(field_kind, value.cls.external_bases)), None)
        return _read(kind, declare_field(kind, value.arguments or NO_ARGUMENTS)) if kind else None
    if type(value) is Handle and value.kind == FIELD:
        return _read(_KINDS[literal(value.get("kind")) or ""], value)
    return None


_KINDS: dict[str, Kind] = {"column": "column", "file": "file", **{kind: kind for _, kind in _ENDINGS}}


def _read(kind: Kind, declared: Handle) -> Field:
    on_delete = declared.get("on_delete")
    return Field(
        kind,
        given(declared.get("to")),
        # What is no plain name is `SET(...)` or a handler of the application's own.
        "CASCADE" if on_delete is None else last_name(on_delete.name) if type(on_delete) is External else "SET",
        first_string(declared.get("related_name")),
        first_string(declared.get("related_query_name")),
        given(declared.get("through")),
        given(declared.get("db_table")),
        is_true(declared.get("null")),
        is_true(declared.get("primary_key")),
        is_true(declared.get("unique")),
        is_true(declared.get("parent_link")),
        not kind.startswith("generic") and not is_false(declared.get("editable")),
    )
