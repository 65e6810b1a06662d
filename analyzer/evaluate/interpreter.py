"""The program under analysis: its modules, classes and functions, evaluated on demand."""

from __future__ import annotations

import os
import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Literal

from analyzer.errors import InputError
from analyzer.evaluate import classes, decorators, fields, paths, statements
from analyzer.evaluate.annotations import Reading
from analyzer.evaluate.binding import Bound
from analyzer.evaluate.definitions import ClassInfo, Function, ModuleInfo
from analyzer.evaluate.effects import Site
from analyzer.evaluate.frame import Run
from analyzer.evaluate.graph import Graph, symbols_of
from analyzer.evaluate.library import Frame, Library, World
from analyzer.evaluate.merge import Scope, join_all
from analyzer.evaluate.rebase import collapsed
from analyzer.evaluate.summaries import Summaries
from analyzer.evaluate.summary import Summary
from analyzer.evaluate.text import pattern, spellings
from analyzer.evaluate.values import (
    Class,
    Const,
    Defined,
    External,
    Func,
    Imported,
    Instance,
    ModuleRef,
    Unknown,
    Value,
    options,
)
from analyzer.flows.survey import SchemaChange, Unread
from analyzer.program.deployment import Deployment
from analyzer.program.imports import ImportFinder, Location
from analyzer.program.mentions import Mentions
from analyzer.program.tree import Neighbours, Tree
from analyzer.syntax import nodes

Found = tuple[Value, str]
"""A value, and the symbol that reading it uses, if any."""

_MAX_CONSTRUCTIONS = 64


class Interpreter:
    """Implements `library.World`."""

    def __init__(
        self, tree: Tree, neighbours: Neighbours, sources: Sequence[str], teach: Callable[[World], list[Library]]
    ) -> None:
        self.tree = tree
        self.trees = {tree.name: tree}
        self.finder = ImportFinder(tree, neighbours)
        self.deployment = Deployment(tree)
        self.watched: set[str] = set()
        self.graph = Graph()
        self.summaries = Summaries(self)
        self.modules_done = False
        self.defined_classes: dict[nodes.ClassDef, ClassInfo] = {}
        self.made_classes: dict[tuple[Site, str], ClassInfo] = {}
        self.functions: dict[nodes.FunctionDef, Function] = {}
        self.annotations: dict[nodes.Expr, Reading] = {}
        self.defaults: dict[nodes.Expr, Value] = {}
        self.slots: dict[tuple[ClassInfo, str], fields.Slot] = {}
        self.decorating: set[Function] = set()
        self.called: set[Function] = set()
        self.constructions: dict[ClassInfo, dict[Instance, None]] = defaultdict(dict)
        self.outside_assignments: dict[str, dict[tuple[ClassInfo, Value], None]] = defaultdict(dict)
        """What is assigned to each attribute name of a class or its objects, as by `database.client = connect()`."""
        self.imprecise: dict[tuple[Site, Func, Bound, int], None] = {}
        """Calls that were given an object of which only the type was known."""
        self.outer_runs: list[Run] = []
        """Runs of module bodies, decorators and declarations, whose flows have no caller to wait for."""
        self.schema: dict[SchemaChange, None] = {}
        self.failures: dict[str, Unread] = {}
        self.unscanned_calls: dict[tuple[str, ModuleInfo, int], None] = {}
        self._modules: dict[tuple[str, str], ModuleInfo] = {}
        self._classes: list[ClassInfo] = []
        self._claimants: dict[ClassInfo, tuple[Library, ...]] = {}
        self._descendants: dict[ClassInfo, list[ClassInfo]] = {}
        self._globals: dict[tuple[ModuleInfo, str], Found | None] = {}
        self._decorated: dict[Function, Value] = {}
        self._following: set[nodes.Import] = set()
        self._postponed: list[tuple[Run, nodes.Stmt, Scope]] = []
        self._mentioned: set[tuple[str, object]] = set()
        self._own = [module for path in sources if (module := self.module_at(path))]
        self.mentions = Mentions(tree, [module.path for module in self._own])
        self.libraries: list[Library] = []
        self.libraries = teach(self)

    def evaluate_all(self) -> None:
        for library in self.libraries:
            with self.guard(None, 0):
                library.start()
        self.classes()
        # Whatever the module bodies had evaluated saw only some of the classes and globals.
        self.modules_done = True
        self.summaries.forget()
        self._mentioned.clear()
        self.annotations.clear()
        self.defaults.clear()
        for run, statement, scope in self._postponed:
            run.scope = {**run.module.names, **scope, "__name__": Const("__main__")}
            with self.guard(run.module, run.line):
                statements.run_block(run, [statement])
                statements.run_skipped(run)
            for name in [name for name in run.scope if name not in run.module.names]:
                run.module.names[name] = run.scope[name]
                self._globals.pop((run.module, name), None)
        self.annotations.clear()
        for module in self._own:
            for function in module.functions:
                self._evaluate(function)
        self.summaries.resolve_cycles()
        for library in self.libraries:
            with self.guard(None, 0):
                library.finish()

    def _evaluate(self, function: Function) -> None:
        if function.node.decorators:
            self.decorated(function)
        self.summaries.of(self.scratch(function.module), Func(function))

    @contextmanager
    def guard(self, module: ModuleInfo | None, line: int) -> Iterator[None]:
        """A fault of ours costs one function, and is reported. Without a module, it cannot be contained."""
        try:
            yield
        except Exception as error:
            if module is None or isinstance(error, InputError) or os.environ.get("DFG_DEBUG"):
                raise
            if module.tree is self.tree:
                reason = f"the analysis failed here ({type(error).__name__})"
                self.failures.setdefault(module.path, Unread(self.tree.name, module.path, reason, line))

    # Modules and imports

    def modules(self) -> Sequence[ModuleInfo]:
        return self._own

    def module_at(self, path: str) -> ModuleInfo | None:
        return self._module((self.tree, path)) if self.tree.module(path) is not None else None

    def _module(self, location: Location) -> ModuleInfo:
        tree, path = location
        module = self._modules.get((tree.name, path))
        if module is None:
            self.trees[tree.name] = tree
            layout = self.finder.layout(tree)
            node = None if path in layout.folders or not path else tree.module(path)
            module = self._modules[tree.name, path] = ModuleInfo(tree, path, layout.module_name(path), node)
        return module

    def _run_module(self, module: ModuleInfo) -> None:
        module.started = True
        package = module.name if module.path.endswith("__init__.py") else module.name.rpartition(".")[0]
        special = {"__name__": module.name, "__file__": paths.file_of(module), "__package__": package}
        module.names.update((name, Const(text)) for name, text in special.items())
        run = self.start_run(module, None, module.names)
        self.outer_runs.append(run)
        module.ahead = module.node.body[::-1] if module.node else []
        while module.ahead:
            self._run_statement(run, module.ahead.pop())
        with self.guard(module, 1):
            statements.run_skipped(run)

    def _run_statement(self, run: Run, statement: nodes.Stmt) -> None:
        run.scope = run.module.names
        with self.guard(run.module, getattr(statement, "line", 1)):
            statements.run_block(run, [statement])
        if run.scope is not run.module.names:
            run.module.names.update(run.scope)

    def _run_ahead(self, module: ModuleInfo, name: str) -> None:
        """Imports are followed in another order than Python's, so a circle may ask for a name before its turn."""
        statement = next((each for each in reversed(module.ahead) if _binds(each, name)), None)
        if statement is not None:
            module.ahead.remove(statement)
            self._run_statement(self.frame(module, 0), statement)

    def postponed(self, run: Run, statement: nodes.Stmt) -> bool:
        """Puts off a module's main program until every class is known."""
        if self.modules_done or run.function is not None or run.cls is not None:
            return False
        if type(statement) is nodes.If and _is_for_type_checkers(statement):
            # Its imports are often circular: bind them, but follow none yet.
            body = statement.branches[0].body
            statements.run_block(run, [*statement.orelse, *(each for each in body if type(each) is nodes.Import)])
            self._postponed[:0] = [(run, each, {}) for each in body if type(each) is not nodes.Import]
            return True
        if not _is_main(run, statement):
            return False
        self._postponed.append((run, statement, {} if run.scope is run.module.names else run.scope.copy()))
        return True

    def lookup(self, module: ModuleInfo, name: str) -> Value | None:
        found = self.global_name(module, name)
        return found[0] if found else None

    def global_name(self, module: ModuleInfo, name: str) -> Found | None:
        key = module, name
        if key in self._globals:
            return self._globals[key]
        if not module.started:
            self._run_module(module)
        if module.ahead and name not in module.names:
            self._run_ahead(module, name)
        value = module.names.get(name)
        found = None if value is None else self.follow(value)
        is_final = self.modules_done and not module.ahead and not self._following
        if name in module.assigners:
            found, is_final = self._with_assignments(module, name, found), False
        elif type(value) is Defined and value.function in self.decorating:
            is_final = False
        if found is not None:
            found = fields.open_to_change(found[0]), found[1] or (module.id if type(value) is not Imported else "")
        if is_final:
            self._globals[key] = found
        return found

    def _with_assignments(self, module: ModuleInfo, name: str, found: Found | None) -> Found | None:
        summaries = [self.summaries.of(self.scratch(module), Func(each)) for each in module.assigners[name]]
        assigned = [value for each in summaries if each and (value := each.fields.get(f"global {name}"))]
        values = [*([found[0]] if found else []), *map(collapsed, assigned)]
        return (join_all(values), "") if values else None

    def follow(self, value: Value) -> Found:
        """What a name holds, through its import or its decorators."""
        if type(value) is Defined:
            function = value.function
            return self.decorated(function) if function.node.decorators else Func(function), function.id
        if type(value) is Imported:
            return self.imported(value.importer, value.node)
        if type(value) is Class:
            return value, value.info.id
        if any(type(each) in (Imported, Defined) for each in options(value)):
            found = [self.follow(each) for each in options(value)]
            return join_all(each for each, _ in found), next((symbol for _, symbol in found if symbol), "")
        return value, ""

    def imported(self, importer: ModuleInfo, node: nodes.Import) -> Found:
        if node in self._following:
            return Unknown("it is imported in a circle"), ""
        self._following.add(node)
        try:
            if node.name is None:
                return self._import_module(importer, node), ""
            source = self.source_of(importer, node)
            if source is None:
                whole = None if node.level else self._find(importer, f"{node.module}.{node.name}")
                return (ModuleRef(whole), "") if whole else (self._external(importer, node.module, node.name), "")
            return self.module_attribute(source, node.name)
        finally:
            self._following.discard(node)

    def _import_module(self, importer: ModuleInfo, node: nodes.Import) -> Value:
        bound = node.module if node.alias else node.module.partition(".")[0]
        module = self._find(importer, bound) if self._find(importer, node.module) else None
        return ModuleRef(module) if module else External(bound)

    def _external(self, importer: ModuleInfo, package: str, name: str) -> Value:
        """Libraries are asked, since `from os import environ` must mean what `os.environ` does."""
        return self.scratch(importer).attribute(External(package), name)

    def _find(self, importer: ModuleInfo, dotted: str) -> ModuleInfo | None:
        location = self.finder.absolute(importer.tree, importer.path, dotted)
        return self._module(location) if location else None

    def source_of(self, importer: ModuleInfo, node: nodes.Import) -> ModuleInfo | None:
        if not node.level:
            return self._find(importer, node.module)
        location = self.finder.relative(importer.tree, importer.path, node.level, node.module)
        return self._module(location) if location else None

    def module_attribute(self, module: ModuleInfo, name: str) -> Found:
        if not module.started:
            self._run_module(module)
        held = module.names.get(name)
        child = None
        if held is None or (type(held) is Imported and held.node in self._following):
            child = self.finder.child(module.tree, module.path, name)
        if child is not None:
            submodule = self._module(child)
            return ModuleRef(submodule), submodule.id
        found = self.global_name(module, name)
        if found is not None and name.isupper():
            run = self.scratch(module)
            taught = (library.attribute(run, ModuleRef(module), name) for library in self.libraries)
            found = next(filter(None, taught), found[0]), found[1]
        if found is None and module.node is None and not module.path.endswith(".py"):
            # A namespace package may go on in an installed one.
            return External(f"{module.name}.{name}"), ""
        return found or (self.starred_in(module, name) or Unknown(f"`{module.name}` does not define `{name}`"), "")

    def import_star(self, run: Run, node: nodes.Import) -> None:
        source = self.source_of(run.module, node)
        if source is None:
            return
        if not source.started:
            self._run_module(source)
        run.scope.update((name, value) for name, value in source.names.items() if not name.startswith("_"))
        run.module.starred += [each for each in source.starred if not each.level and each not in run.module.starred]

    def starred_in(self, module: ModuleInfo, name: str) -> Value | None:
        """A name that only `from ... import *` can have brought: in a circle, or from a package not scanned."""
        for node in reversed(module.starred):
            source = self.source_of(module, node)
            if source is not None and name in source.names:
                return self.lookup(source, name)
        foreign = [node for node in module.starred if not node.level and self.source_of(module, node) is None]
        return self._external(module, foreign[-1].module, name) if foreign else None

    def resolve(self, dotted: str, near: ModuleInfo) -> Value:
        parts = dotted.split(".")
        value: Value = External(parts[0])
        known = 1
        for length in range(len(parts), 0, -1):
            module = self._find(near, ".".join(parts[:length]))
            if module is not None:
                value, known = ModuleRef(module), length
                break
        run = self.scratch(near)
        for name in parts[known:]:
            value = run.attribute(value, name)
        return value

    # Classes and functions

    def classes(self) -> Sequence[ClassInfo]:
        for module in self._own if not self.modules_done else ():
            if not module.started:
                self._run_module(module)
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
                with self.guard(function.module, function.first_line):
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
            module = self._module((self.tree, path))
            if not module.started:
                self._run_module(module)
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

    def mark_entry(self, target: Value, entry: str) -> None:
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
    ) -> None:
        if module.tree is self.tree:
            self.schema[
                SchemaChange(self.tree.name, module.path, line, action, resource, origin, renamed_to, sequence)
            ] = None

    def note_construction(self, instance: Instance) -> None:
        known = self.constructions[instance.cls]
        if len(known) < _MAX_CONSTRUCTIONS:
            known[instance] = None

    def note_imprecise(self, run: Run, func: Func, summary: Summary, bound: Bound) -> None:
        unnamed = (summary.needs.text | summary.needs.objects | summary.needs.callbacks) >> summary.offset
        named = summary.needs.names >> summary.offset
        for index, value in enumerate(bound):
            if type(value) is not Instance or value.arguments is not None or value is run.scope.get(run.receiver):
                continue
            if (unnamed if value.deps else unnamed | named) >> index & 1:
                self.imprecise[run.site, func, bound, index] = None

    def note_dynamic_lookup(self, run: Run, receiver: Value, name: Value) -> None:
        """`getattr(self, f"on_{kind}")` may reach every method that fits."""
        if type(receiver) is ModuleRef:
            candidates = [each for each in receiver.info.functions if each.owner is None]
        elif type(receiver) is Instance or type(receiver) is Class:
            cls = receiver.cls if type(receiver) is Instance else receiver.info
            candidates = [method for each in (*cls.mro, *self.descendants(cls)) for method in each.methods]
        else:
            return
        fits = _matcher(name)
        for function in candidates:
            if fits(function.name):
                self.graph.use(run, function.id, "maybe")

    def note_dynamic_import(self, run: Run, name: Value) -> None:
        """Whatever an import of a partly known name may load can be used in ways that we cannot see."""
        if any(re.search(r"\w", pattern(each)) for each in spellings(name)):
            fits = _matcher(name)
            for module in self._own:
                if fits(module.name):
                    self.graph.exposed.setdefault(
                        module.id, f"imported by name in {posixpath.basename(run.module.path)}"
                    )

    def count_unscanned_call(self, run: Run, package: str) -> None:
        if run.module.tree is self.tree:
            self.unscanned_calls[package, run.module, run.line] = None

    def unscanned_packages(self) -> dict[str, int]:
        counts = Counter(package for package, _, _ in self.unscanned_calls)
        return {name: n for name, n in sorted(counts.items()) if not any(each.knows(name) for each in self.libraries)}


def symbol_at(module: ModuleInfo, line: int) -> str:
    for function in module.functions:
        if function.first_line <= line <= function.node.last:
            return function.id
    return next((cls.id for cls in module.classes if cls.node.line <= line <= cls.node.last), module.id)


def _matcher(name: Value) -> Callable[[str], object]:
    patterns = (".*".join(map(re.escape, pattern(each).split("*"))) for each in spellings(name))
    return re.compile("|".join(patterns)).fullmatch


def _binds(statement: nodes.Stmt, name: str) -> bool:
    if type(statement) is nodes.Assign:
        return any(type(target) is nodes.Name and target.id == name for target in statement.targets)
    if type(statement) is nodes.Import:
        return name == (statement.alias or statement.name or statement.module.partition(".")[0])
    return (type(statement) is nodes.ClassDef or type(statement) is nodes.FunctionDef) and statement.name == name


def _is_for_type_checkers(statement: nodes.If) -> bool:
    test = statement.branches[0].test
    name = test.id if type(test) is nodes.Name else test.attr if type(test) is nodes.Attribute else ""
    return name == "TYPE_CHECKING" and len(statement.branches) == 1


def _is_main(run: Run, statement: nodes.Stmt) -> bool:
    if type(statement) is nodes.If:
        test = statement.branches[0].test
        return type(test) is nodes.Compare and type(test.left) is nodes.Name and test.left.id == "__name__"
    called = statement.value.func if type(statement) is nodes.Evaluate and type(statement.value) is nodes.Call else None
    return type(called) is nodes.Name and type(run.scope.get(called.id)) is Defined
