"""Migrations that are Python files, applied in the order of their names."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Frame, World
from analyzer.flows.resource import NO_RESOURCE, Resource
from analyzer.flows.schema import SchemaChange
from analyzer.libraries.orm.core.model import Place
from analyzer.libraries.orm.core.schema import resources
from analyzer.libraries.orm.core.undoing import only_undoes
from analyzer.libraries.sql_calls import touch_sql
from analyzer.syntax import nodes

Action = Literal["create", "drop", "rename"]
_DIGITS = re.compile(r"\d+")


class Scripts:
    def __init__(self, world: World, is_script: Callable[[nodes.Module], bool]) -> None:
        self._world = world
        self._is_script = is_script

    @cached_property
    def order(self) -> dict[ModuleInfo, int]:
        """Each script with its place, from 1. `10_x.py` comes after `9_x.py`."""
        found = [module for module in self._world.modules() if module.node and self._is_script(module.node)]
        found.sort(key=lambda module: _DIGITS.sub(lambda number: number[0].zfill(20), module.path))
        return {module: place for place, module in enumerate(found, start=1)}

    def holds(self, module: ModuleInfo) -> bool:
        return module in self.order

    def applies(self, module: ModuleInfo, line: int) -> bool:
        """Whether a line is in a script, and not in code that only undoes it."""
        return self.holds(module) and not only_undoes(module, line)

    def change(self, place: Place, action: Action, table: Value, new: Value | None = None) -> None:
        module, line = place
        for resource in resources(table) if self.applies(module, line) else ():
            for renamed in resources(new) if new else [""]:
                self._world.change_schema(module, line, action, resource, "migration", renamed, self.order[module])

    def change_column(self, place: Place, action: Action, table: Value, column: str, new: str = "") -> None:
        module, line = place
        for name in resources(table) if self._world.with_columns and column and self.applies(module, line) else ():
            old, renamed = (Resource(name).with_column(each.lower()) if each else NO_RESOURCE for each in (column, new))
            change = SchemaChange(self._world.tree.name, module.path, line, action, old, "migration", renamed)
            self._world.add_schema_change(module, replace(change, sequence=self.order[module], kind="column"))

    def run_sql(self, frame: Frame, sql: Value, rule: str) -> None:
        """Records a statement's flows, and its DDL unless it only undoes a migration."""
        undoes = self.holds(frame.module) and not self.applies(frame.module, frame.line)
        touch_sql(frame, sql, rule, world=None if undoes else self._world, sequence=self.order.get(frame.module))
