"""The handles that stand for SQLAlchemy's objects, and the roles in which they hold tables."""

from collections.abc import Iterable

from analyzer.evaluate.domain.text import as_hole
from analyzer.evaluate.domain.values import TRUE, Handle, Param, Unknown, Value, deps_of

PREFIX = "sqlalchemy."

# What a schema is declared with.
BASE = "sqlalchemy.base"
REGISTRY = "sqlalchemy.registry"
METADATA = "sqlalchemy.metadata"
TABLES = "sqlalchemy.tables"
CLASSES = "sqlalchemy.classes"
MAPPER = "sqlalchemy.mapper"
RELATIONSHIPS = "sqlalchemy.relationships"
"""Those of a mapper, or one of them."""
EXTENSION = "sqlalchemy.flask"
COLUMN = "sqlalchemy.column"
RELATIONSHIP = "sqlalchemy.relationship"
PROXY = "sqlalchemy.proxy"
FOREIGN_KEY = "sqlalchemy.foreign_key"
QUERY_PROPERTY = "sqlalchemy.query_property"
BATCH = "sqlalchemy.batch"
"""What Alembic's `batch_alter_table` gives."""

# What statements are built from.
TABLE = "sqlalchemy.table"
ALIAS = "sqlalchemy.alias"
EXPRESSION = "sqlalchemy.expression"
RELATION = "sqlalchemy.relation"
OPTION = "sqlalchemy.option"
STATEMENT = "sqlalchemy.statement"
QUERY = "sqlalchemy.query"
BAKERY = "sqlalchemy.bakery"
"""Makes a cached query of a function that takes a session."""

# What runs them, and what comes back.
SESSION = Handle("sqlalchemy.session")
"""A session, engine or connection, or a factory of one. A method that several of them have does the same in each."""
RESULT = "sqlalchemy.result"
COLLECTION = "sqlalchemy.collection"
MUTABLE = "sqlalchemy.mutable"
"""A column's type from `as_mutable`, and such a column's value, whose changes in place are saved."""
OVERRIDE = "sqlalchemy.override"
"""A model's own version of a method that all models inherit, with that method."""

Field = tuple[str, Value]

SOURCE = "source"
"""Selected from or joined."""
MENTIONED = "mentioned"
"""Has a column in a condition or value: read, unless it is the table being changed."""
NESTED = "nested"
"""Read by a subquery."""
LOADED = "loaded"
"""Fetched along with the rows by a loader option."""
PATH = "path"
"""A loader option's relationship, named by a string."""
LOOPED = "looped"
"""Came from a walk over the schema, whose conditions may leave it out."""
SQL = "sql"
WRITES = frozenset({"INSERT", "UPDATE", "DELETE"})
CARRIED = WRITES | {SOURCE, MENTIONED, NESTED, LOADED, PATH, LOOPED, SQL}

REACHED = "reached"
"""A model whose rows are loaded beside those of `ROW`."""
SKIPPED = "skipped"
"""An eager relationship that an option switches off."""
COMPUTED_FROM = "computed_from"
"""A table that the subquery of a `column_property` reads."""

UNSCANNED_MODEL: Field = ("unscanned_model", TRUE)
"""Marks an expression that stands for a model which is made at run time."""

WRAPPER: Field = ("wrapper", TRUE)
"""Marks the `db` of SQLAlchemy-Wrapper or SQLA-wrapper, and its base, which differ a little from Flask-SQLAlchemy's."""

ROW = "row"
TARGET = "target"
"""The table that `Query.update` and `Query.delete` change."""

STORED = Unknown("it is read from the database")


def build(kind: str, fields: Iterable[Field]) -> Handle:
    """A handle that may have several fields of the same role."""
    held = tuple(dict.fromkeys(fields))
    return Handle(kind, held, typed=kind in (QUERY, STATEMENT), deps=deps_of(value for _, value in held))


def mapper_of(cls: Value) -> Handle:
    return build(MAPPER, [("class", cls)])


def in_role(handle: Handle, role: str) -> list[Value]:
    return [value for each, value in handle.fields if each == role]


def of_kind(value: Value | None, kind: str) -> Handle | None:
    return value if type(value) is Handle and value.kind == kind else None


def unknown_table(model: Value) -> Value:
    """The table of a value that is no known model: a parameter if callers may name the model, else unknown."""
    if model.deps:
        return Param("model", deps=model.deps)
    hole = as_hole(model)
    return hole if type(hole) is Unknown and hole.origin else Unknown("cannot tell which model this is")
