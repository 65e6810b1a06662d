"""Which flows with a `?`, `*` or `${SETTING}` in their name could be a given resource."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access
from analyzer.flows.names import NameIndex, has_setting, is_pattern, is_unknown, is_vague, same_name
from analyzer.flows.resource import Resource
from analyzer.flows.tsv.cells import reading_order
from analyzer.queries.doubt import Doubt, DoubtKind
from analyzer.queries.stores import Subject
from analyzer.queries.supply import answers, could_access
from analyzer.queries.uses import Uses, is_named

_RARE = 50
"""A repository's unnamed flows of one kind are rare if they are at most one in this many."""


class Candidates(NamedTuple):
    """Lists of doubts, each of which many resources may share."""

    likely: list[list[Doubt]]
    remote: list[list[Doubt]]


class _Model(NamedTuple):
    """What an ORM could know of a table."""

    has_model: bool
    is_derived: bool
    """It is named after a table that has a model, as history and link tables are."""


class UnnamedFlows:
    """A flow of unknown name counts if it is in code that can reach the same store.

    In a large repository, a few always stay unnamed: a generic helper, a script that copies every table. They are no
    more about one table than about another, and a name that the code passes them would show as a mention. So where
    they are rare and the files were searched, they are only remote, unless a request could choose the name.
    That holds only for a resource that nothing touches: for one in use, such a flow may be the missing other end.
    """

    def __init__(self, uses: Uses) -> None:
        self._uses, self._stores = uses, uses.stores
        self._known: dict[tuple[object, ...], tuple[list[Doubt], list[Doubt]]] = {}

    def that_could_be(self, subject: Subject, access: Access, owners: frozenset[str]) -> Candidates:
        # An `also` that is only a setting stands for this resource, and not for all of its kind.
        asked = [name for name in subject.names if name == subject.name or not is_vague(name)]
        others = {
            other
            for name in asked
            for other in self._uses.overlapping(name)
            if other not in subject.names and not same_name(name, other)
        }
        found, model = Candidates([], []), self._model(subject.name) if others else _Model(False, False)
        for other in sorted(others, key=lambda name: (is_vague(name), is_unknown(name), name)):
            key = (other, access, owners, model)
            if key not in self._known:
                self._known[key] = self._judge(other, access, owners, model)
            likely, remote = self._known[key]
            found.likely.append(likely)
            found.remote.append(remote)
        return found

    def _judge(
        self, name: Resource, access: Access, owners: frozenset[str], model: _Model
    ) -> tuple[list[Doubt], list[Doubt]]:
        likely: list[Doubt] = []
        remote: list[Doubt] = []
        for flow in sorted(self._flows(name), key=lambda flow: (flow.repo not in owners, reading_order(flow))):
            if not could_access(flow, access) or not self._stores.can_reach(flow.repo, flow.kind, owners):
                continue
            if access != "any" or is_named(name) or not self._is_rare(flow) or (flow.by_orm and model.is_derived):
                likely.append(_doubt(flow, name))
            elif model.has_model or not flow.by_orm:
                from_request = any(entry.kind == "route" for entry in flow.details.entries)
                (likely if from_request else remote).append(_doubt(flow, name))
        return likely, remote

    def _flows(self, name: Resource) -> list[Flow]:
        """A setting with a known value is no doubt about what else it might be set to."""
        groups = (group for group in self._uses.named(name) if group.first.resource == name or not is_vague(name))
        return [flow for group in groups for flow in group.flows]

    def _model(self, table: Resource) -> _Model:
        def has_model(name: str) -> bool:
            return any(each.origin == "model" for each in self._stores.schema.defined.get(Resource(name), ()))

        return _Model(has_model(table), not has_model(table) and has_model(table.rpartition("_")[0]))

    def _is_rare(self, flow: Flow) -> bool:
        total, unnamed = self._counts
        key = (flow.repo, flow.kind)
        return flow.repo not in self._stores.unsearched and unnamed[key] * _RARE <= total[key]

    @cached_property
    def _counts(self) -> tuple[Counter[tuple[str, str]], Counter[tuple[str, str]]]:
        """All live flows, and the unnamed ones, by repository and kind."""
        flows = [flow for flow in self._stores.flows if not flow.ran_once]
        unnamed = {name for name in {flow.resource for flow in flows} if not is_named(name)}
        total = Counter((flow.repo, flow.kind) for flow in flows)
        return total, Counter((flow.repo, flow.kind) for flow in flows if flow.resource in unnamed)

    def calls_that_could_reach(self, routes: Sequence[Flow]) -> Candidates:
        """A call with a route's path on an unknown host is likely. One that could go anywhere is remote."""
        found = Candidates([], [])
        for route, method in dict.fromkeys((flow.resource, flow.operation) for flow in routes):
            by_path, anywhere = self._unlinked
            fitting = dict.fromkeys(by_path.matching(route.on_any_host))
            found.likely.extend(self._calls(name, method) for name in fitting if name != route)
            found.remote.extend(self._calls(name, method) for name in anywhere)
        return found

    def _calls(self, name: Resource, method: str) -> list[Doubt]:
        if (name, method) not in self._known:
            calls = (flow for flow in self._flows(name) if answers(method, flow.operation))
            self._known[name, method] = [_doubt(flow, name) for flow in sorted(calls, key=reading_order)], []
        return self._known[name, method][0]

    @cached_property
    def _unlinked(self) -> tuple[NameIndex[Resource], list[Resource]]:
        """The names of the calls that lead to no route: by their paths, and those that have no known path."""
        names = []
        for name in sorted(name for name in self._uses.names if name.kind == "http"):
            flows = [group.first for group in self._uses.named(name) if group.first.resource == name]
            is_unlinked = any(flow.details.reason or is_vague(name) for flow in flows)
            if is_unlinked and not any(flow.details.serves for flow in flows):
                names.append(name)
        by_path = NameIndex((name.on_any_host, name) for name in names if not is_vague(name))
        return by_path, list(filter(is_vague, names))


def _doubt(flow: Flow, name: Resource) -> Doubt:
    if is_unknown(name) or flow.kind == "http":
        why = flow.details.reason or "its name is unknown"
    elif has_setting(name):
        why = "the value of the setting is not known"
    elif is_pattern(name):
        why = "a part of its name is known only at run time"
    else:
        why = "the doubted name may stand for it"
    kind: DoubtKind = "unnamed" if is_unknown(name) else "wildcard"
    return Doubt(kind, flow.location, name, f"{flow.operation} {name}: {why}", flow.operation)
