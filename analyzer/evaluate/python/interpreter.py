"""The program under analysis: its modules, classes and functions, evaluated on demand."""

from __future__ import annotations

import sys
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Literal

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo, symbol_at
from analyzer.evaluate.domain.effects import Site
from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.values import Func, ModuleRef, Value
from analyzer.evaluate.hooks import Hooks
from analyzer.evaluate.idioms import STANDARD, combined
from analyzer.evaluate.library import Frame, Library, World
from analyzer.evaluate.python.annotations import Annotations
from analyzer.evaluate.python.call_graph import Graph, symbols_of
from analyzer.evaluate.python.constructions import Constructions
from analyzer.evaluate.python.decorators import Decorators
from analyzer.evaluate.python.fields import Slots
from analyzer.evaluate.python.frame import Run
from analyzer.evaluate.python.functions import Functions
from analyzer.evaluate.python.guard import Guard
from analyzer.evaluate.python.hierarchy import Hierarchy
from analyzer.evaluate.python.modules import Modules, defined_names
from analyzer.evaluate.python.registries import Registries
from analyzer.evaluate.python.repeats import RepeatedExpressions
from analyzer.evaluate.python.statements import NoOpStatements
from analyzer.evaluate.python.summarise import Summaries
from analyzer.evaluate.python.unresolved import UnresolvedCalls
from analyzer.evaluate.summaries.call_log import CallLog
from analyzer.evaluate.summaries.limit_log import LimitLog
from analyzer.flows.columns import LooseAttribute
from analyzer.flows.entries import Entry
from analyzer.flows.location import Location
from analyzer.flows.packages import PackageSign, SignKind
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema import SchemaChange
from analyzer.program.deployment import Deployment
from analyzer.program.imports import ImportFinder
from analyzer.program.tree import Neighbours, Tree
from analyzer.program.word_index import WordIndex


class Interpreter:
    """Implements `library.World`, and holds the parts. Each part owns its state, and only its methods change that."""

    def __init__(
        self,
        tree: Tree,
        neighbours: Neighbours,
        sources: Sequence[str],
        make_libraries: Callable[[World], list[Library]],
        with_columns: bool,
        watcher: Callable[[str], None],
    ) -> None:
        self.tree = tree
        self.watcher = watcher
        """Told `repo:path` whenever evaluation moves to another file."""
        self.watched: ModuleInfo | None = None
        self.with_columns = with_columns
        self.has_environment = neighbours.has_environment
        self.deployment = Deployment(tree)
        self.graph = Graph()
        self.limit_log = LimitLog()
        self.summaries = Summaries(self)
        self.modules_done = False
        """Whether every module body has run, so that all classes and globals are known."""
        self.libraries: list[Library] = []
        self.hierarchy = Hierarchy(self.libraries)
        self.functions = Functions(self)
        self.decorators = Decorators(self)
        self.annotations = Annotations(self)
        self.slots = Slots(self)
        self.registries = Registries()
        self.no_op_statements = NoOpStatements()
        self.repeated = RepeatedExpressions()
        self.constructions = Constructions(self)
        self.call_log = CallLog()
        self.unresolved_calls = UnresolvedCalls()
        self.outer_runs: list[Run] = []
        """Runs of module bodies, decorators and declarations, whose flows have no caller to wait for."""
        self.schema: dict[SchemaChange, set[tuple[int, ...]]] = {}
        self.loose_attributes: set[LooseAttribute] = set()
        self.rendered_files: set[str] = set()
        self.settings_used: set[str] = set()
        self.package_signs: set[PackageSign] = set()
        self.failures: dict[str, Unread] = {}
        self._undescribed: dict[str, str] = {}
        self._mentioned: set[tuple[str, object]] = set()
        self.imports = Modules(self, ImportFinder(tree, neighbours, self.knows, self._moves_data))
        self._own = [module for path in sources if (module := self.module_at(path))]
        self.evaluation_order = sorted(self._own, key=defined_names)
        """By what the modules define, so that renaming a file cannot change where a cycle is entered."""
        self.mentions = WordIndex(tree, [module.path for module in self.evaluation_order])
        self.hooks = Hooks()
        self.libraries += make_libraries(self)
        self.hooks.connect(self.libraries)
        self.idioms = combined([STANDARD, *(library.idioms for library in self.libraries)])

    def evaluate_all(self) -> None:
        for library in self.libraries:
            library.start()
        self.classes()
        # Whatever the module bodies had evaluated saw only some of the classes and globals.
        self.modules_done = True
        self.summaries.forget()
        self._mentioned.clear()
        self.annotations.forget()
        self.functions.forget_defaults()
        self.no_op_statements.forget()
        self.imports.run_type_checking()
        self.annotations.forget()
        for library in self.libraries:
            library.modules_ran()
        self._apply_decorators()
        self.imports.run_lambdas()
        self.imports.run_main_programs()
        self._apply_decorators()
        for module in self.evaluation_order:
            for function in module.functions:
                self._evaluate(function)
        self.summaries.resolve_cycles()
        for library in self.libraries:
            library.finish()

    def _apply_decorators(self) -> None:
        """They go before other code, since they fill registries that it reads."""
        for function in [each for module in self.evaluation_order for each in module.functions if each.node.decorators]:
            self.decorators.applied_to(function)

    def _evaluate(self, function: Function) -> None:
        if function.node.decorators:
            self.decorators.applied_to(function)
        self.summaries.of(self.scratch(function.module), Func(function))

    def guard(self, module: ModuleInfo, line: int) -> Guard:
        return Guard(self, module, line)

    # Modules and classes

    def modules(self) -> Sequence[ModuleInfo]:
        return self._own

    def module_at(self, path: str) -> ModuleInfo | None:
        return self.imports.at((self.tree, path)) if self.tree.module(path) is not None else None

    def lookup(self, module: ModuleInfo, name: str) -> Value | None:
        found = self.imports.global_name(module, name)
        return found[0] if found else None

    def resolve(self, dotted: str, near: ModuleInfo) -> Value:
        return self.imports.resolve(dotted, near)

    def is_claimed(self, cls: ClassInfo) -> bool:
        return bool(self.hierarchy.claimants(cls))

    def knows(self, package: str) -> bool:
        return any(library.knows(package) for library in self.libraries)

    def _moves_data(self, imported: str) -> bool:
        return any(library.moves_data(imported) for library in self.libraries)

    def classes(self) -> Sequence[ClassInfo]:
        for module in self.evaluation_order if not self.modules_done else ():
            self.imports.run(module)
        return self.hierarchy.classes

    def run_mentions(self, word: str) -> None:
        self.run_around(word, self.mentions.of_word)

    def run_around(self, word: str, find: Callable[[str], Iterable[tuple[str, list[int]]]]) -> None:
        """Evaluates the functions and module bodies that hold the lines found for a word."""
        if (word, find) in self._mentioned:
            return
        self._mentioned.add((word, find))
        for path, lines in find(word):
            module = self.imports.at((self.tree, path))
            self.imports.run(module)
            for function in module.functions:
                first = bisect_left(lines, function.first_line)
                if first < len(lines) and lines[first] <= function.node.last:
                    self._evaluate(function)

    # Runs

    def start_run(self, module: ModuleInfo, function: Function | None, scope: Scope) -> Run:
        return Run(self, module, function, scope)

    def scratch(self, module: ModuleInfo) -> Run:
        """A run whose flows and uses are thrown away."""
        run = Run(self, module, None, {})
        run.symbol = ""
        return run

    def outer_run(self, module: ModuleInfo, scope: Scope) -> Run:
        run = Run(self, module, None, scope)
        self.outer_runs.append(run)
        return run

    def frame(self, module: ModuleInfo, line: int) -> Run:
        run = self.outer_run(module, {})
        run.line = line
        run.symbol = symbol_at(module, line)
        return run

    # Notes for later

    def note_setting_used(self, name: str) -> None:
        self.settings_used.add(name)

    def note_attribute(self, attribute: LooseAttribute) -> None:
        self.loose_attributes.add(attribute)

    def watch(self, name: str) -> None:
        self.hooks.watch(name)

    def note_limit(self, limit: str, module: ModuleInfo, line: int) -> None:
        self.limit_log.note(limit, Site(module, line))

    def note_unread(self, path: str, reason: str) -> None:
        self.failures.setdefault(path, Unread(self.tree.name, path, reason))

    def mark_entry(self, target: Value, entry: Entry) -> None:
        self.graph.mark_entry(target, entry)

    def mark_lines(self, module: ModuleInfo, first: int, last: int, entry: Entry) -> None:
        self.graph.started_lines[module, first, last].add(entry)

    def name_route(self, view: Value, name: str) -> None:
        for symbol in [view.info.id] if type(view) is ModuleRef else symbols_of(view):
            self.graph.route_names[symbol].add(name)

    def link(self, frame: Frame, target: Value) -> None:
        for symbol in [target.info.id] if type(target) is ModuleRef else symbols_of(target):
            self.graph.add(symbol_at(frame.module, frame.line), symbol, "reference", frame.line)

    def change_schema(
        self,
        module: ModuleInfo,
        line: int,
        action: Literal["create", "drop", "rename"],
        resource: str,
        origin: Literal["model", "migration", "ddl"],
        renamed_to: str = "",
        sequence: int = 0,
    ) -> None:
        old, new = Resource(resource), Resource(renamed_to)
        self.add_schema_change(
            module, SchemaChange(self.tree.name, module.path, line, action, old, origin, new, sequence)
        )

    def add_schema_change(self, module: ModuleInfo, change: SchemaChange, inner_lines: tuple[int, ...] = ()) -> None:
        if module.tree is self.tree:
            self.schema.setdefault(change, set()).add(inner_lines)

    def unscanned_packages(self) -> dict[str, int]:
        return dict(sorted(self.unresolved_calls.lines_by_package(self.undescribed).items()))

    def note_package_sign(self, dotted: str, kind: SignKind, module: ModuleInfo, line: int) -> None:
        if package := self.undescribed(dotted):
            self.package_signs.add(PackageSign(package, kind, Location(module.tree.name, module.path, line)))

    def undescribed(self, dotted: str) -> str:
        if dotted not in self._undescribed:
            self._undescribed[dotted] = self._find_undescribed(dotted)
        return self._undescribed[dotted]

    def _find_undescribed(self, dotted: str) -> str:
        package = dotted.partition(".")[0]
        if package in sys.stdlib_module_names:
            return ""
        return min((each.left_out(dotted) for each in self.libraries if each.knows(package)), default=package)
