"""Finds the names that are one resource: a table with and without its database, a copy, and other environments'."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
from analyzer.flows.names import is_pattern, is_unknown, names_of
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.flows.schema.changes import TABLE_KINDS
from analyzer.flows.schema.qualified import DEFAULT_SCHEMAS
from analyzer.program.stages import Stage, stage_of

_WORD = re.compile(r"[a-z0-9]+")
_SETTING = re.compile(r"\$\{[^{}]*\}")
_ABOUT_A_COPY = frozenset(
    "raw src source landing replica mirror public prod production db database app service postgres postgresql pg mysql "
    "rds fivetran airbyte stitch".split()
)
"""Words that the schema of a copied database has beside the application's name."""
_ENVIRONMENTS = frozenset(
    "prod production prd dev development qa uat preprod sandbox test ci staging stage stg".split()
)
_ALSO_A_LAYER = frozenset({"staging", "stage", "stg"})


class _Evidence:
    """Who uses, fills and defines each table whose name is fully known."""

    def __init__(self, flows: Iterable[Flow], schema: Iterable[SchemaChange]) -> None:
        self.users: dict[Resource, set[str]] = defaultdict(set)
        self.definers: dict[Resource, set[str]] = defaultdict(set)
        self.written: dict[Resource, set[Location]] = defaultdict(set)
        self.read: dict[Resource, set[Location]] = defaultdict(set)
        for flow in flows:
            if _is_table(flow.resource):
                self.users[flow.resource].add(flow.repo)
                (self.written if flow.writes else self.read)[flow.resource].add(flow.location)
        for change in schema:
            for name in filter(_is_table, (change.resource, change.renamed_to) if change.kind in TABLE_KINDS else ()):
                self.users[name].add(change.repo)
                if change.action in ("create", "rename"):
                    self.definers[name].add(change.repo)

    def are_two(self, one: Resource, other: Resource) -> bool:
        """Whether a statement copies one to the other, or each is defined and by no common repository."""
        if self.read[one] & self.written[other] or self.read[other] & self.written[one]:
            return True
        return bool(self.definers[one] and self.definers[other] and self.definers[one].isdisjoint(self.definers[other]))


def _is_table(name: Resource) -> bool:
    return name.startswith("db:") and not is_pattern(name) and not is_unknown(name)


def same_tables(
    flows: Iterable[Flow], schema: Iterable[SchemaChange], databases: Mapping[str, str]
) -> dict[Resource, Resource]:
    """Each name that stands for a table with a better name, and that name."""
    evidence = _Evidence(flows, schema)
    longer = dict(_with_databases(evidence, {each.lower() for each in databases.values()}))
    filled = {longer.get(name, name) for name in evidence.users if evidence.written[name] or evidence.definers[name]}
    copies = {name: of for name, of in _copies(evidence, databases) if longer.get(name, name) not in filled}
    # `sales.orders` is true of every flow that spells either name, while the database is only inferred for some.
    joined = dict((full, short) if "." in short else (short, full) for short, full in longer.items())
    return {name: copies.get(name) or copies.get(other, other) for name, other in joined.items()} | copies


def under_joined_name(flow: Flow, joined: Mapping[Resource, Resource]) -> Flow:
    """The name that the code spells stays in `also`."""
    if (view := joined.get(Resource.of("db", flow.details.view))) is not None:
        flow = flow.updated(view=view.name)
    return flow.renamed(joined[flow.resource], names_of(flow)) if flow.resource in joined else flow


def _with_databases(evidence: _Evidence, configured: set[str]) -> Iterator[tuple[Resource, Resource]]:
    """`sales.orders` is `raw.sales.orders` if no other database has a `sales.orders`."""
    fuller: dict[Resource, list[Resource]] = defaultdict(list)
    for name in evidence.users:
        database, *rest = name.name.split(".")
        if len(rest) == 2 and configured.isdisjoint((database, rest[0])):
            fuller[Resource.of("db", ".".join(rest[1:] if rest[0] in DEFAULT_SCHEMAS else rest))].append(name)
    for short, (full, *others) in fuller.items():
        if short not in evidence.users or others or evidence.are_two(short, full):
            continue
        # Any application may have a bare `orders`, so only the repositories that also spell it out mean this one.
        if "." in short or evidence.users[short] <= evidence.users[full]:
            yield short, full


def _copies(evidence: _Evidence, databases: Mapping[str, str]) -> Iterator[tuple[Resource, Resource]]:
    """`raw.shop.orders` is a copy of the `orders` that the repository `shop` defines."""
    originals: dict[tuple[tuple[str, ...], str], set[Resource]] = defaultdict(set)
    for name, repos in evidence.definers.items():
        for repo in repos:
            database = databases.get(repo, "").lower()
            own = name.name.removeprefix(f"{database}.")
            for title in filter(None, map(_title, (repo, database))) if "." not in own else ():
                originals[title, own].add(name)
    for name, users in evidence.users.items():
        *qualifiers, own = name.name.split(".")
        found = {each for part in qualifiers for each in originals.get((_title(part), own), ())} - {name}
        if len(found) == 1 and users.isdisjoint(evidence.definers[original := found.pop()]):
            yield name, original


def _title(name: str) -> tuple[str, ...]:
    return tuple(word for word in _WORD.findall(name.lower()) if word not in _ABOUT_A_COPY)


def fold_environments(flows: Sequence[Flow]) -> list[Flow]:
    """Makes one flow of those on a line of Python whose names differ only by environment: `lake-prod`, `lake-dev`."""
    groups: dict[object, list[Flow]] = defaultdict(list)
    for at, flow in enumerate(flows):
        qualifier, table = _split(flow.resource)
        known = _SETTING.sub("", qualifier) if table else qualifier
        plain = tuple(word for word in _WORD.findall(known) if word not in _ENVIRONMENTS)
        may_fold = flow.path.endswith(".py") and flow.kind not in ("redis", "task") and bool(plain or table)
        key = flow.location, flow.operation, flow.writes, flow.kind, plain, table, flow.details.keys
        groups[key if may_fold else at].append(flow)
    return [flow for group in groups.values() for flow in (_folded(group) if len(group) > 1 else group)]


def _split(name: Resource) -> tuple[str, str]:
    """The part of a name that may tell an environment, and the rest. A table's own name never does: `stg_orders`."""
    qualifier, _, table = name.name.lower().rpartition(".")
    return (qualifier, table) if name.kind == "db" else (name.name.lower(), "")


def _folded(group: list[Flow]) -> list[Flow]:
    def words(flow: Flow) -> frozenset[str]:
        return _ENVIRONMENTS.intersection(_WORD.findall(_split(flow.resource)[0]))

    def stage(flow: Flow) -> Stage:
        # A schema with an open part, as in `dw_${USER}`, stands beside the plain one as a developer's copy.
        if is_open(flow) and words(flow) == common and not all(map(is_open, group)):
            return Stage.LOCAL
        return stage_of(" ".join(words(flow) - common))

    def is_open(flow: Flow) -> bool:
        return flow.kind == "db" and is_pattern(Resource.of("db", _split(flow.resource)[0]))

    common = frozenset.intersection(*map(words, group))
    first, *others = sorted(group, key=lambda flow: (stage(flow), flow.resource))
    # `staging.orders` beside a plain `orders` is more often a step of loading than an environment.
    layers = [each for each in others if not is_open(each) and words(each) - common <= _ALSO_A_LAYER]
    is_layer = stage(first) is not Stage.PRODUCTION and bool(layers)
    if is_layer or any(stage(each) is stage(first) for each in others):
        return group
    return [first.renamed(first.resource, [name for flow in (first, *others) for name in names_of(flow)])]
