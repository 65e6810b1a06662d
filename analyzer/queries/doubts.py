"""What could still use a resource. A claim that nothing does is proven only if the answer is "nothing"."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import Location
from analyzer.flows.names import is_pattern, is_vague
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema import Schema, SchemaChange
from analyzer.queries.doubt import Doubt, DoubtList
from analyzer.queries.hidden_ends import HiddenEnds
from analyzer.queries.neighbours import Neighbours
from analyzer.queries.stores import Stores, Subject
from analyzer.queries.supply import ROUTE, WRITER, abandoned, could_access, is_message, takes
from analyzer.queries.unnamed import UnnamedFlows
from analyzer.queries.uses import Uses

_HOW_IT_DEPENDS = {
    "foreign-key": "has a foreign key to it",
    "view": "is a view of it",
    "trigger": "has a trigger that uses it",
    "routine": "is a routine, policy or the like that uses it",
    "default": "has a column default that uses it",
    "partition": "is partitioned with it",
    "inheritance": "is its parent or child table",
}
_OTHER_END = {"last-writer": "consumes it", "last-consumer": "sends to it", "route-removed": "calls it"}
_ONLY_READS = ("foreign-key", "view")


class Doubts:
    def __init__(
        self,
        uses: Uses,
        leads: Iterable[Lead],
        unread: Sequence[Unread],
        *,
        schema: Schema | None = None,
        is_dead: Callable[[Flow], bool] = lambda _: False,
    ) -> None:
        """`uses` and `leads` are those that are left after the removal that is being judged, if there is one.

        `schema` says what depends on what; by default it is the scan's. `is_dead` tells whether a log that would have
        shown a flow does not have it.
        """
        self._uses, self._stores, self._unread = uses, uses.stores, unread
        self._schema, self._is_dead = schema or uses.stores.schema, is_dead
        self._leads: dict[Resource, list[Lead]] = defaultdict(list)
        hints: dict[Resource, list[Lead]] = defaultdict(list)
        for lead in leads:
            (hints if lead.kind == "hint" else self._leads)[lead.resource].append(lead)
        self._unnamed, self._hidden_ends = UnnamedFlows(uses, hints), HiddenEnds(uses, self._leads)
        self._neighbours = Neighbours(uses.stores)
        self._unsearched: dict[tuple[str, frozenset[str]], list[Doubt]] = {}

    def about(self, subject: Subject, access: Access = "any", before: Sequence[Flow] = ()) -> DoubtList:
        """What could read the resource, write it, or do either, besides the flows that are known to.

        If flows of it are being removed, `before` holds them, and may hold those that stay too.
        """
        outside = list(self._other_ends(before))
        if subject.name.kind == "http":
            likely, remote = self._unnamed.calls_that_could_reach(list(filter(ROUTE.provides, before)))
            return DoubtList(list(map(from_lead, self.leads_of(subject, "any"))), [*likely, outside], remote)
        if access == "any" and not outside:
            outside = list(self._filled_outside(subject, before))
        outside += self._hidden_ends.about(subject, access)
        owners = self._stores.owners(subject)
        leads = sorted(self.leads_of(subject, access), key=lambda lead: (lead.location.repo not in owners, lead))
        naming = [
            *(from_lead(lead) for lead in leads if lead.strong),
            *self._namesakes(subject, access, owners),
            *self._on_other_brokers(subject.name, access),
            *self._dependents(subject, access),
            *(self._rebuilds(subject) if access != "any" else ()),
            *(from_lead(lead) for lead in leads if not lead.strong),
            *self._kept_by_framework(subject),
        ]
        unnamed = self.unnamed(subject, access)
        beside = [] if naming or outside else self._neighbours.about(subject.name, access)
        # A statement that could be anything says less than the neighbours do, unless it loads rows.
        if beside and all(doubt.operation in ("SQL", "CREATE", "UPDATE") for doubt in unnamed):
            return DoubtList((), [beside], [*unnamed.parts, *unnamed.remote])
        return DoubtList(one_for_each_line(naming), [*unnamed.parts, outside], unnamed.remote)

    def unnamed(self, subject: Subject, access: Access) -> DoubtList:
        """The doubts that do not name the resource: flows of unknown name, and files that were not searched."""
        owners = self._stores.owners(subject)
        likely, remote = self._unnamed.that_could_be(subject, access, owners)
        return DoubtList((), [*likely, self._unread_and_unsearched(subject.name.kind, owners)], remote)

    def _other_ends(self, before: Sequence[Flow]) -> Iterator[Doubt]:
        """Someone calls a route and takes a message. If no scanned code did, that someone is outside the scan."""
        exchanged = [flow for flow in before if flow.kind == "http" or is_message(flow)]
        for dependency, lost in abandoned(self._uses, exchanged):
            ends = [group.first for group in self._uses.grouped(filter(dependency.depends, before))]
            for flow in lost:
                if not any(takes(end, flow) for end in ends) and not self._is_dead(flow):
                    reason = f"no scanned code {_OTHER_END[dependency.kind]}, so code outside the scan may"
                    yield Doubt("outside", flow.location, flow.resource, reason, flow.operation)

    def _filled_outside(self, subject: Subject, before: Sequence[Flow]) -> Iterator[Doubt]:
        """A bucket that the scanned code only reads is filled by someone else."""
        readers = list(filter(WRITER.depends, before))
        if readers and kind_called(subject.name.kind).is_bucket and not any(map(WRITER.provides, before)):
            reason = "no scanned code writes it, so code outside the scan may"
            yield Doubt("outside", readers[0].location, subject.name, reason, readers[0].operation)

    def leads_of(self, subject: Subject, access: Access, column: str = "") -> Iterator[Lead]:
        """Those of the resource or, given one, of a column of it."""
        for name in subject.names:
            for lead in self._leads.get(name.with_column(column) if column else name, ()):
                fits = access == "any" or lead.access in ("any", access)
                if fits and self._stores.is_seen_from(subject, lead.location.repo):
                    yield lead

    def _namesakes(self, subject: Subject, access: Access, owners: frozenset[str]) -> Iterator[Doubt]:
        """Uses of `orders` may be uses of `sales.orders`, unless statements create both."""
        name = subject.name
        if name.kind != "db":
            return
        is_created = self._stores.is_created(name)
        for other in self._tables_by_last_part.get(_parts(name)[-1], ()):
            if other in subject.names or not is_namesake(name, other):
                continue
            if is_created and self._stores.is_created(other):
                continue
            for group in self._uses.named(other):
                for flow in group.flows if could_access(group.first, access) else ():
                    if self._stores.may_share_engine(flow.repo, owners):
                        reason = f"{other} may be the same table, under another schema path"
                        yield Doubt("namesake", flow.location, other, reason, flow.operation)

    @cached_property
    def _tables_by_last_part(self) -> dict[str, list[Resource]]:
        tables = defaultdict(list)
        for name in sorted(self._uses.names):
            if name.kind == "db" and not is_vague(name) and not is_pattern(last := _parts(name)[-1]):
                tables[last].append(name)
        return tables

    def _on_other_brokers(self, name: Resource, access: Access) -> Iterator[Doubt]:
        """Settings may choose the broker, and a topic often feeds a queue of its name."""
        same_name = self._messages_by_name.get(name.name, {}) if name.kind != "db" else {}
        for other, flows in same_name.items() if name in same_name else ():
            for flow in flows if other != name else ():
                if could_access(flow, access):
                    reason = f"{other} has the same name on another broker"
                    yield Doubt("namesake", flow.location, other, reason, flow.operation)

    @cached_property
    def _messages_by_name(self) -> dict[str, dict[Resource, list[Flow]]]:
        """The flows that send or take a message, by its name without the kind. Tasks have their own names."""
        found: dict[str, dict[Resource, list[Flow]]] = defaultdict(dict)
        for name in sorted(each for each in self._uses.names if each.kind not in ("db", "http", "task")):
            groups = () if is_vague(name) else self._uses.named(name)
            if flows := [flow for group in groups if is_message(group.first) for flow in group.flows]:
                found[name.name][name] = flows
        return found

    def _dependents(self, subject: Subject, access: Access) -> Iterator[Doubt]:
        for each in self._schema.dependents(subject.name):
            if access == "write" and each.kind in _ONLY_READS:
                continue
            if not self._stores.is_seen_from(subject, each.location.repo):
                continue
            if each.kind == "routine" or self._is_needed(each.dependent, each.location.repo, subject.name):
                reason = f"{each.dependent}, which is in use, {_HOW_IT_DEPENDS[each.kind]}"
                yield Doubt("schema", each.location, each.dependent, reason)

    def _rebuilds(self, subject: Subject) -> Iterator[Doubt]:
        """Code that rebuilds a table renames it or its copy, so rows written under one name are read under another."""
        for step, other in self._renames.get(subject.name, ()):
            is_copied = any(flow.repo == step.repo for flow in self._uses.flows_of(subject))
            if is_copied and other in self._schema.defined and self._uses.named(other):
                reason = f"a rename moves rows between it and {other}, which is in use"
                yield Doubt("schema", step.location, other, reason)

    def is_used_through_another(self, name: Resource) -> bool:
        """Whether the table is a partition of one in use, or the spare copy that exists while code rebuilds one."""
        if name not in self._schema.defined:
            return name in self._renames
        related = (each for each in self._schema.dependents(name) if each.kind in ("partition", "inheritance"))
        return any(self._uses.named(each.dependent) for each in related)

    @cached_property
    def _renames(self) -> dict[Resource, list[tuple[SchemaChange, Resource]]]:
        """The renames outside migrations, under both of their names, each with the other name."""
        found = defaultdict(list)
        for step in self._schema.history:
            if step.action == "rename" and step.origin == "ddl":
                found[step.resource].append((step, step.renamed_to))
                found[step.renamed_to].append((step, step.resource))
        return found

    def _kept_by_framework(self, subject: Subject) -> Iterator[Doubt]:
        if location := self._stores.framework_tables.get(subject.name):
            yield Doubt("escape", location, subject.name, "it belongs to a package that was not scanned")

    def _is_needed(self, start: Resource, repo: str, doubted: Resource) -> bool:
        """Whether a table is in use, or one that depends on it is. The doubted table itself does not count."""
        waiting, seen = [start], {start, doubted}
        for name in waiting:
            subject = Subject(name, (), self._stores.home(name, repo))
            if self._uses.of(subject) or any(self.leads_of(subject, "any")):
                return True
            if any(self._namesakes(subject, "any", self._stores.owners(subject))):
                return True
            for each in self._schema.dependents(name):
                if each.dependent not in seen:
                    seen.add(each.dependent)
                    waiting.append(each.dependent)
        return False

    def _unread_and_unsearched(self, kind: str, owners: frozenset[str]) -> list[Doubt]:
        """Where no search says which names an unread file holds, it may hold any."""
        if (kind, owners) not in self._unsearched:
            self._unsearched[kind, owners] = [
                unread_doubt(file)
                for file in self._unread
                if file.repo in self._stores.unsearched and self._stores.can_reach(file.repo, kind, owners)
            ]
        return self._unsearched[kind, owners]


def lacking(stores: Stores) -> list[Doubt]:
    """What a stored scan lacks that a scan of the folders would have."""
    if not stores.unsearched:
        return []
    repos = ", ".join(stores.unsearched)
    return [Doubt("scan", None, "", f"the stored scan lacks the search for names in {repos}; scan again to have it")]


def unread_doubt(file: Unread) -> Doubt:
    return Doubt("unread", file.location, "", f"could not be read: {file.reason}")


def one_for_each_line(doubts: list[Doubt]) -> list[Doubt]:
    first: dict[Location | None, Doubt] = {}
    for doubt in doubts:
        first.setdefault(doubt.location, doubt)
    return list(first.values())


def from_lead(lead: Lead) -> Doubt:
    return Doubt("unnamed" if lead.kind == "hint" else lead.kind, lead.location, lead.resource, lead.reason)


def _parts(table: Resource) -> list[str]:
    return table.name.split(".")


def is_namesake(one: Resource, other: Resource) -> bool:
    """Whether the shorter name is the longer without its schema, its database or both."""
    short, long = sorted((_parts(one), _parts(other)), key=len)
    return len(short) < len(long) and short in (long[-len(short) :], [long[0], long[-1]])
