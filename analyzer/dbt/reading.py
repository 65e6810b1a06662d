"""The flows and tables of a repository's dbt projects."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from analyzer.dbt.files import Files
from analyzer.dbt.naming import Build
from analyzer.dbt.projects import find_projects
from analyzer.dbt.queries import Queries, Reading, Site
from analyzer.dbt.resources import Declared, Node
from analyzer.dbt.tables import Spelling
from analyzer.flows.columns import ColumnUse, untold_uses
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Flow
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema.changes import SchemaChange
from analyzer.program.deployment import Deployment
from analyzer.program.documents import rows, table, word
from analyzer.program.tree import Tree
from analyzer.sources import kinds
from analyzer.sql.templates import hook_texts
from analyzer.templates.abstract.values import Unknown, Value

_RUN_BY_DBT = re.compile(r"generate_\w+_name|test_\w+|\w+__\w+|ref|source")
"""Macros that dbt or another macro calls by a name that it puts together."""
_FOLDERS_WITH_SQL = ("model", "snapshot", "analysis", "test", "macro", "target", "package")


@dataclass
class DbtFindings:
    flows: list[Flow] = field(default_factory=list)
    columns: list[ColumnUse] = field(default_factory=list)
    schema: list[SchemaChange] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    settings_used: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    """The SQL files that are dbt's, and so no scripts: its own, its packages' and those that it compiled."""


def read_dbt(tree: Tree, deployment: Deployment, watch: Callable[[str], None], *, with_columns: bool) -> DbtFindings:
    """`watch` is told each file before it is read."""
    files, spelling, found = Files(tree, watch), Spelling(), DbtFindings()
    builds = []
    for project in find_projects(files):
        with files.reading(project.root.path):
            builds.append(Build(project, deployment, spelling))
    for build in builds:
        build.neighbours = {each.project.root.name: each for each in builds}
        with files.reading(build.project.root.path):
            _Reader(build, found, with_columns).read()
    found.unread, found.settings_used = sorted(files.unread), files.settings_used
    return found


class _Reader:
    def __init__(self, build: Build, found: DbtFindings, with_columns: bool) -> None:
        self._build = build
        self._found = found
        self._with_columns = with_columns
        self._queries = Queries(build, with_columns=with_columns)
        self._files = build.project.root.files
        self._scanned = set(self._files.tree.scanned)
        self._skipped = kinds.patterns(self._files.tree.config.skip)

    def read(self) -> None:
        build = self._build
        for package in build.project.packages.values():
            for kind in _FOLDERS_WITH_SQL:
                self._found.paths.update(path for path, _ in package.paths(kind, ".sql", with_ignored=True))
        for node in build.resources.nodes:
            if self._is_reported(node.path):
                with self._files.reading(node.path):
                    self._add_node(node)
        for section, reader in build.resources.readers:
            if self._is_reported(reader.path):
                self._add_reader(section, reader)
        for package in build.project.packages.values():
            for key in ("on-run-start", "on-run-end") if self._is_reported(package.path) else ():
                site = Site(build.warehouses[0], package, package.path, "dbt.hook")
                self._add_hooks(site, key, package.settings.get(key))
        self._add_uncalled_macros()

    def _is_reported(self, path: str) -> bool:
        return path in self._scanned if kinds.is_source(path) else not self._skipped.match_file(path)

    def _add(self, reading: Reading, *more: Flow) -> None:
        flows = [*reading.flows, *more]
        self._found.flows += flows
        self._found.schema += reading.schema
        if self._with_columns:
            told = {(table, use.flow.writes) for use in reading.columns for scope in use.scopes for table in scope}
            # The file of an ephemeral model has the columns that are read through it.
            own = (flow for flow in flows if not any(via.path in self._ephemeral_paths for via in flow.details.via))
            untold = untold_uses(flow for flow in own if (flow.resource, flow.writes) not in told)
            self._found.columns += [*reading.columns, *untold]

    @cached_property
    def _ephemeral_paths(self) -> set[str]:
        return {node.path for node in self._build.resources.nodes if self._build.warehouses[0].is_ephemeral(node)}

    def _add_node(self, node: Node) -> None:
        warehouse = self._build.home_of(node)
        if warehouse is None:
            return
        reading = self._queries.of_node(node, warehouse)
        if not node.builds_a_table or warehouse.is_ephemeral(node):
            self._add(reading)
            return
        site = Site(warehouse, node.package, node.path, f"dbt.{node.kind}", node)
        write = self._queries.flow(site, reading.line, "CREATE", warehouse.table(node), writes=True)
        self._add(reading, write)
        self._found.schema.append(SchemaChange(write.repo, node.path, write.line, "create", write.resource, "ddl"))
        for path, hooks in warehouse.hooks(node):
            self._add_hooks(Site(warehouse, node.package, path, "dbt.hook", node), "hook", hooks)

    def _add_hooks(self, site: Site, key: str, hooks: Value) -> None:
        for text in hook_texts(hooks):
            if tree := self._files.snippet(text):
                line = self._files.line_of(site.path, key, text)
                self._add(self._queries.of_template(site, tree.body).moved_to(line))
            else:
                self._files.give_up(site.path, "a hook in it is not valid Jinja")

    def _add_reader(self, section: str, reader: Declared) -> None:
        settings, kind = reader.settings, section.removesuffix("s")
        if table(settings, "config").get("enabled", settings.get("enabled")) is False:
            return
        site = Site(self._build.warehouses[0], reader.package, reader.path, f"dbt.{kind}")
        for text in filter(None, map(word, [*rows(settings.get("depends_on")), settings.get("model")])):
            if tree := self._files.snippet(f"{{% do {text.strip('{} ')} %}}"):
                line = self._files.line_of(reader.path, f"{section}:", reader.name, text)
                flows = self._queries.of_template(site, tree.body).moved_to(line).flows
                self._add(Reading([flow.updated(entries=(Entry(kind, reader.name),)) for flow in flows]))

    def _add_uncalled_macros(self) -> None:
        """`dbt run-operation` may run them."""
        build = self._build
        root = build.project.root
        macros = (root.macro(name) for name in root.macro_paths if not _RUN_BY_DBT.fullmatch(name))
        for macro in [each for each in macros if each and each not in build.called and each.path in self._scanned]:
            arguments = {each.name: Unknown(each.name) for each in macro.node.args}
            with self._files.reading(macro.path):
                site = Site(build.warehouses[0], root, macro.path, "dbt.macro")
                self._add(self._queries.of_fragment(site, macro.node.body, **arguments))
