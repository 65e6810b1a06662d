"""A consumer reads what its queue is bound to. Bindings travel as flows, so that they resolve as any name does."""

from collections import defaultdict
from collections.abc import Iterable

from msgspec.structs import replace

from analyzer.flows.edge import Flow
from analyzer.stores.declared.names import ANONYMOUS

BINDING = "binding"
SEPARATOR = " <- "

_OF_THE_QUEUE = ("setting", "also", "scope", "reason", "help")


def follow_bindings(flows: Iterable[Flow]) -> list[Flow]:
    """Replaces the bindings among a repository's flows with the reads that they imply."""
    sources: dict[str, set[str]] = defaultdict(set)
    plain = []
    for flow in flows:
        if flow.kind != BINDING:
            plain.append(flow)
            continue
        queue, _, source = flow.resource.partition(":")[2].partition(SEPARATOR)
        if _is_named(queue) and _is_named(source):
            sources[queue].add(source)
    found = []
    for flow in plain:
        bound = [] if flow.writes else sorted(_upstream(flow.resource, sources))
        kept = tuple(pair for pair in flow.metadata if pair[0] not in _OF_THE_QUEUE)
        if ANONYMOUS not in flow.resource:
            found.append(flow)
            kept += (("queue", flow.resource.partition(":")[2]),) if bound else ()
        elif not bound:
            found.append(replace(flow, resource=f"{flow.kind}:?", metadata=(*kept, ("reason", "the broker names it"))))
        found += [replace(flow, resource=source, metadata=kept) for source in bound]
    return found


def _is_named(node: str) -> bool:
    return bool(node.partition(":")[2].strip("*?"))


def _upstream(queue: str, sources: dict[str, set[str]]) -> set[str]:
    seen: set[str] = set()
    waiting = [queue]
    while waiting:
        fresh = sources.get(waiting.pop(), set()) - seen
        seen |= fresh
        waiting += fresh
    return seen - {queue}
