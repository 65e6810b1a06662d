"""The call graph of one repository, and the entry points that lead to each function."""

from collections import defaultdict

from analyzer.evaluate import fields
from analyzer.evaluate.definitions import ClassInfo, Function, ModuleInfo, symbol_at
from analyzer.evaluate.interpreter import Interpreter
from analyzer.evaluate.values import External, ModuleRef
from analyzer.flows.survey import CallGraph, Link, Symbol
from analyzer.syntax import nodes

CallLines = tuple[int, ...]
"""The lines of the calls from an entry down to a function."""

_MAX_ENTRIES = 5


def call_graph(world: Interpreter) -> CallGraph:
    symbols: dict[str, Symbol] = {}
    for module in world.modules():
        _link_imports(world, module)
        for symbol in _symbols(world, module):
            known = symbols.get(symbol.id)
            symbols[symbol.id] = symbol if known is None else _spanning(known, symbol)
    links = [link for link in world.graph.links(list(world.functions.values())) if link.caller in symbols]
    return CallGraph(list(symbols.values()), links)


def _spanning(one: Symbol, other: Symbol) -> Symbol:
    """Overloads, and a property with its setter, share a name."""
    first, last = min(one.first, other.first), max(one.last, other.last)
    return Symbol(one.id, one.kind, first, last, one.entries, one.exposed or other.exposed)


def _link_imports(world: Interpreter, module: ModuleInfo) -> None:
    for node in module.node.imports if module.node else ():
        source = world.imports.source_of(module, node)
        if source is None:
            continue
        target = source.id
        if node.name not in (None, "*"):
            value, symbol = world.imports.imported(module, node)
            target = value.info.id if type(value) is ModuleRef else symbol or target
        world.graph.add(symbol_at(module, node.line), target, "import", node.line)


def _symbols(world: Interpreter, module: ModuleInfo) -> list[Symbol]:
    graph = world.graph

    def entries(symbol: str) -> tuple[str, ...]:
        return tuple(sorted(graph.entries.get(symbol, ())))

    script = (f"script {module.path}",) if _is_script(module) else ()
    last = module.node.last if module.node else 1
    by_name = graph.exposed.get(module.id, "")
    symbols = [Symbol(module.id, "module", 1, last, entries(module.id) + script, by_name)]
    for cls in module.classes:
        if cls.id == module.symbol_id(cls.qualified_name):
            first = cls.node.decorators[0].line if cls.node.decorators else cls.node.line
            symbols.append(Symbol(cls.id, "class", first, cls.node.last, entries(cls.id), by_name or _registered(cls)))
    for function in module.functions:
        if function.id == module.symbol_id(function.qualified_name):
            exposed = graph.exposed.get(function.id, "") or by_name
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
    return module.path.endswith("__main__.py") or any(type(v) is nodes.Name and v.id == "__name__" for v in lefts)


def _registered(cls: ClassInfo) -> str:
    for decorator in cls.decorators:
        origin = decorator.name if type(decorator) is External else getattr(decorator, "origin", "")
        if "register" in origin or "route" in origin:
            return f"decorated with `{origin}`"
    return ""


def _is_called_implicitly(cls: ClassInfo, method: Function) -> bool:
    """Python calls special methods, and a framework may call any public method of its subclasses."""
    if method.name.startswith("__"):
        return method.name.endswith("__")
    return not method.name.startswith("_") and bool(fields.library_bases(cls))


def entries_reaching(graph: CallGraph) -> dict[str, dict[str, CallLines]]:
    """For each symbol, the first few entries that lead to it by calls or references, and by which."""
    onward = links_followed(graph)
    reached: dict[str, dict[str, CallLines]] = defaultdict(dict)
    frontier: list[tuple[str, CallLines, str]]
    frontier = [(entry, (), symbol.id) for symbol in graph.symbols for entry in symbol.entries]
    while frontier:
        following = []
        for entry, lines, symbol in sorted(frontier):
            found = reached[symbol]
            if len(found) < _MAX_ENTRIES and entry not in found:
                found[entry] = lines
                following += [(entry, (*lines, link.line), link.callee) for link in onward.get(symbol, ())]
        frontier = following
    return {symbol: dict(sorted(found.items())) for symbol, found in reached.items()}


def links_followed(graph: CallGraph) -> dict[str, list[Link]]:
    """By caller, the links along which an entry leads on."""
    kinds = {symbol.id: symbol.kind for symbol in graph.symbols}
    onward: dict[str, list[Link]] = defaultdict(list)
    starts = {symbol.id for symbol in graph.symbols if symbol.entries}
    for link in graph.links:
        is_function = kinds.get(link.callee, "function") == "function" and not link.callee.endswith("::<module>")
        from_entry_class = link.caller in starts and kinds[link.caller] == "class"
        if is_function and (
            link.kind == "call" or from_entry_class or (link.kind == "reference" and link.callee not in starts)
        ):
            onward[link.caller].append(link)
    return onward
