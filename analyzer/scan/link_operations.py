"""Gives a method and a path to each call that names only an operation, from the route whose function has that name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analyzer.flows.endpoints import OPERATION_RULE
from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.scan.link_names import service_of


def with_paths(flows: Sequence[Flow]) -> Iterator[Flow]:
    routes: dict[str, list[Flow]] = defaultdict(list)
    for flow in flows:
        if flow.details.serves and flow.operation != "HEAD":
            routes[_key(flow.details.function.rpartition(".")[2])].append(flow)
    for flow in flows:
        if flow.details.rule != OPERATION_RULE:
            yield flow
            continue
        operation = flow.resource.url_path.strip("/")
        others = (each for each in routes.get(_key(operation), ()) if service_of(each) != service_of(flow))
        requests = {(each.operation, each.resource.url_path, not each.writes) for each in others}
        for verb, path, writes in sorted(requests):
            yield replace(flow, operation=verb, writes=writes, resource=Resource.of("http", f"*{path}"))
        if not requests:
            reason = f"it calls the operation `{operation}`, and no scanned route's function has that name"
            yield flow.renamed(Resource.unknown("http"), ()).updated(reason=reason, help="scan the service that has it")


def _key(name: str) -> str:
    """`getPet` and `get_pet` are one name."""
    return name.replace("_", "").lower()
