"""The two nodes that a flow joins, at each level of detail, and which resource names are one resource."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Literal

from msgspec.structs import replace

from analyzer.flows.flow import Flow
from analyzer.flows.names import NameIndex, names_of
from analyzer.flows.nodes import ANY_FILE, is_source_file, split_node
from analyzer.flows.resource import Resource
from analyzer.flows.schema import replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.queries.stores import Stores
from analyzer.queries.uses import is_named

Grain = Literal["function", "file", "repo"]
GRAINS: tuple[Grain, ...] = ("function", "file", "repo")


class TableNames:
    """Names each repository's own `users` table `db:users (blog)`, so that no view joins it to another's."""

    def __init__(self, file: FlowFile) -> None:
        self.stores = Stores(file.repositories, replay_schema(file.schema), file.flows)

    def meant_by(self, repo: str, resource: Resource) -> list[Resource]:
        """The names of the table or column. A repository that has no such table of its own could mean any of them."""
        own = self.stores.home(resource.table, repo)
        homes = [own] if own else self.stores.homes(resource.table)
        table, column = resource.name, resource.column
        return [Resource.of(resource.kind, f"{table} ({home})", column) if home else resource for home in homes]

    def applied_to(self, file: FlowFile) -> FlowFile:
        return replace(file, flows=list(map(self._named, file.flows)), columns=list(map(self._named, file.columns)))

    def _named(self, flow: Flow) -> Flow:
        first, *others = self.meant_by(flow.repo, flow.resource)
        if others:
            return flow.renamed(flow.resource, [*flow.details.also, first, *others])
        return flow if first == flow.resource else replace(flow, resource=first)


def with_tables_apart(file: FlowFile) -> FlowFile:
    return TableNames(file).applied_to(file)


def shared_name(node: str) -> str:
    """A table's name without the repository that `with_tables_apart` added."""
    return node.partition(" (")[0] if node.startswith("db:") else node


def repository_of(flow: Flow) -> str:
    """The flow's repository; empty where the code is an application, a class or a host."""
    prefix, rest = split_node(flow.code)
    return prefix if flow.oriented and (rest == ANY_FILE or is_source_file(rest) or rest == flow.caller) else ""


def code_node(flow: Flow, grain: Grain) -> str:
    if grain == "repo":
        return repository_of(flow) or flow.code
    function = flow.details.function if grain == "function" and flow.oriented else ""
    return f"{flow.code}::{function}" if function else flow.code


def is_nameless(name: str) -> bool:
    """Whether a name, such as `db:?` or `redis:*`, says too little to link two pieces of code."""
    return not is_named(name)


def resource_node(flow: Flow, code: str) -> str:
    """The node for a flow's resource. A nameless one gets a separate node for each piece of code."""
    return f"{flow.resource}\t{code}" if is_nameless(flow.resource) else flow.resource


def name_of_node(node: str) -> str:
    return node.partition("\t")[0]


def prefix_of(node: str) -> str:
    return split_node(node)[0]


def is_uncertain(flow: Flow) -> bool:
    return bool(flow.details.may or flow.details.guess)


class SameResources:
    """Finds the names that stand for one resource, through a wildcard or an `also`."""

    def __init__(self, flows: Iterable[Flow]) -> None:
        self._spellings: dict[Resource, set[Resource]] = defaultdict(set)
        for flow in flows:
            self._spellings[flow.resource].update(names_of(flow))
        self._index = NameIndex((name, resource) for resource, names in self._spellings.items() for name in names)
        self._known: dict[str, list[Resource]] = {}

    def of(self, resource: str) -> list[Resource]:
        """The other names of this resource, sorted."""
        if resource not in self._known:
            found = {other for name in self._spellings.get(Resource(resource), ()) for other in self.called(name)}
            self._known[resource] = sorted(other for other in found if other != resource)
        return self._known[resource]

    def called(self, name: Resource) -> list[Resource]:
        if is_nameless(name):
            return []
        # A scan has led each call to its one route already; `/users/*` is not `/users/search`.
        return self._index.items(name) if name.kind == "http" else self._index.matching(name)
