"""Alembic: what revisions do to the schema, and in which order."""

from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Literal

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import NONE, Arguments, Value, literal
from analyzer.evaluate.library import Frame, World
from analyzer.libraries.orm.core.reading import flattened, qualified
from analyzer.libraries.orm.core.schema import resources
from analyzer.libraries.orm.sqlalchemy.declarations import table_handle
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes

SCHEMA_OPERATIONS = frozenset({"create_table", "drop_table", "rename_table"})


def is_revision(module: ModuleInfo) -> bool:
    return module.node is not None and any(
        type(target) is nodes.Name and target.id == "down_revision"
        for statement in module.node.body
        if type(statement) is nodes.Assign
        for target in statement.targets
    )


class Migrations:
    def __init__(self, world: World) -> None:
        self._world = world

    def run_sql(self, frame: Frame, sql: Value, rule: str) -> None:
        sequence = self._sequence(frame)
        touch_sql(frame, sql, rule, world=None if sequence is None else self._world, sequence=sequence or None)

    def change_table(self, frame: Frame, operation: str, given: Arguments) -> Value:
        name = given.get(0, "table_name", "old_table_name") or NONE
        schema = given.get(None, "schema")
        if name.deps:
            frame.needs_text(name)
        sequence = self._sequence(frame)
        action: Literal["create", "drop", "rename"] = (
            "create" if operation == "create_table" else "drop" if operation == "drop_table" else "rename"
        )
        new_names = resources(qualified(given.get(1, "new_table_name") or NONE, schema)) if action == "rename" else [""]
        if sequence is not None:
            for resource in resources(qualified(name, schema)):
                for new in new_names:
                    self._world.change_schema(frame.module, frame.line, action, resource, "migration", new, sequence)
        return table_handle(name, schema)

    def _sequence(self, frame: Frame) -> int | None:
        """The place of the revision in its chain, from 1; 0 outside revisions; None in code that only undoes it."""
        if not is_revision(frame.module):
            return 0
        if frame.function and frame.function.id.rpartition("::")[2] in _only_undoing(frame.module):
            return None
        return self._depths.get(literal(self._world.lookup(frame.module, "revision")), 1)

    @cached_property
    def _depths(self) -> dict[str | None, int]:
        parents: dict[str | None, list[str | None]] = {}
        for module in filter(is_revision, self._world.modules()):
            earlier = [self._world.lookup(module, name) or NONE for name in ("down_revision", "depends_on")]
            parents[literal(self._world.lookup(module, "revision"))] = list(
                filter(None, map(literal, flattened(earlier)))
            )
        depths: dict[str | None, int] = {}
        try:
            for revision in TopologicalSorter(parents).static_order():
                depths[revision] = 1 + max((depths[parent] for parent in parents.get(revision, ())), default=0)
        except CycleError:
            return {}
        return depths


def _only_undoing(module: ModuleInfo) -> set[str]:
    """The functions of a revision that `downgrade` reaches and `upgrade` does not, `downgrade` included."""
    body = module.node.body if module.node else []
    uses = {each.name: each.free for each in body if type(each) is nodes.FunctionDef}

    def reached(prefix: str) -> set[str]:
        found = [name for name in uses if name.startswith(prefix)]
        for name in found:
            found += [each for each in uses[name] if each in uses and each not in found]
        return set(found)

    return reached("downgrade") - reached("upgrade")
