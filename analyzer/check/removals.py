"""Removals that break no scanned code, but that may break something which the scan cannot see."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterator

from analyzer.check.change import Change
from analyzer.check.findings import Finding
from analyzer.flows.flow import Flow
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Subject
from analyzer.queries.supply import abandoned
from analyzer.queries.uses import is_live, is_named

_HELP = "look at these places, or give a log with --runtime; then add `[[accept]]` to dfg.toml"


def find_unproven_removals(
    change: Change, judged: Container[str], is_dead: Callable[[Flow], bool]
) -> Iterator[Finding]:
    """`judged` are the resources that other findings speak of. `is_dead` says what a log proves of a removed flow."""
    removed: dict[Subject, list[Flow]] = defaultdict(list)
    for flow in (*change.removed, *change.idle.routes):
        if is_live(flow) and is_named(flow.resource) and flow.resource not in judged:
            removed[change.stores.subject_of(flow)].append(flow)
    if not removed:
        return
    doubts = Doubts(change.uses_after, change.leads, change.after.unread, is_dead=is_dead)
    for subject, flows in removed.items():
        for dependency, lost in abandoned(change.uses_after, flows):
            found = doubts.about(subject, dependency.access, change.uses_before.flows_of(subject))
            if found:
                yield Finding(
                    "unproven",
                    subject.name,
                    f"{subject.name} loses its {dependency.last}, and may still be {dependency.use}",
                    change.edits.cause_of_loss(lost),
                    lost=lost,
                    doubt="no scanned flow depends on it, but the scan cannot rule out other code",
                    help=_HELP,
                    detail=dependency.kind,
                    doubts=found,
                )
