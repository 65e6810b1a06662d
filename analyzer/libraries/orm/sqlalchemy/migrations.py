"""Alembic: what revisions do to the schema, and in which order."""

from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import NONE, Arguments, Handle, Value, handle, literal
from analyzer.evaluate.library import Frame, World
from analyzer.flows.resource import NO_RESOURCE
from analyzer.flows.schema import SchemaChange
from analyzer.libraries.orm.core.reading import flattened
from analyzer.libraries.orm.core.undoing import only_undoes
from analyzer.libraries.orm.sqlalchemy.declarations import table_handle
from analyzer.libraries.orm.sqlalchemy.handles import BATCH
from analyzer.libraries.orm.sqlalchemy.operations import PARAMETERS, bind, changes
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes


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
        sequence = self._sequence(frame.outermost)
        touch_sql(frame, sql, rule, world=None if sequence is None else self._world, sequence=sequence or None)

    def operate(self, frame: Frame, operation: str, given: Arguments, batch: Handle | None = None) -> Value | None:
        """A function of `alembic.op`, or a method of what `batch_alter_table` gives. None if it changes no schema."""
        if operation == "f":
            return given.get(0, "name")
        if operation not in PARAMETERS:
            return None
        bound = bind(operation, given, batch)
        if operation == "batch_alter_table":
            return handle(BATCH, bound)
        for value in (*bound.values(), *given.values()):
            frame.needs_text(value)
        # A helper's changes belong to the revision that calls it.
        outermost = frame.outermost
        frame.depends_on_caller()
        if (sequence := self._sequence(outermost)) is not None:
            module, line = outermost.module, outermost.line
            place = SchemaChange(self._world.tree.name, module.path, line, "create", NO_RESOURCE, "migration")
            for change in changes(operation, bound, given, replace(place, sequence=sequence)):
                if change.kind != "column" or frame.with_columns:
                    self._world.add_schema_change(module, change)
        return (
            table_handle(bound.get("table_name", NONE), bound.get("schema")) if operation.endswith("_table") else NONE
        )

    def _sequence(self, frame: Frame) -> int | None:
        """The place of the revision in its chain, from 1; 0 outside revisions; None in code that only undoes it."""
        if not is_revision(frame.module):
            return 0
        if only_undoes(frame.module, frame.line):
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
