"""The keys and indexes of each table, as statements add and drop them and rename their columns."""

from collections import defaultdict

from msgspec.structs import replace

from analyzer.flows.resource import Resource
from analyzer.flows.schema.changes import SchemaChange
from analyzer.flows.schema.qualified import last_part

KEY_RELATIONS = ("primary-key", "unique", "index", "reference")
"""A `reference` names the columns of its table that a foreign key of `target` points to."""


class Keys:
    """Holds each key as the `depend` that added it, under today's names."""

    def __init__(self) -> None:
        self.standing: dict[Resource, list[SchemaChange]] = defaultdict(list)

    def apply(self, change: SchemaChange) -> None:
        table = change.resource
        if change.action == "depend":
            self.standing[table].append(change)
        elif not change.name:
            self.standing[table] = [key for key in self.standing[table] if key.relation != change.relation]
        else:
            # DROP INDEX names no table.
            for each in list(self.standing) if change.kind == "index" else [table]:
                self.standing[each] = [key for key in self.standing[each] if _name_of(key) != change.name]

    def change_column(self, change: SchemaChange) -> None:
        """A key follows a column that is renamed, and goes with one that is dropped."""
        table, old, new = change.resource.table, change.resource.column, change.renamed_to.column
        self.standing[table] = [
            replace(key, columns=tuple(new if name == old else name for name in key.columns))
            for key in self.standing[table]
            if new or old not in key.columns
        ]

    def remove_table(self, change: SchemaChange) -> None:
        keys = self.standing.pop(change.resource, [])
        if change.renamed_to:
            self.standing[change.renamed_to] += (replace(key, resource=change.renamed_to) for key in keys)


def _name_of(key: SchemaChange) -> str:
    """One that was made without a name has the name that PostgreSQL gives it."""
    suffix = {"unique": "key", "index": "idx"}.get(key.relation)
    words = (*key.columns, suffix) if suffix else ("pkey",) * (key.relation == "primary-key")
    return key.name or "_".join((last_part(key.resource), *words))
