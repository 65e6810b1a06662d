"""Whether the scan sees enough of the resources beside one for its lack of a reader or a writer to mean something.

In a system that was scanned whole, most resources have both. Where few do, the rest of the system is somewhere else.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sized
from functools import cached_property
from itertools import chain

from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Access
from analyzer.flows.location import Location
from analyzer.flows.names import is_pattern
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.flows.schema.qualified import last_part
from analyzer.queries.doubt import Doubt, DoubtKind
from analyzer.queries.package_tables import OF_OTHER_LANGUAGES
from analyzer.queries.stores import Stores
from analyzer.queries.supply import WRITER, is_message
from analyzer.queries.uses import is_live, is_named
from analyzer.sources.kinds import is_sql

_FEWEST_TOGETHER = 6
_FEWEST_OTHERS = 3
"""Fewer resources than these may well all be unused."""
_BY_CHANCE = 20
"""One in this many tables of another program may have the name of one of ours."""
_ADD_NO_ROWS = ("SELECT", "UPDATE")
_MAY_MISS = "so the scan may miss what uses them"


class Neighbours:
    def __init__(self, stores: Stores) -> None:
        self._stores, self._schema = stores, stores.schema

    def about(self, name: Resource, access: Access) -> list[Doubt]:
        """Of the kind `outside` if another program must have the missing end, and `unseen` if the scan may miss it."""
        missing = self._stores.missing_ends.get(name)
        if missing is None or not (access == missing or (access == "any" and self._is_near_a_schema(name))):
            return []
        if name in self._doubts:
            return [self._doubts[name]]
        reason = "only one repository was scanned, and a view that it does not read is for another program"
        return [self._doubt("outside", name, reason)] if access == "read" and self._is_lone_view(name) else []

    def _is_lone_view(self, name: Resource) -> bool:
        """dbt is left out, since it makes a view of any model."""
        is_view = any(each.kind == "view" for each in self._schema.defined.get(name, ()))
        by_dbt = any(flow.details.rule.startswith("dbt.") for flow in self._flows.get(name, ()))
        return is_view and not by_dbt and len(self._stores.repositories) == 1

    def _is_near_a_schema(self, name: Resource) -> bool:
        """Code that creates no tables at all may have only tables of its own, which were made by hand."""
        return name.kind == "db" and not self._stores.with_schema.isdisjoint(self._repos(name))

    def _repos(self, name: Resource) -> set[str]:
        return {each.repo for each in self._schema.defined.get(name, ())} | {
            flow.repo for flow in self._flows.get(name, ())
        }

    @cached_property
    def _doubts(self) -> dict[Resource, Doubt]:
        found: dict[Resource, Doubt] = {}
        foreign = list(self._of_uncreated_tables())
        others = (*self._of_schemas(), *self._of_tasks(), *self._of_other_kinds(), *self._of_guests(foreign))
        for doubt in (*foreign, *others, *self._of_partial_schemas(), *self._of_dumps()):
            found.setdefault(Resource(doubt.resource), doubt)
        return found

    @cached_property
    def _flows(self) -> dict[Resource, list[Flow]]:
        flows = defaultdict(list)
        for flow in self._stores.flows:
            if is_live(flow) and flow.kind != "http":
                flows[flow.resource].append(flow)
        return {name: found for name, found in flows.items() if is_named(name)}

    def _lacking(self, names: Collection[Resource]) -> list[Resource]:
        return [name for name in names if name in self._stores.missing_ends]

    def _of_uncreated_tables(self) -> Iterator[Doubt]:
        """A query fails unless its table exists. If no scanned code creates that, it is another's.

        dbt's sources are left out: that they are read and never written is what a dbt project says of them.
        """
        unwritten: list[Resource] = []
        for name, missing in self._stores.missing_ends.items():
            flows = self._flows.get(name, [])
            # Code that reads a table and deletes from it treats it as its own.
            is_input = not any(flow.writes or flow.details.rule.startswith("dbt.") for flow in flows)
            if name.kind == "db" and missing != "read" and is_input and self._is_uncreated(name):
                unwritten.append(name)
        # Where models create their tables, or nothing does, it takes several that are only read.
        counts = Counter(repo for name in unwritten if name in self._flows for repo in self._repos(name))
        for name in unwritten:
            models = self._schema.defined.get(name)
            is_odd = all(each.repo in self._migrated for each in models) if models else self._is_near_a_schema(name)
            if is_odd or (name in self._flows and any(counts[repo] >= _FEWEST_OTHERS for repo in self._repos(name))):
                yield self._doubt("outside", name, "no scanned code creates or writes it, so another program does")

    def _is_uncreated(self, table: Resource) -> bool:
        """Under any schema path."""
        return table not in self._schema.removed and last_part(table) not in self._created

    @cached_property
    def _created(self) -> set[str]:
        return {last_part(name) for name in self._schema.defined if self._stores.is_created(name)}

    def _of_guests(self, foreign: Iterable[Doubt]) -> Iterator[Doubt]:
        """Code that reads several of another program's tables works with that program, and may share more with it."""
        readers = ({flow.repo for flow in self._flows.get(Resource(each.resource), ())} for each in foreign)
        guests = {repo for repo, count in Counter(chain.from_iterable(readers)).items() if count >= _FEWEST_OTHERS}
        for name in self._lacking(self._flows) if guests else ():
            flows = self._flows[name]
            if not any(flow.repo in guests and not flow.details.rule.startswith("dbt.") for flow in flows):
                continue
            if name.kind != "db":
                yield self._doubt("unseen", name, "its code shares tables with another program, which may use it too")
            elif self._is_uncreated(name) and self._stores.missing_ends[name] == "read":
                yield self._doubt("outside", name, "no scanned code creates or reads it, so another program does")

    def _of_partial_schemas(self) -> Iterator[Doubt]:
        """A repository with a schema that reads a table which it neither creates nor fills is in another's database.

        So is a table that it only writes, if migrations create those of its models.
        """
        tables = (name for name in self._flows if name.kind == "db" and name not in self._schema.defined)
        uncreated = [name for name in tables if self._is_uncreated(name) and name not in self._stores.framework_tables]
        unfilled = (name for name in uncreated if all(flow.operation in _ADD_NO_ROWS for flow in self._flows[name]))
        read = (flow for name in unfilled for flow in self._flows[name] if not flow.writes)
        guests = {flow.repo for flow in read if not flow.details.rule.startswith("dbt.")} & self._stores.with_schema
        guests |= self._migrated
        for name in uncreated:
            if self._stores.missing_ends.get(name) == "read" and not guests.isdisjoint(self._repos(name)):
                yield self._doubt("outside", name, "no scanned code creates or reads it, so another program does")

    @cached_property
    def _migrated(self) -> set[str]:
        """The repositories in which statements create the tables of most models, so that a model alone creates none."""
        balance: dict[str, int] = defaultdict(int)
        for name, changes in self._schema.defined.items():
            for repo in {each.repo for each in changes if each.origin == "model"}:
                balance[repo] += 1 if self._stores.is_created(name) else -1
        return {repo for repo, lead in balance.items() if lead > 0}

    def _of_schemas(self) -> Iterator[Doubt]:
        for tables in self._schemas():
            lacking = self._lacking(tables)
            if not _are_most(lacking, tables):
                continue
            beside = f"the {len(tables):,} tables that are defined with it"
            kind: DoubtKind = "unseen"
            reason = f"{len(lacking):,} of {beside} lack a reader or a writer, {_MAY_MISS}"
            filled = sum(any(map(self._fills, self._flows.get(name, ()))) for name in tables)
            if filled * _BY_CHANCE <= len(tables):
                kind, reason = (
                    "outside",
                    f"scanned code fills {filled or 'none'} of {beside}: they are another program's",
                )
            yield from (self._doubt(kind, name, reason) for name in lacking)

    def _of_dumps(self) -> Iterator[Doubt]:
        """A script that holds another language's record of migrations is a dump of that program's database."""
        tables = {name: changes for name, changes in self._schema.defined.items() if name.kind == "db"}
        records = (name for name in tables if re.fullmatch(OF_OTHER_LANGUAGES, last_part(name)))
        dumps = {each.file: name for name in records for each in tables[name] if _is_in_script(each)}
        for name in self._lacking(tables) if dumps else ():
            if record := next((dumps[each.file] for each in tables[name] if each.file in dumps), None):
                yield self._doubt(
                    "unseen", name, f"it is in a dump with {record}, where another program records its migrations"
                )

    def _fills(self, flow: Flow) -> bool:
        """The rows that stand in a dump, beside the table's definition, show nothing of who uses it."""
        definitions = self._schema.defined[flow.resource] if is_sql(flow.path) else ()
        return WRITER.provides(flow) and all(each.file != flow.code for each in definitions)

    def _schemas(self) -> list[set[Resource]]:
        """The tables of each repository's models and code. Those of plain SQL files go by file, or else by folder."""
        groups: dict[tuple[str, str], set[Resource]] = defaultdict(set)
        for name, changes in self._schema.defined.items():
            for each in changes if name.kind == "db" and name not in self._stores.framework_tables else ():
                if each.kind == "table":
                    groups[each.repo, each.path if _is_in_script(each) else ""].add(name)
        joined: dict[tuple[str, str], set[Resource]] = defaultdict(set)
        for (repo, path), tables in groups.items():
            is_whole = not path or len(tables) >= _FEWEST_TOGETHER
            joined[repo, path if is_whole else f"{path.rpartition('/')[0]}/"] |= tables
        return [tables for _, tables in sorted(joined.items())]

    def _of_tasks(self) -> Iterator[Doubt]:
        """A worker whose tasks nothing sends serves another program, or a schedule that its deployment holds."""
        by_repo: dict[str, set[Resource]] = defaultdict(set)
        for name, flows in self._flows.items():
            for flow in flows if name.kind == "task" else ():
                if not flow.writes:
                    by_repo[flow.repo].add(name)
        for tasks in by_repo.values():
            unsent = self._lacking(tasks)
            is_scheduled = any(flow.operation == "SCHEDULE" for name in tasks for flow in self._flows[name])
            if len(unsent) >= _FEWEST_OTHERS and len(unsent) * (2 if is_scheduled else 4) > len(tasks):
                reason = f"no scanned code sends {len(unsent):,} of the {len(tasks):,} tasks of its repository"
                kind: DoubtKind = "outside" if len(unsent) == len(tasks) else "unseen"
                yield from (
                    self._doubt(kind, name, f"{reason}, so a schedule or another program may") for name in unsent
                )

    def _of_other_kinds(self) -> Iterator[Doubt]:
        """No scanned code creates these, so only a whole system shows whose they are. A key is mostly private."""
        groups: dict[tuple[str, bool], list[Resource]] = defaultdict(list)
        for name, flows in self._flows.items():
            if name.kind not in ("db", "task"):
                groups[name.kind, kind_called(name.kind).names_hold_ids and not any(map(is_message, flows))].append(
                    name
                )
        for (_, are_keys), names in groups.items():
            ends = {self._stores.missing_ends.get(name) for name in names}
            is_one_sided = len(ends) == 1 and (not are_keys or len(names) >= _FEWEST_OTHERS)
            is_alone = len(self._stores.repositories) == 1 and not are_keys
            lacking = self._lacking(names)
            if not (is_one_sided or is_alone) and _are_most(lacking, names):
                reason = f"{len(lacking):,} of the {len(names):,} of its kind lack a reader or a writer, {_MAY_MISS}"
                yield from (self._doubt("unseen", name, reason) for name in lacking)
            for name in lacking if is_one_sided or is_alone else ():
                if len(lacking) < _FEWEST_OTHERS and self._is_private_output(name):
                    continue
                verb = "reads" if self._stores.missing_ends[name] == "read" else "writes"
                if verb == "reads" or not any(flow.writes for flow in self._flows[name]):
                    sign = "only one repository was scanned" if is_alone else f"no scanned code {verb} any of its kind"
                    yield self._doubt("outside", name, f"{sign}, so another program {verb} it")

    def _is_private_output(self, name: Resource) -> bool:
        """Whether code only writes it, under a name that it spells out. Settings are what connects two programs.

        A call needs someone to answer it, and what goes through Redis is for a browser or another process.
        """
        is_fixed = not is_pattern(name) and not any(flow.details.settings for flow in self._flows[name])
        return is_fixed and self._stores.missing_ends[name] == "read" and name.kind not in ("grpc", "aws", "redis")

    def _doubt(self, kind: DoubtKind, name: Resource, reason: str) -> Doubt:
        places: list[Location] = [each.location for each in self._schema.defined.get(name, ())]
        return Doubt(kind, min(places or (flow.location for flow in self._flows[name])), name, reason)


def _are_most(lacking: Sized, everything: Sized) -> bool:
    return len(lacking) >= _FEWEST_TOGETHER and len(lacking) * 2 > len(everything)


def _is_in_script(change: SchemaChange) -> bool:
    return change.origin == "ddl" and is_sql(change.path)
