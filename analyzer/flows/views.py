"""The rows that make up views, triggers and routines."""

from collections import defaultdict
from collections.abc import Collection

from analyzer.flows.flow import Flow


class Definitions:
    def __init__(self, flows: Collection[Flow]) -> None:
        self.rows: dict[str, list[Flow]] = defaultdict(list)
        """By the node that they define."""
        self._defines: dict[Flow, str] = {}
        tables = [flow for flow in flows if flow.oriented and flow.kind == "db" and not flow.ran_once]
        created = {flow.place: flow.resource for flow in tables if flow.writes and "VIEW)" in flow.label}
        for flow in tables:
            name = flow.get("view")
            node = "db:" + name.removeprefix("db:").lower() if name else created and created.get(flow.place)
            if node:
                self.rows[node].append(flow)
                self._defines[flow] = node
        self._views = {node for flow, node in self._defines.items() if flow.writes and flow.resource == node}

    def behind(self, view: str) -> list[Flow]:
        """The rows of a view, and of the views that it reads."""
        pending, seen = [view], {view}
        for name in pending:
            inner = {flow.resource for flow in self.rows[name] if not flow.writes} & self.rows.keys()
            pending += sorted(inner - seen)
            seen |= inner
        return [flow for name in pending for flow in self.rows[name]]

    def read_by_view(self, flow: Flow) -> bool:
        """A log shows such a read as one of the view."""
        return not flow.writes and bool(self._views) and self._defines.get(flow) in self._views

    def runs_unseen(self, flow: Flow) -> bool:
        """Whether it can be in use with no trace in a log: a trigger's or routine's body, or a view's creation."""
        node = self._defines.get(flow) if self._defines else None
        return node is not None and (flow.writes or node not in self._views)
