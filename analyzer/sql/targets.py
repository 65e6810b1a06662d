"""Decides which items of its FROM list an UPDATE, DELETE or MERGE changes."""

from msgspec import Struct

from analyzer.sql.dialects import Dialect
from analyzer.sql.names import Name


class FromItem(Struct):
    """An item of a FROM list: a table, or a CTE or subquery whose own list is `body`. A change sets `operation`.

    `name` is a `str` for a file's path or URL.
    """

    name: Name | str
    alias: str
    body: "list[FromItem] | None" = None
    operation: str = ""

    @property
    def parts(self) -> Name:
        return () if isinstance(self.name, str) else self.name

    def is_called(self, parts: Name) -> bool:
        if self.alias:
            return parts == (self.alias,)
        shared = min(len(parts), len(self.parts))
        return shared > 0 and self.parts[-shared:] == parts[-shared:]


def mark_changed(sources: list[FromItem], targets: set[Name], operation: str, dialect: Dialect) -> None:
    """Sets `operation` on the tables that `targets` name. A target that names none of them means the first.

    A first item that only refers to a later one is removed from `sources`.
    """
    if operation != "MERGE" and not any(targets):
        _drop_repeated_target(sources, dialect)
    for target in targets or {()}:
        source = next((source for source in sources if source.is_called(target)), sources[0])
        # A change to a subquery goes to its first table. A recursive CTE may lead in a circle.
        passed = set()
        while source.body and id(source) not in passed:
            passed.add(id(source))
            source = source.body[0]
        source.operation = operation


def _drop_repeated_target(sources: list[FromItem], dialect: Dialect) -> None:
    """In `UPDATE o SET ... FROM orders o`, the first name only points into the FROM list."""
    first, *others = sources
    if first.alias:
        return
    same = [source for source in others if source.is_called(first.parts)]
    if not same and dialect.name == "tsql":
        aliased = [source for source in others if source.parts[-1:] == first.parts[-1:]]
        same = aliased if len(aliased) == 1 else []
    if same:
        sources[:] = [same[0], *(source for source in others if source is not same[0])]
