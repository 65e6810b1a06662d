"""Adds to a repository's flows what only the whole repository tells, and makes one row of those that say the same."""

import re
from collections.abc import Container, Iterable, Mapping

from msgspec.structs import replace

from analyzer.flows.entries import CallLines
from analyzer.flows.flow import LIST_SEPARATOR, Flow

_MIGRATION_FOLDER = re.compile(
    r"(?:^|/)(?:(?:db_|sql_|data_|schema_|south_)?migrations?|(?:alembic\w*|migrate)/versions|db/migrate|deltas?|"
    r"flyway|liquibase|changelogs?)/",
    re.IGNORECASE,
)
_NUMBERED = re.compile(r"(?:^|/)(?:v?\d|versions/|[0-9a-f]{12})|\.sql\b", re.IGNORECASE)
_FLYWAY = re.compile(r"(?:^|/)[VU]\d[\d._]*__[^/]*\.sql$|\.(?:up|down)\.sql$", re.IGNORECASE)
_LISTS = ("key", "queue", "also", "setting")
_MAX_LISTED = 8


def is_migration(path: str) -> bool:
    """A versioned step in a folder of migrations. The code that runs them, which may live there too, is none."""
    folder = _MIGRATION_FOLDER.search(path)
    if folder is None:
        return bool(_FLYWAY.search(path))
    return folder[0].endswith("versions/") or bool(_NUMBERED.search(path[folder.end() :]))


def annotated(flow: Flow, entries: Mapping[str, Mapping[str, CallLines]], revisions: Container[str]) -> Flow:
    """`revisions` are the files that their content shows to be migrations."""
    added = []
    if (flow.path in revisions or is_migration(flow.path)) and not flow.get("migration"):
        added.append(("migration", "yes"))
    leading = entries.get(f"{flow.code}::{flow.get('function')}")
    if leading and not flow.get("entry"):
        calls = (".".join(map(str, lines)) or "0" for lines in leading.values())
        added += [("entry", LIST_SEPARATOR.join(leading)), ("calls", LIST_SEPARATOR.join(calls))]
    return replace(flow, metadata=(*flow.metadata, *added)) if added else flow


def merged(flows: Iterable[Flow]) -> list[Flow]:
    """One row for each place, operation and resource. A flow that is certain by any path is certain."""
    groups: dict[tuple[str, str, str, bool], list[Flow]] = {}
    for flow in sorted(set(flows)):
        groups.setdefault((flow.code, flow.label, flow.resource, flow.writes), []).append(flow)
    return [group[0] if len(group) == 1 else _one_of(group) for group in groups.values()]


def _one_of(group: list[Flow]) -> Flow:
    first = min(group, key=lambda flow: (bool(flow.get("may")), bool(flow.get("guess")), bool(flow.get("via"))))
    metadata = dict(first.metadata)
    for key in _LISTS:
        items = list(dict.fromkeys(item for flow in (first, *group) for item in flow.get_all(key)))
        if items:
            metadata[key] = LIST_SEPARATOR.join(items[:_MAX_LISTED])
    return replace(first, metadata=tuple(metadata.items()))
