"""What one template does to tables and columns, on every way through it."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from jinja2 import nodes
from msgspec.structs import replace

from analyzer.dbt.columns import with_real_names
from analyzer.dbt.context import Reference, Run
from analyzer.dbt.naming import Build, Warehouse
from analyzer.dbt.projects import Package
from analyzer.dbt.python_models import calls_to_dbt
from analyzer.dbt.resources import Node
from analyzer.dbt.tables import Table
from analyzer.flows.columns import ColumnUse
from analyzer.flows.flow import Details, Flow
from analyzer.flows.location import Location
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import ALL_COLUMNS, Resource
from analyzer.flows.schema.changes import SchemaChange
from analyzer.program.documents import word
from analyzer.sql.changes import schema_changes
from analyzer.sql.column_uses import column_uses
from analyzer.sql.model import Statement
from analyzer.sql.templates import Rendering, cte_nodes, read_renderings, without_reads_of
from analyzer.templates.abstract.branches import Choices, explore
from analyzer.templates.abstract.evaluator import Piece
from analyzer.templates.abstract.values import Value

_UNNAMED = {"reason": "the name is put together when dbt runs", "help": "look at a runtime log"}
_DIALECTS = frozenset("snowflake bigquery redshift postgres duckdb trino clickhouse mysql spark tsql".split())
_DIALECT_OF = {"databricks": "spark", "athena": "trino", "sqlserver": "tsql", "fabric": "tsql", "synapse": "tsql"}


@dataclass(frozen=True)
class Site:
    """Where a template stands, and what it is rendered for."""

    warehouse: Warehouse
    package: Package
    path: str
    rule: str
    node: Node | None = None


@dataclass
class Reading:
    flows: list[Flow] = field(default_factory=list)
    line: int = 1
    """Where its query starts."""
    columns: list[ColumnUse] = field(default_factory=list)
    schema: list[SchemaChange] = field(default_factory=list)
    """The columns of the table that it builds."""

    def moved_to(self, line: int) -> "Reading":
        columns = [replace(use, flow=replace(use.flow, line=line)) for use in self.columns]
        return Reading([replace(flow, line=line) for flow in self.flows], line, columns)


class Queries:
    def __init__(self, build: Build, *, with_columns: bool) -> None:
        self._build = build
        self._with_columns = with_columns
        self._files = build.project.root.files
        self._open: set[Node] = set()
        self.of_node = cache(self._of_node)

    def of_template(self, site: Site, body: Sequence[nodes.Node], /, **variables: Value) -> Reading:
        return self._read(site, lambda run: run.render(body, **variables))

    def of_fragment(self, site: Site, body: Sequence[nodes.Node], /, **variables: Value) -> Reading:
        """For text that may be only part of a query, in which a bare name may be a CTE."""
        return self._read(site, lambda run: run.render(body, **variables), is_fragment=True)

    def _of_node(self, node: Node, warehouse: Warehouse) -> Reading:
        if node.kind == "seed":
            return Reading(schema=self._seed_columns(node, warehouse) if self._with_columns else [])
        site, text = Site(warehouse, node.package, node.path, f"dbt.{node.kind}", node), self._files.text(node.path)

        def start(run: Run) -> list[Piece]:
            for call in calls_to_dbt(text) if node.path.endswith(".py") else ():
                run.evaluator.line = call.line
                run.functions[call.name](call.args, call.kwargs)
            run.evaluator.line = node.line
            pieces = run.render(self._build.body(node))
            for source, name, version in self._build.manifest.parents(node.name, node.version, text):
                run.functions["source" if source else "ref"]([source, name] if source else [name], {"v": version})
            return pieces

        self._open.add(node)
        is_table = node.builds_a_table and not warehouse.is_ephemeral(node)
        reading = self._read(site, start, creates=warehouse.table(node) if is_table else None)
        self._open.discard(node)
        return reading

    def _seed_columns(self, node: Node, warehouse: Warehouse) -> list[SchemaChange]:
        """The first line of the CSV file names them."""
        header = self._files.text(node.path).lstrip("\n").partition("\n")[0]
        delimiter = (word(warehouse.config(node).get("delimiter")) or ",")[0]
        names = (name.strip().lower() for name in next(csv.reader([header], delimiter=delimiter), []))
        table, repo = self._build.spelling.resource(warehouse.table(node)), self._files.tree.name
        return [
            SchemaChange(repo, node.path, 1, "create", table.with_column(name), "ddl", kind="column", step=step)
            for step, name in enumerate(filter(None, names), 1)
        ]

    def _read(
        self,
        site: Site,
        start: Callable[[Run], list[Piece]],
        *,
        creates: Table | None = None,
        is_fragment: bool = False,
    ) -> Reading:
        def one_way(choices: Choices) -> tuple[Run, list[Piece]]:
            run = Run(site.warehouse, site.package, site.node, choices)
            return run, start(run)

        ways, is_complete = explore(one_way)
        if not is_complete:
            self._files.give_up(site.path, "its template has too many steps or branches to follow them all")
        runs = [run for run, _ in ways]
        texts = [self._rendering(pieces) for _, pieces in ways]
        sent = [self._rendering([piece]) for piece in dict.fromkeys(piece for run in runs for piece in run.executed)]
        references = {each.table: each for run in reversed(runs) for each in reversed(run.references)}

        query = self._statements(site, texts, runs)
        flows = list(self._flows(site, query, references))
        if is_fragment:
            flows = [flow for flow in flows if not is_unknown(flow.resource) and (flow.writes or "." in flow.resource)]
        executed = [each for text in sent for each in self._statements(site, [text], runs, self._with_columns)]
        flows += self._flows(site, executed, references)
        # dbt needs the table of every `ref`, also of one in a comment or in the arguments of an unknown macro.
        seen = {flow.resource for flow in flows}
        flows += [
            flow for each in references.values() for flow in self._referred(site, each) if flow.resource not in seen
        ]

        reading = Reading(
            flows, next((each.line for each in query if each.accesses), site.node.line if site.node else 1)
        )
        if self._with_columns:
            statements = [] if is_fragment else self._as_built(site, texts, runs, creates, reading.line)
            self._add_columns(site, reading, [*statements, *executed], references.values())
        return reading

    def _rendering(self, pieces: Iterable[Piece]) -> Rendering:
        rendering = Rendering.of(pieces)
        return rendering._replace(sql=self._build.spelling.without_settings(rendering.sql))

    def _statements(
        self, site: Site, texts: Sequence[Rendering], runs: Sequence[Run], with_columns: bool = False
    ) -> list[Statement]:
        adapter = _DIALECT_OF.get(site.warehouse.adapter, site.warehouse.adapter)
        dialect = self._files.tree.config.dialect or (adapter if adapter in _DIALECTS else "")
        # Nearly every table of a model comes from `ref` or `source`. So a bare name is a CTE if the text defines one of
        # that name anywhere, or if a macro that we don't have is given the name.
        ctes = {name for text in texts for name in cte_nodes(text.sql)}
        ctes.update(f"db:{each.lower()}" for run in runs for each in _strings(run.evaluator.unknown_calls))
        statements = read_renderings(texts, dialect, with_columns)
        return without_reads_of({name for name in ctes if "." not in name}, statements)

    def _as_built(
        self, site: Site, texts: Sequence[Rendering], runs: Sequence[Run], creates: Table | None, line: int
    ) -> list[Statement]:
        """With their columns. A model's query stands in the statement that builds its table, which defines columns."""
        if creates is None:
            return self._statements(site, texts, runs, with_columns=True)
        start = f"create table {self._build.spelling.placeholder(creates)} as "
        whole = [Rendering(start + text.sql, (line, *text.lines[1:])) for text in texts if text.sql.strip()]
        return self._statements(site, whole, runs, with_columns=True)

    def _add_columns(
        self, site: Site, reading: Reading, statements: list[Statement], references: Iterable[Reference]
    ) -> None:
        ephemeral = {
            each.table: each.node for each in references if each.node and site.warehouse.is_ephemeral(each.node)
        }
        passed_on = {table: partial(self._passed_on, site, node) for table, node in ephemeral.items()}
        named = [with_real_names(each, self._build.spelling, passed_on) for each in statements]
        file = Location(self._files.tree.name, site.path)
        reading.columns = list(column_uses(named, file, site.rule))
        reading.schema = list(schema_changes(named, file, "ddl"))

    def _passed_on(self, site: Site, node: Node) -> list[Resource]:
        uses = self._inlined(site, node).columns
        return list(dict.fromkeys(table for use in uses if ALL_COLUMNS in use.names for table in use.scopes[0]))

    def _inlined(self, site: Site, node: Node) -> Reading:
        """Nothing, where ephemeral models refer to each other in a circle."""
        return Reading() if node in self._open else self.of_node(node, site.warehouse)

    def _flows(self, site: Site, statements: Iterable[Statement], references: dict[Table, Reference]) -> Iterator[Flow]:
        for statement in statements:
            for access in statement.accesses:
                found = self._build.spelling.table_of(access.resource)
                if found and found[0] in references and not access.writes:
                    yield from self._referred(site, references[found[0]]._replace(line=statement.line))
                else:
                    name = found[0] if found else Resource(access.resource)
                    flow = self.flow(site, statement.line, access.operation, name, writes=access.writes)
                    yield flow.updated(keys=(access.key,)) if access.key else flow

    def _referred(self, site: Site, reference: Reference) -> Iterator[Flow]:
        """The read of a table, or the reads of an ephemeral model: dbt copies its query into each user's."""
        if reference.node and site.warehouse.is_ephemeral(reference.node):
            place = Location(self._files.tree.name, site.path, reference.line)
            for flow in self._inlined(site, reference.node).flows:
                via = flow.details.via or (Location("", flow.path, flow.line),)
                details = flow.details.updated(rule=site.rule, via=via)
                yield Flow.at(place, flow.operation, flow.resource, flow.writes, details)
        else:
            flow = self.flow(site, reference.line, "SELECT", reference.table, writes=False)
            yield flow.updated(via=(Location("", *reference.macro),)) if reference.macro else flow

    def flow(self, site: Site, line: int, operation: str, name: Table | Resource, *, writes: bool) -> Flow:
        resource = self._build.spelling.resource(name) if isinstance(name, Table) else name
        also = self._build.other_names.get(name, ()) if isinstance(name, Table) else ()
        details = Details(rule=site.rule, also=also, settings=tuple(re.findall(r"\$\{(.*?)\}", resource)))
        details = details.updated(**_UNNAMED) if is_unknown(resource) else details
        return Flow.at(Location(self._files.tree.name, site.path, line), operation, resource, writes, details)


def _strings(calls: Sequence[Sequence[Value]]) -> Iterator[str]:
    """The strings among the arguments, also those in a list of pairs."""
    level: list[Value] = list(calls)
    for _ in range(3):
        level = [item for each in level if isinstance(each, list | tuple) for item in each]
        yield from (item for item in level if isinstance(item, str))
