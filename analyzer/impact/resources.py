"""The verdict on each resource that the feature touches."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Literal

from analyzer.flows.dependencies import DEPENDENCIES, Dependency, MatchStrength, best_match, match_strength, takes_away
from analyzer.flows.flow import Flow
from analyzer.flows.names import has_setting, names_of, same_method
from analyzer.flows.resource import Resource
from analyzer.flows.schema import Schema
from analyzer.flows.tsv.cells import row_order
from analyzer.flows.wording import counted
from analyzer.impact.report import Assessment, ImpactReport, Target
from analyzer.impact.usage import Alike, Usage, is_named

Verdict = Literal["breaks", "removable", "still_used", "routes", "no_longer_called"]

# One wildcard may fit thousands of resources. The blind spots list all its flows, once.
_WILDCARD_FLOWS_LISTED = 20
_WEAK_BEFORE = {
    MatchStrength.GUESS: "the link between them is only a guess",
    MatchStrength.MAY: "what the feature does to it only may happen",
}


class Judge:
    def __init__(self, usage: Usage, schema: Schema, report: ImpactReport) -> None:
        self._usage, self._schema, self._report = usage, schema, report
        self.broken: dict[Resource, list[Flow]] = {}
        """For each resource that breaks, the flows that surely or by a guess suffer."""

    def judge(self, named: Collection[Resource], defined: Collection[Resource]) -> None:
        """`named` are targets themselves; `defined` have their definition in one."""
        self._drop_views(named)
        for name in sorted({*filter(is_named, (*self._usage.going, *self._usage.shared)), *defined, *named}):
            mine = self._usage.going.get(name, [])
            entry = self.entry(name, "")
            entry.feature = self._usage.describe(mine or self._usage.shared.get(name, []), with_entries=False)
            entry.through_shared_code = not mine and bool(entry.feature)
            entry.also = sorted({other for flow in mine for other in names_of(flow)} - {name})
            others = self._others(name, entry.also)
            entry.unscanned = self._usage.unscanned([name, *entry.also])
            if name in named:
                verdict = self._target(entry, others)
            elif name.kind == "http":
                verdict = self._endpoint(entry, mine, others)
            else:
                verdict = self._store(entry, mine, others)
            if verdict == "still_used" and name in defined:
                entry.notes.append("its definition is part of the feature, and must move")
            entry.traffic = self._usage.traffic(name, (*entry.feature, *entry.others))
            getattr(self._report, verdict).append(entry)
        # What is nearly free comes first.
        self._report.still_used.sort(key=lambda entry: (entry.through_shared_code, len(entry.others)))

    def entry(self, name: Resource, reason: str) -> Assessment:
        defined = [f"{each.repo}:{each.path}:{each.line}" for each in self._schema.defined.get(name, ())]
        return Assessment(name, reason, defined=defined)

    def _others(self, name: Resource, also: Sequence[Resource]) -> list[Alike]:
        """A view's own definition does not keep it."""
        groups = self._usage.left([name] if name.kind == "http" else [name, *also])
        own = self._usage.definitions.rows.get(name, ())
        return [group for group in groups if not own or any(flow not in own for flow in group.flows)]

    def _drop_views(self, named: Collection[Resource]) -> None:
        """A view that can go no longer keeps its tables."""
        usage, views = self._usage, self._usage.definitions.rows
        waiting = sorted(name for name in {*usage.going, *named} if name in views)
        dropped = set()
        for name in waiting:
            if name not in dropped and (name in named or not (self._others(name, ()) or usage.unscanned([name]))):
                dropped.add(name)
                usage.remove(views[name])
                waiting += (flow.resource for flow in views[name] if flow.resource in views)

    def _target(self, entry: Assessment, others: list[Alike]) -> Verdict:
        flows = _flows(others)
        everyone = [*self._usage.describe(flows), *self._usage.describe(self._usage.going.get(entry.resource, ()))]
        readers, writers = ([use for use in everyone if use.writes == writes] for writes in (False, True))
        self._report.target_resources.append(Target(entry.resource, readers, writers))
        users = [flow for flow in flows if not flow.details.serves]
        if users:
            entry.reason = "it is removed, but this code still uses it"
            return self._break(entry, users)
        return self._unused(entry, []) if not flows else self._uncalled_route(entry)

    def _store(self, entry: Assessment, mine: list[Flow], others: list[Alike]) -> Verdict:
        if not others:
            return self._unused(entry, mine)
        for need in DEPENDENCIES:
            if unsupplied := list(self._unsupplied(need, mine, others)):
                entry.doubt = min(doubt for _, doubt in unsupplied)
                entry.reason = _unsupplied_reason(entry.resource, need)
                left = [group.first for group in others if need.provides(group.first)]
                if left and all(map(takes_away, left)):
                    entry.notes.append(f"what is left only deletes from it, as at {left[0].place}")
                return self._break(entry, _flows((group for group, _ in unsupplied), entry.resource))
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
            self._report.unread_writers += entry.others
        else:
            entry.notes += _about_inserts(self._usage, [*mine, *self._usage.shared.get(entry.resource, ())], flows)
        if all(use.doubt for use in entry.others):
            entry.doubt = "none of the uses that keep it is certain"
        elif not any({entry.resource, *entry.also}.intersection(names_of(group.first)) for group in others):
            entry.doubt = "only a name with a wildcard keeps it"
        return "still_used"

    def _unsupplied(self, need: Dependency, mine: list[Flow], others: list[Alike]) -> Iterator[tuple[Alike, str]]:
        """The groups that lose what they need, each with the reason to doubt that, if any."""
        lost = [group.first for group in self._usage.grouped(filter(need.provides, mine))]
        for group in others if lost else ():
            dependant = group.first
            had = best_match(dependant, lost) if need.depends(dependant) else MatchStrength.NONE
            if had in (MatchStrength.NONE, MatchStrength.DELETER):
                continue
            has, provider = self._best_left(dependant, need)
            if has >= min(had, MatchStrength.PATTERN) and has != MatchStrength.DELETER:
                continue
            if provider and has != MatchStrength.DELETER:
                yield group, f"{provider.resource} at {provider.place} may still serve it"
            elif group.doubtful or dependant.details.may:
                yield group, "none of the uses that are left is certain"
            else:
                yield group, _WEAK_BEFORE.get(had, "")

    def _best_left(self, dependant: Flow, need: Dependency) -> tuple[MatchStrength, Flow | None]:
        strengths = (
            (
                min(
                    match_strength(dependant, group.first), MatchStrength.MAY if group.doubtful else MatchStrength.EXACT
                ),
                group.first,
            )
            for group in self._usage.left(names_of(dependant))
            if need.provides(group.first)
        )
        return max(strengths, key=lambda each: (each[0], row_order(each[1])), default=(MatchStrength.NONE, None))

    def _break(self, entry: Assessment, flows: list[Flow]) -> Verdict:
        entry.others = self._usage.describe(flows)
        self.broken[entry.resource] = [flow for flow in flows if not flow.details.may]
        return "breaks"

    def _unused(self, entry: Assessment, mine: list[Flow]) -> Verdict:
        if entry.unscanned:
            entry.reason = "the logs show traffic from code that was not scanned"
            if any(flow.writes for flow in mine) and not any(use.writes for use in entry.unscanned):
                entry.notes.append("that code loses its only known writer")
            return "still_used"
        entry.reason = "only the feature uses it" if mine else "no scanned code uses it"
        directions = {flow.writes for flow in mine}
        if len(directions) == 1:
            missing = "reads" if True in directions else "writes"
            entry.notes.append(f"no scanned code {missing} it, so something outside the scan may")
        if has_setting(entry.resource):
            entry.notes.append("its name is a setting of unknown value, which other code may know by another name")
        if mine and all(use.doubt for use in entry.feature):
            entry.doubt = "it is not certain that the feature uses it"
        return "removable"

    def _endpoint(self, entry: Assessment, mine: list[Flow], others: list[Alike]) -> Verdict:
        methods = {use.operation for use in entry.feature}
        others = [group for group in others if any(answers(method, group.first.operation) for method in methods)]
        routes = [group.first for group in others if group.first.details.serves]
        calls = _flows(group for group in others if not group.first.details.serves)
        if lost := {flow.operation for flow in mine if flow.details.serves}:
            unserved = [
                call
                for call in calls
                if any(answers(method, call.operation) for method in lost)
                and not any(answers(route.operation, call.operation) for route in routes)
            ]
            if unserved:
                entry.reason = "the route goes, but this code still calls it"
                entry.doubt = "the calls are linked to it by a guess" * all(call.details.guess for call in unserved)
                return self._break(entry, unserved)
            if not routes:
                return self._uncalled_route(entry)
        if not others:
            entry.reason = "only the feature calls it"
            return "no_longer_called"
        entry.others = self._usage.describe([*calls, *routes])
        entry.reason = "other code calls it too" if calls else "the route stays, but no other scanned code calls it"
        return "still_used"

    def _uncalled_route(self, entry: Assessment) -> Verdict:
        entry.reason = "no scanned code that stays calls it"
        return "routes"


def answers(route: str, call: str) -> bool:
    return same_method(route, call) or (route, call) == ("GET", "HEAD")


def _flows(groups: Iterable[Alike], name: str = "") -> list[Flow]:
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
