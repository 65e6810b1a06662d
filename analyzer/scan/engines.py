"""Finds the database servers that a repository talks to, since `db:` in a flow does not name one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache

from analyzer.flows.drivers import ENGINES, OTHER_DRIVERS, UNTRACED
from analyzer.flows.flow import ORMS, Flow
from analyzer.flows.graph import CallGraph, file_of
from analyzer.flows.schema import SchemaChange
from analyzer.program.tree import Tree
from analyzer.sources.kinds import is_sql

_SETTINGS_FILE = re.compile(r"conf|settings|database|\bdb\b|engine", re.IGNORECASE)
_DRIVER_OF_RULES = {name: name for name in ("bigquery", "snowflake", "duckdb", "clickhouse", "awswrangler", "iceberg")}
_DRIVER_OF_RULES |= {"snowpark": "snowflake", **dict.fromkeys(("spark", "glue", "delta", "dlt"), "pyspark")}
_CONNECTED_ELSEWHERE = frozenset({"airflow", "dagster", "luigi", "notebook", "shell"})
"""The rules for SQL whose connection is set up outside the code."""
_ROUTERS = re.compile(rb"(?m)^[ \t]*DATABASE_ROUTERS\b(?![^=\n]*=\s*[\[(]\s*[\])])")
_CREATES_MODELS = (b".create_all", b".create_tables(", b".generate_schemas(", b"generate_schemas=True")
_CONNECTS = (b"_engine(", b"BINDS", b"Database(", b".read_sql", b".to_sql(")
_EXECUTES = re.compile(r"(?<![\w.])(\w+)(?:\.\w+(?:\([^()]*\))?)*\.execute\w*\(")
_ADDRESS = re.compile(rb"""["'](\w++)(?:\+\w+)?://|\.db\.backends\.(\w+)["']|(Sqlite|Postgresql|MySQL)\w*Database\(""")
_MAY_HAVE_ADDRESS = re.compile(rb"://|\.db\.backends\.|Database\(")


def engines_of(tree: Tree) -> tuple[str, ...]:
    """The servers that its dialect names, else the URLs in its settings, else the drivers that it imports."""
    for words in ([tree.config.dialect], _addresses(tree), _imports(tree)):
        if found := {ENGINES[word] for word in map(str.lower, words) if word in ENGINES}:
            return tuple(sorted(found))
    return ()


def has_routers(tree: Tree) -> bool:
    """Whether its settings give Django database routers, which may send any model to another server."""
    texts = (tree.read(path) or b"" for path in filter(_SETTINGS_FILE.search, _python_files(tree)))
    return any(b"DATABASE_ROUTERS" in text and _ROUTERS.search(text) for text in texts)


def creates_models(tree: Tree, schema: Iterable[SchemaChange]) -> bool:
    """Whether its code has an ORM create the tables of its models."""
    if all(each.origin != "model" for each in schema):
        return False
    texts = (tree.read(path) or b"" for path in _python_files(tree))
    return any(call in text and _is_in_code(call, text) for text in texts for call in _CREATES_MODELS)


def _is_in_code(call: bytes, text: bytes) -> bool:
    return re.search(rb"(?m)^[^#\n]*" + re.escape(call), text) is not None


class Drivers:
    """The drivers that each SQL flow may go through, in a repository with several engines or an unusual driver."""

    def __init__(self, tree: Tree, graph: CallGraph, engines: tuple[str, ...]) -> None:
        self._engines = set(engines)
        self._lines = cache(lambda path: (tree.read(path) or b"").decode(errors="replace").split("\n"))
        self._sources = cache(self._find_sources)
        self._by_file = {path: words for path in _python_files(tree) if (words := _drivers_in(tree, path))}
        everywhere = set[str]().union(*self._by_file.values())
        self._in_doubt = len(self._engines | _engines(everywhere)) > 1 or not UNTRACED.isdisjoint(everywhere)
        self._anywhere = set() if tree.config.dialect else everywhere
        self._imported: dict[str, set[str]] = defaultdict(set)
        self._of_orms: set[str] = set()
        self._is_routed = False
        if self._in_doubt:
            self._is_routed = any(b"DATABASE_ROUTERS" in (tree.read(path) or b"") for path in self._by_file)
            for link in graph.links:
                if link.kind == "import":
                    self._imported[file_of(link.caller).path] |= self._by_file.get(file_of(link.callee).path, set())
            self._of_orms = {word for path in self._by_file for word in _addresses_in(tree, path) if word in ENGINES}

    def marked(self, flow: Flow) -> Flow:
        if flow.kind == "db" and (own := self._of_pipeline(flow)):
            return flow.updated(drivers=tuple(sorted(own)))
        if not self._in_doubt or flow.kind != "db" or flow.details.migration:
            return flow
        if flow.details.rule.partition(".")[0] in ORMS:
            # Without a router, a second engine in the settings is mostly the one for development.
            words = set() if _engines(self._of_orms) <= self._engines and not self._is_routed else self._of_orms
        else:
            paths = [flow.path, *(each.path for each in flow.details.via)]
            own = {word for path in paths for word in self._by_file.get(path, ())}
            # The connection may be one that another module opened.
            words = own.union(*(self._imported.get(path, ()) for path in paths)) if own else self._anywhere
            if len(_engines(own)) > 1 and not flow.details.via:
                words = self._of_receiver(flow, own) or words
        return flow.updated(drivers=tuple(sorted(words))) if words else flow

    def _of_receiver(self, flow: Flow, imported: set[str]) -> set[str]:
        """The driver whose connection runs the statement, if the file's own assignments show that."""
        calls = _EXECUTES.findall("".join(self._lines(flow.path)[flow.line - 1 : flow.line]))
        names = calls if len(calls) == 1 else []
        for name in names:
            if name not in imported:
                if not (sources := self._sources(flow.path, name)):
                    return set()
                names += sources.difference(names)
        return imported.intersection(names)

    def _find_sources(self, path: str, name: str) -> set[str]:
        """`server` for `db = server.cursor()`. Empty if the name is also bound otherwise, as a parameter is."""
        text = "\n".join(self._lines(path))
        sources = re.findall(rf"(?m)^[ \t]*{name} = (?:await )?(\w+)\.", text)
        return set(sources) if len(sources) == len(re.findall(rf"(?<![\w.]){name}\b(?!\.)", text)) else set()

    def _of_pipeline(self, flow: Flow) -> set[str]:
        """A pipeline need not use its repository's engine, so a log of that engine says nothing of it."""
        library = flow.details.rule.partition(".")[0]
        if library in _CONNECTED_ELSEWHERE:
            return self._by_file.get(flow.path) or {library}
        return {_DRIVER_OF_RULES[library]} if library in _DRIVER_OF_RULES else set()


def _engines(words: Iterable[str]) -> set[str]:
    return {ENGINES.get(word, word) for word in words}


def _drivers_in(tree: Tree, path: str) -> set[str]:
    module = tree.module(path)
    imports = (each for each in (module.imports if module else ()) if not each.level)
    dotted = (f"{each.module}.{each.name}".lower().removeprefix("google.cloud.") for each in imports)
    words = {*(name.partition(".")[0] for name in dotted), *_addresses_in(tree, path)}
    return {word for word in words if word in ENGINES or word in OTHER_DRIVERS}


def _addresses_in(tree: Tree, path: str) -> list[str]:
    text = tree.read(path) or b""
    connects = any(word in text for word in _CONNECTS) or _SETTINGS_FILE.search(path)
    lines = filter(_MAY_HAVE_ADDRESS.search, text.splitlines()) if connects else ()
    return [b"".join(found).decode().lower() for line in lines for found in _ADDRESS.findall(line)]


def _addresses(tree: Tree) -> Iterator[str]:
    for path in filter(_SETTINGS_FILE.search, _python_files(tree)):
        yield from _addresses_in(tree, path)


def _imports(tree: Tree) -> Iterator[str]:
    for module in filter(None, map(tree.module, _python_files(tree))):
        yield from (each.module.partition(".")[0] for each in module.imports if not each.level)


def _python_files(tree: Tree) -> Iterable[str]:
    return (path for path in tree.scanned if not is_sql(path))
