"""Marks the flows that run on a connection which the code names, since that may be another database."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from analyzer.flows.flow import Flow
from analyzer.flows.schema import SchemaChange
from analyzer.program.tree import Tree
from analyzer.sources.kinds import is_sql
from analyzer.syntax import nodes
from analyzer.syntax.reading import children, last_word, literal_text, walk

_BIND_KEY = "__bind_key__"
_NAMES_A_CONNECTION = rb"""(?:using|db_manager|conn_id|connections)\s*[(=\[]\s*["'](?!default["'])"""
_BLOCKS = (nodes.FunctionDef, nodes.ClassDef, nodes.If, nodes.Try, nodes.Handler, nodes.Match, nodes.Case)


class Connections:
    """Django's `using("audit")` and `connections["audit"]`, Flask-SQLAlchemy's `__bind_key__`, Airflow's `conn_id`."""

    def __init__(self, tree: Tree, schema: Iterable[SchemaChange]) -> None:
        self._tree = tree
        models = sorted({each.path for each in schema if each.origin == "model" and each.repo == tree.name})
        self._bound = dict(pair for path in models for pair in self._bind_keys(path))
        self._hint = re.compile(b"|".join([_NAMES_A_CONNECTION, *(name.encode() for name in self._bound)]))
        self._by_line = cache(self._read)

    def marked(self, flow: Flow) -> Flow:
        if flow.kind != "db" or flow.repo != self._tree.name or is_sql(flow.path) or flow.details.migration:
            return flow
        found = self._by_line(flow.path).get(flow.line)
        return flow.updated(connection=found) if found else flow

    def _bind_keys(self, path: str) -> Iterator[tuple[str, str]]:
        module = self._tree.module(path) if _BIND_KEY.encode() in (self._tree.read(path) or b"") else None
        keys: dict[str, str] = {}
        for cls in (each for each in (module.body if module else ()) if type(each) is nodes.ClassDef):
            inherited = (keys[base.id] for base in cls.bases if type(base) is nodes.Name and base.id in keys)
            assignments = (each for each in cls.body if type(each) is nodes.Assign)
            own = (literal_text(each.value) for each in assignments if _BIND_KEY in map(last_word, each.targets))
            if key := next(own, "") or next(inherited, ""):
                keys[cls.name] = key
        yield from keys.items()

    def _read(self, path: str) -> dict[int, str]:
        module = self._tree.module(path) if self._hint.search(self._tree.read(path) or b"") else None
        found: dict[int, str] = {}
        if module:
            _follow(module.body, dict(self._bound), found)
        return found


def _follow(body: Iterable[nodes.Node], names: dict[str, str], found: dict[int, str]) -> None:
    """Notes the connection of each statement. `names` are the variables and models that stand for one."""
    for statement in body:
        inner = [each for each in children(statement) if isinstance(each, (nodes.Stmt, nodes.Branch, *_BLOCKS))]
        if not isinstance(statement, _BLOCKS):
            parts = list(walk(each for each in children(statement) if each not in inner))
            named = {name for each in parts if (name := _named_by(each))}
            given = named or {names[word] for word in map(last_word, parts) if word in names}
            if len(given) == 1:
                connection = given.pop()
                lines = [line for each in (statement, *parts) if (line := getattr(each, "line", 0))]
                found |= dict.fromkeys(range(min(lines, default=0), max(lines, default=0) + 1), connection)
                names |= dict.fromkeys(_assigned(statement), connection)
        _follow(inner, dict(names) if type(statement) is nodes.FunctionDef else names, found)


def _named_by(node: nodes.Node) -> str:
    if type(node) is nodes.Keyword and node.name and (node.name == "using" or node.name.endswith("conn_id")):
        name = literal_text(node.value)
    elif type(node) is nodes.Call and last_word(node.func) in ("using", "db_manager") and node.args:
        name = literal_text(node.args[0])
    else:
        name = (
            literal_text(node.index) if type(node) is nodes.Subscript and last_word(node.value) == "connections" else ""
        )
    # Anything but a plain word may be a URL with its password.
    return name if name != "default" and re.fullmatch(r"[\w.-]+", name) else ""


def _assigned(statement: nodes.Node) -> list[str]:
    targets: list[nodes.Expr | None] = []
    if type(statement) is nodes.Assign:
        targets += statement.targets
    elif type(statement) is nodes.For:
        targets.append(statement.target)
    elif type(statement) is nodes.With:
        targets += (item.target for item in statement.items)
    return [each.id for each in targets if type(each) is nodes.Name]
