"""Replays models, migrations and DDL to tell which resources exist, and which were dropped or renamed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from analyzer.flows.location import CodeNode, Location
from analyzer.flows.resource import NO_RESOURCE, Resource


class SchemaChange(Struct, frozen=True, order=True, array_like=True):
    """A model, migration or DDL statement that creates, drops or renames a resource."""

    repo: str
    path: str
    line: int
    action: Literal["create", "drop", "rename"]
    resource: Resource
    origin: Literal["model", "migration", "ddl"]
    renamed_to: Resource = NO_RESOURCE
    sequence: int = 0
    """Orders migrations whose paths do not, as Alembic's revisions."""
    kind: Literal["table", "view", "trigger", "routine"] = "table"
    """A scan reports only tables and views. Triggers and routines are tracked only to find their latest text."""

    @property
    def location(self) -> Location:
        return Location(self.repo, self.path, self.line)

    @property
    def file(self) -> CodeNode:
        return CodeNode.of(self.repo, self.path)


class Schema(Struct):
    defined: dict[Resource, list[SchemaChange]] = {}
    """For each resource that exists, the models and statements that define it, in any repository."""
    removed: dict[Resource, SchemaChange] = {}
    """For each resource that a statement took away for good, that drop or rename. A model may still define it."""

    def owners(self, resource: Resource) -> list[str]:
        """The repositories that define it."""
        return sorted({change.repo for change in self.defined.get(resource, ())})


def replay_schema(changes: Iterable[SchemaChange]) -> Schema:
    """The schema after all changes have run.

    Each repository is replayed on its own, so a table that one drops still exists if another creates it.
    """
    by_repo: dict[str, list[SchemaChange]] = defaultdict(list)
    for change in sorted(set(changes), key=migration_order):
        by_repo[change.repo].append(change)
    schema = Schema()
    created: set[Resource] = set()
    for _, history in sorted(by_repo.items()):
        existing, removed = _replay([change for change in history if change.origin != "model"])
        created.update(existing)
        schema.removed.update(removed)
        models = [(change.resource, change) for change in history if change.origin == "model"]
        for resource, change in (*models, *existing.items()):
            schema.defined.setdefault(resource, []).append(change)
    for resource in created:
        schema.removed.pop(resource, None)
    return schema


def migration_order(change: SchemaChange) -> tuple[object, ...]:
    """The sort key for the order in which changes run.

    Plain DDL comes first. Migrations go by `sequence`, then by path (`V9` before `V10`), then by line.
    """
    parts = re.split(r"([0-9]+)", change.path)
    path = [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts)]
    # On one line, `DROP TABLE IF EXISTS t; CREATE TABLE t` is the usual order.
    return change.origin == "migration", change.sequence, path, change.line, change.action == "create", change


def _replay(history: list[SchemaChange]) -> tuple[dict[Resource, SchemaChange], dict[Resource, SchemaChange]]:
    existing: dict[Resource, SchemaChange] = {}
    removed: dict[Resource, SchemaChange] = {}
    for change in history:
        if change.action != "create":
            existing.pop(change.resource, None)
            removed[change.resource] = change
        if change.action != "drop":
            name = change.renamed_to or change.resource
            existing.setdefault(name, change)
            removed.pop(name, None)
    return existing, removed
