"""Turns flows into boxes and arrows, folded until a format can hold them."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from enum import IntEnum

from msgspec import Struct

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.nodes import split_node
from analyzer.flows.tsv.cells import row_order
from analyzer.flows.wording import counted
from analyzer.views.ends import (
    GRAINS,
    Grain,
    SameResources,
    code_node,
    is_nameless,
    is_uncertain,
    name_of_node,
    prefix_of,
    repository_of,
    resource_node,
)
from analyzer.views.kinds import VERDICTS

_NAMES_LISTED = 4
_OPERATIONS_LISTED = 3
_LONGEST_LINE = 160
_HOW_TO_NARROW = "Narrow it with --focus NODE, --depth, --kind or --repo."


class Box(Struct, frozen=True, order=True):
    repository: str
    """The repository that the box is drawn inside, if any."""
    is_code: bool
    prefix: str
    lines: tuple[str, ...]
    key: str = ""
    """Tells apart boxes that read the same."""


class Arrow(Struct, frozen=True):
    source: Box
    target: Box
    rows: list[Flow]

    @property
    def verdict(self) -> str:
        return _verdict(self.rows[0])

    @property
    def dashed(self) -> bool:
        return all(map(is_uncertain, self.rows))

    @property
    def weight(self) -> float:
        return sum(row.weight for row in self.rows)

    @property
    def label(self) -> str:
        operations = sorted({row.operation for row in self.rows} - {""})
        text = ", ".join(operations[:_OPERATIONS_LISTED]) + (", …" if len(operations) > _OPERATIONS_LISTED else "")
        if all(row.ran_once for row in self.rows):
            text += " (migration)"
        return shortened(f"{VERDICTS[self.verdict].mark} {self.verdict}: {text}" if self.verdict else text)


class Picture(Struct, frozen=True):
    ids: dict[Box, str]
    """Diagrams refer to a box by this, never by its name."""
    arrows: list[Arrow]
    same_resources: list[tuple[Box, Box]]
    note: str

    @property
    def size(self) -> int:
        return len(self.arrows) + len(self.same_resources)

    def by_repository(self) -> dict[str, list[Box]]:
        groups: dict[str, list[Box]] = defaultdict(list)
        for box in self.ids:
            groups[box.repository].append(box)
        return groups


class _Fold(IntEnum):
    NOTHING = 0
    PRIVATE = 1
    """A repository's own resources are one box for each kind."""
    ALIKE = 2
    """So are shared ones that have the same writers and readers."""
    KIND = 3


def shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 1] + "…"


def draw(flows: Sequence[Flow], grain: Grain, focus: Collection[str], fits: Callable[[Picture], bool]) -> Picture:
    """The most detailed picture that fits. The same flows give the same picture in any order."""
    for picture in _Painter(sorted(flows, key=row_order), focus).in_decreasing_detail(grain):
        if fits(picture):
            break
    return picture


def _verdict(flow: Flow) -> str:
    verdict = flow.details.verdict
    return verdict if verdict in VERDICTS else ""


class _Painter:
    def __init__(self, flows: Sequence[Flow], focus: Collection[str]) -> None:
        self._flows = flows
        self._focus = focus if len(focus) <= _NAMES_LISTED else ()
        self._same_resources = SameResources(flows)
        self._repositories = set(map(repository_of, flows))
        self._users: dict[str, set[tuple[str, bool]]] = defaultdict(set)
        for flow in flows:
            self._users[flow.resource].add((code_node(flow, "repo"), flow.writes))
        self._servers: dict[str, str] = {flow.resource: repository_of(flow) for flow in flows if flow.details.serves}
        self._code = {flow.code for flow in flows if flow.oriented}
        self._sources = {flow.code for flow in flows if not flow.oriented} - self._code

    def in_decreasing_detail(self, grain: Grain) -> Iterator[Picture]:
        yield self._paint(grain, _Fold.NOTHING, "")
        for coarser in GRAINS[GRAINS.index(grain) + 1 :]:
            yield self._paint(coarser, _Fold.NOTHING, f"one box for each {coarser.replace('repo', 'repository')}")
        for fold in (_Fold.PRIVATE, _Fold.ALIKE, _Fold.KIND):
            yield self._paint("repo", fold, "one box for each repository, and resources in groups")
        busiest = [owner for owner, _ in Counter(code_node(flow, "repo") for flow in self._flows).most_common()]
        while len(busiest) > 1:
            busiest = busiest[: len(busiest) // 2]
            yield self._paint("repo", _Fold.KIND, f"the {len(busiest)} busiest, and resources in groups", {*busiest})

    def _paint(self, grain: Grain, fold: _Fold, folding: str, shown: set[str] | None = None) -> Picture:
        pairs = []
        for flow in self._flows:
            hidden = shown is not None and code_node(flow, "repo") not in shown
            code = "" if hidden else code_node(flow, grain)
            pairs.append((flow, code, resource_node(flow, code)))
        boxes = self._resource_boxes(pairs, fold)
        rows: dict[tuple[Box, Box, str], list[Flow]] = defaultdict(list)
        for flow, code, resource in pairs:
            if code not in boxes:
                boxes[code] = self._code_box(flow, code, grain)
            source, target = (code, resource) if flow.writes else (resource, code)
            rows[boxes[source], boxes[target], _verdict(flow)].append(flow)
        same = {
            (boxes[name], boxes[other]) for name in boxes for other in self._same_resources.of(name) if other in boxes
        }
        ids = {box: f"n{number}" for number, box in enumerate(sorted(set(boxes.values())))}
        arrows = [Arrow(*key[:2], rows[key]) for key in sorted(rows)]
        note = f"Too large to draw in full, so folded: {folding}. {_HOW_TO_NARROW}" if folding else ""
        return Picture(ids, arrows, sorted(pair for pair in same if pair[0] < pair[1]), note)

    def _code_box(self, flow: Flow, node: str, grain: Grain) -> Box:
        if not node:
            return Box("", True, "", ("all other code",))
        if flow.code in self._sources:
            return Box("", False, prefix_of(node), (shortened(node),), node)
        repository = repository_of(flow)
        if not repository:
            return Box("", True, "", (shortened(node),), node)
        function = flow.details.function if grain == "function" else ""
        lines = (repository,) if grain == "repo" else (function, flow.path) if function else (flow.path,)
        return Box(repository, True, "", tuple(map(shortened, lines)), node)

    def _resource_boxes(self, pairs: Sequence[tuple[Flow, str, str]], fold: _Fold) -> dict[str, Box]:
        groups: dict[tuple[str, Hashable], list[str]] = defaultdict(list)
        for node, (flow, code) in {resource: (flow, code) for flow, code, resource in pairs}.items():
            if node not in self._code:
                home = self._home(flow) if code else ""
                if not home and fold == _Fold.NOTHING:
                    home = self._servers.get(node, "")
                groups[home, self._group(node, home, fold)].append(node)
        boxes = {node: Box("", True, "", (shortened(node),), node) for _, _, node in pairs if node in self._code}
        for (home, _), nodes in groups.items():
            boxes |= dict.fromkeys(nodes, Box(home, False, prefix_of(nodes[0]), _listing(nodes), min(nodes)))
        return boxes

    def _home(self, flow: Flow) -> str:
        """The one repository that uses the resource, if there is just one."""
        if is_nameless(flow.resource):
            return repository_of(flow)
        names = (flow.resource, *self._same_resources.of(flow.resource))
        owners = {owner for name in names for owner, _ in self._users[name]}
        return owners.pop() if len(owners) == 1 and owners <= self._repositories else ""

    def _group(self, node: str, home: str, fold: _Fold) -> Hashable:
        if node in self._focus or fold < (_Fold.PRIVATE if home else _Fold.ALIKE):
            return node
        if home or fold == _Fold.KIND:
            return (prefix_of(node),) if home or not is_nameless(name_of_node(node)) else node
        return (prefix_of(node), frozenset(self._users[node])) if self._users[node] else node


def _listing(nodes: Sequence[str]) -> tuple[str, ...]:
    names = sorted(set(map(name_of_node, nodes)))
    if len(names) <= _NAMES_LISTED:
        return tuple(map(shortened, names))
    prefix = split_node(names[0])[0]
    kind = kind_called(prefix)
    heading = f"{kind.product}: {counted(len(names), kind.singular, kind.plural)}"
    return tuple(map(shortened, (heading, *names[: _NAMES_LISTED - 1], "…")))
