"""Gives a table one name in both states of a check."""

from dataclasses import replace
from pathlib import PurePosixPath

import msgspec

from analyzer.check.states import State
from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.flows.schema.changes import NAME_FIELDS
from analyzer.scan.link_tables import same_tables, under_joined_name


def with_same_names(before: State, after: State) -> tuple[State, State]:
    """A change may remove what showed that two names are one table, and a stored scan was linked without the rest."""
    after = _with_refs_to_removed_models(before, after)
    files = before.file, after.file
    databases = {each.name: each.database for each in after.file.repositories if each.database}
    flows, schema = (flow for file in files for flow in file.flows), (each for file in files for each in file.schema)
    joined = same_tables(flows, schema, databases)
    if not joined:
        return before, after

    def name(resource: Resource) -> Resource:
        table = joined.get(resource.table, resource.table)
        return table.with_column(resource.column) if resource.column else table

    def renamed(state: State) -> State:
        file, change = state.file, msgspec.structs.replace
        return replace(
            state,
            file=change(
                file,
                flows=[under_joined_name(flow, joined) for flow in file.flows],
                columns=[change(flow, resource=name(flow.resource)) for flow in file.columns],
                schema=[change(each, **{key: name(getattr(each, key)) for key in NAME_FIELDS}) for each in file.schema],
                leads=[change(lead, resource=name(lead.resource)) for lead in file.leads],
            ),
        )

    return renamed(before), renamed(after)


def _with_refs_to_removed_models(before: State, after: State) -> State:
    """Once a dbt model is gone, a `ref` to it has only the model's name. It still means the table that was built."""
    built = {
        (flow.repo, Resource.of("db", PurePosixPath(flow.path).stem.lower())): flow
        for flow in before.file.flows
        if flow.writes and flow.details.rule in ("dbt.model", "dbt.seed", "dbt.snapshot")
    }
    written = {flow.resource for flow in after.file.flows if flow.writes}

    def as_before(flow: Flow) -> Flow:
        model = built.get((flow.repo, flow.resource))
        is_ref = flow.details.rule.startswith("dbt.") and not flow.writes
        return (
            flow.renamed(model.resource, model.details.also)
            if is_ref and model and model.resource not in written
            else flow
        )

    return replace(after, file=msgspec.structs.replace(after.file, flows=list(map(as_before, after.file.flows))))
