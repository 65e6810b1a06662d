"""Tells which flows of two scans are the same one, though lines and files move and functions are renamed."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from analyzer.check.edits import Edits
from analyzer.flows.flow import Flow
from analyzer.flows.names import names_of
from analyzer.flows.tsv.cells import reading_order
from analyzer.queries.prefixes import prefixes_of

T = TypeVar("T")


def identity(flow: Flow) -> Hashable:
    """What must be equal for two flows to be one. Names are a set, as other repositories decide their order."""
    return flow.repo, flow.writes, flow.operation, frozenset(names_of(flow)), flow.ran_once, prefixes_of(flow)


def unpaired(
    old: Sequence[T], new: Sequence[T], old_key: Callable[[T], Hashable], new_key: Callable[[T], Hashable]
) -> tuple[list[T], list[T]]:
    """What is left on each side when items with equal keys cancel, one for one."""
    waiting: dict[Hashable, deque[int]] = defaultdict(deque)
    for at, item in enumerate(old):
        waiting[old_key(item)].append(at)
    added = []
    for item in new:
        if partners := waiting.get(new_key(item)):
            partners.popleft()
        else:
            added.append(item)
    return [old[at] for at in sorted(at for left in waiting.values() for at in left)], added


def compare(
    before: Iterable[Flow], after: Iterable[Flow], edits: Edits, what: Callable[[Flow], Hashable] = identity
) -> tuple[list[Flow], list[Flow]]:
    """The flows removed and added. Those that agree in `what` pair up, the most alike first."""
    old, new = _in_changed_files(before, after)

    def key(text: Callable[[str, int], str], traits: str) -> Callable[[Flow], Hashable]:
        return lambda flow: (
            what(flow),
            "path" in traits and flow.path,
            "function" in traits and flow.details.function,
            "text" in traits and (text(flow.path, flow.line) if flow.repo == edits.repo else flow.line),
        )

    for traits in ("path function text", "path text", "function text", "path function", "text", "function", "path", ""):
        old, new = unpaired(old, new, key(edits.old_text, traits), key(edits.new_text, traits))
    return old, new


def in_reading_order(flows: Iterable[Flow]) -> list[Flow]:
    return sorted(set(flows), key=reading_order)


def _in_changed_files(before: Iterable[Flow], after: Iterable[Flow]) -> tuple[list[Flow], list[Flow]]:
    old, new = set(before), set(after)
    changed = {flow.code for flow in old ^ new}
    return (
        in_reading_order(flow for flow in old if flow.code in changed),
        in_reading_order(flow for flow in new if flow.code in changed),
    )
