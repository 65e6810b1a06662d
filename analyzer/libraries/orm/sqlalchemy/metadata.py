"""Code that walks the schema: a `MetaData`'s tables, and the foreign keys between them."""

from analyzer.evaluate.domain.values import (
    FALSE,
    TRUE,
    Arguments,
    Class,
    Const,
    Handle,
    Seq,
    Unknown,
    Value,
    derived,
    literal,
    many,
    sequence,
)
from analyzer.libraries.orm.core.model import Model
from analyzer.libraries.orm.core.reading import last_name
from analyzer.libraries.orm.sqlalchemy.declarations import table_handle
from analyzer.libraries.orm.sqlalchemy.handles import (
    EXPRESSION,
    FOREIGN_KEY,
    LOOPED,
    MENTIONED,
    STORED,
    TABLE,
    Field,
    build,
)
from analyzer.libraries.orm.sqlalchemy.models import Catalog

REFLECTED: Field = ("reflected", TRUE)
"""Marks a `MetaData` that a function makes for itself, and so fills from the database."""
ROOT = "root"
"""The declarative base that a `MetaData` belongs to."""

_ANY_TABLE = Unknown("it is each table of the metadata in turn")


class Metadata:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def tables(self, metadata: Handle) -> Seq:
        models = [] if REFLECTED in metadata.fields else self._models(metadata.get(ROOT))
        return sequence(_looped(each.table) for each in models) if models else many(table_handle(_ANY_TABLE))

    def view(self, metadata: Handle, method: str) -> Seq:
        """`keys()`, `values()` or `items()` of `metadata.tables`."""
        tables = self.tables(metadata)
        pairs = [(each.need(MENTIONED), each) for each in tables.items if type(each) is Handle]
        if method == "items":
            return sequence(map(sequence, pairs), tables.exact)
        return sequence((name for name, _ in pairs), tables.exact) if method == "keys" else tables

    def keys_of(self, table: Value) -> Seq:
        """A table's `foreign_keys`."""
        return sequence(key for key in self._keys() if key.get("parent") == table)

    def keys_towards(self, tables: list[Value]) -> Value:
        """The foreign keys of other tables that point to these, as SQLAlchemy-Utils lists them."""
        names = {_name(table) for table in tables}
        if "" in names:
            return derived(*tables)
        return sequence(
            key for key in self._keys() if _name(key.need("column")) in names and _name(key.need("parent")) not in names
        )

    def _keys(self) -> list[Handle]:
        found = (
            build(FOREIGN_KEY, [("parent", model.table), ("column", column.references)])
            for model in self._models(None)
            for column in self._catalog.table_columns(model)
            if column.references
        )
        return list(dict.fromkeys(found))

    def _models(self, root: Value | None) -> list[Model]:
        """One for each table. A `Table` may be in any `MetaData`."""
        defined = {model.table: model for model, _ in self._catalog.definitions()}.values()
        return [each for each in defined if type(root) is not Class or not each.cls or root.info in each.cls.mro]


def key_attribute(key: Handle, name: str) -> Value | None:
    """`parent` is the column that holds a foreign key, and `column` the one that it points to."""
    if name not in ("parent", "column"):
        return None
    return build(EXPRESSION, [(MENTIONED, key.need(name)), (LOOPED, key.need(name))])


def key_method(key: Handle, method: str, given: Arguments) -> Value:
    table = given.get(0, "table")
    if method != "references" or type(table) is not Handle or not _name(table.need(MENTIONED)):
        return STORED
    return TRUE if _name(table.need(MENTIONED)) == _name(key.need("column")) else FALSE


def _name(table: Value) -> str:
    return (literal(table) or "").lower()


def _looped(table: Value) -> Handle:
    bare = Const(last_name(text)) if (text := literal(table)) else table
    return build(TABLE, [(MENTIONED, table), ("name", bare), (LOOPED, table)])
