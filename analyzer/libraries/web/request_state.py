"""Rows that code keeps for the length of a request: `g.project = project`, `request.state.user = user`."""

import re
from collections.abc import Sequence

from analyzer.evaluate.domain.values import External, Instance, Member, Param, Value, possibilities, union
from analyzer.evaluate.library import Frame, Library, World
from analyzer.libraries.orm.core.catalog import Catalog
from analyzer.libraries.orm.core.model import Model

_ASSIGNMENT = re.compile(rb"\b(g|request|ctx|state)\.(\w+) = ")
_GLOBALS = frozenset({"flask.g", "flask.request", "quart.g", "quart.request"})


class RequestState(Library):
    def __init__(self, world: World, catalogs: Sequence[Catalog[Model]]) -> None:
        super().__init__(world)
        self._catalogs = catalogs
        self._rows: dict[tuple[str, str], dict[Value, None]] = {}
        """For each holder and attribute that the source assigns, the instances found there."""

    def start(self) -> None:
        if any(catalog.is_used for catalog in self._catalogs):
            for module in self.world.modules():
                for holder, name in _ASSIGNMENT.findall(self.world.tree.read(module.path) or b""):
                    self._rows[holder.decode(), name.decode()] = {}
                    self.world.watch(name.decode())

    def set_attribute(self, frame: Frame, receiver: Value, name: str, value: Value) -> Value | None:
        rows = self._rows.get((_holder(receiver), name))
        for each in possibilities(value) if rows is not None else ():
            if rows is not None and type(each) is Instance and any(one.model(each.cls) for one in self._catalogs):
                rows[Instance(each.cls)] = None
        return None

    def attribute(self, frame: Frame, receiver: Value, name: str) -> Value | None:
        holder = _holder(receiver)
        if (holder, name) not in self._rows or frame.function is None:
            return None
        self.world.run_mentions(f"{holder}.{name} = ")
        rows = self._rows[holder, name]
        return union(rows) if rows else None


def _holder(value: Value) -> str:
    """`g` or `request` for those of Flask and Quart; `state` or `ctx` for those of a Starlette or Sanic request."""
    if type(value) is External:
        return value.name.rpartition(".")[2] if value.name in _GLOBALS else ""
    if type(value) is not Member or value.name not in ("state", "ctx"):
        return ""
    return value.name if isinstance(value.receiver, Param | Member) and value.receiver.name == "request" else ""
