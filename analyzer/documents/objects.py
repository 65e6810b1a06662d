"""The JSON shape of a flow, which every report shares."""

from analyzer.flows.flow import Flow


def flow_object(flow: Flow) -> dict[str, object]:
    """A report may add keys of its own, such as `traffic`."""
    return {
        "resource": flow.resource,
        "also": flow.details.also,
        "operation": flow.operation,
        "writes": flow.writes,
        "place": flow.place,
        "repository": flow.repo,
        "path": flow.path,
        "line": flow.line,
        "function": flow.details.function,
    }
