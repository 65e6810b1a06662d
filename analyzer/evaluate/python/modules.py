"""Module bodies, their globals and their imports, evaluated on demand."""

from __future__ import annotations

import builtins
import datetime
import enum
import functools
import typing
from typing import TYPE_CHECKING

from analyzer.evaluate.domain.definitions import ModuleInfo
from analyzer.evaluate.domain.join import Scope, join_all
from analyzer.evaluate.domain.substitution import erase_parameters
from analyzer.evaluate.domain.values import (
    NONE,
    RUN_TIME,
    Class,
    Const,
    Defined,
    External,
    Func,
    Handle,
    Imported,
    Instance,
    Map,
    ModuleRef,
    Param,
    Seq,
    Union,
    Unknown,
    Value,
    arguments,
    literal,
    mapping,
    options,
    sequence,
)
from analyzer.evaluate.python import collections, fields, paths, statements
from analyzer.evaluate.python.frame import Run
from analyzer.evaluate.summaries.summary import GLOBAL
from analyzer.flows.location import INSTALLED
from analyzer.program.imports import ImportFinder, Location
from analyzer.program.tree import Tree
from analyzer.syntax import nodes
from analyzer.syntax.reading import last_word

if TYPE_CHECKING:
    from analyzer.evaluate.python.interpreter import Interpreter

_EXPORTS = {each.__name__: frozenset(each.__all__) for each in (datetime, enum, functools, typing)}
_Postponed = tuple[Run, nodes.Stmt, Scope]
Found = tuple[Value, str]
"""A value, and the symbol that reading it uses, if any."""


class Modules:
    def __init__(self, world: Interpreter, finder: ImportFinder) -> None:
        self.trees: dict[str, Tree] = {}
        self._world = world
        self._finder = finder
        self._modules: dict[tuple[str, str], ModuleInfo] = {}
        self._globals: dict[tuple[ModuleInfo, str], Found | None] = {}
        self._assigned: dict[tuple[ModuleInfo, str], dict[Value, None]] = {}
        self._relative: dict[tuple[ModuleInfo, int, str], ModuleInfo | None] = {}
        self._packages: dict[nodes.Import, Found] = {}
        self._following: set[nodes.Import] = set()
        self._for_type_checkers: list[_Postponed] = []
        self._main_programs: list[_Postponed] = []
        self._lambdas: list[tuple[Run, Func]] = []

    def at(self, location: Location) -> ModuleInfo:
        tree, path = location
        module = self._modules.get((tree.name, path))
        if module is None:
            self.trees[tree.name] = tree
            layout = self._finder.layout(tree)
            is_passed_over = tree.name == INSTALLED and not self._finder.installed.is_parsed(location)
            node = None if path in layout.folders or not path or is_passed_over else tree.module(path)
            module = self._modules[tree.name, path] = ModuleInfo(tree, path, layout.module_name(path), node)
        return module

    def packages_read(self) -> list[str]:
        """The top-level names of the installed packages that were read as source."""
        return sorted(
            {each.name.partition(".")[0] for each in self._modules.values() if each.is_installed and each.node}
        )

    def run(self, module: ModuleInfo) -> None:
        """Runs a module's body, unless it has started already."""
        if module.started:
            return
        module.started = True
        package = module.name if module.path.endswith("__init__.py") else module.name.rpartition(".")[0]
        special = {"__name__": module.name, "__file__": paths.file_of(module), "__package__": package}
        module.names.update((name, Const(text)) for name, text in special.items())
        run = self._world.outer_run(module, module.names)
        module.ahead = module.node.body[::-1] if module.node else []
        with self._world.summaries.apart():
            while module.ahead:
                self._run_statement(run, module.ahead.pop())
            with self._world.guard(module, 1):
                statements.run_skipped(run)

    def _run_statement(self, run: Run, statement: nodes.Stmt) -> None:
        run.scope = run.module.names
        with self._world.guard(run.module, getattr(statement, "line", 1)):
            statements.run_block(run, [statement])
        if run.scope is not run.module.names:
            run.module.names.update(run.scope)

    def _run_ahead(self, module: ModuleInfo, name: str) -> None:
        """Runs early the statement that binds a name. Circular imports may ask for it before the body gets there."""
        statement = next((each for each in reversed(module.ahead) if _binds(each, name)), None)
        if statement is not None:
            module.ahead.remove(statement)
            self._run_statement(self._world.frame(module, 0), statement)

    def postponed(self, run: Run, statement: nodes.Stmt) -> bool:
        """Puts off a module's main program until every class is known."""
        if self._world.modules_done or run.function is not None or run.cls is not None:
            return False
        if type(statement) is nodes.If and _is_for_type_checkers(statement):
            # Its imports are often circular: bind them, but follow none yet.
            body = statement.branches[0].body
            statements.run_block(run, statement.orelse)
            # A library's object that the other branch makes, such as a base class, is the real one.
            made = {name for name, value in run.scope.items() if type(value) is Handle} if statement.orelse else set()
            imports = (each for each in body if type(each) is nodes.Import)
            statements.run_block(run, [each for each in imports if (each.alias or each.name) not in made])
            self._for_type_checkers[:0] = [(run, each, {}) for each in body if type(each) is not nodes.Import]
            return True
        if not _is_main(run, statement):
            return False
        self._main_programs.append((run, statement, {} if run.scope is run.module.names else run.scope.copy()))
        return True

    def postponed_lambda(self, run: Run, func: Func) -> bool:
        """Puts off a lambda that names something further down, which may in turn need the class being defined."""
        module = run.module
        if self._world.modules_done or run.function is not None:
            return False
        unbound = [name for name in func.function.node.free if name not in module.names and not hasattr(builtins, name)]
        if not any(_binds(statement, name) for name in unbound for statement in module.ahead):
            return False
        later = self._world.frame(module, func.function.node.line)
        later.symbol, run.had_effect = run.symbol, True
        self._lambdas.append((later, func))
        return True

    def run_lambdas(self) -> None:
        for run, func in self._lambdas:
            self._world.summaries.include_closure(run, func)

    def run_type_checking(self) -> None:
        self._run_postponed(self._for_type_checkers)

    def run_main_programs(self) -> None:
        self._run_postponed(self._main_programs)

    def _run_postponed(self, postponed: list[_Postponed]) -> None:
        for run, statement, scope in postponed:
            run.scope = {**run.module.names, **scope, "__name__": Const("__main__")}
            with self._world.guard(run.module, run.line):
                statements.run_block(run, [statement])
                statements.run_skipped(run)
            for name in [name for name, held in run.module.names.items() if held == NONE and name in run.scope]:
                self.note_assignment(run.module, name, run.scope[name])
            for name in [name for name in run.scope if name not in run.module.names]:
                run.module.names[name] = run.scope[name]
                self._globals.pop((run.module, name), None)

    def global_name(self, module: ModuleInfo, name: str) -> Found | None:
        found = self._globals.get((module, name))
        if found is None and (module, name) not in self._globals:
            found = self._read_global(module, name)
        if found is not None and (type(found[0]) is Map or type(found[0]) is Seq):
            return self._filled(module, name, found[0]), found[1]
        return found

    def _filled(self, module: ModuleInfo, name: str, container: Value) -> Value:
        """A registry's entries are kept under the module that defines it, and may come after it was first read."""
        held = module.names.get(name)
        if type(held) is Imported and held.node.name and (source := self.source_of(held.importer, held.node)):
            module, name = source, held.node.name
        return self._world.registries.filled(module, name, container)

    def _read_global(self, module: ModuleInfo, name: str) -> Found | None:
        key = module, name
        self.run(module)
        if module.ahead and name not in module.names:
            self._run_ahead(module, name)
        value = module.names.get(name)
        found = None if value is None else self.follow(value)
        is_final = self._world.modules_done and not module.ahead and not self._following
        if name in module.assigners:
            found = self._with_assignments(module, name, found)
            is_final &= all(each in self._world.summaries.roots for each in module.assigners[name])
        elif type(value) is Defined and self._world.decorators.is_running(value.function):
            is_final = False
        if found is not None and self._world.modules_done and type(value) is not Imported and _is_placeholder(found[0]):
            self._world.run_around(name, self._world.mentions.of_assignment)
            found = (join_all(self._assigned[key]), "") if key in self._assigned else found
        if found is not None:
            found = fields.as_fillable(found[0]), found[1] or (module.id if type(value) is not Imported else "")
        if is_final:
            self._globals[key] = found
        return found

    def note_assignment(self, module: ModuleInfo, name: str, value: Value) -> None:
        """Keeps an object that start-up code puts into another module: `state.producer = connect()`."""
        if any(type(each) in (Handle, Instance) for each in options(value)):
            self._assigned.setdefault((module, name), {})[value] = None
            self._globals.pop((module, name), None)

    def note_additions(self, run: Run, name: str, container: Value) -> None:
        """Keeps the names that a function such as `register(name)` adds to a global list, or to a dictionary's keys."""
        held = run.module.names.get(name)
        if (type(container) is not Seq and type(container) is not Map) or type(held) is not type(container):
            return
        added = collections.items_of(run, container)[0]
        run.needs_text(sequence(each for each in added if type(each) is Param and each.exact))
        known = collections.items_of(run, held or container)[0]
        new = [each for each in added if literal(each) and each not in known]
        if new and type(held) is Seq:
            run.module.names[name] = sequence([*held.items, *new], exact=False)
        elif new and type(held) is Map:
            run.module.names[name] = mapping([*held.entries, *((each, RUN_TIME) for each in new)], exact=False)
        if new:
            self._globals.clear()

    def _with_assignments(self, module: ModuleInfo, name: str, found: Found | None) -> Found | None:
        run = self._world.scratch(module)
        assigned = [self._world.summaries.field(run, each, GLOBAL + name).value for each in module.assigners[name]]
        values = [*([found[0]] if found else []), *(erase_parameters(each) for each in assigned if each)]
        return (join_all(values), "") if values else None

    def follow(self, value: Value) -> Found:
        """What a name holds, through its import or its decorators."""
        if type(value) is Defined:
            function = value.function
            return self._world.decorators.applied_to(function) if function.node.decorators else Func(
                function
            ), function.id
        if type(value) is Imported:
            return self.imported(value.importer, value.node)
        if type(value) is Class:
            return value, value.info.id
        if type(value) is Union and any(type(each) in (Imported, Defined) for each in value.options):
            found = [self.follow(each) for each in options(value)]
            # Of `try: from local import X` and its fallback, take the scanned one.
            if any(literal(each) for each, _ in found):
                found = [pair for pair in found if type(pair[0]) is not External]
            return join_all(each for each, _ in found), next((symbol for _, symbol in found if symbol), "")
        return value, ""

    def imported(self, importer: ModuleInfo, node: nodes.Import) -> Found:
        if self._world.modules_done:
            return self._imported(importer, node)
        # Globals are not remembered until every module has run, but a package or module stays what it is.
        found = self._packages.get(node) or self._imported(importer, node)
        if type(found[0]) is External or (type(found[0]) is ModuleRef and node.name is None):
            self._packages[node] = found
        return found

    def _imported(self, importer: ModuleInfo, node: nodes.Import) -> Found:
        if node in self._following:
            return self._defined_in_source(importer, node) or (Unknown("it is imported in a circle"), "")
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

    def _defined_in_source(self, importer: ModuleInfo, node: nodes.Import) -> Found | None:
        """A name that is needed again while its module still runs. That is no circle if the module assigns it."""
        source = self.source_of(importer, node) if node.name else None
        if source is None or node.name is None:
            return None
        if source.ahead and node.name not in source.names:
            self._run_ahead(source, node.name)
        held = source.names.get(node.name)
        if held is None or any(type(each) in (Imported, Defined) for each in options(held)):
            return None
        return held, held.info.id if type(held) is Class else source.id

    def _import_module(self, importer: ModuleInfo, node: nodes.Import) -> Value:
        bound = node.module if node.alias else node.module.partition(".")[0]
        whole = self._find(importer, node.module)
        module = self._find(importer, bound) if whole else None
        if whole and not module and (around := self._finder.package_around((whole.tree, whole.path), node.module)):
            module = self.at(around)
        return ModuleRef(module) if module else External(bound)

    def _external(self, importer: ModuleInfo, package: str, name: str) -> Value:
        """A name imported from an unscanned package, read as an attribute: `from os import environ` is `os.environ`."""
        return self._world.scratch(importer).attribute(External(package), name)

    def _find(self, importer: ModuleInfo, dotted: str) -> ModuleInfo | None:
        location = self._finder.absolute(importer.tree, importer.path, dotted)
        return self.at(location) if location else None

    def source_of(self, importer: ModuleInfo, node: nodes.Import) -> ModuleInfo | None:
        if not node.level:
            return self._find(importer, node.module)
        key = importer, node.level, node.module
        if key not in self._relative:
            location = self._finder.relative(importer.tree, importer.path, node.level, node.module)
            self._relative[key] = self.at(location) if location else None
        return self._relative[key]

    def module_attribute(self, module: ModuleInfo, name: str) -> Found:
        self.run(module)
        held = module.names.get(name)
        child = None
        if held is None or (type(held) is Imported and held.node in self._following):
            child = self._finder.child(module.tree, module.path, name)
        if child is not None:
            submodule = self.at(child)
            return ModuleRef(submodule), submodule.id
        found = self.global_name(module, name)
        if found is not None and name.isupper():
            from_library = self._world.hooks.attribute(self._world.scratch(module), ModuleRef(module), name)
            found = from_library or found[0], found[1]
        if found is None and module.node is None and (module.is_installed or not module.path.endswith(".py")):
            # A namespace package may go on in one that was not read.
            return External(f"{module.name}.{name}"), ""
        if found is not None:
            return found
        value = self.starred_in(module, name) or self._made_on_demand(module, name)
        return value or Unknown(f"`{module.name}` does not define `{name}`"), ""

    def _made_on_demand(self, module: ModuleInfo, name: str) -> Value | None:
        """What the module's `__getattr__` gives."""
        hook = self.global_name(module, "__getattr__") if not name.startswith("__") else None
        return hook and self._world.scratch(module).call(hook[0], arguments([Const(name)]))

    def import_star(self, run: Run, node: nodes.Import) -> None:
        source = self.source_of(run.module, node)
        if source is None:
            return
        self.run(source)
        for name, value in list(source.names.items()):
            # A package's submodule often imports a name from the package, which must not come back in its place.
            is_own = name in run.scope and type(value) is Imported and self._is_from(run.module, value)
            if not name.startswith("_") and not is_own:
                run.scope[name] = value
        run.module.starred += [each for each in source.starred if not each.level and each not in run.module.starred]

    def _is_from(self, module: ModuleInfo, imported: Imported) -> bool:
        return imported.node.name is not None and self.source_of(imported.importer, imported.node) is module

    def starred_in(self, module: ModuleInfo, name: str) -> Value | None:
        """A name that only `from ... import *` can have brought: in a circle, or from a package not scanned."""
        for node in reversed(module.starred):
            source = self.source_of(module, node)
            if source is not None and name in source.names:
                return self._world.lookup(source, name)
        foreign = [node for node in module.starred if not node.level and self.source_of(module, node) is None]
        if len(foreign) > 1:
            foreign = _most_likely_to_define(foreign, name)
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
        run = self._world.scratch(near)
        for name in parts[known:]:
            value = run.attribute(value, name)
        return value


def defined_names(module: ModuleInfo) -> list[str]:
    """The functions, classes and variables that a module's top level defines, in its order."""
    names = []
    for statement in module.node.body if module.node else ():
        if type(statement) is nodes.ClassDef or type(statement) is nodes.FunctionDef:
            names.append(statement.name)
        elif type(statement) is nodes.Assign:
            names += [target.id for target in statement.targets if type(target) is nodes.Name]
    return names


def _most_likely_to_define(starred: list[nodes.Import], name: str) -> list[nodes.Import]:
    """Of several star imports, those that may bring a name. What the commonest standard modules hold is known."""
    standard = [each for each in starred if each.module in _EXPORTS and name in _EXPORTS[each.module]]
    return standard or [each for each in starred if each.module not in _EXPORTS]


def _is_placeholder(value: Value) -> bool:
    """`None`, or only the type that it is annotated with."""
    return value == NONE or (type(value) is Instance and value.arguments is None)


def _binds(statement: nodes.Stmt, name: str) -> bool:
    if type(statement) is nodes.Assign:
        return any(type(target) is nodes.Name and target.id == name for target in statement.targets)
    if type(statement) is nodes.Import:
        return name == (statement.alias or statement.name or statement.module.partition(".")[0])
    return (type(statement) is nodes.ClassDef or type(statement) is nodes.FunctionDef) and statement.name == name


def _is_for_type_checkers(statement: nodes.If) -> bool:
    return last_word(statement.branches[0].test) == "TYPE_CHECKING" and len(statement.branches) == 1


def _is_main(run: Run, statement: nodes.Stmt) -> bool:
    if type(statement) is nodes.If:
        test = statement.branches[0].test
        return type(test) is nodes.Compare and type(test.left) is nodes.Name and test.left.id == "__name__"
    called = statement.value.func if type(statement) is nodes.Evaluate and type(statement.value) is nodes.Call else None
    return type(called) is nodes.Name and type(run.scope.get(called.id)) is Defined
