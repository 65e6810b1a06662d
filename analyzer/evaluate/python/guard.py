"""Marks a piece of evaluation as belonging to one file, which is blamed if it fails or takes too long."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from analyzer.errors import InputError
from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.flows.scan_result import Unread

if TYPE_CHECKING:
    from analyzer.evaluate.python.interpreter import Interpreter


class Guard:
    """Contains a bug of ours: the function in hand is lost, and its file is reported as unread."""

    __slots__ = ("_line", "_module", "_outer", "_world")

    def __init__(self, world: Interpreter, module: ModuleInfo, line: int) -> None:
        self._world, self._module, self._line, self._outer = world, module, line, world.watched

    def __enter__(self) -> None:
        if self._module is not self._outer:
            self._world.watched = self._module
            self._world.watcher(self._module.place)

    def __exit__(self, _: object, error: BaseException | None, __: object) -> bool:
        world, module, outer = self._world, self._module, self._outer
        world.watched = outer
        if error is not None:
            # The watcher then stays on this file, so that the right one is blamed.
            if not isinstance(error, Exception) or isinstance(error, InputError | MemoryError):
                return False
            if os.environ.get("DFG_DEBUG"):
                return False
            if module.tree is world.tree:
                reason = f"the analysis failed here ({type(error).__name__})"
                world.failures.setdefault(module.path, Unread(world.tree.name, module.path, reason, self._line))
        # With no outer file it stays too: more of this one usually follows, and a switch is slow.
        if outer is not None and outer is not module:
            world.watcher(outer.place)
        return True
