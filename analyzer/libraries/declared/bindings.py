"""A consumer reads what its queue is bound to. Bindings travel as flows, so that they resolve as any name does."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from analyzer.flows.flow import NO_DETAILS, Flow
from analyzer.flows.resource import Resource
from analyzer.libraries.declared.names import ANONYMOUS

BINDING = "binding"
SEPARATOR = " <- "
TEMPORARY = "TEMPORARY"
"""The operation that makes a name stand for no resource in the rest of its file, as a temporary view does."""

_OF_THE_NAME = ("settings", "also", "scope", "reason", "help")
"""The details that describe a flow's name, and so do not carry over to another name."""


class Bindings:
    """Those among one repository's flows."""

    def __init__(self, flows: Iterable[Flow]) -> None:
        self._sources: dict[Resource, set[Resource]] = defaultdict(set)
        self._temporary: dict[tuple[str, str], int] = {}
        self._naming: dict[Resource, dict[str, object]] = {}
        self._session_wide: set[tuple[str, str]] = set()
        self._written: set[str] = set()
        for flow in flows:
            if flow.writes:
                self._written.add(flow.resource)
            if flow.kind == BINDING:
                queue, source = map(Resource, flow.resource.name.partition(SEPARATOR)[::2])
                if flow.operation == TEMPORARY:
                    self._session_wide.add((f"{flow.details.rule.partition('.')[0]}.sql", queue.lower()))
                    place = flow.code, queue.lower()
                    self._temporary[place] = min(flow.line, self._temporary.get(place, flow.line))
                elif not source:
                    naming = {name: getattr(flow.details, name) for name in _OF_THE_NAME}
                    self._naming[queue] = naming | {"also": tuple(Resource(each.name) for each in flow.details.also)}
                elif _is_named(queue) and _is_named(source):
                    self._sources[queue].add(source)

    def follow(self, flow: Flow) -> list[Flow]:
        """Nothing for a binding; for any other flow, itself and the reads that it implies."""
        if flow.kind == BINDING or (not flow.writes and self._is_temporary(flow)):
            return []
        bound = [] if flow.writes else sorted(_upstream(flow.resource, self._sources))
        if not bound and ANONYMOUS not in flow.resource:
            return [flow]
        kept = flow.updated(**{name: getattr(NO_DETAILS, name) for name in _OF_THE_NAME})
        anonymous = ANONYMOUS in flow.resource
        through = kept if anonymous else kept.updated(queues=(*kept.details.queues, flow.resource.name))
        implied = [replace(through, resource=each).updated(**self._naming.get(each, {})) for each in bound]
        if not anonymous:
            return [flow, *implied]
        unnamed = kept.updated(reason="the broker names this queue", help="look at a runtime log")
        return implied or [replace(unnamed, resource=Resource.unknown(flow.kind))]

    def _is_temporary(self, read: Flow) -> bool:
        """Further down its file, or in any SQL of the same library if the repository writes no such table."""
        if (read.code, read.resource) in self._temporary and read.line > self._temporary[read.code, read.resource]:
            return True
        # Above its own definition, the name is the table that the view is made from.
        is_elsewhere = (read.code, read.resource) not in self._temporary and read.resource not in self._written
        return is_elsewhere and (read.details.rule, read.resource) in self._session_wide


def _is_named(node: Resource) -> bool:
    return bool(node.name.strip("*?"))


def _upstream(queue: Resource, sources: dict[Resource, set[Resource]]) -> set[Resource]:
    seen: set[Resource] = set()
    waiting = [queue]
    while waiting:
        fresh = sources.get(waiting.pop(), set()) - seen
        seen |= fresh
        waiting += fresh
    return seen - {queue}
