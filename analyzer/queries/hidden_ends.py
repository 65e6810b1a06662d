"""Readers and writers that have no flow, though the resource's other flows or its schema show that there may be one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice

from analyzer.flows.ends import CASCADE
from analyzer.flows.flow import Flow
from analyzer.flows.kinds import kind_called
from analyzer.flows.leads import Access, Lead
from analyzer.flows.location import Location
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange
from analyzer.flows.schema.qualified import last_part
from analyzer.queries.doubt import Doubt, DoubtKind
from analyzer.queries.stores import Subject
from analyzer.queries.supply import WRITER
from analyzer.queries.uses import Uses

_OF_TASK_QUEUES = re.compile(r"celery(?:$|[\W_])|_kombu\.|unacked(?:_index)?$|(?:rq|arq|saq|dramatiq):|huey\.")
"""The Redis keys in which task queues keep their messages and results."""
_VIEW_MARK = re.compile(r"^(?:v|vw|mv|view)_|_(?:v|vw|mv|view)$")
_LOOKS_AT_A_LIST = ("LLEN", "LRANGE", "LINDEX")


class HiddenEnds:
    def __init__(self, uses: Uses, leads: Mapping[Resource, Sequence[Lead]]) -> None:
        self._leads = leads
        self._uses, self._stores, self._schema = uses, uses.stores, uses.stores.schema

    def about(self, subject: Subject, access: Access) -> list[Doubt]:
        """The first sign of a reader, or of a writer. One is enough, since they all lead to the same question."""
        kind = subject.name.kind
        if kind == "db" and (made := next(self._made_by_a_package(subject), None)):
            return [made]
        if access == "any":
            return list(islice(self._cascades(subject), 1))
        if kind == "redis":
            return list(islice(self._of_a_task_queue(subject, access), 1))
        if kind_called(kind).is_bucket:
            return list(islice(self._of_a_file_storage(subject), 1))
        if kind == "task" and access == self._stores.missing_ends.get(subject.name) == "read":
            return list(islice(self._workers(subject), 1))
        return list(islice(self._of_table(subject, access), 1)) if kind == "db" else []

    def _workers(self, subject: Subject) -> Iterator[Doubt]:
        """A task's name that starts with a package of scanned tasks would be found there, if it existed."""
        if subject.name.name.replace(":", ".").partition(".")[0] not in self._task_modules:
            reason = "its function is in no scanned package, so a worker outside the scan may run it"
            yield from (_at(flow, "outside", reason) for flow in self._uses.flows_of(subject))

    def _cascades(self, subject: Subject) -> Iterator[Doubt]:
        flows = self._uses.flows_of(subject)
        if all(flow.details.may == CASCADE for flow in flows):
            reason = "this delete cascades to it, and fails if the table goes before its model does"
            yield from (_at(flow, "schema", reason) for flow in flows)

    def _made_by_a_package(self, subject: Subject) -> Iterator[Doubt]:
        definitions = self._stores.definitions(subject)
        if definitions and all(each.origin == "migration" for each in definitions):
            yield from self._made_for_a_model(subject.name, definitions)
            yield from self._made_by_a_base(subject.name)

    def _made_by_a_base(self, name: Resource) -> Iterator[Doubt]:
        """`users_teams` may be the link table of a relation that `Team` inherits from a package's `TeamBase`."""
        linked = [table for table in self._referenced.get(name, ()) if last_part(table) in last_part(name)]
        for table in linked if len(linked) > 1 else ():
            classes = {each.location for each in self._schema.defined.get(table, ()) if each.origin == "model"}
            for lead in self._leads.get(table, ()):
                if lead.kind == "escape" and lead.location in classes:
                    reason = f"no scanned model maps it, and it may be a link table of {table}: {lead.reason}"
                    yield Doubt("escape", lead.location, name, reason)

    @cached_property
    def _referenced(self) -> dict[Resource, list[Resource]]:
        """By table, those that its foreign keys point to."""
        found = defaultdict(list)
        for table, dependents in sorted(self._schema.dependencies.items()):
            for each in {each.dependent for each in dependents if each.kind == "foreign-key"}:
                found[each].append(table)
        return found

    def _made_for_a_model(self, name: Resource, definitions: Sequence[SchemaChange]) -> Iterator[Doubt]:
        """A package that is given a model on import may add a table for it, such as `orders_audit` for `orders`.

        So may the base class of a model that the scan does not know, whose table only a migration shows.
        """
        for cut in reversed([found.start() for found in re.finditer("_", name)]):
            owner = Resource(name[:cut])
            made = self._schema.defined.get(owner, ())
            has_unknown_model = made and all(each.origin == "migration" and each.path.endswith(".py") for each in made)
            for lead in self._leads.get(owner, ()):
                is_on_import = lead.kind == "escape" and lead.strong and lead.function == "<module>"
                is_maker = is_on_import or (has_unknown_model and not self._uses.named(owner))
                if is_maker and any(each.repo == lead.location.repo for each in definitions):
                    reason = f"no scanned model maps it, and it is named after {lead.resource}: {lead.reason}"
                    yield Doubt("escape", lead.location, name, reason)

    def _of_a_task_queue(self, subject: Subject, access: Access) -> Iterator[Doubt]:
        """A task queue fills and empties its own keys. Celery names a list after its queue, which may be any word."""
        flows = self._uses.flows_of(subject)
        is_watched = access == "write" and all(flow.operation in _LOOKS_AT_A_LIST for flow in flows)
        if _OF_TASK_QUEUES.match(subject.name.name) or (is_watched and self._sends_tasks):
            reason = "it may be a key of a task queue, whose library reads and writes it"
            yield from (_at(flow, "escape", reason) for flow in flows)

    def _of_a_file_storage(self, subject: Subject) -> Iterator[Doubt]:
        reason = "it is the bucket of a Django storage, which file fields and static files use too"
        flows = self._uses.flows_of(subject)
        yield from (_at(flow, "escape", reason) for flow in flows if flow.details.rule.startswith("storages."))

    @cached_property
    def _undefined_views(self) -> list[tuple[str, Flow]]:
        """The reads of what nothing defines and is named as a view, each with the rest of that name."""
        found = []
        for name in sorted(each for each in self._uses.names if each.kind == "db" and each not in self._schema.defined):
            stem, count = _VIEW_MARK.subn("", name.name.rpartition(".")[2])
            if count and stem:
                found += [(stem, group.first) for group in self._uses.named(name) if not group.first.writes]
        return found

    @cached_property
    def _sends_tasks(self) -> bool:
        return any(flow.kind == "task" and flow.writes for flow in self._stores.flows)

    def _of_table(self, subject: Subject, access: Access) -> Iterator[Doubt]:
        name, flows = subject.name, self._uses.flows_of(subject)
        if "*" in name.rpartition(".")[2]:
            reason = "a part of its name is known only at run time, so other code may name it in another way"
            yield from (_at(flow, "wildcard", reason) for flow in flows)
        if access == "read":
            for trigger in self._triggers.get(name, ()):
                yield Doubt("schema", trigger, name, "a trigger passes on the rows that are written to it")
            for stem, flow in self._undefined_views:
                if f"{name.name.rpartition('.')[2]}_".startswith(f"{stem}_"):
                    yield _at(flow, "schema", f"no scanned code defines {flow.resource}, which may be a view of it")
            return
        yield from self._through_its_owner(name)
        for view in (each for each in self._schema.dependents(name) if each.kind == "view"):
            for flow in self._uses.flows_of(Subject(view.dependent)):
                if WRITER.provides(flow) and flow.operation in ("INSERT", "UPDATE") and not flow.details.view:
                    yield _at(flow, "schema", f"this writes to {view.dependent}, which is a view of it")

    def _through_its_owner(self, name: Resource) -> Iterator[Doubt]:
        """Code that is given a model may set its many-to-many fields, and so fill `items_tags` for `items`."""
        for cut in (found.start() for found in re.finditer("_", name)):
            owner = Resource(name[:cut])
            is_linked = any(each.dependent == name for each in self._schema.dependents(owner))
            for lead in self._leads.get(owner, ()) if is_linked else ():
                if lead.access == "any" and lead.strong == (lead.kind == "escape"):
                    yield Doubt("escape", lead.location, owner, f"it may be a link table of {owner}: {lead.reason}")

    @cached_property
    def _triggers(self) -> dict[Resource, list[Location]]:
        """By table, its triggers that write another table. One that sets a timestamp does not."""
        found = defaultdict(list)
        for written in sorted({flow.resource for flow in self._stores.flows if flow.details.view and flow.writes}):
            for each in self._schema.dependents(written):
                if each.kind == "trigger" and each.dependent != written:
                    found[each.dependent].append(each.location)
        return found

    @cached_property
    def _task_modules(self) -> set[str]:
        """The folders and modules that hold a task."""
        paths = {flow.path for flow in self._stores.flows if flow.kind == "task" and not flow.writes}
        return {part for path in paths for part in path.removesuffix(".py").split("/")}


def _at(flow: Flow, kind: DoubtKind, reason: str) -> Doubt:
    return Doubt(kind, flow.location, flow.resource, reason, flow.operation)
