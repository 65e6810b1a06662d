"""Replays models, migrations and DDL to tell which tables exist, which are gone, and what depends on what."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain

from msgspec import Struct

from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema.changes import TABLE_KINDS, SchemaChange, SchemaDependency, in_order, migration_order
from analyzer.flows.schema.columns import Column, Columns, joined_columns
from analyzer.flows.schema.qualified import last_part
from analyzer.flows.schema.replay import Replay

__all__ = ["Column", "Schema", "SchemaChange", "SchemaDependency", "migration_order", "replay_schema"]


class Schema(Struct):
    defined: dict[Resource, list[SchemaChange]] = {}
    """For each table or view that exists, the models and statements that define it, in any repository."""
    removed: dict[Resource, SchemaChange] = {}
    """For each that a statement took away for good, that drop or rename. A model may still define it."""
    steps: list[SchemaChange] = []
    """Every creation, drop and rename, implied ones included. Those of one repository are in order."""
    dependencies: dict[Resource, list[SchemaDependency]] = {}
    """Those that stand at the end, by target."""
    sequences: set[Resource] = set()
    triggered: dict[str, list[Resource]] = {}
    """For each routine, by its name without a schema, the tables with a trigger that calls it."""
    columns: Columns = {}
    """Every column that a table has or had. It is empty unless the scan was asked for columns."""
    column_history: list[SchemaChange] = []
    """Every addition, drop and rename of a column. A table that is made again without a column has dropped it."""
    keys: dict[Resource, list[SchemaChange]] = {}
    """For each table, its standing foreign keys and, in a scan with columns, its other keys and its indexes."""

    @property
    def history(self) -> list[SchemaChange]:
        """The `steps` of tables and views."""
        return [step for step in self.steps if step.kind in TABLE_KINDS]

    def owners(self, resource: Resource) -> list[str]:
        """The repositories that define it."""
        return sorted({change.repo for change in self.defined.get(resource, ())})

    def column(self, resource: Resource) -> Column | None:
        """A column that exists or once did."""
        return self.columns.get(resource.table, {}).get(resource.column)

    def columns_of(self, table: Resource) -> list[Column]:
        """Those that exist."""
        return [each for name, each in self.columns.get(table, {}).items() if each.exists and name != UNKNOWN_COLUMN]

    def keys_with(self, column: Resource) -> list[SchemaChange]:
        return [key for key in self.keys.get(column.table, ()) if column.column in key.columns]

    def lists_all_columns(self, table: Resource) -> bool:
        """False if nothing defines the table, or its definition has columns that the scanned code does not show."""
        columns = self.columns.get(table)
        return bool(columns and UNKNOWN_COLUMN not in columns and (table in self.defined or table in self.removed))

    def dependents(self, resource: Resource) -> list[SchemaDependency]:
        """What depends on a table or view. A parent also depends on its partitions and children, which it reads."""
        return self.dependencies.get(resource, [])

    def is_sequence(self, resource: Resource) -> bool:
        """Whether a statement created it as one, or it is named like that of a serial column: `orders_id_seq`."""
        if resource in self.defined:
            return False
        if resource in self.sequences or not resource.endswith("_seq"):
            return resource in self.sequences
        words = resource.split("_")
        return any("_".join(words[:end]) in self.defined for end in range(1, len(words) - 1))


def replay_schema(changes: Iterable[SchemaChange], named: Iterable[Resource] = ()) -> Schema:
    """Each repository's history is its own: what one drops still exists if another's statements create it.

    The drop or rename of a whole schema also reaches those of the `named` tables, which nothing need define, in it.
    """
    by_repo: dict[str, list[SchemaChange]] = defaultdict(list)
    ordered = in_order(changes)
    for change in ordered:
        by_repo[change.repo].append(change)
    known = {
        *named,
        *(change.resource for change in ordered if change.action == "create" and change.kind in TABLE_KINDS),
    }
    schema = Schema()
    created: set[Resource] = set()
    replays = [Replay(history, known) for _, history in sorted(by_repo.items())]
    for replay in replays:
        models = [(each.resource, each) for each in replay.steps if each.origin == "model" and each.action == "create"]
        for resource, change in (*models, *replay.existing.items()):
            schema.defined.setdefault(resource, []).append(change)
        created.update(replay.existing)
        schema.removed.update(replay.removed)
        schema.steps += replay.steps
        schema.column_history += replay.columns.steps
        schema.sequences |= replay.sequences
        for key in chain(*replay.keys.standing.values(), replay.links.foreign_keys()):
            schema.keys.setdefault(key.resource, []).append(key)
        for link in replay.links.triggers():
            schema.triggered.setdefault(last_part(link.routine), []).append(link.resource)
        for dependency in replay.links.standing():
            schema.dependencies.setdefault(dependency.target, []).append(dependency)
    for resource in created:
        schema.removed.pop(resource, None)
    schema.columns = joined_columns((replay.columns, replay.existing) for replay in replays)
    return schema
