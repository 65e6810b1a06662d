"""A table, queue, key, bucket or endpoint."""

import re
import sys
from typing import Self

_DEFAULT_SCHEMA = re.compile(r"^(?:public|dbo|main)\.(?=[^.]+$)")

ROUTINE = "routine"
"""The kind of a call of a stored routine, until linking puts the routine's own flows in its place."""
UNKNOWN_COLUMN = "?"
"""`db:users#?` is a use of columns that cannot be told."""
ALL_COLUMNS = "*"
"""Stands for every column of a table until the schema lists them."""


class Resource(str):
    """A resource's full name, `kind:name` or `db:table#column`, with its parts as attributes.

    It is a string, so it prints, sorts and serves as a key just as it is spelled:

        Resource("db:users#email").kind    # "db"
        Resource.of("s3", "invoices")      # "s3:invoices"

    The name may hold `*`, `${SETTING}` or `?`. The module `names` says when two names mean one resource.
    """

    __slots__ = ("kind",)
    kind: str

    def __new__(cls, text: str) -> Self:
        self = super().__new__(cls, text)
        self.kind = sys.intern(str(text).partition(":")[0])
        return self

    @classmethod
    def of(cls, kind: str, name: str, column: str = "") -> Self:
        return cls(f"{kind}:{name}#{column}" if column else f"{kind}:{name}")

    @classmethod
    def unknown(cls, kind: str) -> Self:
        """`db:?`, the resource of a flow whose name cannot be told."""
        return cls.of(kind, "?")

    @classmethod
    def as_scanned(cls, typed: str) -> Self:
        """A name that a user typed, as a scan spells it: `DB:public.Orders` is `db:orders`."""
        kind, colon, name = typed.strip().partition(":")
        if kind.lower() == "db" and "${" not in name:
            name = without_default_schema(name.lower())
        return cls(f"{kind.lower()}{colon}{name}")

    @property
    def name(self) -> str:
        """Without the kind and the column."""
        return self._name_and_column()[0]

    @property
    def column(self) -> str:
        """Empty unless this is one column of a table."""
        return self._name_and_column()[1]

    @property
    def table(self) -> "Resource":
        """The table of a column. Any other resource is its own."""
        name, column = self._name_and_column()
        return Resource.of(self.kind, name) if column else self

    def with_column(self, column: str) -> "Resource":
        """A column of this table, or another column of this column's table."""
        return Resource.of(self.kind, self.name, column)

    def _name_and_column(self) -> tuple[str, str]:
        rest = self[len(self.kind) + 1 :]
        if self.kind == "db":
            table, _, column = rest.rpartition("#")
            if table and column:
                return table, column
        return rest, ""

    @property
    def host(self) -> str:
        """An endpoint's host or, for a scanned route, its repository."""
        return self.name.partition("/")[0]

    @property
    def url_path(self) -> str:
        """An endpoint's path with its leading slash; empty if it has none."""
        _, slash, path = self.partition("/")
        return slash + path

    def on_host(self, host: str) -> "Resource":
        """The endpoint with the same path on another host."""
        return Resource.of("http", host + self.url_path)

    @property
    def on_any_host(self) -> "Resource":
        """A name that is equal for endpoints with equal paths."""
        return Resource.of("http", "host" + (self.url_path or "/"))


NO_RESOURCE = Resource("")
"""False in a test, for a field that may name no resource."""


def without_default_schema(table: str) -> str:
    return _DEFAULT_SCHEMA.sub("", table)
