"""Flows as OpenLineage events, for a lineage server such as Marquez or DataHub."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from uuid import NAMESPACE_URL, uuid5

from analyzer.flows.coverage import format_time
from analyzer.flows.datasets import PRODUCER, dataset_of
from analyzer.flows.flow import Flow
from analyzer.flows.nodes import split_node
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Repository
from analyzer.flows.wording import counted
from analyzer.views.ends import Grain, code_node, is_nameless

_SCHEMA = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent"


def as_openlineage(
    flows: Sequence[Flow], repositories: Iterable[Repository], grain: Grain, namespaces: Mapping[str, str]
) -> tuple[str, str]:
    """One JSON line for each job, and a note. `namespaces` replace the default ones, by kind of resource.

    They are run events, since not every server takes the events that only describe a job.
    """
    named = [flow for flow in flows if flow.oriented and not is_nameless(flow.resource)]
    engines = _engines(named, repositories)
    jobs: dict[str, dict[bool, set[tuple[str, str]]]] = defaultdict(lambda: {False: set(), True: set()})
    for flow in named:
        table = flow.resource.table
        for key in flow.details.keys or ("",):
            namespace, name = dataset_of(table, key, engines.get(table, ""))
            jobs[code_node(flow, grain)][flow.writes].add((namespaces.get(flow.kind, namespace), name))
    common = {
        "eventType": "COMPLETE",
        "eventTime": format_time(datetime.now(UTC)),
        "producer": f"{PRODUCER}:{metadata.version('dfg-scan')}",
        "schemaURL": _SCHEMA,
    }
    lines = []
    for code, sides in sorted(jobs.items()):
        repository, name = split_node(code)
        job = {"namespace": repository or name, "name": name}
        datasets = {
            side: [{"namespace": namespace, "name": name} for namespace, name in sorted(sides[writes])]
            for side, writes in (("inputs", False), ("outputs", True))
        }
        run = {"runId": str(uuid5(NAMESPACE_URL, json.dumps([common, job, datasets])))}
        lines.append(json.dumps(common | {"run": run, "job": job} | datasets) + "\n")
    left_out = len(flows) - len(named)
    return "".join(lines), f"left out {counted(left_out, 'flow')} whose resource has no name" if left_out else ""


def _engines(flows: Iterable[Flow], repositories: Iterable[Repository]) -> dict[Resource, str]:
    """The server of each table whose users agree on one. SQLite beside another is for development."""
    known = {each.name: set(each.engines) - {"SQLite"} or set(each.engines) for each in repositories}
    possible: dict[Resource, set[str]] = {}
    for flow in flows:
        if flow.kind == "db" and (engines := known.get(flow.repo)):
            possible[flow.resource.table] = possible.get(flow.resource.table, engines) & engines
    return {table: min(engines) for table, engines in possible.items() if len(engines) == 1}
