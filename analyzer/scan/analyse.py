"""Analyses one repository: its Python, its SQL files and its call graph."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future

from msgspec.structs import replace

from analyzer.dbt.reading import read_dbt
from analyzer.evaluate.library import Library, World
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.evaluate.results.columns import column_uses
from analyzer.evaluate.results.finalise import finalise
from analyzer.evaluate.results.handed_tables import handed_tables
from analyzer.evaluate.results.limits_reached import limits_reached
from analyzer.evaluate.results.placement import place, row
from analyzer.flows.bindings import Bindings
from analyzer.flows.columns import untold_uses
from analyzer.flows.flow import Flow
from analyzer.flows.graph import CallGraph, entries_reaching
from analyzer.flows.location import INSTALLED
from analyzer.flows.names import is_unknown
from analyzer.flows.resource import ROUTINE
from analyzer.flows.tsv.cells import row_order
from analyzer.libraries import registry
from analyzer.libraries.declared.results import is_dropped_by_caller
from analyzer.libraries.leads import direct_calls, is_lead, leads_among
from analyzer.libraries.orm.sqlalchemy.migrations import is_revision
from analyzer.libraries.write_results import results_read
from analyzer.limits import MEGABYTE
from analyzer.program.tree import Neighbours, Tree
from analyzer.scan.annotate import annotated, merged
from analyzer.scan.connections import Connections
from analyzer.scan.engines import Drivers, creates_models, engines_of, has_routers
from analyzer.scan.findings import Findings
from analyzer.scan.history import History, as_migrations, in_call_order, is_migration_script, worth_storing
from analyzer.scan.masked import masked_findings, masked_graph
from analyzer.scan.parts import Parts
from analyzer.scan.sql_files import read_sql_files
from analyzer.scan.stated import Stated, setting_label
from analyzer.scan.symbols import call_graph
from analyzer.scan.template_columns import in_templates
from analyzer.scan.unattended import Unattended
from analyzer.scan.watch import Watcher
from analyzer.sources.kinds import is_sql
from analyzer.sources.pool import memory_cap

LibraryFactory = Callable[[World], list[Library]]

# Callees are evaluated on demand, so the stack is as deep as the longest chain of calls in the scanned code.
_RECURSION_LIMIT = 150_000
_STACK_MEGABYTES = 512
_STACKS_IN_CAP = 12
_FRAME_WORDS = 1 << 18


def analyse(
    tree: Tree,
    neighbours: Neighbours,
    libraries: LibraryFactory = registry.libraries,
    watcher: Watcher = lambda _: None,
    with_columns: bool = False,
) -> tuple[Findings, CallGraph]:
    result: Future[tuple[Findings, CallGraph]] = Future()

    def work() -> None:
        try:
            sources = [path for path in tree.scanned if not is_sql(path)]
            result.set_result(_analyse(Interpreter(tree, neighbours, sources, libraries, with_columns, watcher)))
        except BaseException as error:
            result.set_exception(error)

    # A stack is mostly never touched, but all of it counts against `ulimit -v`.
    shrink = max(1, _STACK_MEGABYTES * MEGABYTE * _STACKS_IN_CAP // (memory_cap() or sys.maxsize))
    limit, size = sys.getrecursionlimit(), threading.stack_size(_STACK_MEGABYTES // shrink * MEGABYTE)
    sys.setrecursionlimit(_RECURSION_LIMIT // shrink)
    try:
        threading.Thread(target=_with_room_for_frames(work), daemon=True).start()
        return result.result()
    finally:
        threading.stack_size(size)
        sys.setrecursionlimit(limit)


def _with_room_for_frames(function: Callable[[], None]) -> Callable[[], None]:
    """Gives a function a very large frame, so that CPython puts it in a block that also holds all deeper frames.

    Its usual blocks hold 16 KB, and each is mapped and unmapped whenever a call crosses its edge.
    """
    function.__code__ = function.__code__.replace(co_stacksize=_FRAME_WORDS)
    return function


def _analyse(world: Interpreter) -> tuple[Findings, CallGraph]:
    tree, watcher = world.tree, world.watcher
    world.evaluate_all()
    finalised = finalise(world)
    watcher("")
    placed = place(world, finalised)
    placed = [v for v in placed if not is_dropped_by_caller(v.effect.access.rule, v.effect.origin, v.site)]
    of_columns = [each for each in placed if each.effect.is_of_columns]
    found = [(each.effect.access.template, use) for each in of_columns for use in column_uses(world, each)]
    uses = [use for template, use in found if not template]
    placed = [each for each in placed if not each.effect.is_of_columns]
    dbt = read_dbt(tree, world.deployment, lambda path: watcher(f"{tree.name}:{path}"), with_columns=world.with_columns)
    scripts = read_sql_files(tree, watcher, dbt.paths, with_columns=world.with_columns)
    parts = Parts(world, call_graph(world))
    unattended = Unattended(tree, world.modules(), parts.graph)
    graph = replace(unattended.graph, handed_tables=handed_tables(finalised))
    watcher("")
    entries = entries_reaching(graph)
    revisions = {module.path for module in world.modules() if is_revision(module) or is_migration_script(module)}
    rows = [(each.waits_in, parts.placed(row(world, each))) for each in placed]
    recorded = [flow for _, flow in rows if is_lead(flow)]
    rows = [(waits_in, flow) for waits_in, flow in rows if not is_lead(flow)]
    bindings = Bindings([flow for _, flow in rows])
    rows = [
        (waits_in, annotated(each, entries, revisions)) for waits_in, flow in rows for each in bindings.follow(flow)
    ]
    stated = Stated(tree.config, graph.symbols)
    if world.with_columns:
        # dfg.toml says which tables some code touches, and not which columns.
        named = [each for _, flow in rows for each in stated.named(flow) if each is not flow]
        uses += untold_uses([*named, *stated.added()])
    rows = [(waits_in if each is flow else "", each) for waits_in, flow in rows for each in stated.named(flow)]
    in_files = [
        each for each in scripts.flows if each.path not in world.rendered_files or not is_unknown(each.resource)
    ]
    rows += [("", annotated(flow, entries, revisions)) for flow in (*in_files, *stated.added())]
    rows += [("", flow) for flow in dbt.flows]
    engines = engines_of(tree)
    drivers = Drivers(tree, graph, engines)
    rows = [(waits_in, drivers.marked(unattended.marked(flow))) for waits_in, flow in rows]
    schema = sorted([*as_migrations(in_call_order(world.schema), world.modules()), *scripts.schema, *dbt.schema])
    connections = Connections(tree, schema)
    rows = [(waits_in, connections.marked(flow)) for waits_in, flow in rows]
    history = History(schema)

    def marked(flow: Flow) -> Flow:
        return history.settled(drivers.marked(unattended.marked(annotated(parts.placed(flow), entries, revisions))))

    columns = [replace(use, flow=marked(use.flow)) for use in dict.fromkeys([*uses, *scripts.columns])]
    rendered = in_templates((template, replace(use, flow=marked(use.flow))) for template, use in found if template)
    own = f"{tree.name}:"
    borrowed = sorted(
        {function.id for function in world.call_log.called if not function.id.startswith((own, INSTALLED))}
    )
    calls = [history.settled(flow) for _, flow in rows if flow.kind == ROUTINE]
    rows = [(waits_in, flow) for waits_in, flow in rows if flow.kind != ROUTINE]
    uncalled = {(waits_in, flow) for waits_in, flow in rows if waits_in}
    flows = [flow for _, flow in rows]
    leads = {
        *leads_among(recorded, flows, (each.resource for each in schema)),
        *direct_calls(flows, graph),
        *scripts.leads,
        *results_read(recorded, map(history.settled, flows), world.modules()),
    }
    findings = Findings(
        repo=tree.name,
        flows=merged(history.settled(flow) for waits_in, flow in rows if not waits_in),
        uncalled=sorted(uncalled, key=lambda each: (each[0], row_order(each[1]))),
        borrowed=borrowed,
        routine_calls=merged(calls),
        foreign_entries={symbol: list(entries[symbol]) for symbol in sorted(entries) if not symbol.startswith(own)},
        bindings=[*world.deployment.bindings, *bindings.shared()],
        schema=worth_storing(schema),
        unread=sorted([*world.failures.values(), *scripts.unread, *dbt.unread, *world.deployment.unread]),
        unscanned_packages=world.unscanned_packages(),
        matched_entries=sorted({*stated.matched, *map(setting_label, {*world.settings_used, *dbt.settings_used})}),
        package_signs=sorted(world.package_signs),
        packages_read=world.imports.packages_read(),
        engines=engines,
        routed=has_routers(tree),
        creates_models=creates_models(tree, schema),
        leads=sorted(leads),
        limits_reached=limits_reached(world, placed),
        columns=[*columns, *rendered, *dbt.columns],
        loose_attributes=sorted(world.loose_attributes),
    )
    return masked_findings(findings), masked_graph(graph)
