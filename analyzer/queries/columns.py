"""Who uses a column, and what else could."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from msgspec.structs import replace

from analyzer.errors import InputError
from analyzer.flows.columns import WITHOUT_COLUMNS
from analyzer.flows.flow import Details, Flow
from analyzer.flows.leads import Access
from analyzer.flows.location import Location
from analyzer.flows.names import NameIndex, is_vague
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import Schema
from analyzer.flows.schema.qualified import last_part
from analyzer.flows.tsv.cells import reading_order
from analyzer.queries.doubt import Doubt, DoubtList
from analyzer.queries.doubts import Doubts, from_lead, is_namesake, one_for_each_line
from analyzer.queries.stores import Stores, Subject
from analyzer.queries.supply import could_access
from analyzer.queries.uses import Uses, is_live

MAP = "MAP"
"""The operation of a model's field, where it is listed among the flows of its column."""

_KEYS = {
    "primary-key": "it is in the primary key",
    "unique": "a unique key needs it",
    "index": "an index or a generated column needs it",
}


@dataclass
class _Table:
    named: dict[str, list[Flow]] = field(default_factory=lambda: defaultdict(list))
    """By column. Those that cannot be told are under `UNKNOWN_COLUMN`."""
    whole: dict[str, list[Flow]] = field(default_factory=lambda: defaultdict(list))
    """By column, the flows that take all columns without naming them."""


class ColumnUses:
    """The flows of columns that still run. A subject's name is a column, and its home that of its table."""

    def __init__(self, columns: Iterable[Flow], tables: Uses, schema: Schema | None = None) -> None:
        self.stores, self._table_uses, self.schema = tables.stores, tables, schema or tables.stores.schema
        self._tables: dict[Resource, _Table] = defaultdict(_Table)
        for flow in filter(is_live, columns):
            table = self._tables[flow.resource.table]
            (table.whole if flow.details.all_columns else table.named)[flow.resource.column].append(flow)
        self._index = NameIndex((name, name) for name in self._tables)
        self._by_last_part: dict[str, list[Resource]] = defaultdict(list)
        for name in self._tables:
            self._by_last_part[last_part(name)].append(name)

    def subject(self, column: Resource, repo: str) -> Subject:
        return Subject(column, (), self.stores.home(column.table, repo))

    def named(self, subject: Subject) -> list[Flow]:
        """The flows that name the column, also under a wildcard that fits its table."""
        found = (flow for table in self._fitting(subject) for flow in table.named.get(subject.name.column, ()))
        return self._seen(subject, found)

    def whole(self, subject: Subject) -> list[Flow]:
        """The flows that take it as one of all columns, as `SELECT *` does, or would if it still existed."""
        name, column = subject.name, self.schema.column(subject.name)
        found: dict[tuple[object, ...], Flow] = {}
        for table in self._fitting(subject):
            is_listed = column is not None and column.exists and name.column in table.whole
            for each in (name.column, UNKNOWN_COLUMN) if is_listed else table.whole:
                for flow in table.whole.get(each, ()):
                    found.setdefault((flow.location, flow.operation, flow.writes), replace(flow, resource=name))
        return self._seen(subject, found.values())

    def untold(self, subject: Subject) -> list[Flow]:
        """The flows of its table whose columns cannot be told, or that a stored scan has without their columns."""
        table = table_of(subject)
        unknown = self.named(replace(subject, name=subject.name.with_column(UNKNOWN_COLUMN)))
        if not (lacking := self.stores.without_columns):
            return unknown
        flows = (flow for flow in self._table_uses.flows_of(table) if flow.repo in lacking)
        return [*unknown, *self._seen(subject, (flow for flow in flows if flow.operation not in WITHOUT_COLUMNS))]

    def of_namesakes(self, subject: Subject) -> list[Flow]:
        """The flows of the column in `orders` for one of `sales.orders`, unless statements create both tables."""
        table, is_created = subject.name.table, self.stores.is_created
        others = (each for each in self._by_last_part.get(last_part(table), ()) if is_namesake(table, each))
        apart = (each for each in others if not (is_created(table) and is_created(each)))
        return self._seen(subject, (flow for each in apart for flow in self._tables[each].named[subject.name.column]))

    def mappings(self, subject: Subject) -> list[Flow]:
        """The fields of models that map it. Every load or save of such a model names the column."""
        column = self.schema.column(subject.name)
        fields = column.mapped if column else ()
        return self._seen(
            subject, (Flow.at(each.location, MAP, subject.name, False, Details(function=each.name)) for each in fields)
        )

    def _fitting(self, subject: Subject) -> list[_Table]:
        return [self._tables[name] for name in self._index.matching(subject.name.table)]

    def _seen(self, subject: Subject, flows: Iterable[Flow]) -> list[Flow]:
        table = table_of(subject)
        return sorted({flow for flow in flows if self.stores.is_seen_from(table, flow.repo)}, key=reading_order)


class ColumnDoubts:
    """What could use a column besides its flows. `schema` has the keys and fields from before a change."""

    def __init__(self, columns: ColumnUses, tables: Doubts, schema: Schema | None = None) -> None:
        self._columns, self._tables, self._stores = columns, tables, columns.stores
        self._schema = schema or self._stores.schema

    def against_drop(self, subject: Subject) -> DoubtList:
        """What could fail if the column went. Its own keys and indexes go with it."""
        any_table = self._of_any_table(subject, "any", by_orm=self._may_be_mapped_unseen(subject.name))
        return DoubtList(one_for_each_line(self._naming(subject, "any")), [self._untold(subject, "any"), *any_table])

    def about(self, subject: Subject, access: Access = "any") -> DoubtList:
        """What could need the column's data: also its keys, and whatever may fetch whole rows of its table."""
        table = table_of(subject)
        naming = one_for_each_line([*self._naming(subject, access), *self._keys(subject)])
        rows = [from_lead(lead) for lead in self._tables.leads_of(table, access)]
        any_table = self._of_any_table(subject, access, by_orm=self._may_be_mapped(subject.name))
        remote = self._tables.unnamed(table, access).remote
        return DoubtList(naming, [self._untold(subject, access), rows, *any_table], remote)

    def _naming(self, subject: Subject, access: Access) -> list[Doubt]:
        leads = self._tables.leads_of(table_of(subject), access, subject.name.column)
        return [
            *(from_lead(lead) for lead in sorted(leads, key=lambda lead: (not lead.strong, lead))),
            *(_namesake(flow) for flow in self._columns.of_namesakes(subject) if could_access(flow, access)),
            *self._referring(subject),
        ]

    def _untold(self, subject: Subject, access: Access) -> list[Doubt]:
        """The uses of its table whose columns cannot be told. An ORM reaches only the columns that a model maps."""
        by_orm = self._may_be_mapped(subject.name)
        flows = (flow for flow in self._columns.untold(subject) if by_orm or not flow.by_orm)
        leads = self._tables.leads_of(table_of(subject), access, UNKNOWN_COLUMN)
        return [*(_untold(flow) for flow in flows if could_access(flow, access)), *map(from_lead, leads)]

    def _of_any_table(self, subject: Subject, access: Access, *, by_orm: bool) -> list[Sequence[Doubt]]:
        """The flows of unknown tables; those that an ORM makes only if `by_orm`."""
        parts = self._tables.unnamed(table_of(subject), access).parts
        vague = [part for part in parts if not part[0].resource or is_vague(part[0].resource)]
        return vague if by_orm else [[each for each in part if each.location not in self._by_orm] for part in vague]

    @cached_property
    def _by_orm(self) -> set[Location]:
        return {flow.location for flow in self._stores.flows if flow.by_orm and is_vague(flow.resource)}

    def _may_be_mapped(self, column: Resource) -> bool:
        return self._is_mapped(column) or self._may_be_mapped_unseen(column)

    def _may_be_mapped_unseen(self, column: Resource) -> bool:
        """A model has fields that were not scanned, or is made from another, as that of `orders_history` may be."""
        if self._is_mapped(column.with_column(UNKNOWN_COLUMN)):
            return True
        has_model = any(each.origin == "model" for each in self._stores.schema.defined.get(column.table, ()))
        original = self._stores.schema.column(Resource.of("db", column.name.rpartition("_")[0], column.column))
        return not has_model and original is not None and bool(original.mapped)

    def _is_mapped(self, name: Resource) -> bool:
        return any(column and column.mapped for column in (self._schema.column(name), self._stores.schema.column(name)))

    def _keys(self, subject: Subject) -> Iterator[Doubt]:
        table = table_of(subject)
        for key in self._schema.keys_with(subject.name):
            if key.relation != "reference" and self._stores.is_seen_from(table, key.repo):
                reason = _KEYS.get(key.relation) or f"it is a foreign key to {key.target}"
                yield Doubt("schema", key.location, subject.name, reason)

    def _referring(self, subject: Subject) -> Iterator[Doubt]:
        """The foreign keys that point to the column: by its name, or else because it is in the primary key."""
        table = table_of(subject)
        keys = self._schema.keys_with(subject.name)
        by_name = {key.target for key in self._schema.keys.get(table.name, ()) if key.relation == "reference"}
        to_this = {key.target for key in keys if key.relation == "reference"}
        is_primary = any(key.relation == "primary-key" for key in keys)
        for each in self._schema.dependents(table.name):
            fits = each.dependent in to_this or (is_primary and each.dependent not in by_name)
            if each.kind == "foreign-key" and fits and self._stores.is_seen_from(table, each.location.repo):
                yield Doubt("schema", each.location, each.dependent, f"{each.dependent} has a foreign key to it")


def table_of(subject: Subject) -> Subject:
    return Subject(subject.name.table, (), subject.home)


def require_columns(stores: Stores) -> None:
    if not any(each.columns for each in stores.repositories.values()):
        raise InputError("this scan has no columns; make it again with `dfg scan --columns`")


def column_names(flows: Iterable[Flow], stores: Stores) -> set[Resource]:
    """The columns that exist, or that live code uses."""
    defined = (each.resource for table in stores.schema.columns for each in stores.schema.columns_of(table))
    used = (flow.resource for flow in flows if is_live(flow))
    return {name for name in (*defined, *used) if name.column != UNKNOWN_COLUMN}


def lacking_columns(stores: Stores) -> list[Doubt]:
    """What a stored scan lacks for a question about columns."""
    if not stores.without_columns:
        return []
    repos = ", ".join(sorted(stores.without_columns))
    return [Doubt("scan", None, "", f"the stored scan lacks the columns of {repos}; scan again with --columns")]


def _namesake(flow: Flow) -> Doubt:
    reason = f"{flow.resource.table} may be the same table, under another schema path"
    return Doubt("namesake", flow.location, flow.resource, reason, flow.operation)


def _untold(flow: Flow) -> Doubt:
    why = "which columns it uses cannot be told" if flow.resource.column else "the stored scan lacks its columns"
    return Doubt("unnamed", flow.location, flow.resource, f"{flow.operation} {flow.resource}: {why}", flow.operation)
