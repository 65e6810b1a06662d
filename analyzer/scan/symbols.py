"""The call graph of one repository: its symbols, and the uses that evaluation alone does not show."""

from collections.abc import Iterator

from msgspec.structs import replace

from analyzer.evaluate.domain.definitions import ClassInfo, Function, ModuleInfo, symbol_at
from analyzer.evaluate.domain.values import Class, ModuleRef
from analyzer.evaluate.python import classes, decorators, fields
from analyzer.evaluate.python.interpreter import Interpreter
from analyzer.flows.entries import Entry
from analyzer.flows.graph import CallGraph, Exposure, Link, Symbol
from analyzer.flows.location import INSTALLED
from analyzer.syntax import nodes

# Well-known decorators that only wrap a function, and do not register it anywhere.
_ONLY_WRAP = frozenset(
    {"atomic", "retry", "on_exception", "on_predicate", "wraps", "deprecated"}
    | {"cached", "cachedmethod", "memoize", "alru_cache", "ttl_cache"}
    | {"sync_to_async", "async_to_sync", "database_sync_to_async", "start_as_current_span", "capture_method", "timed"}
    | {"validate_call", "validate_arguments", "typechecked", "beartype"}
    | {"dataclass", "define", "frozen", "s", "attrs", "total_ordering", "final", "unique", "runtime_checkable"}
)


def call_graph(world: Interpreter) -> CallGraph:
    symbols: dict[str, Symbol] = {}
    named: dict[tuple[str, str], Link] = {}
    for module in world.modules():
        with world.guard(module, 1):
            _link_imports(world, module)
            named.update(((link.caller, link.callee), link) for link in _named(world, module))
        for symbol in _symbols(world, module):
            known = symbols.get(symbol.id)
            symbols[symbol.id] = symbol if known is None else _spanning(known, symbol)
    for name in symbols.keys() & world.graph.route_names.keys():
        symbols[name] = replace(symbols[name], route_names=tuple(sorted(world.graph.route_names[name])))
    links = [link for link in world.graph.links(world.functions.all()) if link.caller in symbols]
    used = {(link.caller, link.callee) for link in links if link.kind in ("call", "reference")}
    links += [link for pair, link in named.items() if pair not in used and link.caller in symbols]
    return CallGraph(list(symbols.values()), [link for link in links if not link.callee.startswith(INSTALLED)])


def _spanning(one: Symbol, other: Symbol) -> Symbol:
    """One symbol for two definitions of a name, such as overloads, or a property and its setter."""
    first, last = min(one.first, other.first), max(one.last, other.last)
    return Symbol(one.id, one.kind, first, last, one.entries, one.exposed or other.exposed)


def _link_imports(world: Interpreter, module: ModuleInfo) -> None:
    for node in module.node.imports if module.node else ():
        source = world.imports.source_of(module, node)
        if source is None:
            continue
        target, importer = source.id, symbol_at(module, node.line)
        if node.name not in (None, "*"):
            value, symbol = world.imports.imported(module, node)
            target = value.info.id if type(value) is ModuleRef else symbol or target
        world.graph.add(importer, target, "import", node.line)
        if node.name in source.names and not target.startswith(source.symbol_id("")):
            # The module only passes the name on, but the import needs it all the same.
            world.graph.add(importer, source.id, "import", node.line)


def _named(world: Interpreter, module: ModuleInfo) -> Iterator[Link]:
    """The globals that each definition names, even where evaluation does not go: in types, defaults and handlers."""
    written = [
        (cls.id, cls.lines.get(name, cls.node.line), list(_names_in(annotation)))
        for cls in module.classes
        for name, annotation in cls.annotations.items()
    ]
    for function in module.functions:
        node = function.node
        signature = (node.returns, *(part for each in node.parameters for part in (each.annotation, each.default)))
        written.append((function.id, node.line, [*node.free, *(n for part in signature for n in _names_in(part))]))
    for user, line, names in written:
        for name in names:
            found = world.imports.global_name(module, name) if name in module.names else None
            if found and found[1] not in ("", user, module.id):
                yield Link(user, found[1], line, "reference")


def _names_in(expression: nodes.Expr | None) -> Iterator[str]:
    waiting = [expression]
    for node in waiting:
        if type(node) is nodes.Name:
            yield node.id
        elif type(node) is nodes.Attribute:
            waiting.append(node.value)
        elif type(node) is nodes.Subscript:
            waiting += [node.value, node.index]
        elif type(node) is nodes.BinOp:
            waiting += node.operands
        elif type(node) is nodes.Sequence:
            waiting += node.items


def _symbols(world: Interpreter, module: ModuleInfo) -> list[Symbol]:
    graph = world.graph

    def entries(symbol: str) -> tuple[Entry, ...]:
        return tuple(sorted(graph.entries.get(symbol, ())))

    script = (Entry("script", module.path),) if _is_script(module) else ()
    last = module.node.last if module.node else 1
    by_name = graph.exposed.get(module.id)
    symbols = [Symbol(module.id, "module", 1, last, entries(module.id) + script, by_name)]
    for cls in module.classes:
        if cls.id == module.symbol_id(cls.qualified_name):
            first = cls.node.decorators[0].line if cls.node.decorators else cls.node.line
            symbols.append(Symbol(cls.id, "class", first, cls.node.last, entries(cls.id), by_name or _registered(cls)))
    for function in module.functions:
        if function.id == module.symbol_id(function.qualified_name):
            exposed = by_name or _handed_over(function, graph.exposed.get(function.id))
            symbols.append(
                Symbol(function.id, "function", function.first_line, function.node.last, entries(function.id), exposed)
            )
    for cls in module.classes:
        for method in (method for each in cls.mro for method in each.methods if _is_called_implicitly(cls, method)):
            graph.add(cls.id, method.id, "maybe", cls.node.line)
    return symbols


def _is_script(module: ModuleInfo) -> bool:
    tests = [each.branches[0].test for each in (module.node.body if module.node else ()) if type(each) is nodes.If]
    lefts = [test.left for test in tests if type(test) is nodes.Compare]
    if module.node and module.node.cells:
        return True
    return module.path.endswith("__main__.py") or any(type(v) is nodes.Name and v.id == "__name__" for v in lefts)


def _handed_over(function: Function, exposed: Exposure | None) -> Exposure | None:
    """The decorator that may register the function: that of `exposed` or, if it only wraps, the next outside it."""
    names = [classes.decorator_name(each) for each in decorators.active(function.node)] if exposed else []
    if exposed is None or exposed.name not in names:
        return exposed
    outer = names[names.index(exposed.name) :]
    return next((Exposure("decorator", name) for name in outer if name not in _ONLY_WRAP), None)


def _registered(cls: ClassInfo) -> Exposure | None:
    for name in map(classes.decorator_name, cls.node.decorators):
        if name not in _ONLY_WRAP:
            return Exposure("decorator", name)
    for parent in cls.mro[1:]:
        metaclass = parent.keywords.get("metaclass")
        if "__init_subclass__" in parent.members or type(metaclass) is Class:
            return Exposure("base class", parent.name)
    return None


def _is_called_implicitly(cls: ClassInfo, method: Function) -> bool:
    """Whether a method may run with no call in sight: a special method, or a public one under a framework's base."""
    if method.name.startswith("__"):
        return method.name.endswith("__")
    # The calls that a base class in another repository makes on `self` are in that repository's graph.
    overrides = method.module.tree is cls.module.tree and any(
        method.name in parent.members for parent in cls.mro if parent.module.tree is not cls.module.tree
    )
    under_framework = bool(fields.library_bases(cls)) or any(parent.module.is_installed for parent in cls.mro)
    return overrides or (under_framework and not method.name.startswith("_"))
