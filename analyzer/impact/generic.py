"""The flows of a base class's method whose table depends on the subclass, as in `self.model.objects.all()`."""

from collections import defaultdict
from collections.abc import Mapping

from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.queries.program import Program


def generic_flows(program: Program, models: Mapping[Resource, list[str]]) -> dict[Flow, set[str]]:
    """Each with the code that names its model. The method can get the model from nowhere else."""
    naming: dict[Resource, set[str]] = {}
    found = {}
    for symbol, flows in program.flows.items():
        for flow in _varying(flows) if program.class_of(symbol) else ():
            if flow.resource not in naming:
                own = models.get(flow.resource, ())
                users = {link.caller for each in own for link in program.users.get(each, ()) if link.kind != "import"}
                naming[flow.resource] = {each for each in users if program.class_of(each) not in own}
            if naming[flow.resource] and symbol not in naming[flow.resource] and flow not in program.handed_flows:
                found[flow] = naming[flow.resource]
    return found


def _varying(flows: list[Flow]) -> list[Flow]:
    """Those that the scan says depend on the object, and the saves that one line makes to several tables."""
    saves: dict[tuple[int, str], list[Flow]] = defaultdict(list)
    for flow in flows:
        if flow.by_orm and flow.operation in ("INSERT", "UPDATE") and not flow.details.via:
            saves[flow.line, flow.operation].append(flow)
    several = [flow for same in saves.values() if len({each.resource for each in same}) > 1 for flow in same]
    return [*several, *(flow for flow in flows if flow.details.may.startswith("depends on"))]
