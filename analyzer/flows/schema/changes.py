"""What a scan records of the schema, and the order in which it happens."""

import re
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from analyzer.flows.location import CodeNode, Location
from analyzer.flows.resource import NO_RESOURCE, Resource

Action = Literal["create", "drop", "rename", "depend", "detach", "use"]
"""`depend` adds a dependency and `detach` takes some away. `use` puts a schema on the search path of its file."""
Kind = Literal["table", "view", "column", "index", "trigger", "routine", "sequence", "schema"]
Origin = Literal["model", "migration", "ddl"]
Relation = Literal[
    "",
    "foreign-key",
    "view",
    "trigger",
    "routine",
    "default",
    "partition",
    "inheritance",
    "primary-key",
    "unique",
    "index",
    "reference",
    "type",
]

NAME_FIELDS = ("resource", "renamed_to", "target", "routine")
"""The fields of a recorded `SchemaChange` that hold a resource."""
TABLE_KINDS = ("table", "view")


class SchemaChange(Struct, frozen=True, order=True, array_like=True):
    """One thing that a model, migration or DDL statement says of the schema. `replay_schema` makes sense of them."""

    repo: str
    path: str
    line: int
    action: Action
    resource: Resource
    origin: Origin
    renamed_to: Resource = NO_RESOURCE
    sequence: int = 0
    """Orders migrations whose paths do not, as Alembic's revisions."""
    kind: Kind = "table"
    step: int = 0
    """Orders the statements of one line, such as those in one Python string."""
    cascade: bool = False
    """Whether a drop takes along what depends on it."""
    relation: Relation = ""
    target: Resource = NO_RESOURCE
    """The table that `resource` depends on. For the creation or drop of a trigger, the table that it is on.

    For the creation of the column `*`, the table whose columns are copied. (`CREATE OR REPLACE TABLE` drops `*`.)
    """
    routine: Resource = NO_RESOURCE
    """In place of `target`: the routine that a trigger or default calls."""
    name: str = ""
    """Of the constraint or trigger. For a column of a model, its field: `User.email`.

    A column depends on its type, which stands here. The drop or rename of a type has the kind `column` too.
    """
    columns: tuple[str, ...] = ()
    """Those of `resource` that hold the key, index or default."""
    on_delete: str = ""
    cause: Resource = NO_RESOURCE
    """Only in a replayed history: the object whose drop or rename implied this one."""

    @property
    def location(self) -> Location:
        return Location(self.repo, self.path, self.line)

    @property
    def file(self) -> CodeNode:
        return CodeNode.of(self.repo, self.path)


class SchemaDependency(Struct, frozen=True, order=True):
    """While `dependent` is in use, `target` is needed.

    For a trigger or default, `dependent` is the table that has it, and `target` a table that its code uses. For the
    kind `routine`, `dependent` is the routine, whose callers are not known.
    """

    dependent: Resource
    target: Resource
    kind: Relation
    location: Location
    name: str = ""
    on_delete: str = ""


def in_order(changes: Iterable[SchemaChange]) -> list[SchemaChange]:
    """The changes as they happen.

    A line may run several strings, as a loop does, and each numbers its steps from 0. That shows where step 0 both
    creates and takes away. The order of such a line is not known, so its steps are ignored.
    """
    changes = set(changes)
    first = [change for change in changes if not change.step and change.kind != "column"]
    mixed = {change.location for change in first if change.action == "create"}
    mixed &= {change.location for change in first if change.action in ("drop", "rename", "detach", "use")}
    return sorted({replace(each, step=0) if each.location in mixed else each for each in changes}, key=migration_order)


def is_repeatable(path: str) -> bool:
    """Whether it is one of Flyway's migrations that run after all others, each time that they change."""
    return "R__" in path and path.rpartition("/")[2].startswith("R__")


def migration_order(change: SchemaChange) -> tuple[object, ...]:
    """Plain DDL comes before migrations; those go by `sequence`, by path with numbers as numbers, then by line."""
    parts = re.split(r"([0-9]+)", change.path)
    path = [(len(part.lstrip("0")), part.lstrip("0")) if at % 2 else (0, part) for at, part in enumerate(parts)]
    # Where one line's order is not known, `DROP TABLE IF EXISTS t` comes before `CREATE TABLE t` and its keys.
    rank = {"use": -1, "create": 1, "depend": 2}.get(change.action, 0)
    series = change.origin == "migration", is_repeatable(change.path), change.sequence
    return series, path, change.line, change.step, rank, change
