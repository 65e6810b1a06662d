"""The relations and methods that code uses on variables that nothing types."""

from analyzer.evaluate.domain.values import Value
from analyzer.evaluate.library import Frame
from analyzer.libraries.orm.active.scripts import Scripts
from analyzer.libraries.orm.core.orm import Orm
from analyzer.libraries.orm.core.untyped_rows import UntypedRows


class ActiveVariables(UntypedRows):
    def __init__(self, orm: Orm, scripts: Scripts, row_methods: frozenset[str]) -> None:
        """`row_methods` are those that every instance has, such as `save`."""
        super().__init__(orm)
        self._scripts = scripts
        self._row_methods = row_methods
        self.inherited = frozenset({"id", "pk", "get_id", "_meta", "__dict__", "__class__"}) | row_methods

    def watch(self) -> None:
        super().watch()
        models = self._orm.catalog.installed()
        for name in self._row_methods if models else ():
            self._having[name] = models
            self._leading_on.add(name)
            self._orm.world.watch(name)

    def _may_hold_row(self, frame: Frame, value: Value) -> bool:
        return super()._may_hold_row(frame, value) and not self._scripts.holds(frame.module)
