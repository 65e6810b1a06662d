"""The verdict on each resource that the feature touches."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal

from analyzer.flows.ends import only_deletes
from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.wording import counted
from analyzer.impact.report import Assessment, Claim, ImpactReport, Target
from analyzer.impact.usage import Usage
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Subject
from analyzer.queries.supply import (
    ROUTE,
    STORE_DEPENDENCIES,
    Dependency,
    abandoned,
    answers,
    best_supply,
    loss,
    providers,
    still_providing,
    takes,
)
from analyzer.queries.uses import Group, is_named

_List = Literal["breaks", "removable", "unproven", "still_used", "routes", "no_longer_called"]

_WILDCARD_FLOWS_LISTED = 20
"""One wildcard may fit thousands of resources, and each would list all of its flows."""


class Judge:
    def __init__(self, usage: Usage, doubts: Doubts, report: ImpactReport, unmapped: Collection[Resource]) -> None:
        """`unmapped` are the tables whose models all go."""
        self._usage, self._doubts, self._report, self._unmapped = usage, doubts, report, unmapped
        self._stores = usage.left.stores
        self.broken: list[tuple[Assessment, list[Flow]]] = []
        """Each resource that breaks, with the flows that fail, surely or by a guess."""

    def judge(self, named: Collection[Resource], defined: Collection[tuple[Resource, str]]) -> None:
        """`named` are targets themselves. `defined` have their definition in a target, in the given repository."""
        usage = self._usage
        self._drop_views(named)
        homes = {(name, self._stores.home(name, repo)) for name, repo in defined}
        for name in sorted({*filter(is_named, (*usage.going, *usage.shared)), *(each for each, _ in homes), *named}):
            for home in self._stores.homes(name):
                subject = Subject(name, (), home)
                mine, shared = (self._seen_from(subject, flows.get(name, [])) for flows in (usage.going, usage.shared))
                if mine or shared or name in named or (name, home) in homes:
                    self._judge(subject, mine, shared, is_target=name in named, is_defined=(name, home) in homes)
        # What is nearly free comes first.
        self._report.still_used.sort(key=lambda entry: (entry.through_shared_code, len(entry.others)))

    def _seen_from(self, subject: Subject, flows: list[Flow]) -> list[Flow]:
        return [flow for flow in flows if self._stores.is_seen_from(subject, flow.repo)]

    def _judge(
        self, subject: Subject, mine: list[Flow], shared: list[Flow], *, is_target: bool, is_defined: bool
    ) -> None:
        name, entry = subject.name, self.entry(subject, "")
        entry.feature = self._usage.describe(mine or shared, with_entries=False)
        entry.through_shared_code = not mine and bool(entry.feature)
        entry.also = sorted({other for flow in mine for other in names_of(flow)} - {name})
        subject = Subject(name, () if name.kind == "http" else tuple(entry.also), subject.home)
        others = self._others(subject)
        entry.unscanned = self._usage.unscanned([name, *entry.also])
        if is_target:
            listed_in = self._target(entry, subject, mine, others)
        elif name.kind == "http":
            listed_in = self._endpoint(entry, subject, mine, others)
        elif through_model := self._through_model(subject, others):
            entry.reason = "its model goes, but this code still uses it"
            entry.doubt = "the uses only may happen" * all(flow.details.may for flow in through_model)
            listed_in = self._break(entry, through_model)
        else:
            listed_in = self._store(entry, subject, mine, others)
        if listed_in == "still_used" and is_defined:
            entry.notes.append("its definition is part of the feature, and must move")
        entry.traffic = self._usage.traffic(name, (*entry.feature, *entry.others))
        getattr(self._report, listed_in).append(entry)

    def entry(self, subject: Subject, reason: str) -> Assessment:
        return Assessment(
            subject.name, reason, defined=[str(each.location) for each in self._stores.definitions(subject)]
        )

    def _others(self, subject: Subject) -> list[Group]:
        """The uses that stay. A view's own definition is none."""
        own = self._usage.definitions.rows.get(subject.name, ())
        groups = self._usage.left.of(subject)
        return [group for group in groups if not own or any(flow not in own for flow in group.flows)]

    def _through_model(self, subject: Subject, others: list[Group]) -> list[Flow]:
        """The uses that need a model which goes, though they may not name it: `product.reviews.count()`."""
        if subject.name not in self._unmapped:
            return []
        repos = {each.repo for each in self._stores.definitions(subject) if each.origin == "model"}
        flows = (flow for flow in _flows(others) if flow.resource == subject.name and flow.repo in repos)
        return [flow for flow in flows if flow.by_orm and flow.details.rule != "django.raw"]

    def _also_unproven(self, entry: Assessment, claim: Claim) -> None:
        if entry.doubts:
            entry.claim = claim
            self._report.unproven.append(entry)

    def _drop_views(self, named: Collection[Resource]) -> None:
        """A view that can go no longer keeps its tables."""
        usage, views = self._usage, self._usage.definitions.rows
        waiting = sorted(name for name in {*usage.going, *named} if name in views)
        dropped = set()
        for name in waiting:
            if name not in dropped and (name in named or not self._may_be_used(name)):
                dropped.add(name)
                usage.remove(views[name])
                waiting += (flow.resource for flow in views[name] if flow.resource in views)

    def _may_be_used(self, view: Resource) -> bool:
        subject = Subject(view)
        return bool(self._others(subject) or self._usage.unscanned([view]) or self._doubts.about(subject))

    def _target(self, entry: Assessment, subject: Subject, mine: list[Flow], others: list[Group]) -> _List:
        flows = _flows(others)
        everyone = [*self._usage.describe(flows), *self._usage.describe(mine)]
        readers, writers = ([use for use in everyone if use.writes == writes] for writes in (False, True))
        self._report.target_resources.append(Target(entry.resource, readers, writers))
        if users := [flow for flow in flows if not ROUTE.provides(flow)]:
            entry.reason = "it is removed, but this code still uses it"
            entry.doubts = self._doubts.about(subject)
            return self._break(entry, users)
        if subject.name.kind == "http":
            self._usage.remove(flows)
            return self._uncalled_route(entry, subject, [*mine, *flows])
        return self._unused(entry, subject, mine)

    def _store(self, entry: Assessment, subject: Subject, mine: list[Flow], others: list[Group]) -> _List:
        if not others:
            return self._unused(entry, subject, mine)
        for need in STORE_DEPENDENCIES:
            if unsupplied := list(self._unsupplied(need, mine, others)):
                entry.doubt = min(doubt for _, doubt in unsupplied)
                entry.reason = _unsupplied_reason(entry.resource, need)
                entry.doubts = self._doubts.about(subject, need.access)
                left = [group.first for group in others if group.first.writes]
                if need.access == "read" and left and all(map(only_deletes, left)):
                    entry.notes.append(f"what is left only deletes from it, as at {left[0].place}")
                return self._break(entry, _flows((group for group, _ in unsupplied), entry.resource))
        for need, _ in abandoned(self._usage.left, mine):
            before = [*mine, *(group.first for group in others)]
            entry.doubts = entry.doubts or self._doubts.about(subject, need.access, before)
        self._also_unproven(entry, "unneeded")
        return self._kept(entry, subject, mine, others)

    def _kept(self, entry: Assessment, subject: Subject, mine: list[Flow], others: list[Group]) -> _List:
        flows = _flows(others, entry.resource)
        entry.others = self._usage.describe(flows)
        # What takes the feature's place comes first.
        wrote = any(flow.writes for flow in mine)
        entry.others.sort(key=lambda use: (bool(use.doubt), use.resource != entry.resource, use.writes != wrote))
        counts = Counter("writer" if use.writes else "reader" for use in entry.others)
        entry.reason = "kept by " + " and ".join(counted(count, role) for role, count in sorted(counts.items()))
        unread = all(use.writes for use in (*entry.others, *entry.unscanned))
        if unread and not all(flow.writes for flow in mine):
            entry.reason = "other code still writes it, but only the feature reads it"
            entry.doubts = entry.doubts or self._doubts.about(subject, "read")
            self._report.unread_writers += [] if entry.doubts else entry.others
        else:
            entry.notes += _about_inserts(self._usage, [*mine, *self._usage.shared.get(entry.resource, ())], flows)
        if all(use.doubt for use in entry.others):
            entry.doubt = "none of the uses that keep it is certain"
        elif not any({entry.resource, *entry.also}.intersection(names_of(group.first)) for group in others):
            entry.doubt = "only a name with a wildcard keeps it"
        return "still_used"

    def _unsupplied(self, need: Dependency, mine: list[Flow], others: list[Group]) -> Iterator[tuple[Group, str]]:
        """The groups that lose what they need, each with the reason to doubt that, if any."""
        left = self._usage.left
        lost = left.grouped(filter(need.provides, mine))
        for group in others if lost else ():
            if need.depends(group.first):
                had = best_supply(group.first, (each for each in lost if takes(group.first, each.first)))
                has = best_supply(group.first, still_providing(providers(left, group.first, need), mine))
                if found := loss(group, had, has):
                    yield group, found.doubt

    def _break(self, entry: Assessment, flows: list[Flow]) -> _List:
        entry.others = self._usage.describe(flows)
        self.broken.append((entry, [flow for flow in flows if not flow.details.may]))
        return "breaks"

    def _unused(self, entry: Assessment, subject: Subject, mine: list[Flow]) -> _List:
        if entry.unscanned:
            entry.reason = "the logs show traffic from code that was not scanned"
            if any(flow.writes for flow in mine) and not any(use.writes for use in entry.unscanned):
                entry.notes.append("that code loses its only known writer")
            return "still_used"
        entry.reason = "only the feature uses it" if mine else "no scanned code uses it"
        directions = {flow.writes for flow in mine}
        entry.doubts = self._doubts.about(subject, "any", mine)
        if len(directions) == 1 and not entry.doubts:
            missing = "reads" if True in directions else "writes"
            entry.notes.append(f"no scanned code {missing} it, so something outside the scan may")
        if has_setting(entry.resource):
            entry.notes.append("its name is a setting of unknown value, which other code may know by another name")
        if mine and all(use.doubt for use in entry.feature):
            entry.doubt = "it is not certain that the feature uses it"
        if not entry.doubts:
            return "removable"
        entry.claim = "removable"
        entry.reason = f"no {'other ' * bool(mine)}scanned flow uses it, but something else may"
        return "unproven"

    def _endpoint(self, entry: Assessment, subject: Subject, mine: list[Flow], others: list[Group]) -> _List:
        methods = {use.operation for use in entry.feature}
        others = [group for group in others if any(answers(method, group.first.operation) for method in methods)]
        routes = [group.first for group in others if group.first.details.serves]
        calls = _flows(group for group in others if not group.first.details.serves)
        if lost := list(filter(ROUTE.provides, mine)):
            unserved = [
                call
                for call in calls
                if any(takes(call, route) for route in lost) and not any(providers(self._usage.left, call, ROUTE))
            ]
            if unserved:
                entry.reason = "the route goes, but this code still calls it"
                entry.doubt = "the calls are linked to it by a guess" * all(call.details.guess for call in unserved)
                return self._break(entry, unserved)
            if not routes:
                return self._uncalled_route(entry, subject, mine)
        if not others:
            entry.reason = "only the feature calls it"
            return "no_longer_called"
        entry.others = self._usage.describe([*calls, *routes])
        entry.reason = "other code calls it too" if calls else "the route stays, but no other scanned code calls it"
        return "still_used"

    def _uncalled_route(self, entry: Assessment, subject: Subject, removed: list[Flow]) -> _List:
        entry.reason = "no scanned code that stays calls it"
        entry.doubts = self._doubts.about(subject, "any", removed)
        self._also_unproven(entry, "uncalled")
        return "routes"


def _flows(groups: Iterable[Group], name: str = "") -> list[Flow]:
    """All of them; or, given a name, only the first few of those under a wider one."""
    return [
        flow
        for group in groups
        for flow in islice(group.flows, _WILDCARD_FLOWS_LISTED if name and name not in names_of(group.first) else None)
    ]


def _unsupplied_reason(name: Resource, need: Dependency) -> str:
    if need.kind == "last-consumer":
        return "only the feature consumes it, but this code still sends to it"
    if name.kind == "task":
        return "only the feature sends it, so this code will never run again"
    return "only the feature writes it, but this code still reads it"


def _about_inserts(usage: Usage, features: list[Flow], left: list[Flow]) -> list[str]:
    """A table can keep its writers and still get no new rows."""
    writes = [flow for flow in left if flow.writes and flow.kind == "db"]
    if not writes or not any(flow.operation == "INSERT" for flow in features):
        return []
    inserts = [flow for flow in writes if flow.operation not in ("UPDATE", "DELETE", "TRUNCATE")]
    if not inserts:
        return ["only the feature inserts into it; what is left updates or deletes"]
    leading = [usage.entries(flow) for flow in inserts]
    entries = list({entry for each in leading for entry in each})
    if all(leading) and len(entries) == 1 and entries[0].is_run_by_hand:
        return [f"only {entries[0]} will still insert into it"]
    return []
