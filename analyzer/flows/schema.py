"""Replays models, migrations and DDL to tell which resources exist, and which were dropped or renamed."""

import re
from collections import defaultdict
from collections.abc import Iterable

from msgspec import Struct

from analyzer.flows.scan_result import SchemaChange


class Schema(Struct):
    defined: dict[str, list[SchemaChange]] = {}
    """For each resource that exists, the models and statements that define it, in any repository."""
    removed: dict[str, SchemaChange] = {}
    """For each resource that a statement took away for good, that drop or rename. A model may still define it."""

    def owners(self, resource: str) -> list[str]:
        """The repositories that define it."""
        return sorted({change.repo for change in self.defined.get(resource, ())})


def replay_schema(changes: Iterable[SchemaChange]) -> Schema:
    """Each repository's history is its own: what one drops still exists if another's statements create it."""
    by_repo: dict[str, list[SchemaChange]] = defaultdict(list)
    for change in sorted(set(changes), key=migration_order):
        by_repo[change.repo].append(change)
    schema = Schema()
    created: set[str] = set()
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
    """Plain DDL comes before migrations; those go by `sequence`, by path with numbers as numbers, then by line."""
    parts = re.split(r"([0-9]+)", change.path)
    path = [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts)]
    # On one line, `DROP TABLE IF EXISTS t; CREATE TABLE t` is the usual order.
    return change.origin == "migration", change.sequence, path, change.line, change.action == "create", change


def _replay(history: list[SchemaChange]) -> tuple[dict[str, SchemaChange], dict[str, SchemaChange]]:
    existing: dict[str, SchemaChange] = {}
    removed: dict[str, SchemaChange] = {}
    for change in history:
        if change.action != "create":
            existing.pop(change.resource, None)
            removed[change.resource] = change
        if change.action != "drop":
            name = change.renamed_to or change.resource
            existing.setdefault(name, change)
            removed.pop(name, None)
    return existing, removed
