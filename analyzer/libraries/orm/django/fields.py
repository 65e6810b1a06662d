"""Django's model fields, as far as they decide which tables and columns a model has."""

from dataclasses import replace
from functools import cache
from typing import Literal, get_args

from analyzer.evaluate.domain.values import (
    NO_ARGUMENTS,
    Arguments,
    Const,
    External,
    Handle,
    Instance,
    Unknown,
    Value,
    handle,
    literal,
    sequence,
)
from analyzer.libraries.orm.core.model import Field, FieldKind, OnDelete
from analyzer.libraries.orm.core.reading import first_string, given, is_false, is_true, last_name, strings

FIELD = "django.field"

DECLARATION = "<declaration>"
"""The attribute that gives a field as Django's constructor got it, after the application's own has changed it."""

# The traits of a field.
FILE = "file"
TAGS = "tags"
NOT_EDITABLE = "not editable"
TRANSLATIONS = "translations"
"""django-parler's relation to a model's texts. The names of the translated fields are traits too."""
PARENTAL = "parental"
AUTO = "auto"
"""Reading the other side of this one-to-one field makes the row if there is none."""
SLUG = "slug"
"""Saving fills it with a value that no other row has."""

Kind = FieldKind | Literal["file", "tags", "translations", "parental", "auto"]

_COLUMN_PACKAGES = ("django.db.models.", "django.contrib.gis.db.models.", "django.contrib.postgres.fields.")
# Other packages name their subclasses after Django's: `TreeForeignKey`.
_ENDINGS: tuple[tuple[str, Kind], ...] = (
    ("GenericForeignKey", "generic key"),
    ("GenericRelation", "generic many"),
    ("ForeignKey", "key"),
    ("ParentalKey", "parental"),
    ("AutoOneToOneField", "auto"),
    ("OneToOneField", "one"),
    ("ManyToManyField", "many"),
    ("TaggableManager", "tags"),
    ("TranslatedFields", "translations"),
)
_OPTIONS = frozenset(
    {"related_name", "related_query_name", "through", "db_table", "null", "primary_key", "unique", "parent_link"}
    | {"editable", "db_column", "upload_to"}
)
_ON_DELETE: dict[str, OnDelete] = {"CASCADE": "DELETE", "PROTECT": "SELECT", "RESTRICT": "SELECT", "DO_NOTHING": ""}
"""Any other handler, such as `SET_NULL` or one of the application's own, updates the row."""


def is_django_field(dotted: str) -> bool:
    """Whether a field class may be one for Django, and not for another ORM."""
    return not dotted.startswith(
        ("peewee.", "playhouse.", "tortoise.", "ormar.", "sqlalchemy.", "sqlmodel.", "flask_", "tastypie.")
    )


@cache
def field_kind(dotted: str) -> Kind | None:
    """The kind of field that a class outside the scanned code makes."""
    name = last_name(dotted)
    if not is_django_field(dotted):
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
    elif kind == "translations":
        kept = {"names": sequence(Const(name) for name, _ in arguments.keywords if name != "meta")}
    elif kind not in ("column", "file"):
        if (target := arguments.get(0, "to")) is not None:
            kept["to"] = target
        if kind != "many" and (on_delete := arguments.get(1, "on_delete")) is not None:
            kept["on_delete"] = on_delete
    return handle(FIELD, {"kind": Const(kind), **kept})


def declare_key(arguments: Arguments) -> Handle | None:
    """Another package's `...Field` is a foreign key if it is given `on_delete`, as django-filer's images are."""
    if arguments.get(None, "on_delete") is None:
        return None
    return declare_field("key", Arguments(arguments.positional[:1], arguments.keywords))


def field_of(value: Value) -> Field | None:
    """The field that a member of a class body is, if it is one."""
    if type(value) is Instance:
        kind = next(filter(None, map(field_kind, value.cls.external_bases)), None)
        return _read(kind, declare_field(kind, value.arguments or NO_ARGUMENTS)) if kind else None
    if type(value) is Handle and value.kind == FIELD:
        return _read(_KINDS[literal(value.get("kind")) or ""], value)
    return None


def third_party_column(value: Value) -> Field | None:
    """A member of a model that is made by another package's `...Field` class, such as `PhoneNumberField`."""
    if type(value) is Instance and any(map(_is_column_class, value.cls.external_bases)):
        field = _read("column", declare_field("column", value.arguments or NO_ARGUMENTS))
        return replace(field, traits=field.traits | _traits(value.cls.external_bases))
    is_column = type(value) is Unknown and _is_column_class(value.origin)
    return Field("column", traits=_traits([value.origin])) if type(value) is Unknown and is_column else None


def _traits(classes: list[str]) -> frozenset[str]:
    return frozenset(SLUG for each in classes if each.endswith("AutoSlugField"))


def _is_column_class(dotted: str) -> bool:
    return dotted.endswith("Field") and not any(dotted.endswith(ending) for ending, _ in _ENDINGS)


_KINDS: dict[str, Kind] = {"column": "column", "file": "file", **{kind: kind for _, kind in _ENDINGS}}


_PLAIN_KINDS: dict[Kind, FieldKind] = {
    **{kind: kind for kind in get_args(FieldKind)},
    "file": "column",
    "tags": "many",
    "parental": "key",
    "auto": "one",
}


def _read(kind: Kind, declared: Handle) -> Field:
    if kind == "translations":
        return Field("generic many", traits=frozenset({TRANSLATIONS, NOT_EDITABLE, *strings(declared.get("names"))}))
    handler = declared.get("on_delete")
    handler_name = "CASCADE" if handler is None else last_name(handler.name) if type(handler) is External else ""
    traits: set[str] = {kind} if kind in (FILE, TAGS, PARENTAL, AUTO) else set()
    if kind.startswith("generic") or is_false(declared.get("editable")):
        traits.add(NOT_EDITABLE)
    return Field(
        _PLAIN_KINDS[kind],
        given(declared.get("to")),
        _ON_DELETE.get(handler_name, "UPDATE"),
        first_string(declared.get("related_name")),
        first_string(declared.get("related_query_name")),
        through=given(declared.get("through")),
        db_table=given(declared.get("db_table")),
        db_column=given(declared.get("db_column")),
        null=is_true(declared.get("null")),
        primary_key=is_true(declared.get("primary_key")),
        unique=is_true(declared.get("unique")),
        parent_link=is_true(declared.get("parent_link")),
        traits=frozenset(traits),
    )
