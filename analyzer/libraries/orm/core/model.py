"""A model, its columns, and a relation between two models."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from analyzer.evaluate.domain.definitions import ClassInfo, ModuleInfo
from analyzer.evaluate.domain.values import Value

OnDelete = Literal["", "SELECT", "UPDATE", "DELETE"]
"""What the ORM does to related rows when a row is deleted: nothing, look for them, empty their key, or delete them."""

Loading = Literal["lazy", "eager", "query", "write only", "raise", "none"]
"""When related rows are read: when the attribute is first used, with every row of the owner, when the query that the
attribute gives is run, only by a statement built from the attribute, only to delete the row, or never."""

FieldKind = Literal["column", "key", "one", "many", "generic key", "generic many"]
"""A plain column, a foreign key, a one-to-one or many-to-many field, or either side of a key to any model."""


class Place(NamedTuple):
    module: ModuleInfo
    line: int


def place_of(cls: ClassInfo, member: str = "") -> Place:
    """Where a class's own body assigns or annotates a member, else where the class starts."""
    return Place(cls.module, cls.lines.get(member, cls.node.line))


@dataclass(frozen=True, slots=True)
class Column:
    attribute: str
    """Its name in Python."""
    name: str
    """Its name in the database, or `UNKNOWN_COLUMN`."""
    place: Place | None
    """Where it is declared, which may be a mixin or an abstract base. None in a model that was not scanned."""
    primary_key: bool = False
    references: Value | None = None
    """For a foreign key, the table that it points to."""
    key_attribute: str = ""
    """For a foreign key whose `attribute` gives the related row, the attribute that gives the key: `customer_id`."""
    on_delete: str = ""
    """What the database itself does when the referenced row is deleted, in lower case: `cascade`, `set null`."""


@dataclass(frozen=True, slots=True)
class Field:
    """A member of a model's class body, in an ORM that declares both columns and relations as fields."""

    kind: FieldKind
    target: Value | None = None
    """A model, or the string that names one."""
    on_delete: OnDelete = ""
    related_name: str = ""
    related_query_name: str = ""
    through: Value | None = None
    """The model between the two sides of a many-to-many field, if the application names one."""
    db_table: Value | None = None
    db_column: Value | None = None
    null: bool = False
    primary_key: bool = False
    unique: bool = False
    parent_link: bool = False
    """Whether it joins a child's table to its parent's."""
    traits: frozenset[str] = frozenset()
    """Facts that only the ORM's own package reads."""
    place: Place | None = None


@dataclass(eq=False, repr=False)
class Model:
    """A mapped class, or a stand-in: a bare table, a choice of models, or a model that is not known.

    Each exists once and is compared by identity.
    """

    key: str
    """Identifies it inside handles."""
    name: str
    table: Value
    """With its schema."""
    cls: ClassInfo | None = None
    app: str = ""
    """The namespace in which strings name it: `shop` in `"shop.Order"`."""
    fields: dict[str, Field] = field(default_factory=dict)
    """Those of its own table, including the ones copied from abstract bases. Only a `FieldCatalog` fills it."""
    parents: list[Model] = field(default_factory=list)
    """The models that it inherits from, nearest first, if a part of each of its rows is in their tables."""
    stored_in: Model | None = None
    """The model whose table it uses, if it is a proxy or inherits a single table."""
    defines_table: bool = False
    """Whether its declaration says that the table exists. False if the table is reflected or unmanaged."""
    partial: bool = False
    """Whether it may have columns that the scanned code does not show, as from a base class that was not scanned."""
    abstract: bool = False
    """It has no one table: an abstract base, or a stand-in for which callers may name the real model."""
    choices: tuple[Model, ...] = ()
    """For a stand-in for one of several models, those models."""
    guess: str = ""
    """For a guessed stand-in, the reason for the guess."""

    @property
    def concrete(self) -> Model:
        return self.stored_in or self

    @property
    def is_unknown(self) -> bool:
        return self.key.startswith("?")

    @property
    def with_parents(self) -> list[Model]:
        """One model for each table that holds a part of its rows, its own first."""
        concrete = self.stored_in or self
        return (
            [concrete, *(each for each in concrete.parents if not each.stored_in)] if concrete.parents else [concrete]
        )

    @property
    def ancestry(self) -> list[Model]:
        """Itself and every model whose attributes it has, nearest first."""
        return [self, *(self.parents or (self.stored_in.ancestry if self.stored_in else ()))]

    @property
    def tables(self) -> list[Value]:
        return list(dict.fromkeys(each.table for each in self.with_parents))

    def with_field(self, name: str) -> Model | None:
        """The model in whose table a field is."""
        for each in self.with_parents:
            if name in each.fields:
                return each
        return None

    def all_fields(self) -> dict[str, Field]:
        return {name: spec for each in reversed(self.with_parents) for name, spec in each.fields.items()}

    def __repr__(self) -> str:
        return f"<model {self.key}>"


@dataclass(frozen=True, eq=False, slots=True)
class Relation:
    """One direction of a relation: from a row of `owner` to rows of `target`."""

    owner: Model
    name: str
    """The attribute of the owner's rows. Empty for a reverse relation that has none."""
    target: Model
    key_in: Literal["owner", "target", "link"]
    """Which table holds the foreign key."""
    many: bool
    through: Model | None = None
    """The link table between the two."""
    joined: tuple[Model, ...] = field(default=(), kw_only=True)
    """The further tables on the way, if the link is a join."""
    query_name: str = ""
    """For a reverse relation, its name in a lookup path."""
    loading: Loading = "lazy"
    on_delete: OnDelete = ""
    clears_link: bool = False
    """Whether deleting the owner's row deletes its rows in the link table."""
    deletes_orphans: bool = False
    """Whether a row that is taken out of the relation is deleted."""
    read_only: bool = False
    place: Place | None = None

    @property
    def models(self) -> list[Model]:
        """Those whose tables are read to follow it."""
        return [*self.target.with_parents, self.through, *self.joined] if self.through else self.target.with_parents

    @property
    def tables(self) -> list[Value]:
        return [each.table for each in self.models]
