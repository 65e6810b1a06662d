"""A table as dbt names it, and as it stands in the SQL that we render."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from analyzer.flows.resource import Resource
from analyzer.sql.names import object_name
from analyzer.sql.splitter import UNKNOWN
from analyzer.templates.abstract.values import GAP, is_known, mark

_ANY = "dfg_any"
_LONGEST_NAME = 255
"""A placeholder may be used as a name in turn, and would otherwise grow each time."""
_PLACEHOLDER = re.compile(r"db:dfg_relation_(\d+)\.([^#]*)(.*)")


class Table(NamedTuple):
    """A part may be empty, or hold the marks of unknown text."""

    database: str
    schema: str
    identifier: str

    @property
    def is_known(self) -> bool:
        return bool(self.schema) and is_known(self.schema + self.identifier)


class Spelling:
    """Turns tables into placeholders in SQL, and both into resources.

    A placeholder always parses, whatever the real name holds, and no CTE can hide it.
    """

    def __init__(self) -> None:
        self._tables: dict[Table, int] = {}
        self._listed: list[Table] = []
        self._marks: dict[str, str] = {}

    def setting(self, name: str) -> str:
        """The mark that stands in a string for an environment variable without a value."""
        return self._marks.setdefault(name, mark(len(self._marks) + 1))

    def without_settings(self, sql: str) -> str:
        return sql.translate(dict.fromkeys(map(ord, self._marks.values()), UNKNOWN)) if self._marks else sql

    def placeholder(self, table: Table) -> str:
        if table not in self._tables:
            self._tables[table] = len(self._listed)
            self._listed.append(table)
        return f"dfg_relation_{self._tables[table]}.{_tail(table)}"

    def table_of(self, node: str) -> tuple[Table, str] | None:
        """The table that a node from the SQL reader stands for, and its `#column`.

        `{{ this }}_old` is another table. A placeholder that a template cut up is an unknown one.
        """
        found = _PLACEHOLDER.fullmatch(node)
        if not found or int(found[1]) >= len(self._listed):
            return (Table("", "", GAP), "") if "dfg_relation_" in node or _ANY in node else None
        table = self._listed[int(found[1])]
        suffix = found[2].removeprefix(_tail(table)) if found[2].startswith(_tail(table)) else ""
        return table._replace(identifier=table.identifier + suffix.replace("*", GAP)), found[3]

    def resource(self, table: Table) -> Resource:
        """Leaves out a database that is not known, and a schema of which nothing is."""
        schema = table.schema if table.schema.strip(GAP) else ""
        database = table.database if schema and is_known(table.database) else ""
        parts = (
            part.strip("\"`[]'").lower().replace(_ANY, GAP).replace(GAP, UNKNOWN)
            for part in (database, schema, table.identifier)
        )
        return Resource.of("db", object_name(tuple(filter(None, parts))).translate(self._settings()))

    def _settings(self) -> Mapping[int, str]:
        return {ord(each): f"${{{name}}}" for name, each in self._marks.items()}


def _tail(table: Table) -> str:
    """The real schema and name as far as they are plain words, since SQL may qualify a column by the name."""
    return ".".join(
        re.sub(r"\W", "_", part[:_LONGEST_NAME].lower(), flags=re.ASCII) if part and is_known(part) else _ANY
        for part in table[1:]
    )
