"""Tasks whose signature no longer takes what a sender passes."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from analyzer.check.change import Change
from analyzer.check.edits import any_word
from analyzer.check.findings import Finding, Place
from analyzer.check.pairing import compare, in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.graph import file_of
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.signatures import Call, Signature
from analyzer.queries.uses import Uses, is_named
from analyzer.sources.kinds import is_python

_HELP = "first let the task take both the old arguments and the new, then change the senders"
_CODE = re.compile(r"\S.*")


class _Refusal(Struct, frozen=True):
    reason: str
    doubt: str


class _Task:
    """The functions that run a task in one state, and the senders whose arguments they refuse."""

    def __init__(self, uses: Uses, name: Resource) -> None:
        flows = [flow for group in uses.named(name) for flow in group.flows]
        self.runners = in_reading_order(flow for flow in flows if flow.details.takes)
        self.senders = [flow for flow in flows if flow.details.passes]
        self.refused = {flow: refusal for flow in self.senders if (refusal := self._refusal(flow))}

    def signatures(self, sender: Flow) -> list[Signature]:
        """Two services may each have a task of one name. A sender then means its own."""
        own = [flow for flow in self.runners if flow.repo == sender.repo]
        return [Signature.parse(text) for flow in own or self.runners for text in flow.details.takes]

    def _refusal(self, sender: Flow) -> _Refusal | None:
        calls = list(map(Call.parse, sender.details.passes))
        reasons = [signature.refusal(call) for signature in self.signatures(sender) for call in calls]
        if not any(reasons):
            return None
        doubt = "" if all(reasons) else "the call or the task has another form too, which fits"
        return _Refusal(max(reasons), doubt or sender.details.guess)


def find_refused_arguments(change: Change) -> Iterator[Finding]:
    for name in sorted(name for name in change.uses_after.names if name.kind == "task" and is_named(name)):
        now, then = _Task(change.uses_after, name), _Task(change.uses_before, name)
        now.refused |= dict(_outgrown(change, then, now))
        if not now.refused:
            continue
        _, broken = compare(then.refused, now.refused, change.edits, lambda flow: flow.repo)
        by_doubt: dict[bool, list[tuple[Flow, str]]] = defaultdict(list)
        for sender in broken:
            doubt = now.refused[sender].doubt or _doubt_about_wrapper(sender, then, now)
            by_doubt[bool(doubt)].append((sender, doubt))
        if found := by_doubt[False] or by_doubt[True]:
            first, doubt = found[0]
            message = f"{name} does not take the arguments that it is sent: {now.refused[first].reason}"
            changed = _changed(change, then, now, first)
            yield Finding("task-arguments", name, message, changed, broken, doubt=doubt, help=_HELP)


def _outgrown(change: Change, then: _Task, now: _Task) -> Iterator[tuple[Flow, _Refusal]]:
    """The senders whose arguments cannot all be counted, as in `revoke.s(7)`, and that the change leaves as they were.

    They fitted the old signature, which tells what the uncounted arguments can be.
    """
    for sender in now.senders:
        old, new = then.signatures(sender), now.signatures(sender)
        if old == new or sender in now.refused or change.edits.is_written_anew(sender):
            continue
        calls = list(map(Call.parse, sender.details.passes))
        reasons = [each.refusal_after(former, call) for each in new for former in old for call in calls]
        if reasons and all(reasons):
            gained = {name for each in new for name in each.names} - {name for each in old for name in each.names}
            place = _edit_that_may_supply(change, sender, now.runners, calls, gained)
            doubt = f"not all of its arguments can be counted, and {place} may add to them" if place else ""
            yield sender, _Refusal(reasons[0], doubt or sender.details.guess)


def _edit_that_may_supply(
    change: Change, sender: Flow, runners: list[Flow], calls: list[Call], gained: set[str]
) -> Location | None:
    """A new line in the sender's function, or one that names it or a new parameter. `*ids` may be built anywhere."""
    symbols = {symbol.id: symbol for symbol in change.graph.symbols}

    def holds(flow: Flow, place: Location) -> bool:
        symbol = symbols.get(flow.symbol)
        return bool(symbol and file_of(symbol.id) == place.file and symbol.first <= place.line <= symbol.last)

    words = any_word({*gained, sender.details.function.rpartition(".")[2]})
    is_spread = any(call.more != call.more_keywords for call in calls)
    for place, text in change.text.find_added(_CODE) if sender.repo == change.repo else ():
        is_elsewhere = is_python(place.path) and not any(holds(runner, place) for runner in runners)
        if is_elsewhere and (is_spread or holds(sender, place) or words.search(text)):
            return place
    return None


def _doubt_about_wrapper(sender: Flow, then: _Task, now: _Task) -> str:
    """A decorator that was there at the base, when all senders fitted, evidently leaves the arguments alone."""
    if not any(each.is_wrapped for each in now.signatures(sender)):
        return ""
    if then.senders and not then.refused and all(each.is_wrapped for each in then.signatures(sender)):
        return ""
    return "the task has another decorator, which may change its arguments"


def _changed(change: Change, then: _Task, now: _Task, sender: Flow) -> Place:
    """The task if its signature has changed, and else the sender."""
    former = {flow.details.takes for flow in then.runners}
    edited = [flow for flow in now.runners if flow.details.takes not in former]
    return change.edits.cause_of_gain(edited[0] if edited else sender)
