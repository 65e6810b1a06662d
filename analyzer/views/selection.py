"""The filters that every view shares."""

import difflib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from analyzer.errors import InputError
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import KINDS
from analyzer.flows.names import names_of
from analyzer.flows.nodes import owner_name, split_node
from analyzer.flows.resource import Resource
from analyzer.flows.wording import one_line
from analyzer.views.calls import Calls
from analyzer.views.ends import GRAINS, Grain, SameResources, code_node, prefix_of, resource_node, shared_name

_SUGGESTIONS = 5


class Filters(Struct, frozen=True):
    focus: str = ""
    depth: int | None = None
    kinds: tuple[str, ...] = ()
    repos: tuple[str, ...] = ()
    by: Grain | None = None


class Focus(Struct, frozen=True):
    nodes: list[str] = []
    rows: list[Flow] = []
    """The flows that touch those nodes."""


def select(flows: Sequence[Flow], filters: Filters) -> tuple[list[Flow], Focus]:
    """The flows that pass all filters, in their order."""
    kept = restrict(flows, filters)
    if not filters.focus:
        return kept, Focus()
    focus = find(kept, filters.focus)
    near = _within(kept, focus, filters.depth or 1)
    return [flow for flow in kept if flow in near], focus


def restrict(flows: Sequence[Flow], filters: Filters) -> list[Flow]:
    """The flows of the wanted kinds and repositories."""
    kept = list(flows)
    for option, wanted, values, always in (
        ("--kind", filters.kinds, _kinds, KINDS.keys()),
        ("--repo", filters.repos, _owners, ()),
    ):
        if not wanted:
            continue
        present = {value for flow in flows for value in values(flow)}
        known = {value.lower() for value in (*present, *always)}
        if missing := [value for value in wanted if value.lower() not in known]:
            raise InputError(f"{option} {missing[0]}: no flow has it{_suggestion(missing[0], present, cutoff=0)}")
        folded = {value.lower() for value in wanted}
        kept = [flow for flow in kept if any(value.lower() in folded for value in values(flow))]
    return kept


def _kinds(flow: Flow) -> list[str]:
    return [prefix_of(node) for node in ((flow.resource,) if flow.oriented else (flow.source, flow.target))]


def _owners(flow: Flow) -> list[str]:
    owner = code_node(flow, "repo")
    return [owner, owner_name(owner)]


def find(flows: Sequence[Flow], wanted: str) -> Focus:
    """What the user means: a node by its whole name, else by a pattern, else by the end of its name."""
    rows: dict[str, list[Flow]] = defaultdict(list)
    for flow in flows:
        for node in {flow.resource, *map(str, flow.details.entries), *(code_node(flow, grain) for grain in GRAINS)}:
            rows[node].append(flow)
    same_resources, folded = SameResources(flows), wanted.lower()
    glob = folded.replace("[", "[[]").replace("?", "[?]")
    attempts: tuple[Callable[[str], bool], ...] = (
        lambda node: wanted in (node, shared_name(node)),
        lambda node: fnmatchcase(node.lower(), glob),
        lambda node: split_node(shared_name(node).lower())[1] == folded,
        lambda node: node.lower().endswith((f":{folded}", f"/{folded}", f" {folded}")),
    )
    found = next((nodes for fits in attempts if (nodes := sorted(filter(fits, rows)))), [])
    found = found or sorted(set(same_resources.called(Resource(wanted))))
    if not found:
        raise InputError(one_line(f"--focus {wanted}: no such node{_suggestion(wanted, set(rows), cutoff=0.6)}"))
    same = dict.fromkeys([*found, *(other for node in found for other in same_resources.of(node))])
    return Focus(list(same), list(dict.fromkeys(flow for node in same for flow in rows[node])))


def _suggestion(wanted: str, names: set[str], cutoff: float) -> str:
    holding = sorted((name for name in names if wanted.lower() in name.lower()), key=lambda name: (len(name), name))
    near = holding[:_SUGGESTIONS] or difflib.get_close_matches(wanted, sorted(names - {""}), _SUGGESTIONS, cutoff)
    return f"; did you mean {', '.join(near)}?" if near else ""


def _within(flows: Sequence[Flow], focus: Focus, depth: int) -> set[Flow]:
    """The flows up to `depth` arrows upstream or downstream of the focus, by way of functions and not files."""
    same_resources, centre, calls = SameResources(flows), set(focus.nodes), Calls(flows)

    def ends(flow: Flow, downstream: bool) -> tuple[str, str]:
        code = code_node(flow, "function")
        resource = resource_node(flow, code)
        return (code, resource) if flow.writes == downstream else (resource, code)

    def walk(downstream: bool) -> Iterator[Flow]:
        leaving: dict[str, list[Flow]] = defaultdict(list)
        for flow in flows:
            leaving[ends(flow, downstream)[0]].append(flow)
        # A flow leads away from the focus when the focus is the end that it starts at.
        frontier = [flow for flow in focus.rows if centre.isdisjoint(names_of(flow)) == (flow.writes == downstream)]
        seen = set(frontier)
        for _ in range(min(depth - 1, len(flows))):
            reached = {ends(flow, downstream)[1] for flow in frontier}
            reached |= {other for node in reached for other in same_resources.of(node)}
            further = {flow for node in reached for flow in leaving.pop(node, ())}
            further.update(other for flow in frontier if flow.writes != downstream for other in calls.onward(flow))
            frontier = list(further - seen)
            seen |= further
            yield from frontier

    return {*focus.rows, *walk(downstream=True), *walk(downstream=False)}
