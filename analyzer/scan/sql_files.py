"""Flows and schema of a repository's `.sql` files."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field

from msgspec.structs import replace

from analyzer import limits
from analyzer.errors import InputError
from analyzer.flows.columns import ColumnUse
from analyzer.flows.flow import Details, Flow
from analyzer.flows.leads import Lead
from analyzer.flows.location import Location
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import ROUTINE, Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema.changes import Origin, SchemaChange
from analyzer.program.tree import Tree
from analyzer.scan.annotate import is_migration
from analyzer.scan.history import first_undoing_line
from analyzer.scan.sql_series import migration_series
from analyzer.scan.watch import Watcher
from analyzer.sources.kinds import is_sql
from analyzer.sql.changes import schema_changes
from analyzer.sql.column_uses import column_uses
from analyzer.sql.model import MAY_UPDATE, Statement, TableAccess
from analyzer.sql.script import read_script
from analyzer.syntax.errors import Unreadable

# A dump repeats one INSERT for every row of a table.
_CONFLICT = re.compile(rb"^<{7} .*\n", re.MULTILINE)
# A cell of a Databricks notebook needs no semicolon.
_CELL_END = re.compile(rb"^-- COMMAND -{10}", re.MULTILINE)
_SNIFFED_BYTES = 8000
_UNNAMED = {"reason": "the name is put together when the script runs", "help": "look at a runtime log"}


@dataclass
class Scripts:
    flows: list[Flow] = field(default_factory=list)
    schema: list[SchemaChange] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    columns: list[ColumnUse] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)


def read_sql_files(tree: Tree, watcher: Watcher, read_by_dbt: Container[str], *, with_columns: bool) -> Scripts:
    scripts = Scripts()
    paths = [path for path in tree.scanned if is_sql(path) and path not in read_by_dbt]
    series = migration_series((path for path in paths if not is_migration(path)), tree.read)
    for path in paths:
        source, ran_once = tree.read(path), path in series or is_migration(path)
        if source is None:
            continue
        watcher(f"{tree.name}:{path}")
        try:
            statements = _read(source, tree.config.dialect, with_columns)
        except Unreadable as error:
            scripts.unread.append(Unread(tree.name, path, error.reason, error.line))
            continue
        repeats: Counter[tuple[TableAccess, ...]] = Counter()
        undoing = first_undoing_line(path, source)
        for statement in statements:
            repeats[statement.accesses] += 1
            place = Location(tree.name, path, statement.line)
            flows = _calls(place, statement)
            if repeats[statement.accesses] <= limits.SQL_REPEATS:
                flows += _flows(tree.name, path, statement)
                # A migration has run already, unless the statement is in a routine that it defines.
                scripts.leads += _returned(place, statement) if statement.within or not ran_once else ()
            scripts.flows += [flow.updated(migration=True) for flow in flows] if ran_once else flows
        if with_columns:
            uses = column_uses(statements, Location(tree.name, path), "sql.file")
            scripts.columns += (
                replace(use, flow=use.flow.updated(migration=True)) if ran_once else use for use in uses
            )
        forwards = [statement for statement in statements if statement.line < undoing]
        origin: Origin = "migration" if ran_once else "ddl"
        scripts.schema += schema_changes(forwards, Location(tree.name, path), origin)
    return scripts


def _read(source: bytes, dialect: str, with_columns: bool) -> list[Statement]:
    if b"\0" in source[:_SNIFFED_BYTES] and not source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unreadable("binary, or UTF-16 without a byte order mark", 0)
    if b"\n>>>>>>> " in source and (conflict := _CONFLICT.search(source)):
        raise Unreadable("merge conflict markers", source.count(b"\n", 0, conflict.end()))
    try:
        return read_script(_CELL_END.sub(b";", source), dialect, with_columns=with_columns)
    except RecursionError:
        raise Unreadable("too deeply nested", 0) from None
    except Exception as error:
        if isinstance(error, InputError | MemoryError) or os.environ.get("DFG_DEBUG"):
            raise
        raise Unreadable(f"the SQL reader failed with {type(error).__name__}", 0) from None


def _calls(place: Location, statement: Statement) -> list[Flow]:
    details = Details(view=statement.within)
    return [Flow.at(place, "CALL", Resource.of(ROUTINE, name), False, details) for name in statement.calls]


def _returned(place: Location, statement: Statement) -> list[Lead]:
    tables = map(Resource, statement.returned)
    reason = "the result of this write tells its caller what the table holds"
    return [Lead(table, "escape", place, reason, access="read") for table in tables if not is_unknown(table)]


def _flows(repo: str, path: str, statement: Statement) -> list[Flow]:
    flows = []
    for access in statement.accesses:
        resource = Resource(access.resource)
        details = Details(rule="sql.file", keys=(access.key,) if access.key else (), view=statement.within)
        if is_unknown(resource):
            details = details.updated(**_UNNAMED)
        flows.append(Flow.at(Location(repo, path, statement.line), access.operation, resource, access.writes, details))
    for table in statement.may_update:
        details = Details(rule="sql.file", view=statement.within, may=MAY_UPDATE)
        flows.append(Flow.at(Location(repo, path, statement.line), "UPDATE", Resource(table), True, details))
    return flows
