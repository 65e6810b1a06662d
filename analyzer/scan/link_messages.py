"""Joins senders and receivers: through the bindings that deployment files declare, and by the packages of gRPC."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from analyzer.flows.bindings import Bindings
from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting, names_of
from analyzer.flows.resource import Resource
from analyzer.scan.findings import Findings

_WHICH_PACKAGE = "several packages have a service of this name, and this code's .proto file was not found"


def through_bindings(flows: Sequence[Flow], findings: Sequence[Findings]) -> list[Flow]:
    """Adds the reads that the bindings imply. One that names a resource by a template's key holds only there."""
    declared = [(each.repo, binding) for each in findings for binding in each.bindings]
    if not declared:
        return list(flows)
    bindings = {
        each.repo: Bindings((), [held for repo, held in declared if repo == each.repo or not has_setting(held.queue)])
        for each in findings
    }
    direct = {(flow.location, flow.resource) for flow in flows if not flow.writes}
    implied = (each for flow in flows for each in bindings[flow.repo].implied(flow))
    return [*flows, *(each for each in implied if (each.location, each.resource) not in direct)]


def by_grpc_package(flows: Sequence[Flow]) -> Iterator[Flow]:
    """A method keeps its package in its name only where that tells two services apart."""
    packaged: dict[Resource, set[Resource]] = defaultdict(set)
    for flow in flows:
        if flow.kind == "grpc" and _without_package(flow.resource) != flow.resource:
            packaged[_without_package(flow.resource)].add(flow.resource)
    for flow in flows:
        names = packaged.get(short := _without_package(flow.resource), ()) if flow.kind == "grpc" else ()
        if len(names) == 1:
            yield flow.renamed(short, ())
        elif names and flow.resource not in names:
            yield from (flow.renamed(name, ()).updated(guess=_WHICH_PACKAGE) for name in sorted(names))
        else:
            yield flow


def by_import_root(flows: Sequence[Flow]) -> Iterator[Flow]:
    """A task's name starts where the import path does, which the scan may have wrong.

    So `billing.tasks.charge`, if no function has that name, is the one task of its repository that ends so,
    such as `apps.billing.tasks.charge`.
    """
    owned = {(flow.repo, flow.resource) for flow in flows if flow.kind == "task" and not flow.writes}
    tasks = {task for _, task in owned}
    by_end: dict[str, list[Resource]] = defaultdict(list)
    for task in tasks:
        parts = task.name.split(".")
        for start in range(1, len(parts) - 1):
            by_end[".".join(parts[start:])].append(task)
    for flow in flows:
        meant = by_end.get(flow.resource.name, []) if flow.kind == "task" and flow.resource not in tasks else []
        is_it = len(meant) == 1 and (flow.repo, meant[0]) in owned
        yield flow.renamed(meant[0], names_of(flow)) if is_it else flow


def _without_package(method: Resource) -> Resource:
    return Resource.of("grpc", method.name.rpartition(".")[2])
