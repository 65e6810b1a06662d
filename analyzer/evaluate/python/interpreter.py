"""The program under analysis: its modules, classes and functions, evaluated on demand."""

from __future__ import annotations

import os
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from analyzer.errors import InputError
from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo, symbol_at
from analyzer.evaluate.domain.effects import Site
from analyzer.evaluate.domain.join import Scope
from analyzer.evaluate.domain.values import Func, Instance, ModuleRef, Value
from analyzer.evaluate.hooks import Hooks
from analyzer.evaluate.library import Frame, Library, World
from analyzer.evaluate.python import classes, decorators, fields
from analyzer.evaluate.python.annotations import Reading
from analyzer.evaluate.python.binding import Bound
from analyzer.evaluate.python.call_graph import Graph, symbols_of
from analyzer.evaluate.python.constructions import Constructions
from analyzer.evaluate.python.frame import Run
from analyzer.evaluate.python.modules import Modules, defined_names
from analyzer.evaluate.python.summarise import Summaries
from analyzer.evaluate.python.unresolved import UnresolvedCalls
from analyzer.evaluate.summaries.limit_log import LimitLog
from analyzer.evaluate.summaries.summary import Summary
from analyzer.flows.entries import Entry
from analyzer.flows.resource import Resource
from analyzer.flows.scan_result import Unread
from analyzer.flows.schema import SchemaChange
from analyzer.program.deployment import Deployment
from analyzer.program.imports import ImportFinder
from analyzer.program.tree import Neighbours, Tree
from analyzer.program.word_index import WordIndex
from analyzer.syntax import nodes


class Interpreter:
    """Implements `library.World`."""

    def __init__(
        self,
        tree: Tree,
        neighbours: Neighbours,
        sources: Sequence[str],
        make_libraries: Callable[[World], list[Library]],
    ) -> None:
        self.tree = tree
        self.deployment = Deployment(tree)
        self.watched: set[str] = set()
        self.graph = Graph()
        self.limit_log = LimitLog()
        self.summaries = Summaries(self)
        self.modules_done = False
        self.steps = 0
        """Calls evaluated so far. Work is budgeted in these, and not in time, so that results never vary."""
        self.defined_classes: dict[nodes.ClassDef, ClassInfo] = {}
        self.made_classes: dict[tuple[Site, str], ClassInfo] = {}
        self.functions: dict[nodes.FunctionDef, Function] = {}
        self.annotations: dict[nodes.Expr, Reading] = {}
        self.inert: dict[nodes.Evaluate, bool] = {}
        self.defaults: dict[nodes.Expr, Value] = {}
        self.slots: dict[tuple[ClassInfo, str], fields.Slot] = {}
        self.decorating: set[Function] = set()
        self.being_defined: set[ClassInfo] = set()
        self.injected: dict[Function, decorators.Injection] = {}
        self.used_closures: set[tuple[Function, str]] = set()
        """Functions that a factory returned and something then called, each with a name that the factory gave it."""
        self.called: set[Function] = set()
        self.unresolved_calls = UnresolvedCalls()
        self.constructions = Constructions(self)
        self.outside_assignments: dict[str, dict[tuple[ClassInfo, Value], None]] = defaultdict(dict)
        """What is assigned to each attribute name of a class or its objects, as by `database.client = connect()`."""
        self.imprecise: dict[tuple[Site, Func, Bound, int], None] = {}
        """Calls that were given an object of which only the type was known."""
        self.outer_runs: list[Run] = []
        """Runs of module bodies, decorators and declarations, whose flows have no caller to wait for."""
        self.schema: dict[SchemaChange, None] = {}
        self.failures: dict[str, Unread] = {}
        self.unscanned_calls: dict[tuple[str, ModuleInfo, int], None] = {}
        self._classes: list[ClassInfo] = []
        self._claimants: dict[ClassInfo, tuple[Library, ...]] = {}
        self._descendants: dict[ClassInfo, list[ClassInfo]] = {}
        self._implementations: dict[ClassInfo, list[ClassInfo]] = {}
        self._decorated: dict[Function, Value] = {}
        self._mentioned: set[tuple[str, object]] = set()
        self.imports = Modules(self, ImportFinder(tree, neighbours, self._is_known_package))
        self._own = [module for path in sources if (module := self.module_at(path))]
        self.evaluation_order = sorted(self._own, key=defined_names)
        """By what the modules define, so that renaming a file cannot change where a cycle is entered."""
        self.mentions = WordIndex(tree, [module.path for module in self.evaluation_order])
        self.libraries: list[Library] = []
        self.libraries += make_libraries(self)
        self.hooks = Hooks(self.libraries)

    def evaluate_all(self) -> None:
        for library in self.libraries:
            library.start()
        self.classes()
        # Whatever the module bodies had evaluated saw only some of the classes and globals.
        self.modules_done = True
        self.summaries.forget()
        self._mentioned.clear()
        self.annotations.clear()
        self.defaults.clear()
        self.inert.clear()
        self.imports.run_postponed()
        self.annotations.clear()
        # Decorators go first, since they fill registries that functions read.
        for function in [each for module in self.evaluation_order for each in module.functions if each.node.decorators]:
            self.decorated(function)
        for module in self.evaluation_order:
            for function in module.functions:
                self._evaluate(function)
        self.summaries.resolve_cycles()
        for library in self.libraries:
            library.finish()

    def _evaluate(self, function: Function) -> None:
        if function.node.decorators:
            self.decorated(function)
        self.summaries.of(self.scratch(function.module), Func(function))

    @contextmanager
    def guard(self, module: ModuleInfo, line: int) -> Iterator[None]:
        """A fault of ours costs one function, and is reported."""
        try:
            yield
        except Exception as error:
            if isinstance(error, InputError | MemoryError) or os.environ.get("DFG_DEBUG"):
                raise
            if module.tree is self.tree:
                reason = f"the analysis failed here ({type(error).__name__})"
                self.failures.setdefault(module.path, Unread(self.tree.name, module.path, reason, line))

    # Modules and imports

    def modules(self) -> Sequence[ModuleInfo]:
        return self._own

    def module_at(self, path: str) -> ModuleInfo | None:
        return self.imports.at((self.tree, path)) if self.tree.module(path) is not None else None

    def lookup(self, module: ModuleInfo, name: str) -> Value | None:
        found = self.imports.global_name(module, name)
        return found[0] if found else None

    def resolve(self, dotted: str, near: ModuleInfo) -> Value:
        return self.imports.resolve(dotted, near)

    def _is_known_package(self, package: str) -> bool:
        return any(library.knows(package) for library in self.libraries)

    # Classes and functions

    def classes(self) -> Sequence[ClassInfo]:
        for module in self.evaluation_order if not self.modules_done else ():
            self.imports.run(module)
        return self._classes

    def add_class(self, cls: ClassInfo) -> None:
        self._classes.append(cls)
        cls.module.classes.append(cls)
        for ancestor in cls.mro:
            self._descendants.pop(ancestor, None)
        self._claimants[cls] = tuple(library for library in self.libraries if library.claims(cls))

    def claimants(self, cls: ClassInfo) -> tuple[Library, ...]:
        return self._claimants.get(cls, ())

    def descendants(self, cls: ClassInfo) -> list[ClassInfo]:
        if cls not in self._descendants:
            self._descendants[cls] = list(cls.descendants())
        return self._descendants[cls]

    def implementations(self, protocol: ClassInfo) -> list[ClassInfo]:
        """The classes that have every method of a protocol."""
        if protocol not in self._implementations and self.modules_done:
            names = [each.name for each in protocol.methods]
            found = [cls for cls in self._classes if cls.methods and all(_implements(cls, name) for name in names)]
            self._implementations[protocol] = found if names else []
        return self._implementations.get(protocol, [])

    def function(self, run: Run, node: nodes.FunctionDef) -> Function:
        function = self.functions.get(node)
        if function is not None:
            return function
        module, cls = run.module, run.cls
        around = cls or run.function
        name = f"{around.qualified_name}.{node.name}" if around else node.name
        nested = node.name == "<lambda>" or (cls is None and run.function is not None)
        has_symbol = not nested and (cls is None or cls.id == module.symbol_id(cls.qualified_name))
        function = self.functions[node] = Function(
            module,
            node,
            name,
            module.symbol_id(name) if has_symbol else run.symbol,
            cls or (run.function.owner if run.function else None),
            classes.binding_of(node) if cls and not nested else "function",
            nested,
            run.function,
        )
        if not nested:
            module.functions.append(function)
            for declared in node.declared_global:
                module.assigners.setdefault(declared, []).append(function)
        return function

    def decorated(self, function: Function) -> Value:
        if function not in self._decorated:
            self._decorated[function] = Func(function)
            if decorators.active(function.node):
                run = self.frame(function.module, function.first_line)
                run.symbol = function.id
                if function.owner is not None:
                    written_above = (name for name, line in function.owner.lines.items() if line < function.first_line)
                    run.scope.update(function.owner.scope)
                    run.scope.update(
                        (n, function.owner.members[n]) for n in written_above if n in function.owner.members
                    )
                with self.guard(function.module, function.first_line), self.summaries.apart():
                    self._decorated[function] = decorators.decorate(run, Func(function))
        return self._decorated[function]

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

    def frame(self, module: ModuleInfo, line: int) -> Run:
        run = Run(self, module, None, {})
        run.line = line
        run.symbol = symbol_at(module, line)
        self.outer_runs.append(run)
        return run

    # Notes for later

    def watch(self, name: str) -> None:
        self.watched.add(name)

    def note_limit(self, limit: str, module: ModuleInfo, line: int) -> None:
        self.limit_log.note(limit, Site(module, line))

    def mark_entry(self, target: Value, entry: Entry) -> None:
        self.graph.mark_entry(target, entry)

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
        kind: Literal["table", "view", "trigger", "routine"] = "table",
    ) -> None:
        if module.tree is self.tree:
            self.schema[
                SchemaChange(
                    self.tree.name,
                    module.path,
                    line,
                    action,
                    Resource(resource),
                    origin,
                    Resource(renamed_to),
                    sequence,
                    kind,
                )
            ] = None

    def note_imprecise(self, run: Run, func: Func, summary: Summary, bound: Bound) -> None:
        unnamed = (summary.demand.text | summary.demand.objects | summary.demand.callbacks) >> summary.offset
        named = summary.demand.names >> summary.offset
        for index, value in enumerate(bound):
            if type(value) is not Instance or value.arguments is not None or value is run.scope.get(run.receiver):
                continue
            if (unnamed if value.deps else unnamed | named) >> index & 1:
                self.imprecise[run.site, func, bound, index] = None

    def count_unscanned_call(self, run: Run, package: str) -> None:
        if run.module.tree is self.tree:
            self.unscanned_calls[package, run.module, run.line] = None

    def unscanned_packages(self) -> dict[str, int]:
        counts = Counter(package for package, _, _ in self.unscanned_calls)
        return {name: n for name, n in sorted(counts.items()) if not self._is_known_package(name)}


def _implements(cls: ClassInfo, name: str) -> bool:
    member = cls.member(name)
    return type(member) is Func and not member.function.is_stub
