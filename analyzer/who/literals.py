"""The string literals that a line of Python can get its text from, found by following its names back.

The scan keeps a name's value and not its history, so this reads the few files again. It only parses them.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing
from functools import cache, cached_property
from pathlib import PurePosixPath

from msgspec import Struct

from analyzer import limits
from analyzer.flows.location import CodeNode, Location
from analyzer.sources.source import Source

_Function = ast.FunctionDef | ast.AsyncFunctionDef
_MAY_HOLD_SETTINGS = re.compile(r"\.(?:py|ya?ml|json|toml|ini|cfg|conf|tf|tfvars|hcl)$|env[^/]*$|Dockerfile[^/]*$")
_TEST = re.compile(r"(?:^|/)(?:tests?[/_.]|conftest)")


class Literal(Struct, frozen=True):
    text: str
    file: CodeNode
    first: int
    last: int
    held_by: str
    """The variable, attribute, parameter or function that gives it; empty if it stands in the statement itself."""


class _Module:
    def __init__(self, file: CodeNode, tree: ast.Module) -> None:
        self.file, self.tree = file, tree
        self.values: dict[str, list[ast.expr]] = defaultdict(list)
        """What each name or attribute is given, anywhere in the file."""
        self.imports: dict[str, str] = {}
        self.functions: list[_Function] = []
        for node in ast.walk(tree):
            self._add(node)

    def _add(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=targets, value=value):
                self._bind(targets, value)
            case ast.AnnAssign(target=target, value=ast.expr() as value) | ast.AugAssign(target=target, value=value):
                self._bind([target], value)
            case ast.For(target=target, iter=value) | ast.comprehension(target=target, iter=value):
                self._bind([target], value)
            case ast.withitem(optional_vars=ast.expr() as target, context_expr=value):
                self._bind([target], value)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self._add_function(node)
            case ast.Import(names=aliases):
                self.imports.update((each.asname or each.name, each.name) for each in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level):
                package = PurePosixPath(self.file.path).parts[:-level] if level else ()
                start = ".".join(filter(None, (*package, module)))
                self.imports.update((each.asname or each.name, f"{start}.{each.name}") for each in aliases)

    def _bind(self, targets: list[ast.expr], value: ast.expr) -> None:
        for target in targets:
            if isinstance(target, ast.Tuple | ast.List):
                self._bind(target.elts, value)
            elif isinstance(target, ast.Name | ast.Attribute):
                self.values[target.id if isinstance(target, ast.Name) else target.attr].append(value)

    def _add_function(self, node: _Function) -> None:
        """A function gives what it returns, and a decorated one, such as a task, what its decorators name."""
        self.functions.append(node)
        results = (each.value for each in ast.walk(node) if isinstance(each, ast.Return) and each.value)
        self.values[node.name] += (*node.decorator_list, *results)
        given = node.args
        defaults = [*zip(reversed([*given.posonlyargs, *given.args]), reversed(given.defaults), strict=False)]
        for parameter, default in (*defaults, *zip(given.kwonlyargs, given.kw_defaults, strict=True)):
            self.values[parameter.arg] += [default] if default else ()

    def visible(self, name: str, line: int) -> list[ast.expr]:
        """What a bare name on a line is given: in the functions around that line, or else outside all others."""
        around = self._around(line)
        found = [each for each in self.values.get(name, ()) if self._around(each.lineno) <= around]
        own = [each for each in self.functions if each.name == name]
        local = [each for each in found if self._around(each.lineno)]
        return local or (self.values[name] if own else found)

    def _around(self, line: int) -> set[_Function]:
        return {each for each in self.functions if each.lineno <= line <= (each.end_lineno or 0)}

    def expressions_at(self, line: int) -> list[ast.expr]:
        """Those of the innermost statement on a line, without the statements in its body."""

        def holds(node: ast.stmt) -> bool:
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            return first <= line <= (node.end_lineno or 0)

        statements = [node for node in ast.walk(self.tree) if isinstance(node, ast.stmt) and holds(node)]
        children = ast.iter_child_nodes(statements[-1]) if statements else ()
        found = (each.context_expr if isinstance(each, ast.withitem) else each for each in children)
        return [each for each in found if isinstance(each, ast.expr)]


class Literals:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources
        self.content = cache(self._read)
        self.lines_naming = cache(self._find_lines)
        self._module = cache(self._parse)

    def reaching(self, start: Location) -> Iterator[Literal]:
        """The nearest come first."""
        first = self._module(start.file)
        waiting = [(first, node, "") for node in first.expressions_at(start.line)] if first else []
        seen = {node for _, node, _ in waiting}
        for module, expression, holder in waiting:
            for node in ast.walk(expression):
                if isinstance(node, ast.Constant) and isinstance(node.value, str):
                    yield Literal(node.value, module.file, node.lineno, node.end_lineno or node.lineno, holder)
                for other, value, name in self._values(module, node):
                    if value not in seen and len(seen) < limits.TRACED_EXPRESSIONS:
                        seen.add(value)
                        waiting.append((other, value, name))

    def _values(self, module: _Module, node: ast.AST) -> Iterator[tuple[_Module, ast.expr, str]]:
        if isinstance(node, ast.Name):
            found = module.visible(node.id, node.lineno)
            yield from ((module, value, node.id) for value in found)
            yield from self._imported(module, node.id) if not found else ()
        elif isinstance(node, ast.Attribute):
            root = node.value
            while isinstance(root, ast.Attribute | ast.Call):
                root = root.value if isinstance(root, ast.Attribute) else root.func
            dotted = module.imports.get(root.id, "") if isinstance(root, ast.Name) else ""
            # The root is a module, or an object that its own module defines.
            homes = (self._find(module, dotted), self._find(module, dotted.rpartition(".")[0])) if dotted else [module]
            for home in filter(None, homes):
                yield from ((home, value, node.attr) for value in home.values.get(node.attr, ()))

    def _imported(self, module: _Module, name: str) -> Iterator[tuple[_Module, ast.expr, str]]:
        """Follows a name through the modules that only pass it on."""
        passed = set()
        while (module.file, name) not in passed:
            passed.add((module.file, name))
            source, _, name = module.imports.get(name, "").rpartition(".")
            if (home := self._find(module, source)) is None:
                return
            module = home
            yield from ((home, value, name) for value in home.visible(name, 0))

    def _find(self, importer: _Module, dotted: str) -> _Module | None:
        """The importer's own repository comes first."""
        files = self._files.get(dotted, ())
        nearest = min(files, key=lambda file: (file.repo != importer.file.repo, len(file.path)), default=None)
        return self._module(nearest) if nearest else None

    @cached_property
    def _files(self) -> dict[str, list[CodeNode]]:
        """The Python files, under each dotted name that could import them."""
        found = defaultdict(list)
        for repo, source in self._sources.items():
            with closing(source.open()) as snapshot:
                for path in (path for path in snapshot.paths if path.endswith(".py")):
                    parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
                    for at in range(len(parts)):
                        found[".".join(parts[at:])].append(CodeNode.of(repo, path))
        return found

    def _find_lines(self, repo: str, word: str) -> list[tuple[Location, bytes]]:
        """The lines of code and configuration that hold a word, without it. After `name: WORD`, the next line too."""
        found = []
        with closing(self._sources[repo].open()) as snapshot:
            for path in filter(_MAY_HOLD_SETTINGS.search, snapshot.paths):
                content = snapshot.get(path) or b""
                lines = content.splitlines() if word.encode() in content and not _TEST.search(path) else []
                for number, line in enumerate(lines, 1):
                    if word.encode() in line:
                        following = lines[number : number + 1] if b"name" in line else []
                        value = b" ".join([line.replace(word.encode(), b""), *following])
                        found.append((Location(repo, path, number), value))
        return found

    def _read(self, file: CodeNode) -> bytes:
        return (self._sources[file.repo].read(file.path) if file.repo in self._sources else None) or b""

    def _parse(self, file: CodeNode) -> _Module | None:
        try:
            with warnings.catch_warnings(action="ignore"):
                return _Module(file, ast.parse(self.content(file)))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None
