"""Gives a call of a stored routine the flows of that routine's body, and of the routines that it calls in turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.scan.annotate import merged
from analyzer.scan.findings import Findings

_Routine = tuple[str, str]
"""Its repository and its name."""


class _Routines:
    def __init__(self, findings: Sequence[Findings]) -> None:
        self.defined = {
            (each.repo, change.resource.name)
            for each in findings
            for change in each.schema
            if (change.kind, change.action) == ("routine", "create")
        }
        self._by_last_part: dict[str, list[_Routine]] = defaultdict(list)
        for routine in sorted(self.defined):
            self._by_last_part[routine[1].rpartition(".")[2]].append(routine)
        self._bodies: dict[_Routine, list[Flow]] = defaultdict(list)
        self._calls: dict[_Routine, list[Flow]] = defaultdict(list)
        for each in findings if self.defined else ():
            for held, flows in ((self._bodies, each.flows), (self._calls, each.routine_calls)):
                for flow in (flow for flow in flows if flow.details.view):
                    held[flow.repo, flow.details.view].append(flow)

    def reached_by(self, call: Flow) -> Iterator[Flow]:
        waiting = self._named_by(call)
        for routine in waiting:
            yield from self._bodies.get(routine, ())
            inner = (each for one in self._calls.get(routine, ()) for each in self._named_by(one))
            waiting += [each for each in dict.fromkeys(inner) if each not in waiting]

    def _named_by(self, call: Flow) -> list[_Routine]:
        """A name may leave out the schema. The same spelling, then the caller's own repository, is preferred."""
        name = call.resource.name
        namesakes = self._by_last_part.get(name.rpartition(".")[2], ())
        fitting = [each for each in namesakes if f".{each[1]}".endswith(f".{name}") or name.endswith(f".{each[1]}")]
        exact = [each for each in fitting if each[1] == name] or fitting
        return [each for each in exact if each[0] == call.repo] or exact


def through_routines(findings: Sequence[Findings]) -> list[Flow]:
    """A call inside a routine gives no flows of its own: they go to whoever calls the outer one."""
    routines = _Routines(findings)
    calls = (call for each in findings for call in each.routine_calls)
    return merged(
        _at_caller(call, flow)
        for call in calls
        if (call.repo, call.details.view) not in routines.defined
        for flow in routines.reached_by(call)
    )


def _at_caller(call: Flow, flow: Flow) -> Flow:
    via = Location("" if flow.repo == call.repo else flow.repo, flow.path, flow.line)
    moved = replace(call, resource=flow.resource, operation=flow.operation, writes=flow.writes)
    return moved.updated(rule="sql.routine", via=(via,), reason=flow.details.reason, help=flow.details.help)
