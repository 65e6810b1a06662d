"""Tables and views that the change drops or renames."""

import posixpath
import re
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from analyzer.check.change import Change
from analyzer.check.findings import DROP, HOW_TO_DROP, WHERE_TO_LOOK, Finding, Place
from analyzer.check.pairing import in_reading_order, unpaired
from analyzer.flows.flow import Flow
from analyzer.flows.names import names_of
from analyzer.flows.resource import Resource
from analyzer.flows.schema import SchemaChange, migration_order, replay_schema
from analyzer.flows.schema.changes import is_repeatable
from analyzer.flows.schema.qualified import last_part
from analyzer.queries.doubt import NO_DOUBTS, DoubtList
from analyzer.queries.doubts import Doubts
from analyzer.queries.stores import Subject
from analyzer.queries.uses import Group
from analyzer.scan.annotate import is_migration
from analyzer.sources.kinds import is_sql


def find_dropped(change: Change) -> Iterator[Finding]:
    """A finding for each. One of the kind `table-dropped` with nothing `broken` is cleared, unless a log objects."""
    tables = _Tables(change)
    yield from tables.by_statement()
    yield from tables.by_omission()
    yield from tables.with_columns()


class _Tables:
    def __init__(self, change: Change) -> None:
        self._change = change
        named = {flow.resource for file in (change.before, change.after) for flow in file.flows}
        then, self._now = (
            [each for each in replay_schema(file.schema, named).history if each.repo == change.repo]
            for file in (change.before, change.after)
        )
        self._before = replay_schema(then)
        self._everywhere = replay_schema(change.after.schema)
        self._new = _new_statements(then, self._now)

    def by_statement(self) -> Iterator[Finding]:
        last = {each.resource: each for each in self._new if each.action != "create"}
        for name, drop in last.items():
            makers = [each for each in self._now if _makes(each, name)]
            if name in self._before.removed:
                continue
            if any(self._undoes(maker, drop) for maker in makers):
                yield from self._taken_along(drop) if drop.cascade else ()
                continue
            doubt = self._change.doubt_about_gain(Flow(drop.file, 0, "", name, True))
            if _is_program(drop) and any(map(_is_program, makers)):
                doubt = "the program that drops it also creates it"
            what = f"renamed to {drop.renamed_to}" if drop.renamed_to else "dropped"
            yield self._finding(name, what, Place(drop.path, max(drop.line, 1)), doubt, renamed=bool(drop.renamed_to))

    def _taken_along(self, drop: SchemaChange) -> Iterator[Finding]:
        """Other repositories' views on a table that is made again. CASCADE drops them, and nothing brings them back."""
        stores = self._change.stores
        subject = Subject(drop.resource, (), stores.home(drop.resource, drop.repo))
        for each in self._everywhere.dependents(drop.resource):
            if (
                each.kind == "view"
                and each.location.repo != drop.repo
                and stores.is_seen_from(subject, each.location.repo)
            ):
                place = Place(drop.path, max(drop.line, 1))
                found = self._finding(each.dependent, f"dropped along with {drop.resource}", place, "", renamed=False)
                # That its own repository creates it is no reason to doubt here.
                yield replace(found, doubt="") if found.broken else found

    def with_columns(self) -> Iterator[Finding]:
        """The views on a column that is dropped with CASCADE. Adding the column again does not bring them back."""
        change, schema = self._change, self._everywhere
        old = {(each.path, each.resource, each.name) for each in change.before.schema if each.cascade}
        old_types = {(path, last_part(name)) for path, name, _ in old}
        for drop in schema.column_history:
            if not drop.cascade or drop.cause or drop.repo != change.repo:
                continue
            column = schema.column(drop.resource)
            is_old = (drop.path, drop.resource, "") in old or (drop.path, drop.name) in old_types
            if is_old or not column:
                continue
            readers = (flow for flow in change.after.columns if flow.resource == drop.resource and not flow.ran_once)
            views = sorted({Resource.of("db", flow.details.view) for flow in readers if flow.details.view})
            views = [each for each in views if each in schema.defined and not self._is_made_after(each, drop)]
            for view in views:
                above = {each.dependent for each in schema.dependents(view) if each.kind == "view"}
                views += sorted(each for each in above.difference(views) if not self._is_made_after(each, drop))
            place, gone = Place(drop.path, max(drop.line, 1)), {view.name for view in views}
            for view in views:
                found = self._finding(view, f"dropped along with {drop.resource}", place, "", renamed=False, gone=gone)
                if found.broken or column.exists:
                    yield replace(found, doubt="") if found.broken else found

    def _is_made_after(self, name: Resource, drop: SchemaChange) -> bool:
        return any(_makes(each, name) and self._undoes(each, drop) for each in self._now)

    def _undoes(self, maker: SchemaChange, drop: SchemaChange) -> bool:
        """Whether the table is there again once the change has run."""
        later = migration_order(maker) > migration_order(drop)
        if maker.path == drop.path:
            # A Python program may run its CREATE after its DROP, wherever the two are written.
            return later or _is_program(drop)
        if is_repeatable(maker.path):
            return self._change.edits.old_lines(maker.path) != self._change.edits.new_lines(maker.path)
        if maker.origin == drop.origin == "migration":
            in_one_series = drop.sequence or posixpath.dirname(maker.path) == posixpath.dirname(drop.path)
            return later and bool(in_one_series or maker in self._new)
        return maker in self._new and drop.origin != "migration"

    def by_omission(self) -> Iterator[Finding]:
        """Where the schema is declared rather than migrated, a table goes when its CREATE does."""
        edits = self._change.edits
        mentioned = {name for each in self._now for name in (each.resource, each.renamed_to)}
        unread = {each.path for each in self._change.after.unread if each.repo == self._change.repo}
        for name, definitions in self._before.defined.items():
            statements = [each for each in definitions if each.origin != "model" and each.path not in unread]
            if not statements or name in mentioned or self._other_owners(name):
                continue
            path, line = statements[0].path, statements[0].line
            doubt = self._change.doubt_about_loss([Flow(statements[0].file, 0, "", name, True)])
            if edits.is_deleted(path) or not is_sql(path):
                doubt = doubt or "no statement drops it; something else may create it now"
            yield self._finding(name, "no longer created", edits.follow(path, line), doubt, renamed=False)

    def _finding(
        self, name: Resource, what: str, changed: Place, doubt: str, *, renamed: bool, gone: Container[str] = ()
    ) -> Finding:
        """`gone` are the views that go too, whose definitions are no uses."""
        change = self._change
        subject = Subject(name, (), change.stores.home(name, change.repo))
        # A script may fill a table, copy from it and drop it.
        script = f"{change.repo}:{changed.path}" if is_sql(changed.path) and what == "dropped" else ""

        def stays(user: Flow) -> bool:
            return user.details.view not in gone if user.details.view else user.code != script

        groups = [group for group in change.uses_after.of(subject) if any(map(stays, group.flows))]
        users = in_reading_order(
            [*(user for group in groups for user in group.flows if stays(user)), *self._without_model(name)]
        )
        unsure = min((self._doubt_about(group, name, renamed) for group in groups), default="")
        doubts = NO_DOUBTS if users and not unsure else self._doubts_about(subject, script, renamed)
        along = {each.location for each in self._everywhere.dependents(name) if each.dependent.name in gone}
        doubts = doubts.without(lambda each: each.kind == "schema" and each.location in along)
        if doubts.naming or (doubts and not users):
            message = f"{name} is {what}, but may still be used"
            doubt = doubt or ("" if doubts.naming else "only a flow whose name the scan cannot tell could be it")
            return Finding("unproven", name, message, changed, users, [], doubt, WHERE_TO_LOOK, DROP, doubts=doubts)
        message = f"{name} is {what}, but is still used" if users else f"{name} is {what}, and nothing uses it"
        if not users and (owners := sorted(self._other_owners(name))):
            message += (
                f"; {' and '.join(owners)} {'has its' if len(owners) == 1 else 'have their'} own table of this name"
            )
        return Finding("table-dropped", name, message, changed, users, [], doubt or unsure, HOW_TO_DROP)

    def _without_model(self, name: Resource) -> Iterator[Flow]:
        """The unchanged lines that used the table, and whose model went with it: `apps.get_model("shop", "Order")`."""
        for old, now in self._change.obscured.items():
            is_same_line = old.resource == name and self._change.edits.is_untouched(old)
            if is_same_line and old.by_orm and self._names_a_model(old, name):
                yield now

    def _names_a_model(self, flow: Flow, name: Resource) -> bool:
        """Whether the line has a string such as `"Order"` or `"shop.Order"` for the table `shop_order`."""
        words = re.findall(r"""(\w+)["']""", self._change.edits.old_text(flow.path, flow.line))
        return any(name.endswith(f"_{word.lower()}") for word in words)

    def _doubt_about(self, users: Group, name: Resource, renamed: bool) -> str:
        user = users.first
        if name not in names_of(user) and not self._is_only_fit(name, user):
            return f"only a name with a wildcard fits it: {user.resource}"
        if user.repo in self._other_owners(name):
            return f"{user.repo} creates a table of this name too, so it may have another database"
        if renamed and user.details.view:
            return "only views use it, and some databases carry a view over to the new name"
        return user.details.guess or (user.details.may and f"the use only may happen: {user.details.may}")

    def _is_only_fit(self, name: Resource, user: Flow) -> bool:
        """Whether `${SCHEMA}.orders` must be the dropped `sales.orders`, since no other schema has such a table."""
        is_left = any(
            last_part(each) == last_part(name)
            for each in self._everywhere.defined
            if each != name and self._change.stores.is_created(each)
        )
        return last_part(user.resource) == last_part(name) and not is_left

    def _doubts_about(self, subject: Subject, script: str, renamed: bool) -> DoubtList:
        """What may still use a dropped table. A drop cannot be undone, so remote doubts count too."""
        if subject.name not in self._before.defined and any(_makes(each, subject.name) for each in self._new):
            return NO_DOUBTS  # The change creates the table too, for its own use.
        found = self._doubts.about(subject).with_remote()
        # Foreign keys and triggers follow a table to its new name.
        return found.without(lambda doubt: (renamed and doubt.kind == "schema") or doubt.file == script)

    @cached_property
    def _doubts(self) -> Doubts:
        """The doubts, over the schema without the new drops, which would take each table's dependencies with it."""
        change = self._change
        drops = {each.location for each in self._new if each.action == "drop"}
        kept = (
            each
            for each in change.after.schema
            if each.action != "drop" or each.location not in drops or each.kind in ("routine", "trigger")
        )
        return Doubts(change.uses_after, change.leads, change.after.unread, schema=replay_schema(kept))

    def _other_owners(self, name: Resource) -> set[str]:
        """The other repositories whose statements create a table of this name. A model alone does not count."""
        definitions = self._everywhere.defined.get(name, ())
        return {each.repo for each in definitions if each.origin != "model"} - {self._change.repo}


def _new_statements(then: Sequence[SchemaChange], now: Sequence[SchemaChange]) -> list[SchemaChange]:
    def what(each: SchemaChange) -> Hashable:
        return each.action, each.resource, each.renamed_to

    keys: list[Callable[[SchemaChange], Hashable]] = [
        lambda each: (what(each), each.path, each.line),
        lambda each: (what(each), each.path),
        what,
    ]
    old, new = ([each for each in side if each.origin != "model"] for side in (then, now))
    for key in keys:
        old, new = unpaired(old, new, key, key)
    return new


def _makes(statement: SchemaChange, name: Resource) -> bool:
    made = statement.resource if statement.action == "create" else statement.renamed_to
    return statement.origin != "model" and made == name


def _is_program(statement: SchemaChange) -> bool:
    return statement.origin == "ddl" and not is_sql(statement.path) and not is_migration(statement.path)
