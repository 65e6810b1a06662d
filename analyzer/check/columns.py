"""Columns that the change drops or renames."""

from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.findings import DROP, HOW_TO_DROP, WHERE_TO_LOOK, Finding, Place
from analyzer.check.pairing import in_reading_order
from analyzer.flows.flow import Flow
from analyzer.flows.location import Location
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
    yield from columns.of_unknown_type()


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
            what += f" along with the type {drop.name}" if drop.cascade and drop.name else ""
            finding = self._finding(column.resource, what, Place(drop.path, max(drop.line, 1)), doubt, drop)
            # A column that the base did not have matters only to code that names it.
            is_named = any(not flow.details.all_columns for flow in finding.broken)
            if was or is_named or not self._then.lists_all_columns(column.resource.table):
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

    def of_unknown_type(self) -> Iterator[Finding]:
        """Types that are dropped with CASCADE, where not all columns come from SQL files, which give their types."""
        change = self._change
        then, now = (
            {
                (each.path, each.resource): each
                for each in file.schema
                if (each.repo, each.action, each.relation) == (change.repo, "drop", "type")
            }
            for file in (change.before, change.after)
        )
        drops = [drop for key, drop in now.items() if key not in then]
        if not drops:
            return
        paths = {each.path for column in _all(self._then) for each in column.defined}
        if paths and all(map(is_sql, paths)):
            return
        for drop in drops:
            yield Finding(
                "unproven",
                drop.resource,
                f"the type {drop.resource.name} is dropped with CASCADE, which drops every column of that type",
                Place(drop.path, max(drop.line, 1)),
                doubt="the scan does not know the type of every column",
                help="leave CASCADE out, so that the database refuses while a column has the type",
                detail=DROP,
            )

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
            for flows in ([*self._uses.named(subject), *self._no_longer_told(subject)], self._uses.whole(subject))
        )
        # An ORM's "all fields" are those of the model, whichever they are. A rename leaves an INSERT's order as it is.
        whole = [flow for flow in whole if not flow.by_orm and not (renamed and flow.writes)]
        named = self._without_lookalikes(subject, named)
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

    def _without_lookalikes(self, subject: Subject, named: list[Flow]) -> list[Flow]:
        """A field `key` that is gone may have been the column `key` or `key_id`. If both were, it was the first."""
        stem = subject.name.with_column(subject.name.column.removesuffix("_id"))
        other = self._now.column(stem)
        if stem == subject.name or other is None or other.exists:
            return named
        fields = {flow.details.function.rpartition(".")[2] for flow in self._uses_before.mappings(subject)}
        if stem.column in fields:
            return named
        taken = {flow.location for flow in self._uses.named(replace(subject, name=stem))}
        return [flow for flow in named if not flow.by_orm or flow.location not in taken]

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

    def _no_longer_told(self, subject: Subject) -> Iterator[Flow]:
        """Uses at the base, in unchanged files, that have turned into `#?` because the schema has lost the name."""
        edits, (then, now) = self._change.edits, self._untold
        for flow in self._uses_before.named(subject):
            is_same = flow.repo != edits.repo or edits.old_lines(flow.path) == edits.new_lines(flow.path)
            key = flow.location, subject.name.table
            if is_same and key in now and key not in then and not self._now.column(subject.name):
                yield flow

    @cached_property
    def _untold(self) -> list[set[tuple[Location, Resource]]]:
        """The lines whose columns cannot be told, each with its table: at the base, and now."""
        return [
            {(flow.location, flow.resource.table) for flow in file.columns if flow.resource.column == UNKNOWN_COLUMN}
            for file in (self._change.before, self._change.after)
        ]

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
        """With the keys and fields of the base, which a drop takes along, and today's foreign keys."""
        change, then = self._change, self._uses_before.schema
        schema = replace(change.stores.schema, keys=then.keys, columns=then.columns)
        return ColumnDoubts(self._uses, Doubts(change.uses_after, change.leads, change.after.unread), schema)


def _own_schema(file: FlowFile, repo: str) -> Schema:
    """What the repository's own statements make. Another's table of the same name keeps none of its columns."""
    return replay_schema(each for each in file.schema if each.repo == repo and each.origin != "model")


def _all(schema: Schema) -> Iterator[Column]:
    return (each for table in schema.columns.values() for name, each in table.items() if name != UNKNOWN_COLUMN)


def _how_used(users: list[Flow]) -> str:
    return "a model still maps it" if all(flow.operation == MAP for flow in users) else "is still used"
