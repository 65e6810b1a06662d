"""Readers left without a writer, and senders left without a consumer."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from analyzer.check.change import Change
from analyzer.check.findings import Finding
from analyzer.check.leftovers import is_left_without_rows
from analyzer.check.pairing import in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.names import is_pattern, is_vague, names_of
from analyzer.flows.resource import Resource
from analyzer.queries.supply import (
    STORE_DEPENDENCIES,
    Dependency,
    MatchStrength,
    best_supply,
    dependants,
    doubt_about_use,
    loss,
    providers,
    still_providing,
    supply,
)
from analyzer.queries.uses import Group, is_live


def find_unsupplied(change: Change) -> Iterator[Finding]:
    judges = [_LastProvider(change, need) for need in STORE_DEPENDENCIES]
    removals = [finding for each in judges for finding in each.by_removal()]
    moves = [finding for each in judges for finding in each.by_repointing()]
    # One edit can be seen from both ends; only the certain finding is kept.
    moves = _not_covered_by(removals, moves)
    yield from _not_covered_by(moves, removals)
    yield from moves


def _not_covered_by(others: list[Finding], findings: list[Finding]) -> list[Finding]:
    told = {flow for other in others if not other.doubt for flow in other.lost}
    return [finding for finding in findings if told.isdisjoint(finding.lost)]


class _LastProvider:
    def __init__(self, change: Change, need: Dependency) -> None:
        self._change, self._need = change, need
        self._before, self._after = change.uses_before, change.uses_after
        self._gone = set(_live((*change.gone, *change.idle.flows), need.provides))
        self._added = set(_live(change.added, need.provides))

    def by_removal(self) -> Iterator[Finding]:
        gone = self._after.grouped(in_reading_order(self._gone))
        touched = dict.fromkeys(each for group in gone for each in dependants(self._after, group.first, self._need))
        found: dict[Resource, tuple[list[Flow], list[Flow], list[str]]] = defaultdict(lambda: ([], [], []))
        for dependant in touched:
            now = list(providers(self._after, dependant.first, self._need))
            then = list(providers(self._before, dependant.first, self._need))
            lost = in_reading_order(flow for group in (*then, *now) for flow in self._gone.intersection(group.flows))
            now = still_providing(now, lost)
            if lost and (doubt := self._judge(dependant, then, now, lost)) is not None:
                cause = best_supply(dependant.first, self._before.grouped(lost)).provider
                broken, causes, doubts = found[cause.first.resource if cause else lost[0].resource]
                broken += dependant.flows
                causes += lost
                doubts.append(doubt)
        for name, (broken, causes, doubts) in found.items():
            yield self._finding(name, in_reading_order(broken), in_reading_order(causes), min(doubts))

    def _judge(self, dependant: Group, then: list[Group], now: list[Group], lost: list[Flow]) -> str | None:
        """None if it is supplied as well as before; else why the break is uncertain, or the empty string."""
        had, has = best_supply(dependant.first, then), best_supply(dependant.first, now)
        older = [group for group in now if self._added.isdisjoint(group.flows)]
        if len(older) < len(now) and has.strength >= min(had.strength, MatchStrength.PATTERN):
            return self._judge_values(dependant, [each.first for each in then], [each.first for each in now])
        if has.strength == MatchStrength.GUESS:
            # A provider that this change adds must surely match to count.
            has = best_supply(dependant.first, older)
        found = loss(dependant, had, has)
        if found is None:
            return None
        is_sure = is_left_without_rows(self._change, dependant.first, now, had.strength)
        doubt = doubt_about_use(dependant) if is_sure else found.doubt
        return self._change.doubt_about_loss(lost) or doubt or _harmless(dependant.first)

    def _judge_values(self, dependant: Group, then: Sequence[Flow], now: Sequence[Flow]) -> str | None:
        """Two settings may still share a value for one environment, and no longer for another."""
        was, left = _values(then), _values(now)
        parted = (_values([dependant.first]) & was) - left
        if not parted or not left - was or any(map(is_pattern, left)):
            return None
        if any(flow.resource in parted for flow in then):
            return doubt_about_use(dependant) or _harmless(dependant.first)
        return f"they still share {dependant.first.resource}, but no longer {', '.join(sorted(parted))}"

    def _finding(self, name: Resource, broken: list[Flow], lost: list[Flow], doubt: str) -> Finding:
        need = self._need
        verb = "may lose" if doubt else "loses"
        message = f"{name} {verb} its last {need.provider}, but is still {need.use}"
        places = {(flow.code, flow.details.function) for flow in lost}
        successors = {flow.resource for flow in self._added if (flow.code, flow.details.function) in places}
        if successors := {each for each in successors if each != name and each.kind == lost[0].kind}:
            message += f"; that code now uses {', '.join(sorted(successors))}"
        advice = f"keep a {need.provider} until the code that it serves has changed"
        edits, idle = self._change.edits, self._change.idle
        removed = [flow for flow in lost if flow not in idle.flows]
        changed = (
            edits.cause_of_loss(removed) if removed else edits.removed_call(lost[0], idle.names_leading_to(lost[0]))
        )
        return Finding(need.kind, name, message, changed, broken, lost, doubt, advice)

    def by_repointing(self) -> Iterator[Finding]:
        """The other end moved: a reader or sender now has a name that nothing serves."""
        change, need = self._change, self._need
        former: dict[tuple[str, ...], list[Flow]] = defaultdict(list)
        for flow in _live(change.removed, need.depends):
            former[_role(flow)].append(flow)
        moves: dict[tuple[Resource, Resource], list[tuple[Flow, Flow]]] = defaultdict(list)
        for new in _live(change.added, need.depends):
            if not is_vague(new.resource) and supply(self._after, new, need).strength <= MatchStrength.GUESS:
                for old in former.get(_role(new), ()):
                    if supply(self._after, old, need).strength >= MatchStrength.UPDATE:
                        moves[old.resource, new.resource].append((old, new))
        for (was, now), pairs in moves.items():
            lost, broken = in_reading_order(old for old, _ in pairs), in_reading_order(new for _, new in pairs)
            sure = any(self._is_renaming(old, new) for old, new in pairs)
            left = providers(self._after, lost[0], need) if sure else ()
            stranded = in_reading_order(flow for group in left for flow in group.flows)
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
            return old.writes and not any(dependants(self._after, old, self._need))
        return kind_called(old.kind).is_bucket and old.details.settings == new.details.settings != ()


def _live(flows: Iterable[Flow], wanted: Callable[[Flow], bool]) -> list[Flow]:
    return [flow for flow in flows if is_live(flow) and wanted(flow)]


def _role(flow: Flow) -> tuple[str, ...]:
    return flow.code, flow.details.function, flow.kind, flow.operation


def _values(flows: Iterable[Flow]) -> set[str]:
    return {name for flow in flows for name in names_of(flow) if not is_vague(name)}


def _harmless(dependant: Flow) -> str:
    if dependant.kind == "task" and not dependant.writes:
        return "a task that is never sent does no harm, and can be removed next"
    return ""
