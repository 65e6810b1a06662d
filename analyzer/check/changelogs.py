"""What a change adds to Liquibase changelogs in XML, YAML or JSON. A scan reads only those in SQL."""

import dataclasses
import re
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from msgspec.structs import replace

from analyzer.check.states import State
from analyzer.flows.location import Location
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema import SchemaChange
from analyzer.program.documents import decoded, parse, rows, table, word
from analyzer.sources.selection import is_test
from analyzer.sources.snapshot import Snapshot
from analyzer.sql.changes import schema_changes
from analyzer.sql.reader import read_sql

_ROOT = "databaseChangeLog"
AFTER_ALL_OTHERS = 1 << 30
"""The `sequence` of a new change set. The database has run the old ones, whatever their files are called."""
_AS_SQL = {
    "createTable": "CREATE TABLE {tableName} ({columns})",
    "dropTable": "DROP TABLE {tableName}",
    "renameTable": "ALTER TABLE {oldTableName} RENAME TO {newTableName}",
    "createView": "CREATE VIEW {viewName} AS {selectQuery}",
    "dropView": "DROP VIEW {viewName}",
    "renameView": "ALTER VIEW {oldViewName} RENAME TO {newViewName}",
    "addColumn": "ALTER TABLE {tableName} ADD ({columns})",
    "dropColumn": "ALTER TABLE {tableName} DROP ({columns})",
    "renameColumn": "ALTER TABLE {tableName} RENAME COLUMN {oldColumnName} TO {newColumnName}",
    "dropForeignKeyConstraint": "ALTER TABLE {baseTableName} DROP CONSTRAINT {constraintName}",
    "dropProcedure": "DROP PROCEDURE {procedureName}",
    "sql": "{sql}",
}
_IN_A_SCHEMA = ("tableName", "oldTableName", "baseTableName", "viewName", "oldViewName", "procedureName")


class _Step(NamedTuple):
    """One change of a change set."""

    change_set: str
    kind: str
    fields: dict[str, str]
    columns: list[str]

    @property
    def sql(self) -> str:
        """Raises KeyError if a field is missing."""
        fields = {key: f'"{value}"' if key.endswith("Name") else value for key, value in self.fields.items()}
        if schema := fields.get("schemaName") or fields.get("baseTableSchemaName"):
            fields |= {key: f"{schema}.{fields[key]}" for key in _IN_A_SCHEMA if key in fields}
        columns = [f'"{name}"' for name in self.columns] or [fields.get("columnName", "")]
        sql = _AS_SQL[self.kind].format_map(fields | {"columns": ", ".join(columns)})
        return fields["selectQuery"] if self.fields.get("fullDefinition") == "true" else sql


def with_changelogs(after: State, repo: str, then: Snapshot, now: Snapshot) -> State:
    """The state after the change, with the new change sets in its schema."""
    new = _changelogs(now)
    if not new:
        return after
    old = _changelogs(then)
    applied = [step for path in old if old[path] != new.get(path) for step in _steps(path, old[path]) or ()]
    changes: list[SchemaChange] = []
    unread = []
    for path in (path for path in new if new[path] != old.get(path)):
        steps = _steps(path, new[path])
        if steps is None:
            unread.append(Unread(repo, path, "not a well-formed Liquibase changelog"))
        for line, step in _with_lines(steps or [], decoded(new[path])):
            if step in applied:
                continue
            try:
                sql = step.sql
            except KeyError as error:
                unread.append(Unread(repo, path, f"{step.kind} has no {error.args[0]}", line))
                continue
            if "${" in sql and re.search(r"(?i)\b(?:DROP|RENAME)\b", sql):
                unread.append(Unread(repo, path, f"{step.kind} takes a name from a property", line))
                continue
            place, sequence = Location(repo, path, line), AFTER_ALL_OTHERS + len(changes)
            changes += schema_changes(read_sql(sql, "postgres", True), place, "migration", sequence)
    # A changelog names tables as any migration does, which is no use of them.
    leads = [each for each in after.file.leads if each.location.repo != repo or each.location.path not in new]
    file = replace(after.file, schema=[*after.file.schema, *changes], leads=leads)
    return dataclasses.replace(after, file=file, newly_unreadable=[*after.newly_unreadable, *unread])


def _changelogs(snapshot: Snapshot) -> dict[str, bytes]:
    paths = (path for path in sorted(snapshot.paths) if path.lower().endswith((".xml", ".yaml", ".yml", ".json")))
    contents = ((path, snapshot.get(path) or b"") for path in paths)
    return {
        path: content
        for path, content in contents
        if _ROOT.encode() in content and b"changeSet" in content and not is_test(path, snapshot.get)
    }


def _steps(path: str, content: bytes) -> list[_Step] | None:
    """Without those of rollbacks. None if the file cannot be parsed."""
    if not path.lower().endswith(".xml"):
        documents = parse(decoded(content), "json" if path.lower().endswith(".json") else "yaml")
        return [step for each in documents for step in _steps_of_document(each)] if documents else None
    try:
        return list(_steps_of_xml(ElementTree.fromstring(content.lstrip())))
    except (ElementTree.ParseError, ValueError, LookupError):
        return None


def _steps_of_xml(root: ElementTree.Element) -> Iterator[_Step]:
    for change_set in root.iterfind("{*}changeSet"):
        for change in change_set:
            if (kind := change.tag.rpartition("}")[2]) in _AS_SQL:
                text = "".join([change.text or "", *(each.tail or "" for each in change)]).strip()
                columns = [each.get("name", "") for each in change.iterfind("{*}column")]
                yield _Step(change_set.get("id", ""), kind, {"sql": text, "selectQuery": text} | change.attrib, columns)


def _steps_of_document(document: object) -> Iterator[_Step]:
    for entry in rows(table(document).get(_ROOT)):
        change_set = table(entry, "changeSet")
        changes = change_set.get("changes")
        for change in rows(changes) or [changes]:
            for kind, given in table(change).items():
                if kind in _AS_SQL:
                    fields = {str(key): str(value) for key, value in table(given).items() if key != "columns"}
                    columns = [word(table(each, "column").get("name")) for each in rows(table(given).get("columns"))]
                    yield _Step(str(change_set.get("id", "")), kind, fields or {"sql": word(given)}, columns)


def _with_lines(steps: list[_Step], text: str) -> Iterator[tuple[int, _Step]]:
    """The parsers keep no lines, so each step is looked for after its change set's id and the step before it."""
    at, change_set = 0, None
    for step in steps:
        start = rf"""\bid["']?\s*[:=]\s*["']?{re.escape(step.change_set)}""" if step.change_set != change_set else ""
        for pattern in (start, rf"""<(?:\w+:)?{step.kind}\b|\b{step.kind}["']?\s*:"""):
            if found := re.compile(pattern).search(text, at):
                at = found.end()
        change_set = step.change_set
        yield text.count("\n", 0, at) + 1, step
