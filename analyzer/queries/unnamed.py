"""Which flows with a `?`, `*` or `${SETTING}` in their name could be a given resource."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from analyzer.flows.flow import Flow
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import CodeNode
from analyzer.flows.names import NameIndex, as_glob, has_setting, is_pattern, is_unknown, is_vague, same_name
from analyzer.flows.resource import Resource
from analyzer.flows.tsv.cells import reading_order
from analyzer.queries.doubt import Doubt, DoubtKind
from analyzer.queries.redis_types import type_of, types_of
from analyzer.queries.stores import Subject
from analyzer.queries.supply import answers, could_access
from analyzer.queries.uses import Uses, is_named

_RARE = 50
"""A repository's unnamed flows of one kind are rare if they are at most one in this many."""
_FEW, _MANY_NAMED = 10, 100
"""With more unnamed flows than one in `_FEW`, and fewer than `_MANY_NAMED` others, a repository may well be a tool that
is given its names from outside."""
_NAMESPACE = re.compile(r"redis:(?:\*\W)?[^\W_]+[\W_]\*")


class Candidates(NamedTuple):
    """Lists of doubts, each of which many resources may share."""

    likely: list[list[Doubt]]
    remote: list[list[Doubt]]


class _Known(NamedTuple):
    """What tells whether a flow of unknown name could be a resource."""

    has_model: bool
    is_derived: bool
    """It is named after a table that has a model, as history and link tables are."""
    was_searched: bool
    """For hints."""
    hinting_files: frozenset[CodeNode]
    has_model_hint: bool
    """An ORM needs the model, and has no use for the table's name."""
    types: frozenset[str]
    """Of a Redis key, as far as its commands tell."""
    loaders: frozenset[str]
    """The repositories that may make and fill the table under a name that data gives."""


class UnnamedFlows:
    """A flow of unknown name counts if it is in code that can reach the same store.

    In a large repository, a few always stay unnamed: a generic helper, a script that copies every table. They are no
    more about one table than about another, and the table's name or model must get to them from somewhere. So for a
    table that was searched for hints, they are only remote unless there is one, or their name comes from outside.
    """

    def __init__(self, uses: Uses, hints: Mapping[Resource, list[Lead]]) -> None:
        self._uses, self._stores, self._hints = uses, uses.stores, hints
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
        found = Candidates([], [])
        if not others:
            return found
        hints = self._hints_of(subject, access)
        was_searched = self._was_searched(subject.name, access)
        files, has_model_hint = frozenset(hint.location.file for hint in hints), any(hint.strong for hint in hints)
        types = types_of(group.first for group in self._uses.named(subject.name))
        loaders = self._loaders(subject.name) if access == "write" else frozenset()
        known = _Known(*self._model(subject.name), was_searched, files, has_model_hint, types, loaders)
        for other in sorted(others, key=lambda name: (is_vague(name), is_unknown(name), name)):
            key = (other, access, owners, known)
            if key not in self._known:
                self._known[key] = self._judge(other, access, owners, known)
            likely, remote = self._known[key]
            if _only_cross(subject.name, other):
                likely, remote = [], likely
            if likely and hints and not is_named(other):
                found.likely.append([_hinted(hint, likely[0]) for hint in hints])
                hints = []
            found.likely.append(likely)
            found.remote.append(remote)
        return found

    def _loaders(self, name: Resource) -> frozenset[str]:
        """A table that nothing defines comes from somewhere, perhaps from a loader in a repository that reads it."""
        if name.kind != "db" or name in self._stores.schema.defined:
            return frozenset()
        return frozenset(flow.repo for group in self._uses.named(name) for flow in group.flows)

    def _hints_of(self, subject: Subject, access: Access) -> list[Lead]:
        hints = (hint for name in subject.names if not is_vague(name) for hint in self._hints.get(name, ()))
        fitting = (hint for hint in hints if access == "any" or hint.access in ("any", access))
        seen = (hint for hint in fitting if self._stores.is_seen_from(subject, hint.location.repo))
        return sorted(seen, key=lambda hint: not hint.strong)

    def _was_searched(self, name: Resource, access: Access) -> bool:
        is_searched = name.kind == "db" or (name.kind, access) == ("task", "write")
        return is_searched and not is_pattern(name) and self._stores.missing_ends.get(name) in (access, "any")

    def _judge(
        self, name: Resource, access: Access, owners: frozenset[str], known: _Known
    ) -> tuple[list[Doubt], list[Doubt]]:
        likely: list[Doubt] = []
        remote: list[Doubt] = []
        for flow in sorted(self._flows(name), key=lambda flow: (flow.repo not in owners, reading_order(flow))):
            if not could_access(flow, access) or not self._stores.can_reach(flow.repo, flow.kind, owners):
                continue
            if known.types and type_of(flow) not in ("", *known.types):
                continue
            if is_named(name) or self._is_hinted(flow, access, known) or not self._can_rule_out(flow, access, known):
                likely.append(_doubt(flow, name))
            elif flow.by_orm and not known.has_model:
                likely += [_doubt(flow, name)] if known.is_derived else []
            else:
                (likely if self._is_chosen_outside(flow, known) else remote).append(_doubt(flow, name))
        return likely, remote

    def _is_hinted(self, flow: Flow, access: Access, known: _Known) -> bool:
        if flow.by_orm or known.has_model_hint:
            return known.has_model_hint
        # Where nearly all flows are named, a table in use has some. One with none needs more than a far-off string.
        if access == "any" and self._is_rare(flow):
            return flow.code in known.hinting_files
        return bool(known.hinting_files)

    def _is_rare(self, flow: Flow) -> bool:
        total, unnamed = self._counts
        return unnamed[flow.repo, flow.kind] * _RARE <= total[flow.repo, flow.kind]

    def _is_chosen_outside(self, flow: Flow, known: _Known) -> bool:
        """Whether a request or stored data could choose the name, so that it need not stand in the code."""
        entries = flow.details.entries
        if not known.was_searched:
            return any(entry.kind == "route" for entry in entries)
        is_handler = any(
            entry.kind == "route" and len(calls) <= 1 for entry, calls in zip(entries, flow.details.calls, strict=False)
        )
        is_open = any(hint.location == flow.location for hint in self._hints.get(flow.resource, ()))
        return is_open or (is_handler and not flow.by_orm)

    def _flows(self, name: Resource) -> list[Flow]:
        """A setting with a known value is no doubt about what else it might be set to."""
        groups = (group for group in self._uses.named(name) if group.first.resource == name or not is_vague(name))
        return [flow for group in groups for flow in group.flows]

    def _model(self, table: Resource) -> tuple[bool, bool]:
        def has_model(name: str) -> bool:
            return any(each.origin == "model" for each in self._stores.schema.defined.get(Resource(name), ()))

        return has_model(table), not has_model(table) and has_model(table.rpartition("_")[0])

    def _can_rule_out(self, flow: Flow, access: Access, known: _Known) -> bool:
        """Whether the lack of a hint or a mention shows that the flow is not the resource."""
        # A schedule is often made for each task by a base class or a decorator, which no search for a name finds.
        if flow.repo in self._stores.unsearched or flow.operation == "SCHEDULE":
            return False
        if flow.repo in known.loaders and not flow.by_orm:
            return False
        total, unnamed = (count[flow.repo, flow.kind] for count in self._counts)
        if known.was_searched:
            return unnamed * _FEW <= total or total - unnamed >= _MANY_NAMED
        return access == "any" and self._is_rare(flow)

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


def _only_cross(key: Resource, other: Resource) -> bool:
    """`cart:items:*` and `*:lock` are one key only if each variable part holds the other's fixed text.

    That is likely only for a key that is no more than a namespace, such as `shop:*`.
    """
    are_partial = all(each.kind == "redis" and is_pattern(each) and not is_vague(each) for each in (key, other))
    return are_partial and not any(_NAMESPACE.fullmatch(as_glob(each)) for each in (key, other))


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


def _hinted(hint: Lead, flow: Doubt) -> Doubt:
    reason = f"{hint.reason}, and the flow of unknown name at {flow.place} could get it"
    return Doubt("unnamed", hint.location, flow.resource, reason, flow.operation)
