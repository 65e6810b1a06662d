"""Analyses one repository: its Python, its SQL files and its call graph."""

import gc
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future

from analyzer.evaluate.interpreter import Interpreter
from analyzer.evaluate.leftovers import harvest
from analyzer.evaluate.library import Library, World
from analyzer.evaluate.placement import place, row
from analyzer.flows.entries import entries_reaching
from analyzer.flows.survey import CallGraph
from analyzer.program.tree import Neighbours, Tree
from analyzer.scan.annotate import annotated, merged
from analyzer.scan.engines import engines_of
from analyzer.scan.findings import Findings
from analyzer.scan.history import History
from analyzer.scan.sql_files import read_sql_files
from analyzer.scan.symbols import call_graph
from analyzer.sources.kinds import is_sql
from analyzer.stores import registry
from analyzer.stores.declared.bindings import Bindings
from analyzer.stores.sqlalchemy.migrations import is_revision

Teacher = Callable[[World], list[Library]]

# Callees are evaluated on demand, so the stack is as deep as the longest chain of calls in the scanned code.
_RECURSION_LIMIT = 150_000
_STACK_BYTES = 512 * 1024 * 1024


def analyse(tree: Tree, neighbours: Neighbours, libraries: Teacher = registry.libraries) -> tuple[Findings, CallGraph]:
    result: Future[tuple[Findings, CallGraph]] = Future()

    def work() -> None:
        try:
            result.set_result(_analyse(tree, neighbours, libraries))
        except BaseException as error:
            result.set_exception(error)

    limit, size = sys.getrecursionlimit(), threading.stack_size(_STACK_BYTES)
    sys.setrecursionlimit(_RECURSION_LIMIT)
    # Nearly all that is allocated lives to the end, so collecting would only cost time.
    gc.disable()
    try:
        threading.Thread(target=work, daemon=True).start()
        return result.result()
    finally:
        gc.enable()
        threading.stack_size(size)
        sys.setrecursionlimit(limit)


def _analyse(tree: Tree, neighbours: Neighbours, libraries: Teacher) -> tuple[Findings, CallGraph]:
    world = Interpreter(tree, neighbours, [path for path in tree.scanned if not is_sql(path)], libraries)
    world.evaluate_all()
    placed = place(world, harvest(world))
    scripts = read_sql_files(tree)
    graph = call_graph(world)
    entries = entries_reaching(graph)
    revisions = {module.path for module in world.modules() if is_revision(module)}
    rows = [(each.waits_in, row(world, each)) for each in placed]
    bindings = Bindings([flow for _, flow in rows])
    rows = [
        (waits_in, annotated(each, entries, revisions)) for waits_in, flow in rows for each in bindings.follow(flow)
    ]
    rows += [("", annotated(flow, entries, revisions)) for flow in scripts.flows]
    schema = sorted([*world.schema, *scripts.schema])
    history = History(schema)
    own = f"{tree.name}:"
    borrowed = sorted({function.id for function in world.called if not function.id.startswith(own)})
    findings = Findings(
        repo=tree.name,
        flows=merged(history.settled(flow) for waits_in, flow in rows if not waits_in),
        uncalled=sorted({(waits_in, flow) for waits_in, flow in rows if waits_in}),
        borrowed=borrowed,
        foreign_entries={symbol: list(entries[symbol]) for symbol in sorted(entries) if not symbol.startswith(own)},
        schema=schema,
        unread=sorted([*world.failures.values(), *scripts.unread]),
        unscanned_packages=world.unscanned_packages(),
        engine=engines_of(tree),
    )
    return findings, graph
