"""Which columns each table has, as statements add, drop and rename them and models map them."""

from collections import defaultdict
from collections.abc import Container, Iterable

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN, Resource
from analyzer.flows.schema.changes import SchemaChange


class Column(Struct):
    """A column that a table has, or once had."""

    resource: Resource
    defined: list[SchemaChange] = []
    """The statement that added it or gave it its name, in each repository where it still stands."""
    mapped: list[SchemaChange] = []
    """Each model's field that maps it. Their `name` is like `User.email`."""
    removed: SchemaChange | None = None
    """The drop or rename that took it away for good. If that was of its whole table, the change has a `cause`."""

    @property
    def exists(self) -> bool:
        return self.removed is None


Columns = dict[Resource, dict[str, Column]]
"""By table, then by name. A table whose list may be incomplete has a column called `UNKNOWN_COLUMN`."""

_Changes = dict[Resource, dict[str, SchemaChange]]


class ColumnReplay:
    """The columns after one repository's statements."""

    def __init__(self) -> None:
        self.standing: _Changes = defaultdict(dict)
        self.removed: _Changes = defaultdict(dict)
        self.mapped: list[SchemaChange] = []
        self.steps: list[SchemaChange] = []
        self.copies: list[SchemaChange] = []
        """The tables that take all the columns of another, which is not known at that point or is their parent."""
        self.types: dict[Resource, dict[str, str]] = defaultdict(dict)
        """By table and column, the types that users define, without their schemas."""
        self._early: dict[Resource, SchemaChange] = {}

    def apply(self, change: SchemaChange, *, table_is_known: bool) -> None:
        """A drop or rename that comes before its table's creation waits until the end.

        That happens where one tool creates a table and another changes it, since their order is not known.
        """
        table, name = change.resource.table, change.resource.column
        if not table_is_known and change.action != "drop" and change.origin != "model":
            # The same tool brings back what it had dropped.
            self._early.pop(change.renamed_to or change.resource, None)
        if change.origin == "model":
            self.mapped.append(change)
        elif name == ALL_COLUMNS and change.action == "drop":
            # The table is replaced. Other scripts than migrations run in no known order, so none has the last word.
            if change.origin == "migration":
                self.remove_table(replace(change, resource=table))
        elif name == ALL_COLUMNS:
            self._copy(change)
        elif change.action == "create":
            self.steps += [change] if name != UNKNOWN_COLUMN else []
            self._add(change.resource, change)
        elif not table_is_known and name not in self.standing[table]:
            self._early[change.resource] = change
        else:
            self.steps.append(change)
            self.standing[table].pop(name, None)
            self.removed[table][name] = change
            type = self.types[table].pop(name, "")
            if change.action == "rename":
                self.types[table][change.renamed_to.column] = type
                self._add(change.renamed_to, change)

    def _add(self, column: Resource, change: SchemaChange) -> None:
        self.standing[column.table].setdefault(column.column, change)
        self.removed[column.table].pop(column.column, None)

    def _copy(self, change: SchemaChange) -> None:
        names = [] if change.relation else list(self.standing.get(change.target, ()))
        for name in names:
            column = change.resource.with_column(name)
            self.apply(replace(change, resource=column), table_is_known=True)
        if not names:
            self.copies.append(change)

    def remove_table(self, change: SchemaChange) -> None:
        """The columns of a renamed table go with it. A later table of the old name may bring them back."""
        table = change.resource
        types = self.types.pop(table, {})
        if change.action == "rename":
            self.types[change.renamed_to] = types
        for name, made in self.standing.pop(table, {}).items():
            gone = replace(change, action="drop", kind="column", renamed_to=Resource(""), cause=table)
            self.removed[table][name] = replace(gone, resource=table.with_column(name))
            if change.action == "rename":
                column = change.renamed_to.with_column(name)
                self._add(column, replace(made, action="create", resource=column, renamed_to=Resource("")))
        self.copies = [
            replace(each, resource=change.renamed_to.with_column(ALL_COLUMNS)) if each.resource.table == table else each
            for each in self.copies
            if each.resource.table != table or change.action == "rename"
        ]

    def finish(self, existing: Container[Resource]) -> None:
        """Applies what waited. A table that was made again without some columns has dropped them, as SQLite's do."""
        while self._early:
            self.apply(self._early.pop(next(iter(self._early))), table_is_known=True)
        copied = {each.resource.table for each in self.copies}
        for table, removed in self.removed.items():
            removed.pop(UNKNOWN_COLUMN, None)
            lost = [name for name, change in removed.items() if change.cause] if table in existing else []
            for name in lost:
                if UNKNOWN_COLUMN in self.standing[table] or table in copied:
                    del removed[name]
                else:
                    self.steps.append(removed[name])


def joined_columns(replays: Iterable[tuple[ColumnReplay, Container[Resource]]]) -> Columns:
    """The columns of all repositories, each given with the tables that its statements create.

    A column that one drops from its own table still exists if another creates a table of that name too.
    """
    found: Columns = {}

    def column(resource: Resource) -> Column:
        return found.setdefault(resource.table, {}).setdefault(resource.column, Column(resource))

    replays = list(replays)
    for replay, _ in replays:
        for table, changes in replay.standing.items():
            for name, change in changes.items():
                column(table.with_column(name)).defined.append(change)
        for change in replay.mapped:
            column(change.resource).mapped.append(change)
    for replay, own in replays:
        for table, changes in replay.removed.items():
            for change in changes.values():
                each = column(change.resource)
                if not (each.defined and (table in own or change.cause)):
                    each.removed, each.defined = change, []
    copies = [change for replay, _ in replays for change in replay.copies]
    while copies:
        # A copy of a copy comes second, unless they form a circle.
        waiting = {change.resource.table for change in copies}
        ready = [change for change in copies if change.target not in waiting] or copies
        for change in ready:
            names = [name for name, each in found.get(change.target, {}).items() if each.exists]
            for name in names or [UNKNOWN_COLUMN]:
                each = column(change.resource.with_column(name))
                if each.exists and not each.defined:
                    each.defined.append(replace(change, resource=each.resource))
        done = set(ready)
        copies = [change for change in copies if change not in done]
    return found
