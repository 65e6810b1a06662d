"""Which component each flow belongs to, and what each component depends on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec import Struct
from pathspec import GitIgnoreSpec

from analyzer.config import Component
from analyzer.errors import InputError
from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import CodeNode
from analyzer.queries.supply import CONSUMER, ROUTE, WRITER, is_message, takes
from analyzer.views.ends import SameResources, code_node, is_nameless, is_uncertain


class Need(Struct, frozen=True, order=True):
    """One reason why a component depends on something."""

    on: str
    """A component, or a kind of resource."""
    on_component: bool
    verb: str
    resource: str
    certain: bool


class System:
    def __init__(self, flows: Sequence[Flow], declared: Mapping[str, Component]) -> None:
        self.same_resources = SameResources(flows)
        self._patterns = {name: _patterns(name, component) for name, component in sorted(declared.items())}
        self._owners: dict[str, list[str]] = {}
        self.flows: dict[str, list[Flow]] = defaultdict(list)
        """By component."""
        self.uses: dict[str, list[Flow]] = defaultdict(list)
        """By resource."""
        self.accesses: dict[str, set[Flow]] = defaultdict(set)
        """By component, its flows without their places."""
        self._accesses_to: dict[str, set[tuple[str, Flow]]] = defaultdict(set)
        for flow in flows:
            self.uses[flow.resource].append(flow)
            for component in self.components_of(flow):
                access = _without_place(component, flow)
                self.flows[component].append(flow)
                self.accesses[component].add(access)
                self._accesses_to[flow.resource].add((component, access))

    def components_of(self, flow: Flow) -> list[str]:
        """The components whose paths hold the flow's file or, if none does, its repository."""
        if flow.code not in self._owners:
            paths = (flow.path or flow.code, f"{flow.repo}/{flow.path}")
            named = [name for name, spec in self._patterns.items() if any(map(spec.match_file, paths))]
            self._owners[flow.code] = named or [code_node(flow, "repo")]
        return self._owners[flow.code]

    def all_uses(self, resource: str) -> list[Flow]:
        return [flow for name in (resource, *self.same_resources.of(resource)) for flow in self.uses[name]]

    def accesses_to(self, resource: str) -> list[tuple[str, Flow]]:
        """Each component's accesses to the resource, under any of its names."""
        return [each for name in (resource, *self.same_resources.of(resource)) for each in self._accesses_to[name]]

    def needs(self, component: str) -> list[Need]:
        found = set()
        for flow in self.accesses[component]:
            if flow.details.serves:
                continue
            providers = self._providers(flow)
            verb, certain = _verb(flow), not is_uncertain(flow)
            found |= {
                Need(name, True, verb, flow.resource, certain and not is_uncertain(other))
                for name, other in providers
                if name != component
            }
            if flow.kind != "http" or not providers:
                found.add(Need(flow.kind, False, verb, flow.resource, certain))
        return sorted(found)

    def _providers(self, flow: Flow) -> list[tuple[str, Flow]]:
        """Who serves a call, runs a task, or writes what is read."""
        need = {"http": ROUTE, "task": CONSUMER}.get(flow.kind, WRITER)
        others = self.accesses_to(flow.resource) if need.depends(flow) and not is_nameless(flow.resource) else []
        return [(name, other) for name, other in others if need.provides(other) and takes(flow, other)]


def _without_place(component: str, flow: Flow) -> Flow:
    """The flow with the component as its code, and without lines, functions or anything else that an edit moves."""
    details = flow.details
    kept = Details(
        may=details.may and "yes",
        guess=details.guess and "yes",
        serves=details.serves,
        also=details.also,
        verdict=details.verdict,
    )
    code = component if ":" in component or "\\" in component else f"{component}:*"
    return Flow(CodeNode(code), 0, flow.operation, flow.resource, flow.writes, kept)


def _verb(flow: Flow) -> str:
    if flow.kind == "http":
        return "calls"
    if flow.kind == "task":
        return "sends" if flow.writes else "runs"
    if is_message(flow):
        return "produces" if flow.writes else "consumes"
    return "writes" if flow.writes else "reads"


def _patterns(name: str, component: Component) -> GitIgnoreSpec:
    """The component's paths as patterns. `repo:folder` is read as `repo/folder`."""
    lines = (path.replace("\\", "/").replace(":", "/", 1).removeprefix("./") for path in component.paths)
    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise InputError(f"dfg.toml: the paths of component `{name}`: {error}") from None
