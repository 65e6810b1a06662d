"""Flows and schema of a repository's `.sql` files."""

import posixpath
from collections import Counter
from dataclasses import dataclass, field

from analyzer.flows.edge import Flow, static_flow
from analyzer.flows.survey import SchemaChange, Unread
from analyzer.program.tree import Tree
from analyzer.scan.annotate import is_migration
from analyzer.scan.history import first_undoing_line
from analyzer.sources.kinds import is_sql
from analyzer.sql.model import Access, Statement
from analyzer.sql.script import read_script

_NOT_MODELS = frozenset({"macros", "analyses", "analysis", "tests", "data-tests", "seeds", "target", "dbt_packages"})
# A dump repeats one INSERT for every row of a table.
_MAX_REPEATS = 100
_UNNAMED = {"reason": "the name is put together when the script runs", "help": "look at a runtime log"}


@dataclass
class Scripts:
    flows: list[Flow] = field(default_factory=list)
    schema: list[SchemaChange] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)


def read_sql_files(tree: Tree) -> Scripts:
    scripts = Scripts()
    projects = [posixpath.dirname(path) for path in tree.paths if posixpath.basename(path) == "dbt_project.yml"]
    for path in filter(is_sql, tree.scanned):
        source = tree.read(path)
        if source is None:
            continue
        try:
            statements = read_script(source, tree.config.dialect, _dbt_model(path, projects))
        except (RecursionError, MemoryError):
            scripts.unread.append(Unread(tree.name, path, "too large or too deeply nested"))
            continue
        repeats: Counter[tuple[Access, ...]] = Counter()
        undoing = first_undoing_line(path, source)
        for statement in statements:
            if statement.line >= undoing:
                statement = Statement(statement.line, statement.accesses)
            repeats[statement.accesses] += 1
            if repeats[statement.accesses] <= _MAX_REPEATS:
                scripts.flows += _flows(tree.name, path, statement)
            scripts.schema += _changes(tree.name, path, statement)
    return scripts


def _dbt_model(path: str, projects: list[str]) -> str:
    for project in sorted(projects, key=len, reverse=True):
        if not project or path.startswith(f"{project}/"):
            folder, _, rest = path.removeprefix(project).lstrip("/").partition("/")
            return "" if not rest or folder in _NOT_MODELS else posixpath.basename(path).partition(".")[0]
    return ""


def _flows(repo: str, path: str, statement: Statement) -> list[Flow]:
    flows = []
    for access in statement.accesses:
        metadata = {"rule": "sql.file", "key": access.key, "view": statement.within}
        if access.resource.endswith(":?"):
            metadata |= _UNNAMED
        flows.append(
            static_flow(repo, path, statement.line, access.operation, access.resource, access.writes, metadata)
        )
    return flows


def _changes(repo: str, path: str, statement: Statement) -> list[SchemaChange]:
    return [
        SchemaChange(
            repo,
            path,
            statement.line,
            each.action,
            each.resource,
            "migration" if is_migration(path) else "ddl",
            each.renamed_to,
        )
        for each in statement.definitions
    ]
