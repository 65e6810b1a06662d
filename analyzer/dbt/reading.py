"""The flows and tables of a repository's dbt projects."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from jinja2 import nodes
from msgspec.structs import replace

from analyzer.dbt.context import Reference, Run
from analyzer.dbt.files import Files
from analyzer.dbt.naming import Build, Warehouse
from analyzer.dbt.projects import Package, find_projects
from analyzer.dbt.python_models import calls_to_dbt
from analyzer.dbt.resources import Declared, Node
from analyzer.dbt.tables import Spelling, Table
from analyzer.flows.entries import Entry
from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import Location
from analyzer.flows.names import is_pattern, is_unknown
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema.changes import SchemaChange
from analyzer.program.deployment import Deployment
from analyzer.program.documents import rows, table, word
from analyzer.program.tree import Tree
from analyzer.sources import kinds
from analyzer.sql.model import Statement
from analyzer.sql.templates import Rendering, cte_nodes, hook_texts, read_renderings, without_reads_of
from analyzer.templates.abstract.branches import Choices, explore
from analyzer.templates.abstract.evaluator import Piece
from analyzer.templates.abstract.values import Unknown, Value

_UNNAMED = {"reason": "the name is put together when dbt runs", "help": "look at a runtime log"}
_RUN_BY_DBT = re.compile(r"generate_\w+_name|test_\w+|\w+__\w+|ref|source")
"""Macros that dbt or another macro calls by a name that it puts together."""
_DIALECTS = frozenset("snowflake bigquery redshift postgres duckdb trino clickhouse mysql spark tsql".split())
_DIALECT_OF = {"databricks": "spark", "athena": "trino", "sqlserver": "tsql", "fabric": "tsql", "synapse": "tsql"}


@dataclass
class DbtFindings:
    flows: list[Flow] = field(default_factory=list)
    schema: list[SchemaChange] = field(default_factory=list)
    unread: list[Unread] = field(default_factory=list)
    settings_used: set[str] = field(default_factory=set)
    paths: set[str] = field(default_factory=set)
    """The SQL files that are dbt's, and so no scripts: its own, its packages' and those that it compiled."""


def read_dbt(tree: Tree, deployment: Deployment, watch: Callable[[str], None]) -> DbtFindings:
    """`watch` is told each file before it is read."""
    files, spelling, found = Files(tree, watch), Spelling(), DbtFindings()
    builds = []
    for project in find_projects(files):
        with files.reading(project.root.path):
            builds.append(Build(project, deployment, spelling))
    for build in builds:
        build.neighbours = {each.project.root.name: each for each in builds}
        with files.reading(build.project.root.path):
            _Reader(build, found).read()
    found.unread, found.settings_used = sorted(files.unread), files.settings_used
    return found


@dataclass
class _Reading:
    """What one template does, on every way through it."""

    flows: list[Flow]
    line: int
    """Where its query starts."""


class _Reader:
    def __init__(self, build: Build, found: DbtFindings) -> None:
        self._build = build
        self._found = found
        self._files = build.project.root.files
        self._tree = tree = self._files.tree
        self._scanned = set(tree.scanned)
        self._skipped = kinds.patterns(tree.config.skip)
        self._reading = cache(self._read_node)
        self._open: set[Node] = set()
        self._other_names: dict[Table, tuple[Resource, ...]] = {}

    def read(self) -> None:
        build = self._build
        for package in build.project.packages.values():
            kinds_of_folder = ("model", "snapshot", "analysis", "test", "macro", "target", "package")
            self._found.paths.update(path for kind in kinds_of_folder for path, _ in package.paths(kind, ".sql"))
        self._note_other_names()
        for node in build.resources.nodes:
            if self._is_reported(node.path):
                with self._files.reading(node.path):
                    self._add_node(node)
        for exposure in build.resources.exposures:
            if self._is_reported(exposure.path):
                self._found.flows += self._exposure(exposure)
        for package in build.project.packages.values():
            for key in ("on-run-start", "on-run-end") if self._is_reported(package.path) else ():
                self._found.flows += self._hooks(
                    build.warehouses[0], package, None, package.path, package.settings.get(key)
                )
        self._add_uncalled_macros()

    def _is_reported(self, path: str) -> bool:
        return path in self._scanned if kinds.is_source(path) else not self._skipped.match_file(path)

    def _note_other_names(self) -> None:
        """A name without a schema is left out: an application may have a table of that name."""
        build = self._build

        def note(first: Table, *others: Table) -> None:
            name, *names = (build.spelling.resource(each) for each in (first, *others))
            known = (each for each in names if each != name and "." in each and not is_pattern(each))
            self._other_names[first] = tuple(dict.fromkeys(known))

        for node in build.resources.nodes if len(build.warehouses) > 1 else ():
            if node.builds_a_table and (tables := [w.table(node) for w in build.warehouses if w.is_enabled(node)]):
                note(*tables)
        for source, name in build.resources.sources if len(build.warehouses) > 1 else ():
            note(*(each.own_source(source, name) for each in build.warehouses))

    def _add_node(self, node: Node) -> None:
        warehouse = self._build.home_of(node)
        if warehouse is None:
            return
        reading = self._reading(node, warehouse)
        self._found.flows += reading.flows
        if not node.builds_a_table or warehouse.is_ephemeral(node):
            return
        place = Location(self._tree.name, node.path, reading.line)
        write = self._flow(place, "CREATE", warehouse.table(node), True, f"dbt.{node.kind}")
        self._found.flows.append(write)
        self._found.schema.append(SchemaChange(place.repo, place.path, place.line, "create", write.resource, "ddl"))
        for path, hooks in warehouse.hooks(node):
            self._found.flows += self._hooks(warehouse, node.package, node, path, hooks)

    def _read_node(self, node: Node, warehouse: Warehouse) -> _Reading:
        build, rule = self._build, f"dbt.{node.kind}"
        if node.kind == "seed":
            return _Reading([], 1)
        text = self._files.text(node.path)

        def start(run: Run) -> list[Piece]:
            for call in calls_to_dbt(text) if node.path.endswith(".py") else ():
                run.evaluator.line = call.line
                run.functions[call.name](call.args, call.kwargs)
            return run.render(build.body(node))

        self._open.add(node)
        reading = self._read(warehouse, node.package, node, node.path, rule, start)
        seen = {flow.resource for flow in reading.flows}
        for source, name, version in build.manifest.parents(node.name, node.version, text):
            package = node.package
            found = (warehouse.source(source, name), None) if source else warehouse.ref(package, "", name, version)
            more = self._referred(warehouse, node.path, rule, Reference(reading.line, *found, None))
            reading.flows += [flow for flow in more if flow.resource not in seen]
        self._open.discard(node)
        return reading

    def _hooks(
        self, warehouse: Warehouse, package: Package, node: Node | None, path: str, hooks: Value
    ) -> Iterator[Flow]:
        for text in hook_texts(hooks):
            tree = self._files.snippet(text)
            body = tree.body if tree else []
            reading = self._read(warehouse, package, node, path, "dbt.hook", _rendering(body))
            line = self._files.line_of(path, "hook" if node else "on-run-", text)
            yield from (replace(flow, line=line) for flow in reading.flows)

    def _exposure(self, exposure: Declared) -> Iterator[Flow]:
        settings, warehouse = exposure.settings, self._build.warehouses[0]
        if table(settings, "config").get("enabled", settings.get("enabled")) is False:
            return
        for text in map(word, rows(settings.get("depends_on"))):
            tree = self._files.snippet(f"{{% do {text.strip('{} ')} %}}")
            start = _rendering(tree.body if tree else [])
            line = self._files.line_of(exposure.path, "exposures:", exposure.name, text)
            for flow in self._read(warehouse, exposure.package, None, exposure.path, "dbt.exposure", start).flows:
                yield replace(flow, line=line).updated(entries=(Entry("exposure", exposure.name),))

    def _add_uncalled_macros(self) -> None:
        """`dbt run-operation` may run them. Their text may be a fragment, in which a bare name may be a CTE."""
        build = self._build
        root = build.project.root
        macros = (root.macro(name) for name in root.macro_paths if not _RUN_BY_DBT.fullmatch(name))
        for macro in [each for each in macros if each and each not in build.called and each.path in self._scanned]:
            start = _rendering(macro.node.body, **{each.name: Unknown(each.name) for each in macro.node.args})
            with self._files.reading(macro.path):
                reading = self._read(build.warehouses[0], root, None, macro.path, "dbt.macro", start, is_fragment=True)
                self._found.flows += reading.flows

    def _read(
        self,
        warehouse: Warehouse,
        package: Package,
        node: Node | None,
        path: str,
        rule: str,
        start: Callable[[Run], list[Piece]],
        *,
        is_fragment: bool = False,
    ) -> _Reading:
        def one_way(choices: Choices) -> tuple[Run, list[Piece]]:
            run = Run(warehouse, package, node, choices)
            return run, start(run)

        ways, is_complete = explore(one_way)
        if not is_complete:
            self._files.give_up(path, "its template has too many steps or branches to follow them all")
        runs = [run for run, _ in ways]
        texts = [self._rendering(pieces) for _, pieces in ways]
        query = self._statements(warehouse, texts, runs)
        executed = [
            statement
            for piece in dict.fromkeys(piece for run in runs for piece in run.executed)
            for statement in self._statements(warehouse, [self._rendering([piece])], runs)
        ]
        references = {each.table: each for run in reversed(runs) for each in reversed(run.references)}
        flows = list(self._flows(warehouse, path, rule, query, references))
        if is_fragment:
            named = {self._build.spelling.resource(each) for each in references}
            flows = [
                f
                for f in flows
                if not is_unknown(f.resource) and (f.writes or "." in f.resource or f.resource in named)
            ]
        flows += self._flows(warehouse, path, rule, executed, references)
        # dbt needs the table of every `ref`, also of one in a comment or in the arguments of an unknown macro.
        seen = {flow.resource for flow in flows}
        for reference in references.values():
            flows += [flow for flow in self._referred(warehouse, path, rule, reference) if flow.resource not in seen]
        first = next((each.line for each in query if each.accesses), node.line if node else 1)
        return _Reading(flows, first)

    def _rendering(self, pieces: Iterable[Piece]) -> Rendering:
        rendering = Rendering.of(pieces)
        return rendering._replace(sql=self._build.spelling.without_settings(rendering.sql))

    def _statements(self, warehouse: Warehouse, texts: Sequence[Rendering], runs: Sequence[Run]) -> list[Statement]:
        adapter = _DIALECT_OF.get(warehouse.adapter, warehouse.adapter)
        dialect = self._tree.config.dialect or (adapter if adapter in _DIALECTS else "")
        # Nearly every table of a model comes from `ref` or `source`. So a bare name is a CTE if the text defines one of
        # that name anywhere, or if a macro that we don't have is given the name.
        ctes = {name for text in texts for name in cte_nodes(text.sql)}
        ctes.update(f"db:{each.lower()}" for run in runs for each in _strings(run.evaluator.unknown_calls))
        return without_reads_of({name for name in ctes if "." not in name}, read_renderings(texts, dialect))

    def _flows(
        self,
        warehouse: Warehouse,
        path: str,
        rule: str,
        statements: Iterable[Statement],
        references: dict[Table, Reference],
    ) -> Iterator[Flow]:
        for statement in statements:
            place = Location(self._tree.name, path, statement.line)
            for access in statement.accesses:
                found = self._build.spelling.table_of(access.resource)
                if found and found[0] in references and not access.writes:
                    yield from self._referred(warehouse, path, rule, references[found[0]]._replace(line=place.line))
                else:
                    name = found[0] if found else Resource(access.resource)
                    flow = self._flow(place, access.operation, name, access.writes, rule)
                    yield flow.updated(keys=(access.key,)) if access.key else flow

    def _referred(self, warehouse: Warehouse, path: str, rule: str, reference: Reference) -> Iterator[Flow]:
        """The read of a table, or the reads of an ephemeral model: dbt copies its query into each user's."""
        place, node = Location(self._tree.name, path, reference.line), reference.node
        if node and warehouse.is_ephemeral(node):
            for flow in () if node in self._open else self._reading(node, warehouse).flows:
                via = flow.details.via or (Location("", flow.path, flow.line),)
                yield Flow.at(
                    place, flow.operation, flow.resource, flow.writes, flow.details.updated(rule=rule, via=via)
                )
        else:
            flow = self._flow(place, "SELECT", reference.table, False, rule)
            yield flow.updated(via=(Location("", *reference.macro),)) if reference.macro else flow

    def _flow(self, place: Location, operation: str, name: Table | Resource, writes: bool, rule: str) -> Flow:
        resource = self._build.spelling.resource(name) if isinstance(name, Table) else name
        also = self._other_names.get(name, ()) if isinstance(name, Table) else ()
        details = Details(rule=rule, also=also, settings=tuple(re.findall(r"\$\{(.*?)\}", resource)))
        return Flow.at(
            place, operation, resource, writes, details.updated(**_UNNAMED) if is_unknown(resource) else details
        )


def _rendering(body: Sequence[nodes.Node], /, **variables: Value) -> Callable[[Run], list[Piece]]:
    return lambda run: run.render(body, **variables)


def _strings(calls: Sequence[Sequence[Value]]) -> Iterator[str]:
    """The strings among the arguments, also those in a list of pairs."""
    level: list[Value] = list(calls)
    for _ in range(3):
        level = [item for each in level if isinstance(each, list | tuple) for item in each]
        yield from (item for item in level if isinstance(item, str))
