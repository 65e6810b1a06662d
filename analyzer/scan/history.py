"""Finds the parts of migrations that do not shape today's schema: undo scripts, and definitions replaced later."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ModuleInfo, symbol_at
from analyzer.flows.flow import Flow
from analyzer.flows.graph import name_of
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange, replay_schema
from analyzer.flows.schema.changes import TABLE_KINDS, in_order
from analyzer.flows.schema.qualified import last_part
from analyzer.scan.annotate import is_migration
from analyzer.sources.kinds import is_sql
from analyzer.syntax.nodes import ClassDef, FunctionDef

_UNDO_FILE = re.compile(
    r"(?:^|/)(?:U\d[\d._]*__[^/]*|down\.sql|(?:down|undo|revert|rollbacks?|downgrades?)/.*)$"
    r"|(?:\.|\d[^/]*[_-])(?:down|undo|rollback|downgrade)\.sql$",
    re.IGNORECASE,
)
_UNDO_FUNCTION = re.compile(r"(?:^|\.)(?:down|downgrade|rollback|revert|reverse|backwards?|undo)(?:$|[._])")
_STEPS = frozenset({"Migration", "migrate", "upgrade", "up", "forward", "forwards"})
# The markers of goose, dbmate, sql-migrate, MyBatis and Play.
_UNDO_SECTION = re.compile(rb"(?:--|#)[ \t-]*(?:\+goose down|migrate:down|\+migrate down|//\s*@undo|!downs)\b", re.I)


def first_undoing_line(path: str, source: bytes) -> int:
    """The line at which a migration's undo section starts: 0 for an undo file, and past the end if there is none."""
    if _UNDO_FILE.search(path):
        return 0
    marker = _UNDO_SECTION.search(source)
    return len(source[: marker.end()].splitlines()) if marker else sys.maxsize


def in_call_order(changes: Mapping[SchemaChange, set[tuple[int, ...]]]) -> Iterator[SchemaChange]:
    """Numbers the statements that one call runs, by their lines inside it, if one of them renames a table.

    Without numbers, a line's drops come before its creations. That suits a reset, but not a table that is rebuilt.
    """
    renaming = {each.location for each in changes if each.action == "rename" and each.kind in TABLE_KINDS}
    calls: dict[Location, dict[tuple[int, ...], list[SchemaChange]]] = defaultdict(lambda: defaultdict(list))
    for change, places in changes.items():
        if change.origin == "ddl" and change.location in renaming and all(places):
            for inner_lines in places:
                calls[change.location][inner_lines].append(change)
        else:
            yield change
    for statements in calls.values():
        first = 1
        for inner_lines in sorted(statements):
            ordered = in_order(statements[inner_lines])
            yield from (replace(each, step=first + each.step) for each in ordered)
            first += max(each.step for each in ordered) + 1


def is_migration_script(module: ModuleInfo) -> bool:
    """Whether its name starts with a number, and it defines what a runner of migrations calls."""
    if not module.path.rpartition("/")[2][:1].isdigit() or module.node is None:
        return False
    return any(isinstance(each, FunctionDef | ClassDef) and each.name in _STEPS for each in module.node.body)


def as_migrations(changes: Iterable[SchemaChange], modules: Iterable[ModuleInfo]) -> Iterator[SchemaChange]:
    """DDL in a Python migration that no known framework runs takes its turn among the SQL files of its folder."""
    migrations = {module.path: module for module in modules if is_migration(module.path) or is_migration_script(module)}
    for change in changes:
        if change.origin != "ddl" or change.path not in migrations:
            yield change
        elif not _UNDO_FUNCTION.search(name_of(symbol_at(migrations[change.path], change.line))):
            yield replace(change, origin="migration")


def worth_storing(changes: list[SchemaChange]) -> list[SchemaChange]:
    """Leaves out defaults that call a built-in function, such as `now()`: only a routine of our own uses tables."""
    routines = {last_part(change.resource) for change in changes if change.kind == "routine"}
    return [change for change in changes if not change.routine or last_part(change.routine) in routines]


class History:
    """The history of each view, trigger and routine."""

    def __init__(self, schema: Iterable[SchemaChange]) -> None:
        self._steps: dict[Resource, list[tuple[int, SchemaChange]]] = defaultdict(list)
        for turn, change in enumerate(replay_schema(each for each in schema if each.kind != "column").steps):
            if change.origin != "model":
                self._steps[change.resource].append((turn, change))

    def settled(self, flow: Flow) -> Flow:
        """The flow under its view's last name, or without its `view` if a later migration replaces or drops that."""
        if not flow.details.view or not flow.details.migration:
            return flow
        first = Resource.of("db", flow.details.view)
        last = self._last_name(flow, first)
        if last == first:
            return flow
        moved = replace(flow, resource=last) if last and flow.resource == first else flow
        return moved.updated(view=last.name if last else "")

    def _last_name(self, flow: Flow, name: Resource) -> Resource | None:
        """None if the definition that holds the flow is gone."""
        if flow.details.function.startswith("downgrade"):
            return None
        now = max((turn for turn, step in self._steps.get(name, ()) if _opens(step, flow)), default=sys.maxsize)
        while later := [
            (turn, step)
            for turn, step in self._steps.get(name, ())
            if turn > now and not _is_twin(step.path, flow.path)
        ]:
            now, step = later[0]
            if step.action != "rename":
                return None
            name = step.renamed_to
        return name


def _opens(step: SchemaChange, flow: Flow) -> bool:
    """Whether the step is the CREATE that holds the flow. In a SQL file, a routine's body follows its first line."""
    reaches = step.line <= flow.line if is_sql(flow.path) else step.line == flow.line
    return step.action == "create" and step.path == flow.path and reaches


def _is_twin(path: str, other: str) -> bool:
    """Whether two files are one migration for two engines, as `01_view.sql.postgres` and `01_view.sql.sqlite`."""
    return path != other and path.partition(".sql")[0] == other.partition(".sql")[0]
