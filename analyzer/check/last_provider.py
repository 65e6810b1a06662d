"""Readers left without a writer, and senders left without a consumer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from analyzer.check.change import Change
from analyzer.check.findings import Finding
from analyzer.check.pairing import in_reading_order
from analyzer.flows.dependencies import DEPENDENCIES, Dependency, MatchStrength, best_match, match_strength
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.names import index_flows, is_pattern, is_vague, linked_flows, names_of
from analyzer.flows.resource import Resource

_WEAK_BEFORE = {
    MatchStrength.GUESS: "the link between them was only a guess",
    MatchStrength.DELETER: "what is gone only deleted from it",
    MatchStrength.MAY: "what is gone only may have happened",
}
_WEAK_AFTER = {
    MatchStrength.GUESS: "{} may be the same resource, but that is a guess",
    MatchStrength.MAY: "{} may still serve it",
    MatchStrength.PATTERN: "{} has a name with a wildcard that fits",
}


def find_unsupplied(change: Change) -> Iterator[Finding]:
    providers = [_LastProvider(change, need) for need in DEPENDENCIES]
    removals = [finding for each in providers for finding in each.by_removal()]
    moves = [finding for each in providers for finding in each.by_repointing()]
    # One edit can be seen from both ends; a sure finding speaks for the other.
    moves = _not_told_by(removals, moves)
    yield from _not_told_by(moves, removals)
    yield from moves


def _not_told_by(others: list[Finding], findings: list[Finding]) -> list[Finding]:
    told = {flow for other in others if not other.doubt for flow in other.lost}
    return [finding for finding in findings if told.isdisjoint(finding.lost)]


class _LastProvider:
    def __init__(self, change: Change, need: Dependency) -> None:
        self._change, self._need = change, need
        self._before = index_flows(_live(change.before.flows, need.provides))
        self._after = index_flows(_live(change.after.flows, need.provides))
        self._dependants = index_flows(_live(change.after.flows, need.depends))
        self._gone = set(_live(change.gone, need.provides))
        self._added = set(_live(change.added, need.provides))

    def by_removal(self) -> Iterator[Finding]:
        groups: dict[Resource, dict[str, tuple[set[Flow], set[Flow]]]] = defaultdict(dict)
        touched = {flow for gone in self._gone for flow in linked_flows(self._dependants, gone)}
        for dependant in in_reading_order(touched):
            then = linked_flows(self._before, dependant)
            lost = in_reading_order(self._gone.intersection(then))
            doubt = self._judge(dependant, then, lost)
            if doubt is not None:
                name = min(lost, key=lambda flow: -match_strength(dependant, flow)).resource
                broken, causes = groups[name].setdefault(doubt, (set(), set()))
                broken.add(dependant)
                causes.update(lost)
        for name, by_doubt in groups.items():
            broken = set().union(*(group[0] for group in by_doubt.values()))
            lost = in_reading_order(flow for group in by_doubt.values() for flow in group[1])
            yield self._finding(name, in_reading_order(broken), lost, doubt=min(by_doubt))

    def _judge(self, dependant: Flow, then: Sequence[Flow], lost: Sequence[Flow]) -> str | None:
        """None if it is served as well as before; else why the break is uncertain, or the empty string."""
        now = linked_flows(self._after, dependant)
        had, has = best_match(dependant, then), best_match(dependant, now)
        if has >= min(had, MatchStrength.PATTERN):
            if self._added.intersection(now):
                return self._judge_values(dependant, then, now)
            if has >= had:
                return None
        if doubt := self._change.doubt_about_loss(lost) or _WEAK_BEFORE.get(had, ""):
            return doubt
        remaining = [flow for flow in now if match_strength(dependant, flow) == has]
        # A setting's name links nothing once its known values part.
        if has in _WEAK_AFTER and (has > MatchStrength.GUESS or any(self._is_other_guess(flow) for flow in remaining)):
            return _WEAK_AFTER[has].format(f"{remaining[0].resource} at {remaining[0].place}")
        return _harmless(dependant)

    def _is_other_guess(self, flow: Flow) -> bool:
        return (
            flow not in self._added and flow.kind != "redis" and (is_vague(flow.resource) or bool(flow.details.guess))
        )

    def _judge_values(self, dependant: Flow, then: Sequence[Flow], now: Sequence[Flow]) -> str | None:
        """Two settings may still share a value for one environment, and no longer for another."""
        was, left = _values(then), _values(now)
        parted = (_values([dependant]) & was) - left
        if not parted or not left - was or any(map(is_pattern, left)):
            return None
        if any(flow.resource in parted for flow in then):
            return _harmless(dependant)
        return f"they still share {dependant.resource}, but no longer {', '.join(sorted(parted))}"

    def _finding(self, name: Resource, broken: list[Flow], lost: list[Flow], doubt: str) -> Finding:
        need = self._need
        verb = "may lose" if doubt else "loses"
        message = f"{name} {verb} its last {need.provider}, but is still {need.use}"
        places = {(flow.code, flow.details.function) for flow in lost}
        successors = {flow.resource for flow in self._added if (flow.code, flow.details.function) in places}
        if successors := {each for each in successors if each != name and each.kind == lost[0].kind}:
            message += f"; that code now uses {', '.join(sorted(successors))}"
        advice = f"keep a {need.provider} until the code that it serves has changed"
        return Finding(need.kind, name, message, self._change.edits.cause_of_loss(lost), broken, lost, doubt, advice)

    def by_repointing(self) -> Iterator[Finding]:
        """The other end moved: a reader or sender now has a name that nothing serves."""
        change, need = self._change, self._need
        former: dict[tuple[str, ...], list[Flow]] = defaultdict(list)
        for flow in _live(change.removed, need.depends):
            former[_role(flow)].append(flow)
        moves: dict[tuple[Resource, Resource], list[tuple[Flow, Flow]]] = defaultdict(list)
        for new in _live(change.added, need.depends):
            if not is_vague(new.resource) and best_match(new, linked_flows(self._after, new)) <= MatchStrength.GUESS:
                for old in former.get(_role(new), ()):
                    if best_match(old, linked_flows(self._after, old)) >= MatchStrength.PATTERN:
                        moves[old.resource, new.resource].append((old, new))
        for (was, now), pairs in moves.items():
            lost, broken = in_reading_order(old for old, _ in pairs), in_reading_order(new for _, new in pairs)
            sure = any(self._is_renaming(old, new) for old, new in pairs)
            stranded = in_reading_order(linked_flows(self._after, lost[0])) if sure else []
            yield Finding(
                "repointed",
                now,
                f"{now} is now {need.use} in place of {was}, but has no {need.provider}",
                change.edits.cause_of_loss(lost),
                [*broken, *stranded],
                lost,
                doubt="" if sure else f"its {need.provider} may be in code that was not scanned",
                help=f"change the {need.provider} of {was} first",
            )

    def _is_renaming(self, old: Flow, new: Flow) -> bool:
        """A bucket's default has changed, or every sender of a task has left it: one end was renamed alone."""
        if old.kind == "task":
            return old.writes and not linked_flows(self._dependants, old)
        return kind_called(old.kind).is_bucket and old.details.settings == new.details.settings != ()


def _live(flows: Iterable[Flow], wanted: Callable[[Flow], bool]) -> list[Flow]:
    return [flow for flow in flows if flow.kind != "http" and not flow.ran_once and wanted(flow)]


def _role(flow: Flow) -> tuple[str, ...]:
    return flow.code, flow.details.function, flow.kind, flow.operation


def _values(flows: Iterable[Flow]) -> set[str]:
    return {name for flow in flows for name in names_of(flow) if not is_vague(name)}


def _harmless(dependant: Flow) -> str:
    if dependant.kind == "task" and not dependant.writes:
        return "a task that is never sent does no harm, and can be removed next"
    return f"the use only may happen: {dependant.details.may}" if dependant.details.may else ""
