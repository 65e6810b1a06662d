"""Columns that the change drops or renames."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.findings import DROP, HOW_TO_DROP, WHERE_TO_LOOK, Finding, Place
from analyzer.check.pairing import in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.graph import short_name
from analyzer.flows.location import CodeNode, Location
from analyzer.flows.resource import UNKNOWN_COLUMN, Resource
from analyzer.flows.schema import Column, Schema, SchemaChange, replay_schema
from analyzer.flows.tsv import FlowFile
from analyzer.queries.columns import MAP, ColumnDoubts, ColumnUses
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Subject
from analyzer.sources.kinds import is_sql


def find_dropped_columns(change: Change) -> Iterator[Finding]:
    """A finding for each. One of the kind `column-dropped` with nothing `broken` is cleared, unless a log objects."""
    columns = _Columns(change)
    yield from columns.by_statement()
    yield from columns.by_omission()


class _Columns:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._then, self._now = _own_schema(change.before, change.repo), _own_schema(change.after, change.repo)

    def by_statement(self) -> Iterator[Finding]:
        for column in _all(self._now):
            drop, was = column.removed, self._then.column(column.resource)
            if drop is None or self._table_goes(column.resource) or (was and not was.exists):
                continue
            doubt = self._change.doubt_about_gain(Flow(drop.file, 0, "", column.resource, True))
            what = f"renamed to {drop.renamed_to.column}" if drop.renamed_to else "dropped"
            finding = self._finding(column.resource, what, Place(drop.path, max(drop.line, 1)), doubt, drop)
            # A change may add a column for its own use, and drop it again.
            if was or finding.broken or not self._then.lists_all_columns(column.resource.table):
                yield finding

    def by_omission(self) -> Iterator[Finding]:
        """Where the schema is declared rather than migrated, a column goes when its definition does."""
        change = self._change
        unread = {each.path for each in change.after.unread if each.repo == change.repo}
        for column in _all(self._then):
            name = column.resource
            if not column.defined or self._now.column(name) or not self._now.lists_all_columns(name.table):
                continue
            made = column.defined[0]
            if self._table_goes(name) or made.path in unread:
                continue
            is_sure = is_sql(made.path) and not change.edits.is_deleted(made.path)
            doubt = "" if is_sure else "no statement drops it; a database that has it keeps it"
            finding = self._finding(name, "no longer created", change.edits.follow(made.path, made.line), doubt)
            if is_sure or finding.broken:
                yield finding

    def _table_goes(self, column: Resource) -> bool:
        """Then the finding is about the table."""
        return column.table in self._now.removed

    def _finding(
        self, name: Resource, what: str, changed: Place, doubt: str, drop: SchemaChange | None = None
    ) -> Finding:
        subject, renamed = self._uses.subject(name, self._change.repo), bool(drop and drop.renamed_to)
        # A script may copy from a column and then drop it.
        script = drop.file if drop and is_sql(drop.path) else ""
        named, whole = (
            [flow for flow in flows if flow.code != script or flow.details.view]
            for flows in ([*self._uses.named(subject), *self._left_behind(subject)], self._uses.whole(subject))
        )
        # An ORM's "all fields" are those of the model, whichever they are. A rename leaves an INSERT's order as it is.
        whole = [flow for flow in whole if not flow.by_orm and not (renamed and flow.writes)]
        users = [*in_reading_order([*named, *self._by_position(whole)]), *self._uses.mappings(subject)]
        unsure = min((self._doubt_about(flow, name, renamed) for flow in users), default="")
        used = Finding("column-dropped", name, f"{name} is {what}, but {_how_used(users)}", changed, users)
        if users and not unsure:
            return replace(used, doubt=doubt, help=HOW_TO_DROP)
        # A foreign key follows a column to its new name.
        doubts = self._doubts.against_drop(subject).without(
            lambda each: (renamed and each.kind == "schema") or each.file == script
        )
        if doubts.naming or (doubts and not users and not whole):
            doubt = doubt or ("" if doubts.naming else "only a flow whose columns the scan cannot tell could use it")
            message = f"{name} is {what}, but may still be used"
            return Finding("unproven", name, message, changed, users, [], doubt, WHERE_TO_LOOK, DROP, doubts=doubts)
        if users:
            return replace(used, doubt=doubt or unsure, help=HOW_TO_DROP)
        if whole:
            message = f"{name} is {what}, and is among all the columns that a statement takes"
            doubt = "the statement does not name it and still runs, but code that handles its rows may need it"
            return replace(used, message=message, broken=whole, doubt=doubt, help=WHERE_TO_LOOK, doubts=doubts)
        return replace(used, message=f"{name} is {what}, and nothing uses it")

    def _by_position(self, whole: list[Flow]) -> Iterator[Flow]:
        """An INSERT without a list of columns now has one value too many, unless it was changed or copies rows."""
        edits, copying = self._change.edits, {flow.location for flow in self._all_reads}
        for flow in whole:
            is_changed = flow.repo == edits.repo and edits.old_lines(flow.path) != edits.new_lines(flow.path)
            if flow.operation == "INSERT" and flow.location not in copying and not is_changed:
                yield flow

    def _doubt_about(self, user: Flow, name: Resource, renamed: bool) -> str:
        if user.resource != name:
            return f"only a name with a wildcard fits it: {user.resource}"
        if renamed and user.details.view and Resource.of("db", user.details.view) in self._change.stores.schema.defined:
            return "only views use it, and some databases carry a view over to the new name"
        # The code is wrong as it stands, even if it is only one of the things that its line may do.
        return user.details.guess

    def _left_behind(self, subject: Subject) -> Iterator[Flow]:
        """Uses at the base whose lines are unchanged, though the scan no longer finds them.

        Once a model has lost a field, `seat.row_code` is no flow of any column, and yet it fails.
        """
        change, column = self._change, subject.name
        fields = {each.details.function.rpartition(".")[2] for each in self._uses_before.mappings(subject)}
        if any(map(self._is_redefined, fields)):
            return
        spelled = re.compile(rf"(?:\b|__)(?:{'|'.join(map(re.escape, {column.column, *fields}))})(?:\b|__)", re.I)
        for flow in self._uses_before.named(subject):
            now = change.as_it_is_now(flow.location)
            if now is None or any(name.column != UNKNOWN_COLUMN for name in self._gained(flow.location, now)):
                continue
            is_spelled = flow.repo != change.repo or spelled.search(change.edits.new_text(now.path, now.line))
            is_untold = column.with_column(UNKNOWN_COLUMN) in self._gained(flow.location, now)
            is_same = flow.repo != change.repo or change.edits.old_lines(flow.path) == change.edits.new_lines(now.path)
            if column not in self._on_line[1][now] and ((flow.by_orm and is_spelled) or (is_untold and is_same)):
                yield replace(flow, code=CodeNode.of(now.repo, now.path), line=now.line, caller=now.path)

    def _gained(self, then: Location, now: Location) -> set[Resource]:
        return self._on_line[1][now] - self._on_line[0][then]

    def _is_redefined(self, field: str) -> bool:
        """Whether the change gives a field's name to something else: a property, a relation or another field."""
        change = self._change
        then, now = ({each.id for each in graph.symbols if short_name(each.id) == field} for graph in change.graphs)
        assigned = re.compile(rf"^(?:self\.)?{re.escape(field)}(?::[^=]+| )= .*[^,]$", re.MULTILINE)
        models = {each.path for each in change.after.schema if each.origin == "model" and each.repo == change.repo}
        return bool(now - then) or any(assigned.search(change.edits.written_in(path) or "") for path in models)

    @cached_property
    def _on_line(self) -> list[dict[Location, set[Resource]]]:
        """The columns that each line names, at the base and now."""
        found: list[dict[Location, set[Resource]]] = [defaultdict(set), defaultdict(set)]
        for lines, file in zip(found, (self._change.before, self._change.after), strict=True):
            for flow in (flow for flow in file.columns if not flow.details.all_columns):
                lines[flow.location].add(flow.resource)
        return found

    @cached_property
    def _all_reads(self) -> list[Flow]:
        return [flow for flow in self._change.after.columns if flow.details.all_columns and not flow.writes]

    @cached_property
    def _uses(self) -> ColumnUses:
        return ColumnUses(self._change.after.columns, self._change.uses_after)

    @cached_property
    def _uses_before(self) -> ColumnUses:
        change = self._change
        return ColumnUses(change.before.columns, change.uses_before, replay_schema(change.before.schema))

    @cached_property
    def _doubts(self) -> ColumnDoubts:
        """With the keys of the base, since a drop takes a column's keys with it, and today's foreign keys."""
        change = self._change
        schema = replace(change.stores.schema, keys=self._uses_before.schema.keys)
        return ColumnDoubts(self._uses, Doubts(change.uses_after, change.leads, change.after.unread), schema)


def _own_schema(file: FlowFile, repo: str) -> Schema:
    """What the repository's own statements make. Another's table of the same name keeps none of its columns."""
    return replay_schema(each for each in file.schema if each.repo == repo and each.origin != "model")


def _all(schema: Schema) -> Iterator[Column]:
    return (each for table in schema.columns.values() for name, each in table.items() if name != UNKNOWN_COLUMN)


def _how_used(users: list[Flow]) -> str:
    return "a model still maps it" if all(flow.operation == MAP for flow in users) else "is still used"
