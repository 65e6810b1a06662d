"""Tasks whose signature no longer takes what a sender passes."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from analyzer.check.change import Change
from analyzer.check.findings import Finding, Place
from analyzer.check.pairing import compare, in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.resource import Resource
from analyzer.flows.signatures import Call, Signature
from analyzer.queries.uses import Uses, is_named

_HELP = "first let the task take both the old arguments and the new, then change the senders"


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
        now = _Task(change.uses_after, name)
        if not now.refused:
            continue
        then = _Task(change.uses_before, name)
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
