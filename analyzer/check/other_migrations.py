"""What the migrations that a change adds in other languages do to tables: Rails, Knex, Laravel and their like."""

import dataclasses
import re
from collections.abc import Iterator

from msgspec.structs import replace

from analyzer.check.changelogs import AFTER_ALL_OTHERS
from analyzer.check.states import State
from analyzer.flows.location import Location
from analyzer.flows.schema import SchemaChange
from analyzer.mentions.document import Document
from analyzer.mentions.languages import language_of
from analyzer.program.documents import decoded
from analyzer.sources.selection import is_test
from analyzer.sources.snapshot import Snapshot
from analyzer.sql.changes import schema_changes
from analyzer.sql.reader import read_sql

_PATH = re.compile(r"(?:^|/)migrat(?:e|ions?)/(?:[^/]+/)*\d{3}[^/]*\.(?:rb|[cm]?js|ts|php|cs|exs)$", re.IGNORECASE)
_DIRECTION = re.compile(r"\b(up|down)\b(?=\s*(?:[(:=]|do\b|\{|$))", re.IGNORECASE | re.MULTILINE)
_NAME = r"""[(\s]\s*(?:(?:name|newName|table):\s*)?["'`:]([\w.]+)["'`]?"""
_CALLS = {
    rf"\b(?:create_?table|Schema::create|create table){_NAME}": "CREATE TABLE {0} (LIKE unknown)",
    rf"\b(?:drop_?table(?:IfExists)?|Schema::drop(?:IfExists)?|drop(?:_if_exists)? table){_NAME}": "DROP TABLE {0}",
    rf"\b(?:rename_?table|Schema::rename){_NAME},{_NAME}": "ALTER TABLE {0} RENAME TO {1}",
    rf"\bremove_?column{_NAME},{_NAME}": "ALTER TABLE {0} DROP COLUMN {1}",
    rf"\brename_?column{_NAME},{_NAME},{_NAME}": "ALTER TABLE {0} RENAME COLUMN {1} TO {2}",
    r"""(["'`])\s*((?:CREATE|DROP|ALTER)\s+(?:TABLE|VIEW|SCHEMA)\s.*?)\1""": "{1}",
}


def with_other_migrations(after: State, repo: str, then: Snapshot, now: Snapshot) -> State:
    """The state after the change, with the new migrations in its schema."""
    applied = {path.rpartition("/")[2] for path in then.paths}
    new = (path for path in sorted(now.paths) if _PATH.search(path) and path.rpartition("/")[2] not in applied)
    changes: list[SchemaChange] = []
    for path in (path for path in new if not is_test(path, now.get)):
        document = Document(path, decoded(now.get(path)), language_of(path))
        for at, sql in sorted(_statements(document)):
            place, sequence = Location(repo, path, document.line_at(at)), AFTER_ALL_OTHERS + len(changes)
            changes += schema_changes(read_sql(sql, "postgres", True), place, "migration", sequence)
    return dataclasses.replace(after, file=replace(after.file, schema=[*after.file.schema, *changes]))


def _statements(document: Document) -> Iterator[tuple[int, str]]:
    """Each with its offset. The part that undoes the migration is left out."""
    marks = [each for each in _DIRECTION.finditer(document.text) if not document.is_comment(each.start())]
    for pattern, sql in _CALLS.items():
        for call in re.finditer(pattern, document.text, re.IGNORECASE):
            direction = next((each[1].lower() for each in reversed(marks) if each.start() < call.start()), "up")
            if direction == "up" and not document.is_comment(call.start()):
                yield call.start(), sql.format(*call.groups())
