"""The flows that make up views, triggers and routines."""

from collections import defaultdict
from collections.abc import Collection

from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource


class Definitions:
    """Groups flows by the view, trigger or routine that they are part of."""

    def __init__(self, flows: Collection[Flow]) -> None:
        self.rows: dict[Resource, list[Flow]] = defaultdict(list)
        """The flows in each definition, by the view, trigger or routine that it defines."""
        self._defines: dict[Flow, Resource] = {}
        tables = [flow for flow in flows if flow.oriented and flow.kind == "db" and not flow.ran_once]
        created = {flow.location: flow.resource for flow in tables if flow.writes and flow.operation.endswith("VIEW")}
        for flow in tables:
            name = flow.details.view
            node = (
                Resource.of("db", name.removeprefix("db:").lower()) if name else created and created.get(flow.location)
            )
            if node:
                self.rows[node].append(flow)
                self._defines[flow] = node
        self._views = {node for flow, node in self._defines.items() if flow.writes and flow.resource == node}

    def behind(self, view: Resource) -> list[Flow]:
        """The flows of a view, and of the views that it reads."""
        pending, seen = [view], {view}
        for name in pending:
            inner = {flow.resource for flow in self.rows[name] if not flow.writes} & self.rows.keys()
            pending += sorted(inner - seen)
            seen |= inner
        return [flow for name in pending for flow in self.rows[name]]

    def read_by_view(self, flow: Flow) -> bool:
        """Whether this is a read in a view's query. A log shows it only as a read of the view."""
        return not flow.writes and bool(self._views) and self._defines.get(flow) in self._views

    def runs_unseen(self, flow: Flow) -> bool:
        """Whether it can be in use with no trace in a log: a trigger's or routine's body, or a view's creation."""
        node = self._defines.get(flow) if self._defines else None
        return node is not None and (flow.writes or node not in self._views)
