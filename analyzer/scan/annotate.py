"""Marks a repository's flows with their entries and as migrations, and merges duplicates."""

import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache

from analyzer.flows.entries import CallLines, Entry
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.tsv.cells import row_order

_MIGRATION_FOLDER = re.compile(
    r"(?:^|/)(?:(?:db_|sql_|data_|schema_|south_)?migrations?|(?:alembic\w*|migrate)/versions|db/migrate|deltas?|"
    r"flyway|liquibase|changelogs?)/",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:^|/)(?:v?\d|versions/|[0-9a-f]{12})|\.sql\b", re.IGNORECASE)
_FLYWAY = re.compile(r"(?:^|/)[VU]\d[\d._]*__[^/]*\.sql$|\.(?:up|down)\.sql$", re.IGNORECASE)
_ALL_IN_ONE = re.compile(r"(?:^|/)(?:db_|schema_)?migrations?\.sql$", re.IGNORECASE)
_VERSIONED_SCRIPT = re.compile(
    r"(?:^|/)(?:(?:\w+_)?(?:migrations|upgrades|patches)(?:_\w+)?|(?:db|database|schema)[/_](?:updates|versions|changes))"
    r"/(?:\d[^/]*|v\d[\d_]*)\.py$|(?:^|/)(?:migrat(?:e|ion)|upgrade)(?:_db|_schema)?(?:_to)?_?v?\d[^/]*\.py$",
    re.IGNORECASE,
)
"""As `upgrades/0003_split.py` and `scripts/migrate_v2.py`."""
_LISTS = ("keys", "queues", "takes", "passes", "also", "settings")


@lru_cache(maxsize=4096)
def is_migration(path: str) -> bool:
    """Whether the file is a versioned migration. The code that runs migrations may share their folder, and is not."""
    folder = _MIGRATION_FOLDER.search(path)
    if folder is None:
        return bool(_FLYWAY.search(path) or _ALL_IN_ONE.search(path) or _VERSIONED_SCRIPT.search(path))
    return folder[0].endswith("versions/") or bool(_NUMBERED.search(path[folder.end() :]))


def annotated(flow: Flow, entries: Mapping[str, Mapping[Entry, CallLines]], revisions: Container[str]) -> Flow:
    """The flow with its entries, and marked if it is in a migration.

    `revisions` are the files that their content shows to be migrations.
    """
    if flow.path in revisions or is_migration(flow.path):
        flow = flow.updated(migration=True)
    if flow.details.function and (leading := entries.get(flow.symbol)):
        flow = flow.updated(entries=tuple(leading), calls=tuple(leading.values()))
    return flow


def merged(flows: Iterable[Flow]) -> list[Flow]:
    """One flow for each place, operation and resource. A flow that is certain by any path is certain."""
    groups: dict[tuple[Location, str, Resource, bool], list[Flow]] = {}
    for flow in sorted(set(flows), key=row_order):
        groups.setdefault((flow.location, flow.operation, flow.resource, flow.writes), []).append(flow)
    return [group[0] if len(group) == 1 else _one_of(group) for group in groups.values()]


def _one_of(group: list[Flow]) -> Flow:
    first = min(group, key=lambda flow: (bool(flow.details.may), bool(flow.details.guess), bool(flow.details.via)))
    lists = {name: [item for flow in (first, *group) for item in getattr(flow.details, name)] for name in _LISTS}
    return first.updated(**{name: tuple(dict.fromkeys(items)) for name, items in lists.items()})
