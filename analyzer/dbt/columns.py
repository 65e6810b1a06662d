"""The columns that a model's SQL uses and defines, under the real names of their tables."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from analyzer.dbt.tables import Spelling, Table
from analyzer.flows.resource import ALL_COLUMNS, UNKNOWN_COLUMN, Resource
from analyzer.sql.model import ColumnAccess, Definition, Statement

PassedOn = Mapping[Table, Callable[[], list[Resource]]]
"""For each ephemeral model, the tables whose columns it hands on with a `*`."""


def with_real_names(statement: Statement, spelling: Spelling, passed_on: PassedOn) -> Statement:
    """Keeps only its columns, and the definitions of columns."""
    names = _Names(spelling, passed_on)
    columns = tuple(found for each in statement.column_accesses() for found in names.access(each))
    definitions = tuple(names.definition(each) for each in statement.definitions if each.kind == "column")
    return replace(statement, accesses=(), columns=columns, definitions=definitions)


class _Names:
    def __init__(self, spelling: Spelling, passed_on: PassedOn) -> None:
        self._spelling, self._passed_on = spelling, passed_on

    def access(self, column: ColumnAccess) -> Iterator[ColumnAccess]:
        """An ephemeral model's own file uses the columns that it names. Any other is one of those that it hands on."""
        is_indirect = any(self._ephemeral(node) for scope in column.scopes for node in scope)
        is_named = column.name not in (ALL_COLUMNS, UNKNOWN_COLUMN)
        scopes = [
            tuple(each for node in scope for each in self._tables(node, is_named=is_named)) for scope in column.scopes
        ]
        if any(scopes) and not (is_indirect and column.match == "shared"):
            match = "word" if is_indirect and column.match != "alias" else column.match
            yield replace(column, scopes=tuple(filter(None, scopes)), match=match)

    def definition(self, definition: Definition) -> Definition:
        resource = self._real(definition.resource)
        if self._ephemeral(definition.target):
            return replace(definition, resource=resource.table.with_column(UNKNOWN_COLUMN), target="")
        return replace(definition, resource=resource, target=definition.target and self._real(definition.target))

    def _tables(self, node: str, *, is_named: bool) -> list[Resource]:
        if table := self._ephemeral(node):
            return self._passed_on[table]() if is_named else []
        return [self._real(node)]

    def _ephemeral(self, node: str) -> Table | None:
        found = self._spelling.table_of(node)
        return found[0] if found and found[0] in self._passed_on else None

    def _real(self, node: str) -> Resource:
        found = self._spelling.table_of(node)
        return Resource(self._spelling.resource(found[0]) + found[1] if found else node)
