"""Jinja's templates, read with Jinja's own parser. Nothing is compiled or rendered."""

from functools import cache

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.parser import Parser

from analyzer.templates.chain import (
    CALL,
    EACH,
    ITEM_FILTERS,
    KEEPING_FILTERS,
    Blocks,
    Chain,
    Include,
    Names,
    Outline,
    Reference,
    resolve,
)
from analyzer.templates.dbt_tags import DbtTags

_STATEMENTS = frozenset(
    {"for", "if", "block", "extends", "print", "macro", "include", "from", "import", "set", "with", "autoescape"}
    | {"call", "filter"}
)


class _Parser(Parser):
    """Skips the tags of an application's own extensions, and keeps what stands between them."""

    def parse_statement(self) -> nodes.Node | list[nodes.Node]:
        tag = self.stream.current
        if tag.type != "name" or tag.value in _STATEMENTS or tag.value in self.extensions:
            return super().parse_statement()
        while self.stream.current.type not in ("block_end", "eof"):
            next(self.stream)
        return []


@cache
def _environment() -> Environment:
    return Environment(
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols", "jinja2.ext.i18n", DbtTags], autoescape=True
    )


def parse(text: str) -> nodes.Template | None:
    """A template's syntax tree, or None if it is not valid Jinja."""
    try:
        return _Parser(_environment(), text).parse()
    except (TemplateSyntaxError, RecursionError, ValueError):
        # Jinja's lexer raises ValueError for a number that Python will not convert.
        return None


def outline(path: str, text: str) -> Outline | None:
    tree = parse(text)
    if tree is None:
        return None
    reader = _Reader(path)
    try:
        reader.read(tree, {}, ())
    except RecursionError:
        return None
    return reader.outline


class _Reader:
    def __init__(self, path: str) -> None:
        self.outline = Outline()
        self._path = path
        self._imported: dict[str, tuple[str, str]] = {}
        """For each imported name, the template and the macro. The macro is empty if the name is the whole template."""

    def read(self, node: nodes.Node, names: Names, blocks: Blocks) -> Reference | None:
        """Notes what a node reads, and gives its value if that comes from the context. `set` changes `names`."""
        if isinstance(node, nodes.Expr):
            value = self._value(node, names, blocks)
            self._note(value, node, blocks)
            return value
        inner = self._scope(node, names, blocks)
        if isinstance(node, nodes.Block):
            self.outline.blocks.add(node.name)
            blocks = (*blocks, node.name)
        elif isinstance(node, nodes.Extends):
            self.outline.parents += _strings(node.template)
        elif isinstance(node, nodes.Import):
            self._imported |= {node.target: (next(iter(_strings(node.template)), ""), "")}
        elif isinstance(node, nodes.FromImport):
            pairs = [each if isinstance(each, tuple) else (each, each) for each in node.names]
            self._imported |= {alias: (each, macro) for each in _strings(node.template) for macro, alias in pairs}
        elif isinstance(node, nodes.Macro):
            self._define(node)
        elif isinstance(node, nodes.Include):
            seen = dict(names) if node.with_context else {}
            self.outline.includes += [
                (blocks, Include(v, seen, not node.with_context)) for v in _strings(node.template)
            ]
        for child in node.iter_child_nodes(exclude=("iter", "values", "node") if inner is not None else ()):
            self.read(child, names if inner is None else inner, blocks)
        return None

    def _define(self, macro: nodes.Macro) -> None:
        body = _Reader(self._path)
        body._imported = self._imported
        names: Names = {}
        for statement in macro.body:
            body.read(statement, names, ())
        self.outline.macros[macro.name] = [each.name for each in macro.args], body.outline

    def _call(self, call: nodes.Call, names: Names, blocks: Blocks) -> Reference | None:
        """Reads a call. One that is given something from the context may be of a macro."""
        callee, template, macro = call.node, "", ""
        start = self.read(callee, names, blocks)
        if isinstance(callee, nodes.Name):
            template, macro = self._imported.get(callee.name, ("", callee.name))
        elif isinstance(callee, nodes.Getattr) and isinstance(callee.node, nodes.Name):
            template = self._imported.get(callee.node.name, ("", ""))[0]
            macro = callee.attr if template else ""
        written = {str(at): each for at, each in enumerate(call.args)} | {v.key: v.value for v in call.kwargs}
        given = {key: self.read(each, names, blocks) for key, each in written.items()}
        for spread in filter(None, (call.dyn_args, call.dyn_kwargs)):
            self.read(spread, names, blocks)
        if macro and any(given.values()):
            self.outline.includes.append((blocks, Include(template, given, True, macro)))
        return start.then(CALL) if start else None

    def _scope(self, node: nodes.Node, names: Names, blocks: Blocks) -> Names | None:
        """The names inside a statement that binds some, after reading what it binds them to."""
        if isinstance(node, nodes.For):
            collection = self.read(node.iter, names, blocks)
            item = collection.then(EACH) if collection else None
            self._note(item, node, blocks)
            return names | _bound(node.target, item) | {"loop": None}
        if isinstance(node, nodes.With):
            pairs = [_bound(a, self.read(b, names, blocks)) for a, b in zip(node.targets, node.values, strict=True)]
            return names | {name: value for pair in pairs for name, value in pair.items()}
        if isinstance(node, nodes.Assign | nodes.AssignBlock):
            names |= _bound(
                node.target, self.read(node.node, names, blocks) if isinstance(node, nodes.Assign) else None
            )
            return names
        if isinstance(node, nodes.Macro | nodes.CallBlock):
            return names | dict.fromkeys(each.name for each in node.args)
        return None

    def _value(self, node: nodes.Expr, names: Names, blocks: Blocks) -> Reference | None:
        if isinstance(node, nodes.Name):
            if node.name == "super":
                self.outline.kept_blocks.update(blocks[-1:])
            return resolve(names, node.name) if node.ctx == "load" and node.name != "super" else None
        if isinstance(node, nodes.Call):
            return self._call(node, names, blocks)
        parts = [self.read(child, names, blocks) for child in node.iter_child_nodes()]
        start = parts[0] if parts else None
        if start is None:
            return None
        if isinstance(node, nodes.Getattr):
            return start.then(node.attr)
        if isinstance(node, nodes.Getitem):
            if isinstance(node.arg, nodes.Slice):
                return start
            return start.then(str(node.arg.value) if isinstance(node.arg, nodes.Const) else EACH)
        if isinstance(node, nodes.Filter) and node.node is not None:
            return self._filtered(node, start, blocks)
        return start if isinstance(node, nodes.Or) else None

    def _filtered(self, node: nodes.Filter, value: Reference, blocks: Blocks) -> Reference | None:
        named = [each.value for each in node.kwargs if isinstance(each, nodes.Keyword) and each.key == "attribute"]
        named += node.args[:1] if node.name in ("selectattr", "rejectattr", "groupby") else []
        for path in (text for each in named for text in _strings(each)):
            self._note(value.then(EACH, *path.split(".")), node, blocks)
        return value.then(EACH) if node.name in ITEM_FILTERS else value if node.name in KEEPING_FILTERS else None

    def _note(self, value: Reference | None, node: nodes.Node, blocks: Blocks) -> None:
        if value:
            self.outline.chains.append((blocks, Chain(*value, self._path, node.lineno)))


def _bound(target: nodes.Node, value: Reference | None) -> Names:
    if isinstance(target, nodes.Tuple):
        parts = (_bound(each, value.then(str(at)) if value else None) for at, each in enumerate(target.items))
        return {name: held for part in parts for name, held in part.items()}
    return {target.name: value} if isinstance(target, nodes.Name) else {}


def _strings(node: nodes.Node) -> list[str]:
    """The strings written in an expression, as in `"a.html" if wide else "b.html"`."""
    constants = [node] if isinstance(node, nodes.Const) else node.find_all(nodes.Const)
    return [each.value for each in constants if isinstance(each.value, str)]
