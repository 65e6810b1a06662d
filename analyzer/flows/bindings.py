"""A consumer reads what its queue is bound to. Bindings travel as flows, so that they resolve as any name does."""

from bisect import insort
from collections import defaultdict
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.flow import NO_DETAILS, Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.location import Location
from analyzer.flows.names import has_setting, names_of
from analyzer.flows.resource import Resource

ANONYMOUS = "<anonymous>"
"""Starts the name of a queue that the broker names. It only serves to find what the queue is bound to."""
BINDING = "binding"
SEPARATOR = " <- "
TEMPORARY = "TEMPORARY"
"""The operation that makes a name stand for no resource in the rest of its file, as a temporary view does."""
ROUTE = "ROUTE"
"""The operation that gives the tasks that fit a pattern their queue. It binds the pattern's position to the pattern."""

_INDIRECT = "through a notification, index or view"
_OF_THE_NAME = ("settings", "also", "scope", "reason", "help")
"""The details that describe a flow's name, and so do not carry over to another name."""


class Binding(Struct, frozen=True, order=True):
    """A queue's binding, as a deployment file declares it. Whoever reads the queue reads the source too."""

    queue: Resource
    source: Resource
    key: str = ""
    """The routing key of the messages that the queue gets; empty for all."""


class Bindings:
    """Those among one repository's flows, or those that deployment files declare."""

    def __init__(self, flows: Iterable[Flow], declared: Iterable[Binding] = ()) -> None:
        self._sources: dict[Resource, dict[Resource, set[str]]] = defaultdict(dict)
        """For each queue, what it is bound to, and by which routing keys. An empty key stands for any."""
        self._routes: list[tuple[bool, Location, int, Resource, tuple[str, ...]]] = []
        """Sorted as Celery tries them: exact names first, then patterns in their order."""
        self._temporary: dict[tuple[str, str], tuple[int, ...]] = {}
        self._registered_in: set[tuple[str, str]] = set()
        self._naming: dict[Resource, dict[str, object]] = {}
        self._session_wide: set[tuple[str, str]] = set()
        self._written: set[str] = set()
        for binding in declared:
            self._sources[binding.queue].setdefault(binding.source, set()).add(binding.key)
        for flow in flows:
            if flow.writes:
                self._written.add(flow.resource)
            if flow.kind == BINDING:
                queue, source = map(Resource, flow.resource.name.partition(SEPARATOR)[::2])
                if flow.operation == TEMPORARY:
                    library = flow.details.rule.partition(".")[0]
                    readers = (f"{library}.sql", f"{library}.table", "notebook.sql")
                    self._session_wide.update((rule, queue.lower()) for rule in readers)
                    self._registered_in.add((flow.symbol, queue.lower()))
                    place = flow.code, queue.lower()
                    self._temporary[place] = min(_position(flow), self._temporary.get(place, _position(flow)))
                elif flow.operation == ROUTE:
                    insort(self._routes, ("*" in source, flow.location, int(queue.name), source, flow.details.queues))
                elif not source:
                    naming = {name: getattr(flow.details, name) for name in _OF_THE_NAME}
                    self._naming[queue] = naming | {"also": tuple(Resource(each.name) for each in flow.details.also)}
                elif _is_named(queue) and _is_named(source):
                    self._sources[queue].setdefault(source, set()).update(flow.details.keys or [""])

    def shared(self) -> list[Binding]:
        """Those that a broker keeps under a queue's name, and so hold for its consumers in other repositories too."""
        return sorted(
            Binding(queue, source, key)
            for queue, sources in self._sources.items()
            if kind_called(queue.kind).carries_messages and not any(each in queue for each in (ANONYMOUS, "*", "${"))
            for source, keys in sources.items()
            if not has_setting(source)
            for key in keys
        )

    def follow(self, flow: Flow) -> list[Flow]:
        """Nothing for a binding; for any other flow, itself and the reads that it implies."""
        if flow.kind == BINDING or (not flow.writes and self._is_temporary(flow)):
            return []
        if flow.kind == "task" and self._routes:
            return [self._routed(flow)]
        implied = self.implied(flow)
        if ANONYMOUS not in flow.resource:
            return [flow, *implied]
        unnamed = _without_name(flow).updated(reason="the broker names this queue", help="look at a runtime log")
        return implied or [replace(unnamed, resource=Resource.unknown(flow.kind))]

    def implied(self, flow: Flow) -> list[Flow]:
        """For the reader of a queue, a read of all that the queue gets messages from."""
        queue = next((name for name in names_of(flow) if name in self._sources), None) if self._sources else None
        if flow.writes or queue is None:
            return []
        bound, through = _upstream(queue, self._sources), _without_name(flow)
        if ANONYMOUS not in queue:
            through = through.updated(queues=(*through.details.queues, flow.resource.name))
        implied = [
            replace(through, resource=each).updated(**self._naming.get(each, {}), keys=_as_patterns(bound[each]))
            for each in sorted(bound)
        ]
        # Unlike a topic's, a store's own log shows its readers, and this one is never among them.
        return [each if kind_called(each.kind).carries_messages else each.updated(may=_INDIRECT) for each in implied]

    def _routed(self, flow: Flow) -> Flow:
        """As in Celery, a queue that the call or the task names wins."""
        if flow.details.queues or not flow.details.rule.startswith("celery."):
            return flow
        fitting = (queues for *_, tasks, queues in self._routes if fnmatchcase(flow.resource, tasks))
        return flow.updated(queues=next(fitting, ()))

    def _is_temporary(self, read: Flow) -> bool:
        """Further down its file, or in other functions' SQL of that library if the repository writes no such table."""
        if _position(read) > self._temporary.get((read.code, read.resource), _position(read)):
            return True
        # Above its own definition, the name is the table that the view is made from.
        is_elsewhere = (read.symbol, read.resource) not in self._registered_in and read.resource not in self._written
        if read.details.rule.endswith(".table") and (read.code, read.resource) in self._temporary:
            return False
        return is_elsewhere and (read.details.rule, read.resource) in self._session_wide


def _position(flow: Flow) -> tuple[int, ...]:
    """Its line, and then its line in the helper that is called there."""
    return flow.line, *(each.line for each in flow.details.via[:1])


def _without_name(flow: Flow) -> Flow:
    return flow.updated(**{name: getattr(NO_DETAILS, name) for name in _OF_THE_NAME})


def _is_named(node: Resource) -> bool:
    return bool(node.name.strip("*?"))


def _as_patterns(keys: Collection[str]) -> tuple[str, ...]:
    """No keys at all if one of them lets every message through."""
    return () if "" in keys else tuple(sorted(keys))


def _upstream(queue: Resource, sources: dict[Resource, dict[Resource, set[str]]]) -> dict[Resource, set[str]]:
    """All that a queue gets messages from, each with the routing keys by which messages leave it."""
    found: dict[Resource, set[str]] = {}
    waiting = [queue]
    for reader in waiting:
        for source, keys in sources.get(reader, {}).items():
            if source not in found and source != queue:
                waiting.append(source)
            if source != queue:
                found.setdefault(source, set()).update(keys)
    return found
